"""The shape of dependency trees: whether heads make one, and arcs that cross."""

import numpy as np

from lexiscope.corpus.heads import ROOT, UNKNOWN
from lexiscope.runtime.arrays import Mask, Positions, containing
from lexiscope.runtime.kernels import inline, kernel


def are_trees(heads: Positions, bounds: Positions) -> Mask:
    """For each sentence, whether it has one root and every word leads to it."""
    above = np.append(heads, [UNKNOWN, ROOT])  # so that either leads to itself
    for _ in range(int(np.diff(bounds).max(initial=0)).bit_length()):
        above = above[above]
    roots, strays = (
        np.bincount(containing(bounds, np.flatnonzero(mask)), minlength=bounds.size - 1)
        for mask in (heads == ROOT, above[:-2] != ROOT)
    )
    return (roots == 1) & (strays == 0)


@inline
def _crosses(heads: Positions, dependent: int) -> bool:
    """Whether a word between a dependent and its head is not below that head."""
    head = heads[dependent]
    for between in range(min(head, dependent) + 1, max(head, dependent)):
        while between != head and between != ROOT:
            between = heads[between]
        if between == ROOT:
            return True
    return False


@kernel
def _lift(heads: Positions, bounds: Positions) -> None:
    for sentence in range(bounds.size - 1):
        while True:
            chosen, shortest = -1, heads.size
            for at in range(bounds[sentence], bounds[sentence + 1]):
                if heads[at] != ROOT and abs(heads[at] - at) < shortest and _crosses(heads, at):
                    chosen, shortest = at, abs(heads[at] - at)
            if chosen < 0:
                break
            heads[chosen] = heads[heads[chosen]]


def projective(heads: Positions, bounds: Positions) -> Positions:
    """Trees in which no arcs cross: the shortest arc that does is lifted to the head's own head,
    again and again. Nivre and Nilsson (2005), "Pseudo-projective dependency parsing"."""
    lifted = heads.copy()
    _lift(lifted, bounds)
    return lifted
