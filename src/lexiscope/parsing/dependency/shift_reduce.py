"""An arc-standard shift-reduce parser with a beam, trained on whole sequences of actions.

Nivre (2004), "Incrementality in deterministic dependency parsing"; features after Zhang and Nivre
(2011); updates at the greatest violation, as in Huang, Fayong and Guo (2012). A state is a row that
describes the top of the stack and points to the state that has the rest, so states share all else.
"""

from typing import NamedTuple

import numpy as np

from lexiscope.corpus.heads import ROOT
from lexiscope.learn import perceptron
from lexiscope.learn.features import conjunctions
from lexiscope.learn.perceptron import add_up, find_rows, nudge, padded
from lexiscope.parsing.dependency.tokens import ATTRIBUTES, PAUSES
from lexiscope.runtime.arrays import Floats, Ids, Keys, Learned, Positions, Weights
from lexiscope.runtime.kernels import helper, i64, inline, kernel

SHIFT, LEFT, RIGHT = range(3)
"""`LEFT` makes the top of the stack the head of the item below it, and `RIGHT` the reverse. An
action is one of these, and for an arc twice its kind more."""
N_KINDS = 7
_N_ACTIONS = 1 + 2 * N_KINDS
_RUN = padded(_N_ACTIONS)
_MARGIN = 30.0

# A side of an item has its outermost dependent and the next, their kinds, and of all its
# dependents the number and the set of kinds.
_OUTER, _INNER, _OUTER_KIND, _INNER_KIND, _COUNT, _KINDS, _SIDE = range(7)
_LEFT_SIDE, _RIGHT_SIDE = 0, _SIDE
_TOKEN, _BELOW, _NEXT, _PARENT, _ACTION, _COLUMNS = range(2 * _SIDE, 2 * _SIDE + 6)

# s0, s1 and s2 are the stack from its top, and q0 to q2 the queue. l, l2, r and r2 are the
# outermost dependents and the next; - and + are the neighbours in the sentence.
_ITEMS = ("s0", "s1")
_TOKENS = [
    *(item + near for item in _ITEMS for near in ("", "l", "l2", "r", "r2", "-", "+")),
    *("s2", "q0", "q1", "q2"),
]
_OF_SIDES = ("kind", "kind2", "count", "kinds")
_FACTS = [
    *(f"{token}.{name}" for token in _TOKENS for name in ATTRIBUTES[:PAUSES]),
    *(f"{item}{side}.{name}" for item in _ITEMS for side in "lr" for name in _OF_SIDES),
    *("distance", "pauses"),
]
_N_TOKENS, _PER_ITEM = len(_TOKENS), 7

# Stored weights depend on these and their order: a change needs a new format version.
_TEMPLATES = conjunctions(
    [
        *(f"{x}.{name}" for x in ("s0", "s1", "q0") for name in ("word", "tag", "both")),
        *("q1.both", "s0.both s1.both", "s0.both s1.tag", "s0.tag s1.both", "s0.word s1.word"),
        *("s0.tag s1.tag", "s0.class s1.word", "s0.word s1.class", "s0.tag q0.tag"),
        *("s0.word q0.word", "s0.both q0.tag", "s0.tag q0.both", "s0.ending s1.tag"),
        *("s0.tag s1.ending", "s0.tag q0.tag q1.tag", "s1.tag s0.tag q0.tag"),
        *("s1.tag s0.word q0.tag", "s1.tag s0.tag q0.word", "s1.word s0.tag q0.tag"),
        *("s0.word q0.tag q1.tag", "s0.tag q0.word q1.tag", "s0.class q0.tag q1.word"),
        *("s2.tag s1.tag s0.tag", "s2.word s1.class s0.class", "s2.class s1.word s0.class"),
        *("s2.class s1.class s0.class q0.class", "s1.class s0.class q0.class q1.class"),
        *("s0.class q0.class q1.class q2.class", "s0.tag s1.tag distance"),
        *("s0.word s1.class distance", "s0.class s1.word distance"),
        *("s0.class s1.class pauses distance", "s0.tag s1.tag pauses"),
        *(f"s0.tag s1.tag {x}{side}.tag" for x in _ITEMS for side in "lr-+"),
        *(f"s0.class s1.class {x}{side}.word" for x in _ITEMS for side in "lr"),
        *(f"s0.tag s1.tag {x}{side}.kinds" for x in _ITEMS for side in "lr"),
        *(f"{x}.word {x}{side}.kinds" for x in _ITEMS for side in "lr"),
        *(f"{x}.tag {x}{side}.count {x}{side}.kind" for x in _ITEMS for side in "lr"),
        *(f"{x}.tag {x}{side}.tag {x}{side}2.tag" for x in _ITEMS for side in "lr"),
        *("s1.word s0l.word", "s0.word s0l.word s1.class", "s1.word s0l.word s0.word"),
        *("s0.class s1.class s0l2.word", "s0l.word s1l.word s0.class s1.class"),
        *("s0l.word s1r.kind s1.tag", "s0l.kinds s1l.kinds s0.class s1.class"),
        *("s0l.kind s0l.kind2 s1.tag s0.class", "s1r.kind s1r.kind2 s1.class s0l.kind"),
        *("s0.tag s0l.kinds s0r.kinds q0.tag", "s0l.word s0.class q0.word"),
        *("s2.class s1.class s0l.word s0.class", "s2.word s0l.word", "s0l.kinds s0r.kinds s0.tag"),
        *("s1.class s1+.class s0-.class s0.class", "s1-.class s1.class s0.class s0+.class"),
        *("s1.class s1+.class s0.class s0+.class", "s1-.class s1.class s0-.class s0.class"),
    ],
    _FACTS,
)


