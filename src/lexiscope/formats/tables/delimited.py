"""CSV and its relatives, to cells: which separator a file has, and whether its quotes are text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from lexiscope.errors import InputError
from lexiscope.formats.tables.columns import is_text_heading
from lexiscope.formats.tables.grids import SAMPLE_ROWS, Grid, Note, header_row, is_figure, noting

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\ue7ff"
"""The `csv` module needs one even for a single column. This is a private-use character."""
_SAMPLE_CHARACTERS = 1 << 20
_GUARDED = re.compile(r"'+[=+@\t\r-].", re.DOTALL)
_UNGUARDED = re.compile(r"[=+@-](?![\d.]|inf$).", re.DOTALL)


class _BadQuote(Exception):
    def __init__(self, line: int, is_unclosed: bool) -> None:
        self.line, self.is_unclosed = line, is_unclosed


def _reader(lines: Iterable[str], separator: str, *, quoted: bool, **dialect: Any) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, **dialect)


def _sample(lines: list[str], separator: str, *, quoted: bool) -> list[list[str]]:
    """The first rows. A cell keeps the spaces before it, unless it is in quotes after them."""
    is_spaced = quoted and any(f'{separator} "' in line for line in lines[:2])
    rows = _reader(lines, separator, quoted=quoted, skipinitialspace=is_spaced)
    return list(islice((row for row in rows if "".join(row).strip()), SAMPLE_ROWS))


def _is_punctuation(rows: list[list[str]]) -> bool:
    """Whether the marks that seem to part these rows are those of prose in a single column."""
    parted = [row for row in rows if len(row) > 1]
    is_regular = len(set(map(len, rows[rows.index(parted[0]) :]))) == 1
    # A program puts no space after a separator; a writer does, except within a number.
    tight = sum(
        not (row[1].startswith(" ") or (row[1:] == [""] and len(rows[0]) == 1))
        and not re.search(r"\s\d+\0\d", f"{row[0]}\0{row[1]}")
        for row in parted
    )
    is_tight = 2 * tight > len(parted)
    has_header = any(map(is_text_heading, parted[0]))
    if len(rows[0]) == 1 and is_text_heading(rows[0][0]):  # a heading, or a title like `Reviews`
        is_table = 2 * len(parted) >= len(rows) and _has_short_column(parted)
        return not (is_tight and (has_header or is_table))
    if is_tight:
        return len(rows[0]) == 1 and 2 * len(parted) < len(rows) - 10
    if (has_header and parted[0] is rows[0]) or (all(map(_is_short, parted[0])) and is_regular):
        return False
    return not (len(parted) > max(len(rows) // 2, 1) and _has_short_column(parted))


def _is_short(cell: str) -> bool:
    return len(cell.split()) <= 2 and not cell.rstrip().endswith((".", "!", "?"))


def _are_labels(column: Sequence[str]) -> bool:
    return all(column) and all(map(_is_short, column)) and len(set(column)) < len(column)


def _has_short_column(rows: list[list[str]]) -> bool:
    """Whether a column has numbers or labels, which prose cut at its commas would not give."""
    for column in islice(zip(*rows, strict=False), 20):
        figures = sum(map(is_figure, column))
        if 2 * figures >= len(column) or _are_labels(column) or re.search(r"\.\w{3}$", column[-1]):
            return True
    return False


def _separator(lines: list[str], spaces: bool) -> str:
    """The one under which most rows have the same number of cells, and more than one."""

    def fit(separator: str, quoted: bool) -> tuple[float, bool, float]:
        rows = _sample(lines, separator, quoted=quoted)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        may_be_prose = separator != "\t" or (widths and is_text_heading(rows[0][0]))
        if not widths or (may_be_prose and _is_punctuation(rows)):
            return 0, False, 0
        if separator == "\t" and 2 * widths.total() < len(rows) and len(rows[0]) == 1:
            return (0.01 if len(rows) < 10 and widths.total() > 1 else 0), True, 0
        cells = [cell for row in rows for cell in row[1:]]
        tight = sum(not cell.startswith(" ") for cell in cells) / len(cells)
        is_header = len(rows[0]) > 1 and any(map(is_text_heading, rows[0]))
        return max(widths.values()) / len(rows) + is_header, separator == "\t", round(tight, 1)

    fits = {separator: fit(separator, True) for separator in _SEPARATORS}
    # In a file with no quoting, a stray quote hides the separators after it.
    for separator in _SEPARATORS:
        if (bare := fit(separator, False))[0] >= 1 and separator in lines[0].partition('"')[0]:
            fits[separator] = max(fits[separator], bare)
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else " " if spaces else _NO_SEPARATOR


def _cells(grid: Grid, lines: list[str], *, quoted: bool) -> Grid:
    reader = _reader(lines, grid.separator, quoted=quoted, strict=True, skipinitialspace=True)
    grid, line = grid._replace(rows=[], lines=[]), 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                grid.rows.append(row)
                grid.lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise _BadQuote(line, "end of data" in str(error)) from error
    return grid


def _lines_are_rows(grid: Grid, lines: list[str]) -> bool:
    """Whether each line with a quote has the table's number of cells if its quotes are text."""
    head = _sample(lines[: 4 * SAMPLE_ROWS], grid.separator, quoted=True) or [[""]]
    marks = len(head[header_row(head)]) - 1
    start = next((k for k, line in enumerate(lines) if line.count(grid.separator) == marks), 0)
    # Above the table there may be a title, but no cell that needs its quotes.
    if any(
        line.count('"') % 2 or ('"' in line and line.count(grid.separator) > marks)
        for line in lines[:start]
    ):
        return False
    quoted = (line for line in islice(lines, start, None) if '"' in line)
    return all(line.count(grid.separator) == marks for line in quoted)


