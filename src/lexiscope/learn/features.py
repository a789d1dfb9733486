"""Features of a token in its sentence, as hashes that are the same on every machine.

A token has attributes, such as its suffix. A template joins up to three attributes of nearby
tokens, or labels already given, into one feature. Where the tokens that matter are not at fixed
distances, as in parsing, a model lists its facts and a conjunction joins up to four of those.
"""

from collections.abc import Sequence

import numpy as np

from lexiscope.runtime.arrays import Ids, Keys, Positions
from lexiscope.runtime.kernels import inline, kernel

LABEL = "label"
_LABEL, _UNUSED, _PARTS = -1, -2, 3
_ODD, _SHIFT, _OUTSIDE = np.uint64(0x9E3779B97F4A7C15), np.uint64(29), np.uint64(0xFFFFFFFF)


def compiled(templates: Sequence[str], attributes: Sequence[str]) -> Positions:
    """Templates such as `suffix3@0 label@-1`, as (column, offset) pairs."""
    table = np.full((len(templates), _PARTS, 2), _UNUSED)
    for row, template in zip(table, templates, strict=True):
        for k, part in enumerate(template.split()):
            name, offset = part.split("@")
            row[k] = _LABEL if name == LABEL else attributes.index(name), int(offset)
    return table


@inline
def mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    product = (state ^ value) * _ODD
    return product ^ product >> _SHIFT


@inline
def feature(
    templates: Positions, k: int, attributes: Keys, labels: Ids, at: int, start: int, stop: int
) -> np.uint64:
    """Template k's feature for the token `at` of the sentence from `start` to `stop`."""
    state = mixed(np.uint64(k + 1), _ODD)
    for part in range(_PARTS):
        column, place = templates[k, part, 0], at + templates[k, part, 1]
        if column == _UNUSED:
            break
        if place < start or place >= stop:
            state = mixed(state, _OUTSIDE)
        elif column == _LABEL:
            state = mixed(state, np.uint64(labels[place]))
        else:
            state = mixed(state, attributes[place, column])
    return state


@kernel
def _features(
    templates: Positions, k: int, attributes: Keys, labels: Ids, bounds: Positions, out: Keys
) -> None:
    for sentence in range(bounds.size - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for at in range(start, stop):
            out[at] = feature(templates, k, attributes, labels, at, start, stop)


def features(
    templates: Positions, k: int, attributes: Keys, labels: Ids, bounds: Positions
) -> Keys:
    """Template k's feature for every token, given all the labels."""
    out = np.empty(labels.size, dtype=np.uint64)
    _features(templates, k, attributes, labels, bounds, out)
    return out


def conjunctions(templates: Sequence[str], facts: Sequence[str]) -> Positions:
    """Templates such as `top.word next.tag` as four places each among the facts, after which a
    model keeps one more that is always 0."""
    places = [[facts.index(name) for name in template.split()] for template in templates]
    return np.array([row + [len(facts)] * (4 - len(row)) for row in places])


@inline
def conjunction(templates: Positions, k: int, facts: Keys) -> np.uint64:
    state = np.uint64(k + 1)
    for part in range(4):
        state = state * _ODD + facts[np.uint64(templates[k, part])]
    return mixed(state, state >> _SHIFT)
