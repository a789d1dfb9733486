"""Arithmetic coding of word ids by a back-off model, without working out whole distributions.

The words are offered in groups, from the longest context down and the commonest first. One bit says
whether the word is in a group, and halving finds it there. Only +, × and / are used on floats,
which give the same on every machine.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lexiscope.coding.coder import ONE, Coder, code, has_overrun
from lexiscope.lm.trie import ABSENT, BackoffTrie, descend
from lexiscope.lm.vocabulary import END, START, UNKNOWN
from lexiscope.runtime.arrays import Floats, Ids, Integers, Positions, Weights
from lexiscope.runtime.kernels import helper, i64, inline, kernel

_FINE, _LEAST, _MOST = 1 << 16, -12, 4
_STEP = 1.000035135277462
"""10 to the power of 1 / `_FINE`."""
_FIRST_GROUP = 32


class _Work(NamedTuple):
    words: Ids
    children: Integers
    probabilities: Weights
    backoffs: Weights
    powers: Floats
    offered: Positions
    totals: Floats
    contexts: Positions
    search: Positions


@cache
def _powers() -> Floats:
    return 1e-12 * np.cumprod(np.append(1, np.full((_MOST - _LEAST) * _FINE, _STEP)))


@inline
def _power(work: _Work, log10: float) -> float:
    place = (np.float64(log10) - _LEAST) * _FINE + 0.5
    return work.powers[i64(min(place, work.powers.size - 1)) if place > 0 else 0]


@inline
def _choose(coder: Coder, part: float, whole: float, bit: bool) -> int:
    return code(coder, i64(min(part / max(whole, 1e-300), 1.0) * ONE + 0.5), i64(bit))


@helper
def _code_word(work: _Work, coder: Coder, n_words: int, word: int, stamp: int) -> int:
    totals, left, weight = work.totals, 1.0, 1.0
    work.offered[START] = stamp
    for length in range(work.contexts.size, -1, -1):
        start, stop, size, context = 0, n_words, _FIRST_GROUP, work.contexts[length - 1]
        if length and not 0 <= context < work.backoffs.size:
            continue
        if length:
            start, stop = i64(work.children[context]), i64(work.children[context + 1])
        while start < stop:
            size, place = min(size, stop - start), -1
            for k in range(size):
                own = work.words[start + k]
                is_new, work.offered[own] = work.offered[own] != stamp, stamp
                chance = _power(work, work.probabilities[start + k])
                totals[k + 1] = totals[k] + is_new * weight * chance
                place = k if own == word else place
            if totals[size] > 0 and _choose(coder, totals[size], left, place >= 0):
                low, high = 0, size
                while high - low > 1:
                    middle = low + high >> 1
                    lower, both = totals[middle] - totals[low], totals[high] - totals[low]
                    is_below = _choose(coder, lower, both, place < middle)
                    low, high = (low, middle) if is_below else (middle, high)
                return i64(work.words[start + low])
            left, start, size = left - totals[size], start + size, 4 * size
        weight *= _power(work, work.backoffs[context]) if length else 1
    return UNKNOWN


@kernel
def _run(work: _Work, coder: Coder, n_words: int, ids: Ids) -> None:
    contexts, search, word = work.contexts, work.search, END
    for at in range(ids.size):
        if has_overrun(coder):
            return
        if word == END:
            contexts[:], word = ABSENT, START
        for k in range(contexts.size - 1):
            search[0, k], search[1, k] = contexts[k], word
        descend(work.words, work.children, search, contexts.size - 1)
        for k in range(contexts.size):
            contexts[k] = search[0, k - 1] if k else word
        ids[at] = word = _code_word(work, coder, n_words, i64(ids[at]), at + 1)


def run(ngrams: BackoffTrie, coder: Coder, ids: Ids) -> None:
    """Write sentences that have their end marks and no start marks, or read them into `ids`."""
    n_words, longest = ngrams.trie.levels[1], max(ngrams.order - 1, 1)
    work = np.zeros(n_words, np.int64), np.zeros(n_words + 1)
    places = np.zeros(longest, np.int64), np.zeros((4, longest), np.int64)
    _run(_Work(*ngrams.arrays, _powers(), *work, *places), coder, n_words, ids)  # type: ignore[call-arg]
