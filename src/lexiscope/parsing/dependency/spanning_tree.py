"""A parser that scores every arc alone and takes the best tree, in which arcs may cross.

McDonald, Pereira, Ribarov and Hajič (2005), "Non-projective dependency parsing using spanning tree
algorithms". A feature's run has a weight for each direction, and for each with each distance.
"""

from typing import NamedTuple

import numpy as np

from lexiscope.corpus.heads import ROOT
from lexiscope.learn import perceptron
from lexiscope.learn.features import conjunctions, mixed
from lexiscope.learn.perceptron import find_rows, nudge
from lexiscope.parsing.dependency.tokens import ATTRIBUTES, CLASS, PAUSES
from lexiscope.runtime.arrays import Floats, Ids, Keys, Learned, Positions, Weights
from lexiscope.runtime.kernels import LANES, helper, i64, inline, kernel, trailing_zeros

_MARGIN = 60.0
_FACTS = [
    *(
        f"{end}{near}.{name}"
        for end in "hd"
        for near in ("-", "", "+")
        for name in ATTRIBUTES[:PAUSES]
    ),
    *("pauses", "like_head", "like_dependent"),
]
_HEAD_CLASS, _DEPENDENT_CLASS = _FACTS.index("h.class"), _FACTS.index("d.class")
# Stored weights depend on these and their order: a change needs a new format version.
_TEMPLATES = conjunctions(
    [
        *("h.both", "h.tag", "d.both", "d.tag", "h.both d.both", "h.both d.tag", "h.tag d.both"),
        *("h.tag d.tag", "h.class d.class", "h.word d.class", "h.class d.word", "h.ending d.class"),
        *(f"h.class h{a}.class d{b}.class d.class" for a in "-+" for b in "-+"),
        *(f"h.tag d.tag {end}{near}.tag" for end in "hd" for near in "-+"),
        *(f"h.class d.class {end}{near}.word" for end in "hd" for near in "-+"),
        *("h.word d-.word d.class", "h.class d.class pauses", "h.tag d.tag like_head"),
        *("h.class d.class like_head like_dependent", "h.class d.word like_head pauses"),
    ],
    _FACTS,
)


class Graph(NamedTuple):
    """Room for the search. Row v of `scores` has the arcs into node v from each word and then from
    the root; the nodes are the words, the root, and the cycles that are contracted."""

    scores: Floats
    targets: Ids
    source: Ids
    within: Ids
    outermost: Ids

    @classmethod
    def of(cls, n_words: int) -> "Graph":
        shape = 2 * n_words + 1, n_words + 1
        return cls(np.zeros(shape), np.zeros(shape, np.int32), *np.zeros((3, shape[0]), np.int32))


@helper
def best_tree(graph: Graph, n: int, heads: Positions) -> None:
    """Chu and Liu (1965) and Edmonds (1967), in time n². The root is node n. Its arcs are made so
    dear that the best tree has only one."""
    scores, targets, source, within, outermost = graph
    dear = 1.0
    for v in range(n):
        for u in range(n + 1):
            dear += 2 * abs(scores[v, u])
            targets[v, u] = v
    for v in range(n):
        scores[v, n] -= dear
    for v in range(2 * n + 1):
        source[v], within[v], outermost[v] = -1, -1, v
    v, count = 0, n + 1
    while v < count:
        for u in range(n + 1 if v != n else 0):
            if outermost[u] != v and (source[v] < 0 or scores[v, u] > scores[v, source[v]]):
                source[v] = u
        at = i64(outermost[source[v]]) if v != n else -1
        while 0 <= at != v and source[at] >= 0:
            at = i64(outermost[source[at]])
        if at == v:
            scores[count, : n + 1] = -np.inf
            while within[at] < 0:
                within[at] = count
                for u in range(n + 1):
                    if scores[at, u] - scores[at, source[at]] > scores[count, u]:
                        scores[count, u] = scores[at, u] - scores[at, source[at]]
                        targets[count, u] = targets[at, u]
                at = i64(outermost[source[at]])
            for u in range(n):
                outermost[u] = count if within[outermost[u]] == count else outermost[u]
            count += 1
        v += 1
    for v in range(count - 1, -1, -1):
        if source[v] >= 0:  # its arc stands, and takes the place of those into the nodes within it
            at = i64(targets[v, source[v]])
            heads[at] = source[v]
            while at != v:
                source[at], at = -1, i64(within[at])


