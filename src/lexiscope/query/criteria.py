"""What a query can ask of one token. Strings are settled per vocabulary entry, so these are
masks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import Ids, Mask, Positions, containing, merged_offsets

HERE, MATCH, MATCH_END = "_", "match", "matchend"


@dataclass(frozen=True, eq=False)
class Types:
    layer: Layer
    mask: Mask


@dataclass(frozen=True, eq=False)
class Documents:
    mask: Mask


@dataclass(frozen=True, eq=False)
class Not:
    inner: "Criterion"


@dataclass(frozen=True, eq=False)
class Both:
    parts: tuple["Criterion", ...]


@dataclass(frozen=True, eq=False)
class Either:
    parts: tuple["Criterion", ...]


@dataclass(frozen=True, eq=False)
class At:
    """A criterion for the token that has a label; false if no token has it."""

    label: str
    criterion: "Criterion"


@dataclass(frozen=True, eq=False)
class Value:
    """A labelled token's value in a layer, as a number that is equal for equal strings."""

    label: str
    layer: Layer
    code_of_type: Ids


@dataclass(frozen=True, eq=False)
class Same:
    left: Value
    right: Value
    equal: bool


type Criterion = Types | Documents | Not | Both | Either | At | Same
ANY = Both(())


def negation(criterion: Criterion) -> Criterion:
    return (
        Types(criterion.layer, ~criterion.mask) if isinstance(criterion, Types) else Not(criterion)
    )


def combined(kind: type[Both] | type[Either], parts: list[Criterion]) -> Criterion:
    """All or any of some criteria, with those on one layer made one mask."""
    operation = np.logical_and if kind is Both else np.logical_or
    masks: dict[Layer, Mask] = {}
    for part in parts:
        if isinstance(part, Types):
            masks[part.layer] = operation(masks.get(part.layer, part.mask), part.mask)
    merged = [
        *(Types(*item) for item in masks.items()),
        *(p for p in parts if not isinstance(p, Types)),
    ]
    return merged[0] if len(merged) == 1 else kind(tuple(merged))


def references(criterion: Criterion) -> Iterator[At | Same]:
    """The parts that look at labelled tokens."""
    match criterion:
        case At() | Same():
            yield criterion
        case Not(inner):
            yield from references(inner)
        case Both(parts) | Either(parts):
            for part in parts:
                yield from references(part)


def evaluate(criterion: Criterion, size: int, leaf: Callable[[Criterion], Mask]) -> Mask:
    """The logic of a criterion, over the truth values that `leaf` gives for its plain parts."""
    match criterion:
        case Not(inner):
            return ~evaluate(inner, size, leaf)
        case Both(parts) | Either(parts):
            operation = np.logical_and if isinstance(criterion, Both) else np.logical_or
            neutral = np.full(size, isinstance(criterion, Both))
            return reduce(operation, (evaluate(part, size, leaf) for part in parts), neutral)
    return leaf(criterion)


def holds(criterion: Criterion, corpus: Corpus, positions: Positions) -> Mask:
    """Which of some tokens meet a criterion that refers to no label."""

    def leaf(part: Criterion) -> Mask:
        if isinstance(part, Types):
            return part.mask.take(part.layer.at(positions))
        assert isinstance(part, Documents)
        return part.mask.take(containing(corpus.document_offsets, positions))

    return evaluate(criterion, positions.size, leaf)


def cost(criterion: Criterion) -> float:
    """How many candidates the index gives for it; infinite if it cannot help."""
    match criterion:
        case Types(layer, mask):
            return layer.cost(mask)
        case Both(parts):
            return min(map(cost, parts), default=math.inf)
        case Either(parts):
            return sum(map(cost, parts))
    return math.inf


def candidates(criterion: Criterion) -> Positions:
    """Ascending positions among which are all that meet a criterion of finite `cost`."""
    if isinstance(criterion, Types):
        return criterion.layer.find(criterion.mask)
    if isinstance(criterion, Both):
        return candidates(min(criterion.parts, key=cost))
    assert isinstance(criterion, Either)
    return reduce(merged_offsets, map(candidates, criterion.parts), np.zeros(0, np.int64))