def _raw_cells(lines: list[str], separator: str) -> Iterator[str]:
    for line in lines:
        if '"' in line:
            yield from (cell.strip() for cell in line.split(separator) if '"' in cell)


def _shows_quoting(lines: list[str], separator: str) -> bool:
    """Whether there is a cell in quotes that no one would have typed so: an empty one, one with
    doubled quotes within, or the name of the column of texts."""
    return any(
        re.fullmatch(r'"(?:[^"]|"")*"', cell)
        and ('""' in cell[1:-1] or cell == '""' or is_text_heading(cell[1:-1]))
        for cell in islice(_raw_cells(lines, separator), 10_000)
    )


def _swallowed_rows(quoted: Grid, bare: Grid) -> bool:
    """Whether the lines that a pair of quotes joins into one cell are rows like the others."""
    starts = set(quoted.lines)
    inner = [row for row, line in zip(bare.rows, bare.lines, strict=True) if line not in starts]
    width = len(quoted.rows[-1])
    if 2 * sum(len(row) == width for row in inner) <= len(inner):
        return False
    whole = [row for row in quoted.rows[-1000:] if len(row) == width]
    joined = {k for row in whole for k, cell in enumerate(row) if "\n" in cell or "\r" in cell}
    others = [k for k in range(width) if k not in joined]
    lines = [row for row in bare.rows[-1000:] if len(row) == width][1:]
    for k in others:
        if all(is_figure(row[k]) for row in whole[1:] or whole) and whole[1:]:
            return all(is_figure(row[k]) for row in lines)
    for k in others:  # a column of labels has no prose and no gaps
        if _are_labels([row[k] for row in whole]) and not _are_labels([row[k] for row in lines]):
            return False
    is_rare_in_text = quoted.separator in "\t|"
    return is_rare_in_text or any(
        {row[k] for row in lines} <= {r[k] for r in whole} for k in others
    )


def _quotes_are_text(quoted: Grid, lines: list[str]) -> bool:
    """For a file that is well-formed CSV, and may still be a dump with no quoting at all."""
    separator = quoted.separator
    if not _lines_are_rows(quoted, lines) or _shows_quoting(lines, separator):
        return False
    cells = list(_raw_cells(lines, separator))
    is_whole = [len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells]
    if separator in ",; " and all(is_whole):
        return False
    bare = _cells(quoted, lines, quoted=False)
    # A program that quotes cells quotes each one that has a quote in it.
    has_loose_quote = any(
        '"' in cell and cell == as_typed
        for row, line in zip(quoted.rows, quoted.lines, strict=True)
        if '"' in lines[line - 1]
        for cell, as_typed in zip(
            row, lines[line - 1].rstrip("\r\n").split(separator), strict=False
        )
    )
    if len(bare.rows) > len(quoted.rows):
        if separator != _NO_SEPARATOR:
            return _swallowed_rows(quoted, bare)
        if not has_loose_quote:
            quoted.tell("Took lines between a pair of quotes as one cell in {}")
        return has_loose_quote
    if has_loose_quote or list(map(len, bare.rows)) != list(map(len, quoted.rows)):
        return True
    for column in zip(*bare.rows[1:], strict=False):  # some programs quote all text
        if len(column) > 1 and any(column) and all(cell[:1] in '"' for cell in column):
            return False
    # Others quote a cell with the separator in it, and Excel also one with a comma.
    marks = {_NO_SEPARATOR: set(_SEPARATORS), "\t": set(",;")}.get(separator, set())
    if not any(map(marks.isdisjoint, cells)) and separator == "\t":
        quoted.tell("Took the quotes around a cell with a comma as no part of its text in {}")
    return any(map(marks.isdisjoint, cells))


