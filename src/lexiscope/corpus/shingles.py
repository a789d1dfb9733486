"""Texts as hashes of their words and of their shingles, which are runs of a few words.

Broder (1997), "On the resemblance and containment of documents". Models store these hashes, so the
hash function and the choice of words are part of their formats.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import (
    Counts,
    Integers,
    Keys,
    Positions,
    blocks,
    count_ids,
    offsets_of,
    ranges,
    run_offsets,
)
from lexiscope.runtime.strings import packed
from lexiscope.runtime.threads import run_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCK_WORDS = 1 << 18

_ADDED_IN_COPYING = r"^(?:rt|via|fwd?|@\w.*|(?:https?://|www\.|pic\.twitter\.).*)$"
_MARK_IN_WORD = r"^#(\w)|(\pL)['.-]"
_BASE = np.uint64(0x9E3779B97F4A7C15)
_INVERSE = np.uint64(pow(int(_BASE), -1, 1 << 64))
_SHORTEST, _LONGEST, _CHANCE = 3, 12, 0.01


def mixed(keys: Keys) -> Keys:
    """SplitMix64's last step, after which each bit depends on all."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def _running_sums(values: Keys, offsets: Positions) -> Keys:
    """Of each value times a power of the base, which starts anew with each run."""
    lengths = np.diff(offsets)
    powers = np.cumprod(np.full(lengths.max(initial=0), _BASE))
    sums = np.zeros(values.size + 1, np.uint64)
    np.cumsum(
        values * powers[np.arange(values.size) - np.repeat(offsets[:-1], lengths)], out=sums[1:]
    )
    return sums


def _run_hashes(values: Keys, offsets: Positions) -> Keys:
    return mixed(np.diff(_running_sums(values, offsets)[offsets]))


@dataclass(frozen=True, eq=False)
class Wording:
    """The words of some texts, end to end."""

    ids: Integers
    offsets: Positions
    hashes: Keys
    """Of each type."""

    @classmethod
    def of(cls, corpus: Corpus, offsets: Positions | None = None) -> "Wording":
        """Of the documents, or of the text between each offset and the next."""
        offsets = corpus.document_offsets if offsets is None else offsets
        return cls.of_layer(corpus.layers["word"], offsets)

    @classmethod
    def of_layer(cls, layer: Layer, offsets: Positions) -> "Wording":
        """Case and punctuation do not count. Nor do links, mentions and marks such as RT, unless
        a text has nothing else."""

        def of_types() -> tuple[Keys, Integers]:
            term_of_type, terms = layer.folding(case_sensitive=False)
            data, edges = packed(terms.str.replace_all(_MARK_IN_WORD, "$1$2"))
            hashes = _run_hashes(data[: edges[-1]].astype(np.uint64) + np.uint64(1), edges)
            is_wording = ~terms.str.contains(_ADDED_IN_COPYING).to_numpy()[term_of_type]
            return hashes[term_of_type], (layer.is_word * (1 + is_wording)).astype(np.int8)

        hashes, worth = layer.derived("wording", of_types)

        def counted_words(block: tuple[int, int]) -> tuple[Integers, Counts]:
            edges = offsets[block[0] : block[1] + 1]
            ids, lengths = layer.ids[edges[0] : edges[-1]], np.diff(edges)
            worths, edges, filled = worth.take(ids), edges - edges[0], np.flatnonzero(lengths)
            best = np.maximum.reduceat(worths, edges[filled])
            is_kept = worths == np.repeat(best, lengths[filled])
            lengths[filled] = np.add.reduceat(is_kept, edges[filled], dtype=np.int64)
            return ids.compress(is_kept), lengths

        parts = run_all(counted_words, blocks(offsets, BLOCK_WORDS) or [(0, 0)], "Finding copies")
        ids, lengths = map(np.concatenate, zip(*parts, strict=True))
        return cls(ids, offsets_of(lengths), hashes)

    def __len__(self) -> int:
        return self.offsets.size - 1

    def __getitem__(self, texts: Positions) -> "Wording":
        starts, stops = self.offsets[texts], self.offsets[texts + 1]
        if texts.size and (starts[1:] == stops[:-1]).all():
            ids = self.ids[starts[0] : stops[-1]]
        else:
            ids = self.ids[ranges(starts, stops)]
        return Wording(ids, offsets_of(stops - starts), self.hashes)

    @property
    def lengths(self) -> Counts:
        return np.diff(self.offsets)

    def blocks(self) -> list[Positions]:
        """The texts in groups that are small enough to hash at once."""
        return [np.arange(*block) for block in blocks(self.offsets, BLOCK_WORDS) or [(0, 0)]]

    def whole(self) -> Keys:
        """A hash of each text."""

        def hashed(texts: Positions) -> Keys:
            part = self[texts]
            return _run_hashes(part.hashes.take(part.ids), part.offsets)

        return np.concatenate(run_all(hashed, self.blocks(), "Finding copies"))

    def deletions(self) -> Keys:
        """For each word, the hash that its text would have without it."""
        sums = _running_sums(self.hashes.take(self.ids), self.offsets)
        first, last = (np.repeat(sums[edges], self.lengths) for edges in self._edges())
        return mixed(sums[:-1] - first + (last - sums[1:]) * _INVERSE)

    def _edges(self) -> tuple[Positions, Positions]:
        return self.offsets[:-1], self.offsets[1:]

    def shingles(self, width: int) -> tuple[Keys, Positions]:
        """The hash of each run of so many words in a text, and the word at which it starts."""
        words = np.append(self.hashes.take(self.ids), np.zeros(width, np.uint64))
        keys = words[: self.ids.size].copy()
        for shift in range(1, width):
            keys *= _BASE
            keys += words[shift : shift + keys.size]
        firsts, lasts = self._edges()
        starts = ranges(firsts, np.maximum(lasts - width + 1, firsts))
        return mixed(keys.take(starts)), starts

    def shingle_counts(self, width: int) -> Counts:
        return np.maximum(self.lengths - width + 1, 0)

    def shingle_width(self) -> int:
        """Three words; or as many more as it takes for a text of the mean length to have a given
        shingle by chance one time in a hundred, if words were drawn independently."""
        counts = count_ids(self.ids, self.hashes.size).astype(np.float64)
        coincidence = counts @ (counts - 1) / max(self.ids.size * (self.ids.size - 1.0), 1)
        if not 0 < coincidence < 1:
            return _SHORTEST
        width = math.log(_CHANCE * len(self) / self.ids.size) / math.log(coincidence)
        return min(max(math.ceil(width), _SHORTEST), _LONGEST)


