"""Published word lists with their frequencies."""

import os
import re
from typing import Any

import polars as pl

from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError
from lexiscope.formats.options import TABLES, format_by_ending
from lexiscope.formats.sources.streams import open_bytes, plain_name
from lexiscope.formats.tables.field_types import as_numbers
from lexiscope.formats.tables.grids import Grid, excerpt
from lexiscope.formats.tables.reading import file_and_sheet, read_cells, read_sheets
from lexiscope.formats.tables.totals import TOTAL
from lexiscope.runtime.files import as_path
from lexiscope.runtime.notes import counted, listed, log

_TERM_NAMES = ("term", "word", "type", "item", "token", "form", "lemma")
_COUNT_NAMES = ("count", "frequency", "freq", "freqcount", "raw_frequency", "n", "f", "tf")
_COUNT_HEADING = re.compile(r"(?i)fr[eé]q|count|occurr|häufig|frecuen|частот")
_RANK_HEADING = re.compile(r"(?i)(.*[ _.])?(rank|rang|id|index|no\.?|#|serial ?number|length)")
_LARGEST, _TELLING_ROWS = 1 << 29, 10_000
_NUMBER = r"^[0-9][0-9.,' \u00a0\u202f]*([eE]\+?[0-9]{1,2})?$"


def read_frequency_list(source: Any) -> pl.DataFrame:
    """A table of `term` and `count`, from a file or a table with a column of each.

    The columns may have other names or none, in any order, beside ranks and tags. A term that is
    listed several times, as with several tags, gets their sum.
    """
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else "the frequency list"
    notes: list[str] = []
    table, rivals = _frequency_list(read_cells(source), label, notes)
    if rivals:
        raise InputError(
            f"{label}: the counts may be those in {' or '.join(rivals[:5])}; "
            "give the right column the heading `count`"
        )
    for note in notes:
        log.warning("%s.", note)
    return table


def _count_columns(numeric: pl.DataFrame) -> list[str]:
    """The columns that may have the counts. Each sign is used if some column passes it."""

    def values(column: pl.Series) -> pl.Series:
        return column.str.replace_all(r"[.,]0$|\D", "").cast(pl.Float64, strict=False).drop_nulls()

    def is_rank(column: pl.Series) -> bool:
        steps = values(column).diff().drop_nulls()
        return bool((steps >= 0).all()) and 2 * (steps == 1).sum() > steps.len()

    def is_whole(column: pl.Series) -> bool:
        return column.str.contains(r"^\d+(?:[.,]0|(?:\D\d{3})*)$").all() and not (
            column.str.contains(r"^0\D\d{3}").any()
        )

    columns = numeric.head(_TELLING_ROWS).get_columns()
    for is_likely in (
        lambda column: not _RANK_HEADING.fullmatch(column.name),
        lambda column: not is_rank(column),
        is_whole,
        lambda column: _COUNT_HEADING.search(column.name),
    ):
        columns = list(filter(is_likely, columns)) or columns
    # The number of documents with a word is never above its count.
    first, *others = map(values, columns)
    if all(len(other) == len(first) and (other <= first).all() for other in others):
        return [columns[0].name]
    return [column.name for column in columns]


