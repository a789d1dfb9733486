"""The words that a model knows, as a hash table that is stored and mapped as it is."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Bytes, Ids, Keys, Mask, Positions, read_only
from lexiscope.runtime.forks import single_threaded
from lexiscope.runtime.strings import cut_text, packed
from lexiscope.text.interning import BATCH, Interner, find_spans

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
MISSING = -1


class Vocabulary:
    """Ids 0, 1 and 2 are the unknown word and the start and end of a sentence."""

    def __init__(self, words: pl.Series) -> None:
        """The markers, and then these distinct words. Their table waits until it is needed."""
        self.words = pl.concat([pl.Series(MARKERS), words], rechunk=True)
        self.size = self.words.len()

    @classmethod
    def from_table(cls, slots: Keys, text: Bytes, offsets: Positions) -> Self:
        """From `arrays`. The words wait until they are needed."""
        vocabulary = cls.__new__(cls)
        vocabulary.arrays = read_only(slots), read_only(text), read_only(offsets)
        vocabulary.size = offsets.size - 1
        return vocabulary

    @cached_property
    def arrays(self) -> tuple[Keys, Bytes, Positions]:
        interner = Interner(expected=self.size)
        with single_threaded():
            interner.add_strings(self.words)
        return table_of(interner)

    @cached_property
    def words(self) -> pl.Series:
        _, text, offsets = self.arrays
        return cut_text(text.tobytes(), offsets)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_table, self.arrays

    def subset(self, keep: Mask) -> "Vocabulary":
        """The words in `keep`, which has the markers."""
        return Vocabulary(self.words.filter(keep)[len(MARKERS) :])

    def find(self, data: Bytes, starts: Ids, stops: Ids, missing: int = UNKNOWN) -> Ids:
        """The id of each span of a padded buffer."""
        ids, keys = np.empty(starts.size, dtype=np.int32), np.empty(BATCH, dtype=np.uint64)
        find_spans(*self.arrays, data, starts, stops, ids, keys, missing)
        return ids

    def ids(self, words: pl.Series | list[str], missing: int = UNKNOWN) -> Ids:
        data, offsets = packed(words)
        edges = offsets.astype(np.int32)
        return self.find(data, edges[:-1], edges[1:], missing)


def table_of(interner: Interner) -> tuple[Keys, Bytes, Positions]:
    """An interner's arrays without their spare room."""
    offsets = interner.offsets[: interner.size + 1]
    text = interner.text[: offsets[-1] + 8]
    text[offsets[-1] :] = 0
    return read_only(interner.slots), read_only(text), read_only(offsets)
