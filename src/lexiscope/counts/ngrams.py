"""N-gram counts by part of the corpus, from one sort of packed integer keys.

A key holds an n-gram's term ids and then its part, so sorting brings each n-gram's tokens together
in alphabetical order, part by part. This needs no kernel, which keeps a word list from a stored
corpus free of Numba's start-up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.formulas.dispersion import PartCounts
from lexiscope.runtime.arrays import (
    Counts,
    Ids,
    Integers,
    Mask,
    Positions,
    containing,
    offsets_of,
    ranges,
    run_offsets,
)
from lexiscope.runtime.threads import run_all, sort_in_place

Keep = Callable[[Positions], Mask]
"""From where some n-grams start, to which of them count."""


@dataclass(frozen=True)
class NgramCounts:
    """The distinct n-grams, in the order of their terms."""

    columns: list[Ids]
    """The term at each place of each n-gram."""
    counts: Counts
    by_part: PartCounts

    def select(self, rows: Positions) -> "NgramCounts":
        starts, stops = self.by_part.offsets[rows], self.by_part.offsets[rows + 1]
        entries = ranges(starts, stops)
        parts, counts = self.by_part.parts.take(entries), self.by_part.counts.take(entries)
        by_part = PartCounts(offsets_of(stops - starts), parts, counts)
        return NgramCounts([column[rows] for column in self.columns], self.counts[rows], by_part)

    def regrouped(self, group_of_part: Positions) -> PartCounts:
        """The counts by groups of neighbouring parts."""
        if not group_of_part.any():
            rows = np.arange(self.counts.size + 1)
            return PartCounts(rows, np.zeros(self.counts.size, np.int64), self.counts)
        if group_of_part[-1] == group_of_part.size - 1 and np.diff(group_of_part).all():
            return self.by_part
        groups = group_of_part.take(self.by_part.parts)
        if np.diff(group_of_part).all():
            return self.by_part._replace(parts=groups)
        return self.regrouped_by(groups)

    def regrouped_by(self, groups: Positions) -> PartCounts:
        """The same, given the group of each entry."""
        opens = np.diff(groups, prepend=-1, append=-1) != 0
        opens[self.by_part.offsets] = True
        entries = np.flatnonzero(opens)
        counts = np.add.reduceat(self.by_part.counts, entries[:-1])
        offsets = np.searchsorted(entries, self.by_part.offsets)
        return PartCounts(offsets, groups[entries[:-1]], counts)


class _Prefixes(NamedTuple):
    """The first few terms of every n-gram as one id, for n-grams too long for a key."""

    columns: list[Ids]
    ids_by_block: list[Integers]

    @property
    def bits(self) -> int:
        return self.columns[0].size.bit_length() if self.columns else 0


def ngram_starts(terms: Terms, n: int, start: int, stop: int) -> tuple[Ids, Positions]:
    """The ids from `start` on, and which of them before `stop` begin an n-gram.

    An n-gram has no masked token and no sentence end inside it.
    """
    ids = terms.at(slice(start, stop + n - 1))
    counted = ids != MASKED
    begins = counted[: max(ids.size - n + 1, 0)].copy()
    if n > 1:
        sentences = terms.corpus.sentence_offsets
        first, last = np.searchsorted(sentences, [start, start + ids.size])
        counted[sentences[first:last] - start] = False
        for place in range(1, n):
            if not np.logical_and(begins, counted[place : place + begins.size], out=begins).any():
                break
    return ids, np.flatnonzero(begins)


def count_ngrams(
    terms: Terms, n: int, part_offsets: Positions, keep: Keep | None = None
) -> NgramCounts:
    """Count the n-grams in each part, or those to `keep`. One is in the part of its first token."""
    if terms.corpus.n_tokens == 0 or (n > 1 and n > np.diff(terms.corpus.sentence_offsets).max()):
        none = np.zeros(0, dtype=np.int64)
        return NgramCounts([none.astype(np.int32)], none, PartCounts(offsets_of(none), none, none))
    packer = _Packer(terms, n, part_offsets, keep)
    while not packer.fits():
        packer.shorten()
    keys = np.concatenate(packer.keys(n, with_part=True))
    grams, counts, by_part = tally(keys, packer.part_bits)
    return NgramCounts(packer.unpack(grams, n), counts, by_part)


def tally(keys: Integers, part_bits: int) -> tuple[Integers, Counts, PartCounts]:
    """The distinct items of keys that end in a part, with their counts. Sorts the keys in place."""
    sort_in_place(keys)
    entry_offsets = run_offsets(keys)
    entries = keys.take(entry_offsets[:-1])
    items = entries >> part_bits
    offsets = run_offsets(items)
    parts = np.bitwise_and(entries, (1 << part_bits) - 1, out=entries).astype(np.int64)
    counts = np.diff(entry_offsets.take(offsets))
    return items.take(offsets[:-1]), counts, PartCounts(offsets, parts, np.diff(entry_offsets))


def count_hits(hits: list[Positions], part_offsets: Positions) -> NgramCounts:
    """Counts by part for several queries, as if each that has a hit were a unigram."""
    bits = part_offsets.size.bit_length()
    keys = [k << bits | containing(part_offsets, starts) for k, starts in enumerate(hits)]
    queries, counts, by_part = tally(np.concatenate(keys), bits)
    return NgramCounts([queries.astype(np.int32)], counts, by_part)


class _Packer:
    """Turns n-grams into keys and back."""

    def __init__(self, terms: Terms, n: int, part_offsets: Positions, keep: Keep | None) -> None:
        self.terms, self.n, self.part_offsets, self.keep = terms, n, part_offsets, keep
        self.term_bits = terms.size.bit_length()
        self.part_bits = (part_offsets.size - 2).bit_length()
        self.prefixes = _Prefixes([], [])

    def _bits(self, length: int) -> int:
        return self.prefixes.bits + (length - len(self.prefixes.columns)) * self.term_bits

    def fits(self) -> bool:
        return self._bits(self.n) + self.part_bits <= 64

    def shorten(self) -> None:
        """Number the distinct prefixes that are as long as a key can hold."""
        room = (64 - self.prefixes.bits) // self.term_bits
        length = min(self.n, len(self.prefixes.columns) + room)
        by_block = self.keys(length, with_part=False)
        distinct, ids = np.unique(np.concatenate(by_block), return_inverse=True)
        cuts = np.cumsum([keys.size for keys in by_block])[:-1]
        self.prefixes = _Prefixes(self.unpack(distinct, length), np.split(ids, cuts))

    def keys(self, length: int, *, with_part: bool) -> list[Integers]:
        """For each block, the key of the first `length` terms of each of its n-grams."""
        key_type = np.dtype("u4" if self._bits(length) + self.part_bits <= 32 else "u8")

        def pack(start: int) -> Integers:
            ids, begins = ngram_starts(self.terms, self.n, start, start + BLOCK_TOKENS)
            begins = begins.compress(self.keep(start + begins)) if self.keep else begins
            if done := len(self.prefixes.columns):
                keys = self.prefixes.ids_by_block[start // BLOCK_TOKENS].astype(key_type)
            else:
                keys, done = ids.take(begins).astype(key_type), 1
            for place in range(done, length):
                keys <<= self.term_bits
                keys |= ids[place:].take(begins).view(np.uint32)
            if with_part and self.part_bits:
                first, last = containing(self.part_offsets, np.array([start, start + ids.size - 1]))
                edges = np.searchsorted(begins, self.part_offsets[first : last + 2] - start)
                keys <<= self.part_bits
                keys |= np.repeat(np.arange(first, last + 1, dtype=key_type), np.diff(edges))
            return keys

        return run_all(pack, range(0, self.terms.corpus.n_tokens, BLOCK_TOKENS), "Counting")

    def unpack(self, keys: Integers, length: int) -> list[Ids]:
        columns: list[Ids] = []
        for _ in range(length - len(self.prefixes.columns)):
            columns.insert(0, (keys & (1 << self.term_bits) - 1).astype(np.int32))
            keys = keys >> self.term_bits
        return [column[keys] for column in self.prefixes.columns] + columns
