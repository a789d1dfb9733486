"""Building a layer's positional index, by a counting sort."""

import numpy as np

from lexiscope.runtime.arrays import Ids, Integers, Positions, offsets_of
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.notes import progress

_BLOCK = 1 << 21


@kernel
def _place(ids: Ids, first: int, next_place: Positions, positions: Integers) -> None:
    for i in range(ids.size):
        positions[next_place[ids[i]]] = first + i
        next_place[ids[i]] += 1


def build_index(ids: Integers, n_types: int) -> tuple[Integers, Integers]:
    """The offsets and positions of a `PositionIndex`."""
    counts = np.zeros(n_types, dtype=np.int64)
    starts = range(0, ids.size, _BLOCK)
    positions = np.empty(ids.size, dtype=np.uint32 if ids.size < 2**32 else np.int64)
    with progress("Indexing", 2 * len(starts)) as advance:
        for start in starts:
            counts += np.bincount(ids[start : start + _BLOCK], minlength=n_types)
            advance(1)
        offsets = offsets_of(counts)
        next_place = offsets.copy()
        for start in starts:
            _place(ids[start : start + _BLOCK].astype(np.int32), start, next_place, positions)
            advance(1)
    return offsets.astype(positions.dtype), positions
