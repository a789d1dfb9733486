"""`cluster`: groups of documents or of words that are alike."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import with_fields
from lexiscope.corpus.on_demand import annotating
from lexiscope.documents.labels import field_of_documents, tidied
from lexiscope.errors import (
    InputError,
    ParameterError,
    require_at_least,
    require_choice,
    require_within,
)
from lexiscope.formats.word_lists import StopWords, stop_words, term_list
from lexiscope.learn.dendrograms import dendrogram_table
from lexiscope.meaning import document_clusters, groups, word_clusters
from lexiscope.meaning.contexts import contexts_of
from lexiscope.meaning.reduction import MOST_DIMENSIONS
from lexiscope.runtime.arrays import Weights
from lexiscope.runtime.files import PathLike

METHODS = (*groups.METHODS, "exchange")


@annotating
def cluster(
    corpus: Corpus,
    *,
    words: bool = False,
    clusters: int | None = None,
    method: str | None = None,
    summary: bool = False,
    only: int | None = None,
    tree: bool = False,
    label: str | None = None,
    projection: str = "pca",
    dimensions: int | None = None,
    weighting: str = "tf-idf",
    min_documents: int = 2,
    terms: PathLike | Iterable[str] | None = None,
    commonest: int | None = None,
    window: int | None = None,
    relations: bool = False,
    min_count: int = 5,
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """Group the documents by their words, or the `words` by their contexts.

    Args:
        clusters: How many. By default that of 2 to 8 with the best silhouette; with `label`, as
            many as it has values; for many words, the root of their number.
        method: `ward`, `average` or `complete`, which are hierarchical, or `k-means`; by default
            `ward` for up to 3,000 documents, and else `k-means`.
            `exchange` gives the word classes of `lm.train`.
        summary: Give a row for each cluster.
        only: Give the members of this cluster alone.
        tree: Give the hierarchy: a row for each `node`, with its `parent` and `height`.
        label: A field of known groups, such as genres: give the clusters' agreement with it.
        projection: How the map is made: `pca`, or `t-sne`.
        dimensions: Of the SVD in which items are compared; by default 30 for documents, or twice
            the clusters if that is more, and 50 for words.
        weighting: Of documents' terms: `tf-idf`, `log-entropy` or `counts`.
        min_documents: Terms that fewer documents have may name a cluster, but do not shape it.
        terms: Cluster these words: a list, one string with commas, or a file.
        commonest: Or else so many of the commonest content words; by default 500, and 0 is all.
        window, relations, min_count: A word's contexts, as for `similar`.

    Returns:
        `document` or `term`, its `cluster` from 1, the `cluster_name`, its `silhouette`, and its
        place `x`, `y` on the map; then a document's fields, so that the table can serve as the
        corpus's metadata. With `summary`, each cluster's size and `keywords` or `members`. With
        `label` alone, `metric` and `value`, as `meaning.agreement` gives them.
    """
    require_at_least(2, clusters=clusters)
    require_within(2, MOST_DIMENSIONS, dimensions=dimensions)
    require_at_least(1, min_documents=min_documents, min_count=min_count, only=only)
    require_at_least(0, seed=seed, commonest=commonest)
    require_choice("projection", projection, groups.PROJECTIONS)
    require_choice("method", method or "ward", METHODS)
    if tree:
        require_choice("hierarchical method", method := method or "ward", groups.LINKAGES)
        _refuse("does not go with tree", summary=summary, only=only)
    if only is not None:
        _refuse("does not go with only", summary=summary, label=label)
    options: dict[str, Any] = {"stem": stem, "layer": layer, "case_sensitive": case_sensitive}
    options["stopwords"] = stop_words(stopwords)
    of_vectors = {"terms": terms, "commonest": commonest, "window": window, "relations": relations}

    if not (words or terms is not None or method == "exchange"):
        _refuse("is for --words", **of_vectors)
        known = None if label is None else known_groups(corpus, label)
        if known is not None and clusters is None:
            clusters = known.drop_nulls().n_unique()
        placed = document_clusters.PlacedDocuments.of(
            corpus,
            weighting=weighting,
            dimensions=dimensions or document_clusters.usual_dimensions(clusters),
            min_documents=min_documents,
            seed=seed,
            **options,
        )
        labels = groups.find_clusters(placed.vectors, clusters, method, seed, noun="document")
        if tree:
            names = placed.table(labels, None, seed)[placed.rows]
            own = None if known is None else known.gather(placed.rows)
            return _tree(placed.vectors, str(method), names, own)
        if summary:
            return placed.summary(labels, known)
        if known is not None:
            return groups.agreement(pl.Series(labels), known.gather(placed.rows))
        return _members(placed.table(labels, projection, seed), only)

    _refuse("is for documents, not words", label=label, weighting=weighting != "tf-idf")
    if method == "exchange":
        unused = {**of_vectors, "dimensions": dimensions, "stem": stem, "stopwords": stopwords}
        _refuse("does not go with exchange, which classes all words by their neighbours", **unused)
        table = word_clusters.exchange_classes(corpus, clusters, min_count, layer, case_sensitive)
        return word_clusters.summary_of(table) if summary else _members(table, only)
    chosen = word_clusters.PlacedWords.of(
        contexts_of(corpus, window=window, relations=relations, min_count=min_count, **options),
        None if terms is None else term_list(terms),
        word_clusters.COMMONEST if commonest is None else commonest,
        dimensions or word_clusters.DIMENSIONS,
        seed,
    )
    clusters = clusters or chosen.usual_clusters()
    labels = groups.find_clusters(chosen.vectors, clusters, method or "k-means", seed, noun="word")
    if summary:
        return chosen.summary(labels)
    if tree:
        names = chosen.words.to_frame().join(
            chosen.table(labels, None, seed), on="term", maintain_order="left"
        )
        return _tree(chosen.vectors, str(method), names, None)
    return _members(chosen.table(labels, projection, seed), only)


def _members(table: pl.DataFrame, only: int | None) -> pl.DataFrame:
    if only is not None and only not in table["cluster"]:
        raise InputError(f"there is no cluster {only}; there are {table['cluster'].max()!r}")
    return table if only is None else table.filter(cluster=only)


def _tree(
    vectors: Weights, method: str, items: pl.DataFrame, known: pl.Series | None
) -> pl.DataFrame:
    """Each leaf has the `label` of its known group, or else of its cluster."""
    label = (
        pl.format("{}: {}", "cluster", "cluster_name") if known is None else known.cast(pl.String)
    )
    return dendrogram_table(groups.linkage(vectors, method), items.select(pl.first(), label=label))


def _refuse(reason: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise ParameterError(f"{name} {reason}")


def known_groups(corpus: Corpus, label: str) -> pl.Series:
    known = field_of_documents(corpus, label)
    if known.dtype == pl.String:
        known = tidied(known, label).alias(known.name)
    if known.drop_nulls().n_unique() < 2:
        raise InputError(
            f"the field {label} has under two values, so there is nothing to agree with"
        )
    return known


def with_clusters(corpus: Corpus, **options: Any) -> Corpus:
    """The corpus with the fields `cluster` and `cluster_name`, for `where` and `by`. The options
    are those of `cluster` for documents."""
    table = cluster(corpus, **options)
    if table.columns[0] != "document" or table.height != corpus.n_documents:
        raise ParameterError(
            "only documents' clusters become fields; give no option that changes the rows"
        )
    fields = with_fields(corpus.documents, table.select("cluster", "cluster_name"))
    return replace(corpus, documents=fields)
