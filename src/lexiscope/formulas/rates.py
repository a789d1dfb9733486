"""The uncertainty of a rate when words cluster, from how it varies between documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexiscope.formulas.dispersion import PartCounts
from lexiscope.runtime.arrays import Counts, Floats, Integers, Positions, count_ids, offsets_of
from lexiscope.runtime.spill import joined_columns
from lexiscope.runtime.threads import sort_in_place, stream

Z_95 = 1.959964

_TERMS: dict[str, Callable[[Floats, Callable[[], Counts]], Floats | None]] = {
    "1": lambda _v, _n: None,
    "v": lambda v, _n: v,
    "v²": lambda v, _n: v * v,
    "v n": lambda v, n: v * n(),
}


class Cells(NamedTuple):
    """Counts above 0, each of an item in a part, in any order."""

    items: Integers
    parts: Integers
    counts: Integers


@dataclass(frozen=True)
class CellTable:
    """Items by parts, in pieces. No cell is in two of them."""

    pieces: Sequence[Cells]
    n_items: int
    sizes: Counts
    _sums: dict[str, Floats] = field(default_factory=dict)

    def sums(self, term: str) -> Floats:
        """For each item, the sum of a term over its counts v in parts of n words; then a 0."""

        def of_piece(cells: Cells) -> Floats | Integers:
            values = _TERMS[term](cells.counts.astype(float), lambda: self.sizes.take(cells.parts))
            return np.bincount(cells.items, values, self.n_items + 1)

        if term not in self._sums:
            self._sums[term] = sum(stream(of_piece, self.pieces), np.zeros(self.n_items + 1))
        return self._sums[term]


@dataclass(frozen=True)
class Rates:
    """Some items' counts in the parts of one text."""

    table: CellTable
    items: Positions
    """Each one's number in the table, or -1 if it is not there."""
    sizes: Counts
    left_out: "Rates | None" = None

    @classmethod
    def of(cls, table: CellTable, items: Positions) -> "Rates":
        return cls(table, items, table.sizes)

    def without(self, parts: Integers, theirs: "Rates") -> "Rates":
        """The rest of the text, given the rates in some of its parts; it is not counted again."""
        sizes = self.sizes.copy()
        sizes[parts] = 0
        return replace(self, sizes=sizes, left_out=theirs)

    def sums(self, term: str) -> Floats:
        found = self.table.sums(term).take(self.items)
        return found - self.left_out.sums(term) if self.left_out else found

    def by_part(self, rows: Positions) -> PartCounts:
        """The counts of some of the items, which are given in ascending order."""
        place = np.full(self.table.n_items + 1, -1, dtype=np.int32)
        place[self.items[rows]] = np.arange(rows.size)
        is_wanted = place >= 0

        def of_piece(cells: Cells) -> list[Integers]:
            own = np.flatnonzero(is_wanted.take(cells.items))
            own = own.compress(self.sizes.take(cells.parts.take(own)) > 0) if self.left_out else own
            return [place.take(cells.items.take(own)), *(a.take(own) for a in cells[1:])]

        places, parts, counts = joined_columns(stream(of_piece, self.table.pieces))
        bits = places.size.bit_length()
        sort_in_place(keys := places.astype(np.int64) << bits | np.arange(places.size))
        order = keys & (1 << bits) - 1
        offsets = offsets_of(count_ids(places, rows.size))
        return PartCounts(offsets, parts.take(order), counts.take(order).astype(np.int64))

    @cached_property
    def counts(self) -> Floats:
        return self.sums("v")

    @property
    def total(self) -> int:
        return int(self.sizes.sum())

    @property
    def parts(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def present_in(self) -> Counts:
        return self.sums("1").astype(np.int64)

    def residual(self, rates: Floats) -> Floats:
        """Σ (v - r n)² over all the parts, for a rate r of each item."""
        spread = (self.sizes.astype(np.float64) ** 2).sum()
        return np.maximum(self.sums("v²") - 2 * rates * self.sums("v n") + rates**2 * spread, 0)

    def clumping(self) -> Floats:
        """φ = d / (d - 1) Σ (v - r n)² / Σ v over d parts, and at least 1: how many times the count
        varies more than if its tokens fell independently.

        The numerator is the linearised jackknife variance, from leaving each part out in turn.
        Cochran (1977), "Sampling Techniques", chapter 6.
        """
        variance = self.residual(self.counts / max(self.total, 1))
        variance *= self.parts / max(self.parts - 1, 1)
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
