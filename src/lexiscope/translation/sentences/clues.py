"""Words that show which sentences go together: those spelt alike, and those that keep company."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from lexiscope.corpus.layer import Folding
from lexiscope.formulas.association import Contingency, log_likelihood
from lexiscope.runtime.arrays import Counts, Floats, Ids, Integers, Positions, ranges
from lexiscope.runtime.kernels import kernel
from lexiscope.text.normalizing import unaccented
from lexiscope.translation.bitext import Bitext
from lexiscope.translation.sentences.beads import MOST_CLUES, Path

_COGNATE_LETTERS, _STEM_LETTERS = 4, 5
_SURE, _LEAST_SHARED, _LEAST_G2 = 0.7, 3, 12.0
"""For the dictionary: a bead's probability, and two stems' beads and their association."""
_FIRST_RELIABILITY, _ITS_WEIGHT, _MOST_RELIABLE = 0.5, 3.0, 0.8
_NONE = -1


class Partners(NamedTuple):
    """For each text, a matrix of its sentences by the clues that both texts have."""

    sides: list[csr_array]
    counts: Counts
    """For each side, the sentences that have each clue."""


def _presence(columns: Integers, offsets: Integers, width: int) -> csr_array:
    """A row for each run of `columns`. Products of such matrices have each cell once."""
    parts = columns.astype(np.int32, copy=False), offsets.astype(np.int32, copy=False)
    return csr_array((np.ones(columns.size, np.bool_), *parts), shape=(offsets.size - 1, width))


def _mapping(columns: Integers, width: int) -> csr_array:
    """A row for each item, with its one column, or with none for `_NONE`."""
    has_one = columns != _NONE
    return _presence(columns[has_one], np.append(0, np.cumsum(has_one)), width)


def _column_counts(matrices: list[csr_array]) -> Counts:
    return np.array([np.bincount(own.indices, minlength=own.shape[1]) for own in matrices])


class Vocabularies:
    """The two texts' words, by how they begin."""

    def __init__(self, texts: Bitext) -> None:
        self.texts, bare = texts, [unaccented(side.words) for side in texts]
        both = pl.concat(bare)
        # Simard, Foster and Isabelle (1992): cognates begin alike, and numbers are the same.
        starts = both.str.head(_COGNATE_LETTERS).str.replace_many({"k": "c", "z": "c", "y": "i"})
        cognates, kinds = Folding.of(both.zip_with(both.str.contains(r"\d"), starts))
        self.cognates, self.size = np.split(cognates, [bare[0].len()]), kinds.len()
        self.stems = [Folding.of(words.str.head(_STEM_LETTERS)).term_of_type for words in bare]

    def partners(self, path: Path | None = None) -> Partners:
        """Cognates; and given a first alignment, the words that its beads pair. A sentence keeps
        its `MOST_CLUES` rarest."""
        paired = np.zeros((2, 0), np.int64) if path is None else self._dictionary(path)
        sides = []
        for side, (text, stems) in enumerate(zip(self.texts, self.stems, strict=True)):
            entry_of_stem = np.full(stems.max() + 1, _NONE)
            entry_of_stem[paired[side]] = np.arange(paired.shape[1])
            cognates = _mapping(self.cognates[side], self.size)
            entries = _mapping(entry_of_stem[stems], paired.shape[1])
            words = _presence(text.ids, text.offsets, stems.size)
            sides.append(words @ hstack([cognates, entries], format="csr"))
        counts = _column_counts(sides)
        shared = np.flatnonzero(counts.min(axis=0))
        rarest_first = shared[np.argsort(counts.sum(axis=0)[shared], kind="stable")]
        sides = [_first_columns(own[:, rarest_first]) for own in sides]
        return Partners(sides, _column_counts(sides))

    def _dictionary(self, path: Path) -> Positions:
        """Stems that share the likely beads far more than by chance, each with one partner, by
        Melamed's (1997) competitive linking."""
        is_used = (np.diff(path.cells, axis=0).min(axis=1) > 0) & (path.probabilities > _SURE)
        matrices = []
        for side, (text, stems) in enumerate(zip(self.texts, self.stems, strict=True)):
            words = _presence(text.ids, text.offsets[path.cells[:, side]], stems.size)
            matrices.append(
                (words[is_used] @ _mapping(stems, int(stems.max()) + 1)).astype(np.int32)
            )
        both = (matrices[0].T @ matrices[1]).tocoo()
        often = np.flatnonzero(both.data >= _LEAST_SHARED)
        places, shared = np.array([own[often] for own in both.coords]), both.data[often]
        margins = [own.sum(axis=0)[where] for own, where in zip(matrices, places, strict=True)]
        close = np.flatnonzero(10 * shared >= margins[0] + margins[1])
        table = Contingency.of(shared[close], margins[0][close], margins[1][close], is_used.sum())
        scores = log_likelihood(table)
        ranked = close[np.argsort(-scores, kind="stable")][: np.count_nonzero(scores > _LEAST_G2)]
        forward, taken = dict[int, int](), set[int]()
        for source, target in places[:, ranked].T.tolist():
            if source not in forward and target not in taken:
                forward[source] = target
                taken.add(target)
        paired = np.array([list(forward), list(forward.values())], dtype=np.int64)
        cognates = [np.zeros(stems.max() + 1, np.int64) for stems in self.stems]
        for own, stems, kinds in zip(cognates, self.stems, self.cognates, strict=True):
            own[stems] = kinds
        return paired[:, cognates[0][paired[0]] != cognates[1][paired[1]]]


