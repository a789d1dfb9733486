"""The cells of a CSV file or a sheet, and the table that they hold."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.tables.columns import plain_heading
from lexiscope.runtime.notes import counted, log

SAMPLE_ROWS = 50
_FIGURE = re.compile(r"\s*[-+−$€£]?\d[\d.,:/ T-]*(?:[eE][-+]\d+)?[%Z]?\s*")

type Note = Callable[[str], None]
"""Takes a message about what was left out or guessed, in which `{}` stands for the file."""


def noting(label: str, notes: list[str] | None = None) -> Note:
    """Adds each message once to `notes`, or else logs it as a warning."""

    @cache
    def note(message: str) -> None:
        if notes is None:
            log.warning("%s.", message.replace("{}", label))
        else:
            notes.append(message.replace("{}", label))

    return note


def excerpt(*cells: str) -> str:
    """The start of some cells, to quote in a note."""
    text = " ".join(" ".join(cell[:100] for cell in cells).split()).replace("{}", "{ }")
    return repr(text if len(text) <= 40 else text[:39] + "…")


class Grid(NamedTuple):
    """Rows of cells, none of them wholly empty."""

    label: str
    rows: list[list[str]]
    lines: list[int]
    separator: str = ""
    note: Note | None = None
    sheet: str | None = None
    merged: Sequence[tuple[int, int]] = ()
    """The row and column of each cell that only repeats the one above, with which it is merged."""
    is_headed: bool = False
    """Whether the first row is known to be the header."""

    def tell(self, message: str) -> None:
        (self.note or noting(self.label))(message)

    def unmerged(self) -> Grid:
        """With the value of merged cells only in the first of them."""
        rows = [list(row) for row in self.rows]
        for row, column in self.merged:
            rows[row][column] = ""
        return self._replace(rows=rows, merged=())


def is_figure(cell: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    return bool(_FIGURE.fullmatch(cell))


def has_row_index(rows: list[list[str]]) -> bool:
    """Whether the rows start as pandas and R save a frame: numbered, under an empty heading."""
    corner, *numbers = (row[0].strip() for row in rows[:SAMPLE_ROWS])
    is_named = len(rows[0]) > 1 and all(map(str.strip, rows[0][1:]))
    runs = ([str(k + start) for k in range(len(numbers))] for start in (0, 1))
    return not corner and is_named and len(numbers) > 1 and numbers in runs


def header_row(rows: list[list[str]]) -> int:
    """The first row of the table; a title above it does not fill its columns."""
    filled = [{k for k, cell in enumerate(row) if cell.strip()} for row in rows[:SAMPLE_ROWS]]
    uses = Counter(k for columns in filled for k in columns)
    used = {k for k, count in uses.items() if count > 1} or set(uses)
    first = {min(used)} if len(used) > 1 else set()  # a column of row names often has no header
    scores = [
        len((columns | first) & used) if columns - first or not first else 0 for columns in filled
    ]

    def has_values(place: int) -> bool:
        below = rows[place + 1 : SAMPLE_ROWS]
        return any(
            is_figure(cell)
            or len(cell.split()) > 5
            or any(row[k : k + 1] == [cell] for row in below)
            for k, cell in enumerate(rows[place])
            if cell.strip()
        )

    def is_more_than_a_title(place: int) -> bool:
        start, below = rows[place][0], [row[0] for row in rows[place + 1 : SAMPLE_ROWS]]
        is_numbered = all(map(is_figure, [start, *below]))
        # A shorter row is the header if the next has prose, which may have been cut at its commas.
        is_shorter = len(rows[place]) < len(rows[place + 1])
        if is_shorter and not is_numbered and " " not in "".join(rows[place + 1]):
            return False
        starts_alike = is_numbered or (start.strip() and start in below)
        return len(filled[place]) > (1 if starts_alike else max(len(used) // 2, 1))

    # A header may lack a name, and the first rows a value. So the table starts above a full row
    # of values, if the row there is more than a title.
    top = scores.index(max(scores))
    while top and has_values(top) and is_more_than_a_title(top - 1):
        top -= 1
    return top


def tell_title(grid: Grid, top: int) -> None:
    """Note the rows above `top` as left out."""
    if top:
        title = excerpt(*grid.rows[0])
        grid.tell(f"Left out {counted(top, 'row')} ({title}) above the table in {{}}")


def as_table(grid: Grid, *, header: bool = True, top: int | None = None) -> pl.DataFrame:
    """The cells under their header, as strings; an empty one is null.

    Unless `top` gives the first row, any title is left out with a note.
    """
    if not grid.rows:
        raise InputError(f"{grid.label} is an empty table")
    if top is None:
        tell_title(grid, top := 0 if grid.is_headed else header_row(grid.rows))
    names, body = grid.rows[top], grid.rows[top + header :]
    width = len(names)
    if set(map(len, body)) - {width}:
        for row, line in zip(body, grid.lines[top + header :], strict=True):
            if len(row) > width and any(map(str.strip, row[width:])):
                raise InputError(
                    f"{grid.label}, line {line:,}: it has {len(row)} cells, and "
                    f"{'the header' if header else f'line {grid.lines[top]:,}'} has {width}; "
                    "a cell with the separator in it must be in quotes"
                )
        body = [row + [""] * (width - len(row)) for row in body]
    columns: dict[str, pl.Series] = {}
    for k in range(width):
        name = plain_heading(" ".join(names[k].split())) if header else ""
        cells = pl.Series([row[k] for row in body], dtype=pl.String)
        cells = cells.str.strip_chars().replace("", None)
        if name or cells.count():
            while not name or name in columns:
                name = f"{name or 'column'}{k + 1}"
            columns[name] = cells
    return pl.DataFrame(columns)
