"""The words that a model knows, as a hash table that is stored and mapped as it is."""

from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Bytes, Ids, Keys, Positions, read_only
from lexiscope.runtime.strings import cut_text, packed
from lexiscope.text.interning import BATCH, Interner, find_spans

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
MISSING = -1


class Vocabulary:
    """Ids 0, 1 and 2 are the unknown word and the start and end of a sentence."""

    def __init__(self, slots: Keys, text: Bytes, offsets: Positions) -> None:
        self.arrays = read_only(slots), read_only(text), read_only(offsets)
        self.size = offsets.size - 1

    @classmethod
    def of(cls, words: pl.Series) -> Self:
        """The markers, and then these words in their order. A word may be a marker."""
        interner = Interner(expected=words.len() + len(MARKERS))
        interner.add_strings(MARKERS)
        interner.add_strings(words)
        return cls.from_interner(interner)

    @classmethod
    def from_interner(cls, interner: Interner) -> Self:
        offsets = interner.offsets[: interner.size + 1]
        interner.text[offsets[-1] : offsets[-1] + 8] = 0
        return cls(interner.slots, interner.text[: offsets[-1] + 8], offsets)

    @cached_property
    def words(self) -> pl.Series:
        _, text, offsets = self.arrays
        return cut_text(text.tobytes(), offsets)

    def find(self, data: Bytes, starts: Ids, stops: Ids, missing: int = UNKNOWN) -> Ids:
        """The id of each span of a padded buffer."""
        ids, keys = np.empty(starts.size, dtype=np.int32), np.empty(BATCH, dtype=np.uint64)
        find_spans(*self.arrays, data, starts, stops, ids, keys, missing)
        return ids

    def ids(self, words: pl.Series | list[str], missing: int = UNKNOWN) -> Ids:
        data, offsets = packed(words)
        edges = offsets.astype(np.int32)
        return self.find(data, edges[:-1], edges[1:], missing)
