"""CKY and Earley's algorithm, which fill the same kind of chart from left to right.

An item is a state over some words. Each way to make it is an edge, from at most two other items.
Empty symbols are stepped over as in Aycock and Horspool (2002), "Practical Earley parsing".
"""

from typing import NamedTuple

import numpy as np

from lexiscope.errors import InputError
from lexiscope.parsing.grammars.automaton import NONE, Automaton
from lexiscope.runtime.arrays import Floats, Ids, Mask, Positions
from lexiscope.runtime.kernels import helper, i64, inline, kernel

MAX_EDGES = 1 << 25
STATE, START, STOP, FIRST_EDGE = range(4)
LEFT, RIGHT, RULE, NEXT_EDGE = range(4)
_ITEMS, _EDGES, _WAITERS, _IS_FULL, _CHANGES = range(5)


class Chart(NamedTuple):
    items: Ids
    edges: Ids
    sizes: Positions
    latest: Ids
    """The item of each start and state that ends at the word in hand. Entries are checked against
    `items`, so that it never needs clearing."""
    possible: Mask
    """The symbols that are empty or can begin with the next word."""
    queue: Ids
    cells: Ids
    waiting: Ids
    waiters: Ids
    """For Earley, a list for each place and symbol: an item, the state that it would reach, and
    the next in the list."""
    scores: Floats
    is_passed_on: Mask
    """Whether all that follows from an item has had its present score."""
    best_only: bool
    look_ahead: bool


@inline
def _find(chart: Chart, state: int, start: int, stop: int) -> int:
    item = i64(chart.latest[start, state])
    own = chart.items[item if 0 <= item < chart.sizes[_ITEMS] else 0]
    is_it = 0 <= item < chart.sizes[_ITEMS] and own[STATE] == state
    return item if is_it and own[START] == start and own[STOP] == stop else NONE


@inline
def _item(chart: Chart, state: int, start: int, stop: int) -> int:
    item = _find(chart, state, start, stop)
    if item == NONE:
        item = min(chart.sizes[_ITEMS], len(chart.items) - 1)
        chart.sizes[_IS_FULL] |= item < chart.sizes[_ITEMS]
        own = chart.items[item]
        own[STATE], own[START], own[STOP], own[FIRST_EDGE] = state, start, stop, NONE
        chart.sizes[_ITEMS], chart.latest[start, state], chart.scores[item] = item + 1, item, 0
        chart.is_passed_on[item] = False
    return item


@inline
def _add(
    grammar: Automaton,
    chart: Chart,
    state: int,
    start: int,
    stop: int,
    left: int,
    right: int,
    rule: int,
) -> None:
    item, edge = _item(chart, state, start, stop), chart.sizes[_EDGES]
    following = chart.items[item, FIRST_EDGE]
    if chart.best_only:
        score = 0.0 if rule == NONE else grammar.weights[rule]
        for part in (i64(left), i64(right)):
            score += 0.0 if part == NONE else chart.scores[part]
        if following != NONE and score <= chart.scores[item]:
            return
        chart.scores[item], edge, following = score, item, NONE
        chart.sizes[_CHANGES] += chart.is_passed_on[item] or start == stop
        chart.is_passed_on[item] = False
    elif edge == len(chart.edges):
        chart.sizes[_IS_FULL] = True
        return
    else:
        chart.sizes[_EDGES] += 1
    own = chart.edges[edge]
    own[LEFT], own[RIGHT], own[RULE], own[NEXT_EDGE] = left, right, rule, following
    chart.items[item, FIRST_EDGE] = edge


@inline
def _advance(
    grammar: Automaton, chart: Chart, state: int, start: int, stop: int, left: int, right: int
) -> None:
    """Move a dot, unless the rule could then neither end nor go on."""
    rule, moves = i64(grammar.finished[state]), grammar.moves
    first, last = moves.offsets[state], moves.offsets[state + 1]
    if chart.best_only and first == last:  # the rule can only end, which needs no item of its own
        state = i64(grammar.lefts[rule])
    else:
        while rule == NONE and first < last and not chart.possible[moves.pairs[first, 0]]:
            first += 1
        if rule == NONE and first == last:
            return
        rule = i64(NONE)
    _add(grammar, chart, state, start, stop, left, right, rule)