class _Work(NamedTuple):
    weights: Weights | Learned
    templates: Positions
    tokens: Keys
    graph: Graph
    facts: Keys
    rows: Positions
    heads: Positions

    @classmethod
    def of(cls, weights: Weights | Learned, tokens: Keys, bounds: Positions) -> "_Work":
        graph = Graph.of(int(np.diff(bounds).max(initial=0)))
        facts, rows = np.zeros(len(_FACTS) + 1, np.uint64), np.empty(len(_TEMPLATES) + 64, np.int64)
        return cls(weights, _TEMPLATES, tokens, graph, facts, rows, np.empty(len(tokens), np.int64))


@inline
def _places(head: int, dependent: int) -> tuple[int, int]:
    """Within a run: for an arc's direction, and for that with its length."""
    far, side = abs(head - dependent), i64(head > dependent)
    return (0, 2) if head == ROOT else (side, 2 * (min(far, 5) + (far > 7) + (far > 12)) + side)


@helper
def _look_up(work: _Work, head: int, dependent: int, start: int, stop: int, step: int) -> int:
    """Find the rows of an arc's features, among them one for each class between its ends."""
    tokens, facts, rows = work.tokens, work.facts, work.rows
    for k in range(6):
        end = head if k < 3 else dependent
        at = end + k % 3 - 1
        for column in range(PAUSES):
            inside = end != ROOT and start <= at < stop
            facts[k * PAUSES + column] = tokens[at, column] if inside else np.uint64(0)
    other = start - 1 if head == ROOT else head
    low, high = min(other, dependent), max(other, dependent)
    classes, like_head, like_dependent = np.uint64(0), 0, 0
    for at in range(low + 1, high):
        classes |= np.uint64(1) << (tokens[at, CLASS] >> np.uint64(58))
        like_head += tokens[at, CLASS] == facts[_HEAD_CLASS]
        like_dependent += tokens[at, CLASS] == facts[_DEPENDENT_CLASS]
    pauses = i64(tokens[max(high - 1, start), PAUSES] - tokens[max(low, start), PAUSES])
    facts[-4], facts[-3], facts[-2] = min(pauses, 3), min(like_head, 2), min(like_dependent, 2)
    kept = find_rows(work.weights, LANES, work.templates, facts, step, rows)
    pair = facts[_HEAD_CLASS] * np.uint64(3) + facts[_DEPENDENT_CLASS]
    while classes:
        key = mixed(pair, np.uint64(trailing_zeros(classes)))
        rows[kept] = i64(key) & work.weights.size - LANES - 1
        kept, classes = kept + 1, classes & classes - np.uint64(1)
    return kept


@helper
def _search(work: _Work, start: int, stop: int, gold: Positions, step: int) -> None:
    """In training, which a `step` above 0 means, wrong arcs get a head start."""
    n, heads = stop - start, work.heads
    for dependent in range(start, stop):
        for u in range(n + 1):
            head, score = start + u if u < n else ROOT, 0.0
            if head != dependent:
                one, other = _places(head, dependent)
                for row in work.rows[: _look_up(work, head, dependent, start, stop, step)]:
                    score += work.weights[row + one] + work.weights[row + other]
            is_wrong = step > 0 and gold[dependent] != head
            work.graph.scores[dependent - start, u] = score + _MARGIN * is_wrong
    best_tree(work.graph, n, heads[start:stop])
    for at in range(start, stop):
        heads[at] = ROOT if heads[at] == n else start + heads[at]


@kernel
def _parse(work: _Work, bounds: Positions) -> None:
    for sentence in range(bounds.size - 1):
        _search(work, bounds[sentence], bounds[sentence + 1], work.heads, i64(0))


def parse(weights: Learned, tokens: Keys, bounds: Positions) -> Positions:
    work = _Work.of(weights, tokens, bounds)
    _parse(work, bounds)
    return work.heads


@kernel
def _learn(
    work: _Work,
    gold: Positions,
    bounds: Positions,
    weights: Weights,
    timed: Floats,
    step: int,
    order: Positions,
) -> int:
    for sentence in order:
        start, stop, step = bounds[sentence], bounds[sentence + 1], step + 1
        _search(work, start, stop, gold, step)
        for at in range(start, stop):
            if work.heads[at] != gold[at]:
                for head, by in ((work.heads[at], -1), (gold[at], 1)):
                    for row in work.rows[: _look_up(work, head, at, start, stop, step)]:
                        for place in _places(head, at):
                            nudge(weights, timed, step, row + place, by)
    return step


def learn(tokens: Keys, heads: Positions, bounds: Positions, epochs: int, seed: int) -> Learned:
    weights = perceptron.zero_weights(heads.size, LANES)
    work = _Work.of(weights, tokens, bounds)
    return perceptron.averaged(
        weights,
        lambda *some: _learn(work, heads, bounds, weights, *some),
        bounds.size - 1,
        epochs,
        seed,
    )
