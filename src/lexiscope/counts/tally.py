"""Counting rows of integers by sorting them: in memory, through the disk, or on a cluster.

A row is an n-gram's terms and then its part of the corpus, packed into a key. Stretches of the
corpus become sorted runs of keys. The keys are then cut into ranges, and each range is merged from
all the runs, counted and digested on its own, so that the counts are never all in one place. This
needs no kernel, which keeps a word list from a stored corpus free of Numba's start-up.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lexiscope.formulas.dispersion import PartCounts
from lexiscope.runtime.arrays import (
    Counts,
    Ids,
    Integers,
    Positions,
    offsets_of,
    ranges,
    run_offsets,
)
from lexiscope.runtime.cluster import cluster_threads, spread
from lexiscope.runtime.memory import current_budget
from lexiscope.runtime.notes import progress
from lexiscope.runtime.spill import allocate, fits, joined_columns, parked
from lexiscope.runtime.threads import sort_in_place, stream, thread_count

_PIECE_ROWS, _SAMPLE_EVERY = 1 << 18, 1 << 9
_WIDE_RUN_ROWS = 1 << 20
"""Keys of several words are sorted indirectly, which is fast only while they are in the cache."""
_MOST_RUNS = 200
"""On one machine. Each run that is spilled keeps a file open."""


@dataclass(frozen=True)
class NgramCounts:
    """Distinct n-grams, in the order of their terms."""

    columns: list[Ids]
    """The term at each place of each n-gram."""
    counts: Counts
    by_part: PartCounts

    @classmethod
    def joined(cls, pieces: Iterable["NgramCounts"]) -> "NgramCounts":
        *columns, counts, sizes, parts, cells = joined_columns(
            [*piece.columns, piece.counts, np.diff(piece.by_part.offsets), *piece.by_part[1:]]
            for piece in pieces
        )
        return cls(columns, counts, PartCounts(offsets_of(sizes), parts, cells))

    def select(self, rows: Positions) -> "NgramCounts":
        """Some rows, in ascending order."""
        if rows.size == self.counts.size:
            return self
        starts, stops = self.by_part.offsets[rows], self.by_part.offsets[rows + 1]
        entries = ranges(starts, stops)
        parts, counts = self.by_part.parts.take(entries), self.by_part.counts.take(entries)
        by_part = PartCounts(offsets_of(stops - starts), parts, counts)
        return NgramCounts([column[rows] for column in self.columns], self.counts[rows], by_part)

    def margin(self, place: int) -> tuple[Integers, Counts]:
        """The distinct terms at one place, and the total count of each."""
        terms, counts = self.columns[place], self.counts
        if place:
            bits = int(counts.max(initial=0)).bit_length()
            keys = np.sort(terms.astype(np.int64) << bits | counts)
            terms, counts = keys >> bits, keys & (1 << bits) - 1
        starts = run_offsets(terms)[:-1]
        return terms.take(starts), np.add.reduceat(counts, starts)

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


def tally(keys: Integers, part_bits: int) -> tuple[Integers, Counts, PartCounts]:
    """The distinct items of keys that end in a part, with their counts. Sorts the keys in place."""
    sort_in_place(keys)
    return _tally_sorted(keys, part_bits)


def _tally_sorted(
    keys: Integers, part_bits: int, weight_bits: int = 0
) -> tuple[Integers, Counts, PartCounts]:
    if weight_bits:
        totals = offsets_of((keys & (1 << weight_bits) - 1).astype(np.int64))
        keys, part_bits = keys >> weight_bits, part_bits - weight_bits
    entry_offsets = run_offsets(keys)
    entries = keys.take(entry_offsets[:-1])
    items = entries >> part_bits
    offsets = run_offsets(items)
    parts = np.bitwise_and(entries, (1 << part_bits) - 1, out=entries).astype(np.int64)
    entry_offsets = totals.take(entry_offsets) if weight_bits else entry_offsets
    counts = np.diff(entry_offsets.take(offsets))
    return items.take(offsets[:-1]), counts, PartCounts(offsets, parts, np.diff(entry_offsets))


class _Layout:
    """How a row is packed: into 64 bits, and what is left into further words of 32."""

    def __init__(self, rows: "Rows") -> None:
        self.weight_bits = rows.weight_bits
        self.part_bits = max(rows.n_parts - 1, 0).bit_length() + rows.weight_bits
        self.words: list[list[int]] = [[]]
        """The widths of the fields in each word."""
        for width in [rows.n_terms.bit_length()] * rows.n + [self.part_bits]:
            if sum(self.words[-1]) + width > (64 if len(self.words) == 1 else 32):
                self.words.append([])
            self.words[-1].append(width)
        self.types = [np.dtype("u4" if sum(word) <= 32 else "u8") for word in self.words]

    def pack(self, columns: Sequence[Integers]) -> list[Integers]:
        rest, packed = iter(columns), []
        for widths, dtype in zip(self.words, self.types, strict=True):
            keys = next(rest).astype(dtype)
            for width, column in zip(widths[1:], rest, strict=False):
                keys <<= width
                np.bitwise_or(keys, column, out=keys, dtype=dtype, casting="unsafe")
            packed.append(keys)
        return packed

    def counted(self, words: list[Integers], *, is_sorted: bool) -> NgramCounts:
        """Longer keys are shortened from the front: a number stands for each distinct prefix."""
        keys, prefixes = words[0], []
        for word, widths in zip(words[1:], self.words[1:], strict=True):
            distinct, numbers = np.unique(keys, return_inverse=True)
            prefixes.append(distinct)
            keys, is_sorted = numbers.view(np.uint64) << sum(widths) | word, False
        if not is_sorted:
            keys.sort()
        items, counts, by_part = _tally_sorted(keys, self.part_bits, self.weight_bits)
        columns: list[Ids] = []
        for widths in reversed([*self.words[:-1], self.words[-1][:-1]]):
            for width in widths:
                columns.insert(0, (items & (1 << width) - 1).astype(np.int32))
                items = items >> width
            items = prefixes.pop().take(items) if prefixes else items
        return NgramCounts(columns, counts, by_part)


class Rows(NamedTuple):
    """What there is to count."""

    of_block: Callable[[Any], Iterable[list[Integers]]]
    """A block's rows, in one batch or several: a column for each term, and one for the part."""
    blocks: Sequence[Any]
    per_block: int
    """About how many rows a block has at most."""
    n: int
    n_terms: int
    n_parts: int
    weight_bits: int = 0
    """If a row stands for several, so many bits after its part say for how many."""


