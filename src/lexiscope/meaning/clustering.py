"""`cluster`: groups of documents or of words that are alike."""

from dataclasses import replace
from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import grouping_column
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.meaning import groups
from lexiscope.meaning.document_clusters import DIMENSIONS, PlacedDocuments


@annotating
def cluster(
    corpus: Corpus,
    *,
    clusters: int | None = None,
    method: str | None = None,
    summary: bool = False,
    label: str | None = None,
    weighting: str = "tf-idf",
    dimensions: int | None = None,
    min_documents: int = 2,
    projection: str = "pca",
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """Group the documents."""
    require_at_least(2, clusters=clusters, dimensions=dimensions)
    require_at_least(1, min_documents=min_documents)
    require_at_least(0, seed=seed)
    require_choice("projection", projection, groups.PROJECTIONS)
    require_choice("method", method or "ward", groups.METHODS)
    known = None if label is None else _known_groups(corpus, label)
    if known is not None and clusters is None:
        clusters = known.drop_nulls().n_unique()
    placed = PlacedDocuments.of(
        corpus,
        weighting=weighting,
        dimensions=dimensions or max(DIMENSIONS, 2 * (clusters or 0)),
        min_documents=min_documents,
        seed=seed,
        stopwords=stop_words(stopwords),
        stem=stem,
        layer=layer,
        case_sensitive=case_sensitive,
    )
    method = groups.method_for(placed.rows.size, method)
    labels = groups.find_clusters(placed.vectors, clusters, method, seed, noun="document")
    if summary:
        return placed.summary(labels, known)
    if known is not None:
        return groups.agreement(pl.Series(labels), known.gather(placed.rows))
    return placed.table(labels, projection, seed)


def _known_groups(corpus: Corpus, label: str) -> pl.Series:
    known = grouping_column(corpus, label)
    if known.name not in corpus.documents:
        raise ParameterError(f"{label} is not a field of whole documents, so it cannot label them")
    if known.drop_nulls().n_unique() < 2:
        raise InputError(
            f"the field {label} has under two values, so there is nothing to agree with"
        )
    return known


def with_clusters(corpus: Corpus, **options: Any) -> Corpus:
    """The corpus with the fields `cluster` and `cluster_name`, for `where` and `by`. The options
    are those of `cluster`."""
    table = cluster(corpus, **options)
    return replace(
        corpus, documents=corpus.documents.with_columns(table.select("cluster", "cluster_name"))
    )
