"""One value per token, such as its spelling or its tag, as ids into a vocabulary."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import (
    Counts,
    Ids,
    Integers,
    Mask,
    Positions,
    containing,
    count_ids,
    narrowest,
    offsets_of,
    overlap,
    ranges,
    read_only,
)
from lexiscope.runtime.spill import computed, joined
from lexiscope.text.normalizing import is_word, normalized, normalized_word

NO_VALUE = "_"
"""What a token has in a layer that its file did not give."""


class PositionIndex(NamedTuple):
    """Where each type occurs: type t is at `positions[offsets[t] : offsets[t + 1]]`, ascending."""

    offsets: Integers
    positions: Integers


class Folding(NamedTuple):
    """Types grouped into terms. Terms are in code-point order, so their ids sort as they do."""

    term_of_type: Ids
    terms: pl.Series

    @classmethod
    def of(cls, spellings: pl.Series) -> "Folding":
        """Group equal strings."""
        # Comparing the first eight bytes as a number settles most of the order, and far faster.
        padded = (pl.col("text") + "\0" * 8).cast(pl.Binary)
        start = padded.bin.slice(0, 8).bin.reinterpret(dtype=pl.UInt64, endianness="big")
        order = spellings.to_frame("text").select(pl.arg_sort_by(start, "text")).to_series()
        in_order = spellings.gather(order)
        is_new = in_order.ne_missing(in_order.shift(1))
        term_of_type = np.empty(spellings.len(), dtype=np.int32)
        term_of_type[order.to_numpy()] = np.cumsum(is_new.to_numpy(), dtype=np.int32) - 1
        return cls(term_of_type, in_order.filter(is_new))


class Layer:
    """`vocabulary[ids[i]]` is the value of token i. What follows from them is kept once known."""

    def __init__(
        self, ids: Integers, vocabulary: pl.Series, index: PositionIndex | None = None
    ) -> None:
        self._ids, self.vocabulary = read_only(ids), vocabulary
        self._index = index
        self._derived: dict[Hashable, Any] = {}
        self._counts: dict[bool, Counts] = {}

    @property
    def ids(self) -> Integers:
        """For going through them all. A stored layer's are checked first; see `at`."""
        return self._ids

    def at(self, positions: Integers | slice) -> Integers:
        """The ids of some tokens. A few of them do not wait for the check of a large store."""
        return self.ids[positions] if isinstance(positions, slice) else self.ids.take(positions)

    @property
    def n_tokens(self) -> int:
        return self._ids.size

    @property
    def n_types(self) -> int:
        return self.vocabulary.len()

    @property
    def is_loaded(self) -> bool:
        """Whether the vocabulary is in memory. A large stored one waits until it is needed."""
        return True

    def spellings(self, ids: Integers) -> pl.Series:
        return self.vocabulary.gather(ids)

    def types_of(self, term: str, *, case_sensitive: bool) -> Positions:
        """The types that count as this word."""
        term_of_type, terms = self.folding(case_sensitive=case_sensitive)
        place = bisect_left(terms, term := normalized_word(term, case_sensitive=case_sensitive))
        if place == terms.len() or terms[place] != term:
            return np.zeros(0, dtype=np.int64)
        return np.flatnonzero(term_of_type == place)

    def derived[Derived](self, key: Hashable, make: Callable[[], Derived]) -> Derived:
        """Something that follows from the vocabulary alone, and so is shared with all views."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    @property
    def is_word(self) -> Mask:
        """For each type, whether it is a word and not punctuation or a symbol."""
        return self.derived("is_word", lambda: is_word(self.vocabulary).to_numpy())

    def folding(self, *, case_sensitive: bool) -> Folding:
        return self.derived(
            ("folding", case_sensitive),
            lambda: Folding.of(normalized(self.vocabulary, case_sensitive=case_sensitive)),
        )

    @property
    def index(self) -> PositionIndex:
        if self._index is None:
            from lexiscope.corpus.indexing import build_index

            self._index = PositionIndex(*build_index(self.ids, self.vocabulary.len()))
        return self._index

    def type_counts(self, words: "Layer | None" = None) -> Counts:
        """How often each type occurs; with the word layer, how often on a word. Kept once known."""
        if (key := words is None) not in self._counts:
            self._counts[key] = self._count_types(words)
        return self._counts[key]

    def _count_types(self, words: "Layer | None") -> Counts:
        if words is not None:
            parts = (slice(k, k + _SCAN_BLOCK) for k in range(0, self.ids.size, _SCAN_BLOCK))
            on_words = (self.ids[part][words.is_word.take(words.ids[part])] for part in parts)
            return count_ids(joined(on_words, self.ids.dtype), self.n_types)
        if self._index is None:
            return count_ids(self.ids, self.n_types)
        return np.diff(self._index.offsets).astype(np.int64)

    def cost(self, types: Mask) -> int:
        """How many positions `find` looks at, which is at least as many as it gives."""
        chosen, offsets = np.flatnonzero(types), self.index.offsets
        return int((offsets[chosen + 1] - offsets[chosen]).sum(dtype=np.int64))

    def find(self, types: Mask) -> Positions:
        """Every position of any of these types, ascending."""
        if self.cost(types) > self.n_tokens // _SCAN_FROM:
            return self._scan(types)
        chosen, (offsets, positions) = np.flatnonzero(types), self.index
        found = positions.take(ranges(offsets[chosen], offsets[chosen + 1]))
        return np.sort(found).astype(np.int64)

    def _scan(self, types: Mask) -> Positions:
        starts = range(0, self.ids.size + 1, _SCAN_BLOCK)
        found = (np.flatnonzero(types.take(self.ids[k : k + _SCAN_BLOCK])) + k for k in starts)
        return joined(found, np.int64)

    def values(self, start: int = 0, stop: int | None = None) -> pl.Series:
        """The values of a range of tokens, as strings."""
        return self.vocabulary.gather(self.at(slice(start, stop)))

    def respelt(self, spellings: pl.Series) -> "Layer":
        """This layer with another spelling for each type; types that are spelt alike merge."""
        new_id, vocabulary = Folding.of(spellings)
        return self._renumbered(new_id, vocabulary)

    def _renumbered(self, new_id: Integers, vocabulary: pl.Series) -> "Layer":
        dtype = narrowest(vocabulary.len() - 1)
        new_id = new_id.astype(dtype)
        return Layer(computed(self.ids.size, dtype, lambda p: new_id.take(self.ids[p])), vocabulary)

    def compact(self) -> "Layer":
        """This layer with nothing of a larger one that it is a view of."""
        return self

    def used(self) -> "Layer":
        """This layer with only the types that occur in it."""
        used = np.zeros(self.vocabulary.len(), dtype=np.bool_)
        used[self.ids] = True
        return self._renumbered(np.cumsum(used) - 1, self.vocabulary.filter(used))


_SCAN_FROM = 12
"""When more than one token in this many is a hit, reading them all beats sorting the index."""
_SCAN_BLOCK = 1 << 18


class LayerView(Layer):
    """Some ranges of a layer's tokens, in order. They are gathered only when they are needed."""

    def __init__(self, whole: Layer, starts: Positions, stops: Positions) -> None:
        self.vocabulary, self._derived, self._index = whole.vocabulary, whole._derived, None
        self._whole, self._starts, self._stops = whole, starts, stops
        self._offsets, self._counts = offsets_of(stops - starts), {}

    @property
    def whole(self) -> Layer:
        """The layer that is no view, from which this one's tokens come in the end."""
        return self._whole.whole if isinstance(self._whole, LayerView) else self._whole

    @property
    def n_tokens(self) -> int:
        return int(self._offsets[-1])

    @cached_property
    def ids(self) -> Integers:
        whole = self._whole

        def gathered(part: slice) -> Integers:
            runs, edges = overlap(self._offsets, part.start, part.stop)
            shifts = self._starts[runs] - self._offsets[runs]
            starts, stops = edges[:-1] + shifts, edges[1:] + shifts
            if starts.size * 200 > part.stop - part.start:
                return whole.at(ranges(starts, stops))
            return np.concatenate(
                [whole.at(run) for run in map(slice, starts.tolist(), stops.tolist(), strict=True)]
            )

        return read_only(computed(self.n_tokens, whole.at(slice(0)).dtype, gathered))

    def cost(self, types: Mask) -> int:
        return self._whole.cost(types)

    def find(self, types: Mask) -> Positions:
        if self.cost(types) >= self.n_tokens // (4 * _SCAN_FROM):
            return self._scan(types)
        found = self._whole.find(types)
        runs = containing(self._starts, found)
        inside = (runs >= 0) & (found < self._stops[runs])
        return (found + (self._offsets[:-1] - self._starts)[runs])[inside]

    def compact(self) -> Layer:
        return self.used()
