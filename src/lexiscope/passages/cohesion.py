"""The cuts that make a text likeliest, if each segment has its own distribution of words.

With the distribution integrated out under a Dirichlet prior, a segment of n words has

    log P = Σₜ log (cₜ + a(wₜ)) − Σₖ₌₀ⁿ⁻¹ log (k + A),   A = Σ a(w)

where cₜ counts the earlier uses of the word wₜ in the segment, and each cut costs a penalty.
Utiyama and Isahara (2001), "A Statistical Model for Domain-Independent Text Segmentation";
Eisenstein and Barzilay (2008), "Bayesian Unsupervised Topic Segmentation". That a(w) grows as the
root of the word's frequency is our choice: to repeat a common word says less.
"""

from copy import copy

import numpy as np

from lexiscope.runtime.arrays import Floats, Integers, Positions, offsets_of, ranges
from lexiscope.runtime.kernels import inline, kernel

_MEAN_PRIOR = 1.5
_MOST_PRIOR = 2000.0
"""A limit to A, without which segments would grow with the vocabulary of the whole text."""
_CUT_COST = 0.25
"""Times the logarithm of the text's length."""
_FIRST_REACH = 4000
_BLOCK = 10_000
_TRIALS = 24
_SHUFFLES, _FEW_SHUFFLES, _SURE_LEAD = 19, 3, 80


@inline
def _added(ids: Positions, start: int, stop: int, cursors: Positions, logs: Floats) -> float:
    total = 0.0
    for word in ids[start:stop]:
        total += logs[cursors[word]]
        cursors[word] += 1
    return total


@inline
def _forget(ids: Positions, start: int, stop: int, cursors: Positions) -> None:
    for word in ids[start:stop]:
        cursors[word] -= 1


@kernel
def _extend_paths(
    ids: Positions,
    cursors: Positions,
    logs: Floats,
    norms: Floats,
    edges: Positions,
    first: int,
    last: int,
    reach: int,
    cost: float,
    best: Floats,
    back: Positions,
) -> None:
    for i in range(first, last):
        total, j = best[i] - cost, i
        while j < edges.size - 1 and edges[j] - edges[i] < reach:
            total += _added(ids, edges[j], edges[j + 1], cursors, logs)
            j += 1
            score = total - norms[edges[j] - edges[i]]
            if score > best[j] + 1e-9:
                best[j], back[j] = score, i
        _forget(ids, edges[i], edges[j], cursors)


@kernel
def _score_spans(
    ids: Positions,
    cursors: Positions,
    logs: Floats,
    starts: Positions,
    stops: Positions,
    scores: Floats,
) -> None:
    for k in range(starts.size):
        scores[k] = _added(ids, starts[k], stops[k], cursors, logs)
        _forget(ids, starts[k], stops[k], cursors)


class Cohesion:
    """One text: its words, the `offsets` of its sentences, and the numbers of the sentences that
    open its `units`, then their count. A segmentation is the numbers of some units, likewise."""

    def __init__(self, words: Integers, offsets: Positions, units: Positions) -> None:
        self._offsets, self._units = offsets, units
        _, self._ids, counts = np.unique(words, return_inverse=True, return_counts=True)
        self._edges, mass = offsets[units], min(_MEAN_PRIOR * counts.size, _MOST_PRIOR)
        prior = np.sqrt(counts)
        prior *= mass / prior.sum()
        # Each word has a table of log (c + a), and a cursor that moves along it as c grows.
        self._cursors, steps = offsets_of(counts)[:-1], np.arange(words.size)
        self._logs = np.log(steps + np.repeat(prior - self._cursors, counts))
        self._norms = np.append(0.0, np.log(steps + mass).cumsum())
        self._cost = _CUT_COST * float(np.log(words.size))

    def log_likelihoods(self, starts: Positions, stops: Positions) -> Floats:
        """Of the segments between some edges."""
        starts, stops, scores = self._edges[starts], self._edges[stops], np.empty(starts.size)
        _score_spans(self._ids, self._cursors, self._logs, starts, stops, scores)
        return scores - self._norms[stops - starts]

    def gains(self, cuts: Positions) -> Floats:
        """For each inner cut, the bits by which its two segments are likelier apart than as one."""
        apart = self.log_likelihoods(cuts[:-1], cuts[1:])
        return (apart[:-1] + apart[1:] - self.log_likelihoods(cuts[:-2], cuts[2:])) / np.log(2)

    def best(self, penalty: float) -> Positions:
        """The likeliest segmentation. In a long text, segments are first sought up to a length,
        and where that may have forced cuts, longer ones are sought among the cuts found."""
        cuts, reach = np.arange(self._edges.size), _FIRST_REACH
        while True:
            cuts = cuts[self._path(self._edges[cuts], reach, penalty * self._cost)]
            edges = self._edges[cuts]
            if reach > edges[-1] or np.diff(edges).max() < reach // 2:
                return cuts
            reach *= 8

    def is_chance(self, cuts: Positions, penalty: float, seed: int) -> bool:
        """Whether the same sentences in any of 19 random orders can be cut to a likelier result,
        a permutation test at 5%. Rare words alone reward some cuts, so a gain proves nothing."""

        def merit(text: Cohesion, own: Positions) -> float:
            return text.log_likelihoods(own[:-1], own[1:]).sum() - penalty * self._cost * own.size

        random, shuffled, real = np.random.default_rng(seed), copy(self), merit(self, cuts)
        lacks: list[float] = []
        for _ in range(_SHUFFLES):
            order = random.permutation(self._offsets.size - 1)
            starts, stops = self._offsets[order], self._offsets[order + 1]
            shuffled._ids = self._ids[ranges(starts, stops)]
            shuffled._edges = offsets_of(stops - starts)[self._units]
            lacks.append(real - merit(shuffled, shuffled.best(penalty)))
            if lacks[-1] < -1e-6:
                return True
            # Shuffles differ among themselves by some nats, so a wide lead needs no more of them.
            lead = 10 + 3 * (max(lacks) - min(lacks)) if len(lacks) >= _FEW_SHUFFLES else _SURE_LEAD
            if min(lacks) > lead:
                break
        return False

    def _path(self, edges: Positions, reach: int, cost: float) -> list[int]:
        best, back = np.full(edges.size, -np.inf), np.zeros(edges.size, np.int64)
        best[0], tables = 0, (self._ids, self._cursors, self._logs, self._norms)
        for first in range(0, edges.size - 1, _BLOCK):
            last = min(first + _BLOCK, edges.size - 1)
            _extend_paths(*tables, edges, first, last, reach, cost, best, back)
        path = [edges.size - 1]
        while path[-1]:
            path.append(int(back[path[-1]]))
        return path[::-1]

    def best_of_size(self, segments: int) -> Positions:
        """Bisects for the penalty that gives this many. Where none does, the weakest cuts of the
        next finer segmentation go."""
        finer, low, high = np.arange(self._edges.size), -12.0, 12.0
        for _ in range(_TRIALS):
            if finer.size - 1 == segments:
                break
            middle = (low + high) / 2
            cuts = self.best(float(np.sinh(middle)))
            if cuts.size - 1 >= segments:
                finer, low = cuts, middle
            else:
                high = middle
        while finer.size - 1 > segments:
            finer = np.delete(finer, 1 + self.gains(finer).argmin())
        return finer
