"""A corpus to its stored form and back. `docs/architecture.md` describes the format."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.layer import Layer, LayerView, PositionIndex
from lexiscope.corpus.stored_layers import LargeLayer, StoredLayer
from lexiscope.corpus.views import compact
from lexiscope.errors import ParameterError
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Integers, Positions, narrowest, offsets_of
from lexiscope.runtime.files import PathLike, as_path
from lexiscope.runtime.provenance import is_input_of_command
from lexiscope.runtime.spill import joined

CORPUS = store.Kind("corpus", 1, "index the texts again", checked_bytes=store.CHECKED_BYTES)
LARGE_VOCABULARY = 1 << 17
"""From this size a vocabulary is stored a second time, in a form that can be searched on disk."""
_MANY_SENTENCES = 1 << 22


def save_corpus(corpus: Corpus, path: PathLike, *, is_searched: bool = True) -> None:
    """With its index, if it `is_searched` and not only a step on the way."""
    _check_source(corpus, as_path(path))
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
        if is_searched and name in searched:
            if layer.n_types >= LARGE_VOCABULARY:
                parts |= {f"{name}.{key}": part for key, part in _searchable(layer).items()}
            parts[f"{name}.index_offsets"], parts[f"{name}.index_positions"] = layer.index
    facts = {"layers": list(corpus.layers), "verbatim": list(corpus.verbatim)}
    described = {**facts, "settings": corpus.settings, "notes": corpus.notes}
    store.save(path, CORPUS, described, parts, loses_nothing=True)


def _check_source(corpus: Corpus, target: Path) -> None:
    """Damage must not get new checksums, and a store must not be replaced by a part of itself."""
    for layer in corpus.layers.values():
        if isinstance(layer, StoredLayer):
            layer.stored.verify()
    word = corpus.layers["word"]
    whole = word.whole if isinstance(word, LayerView) else word
    stored = whole.stored if isinstance(whole, StoredLayer) else None
    is_source = stored and store.is_store(target) and stored.path.resolve() == target.resolve()
    if is_source or is_input_of_command(target / store.HEADER):
        store.check_target(target, CORPUS)
        if open_corpus(target).n_documents > corpus.n_documents:
            raise ParameterError(
                f"{target} is also the input, and has documents that the result lacks; store the "
                "result under another name"
            )


def _searchable(layer: Layer) -> dict[str, store.Part]:
    words = layer.vocabulary
    offsets = offsets_of(words.str.len_bytes().to_numpy())
    pieces = (words.slice(k, BLOCK_TOKENS).str.join("") for k in range(0, len(words), BLOCK_TOKENS))
    order = np.argsort(layer.folding(case_sensitive=False).term_of_type)
    return {
        "text": joined((np.frombuffer(p.cast(pl.Binary).item(), "u1") for p in pieces), "u1"),
        "text_offsets": offsets.astype(narrowest(int(offsets[-1]))),
        "folded_order": order.astype(np.uint32),
    }


def open_corpus(path: PathLike) -> Corpus:
    stored = store.Store(path, CORPUS)
    sentence_offsets, document_sentences = (
        stored.array(name).astype(np.int64, copy=False)
        for name in ("sentence_offsets", "document_sentences")
    )
    _check_order(stored, "document_sentences")
    if sentence_offsets.size == 0:
        raise stored.damaged("it has no sentence offsets")
    documents = stored.table("documents")
    n_tokens, n_sentences = int(sentence_offsets[-1]), sentence_offsets.size - 1
    if (document_sentences.size - 1, document_sentences[-1]) != (documents.height, n_sentences):
        raise stored.damaged("its documents and sentences do not agree")
    layer = partial(_layer, stored, n_tokens, partial(_check_order, stored, "sentence_offsets"))
    try:
        facts = stored.facts
        layers = {name: layer(f"layer.{name}") for name in ("word", *facts["layers"])}
        verbatim = {name: layer(f"verbatim.{name}") for name in facts["verbatim"]}
        described = documents, dict(facts["settings"]), tuple(facts["notes"])
    except (KeyError, TypeError, ValueError) as error:
        raise stored.damaged(f"{store.HEADER} is incomplete") from error
    spacing = layer("spacing")
    return Corpus(layers, spacing, sentence_offsets, document_sentences, *described, verbatim)


def _narrowed(offsets: Positions) -> Integers:
    """Many offsets stay wide, so that opening can map them as they are."""
    if offsets.size >= _MANY_SENTENCES:
        return offsets
    return offsets.astype(narrowest(int(offsets[-1])))


def _check_order(stored: store.Store, name: str) -> None:
    stored.verify(part for part in stored if part == name)
    offsets = stored.array(name)
    parts = (offsets[k : k + BLOCK_TOKENS + 1] for k in range(0, offsets.size, BLOCK_TOKENS))
    if offsets.size == 0 or offsets[0] != 0 or any((part[1:] < part[:-1]).any() for part in parts):
        raise stored.damaged(f"{name} is out of order")


def _per_token(stored: store.Store, name: str, n_tokens: int) -> Integers:
    array = stored.array(name)
    if array.shape != (n_tokens,):
        raise stored.damaged(f"{name} has {array.size:,} entries for {n_tokens:,} tokens")
    return array


def _layer(stored: store.Store, n_tokens: int, check: Callable[[], None], name: str) -> Layer:
    parts, index = stored.within(f"{name}.", {}), None
    if "index_offsets" in parts:
        positions = _per_token(stored, f"{name}.index_positions", n_tokens)
        index = PositionIndex(parts.array("index_offsets"), positions)
    ids = _per_token(stored, f"{name}.ids", n_tokens)
    shared = check if name == "layer.word" else None
    if "folded_order" in parts:
        return LargeLayer(ids, index, parts, shared)
    layer = StoredLayer(ids, index, parts, shared)
    _ = layer.vocabulary  # a small one is loaded, and so checked, on opening
    return layer
