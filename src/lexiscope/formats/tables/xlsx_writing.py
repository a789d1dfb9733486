"""A table as a workbook of one sheet. What it cannot hold as a value, it gets as text."""

import datetime
import io
import math
from collections.abc import Callable
from typing import Any

import polars as pl

from lexiscope.errors import InputError

_ROWS, _COLUMNS, _CHARACTERS = 1_048_575, 16_384, 32_767
_EXACT = 10**15
"""A spreadsheet keeps 15 digits of a number."""
_FIRST_DAY = datetime.date(1900, 3, 1)
"""Excel has no days before 1900, and counts a 29 February in that year."""
_WIDEST, _WIDTH_ROWS = 80, 2000
_LINE_HEIGHT, _MOST_LINES = 15, 10


def _holdable(column: pl.Series) -> pl.Series:
    """The column, or all of it as text, so that it still sorts."""
    dtype = column.dtype
    if not column.count():
        return pl.Series([None] * column.len(), dtype=pl.String)
    if isinstance(dtype, pl.Date | pl.Datetime):
        days = column.cast(pl.Date)
        fits = ((days >= _FIRST_DAY) & (days.dt.year() <= 9999)).all()
        fits = fits and not getattr(dtype, "time_zone", None)
    elif dtype.is_integer():
        fits = (column.cast(pl.Float64).abs() < _EXACT).all()
    elif dtype == pl.Float32:  # or 0.1 would show as 0.100000001
        return column.cast(pl.String).cast(pl.Float64)
    else:
        fits = dtype.is_float() or dtype == pl.Boolean
    return column if fits else column.cast(pl.String)


def workbook_bytes(table: pl.DataFrame) -> bytes:
    """For a table of plain values. It is no "Excel table", whose headings must differ in more
    than case."""
    from xlsxwriter import Workbook

    # Polars would take a name such as `^a.*$` for a pattern.
    columns = [_holdable(column.alias("")) for column in table]
    is_long = (c.dtype == pl.String and (c.str.len_chars() > _CHARACTERS).any() for c in columns)
    if table.height > _ROWS or table.width > _COLUMNS or any(is_long):
        raise InputError(
            f"a spreadsheet holds {_ROWS:,} rows, {_COLUMNS:,} columns and {_CHARACTERS:,} "
            "characters in a cell, and this table has more; use --top, or write .csv or .parquet"
        )
    book = Workbook(file := io.BytesIO(), {"in_memory": True, "use_zip64": True})
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    styles = {
        pl.Date: book.add_format({"num_format": "yyyy-mm-dd"}),
        pl.Datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    whole = book.add_format({"num_format": "0"})
    # Otherwise the lines of a cell are shown as one.
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})

    def write_text(row: int, place: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes it for its own XML
            sheet.write_rich_string(row, place, "<", "r", text[2:])
        else:
            sheet.write_string(row, place, text, wrapped if row and "\n" in text else style)

    def write_float(row: int, place: int, value: float, style: Any) -> None:
        if math.isfinite(value):
            sheet.write_number(row, place, value, style)
        else:
            sheet.write_string(row, place, "NaN" if math.isnan(value) else str(value))

    writers: dict[Any, Callable[[int, int, Any, Any], Any]] = {
        pl.String: write_text,
        pl.Float64: write_float,
        pl.Boolean: sheet.write_boolean,
        **dict.fromkeys(styles, sheet.write_datetime),
    }
    for place, (name, column) in enumerate(zip(table.columns, columns, strict=True)):
        kind: Any = column.dtype.base_type()
        write = writers.get(kind, sheet.write_number)
        style = whole if column.dtype.is_integer() else styles.get(kind)
        write_text(0, place, name, bold)
        for row, value in enumerate(column.to_list(), 1):
            if value is not None:
                write(row, place, value, style)
        shown = column.head(_WIDTH_ROWS).cast(pl.String).str.len_chars().to_list()
        longest = min(max(filter(None, shown), default=0), 12 if kind == pl.Float64 else _WIDEST)
        sheet.set_column(place, place, max(longest, len(name) + 2) + 2)
    if breaks := [c.str.count_matches("\n") for c in columns if c.dtype == pl.String]:
        most = pl.select(pl.max_horizontal(breaks)).to_series()
        for row in (most > 0).arg_true():  # LibreOffice does not fit a row to its lines
            sheet.set_row(row + 1, _LINE_HEIGHT * min(most[row] + 1, _MOST_LINES))
    if columns:
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, table.height, table.width - 1)
    book.close()
    return file.getvalue()
