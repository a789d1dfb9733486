"""All the parses of a sentence, with what they share held once."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from lexiscope.errors import InputError, require_at_least
from lexiscope.parsing.grammars import forest_sums
from lexiscope.parsing.grammars.automaton import NONE
from lexiscope.parsing.grammars.charts import FIRST_EDGE, NEXT_EDGE, START, STATE
from lexiscope.parsing.tree import Child, Tree
from lexiscope.runtime.arrays import Floats, Ids

_PER_RULE = 1e-11
"""Taken off each rule's weight, so that smaller trees come first and no cycle is free."""


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
    """The parses of a sentence, from `Grammar.parse`. It is true if there are any, and iterating
    makes the trees one by one: the likeliest first, or without probabilities the smallest."""

    items: Ids
    edges: Ids
    goal: int
    weights: Floats
    weighted: bool
    words: Sequence[Child]
    label_of: Callable[[int], str | None]
    finish: Callable[[Tree], Tree] = lambda tree: tree

    def __bool__(self) -> bool:
        return self.goal != NONE

    def __repr__(self) -> str:
        return f"<Forest of {self.count():,} parses>"

    @cached_property
    def _order(self) -> tuple[Ids, bool]:
        return forest_sums.bottom_up(self.items, self.edges, self.goal)

    def _log_values(self, weights: Floats, *, best: bool) -> Floats:
        order, cyclic = self._order
        return forest_sums.log_values(
            self.items, self.edges, order, weights, best=best, cyclic=cyclic
        )

    def count(self) -> int | float:
        """The exact number of parses; `math.inf` if a cycle of rules can be gone round."""
        if not self:
            return 0
        order, cyclic = self._order
        if cyclic:
            return math.inf
        return forest_sums.exact_count(self.items, self.edges, order, self.weights.size)

    def log2_probability(self) -> float:
        """Of the sentence: the inside probability, which is the sum over its parses."""
        if not self.weighted:
            raise InputError("the grammar has no probabilities")
        if not self:
            return -math.inf
        return float(self._log_values(self.weights, best=False)[self.goal] / math.log(2))

    def best(self, k: int = 1) -> list[tuple[Tree, float]]:
        """The first k trees, each with the logarithm to base 2 of its probability."""
        require_at_least(0, k=k)
        return list(islice(self._ranked(), k))

    def __iter__(self) -> Iterator[Tree]:
        return (tree for tree, _ in self._ranked())

    def _ranked(self) -> Iterator[tuple[Tree, float]]:
        if not self:
            return
        costs = self.weights - _PER_RULE
        ranking = _Ranking(self, np.append(costs, 0), self._log_values(costs, best=True))
        for rank in count():
            if not ranking.has(self.goal, rank):
                return
            yield self._tree(ranking, rank)

    def _tree(self, ranking: "_Ranking", rank: int) -> tuple[Tree, float]:
        top: list[Child] = []
        stack, weight = [(self.goal, rank, top)], 0.0
        while stack:
            item, rank, siblings = stack.pop()
            if self.items[item, FIRST_EDGE] == NONE:
                siblings.append(self.words[self.items[item, START]])
                continue
            if (label := self.label_of(int(self.items[item, STATE]))) is not None:
                children: list[Child] = []
                siblings.append(Tree(label, children))
                siblings = children
            way = ranking.way(item, rank)
            left, right, rule, _ = self.edges[way.edge].tolist()
            weight += 0 if rule == NONE else self.weights[rule]
            parts = (right, way.ranks[1]), (left, way.ranks[0])
            stack += [(part, own, siblings) for part, own in parts if part != NONE]
        assert isinstance(top[0], Tree)
        return self.finish(top[0]), float(weight / math.log(2))


class _Way(NamedTuple):
    """A tree of an item: an edge, and which tree of each of its two parts."""

    cost: float
    edge: int
    ranks: tuple[int, int]


class _Ranking:
    """Each item's trees in order, found only when asked for. Huang and Chiang (2005), "Better
    k-best parsing", algorithm 3."""

    def __init__(self, forest: Forest, weights: Floats, best: Floats) -> None:
        self.forest, self.weights, self.best = forest, weights, best
        self.found: dict[int, list[_Way]] = {}
        self.candidates: dict[int, list[_Way]] = {}
        self.ended = {NONE}

    def _ways(self, item: int) -> list[_Way]:
        if item not in self.found:
            edges, edge, ways = self.forest.edges, int(self.forest.items[item, FIRST_EDGE]), []
            while edge != NONE:
                ways.append(self._with(edge, (0, 0)))
                edge = int(edges[edge, NEXT_EDGE])
            heapq.heapify(ways)
            self.found[item], self.candidates[item] = [heapq.heappop(ways)] if ways else [], ways
            if not self.found[item]:  # a word
                self.ended.add(item)
        return self.found[item]

    def _with(self, edge: int, ranks: tuple[int, int]) -> _Way:
        *parts, rule, _ = self.forest.edges[edge].tolist()
        costs = (
            self.found[p][r].cost if r else -self.best[p] for p, r in zip(parts, ranks, strict=True)
        )
        return _Way(sum(costs) - self.weights[rule], edge, ranks)

    def way(self, item: int, rank: int) -> _Way:
        return self._ways(item)[rank]

    def _lacks(self, item: int, rank: int) -> bool:
        return item != NONE and len(self._ways(item)) <= rank and item not in self.ended

    def has(self, goal: int, rank: int) -> bool:
        """Whether an item has a tree of this rank, given that it has those before."""
        stack = [goal] * self._lacks(goal, rank)
        while stack:
            item = stack[-1]
            _, edge, (a, b) = self.found[item][-1]
            left, right = self.forest.edges[edge, :2].tolist()
            # The left rank rises only while the right is 0, so no pair of ranks is met twice.
            steps = [(right, b + 1, (a, b + 1)), *[(left, a + 1, (a + 1, b))] * (b == 0)]
            if unready := [part for part, own, _ in steps if self._lacks(part, own)]:
                stack.append(unready[0])
                continue
            for part, own, ranks in steps:
                if own < len(self.found.get(part, ())):
                    heapq.heappush(self.candidates[item], self._with(edge, ranks))
            if self.candidates[item]:
                self.found[item].append(heapq.heappop(self.candidates[item]))
            else:
                self.ended.add(item)
            stack.pop()
        return rank < len(self._ways(goal))
