"""Choosing and ordering the rows of a ranked table."""

import numpy as np

from lexiscope.errors import require_at_least
from lexiscope.runtime.arrays import Counts, Floats, Positions
from lexiscope.runtime.notes import log
from lexiscope.runtime.spill import computed
from lexiscope.runtime.threads import sort_in_place


def row_limit(top: int | None, available: int, noun: str) -> int:
    """How many rows `top` asks for, where 0 and None are all. Notes how many that leaves out."""
    require_at_least(0, top=top)
    if not top or top >= available:
        return available
    log.info("The first %s of %s %s; --top 0 gives all.", f"{top:,}", f"{available:,}", noun)
    return top


def by_falling_count(counts: Counts) -> Positions:
    """The rows from the highest count down. Equal counts stay in their order."""
    row_bits = counts.size.bit_length()
    highest = int(counts.max(initial=0))
    if highest.bit_length() + row_bits > 63:
        return _by_key(-counts.astype(np.float64), None)
    # Sorting plain integers is several times faster than a stable argsort.
    keys = computed(
        counts.size, np.int64, lambda part: (highest - counts[part]) << row_bits | _rows(part)
    )
    sort_in_place(keys)
    return np.bitwise_and(keys, (1 << row_bits) - 1, out=keys)


def by_falling_score(scores: Floats, counts: Counts, top: int | None = None) -> Positions:
    """The rows from the highest score down, then by count; or the `top` ones. Full ties stay in
    their order."""
    if top and top < scores.size // 4:
        lowered = computed(scores.size, np.float64, lambda part: -scores[part])
        lowered.partition(top - 1)
        if not np.isnan(least := -lowered[top - 1]):
            some = np.flatnonzero(scores >= least)
            return some[by_falling_score(scores[some], counts[some])[:top]]
    order = by_falling_count(counts)
    return _by_key(computed(order.size, np.float64, lambda part: -scores[order[part]]), order)[:top]


def _rows(part: slice) -> Positions:
    return np.arange(part.start, part.stop)


def _by_key(keys: Floats, rows: Positions | None) -> Positions:
    """A stable argsort that can run in a mapped file: complex numbers sort as pairs do."""
    pairs = computed(keys.size, np.complex128, lambda part: 1j * _rows(part))
    pairs.real = keys
    sort_in_place(pairs)
    places = computed(keys.size, np.int64, lambda part: pairs[part].imag)
    return places if rows is None else computed(keys.size, np.int64, lambda p: rows[places[p]])
