"""Which rows and columns only sum up the others. The numbers decide, as `all` may be a word."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.notes import log

TOTAL = re.compile(
    r"(?i)((grand|row|column) )?(total(s|e|es|t)?|totaal|sum(s|me|ma|a)?|som(me|ma|a)?|"
    r"(ins)?gesamt|razem|celkem|toplam|yhteensä|итого|всего|сумма|[合总總][计計]|합계|σ|∑)[:.]?"
)
_MAYBE_TOTAL = re.compile(r"(?i)(all|both|overall|column\d+|)[:.]?")
_STATISTICS: dict[str, Callable[[Floats], list[float]]] = {
    "mean|average": lambda x: [x.mean()],
    "median": lambda x: [float(np.median(x))],
    r"sd|st\.?dev": lambda x: [x.std(), x.std(ddof=min(x.size - 1, 1))],
}
_LEAST_TELLING = 20
"""Smaller counts often add up by chance."""


def adds_up(parts: Floats, last: Floats) -> bool:
    """Whether a row is the sum of others where chance is no likely cause, as it is for one column
    or for rows in proportion."""
    return bool(
        np.allclose(parts.sum(axis=0), last, rtol=1e-9)
        and last.sum() >= _LEAST_TELLING
        and np.linalg.matrix_rank(parts) > 1
    )


def _is_rounded(written: float, exact: float) -> bool:
    places = next((k for k in range(9) if round(written, k) == written), 9)
    return abs(written - exact) < 10.0**-places


def _refusal(label: str, name: str) -> InputError:
    return InputError(
        f"{label}: {name} looks like a summary, and does not agree with the values before it; "
        "correct it, take it out, or rename it if it is data"
    )


def is_total(name: str, parts: Floats, last: Floats, label: str) -> bool:
    """Whether the row `last`, of this name, is the sum of the rows `parts`."""
    parts, last = np.nan_to_num(parts[:, ~np.isnan(last)]), last[~np.isnan(last)]
    is_rounded = (parts % 1).any(axis=0)
    agrees = np.isclose(parts.sum(axis=0), last, rtol=np.where(is_rounded, 0.011, 1e-9))
    if TOTAL.fullmatch(name):
        # A column of rates beside the counts has no sum.
        if 2 * agrees.sum() >= agrees.size:
            return True
        if (last >= parts.max(axis=0)).all():
            raise _refusal(label, name)
        return False
    if len(parts) < 2 or not last.size or not agrees.all():
        return False
    is_telling = last.size > 1 or last[0] == 1 or last[0] >= _LEAST_TELLING
    if (is_telling and _MAYBE_TOTAL.fullmatch(name)) or adds_up(parts, last):
        return True
    if last.sum() >= _LEAST_TELLING and not is_rounded.any():
        log.warning("Kept %s of %s as data, though it is the sum of those before it.", name, label)
    return False


def _statistic(name: str) -> Callable[[Floats], list[float]] | None:
    found = (own for names, own in _STATISTICS.items() if re.fullmatch(f"(?i)({names})[:.]?", name))
    return next(found, None)


def _is_summary(name: str, parts: Floats, last: Floats, label: str) -> bool:
    if (statistic := _statistic(name)) is None:
        return is_total(name, parts, last, label)
    columns = [(own[~np.isnan(own)], float(x)) for own, x in zip(parts.T, last, strict=True)]
    columns = [(own, x) for own, x in columns if own.size and not np.isnan(x)]
    agrees = [any(_is_rounded(x, exact) for exact in statistic(own)) for own, x in columns]
    if 2 * sum(agrees) >= len(agrees):
        return True
    if all(own.min() < x < own.max() for own, x in columns):
        raise _refusal(label, name)
    return False


def summary_rows(names: pl.Series, values: Floats, label: str) -> list[int]:
    """The rows at the foot of a table that are its totals, means and the like."""
    names, start = names.fill_null(""), len(names) - 1
    while start > 1 and (TOTAL.fullmatch(name := names[start - 1]) or _statistic(name)):
        start -= 1
    if start and _statistic(names[start]) and adds_up(values[: start - 1], values[start - 1]):
        start -= 1
    found: list[int] = []
    for k in range(max(start, 1), len(names)):
        is_group = (names[:k] == names[k]).any()
        if not is_group and _is_summary(
            names[k], np.delete(values[:k], found, 0), values[k], label
        ):
            found.append(k)
    return found
