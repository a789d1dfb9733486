"""Distributional word classes, by the exchange algorithm.

Each word in turn moves to the class under which a class bigram model finds the text most likely:

    F = Σ N(c, d) ln N(c, d) - 2 Σ N(c) ln N(c)

over the counts N of classes and of pairs of neighbouring classes. Kneser and Ney (1993), "Improved
clustering techniques for class-based statistical language modelling"; Martin, Liermann and Ney
(1998), "Algorithms for bigram and trigram word clustering".
"""

import math

import numpy as np

from lexiscope.runtime.arrays import Counts, Floats, Ids, Integers, Positions, offsets_of
from lexiscope.runtime.kernels import helper, i64, inline, kernel
from lexiscope.runtime.notes import progress

MAX_CLASSES = 4096

_ROUNDS = 12
_WORDS_AT_ONCE = 2000
_TABLED = np.arange(1 << 14, dtype=np.float64)
_X_LOG_X = _TABLED * np.log(np.maximum(_TABLED, 1))


@inline
def _x_log_x(table: Floats, x: int) -> float:
    return table[np.uint64(x)] if x < table.size else x * math.log(x)


@helper
def _shift(
    pairs: Counts, sizes: Counts, near: Counts, own: int, size: int, loop: int, sign: int
) -> None:
    """Add a word to a class, or take it out. `pairs` has the counts and then their transpose."""
    sizes[own] += sign * size
    for side in range(2):
        pairs[side, own, own] += sign * loop
        for other in range(sizes.size):
            if near[side, other]:
                pairs[side, other, own] += sign * near[side, other]
                pairs[1 - side, own, other] += sign * near[side, other]


@kernel
def _exchange(
    words: Positions,
    offsets: Positions,
    neighbours: Ids,
    counts: Counts,
    word_counts: Counts,
    class_of: Ids,
    first_free: int,
    pairs: Counts,
    sizes: Counts,
    near: Counts,
    gains: Floats,
    table: Floats,
) -> int:
    """Move each of these words to its best class. Gives how many moved."""
    moved = 0
    for word in words:
        near[:] = 0  # how often each class stands before (0) and after (1) the word
        loop, size = 0, word_counts[word]
        for side in range(2):
            for k in range(offsets[2 * word + side], offsets[2 * word + side + 1]):
                if neighbours[k] == word:
                    loop = counts[k]
                else:
                    near[side, class_of[neighbours[k]]] += counts[k]
        old = i64(class_of[word])
        _shift(pairs, sizes, near, old, size, loop, i64(-1))
        for new in range(sizes.size):
            within, before, after = pairs[0, new, new], near[0, new], near[1, new]
            gains[new] = (
                2 * (_x_log_x(table, sizes[new]) - _x_log_x(table, sizes[new] + size))
                # The loops below take the class's pair with itself as two separate cells.
                + _x_log_x(table, within + before + after + loop)
                - _x_log_x(table, within + before)
                - _x_log_x(table, within + after)
                + _x_log_x(table, within)
            )
        for side in range(2):
            for other in range(sizes.size):
                extra, row = near[side, other], pairs[side, other]
                if extra:
                    for new in range(row.size):
                        gains[new] += _x_log_x(table, row[new] + extra) - _x_log_x(table, row[new])
        best = old
        for new in range(first_free, sizes.size):
            if gains[new] > gains[best] + 1e-6:
                best = new
        _shift(pairs, sizes, near, best, size, loop, i64(1))
        class_of[word] = best
        moved += best != old
    return moved


def word_classes(
    first: Integers, second: Integers, counts: Integers, fixed: Ids, n_classes: int
) -> Ids:
    """A class for each word, from the distinct pairs of neighbours and their counts.

    `fixed` is the class of each word that may not move, and -1 for the others, which go into
    `n_classes` further classes. Those start dealt out by frequency, so nothing is random.
    """
    n_words, first_free = fixed.size, int(fixed.max(initial=-1)) + 1
    first, second, counts = (array.astype(np.int64) for array in (first, second, counts))
    as_first, as_second = (np.bincount(side, counts, n_words) for side in (first, second))
    word_counts = np.maximum(as_first, as_second).astype(np.int64)
    free = np.flatnonzero(fixed < 0)
    free = free[np.argsort(-word_counts[free], kind="stable")]
    class_of, total = fixed.copy(), first_free + n_classes
    class_of[free] = first_free + np.arange(free.size) % n_classes

    rows = np.concatenate([2 * second, 2 * first + 1])
    order = np.argsort(rows, kind="stable")
    lists = (
        offsets_of(np.bincount(rows, minlength=2 * n_words)),
        np.concatenate([first, second])[order].astype(np.int32),
        np.concatenate([counts, counts])[order],
    )
    cells = class_of[first].astype(np.int64) * total + class_of[second]
    pairs = np.bincount(cells, counts, total * total).astype(np.int64).reshape(total, total)
    sizes = np.bincount(class_of, word_counts, total).astype(np.int64)
    state = np.array([pairs, pairs.T]), sizes, np.empty((2, total), np.int64), np.empty(total)
    with progress("Clustering words", _ROUNDS * free.size) as advance:
        for _ in range(_ROUNDS):
            moved = 0
            for start in range(0, free.size, _WORDS_AT_ONCE):
                words = free[start : start + _WORDS_AT_ONCE]
                moved += _exchange(
                    words, *lists, word_counts, class_of, first_free, *state, _X_LOG_X
                )
                advance(words.size)
            if moved <= free.size // 100:
                break
    return class_of
