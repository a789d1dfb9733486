"""The search for beads: runs of sentences of one text that go with runs of the other's.

Cell (i, j) is the state in which i source and j target sentences have been used. Only a band of
cells is searched, so time and memory grow with the texts' length and not with its square.
"""

import math
from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import (
    Bytes,
    Floats,
    Ids,
    Keys,
    Positions,
    Weights,
    blocks,
    offsets_of,
)
from lexiscope.runtime.kernels import inline, kernel, trailing_zeros
from lexiscope.runtime.threads import run_all

MOST_IN_BEAD = 5
MOST_CLUES = 64
"""Of one sentence: they are the bits of a number."""
VARIANCE = 6.8
"""Of a translation's length, per character of its source (Gale and Church 1993)."""
_RING = 8
_NEVER = 1e9


class Evidence(NamedTuple):
    """What one text's sentences bring to the cost of a bead."""

    characters: Floats
    """Before each sentence, on a scale that the two texts share."""
    spans: Floats
    """`[stop, n]` is the cost of n sentences in a bead with two sides."""
    clues: Ids
    """Words that have a partner in the other text, as numbers that the partners share."""
    offsets: Ids
    gains: Floats
    """For each number, a and b: to find its partner in c characters is worth a + b / c."""

    @classmethod
    def of_lengths(cls, characters: Floats) -> "Evidence":
        spans = np.zeros((characters.size, MOST_IN_BEAD + 1))
        offsets = np.zeros(characters.size, np.int32)
        return cls(characters, spans, offsets[:0], offsets, np.zeros((0, 2)))


class Band(NamedTuple):
    """Row i has the cells from `lows[i]` up to but not including `highs[i]`."""

    lows: Positions
    highs: Positions

    @classmethod
    def around(cls, path: Positions, margins: Positions | int) -> "Band":
        """Around a line through some cells, from the first to the last, with a margin for each
        of its stretches."""
        rows, (n, m) = np.arange(path[-1, 0] + 1), path[-1]
        first = np.searchsorted(path[:, 0], rows, side="left").clip(1) - 1
        last = np.searchsorted(path[:, 0], rows, side="right").clip(max=len(path) - 1) - 1
        line = [np.interp(rows + side, *path.T) for side in (-1.001, 1.001)]
        wide = np.broadcast_to(margins, len(path) - 1)
        margin = np.maximum(wide[first], wide[last])
        lows = np.minimum.accumulate((line[0] - margin).clip(0, m)[::-1])[::-1].astype(np.int64)
        highs = np.maximum.accumulate((line[1] + margin + 2).clip(1, m + 1)).astype(np.int64)
        lows[0], highs[n] = 0, m + 1
        return cls(lows, highs)

    @property
    def offsets(self) -> Positions:
        return offsets_of(self.highs - self.lows)

    def pinches(self, path: Positions) -> bool:
        """Whether a path comes so near the edge that a better one may lie outside."""
        lows, highs, places = self.lows[path[:, 0]], self.highs[path[:, 0]], path[:, 1]
        at_low, at_high = (places < lows + 2) & (lows > 0), places > highs - 3
        return bool((at_low | at_high & (highs < self.highs[-1])).any())


@inline
def _length_cost(source: float, target: float, variance: float, tail: float) -> float:
    """With no `tail`, Gale and Church's -ln P(|Z| > δ); else by the density of Student's t."""
    spread = variance * (source + target) / 2 + 1e-9
    squared = (source - target) ** 2 / spread
    if tail:
        return (tail + 1) / 2 * np.log(1 + squared / tail) + np.log(2 * np.pi * spread) / 2
    return -np.log(math.erfc(np.sqrt(squared / 2))) if squared < 1000 else squared / 2 + 3.7


@inline
def _gain(text: Evidence, sentence: int, found: int, characters: float) -> float:
    product, gains = 1.0, text.gains
    while found:
        clue = np.uint32(text.clues[text.offsets[sentence] + trailing_zeros(np.uint64(found))])
        product *= gains[clue, 0] + gains[clue, 1] / characters
        found &= found - 1
    return np.log(min(product, 1e300)) / 2  # each pair of partners is met from both sides


@kernel
def _cost_rows(
    first: int,
    last: int,
    lows: Positions,
    highs: Positions,
    offsets: Positions,
    source: Evidence,
    target: Evidence,
    shapes: Positions,
    priors: Floats,
    variance: float,
    tail: float,
    bits: Ids,
    found: Keys,
    costs: Weights,
) -> None:
    """The cost of each shape of bead that ends in each cell of some rows.

    `found[side, i, j]` has a bit for each clue of that side's sentence that the other one shares.
    """
    for i in range(max(first - MOST_IN_BEAD, 0), last):
        if i:
            own = source.clues[source.offsets[i - 1] : source.offsets[i]]
            for k in range(own.size):
                bits[own[k]] = k
            stop = highs[min(i + MOST_IN_BEAD, highs.size - 1)] - 1
            for j in range(max(lows[i] - MOST_IN_BEAD, 0), stop):
                ours, theirs = 0, 0
                for k in range(target.offsets[j + 1] - target.offsets[j]):
                    bit = bits[target.clues[target.offsets[j] + k]]
                    if bit >= 0:
                        ours, theirs = ours | 1 << bit, theirs | 1 << k
                found[0, (i - 1) % _RING, j], found[1, (i - 1) % _RING, j] = ours, theirs
            for k in range(own.size):
                bits[own[k]] = -1
        for j in range(lows[i], highs[i] if i >= first else 0):
            for shape in range(priors.size):
                a, b, cost = shapes[shape, 0], shapes[shape, 1], _NEVER
                if a <= i and b <= j:
                    left = source.characters[i] - source.characters[i - a]
                    right = target.characters[j] - target.characters[j - b]
                    if tail and not (a and b):
                        cost = priors[shape]
                    elif not tail or a + b == 2 or max(left, right) < 2 * min(left, right) + 60:
                        cost = priors[shape] + _length_cost(left, right, variance, tail)
                        cost += source.spans[i, a] + target.spans[j, b]
                        for s in range(i - a, i):
                            ours = 0
                            for t in range(j - b, j):
                                ours |= found[0, s % _RING, t]
                            if ours:
                                cost -= _gain(source, s, ours, right)
                        for t in range(j - b, j):
                            theirs = 0
                            for s in range(i - a, i):
                                theirs |= found[1, s % _RING, t]
                            if theirs:
                                cost -= _gain(target, t, theirs, left)
                costs[offsets[i] + j - lows[i], shape] = cost


