"""A corpus to its stored form and back. `docs/architecture.md` describes the format."""

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer, PositionIndex
from lexiscope.corpus.views import compact
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Integers, Positions, narrowest
from lexiscope.runtime.files import PathLike

CORPUS = store.Kind("corpus", 1, "index the texts again", checked_bytes=1 << 28)


def save_corpus(corpus: Corpus, path: PathLike) -> None:
    corpus = compact(corpus)
    parts: dict[str, store.Part] = {
        "documents": corpus.documents,
        "document_sentences": _narrowed(corpus.document_sentences),
        "sentence_offsets": _narrowed(corpus.sentence_offsets),
    }
    searched = {f"layer.{name}": layer for name, layer in corpus.layers.items()}
    verbatim = {f"verbatim.{name}": layer for name, layer in corpus.verbatim.items()}
    for name, layer in {"spacing": corpus.spacing, **searched, **verbatim}.items():
        parts[f"{name}.ids"] = layer.ids
        parts[f"{name}.vocabulary"] = layer.vocabulary.to_frame("value")
        if name in searched:
            parts[f"{name}.index_offsets"], parts[f"{name}.index_positions"] = layer.index
    facts = {"layers": list(corpus.layers), "verbatim": list(corpus.verbatim)}
    store.save(path, CORPUS, {**facts, "settings": corpus.settings, "notes": corpus.notes}, parts)


def open_corpus(path: PathLike) -> Corpus:
    stored = store.Store(path, CORPUS)
    sentence_offsets = _offsets(stored, "sentence_offsets")
    document_sentences = _offsets(stored, "document_sentences")
    documents = stored.table("documents")
    n_tokens, n_sentences = int(sentence_offsets[-1]), sentence_offsets.size - 1
    if (document_sentences.size - 1, document_sentences[-1]) != (documents.height, n_sentences):
        raise stored.damaged("its documents and sentences do not agree")
    try:
        facts = stored.facts
        layers = {
            name: _layer(stored, f"layer.{name}", n_tokens) for name in ("word", *facts["layers"])
        }
        verbatim = {
            name: _layer(stored, f"verbatim.{name}", n_tokens) for name in facts["verbatim"]
        }
        described = documents, dict(facts["settings"]), tuple(facts["notes"])
    except (KeyError, TypeError, ValueError) as error:
        raise stored.damaged(f"{store.HEADER} is incomplete") from error
    spacing = _layer(stored, "spacing", n_tokens)
    return Corpus(layers, spacing, sentence_offsets, document_sentences, *described, verbatim)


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


def _layer(stored: store.Store, name: str, n_tokens: int) -> Layer:
    vocabulary, index = stored.table(f"{name}.vocabulary").to_series().rechunk(), None
    if name.startswith("layer."):
        positions = _per_token(stored, f"{name}.index_positions", n_tokens)
        index = PositionIndex(stored.array(f"{name}.index_offsets"), positions)
    return Layer(_per_token(stored, f"{name}.ids", n_tokens), vocabulary, index)
