"""Whether, and by how much, items are commoner in one set of documents than in another."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexiscope.formulas import association
from lexiscope.formulas.association import Contingency
from lexiscope.formulas.dispersion import deviation_of_proportions
from lexiscope.formulas.rates import Z_95, Rates
from lexiscope.runtime.arrays import Floats, Mask

FEWEST_DOCUMENTS = 5
SIMPLE_MATHS_CONSTANT = 1.0
_FEWEST_ARRANGEMENTS = 900  # six documents against six have 924


def can_test(target: int, reference: int) -> bool:
    """Whether so many documents could show anything, once the number of words is allowed for."""
    if min(target, reference) < FEWEST_DOCUMENTS:
        return False
    return target + reference > 50 or math.comb(target + reference, target) >= _FEWEST_ARRANGEMENTS


@dataclass(frozen=True)
class Contrast:
    """The same items in a target and in a reference."""

    target: Rates
    reference: Rates

    @cached_property
    def table(self) -> Contingency:
        a, b = self.target, self.reference
        return Contingency.of(a.counts, a.total, a.counts + b.counts, a.total + b.total)

    @cached_property
    def log_ratio(self) -> Floats:
        return association.log_ratio(self.table)

    @cached_property
    def is_positive(self) -> Mask:
        return self.table.o11 >= self.table.e11

    @cached_property
    def clumpings(self) -> tuple[Floats, Floats]:
        return self.target.clumping(), self.reference.clumping()

    def log_ratio_margin(self) -> Floats:
        """Half the width of Wald's 95% interval: t √(φ₁ / a + φ₂ / b) / ln 2, with ½ for a
        count of 0."""
        sides = zip((self.target, self.reference), self.clumpings, strict=True)
        variances = [
            clumping
            / np.maximum(side.counts, 0.5)
            * (side.widening() ** 2 if side.parts > 1 else 1)
            for side, clumping in sides
        ]
        return Z_95 * np.sqrt(variances[0] + variances[1]) / np.log(2)

    def spread(self, wanted: Mask) -> Floats:
        """1 - DP on the side that has more of the item; 0 where it is not wanted."""
        found = np.zeros(wanted.size)
        for side, has_more in (
            (self.target, self.is_positive),
            (self.reference, ~self.is_positive),
        ):
            rows = np.flatnonzero(wanted & has_more)
            found[rows] = 1 - deviation_of_proportions(side.by_part(rows), side.sizes)
        return found

    def spread_of(self, row: int) -> float:
        return float(self.spread(np.arange(self.log_ratio.size) == row)[row])

    def conservative(self) -> Floats:
        return association.conservative_log_ratio(self.table)

    def simple_maths(self) -> Floats:
        """(per million in the target + 1) / (per million in the reference + 1).

        Kilgarriff (2009), "Simple maths for keywords".
        """
        a, b = (
            1e6 * side.counts / side.total + SIMPLE_MATHS_CONSTANT
            for side in (self.target, self.reference)
        )
        return a / b


def chi_square_p(statistic: Floats) -> Floats:
    """The upper tail of χ² with one degree of freedom, at the statistic's size."""
    from scipy.special import erfc

    return erfc(np.sqrt(np.abs(statistic) / 2))
