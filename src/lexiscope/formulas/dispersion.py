"""How evenly items are spread over the parts of a corpus."""

from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Counts, Floats, Integers, Positions, offsets_of, ranges


class PartCounts(NamedTuple):
    """A sparse table of items by parts: a row per item, listing the parts that have it."""

    offsets: Positions
    parts: Integers
    counts: Counts

    def row_sums(self, values: Floats | Counts) -> Floats | Counts:
        """Add up a value per entry within each row. No row is empty."""
        return np.add.reduceat(values, self.offsets[:-1])

    def take(self, rows: Positions) -> "PartCounts":
        starts, stops = self.offsets[rows], self.offsets[rows + 1]
        entries = ranges(starts, stops)
        return PartCounts(offsets_of(stops - starts), self.parts[entries], self.counts[entries])


def deviation_of_proportions(table: PartCounts, sizes: Counts) -> Floats:
    """Gries's DP = ½ Σᵢ |vᵢ/f - sᵢ|: 0 for an even spread, near 1 for a single clump.

    vᵢ is the item's count in part i, f its total, and sᵢ the part's share of the corpus. As both
    shares total 1, DP = Σᵢ max(vᵢ/f - sᵢ, 0), to which parts without the item add nothing.
    Gries (2008), "Dispersions and adjusted frequencies in corpora".

    >>> table = PartCounts(np.array([0, 5]), np.arange(5), np.array([1, 2, 3, 4, 5]))
    >>> deviation_of_proportions(table, np.array([9, 10, 10, 10, 11])).round(6)
    array([0.18])
    """
    excess = table.counts / np.repeat(table.row_sums(table.counts), np.diff(table.offsets))
    excess -= (sizes / np.maximum(sizes.sum(), 1)).take(table.parts)
    return np.asarray(table.row_sums(np.maximum(excess, 0, out=excess)), dtype=np.float64)


def juilland_d(table: PartCounts, sizes: Counts) -> Floats:
    """Juilland's D = 1 - (σ/μ) / √(n - 1): 1 for an even spread, 0 for one part only.

    μ and σ are the mean and population standard deviation of the item's relative frequencies in
    the n parts that are not empty; with fewer than two, D is NaN. Juilland and Chang-Rodríguez
    (1964), for parts of unequal size as in Gries (2020), "Analyzing dispersion".

    >>> table = PartCounts(np.array([0, 5]), np.arange(5), np.array([1, 2, 3, 4, 5]))
    >>> juilland_d(table, np.array([9, 10, 10, 10, 11])).round(6)
    array([0.78515])
    """
    n = np.count_nonzero(sizes)
    if n < 2:
        return np.full(table.offsets.size - 1, np.nan)
    rates = table.counts / sizes.take(table.parts)
    squared_variation = n * (table.row_sums(rates * rates) / table.row_sums(rates) ** 2) - 1
    return 1 - np.sqrt(np.clip(squared_variation / (n - 1), 0, 1))
