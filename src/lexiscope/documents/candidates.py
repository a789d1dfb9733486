"""The documents of a question of authorship as word rates, and verdicts on them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lexiscope.corpus.terms import Terms
from lexiscope.counts.matrix import count_matrix
from lexiscope.documents.styles import Rates, Styles, least_documents
from lexiscope.errors import InputError
from lexiscope.learn.classifiers import grouped_folds, numbered
from lexiscope.learn.rows import rows_with
from lexiscope.runtime.arrays import Mask, Positions
from lexiscope.runtime.threads import run_all

PRONOUNS = """
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself they them their theirs themselves thou thee thy thine ye
"""
"""They tell who narrates and whom about, more than who wrote (Hoover 2004)."""

_MOST_CELLS = 200_000_000
_LEAST_LIKENESS, _ENOUGH_DOCUMENTS, _DEVIATIONS = 0.4, 5, 2


@dataclass(frozen=True, eq=False)
class Case:
    rates: Rates
    terms: pl.Series
    authors: pl.Series
    author_of: Positions
    """For each document its place among the authors, or -1."""
    families: Positions
    """Documents with the same number are held out together."""
    method: str
    words: int
    culling: float | None

    @classmethod
    def of(
        cls,
        terms: Terms,
        n: int,
        labels: pl.Series,
        known: Mask,
        families: Positions,
        method: str,
        words: int,
        culling: float | None,
    ) -> "Case":
        corpus = terms.corpus
        counts, grams = count_matrix(terms, n, corpus.document_offsets)
        rates = counts.astype(np.float32)
        rates.data /= np.repeat(corpus.document_words, np.diff(rates.indptr))
        own = rates[np.flatnonzero(known)]
        spread = rows_with(own)
        # Twice as many words, and rarer ones, so that each fold can choose without its held-out.
        columns = np.flatnonzero(2 * spread >= least_documents(spread, own.shape[0], culling))
        columns = columns[np.argsort(-own.sum(axis=0)[columns], kind="stable")[: 2 * words + 1000]]
        if columns.size * corpus.n_documents > _MOST_CELLS:
            raise InputError(
                f"{corpus.n_documents:,} documents are too many to compare by {words:,} words; "
                "lower --words, or use `classify`"
            )
        authors, places = numbered(labels.filter(known))
        author_of = np.full(corpus.n_documents, -1)
        author_of[known] = places
        spelt = terms.spell([place[columns] for place in grams])
        names = pl.Series(authors.tolist())
        chosen = rates[:, columns].toarray()
        return cls(chosen, spelt, names, author_of, families, method, words, culling)

    @property
    def known(self) -> Positions:
        return np.flatnonzero(self.author_of >= 0)

    def without(self, documents: Positions) -> "Case":
        author_of = self.author_of.copy()
        author_of[documents] = -1
        return replace(self, author_of=author_of)

    @property
    def has_rivals(self) -> bool:
        return np.unique(self.author_of[self.known]).size > 1

    def styles(self) -> Styles:
        if not self.has_rivals:
            raise InputError("without this document only one author is left to compare it with")
        known = self.known
        return Styles.of(self.rates[known], self.author_of[known], self.words, self.culling)

    def _measured(self, documents: Positions, truth: Positions) -> pl.DataFrame:
        styles, rates, rows = self.styles(), self.rates[documents], np.arange(documents.size)
        distances, pulls = styles.distances(rates, self.method), styles.pulls(rates)
        first, second = np.argsort(distances, axis=1, kind="stable")[:, :2].T
        is_own = styles.authors == truth[:, None]
        return pl.DataFrame(
            {
                "row": documents,
                "family": self.families[documents],
                "actual": self.authors.gather(pl.Series(truth).replace(-1, None)),
                "nearest": self.authors.gather(styles.authors[first]),
                "distance": distances[rows, first],
                "runner_up": self.authors.gather(styles.authors[second]),
                "margin": distances[rows, second] - distances[rows, first],
                "pull": pulls[rows, first],
                "own_pull": np.where(is_own.any(axis=1), (pulls * is_own).sum(axis=1), np.nan),
            }
        ).with_columns(pl.col("own_pull").fill_nan(None))

    def measured(self, documents: Positions) -> pl.DataFrame:
        """Unknown documents against all the known."""
        return self._measured(documents, self.author_of[documents])

    def held_out(self, groups: list[Positions]) -> pl.DataFrame | None:
        """Each group of known documents against the rest, which alone choose and scale the words.
        A group is passed over if the rest are by one author."""
        from threadpoolctl import threadpool_limits

        def measure(group: Positions) -> pl.DataFrame | None:
            rest = self.without(group)
            return rest._measured(group, self.author_of[group]) if rest.has_rivals else None

        with threadpool_limits(1):  # the matrices are too small to share out
            tables = [own for own in run_all(measure, groups, "Leaving out") if own is not None]
        return pl.concat(tables).sort("row") if tables else None

    def folds(self, most: int) -> list[Positions]:
        """The known documents family by family, or if those are more than `most`, in 20 folds."""
        known, size = self.known, self.n_families
        folds = grouped_folds(
            self.author_of[known], self.families[known], size if size <= most else 20
        )
        return [known[test] for _, test in folds]

    @property
    def n_families(self) -> int:
        return np.unique(self.families[self.known]).size

    def judged(
        self, measured: pl.DataFrame, held_out: pl.DataFrame | None, *, closed: bool
    ) -> pl.DataFrame:
        """With the `likeness` to the nearest author, that which is `needed`, and so `predicted`.

        Likeness is the pull over the median pull of held-out documents to their own authors. It
        must reach 0.4; and for an author with five documents, it must be within two standard
        deviations of theirs, where the coefficient of variation is pooled over such authors.
        """
        likeness = needed = pl.lit(None, pl.Float64)
        if (
            held_out is not None
            and (usual := held_out.select(pl.median("own_pull")).item() or 0) > 0
        ):
            likeness = pl.col("pull") / usual
            floors = _floors(
                held_out.select("actual", "family", own=pl.col("own_pull") / usual).drop_nulls()
            )
            own = pl.col("nearest").replace_strict(floors, default=0.0, return_dtype=pl.Float64)
            needed = needed if closed else own.clip(_LEAST_LIKENESS)
        nobody = pl.lit("none of these" if "none" in self.authors else "none")
        is_far = (likeness < needed).fill_null(False)
        predicted = pl.when(is_far).then(nobody).otherwise("nearest")
        return measured.with_columns(
            predicted=predicted, likeness=likeness, needed=needed, is_far=is_far
        )


def _floors(likenesses: pl.DataFrame) -> dict[str, float]:
    own, size, mean = pl.col("own"), pl.col("size"), pl.col("mean")
    authors = likenesses.group_by("actual").agg(
        size=pl.n_unique("family"), mean=own.mean(), spread=own.var()
    )
    authors = authors.filter(size >= _ENOUGH_DOCUMENTS, mean > 0).sort("actual")
    variation = ((pl.col("spread") / mean**2 * (size - 1)).sum() / (size - 1).sum()).sqrt()
    floor = mean * (1 - _DEVIATIONS * variation * (1 + 1 / size).sqrt())
    return dict(authors.select("actual", floor).rows())
