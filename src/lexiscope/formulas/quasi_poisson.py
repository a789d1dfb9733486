"""The test of two rates that each have their own overdispersion, and the interval that it gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexiscope.formulas.keyness import Contrast, chi_square_p
from lexiscope.formulas.rates import Z_95
from lexiscope.runtime.arrays import Floats, Positions

PRIOR_DF = 10
"""Added to the degrees of freedom, as φ is known to be at least 1. It was set by simulation."""
_NEWTON_STEPS = 3
_FARTHEST = 200


@dataclass(frozen=True)
class RateTest:
    """The quasi-likelihood ratio test: G² of the counts and the sizes, each over its side's φ.

    A count of 0 is taken as ½, as in the log ratio. Wedderburn (1974), "Quasi-likelihood functions,
    generalized linear models, and the Gauss-Newton method".
    """

    contrast: Contrast

    @cached_property
    def counts(self) -> tuple[Floats, Floats]:
        """The effective counts: as many independent tokens would be as informative."""
        target, reference, phi = self.contrast.target, self.contrast.reference, self._phi
        return np.maximum(target.counts, 0.5) / phi[0], np.maximum(reference.counts, 0.5) / phi[1]

    @property
    def _phi(self) -> tuple[Floats, Floats]:
        return self.contrast.clumpings

    @cached_property
    def share(self) -> Floats:
        """The target's share of the effective words."""
        words = self.contrast.target.total / self._phi[0]
        return words / (words + self.contrast.reference.total / self._phi[1])

    @cached_property
    def statistic(self) -> Floats:
        """G² = 2 (a ln(a / (π (a + b))) + b ln(b / ((1 − π) (a + b)))), for the effective counts
        a and b, and the `share` π."""
        a, b = self.counts
        expected = self.share * (a + b)
        return np.maximum(2 * (a * np.log(a / expected) + b * np.log(b / (a + b - expected))), 0)

    @cached_property
    def df(self) -> Floats:
        """The degrees of freedom: Satterthwaite's (1946), as in Welch's t-test, and `PRIOR_DF`."""
        target, reference = self.contrast.target.parts - 1, self.contrast.reference.parts - 1
        return PRIOR_DF + 1 / ((1 - self.share) ** 2 / target + self.share**2 / reference)

    @cached_property
    def p(self) -> Floats:
        """The upper tail of F(1, ν) at G². It is taken as that of χ² at (ν − ½) ln(1 + G² / ν),
        which is ten times as quick; for ν ≥ 14 and p ≥ 10⁻⁶ it errs by under a tenth, upwards."""
        p = chi_square_p((self.df - 0.5) * np.log1p(self.statistic / self.df))
        # In a small target, the ½ for a count of 0 can be more than was expected.
        return np.where((self.contrast.log_ratio > 0) == self.contrast.is_positive, p, 1)

    def interval(self, rows: Positions) -> tuple[Floats, Floats]:
        """The least and the greatest log₂ ratio that the test would accept at 5%.

        At a distance δ from the estimate's natural logarithm, G² is 2 ((a + b) ln((a e^δ + b) /
        (a + b)) − a δ). That is convex, so Newton's method finds the ends from Wald's.
        """
        a, b, df = self.counts[0][rows], self.counts[1][rows], self.df[rows]
        limit = df * np.expm1(Z_95**2 / (df - 0.5))
        total, share = a + b, a / (a + b)
        distance = np.sqrt(limit * (1 / a + 1 / b)) * np.array([[-1], [1]])
        distance = distance.clip(-_FARTHEST, _FARTHEST)
        for _ in range(_NEWTON_STEPS):
            tilted = share * np.exp(distance)
            mixed = tilted + (1 - share)
            excess = total * np.log(mixed) - a * distance - limit / 2
            distance -= excess / (total * tilted / mixed - a)
            distance.clip(-_FARTHEST, _FARTHEST, out=distance)
        low, high = self.contrast.log_ratio[rows] + distance / np.log(2)
        return low, high
