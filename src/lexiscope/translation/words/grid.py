"""Every meeting of a source word and a target word in a pair, numbered once for all of training.

A pair of I and J words has I x J cells, and each cell holds the number of its *entry*, which is its
two words. EM is then array work on entries, with no look-up by key.

A *direction* explains one side's words by the other's: `FORWARD` the target's by the source's. Its
matrix for a pair has a row for each word explained and a column for each word that may explain it.
"""

from typing import NamedTuple

import numpy as np

from lexiscope.errors import InputError
from lexiscope.runtime.arrays import (
    Floats,
    Ids,
    Integers,
    Positions,
    Weights,
    blocks,
    offsets_of,
)
from lexiscope.runtime.kernels import kernel
from lexiscope.translation.bitext import Bitext

FORWARD, REVERSE = 0, 1
DIRECTIONS = ("forward", "reverse")
MOST_CELLS = 2_000_000_000
_BLOCK_CELLS = 1 << 17


def directions_for(symmetrize: str) -> tuple[int, ...]:
    return (DIRECTIONS.index(symmetrize),) if symmetrize in DIRECTIONS else (FORWARD, REVERSE)


@kernel
def _number(
    tokens: Positions,
    source: Ids,
    rows: Positions,
    pair_of: Positions,
    target: Ids,
    target_offsets: Positions,
    latest: Positions,
    cells: Integers,
    entry_sources: Ids,
    entry_targets: Ids,
) -> int:
    """The `tokens` come word by word, so a target word's `latest` entry is either this word's or
    an earlier word's, and no hash table is needed."""
    count, first, word = 0, 0, -1
    for token in tokens:
        if source[token] != word:
            first, word = count, source[token]
        others = target[target_offsets[pair_of[token]] : target_offsets[pair_of[token] + 1]]
        row = cells[rows[token] :]
        for j in range(others.size):
            other = np.uint32(others[j])
            is_new = latest[other] < first
            entry_sources[np.uint64(count)], entry_targets[np.uint64(count)] = word, other
            row[j] = latest[other] = count if is_new else latest[other]
            count += is_new
    return count


@kernel
def _transpose(values: Integers, rows: Positions, columns: Positions, out: Integers) -> None:
    at = 0
    for pair in range(rows.size):
        height, width = rows[pair], columns[pair]
        for i in range(height):
            for j in range(width):
                out[np.uint64(at + j * height + i)] = values[np.uint64(at + i * width + j)]
        at += height * width


@kernel
def gather(table: Weights, cells: Integers, out: Weights) -> None:
    for k in range(cells.size):
        out[k] = table[cells[k]]


@kernel
def add_to(counts: Floats, cells: Integers, amounts: Weights, least: float) -> None:
    for k in range(cells.size):
        if amounts[k] > least:
            counts[cells[k]] += amounts[k]


class Block(NamedTuple):
    """Some consecutive pairs. Each field has an item for each side, the source first."""

    pairs: slice
    cells: slice
    tokens: tuple[slice, slice]
    lengths: tuple[Positions, Positions]

    def shapes(self, direction: int) -> tuple[Positions, Positions]:
        """The rows and the columns of each pair's matrix."""
        return self.lengths[1 - direction], self.lengths[direction]

    def turned(self, values: Integers, direction: int) -> Integers:
        """One direction's matrices of any 4-byte values as the other's."""
        out = np.empty_like(values)
        _transpose(values.view(np.uint32), *self.shapes(direction), out.view(np.uint32))
        return out


class Grid:
    def __init__(self, bitext: Bitext) -> None:
        self.bitext, (source, target) = bitext, bitext
        lengths = source.lengths, target.lengths
        offsets = offsets_of(lengths[0] * lengths[1])
        if offsets[-1] > MOST_CELLS:
            raise InputError(
                f"these pairs have {offsets[-1]:,} possible links, and training takes up to "
                f"{MOST_CELLS:,}; train on a part with --save, and align them all with --model"
            )
        pair_of = source.sentence_of
        tokens = np.sort(source.ids.astype(np.int64) << 32 | np.arange(pair_of.size)) & 2**32 - 1
        self.cells = np.empty(offsets[-1], np.uint32)
        """In the matrices of `REVERSE`."""
        # Only the pages that are written to take memory.
        entries = [np.empty(offsets[-1] + 1, np.int32) for _ in bitext]
        count = _number(
            *(tokens, source.ids, offsets_of(lengths[1].take(pair_of)), pair_of),
            *(target.ids, target.offsets, np.full(target.words.len(), -1), self.cells, *entries),
        )
        self.entries: tuple[Ids, Ids] = entries[0][:count], entries[1][:count]
        self.blocks = [
            Block(
                slice(first, last),
                slice(offsets[first], offsets[last]),
                (slice(*source.offsets[[first, last]]), slice(*target.offsets[[first, last]])),
                (lengths[0][first:last], lengths[1][first:last]),
            )
            for first, last in blocks(offsets, _BLOCK_CELLS)
        ]

    def cells_of(self, block: Block, direction: int) -> Integers:
        cells = self.cells[block.cells]
        return cells if direction == REVERSE else block.turned(cells, REVERSE)
