"""Parts of a corpus as corpora, and several corpora as one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import SPEAKER, distinct_names, field_named, grouping_column
from lexiscope.corpus.layer import NO_VALUE, Folding, Layer, LayerView
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.runtime.arrays import Mask, Positions, containing, narrowest, offsets_of, ranges


def view(corpus: Corpus, documents: Positions, sentences: Mask | None = None) -> Corpus:
    """Some documents, in ascending order; of those, perhaps only some sentences."""
    firsts, lasts = corpus.document_sentences[documents], corpus.document_sentences[documents + 1]
    chosen, document_sentences = ranges(firsts, lasts), offsets_of(lasts - firsts)
    if sentences is not None:
        kept = sentences[chosen]
        chosen, document_sentences = chosen[kept], offsets_of(kept)[document_sentences]
    starts, stops = corpus.sentence_offsets[chosen], corpus.sentence_offsets[chosen + 1]
    breaks = np.append(True, starts[1:] != stops[:-1])[: starts.size]
    runs = starts[breaks], stops[np.roll(breaks, -1)]
    return replace(
        corpus,
        layers={name: LayerView(layer, *runs) for name, layer in corpus.layers.items()},
        verbatim={name: LayerView(layer, *runs) for name, layer in corpus.verbatim.items()},
        spacing=LayerView(corpus.spacing, *runs),
        sentence_offsets=offsets_of(stops - starts),
        document_sentences=document_sentences,
        documents=corpus.documents[documents],
    )


def one_sentence(corpus: Corpus, number: int) -> Corpus:
    """By its number from 1, among those that have tokens."""
    filled = np.flatnonzero(np.diff(corpus.sentence_offsets))
    if not 1 <= number <= filled.size:
        raise InputError(f"there is no sentence {number}; the text has {filled.size:,}")
    chosen = np.arange(corpus.sentence_offsets.size - 1) == filled[number - 1]
    return view(corpus, containing(corpus.document_sentences, filled[[number - 1]]), chosen)


def compact(corpus: Corpus) -> Corpus:
    """A view as a corpus of its own, with no trace of the text that it leaves out."""
    return replace(
        corpus,
        layers={name: layer.compact() for name, layer in corpus.layers.items()},
        verbatim={name: layer.compact() for name, layer in corpus.verbatim.items()},
        spacing=corpus.spacing.compact(),
    )


def speeches_of(corpus: Corpus, speakers: Mask) -> Corpus:
    """The sentences whose speaker is one of these types of the layer."""
    starts = np.minimum(corpus.sentence_offsets[:-1], corpus.n_tokens - 1)
    sentences = speakers.take(corpus.layers[SPEAKER].ids.take(starts))
    documents = np.unique(containing(corpus.document_sentences, np.flatnonzero(sentences)))
    return view(corpus, documents, sentences)


def groups(corpus: Corpus, fields: Sequence[str]) -> Iterator[tuple[dict[str, Any], Corpus]]:
    """Each combination of the fields' values with its subcorpus, in order; missing values last."""
    if not fields:
        yield {}, corpus
        return
    if (column := grouping_column(corpus, fields[0])).name in corpus.documents:
        table = column.to_frame("value").with_row_index().group_by("value").agg("index")
        rows = table.sort("value", nulls_last=True).rows()
        parts = ((value, view(corpus, np.array(own, dtype=np.int64))) for value, own in rows)
    else:
        parts = ((name, speeches_of(corpus, (column == name).to_numpy())) for name in column.sort())
    for value, part in parts:
        if part.n_documents:
            for rest, smaller in groups(part, fields[1:]):
                yield {column.name: value, **rest}, smaller


def contrasts(
    corpus: Corpus, fields: Sequence[str]
) -> Iterator[tuple[dict[str, Any], Corpus, Corpus]]:
    """Each group with all the rest of the corpus."""
    for values, part in groups(corpus, fields):
        if SPEAKER in values and SPEAKER not in corpus.documents:
            rest = speeches_of(
                corpus, (corpus.layers[SPEAKER].vocabulary != values[SPEAKER]).to_numpy()
            )
        else:
            own = corpus.documents["document"].is_in(part.documents["document"].implode())
            rest = view(corpus, np.flatnonzero(~own.to_numpy()))
        yield values, part, rest


