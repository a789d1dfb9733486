"""Power and sample size beforehand, and allowing for many tests afterwards."""

import re
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formulas.explanation import Explanation
from lexiscope.formulas.multiple_tests import CORRECTIONS
from lexiscope.stats.result import Figure, Result
from lexiscope.stats.sources import Data

_EFFECTS = {
    "t": "Cohen's d",
    "paired": "Cohen's d",
    "proportions": "Cohen's h",
    "correlation": "r",
    "chi-square": "Cohen's w",
}
_MOST = 10**12
_SHORT_NAMES = {
    "fdr": "benjamini-hochberg",
    "bh": "benjamini-hochberg",
    "by": "benjamini-yekutieli",
}
_P_VALUE = re.compile(r"(?i)p([ _.-]?val(ue)?)?")


def _power_of(test: str, effect: float, alpha: float, df: int) -> Callable[[int], float]:
    """Two-sided. Cohen (1988), "Statistical Power Analysis for the Behavioral Sciences"."""

    def of(n: int) -> float:
        if test in ("t", "paired"):
            own_df, shift = (
                (2 * n - 2, effect**2 * n / 2) if test == "t" else (n - 1, effect**2 * n)
            )
            if own_df < 1e6 and shift < 1e5:
                return float(stats.ncf.sf(stats.f.isf(alpha, 1, own_df), 1, own_df, shift))
        elif test == "correlation":
            shift = np.arctanh(effect) ** 2 * (n - 3)
        else:
            shift = effect**2 * n / (2 if test == "proportions" else 1)
        return float(stats.ncx2.sf(stats.chi2.isf(alpha, df), df, min(shift, 1e7)))

    return of


def power(
    effect: float,
    *,
    test: str = "t",
    n: int | None = None,
    power: float | None = None,
    alpha: float = 0.05,
    df: int = 1,
) -> Result:
    """The least `n` with some `power`, by default 0.8, to find an effect; or the power of an `n`.

    Args:
        effect: Cohen's d for `t` and `paired`, h for `proportions`, r for `correlation`, and w for
            `chi-square`, which also takes `df`. For `t` and `proportions` n is that of each group.
    """
    require_choice("test", test, _EFFECTS)
    least = 4 if test == "correlation" else 2
    require_at_least(least, n=n)
    wanted = 0.8 if power is None else power
    if not 0 < alpha < 1 or (n is None and not alpha < wanted < 1) or (n and power is not None):
        raise ParameterError("give either n or power, with 0 < alpha < power < 1")
    if not 0 < abs(effect) < (1 if test == "correlation" else 1000):
        raise ParameterError("the effect must not be 0 or absurd, and a correlation is within ±1")
    if not 1 <= df <= (10**6 if test == "chi-square" else 1):
        raise ParameterError("df is for chi-square, and from 1 to a million")
    of = _power_of(test, effect, alpha, df)
    size = n or bisect_left(range(_MOST), wanted, lo=least, key=of)
    if size >= _MOST:
        raise ParameterError(f"that takes an n of over {_MOST:,}")
    steps = Explanation(
        f"The power of the {test} test, for {_EFFECTS[test]} = {effect:g} at α = {alpha:g}"
    )
    for own in range(max(size - (n is None), least), size + 1):
        steps.step(
            f"power at n = {own:,}",
            "P(the statistic is past its critical value, given the effect)",
            of(own),
        )
    sizes = np.unique(np.linspace(least, 2 * size + 4, 60).astype(np.int64)).tolist()
    figure = Figure("line", pl.DataFrame({"x": sizes, "y": list(map(of, sizes))}), "n", "Power")
    row = {
        "test": test,
        "effect": _EFFECTS[test],
        "effect_size": float(effect),
        "alpha": alpha,
        "n": size,
        "total": size * (1 + (test in ("t", "proportions"))),
        "power": of(size),
    }
    return Result.of([row], steps, figure)


def adjust(data: Any, *, method: str = "holm", alpha: float = 0.05, **source: Any) -> Result:
    """A table of p-values with `p_adjusted`, and whether that is `significant`.

    Args:
        method: `holm` or `bonferroni`, for the chance of any false finding; `benjamini-hochberg`,
            or under any dependence `benjamini-yekutieli`, for their share.
    """
    method = _SHORT_NAMES.get(method.lower(), method.lower())
    require_choice("method", method, CORRECTIONS)
    if not 0 < alpha < 1:
        raise ParameterError(f"alpha must be between 0 and 1, got {alpha}")
    given = Data.of(data, **source).turned()
    if given.by:
        raise ParameterError("adjust corrects all the p-values together, so it takes no groups")
    names = given.measured
    if len(names := names if len(names) == 1 else list(filter(_P_VALUE.fullmatch, names))) != 1:
        raise InputError(
            f"cannot tell which column of {given.figures.label} has the "
            "p-values; choose with --column"
        )
    column = given.figures.numbers(names[0])
    p_values = column.drop_nulls().to_numpy()
    for wrong in p_values[(p_values < 0) | (p_values > 1)][:1]:
        raise InputError(f"{names[0]} has {wrong:g}, and a p-value is from 0 to 1")
    correct, formula = CORRECTIONS[method]
    adjusted = correct(p_values)
    steps = Explanation(
        f"{method.title()}'s correction; the adjusted values are then kept in order, and at most 1"
    )
    for rank, k in enumerate(np.argsort(p_values, kind="stable")[:10], 1):
        steps.step(
            f"p of rank {rank}", formula, adjusted[k], p=p_values[k], m=p_values.size, rank=rank
        )
    filled = column.clone().scatter(column.is_not_null().arg_true(), adjusted)
    table = given.figures.as_given().with_columns(column)
    return Result(table.with_columns(p_adjusted=filled, significant=filled <= alpha), steps)
