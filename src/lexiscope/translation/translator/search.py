"""Beam search for a phrase-based translation, with cube pruning and n-best lists.

A hypothesis has translated some of the source's words, and has the start of a translation. Those
with equally many words share a stack, where they are ranked by their score plus an estimate for the
words that remain. Hypotheses that any continuation would score alike merge into one node, and each
way into a node is kept as an arc, so the n best translations are the n best paths (Koehn 2010,
"Statistical Machine Translation", chapter 6; Huang and Chiang 2007).
"""

from typing import NamedTuple

import numpy as np

from lexiscope.lm.trie import WORK_ROWS, score_window
from lexiscope.lm.vocabulary import END, START
from lexiscope.runtime.arrays import Floats, Ids, Integers, Positions, Weights
from lexiscope.runtime.kernels import helper, i64, inline, kernel, trailing_zeros

MOST_DISTORTION = 30
# An arc's integers. A node is the first arc into it, and only a node has those from _GAP on.
_FROM, _OPTION, _JUMP, _NEXT, _GAP, _COVERED, _STOP, _KEY, _CONTEXT, _WORDS = range(10)
# An arc's reals; likewise from _BEST on.
_SCORE, _LM, _BEST, _FUTURE = range(4)
_NONE = -1


class Options(NamedTuple):
    """The phrases that some sentences could be translated with."""

    firsts: Ids
    """`[token, length - 1]` is the first option for those source words, which is the best."""
    stops: Ids
    scores: Floats
    estimates: Floats
    """With what the language model gives the phrase alone."""
    words: Ids
    offsets: Positions


class Language(NamedTuple):
    words: Ids
    children: Integers
    probabilities: Weights
    backoffs: Weights
    order: int


class Scratch(NamedTuple):
    arcs: Positions
    reals: Floats
    stacks: Positions
    """The first arc of each."""
    future: Floats
    keys: Floats
    items: Positions
    """With `keys`, a heap."""
    ids: Ids
    scores: Weights
    work: Positions
    trail: Positions
    """For n-best lists, the ends of paths: an arc, and the row with the rest."""

    @classmethod
    def of(
        cls, words: int, beam: int, longest: int, limit: int, order: int, paths: int
    ) -> "Scratch":
        size, window = words * beam + 1, order + longest + 1
        trail = size + paths * (words + 1) * min(beam, 16)  # the best path always has room
        heap = max(beam * longest * (limit + 1), trail) + 1
        return cls(
            *(np.empty((size, _WORDS + order), np.int64), np.empty((size, 4))),
            *(np.empty(words + 2, np.int64), np.empty((words + 1, words + 1))),
            *(np.empty(heap), np.empty(heap, np.int64)),
            *(np.empty(window, np.int32), np.empty(window, np.float32)),
            *(np.empty((WORK_ROWS, window), np.int64), np.empty((trail, 2), np.int64)),
        )


@helper
def _push(keys: Floats, items: Positions, size: int, key: float, item: int) -> int:
    at = size
    while at and keys[(at - 1) >> 1] < key:
        keys[at], items[at] = keys[(at - 1) >> 1], items[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], items[at] = key, item
    return size + 1


@helper
def _pop(keys: Floats, items: Positions, size: int) -> int:
    """Remove the highest, which is at 0."""
    at, size = 0, size - 1
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and keys[child + 1] > keys[child]
        if keys[child] <= keys[size]:
            break
        keys[at], items[at] = keys[child], items[child]
        at = child
    keys[at], items[at] = keys[size], items[size]
    return size


@inline
def _future_change(future: Floats, n: int, gap: int, covered: int, start: int, stop: int) -> float:
    """How the estimate changes when some words are taken out of their untranslated run.

    `gap` is the first untranslated word, and bit k of `covered` is for word `gap + k`.
    """
    left, later = start, covered >> (start - gap)
    while left > gap and not covered >> (left - 1 - gap) & 1:
        left -= 1
    right = start + trailing_zeros(np.uint64(later)) if later else n
    return future[left, start] + future[stop, right] - future[left, right]