class _Run(NamedTuple):
    words: list[Integers]
    sample: Integers


def _sorted_run(rows: Rows, layout: _Layout, is_alone: bool, blocks: Sequence[Any]) -> _Run:
    def batches() -> Iterator[list[Integers]]:
        for some in stream(lambda block: list(map(layout.pack, rows.of_block(block))), blocks):
            yield from some
        yield [np.zeros(0, dtype) for dtype in layout.types]

    words = joined_columns(batches())
    if len(words) == 1:
        sort_in_place(words[0])
    else:
        order = np.argsort(words[0])
        words = [word.take(order) for word in words]
    sample = words[0][::_SAMPLE_EVERY].copy()
    return _Run(words if is_alone else list(map(parked, words)), sample)


def _stretches(rows: Rows, layout: _Layout) -> list[Sequence[Any]]:
    """The blocks of each run. One run is best, as several must be sorted again to merge them."""
    size = len(rows.blocks)
    block_bytes = rows.per_block * sum(dtype.itemsize for dtype in layout.types)
    if workers := cluster_threads():
        each = min(-(-size // (2 * workers)), current_budget().for_arrays // (8 * block_bytes))
    elif len(layout.words) == 1 and fits(size * block_bytes):
        each = size
    else:
        each = current_budget().for_arrays // (8 * thread_count() * block_bytes)
        each = min(each, _WIDE_RUN_ROWS // rows.per_block) if len(layout.words) > 1 else each
        each = max(each, -(-size // _MOST_RUNS))
    each = max(each, 1)
    return [rows.blocks[start : start + each] for start in range(0, max(size, 1), each)]


def digested[Digest](rows: Rows, digest: Callable[[NgramCounts], Digest]) -> Iterator[Digest]:
    """Count the rows, and give the digest of each range of n-grams in order; at least one."""
    layout = _Layout(rows)
    stretches, runs = _stretches(rows, layout), []
    with progress("Counting", len(stretches)) as advance:
        for run in spread(partial(_sorted_run, rows, layout, len(stretches) == 1), stretches):
            runs.append(run)
            advance(1)
    # A digest may look at every part, so a piece has more rows than there are parts.
    step = max(_PIECE_ROWS * (16 if cluster_threads() else 1), rows.n_parts) // _SAMPLE_EVERY
    cuts = np.sort(np.concatenate([run.sample for run in runs]))[step::step]
    if len(layout.words) == 1:
        cuts = cuts >> layout.part_bits << layout.part_bits
    bounds = list(pairwise([None, *np.unique(cuts), None]))
    work = partial(_digest_range, [run.words for run in runs], layout, digest)
    with progress("Merging", len(bounds)) as advance:
        for result in spread(work, bounds):
            yield result
            advance(1)


def _digest_range[Digest](
    runs: list[list[Integers]],
    layout: _Layout,
    digest: Callable[[NgramCounts], Digest],
    bounds: tuple[Any, Any],
) -> Digest:
    slices = []
    for words in runs:
        start, stop = (None if key is None else words[0].searchsorted(key) for key in bounds)
        slices.append([word[start:stop] for word in words])
    if len(slices) == 1:
        return digest(layout.counted(slices[0], is_sorted=True))
    size = sum(words[0].size for words in slices)
    merged = [
        np.concatenate(parts, out=allocate(size, parts[0].dtype, at_random=True))
        for parts in zip(*slices, strict=True)
    ]
    return digest(layout.counted(merged, is_sorted=False))
