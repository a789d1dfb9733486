"""A table of facts or figures, from a file of any kind or from another library."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.sources.streams import open_bytes, plain_name
from lexiscope.formats.tables.columns import flattened
from lexiscope.formats.tables.grids import Grid, csv_grid, spreadsheet_grid
from lexiscope.runtime.files import PathLike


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


def read_cells(source: PathLike | Any) -> Grid | pl.DataFrame:
    """A file of cells as its grid, whose header is yet to be found; any other table as it is."""
    if not isinstance(source, str | os.PathLike):
        return flattened(as_frame(source))
    from lexiscope.formats.sources.decoding import read_text

    label, kind = os.fspath(source), format_by_ending(plain_name(os.fspath(source)))
    with open_bytes(source) as stream:
        if kind == "xlsx":
            return spreadsheet_grid(stream.read(), label)
        if kind == "parquet":
            with table_errors(label):
                return flattened(pl.read_parquet(io.BytesIO(stream.read())))
        text = read_text(stream, label)
    if kind in ("json", "jsonl"):
        from lexiscope.formats.tables.json_shapes import whole_json

        return flattened(whole_json(text.encode(), label))
    return csv_grid(text, label, spaces=kind is None)
