"""Result tables as CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.runtime.files import PathLike, check_writable, replacing

_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_575, 32_767
_ROWS_AT_ONCE = 1 << 18


def _write_xlsx(table: pl.DataFrame, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    longest = [table[name].str.len_chars().max() for name in table.select(cs.string()).columns]
    if table.height > _XLSX_ROWS or any(
        isinstance(n, int) and n > _XLSX_CHARACTERS for n in longest
    ):
        raise InputError(
            f"a spreadsheet holds {_XLSX_ROWS:,} rows and {_XLSX_CHARACTERS:,} characters in a "
            "cell, and this table has more; use --top, or write .csv or .parquet"
        )
    literal = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with Workbook(file, literal) as workbook:
        table.write_excel(workbook, column_formats={cs.float(): "General"}, autofit=True)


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
        _write_xlsx(table, file)
    elif format == "parquet":
        table.lazy().sink_parquet(file)
    else:
        file.write(codecs.BOM_UTF8 * (for_spreadsheets and format in ("csv", "tsv")))
        file.writelines(pieces_of(table, format, for_spreadsheets=for_spreadsheets))


def pieces_of(
    table: pl.DataFrame, format: str, *, for_spreadsheets: bool = False
) -> Iterator[bytes]:
    """A table's file in pieces, so that a long one is never in memory as text."""
    starts = range(0, max(table.height, 1), _ROWS_AT_ONCE)
    for start in starts:
        rows, buffer = table.slice(start, _ROWS_AT_ONCE), io.BytesIO()
        if format in ("csv", "tsv"):
            rows = _without_formulas(rows) if for_spreadsheets else rows
            rows.write_csv(
                buffer, separator="," if format == "csv" else "\t", include_header=not start
            )
        elif format == "jsonl":
            rows.write_ndjson(buffer)
        else:
            objects, end = rows.write_json()[1:-1], "]\n" * (start == starts[-1])
            buffer.write(f"{',' if start else '['}{objects}{end}".encode())
        yield buffer.getvalue()


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    formula = r"^([=+@\t\r-][\s\S])"
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    table = table.with_columns(cs.string().str.replace(formula, "'$1"))
    return table.rename(dict(zip(table.columns, names, strict=True)))
