"""Clusters of documents, each named by its keywords."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import with_fields
from lexiscope.corpus.keeping import kept
from lexiscope.errors import InputError
from lexiscope.meaning import groups
from lexiscope.meaning.document_vectors import DocumentVectors
from lexiscope.meaning.reduction import truncated_svd
from lexiscope.runtime.arrays import Positions, Weights
from lexiscope.runtime.notes import counted, listed, log

_NAME_WORDS, _SUMMARY_WORDS = 3, 8


def usual_dimensions(clusters: int | None) -> int:
    return min(max(30, 2 * (clusters or 0)), 300)


@dataclass(frozen=True)
class PlacedDocuments:
    corpus: Corpus
    weights: DocumentVectors
    rows: Positions
    """The documents that have a place: those that share words with others."""
    vectors: Weights

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        *,
        weighting: str,
        dimensions: int,
        min_documents: int,
        seed: int,
        **term_options: Any,
    ) -> "PlacedDocuments":
        if corpus.n_documents < 2:
            raise InputError(
                f"clustering needs several documents, and the corpus has {corpus.n_documents}; "
                "cut the text into chapters with --split, or cluster its --words"
            )
        weights = DocumentVectors.of(corpus, weighting, **term_options)
        vectors = kept(
            corpus,
            lambda: truncated_svd(weights.shared_by(min_documents), dimensions, seed).places(),
            *(weights, dimensions, min_documents, seed),
        )
        is_placed: Any = vectors.any(axis=1)
        if is_placed.sum() < 2:
            raise InputError(
                f"no word is in {min_documents:,} documents, so they cannot be compared; "
                "lower --min-documents"
            )
        if not is_placed.all():
            names = corpus.documents["document"].filter(~is_placed).to_list()
            log.warning(
                "In no cluster, having too few words in common with the rest: %s (%s).",
                *(counted(len(names), "document"), listed(names, 3)),
            )
        return cls(corpus, weights, np.flatnonzero(is_placed), vectors[is_placed])

    def keywords(self, labels: Positions, most: int) -> list[str]:
        weights, is_fit = self.weights, ~self.weights.unfit_for_names
        is_fit |= not is_fit.any()
        rows, terms = weights.rows[self.rows][:, is_fit], weights.terms.filter(is_fit)
        found = groups.keywords_of(rows, labels, terms, most)
        return [", ".join(words) for words in found]

    def table(self, labels: Positions, projection: str | None, seed: int) -> pl.DataFrame:
        """A row for every document of the corpus, with its own fields last."""
        placed = pl.DataFrame(
            {
                "cluster": labels + 1,
                "cluster_name": pl.Series(self.keywords(labels, _NAME_WORDS)).gather(labels),
                "silhouette": groups.silhouettes(self.vectors, labels).round(5),
                **groups.plane(self.vectors, projection, seed),
            }
        )
        fields = self.corpus.documents
        places = pl.repeat(None, fields.height, dtype=pl.Int64, eager=True)
        places.scatter(self.rows, np.arange(self.rows.size))
        return with_fields(
            fields.drop("encoding", strict=False), placed.select(pl.all().gather(places))
        )

    def summary(self, labels: Positions, known: pl.Series | None) -> pl.DataFrame:
        members = pl.DataFrame(
            {
                "cluster": labels + 1,
                "document": self.corpus.documents["document"].gather(self.rows),
                "silhouette": groups.silhouettes(self.vectors, labels),
                "closeness": groups.closeness(self.vectors, labels),
            }
        )
        table = members.group_by("cluster").agg(
            pl.len().cast(pl.Int64).alias("documents"),
            pl.col("silhouette").mean().round(5),
            typical=pl.col("document").get(pl.col("closeness").arg_max()),
        )
        table = table.sort("cluster").insert_column(
            2, pl.Series("keywords", self.keywords(labels, _SUMMARY_WORDS))
        )
        if known is None:
            return table
        values = members.select("cluster", commonest=known.gather(self.rows)).drop_nulls()
        shares = values.group_by("cluster", "commonest").len().sort("commonest")
        shares = shares.group_by("cluster").agg(
            pl.col("commonest").get(pl.col("len").arg_max()),
            share=pl.col("len").max() / pl.col("len").sum(),
        )
        return table.join(shares, on="cluster", how="left", maintain_order="left")
