"""The uncertainty of a rate when words cluster, from how it varies between documents."""

from typing import NamedTuple

import numpy as np

from lexiscope.formulas.dispersion import PartCounts
from lexiscope.runtime.arrays import Counts, Floats, Positions, blocks, run_sums
from lexiscope.runtime.threads import run_all

Z_95 = 1.959964


class Rates(NamedTuple):
    """Items' counts in the parts of one text. An item may have none."""

    table: PartCounts
    sizes: Counts
    counts: Floats
    squares: Floats
    products: Floats
    """Σ v, Σ v² and Σ v n for each item, over its counts v in parts of n words."""

    @classmethod
    def of(cls, table: PartCounts, sizes: Counts) -> "Rates":
        def sums(block: tuple[int, int]) -> Floats:
            edges = table.offsets[block[0] : block[1] + 1]
            entries, inside = slice(edges[0], edges[-1]), edges - edges[0]
            v, n = table.counts[entries], sizes.take(table.parts[entries])
            return np.array([run_sums(x, inside) for x in (v, v * v.astype(float), v * n)])

        found = run_all(sums, blocks(table.offsets, 1 << 16), "Measuring the spread")
        return cls(table, sizes, *np.hstack([np.zeros((3, 0)), *found]))

    @property
    def total(self) -> int:
        return int(self.sizes.sum())

    @property
    def parts(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def present_in(self) -> Positions:
        return np.diff(self.table.offsets)

    def residual(self, rates: Floats) -> Floats:
        """Σ (v - r n)² over all the parts, for a rate r of each item."""
        spread = (self.sizes.astype(np.float64) ** 2).sum()
        return np.maximum(self.squares - 2 * rates * self.products + rates**2 * spread, 0)

    def clumping(self) -> Floats:
        """φ = d / (d - 1) Σ (v - r n)² / Σ v over d parts, and at least 1: how many times the count
        varies more than if its tokens fell independently.

        The numerator is the linearised jackknife variance, from leaving each part out in turn.
        Cochran (1977), "Sampling Techniques", chapter 6.
        """
        variance = (
            self.residual(self.counts / max(self.total, 1)) * self.parts / max(self.parts - 1, 1)
        )
        return np.maximum(variance / np.maximum(self.counts, 1), 1)

    def widening(self) -> float:
        """Student's 95% quantile over the normal one, for so few parts."""
        from scipy.special import stdtrit

        return float(stdtrit(max(self.parts - 1, 1), 0.975)) / Z_95

    def interval(self) -> tuple[Floats, Floats]:
        """95% bounds on each count: the exact Poisson ones of count / φ, times φ.

        Korn and Graubard (1998), "Confidence intervals for proportions with small expected number
        of positive counts estimated from survey data".
        """
        from scipy.special import gammaincinv

        clumping = self.clumping()
        unit = np.where(clumping > 1, clumping * self.widening() ** 2, 1)
        effective = self.counts / unit
        low = np.where(effective > 0, gammaincinv(np.maximum(effective, 1e-9), 0.025), 0)
        return low * unit, gammaincinv(effective + 1, 0.975) * unit
