"""The rules of a context-free grammar, and what follows from them alone."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np


class Word(NamedTuple):
    text: str


type Symbol = str | Word
"""A plain string is a nonterminal."""


@lru_cache(maxsize=1 << 16)
def written(symbol: Symbol) -> str:
    if isinstance(symbol, str):
        return re.sub(r"""[\s'"|\[\]#\\%]|(?<=-)>|[→]""", r"\\\g<0>", symbol)
    quote = '"' if "'" in symbol.text else "'"
    return quote + symbol.text.replace(quote, 2 * quote) + quote


class Rule(NamedTuple):
    left: str
    right: tuple[Symbol, ...]
    probability: float = 1.0

    def text(self, *, weighted: bool = False, dot: int | None = None) -> str:
        parts = [written(symbol) for symbol in self.right]
        if dot is not None:
            parts.insert(dot, "•")
        if weighted:  # NLTK reads no exponents
            parts.append(
                f"[{np.format_float_positional(self.probability, 12, fractional=False, trim='0')}]"
            )
        return " ".join([written(self.left), "->", *parts])


def merged(rules: Iterable[Rule]) -> list[Rule]:
    """Each rule once, with the sum of its probabilities."""
    totals: defaultdict[tuple[str, tuple[Symbol, ...]], float] = defaultdict(float)
    for left, right, probability in rules:
        totals[left, right] += probability
    return [Rule(*sides, total) for sides, total in totals.items()]


def by_left(rules: Iterable[Rule]) -> defaultdict[Symbol, list[Rule]]:
    grouped = defaultdict[Symbol, list[Rule]](list)
    for rule in rules:
        grouped[rule.left].append(rule)
    return grouped


def fewest_words(rules: Sequence[Rule]) -> dict[Symbol, int]:
    """The length of the shortest string of each symbol that has any. Knuth (1977), "A
    generalization of Dijkstra's algorithm"."""
    users: defaultdict[Symbol, list[int]] = defaultdict(list)
    for k, rule in enumerate(rules):
        for symbol in rule.right:
            users[symbol].append(k)
    waiting, lengths = [len(rule.right) for rule in rules], [0] * len(rules)
    fewest: dict[Symbol, int] = {}
    queue = [(0, rule.left) for rule in rules if not rule.right]

    def settle(symbol: Symbol, length: int) -> None:
        fewest[symbol] = length
        for k in users.get(symbol, ()):
            waiting[k], lengths[k] = waiting[k] - 1, lengths[k] + length
            if not waiting[k]:
                heapq.heappush(queue, (lengths[k], rules[k].left))

    heapq.heapify(queue)
    for word in (symbol for symbol in users if isinstance(symbol, Word)):
        settle(word, 1)
    while queue:
        length, name = heapq.heappop(queue)
        if name not in fewest:
            settle(name, length)
    return fewest


def reached(start: Symbol, following: Callable[[Symbol], Iterable[Symbol]]) -> list[Symbol]:
    """The start, and all that can be reached from it."""
    found, seen = [start], {start}
    for symbol in found:
        new = [other for other in dict.fromkeys(following(symbol)) if other not in seen]
        seen.update(new)
        found += new
    return found
