"""Authors' styles as rates of frequent words, and the distance of a text from each.

With z = (rate − the mean of the authors' rates) / its standard deviation over the documents:

    burrows        the mean of |z − z_author|                      Burrows (2002)
    cosine         1 − cos(z, z_author)                            Smith and Aldridge (2011)
    adjusted       the same after `Styles.adjusted`
    cross-entropy  −Σ rate × log₂ P_author(word), in bits a word, with all other words as one
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lexiscope.errors import InputError
from lexiscope.learn.rows import unit_rows
from lexiscope.runtime.arrays import Floats, Positions

METHODS = ("adjusted", "cosine", "burrows", "cross-entropy")

type Rates = NDArray[np.float32]
"""A row for each text, and for each word its share of the text."""

_CULLING, _FEWEST_WORDS = 0.3, 150
_RIDGE = 0.05
_MOST_DEPARTURES = 400
_BACKGROUND = 0.5
"""The weight of all the authors together in each one's model, so that no word is impossible."""


def least_documents(spread: Positions, n_documents: int, culling: float | None) -> float:
    """In how many documents a word must be, given in how many each is."""
    if culling is not None:
        return max(culling * n_documents, 1)
    enough = int(np.sort(spread)[-_FEWEST_WORDS:][:1].sum())
    return max(min(_CULLING * n_documents, enough), 1)


def frequent_words(rates: Rates, words: int, culling: float | None) -> Positions:
    """The columns of highest mean rate, among those that are widespread and that vary."""
    spread = np.count_nonzero(rates, axis=0)
    is_widespread = spread >= least_documents(spread, len(rates), culling)
    columns = np.flatnonzero(is_widespread & (rates != rates[0]).any(axis=0))
    if not columns.size:
        raise InputError(
            "no frequent word varies between the documents; give longer texts or lower --culling"
        )
    return columns[np.argsort(-rates.mean(axis=0)[columns], kind="stable")[:words]]


def _with_the_rest(rates: Rates | Floats) -> Floats:
    """With a column for all other words, so that each row is a distribution."""
    return np.column_stack([rates, np.maximum(1 - rates.sum(axis=1), 1e-9)])


@dataclass(frozen=True, eq=False)
class Styles:
    authors: Positions
    columns: Positions
    profiles: Floats
    """Each author's mean rates."""
    deviations: Floats
    departures: Floats
    """Of documents from their own authors, in z-scores."""
    damping: Floats

    @classmethod
    def of(cls, rates: Rates, labels: Positions, words: int, culling: float | None) -> "Styles":
        columns = frequent_words(rates, words, culling)
        chosen = rates.take(columns, axis=1).astype(np.float64)
        authors, places = np.unique(labels, return_inverse=True)
        profiles = np.stack([chosen[places == k].mean(axis=0) for k in range(authors.size)])
        deviations = chosen.std(axis=0, ddof=1)
        some = slice(None, None, -(-labels.size // _MOST_DEPARTURES))
        departures = (chosen[some] - profiles[places[some]]) / deviations
        variances, mixes = np.linalg.eigh(departures @ departures.T)
        real = variances > 1e-9 * columns.size
        variances, mixes = variances[real], mixes[:, real]
        kept = (1 + variances * variances.size / (_RIDGE * variances.sum() or 1)) ** -0.5
        damping = mixes * ((1 - kept) / variances) @ mixes.T
        return cls(authors, columns, profiles, deviations, departures, damping)

    def scores(self, chosen: Rates | Floats) -> Floats:
        return (chosen - self.profiles.mean(axis=0)) / self.deviations

    def adjusted(self, chosen: Rates | Floats) -> Floats:
        """z (I + W / λ)^−½, where W is the covariance of documents about their own authors.

        This damps the ways in which one author's works differ, as by genre or narrator: the
        within-class covariance normalisation of Hatch, Kajarekar and Stolcke (2006).
        """
        scores = self.scores(chosen)
        return scores - scores @ self.departures.T @ self.damping @ self.departures

    @cached_property
    def _directions(self) -> Floats:
        return unit_rows(self.adjusted(self.profiles))

    def _pair(self, rates: Rates, method: str) -> tuple[Floats, Floats]:
        """Texts and authors as vectors. Unless it is Burrows's, a distance is −(their product)."""
        chosen = rates.take(self.columns, axis=1)
        if method == "burrows":
            return self.scores(chosen), self.scores(self.profiles)
        if method == "cross-entropy":
            texts, authors = _with_the_rest(chosen), _with_the_rest(self.profiles)
            return texts, np.log2((1 - _BACKGROUND) * authors + _BACKGROUND * authors.mean(axis=0))
        if method == "cosine":
            return unit_rows(self.scores(chosen)), unit_rows(self.scores(self.profiles))
        return unit_rows(self.adjusted(chosen)), self._directions

    def distances(self, rates: Rates, method: str) -> Floats:
        """A row for each text and a column for each author."""
        texts, authors = self._pair(rates, method)
        if method == "burrows":
            return np.column_stack([np.abs(texts - own).mean(axis=1) for own in authors])
        return (method != "cross-entropy") - texts @ authors.T

    def evidence(self, rates: Rates, method: str, nearest: int, other: int) -> Floats:
        """Each word's part in how much nearer one text is to one author than to another."""
        (text,), authors = self._pair(rates[None], method)
        if method == "burrows":
            return (np.abs(text - authors[other]) - np.abs(text - authors[nearest])) / text.size
        if method == "cross-entropy":  # against what the two expect, or common words would decide
            text = text - np.exp2(authors[[nearest, other]]).mean(axis=0)
        return (text * (authors[nearest] - authors[other]))[: self.columns.size]

    def pulls(self, rates: Rates) -> Floats:
        """How far each text lies from the mean in each author's direction. Unlike a cosine, this
        is no smaller on average for a short text."""
        texts = self.adjusted(rates.take(self.columns, axis=1))
        return texts @ self._directions.T / np.sqrt(self.columns.size)


def distances_between(rates: Rates, method: str, words: int, culling: float | None) -> Floats:
    """Of every two documents, as SciPy lists them. No label has a say, so `adjusted` is `cosine`;
    `cross-entropy` becomes the Jensen-Shannon distance, which is symmetric."""
    from scipy.spatial.distance import pdist

    chosen = rates.take(frequent_words(rates, words, culling), axis=1).astype(np.float64)
    if method == "cross-entropy":
        return np.nan_to_num(pdist(_with_the_rest(chosen), "jensenshannon")) / np.sqrt(np.log(2))
    scores = (chosen - chosen.mean(axis=0)) / chosen.std(axis=0, ddof=1)
    if method == "burrows":
        return pdist(scores, "cityblock") / scores.shape[1]
    directions = unit_rows(scores)
    return np.maximum(1 - directions @ directions.T, 0)[np.triu_indices(len(scores), 1)]