def _frequency_list(
    cells: Grid | pl.DataFrame, label: str, notes: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The list; and if several columns may as well have the counts, their names."""
    table = _from_grid(cells, notes) if isinstance(cells, Grid) else cells.cast(pl.String)
    numeric = [c.name for c in table if c.str.contains(_NUMBER).sum() > 0.9 * c.count()]
    words = [name for name in table.columns if name not in numeric]
    named = _first(_COUNT_NAMES, table.columns)
    # A column of numbers under `token` may have the counts, if no other is named for them.
    term = _first(_TERM_NAMES, words if words and not named else table.columns)
    term = term or next(iter(words), None)
    numeric = [name for name in numeric if name != term]
    counts = [named] if named else numeric and _count_columns(table[numeric])
    count = next(iter(counts), None)
    if count is None or term is None or not table[term].count():
        raise InputError(
            f"{label} is no frequency list: it needs a column of words and one of counts"
        )
    if len(numeric) > 1 and not named:
        notes.append(f"Took {count} as the counts of {label}, among {listed(numeric)}")
    table = table.select(term=pl.col(term), count=pl.col(count))
    if nameless := table["term"].null_count():
        notes.append(f"Left out {counted(nameless, 'row')} with no word in {label}")
    table = table.drop_nulls("term")
    if (bad := table.filter(~pl.col("count").str.contains(_NUMBER).fill_null(False))).height:
        raise InputError(
            f"{label}: the count of {bad[0, 0]!r} is {bad[0, 1]!r}, which is no number"
        )
    written = table["count"].str.replace(r"[.,]0$", "")
    grouped = written.str.contains(r"^[0-9]{1,3}(?:\.[0-9]{3})*$").all()
    numbers = as_numbers(written.str.replace_all(".", "", literal=True) if grouped else written)
    if numbers is not None and written.str.contains("[eE]").any() and (numbers % 1 == 0).all():
        numbers = numbers.cast(pl.Int64, strict=False)  # 1.2E+06, as a spreadsheet saves it
    if numbers is None or numbers.has_nulls() or not numbers.dtype.is_integer():
        raise InputError(f"{label}: {count} has rates or shares, and whole counts are needed")
    table = table.with_columns(count=numbers)
    if table.height > 2 and TOTAL.fullmatch(table[-1, 0]) and numbers[-1] >= numbers[:-1].sum():
        notes.append(f"Left out the last row of {label}, which is its total")
        table = table[:-1]
    return table.group_by("term", maintain_order=True).sum(), counts if counts[1:] else []


def is_frequency_list(path: str) -> bool:
    """Whether a file has a word or a few and a count in nearly every row, and so is no text."""
    file = file_and_sheet(path)[0]
    kind = format_by_ending(plain_name(file))
    if kind not in (None, *TABLES) or not os.path.isfile(file):
        return False
    if as_path(file).stat().st_size > _LARGEST:
        return False
    try:
        if kind is None:  # a look at its start spares a long text the table's reader
            with open_bytes(path) as stream:
                lines = list(filter(None, stream.read(4000).replace(b"\0", b"").splitlines()))
            if sum(bool(re.search(rb"[0-9]", line)) for line in lines) < 0.7 * len(lines):
                return False
        sheets = read_sheets(path, note=lambda _: None)
    except InputError:
        return False
    return any(map(_is_list, sheets))


def _is_list(cells: Grid | pl.DataFrame) -> bool:
    try:
        words = _frequency_list(cells, "", [])[0]["term"].str.count_matches(" ")
    except InputError:
        return False
    return words.len() > 0 and words.sum() < 3 * words.len()


def _first(names: tuple[str, ...], columns: list[str]) -> str | None:
    return next(filter(None, (column_named(name, columns) for name in names)), None)


def _is_entry(row: list[str]) -> bool:
    """Whether a row has a number, and is no comment such as AntConc's `#Word Types: 12`."""
    has_number = any(re.fullmatch(r"\s*\d(?:[\W\d]|[eE]\+)*", cell) for cell in row)
    is_comment = re.match(r"#.*[ :]|.*\w:\s*$", row[0]) or (row[0] == "#" and len(row) > 2)
    return len(row) > 1 and has_number and not is_comment


def _from_grid(grid: Grid, notes: list[str]) -> pl.DataFrame:
    """The rows from the first to the last that has a word and a number, named by the row above."""
    rows = grid.rows
    top = next((k for k, row in enumerate(rows) if _is_entry(row)), len(rows))
    for k, row in enumerate(rows[: min(top, 20)]):  # the first entries may be faulty ones
        if _first(_TERM_NAMES, row) and _first(_COUNT_NAMES, row):
            top = k + 1
    end = len(rows)
    while end > top and not _is_entry(rows[end - 1]) and " " in rows[end - 1][0].strip():
        end -= 1
    body = rows[top:end]
    width = len(body[0]) if body else 0
    names = [name.strip() for name in rows[top - 1]] if top else []
    has_header = len(names) == width and sum(map(bool, names)) > 1
    for k in (*range(top - has_header), *range(end, len(rows)))[:20]:
        notes.append(
            f"Line {grid.lines[k]} of {grid.label} is no part of its list: {excerpt(*rows[k])}"
        )
    for row, line in zip(body, grid.lines[top:], strict=False):
        if len(row) > width and any(map(str.strip, row[width:])):
            # A bare separator may be a word of the list, as in `,,58`.
            if [*row[:2], len(row)] != ["", "", width + 1]:
                raise InputError(
                    f"{grid.label}, line {line:,}: it has {len(row)} cells, and the first row has "
                    f"{width}; a cell with the separator in it must be in quotes"
                )
            row[:2] = [grid.separator]
    columns: dict[str, pl.Series] = {}
    for k in range(width):
        cells = [row[k].strip() or None if k < len(row) else None for row in body]
        is_named = has_header and names[k] and names[k] not in columns
        columns[names[k] if is_named else f"column{k + 1}"] = pl.Series(cells, dtype=pl.String)
    return pl.DataFrame(columns)
