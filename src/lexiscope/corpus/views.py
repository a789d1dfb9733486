"""Parts of a corpus as corpora."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import SPEAKER, grouping_column
from lexiscope.corpus.layer import LayerView
from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Mask, Positions, containing, offsets_of, overlap, ranges
from lexiscope.runtime.spill import computed


def view(corpus: Corpus, documents: Positions, sentences: Mask | None = None) -> Corpus:
    """Some documents, in ascending order; of those, perhaps only some sentences."""
    firsts, lasts = corpus.document_sentences[documents], corpus.document_sentences[documents + 1]
    bounds, document_sentences = corpus.sentence_offsets, offsets_of(lasts - firsts)
    if sentences is not None:
        chosen = ranges(firsts, lasts)
        kept = sentences[chosen]
        firsts, document_sentences = chosen[kept], offsets_of(kept)[document_sentences]
        lasts = firsts + 1
    breaks = np.append(True, firsts[1:] != lasts[:-1])[: firsts.size]
    firsts, lasts = firsts[breaks], lasts[np.roll(breaks, -1)]
    runs, edges = (bounds[firsts], bounds[lasts]), offsets_of(lasts - firsts)
    skipped, shifts = firsts - edges[:-1], offsets_of(runs[1] - runs[0])[:-1] - runs[0]
    with_end = np.append(edges[:-1], edges[-1] + 1)  # as if it were the start of one more sentence

    def offsets(part: slice) -> Positions:
        own, cut = overlap(with_end, part.start, part.stop)
        sentences = np.arange(part.start, part.stop) + np.repeat(skipped[own], np.diff(cut))
        return bounds.take(sentences) + np.repeat(shifts[own], np.diff(cut))

    part = replace(
        corpus,
        layers={name: LayerView(layer, *runs) for name, layer in corpus.layers.items()},
        verbatim={name: LayerView(layer, *runs) for name, layer in corpus.verbatim.items()},
        spacing=LayerView(corpus.spacing, *runs),
        sentence_offsets=computed(edges[-1] + 1, np.int64, offsets) if firsts.size else edges,
        document_sentences=document_sentences,
        documents=corpus.documents[documents],
    )
    if sentences is None and "document_words" in vars(corpus):  # known already, so not recounted
        vars(part)["document_words"] = corpus.document_words[documents]
    return part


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
    for name in fields:  # so that a value is spelt alike in every group of another field
        column = grouping_column(corpus, name)
        written = corpus.documents.get_column(column.name, default=column)
        if column.dtype == pl.String and not column.equals(written):
            corpus = replace(corpus, documents=corpus.documents.with_columns(column))
    return _groups(corpus, fields)


def _groups(corpus: Corpus, fields: Sequence[str]) -> Iterator[tuple[dict[str, Any], Corpus]]:
    if not fields:
        yield {}, corpus
        return
    if (column := grouping_column(corpus, fields[0], tell=False)).name in corpus.documents:
        table = column.to_frame("value").with_row_index().group_by("value").agg("index")
        rows = table.sort("value", nulls_last=True).rows()
        parts = ((value, view(corpus, np.array(own, dtype=np.int64))) for value, own in rows)
    else:
        names = column.unique().sort()
        parts = ((name, speeches_of(corpus, (column == name).to_numpy())) for name in names)
    for value, part in parts:
        if part.n_documents:
            for rest, smaller in _groups(part, fields[1:]):
                yield {column.name: value, **rest}, smaller


def contrasts(
    corpus: Corpus, fields: Sequence[str]
) -> Iterator[tuple[dict[str, Any], Corpus, Corpus]]:
    """Each group with all the rest of the corpus."""
    for values, part in groups(corpus, fields):
        if SPEAKER in values and SPEAKER not in corpus.documents:
            speakers = grouping_column(corpus, SPEAKER, tell=False)
            rest = speeches_of(corpus, (speakers != values[SPEAKER]).to_numpy())
        else:
            own = corpus.documents["document"].is_in(part.documents["document"].implode())
            rest = view(corpus, np.flatnonzero(~own.to_numpy()))
        yield values, part, rest
