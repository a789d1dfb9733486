"""The tags that a word may have, and how likely each is, whether it was seen or not."""

from typing import NamedTuple

import numpy as np

from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import Floats, Ids, Keys, Mask, Positions, offsets_of, ranges
from lexiscope.runtime.store import Store
from lexiscope.tagging.spelling import ATTRIBUTES, places_among, spellings

_RARE = 10
_WEIGHT_OF_SHORTER, _WEIGHT_OF_SUFFIX = 5.0, 0.5
_LEAST_SHARE = 0.01
_NO_KEY = np.uint64(1)


def _levels(spelt: Keys) -> list[Keys]:
    """Each type's keys, from vague to exact: nothing, its shape, that with each suffix, itself."""
    column = dict(zip(ATTRIBUTES, spelt.T, strict=True))
    shape = column["shape"] * np.uint64(3)
    suffixes, longest = [], column["suffix1"]
    for k in range(1, 6):  # a short word is its own longer suffixes
        longest = np.where(column[f"suffix{k}"] == 0, longest, column[f"suffix{k}"])
        suffixes.append(shape + longest + np.uint64(k))
    return [np.zeros_like(shape), shape, *suffixes, column["word"]]


class Lexicon(NamedTuple):
    """Entry e has the `tags` and their `shares` from `offsets[e]` on, the likeliest first."""

    keys: Keys
    offsets: Positions
    tags: Ids
    shares: Floats

    @classmethod
    def train(cls, words: Layer, gold: Ids, n_tags: int) -> "Lexicon":
        """P(t | key) = (c(key, t) + k P(t | vaguer key)) / (c(key) + k), where shapes and suffixes
        are counted on rare words. After Brants (2000), "TnT: a statistical part-of-speech tagger".
        """
        pairs = words.ids[gold >= 0].astype(np.int64) * n_tags + gold[gold >= 0]
        pairs, counts = np.unique(pairs, return_counts=True)
        types, tags = np.divmod(pairs, n_tags)
        totals = np.bincount(types, counts)[types]
        rare = totals <= max(_RARE, int(totals.min()))
        vaguer, row_of_pair = np.full((1, n_tags), 1 / n_tags, np.float32), np.zeros_like(types)
        levels, found = _levels(spellings(words)), []
        for level in levels:
            is_word = level is levels[-1]
            keys, first, rows = np.unique(level[types], return_index=True, return_inverse=True)
            seen = np.zeros((keys.size, n_tags), np.float32)
            np.add.at(seen, (rows, tags), (counts * (rare | is_word)).astype(np.float32))
            weight = _WEIGHT_OF_SUFFIX if is_word else _WEIGHT_OF_SHORTER
            shares = seen + weight * vaguer[row_of_pair[first]]
            shares /= shares.sum(axis=1, keepdims=True)
            kept = shares >= _LEAST_SHARE * shares.max(axis=1, keepdims=True)
            row, tag = np.nonzero(kept | (seen > 0) if is_word else kept)
            found.append((keys[row], tag, shares[row, tag].astype(np.float64)))
            vaguer, row_of_pair = shares, rows
        key, tag, share = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((-share, key))
        keys, sizes = np.unique(key, return_counts=True)
        return cls(keys, offsets_of(sizes), tag[order].astype(np.int32), share[order])

    def entries(self, words: Layer, *, as_unknown: Mask | None = None) -> Positions:
        """The most exact entry of each type."""
        spelt = spellings(words)
        exact, lower = (spelt[:, ATTRIBUTES.index(name)] for name in ("word", "lower"))
        entries = places_among(self.keys, exact)
        if as_unknown is not None:  # not by its own spelling, be that the lower-case one
            entries[as_unknown] = -1
            lower = np.where(as_unknown & (lower == exact), _NO_KEY, lower)
        unknown = np.flatnonzero(entries < 0)
        left = np.arange(unknown.size)
        for level in (lower[unknown], *reversed(_levels(spelt[unknown])[:-1])):
            entries[unknown[left]] = found = places_among(self.keys, level[left])
            left = left[found < 0]
        return entries

    def likeliest(self, entries: Positions) -> Ids:
        return self.tags[self.offsets[entries]]

    def places(self, entries: Positions) -> Positions:
        return ranges(self.offsets[entries], self.offsets[entries + 1])

    def parts(self) -> dict[str, np.ndarray]:
        return {f"lexicon.{name}": array for name, array in self._asdict().items()}

    @classmethod
    def load(cls, stored: Store) -> "Lexicon":
        return cls(*(stored.array(f"lexicon.{name}") for name in cls._fields))
