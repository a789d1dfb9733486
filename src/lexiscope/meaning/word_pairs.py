"""Pairs of words, perhaps with people's ratings of how alike they are."""

import os
from typing import Any

import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.tables.field_types import MISSING, as_numbers
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import read_cells
from lexiscope.runtime.notes import log

_WORD_HEADERS = r"(?i)^(?:(?:word|term|w|lemma)[ _]?[12ab]?|first|second|versus|other)$"
_RATING_HEADERS = r"(?i)rating|score|human|mean|sim"
_NUMERIC = r"^[-−+]?[\d.,]+(?:[eE][-+]?\d+)?$"


def read_pairs(source: Any) -> pl.DataFrame:
    """`term`, `versus` and any `rating`, from a table with or without a header, or from tuples.

    The words are the first two columns that are not of numbers. The rating is the column of numbers
    that is named like one, or else the first after the words.
    """
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else "the pairs"
    if isinstance(source, list | tuple):
        rows = [[str(cell) for cell in row] for row in source]
        table = as_table(Grid(label, rows, list(range(1, len(rows) + 1))), header=False, top=0)
    else:
        cells = read_cells(source)
        table = _under_header(cells) if isinstance(cells, Grid) else cells.cast(pl.String)
    numeric = [own.name for own in table if _is_numeric(own)]
    words = [own for own in table if own.name not in numeric][:2]
    if len(words) < 2 or table.is_empty():
        raise InputError(f"{label} must have two words in each row, and then any rating")
    if (gaps := words[0].is_null() | words[1].is_null()).any():
        raise InputError(f"pair {gaps.arg_true()[0] + 1} of {label} lacks a word")
    names, rest = pl.Series(numeric, dtype=pl.String), table.columns.index(words[1].name)
    found = [
        *names.filter(names.str.contains(_RATING_HEADERS)),
        *names.filter(names.is_in(table.columns[rest:])),
    ]
    rating = {"rating": _ratings(table[found[0]], label)} if found else {}
    return pl.DataFrame({"term": words[0], "versus": words[1], **rating})


def _is_numeric(column: pl.Series) -> bool:
    return 2 * column.str.contains(_NUMERIC).sum() >= max(column.count(), 1)


def _ratings(column: pl.Series, label: str) -> pl.Series:
    given = column.drop_nulls().unique(maintain_order=True)
    given = given.filter(~given.str.to_lowercase().is_in(MISSING))
    if (values := as_numbers(given)) is None:
        odd = next((cell for cell in given if as_numbers(pl.Series([cell])) is None), None)
        fault = f"the rating {odd!r} is not a number" if odd else "its ratings mix . and ,"
        raise InputError(f"{label}: {fault}")
    return column.replace_strict(given, values, default=None).cast(pl.Float64)


def _under_header(grid: Grid) -> pl.DataFrame:
    """The first row is a header if it names the words, or has a name above a column of numbers."""
    kept = [k for k, row in enumerate(grid.rows) if not row[0].startswith("# ")]
    grid = grid._replace(rows=[grid.rows[k] for k in kept], lines=[grid.lines[k] for k in kept])
    table = as_table(grid, header=False)
    top = pl.Series(table.row(0), dtype=pl.String)
    if top.str.contains(_WORD_HEADERS).sum() >= 2:
        return as_table(grid)
    is_name = top.str.contains(r"^\p{L}") & ~top.str.to_lowercase().is_in(MISSING)
    if any(named and _is_numeric(own[1:]) for named, own in zip(is_name, table, strict=True)):
        log.warning("Took %s as the header of %s.", ", ".join(top.drop_nulls()), grid.label)
        return as_table(grid)
    return table
