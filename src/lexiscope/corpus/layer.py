"""One value per token, such as its spelling or its tag, as ids into a vocabulary."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Ids, Integers, Mask, Positions, ranges
from lexiscope.text.normalizing import is_word, normalized


class PositionIndex(NamedTuple):
    """Where each type occurs: type t is at `positions[offsets[t] : offsets[t + 1]]`, ascending."""

    offsets: Integers
    positions: Integers

    def count(self, types: Integers) -> int:
        return int((self.offsets[types + 1] - self.offsets[types]).sum(dtype=np.int64))

    def find(self, types: Integers) -> Positions:
        """Every position of any of these types, ascending."""
        places = ranges(self.offsets[types], self.offsets[types + 1])
        return np.sort(self.positions.take(places)).astype(np.int64)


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
        self.ids = ids
        self.ids.flags.writeable = False
        self.vocabulary = vocabulary
        self._index = index
        self._foldings: dict[bool, Folding] = {}

    @property
    def index(self) -> PositionIndex:
        if self._index is None:
            from lexiscope.corpus.indexing import build_index

            self._index = PositionIndex(*build_index(self.ids, self.vocabulary.len()))
        return self._index

    @cached_property
    def is_word(self) -> Mask:
        """For each type, whether it is a word and not punctuation or a symbol."""
        return is_word(self.vocabulary).to_numpy()

    def folding(self, *, case_sensitive: bool) -> Folding:
        if case_sensitive not in self._foldings:
            spellings = normalized(self.vocabulary, case_sensitive=case_sensitive)
            self._foldings[case_sensitive] = Folding.of(spellings)
        return self._foldings[case_sensitive]

    def values(self, start: int = 0, stop: int | None = None) -> pl.Series:
        """The values of a range of tokens, as strings."""
        return self.vocabulary.gather(self.ids[start:stop])
