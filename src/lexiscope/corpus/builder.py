"""Blocks, each with ids of its own, joined into one corpus."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import GrowingArray, Ids, Mask, Positions, narrowest
from lexiscope.text.interning import Interner
from lexiscope.text.normalizing import composed


class Column(NamedTuple):
    """A block's values for one layer."""

    ids: Ids
    types: Interner


class CodedBlock(NamedTuple):
    """A block of text as ids. Positions count from the block's own start."""

    layers: Mapping[str, Column]
    spacing: Column
    sentence_starts: Positions
    piece_sentences: Positions
    """The first sentence of each piece of the block."""


class _LayerBuilder:
    """Keeps its ids as narrow as the vocabulary so far allows."""

    def __init__(self) -> None:
        self._types = Interner()
        self._ids = GrowingArray(narrowest(0))

    def add(self, column: Column) -> None:
        shared_id = self._types.merge(column.types)
        self._ids.widen(narrowest(self._types.size - 1))
        self._ids.append(shared_id.astype(self._ids.dtype).take(column.ids))

    def finish(self, *, compose: bool) -> Layer:
        ids, vocabulary = self._ids.view(), self._types.strings()
        if compose and (spellings := composed(vocabulary)) is not vocabulary:
            vocabulary = spellings.unique(maintain_order=True)
            renumbered = np.arange(vocabulary.len(), dtype=ids.dtype)
            new_id = spellings.replace_strict(vocabulary, renumbered).to_numpy()
            for start in range(0, ids.size, BLOCK_TOKENS):
                ids[start : start + BLOCK_TOKENS] = new_id.take(ids[start : start + BLOCK_TOKENS])
        return Layer(ids, vocabulary)


class CorpusBuilder:
    """Takes blocks in order, so ids follow first appearance whatever the number of threads."""

    def __init__(self) -> None:
        self._layers: dict[str, _LayerBuilder] = defaultdict(_LayerBuilder, word=_LayerBuilder())
        self._spacing = _LayerBuilder()
        self._sentence_starts: list[Positions] = []
        self._document_sentences: list[Positions] = []
        self._tokens = self._sentences = 0

    def add(self, block: CodedBlock, opens_document: Mask) -> None:
        """Append a block. A piece that opens no document goes on with the one before."""
        for name, column in block.layers.items():
            self._layers[name].add(column)
        self._spacing.add(block.spacing)
        self._sentence_starts.append(block.sentence_starts + self._tokens)
        self._document_sentences.append(block.piece_sentences[opens_document] + self._sentences)
        self._tokens += block.spacing.ids.size
        self._sentences += block.sentence_starts.size

    def finish(
        self,
        documents: pl.DataFrame,
        settings: Mapping[str, Any],
        notes: tuple[str, ...],
        *,
        compose: bool,
    ) -> Corpus:
        """The corpus; with `compose`, its values are put in NFC."""
        return Corpus(
            {name: layer.finish(compose=compose) for name, layer in self._layers.items()},
            self._spacing.finish(compose=False),
            np.concatenate([*self._sentence_starts, [self._tokens]]),
            np.concatenate([*self._document_sentences, [self._sentences]]),
            documents,
            settings,
            notes,
        )
