"""Clusters of words: by their vectors, or the classes of a class-based language model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.meaning import groups
from lexiscope.meaning.contexts import Contexts
from lexiscope.meaning.reduction import truncated_svd
from lexiscope.runtime.arrays import Counts, Positions, Weights
from lexiscope.runtime.notes import counted, listed, log

COMMONEST, CLASSES, DIMENSIONS = 500, 100, 50
_NAME_WORDS, _SUMMARY_WORDS, _SUMMARY_CONTEXTS, _FEW_WORDS = 3, 10, 5, 64


@dataclass(frozen=True)
class PlacedWords:
    contexts: Contexts
    rows: Positions
    vectors: Weights

    @classmethod
    def of(
        cls, contexts: Contexts, terms: list[str] | None, commonest: int, dimensions: int, seed: int
    ) -> "PlacedWords":
        """These terms, or else the commonest words that are no function words."""
        if terms is None:
            is_content = ~groups.unfit_for_names(contexts.words, contexts.counts)
            rows = np.flatnonzero(is_content & contexts.has_contexts())[: commonest or None]
        else:
            rows = _rows_of(contexts, terms)
        if rows.size < 2:
            raise InputError(
                "under two words have contexts that are typical of them; give more text"
            )
        vectors = truncated_svd(contexts.units[rows], dimensions, seed).places()
        if not (is_placed := vectors.any(axis=1)).all():
            words = contexts.words.gather(rows[~is_placed]).to_list()
            log.warning("In no cluster, as they share no context with the rest: %s.", listed(words))
        return cls(contexts, rows[is_placed], vectors[is_placed])

    @property
    def words(self) -> pl.Series:
        return self.contexts.words.gather(self.rows)

    def usual_clusters(self) -> int | None:
        """√n. The silhouette of many words only creeps up with the number of clusters."""
        return round(self.rows.size**0.5) if self.rows.size > _FEW_WORDS else None

    def table(self, labels: Positions, projection: str | None, seed: int) -> pl.DataFrame:
        places = groups.plane(self.vectors, projection, seed)
        silhouettes = groups.silhouettes(self.vectors, labels).round(5)
        return _named(self._members(labels).with_columns(silhouette=silhouettes, **places))

    def summary(self, labels: Positions) -> pl.DataFrame:
        contexts = self.contexts
        shared = groups.keywords_of(
            contexts.units[self.rows], labels, contexts.labels, _SUMMARY_CONTEXTS
        )
        return summary_of(_named(self._members(labels))).with_columns(
            shared=pl.Series([", ".join(own) for own in shared])
        )

    def _members(self, labels: Positions) -> pl.DataFrame:
        counts = self.contexts.counts[self.rows]
        return _members(self.words, labels, counts, groups.closeness(self.vectors, labels))


def _rows_of(contexts: Contexts, terms: list[str]) -> Positions:
    rows = contexts.rows(pl.Series(terms, dtype=pl.String))
    found = np.unique(rows[rows >= 0])
    if lacking := [term for term, row in zip(terms, rows, strict=True) if row < 0]:
        if found.size < 2:
            raise contexts.why_no_row(lacking[0])
        log.warning(
            "Left out %s as absent or too rare: %s.", counted(len(lacking), "word"), listed(lacking)
        )
    return found.astype(np.int64)


def _members(
    words: pl.Series, labels: Positions, counts: Counts, ranks: np.ndarray
) -> pl.DataFrame:
    return pl.DataFrame({"term": words, "cluster": labels + 1, "count": counts, "rank": ranks})


def _named(members: pl.DataFrame) -> pl.DataFrame:
    """Cluster by cluster, each named by its leading words."""
    table = members.sort("cluster", -pl.col("rank"), maintain_order=True).drop("rank")
    name = pl.col("term").head(_NAME_WORDS).str.join(", ").over("cluster")
    return table.insert_column(2, name.alias("cluster_name"))


def summary_of(table: pl.DataFrame) -> pl.DataFrame:
    return table.group_by("cluster", maintain_order=True).agg(
        words=pl.len().cast(pl.Int64), members=pl.col("term").head(_SUMMARY_WORDS).str.join(", ")
    )


def exchange_classes(
    corpus: Corpus, classes: int | None, min_count: int, layer: str, case_sensitive: bool
) -> pl.DataFrame:
    """The classes that `lm.train(classes=...)` finds, of the words that occur `min_count` times."""
    from lexiscope.learn.word_classes import MAX_CLASSES
    from lexiscope.lm.class_model import CLUSTERED_FROM, ClassModel
    from lexiscope.lm.preparation import Preparation
    from lexiscope.lm.training import choose_vocabulary
    from lexiscope.lm.vocabulary import MARKERS
    from lexiscope.runtime.arrays import count_ids

    if (classes or 0) > MAX_CLASSES:
        raise ParameterError(f"exchange makes {MAX_CLASSES:,} clusters at most, got {classes:,}")
    preparation = Preparation.of(corpus, layer=layer, fold_case=not case_sensitive)
    vocabulary, text = choose_vocabulary(preparation.tokens(corpus), preparation)
    counts, least = count_ids(text.ids, vocabulary.size), max(min_count, CLUSTERED_FROM)
    counts[: len(MARKERS)] = 0
    shown = np.flatnonzero(counts >= least)
    classes = classes or min(CLASSES, max(round(shown.size**0.5), 2))
    if shown.size < classes:
        raise InputError(
            f"of words that occur {least:,} times or more there are {shown.size:,}, which cannot "
            f"make {classes:,} clusters; give more text, or ask for fewer with --clusters"
        )
    class_of = ClassModel.train(text, vocabulary.size, 2, classes).class_of
    log.info("Words that occur under %s times are in no class.", least)
    labels = groups.by_size(class_of[shown].astype(np.int64), counts[shown])
    return _named(_members(vocabulary.words.gather(shown), labels, counts[shown], counts[shown]))
