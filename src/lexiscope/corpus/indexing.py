"""Building a layer's positional index: a counting sort of each stretch, and a merge by type."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Ids, Integers, Positions, blocks, count_ids, offsets_of
from lexiscope.runtime.cluster import spread
from lexiscope.runtime.kernels import i64, kernel
from lexiscope.runtime.memory import current_budget
from lexiscope.runtime.notes import progress
from lexiscope.runtime.spill import allocate, fits, joined, parked

_BLOCK = 1 << 18
_STRETCH, _MOST_STRETCHES = 1 << 24, 100
NARROW_POSITIONS = 2**32
"""Below so many tokens, a position is stored in four bytes."""


@kernel
def _place(ids: Ids, first: int, next_place: Positions, positions: Integers) -> None:
    for i in range(ids.size):
        positions[next_place[ids[i]]] = first + i
        next_place[ids[i]] += 1


@kernel
def _deal(
    types: Positions, offsets: Positions, run: Integers, next_place: Positions, positions: Integers
) -> None:
    for k in range(types.size):
        start, size, place = offsets[k], offsets[k + 1] - offsets[k], i64(next_place[types[k]])
        for i in range(size):
            positions[np.uint64(place + i)] = run[np.uint64(start + i)]
        next_place[types[k]] += size


def position_type(n_tokens: int) -> np.dtype[np.generic]:
    return np.dtype("u4" if n_tokens < NARROW_POSITIONS else "i8")


class _Run(NamedTuple):
    """The index of one stretch, for the types that it has."""

    types: Positions
    offsets: Positions
    positions: Integers


def _sorted(ids: Integers, n_types: int, start: int, stop: int) -> tuple[Positions, Integers]:
    offsets = offsets_of(count_ids(ids[start:stop], n_types))
    positions = allocate(offsets[-1], position_type(ids.size), at_random=True)
    next_place = offsets.copy()
    for first in range(start, start + positions.size, _BLOCK):
        _place(
            ids[first : min(first + _BLOCK, stop)].astype(np.int32), first, next_place, positions
        )
    return offsets, positions


def _run(ids: Integers, n_types: int, size: int, start: int) -> _Run:
    offsets, positions = _sorted(ids, n_types, start, start + size)
    types = np.flatnonzero(offsets[1:] != offsets[:-1])
    return _Run(*map(parked, (types, np.append(offsets[types], positions.size), positions)))


def _merged(runs: list[_Run], offsets: Positions, types: tuple[int, int]) -> Integers:
    first, last = types
    next_place = offsets[first:last] - offsets[first]
    positions = allocate(offsets[last] - offsets[first], runs[0].positions.dtype, at_random=True)
    for run in runs:
        start, stop = np.searchsorted(run.types, types)
        own = run.types[start:stop] - first, run.offsets[start : stop + 1]
        _deal(*own, run.positions, next_place, positions)
    return positions


def build_index(ids: Integers, n_types: int) -> tuple[Integers, Integers]:
    """The offsets and positions of a `PositionIndex`."""
    dtype = position_type(ids.size)
    if ids.size <= 16 * _STRETCH and fits(ids.size * dtype.itemsize, at_random=True):
        offsets, positions = _sorted(ids, n_types, 0, ids.size)
        return offsets.astype(dtype), positions
    size = max(min(_STRETCH, current_budget().for_arrays // 64), -(-ids.size // _MOST_STRETCHES))
    counts, runs = np.zeros(n_types, dtype=np.int64), []
    with progress("Indexing", ids.size) as advance:
        for run in spread(partial(_run, ids, n_types, size), range(0, ids.size, size)):
            counts[run.types] += np.diff(run.offsets)
            runs.append(run)
            advance(run.positions.size)
    offsets = offsets_of(counts)
    merged = spread(partial(_merged, runs, offsets), blocks(offsets, max(size // 4, 1)))
    return offsets.astype(dtype), joined(merged, dtype)
