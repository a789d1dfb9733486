"""The models in which each word chooses its link alone: IBM 1, IBM 2 and the diagonal prior.

    p(link of word j = i) ∝ a(i | j, l, m) t(fⱼ | eᵢ),   where e₀ is the empty word

Model 1 has a uniform `a` and Model 2 a table of it (Brown et al. 1993, "The Mathematics of
Statistical Machine Translation"). The diagonal prior is p₀ for the empty word, and else in
proportion to exp(-λ |i/l - j/m|) (Dyer, Chahuneau and Smith 2013).
"""

from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Floats, Ids, Integers, Positions, Weights, offsets_of, ranges
from lexiscope.runtime.kernels import kernel
from lexiscope.translation.bitext import LONGEST

DIAGONAL_EMPTY, FIRST_TENSION = 0.08, 4.0


@kernel
def normalize_rows(
    values: Weights,
    empty: Weights,
    rows: Positions,
    columns: Positions,
    groups: Ids,
    sums: Weights,
    totals: Weights,
) -> None:
    """Make the weights of each group of a pair's words, with the empty word's, add up to 1.

    `sums` has a 0 for each group, and each row's own total is left in `totals`.
    """
    at, first = 0, 0
    for pair in range(rows.size):
        height, width = rows[pair], columns[pair]
        for word in range(first, first + height):
            row, total = values[at + (word - first) * width :], empty[word]
            for i in range(width):
                total += row[i]
            totals[word] = total
            sums[groups[word]] += total
        for word in range(first, first + height):
            row, scale = values[at + (word - first) * width :], np.float32(1) / sums[groups[word]]
            for i in range(width):
                row[i] *= scale
            empty[word] *= scale
        for word in range(first, first + height):
            sums[groups[word]] = 0
        at, first = at + height * width, first + height


def shape_keys(rows: Integers, columns: Integers) -> Positions:
    return rows.astype(np.int64) * (LONGEST + 1) + columns


class Places(NamedTuple):
    """A number for each place in each shape of matrix, and for the empty word in each row."""

    shapes: Positions
    """Their keys, sorted."""
    words: Floats
    empty: Floats

    @classmethod
    def filled(cls, shapes: Positions, value: float) -> "Places":
        rows, columns = np.divmod(shapes, LONGEST + 1)
        return cls(shapes, np.full(rows @ columns, value), np.full(rows.sum(), value))

    def of(self, shapes: Positions) -> tuple[Integers, Integers]:
        """Where the numbers for some pairs are, in `words` and in `empty`."""
        rows, columns = np.divmod(self.shapes, LONGEST + 1)
        found = np.searchsorted(self.shapes, shapes)
        starts = offsets_of(rows * columns), offsets_of(rows)
        in_words, in_empty = (ranges(own[found], own[found + 1]) for own in starts)
        return in_words.astype(np.uint32), in_empty.astype(np.uint32)

    def layout(self) -> tuple[Positions, Floats]:
        """For each of `words`, its row and its distance from the diagonal."""
        rows, columns = np.divmod(self.shapes, LONGEST + 1)
        widths = np.repeat(columns, rows)
        row = np.repeat(np.arange(widths.size), widths)
        down = (ranges(0 * rows, rows) + 1) / np.repeat(rows, rows)
        return row, np.abs((ranges(0 * widths, widths) + 1) / widths[row] - down[row])

    def normalized(self) -> "Places":
        """Counts as Model 2's a(i | j, l, m)."""
        row, _ = self.layout()
        totals = np.bincount(row, self.words, self.empty.size) + self.empty
        words, empty = (self.words / totals[row]).clip(1e-12), (self.empty / totals).clip(1e-12)
        return Places(self.shapes, words, empty)

    def for_shapes(self, shapes: Positions) -> "Places":
        """For other shapes, of which those that training did not meet are uniform."""
        new, shared = Places.filled(shapes, 1.0), np.intersect1d(shapes, self.shapes)
        for mine, theirs, source, target in zip(
            self.of(shared), new.of(shared), self[1:], new[1:], strict=True
        ):
            target[theirs] = source[mine]
        return new


def diagonal(shapes: Positions, tension: float) -> Places:
    places = Places.filled(shapes, DIAGONAL_EMPTY)
    row, distance = places.layout()
    weights = np.exp(-tension * distance)
    return places._replace(words=(1 - DIAGONAL_EMPTY) * weights / np.bincount(row, weights)[row])


def likeliest_tension(counts: Places, tension: float) -> float:
    """The λ at which links are expected as far from the diagonal as they were counted, by
    Newton's method."""
    row, distance = counts.layout()
    linked, observed = np.bincount(row, counts.words), counts.words @ distance
    for _ in range(3):
        weights = np.exp(-tension * distance)
        total, first, second = (np.bincount(row, weights * distance**k) for k in range(3))
        variance = float(linked @ (second / total - (first / total) ** 2))
        step = (linked @ (first / total) - observed) / max(variance, 1e-9)
        tension = float(np.clip(tension + np.clip(step, -2, 2), 0.1, 14))
    return tension
