"""Words that show which sentences go together: those spelt alike, and those that keep company."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Folding
from lexiscope.formulas.association import Contingency, log_likelihood
from lexiscope.runtime.arrays import Floats, Mask, Positions, containing, offsets_of, run_offsets
from lexiscope.translation.bitext import Bitext, unaccented
from lexiscope.translation.sentences.beads import MOST_CLUES, Path

_COGNATE_LETTERS, _STEM_LETTERS = 4, 5
_SURE, _LEAST_SHARED, _LEAST_G2 = 0.7, 3, 12.0
"""For the dictionary: a bead's probability, and two stems' beads and their association."""
_FIRST_RELIABILITY, _ITS_WEIGHT, _MOST_RELIABLE = 0.5, 3.0, 0.8
_NONE = -1


class Clues(NamedTuple):
    """One text's: each sentence has each of its clues once."""

    sentences: Positions
    clues: Positions


class Partners(NamedTuple):
    source: Clues
    target: Clues
    size: int

    @property
    def counts(self) -> Positions:
        """For each side, the sentences that have each clue."""
        return np.array([np.bincount(side.clues, minlength=self.size) for side in self[:2]])


def _distinct(groups: Positions, values: Positions) -> tuple[Positions, Positions]:
    keys = np.sort((groups << 32 | values)[values != _NONE])
    return np.divmod(keys[run_offsets(keys)[:-1]], 1 << 32)


class Vocabularies:
    """The two texts' words, by how they begin."""

    def __init__(self, texts: Bitext) -> None:
        self.texts, bare = texts, [unaccented(side.words) for side in texts]
        both = pl.concat(bare)
        # Simard, Foster and Isabelle (1992): cognates begin alike, and numbers are the same.
        starts = both.str.head(_COGNATE_LETTERS).str.replace_many({"k": "c", "z": "c", "y": "i"})
        cognates, kinds = Folding.of(both.zip_with(both.str.contains(r"\d"), starts))
        self.cognates, self.size = np.split(cognates.astype(np.int64), [bare[0].len()]), kinds.len()
        self.stems = [Folding.of(words.str.head(_STEM_LETTERS)).term_of_type for words in bare]

    def partners(self, path: Path | None = None) -> Partners:
        """Cognates; and given a first alignment, the words that its beads pair."""
        tables, size = [[own] for own in self.cognates], self.size
        if path is not None:
            paired = self._dictionary(path)
            for side, stems in enumerate(self.stems):
                clue_of_stem = np.full(stems.max() + 1, _NONE)
                clue_of_stem[paired[side]] = size + np.arange(paired[side].size)
                tables[side].append(clue_of_stem[stems])
            size += paired[0].size
        found = [
            _distinct(
                np.tile(text.sentence_of, len(own)), np.concatenate([t[text.ids] for t in own])
            )
            for text, own in zip(self.texts, tables, strict=True)
        ]
        counts = Partners(Clues(*found[0]), Clues(*found[1]), size).counts
        is_shared = counts.min(axis=0) > 0
        source, target = (_rarest(*own, is_shared, counts.sum(axis=0)) for own in found)
        return Partners(source, target, size)

    def _dictionary(self, path: Path) -> Positions:
        """Stems that share the likely beads far more than by chance, each with one partner, by
        Melamed's (1997) competitive linking."""
        from scipy.sparse import csr_array

        is_used = (np.diff(path.cells, axis=0).min(axis=1) > 0) & (path.probabilities > _SURE)
        matrices = []
        for side, (text, stems) in enumerate(zip(self.texts, self.stems, strict=True)):
            bead = containing(path.cells[:, side], text.sentence_of)
            own = stems.take(text.ids).astype(np.int64)
            rows, columns = _distinct(bead, np.where(is_used[bead], own, _NONE))
            kept = np.bincount(columns)[columns] >= _LEAST_SHARED
            ones, shape = np.ones(kept.sum(), np.int32), (is_used.size, stems.max() + 1)
            matrices.append(csr_array((ones, (rows[kept], columns[kept])), shape=shape))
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


def _rarest(sentences: Positions, clues: Positions, is_shared: Mask, counts: Positions) -> Clues:
    sentences, clues = sentences[is_shared[clues]], clues[is_shared[clues]]
    order = np.argsort(sentences << 32 | counts[clues], kind="stable")
    rank = np.arange(order.size) - offsets_of(np.bincount(sentences))[sentences]
    return Clues(sentences[rank < MOST_CLUES], clues[order][rank < MOST_CLUES])


def reliabilities(partners: Partners, sizes: list[Floats], path: Path | None) -> Floats:
    """For each side and clue, p: that a translation has the partner, and not by chance.

    It starts from how well the two counts match, and moves towards what a `path` shows.
    """
    counts = partners.counts
    first = _FIRST_RELIABILITY * counts.min(axis=0) / counts.clip(1)
    if path is None:
        return first
    beads = [containing(path.cells[:, k], own.sentences) for k, own in enumerate(partners[:2])]
    keys = [bead << 32 | own.clues for bead, own in zip(beads, partners[:2], strict=True)]
    found = []
    for side, own in enumerate(partners[:2]):
        other = np.diff(sizes[1 - side][path.cells[:, 1 - side]])[beads[side]]
        expected = other * counts[1 - side, own.clues] / sizes[1 - side][-1]
        chance, weights = expected / (1 + expected), path.probabilities[beads[side]] * (other > 0)
        is_met = np.isin(keys[side], keys[1 - side])
        met, tried = (
            np.bincount(own.clues, weights * (x - chance), partners.size) for x in (is_met, 1)
        )
        found.append((met + _ITS_WEIGHT * first[side]) / (tried + _ITS_WEIGHT))
    return np.clip(found, 0, _MOST_RELIABLE)


def anchors(partners: Partners) -> Positions:
    """Cells that the path probably passes: the longest rising chain of those sentences that share
    a rare clue, each text having it equally often."""
    counts = partners.counts
    is_rare = (counts[0] == counts[1]) & (counts[0] <= 3)
    sides = []
    for sentences, clues in partners[:2]:
        sides.append(sentences[is_rare[clues]][np.argsort(clues[is_rare[clues]], kind="stable")])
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
