"""The bootstrap. Efron and Tibshirani (1993), "An Introduction to the Bootstrap"."""

import numpy as np

from lexiscope.runtime.arrays import Floats


def bootstrap_sums(values: Floats, resamples: int, seed: int) -> Floats:
    """For each row of values per unit, its sum under each redrawing of the units.

    All rows see the same draws, so that differences between them are paired.
    """
    random, units = np.random.default_rng(seed), values.shape[1]
    draws = (
        np.bincount(random.integers(units, size=units), minlength=units) for _ in range(resamples)
    )
    return np.array([values @ times for times in draws]).T


def interval(draws: Floats, level: float = 0.95) -> Floats:
    """The low and the high end of the percentile interval of each row."""
    return np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1)
