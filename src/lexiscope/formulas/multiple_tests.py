"""Allowing for the number of tests."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Floats, Positions


def benjamini_hochberg(p_values: Floats) -> Floats:
    """The false-discovery rate at which each test passes: the least m p₍ⱼ₎ / j for j ≥ its rank.

    Benjamini and Hochberg (1995), "Controlling the false discovery rate".

    >>> benjamini_hochberg(np.array([0.01, 0.04, 0.03]))
    array([0.03, 0.04, 0.04])
    """
    order = np.argsort(p_values)
    return _stepped_up(p_values[order] * p_values.size, order)


def _stepped_up(expected: Floats, order: Positions) -> Floats:
    """Adjusted p-values, given how many false findings are expected up to each rank."""
    rates = expected / np.arange(1, order.size + 1)
    adjusted = np.empty(order.size)
    adjusted[order] = np.minimum(np.minimum.accumulate(rates[::-1])[::-1], 1)
    return adjusted


class Adjusted(NamedTuple):
    p_values: Floats
    order: Positions
    """The tests by p / w, the least first."""
    family: Floats
    """The total weight of the tests that could have ranked as high."""


def weighted_discrete_fdr(p_values: Floats, weights: Floats, attainable: Floats) -> Adjusted:
    """Benjamini and Hochberg's adjustment of q = p / w, where a test counts against q only if it
    could reach q: the least m(q₍ⱼ₎) q₍ⱼ₎ / j for j ≥ its rank, and no less than p.

    m(q) = Σ wᵢ over the tests whose least attainable pᵢ / wᵢ is at most q. `attainable` has a row
    for each tail of the tests, and the tails share a test's weight. Weights are as in Genovese,
    Roeder and Wasserman (2006), "False discovery control with p-value weighting"; leaving tests out
    is as in Tarone (1990), "A modified Bonferroni method for discrete data", and Gilbert (2005), "A
    modified false discovery rate multiple-comparisons procedure for discrete data".

    >>> p, least = np.array([0.01, 0.04, 0.5]), np.array([[0.001, 0.001, 0.5]])
    >>> weighted_discrete_fdr(p, np.ones(3), least).p_values
    array([0.02, 0.04, 0.5 ])
    """
    weighted = p_values / weights
    order = np.argsort(weighted, kind="stable")
    ascending, family = weighted[order], np.empty(order.size)
    least = (attainable / weights).ravel()
    joining = np.argsort(least)
    joined = np.append(0, np.cumsum(np.tile(weights, len(attainable)).take(joining)))
    reached = np.searchsorted(least.take(joining), ascending, side="right")
    family[order] = totals = joined.take(reached) / len(attainable)
    return Adjusted(np.maximum(_stepped_up(ascending * totals, order), p_values), order, family)


def holm(p_values: Floats) -> Floats:
    """The greatest (m − j + 1) p₍ⱼ₎ over j up to each rank. Holm (1979), "A simple sequentially
    rejective multiple test procedure"."""
    order, adjusted = np.argsort(p_values), np.empty(p_values.size)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(p_values.size, 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_yekutieli(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's times Σ 1/j. Benjamini and Yekutieli (2001), "The control of the
    false discovery rate in multiple testing under dependency"."""
    return np.minimum(benjamini_hochberg(p_values) * (1 / np.arange(1, p_values.size + 1)).sum(), 1)


CORRECTIONS: dict[str, tuple[Callable[[Floats], Floats], str]] = {
    "holm": (holm, "({m} − {rank} + 1) × {p}"),
    "bonferroni": (lambda p_values: np.minimum(p_values * p_values.size, 1), "{m} × {p}"),
    "benjamini-hochberg": (benjamini_hochberg, "{m} × {p} / {rank}"),
    "benjamini-yekutieli": (benjamini_yekutieli, "(1 + 1/2 + … + 1/{m}) × {m} × {p} / {rank}"),
}
