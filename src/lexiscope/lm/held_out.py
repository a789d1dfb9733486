"""What some smoothings learn from text that was not counted."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lexiscope.formulas.mixture import chain_weights
from lexiscope.lm.counting import count_trie
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.vocabulary import START
from lexiscope.runtime.arrays import Floats, Positions, run_sums

MOST_COUNT = 20
_ENOUGH_TYPES = 50
_MOST_DEV_TOKENS = 300_000
_DOUBLINGS = 14


class Recurrence(NamedTuple):
    """How often the n-grams that one text has r times occur in another, for r up to 20."""

    types: Floats
    """Nᵣ. That of 0 is left as 0."""
    occurrences: Floats
    """Tᵣ, scaled to a second text as long as the first."""

    def estimates(self) -> Floats:
        """r* = Tᵣ / Nᵣ, or NaN. Jelinek and Mercer (1985), "Probability distribution estimation
        from sparse data"."""
        return self.occurrences / np.where(self.types > 0, self.types, np.nan)

    def reliable_estimates(self) -> Floats | None:
        """The estimates from 0 for as long as they rest on enough types, if any does."""
        enough = np.append(self.types[1:] >= _ENOUGH_TYPES, False)
        last = int(enough.argmin())
        return np.append(0, self.estimates()[1 : last + 1]) if last else None


def recurrence(first: MarkedText, second: MarkedText, n_words: int, order: int) -> list[Recurrence]:
    """For each order, how the n-grams of the first text recur in the second."""
    counted = count_trie(first.ids, n_words, order)
    depth = np.arange(second.ids.size) + 1
    depth -= np.repeat(second.sentence_offsets[:-1], np.diff(second.sentence_offsets))
    found = []
    for n, nodes in enumerate(counted.trie.matches(second.ids), 1):
        counts = counted.counts[n - 1]
        nodes = nodes[depth >= max(n, 2)]
        again = np.zeros(nodes.size, dtype=np.int64)
        again[nodes >= 0] = counts[nodes[nodes >= 0] - counted.trie.levels[n - 1]]
        types, occurrences = (
            np.bincount(np.minimum(x, MOST_COUNT + 1), minlength=MOST_COUNT + 2)[:-1].astype(float)
            for x in (counts, again)
        )
        types[0] = 0
        scale = counts.sum() / max(nodes.size, 1)
        found.append(Recurrence(types * (nodes.size > 0), occurrences * scale))
    return found


class HeldOut:
    """Each figure is worked out when a smoothing first asks: on `dev`, or on a part of the text."""

    def __init__(self, text: MarkedText, dev: MarkedText | None, n_words: int, order: int) -> None:
        self._text, self._dev, self._shape = text, dev, (n_words, order)

    @cached_property
    def one_way(self) -> list[Recurrence]:
        first, second = (self._text, self._dev) if self._dev else self._text.split(2)
        return recurrence(first, second, *self._shape)

    @cached_property
    def both_ways(self) -> list[Recurrence]:
        """Deleted estimation: each half is held out in turn, and the two are pooled."""
        first, second = self._text.split(2)
        ways = recurrence(first, second, *self._shape), recurrence(second, first, *self._shape)
        return [Recurrence(*np.add(one, other)) for one, other in zip(*ways, strict=True)]

    @cached_property
    def interpolation_weights(self) -> Floats:
        """For each order, the weight of a context's own estimate by its total count."""
        every = max(10, self._text.ids.size // _MOST_DEV_TOKENS)
        text, dev = (self._text, self._dev) if self._dev else self._text.split(every)
        counted = count_trie(text.ids, *self._shape)
        trie, predicted = counted.trie, np.flatnonzero(dev.ids != START)
        estimates, totals = np.zeros((2, trie.order, predicted.size))
        contexts = np.zeros(predicted.size, dtype=np.int64)
        for k, nodes in enumerate(trie.matches(dev.ids)):
            # An absent node indexes the 0 that is appended.
            own = np.append(counted.counts[k], 0)[np.maximum(nodes[predicted] - trie.levels[k], -1)]
            totals[k] = np.append(run_sums(counted.counts[k], trie.families(k + 1)), 0)[contexts]
            estimates[k] = own / np.maximum(totals[k], 1)
            contexts = np.maximum(nodes[predicted - 1] - trie.levels[k], -1)
        uniform = 1 / (self._shape[0] - 1)
        weights = chain_weights(estimates, _doubling(totals), _DOUBLINGS + 1, uniform)
        # Contexts commoner than any that was tuned on take the weight of the commonest.
        highest = np.maximum(_doubling(totals).max(axis=1, initial=0), 1)
        groups = np.minimum(_doubling(np.arange(1 << _DOUBLINGS)), highest[:, None])
        return np.take_along_axis(weights, groups, axis=1)


def _doubling(totals: ArrayLike) -> Positions:
    """0 for 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7, and so on."""
    return np.minimum(np.frexp(totals)[1], _DOUBLINGS).astype(np.int64)
