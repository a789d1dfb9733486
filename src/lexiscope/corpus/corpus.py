"""The `Corpus`: token layers, spacing, sentences and documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Layer
from lexiscope.errors import ParameterError, require_choice
from lexiscope.runtime.arrays import Counts, Positions, blocks, merged_offsets, offsets_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted
from lexiscope.runtime.strings import cut_text, packed
from lexiscope.runtime.threads import run_all

BLOCK_TOKENS = 1 << 18
"""How many tokens an analysis takes at a time: few enough to stay in the processor's cache."""


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Texts as arrays of ids. Get one from `lexiscope.read` or `lexiscope.from_texts`."""

    layers: Mapping[str, Layer]
    """`word`, and whatever annotation the texts came with."""
    spacing: Layer
    """What stood before each token."""
    sentence_offsets: Positions
    """The first token of each sentence, then the number of tokens."""
    document_sentences: Positions
    """The first sentence of each document, then the number of sentences."""
    documents: pl.DataFrame
    """A row per document. The column `document` is its name."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """How the texts were read."""
    notes: tuple[str, ...] = ()
    """What reading left out."""

    @property
    def n_tokens(self) -> int:
        return int(self.sentence_offsets[-1])

    @property
    def n_sentences(self) -> int:
        """Sentences with at least one token: an empty line of `tokens` input is not counted."""
        return int(np.count_nonzero(np.diff(self.sentence_offsets)))

    @property
    def n_documents(self) -> int:
        return self.documents.height

    @cached_property
    def document_offsets(self) -> Positions:
        """The first token of each document, then the number of tokens."""
        return self.sentence_offsets[self.document_sentences]

    @cached_property
    def document_words(self) -> Counts:
        """The number of words in each document."""
        return self.count_words(self.document_offsets)

    def count_words(self, offsets: Positions) -> Counts:
        """The number of words between each offset and the next."""
        word = self.layers["word"]
        edges = merged_offsets(offsets, np.arange(0, self.n_tokens, BLOCK_TOKENS))
        counts = np.zeros(edges.size - 1, dtype=np.int64)
        is_word = word.is_word

        def count(block: tuple[int, int]) -> None:
            first, last = block
            found = is_word.take(word.ids[edges[first] : edges[last]])
            inside = edges[first:last] - edges[first]
            counts[first:last] = np.add.reduceat(found, inside, dtype=np.int64)

        run_all(count, blocks(edges, BLOCK_TOKENS), "Counting words")
        return np.diff(offsets_of(counts)[np.searchsorted(edges, offsets)])

    def layer(self, name: str) -> Layer:
        require_choice("layer", name, self.layers)
        return self.layers[name]

    def text(self, document: int | str = 0) -> str:
        """A document's text up to its last token, by its name or its number from 0."""
        if isinstance(document, str):
            number = self.documents["document"].index_of(document)
        else:
            number = document if 0 <= document < self.n_documents else None
        if number is None:
            raise ParameterError(f"there is no document {document!r}; see `corpus.documents`")
        return self._texts(self.document_offsets[number : number + 2]).item()

    def texts(self) -> pl.Series:
        """The text of every document."""
        offsets = self.document_offsets
        parts = [self._texts(offsets[a : b + 1]) for a, b in blocks(offsets, BLOCK_TOKENS)]
        return pl.concat([pl.Series(dtype=pl.String), *parts]).alias("text")

    def _texts(self, offsets: Positions) -> pl.Series:
        start, stop = int(offsets[0]), int(offsets[-1])
        data, bounds = packed(
            self.spacing.values(start, stop) + self.layers["word"].values(start, stop)
        )
        return cut_text(data.tobytes(), bounds[offsets - start])

    def save(self, path: PathLike) -> None:
        """Store the corpus with its index as a folder, which `lexiscope.read` opens at once."""
        from lexiscope.corpus.storage import save_corpus

        save_corpus(self, path)

    def __repr__(self) -> str:
        sizes = counted(self.n_documents, "document"), counted(self.n_tokens, "token")
        return f"<Corpus of {sizes[0]} and {sizes[1]}; layers: {', '.join(self.layers)}>"
