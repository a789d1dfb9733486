"""From the posteriors of one or two directions to one set of links."""

from collections.abc import Mapping

import numpy as np

from lexiscope.runtime.arrays import Bytes, Ids, Positions, Weights, containing, offsets_of
from lexiscope.runtime.kernels import kernel
from lexiscope.translation.bitext import LONGEST, Links
from lexiscope.translation.words.grid import FORWARD, REVERSE, Block

_BOTH, _CHOSEN = 3, 4
"""A link's mark is 1 from the forward direction plus 2 from the reverse, until growing takes it."""
_LEAST_MARKS = {"intersection": _BOTH, "grow-diag": _CHOSEN, "grow-diag-final-and": _CHOSEN}


@kernel
def _mark_best(
    values: Weights, empty: Weights, rows: Positions, columns: Positions, marks: Ids
) -> None:
    """Mark each word's likeliest link, unless the empty word is likelier. Of equals, as a repeated
    word's are in Model 1, the nearest to the diagonal wins."""
    at, word = 0, 0
    for pair in range(rows.size):
        height, width = rows[pair], columns[pair]
        for j in range(height):
            best, most, diagonal = -1, empty[word], (j + 0.5) * width / height - 0.5
            for i in range(width):
                value = values[at + i]
                if value > most or (
                    value == most and (best < 0 or abs(i - diagonal) < abs(best - diagonal))
                ):
                    best, most = i, value
            if best >= 0:
                marks[at + best] = 1
            at, word = at + width, word + 1


@kernel
def _grow(marks: Ids, rows: Positions, columns: Positions, final: bool, linked: Bytes) -> None:
    """Koehn, Och and Marcu (2003): start from the links of both directions, and add those of
    either that touch a chosen link and have a word without one; at the `final` step, any whose
    two words are both without."""
    at = 0
    for pair in range(rows.size):
        height, width, cells = rows[pair], columns[pair], marks[at:]
        for k in range(max(height, width)):
            linked[0, k] = linked[1, k] = 0
        step = 0  # 0 takes the intersection, 1 grows until nothing changes, 2 and 3 are final
        while step < (4 if final else 2):
            has_grown = False
            for i in range(height):
                for j in range(width):
                    mark = cells[i * width + j]
                    if mark == 0 or mark >= _CHOSEN:
                        continue
                    takes = mark == _BOTH
                    if step == 1 and not (linked[0, i] and linked[1, j]):
                        for near_i in range(max(i - 1, 0), min(i + 2, height)):
                            for near_j in range(max(j - 1, 0), min(j + 2, width)):
                                takes |= cells[near_i * width + near_j] >= _CHOSEN
                    elif step > 1:
                        takes = mark == step - 1 and not (linked[0, i] or linked[1, j])
                    if takes:
                        cells[i * width + j], linked[0, i], linked[1, j] = _CHOSEN, 1, 1
                        has_grown = True
            step += step != 1 or not has_grown
        at += height * width


def links_of(
    block: Block, posteriors: Mapping[int, tuple[Weights, Weights]], way: str, threshold: float
) -> Links:
    """`posteriors` has each direction's matrices and its probabilities of the empty word."""
    if way == "posterior":
        forward = block.turned(posteriors[FORWARD][0], FORWARD)
        chosen = forward + posteriors[REVERSE][0] > 2 * threshold
    else:
        marks = np.zeros(block.cells.stop - block.cells.start, np.int32)
        for direction, (values, empty) in posteriors.items():
            best = np.zeros_like(marks)
            _mark_best(values, empty, *block.shapes(direction), best)
            marks += block.turned(best, FORWARD) if direction == FORWARD else 2 * best
        if way.startswith("grow"):
            _grow(marks, *block.lengths, "final" in way, np.empty((2, LONGEST), np.uint8))
        chosen = marks >= _LEAST_MARKS.get(way, 1)
    cells, offsets = np.flatnonzero(chosen), offsets_of(block.lengths[0] * block.lengths[1])
    pair = containing(offsets, cells)
    places = np.divmod(cells - offsets[pair], block.lengths[1][pair])
    return Links(*np.array([pair + block.pairs.start, *places], dtype=np.int32))
