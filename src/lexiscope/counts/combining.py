"""Adding up the words of each part before any sorting, which a large corpus repays."""

import numpy as np

from lexiscope.runtime.arrays import Ids, Integers, Positions
from lexiscope.runtime.kernels import kernel


@kernel
def _combine(
    ids: Ids, edges: Positions, seen: Ids, terms: Ids, counts: Ids, sizes: Positions
) -> int:
    size = 0
    for part in range(sizes.size):
        first = size
        for i in range(edges[part], edges[part + 1]):
            slot = np.uint32(ids[np.uint64(i)] + 1)
            terms[np.uint64(size)] = ids[np.uint64(i)]
            size += (seen[slot] == 0) & (slot != 0)
            seen[slot] += 1
        for k in range(first, size):
            counts[k], seen[terms[k] + 1] = seen[terms[k] + 1], 0
        sizes[part] = size - first
    return size


def combined(ids: Ids, n_terms: int, edges: Positions) -> tuple[Ids, Integers, Positions]:
    """The distinct terms between each edge and the next, their counts, and how many they are."""
    terms, counts = np.empty((2, ids.size + 1), dtype=np.int32)
    sizes = np.empty(edges.size - 1, dtype=np.int64)
    size = _combine(ids, edges, np.zeros(n_terms + 1, np.int32), terms, counts, sizes)
    return terms[:size], counts[:size], sizes
