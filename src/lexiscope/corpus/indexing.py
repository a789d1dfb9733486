"""Building a layer's positional index, by a counting sort."""

import numpy as np

from lexiscope.runtime.arrays import Counts, Ids, Integers, Positions, offsets_of
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.notes import progress

_BLOCK = 1 << 18


@kernel
def _place(ids: Ids, first: int, next_place: Positions, positions: Integers) -> None:
    for i in range(ids.size):
        positions[next_place[ids[i]]] = first + i
        next_place[ids[i]] += 1


def count_ids(ids: Integers, n_types: int) -> Counts:
    """How often each id occurs. In blocks, as NumPy would first make a 64-bit copy of them all."""
    counts = np.zeros(n_types, dtype=np.int64)
    for start in range(0, ids.size, _BLOCK):
        np.add.at(counts, ids[start : start + _BLOCK], 1)
    return counts


def build_index(ids: Integers, n_types: int) -> tuple[Integers, Integers]:
    """The offsets and positions of a `PositionIndex`."""
    offsets = offsets_of(count_ids(ids, n_types))
    positions: Integers = np.empty(ids.size, dtype="u4" if ids.size < 2**32 else "i8")
    next_place = offsets.copy()
    with progress("Indexing", ids.size) as advance:
        for start in range(0, ids.size, _BLOCK):
            _place(ids[start : start + _BLOCK].astype(np.int32), start, next_place, positions)
            advance(_BLOCK)
    return offsets.astype(positions.dtype), positions
