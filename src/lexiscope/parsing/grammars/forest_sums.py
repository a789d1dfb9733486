"""Sums and maxima over all the trees of a packed forest, without listing them."""

import math
from itertools import count

import numpy as np

from lexiscope.parsing.grammars.automaton import NONE
from lexiscope.parsing.grammars.charts import FIRST_EDGE, LEFT, NEXT_EDGE, RIGHT, RULE
from lexiscope.runtime.arrays import Floats, Ids, Positions
from lexiscope.runtime.kernels import kernel

_NEW, _OPEN, _DONE = range(3)
_MOST_SWEEPS = 100_000


@kernel
def _order(
    items: Ids, edges: Ids, goal: int, marks: Ids, stack: Ids, order: Ids
) -> tuple[int, bool]:
    depth, size, cyclic = 0, 0, False
    stack[0, 0], stack[0, 1], marks[goal] = goal, items[goal, FIRST_EDGE], _OPEN
    while depth >= 0:
        item, edge = stack[depth, 0], stack[depth, 1]
        if edge == NONE:
            marks[item], order[size] = _DONE, item
            size, depth = size + 1, depth - 1
            continue
        new = NONE
        for part in (edges[edge, LEFT], edges[edge, RIGHT]):
            if part != NONE:
                cyclic |= marks[part] == _OPEN
                new = part if marks[part] == _NEW else new
        if new == NONE:
            stack[depth, 1] = edges[edge, NEXT_EDGE]
        else:
            depth += 1
            stack[depth, 0], stack[depth, 1], marks[new] = new, items[new, FIRST_EDGE], _OPEN
    return size, cyclic


def bottom_up(items: Ids, edges: Ids, goal: int) -> tuple[Ids, bool]:
    """The items in the goal's trees, each after its parts; and whether any is a part of itself."""
    marks, order = np.zeros((2, len(items)), np.int32)
    size, cyclic = _order(items, edges, goal, marks, np.empty((len(items), 2), np.int32), order)
    return order[:size], cyclic


@kernel
def _sweep(
    items: Ids, edges: Ids, order: Ids, weights: Floats, best: bool, values: Floats
) -> float:
    change = 0.0
    for item in order:
        edge = items[item, FIRST_EDGE]
        total = 0.0 if edge == NONE else -np.inf
        while edge != NONE:
            own = (
                weights[edges[edge, RULE]] + values[edges[edge, LEFT]] + values[edges[edge, RIGHT]]
            )
            if own > -np.inf:
                total = max(total, own) if best else np.logaddexp(total, own)
            edge = edges[edge, NEXT_EDGE]
        if total > values[item]:
            change = max(change, total - values[item])
        values[item] = total
    return change


def log_values(
    items: Ids, edges: Ids, order: Ids, weights: Floats, *, best: bool, cyclic: bool
) -> Floats:
    """For each item, the logarithm of the sum, or the `best`, of its trees' weights. Around a cycle
    the sum is a series, which is followed until it no longer changes."""
    values, weights = np.append(np.full(len(items), -np.inf), 0), np.append(weights, 0)  # for NONE
    for _ in range(_MOST_SWEEPS):
        if _sweep(items, edges, order, weights, best, values) <= 1e-15 * (not best) or not cyclic:
            break
    return values


@kernel
def _count_modulo(items: Ids, edges: Ids, order: Ids, modulus: int, counts: Positions) -> int:
    for item in order:
        edge = items[item, FIRST_EDGE]
        total = 1 if edge == NONE else 0
        while edge != NONE:
            total = (total + counts[edges[edge, LEFT]] * counts[edges[edge, RIGHT]]) % modulus
            edge = edges[edge, NEXT_EDGE]
        counts[item] = total
    return counts[order[-1]]


def exact_count(items: Ids, edges: Ids, order: Ids, n_rules: int) -> int:
    """The trees of the last item, counted modulo enough coprime numbers for the Chinese remainder
    theorem to give the whole."""
    size = log_values(items, edges, order, np.zeros(n_rules), best=False, cyclic=False)[order[-1]]
    total, product, counts, moduli = 0, 1, np.ones(len(items) + 1, np.int64), count(2**31 - 1, -1)
    while math.log(product) < size + 1:
        modulus = next(number for number in moduli if math.gcd(number, product) == 1)
        rest = int(_count_modulo(items, edges, order, modulus, counts))
        total += product * ((rest - total) * pow(product, -1, modulus) % modulus)
        product *= modulus
    return total