def _with_backslashes(grid: Grid, lines: list[str]) -> Grid | None:
    r"""The cells, if a quote within one is written `\"`, as R's write.table and Spark do."""
    if not any('\\"' in line for line in lines):
        return None
    try:
        return _cells(grid, [line.replace('\\"', '""') for line in lines], quoted=True)
    except _BadQuote:
        return None


def _is_ragged(grid: Grid) -> bool:
    return len(set(map(len, grid.rows[1:]))) > 1


def _with_quotes(grid: Grid, lines: list[str]) -> Grid:
    separator = grid.separator
    try:
        quoted = _cells(grid, lines, quoted=True)
        escaped = _with_backslashes(grid, lines) if _is_ragged(quoted) else None
        if escaped and not _is_ragged(escaped):
            return escaped
        if not _quotes_are_text(quoted, lines):
            return quoted
    except _BadQuote as fault:
        if escaped := _with_backslashes(grid, lines):
            return escaped
        if separator in ",;":
            is_dump = not fault.is_unclosed and _lines_are_rows(grid, lines)
        else:
            is_dump = _lines_are_rows(grid, lines) or not _shows_quoting(lines, separator)
        if not is_dump:
            raise InputError(
                f"{grid.label}, line {fault.line:,}: a quoted cell is not closed, or has a "
                '" that is not doubled'
            ) from fault
    if separator in ",;":
        grid.tell("Took the quotes as text, since they are not those of CSV, in {}")
    return _cells(grid, lines, quoted=False)


def _with_row_names(grid: Grid, lines: list[str]) -> Grid:
    """R's write.table gives the column of row names no cell in the header."""
    header, *rows = grid.rows[:SAMPLE_ROWS] or [[]]
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return grid
    is_quoted = all(lines[line - 1].startswith('"') for line in grid.lines[:2])
    is_numbered = [row[0] for row in rows] == [str(k + 1) for k in range(len(rows))]
    if (is_quoted and header[1:]) or (is_numbered and (is_quoted or grid.separator in "\t ")):
        header.insert(0, "")
    return grid


def _remove_guards(rows: list[list[str]]) -> None:
    """Undo the apostrophes of `write_table`, if the file has one wherever that would put one."""
    if not any(_UNGUARDED.match(cell) for row in rows for cell in row):
        for row in rows:
            row[:] = [cell[1:] if _GUARDED.match(cell) else cell for cell in row]


def csv_grid(
    text: str,
    label: str,
    *,
    spaces: bool = False,
    may_have_guards: bool = False,
    note: Note | None = None,
) -> Grid:
    """With `spaces`, cells may be parted by spaces if by nothing else. A file `may_have_guards`,
    the apostrophes that `write_table` puts before text that looks like a formula."""
    csv.field_size_limit(2**31 - 1)
    text = text.replace("\0", " ")  # the padding of cells of fixed width
    if fence := re.match(r"\s*```\w*(?=[\r\n])", text):  # copied from Markdown
        text = text[fence.end() :].rstrip().removesuffix("```")
    declared = re.match(r'"?sep=(.)"?\r?\n?', text)
    text = "\n" + text[declared.end() :] if declared else text
    lines = io.StringIO(text, newline="").readlines() or [""]
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS], newline="").readlines() or [""]
    separator = declared[1] if declared else _separator(sample, spaces)
    grid = Grid(label, [], [], separator, note or noting(label))
    grid = _with_quotes(grid, lines) if '"' in text else _cells(grid, lines, quoted=False)
    if may_have_guards and re.search(r"'[=+@\t\r-]", text):
        _remove_guards(grid.rows)
    return _with_row_names(grid, lines)