@helper
def _begin_column(grammar: Automaton, chart: Chart, words: Ids, stop: int) -> None:
    possible, queue, (offsets, pairs) = chart.possible, chart.queue, grammar.corners
    possible[:] = not chart.look_ahead
    size = 0
    if stop < words.size:
        queue[0], possible[words[stop]], size = words[stop], True, 1
    while size:
        size -= 1
        for k in range(offsets[queue[size]], offsets[queue[size] + 1]):
            if not possible[pairs[k, 0]]:
                queue[size], possible[pairs[k, 0]] = pairs[k, 0], True
                size += 1
    for symbol in range(possible.size):
        possible[symbol] |= grammar.nullable[symbol]


@inline
def _finish(grammar: Automaton, chart: Chart, state: int, start: int, stop: int, item: int) -> None:
    """End a dotted rule if it is complete, and step over any empty symbol that comes next."""
    rule = grammar.finished[state]
    if rule != NONE:
        _add(grammar, chart, i64(grammar.lefts[rule]), start, stop, item, NONE, i64(rule))
    for k in range(grammar.moves.offsets[state], grammar.moves.offsets[state + 1]):
        symbol, target = i64(grammar.moves.pairs[k, 0]), i64(grammar.moves.pairs[k, 1])
        if grammar.nullable[symbol]:
            empty = _item(chart, symbol, stop, stop)
            if not chart.best_only or chart.items[empty, FIRST_EDGE] != NONE:
                _advance(grammar, chart, target, start, stop, item, empty)


@helper
def _join(grammar: Automaton, chart: Chart, start: int, middle: int, stop: int, only: int) -> None:
    """The dotted rules up to `middle`, with the symbols after it, or with `only` one of those."""
    (offsets, pairs), latest = grammar.moves, chart.latest[middle]
    first, last = (
        (i64(chart.cells[middle, stop, 0]), i64(chart.cells[middle, stop, 1]))
        if only == NONE
        else (only, only + 1)
    )
    for left in range(chart.cells[start, middle, 0], chart.cells[start, middle, 1]):
        state = chart.items[left, STATE]
        for k in range(offsets[state], offsets[state + 1] if state >= chart.possible.size else 0):
            right = i64(latest[np.uint32(pairs[k, 0])])
            if first <= right < last and chart.items[right, STATE] == pairs[k, 0]:
                _advance(grammar, chart, i64(pairs[k, 1]), start, stop, left, right)


@helper
def _close(grammar: Automaton, chart: Chart, start: int, stop: int, first: int) -> None:
    """All that follows within one cell, from its items so far."""
    item, (offsets, pairs) = first - 1, grammar.begun
    while (item := item + 1) < chart.sizes[_ITEMS] and not chart.sizes[_IS_FULL]:
        if chart.is_passed_on[item] and start < stop:  # empty items also wait for each other
            continue
        state, chart.is_passed_on[item] = i64(chart.items[item, STATE]), True
        if state >= chart.possible.size:
            _finish(grammar, chart, state, start, stop, item)
        elif start < stop or chart.items[item, FIRST_EDGE] != NONE or not chart.best_only:
            for k in range(offsets[state], offsets[state + 1]):
                _advance(grammar, chart, i64(pairs[k, 1]), start, stop, i64(NONE), item)
            if start < stop:
                _join(grammar, chart, start, start, stop, item)


@kernel
def _cky(grammar: Automaton, chart: Chart, words: Ids, _start: int) -> None:
    sizes = chart.sizes
    for stop in range(words.size + 1):
        _begin_column(grammar, chart, words, stop)
        for start in range(stop, -1, -1):
            first = sizes[_ITEMS]
            for symbol in range(chart.possible.size if start == stop else 0):
                rule = i64(grammar.finished[symbol])
                if rule != NONE:
                    _add(grammar, chart, symbol, stop, stop, NONE, NONE, rule)
            if start == stop - 1:
                _item(chart, i64(words[start]), start, stop)
            for middle in range(start + 1, stop):
                if chart.cells[middle, stop, 0] < chart.cells[middle, stop, 1]:
                    _join(grammar, chart, start, middle, stop, i64(NONE))
            sizes[_CHANGES] = 1
            while sizes[_CHANGES] and not sizes[_IS_FULL]:  # a better score has to be passed on
                sizes[_CHANGES] = 0
                _close(grammar, chart, start, stop, first)
            if sizes[_IS_FULL]:
                return
            chart.cells[start, stop, 0], chart.cells[start, stop, 1] = first, sizes[_ITEMS]


