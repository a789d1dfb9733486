"""Finding columns in users' tables."""

import polars as pl

from lexiscope.errors import InputError
from lexiscope.runtime.notes import listed

_TEXT_NAMES = ("text", "content", "body", "full_text", "fulltext", "raw_content")
_CLEAR_LEAD = 4
"""A column is plainly the text if its strings have this many times the words of any other's."""


def _plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def column_named(name: str, columns: list[str]) -> str | None:
    """The column of this name, exactly or else apart from case and spacing."""
    if name in columns:
        return name
    alike = [column for column in columns if _plain(column) == _plain(name)]
    return alike[0] if len(alike) == 1 else None


def text_column_of(sample: pl.DataFrame, given: str | None, label: str) -> str:
    """The column with the texts: the one given, or one that plainly is, by name or by length."""
    if given is not None:
        if (found := column_named(given, sample.columns)) is None:
            raise InputError(
                f"{label} has no column {given!r}; it has {listed(sample.columns, 20)}"
            )
        return found
    strings = [
        name for name, dtype in sample.schema.items() if dtype in (pl.String, pl.Categorical)
    ]
    for name in _TEXT_NAMES:
        if found := column_named(name, strings):
            return found
    words = sample.select(pl.col(strings).cast(pl.String).str.count_matches(r"\S+|\p{Han}").sum())
    ranked = sorted(strings, key=lambda name: -words[name].item())
    if len(ranked) == 1 or (
        ranked and words[ranked[0]].item() > _CLEAR_LEAD * words[ranked[1]].item()
    ):
        return ranked[0]
    raise InputError(
        f"cannot tell which column of {label} has the text; "
        f"name one of {listed(ranked or sample.columns, 20)} with --text-column"
    )
