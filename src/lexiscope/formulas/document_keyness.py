"""The default test of keyness, which takes the document as its unit."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lexiscope.formulas.dispersion import PartCounts, deviation_of_proportions
from lexiscope.formulas.keyness import Contrast
from lexiscope.formulas.multiple_tests import Adjusted, weighted_discrete_fdr
from lexiscope.formulas.quasi_poisson import RateTest
from lexiscope.formulas.rates import Rates
from lexiscope.runtime.arrays import Counts, Floats, Mask, Positions

if TYPE_CHECKING:
    from lexiscope.formulas.score_permutation import Permuted

LEVEL = 0.05
"""That of the interval."""
LENGTH_POWER, FAR_LONGER = 3, 3
"""The rate test may raise p by this power of the ratio of the texts' lengths, and without limit
from a ratio of `FAR_LONGER` on. In simulations, that kept false alarms to their rate."""
SHORTNESS_DISCOUNT = 4
"""For a term that is commoner in the shorter texts, the ratio of lengths is divided by this:
permuting errs on that side only where the texts are far shorter."""
LEAST_WEIGHT, MOST_WEIGHT = 50, 200
"""A term's weight among the tests is its count, within these bounds. A wider range gains little
in small studies, and loses rare words in large ones."""


@dataclass(frozen=True)
class DocumentTest:
    """The permutation test of `score_permutation`, checked by the `RateTest`.

    Permuting assumes that the documents are exchangeable. If one side's are longer they are not:
    those have more of the rare words by chance alone, and a stray token in a very short text makes
    a huge rate. So a term then gets the greater p of the two tests (Berger 1982, "Multiparameter
    hypothesis testing and acceptance sampling"). But one text full of a word is enough to weaken
    the rate test, so it may raise p only by as much as the lengths could account for. If the
    interval has 0 in it, p is over 5%.
    """

    contrast: Contrast

    @cached_property
    def rates(self) -> RateTest:
        return RateTest(self.contrast)

    @cached_property
    def length_ratio(self) -> Floats:
        """How many times longer the texts are on the side with more of each term, or how many
        times shorter over `SHORTNESS_DISCOUNT`; at least 1."""
        ratios = _mean_lengths(self.contrast.target) / _mean_lengths(self.contrast.reference)
        longer, shorter = ratios.max(), 1 / ratios.min()
        return np.where(
            self.contrast.is_positive,
            max(longer, shorter / SHORTNESS_DISCOUNT, 1),
            max(shorter, longer / SHORTNESS_DISCOUNT, 1),
        )

    @cached_property
    def rate_p(self) -> Floats:
        """The rate test's p, as far as it counts. It is doubled as a check on lengths, because
        short texts with a few tokens of a term give too low a φ."""
        ratio = self.length_ratio
        limit = np.where(ratio < FAR_LONGER, self.permutation_p * ratio**LENGTH_POWER, 1)
        return np.where(self.rates.p > LEVEL, self.rates.p, np.minimum(2 * self.rates.p, limit))

    def permuted(self, rows: Positions) -> "Permuted":
        return _permuted(*self._by_document(rows))

    def _by_document(self, rows: Positions) -> list[tuple[PartCounts, Counts]]:
        sides = self.contrast.target, self.contrast.reference
        return [(side.by_part(rows), side.sizes) for side in sides]

    @cached_property
    def _gathered(self) -> list[tuple[PartCounts, Counts]]:
        """The counts of the terms that are permuted, which serve for their spread too."""
        return self._by_document(np.flatnonzero(self.is_permuted))

    @cached_property
    def _lower_bound(self) -> Floats:
        """Of the permutation test's p, from the numbers of documents that have the term."""
        target = self.contrast.target
        observed = self._same_documents(self._present_in, target.present_in, target.parts)
        return np.maximum(observed, np.where(self.contrast.is_positive, *self.attainable))

    @cached_property
    def is_permuted(self) -> Mask:
        """The terms that are worth the work: the others have too great a p already."""
        return np.maximum(self.rates.p, self._lower_bound) <= LEVEL

    @cached_property
    def permutation_p(self) -> Floats:
        """Two-sided, and 1 where it points the other way from the rates. For a term that is not
        permuted, it is a lower bound."""
        p, rows = self._lower_bound.copy(), np.flatnonzero(self.is_permuted)
        found = _permuted(*self._gathered)
        agrees = (found.z > 0) == self.contrast.is_positive[rows]
        p[rows] = np.where(agrees, np.clip(2 * found.tail, p[rows], 1), 1)
        return p

    @cached_property
    def p(self) -> Floats:
        return np.maximum(self.rate_p, self.permutation_p)

    @cached_property
    def _present_in(self) -> Counts:
        return self.contrast.target.present_in + self.contrast.reference.present_in

    @cached_property
    def attainable(self) -> Floats:
        """The least p that each term could have, as a positive keyword and as a negative one: if
        all the documents with it were on that side."""
        target, reference = self.contrast.target.parts, self.contrast.reference.parts
        ranges = np.arange(target + reference + 1)
        by_range = [
            self._same_documents(ranges, np.minimum(ranges, drawn), drawn)
            for drawn in (target, reference)
        ]
        return np.stack(by_range).take(self._present_in, axis=1)

    @cached_property
    def _log_factorial(self) -> Floats:
        documents = self.contrast.target.parts + self.contrast.reference.parts
        return np.append(0, np.cumsum(np.log(np.arange(1, documents + 1))))

    def _same_documents(self, present: Counts, present_drawn: Counts, drawn: int) -> Floats:
        """Twice the chance that a draw has just these of the documents with the term."""
        documents, log_factorial = self._log_factorial.size - 1, self._log_factorial
        n, k = np.append(documents - present, documents), np.append(drawn - present_drawn, drawn)
        ways = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        return np.clip(2 * np.exp(ways[:-1] - ways[-1]), 1e-300, 1)

    @cached_property
    def weights(self) -> Floats:
        """A frequent word has the better chance to show a difference. Its count on the two sides
        together is the same in every permutation, so the weight does not bias the test."""
        counts = self.contrast.target.counts + self.contrast.reference.counts
        return np.clip(counts, LEAST_WEIGHT, MOST_WEIGHT)

    @cached_property
    def adjusted(self) -> Adjusted:
        return weighted_discrete_fdr(self.p, self.weights, self.attainable)

    def interval(self, rows: Positions) -> tuple[Floats, Floats]:
        """The rate test's 95% interval of the log ratio, stretched to 0 where p is over 5%."""
        low, high = self.rates.interval(rows)
        reach = np.where(self.p[rows] > LEVEL, 0, self.contrast.log_ratio[rows])
        return np.minimum(low, reach), np.maximum(high, reach)

    def scores(self) -> Floats:
        """The point of the interval nearest 0, times 1 − DP on the side with more of the term."""
        scores, is_positive = np.zeros(self.p.size), self.contrast.is_positive
        for (table, sizes), has_more in zip(
            self._gathered, (is_positive, ~is_positive), strict=True
        ):
            wanted = has_more & (self.p <= LEVEL)
            rows, table = (
                np.flatnonzero(wanted),
                table.take(np.flatnonzero(wanted[self.is_permuted])),
            )
            spread = 1 - deviation_of_proportions(table, sizes)
            scores[rows] = np.clip(0, *self.interval(rows)) * spread
        return scores


def _permuted(
    target: tuple[PartCounts, Counts], reference: tuple[PartCounts, Counts]
) -> "Permuted":
    from lexiscope.formulas.score_permutation import permutation_test

    return permutation_test(*target, *reference)


def _mean_lengths(side: Rates) -> Floats:
    """The arithmetic and the geometric mean; a few very long or very short texts move only one."""
    lengths = side.sizes[side.sizes > 0]
    return np.array([lengths.mean(), np.exp(np.log(lengths).mean())])
