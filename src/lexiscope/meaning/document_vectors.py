"""Documents as vectors of weighted terms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.keeping import kept
from lexiscope.counts.matrix import matrix
from lexiscope.errors import InputError, require_choice
from lexiscope.learn.rows import inverse_frequency, rows_with, unit_rows, with_values
from lexiscope.meaning.groups import unfit_for_names
from lexiscope.runtime.arrays import Floats, Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def _entropy_weight(counts: "csr_array") -> Floats:
    """1 + Σ p ln p / ln(N + 1), where p is a document's share of the term. Dumais (1991) has ln N;
    with gensim's N + 1 a term that is spread evenly keeps a little weight."""
    totals = np.bincount(counts.indices, counts.data, counts.shape[1])
    shares = counts.data / totals[counts.indices]
    sums = np.bincount(counts.indices, shares * np.log(shares), counts.shape[1])
    return 1 + sums / np.log(counts.shape[0] + 1)


WEIGHTINGS: dict[str, tuple[Callable[[Any], Any], Callable[["csr_array"], Floats]]] = {
    "tf-idf": (lambda count: 1 + np.log(count), inverse_frequency),
    "log-entropy": (np.log1p, _entropy_weight),
    "counts": (lambda count: count, lambda counts: np.ones(counts.shape[1])),
}
"""A cell's weight is a function of its count times a weight of its term."""


def weighted(counts: "csr_array", weighting: str, of_term: Floats | None = None) -> "csr_array":
    """Rows of counts as unit vectors; by default the terms' weights come from these rows."""
    of_count, of_terms = WEIGHTINGS[weighting]
    of_term = of_terms(counts) if of_term is None else of_term
    values = of_count(counts.data.astype(np.float32)) * of_term.astype(np.float32)[counts.indices]
    return unit_rows(with_values(counts, values))


@dataclass(frozen=True, eq=False)
class DocumentVectors:
    counts: "csr_array"
    terms: pl.Series
    term_weights: Floats
    rows: "csr_array"
    """A unit vector for each document, or zeros for one without terms."""

    @classmethod
    def of(cls, corpus: Corpus, weighting: str, **term_options: Any) -> "DocumentVectors":
        require_choice("weighting", weighting, WEIGHTINGS)

        def make() -> DocumentVectors:
            counts, _, terms = matrix(corpus, **term_options)
            if not counts.nnz:
                raise InputError("the documents have no words to compare")
            of_term = WEIGHTINGS[weighting][1](counts)
            return cls(counts, terms, of_term, weighted(counts, weighting, of_term))

        return kept(corpus, make, "documents", weighting, **term_options)

    @cached_property
    def unfit_for_names(self) -> Mask:
        return unfit_for_names(self.terms, self.counts.sum(axis=0))

    def shared_by(self, min_documents: int) -> "csr_array":
        """The rows with only the terms that so many documents have."""
        return unit_rows(self.rows[:, rows_with(self.counts) >= min_documents])
