"""A corpus to its stored form and back. `docs/architecture.md` describes the format."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer, PositionIndex
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Integers, Positions, narrowest
from lexiscope.runtime.files import PathLike

CORPUS = store.Kind("corpus", 1, "index the texts again", checked_bytes=1 << 28)


def save_corpus(corpus: Corpus, path: PathLike) -> None:
    parts: dict[str, store.Part] = {
        "documents": corpus.documents,
        "document_sentences": _narrowed(corpus.document_sentences),
        "sentence_offsets": _narrowed(corpus.sentence_offsets),
        "spacing.ids": corpus.spacing.ids,
        "spacing.vocabulary": corpus.spacing.vocabulary.to_frame("value"),
    }
    for name, layer in corpus.layers.items():
        parts[f"layer.{name}.ids"] = layer.ids
        parts[f"layer.{name}.vocabulary"] = layer.vocabulary.to_frame("value")
        parts[f"layer.{name}.index_offsets"] = layer.index.offsets
        parts[f"layer.{name}.index_positions"] = layer.index.positions
    facts = {"layers": list(corpus.layers), "settings": corpus.settings, "notes": corpus.notes}
    store.save(path, CORPUS, facts, parts)


def open_corpus(path: PathLike) -> Corpus:
    stored = store.Store(path, CORPUS)
    sentence_offsets = _offsets(stored, "sentence_offsets")
    document_sentences = _offsets(stored, "document_sentences")
    documents = stored.table("documents")
    n_tokens, n_sentences = int(sentence_offsets[-1]), sentence_offsets.size - 1
    if (document_sentences.size - 1, document_sentences[-1]) != (documents.height, n_sentences):
        raise stored.damaged("its documents and sentences do not agree")
    try:
        layers = {
            name: _layer(stored, f"layer.{name}", n_tokens) for name in stored.facts["layers"]
        }
        settings, notes = dict(stored.facts["settings"]), tuple(stored.facts["notes"])
        layers["word"]
    except (KeyError, TypeError, ValueError) as error:
        raise stored.damaged(f"{store.HEADER} is incomplete") from error
    spacing = Layer(_per_token(stored, "spacing.ids", n_tokens), _vocabulary(stored, "spacing"))
    return Corpus(layers, spacing, sentence_offsets, document_sentences, documents, settings, notes)


def _narrowed(offsets: Positions) -> Integers:
    return offsets.astype(narrowest(int(offsets[-1])))


def _offsets(stored: store.Store, name: str) -> Positions:
    offsets = stored.array(name).astype(np.int64)
    if offsets.size == 0 or offsets[0] != 0 or (offsets[1:] < offsets[:-1]).any():
        raise stored.damaged(f"{name} is out of order")
    return offsets


def _per_token(stored: store.Store, name: str, n_tokens: int) -> Integers:
    array = stored.array(name)
    if array.shape != (n_tokens,):
        raise stored.damaged(f"{name} has {array.size:,} entries for {n_tokens:,} tokens")
    return array


def _vocabulary(stored: store.Store, name: str) -> pl.Series:
    return stored.table(f"{name}.vocabulary").to_series().rechunk()


def _layer(stored: store.Store, name: str, n_tokens: int) -> Layer:
    positions = _per_token(stored, f"{name}.index_positions", n_tokens)
    index = PositionIndex(stored.array(f"{name}.index_offsets"), positions)
    return Layer(_per_token(stored, f"{name}.ids", n_tokens), _vocabulary(stored, name), index)
