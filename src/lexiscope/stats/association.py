"""Association measures: how much more often two things occur together than chance would have it.

Each is a function of a batch of 2x2 tables, in the notation of Evert (2008), "Corpora and
collocations": O are the observed counts, R and C the row and column totals, N their sum, and
Eᵢⱼ = Rᵢ Cⱼ / N the counts expected if the two were independent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lexiscope.errors import require_choice
from lexiscope.runtime.arrays import Floats


@dataclass(frozen=True)
class Contingency:
    """A batch of 2x2 tables. Counts are floats, since their products overflow 64-bit integers."""

    o11: Floats
    r1: Floats
    c1: Floats
    n: Floats
    word_counts: Floats
    """The two words' plain frequencies added up, which Dice's coefficient takes for R₁ + C₁."""

    @classmethod
    def of(
        cls,
        o11: ArrayLike,
        r1: ArrayLike,
        c1: ArrayLike,
        n: ArrayLike,
        word_counts: ArrayLike | None = None,
    ) -> "Contingency":
        """Tables from their joint count, their two margins and their size."""
        given = o11, r1, c1, n, np.add(r1, c1) if word_counts is None else word_counts
        return cls(*np.broadcast_arrays(*(np.atleast_1d(np.asarray(x, float)) for x in given)))

    @cached_property
    def e11(self) -> Floats:
        return self.r1 * self.c1 / self.n

    @property
    def observed(self) -> Floats:
        """The four cells, as rows: O₁₁, O₁₂, O₂₁, O₂₂."""
        o12, o21 = self.r1 - self.o11, self.c1 - self.o11
        return np.array([self.o11, o12, o21, self.n - self.r1 - o21])

    @property
    def expected(self) -> Floats:
        r2, c2 = self.n - self.r1, self.n - self.c1
        return np.array([self.r1 * self.c1, self.r1 * c2, r2 * self.c1, r2 * c2]) / self.n

    def signed(self, statistic: Floats) -> Floats:
        """Negative where O₁₁ < E₁₁, so that repulsion does not rank as attraction."""
        return np.where(self.o11 < self.e11, -statistic, statistic)


def frequency(table: Contingency) -> Floats:
    """The joint count, O₁₁."""
    return table.o11


def pmi(table: Contingency) -> Floats:
    """Pointwise mutual information in bits, log₂(O₁₁ / E₁₁).

    Church and Hanks (1990), "Word association norms, mutual information, and lexicography".

    >>> pmi(Contingency.of(20, 42, 20, 14307668)).round(2)
    array([18.38])
    """
    return np.log2(table.o11 / table.e11)


def salience(table: Contingency) -> Floats:
    """PMI weighted by the evidence for it, log₂(O₁₁ / E₁₁) ln(O₁₁ + 1).

    PMI alone favours the rarest pairs, and the significance tests the commonest; this favours
    pairs that are both tight and frequent. It is Sketch Engine's "MI.log-f", after Kilgarriff and
    Tugwell (2001), "Word sketch: extraction and display of significant collocations".

    >>> salience(Contingency.of(7, 10, 70, 800)).round(3)
    array([6.238])
    """
    return pmi(table) * np.log1p(table.o11)


def t_score(table: Contingency) -> Floats:
    """(O₁₁ - E₁₁) / √O₁₁.

    Church, Gale, Hanks and Hindle (1991), "Using statistics in lexical analysis".

    >>> t_score(Contingency.of(8, 15828, 4675, 14307668)).round(6)
    array([0.999932])
    """
    return (table.o11 - table.e11) / np.sqrt(table.o11)


def chi_square(table: Contingency) -> Floats:
    """Signed Pearson's χ² = Σᵢⱼ (Oᵢⱼ - Eᵢⱼ)² / Eᵢⱼ, without Yates's correction.

    A cell that is expected to be empty is empty, and adds 0. Manning and Schütze (1999),
    "Foundations of Statistical Natural Language Processing", 5.3.3.

    >>> chi_square(Contingency.of(8, 15828, 4675, 14307668)).round(4)
    array([1.5489])
    """
    observed, expected = table.observed, table.expected
    cells = (observed - expected) ** 2 / np.where(expected > 0, expected, 1)
    return table.signed(cells.sum(axis=0))


def g_statistic(observed: Floats, expected: Floats) -> Floats:
    """G² = 2 Σ O ln(O / E) over the first axis, which runs over the cells. An empty cell adds 0.

    Dunning (1993), "Accurate methods for the statistics of surprise and coincidence".
    """
    ratio = np.divide(observed, expected, out=np.ones_like(expected), where=observed > 0)
    return np.maximum(2 * (observed * np.log(ratio)).sum(axis=0), 0)


def log_likelihood(table: Contingency) -> Floats:
    """Signed G² over all four cells (see `g_statistic`).

    >>> log_likelihood(Contingency.of(110, 2552, 221, 31777)).round(2)
    array([270.72])
    """
    return table.signed(g_statistic(table.observed, table.expected))


def log_dice(table: Contingency) -> Floats:
    """14 + log₂(2 O₁₁ / (f₁ + f₂)), with the words' plain frequencies f₁ and f₂.

    It is 14 for words that occur only together, and does not depend on the corpus's size.
    Rychlý (2008), "A lexicographer-friendly association score".

    >>> log_dice(Contingency.of(10, 10, 30, 1000))
    array([13.])
    """
    return 14 + np.log2(2 * table.o11 / table.word_counts)


MEASURES: dict[str, Callable[[Contingency], Floats]] = {
    "salience": salience,
    "log-dice": log_dice,
    "log-likelihood": log_likelihood,
    "pmi": pmi,
    "t-score": t_score,
    "chi-square": chi_square,
    "frequency": frequency,
}


def measure_named(name: str) -> Callable[[Contingency], Floats]:
    """The measure of this name, in any case and with or without its hyphens."""
    for known, measure in MEASURES.items():
        if known.replace("-", "") == name.lower().replace("-", "").replace("_", ""):
            return measure
    require_choice("measure", name, MEASURES)
    return MEASURES[name]
