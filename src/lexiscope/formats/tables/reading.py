"""A table of facts or figures, from a file of any kind or from another library."""

import codecs
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.sources.streams import open_bytes, plain_name
from lexiscope.formats.tables.columns import flattened
from lexiscope.formats.tables.delimited import csv_grid
from lexiscope.formats.tables.grids import SAMPLE_ROWS, Grid, Note, is_figure
from lexiscope.formats.tables.sheets import sheet_grids, sheets_named
from lexiscope.formats.tables.surveys import with_one_header
from lexiscope.runtime.files import PathLike, as_path


def is_frame(value: Any) -> bool:
    """Whether this is a table of Polars, pandas or Arrow."""
    return isinstance(value, pl.LazyFrame) or hasattr(value, "columns")


def as_frame(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if hasattr(table, "isna"):  # pandas, which Polars can take whole only with pyarrow
        table = table.reset_index(drop=table.index.names == [None])
        plain = table.astype(object).where(~table.isna(), None)
        return pl.DataFrame(
            {str(name): plain[name].tolist() for name in plain.columns}, strict=False
        )
    try:
        return pl.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise ParameterError(
            f"expected a table or a file's name, not {type(table).__name__}"
        ) from error


@contextmanager
def table_errors(label: str) -> Iterator[None]:
    """Turn what Polars says of a damaged file into an error that names it."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"cannot read {label}: {str(error).splitlines()[0]}") from error


def file_and_sheet(source: PathLike) -> tuple[str, str | None]:
    """The two parts of `book.xlsx#Results`; any other name is only a file's."""
    name = os.fspath(source)
    found = re.fullmatch(r"(?is)(.*?\.(?:xls[xm]?|ods))#(.+)", name)
    return (found[1], found[2]) if found and not as_path(name).exists() else (name, None)


def read_sheets(source: PathLike | Any, note: Note | None = None) -> Sequence[Grid | pl.DataFrame]:
    """Each sheet of a workbook as a grid, or else the one table that `read_cells` gives."""
    if not isinstance(source, str | os.PathLike):
        return [flattened(as_frame(source))]
    path, sheet = file_and_sheet(source)
    label, kind = os.fspath(source), format_by_ending(plain_name(path))
    if kind == "xlsx":
        with open_bytes(path) as stream:
            grids = {str(grid.sheet): grid for grid in sheet_grids(stream.read(), label, note)}
        if sheet is None:
            return list(map(with_one_header, grids.values()))
        if (found := column_named(sheet, list(grids))) is None:
            raise InputError(f"{path} has no sheet {sheet!r}, only the {sheets_named(list(grids))}")
        return [with_one_header(grids[found])]
    if kind == "parquet":
        with open_bytes(path) as stream, table_errors(label):
            return [flattened(pl.read_parquet(io.BytesIO(stream.read())))]
    from lexiscope.formats.sources.decoding import read_text

    with open_bytes(path) as stream:
        data = stream.read()
    text, has_bom = read_text(io.BytesIO(data), label), data.startswith(codecs.BOM_UTF8)
    if kind in ("json", "jsonl"):
        from lexiscope.formats.tables.json_shapes import whole_json

        return [flattened(whole_json(text.encode(), label))]
    grid = csv_grid(text, label, spaces=kind is None, may_have_guards=has_bom, note=note)
    return [with_one_header(grid)]


def _is_remarks(grid: Grid) -> bool:
    """Whether a sheet has only some lines of prose, or a single row."""
    rows = [[cell for cell in row if cell.strip()] for row in grid.rows[:SAMPLE_ROWS]]
    is_text = all(len(row) == 1 and not is_figure(row[0]) for row in rows)
    return len(rows) < 2 or (is_text and any(" " in row[0].strip() for row in rows))


def read_cells(source: PathLike | Any) -> Grid | pl.DataFrame:
    """A file of cells as its grid, whose header is yet to be found; any other table as it is.

    If a workbook has several tables, `book.xlsx#Results` must name the sheet.
    """
    if len(sheets := read_sheets(source)) == 1:
        return sheets[0]
    grids = [sheet for sheet in sheets if isinstance(sheet, Grid)]
    first, *others = [grid for grid in grids if not _is_remarks(grid)] or grids
    if others:
        raise InputError(
            f"{first.label} has tables on the {sheets_named([g.sheet for g in (first, *others)])}; "
            f'name one, as in "{first.label}#{first.sheet}"'
        )
    remarks = [grid.sheet for grid in grids if grid is not first]
    first.tell(f"Left out the {sheets_named(remarks)}, with no table, of {{}}")
    return first