class SharedShingles(NamedTuple):
    """The shingles that two texts or more have."""

    matrix: "csr_array"
    """A row for each text, with 1 in the column of each such shingle that it has."""
    spread: Counts
    """How many texts have each."""
    keys: Keys
    """Their hashes, of which only the upper half is whole."""
    sizes: Counts
    """How many distinct shingles each text has, shared or not."""

    @classmethod
    def of(cls, wording: Wording, width: int) -> "SharedShingles":
        """A text's number takes the place of a hash's lowest bits, so one sort groups them. Each
        block of texts is sorted alone, and then each range of hashes."""
        from scipy.sparse import csc_array

        number_bits = np.uint64((1 << len(wording).bit_length()) - 1)

        def sorted_block(texts: Positions) -> tuple[Keys, Counts]:
            part = wording[texts]
            owners = np.repeat(texts.astype(np.uint64), part.shingle_counts(width))
            keys = np.sort(part.shingles(width)[0] & ~number_bits | owners)
            keys = keys[run_offsets(keys)[:-1]]
            numbers = (keys & number_bits).astype(np.int64) - texts[:1].sum()
            return keys, np.bincount(numbers, minlength=texts.size)

        runs, sizes = zip(*run_all(sorted_block, wording.blocks(), "Finding copies"), strict=True)
        n_ranges = min(len(runs), 256)
        bounds = np.array([(k << 64) // n_ranges for k in range(n_ranges)], np.uint64)
        cuts = [np.append(run.searchsorted(bounds & ~number_bits), run.size) for run in runs]
        slices = [[run[a:b] for a, b in pairwise(at)] for run, at in zip(runs, cuts, strict=True)]

        def shared(parts: tuple[Keys, ...]) -> tuple[Integers, Counts, Keys]:
            keys = np.sort(np.concatenate(parts))
            edges = run_offsets(keys & ~number_bits)
            spread = np.diff(edges)
            holders = keys.compress(np.repeat(spread > 1, spread)) & number_bits
            return holders.astype(np.int32), spread[spread > 1], keys[edges[:-1][spread > 1]]

        found = run_all(shared, list(zip(*slices, strict=True)), "Finding copies")
        holders, spread, keys = map(np.concatenate, zip(*found, strict=True))
        starts = offsets_of(spread).astype(np.int32 if holders.size < 2**31 else np.int64)
        cells = np.ones(holders.size, np.int32), holders, starts
        matrix = csc_array(cells, shape=(len(wording), spread.size)).tocsr()
        return cls(matrix, spread, keys, np.concatenate(sizes))


def first_with(keys: Keys | pl.Series) -> Positions:
    """For each row, the first that has its key. A null is like no other.

    >>> first_with(pl.Series(["a", None, "a", None]))
    array([0, 1, 0, 3])
    """
    table = pl.DataFrame({"key": keys}).with_row_index("row")
    first = pl.when(pl.col("key").is_null()).then("row").otherwise(pl.col("row").min().over("key"))
    return table.select(first).to_series().to_numpy().astype(np.int64)
