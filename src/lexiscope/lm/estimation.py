"""From counts to probabilities, by one formula of which every smoothing is a case.

For a context h whose words w have counts c(w), S in all and T of them distinct,

    own(w) = λ(S) (c(w) - D(c(w))) / (S + a T + b)

and what is left, 1 - Σ own, goes to the next lower order: to all words if the rule interpolates,
or only to the unseen ones if it backs off. Below the unigrams is the uniform distribution.
"""

from collections.abc import Sequence

import numpy as np

from lexiscope.lm.counting import CountedTrie
from lexiscope.lm.smoothing import Rule, Smoothing, Tuning
from lexiscope.lm.trie import BackoffTrie
from lexiscope.lm.vocabulary import MARKERS, START
from lexiscope.runtime.arrays import Floats, Integers, Mask, Positions, Weights
from lexiscope.runtime.kernels import i64, kernel
from lexiscope.runtime.memory import release_memory
from lexiscope.runtime.notes import listed, log, progress
from lexiscope.runtime.spill import allocate
from lexiscope.runtime.threads import run_all

STUPID_BACKOFF = 0.4
_NEXT_TO_NOTHING = 1e-5
_COMMON = 50
_CONTEXTS_AT_ONCE = 1 << 15


@kernel
def _estimate(
    offsets: Positions,
    counts: Integers,
    kept: Mask,
    lower: Weights,
    discounts: Floats,
    weights: Floats,
    per_type: float,
    added: float,
    backs_off: bool,
    probabilities: Weights,
    backoffs: Weights,
) -> None:
    for h in range(backoffs.size):
        first, last = np.uint64(offsets[h]), np.uint64(offsets[h + 1])
        total, types, retained, covered = 0, 0, 0.0, 0.0
        for i in range(first, last):
            count = i64(counts[i])
            own = (count - discounts[min(count, discounts.size - 1)]) * kept[i]
            total, types, retained = total + count, types + (count > 0), retained + own
            covered += lower[i] * (own > 0)
            probabilities[i] = own
        weight = weights[min(total, weights.size - 1)]
        whole = total + per_type * types + added if total else 1.0
        if backs_off and whole - retained < _NEXT_TO_NOTHING:
            whole += 1  # no count was discounted, and unseen words must still be possible
        left = (whole - weight * retained) / whole
        if backs_off and 1 - covered < _NEXT_TO_NOTHING:  # there are no unseen words
            whole, left = retained, 1.0
        elif backs_off:
            left /= 1 - covered
        backoffs[h] = left
        scale = weight / whole
        for i in range(first, last):
            own = probabilities[i] * scale
            probabilities[i] = own + left * lower[i] * (not (backs_off and own > 0))


def _rule_counts(counted: CountedTrie, n: int, kind: str) -> Integers:
    """The counts that a smoothing works from. An n-gram that cannot be longer keeps its own."""
    raw = counted.counts[n - 1]
    if kind == "raw" or n == counted.trie.order:
        return raw
    counts = counted.left_neighbours(n) if kind == "continuation" else allocate(raw.size, raw.dtype)
    initial = counted.sentence_initial(n)
    counts[initial] = raw[initial]
    return counts


def estimate(
    counted: CountedTrie,
    smoothing: Smoothing,
    tuning: Tuning,
    prune: Sequence[int] = (),
    *,
    tell: bool = True,
) -> tuple[BackoffTrie, Mask | None]:
    """The model, and which nodes to keep if n-grams up to the counts in `prune` are to go.

    A pruned n-gram gives all of its count to the lower order, as in KenLM. To save memory, this
    empties `counted` as it goes.
    """
    trie = counted.trie
    probabilities = allocate(trie.levels[-1], np.float32)
    backoffs = allocate(trie.levels[-2], np.float32)
    keep = allocate(trie.levels[-1] if any(prune) else 0, np.bool_)
    fixed = []
    with progress("Estimating", trie.order) as advance:
        for n in range(1, trie.order + 1):
            counts = _rule_counts(counted, n, smoothing.counts)
            if (rule := smoothing.rule(tuning, n, counts)) is None:
                rule = smoothing.fallback
                # Short runs of letters or tags are all common, so discounts hardly matter there.
                is_closed = counted.counts[n - 1].sum() >= _COMMON * counts.size
                fixed += [str(n)] * bool(counts.any() and not is_closed)
            kept = keep[trie.level(n)] if any(prune) else allocate(counts.size, np.bool_)
            threshold = prune[min(n, len(prune)) - 1] if prune else 0
            np.greater(counted.counts[n - 1], threshold or -1, out=kept)
            kept[: len(MARKERS) * (n == 1)] = True
            _estimate_level(counted, n, rule, counts, kept, probabilities, backoffs)
            counted.counts[n - 1] = counts = np.empty(0)
            if n > 1:
                counted.suffixes[n - 2] = np.empty(0)
            release_memory()
            advance(1)
    if fixed and tell:
        log.warning(
            "Used fixed discounts for order %s: the text is too small or too regular to estimate "
            "them from.",
            listed(fixed, 10),
        )
    if not smoothing.is_distribution:
        backoffs[:] = STUPID_BACKOFF
        unigrams = probabilities[trie.level(1)]
        unigrams[unigrams == 0] = STUPID_BACKOFF * unigrams[unigrams > 0].min()
        unigrams[START] = 0
    with np.errstate(divide="ignore"):
        np.minimum(np.log10(probabilities, out=probabilities), 0, out=probabilities)
        np.log10(backoffs, out=backoffs)
    return BackoffTrie(trie, probabilities, backoffs), keep if any(prune) else None


def _estimate_level(
    counted: CountedTrie,
    n: int,
    rule: Rule,
    counts: Integers,
    kept: Mask,
    probabilities: Weights,
    backoffs: Weights,
) -> None:
    trie = counted.trie
    own = probabilities[trie.level(n)]
    discounts, weights = np.array(rule.discounts, dtype=float), np.array(rule.weights, dtype=float)
    shape = discounts, weights, float(rule.per_type), float(rule.added), rule.backs_off
    if n == 1:
        uniform = (kept / (np.count_nonzero(kept) - 1)).astype(np.float32)
        uniform[START] = 0
        _estimate(trie.families(1), counts, kept, uniform, *shape, own, np.empty(1, np.float32))
        return
    first_context, first_node = trie.levels[n - 2 : n]
    below = probabilities[trie.level(n - 1)]

    def estimate_contexts(start: int) -> None:
        stop = min(start + _CONTEXTS_AT_ONCE, first_node)
        offsets = trie.children[start : stop + 1].astype(np.int64)
        part = slice(offsets[0] - first_node, offsets[-1] - first_node)
        lower = below.take(counted.suffixes[n - 2][part])
        results = own[part], backoffs[start:stop]
        _estimate(offsets - offsets[0], counts[part], kept[part], lower, *shape, *results)

    run_all(estimate_contexts, range(first_context, first_node, _CONTEXTS_AT_ONCE), "Estimating")
