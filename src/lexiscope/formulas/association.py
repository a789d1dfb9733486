"""Association measures: how much more often two things occur together than chance would have it.

Each is a function of a batch of 2x2 tables, in the notation of Evert (2008), "Corpora and
collocations": O are the observed counts, R and C the row and column totals, N their sum, and
Eᵢⱼ = Rᵢ Cⱼ / N the counts expected if the two were independent.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiscope.errors import ParameterError, require_choice
from lexiscope.runtime.arrays import Floats

LRC_ALPHA = 0.001


@dataclass(frozen=True)
class Contingency:
    """A batch of 2x2 tables, or of 2x2x2 and so on for longer n-grams.

    Counts are floats, since their products overflow 64-bit integers.
    """

    o11: Floats
    margins: Sequence[Floats]
    """For each place, how many of the sample have the same word there: R₁ and C₁ for a pair."""
    n: Floats
    word_counts: Floats
    """The words' plain frequencies added up."""
    joint: Callable[[tuple[int, ...]], Floats] | None = None
    """How many have the same words at several places but not all."""
    family: int | None = None
    """How many tables there are in all, if these are only some."""

    @classmethod
    def of(
        cls,
        o11: ArrayLike,
        r1: ArrayLike,
        c1: ArrayLike,
        n: ArrayLike,
        word_counts: ArrayLike | None = None,
    ) -> "Contingency":
        """2x2 tables from their joint count, their two margins and their size."""
        given = o11, r1, c1, n, np.add(r1, c1) if word_counts is None else word_counts
        o, r, c, total, words = np.broadcast_arrays(
            *(np.atleast_1d(np.asarray(x, float)) for x in given)
        )
        return cls(o, (r, c), total, words)

    def __getitem__(self, rows: slice | NDArray[np.int64]) -> "Contingency":
        whole = self.joint
        return Contingency(
            self.o11[rows],
            [margin[rows] for margin in self.margins],
            self.n[rows],
            self.word_counts[rows],
            whole and (lambda places: whole(places)[rows]),
            self.family or self.o11.size,
        )

    @cached_property
    def e11(self) -> Floats:
        return self.n * np.prod([margin / self.n for margin in self.margins], axis=0)

    @property
    def cells(self) -> list[tuple[bool, ...]]:
        """For each cell, which places have the word. For a pair: O₁₁, O₁₂, O₂₁, O₂₂."""
        return list(product((True, False), repeat=len(self.margins)))

    @cached_property
    def observed(self) -> Floats:
        """A row for each cell, by inclusion and exclusion from the margins."""
        places = [tuple(k for k, has in enumerate(cell) if has) for cell in self.cells]
        counts = np.array([self._having(some) for some in places]).reshape(
            *[2] * len(self.margins), -1
        )
        for axis in range(len(self.margins)):
            both = np.moveaxis(counts, axis, 0)
            both[1] -= both[0]
        return counts.reshape(len(places), -1)

    def _having(self, places: tuple[int, ...]) -> Floats:
        if len(places) == len(self.margins):
            return self.o11
        if len(places) < 2:
            return self.margins[places[0]] if places else self.n
        assert self.joint is not None
        return self.joint(places)

    @cached_property
    def expected(self) -> Floats:
        sides = [{True: margin, False: self.n - margin} for margin in self.margins]
        products = [
            np.prod([side[has] for side, has in zip(sides, cell, strict=True)], axis=0)
            for cell in self.cells
        ]
        return np.array(products) / self.n ** (len(sides) - 1)

    @property
    def rows(self) -> tuple[Floats, Floats, Floats, Floats]:
        """O₁₁, R₁, O₂₁ and R₂: the second word's count and the sample's size, with the first word
        and without it."""
        r1, c1 = self.margins
        return self.o11, r1, c1 - self.o11, self.n - r1

    def signed(self, statistic: Floats) -> Floats:
        """Negative where O₁₁ < E₁₁, so that repulsion does not rank as attraction."""
        return np.where(self.o11 < self.e11 * (1 - 1e-12), -statistic, statistic)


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
    cells = (observed - expected) ** 2 / np.where(expected > 1e-300, expected, 1)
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
    return 14 + np.log2(len(table.margins) * table.o11 / table.word_counts)


