"""The one structure of every n-gram model, and the back-off rule that scores text with it.

All n-grams are numbered in one row: the unigrams by word id, then the bigrams, and so on, each
order sorted by its context and then by its last word. So the n-grams that extend a node are a
range, in which a word is found by bisection. Searches run side by side, a step at a time, so that
their cache misses overlap.

The arrays may be mapped from a file that nobody has checked, so every stored index is bounded.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from lexiscope.lm.vocabulary import START
from lexiscope.runtime.arrays import (
    Floats,
    Ids,
    Integers,
    Mask,
    Positions,
    Weights,
    offsets_of,
    read_only,
    run_of_each,
)
from lexiscope.runtime.kernels import helper, i64, kernel, prefetch
from lexiscope.runtime.spill import allocate, joined
from lexiscope.runtime.threads import run_all

ABSENT = -1
MAX_ORDER = 255
WORK_ROWS = 8
"""Rows of the scratch array that `score_window` takes."""

_WINDOW = 512
_AHEAD = 32
_BLOCK = 1 << 17


@helper
def descend(words: Ids, children: Integers, work: Positions, count: int) -> None:
    """Replace each node in `work[0]` by its child with the word in `work[1]`, or `ABSENT`."""
    nodes, targets, sizes, active = work[0], work[1], work[2], work[3]
    waiting = 0
    for i in range(count):
        prefetch(children, max(nodes[min(i + _AHEAD, count - 1)], 0))
        exists = (nodes[i] >= 0) & (nodes[i] < children.size - 1)
        parent = np.uint64(nodes[i] * exists)
        low = i64(children[parent])
        size = (min(i64(children[parent + np.uint64(exists)]), words.size) - low) * (low >= 0)
        nodes[i], sizes[i] = low * (size > 0), size
        prefetch(words, nodes[i] + (max(size, 0) >> 1))
        active[np.uint64(waiting)] = i
        waiting += size > 1
    while waiting:
        searching, waiting = waiting, 0
        for k in range(searching):
            j = np.uint64(active[k])
            half = sizes[j] >> 1
            nodes[j] += half & -i64(words[np.uint64(nodes[j] + half)] <= targets[j])
            sizes[j] -= half
            prefetch(words, nodes[j] + (sizes[j] >> 1))
            active[np.uint64(waiting)] = j
            waiting += sizes[j] > 1
    for i in range(count):
        nodes[i] |= -i64((sizes[i] <= 0) | (words[np.uint64(nodes[i])] != targets[i]))


@kernel
def _find(words: Ids, children: Integers, nodes: Positions, targets: Ids, work: Positions) -> None:
    for first in range(0, nodes.size, work.shape[1]):
        count = min(work.shape[1], nodes.size - first)
        for i in range(count):
            work[0, i], work[1, i] = nodes[first + i], targets[first + i]
        descend(words, children, work, count)
        for i in range(count):
            nodes[first + i] = work[0, i]


@helper
def score_window(
    words: Ids,
    children: Integers,
    probabilities: Weights,
    backoffs: Weights,
    order: int,
    ids: Ids,
    scores: Weights,
    work: Positions,
) -> None:
    """log₁₀ p of each word given those before it, an order at a time.

        p(w | h) = the stored p(h w) if there is one, else backoff(h) p(w | h less its first word)

    Leaves the longest n-gram that ends at each word in `work[5]`, and its order in `work[6]`.
    The search goes on past an absent n-gram, since pruning may have kept a longer one.
    """
    nodes = work[0]
    targets = work[1]
    contexts = work[4]
    longest = work[5]
    orders = work[6]
    places = work[7]
    for i in range(ids.size):
        nodes[i] = longest[i] = ids[i]
        scores[i], orders[i], places[i] = 0, 1, i
    live = ids.size
    for length in range(2, order + 1):
        searched, live = live, 0
        for k in range(searched):  # each n-gram that was found is the context of the next word
            node, following = nodes[k], places[k] + 1
            word, row = ids[np.uint64(min(following, ids.size - 1))], np.uint64(live)
            nodes[row], contexts[row], places[row], targets[row] = node, node, following, word
            live += (node >= 0) & (node < backoffs.size) & (following < ids.size) & (word != START)
        if live == 0:
            break
        descend(words, children, work, live)
        for k in range(live):
            prefetch(backoffs, contexts[k] * (nodes[k] < 0))
        for k in range(live):
            place, absent = np.uint64(places[k]), nodes[k] >> 63
            penalty = backoffs[np.uint64(contexts[k] & absent)]
            scores[place] = scores[place] + penalty if absent else np.float32(0)
            longest[place] = longest[place] & absent | nodes[k] & ~absent
            orders[place] = orders[place] & absent | length & ~absent
    for i in range(ids.size):
        prefetch(probabilities, longest[i])
    for i in range(ids.size):
        scores[i] = 0 if ids[i] == START else scores[i] + probabilities[np.uint64(longest[i])]


@kernel
def _score(
    words: Ids,
    children: Integers,
    probabilities: Weights,
    backoffs: Weights,
    order: int,
    ids: Ids,
    start: int,
    stop: int,
    scores: Weights,
    orders: Integers,
    window_scores: Weights,
    work: Positions,
) -> None:
    while start < stop:
        first = max(start - order + 1, 0)
        last = min(first + window_scores.size, stop)
        score_window(
            words, children, probabilities, backoffs, order, ids[first:last], window_scores, work
        )
        for i in range(start, last):
            scores[i], orders[i] = window_scores[i - first], work[6, i - first]
        start = last


class Scores(NamedTuple):
    log10: Weights
    """For each id; 0 at the start of a sentence."""
    orders: Integers
    """The length of the longest stored n-gram that ends there."""


@dataclass(frozen=True)
class Trie:
    """Which n-grams there are."""

    levels: tuple[int, ...]
    """The first node of each order, then the number of nodes."""
    words: Ids
    """The last word of each node."""
    children: Integers
    """The first child of each node below the top order, then the number of nodes."""

    @property
    def order(self) -> int:
        return len(self.levels) - 1

    @property
    def sizes(self) -> list[int]:
        return np.diff(self.levels).tolist()

    def level(self, n: int) -> slice:
        """The nodes of the n-grams."""
        return slice(self.levels[n - 1], self.levels[n])

    def families(self, n: int) -> Positions:
        """Offsets into the n-grams for each context, of which the unigrams have one."""
        if n == 1:
            return np.array(self.levels[:2])
        return self.children[self.levels[n - 2] : self.levels[n - 1] + 1] - np.int64(
            self.levels[n - 1]
        )

    def parents(self, n: int) -> Positions:
        """The node of each n-gram's context."""
        return np.repeat(np.arange(*self.levels[n - 2 : n]), np.diff(self.families(n)))

    def ngrams(self, n: int) -> Iterator[tuple[slice, Ids]]:
        """The n-grams in blocks: which of them, and a row of words for each."""
        for start in range(self.levels[n - 1], self.levels[n], _BLOCK):
            nodes = np.arange(start, min(start + _BLOCK, self.levels[n]))
            rows = np.empty((nodes.size, n), dtype=np.int32)
            for place in reversed(range(n)):
                rows[:, place] = self.words.take(nodes)
                if place:
                    parents = run_of_each(self.children, nodes[0], nodes[-1] + 1)
                    nodes = parents.take(nodes - nodes[0])
            yield slice(start - self.levels[n - 1], start - self.levels[n - 1] + len(rows)), rows

    def find(self, parents: Integers, words: Integers) -> Positions:
        """The node that extends each parent by a word. Either may be `ABSENT`."""
        nodes = parents.astype(np.int64)
        work = np.empty((4, min(_WINDOW, parents.size + 1)), np.int64)
        targets = np.array(words, dtype=np.int32)
        _find(read_only(self.words), read_only(self.children), nodes, targets, work)
        return nodes

    def locate(self, rows: Ids) -> Positions:
        """The node of each row of words, or `ABSENT`."""
        nodes = rows[:, 0].astype(np.int64)
        for place in range(1, rows.shape[1]):
            nodes = self.find(nodes, rows[:, place])
        return nodes

    def matches(self, ids: Ids) -> Iterator[Positions]:
        """For each order in turn, the node of the n-gram that ends at each id, or `ABSENT`."""
        nodes = ids.astype(np.int64)
        yield nodes
        for _ in range(1, self.order):
            nodes = self.find(np.where(ids == START, ABSENT, np.append(ABSENT, nodes)[:-1]), ids)
            yield nodes

    def extended(self, parents: Positions, words: Ids) -> "Trie":
        """This trie with a further order, whose n-grams are sorted by parent and word."""
        first, last = self.levels[-2:]
        sizes = np.bincount(parents - first, minlength=last - first)
        children = np.concatenate(
            [self.children[:-1], last + offsets_of(sizes)],
            dtype=node_type(last + words.size),
            casting="unsafe",
        )
        return Trie((*self.levels, last + words.size), np.append(self.words, words), children)

    @staticmethod
    def of_unigrams(size: int) -> "Trie":
        return Trie((0, size), np.arange(size, dtype=np.int32), np.array([size], dtype=np.uint32))


