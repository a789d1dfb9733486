"""Published word lists with their frequencies."""

import os
import re
from typing import Any

import polars as pl

from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError
from lexiscope.formats.options import TABLES, format_by_ending
from lexiscope.formats.sources.streams import open_bytes, plain_name
from lexiscope.formats.tables.field_types import as_numbers
from lexiscope.formats.tables.grids import Grid
from lexiscope.formats.tables.reading import read_cells
from lexiscope.runtime.files import as_path
from lexiscope.runtime.notes import quiet

_TERM_NAMES = ("term", "word", "type", "item", "token", "form", "lemma")
_COUNT_NAMES = ("count", "frequency", "freq", "freqcount", "raw_frequency", "n")
_LARGEST = 1 << 29
_NUMBER = r"^[0-9][0-9.,' \u00a0\u202f]*$"


def read_frequency_list(source: Any) -> pl.DataFrame:
    """A table of `term` and `count`, from a file or a table with a column of each.

    The columns may have other names or none, in any order, beside ranks and tags. A term that is
    listed several times, as with several tags, gets their sum.
    """
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else "the frequency list"
    cells = read_cells(source)
    table = _from_grid(cells) if isinstance(cells, Grid) else cells.cast(pl.String)
    numeric = [c.name for c in table if c.str.contains(_NUMBER).sum() > 0.9 * c.count()]
    ranks = pl.int_range(1, table.height + 1, eager=True).cast(pl.String)
    counts = [
        name for name in numeric if table.height < 2 or not table[name].equals(ranks)
    ] or numeric
    count = _first(_COUNT_NAMES, table.columns) or next(iter(counts), None)
    term = _first(_TERM_NAMES, table.columns) or next(
        (n for n in table.columns if n not in numeric), None
    )
    if count is None or term is None:
        raise InputError(
            f"{label} is no frequency list: it needs a column of words and one of counts"
        )
    table = table.select(term=pl.col(term), count=pl.col(count)).drop_nulls("term")
    if (bad := table.filter(~pl.col("count").str.contains(_NUMBER).fill_null(False))).height:
        raise InputError(
            f"{label}: the count of {bad[0, 0]!r} is {bad[0, 1]!r}, which is no number"
        )
    written = table["count"].str.replace(r"[.,]0$", "")
    grouped = written.str.contains(r"^[0-9]{1,3}(?:\.[0-9]{3})*$").all()
    numbers = as_numbers(written.str.replace_all(".", "", literal=True) if grouped else written)
    if numbers is None or not numbers.dtype.is_integer():
        raise InputError(f"{label}: {count} has rates or shares, and whole counts are needed")
    return table.with_columns(count=numbers).group_by("term", maintain_order=True).sum()


def is_frequency_list(path: str) -> bool:
    """Whether a file has a word or a few and a count in nearly every row, and so is no text."""
    kind = format_by_ending(plain_name(path))
    if kind not in (None, *TABLES) or not os.path.isfile(path):
        return False
    if as_path(path).stat().st_size > _LARGEST:
        return False
    try:
        if kind is None:  # a look at its start spares a long text the table's reader
            with open_bytes(path) as stream:
                lines = list(filter(None, stream.read(4000).replace(b"\0", b"").splitlines()))
            if sum(bool(re.search(rb"[0-9]", line)) for line in lines) < 0.7 * len(lines):
                return False
        with quiet():
            words = read_frequency_list(path)["term"].str.count_matches(" ")
    except InputError:
        return False
    return words.len() > 0 and words.sum() < 3 * words.len()


def _first(names: tuple[str, ...], columns: list[str]) -> str | None:
    return next(filter(None, (column_named(name, columns) for name in names)), None)


def _from_grid(grid: Grid) -> pl.DataFrame:
    """The rows from the first that has a word and a number, named by the row above if any."""
    starts = (
        k
        for k, row in enumerate(grid.rows)
        if len(row) > 1
        and not row[0].startswith("#")
        and any(cell.strip()[:1].isdigit() and not any(map(str.isalpha, cell)) for cell in row)
    )
    top = next(starts, len(grid.rows))
    body = grid.rows[top:]
    width = len(body[0]) if body else 0
    header = (
        grid.rows[top - 1]
        if top and len(set(grid.rows[top - 1])) == width
        else map(str, range(width))
    )
    cells = [
        [row[k].strip() or None if k < len(row) else None for row in body] for k in range(width)
    ]
    return pl.DataFrame(
        {name.strip(): pl.Series(c, dtype=pl.String) for name, c in zip(header, cells, strict=True)}
    )
