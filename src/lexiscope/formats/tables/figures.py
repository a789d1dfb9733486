"""A table of measurements, counts or ratings as people save it, with its numbers as numbers."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formats.tables.field_types import MISSING, as_numbers, typed_column
from lexiscope.formats.tables.grids import Grid, as_table, excerpt, has_row_index, header_row
from lexiscope.formats.tables.reading import is_frame, read_cells
from lexiscope.formats.tables.totals import summary_rows
from lexiscope.runtime.notes import listed, log

_LOOKS_NUMERIC = (
    r"^[-+−]?[$€£]?[.,]?[0-9][0-9.,' \u00a0\u202f]*([eE][-+−]?[0-9]+)?( ?[%€]|/[0-9]+)?$"
)
_AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_LARGEST, _MOST_NOTES, _TELLING_ROWS = 1e60, 20, 5000


class Figures(NamedTuple):
    table: pl.DataFrame
    """Columns are of floats, or of text if most of their cells are."""
    label: str
    has_header: bool
    faults: Mapping[str, str]
    """For a column of numbers that has text in it, what to say if it is used."""
    written: Mapping[str, pl.Series] = {}
    """The columns of numbers that were read from text, as that text."""
    percentages: frozenset[str] = frozenset()
    """The columns that were written with `%`, and are now in hundredths."""
    is_lists: bool = False
    """Whether each row was a Python list, which may as well be a sample."""
    is_literal: bool = False
    """Whether the caller wrote out these very values in Python, as a dict or a list."""

    def labels(self, name: str) -> pl.Series:
        """A column as text, with the words that were among its numbers."""
        column = self.table[name]
        if name in self.percentages:
            return self.written[name]
        texts = column.cast(pl.String)
        texts = texts.str.strip_suffix(".0") if column.dtype.is_float() else texts
        return texts.zip_with(texts.is_not_null(), self.written.get(name, texts))

    def numbers(self, name: str) -> pl.Series:
        column = self.table[name]
        if name in self.faults or not column.dtype.is_numeric():
            text = self.faults.get(name) or repr(next(iter(column.drop_nulls()), ""))
            raise InputError(f"{self.label}: the column {name} should be numbers, and has {text}")
        return column

    def as_given(self) -> pl.DataFrame:
        """The table with its whole numbers as such, and codes such as `007` as they were typed."""
        floats = self.table.select(pl.selectors.float())
        whole = [own for own in floats if ((own % 1 == 0) & (own.abs() < 2**53)).all()]
        table = self.table.with_columns(own.cast(pl.Int64) for own in whole)
        return table.with_columns(typed_column(column, []) for column in self.written.values())

    @property
    def numeric(self) -> list[str]:
        return [column.name for column in self.table if column.dtype.is_numeric()]


def is_sequence(numbers: np.ndarray) -> bool:
    """Whether some numbers look like names: years in order, or 1, 2, 3."""
    steps = np.diff(numbers)
    if numbers.size < 2 or not (numbers == np.round(numbers)).all() or not (steps > 0).all():
        return False
    return bool(
        (numbers[0] in (0, 1) and (steps == 1).all()) or 1000 <= numbers[0] < numbers[-1] <= 2100
    )


def _is_number(cell: str | None) -> bool:
    return bool(re.match(_LOOKS_NUMERIC, (cell or "").strip()))


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _may_be_one_column(grid: Grid) -> bool:
    """Whether the commas of a file with one heading could be decimal marks."""
    first, rows = grid.rows[0], grid.rows
    if grid.separator != "," or len(first) > 1 or _is_number(first[0]) or max(map(len, rows)) != 2:
        return False
    return all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row)) for row in rows[1:])


def _top(rows: list[list[str]]) -> int:
    """The first row below any title."""
    filled = list(map(_filled, rows[:50]))
    if all(len(_filled(row)) == 1 for row in rows):
        return max(next((k for k, row in enumerate(filled[:5]) if _is_number(row[0])), 0) - 1, 0)
    top, later = header_row(rows), {cell for row in filled[5:] for cell in row}
    return next((k for k in range(top) if all(_is_number(c) or c in later for c in filled[k])), top)


def _is_note(rows: list[list[str]], k: int) -> bool:
    """Whether a row is one cell of several words that no row above has."""
    cell, *others = _filled(rows[k])
    # In a single column of labels, `strongly agree` is one more.
    start = map(_filled, rows[:50])
    mark = ":" if all(len(row) == 1 and not _is_number(row[0]) for row in start) else "[: ]"
    is_prose = not others and re.search(rf"[^\W\d]{{2}}.*{mark}.*\S|^```", cell[:200])
    return bool(is_prose) and not any(cell in row for row in rows[:k])


def _body(grid: Grid, decimal: str | None) -> Grid:
    """Less the title above the table and the notes below it."""
    if not (rows := grid.rows):
        raise InputError(f"{grid.label} is an empty table")
    if decimal != "." and _may_be_one_column(grid):
        if decimal is None:
            raise InputError(
                f"{grid.label} may be one column with decimal commas, or two under a title; "
                "give --decimal , or --decimal ."
            )
        return grid._replace(rows=[[",".join(row)] for row in rows])
    top, end = 0 if grid.is_headed else _top(rows), len(rows)
    while end > max(top + 2, len(rows) - _MOST_NOTES) and _is_note(rows, end - 1):
        end -= 1
    for k in (*range(top), *range(end, len(rows))):
        text = " ".join(_filled(rows[k]))[:60]
        log.warning("Line %d of %s is no part of its table: %s", grid.lines[k], grid.label, text)
    first, body = rows[top], rows[top + 1 : end]
    if all(map(_is_number, _filled(first)[1:])):  # values, of which the first row may have fewer
        first = first + [""] * (max(map(len, body), default=0) - len(first))
    return grid._replace(rows=[first, *body], lines=grid.lines[top:end])


def _has_header(grid: Grid) -> bool:
    """Whether the first row is unlike the rest."""
    if grid.is_headed or has_row_index(grid.rows):
        return True
    start = grid._replace(rows=grid.rows[:_TELLING_ROWS], lines=grid.lines[:_TELLING_ROWS])
    table = as_table(start, header=False, top=0)
    first, rest = table.row(0), table[1:]
    is_number = [
        bool(own.count()) and 2 * own.str.contains(_LOOKS_NUMERIC).sum() >= own.count()
        for own in rest
    ]
    tops = [cell for cell, wanted in zip(first, is_number, strict=True) if wanted and cell]
    if not any(is_number) or (not tops and first[0] is None):
        seen = pl.concat(rest.get_columns()).str.to_lowercase()
        return not any(
            cell and (cell.lower() in seen or _is_number(cell)) for cell in first[len(first) > 2 :]
        )
    if any(not _is_number(cell) and cell.lower() not in MISSING for cell in tops):
        return True
    if is_number[0] or first[0] is None:
        return not is_number[0]
    if not (tops and all(map(str.isdecimal, tops))):
        return False
    below = pl.concat(column for column, wanted in zip(rest, is_number, strict=True) if wanted)
    return _are_headings(np.array(tops, float), below.cast(pl.Float64, strict=False), grid)


def _are_headings(tops: np.ndarray, below: pl.Series, grid: Grid) -> bool:
    """Whether the whole numbers after the first row's label are years or the steps of a scale."""
    if tops.size == 1:
        return bool(1000 <= tops[0] <= 2100 and 2 * (below % 1 != 0).sum() > below.len())
    if not is_sequence(tops) or tops[0] >= 1000:
        return is_sequence(tops)
    # Ranks and ratings stay within the scale, and `A` or `rater 1` is the name of a row.
    is_row = re.fullmatch(r"\w|.*(\d|[ _]\w)", _filled(grid.rows[0])[0].strip())
    if tops.size < 3 or is_row or 2 * (below > tops[-1]).sum() <= below.len():
        return False
    raise InputError(
        f"{grid.label}, line {grid.lines[0]:,}: {excerpt(*grid.rows[0])} may be headings or "
        "values; give --header or --no-header"
    )