def _first_columns(matrix: csr_array) -> csr_array:
    matrix.sort_indices()
    stops = matrix.indptr[1:]
    matrix.data[ranges(np.minimum(matrix.indptr[:-1] + MOST_CLUES, stops), stops)] = False
    matrix.eliminate_zeros()
    return matrix


@kernel
def _tally(
    clues: Ids,
    offsets: Ids,
    others: Ids,
    other_offsets: Ids,
    weights: Floats,
    shares: Floats,
    counts: Counts,
    latest: Positions,
    met: Floats,
    tried: Floats,
) -> None:
    """Bead by bead, how often each clue met its partner beyond chance, and how often it could.

    A bead has a share of the other text, in which the partners occur `counts` times.
    """
    for bead in range(weights.size):
        for clue in others[other_offsets[bead] : other_offsets[bead + 1]]:
            latest[clue] = bead
        for clue in clues[offsets[bead] : offsets[bead + 1]]:
            expected = shares[bead] * counts[clue]
            chance = expected / (1 + expected)
            met[clue] += weights[bead] * ((latest[clue] == bead) - chance)
            tried[clue] += weights[bead] * (1 - chance)


def reliabilities(partners: Partners, sizes: list[Floats], path: Path | None) -> Floats:
    """For each side and clue, p: that a translation has the partner, and not by chance.

    It starts from how well the two counts match, and moves towards what a `path` shows.
    """
    counts = partners.counts
    first = _FIRST_RELIABILITY * counts.min(axis=0) / counts.clip(1)
    if path is None:
        return first
    beads = [(own.indices, own.indptr[path.cells[:, k]]) for k, own in enumerate(partners.sides)]
    met, tried = np.zeros((2, *counts.shape))
    for side, other in ((0, 1), (1, 0)):
        shares = np.diff(sizes[other][path.cells[:, other]]) / sizes[other][-1]
        weights, latest = path.probabilities * (shares > 0), np.full(counts.shape[1], _NONE)
        out = met[side], tried[side]
        _tally(*beads[side], *beads[other], weights, shares, counts[other], latest, *out)
    return ((met + _ITS_WEIGHT * first) / (tried + _ITS_WEIGHT)).clip(0, _MOST_RELIABLE)


def anchors(partners: Partners) -> Positions:
    """Cells that the path probably passes: the longest rising chain of those sentences that share
    a rare clue, each text having it equally often."""
    counts = partners.counts
    rare = np.flatnonzero((counts[0] == counts[1]) & (counts[0] <= 3))
    sides = [own[:, rare].tocsc().indices.astype(np.int64) for own in partners.sides]
    points = np.column_stack(sides)[np.lexsort((-sides[1], sides[0]))]
    ends, last, before = list[int](), list[int](), list[int]()
    for number, column in enumerate(points[:, 1].tolist()):
        length = bisect_left(ends, column)
        ends[length : length + 1], last[length : length + 1] = [column], [number]
        before.append(last[length - 1] if length else _NONE)
    chain = last[-1:]
    while chain and before[chain[-1]] != _NONE:
        chain.append(before[chain[-1]])
    return points[chain[::-1]]
