"""Finding the row of a ranked table whose lines or working are asked for."""

import inspect
from collections.abc import Callable
from typing import Any

import polars as pl

from lexiscope.corpus.terms import keeps_case
from lexiscope.errors import InputError, ParameterError
from lexiscope.text.normalizing import normalized_word


def all_arguments(analysis: Callable[..., Any], *arguments: Any, **options: Any) -> dict[str, Any]:
    """What an analysis would be called with, its defaults included."""
    given = inspect.signature(analysis).bind(*arguments, **options)
    given.apply_defaults()
    if given.arguments["by"]:
        raise ParameterError("a row's lines and working are for one group; leave out by")
    return given.arguments


def as_listed(term: str, options: dict[str, Any]) -> str:
    """A term as the table that these options give would spell it."""
    exact = keeps_case(options["layer"], options["case_sensitive"])
    return normalized_word(term.strip(), case_sensitive=exact)


def row_of(term: str | None, terms: pl.Series, best: Any, options: dict[str, Any]) -> int:
    """Which of the `terms` it is; without a term, the first of the `best` rows."""
    row = next(iter(best), None) if term is None else terms.index_of(as_listed(term, options))
    if row is None:
        which = "" if term is None else f" for {term!r}"
        raise InputError(f"the table has no row{which}; a lower --min-count gives more")
    return int(row)