class _Work(NamedTuple):
    """What parsing one sentence needs. After t actions the beam is the `width` states from row
    t (width + 1), the best first, and in training the right state is the one after them."""

    weights: Weights | Learned
    templates: Positions
    tokens: Keys
    width: int
    states: Ids
    totals: Floats
    facts: Keys
    near: Positions
    rows: Positions
    kept: Positions
    scores: Weights

    @classmethod
    def of(cls, weights: Weights | Learned, tokens: Keys, bounds: Positions, width: int) -> "_Work":
        n_states = 2 * (int(np.diff(bounds).max(initial=0)) + 1) * (width + 1)
        return cls(
            weights,
            _TEMPLATES,
            tokens,
            width,
            np.empty((n_states, _COLUMNS), np.int32),
            np.zeros(n_states),
            np.zeros(len(_FACTS) + 1, np.uint64),
            np.empty(_N_TOKENS, np.int64),
            np.empty((width + 1, len(_TEMPLATES)), np.int64),
            np.empty(width + 1, np.int64),
            np.empty(_RUN, np.float32),
        )


@helper
def _look_up(work: _Work, state: int, start: int, stop: int, step: int, slot: int) -> None:
    """Find the rows of a state's features."""
    states, tokens, facts, near = work.states, work.tokens, work.facts, work.near
    item, place = state, _N_TOKENS * PAUSES
    for k in range(0, 2 * _PER_ITEM, _PER_ITEM):
        near[k] = token = states[item, _TOKEN]
        near[k + 5], near[k + 6] = token - 1, token + 1 if token >= 0 else token
        for side in range(2):
            own = states[item, side * _SIDE :]
            near[k + 1 + 2 * side], near[k + 2 + 2 * side] = own[_OUTER], own[_INNER]
            for column in range(_OUTER_KIND, _SIDE):
                facts[place] = own[column]
                place += 1
        item = i64(states[item, _BELOW])
    near[-4] = states[item, _TOKEN]
    for k in range(3):
        near[k - 3] = states[state, _NEXT] + k
    for k in range(_N_TOKENS):
        inside = start <= near[k] < stop
        for column in range(PAUSES):
            facts[k * PAUSES + column] = tokens[near[k], column] if inside else np.uint64(0)
    top, below = near[0], near[_PER_ITEM]
    facts[place : place + 2] = 0
    if below >= 0:
        facts[place] = min(top - below, 5) + (top - below > 8) + (top - below > 15)
        facts[place + 1] = min(i64(tokens[top, PAUSES] - tokens[below, PAUSES]), 3)
    work.kept[slot] = find_rows(work.weights, _RUN, work.templates, facts, step, work.rows[slot])


@helper
def _complete(states: Ids, state: int) -> None:
    """Fill in a state of which only the parent and the action are known."""
    new = states[state]
    old, action = states[new[_PARENT]], new[_ACTION]
    new[_NEXT] = old[_NEXT] + (action == SHIFT)
    if action == SHIFT:
        for side in (_LEFT_SIDE, _RIGHT_SIDE):
            new[side : side + _COUNT], new[side + _COUNT : side + _SIDE] = -1, 0
        new[_TOKEN], new[_BELOW] = old[_NEXT], new[_PARENT]
        return
    below, kind = states[old[_BELOW]], action - 1 >> 1
    head, dependent = (old, below) if action & 1 else (below, old)
    for column in range(_BELOW):
        new[column] = head[column]
    own = new[_LEFT_SIDE if action & 1 else _RIGHT_SIDE :]
    own[_INNER], own[_OUTER] = own[_OUTER], dependent[_TOKEN]
    own[_INNER_KIND], own[_OUTER_KIND] = own[_OUTER_KIND], kind
    own[_COUNT], own[_KINDS] = min(own[_COUNT] + 1, 5), own[_KINDS] | 1 << kind
    new[_BELOW] = below[_BELOW]


@inline
def _offer(work: _Work, first: int, size: int, parent: int, action: int, total: float) -> int:
    """Put a state in its place in the beam at `first`, if it is good enough; gives the new size."""
    states, totals = work.states, work.totals
    if size == work.width and total <= totals[first + size - 1]:
        return size
    size = min(size + 1, work.width)
    at = first + size - 1
    while at > first and totals[at - 1] < total:
        totals[at] = totals[at - 1]
        states[at, _PARENT], states[at, _ACTION] = states[at - 1, _PARENT], states[at - 1, _ACTION]
        at -= 1
    totals[at], states[at, _PARENT], states[at, _ACTION] = total, parent, action
    return size


