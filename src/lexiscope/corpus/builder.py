"""Blocks, each with ids of its own, joined into one corpus."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import Ids, Integers, Mask, Positions, narrowest, offsets_of
from lexiscope.runtime.threads import run_all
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
    def __init__(self) -> None:
        self._types = Interner()
        self._blocks: list[tuple[Integers, Ids]] = []

    def add(self, column: Column) -> None:
        local_ids = column.ids.astype(narrowest(column.types.size - 1))
        self._blocks.append((local_ids, self._types.merge(column.types)))

    def finish(self, *, compose: bool) -> Layer:
        vocabulary = self._types.strings()
        final_id = np.arange(vocabulary.len())
        if compose and (spellings := composed(vocabulary)) is not vocabulary:
            vocabulary = spellings.unique(maintain_order=True)
            final_id = spellings.replace_strict(vocabulary, final_id[: vocabulary.len()]).to_numpy()
        final_id = final_id.astype(narrowest(vocabulary.len() - 1))
        offsets = offsets_of(np.array([local.size for local, _ in self._blocks], dtype=np.int64))
        ids = np.empty(offsets[-1], dtype=final_id.dtype)

        def translate(k: int) -> None:
            local_ids, shared_id = self._blocks[k]
            place = ids[offsets[k] : offsets[k + 1]]
            final_id.take(shared_id).take(local_ids, out=place, mode="wrap")

        run_all(translate, range(len(self._blocks)), "Joining")
        self._blocks.clear()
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