def _values(texts: pl.Series, label: str, separator: str, decimal: str | None) -> pl.Series:
    """All the numbers of a table together, as it writes them in one way."""
    bare, below = (
        texts.str.replace_all(r"[$€£]| ?%", "")
        .str.replace_all("−", "-")
        .str.strip_chars()
        .str.splitn("/", 2)
        .struct.unnest()
    )
    marked = bare.filter(bare.str.contains("[.,]"))
    # Tabs say nothing of the language, but plain numbers beside `1,234` suggest thousands.
    is_doubtful = separator == ";" or (
        separator in ("\t", "|", " ") and bare.str.contains(",", literal=True).all()
    )
    if decimal is None and is_doubtful and marked.len() and marked.str.contains(_AMBIGUOUS).all():
        raise InputError(
            f"{label}: {marked[0]} may have decimals or thousands; give --decimal , or --decimal ."
        )
    if decimal is not None:
        bare = bare.str.replace_all(f"[{'.,'.replace(decimal, '')}' \u00a0\u202f]", "").str.replace(
            ",", "."
        )
    values = bare.cast(pl.Float64, strict=False)
    if values.has_nulls() and decimal is None:
        odd = (values.is_null() | bare.str.contains(r"^[^eE]*\.[^eE]*$")).arg_true()
        if (read := as_numbers(bare.gather(odd))) is not None:
            values = values.scatter(odd, read.cast(pl.Float64))
    values = values / below.cast(pl.Float64).fill_null(1)
    values = values / texts.str.ends_with("%").replace_strict({True: 100.0, False: 1.0})
    return values.replace([np.inf, -np.inf, np.nan], None)


