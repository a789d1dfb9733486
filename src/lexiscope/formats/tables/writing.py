"""Result tables as CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

import codecs
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import polars as pl
import polars.selectors as cs

from lexiscope.errors import ParameterError, require_choice
from lexiscope.formats.tables.columns import plain_values
from lexiscope.formats.tables.xlsx_writing import workbook_bytes
from lexiscope.runtime.files import PathLike, check_writable, replacing

_ROWS_AT_ONCE = 1 << 18
FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")


def table_format(path: PathLike, format: str | None = None) -> str:
    """The format to write a file in, checking that it can be written."""
    check_writable(path)
    ending = Path(path).suffix.lower().removeprefix(".")
    ending = {"ndjson": "jsonl"}.get(ending, ending)
    if format is None and ending not in FORMATS:
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise ParameterError(f"cannot tell the format of {path}; end its name in one of {endings}")
    require_choice("format", format or ending, FORMATS)
    return format or ending


def write_table(table: pl.DataFrame, path: PathLike, *, format: str | None = None) -> None:
    """Write a table to a file, in the format that its ending names.

    CSV and TSV files are made to open rightly in a spreadsheet: they start with a byte-order
    mark, and text that would be taken for a formula gets an apostrophe before it. The other
    formats hold the exact text.
    """
    format = table_format(path, format)
    with replacing(path) as draft, draft.open("wb") as file:
        write_stream(table, file, format)


def write_stream(
    table: pl.DataFrame, file: IO[bytes], format: str, *, for_spreadsheets: bool = True
) -> None:
    if format == "xlsx":
        file.write(workbook_bytes(_without_durations(plain_values(table))))
    elif format == "parquet":
        sink_parquet(table.lazy(), file)
    else:
        file.write(codecs.BOM_UTF8 * (for_spreadsheets and format in ("csv", "tsv")))
        file.writelines(pieces_of(table, format, for_spreadsheets=for_spreadsheets))


class _Watched:
    """A file that remembers why a write failed, which Polars reports only in its own words."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """The file is flushed when it is closed."""


def sink_parquet(table: pl.LazyFrame, file: IO[bytes]) -> None:
    """Write Parquet. A full disk is the `OSError` that it is for every other format."""
    watched: Any = _Watched(file)
    try:
        table.sink_parquet(watched)
    finally:
        if watched.error:
            raise watched.error


def _without_durations(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.duration().dt.to_string("iso"))


def pieces_of(
    table: pl.DataFrame, format: str, *, for_spreadsheets: bool = False
) -> Iterator[bytes]:
    """A table's file in pieces, so that a long one is never in memory as text."""
    starts = range(0, max(table.height, 1), _ROWS_AT_ONCE)
    for start in starts:
        rows, buffer = table.slice(start, _ROWS_AT_ONCE), io.BytesIO()
        if format in ("csv", "tsv"):
            rows = _without_durations(plain_values(rows))
            (_without_formulas(rows) if for_spreadsheets else rows).write_csv(
                buffer,
                separator="," if format == "csv" else "\t",
                include_header=not start,
                null_value='""' * (table.width == 1),  # most readers skip an empty line
            )
        elif format == "jsonl":
            _for_json(rows).write_ndjson(buffer)
        else:
            objects, end = _for_json(rows).write_json()[1:-1], "]\n" * (start == starts[-1])
            buffer.write(f"{',' if start else '['}{objects}{end}".encode())
        yield buffer.getvalue()


def _for_json(table: pl.DataFrame) -> pl.DataFrame:
    """JSON has no infinity, and null would pass for a missing value."""
    largest = sys.float_info.max
    infinite = [c for c in table if c.dtype.is_float() and c.is_infinite().any()]
    table = table.with_columns(c.cast(pl.Float64).clip(-largest, largest) for c in infinite)
    return table.with_columns(cs.binary().bin.encode("hex"))


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Text that has such an apostrophe already gets one more, so that a reader can take one off."""
    formula = r"^('*[=+@\t\r-][\s\S])"
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    table = table.with_columns(cs.string().str.replace(formula, "'$1"))
    return table.rename(dict(zip(table.columns, names, strict=True)))
