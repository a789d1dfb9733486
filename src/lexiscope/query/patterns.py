"""Regular expressions over tokens, which both query languages become, and their automata."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from lexiscope.errors import ParameterError
from lexiscope.query.criteria import Criterion, Either, cost, references

INSIDE, SENTENCE, DOCUMENT = range(3)
"""What lies between two tokens."""
MAX_STATES, MAX_EDGES = 2000, 200_000


@dataclass(frozen=True)
class Token:
    criterion: Criterion
    label: str | None = None


@dataclass(frozen=True)
class Boundary:
    level: int


@dataclass(frozen=True)
class Chain:
    parts: tuple["Pattern", ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple["Pattern", ...]


@dataclass(frozen=True)
class Repeat:
    inner: "Pattern"
    least: int
    most: int | None


type Pattern = Token | Boundary | Chain | Choice | Repeat


def longest(pattern: Pattern) -> float:
    """The most tokens that a match can have."""
    match pattern:
        case Chain(parts):
            return sum(map(longest, parts))
        case Choice(parts):
            return max(map(longest, parts))
        case Repeat(inner, _, most):
            each = longest(inner)
            return each * (math.inf if most is None else most) if each and most != 0 else 0
    return int(isinstance(pattern, Token))


def required(pattern: Pattern) -> Criterion | None:
    """The rarest criterion that some token of every match meets."""
    match pattern:
        case Token(criterion, _):
            return None if any(references(criterion)) else criterion
        case Chain(parts):
            return min(filter(None, map(required, parts)), key=cost, default=None)
        case Choice(parts):
            each = list(filter(None, map(required, parts)))
            return Either(tuple(each)) if len(each) == len(parts) else None
        case Repeat(inner, least, _) if least:
            return required(inner)
    return None


def fixed_tokens(pattern: Pattern) -> list[Criterion] | None:
    """The criteria of a pattern that is just so many tokens in a row."""
    match pattern:
        case Token(criterion, _):
            return None if any(references(criterion)) else [criterion]
        case Chain(parts):
            each = list(map(fixed_tokens, parts))
            return None if None in each else [one for some in each for one in some or ()]
    return None


class _Ends(NamedTuple):
    """Each with the least boundary that must lie there."""

    first: dict[int, int]
    last: dict[int, int]
    empty: int | None


def _merged(one: dict[int, int], other: dict[int, int], level: int | None) -> dict[int, int]:
    """The states of `one`, and those of `other` if a boundary of this level lets them be
    reached."""
    if level is None:
        return one
    merged = dict(one)
    for state, own in other.items():
        merged[state] = min(merged.get(state, DOCUMENT), max(own, level))
    return merged


@dataclass
class Automaton:
    """A state for each token of the pattern, and no empty moves.

    Glushkov (1961), "The abstract theory of automata".
    """

    tokens: list[Token] = field(default_factory=list)
    follow: list[dict[int, int]] = field(default_factory=list)
    first: dict[int, int] = field(default_factory=dict)
    last: dict[int, int] = field(default_factory=dict)
    _work: int = 0

    @classmethod
    def of(cls, pattern: Pattern) -> "Automaton":
        automaton = cls()
        automaton.first, automaton.last, empty = automaton._build(pattern)
        if empty is not None:
            raise ParameterError(
                "the query can match no tokens at all; make one part of it required"
            )
        return automaton

    def _build(self, pattern: Pattern) -> _Ends:
        self._spend(1)
        match pattern:
            case Token():
                self.tokens.append(pattern)
                self.follow.append({})
                return _Ends({len(self.tokens) - 1: INSIDE}, {len(self.tokens) - 1: INSIDE}, None)
            case Boundary(level):
                return _Ends({}, {}, level)
            case Chain(parts):
                ends = _Ends({}, {}, INSIDE)
                for part in parts:
                    ends = self._then(ends, self._build(part))
                return ends
            case Choice(parts):
                each = [self._build(part) for part in parts]
                empty = min((ends.empty for ends in each if ends.empty is not None), default=None)
                first = {state: n for ends in each for state, n in ends.first.items()}
                last = {state: n for ends in each for state, n in ends.last.items()}
                return _Ends(first, last, empty)
        return self._repeat(pattern)

    def _repeat(self, pattern: Repeat) -> _Ends:
        ends = _Ends({}, {}, INSIDE)
        if pattern.most is None:
            once = self._build(pattern.inner)
            self._link(once.last, once.first)
            ends = once._replace(empty=INSIDE)
        for _ in range((pattern.most or pattern.least) - pattern.least):  # as (x (x x?)?)?
            ends = self._then(self._build(pattern.inner), ends)._replace(empty=INSIDE)
        for _ in range(pattern.least):
            ends = self._then(self._build(pattern.inner), ends)
        return ends

    def _then(self, one: _Ends, other: _Ends) -> _Ends:
        self._link(one.last, other.first)
        empty = None if one.empty is None or other.empty is None else max(one.empty, other.empty)
        return _Ends(
            _merged(one.first, other.first, one.empty),
            _merged(other.last, one.last, other.empty),
            empty,
        )

    def _link(self, sources: dict[int, int], targets: dict[int, int]) -> None:
        self._spend(len(sources) * len(targets))
        for source, level in sources.items():
            self.follow[source] = _merged(self.follow[source], targets, level)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_EDGES or len(self.tokens) > MAX_STATES:
            raise ParameterError(
                "the query is too large: with its repetitions written out it may have "
                f"{MAX_STATES:,} tokens"
            )
