"""A corpus to its stored form and back. `docs/architecture.md` describes the format."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.layer import Layer, PositionIndex
from lexiscope.corpus.views import compact
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Integers, Positions, narrowest, offsets_of, ranges, read_only
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.spill import joined
from lexiscope.runtime.strings import cut_text
from lexiscope.text.normalizing import normalized, normalized_word

CORPUS = store.Kind("corpus", 1, "index the texts again", checked_bytes=1 << 27)
LARGE_VOCABULARY = 1 << 17
"""From this size a vocabulary is stored a second time, in a form that can be searched on disk."""
_MANY_SENTENCES = 1 << 22


def save_corpus(corpus: Corpus, path: PathLike, *, is_searched: bool = True) -> None:
    """With its index, if it `is_searched` and not only a step on the way."""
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
    store.save(path, CORPUS, {**facts, "settings": corpus.settings, "notes": corpus.notes}, parts)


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
    offsets = stored.array(name)
    parts = (offsets[k : k + BLOCK_TOKENS + 1] for k in range(0, offsets.size, BLOCK_TOKENS))
    if offsets.size == 0 or offsets[0] != 0 or any((own[1:] < own[:-1]).any() for own in parts):
        raise stored.damaged(f"{name} is out of order")


def _per_token(stored: store.Store, name: str, n_tokens: int) -> Integers:
    array = stored.array(name)
    if array.shape != (n_tokens,):
        raise stored.damaged(f"{name} has {array.size:,} entries for {n_tokens:,} tokens")
    return array


def _layer(stored: store.Store, n_tokens: int, check: Callable[[], None], name: str) -> Layer:
    own, index = stored.within(f"{name}.", {}), None
    if "index_offsets" in own:
        positions = _per_token(stored, f"{name}.index_positions", n_tokens)
        index = PositionIndex(own.array("index_offsets"), positions)
    ids = _per_token(stored, f"{name}.ids", n_tokens)
    if "folded_order" in own:
        return _LargeLayer(ids, index, own, check)
    if name == "layer.word":
        check()
    return Layer(ids, _vocabulary(own), index)


def _vocabulary(stored: store.Store) -> pl.Series:
    return stored.table("vocabulary").to_series().rechunk()


class _LargeLayer(Layer):
    """Looks up a word or spells a few lines on disk. Any other use loads the vocabulary, and makes
    the checks that opening put off."""

    def __init__(
        self,
        ids: Integers,
        index: PositionIndex | None,
        stored: store.Store,
        check: Callable[[], None],
    ) -> None:
        self.ids, self._index, self._derived, self._counts = read_only(ids), index, {}, {}
        self._stored, self._check = stored, check
        self._text, self._offsets, self._order = map(
            stored.array, ("text", "text_offsets", "folded_order")
        )

    @cached_property
    def vocabulary(self) -> pl.Series:  # type: ignore[override]
        self._check()
        return _vocabulary(self._stored)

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
