"""A class n-gram model: p(w | h) = p(class of w | classes of h) p(w | its class).

Brown, Della Pietra, deSouza, Lai and Mercer (1992), "Class-based n-gram models of natural
language".
"""

from dataclasses import dataclass

import numpy as np

from lexiscope.learn.word_classes import word_classes
from lexiscope.lm.counting import count_trie
from lexiscope.lm.estimation import estimate
from lexiscope.lm.held_out import HeldOut
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.smoothing import DEFAULT_SMOOTHING, SMOOTHINGS, Tuning
from lexiscope.lm.trie import BackoffTrie
from lexiscope.lm.vocabulary import MARKERS
from lexiscope.runtime.arrays import Floats, Ids, count_ids

CLUSTERED_FROM = 4
"""Rarer words share one class: their few contexts would be fitted, not learned from."""


@dataclass(frozen=True)
class ClassModel:
    ngrams: BackoffTrie
    class_of: Ids
    shares: Floats
    """Each word's probability within its class."""

    @classmethod
    def train(cls, text: MarkedText, n_words: int, order: int, n_classes: int) -> "ClassModel":
        counts = count_ids(text.ids, n_words)
        fixed = np.where(counts < CLUSTERED_FROM, len(MARKERS), -1).astype(np.int32)
        fixed[: len(MARKERS)] = range(len(MARKERS))
        pairs = count_trie(text.ids, n_words, 2)
        second = pairs.trie.words[pairs.trie.level(2)]
        found = word_classes(pairs.trie.parents(2), second, pairs.counts[1], fixed, n_classes)
        used = np.unique(found)
        class_of = np.searchsorted(used, found).astype(np.int32)
        classes = text.mapped(class_of)
        tuning = Tuning(used.size - 1, HeldOut(classes, None, used.size, order))
        counted = count_trie(classes.ids, used.size, order)
        ngrams, _ = estimate(counted, SMOOTHINGS[DEFAULT_SMOOTHING], tuning, tell=False)
        weights = np.maximum(counts, 0.5)
        return cls(ngrams, class_of, weights / np.bincount(class_of, weights)[class_of])

    def probabilities(self, ids: Ids) -> Floats:
        return 10.0 ** self.ngrams.score(self.class_of.take(ids)).log10 * self.shares.take(ids)

    def distribution(self, history: Ids) -> Floats:
        by_class = 10.0 ** self.ngrams.distribution(self.class_of.take(history)).log10
        return by_class.take(self.class_of) * self.shares
