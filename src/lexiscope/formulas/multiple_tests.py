"""Allowing for the number of tests."""

import numpy as np

from lexiscope.runtime.arrays import Floats


def benjamini_hochberg(p_values: Floats) -> Floats:
    """The false-discovery rate at which each test would pass: the least m p₍ⱼ₎ / j over j ≥ its
    rank.

    Benjamini and Hochberg (1995), "Controlling the false discovery rate".

    >>> benjamini_hochberg(np.array([0.01, 0.04, 0.03]))
    array([0.03, 0.04, 0.04])
    """
    order = np.argsort(p_values)[::-1]
    scaled = p_values[order] * p_values.size / np.arange(p_values.size, 0, -1)
    adjusted = np.empty(p_values.size)
    adjusted[order] = np.minimum(np.minimum.accumulate(scaled), 1)
    return adjusted