@helper
def _expect(
    grammar: Automaton, chart: Chart, state: int, start: int, stop: int, item: int, size: int
) -> int:
    """Let a dotted rule wait for its next symbols, and queue those that are newly predicted."""
    _finish(grammar, chart, state, start, stop, item)
    for k in range(grammar.moves.offsets[state], grammar.moves.offsets[state + 1]):
        symbol, waiter = grammar.moves.pairs[k, 0], chart.sizes[_WAITERS]
        chart.sizes[_IS_FULL] |= waiter == len(chart.waiters)
        if chart.possible[symbol] and waiter < len(chart.waiters):
            if chart.waiting[stop, symbol] == NONE:
                chart.queue[size], size = symbol, size + 1
            own = chart.waiters[waiter]
            own[0], own[1], own[2] = item, grammar.moves.pairs[k, 1], chart.waiting[stop, symbol]
            chart.waiting[stop, symbol], chart.sizes[_WAITERS] = waiter, waiter + 1
    return size


@kernel
def _earley(grammar: Automaton, chart: Chart, words: Ids, top: int) -> None:
    items, sizes, item = chart.items, chart.sizes, 0
    for stop in range(words.size + 1):
        _begin_column(grammar, chart, words, stop)
        chart.waiting[stop, :] = NONE
        chart.queue[0], size = top, i64(stop == 0)
        if stop:
            _item(chart, i64(words[stop - 1]), stop - 1, stop)
        else:
            chart.waiting[0, top] = NONE - 1  # predicted, with nothing waiting
        while (size or item < sizes[_ITEMS]) and not sizes[_IS_FULL]:
            if size:
                size = _expect(
                    grammar, chart, i64(chart.queue[size - 1]), stop, stop, i64(NONE), size - 1
                )
                continue
            state, middle = i64(items[item, STATE]), i64(items[item, START])
            if state >= chart.possible.size:
                size = _expect(grammar, chart, state, middle, stop, item, size)
            elif middle < stop:
                waiter = chart.waiting[middle, state]
                while waiter >= 0:
                    left, target = i64(chart.waiters[waiter, 0]), i64(chart.waiters[waiter, 1])
                    start = middle if left == NONE else i64(items[left, START])
                    _advance(grammar, chart, target, start, stop, left, item)
                    waiter = chart.waiters[waiter, 2]
            item += 1


def filled(
    grammar: Automaton,
    words: Ids,
    top: int,
    method: str,
    *,
    best_only: bool = False,
    look_ahead: bool = True,
) -> tuple[Chart, int]:
    """The chart, cut to size, and the item of `top` over all the words. With `best_only`, which is
    for CKY, an item keeps only its likeliest edge."""
    places, n_symbols = words.size + 1, grammar.nullable.size
    room = 1 << (21 if best_only else 17)  # a treebank's grammar fills every cell
    latest = np.empty((places, grammar.finished.size), np.int32)
    while room <= MAX_EDGES:
        chart = Chart(
            *np.empty((2, room, 4), np.int32),
            np.zeros(5, np.int64),
            latest,
            np.empty(n_symbols, np.bool_),
            np.empty(n_symbols + 1, np.int32),
            np.zeros((places, places, 2), np.int32),
            np.empty((places, n_symbols), np.int32),
            np.empty((room, 3), np.int32),
            np.empty(room),
            np.empty(room, np.bool_),
            best_only,
            look_ahead,
        )  # type: ignore[call-arg]
        (_cky if method == "cky" else _earley)(grammar, chart, words, top)
        if not chart.sizes[_IS_FULL]:
            items = chart.items[: chart.sizes[_ITEMS]]
            goal = int(latest[0, top])
            is_goal = 0 <= goal < len(items) and items[goal, :3].tolist() == [top, 0, words.size]
            edges = chart.edges[: chart.sizes[_ITEMS if best_only else _EDGES]]
            return chart._replace(items=items, edges=edges), goal if is_goal else NONE
        room *= 4
    raise InputError(f"the chart would have over {MAX_EDGES:,} edges; take a shorter sentence")
