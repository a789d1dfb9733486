"""Lists of misspellings with their corrections."""

import os
import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.sources.streams import plain_name
from lexiscope.formats.tables.delimited import csv_grid
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import is_frame, read_cells
from lexiscope.formats.word_lists import text_of
from lexiscope.runtime.files import PathLike

type Misspellings = PathLike | Iterable[tuple[str, str]] | pl.DataFrame

_RIGHT = re.compile(r"(?i)(correct(ed|ion)?|right|target|intended|fix|expected)s?([ _-].*)?")
"""The heading of a column of corrections, which may come first."""


def read_misspellings(given: Any) -> pl.DataFrame:
    """`typed` and `meant`, from two columns, `wrong->right` lines, Mitton's lists, or pairs."""
    if isinstance(given, str | os.PathLike):
        rows = _in_file(os.fspath(given))
    else:
        rows = _in_cells(read_cells(given)) if is_frame(given) else given
    try:
        pairs = [(typed, meant) for typed, meant in rows]
        table = pl.DataFrame(pairs, {"typed": pl.String, "meant": pl.String}, orient="row")
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise ParameterError("errors must be a file, a table, or pairs of words") from error
    return table.drop_nulls().select(pl.all().str.to_lowercase())


def _in_file(path: str) -> list[tuple[str, ...]]:
    kind = format_by_ending(plain_name(path))
    if kind in ("xlsx", "parquet", "json", "jsonl"):
        return _in_cells(read_cells(path))
    text = text_of(path)
    if re.search(r"(?m)^\$", text):
        entries = re.split(r"(?m)^\$", re.sub(r"(?m) \d+\s*$", "", text))[1:]
        return [(typed, words[0]) for words in map(str.split, entries) for typed in words[1:]]
    if "->" in text:
        return re.findall(r"(?<!\S)(\S{1,100}?) *-> *([^\s,]+)", text.replace("\t", " "))
    return _in_cells(csv_grid(text, path, spaces=kind in (None, "text")))


def _in_cells(cells: Grid | pl.DataFrame) -> list[tuple[str, ...]]:
    table = as_table(cells, header=False) if isinstance(cells, Grid) else cells
    if table.width < 2:
        raise InputError("the errors need two columns: each misspelling, and its correction")
    heading = str(table[0, 0]) if isinstance(cells, Grid) else table.columns[0]
    return table[:, [1, 0] if _RIGHT.fullmatch(heading) else [0, 1]].cast(pl.String).rows()
