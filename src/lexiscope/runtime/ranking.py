"""Choosing and ordering the rows of a ranked table."""

import numpy as np

from lexiscope.errors import require_at_least
from lexiscope.runtime.arrays import Counts, Floats, Positions
from lexiscope.runtime.notes import log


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
        return np.argsort(-counts, kind="stable")
    # Sorting plain integers is several times faster than a stable argsort.
    keys = np.sort((highest - counts) << row_bits | np.arange(counts.size))
    return keys & (1 << row_bits) - 1


def by_falling_score(scores: Floats, counts: Counts) -> Positions:
    """The rows from the highest score down, then by count. Full ties stay in their order."""
    order = by_falling_count(counts)
    return order[np.argsort(-scores[order], kind="stable")]
