"""Text as a model sees it: one array of word ids, each sentence between its two markers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS
from lexiscope.lm.vocabulary import END, START
from lexiscope.runtime.arrays import (
    Floats,
    Ids,
    Integers,
    Mask,
    Positions,
    Weights,
    blocks,
    merged_offsets,
    offsets_of,
    run_sums,
)
from lexiscope.runtime.spill import allocate, computed, joined
from lexiscope.runtime.threads import run_all

_ENOUGH_DOCUMENTS, _STRETCHES = 20, 100


@dataclass(frozen=True)
class MarkedText:
    ids: Ids
    sentence_offsets: Positions
    """Where each sentence's start marker is, then the number of ids."""
    document_sentences: Positions

    @classmethod
    def of(
        cls,
        types: Integers,
        word_of_type: Ids | None,
        offsets: Positions,
        document_sentences: Positions,
    ) -> "MarkedText":
        """From unmarked tokens, the offsets of their sentences, and each type's word id if the
        tokens are not word ids already."""
        marked = computed(
            offsets.size,
            np.int64,
            lambda part: offsets[part] + 2 * np.arange(part.start, part.stop),
        )
        ids = allocate(marked[-1], np.int32, at_random=True)

        def fill(block: tuple[int, int]) -> None:
            first, last = block
            part = ids[marked[first] : marked[last]]
            edges = marked[first : last + 1] - marked[first]
            is_word = np.ones(part.size, dtype=np.bool_)
            is_word[edges[:-1]] = is_word[edges[1:] - 1] = False
            own = types[offsets[first] : offsets[last]]
            part[np.flatnonzero(is_word)] = own if word_of_type is None else word_of_type.take(own)
            part[edges[:-1]], part[edges[1:] - 1] = START, END

        run_all(fill, blocks(marked, BLOCK_TOKENS), "Preparing")
        return cls(ids, marked, document_sentences)

    @property
    def n_sentences(self) -> int:
        return self.sentence_offsets.size - 1

    @property
    def n_predictions(self) -> int:
        """Words and sentence ends; a start is given, not predicted."""
        return self.ids.size - self.n_sentences

    def mapped(self, new_id: Ids) -> "MarkedText":
        return MarkedText(new_id.take(self.ids), self.sentence_offsets, self.document_sentences)

    def sums(self, values: Floats | Weights | Mask, sentences: Positions) -> Floats:
        """Add up a value per id within each run of sentences."""
        return run_sums(values, self.sentence_offsets[sentences])

    @cached_property
    def units(self) -> Positions:
        """The runs of sentences to sample by: the documents, or if few, 100 stretches of them.

        Words cluster in documents, so neighbouring sentences are not independent evidence.
        """
        documents = merged_offsets(self.document_sentences, self.document_sentences[:1])
        if documents.size > _ENOUGH_DOCUMENTS:
            return documents
        stretches = np.linspace(0, self.n_sentences, _STRETCHES + 1).astype(np.int64)
        return merged_offsets(documents, stretches)

    def split(self, every: int) -> tuple["MarkedText", "MarkedText"]:
        """The text without each `every`-th unit, and those units; the last one if they are few."""
        count = self.units.size - 1
        held = np.arange(count) % every == min(every, max(count, 2)) - 1
        return self._select(~held), self._select(held)

    @property
    def has_words(self) -> Mask:
        """For each sentence, whether there is anything between its markers."""
        return np.diff(self.sentence_offsets) > 2

    def without_blanks(self) -> "MarkedText":
        """The sentences that have words. A blank line is layout, and says nothing of a text."""
        if (kept := self.has_words).all():
            return self
        return self._sentences(kept, offsets_of(kept).take(self.document_sentences))

    def _select(self, units: Mask) -> "MarkedText":
        sizes = np.diff(self.units)
        return self._sentences(np.repeat(units, sizes), offsets_of(sizes[units]))

    def _sentences(self, sentences: Mask, document_sentences: Positions) -> "MarkedText":
        lengths = np.diff(self.sentence_offsets)
        edges = self.sentence_offsets
        parts = (
            self.ids[edges[first] : edges[last]][
                np.repeat(sentences[first:last], lengths[first:last])
            ]
            for first, last in blocks(edges, BLOCK_TOKENS)
        )
        ids = joined(parts, np.int32)
        return MarkedText(ids, offsets_of(lengths[sentences]), document_sentences)
