"""Dense ids for byte strings, in order of first appearance, with no Python object per token."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Bytes, Ids, Integers, Keys, Positions
from lexiscope.runtime.kernels import i64, inline, kernel, load_word, prefetch, store_word
from lexiscope.runtime.strings import cut_text, packed

_PADDING = 8
BATCH = 128
_AT_ONCE = 1 << 20
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_ALL_BITS = np.uint64(2**64 - 1)
_TOP_BIT = np.uint64(2**63)


@inline
def key_of(data: Bytes, start: int, stop: int) -> np.uint64:
    """Up to seven bytes are their own key, with their length; more are hashed. Never 0."""
    length = stop - start
    if length < 8:
        own = load_word(data, start) & ~(_ALL_BITS << np.uint64(8 * length))
        return own | np.uint64(length + 1) << np.uint64(56)
    key = np.uint64(length)
    while start < stop - 8:
        key = (key ^ load_word(data, start)) * _SPREAD
        key ^= key >> np.uint64(29)
        start += 8
    return (key ^ load_word(data, stop - 8)) * _SPREAD >> np.uint64(1) | _TOP_BIT


@inline
def home_slot(slots: Keys, key: np.uint64) -> int:
    """Where the search for a key starts. A slot is two words: the key, then the id."""
    mixed = (key ^ key >> np.uint64(31)) * _SPREAD
    return i64(mixed >> np.uint64(31)) & slots.size - 2


@inline
def _same(data: Bytes, start: int, stop: int, text: Bytes, first: int, last: int) -> bool:
    """Whether two strings of eight bytes or more are equal."""
    if stop - start != last - first:
        return False
    while start < stop - 8:
        if load_word(data, start) != load_word(text, first):
            return False
        start += 8
        first += 8
    return load_word(data, stop - 8) == load_word(text, last - 8)


@inline
def slot_of(
    slots: Keys, text: Bytes, offsets: Positions, key: np.uint64, data: Bytes, start: int, stop: int
) -> int:
    """The slot that holds a string with this key, or the empty one where it would go."""
    slot = home_slot(slots, key)
    for _ in range(slots.size):  # the bounds are for a stored table that has been damaged
        if slots[slot] == 0 or (slots[slot] == key and key < _TOP_BIT):
            break
        if slots[slot] == key and slots[slot + 1] < np.uint64(offsets.size - 1):
            first, last = offsets[slots[slot + 1]], offsets[i64(slots[slot + 1]) + 1]
            if 0 <= first <= last <= text.size and _same(data, start, stop, text, first, last):
                break
        slot = slot + 2 & slots.size - 2
    return slot


@inline
def _prepare(slots: Keys, data: Bytes, starts: Ids, stops: Ids, first: int, keys: Keys) -> int:
    """Find the keys of a batch of spans and fetch their slots, so that the cache misses overlap."""
    last = min(first + keys.size, starts.size)
    for k in range(first, last):
        keys[k - first] = key_of(data, i64(starts[k]), i64(stops[k]))
        prefetch(slots, home_slot(slots, keys[k - first]))
    return last


@kernel
def find_spans(
    slots: Keys,
    text: Bytes,
    offsets: Positions,
    data: Bytes,
    starts: Ids,
    stops: Ids,
    ids: Ids,
    keys: Keys,
    missing: int,
) -> None:
    """The id of each span in a table that has no spare offsets, or `missing`."""
    for first in range(0, starts.size, keys.size):
        for k in range(first, _prepare(slots, data, starts, stops, first, keys)):
            slot = slot_of(
                slots, text, offsets, keys[k - first], data, i64(starts[k]), i64(stops[k])
            )
            found = slots[slot] != 0 and slots[slot + 1] < np.uint64(offsets.size - 1)
            ids[k] = i64(slots[slot + 1]) if found else missing


@kernel
def _add(
    slots: Keys,
    text: Bytes,
    offsets: Positions,
    size: int,
    data: Bytes,
    starts: Ids,
    stops: Ids,
    ids: Ids,
    done: int,
    keys: Keys,
) -> tuple[int, int]:
    """Intern spans from `done` on until the table is full. Gives the new `done` and `size`."""
    for first in range(done, starts.size, keys.size):
        for k in range(first, _prepare(slots, data, starts, stops, first, keys)):
            key, start, stop = keys[k - first], i64(starts[k]), i64(stops[k])
            slot = slot_of(slots, text, offsets, key, data, start, stop)
            if slots[slot] == 0:
                used = offsets[size]
                if size + 1 == offsets.size or used + stop - start + _PADDING > text.size:
                    return k, size
                for i in range(0, stop - start, 8):
                    store_word(text, used + i, load_word(data, start + i))
                slots[slot], slots[slot + 1] = key, size
                size += 1
                offsets[size] = used + stop - start
            ids[k] = slots[slot + 1]
    return starts.size, size


@kernel
def _move(old: Keys, new: Keys) -> None:
    for source in range(0, old.size, 2):
        if old[source] != 0:
            slot = home_slot(new, old[source])
            while new[slot] != 0:
                slot = slot + 2 & new.size - 2
            new[slot], new[slot + 1] = old[source], old[source + 1]


class Interner:
    """An open-addressing table, at most half full, over one buffer of all its strings."""

    def __init__(self, expected: int = 0) -> None:
        capacity = 1 << max(expected, 16).bit_length()
        self.size = 0
        self.slots = np.zeros(4 * capacity, dtype=np.uint64)
        self.offsets = np.zeros(capacity + 1, dtype=np.int64)
        self.text = np.empty(8 * capacity, dtype=np.uint8)

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        interner = cls()
        interner.add_strings(strings)
        return interner

    def add(self, data: Bytes, starts: Integers, stops: Integers) -> Ids:
        """The id of each span of `data`, which has eight spare bytes at its end."""
        starts, stops = starts.astype(np.int32, copy=False), stops.astype(np.int32, copy=False)
        ids = np.empty(starts.size, dtype=np.int32)
        done, keys = 0, np.empty(BATCH, dtype=np.uint64)
        while True:
            table = self.slots, self.text, self.offsets, self.size
            done, self.size = _add(*table, data, starts, stops, ids, done, keys)
            if done == starts.size:
                return ids
            self._grow(int(stops[done] - starts[done]))

    def add_strings(self, strings: pl.Series | Iterable[str]) -> Ids:
        data, offsets = packed(strings)
        return self.add(data, offsets[:-1], offsets[1:])

    def merge(self, other: "Interner") -> Ids:
        """Take in another table's strings. Gives our id for each of its ids."""
        return self.add(other.text, other.offsets[: other.size], other.offsets[1 : other.size + 1])

    def strings(self) -> pl.Series:
        """The strings in the order of their ids."""
        parts = (
            self.offsets[k : min(k + _AT_ONCE, self.size) + 1]
            for k in range(0, self.size + 1, _AT_ONCE)
        )
        cut = [cut_text(self.text[own[0] : own[-1]].tobytes(), own - own[0]) for own in parts]
        return pl.concat(cut, rechunk=True)

    def string_list(self) -> list[str]:
        """`strings` for a few, where Polars would cost more than the work."""
        offsets = self.offsets[: self.size + 1].tolist()
        text = self.text[: offsets[-1]].tobytes()
        return [text[start:stop].decode() for start, stop in pairwise(offsets)]

    def _grow(self, next_length: int) -> None:
        if self.size + 1 == self.offsets.size:
            factor = 4 if self.size < 1 << 18 else 2
            old, self.slots = self.slots, np.zeros(factor * self.slots.size, dtype=np.uint64)
            _move(old, self.slots)
            self.offsets = np.pad(self.offsets, (0, (factor - 1) * self.size))
        else:
            spare = np.empty(self.text.size + next_length, dtype=np.uint8)
            self.text = np.concatenate([self.text, spare])