@helper
def _search(work: _Work, start: int, stop: int, gold: Ids, step: int) -> int:
    """The best last state. In training, which a `step` above 0 means, wrong actions get a head
    start, and it is the best state where that beats the right one by most; 0 if nowhere."""
    states, totals, scores, stride = work.states, work.totals, work.scores, work.width + 1
    states[0, :] = -1
    states[0, _BELOW], states[0, _NEXT], totals[0] = 0, start, 0
    size, first, right, worst, violation = 1, 0, 0, 0, 0.0
    for t in range(2 * (stop - start) - 1):
        for k in range(size):
            _look_up(work, first + k, start, stop, step, k)
        wanted, following, filled = gold[2 * start + t] if step else -1, first + stride, 0
        for k in range(size):
            state = first + k
            add_up(work.weights, work.rows[k], work.kept[k], scores)
            has_two = states[state, _BELOW] != 0
            for action in range(states[state, _NEXT] == stop, _N_ACTIONS if has_two else 1):
                total = totals[state] + scores[action]
                if step and action != wanted:
                    total += _MARGIN
                filled = _offer(work, following, filled, state, action, total)
        size, first = filled, following
        for k in range(size):
            _complete(states, first + k)
        if step:
            _look_up(work, right, start, stop, step, 0)
            add_up(work.weights, work.rows[0], work.kept[0], scores)
            parent, right = right, first + work.width
            states[right, _PARENT], states[right, _ACTION] = parent, wanted
            totals[right] = totals[parent] + scores[wanted]
            _complete(states, right)
            if totals[first] - totals[right] > violation:
                worst, violation = first, totals[first] - totals[right]
    return worst if step else first


@kernel
def _parse(work: _Work, bounds: Positions, no_gold: Ids, heads: Positions) -> None:
    states = work.states
    for sentence in range(bounds.size - 1):
        state = _search(work, bounds[sentence], bounds[sentence + 1], no_gold, i64(0))
        while state:
            action, state = states[state, _ACTION], i64(states[state, _PARENT])
            top, below = states[state, _TOKEN], states[states[state, _BELOW], _TOKEN]
            if action != SHIFT:
                heads[below if action & 1 else top] = top if action & 1 else below


def parse(weights: Learned, tokens: Keys, bounds: Positions, beam: int) -> Positions:
    heads = np.full(len(tokens), ROOT)
    _parse(_Work.of(weights, tokens, bounds, beam), bounds, np.zeros(0, np.int32), heads)
    return heads


@kernel
def _oracle(heads: Positions, waiting: Positions, bounds: Positions, stack: Ids, out: Ids) -> None:
    for sentence in range(bounds.size - 1):
        size, following = 0, bounds[sentence]
        for at in range(2 * following, 2 * bounds[sentence + 1] - 1):
            top, below = stack[max(size - 1, 0)], stack[max(size - 2, 0)]
            if size > 1 and heads[below] == top:
                out[at, 0], out[at, 1], stack[size - 2] = LEFT, below, top
            elif size > 1 and heads[top] == below and not waiting[top]:
                out[at, 0], out[at, 1] = RIGHT, top
            else:
                out[at, 0], out[at, 1], stack[size] = SHIFT, following, following
                size, following = size + 1, following + 1
                continue
            waiting[heads[out[at, 1]]] -= 1
            size -= 1


def derivation(heads: Positions, bounds: Positions) -> tuple[Ids, Ids]:
    """The moves that build projective trees, and the token that each shifts or attaches. A
    sentence's start at twice its own start."""
    out, stack = np.zeros((2 * heads.size, 2), np.int32), np.zeros(heads.size, np.int32)
    _oracle(heads, np.bincount(heads[heads >= 0], minlength=heads.size), bounds, stack, out)
    return out[:, 0], out[:, 1]


@kernel
def _learn(
    work: _Work,
    gold: Ids,
    bounds: Positions,
    weights: Weights,
    timed: Floats,
    step: int,
    order: Positions,
) -> int:
    states = work.states
    for sentence in order:
        start, stop, step = bounds[sentence], bounds[sentence + 1], step + 1
        worst = _search(work, start, stop, gold, step)
        for state, by in ((worst, -1), (worst + work.width, 1)):
            while worst and state:
                action, state = states[state, _ACTION], i64(states[state, _PARENT])
                _look_up(work, state, start, stop, step, 0)
                for row in work.rows[0, : work.kept[0]]:
                    nudge(weights, timed, step, row + action, by)
    return step


def learn(
    tokens: Keys, heads: Positions, kinds: Ids, bounds: Positions, beam: int, epochs: int, seed: int
) -> Learned:
    """From projective trees, in which each arc is of one of `N_KINDS`."""
    moves, moved = derivation(heads, bounds)
    gold = (moves + 2 * kinds[moved] * (moves != SHIFT)).astype(np.int32)
    weights = perceptron.zero_weights(heads.size, _N_ACTIONS)
    work = _Work.of(weights, tokens, bounds, beam)
    return perceptron.averaged(
        weights,
        lambda *some: _learn(work, gold, bounds, weights, *some),
        bounds.size - 1,
        epochs,
        seed,
    )