def ppmi(table: Contingency) -> Floats:
    """Positive PMI, max(PMI, 0)."""
    return np.maximum(pmi(table), 0)


def npmi(table: Contingency) -> Floats:
    """PMI / -log₂(O₁₁ / N), and over k - 1 for k words: 1 for words that occur only together.

    Bouma (2009), "Normalized (pointwise) mutual information in collocation extraction".

    >>> npmi(Contingency.of(10, 10, 10, 1000)).round(9)
    array([1.])
    """
    most = (1 - len(table.margins)) * np.log2(table.o11 / table.n)
    return np.divide(pmi(table), most, out=np.ones_like(most), where=most > 0)


def mi3(table: Contingency) -> Floats:
    """log₂(O₁₁³ / E₁₁). Daille (1994), "Approche mixte pour l'extraction de terminologie"."""
    return pmi(table) + 2 * np.log2(table.o11)


def z_score(table: Contingency) -> Floats:
    """(O₁₁ - E₁₁) / √E₁₁. Berry-Rogghe (1973), "The computation of collocations"."""
    return (table.o11 - table.e11) / np.sqrt(table.e11)


def dice(table: Contingency) -> Floats:
    """2 O₁₁ / (R₁ + C₁). Dice (1945), "Measures of the amount of ecologic association"."""
    return len(table.margins) * table.o11 / np.sum(table.margins, axis=0)


def fisher(table: Contingency) -> Floats:
    """Signed -log₁₀ of the hypergeometric chance of an O₁₁ this far from E₁₁ or further, on its
    side.

    The tail is summed from its first term in logarithms, as it is often below any float.
    Pedersen (1996), "Fishing for exactness".

    >>> (10 ** -fisher(Contingency.of(3, 4, 4, 8)) * 70).round(6)
    array([17.])
    """
    from scipy.special import gammaln

    (r1, c1), n, cells = table.margins, table.n, table.observed
    first = gammaln(np.array([r1, n - r1, c1, n - c1]) + 1).sum(axis=0) - gammaln(n + 1)
    first -= gammaln(cells + 1).sum(axis=0)
    a, b, c, d = np.where(table.signed(np.ones(n.size)) < 0, cells[[1, 0, 3, 2]], cells)
    total, rows, terms, step = np.ones(n.size), np.arange(n.size), np.ones(n.size), 0
    while rows.size:
        terms *= (b[rows] - step) * (c[rows] - step) / ((a[rows] + step + 1) * (d[rows] + step + 1))
        total[rows] += terms
        rows, terms, step = rows[terms > 1e-15], terms[terms > 1e-15], step + 1
    return table.signed(np.maximum(-(first + np.log(total)) / np.log(10), 0))


def delta_p(table: Contingency) -> Floats:
    """O₁₁ / R₁ - O₂₁ / R₂: how much likelier the second word is with the first than without it.

    Gries (2013), "50-something years of work on collocations".
    """
    o11, r1, o21, r2 = table.rows
    return o11 / r1 - o21 / np.maximum(r2, 1)


def log_ratio(table: Contingency) -> Floats:
    """log₂((O₁₁ / R₁) / (O₂₁ / R₂)), with ½ for a count of 0. Hardie (2014), "Log Ratio"."""
    o11, r1, o21, r2 = table.rows
    return np.log2(np.maximum(o11, 0.5) / r1 / (np.maximum(o21, 0.5) / np.maximum(r2, 1)))


