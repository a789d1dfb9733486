"""Whether one system does better than another on the same items."""

import numpy as np

from lexiscope.runtime.arrays import Integers


def sign_flip_p(differences: Integers) -> float:
    """The exact two-sided p of the paired permutation test, for whole-number differences d:
    P(|Σ ±d| ≥ |Σ d|) with each sign by the toss of a coin.

    Zmigrod, Vieira and Cotterell (2022), "Exact paired-permutation testing for structured test
    statistics".

    >>> round(sign_flip_p(np.array([1, 2, 0, 3])), 6)
    0.25
    """
    from scipy.stats import binom

    sizes, counts = np.unique(np.abs(differences[differences != 0]).astype(int), return_counts=True)
    # By symmetry one tail will do: the chance that the flipped ones add up to so little.
    limit = int(min(differences[differences > 0].sum(), -differences[differences < 0].sum())) + 1
    chances = np.zeros(limit)
    chances[0] = 1
    for size, count in zip(sizes, counts, strict=True):
        before, chances = chances, np.zeros(limit)
        flipped = np.arange(min(count, (limit - 1) // size) + 1)
        for shift, chance in zip(flipped * size, binom.pmf(flipped, count, 0.5), strict=True):
            chances[shift:] += chance * before[: limit - shift]
    return min(2 * float(chances.sum()), 1.0)