def _typed(
    written: pl.DataFrame, label: str, has_header: bool, separator: str, decimal: str | None
) -> Figures:
    texts = pl.col(pl.String)
    written = written.select(own for own in written if own.count())
    written = written.with_columns(texts.str.strip_chars().replace("", None))
    table = written.with_columns(pl.when(~texts.str.to_lowercase().is_in(MISSING)).then(texts))
    names = [
        own.name
        for own in table
        if own.dtype == pl.String
        and 2 * own.str.contains(_LOOKS_NUMERIC).sum() >= max(own.count(), 1)
    ]
    cells = pl.concat([pl.Series(dtype=pl.String), *(table[name] for name in names)]).unique(
        maintain_order=True
    )
    cells = cells.filter(cells.str.contains(_LOOKS_NUMERIC))
    values, faults = _values(cells, label, separator, decimal), {}
    percentages = frozenset(name for name in names if table[name].str.ends_with("%").any())
    for name in names:
        numbers = table[name].replace_strict(cells, values, default=None, return_dtype=pl.Float64)
        if name in percentages:
            is_bare = ~table[name].str.ends_with("%") & (numbers.abs() > 1)
            for bare in table[name].filter(is_bare).head(1):
                faults[name] = f"{bare!r} with no % among percentages"
        for row in (numbers.is_null() & table[name].is_not_null()).arg_true().head(1):
            faults[name] = f"{table[name][row]!r} in row {row + 1:,} of its values"
        table = table.with_columns(numbers)
    for own in table.select(pl.selectors.float()):
        if (own.fill_nan(None).abs() > _LARGEST).any():
            faults[own.name] = f"a value past {_LARGEST:g}"
    # Only among numbers is a word such as `none` a gap.
    table = written.with_columns(table[name] for name in names)
    table = table.with_columns(pl.selectors.numeric().cast(pl.Float64).fill_nan(None))
    return Figures(
        table, label, has_header, faults, {name: written[name] for name in names}, percentages
    )


def _from_python(given: Any) -> tuple[pl.DataFrame, bool]:
    try:
        if isinstance(given, Mapping):
            if all(np.ndim(value) == 0 for value in given.values()):
                return pl.DataFrame(
                    {"outcome": list(map(str, given)), "count": list(given.values())}, strict=False
                ), True
            columns = [
                pl.Series(str(name), list(own), strict=False).to_frame()
                for name, own in given.items()
            ]
            return pl.concat(columns, how="horizontal_extend"), True
        rows = [list(row) if np.ndim(row) else [row] for row in given]
        width = max(map(len, rows))
        padded = ([*row, *[None] * (width - len(row))] for row in rows)
        return _from_python(
            {f"column{k}": own for k, own in enumerate(zip(*padded, strict=True), 1)}
        )[0], False
    except (TypeError, ValueError) as error:
        raise ParameterError(
            "give a table, its file, a dict of columns, or a list of values or of rows"
        ) from error


def _summaries(first: pl.Series, figures: Figures) -> list[int]:
    """The rows of totals or means, given the first column as it was written."""
    names = [name for name in figures.numeric if name != first.name]
    if first.dtype != pl.String or not names or not first.count():
        return []
    first = first.str.strip_chars()
    # A number at the head of a row is a value, or a label that says nothing of totals.
    if _is_number(first[-1]) or (first[-1] is None and first.name in figures.numeric):
        return []
    if rows := summary_rows(first, figures.table.select(names).to_numpy(), figures.label):
        found = listed(first.gather(rows).fill_null("the last").to_list())
        log.warning("Left out the summary rows of %s: %s.", figures.label, found)
    return rows


def read_figures(source: Any, *, header: bool | None = None, decimal: str | None = None) -> Figures:
    """Rows of totals or means are left out, with a note."""
    require_choice("decimal mark", decimal or ".", ".,")
    is_file = isinstance(source, str | os.PathLike)
    label, separator = os.fspath(source) if is_file else "the table", ""
    cells, has_header = (
        (read_cells(source), True) if is_file or is_frame(source) else _from_python(source)
    )
    if isinstance(cells, Grid):
        grid, separator = _body(cells, decimal), cells.separator
        has_header = _has_header(grid) if header is None else header
        if header is None and not has_header and not all(map(_is_number, _filled(grid.rows[0]))):
            log.info("Took the first row of %s as values; --header would not.", label)
        cells = as_table(grid, header=has_header, top=0)
    if cells.is_empty():
        raise InputError(f"{label} has no values")
    cells = cells.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Boolean).cast(pl.String))
    figures = _typed(cells, label, has_header, separator, decimal)
    if figures.table.is_empty():
        raise InputError(f"{label} has no values")
    if rows := _summaries(cells.to_series(), figures):
        cells = cells.filter(~pl.int_range(pl.len()).is_in(rows))
        figures = _typed(cells, label, has_header, separator, decimal)
    if figures.percentages:
        log.info("Read the percentages in %s as hundredths.", listed(sorted(figures.percentages)))
    is_lists = isinstance(source, list | tuple) and all(
        np.ndim(row) == 1 and (not isinstance(row, tuple) or len(row) > len(source))
        for row in source
    )
    return figures._replace(is_lists=is_lists, is_literal=not (is_file or is_frame(source)))
