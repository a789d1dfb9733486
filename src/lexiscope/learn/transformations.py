"""Transformation-based learning: greedily, the rule that puts the most labels right.

Brill (1995), "Transformation-based error-driven learning", with counts that are updated only near
each change, after Ngai and Florian (2001). A rule is a feature, which includes the token's present
label, and a new label.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexiscope.learn.features import feature, mixed
from lexiscope.runtime.arrays import Ids, Keys, Positions, containing
from lexiscope.runtime.kernels import i64, inline, kernel

_UNCOUNTED = -1


class Rule(NamedTuple):
    template: int
    key: int
    old: int
    new: int


class Text(NamedTuple):
    templates: Positions
    attributes: Keys
    labels: Ids
    starts: Positions
    stops: Positions
    """Of each token's sentence."""

    @classmethod
    def of(cls, templates: Positions, attributes: Keys, labels: Ids, bounds: Positions) -> "Text":
        sentences = containing(bounds, np.arange(labels.size))
        return cls(templates, attributes, labels, bounds[sentences], bounds[sentences + 1])


class _Counts(NamedTuple):
    """One hash table. A feature's row counts the right labels that it would spoil, and a rule's the
    wrong ones that it would mend."""

    slots: Ids
    keys: Keys
    counts: Ids
    rules: Ids
    """For a rule, its feature's row, its template, and the old and new labels; else -1."""
    size: Positions


@inline
def _feature_at(text: Text, k: int, at: int) -> np.uint64:
    return feature(
        text.templates, k, text.attributes, text.labels, at, text.starts[at], text.stops[at]
    )


@inline
def _row(table: _Counts, key: np.uint64, add: bool) -> int:
    slot = i64(key) & table.slots.size - 1
    while table.slots[slot] >= 0 and table.keys[table.slots[slot]] != key:
        slot = slot + 1 & table.slots.size - 1
    if table.slots[slot] < 0 and add and table.size[0] < table.keys.size:
        table.slots[slot], table.keys[table.size[0]] = table.size[0], key
        table.size[0] += 1
    return i64(table.slots[slot])


@kernel
def _count(text: Text, gold: Ids, table: _Counts, tokens: Positions, change: int) -> None:
    for at in tokens:
        old, new = text.labels[at], gold[at]
        for k in range(len(text.templates) if new >= 0 else 0):
            key = _feature_at(text, k, at)
            row = _row(table, key, old != new)
            if row >= 0 and old == new and table.counts[row] != _UNCOUNTED:
                table.counts[row] += change
            elif row >= 0 and old != new:
                rule = _row(table, mixed(key, np.uint64(new + 1)), True)
                if rule >= 0:
                    table.counts[rule] = max(table.counts[rule], 0) + change
                    table.rules[rule, 0], table.rules[rule, 1] = row, k
                    table.rules[rule, 2], table.rules[rule, 3] = old, new


@kernel
def _best(table: _Counts) -> tuple[int, int]:
    best, most = -1, 0
    for row in range(table.size[0]):
        if table.counts[row] > most and table.rules[row, 0] >= 0:
            gain = table.counts[row] - max(table.counts[table.rules[row, 0]], 0)
            if gain > most:
                best, most = row, gain
    return best, most


@kernel
def _find(text: Text, k: int, key: np.uint64, old: int, found: Positions) -> int:
    size = 0
    for at in range(text.labels.size):
        if text.labels[at] == old and _feature_at(text, k, at) == key:
            found[size] = at
            size += 1
    return size


def matches(text: Text, rule: Rule) -> Positions:
    found = np.empty(text.labels.size, np.int64)
    return found[: _find(text, rule.template, np.uint64(rule.key), rule.old, found)]


def learn(text: Text, gold: Ids, least_gain: int) -> Iterator[tuple[Rule, int, int]]:
    """Each rule with its gain and a token that it fits. It is applied when the next is
    asked for."""
    labels, reach = text.labels, np.abs(text.templates[..., 1]).max()
    wrong = np.flatnonzero((labels != gold) & (gold >= 0))
    room = 4 * (wrong.size + 1000) * len(text.templates)
    slots = np.full(2 << room.bit_length(), -1, np.int32)
    counts, rules = np.full(room, _UNCOUNTED, np.int32), np.full((room, 4), -1, np.int32)
    table = _Counts(slots, np.zeros(room, np.uint64), counts, rules, np.zeros(1, np.int64))
    _count(text, gold, table, wrong, 1)
    known = counts[: table.size[0]]
    known[known == _UNCOUNTED] = 0
    _count(text, gold, table, np.flatnonzero(labels == gold), 1)
    while (best := _best(table))[1] >= least_gain:
        row, template, old, new = map(int, rules[best[0]])
        rule = Rule(template, int(table.keys[row]), old, new)
        found = matches(text, rule)
        if counts[row] == _UNCOUNTED:  # the feature came up after the start, so its gain was a hope
            counts[row] = np.count_nonzero(gold[found] == old)
            continue
        yield rule, best[1], int(found[0])
        near = np.unique(np.clip(found[:, None] + np.arange(-reach, reach + 1), 0, labels.size - 1))
        _count(text, gold, table, near, -1)
        labels[found] = new
        _count(text, gold, table, near, 1)
