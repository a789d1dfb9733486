"""A grammar as arrays for the chart parsers.

A state is a symbol, or a dotted rule. The rules of one symbol that begin alike share their states,
which binarises the grammar without changing its trees or their number.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lexiscope.parsing.grammars.rules import Rule, Symbol, fewest_words
from lexiscope.runtime.arrays import Floats, Ids, Mask, Positions, offsets_of

NONE = -1


class Links(NamedTuple):
    """Row r has the `pairs` from `offsets[r]` on."""

    offsets: Positions
    pairs: Ids

    @classmethod
    def of(cls, triples: Ids, n_rows: int) -> "Links":
        order = np.argsort(triples[:, 0], kind="stable")
        return cls(
            offsets_of(np.bincount(triples[:, 0], minlength=n_rows)), triples[order, 1:].copy()
        )


class Automaton(NamedTuple):
    moves: Links
    """From a dotted rule, or from a symbol as its rules with the dot first: the symbol that may
    come next, and the state that this leads to."""
    begun: Links
    """From a symbol: each symbol and state of which it is the first child."""
    corners: Links
    """The same, where it need only be the first child that is not empty."""
    finished: Ids
    """For each state, the rule that ends there, if any."""
    lefts: Ids
    weights: Floats
    """For each rule, its symbol and the logarithm of its probability."""
    nullable: Mask


def compiled(rules: Sequence[Rule]) -> tuple[Automaton, dict[Symbol, int], list[list[int]]]:
    """With the symbols' numbers, and each rule's states from before its first symbol on."""
    symbols = dict.fromkeys(symbol for rule in rules for symbol in (rule.left, *rule.right))
    number_of = {symbol: k for k, symbol in enumerate(symbols)}
    nullable = np.zeros(len(symbols), np.bool_)
    if not all(rule.right for rule in rules):
        nullable[[number_of[symbol] for symbol, n in fewest_words(rules).items() if not n]] = True
    targets: dict[tuple[int, int], int] = {}
    corners, paths, is_nullable = [], [], nullable.tolist()
    for rule in rules:
        path, is_corner = [number_of[rule.left]], True
        for symbol in map(number_of.__getitem__, rule.right):
            path.append(targets.setdefault((path[-1], symbol), len(symbols) + len(targets)))
            if is_corner:
                corners.append((symbol, path[0], path[-1]))
                is_corner = is_nullable[symbol]
        paths.append(path)
    moves = np.array([(*key, target) for key, target in targets.items()], np.int32).reshape(-1, 3)
    finished = np.full(len(symbols) + len(targets), NONE, np.int32)
    finished[[path[-1] for path in paths]] = np.arange(len(rules))
    automaton = Automaton(
        Links.of(moves, finished.size),
        Links.of(moves[moves[:, 0] < len(symbols)][:, [1, 0, 2]], len(symbols)),
        Links.of(np.array(list(dict.fromkeys(corners)), np.int32).reshape(-1, 3), len(symbols)),
        finished,
        np.array([path[0] for path in paths], np.int32),
        np.log([rule.probability for rule in rules]),
        nullable,
    )
    return automaton, number_of, paths
