"""Result tables as CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

import codecs
from collections.abc import Callable
from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.runtime.files import PathLike, check_writable, replacing

_XLSX_ROWS, _XLSX_CHARACTERS = 1_048_575, 32_767


def _write_json(table: pl.DataFrame, file: IO[bytes]) -> None:
    file.write(f"{table.write_json()}\n".encode())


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


WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    "csv": lambda table, file: table.write_csv(file),
    "tsv": lambda table, file: table.write_csv(file, separator="\t"),
    "json": _write_json,
    "jsonl": lambda table, file: table.write_ndjson(file),
    "parquet": lambda table, file: table.write_parquet(file),
    "xlsx": _write_xlsx,
}


def table_format(path: PathLike, format: str | None = None) -> str:
    """The format to write a file in, checking that it can be written."""
    check_writable(Path(path))
    ending = Path(path).suffix.lower().removeprefix(".")
    ending = {"ndjson": "jsonl"}.get(ending, ending)
    if format is None and ending not in WRITERS:
        endings = ", ".join(f".{name}" for name in WRITERS)
        raise ParameterError(f"cannot tell the format of {path}; end its name in one of {endings}")
    require_choice("format", format or ending, WRITERS)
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


def write_stream(table: pl.DataFrame, file: IO[bytes], format: str) -> None:
    if format in ("csv", "tsv"):
        file.write(codecs.BOM_UTF8)
        file.flush()
        table = _without_formulas(table)
    WRITERS[format](table, file)


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    formula = r"^([=+@\t\r-][\s\S])"
    names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
    table = table.with_columns(cs.string().str.replace(formula, "'$1"))
    return table.rename(dict(zip(table.columns, names, strict=True)))
