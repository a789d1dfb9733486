"""Intervals for effect sizes that are measured by a noncentral distribution."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from lexiscope.runtime.arrays import Floats

_AS_NORMAL = 1e6


def t_shift_interval(t: float, df: float, level: float) -> Floats:
    """The shifts of a noncentral t at which the observed one is the upper and the lower bound."""
    from scipy import stats

    shares, size = np.array([1 - level, 1 + level]) / 2, abs(t)
    reach = np.hypot(stats.norm.ppf(shares), size * ((stats.chi2.ppf(shares, df) / df) ** 0.5 - 1))
    ends = size + reach * [-1, 1]

    def gap(shift: float, share: float) -> float:
        # Far out in a tail the distribution function has no value.
        return float(np.nan_to_num(stats.nct.sf(size, df, shift), nan=shift > size)) - share

    if size**2 < _AS_NORMAL and df < _AS_NORMAL:
        far = 3 * reach.max() + size + 3
        ends = np.array([brentq(gap, size - far, size + far, (share,)) for share in shares])
    return ends if t >= 0 else -ends[::-1]


def noncentrality_interval(cdf: Callable[[float], float], guess: float, level: float) -> Floats:
    """The shifts at which the observed statistic is the upper and the lower bound. Steiger (2004),
    "Beyond the F test"."""
    from scipy.special import ndtri

    if guess > _AS_NORMAL:
        return guess + np.array([-2, 2]) * ndtri((1 + level) / 2) * guess**0.5

    def solved(share: float) -> float:
        def gap(shift: float) -> float:
            return float(np.nan_to_num(cdf(shift))) - share

        return brentq(gap, 1e-9, 1000 * guess + 1000) if gap(1e-9) > 0 else 0

    return np.array([solved((1 + level) / 2), solved((1 - level) / 2)])
