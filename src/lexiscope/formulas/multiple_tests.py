"""Allowing for the number of tests."""

from collections.abc import Callable

import numpy as np

from lexiscope.runtime.arrays import Floats


def benjamini_hochberg(p_values: Floats) -> Floats:
    """The false-discovery rate at which each test passes: the least m p₍ⱼ₎ / j for j ≥ its rank.

    Benjamini and Hochberg (1995), "Controlling the false discovery rate".

    >>> benjamini_hochberg(np.array([0.01, 0.04, 0.03]))
    array([0.03, 0.04, 0.04])
    """
    order = np.argsort(p_values)[::-1]
    scaled = p_values[order] * p_values.size / np.arange(p_values.size, 0, -1)
    adjusted = np.empty(p_values.size)
    adjusted[order] = np.minimum(np.minimum.accumulate(scaled), 1)
    return adjusted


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
