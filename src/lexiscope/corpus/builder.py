"""Blocks or corpora, each with ids of its own, joined into one corpus."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.layer import NO_VALUE, Layer
from lexiscope.runtime.arrays import Ids, Integers, Mask, Positions, narrowest
from lexiscope.runtime.spill import GrowingArray
from lexiscope.runtime.threads import stream
from lexiscope.text.interning import Interner
from lexiscope.text.normalizing import composed


class Column(NamedTuple):
    """A block's values for one layer."""

    ids: Ids
    types: Interner


class Section(NamedTuple):
    """A document that starts inside a file, as CoNLL-U's and VRT's do."""

    sentence: int
    piece: int
    facts: dict[str, Any]


class CodedBlock(NamedTuple):
    """A block of text as ids. Positions count from the block's own start."""

    layers: Mapping[str, Column]
    spacing: Column
    sentence_starts: Positions
    piece_sentences: Positions
    """The first sentence of each piece of the block."""
    sections: Sequence[Section] = ()
    verbatim: Mapping[str, Column] = {}


class LayerBuilder:
    """Keeps its ids as narrow as the vocabulary so far allows."""

    def __init__(self, missing: str) -> None:
        self._types, self._missing = Interner(), missing
        self._ids = GrowingArray(narrowest(0))

    def add(self, column: Column, start: int) -> None:
        self._fill(start)
        self._append(self._types.merge(column.types), column.ids)

    def add_layer(self, layer: Layer, start: int) -> None:
        self._fill(start)
        words, firsts = layer.vocabulary, range(0, layer.n_types + 1, BLOCK_TOKENS)
        shared = [self._types.add_strings(words.slice(first, BLOCK_TOKENS)) for first in firsts]
        self._append(np.concatenate(shared), layer.ids)

    def _fill(self, size: int) -> None:
        """Give the missing value to the tokens of files that lacked this layer."""
        if lacking := size - len(self._ids):
            self._append(self._types.add_strings([self._missing]), np.broadcast_to(0, lacking))

    def _append(self, shared_id: Ids, ids: Integers) -> None:
        self._ids.widen(narrowest(self._types.size - 1))
        narrow, size = shared_id.astype(self._ids.dtype), 4 * BLOCK_TOKENS
        for part in stream(lambda k: narrow.take(ids[k : k + size]), range(0, ids.size, size)):
            self._ids.append(part)

    def finish(self, size: int, *, compose: bool = False) -> Layer:
        self._fill(size)
        ids, vocabulary = self._ids.view(), self._types.strings()
        if compose and (spellings := composed(vocabulary)) is not vocabulary:
            merged = Interner(expected=spellings.len())
            new_id, vocabulary = merged.add_strings(spellings), merged.strings()
            for start in range(0, ids.size, BLOCK_TOKENS):
                ids[start : start + BLOCK_TOKENS] = new_id.take(ids[start : start + BLOCK_TOKENS])
        return Layer(ids, vocabulary)


class CorpusBuilder:
    """Takes blocks in order, so ids follow first appearance whatever the number of threads."""

    def __init__(self) -> None:
        self._layers = defaultdict(partial(LayerBuilder, NO_VALUE), word=LayerBuilder(NO_VALUE))
        self._verbatim: dict[str, LayerBuilder] = defaultdict(partial(LayerBuilder, ""))
        self._spacing = LayerBuilder("")
        self._sentence_starts = GrowingArray(np.int64)
        self._document_sentences: list[Positions] = [np.zeros(0, dtype=np.int64)]
        self._sections: list[Section] = []  # with the number of their file's row as `piece`
        self._tokens = self._sentences = self._rows = 0
        self._compose = False

    def add(self, block: CodedBlock, opens_document: Mask, *, compose: bool) -> None:
        """Append a block. A piece that opens no document goes on with the one before."""
        for builders, columns in ((self._layers, block.layers), (self._verbatim, block.verbatim)):
            for name, column in columns.items():
                builders[name].add(column, self._tokens)
        self._spacing.add(block.spacing, self._tokens)
        self._sentence_starts.append(block.sentence_starts + self._tokens)
        self._document_sentences.append(block.piece_sentences[opens_document] + self._sentences)
        rows = self._rows + np.cumsum(opens_document) - 1
        for sentence, piece, facts in block.sections:
            self._sections.append(Section(sentence + self._sentences, int(rows[piece]), facts))
        self._rows += int(opens_document.sum())
        self._tokens += block.spacing.ids.size
        self._sentences += block.sentence_starts.size
        self._compose |= compose

    def add_corpus(self, corpus: Corpus) -> None:
        """Append a whole corpus, which may be larger than memory."""
        for builders, layers in ((self._layers, corpus.layers), (self._verbatim, corpus.verbatim)):
            for name, layer in layers.items():
                builders[name].add_layer(layer, self._tokens)
        self._spacing.add_layer(corpus.spacing, self._tokens)
        starts = corpus.sentence_offsets[:-1]
        for first in range(0, starts.size, BLOCK_TOKENS):
            self._sentence_starts.append(starts[first : first + BLOCK_TOKENS] + self._tokens)
        self._document_sentences.append(corpus.document_sentences[:-1] + self._sentences)
        self._rows += corpus.n_documents
        self._tokens += corpus.n_tokens
        self._sentences += starts.size

    def finish(self, documents: pl.DataFrame, settings: Mapping[str, Any]) -> Corpus:
        """The corpus, given a row for each piece that opened a document."""
        starts, size = np.concatenate(self._document_sentences), self._tokens
        self._sentence_starts.append(np.array([size]))
        if self._sections:
            documents, starts = _with_sections(documents, starts, self._sections)
        return Corpus(
            {name: a.finish(size, compose=self._compose) for name, a in self._layers.items()},
            self._spacing.finish(size),
            self._sentence_starts.view(),
            np.append(starts, self._sentences),
            documents,
            settings,
            verbatim={name: layer.finish(size) for name, layer in self._verbatim.items()},
        )


def _with_sections(
    files: pl.DataFrame, starts: Positions, sections: list[Section]
) -> tuple[pl.DataFrame, Positions]:
    """The documents, where each file's sections take its place, and have its facts as well."""
    inner_starts, owners = (np.array([section[k] for section in sections]) for k in range(2))
    inner = pl.DataFrame(
        [{"document": None, **section.facts} for section in sections], infer_schema_length=None
    )
    outer = files[owners].with_columns(file=pl.col("document"))
    unnamed = pl.format("{}#{}", "file", pl.int_range(1, pl.len() + 1).over("file"))
    outer = outer.with_columns(document=unnamed)
    inner = outer.with_columns(
        column.cast(pl.String).fill_null(outer[column.name].cast(pl.String))
        if column.name in outer
        else column
        for column in inner
    )
    keeps_start = np.ones(starts.size, dtype=np.bool_)  # what a file has before its first section
    keeps_start[owners[inner_starts == starts[owners]]] = False
    order = np.argsort(np.concatenate([np.flatnonzero(keeps_start), owners]), kind="stable")
    table = pl.concat([files.filter(keeps_start), inner], how="diagonal_relaxed")
    return table[order], np.concatenate([starts[keeps_start], inner_starts])[order]
