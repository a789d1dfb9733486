"""Changing a large corpus a stretch of sentences at a time, here or on a cluster."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import blocks, overlap
from lexiscope.runtime.cluster import cluster_threads, spread
from lexiscope.runtime.notes import progress

STRETCH_TOKENS = 1 << 23


def in_stretches(corpus: Corpus, change: Callable[[Corpus], Corpus]) -> Corpus:
    """`change(corpus)`, for a change that keeps the sentences and looks at each on its own."""
    size = STRETCH_TOKENS
    if workers := cluster_threads():
        size = min(size // 4, corpus.n_tokens // (4 * workers) + 1)
    if corpus.n_tokens <= size:
        return change(corpus)
    from lexiscope.corpus.joining import concatenated

    stretches = blocks(corpus.sentence_offsets, size)
    changed = spread(lambda edges: change(_stretch(corpus, *edges)), stretches, threads=False)
    with progress("Annotating", len(stretches)) as advance:
        whole = concatenated(part for part in changed if not advance(1))
    return replace(
        whole,
        document_sentences=corpus.document_sentences,
        documents=corpus.documents,
        notes=corpus.notes,
    )


def _stretch(corpus: Corpus, first: int, last: int) -> Corpus:
    """Some sentences as a corpus of their own, in nameless documents."""
    offsets = corpus.sentence_offsets[first : last + 1]
    documents, edges = overlap(corpus.document_sentences, first, last)

    def cut(layer: Layer) -> Layer:
        return Layer(layer.ids[offsets[0] : offsets[-1]], layer.vocabulary).used()

    return Corpus(
        {name: cut(layer) for name, layer in corpus.layers.items()},
        cut(corpus.spacing),
        offsets - offsets[0],
        edges - first,
        pl.DataFrame({"document": [""] * documents.size}),
        corpus.settings,
        verbatim={name: cut(layer) for name, layer in corpus.verbatim.items()},
    )
