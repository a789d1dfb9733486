"""Names for the array types in signatures, and small operations on offset arrays."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Ids = NDArray[np.int32]
type Positions = NDArray[np.int64]
type Counts = NDArray[np.int64]
type Keys = NDArray[np.uint64]
type Weights = NDArray[np.float32]
type Learned = NDArray[np.int8]
"""Weights once training is over, in whole steps."""
type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Integers = NDArray[Any]
"""Integers of whatever width their values need."""


def narrowest(largest: int) -> np.dtype[Any]:
    """The smallest unsigned type that holds 0 to `largest`."""
    return np.min_scalar_type(max(largest, 0))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view like a mapped array, so that one compiled kernel serves for both."""
    view = array.view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: Integers) -> Positions:
    """Where consecutive runs of these lengths start, with the total at the end.

    >>> offsets_of(np.array([2, 0, 3]))
    array([0, 2, 2, 5])
    """
    offsets = np.zeros(lengths.size + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Integers, stops: Integers) -> Positions:
    """All the ranges from `starts` to `stops`, one after another.

    >>> ranges(np.array([5, 0]), np.array([8, 2]))
    array([5, 6, 7, 0, 1])
    """
    lengths = stops.astype(np.int64) - starts.astype(np.int64)
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts.astype(np.int64) - offsets[:-1], lengths)


def run_offsets(values: NDArray[Any]) -> Positions:
    """Where each run of equal values starts, with the size at the end.

    >>> run_offsets(np.array([7, 7, 9]))
    array([0, 2, 3])
    """
    edges = np.ones(values.size + 1, dtype=np.bool_)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    return np.flatnonzero(edges)


def merged_offsets(first: Positions, second: Positions) -> Positions:
    """The distinct offsets of two offset arrays, in order."""
    both = np.sort(np.concatenate([first, second]), kind="stable")
    return both[run_offsets(both)[:-1]]


def run_sums(values: NDArray[Any], offsets: Integers) -> Floats:
    """The sum of each run of an offset array that starts at 0; an empty run gives 0."""
    sums = np.zeros(offsets.size - 1)
    for first, last in blocks(offsets, 1 << 16):  # widening all at once would leave the cache
        edges = offsets[first : last + 1].astype(np.int64)
        filled = np.flatnonzero(edges[1:] > edges[:-1])
        part = values[edges[0] : edges[-1]].astype(np.float64)
        sums[first + filled] = np.add.reduceat(part, edges[filled] - edges[0])
    return sums


def containing(offsets: Positions, positions: Integers) -> Positions:
    """For each position, the run (sentence, document) of an offset array that holds it."""
    are_many = np.ndim(positions) == 1 and len(positions) > 4 * offsets.size
    if are_many and (positions[1:] >= positions[:-1]).all():
        sizes = np.diff(positions.searchsorted(offsets), prepend=0, append=positions.size)
        return np.repeat(np.arange(-1, offsets.size), sizes)  # far fewer searches this way round
    return np.searchsorted(offsets, positions, side="right") - 1


def overlap(offsets: Integers, start: int, stop: int) -> tuple[Positions, Positions]:
    """The runs of an offset array that a range goes through, and their offsets cut to it.

    >>> overlap(np.array([0, 3, 4, 9, 10]), 3, 6)
    (array([1, 2]), array([3, 4, 6]))
    """
    first = bisect_right(offsets, start) - 1
    last = max(bisect_left(offsets, stop), first)
    return np.arange(first, last), offsets[first : last + 1].astype(np.int64).clip(start, stop)


def run_of_each(offsets: Integers, start: int, stop: int) -> Positions:
    """`containing`, for every position of a range."""
    runs, edges = overlap(offsets, start, stop)
    return np.repeat(runs, np.diff(edges))


def count_ids(ids: Integers, n_types: int) -> Counts:
    """How often each id occurs. In blocks, as NumPy would first make a 64-bit copy of them all."""
    counts = np.zeros(n_types, dtype=np.int64)
    for start in range(0, ids.size, 1 << 18):
        np.add.at(counts, ids[start : start + (1 << 18)], 1)
    return counts


def blocks(offsets: Positions, size: int) -> list[tuple[int, int]]:
    """Group the runs of an offset array into ranges of runs of about `size` items each.

    >>> blocks(np.array([0, 3, 4, 9, 10]), 4)
    [(0, 2), (2, 3), (3, 4)]
    """
    cuts = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    edges = sorted({0, *cuts.tolist(), offsets.size - 1})
    return list(pairwise(edges))