@helper
def _search(
    options: Options,
    first: int,
    n: int,
    lm: Language,
    lm_weight: float,
    jump_weight: float,
    beam: int,
    limit: int,
    s: Scratch,
) -> None:
    arcs, reals, future, keys, items, ids = s.arcs, s.reals, s.future, s.keys, s.items, s.ids
    firsts, stops, estimates = options.firsts[first:], options.stops[first:], options.estimates
    longest = firsts.shape[1]
    for start in range(n, -1, -1):
        future[start, start] = 0
        for stop in range(start + 1, n + 1):
            best = -np.inf
            for k in range(min(longest, stop - start)):
                if firsts[start, k] < stops[start, k]:
                    best = max(best, estimates[firsts[start, k]] + future[start + k + 1, stop])
            future[start, stop] = best
    arcs[0, _GAP] = arcs[0, _COVERED] = arcs[0, _STOP] = 0
    arcs[0, _CONTEXT], arcs[0, _WORDS] = min(lm.order - 1, 1), START
    reals[0, _BEST], reals[0, _FUTURE] = 0, future[0, n]
    s.stacks[0], s.stacks[1], count = 0, 1, 1
    for done in range(1, n + 1):
        size = i64(0)
        for k in range(min(longest, done)):
            for node in range(s.stacks[done - k - 1], s.stacks[done - k]):
                gap, covered = arcs[node, _GAP], arcs[node, _COVERED]
                if gap == _NONE:
                    continue
                # Past the gap, a phrase must leave it within reach, or the search could be stuck.
                for start in range(gap, min(max(gap + limit - k, gap + 1), n - k)):
                    jump = abs(start - arcs[node, _STOP])
                    is_free = not covered >> (start - gap) & (2 << k) - 1
                    if is_free and jump <= limit and firsts[start, k] < stops[start, k]:
                        key = reals[node, _BEST] + reals[node, _FUTURE] + jump_weight * jump
                        key += _future_change(future, n, gap, covered, start, start + k + 1)
                        key += estimates[firsts[start, k]]
                        size = _push(keys, items, size, key, node << 32 | start << 16 | k << 12)
        while size and count < s.stacks[done] + beam:
            key, item = keys[0], items[0]
            size = _pop(keys, items, size)
            node, start, k = item >> 32, item >> 16 & 0xFFFF, item >> 12 & 0xF
            option = firsts[start, k] + (item & 0xFFF)
            if option + 1 < stops[start, k]:
                key += estimates[option + 1] - estimates[option]
                size = _push(keys, items, size, key, item + 1)
            known = length = arcs[node, _CONTEXT]
            for w in range(known):
                ids[w] = arcs[node, _WORDS + w]
            for w in range(options.offsets[option], options.offsets[option + 1]):
                ids[length], length = options.words[w], length + 1
            ids[length], length = END, length + (done == n)
            score_window(
                lm.words,
                lm.children,
                lm.probabilities,
                lm.backoffs,
                lm.order,
                ids[:length],
                s.scores,
                s.work,
            )
            log10 = 0.0
            for w in range(known, length):
                log10 += s.scores[w]
            gap, covered, stop = arcs[node, _GAP], arcs[node, _COVERED], start + k + 1
            jump = abs(start - arcs[node, _STOP])
            score = options.scores[option] + lm_weight * log10 + jump_weight * jump
            change = _future_change(future, n, gap, covered, start, stop)
            covered |= (2 << k) - 1 << (start - gap)
            shift = trailing_zeros(np.uint64(~covered))
            gap, covered = gap + shift, covered >> shift
            known = min(s.work[6, length - 1], lm.order - 1)
            state = (covered * 1021 + gap) * 1021 + stop
            for w in range(known):
                arcs[count, _WORDS + w] = ids[length - known + w]
                state = (state ^ state >> 29) * 0x2545F4914F6CDD1D + ids[length - known + w] + 1
            arcs[count, _FROM], arcs[count, _OPTION], arcs[count, _JUMP] = node, option, jump
            arcs[count, _GAP], arcs[count, _COVERED], arcs[count, _STOP] = gap, covered, stop
            arcs[count, _KEY], arcs[count, _CONTEXT] = state * (done < n), known
            arcs[count, _NEXT], same = _NONE, s.stacks[done]
            reals[count, _SCORE], reals[count, _LM] = score, log10
            reals[count, _BEST] = reals[node, _BEST] + score
            reals[count, _FUTURE] = reals[node, _FUTURE] + change
            while arcs[same, _KEY] != arcs[count, _KEY]:
                same += 1
            if same < count:
                reals[same, _BEST] = max(reals[same, _BEST], reals[count, _BEST])
                arcs[count, _GAP], arcs[count, _NEXT] = _NONE, arcs[same, _NEXT]
                arcs[same, _NEXT] = count
            count += 1
        s.stacks[done + 1] = count


@kernel
def decode(
    options: Options,
    sentences: Positions,
    lm: Language,
    lm_weight: float,
    jump_weight: float,
    beam: int,
    limit: int,
    paths: int,
    s: Scratch,
    chosen: Ids,
    found: Floats,
) -> tuple[int, int]:
    """The best paths of some sentences. Each has a row in `found` (its sentence, how many of
    `chosen` are its options, its score, its log₁₀ probability and its jumps), best first."""
    arcs, reals, keys, items, trail = s.arcs, s.reals, s.keys, s.items, s.trail
    n_found = n_chosen = 0
    for sentence in range(sentences.size - 1):
        first, n = sentences[sentence], sentences[sentence + 1] - sentences[sentence]
        if n == 0:
            continue
        _search(options, first, n, lm, lm_weight, jump_weight, beam, limit, s)
        # A* from the end backwards: a node's best score is exactly what is still to come.
        node, rest, last = s.stacks[n], _NONE, n_found + paths
        size, used, key = i64(0), 0, reals[node, _BEST]
        while True:
            arc = node if node else _NONE
            while arc != _NONE and used < trail.shape[0]:
                loss = reals[node, _BEST] - (reals[arcs[arc, _FROM], _BEST] + reals[arc, _SCORE])
                trail[used, 0], trail[used, 1] = arc, rest
                # The tiny bonus finishes one path before it starts on its equals.
                size = _push(keys, items, size, key - loss + 1e-9, used)
                arc, used = arcs[arc, _NEXT], used + 1
            if node == 0:
                start, log10, jumps = n_chosen, 0.0, 0
                while rest != _NONE:
                    arc, rest = trail[rest, 0], trail[rest, 1]
                    chosen[n_chosen], n_chosen = arcs[arc, _OPTION], n_chosen + 1
                    log10, jumps = log10 + reals[arc, _LM], jumps + arcs[arc, _JUMP]
                row = found[n_found]
                row[0], row[1], row[2] = sentence, n_chosen - start, key
                row[3], row[4] = log10, jumps
                n_found += 1
            if size == 0 or n_found == last:
                break
            key, rest = keys[0], items[0]
            node, size = arcs[trail[rest, 0], _FROM], _pop(keys, items, size)
    return n_found, n_chosen
