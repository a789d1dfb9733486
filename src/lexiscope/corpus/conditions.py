"""Conditions on documents' fields, as users write them: `year=1800..1850`, `genre=news,fiction`."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import SPEAKER, field_named, folded, unified
from lexiscope.corpus.views import speeches_of, view
from lexiscope.errors import InputError, ParameterError
from lexiscope.runtime.notes import listed

type Condition = str | pl.Expr

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.*)", re.DOTALL)
_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")


def where(
    corpus: Corpus,
    conditions: Sequence[Condition],
    values: Mapping[str, Any],
    *,
    invert: bool = False,
) -> Corpus:
    """The part of a corpus that meets all the conditions, or with `invert` the rest."""
    tests: list[tuple[str, str, Any]] = [(name, "=", value) for name, value in values.items()]
    documents, speakers = np.ones(corpus.n_documents, dtype=np.bool_), None
    for condition in conditions:
        if isinstance(condition, pl.Expr):
            documents &= corpus.documents.select(condition.fill_null(False)).to_series().to_numpy()
        elif parts := _CONDITION.fullmatch(condition.strip()):
            tests.append((parts[1].strip(), parts[2], _Written(parts[3].strip())))
        else:
            raise ParameterError(
                f"{condition!r} is no condition; write FIELD=VALUE, as in year=1850"
            )
    for name, operator, value in tests:
        if (field := field_named(corpus, name)) in corpus.documents:
            documents &= _test(corpus.documents[field], operator, value).fill_null(False).to_numpy()
        else:
            names = corpus.layers[SPEAKER].vocabulary.alias(SPEAKER)
            speakers = _test(names, operator, value).to_numpy() & (
                True if speakers is None else speakers
            )
    said = [*map(str, conditions), *(f"{name}={value}" for name, value in values.items())]
    if speakers is None:
        part = view(corpus, np.flatnonzero(documents != invert))
    else:  # the rest is then the other speakers of the same documents
        part = speeches_of(view(corpus, np.flatnonzero(documents)), speakers != invert)
    if part.n_documents == 0 and not invert:
        raise InputError(f"no document has {' and '.join(said)}")
    said = [f"not ({' and '.join(said)})"] if invert else said
    return replace(
        part, settings={**part.settings, "where": [*part.settings.get("where", []), *said]}
    )


class _Written(str):
    """A value from a written condition, which may be a list or a range."""


def _test(column: pl.Series, operator: str, value: Any) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        column = column.dt.date()
    column = unified(column)
    if operator in ("=", "==", "!="):
        return _among(column, value) != (operator == "!=")
    low, high = _bounds(column, value)
    return {"<": column < low, "<=": column <= high, ">": column > high, ">=": column >= low}[
        operator
    ]


def _among(column: pl.Series, value: Any) -> pl.Series:
    """Whether each value is the one given, in a list of them, or in a range; never null."""
    if value is None or value == "":
        return column.is_null()
    if isinstance(value, _Written) and not (column.dtype == pl.String and _alike(column, value)):
        if "," in value:
            value = [_Written(part.strip()) for part in value.split(",")]
        elif ".." in value:
            value = slice(*(part.strip() or None for part in value.split("..", 1)))
    if isinstance(value, range):
        return (
            column.is_in(list(value)).fill_null(False)
            if column.dtype.is_numeric()
            else _among(column, list(value))
        )
    if isinstance(value, slice):
        within = column.is_not_null()
        within &= True if value.start is None else column >= _bounds(column, value.start)[0]
        return within & (True if value.stop is None else column <= _bounds(column, value.stop)[1])
    if isinstance(value, Iterable) and not isinstance(value, str):
        found = pl.Series(np.zeros(column.len(), dtype=np.bool_))
        for each in value:
            found |= _among(column, each)
        return found
    if column.dtype.is_numeric() or column.dtype == pl.Date:
        return _among(column, slice(value, value))
    texts = column.cast(pl.String)
    if not (alike := _alike(texts, str(value))):
        known = listed(texts.drop_nulls().unique().sort().to_list(), 20)
        raise InputError(f"no document has {column.name}={value}; the values are {known}")
    return texts.is_in(alike).fill_null(False)


def _alike(column: pl.Series, value: str) -> list[str]:
    """The column's values that this one names: itself, or else in any case, or else as a glob."""
    if column.index_of(value) is not None:
        return [value]
    known, pattern = column.drop_nulls().unique(), folded(pl.Series([value])).item()
    keys = folded(known)
    same = known.filter(keys == pattern).to_list()
    if same or "*" not in value:
        return same
    # Brackets are themselves, as in `*[draft]*`, unless no value has them.
    globs = pattern.replace("[", "[[]"), pattern
    fitting = (known.filter([fnmatchcase(key, glob) for key in keys]).to_list() for glob in globs)
    return next(filter(None, fitting), [])


def _bounds(column: pl.Series, value: Any) -> tuple[Any, Any]:
    """The least and the greatest value that a bound stands for; a year is all its days."""
    try:
        if column.dtype.is_numeric():
            number = int(value) if re.fullmatch(r"-?\d{1,18}", str(value)) else float(value)
            return number, number
        if column.dtype == pl.Date and (found := _DATE.fullmatch(str(value)[:10])):
            year, month, day = (int(part or 0) for part in found.groups())
            first = datetime.date(year, month or 1, day or 1)
            if day or not month:
                return first, first if day else first.replace(month=12, day=31)
            return first, (first + datetime.timedelta(31)).replace(day=1) - datetime.timedelta(1)
    except TypeError, ValueError:
        pass
    if column.dtype.is_numeric() or column.dtype == pl.Date:
        kind = (
            "a number"
            if column.dtype.is_numeric()
            else "a date such as 1850-03-31, 1850-03 or 1850"
        )
        raise ParameterError(f"{column.name} needs {kind}, and got {value!r}")
    examples = listed(column.drop_nulls().cast(pl.String).unique(maintain_order=True).to_list(), 4)
    raise InputError(
        f"{column.name} has no order, as not all of its values ({examples}) are plainly numbers or "
        "dates; write dates as 1850-03-31"
    )