def split(corpus: Corpus, shares: Sequence[float], by: Sequence[str], seed: int) -> list[Corpus]:
    """The documents dealt at random into parts of these shares."""
    require_at_least(0, seed=seed)
    weights = np.array(shares, dtype=np.float64)
    if weights.size < 2 or not (np.isfinite(weights) & (weights > 0)).all():
        raise ParameterError("give two shares or more, each above 0, such as 8,1,1")
    if corpus.n_documents < weights.size:
        raise InputError(
            f"a split is by document, and {corpus.n_documents} are too few for {weights.size} "
            "parts; cut the texts into more with --split"
        )
    exact = weights / weights.sum() * corpus.n_documents
    sizes = np.maximum(exact.round().astype(np.int64), 1)
    while surplus := int(sizes.sum()) - corpus.n_documents:
        excess = np.where(sizes > 1, sizes - exact, -np.inf) if surplus > 0 else exact - sizes
        sizes[excess.argmax()] -= np.sign(surplus)
    # Each part takes places evenly along the shuffled documents, which are sorted by group.
    places = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    parts = np.repeat(np.arange(sizes.size), sizes)[np.argsort(places, kind="stable")]
    order = np.random.default_rng(seed).permutation(corpus.n_documents)
    if by:
        if (fields := [field_named(corpus, name) for name in by]) and not set(fields) <= set(
            corpus.documents.columns
        ):
            raise ParameterError("a split is by document, so it cannot be balanced by speaker")
        keys = corpus.documents[order].select(pl.arg_sort_by(fields, maintain_order=True))
        order = order[keys.to_series().to_numpy()]
    return [view(corpus, np.sort(order[parts == k])) for k in range(sizes.size)]


def join(corpora: Sequence[Corpus] | Mapping[str, Corpus]) -> Corpus:
    """Several corpora as one. From a dict, each document gets its key as the field `corpus`.

    A layer or a field that only some of them have is `_` or null for the others.
    """
    if not corpora:
        raise ParameterError("there are no corpora to join")
    named = corpora if isinstance(corpora, Mapping) else {}
    parts = [
        compact(corpus) for corpus in (named.values() if isinstance(corpora, Mapping) else corpora)
    ]
    tables = [part.documents for part in parts]
    if named:
        tables = [t.with_columns(corpus=pl.lit(str(n))) for t, n in zip(tables, named, strict=True)]
    sizes = [part.n_tokens for part in parts]

    def joined(kind: str, missing: str) -> dict[str, Layer]:
        each = [getattr(part, kind) for part in parts]
        names = dict.fromkeys(name for layers in each for name in layers)
        return {
            name: _joined([layers.get(name) for layers in each], sizes, missing) for name in names
        }

    def offsets(kind: str) -> Positions:
        return offsets_of(np.concatenate([np.diff(getattr(part, kind)) for part in parts]))

    common = {
        k: v for k, v in parts[0].settings.items() if all(p.settings.get(k) == v for p in parts)
    }
    return Corpus(
        joined("layers", NO_VALUE),
        _joined([part.spacing for part in parts], sizes, ""),
        offsets("sentence_offsets"),
        offsets("document_sentences"),
        distinct_names(pl.concat(tables, how="diagonal_relaxed")),
        {"input_format": "mixed", **common},
        tuple(note for part in parts for note in part.notes),
        joined("verbatim", ""),
    )


def _joined(layers: Sequence[Layer | None], sizes: list[int], missing: str) -> Layer:
    whole = [
        layer or Layer(np.zeros(size, dtype=np.uint8), pl.Series([missing]))
        for layer, size in zip(layers, sizes, strict=True)
    ]
    new_id, vocabulary = Folding.of(pl.concat([layer.vocabulary for layer in whole]))
    edges = np.cumsum([layer.vocabulary.len() for layer in whole])[:-1]
    maps = np.split(new_id.astype(narrowest(vocabulary.len() - 1)), edges)
    ids = [own.take(layer.ids) for own, layer in zip(maps, whole, strict=True)]
    return Layer(np.concatenate(ids), vocabulary)
