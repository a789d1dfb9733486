"""Parsing by cascaded chunking: a tagger says which words join a neighbour, these are taken out,
and it goes over what is left, until each sentence is one word.

Kudo and Matsumoto (2002), "Japanese dependency analysis using cascaded chunking", with heads on
either side. All sentences take each round together.
"""

import numpy as np

from lexiscope.corpus.heads import ROOT
from lexiscope.learn import perceptron
from lexiscope.learn.features import compiled
from lexiscope.parsing.dependency.tokens import CLASS, PAUSES, TAG, WORD, class_bits
from lexiscope.runtime.arrays import Keys, Learned, Mask, Positions, containing, run_offsets

_WAIT, _TO_NEXT, _TO_PREVIOUS, N_LABELS = range(4)
_FACTS = ["word", "class", "tag", "left.word", "left.tag", "right.tag", "lefts", "rights", "gap"]
# Stored weights depend on these and their order: a change needs a new format version.
_TEMPLATES = compiled(
    [
        *(f"{name}@{k}" for name in ("word", "tag") for k in range(-2, 3)),
        *(f"{a}@0 {b}@{k}" for a in ("word", "tag") for b in ("word", "tag") for k in (-1, 1)),
        *(f"tag@{k} tag@{k + 1} tag@{k + 2}" for k in range(-2, 1)),
        *(f"class@0 class@{k} class@{k + 1}" for k in (-3, 2, 3)),
        *(f"tag@0 tag@{k} {name}@{at}" for k in (-1, 1) for name in _FACTS[3:8] for at in (0, k)),
        *("tag@0 tag@-1 gap@0", "tag@0 tag@1 gap@1", "word@0 lefts@0 rights@0"),
        *("tag@-1 word@0 tag@1", "word@-1 tag@0 tag@1"),
        *("tag@-1 tag@0 word@1", "tag@0 word@1 tag@2"),
        *("word@-1 left.word@0", "word@0 left.word@1", "word@0 word@1 class@2"),
        *("lefts@0 lefts@1 class@0", "lefts@-1 lefts@0 class@0", "class@0 class@2 lefts@2"),
        *("label@-1 tag@0", "label@-1 tag@-1 tag@0", "label@-2 label@-1 tag@0"),
    ],
    _FACTS,
)


class _Forest:
    """The words that are still without a head, in the sentences that have several such."""

    def __init__(self, tokens: Keys, bounds: Positions) -> None:
        self.tokens, self.heads = tokens, np.full(len(tokens), ROOT)
        self.sentences = containing(bounds, np.arange(len(tokens)))
        self.below = np.zeros((len(tokens), 5), np.uint64)
        self._keep(np.arange(len(tokens)))

    def _keep(self, items: Positions) -> None:
        sizes = np.diff(run_offsets(self.sentences[items]))
        self.items = items[np.repeat(sizes > 1, sizes)]
        self.bounds = run_offsets(self.sentences[self.items])

    def facts(self) -> Keys:
        own = self.tokens[self.items]
        pauses = np.diff(own[:, PAUSES].astype(np.int64), prepend=0)
        gaps = np.minimum(np.diff(self.items, prepend=0), 6) + 8 * np.minimum(pauses, 2)
        gaps[self.bounds[:-1]] = 0
        return np.column_stack(
            [own[:, [WORD, CLASS, TAG]], self.below[self.items], gaps.astype(np.uint64)]
        )

    def join(self, to_next: Mask, to_previous: Mask) -> None:
        for step, chosen in ((1, to_next), (-1, to_previous)):
            dependents, heads = self.items[chosen], self.items[np.flatnonzero(chosen) + step]
            self.heads[dependents], own = heads, self.tokens[dependents]
            if step == 1:
                self.below[heads, :2] = own[:, [WORD, TAG]]
            else:
                self.below[heads, 2] = own[:, TAG]
            self.below[heads, 3 + (step < 0)] |= class_bits(own[:, CLASS])
        self._keep(self.items[~(to_next | to_previous)])


def learn(tokens: Keys, heads: Positions, bounds: Positions, epochs: int, seed: int) -> Learned:
    """From projective trees. A word joins its head once they are neighbours and it is complete."""
    forest, facts, labels = _Forest(tokens, bounds), [np.zeros((0, len(_FACTS)), np.uint64)], []
    edges = [np.zeros(1, np.int64)]
    while (items := forest.items).size:
        complete = ~np.isin(items, heads[items])
        around = np.pad(items, 1, constant_values=heads.size)
        to_next, to_previous = (complete & (heads[items] == x) for x in (around[2:], around[:-2]))
        facts.append(forest.facts())
        labels.append(to_next * _TO_NEXT + to_previous * _TO_PREVIOUS)
        edges.append(edges[-1][-1] + forest.bounds[1:])
        forest.join(to_next, to_previous)
    gold = np.concatenate([np.zeros(0, np.int64), *labels]).astype(np.int32)
    return perceptron.learn(
        N_LABELS, _TEMPLATES, np.vstack(facts), gold, np.concatenate(edges), epochs, seed
    )


def parse(weights: Learned, tokens: Keys, bounds: Positions) -> Positions:
    forest = _Forest(tokens, bounds)
    while size := forest.items.size:
        scores, edges = np.empty((size, perceptron.padded(N_LABELS)), np.float32), forest.bounds
        perceptron.label(weights, N_LABELS, _TEMPLATES, forest.facts(), edges, scores)
        scores[edges[1:] - 1, _TO_NEXT] = scores[edges[:-1], _TO_PREVIOUS] = -np.inf
        forwards = scores[:, _TO_NEXT] >= scores[:, _TO_PREVIOUS]
        gains = scores[:, _TO_NEXT:N_LABELS].max(axis=1) - scores[:, _WAIT]
        # A sentence in which all would wait makes its surest join.
        surest = np.repeat(np.maximum.reduceat(gains, edges[:-1]), np.diff(edges))
        joins = (gains > 0) | (gains == surest)
        to_next, to_previous = joins & forwards, joins & ~forwards
        mutual = np.flatnonzero(to_next[:-1] & to_previous[1:])
        to_next[mutual] = gains[mutual] >= gains[mutual + 1]
        to_previous[mutual + 1] = ~to_next[mutual]
        forest.join(to_next, to_previous)
    return forest.heads