def node_type(n_nodes: int) -> np.dtype[np.generic]:
    return np.dtype("u4" if n_nodes < 2**32 else "i8")


class BackoffTrie:
    """A trie with a log₁₀ probability for each node, and a back-off weight for each context."""

    def __init__(self, trie: Trie, probabilities: Weights, backoffs: Weights) -> None:
        self.trie, self.probabilities, self.backoffs = trie, probabilities, backoffs
        self.arrays = tuple(map(read_only, (trie.words, trie.children, probabilities, backoffs)))
        self.order = trie.order

    def __reduce__(self) -> tuple[Any, ...]:
        """Without `arrays`, whose views would be pickled as second copies."""
        return BackoffTrie, (self.trie, self.probabilities, self.backoffs)

    def score(self, ids: Ids, order: int | None = None) -> Scores:
        """Score marked text, with n-grams up to `order`."""
        scores = Scores(np.empty(ids.size, np.float32), np.empty(ids.size, np.uint8))
        width = min(_WINDOW, ids.size)

        def score_block(start: int) -> None:
            work = np.empty(width, np.float32), np.empty((WORK_ROWS, width), np.int64)
            stop = min(start + _BLOCK, ids.size)
            _score(
                *self.arrays, min(order or self.order, self.order), ids, start, stop, *scores, *work
            )

        if ids.size <= _BLOCK:
            score_block(0)
        else:
            run_all(score_block, range(0, ids.size, _BLOCK), "Scoring")
        return scores

    def score_last(self, rows: Ids) -> Floats:
        """The probability, not its logarithm, of the last word of each row given the rest."""
        width = rows.shape[1]
        scores = self.score(rows.flatten(), width).log10[width - 1 :: width]
        return 10 ** scores.astype(np.float64)

    def distribution(self, history: Ids) -> Scores:
        """The score of every word after a history."""
        size = self.trie.levels[1]
        log10, orders = self.probabilities[:size].copy(), np.ones(size, dtype=np.uint8)
        recent = history[max(history.size - self.order + 1, 0) :]
        for length, nodes in zip(
            range(2, recent.size + 2), self.trie.matches(recent), strict=False
        ):
            if 0 <= (context := nodes[-1]) < self.backoffs.size:
                family = slice(*self.trie.children[context : context + 2])
                words = np.clip(self.trie.words[family], 0, size - 1).astype(np.intp)
                log10 += self.backoffs[context]
                log10[words], orders[words] = self.probabilities[family], length
        log10[START] = -np.inf
        return Scores(log10, orders)

    def subset(self, keep: Mask) -> "BackoffTrie":
        """The nodes in `keep`, which has each one's context and words. Words are renumbered."""
        trie, contexts = self.trie, keep[: self.backoffs.size]
        new_node, done = allocate(keep.size + 1, trie.children.dtype), 0
        for start in range(0, keep.size, _BLOCK):
            sums = np.cumsum(keep[start : start + _BLOCK]) + done
            new_node[start + 1 : start + 1 + _BLOCK], done = sums, sums[-1]

        def chosen(values: Integers, mask: Mask) -> Iterator[Integers]:
            starts = range(0, mask.size, _BLOCK)
            return (values[: mask.size][k : k + _BLOCK][mask[k : k + _BLOCK]] for k in starts)

        words = joined(map(new_node.take, chosen(trie.words, keep)), np.int32)
        firsts = chain(chosen(trie.children, contexts), [trie.children[-1:]])
        children = joined(map(new_node.take, firsts), trie.children.dtype)
        return BackoffTrie(
            Trie(tuple(new_node[list(trie.levels)].tolist()), words, children),
            joined(chosen(self.probabilities, keep), np.float32),
            joined(chosen(self.backoffs, contexts), np.float32),
        )

    def lower_order(self, n: int) -> Floats:
        """For each n-gram h w, the probability of w after h less its first word."""
        lower = np.empty(self.trie.sizes[n - 1])
        for which, rows in self.trie.ngrams(n):
            lower[which] = self.score_last(rows[:, 1:])
        return lower
