"""A table aligned for reading, fitted to the terminal's width."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import click
import polars as pl
from rich.cells import cell_len, set_cell_size

from lexiscope.cli.console import printable

_GAP = "  "
_NARROWEST = 12
_ACCENTED = {"match"}


@dataclass
class _Column:
    name: str
    cells: list[str]
    kind: Literal["number", "text", "lead-in"]
    """A lead-in is the text before a match: it is flush right, and loses its start if cut."""
    width: int

    def fitted(self, cell: str) -> str:
        spare = self.width - cell_len(cell)
        if spare >= 0:
            return cell + " " * spare if self.kind == "text" else " " * spare + cell
        if self.kind == "text":
            return set_cell_size(cell, self.width - 1) + "…"
        cell = cell[-2 * self.width :]
        while cell_len(cell) >= self.width:
            cell = cell[1:]
        return self.fitted("…" + cell)


def _numbers(values: pl.Series) -> list[str]:
    """Numbers with the same decimals down the column: enough for its typical value."""
    if values.dtype.is_integer():
        form = "d" if values.name.lower() == "year" else ",d"
        return ["" if value is None else format(value, form) for value in values]
    sizes = values.abs().filter(values.is_finite() & (values != 0))
    typical = float(sizes.median() or 1)  # type: ignore[arg-type]
    decimals = min(max(2 - math.floor(math.log10(typical)), 2), 5)
    return [
        ""
        if value is None
        else f"{value:.2g}"
        if 0 < abs(value) < (1e-4 if decimals == 5 else 10**-decimals / 2) or abs(value) >= 1e15
        else f"{value:,.{decimals}f}"
        for value in values
    ]


def _column(values: pl.Series) -> _Column:
    name = printable(values.name)
    if values.dtype.is_numeric():
        cells = _numbers(values)
        return _Column(name, cells, "number", max(map(len, [name, *cells])))
    cells = ["" if value is None else printable(str(value)) for value in values]
    width = max(map(cell_len, [name, *cells]))
    return _Column(name, cells, "lead-in" if name == "left" else "text", width)


def _shrink(columns: list[_Column], width: int) -> None:
    """Take from the widest text until the table fits; a document's name gives way first."""
    excess = sum(column.width + len(_GAP) for column in columns) - len(_GAP) - width
    while excess > 0:
        texts = [c for c in columns if c.kind != "number" and c.width > _NARROWEST]
        if not texts:
            return
        widest = max(texts, key=lambda c: c.width * (2 if c.name == "document" else 1))
        step = min(max(excess // 8, 1), max(widest.width // 8, 1), widest.width - _NARROWEST)
        widest.width -= step
        excess -= step


def table_lines(table: pl.DataFrame, width: int | None, *, colour: bool) -> Iterator[str]:
    """The header, a rule and the rows; cut to `width` columns if there is one."""
    columns = [_column(values) for values in table]
    if width is not None:
        _shrink(columns, width)
    header = _GAP.join(column.fitted(column.name) for column in columns).rstrip()
    yield click.style(header, bold=True) if colour else header
    yield _GAP.join("─" * column.width for column in columns)
    for row in range(table.height):
        cells = (column.fitted(column.cells[row]) for column in columns)
        yield _GAP.join(
            click.style(cell, fg="blue", bold=True) if colour and column.name in _ACCENTED else cell
            for column, cell in zip(columns, cells, strict=True)
        ).rstrip()