@kernel
def _sweep(
    lows: Positions,
    highs: Positions,
    offsets: Positions,
    shapes: Positions,
    costs: Weights,
    adds_paths: bool,
    totals: Floats,
    choices: Bytes,
) -> None:
    """The cost of reaching each cell: by the best path, or by all of them together."""
    totals[0] = 0
    for i in range(lows.size):
        for j in range(lows[i] + (i == 0), highs[i]):
            cell, best = offsets[i] + j - lows[i], np.inf
            for shape in range(shapes.shape[0]):
                row, column = i - shapes[shape, 0], j - shapes[shape, 1]
                if row >= 0 and lows[row] <= column < highs[row]:
                    total = totals[offsets[row] + column - lows[row]] + costs[cell, shape]
                    gap = abs(total - best)
                    if total < best:
                        best, choices[cell] = total, shape
                    if adds_paths and gap < 15:
                        best -= np.log1p(np.exp(-gap))
            totals[cell] = best


@kernel
def _posteriors(
    lows: Positions,
    highs: Positions,
    offsets: Positions,
    shapes: Positions,
    costs: Weights,
    totals: Floats,
    shares: Floats,
) -> None:
    """Replace each bead's cost by its probability, handing each cell's share back along them.
    `shares` is a ring of rows of zeros."""
    shares[(lows.size - 1) % _RING, -1] = 1
    for i in range(lows.size - 1, -1, -1):
        for j in range(highs[i] - 1, lows[i] - 1, -1):
            cell, whole, shares[i % _RING, j] = offsets[i] + j - lows[i], shares[i % _RING, j], 0
            for shape in range(shapes.shape[0]):
                row, column, share = i - shapes[shape, 0], j - shapes[shape, 1], 0.0
                if whole > 1e-9 and row >= 0 and lows[row] <= column < highs[row]:
                    start = offsets[row] + column - lows[row]
                    share = whole * np.exp(totals[cell] - totals[start] - costs[cell, shape])
                    shares[row % _RING, column] += share
                costs[cell, shape] = share


class Model(NamedTuple):
    source: Evidence
    target: Evidence
    priors: dict[tuple[int, int], float]
    """The probability of each shape: so many source and so many target sentences."""
    variance: float = VARIANCE
    tail: float = 0.0


class Path(NamedTuple):
    cells: Positions
    """(0, 0), and then where each bead ends."""
    probabilities: Floats
    cost: float


def best_path(model: Model, band: Band) -> Path:
    """The cheapest beads, each with its share of the probability of all paths."""
    offsets, shapes = band.offsets, np.array(list(model.priors), dtype=np.int64)
    priors = -np.log(list(model.priors.values()))
    costs = np.empty((offsets[-1], priors.size), np.float32)
    n_clues = len(model.source.gains)

    def cost_rows(rows: tuple[int, int]) -> None:
        scratch = np.full(n_clues, -1, np.int32), np.empty((2, _RING, band.highs[-1]), np.int64)
        numbers = float(model.variance), float(model.tail)
        _cost_rows(*rows, *band, offsets, *model[:2], shapes, priors, *numbers, *scratch, costs)

    run_all(cost_rows, blocks(offsets, 1 << 15), "Aligning sentences")
    layout = *band, offsets, shapes
    totals, choices = np.empty(offsets[-1]), np.zeros(offsets[-1], np.uint8)
    _sweep(*layout, costs, False, totals, choices)
    cheapest, (cells, beads) = float(totals[-1]), _traced(band, choices, list(model.priors))
    _sweep(*layout, costs, True, totals, choices)
    _posteriors(*layout, costs, totals, np.zeros((_RING, band.highs[-1])))
    return Path(cells, costs.take(beads).astype(np.float64).clip(0, 1), cheapest)


def _traced(
    band: Band, choices: Bytes, shapes: list[tuple[int, int]]
) -> tuple[Positions, Positions]:
    """The cells of the chosen path, and its beads' places among the costs."""
    starts = (band.offsets[:-1] - band.lows).tolist()
    i, j = band.lows.size - 1, int(band.highs[-1]) - 1
    cells, beads = [(i, j)], []
    while i or j:
        shape = int(choices[starts[i] + j])
        beads.append((starts[i] + j) * len(shapes) + shape)
        i, j = i - shapes[shape][0], j - shapes[shape][1]
        cells.append((i, j))
    return np.array(cells[::-1]), np.array(beads[::-1])
