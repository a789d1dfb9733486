"""Layers that are mapped from a store, and check its large files when the work warrants it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Layer, PositionIndex
from lexiscope.runtime.arrays import Integers, Mask, Positions, offsets_of, ranges, read_only
from lexiscope.runtime.store import Store
from lexiscope.runtime.strings import cut_text
from lexiscope.text.normalizing import normalized, normalized_word

type Check = Callable[[], None] | None

_WORK_PER_TOKEN = 100
"""Whatever is done with a token that was looked up takes longer than checking so many bytes."""


class StoredLayer(Layer):
    def __init__(
        self, ids: Integers, index: PositionIndex | None, stored: Store, check: Check
    ) -> None:
        """`check` is for what all layers share, and waits for the vocabulary's first use."""
        self._ids, self._index, self._derived, self._counts = read_only(ids), index, {}, {}
        self.stored, self._check = stored, check

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the arrays, checked, and not the rest of the store."""
        return Layer, (self.ids, self.vocabulary, self._index)

    @cached_property
    def vocabulary(self) -> pl.Series:  # type: ignore[override]
        if self._check:
            self._check()
        self.stored.verify(part for part in self.stored if part == "index_offsets")
        return self.stored.table("vocabulary").to_series().rechunk()

    @cached_property
    def ids(self) -> Integers:
        self.stored.verify(["ids"])
        return self._ids

    def at(self, positions: Integers | slice) -> Integers:
        if "ids" in vars(self):
            return super().at(positions)
        ids = self._ids[positions] if isinstance(positions, slice) else self._ids.take(positions)
        self.stored.note_work(ids.size * _WORK_PER_TOKEN)
        return ids

    def find(self, types: Mask) -> Positions:
        found = super().find(types)
        self.stored.note_work(found.size * _WORK_PER_TOKEN)
        return found


class LargeLayer(StoredLayer):
    """Looks up a word or spells a few lines on disk. Any other use loads the vocabulary."""

    def __init__(
        self, ids: Integers, index: PositionIndex | None, stored: Store, check: Check
    ) -> None:
        super().__init__(ids, index, stored, check)
        self._text, self._offsets, self._order = map(
            stored.array, ("text", "text_offsets", "folded_order")
        )

    @property
    def is_loaded(self) -> bool:
        return "vocabulary" in vars(self)

    @property
    def n_types(self) -> int:
        return self._order.size

    def spellings(self, ids: Integers) -> pl.Series:
        if self.is_loaded:
            return super().spellings(ids)
        starts, stops = self._offsets[:-1].take(ids), self._offsets[1:].take(ids)
        text = self._text.take(ranges(starts, stops)).tobytes()
        return cut_text(text, offsets_of(stops - starts))

    def types_of(self, term: str, *, case_sensitive: bool) -> Positions:
        if ("folding", case_sensitive) in self._derived:
            return super().types_of(term, case_sensitive=case_sensitive)

        def folded(type_id: int) -> str:
            spelling = self._text[self._offsets[type_id] : self._offsets[type_id + 1]].tobytes()
            return normalized_word(spelling.decode(errors="replace"), case_sensitive=False)

        wanted = normalized_word(term, case_sensitive=False)
        first, last = (
            find(self._order, wanted, key=folded) for find in (bisect_left, bisect_right)
        )
        types = self._order[first:last].astype(np.int64)
        if not case_sensitive:
            return types
        spellings = normalized(self.spellings(types), case_sensitive=True)
        return types[(spellings == normalized_word(term, case_sensitive=True)).to_numpy()]
