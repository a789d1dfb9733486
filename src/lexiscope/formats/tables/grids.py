"""CSV and spreadsheets as people save them, to tables of strings."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.sources.streams import checked_package
from lexiscope.formats.tables.columns import plain_heading
from lexiscope.runtime.notes import listed, log

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 50


class Grid(NamedTuple):
    """Rows of cells, none of them wholly empty."""

    label: str
    rows: list[list[str]]
    lines: list[int]
    separator: str = ""


def _rows(text: str, separator: str, quoting: Any) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
    )


def _separator(sample: str, spaces: bool) -> str:
    """The one under which most rows have the same number of cells, and more than one."""

    def regularity(separator: str) -> tuple[float, int]:
        reader = csv.reader(
            io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = Counter(len(row) for row in islice(filter(None, reader), _SAMPLE_ROWS))
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        return (rows / widths.total(), separator == "\t") if width > 1 else (0, 0)

    best = max(_SEPARATORS, key=regularity)
    return best if regularity(best)[0] else " " if spaces else "\t" if '"' not in sample else ","


def csv_grid(text: str, label: str, *, spaces: bool = False) -> Grid:
    """With `spaces`, cells may be parted by spaces if by nothing else."""
    csv.field_size_limit(2**31 - 1)
    declared = re.match(r'"?sep=(.)"?\r?\n?', text)
    text = "\n" + text[declared.end() :] if declared else text
    separator = declared[1] if declared else _separator(text[: 1 << 20], spaces)
    # A file with tabs is often written with no quoting at all, and then a quote is just text.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)[: 1 + (separator in "\t ")]:
        grid, reader, line = Grid(label, [], [], separator), _rows(text, separator, quoting), 1
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    grid.rows.append(row)
                    grid.lines.append(line)
                line = reader.line_num + 1
            return grid
        except csv.Error:
            continue
    raise InputError(
        f'{label}, line {line:,}: a quoted cell is not closed, or has a " that is not doubled'
    )


def spreadsheet_grid(data: bytes, label: str) -> Grid:
    """The fullest sheet of a workbook."""
    import fastexcel

    try:
        book = fastexcel.read_excel(checked_package(data, label) if data[:2] == b"PK" else data)
        sheets = [
            book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise InputError(f"cannot read {label}: it is damaged, or no spreadsheet") from error
    if not sheets:
        raise InputError(f"cannot read {label}: it has no sheet")
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := [other.name for other in sheets if other.height and other is not sheet]:
        log.warning("Read the sheet %s of %s, and not %s.", sheet.name, label, listed(others))
    rows = [list(row) for row in pl.DataFrame(sheet).fill_null("").rows()] if sheet.height else []
    filled = [k for k, row in enumerate(rows) if any(map(str.strip, row))]
    return Grid(label, [rows[k] for k in filled], [k + 1 for k in filled])


def header_row(rows: list[list[str]]) -> int:
    """The first row that fills the table's columns; a title above it does not."""
    filled = [{k for k, cell in enumerate(row) if cell.strip()} for row in rows[:_SAMPLE_ROWS]]
    uses = Counter(k for columns in filled for k in columns)
    used = {k for k, count in uses.items() if count > 1} or set(uses)
    first = {min(used)} if len(used) > 1 else set()  # a column of row names often has no header
    scores = [
        len((columns | first) & used) if columns - first or not first else 0 for columns in filled
    ]
    return scores.index(max(scores))


def as_table(grid: Grid, *, header: bool = True, top: int | None = None) -> pl.DataFrame:
    """The cells under their header, as strings; an empty one is null."""
    if not grid.rows:
        raise InputError(f"{grid.label} is an empty table")
    top = header_row(grid.rows) if top is None else top
    if top:
        log.info("Took line %d of %s as the start of its table.", grid.lines[top], grid.label)
    width, body = len(grid.rows[top]), grid.rows[top + header :]
    for row, line in zip(body, grid.lines[top + header :], strict=True):
        if len(row) > width and any(map(str.strip, row[width:])):
            raise InputError(
                f"{grid.label}, line {line:,}: it has {len(row)} cells, "
                f"and the header has {width}; "
                "a cell with the separator in it must be in quotes"
            )
    columns: dict[str, pl.Series] = {}
    for k in range(width):
        name = plain_heading(" ".join(grid.rows[top][k].split())) if header else ""
        cells = pl.Series([row[k] if k < len(row) else "" for row in body], dtype=pl.String)
        cells = cells.str.strip_chars().replace("", None)
        if name or cells.count():
            columns[name if name and name not in columns else f"{name or 'column'}{k + 1}"] = cells
    return pl.DataFrame(columns)