def conservative_log_ratio(table: Contingency, alpha: float = LRC_ALPHA) -> Floats:
    """The end nearest 0 of the log ratio's interval, or 0 if the interval has 0 in it.

    The interval is the exact binomial one for O₁₁ out of O₁₁ + O₂₁, at the level α / m for the m
    tables of the batch. Evert (2022), "Measuring keyness".
    """
    from scipy.special import betaincinv

    o11, r1, o21, r2 = table.rows
    positive, scale = o11 * r2 >= o21 * r1, np.log2(np.maximum(r2, 1) / r1)
    more, fewer = np.where(positive, o11, o21), np.where(positive, o21, o11)
    # Most rows of a long list are alike, and the quantile is slow.
    pairs, which = np.unique(more + 1j * fewer, return_inverse=True)
    tests = max(table.family or o11.size, 1)
    share = betaincinv(np.maximum(pairs.real, 1e-9), pairs.imag + 1, alpha / (2 * tests))
    odds = np.log2(np.maximum(share, 1e-300) / (1 - share))[which]
    return np.where(positive, np.maximum(scale + odds, 0), np.minimum(scale - odds, 0))


class Measure(NamedTuple):
    score: Callable[[Contingency], Floats]
    formula: str
    """With its terms in braces. After Σ comes what is added up over the cells."""
    favours: str
    most_words: int | None = None


MEASURES = {
    "salience": Measure(salience, "log₂({O} / {E}) × ln({O} + 1)", "Tight and frequent pairs"),
    "log-dice": Measure(log_dice, "14 + log₂({k} × {O} / {f})", "Words that are seldom apart"),
    "dice": Measure(dice, "{k} × {O} / {margins}", "The same, by the table's margins"),
    "frequency": Measure(frequency, "{O}", "The most frequent"),
    "pmi": Measure(pmi, "log₂({O} / {E})", "The rarest"),
    "ppmi": Measure(ppmi, "max(log₂({O} / {E}), 0)", "The rarest; never below 0"),
    "npmi": Measure(
        npmi, "log₂({O} / {E}) / ((1 − {k}) × log₂({O} / {N}))", "Rare pairs; at most 1"
    ),
    "mi3": Measure(mi3, "log₂({O}³ / {E})", "Frequent pairs, more than PMI does"),
    "t-score": Measure(t_score, "({O} − {E}) / √{O}", "Very frequent pairs"),
    "z-score": Measure(z_score, "({O} − {E}) / √{E}", "Rare pairs"),
    "chi-square": Measure(chi_square, "± Σ({O} − {E})² / {E}", "Rare pairs", 6),
    "log-likelihood": Measure(log_likelihood, "± 2 × Σ{O} × ln({O} / {E})", "Frequent pairs", 6),
    "fisher": Measure(
        fisher,
        "± −log₁₀ P({O} or further from {E}, drawing {R₁} of {N} with {C₁} marked)",
        "Frequent pairs; exact",
        2,
    ),
    "delta-p": Measure(
        delta_p, "{O} / {R₁} − {O₂₁} / {R₂}", "Words that the first one predicts", 2
    ),
    "log-ratio": Measure(log_ratio, "log₂(({O} / {R₁}) / (max({O₂₁}, ½) / {R₂}))", "The rarest", 2),
    "conservative-log-ratio": Measure(
        conservative_log_ratio,
        "the end nearest 0 of the 1 − 0.001 / {m} interval of log₂(({O} / {R₁}) / ({O₂₁} / {R₂}))",
        "Large effects that are certain",
        2,
    ),
}
_ALIASES = {
    "mi": "pmi",
    "t": "t-score",
    "z": "z-score",
    "ll": "log-likelihood",
    "lrc": "conservative-log-ratio",
}


def measure_name(name: str, known: Any = MEASURES) -> str:
    """The registered name for one in any case, with or without its hyphens."""
    plain = _ALIASES.get(name.lower(), name.lower()).replace("-", "").replace("_", "")
    found = next((each for each in known if each.replace("-", "") == plain), name)
    require_choice("measure", found, known)
    return found


def scores(name: str, table: Contingency) -> Floats:
    measure = MEASURES[name]
    if len(table.margins) > (measure.most_words or len(table.margins)):
        raise ParameterError(f"{name} is for up to {measure.most_words} words; try salience or pmi")
    return measure.score(table)
