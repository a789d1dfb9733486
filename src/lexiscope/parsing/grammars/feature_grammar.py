"""Grammars whose symbols have features that must agree, parsed bottom-up on a chart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np

from lexiscope.errors import InputError
from lexiscope.parsing.grammars.automaton import NONE
from lexiscope.parsing.grammars.feature_notation import read_category, read_feature_rules
from lexiscope.parsing.grammars.forest import Forest
from lexiscope.parsing.grammars.grammar import Grammar
from lexiscope.parsing.grammars.notation import Text
from lexiscope.parsing.grammars.rules import Rule, Symbol, Word, written
from lexiscope.parsing.grammars.unification import MINUS, SLASH, TYPE, Frozen, frozen, unify
from lexiscope.parsing.tree import Child

MAX_ITEMS = 500_000
_ANY = ""


class _State(NamedTuple):
    """A symbol that is found, or a rule's left side with the symbols that it still needs. `atoms`
    are those of the found symbol, or of the next that is needed."""

    sides: Frozen
    atoms: dict[str, str]

    @property
    def is_found(self) -> bool:
        return len(self.sides.roots) == 1

    @property
    def kind(self) -> str:
        return self.atoms.get(TYPE, _ANY)


class _States:
    """Numbered as they are met, with each unification worked out once."""

    def __init__(self, rules: Sequence[Frozen]) -> None:
        self.all: list[_State] = []
        self._numbers: dict[Frozen, int] = {}
        self._results: dict[tuple[int, int], int] = {}
        self.rules: defaultdict[str, list[int]] = defaultdict(list)
        self.empty: list[int] = []
        for state in map(self.number, rules):
            own = self.all[state]
            (self.empty if own.is_found else self.rules[own.kind]).append(state)

    def number(self, sides: Frozen) -> int:
        if sides not in self._numbers:
            self._numbers[sides] = len(self.all)
            self.all.append(_State(sides, sides.atoms(min(len(sides.roots) - 1, 1))))
        return self._numbers[sides]

    def advanced(self, active: int, found: int) -> int:
        if (active, found) not in self._results:
            (sides, wanted), (symbol, given), result = self.all[active], self.all[found], NONE
            if len(wanted.keys() & given.keys()) == len(wanted.items() & given.items()):
                left, needed, *rest = sides.thawed()
                if unify(needed, symbol.thawed()[0]):
                    result = self.number(frozen([left, *rest]))
            self._results[active, found] = result
        return self._results[active, found]


def _filled(states: _States, words: Sequence[Symbol]) -> tuple[list[list[int]], list[list[int]]]:
    """Items and edges, as in `charts`."""
    items, edges, numbers = list[list[int]](), list[list[int]](), dict[tuple[int, int, int], int]()
    actives, founds = (
        defaultdict[int, defaultdict[str, list[int]]](lambda: defaultdict(list)) for _ in range(2)
    )

    def add(state: int, start: int, stop: int, *parts: int) -> None:
        if state == NONE:
            return
        item = numbers.setdefault((state, start, stop), len(items))
        if item == len(items):
            items.append([state, start, stop, NONE])
        if parts:
            edges.append([*parts, 0 if states.all[state].is_found else NONE, items[item][3]])
            items[item][3] = len(edges) - 1

    def fitting(by_kind: dict[str, list[int]], kind: str) -> Iterator[int]:
        return (
            own
            for each in (list(by_kind) if kind == _ANY else (kind, _ANY))
            for own in by_kind.get(each, ())
        )

    for at in range(len(words) + 1):
        for word in words[at : at + 1]:
            add(states.number(Frozen((word[0],), ())), at, at + 1)
        for state in states.empty:
            add(state, at, at, NONE, NONE)
    for item, (state, start, stop, _) in enumerate(items):  # which grow meanwhile
        if len(items) > MAX_ITEMS:
            raise InputError(
                f"the chart has over {MAX_ITEMS:,} items; do features grow without end?"
            )
        kind = states.all[state].kind
        if states.all[state].is_found:
            founds[start][kind].append(item)
            for rule in fitting(states.rules, kind):
                add(states.advanced(rule, state), start, stop, NONE, item)
            for left in fitting(actives[start], kind):
                add(states.advanced(items[left][0], state), items[left][1], stop, left, item)
        else:
            actives[stop][kind].append(item)
            for right in fitting(founds[stop], kind):
                add(states.advanced(state, items[right][0]), start, items[right][2], item, right)
    return items, edges


def _outline(sides: Frozen, k: int) -> Symbol:
    """A symbol with only its name, and whether it has a gap."""
    if isinstance(root := sides.roots[k], str):
        return Word(root)
    atoms = sides.atoms(k)
    return atoms.get(TYPE, "?") + "/" * (atoms.get(SLASH) != MINUS)


@dataclass(frozen=True, eq=False, repr=False)
class FeatureGrammar(Grammar):
    """Its plain `rules` are those of `full` without their features."""

    full: Sequence[Frozen]
    top: Frozen

    @classmethod
    def of(cls, text: Text) -> "FeatureGrammar":
        full = list(dict.fromkeys(rule for line in text.lines for rule in read_feature_rules(line)))
        start = text.directives.get("start")
        top = read_category(start) if start else frozen(full[0].thawed()[:1])
        outlines = ([_outline(rule, k) for k in range(len(rule.roots))] for rule in full)
        rules = list(dict.fromkeys(Rule(str(left), tuple(right)) for left, *right in outlines))
        return cls(rules, str(_outline(top, 0)), False, full, top)

    def __str__(self) -> str:
        lines = [_rule_text(own, "") for own in self.full]
        return "\n".join([f"%start {self.top.text(self.top.roots[0])}", *lines])

    @cached_property
    def _states(self) -> _States:
        return _States(self.full)

    def _forest(
        self,
        symbols: Sequence[Symbol],
        leaves: Sequence[Child],
        top: str,
        method: str,
        *,
        best_only: bool = False,
    ) -> Forest:
        states, tops = self._states, NONE
        items, edges = _filled(states, symbols)
        for item, (state, start, stop, _) in enumerate(items):
            is_whole = (start, stop) == (0, len(symbols)) and states.all[state].is_found
            if is_whole and unify(*self.top.thawed(), *states.all[state].sides.thawed()):
                edges.append([item, NONE, NONE, tops])
                tops = len(edges) - 1

        def label_of(state: int) -> str | None:
            sides = states.all[state].sides
            return sides.text(sides.roots[0]) if state != NONE and len(sides.roots) == 1 else None

        goal = NONE if tops == NONE else len(items)
        items.append([NONE, 0, len(symbols), tops])
        item_array, edge_array = (
            np.array(rows, np.int32).reshape(-1, 4) for rows in (items, edges)
        )
        return Forest(item_array, edge_array, goal, np.zeros(1), False, leaves, label_of)

    def _chart_rows(self, words: Sequence[Word], method: str) -> Iterator[tuple[int, int, str]]:
        for state, start, stop, edge in _filled(self._states, words)[0]:
            sides = self._states.all[state].sides
            if edge != NONE:
                text = _rule_text(sides, "… •") if sides.roots[1:] else sides.text(sides.roots[0])
                yield start, stop, text

    def _is_sentence(self, words: Sequence[str]) -> bool:
        return bool(self.parse(words))

    def normal_form(self) -> NoReturn:
        raise InputError("a grammar with features has no normal form")

    from_normal_form = normal_form


def _rule_text(sides: Frozen, dot: str) -> str:
    left, *right = (
        written(Word(own)) if isinstance(own, str) else sides.text(own) for own in sides.roots
    )
    return " ".join([left, "->", *dot.split(), *right])
