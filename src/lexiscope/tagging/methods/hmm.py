"""A trigram hidden Markov model. Brants (2000), "TnT: a statistical part-of-speech tagger"."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.learn.trellis import Lattice, Transitions, viterbi
from lexiscope.runtime.arrays import Floats, Ids, Integers, Positions
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.methods.lexicon import Lexicon
from lexiscope.tagging.tagger import Labeller


def chained(values: Integers, bounds: Positions, boundary: int) -> tuple[Positions, Positions]:
    """Sentences' values with two boundaries around each, and where the values went."""
    lengths = np.diff(bounds)
    lengths = lengths[lengths > 0]
    places = np.arange(values.size) + np.repeat(2 * np.arange(1, lengths.size + 1), lengths)
    chain = np.full(values.size + 2 * lengths.size + 2, boundary)
    chain[places] = values
    return chain, places


def _transitions(chain: Positions, boundary: int) -> tuple[Transitions, Floats]:
    """P(c | a, b) = λ₁ P(c) + λ₂ P(c | b) + λ₃ P(c | a, b), with the λ by deleted interpolation;
    and P(c)."""
    n = boundary + 1
    a, b, c = chain[:-2], chain[1:-1], chain[2:]
    counted = (np.minimum(np.minimum(a, b), c) >= 0) & ((b != boundary) | (a == boundary))
    trigrams, times = np.unique(((a * n + b) * n + c)[counted], return_counts=True)
    pairs, c = np.divmod(trigrams, n)
    (contexts, context), b = np.unique(pairs, return_inverse=True), pairs % n
    one = np.bincount(c, times, n) + 0.1
    two = np.bincount(b * n + c, times, n * n).reshape(n, n)
    three = np.bincount(context * n + c, times, contexts.size * n).reshape(-1, n)
    held_out = [
        (counts - 1) / np.maximum(totals - 1, 1)
        for counts, totals in (
            (one[c], np.full(c.size, one.sum())),
            (two[b, c], two.sum(1)[b]),
            (three[context, c], three.sum(1)[context]),
        )
    ]
    weights = np.bincount(np.argmax(held_out, axis=0), times, 3) + 1
    shorter = weights[0] * one / one.sum() + weights[1] * two / np.maximum(two.sum(1), 1)[:, None]
    longer = shorter[contexts % n] + weights[2] * three / three.sum(1, keepdims=True)
    table = np.vstack([shorter, longer, np.eye(n)[boundary]])
    rows = np.tile(np.arange(n, dtype=np.int32), (n, 1))
    rows.flat[contexts] = n + np.arange(contexts.size)
    rows[:boundary, boundary] = len(table) - 1  # the second boundary always follows the first
    return Transitions(rows, table / table.sum(1, keepdims=True)), one / one.sum()


@dataclass(frozen=True)
class HiddenMarkovTagger:
    lexicon: Lexicon
    moves: Transitions
    priors: Floats

    @classmethod
    def train(cls, corpus: Corpus, gold: Ids, n_tags: int) -> "HiddenMarkovTagger":
        chain, _ = chained(gold, corpus.sentence_offsets, n_tags)
        return cls(Lexicon.train(corpus.layers["word"], gold, n_tags), *_transitions(chain, n_tags))

    @cached_property
    def entries(self) -> Lattice:
        """The candidates of each entry of the lexicon, and last of the boundary.

        An emission is P(t | w) / P(t): that is P(w | t) but for a factor which all paths share.
        """
        _, offsets, tags, shares = self.lexicon
        labels = np.append(tags, np.int32(self.priors.size - 1))
        emissions = np.append(shares / self.priors[tags], 1)
        return Lattice(offsets, np.append(np.diff(offsets), 1), labels, emissions)

    def lattice(self, entries: Positions, bounds: Positions) -> tuple[Lattice, Positions]:
        """The chain of some sentences, and where their tokens are in it."""
        chain, places = chained(entries, bounds, -1)
        starts, sizes, labels, emissions = self.entries
        return Lattice(starts[chain], sizes[chain], labels, emissions), places

    def labeller(self, corpus: Corpus) -> Labeller:
        words = corpus.layers["word"]
        entries = self.lexicon.entries(words)

        def label(tokens: slice, bounds: Positions) -> Ids:
            ids = words.ids[tokens]
            lattice, places = self.lattice(entries.take(ids), bounds)
            return viterbi(lattice, self.moves).take(places)

        return label

    def parts(self) -> Mapping[str, Part]:
        return {**self.lexicon.parts(), **self.moves._asdict(), "priors": self.priors}

    @classmethod
    def load(cls, stored: Store) -> "HiddenMarkovTagger":
        moves = Transitions(*(stored.array(name).copy() for name in Transitions._fields))
        return cls(Lexicon.load(stored), moves, stored.array("priors"))
