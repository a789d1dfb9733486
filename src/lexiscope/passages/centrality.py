"""Sentences as vectors: how central each is, how fit to stand alone, and which say the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.matrix import count_matrix
from lexiscope.learn.rows import dense_row, rows_with, unit_rows, with_values
from lexiscope.passages.content import Sentences, content_terms
from lexiscope.runtime.arrays import Counts, Floats, Ids, Mask, Positions, ranges

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DAMPING, _TOLERANCE, _MOST_STEPS = 0.85, 1e-5, 100
_LEAST_WORDS, _MOST_WORDS = 6, 50
_LEAST_TERMS, _MOST_NEEDED = 3, 10
_FOR_SPEECH = 0.7
_NO_CHANCE = 6
"""Fewer content words than this are often all in a long sentence that says something else."""
_NEARLY_SAME, _CONTAINED = 0.8, 0.9
_MARKS = {
    "quotation": r'^(["“”„«»]|``|\'\')$',
    "question": r"^[?？؟]",
    "number": r"^\d",
    "capital": r"^\p{Lu}",
    "agent": r"(?i)^(by|von|vom|durch|par|por|pel[oa]s?|da|dal|dalla|door|av|af|przez)$",
    "negation": r"(?i)n['’]t$|^(not|no|never|none|nothing|nobody|neither|nor|cannot|without|nicht"
    r"|kein\w*|niemals|ne|pas|jamais|non|nunca|não|niet|geen|nie|inte|ikke|не|нет|никогда|δεν)$",
}


@dataclass(frozen=True)
class SentenceVectors:
    sentences: Sentences
    terms: Terms
    counts: "csr_array"
    """A row per sentence, and a column for each of `columns`."""
    columns: Ids

    @classmethod
    def of(cls, corpus: Corpus, language: str) -> "SentenceVectors":
        sentences, terms = Sentences.of(corpus), content_terms(corpus, language)
        counts, [columns] = count_matrix(terms, 1, sentences.offsets)
        return cls(sentences, terms, counts, columns)

    @cached_property
    def sizes(self) -> Counts:
        """The distinct content words of each sentence."""
        return np.diff(self.counts.indptr)

    @cached_property
    def words(self) -> Counts:
        return self._sums(self.terms.layer.is_word)

    def _sums(self, of_type: Mask) -> Counts:
        found = of_type.take(self.terms.layer.ids)
        return np.add.reduceat(found, self.sentences.offsets[:-1], dtype=np.int64)

    def marks(self, kind: str) -> Counts:
        """How many tokens of one of the kinds in `_MARKS` each sentence has."""
        layer = self.terms.layer
        return self._sums(
            layer.derived(
                ("marks", kind), lambda: layer.vocabulary.str.contains(_MARKS[kind]).to_numpy()
            )
        )

    @cached_property
    def _spread(self) -> Counts:
        return rows_with(self.counts)

    @cached_property
    def rarity(self) -> Floats:
        """√ln(1 + sentences / sentences with the term). The root keeps a say for the words that
        most sentences have, which in texts on one subject are that subject."""
        return np.sqrt(np.log1p(len(self.sentences) / self._spread))

    def _weighted(self) -> "csr_array":
        """(1 + ln count) × rarity."""
        counts = self.counts
        return with_values(counts, (1 + np.log(counts.data)) * self.rarity.take(counts.indices))

    @cached_property
    def unit(self) -> "csr_array":
        return unit_rows(self._weighted())

    def centroid(self) -> Floats:
        """The cosine of each sentence with the sum of all. Radev, Jing, Styś and Tam (2004),
        "Centroid-based summarization of multiple documents"."""
        total = self._weighted().sum(axis=0)
        return self.unit @ (total / np.linalg.norm(total))

    def lexrank(self) -> Floats:
        """Continuous LexRank, with a mean of about 1:

            p(u) = (1 − d) + d Σᵥ cos(u, v) p(v) / Σ_z cos(z, v),   d = 0.85, v ≠ u, z ≠ v

        Erkan and Radev (2004), "LexRank: Graph-based Lexical Centrality as Salience in Text
        Summarization". The cosines are U Uᵀ, which is applied as two products and never formed, so
        time and memory grow with the words and not with the square of the sentences.
        """
        rows, columns, own = self.unit, self.unit.T, self.sizes > 0

        def from_others(values: Floats) -> Floats:
            return rows @ (columns @ values) - own * values

        scores = np.ones(own.size)
        degrees = from_others(scores)
        shares = np.divide(_DAMPING, degrees, out=np.zeros(own.size), where=degrees > 1e-9)
        for _ in range(_MOST_STEPS):
            scores, last = 1 - _DAMPING + from_others(scores * shares), scores
            if np.abs(scores - last).max() < _TOLERANCE:
                break
        return scores

    def fitness(self) -> Floats:
        """From 0 to 1: less for a sentence that is too slight or too long, or is a question or has
        quoted speech. The more diffuse the text, the more content words a sentence needs: as many
        as make up a tenth of the text, from 3 to 10."""
        commonest = np.sort(self._spread)[: -_MOST_NEEDED - 1 : -1].cumsum()
        needed = max(np.searchsorted(commonest[:-1], self.counts.nnz / 10) + 1, _LEAST_TERMS)
        words = np.maximum(self.words, 1)
        enough = np.minimum(np.minimum(self.sizes / needed, words / _LEAST_WORDS), 1)
        is_speech = self.marks("quotation") + self.marks("question") > 0
        return enough**2 * np.minimum(_MOST_WORDS / words, 1) * np.where(is_speech, _FOR_SPEECH, 1)

    def cosines(self, sentence: int) -> Floats:
        return self.unit @ dense_row(self.unit, sentence)

    def relevance(self, stems: pl.Series) -> Floats:
        """The cosine of each sentence with some stems, which are weighed by their full rarity."""
        asked = self.terms.vocabulary.gather(self.columns).is_in(stems.implode()).to_numpy()
        return self.unit @ (asked * self.rarity**2)

    @cached_property
    def _sets(self) -> tuple["csr_array", Floats, Mask]:
        sets = with_values(self.counts, self.rarity.take(self.counts.indices))
        return sets, np.maximum(sets @ np.ones(self.columns.size), 1e-9), self.marks("negation") > 0

    @cached_property
    def _has_agent(self) -> Mask:
        """The sentences that may be passive, which reverses the words and keeps their roles."""
        return self.marks("agent") > 0

    def _are_reversed(self, sentence: int, others: Positions) -> Mask:
        """Which of the others have some three of its content words backwards, as when two change
        places around a verb. Moving one phrase, or swapping two neighbours, never does that."""
        edges = self.sentences.offsets
        words = self.terms.at(slice(edges[sentence], edges[sentence + 1]))
        terms, places, times = np.unique(words, return_index=True, return_counts=True)
        is_single = (times == 1) & (terms != MASKED)
        terms, places = terms[is_single], places[is_single]
        found = self.terms.at(ranges(edges[others], edges[others + 1]))
        owners = np.repeat(np.arange(others.size), edges[others + 1] - edges[others])
        shared = np.flatnonzero(np.isin(found, terms))
        # Each sentence's ranks are above those before it, so that one running maximum serves all.
        ranks = owners[shared] * words.size + places[terms.searchsorted(found[shared])]
        _, firsts, times = np.unique(ranks, return_index=True, return_counts=True)
        ranks = ranks[np.sort(firsts[times == 1])]
        is_middle = (np.maximum.accumulate(ranks) > ranks) & (
            np.minimum.accumulate(ranks[::-1])[::-1] < ranks
        )
        return np.isin(np.arange(others.size), ranks[is_middle] // words.size)

    def links(self, sentence: int) -> tuple[Positions, list[str], Floats]:
        """The sentences that say the same as one, what it is to each, and the share of their
        content words, by rarity, that the two have in common.

        Two are `near-identical` if each has 80% of the other's. One `subsumes` another if it has
        90% of its words, and those are six, or three that make half of its own. A denial is never
        linked to an assertion, nor "dog bites man" to "man bites dog".
        """
        sets, totals, denies = self._sets
        shared = sets @ np.sign(dense_row(sets, sentence))
        shared[sentence] = 0
        others = np.flatnonzero(shared >= _NEARLY_SAME * np.minimum(totals, totals[sentence]))
        shared = shared[others]
        of_this, of_other = shared / totals[sentence], shared / totals[others]
        is_same = np.minimum(of_this, of_other) >= _NEARLY_SAME
        smaller = np.minimum(self.sizes[others], self.sizes[sentence])
        is_part = (np.maximum(of_this, of_other) >= _CONTAINED) & (
            smaller >= np.where(np.minimum(of_this, of_other) >= 0.5, _LEAST_TERMS, _NO_CHANCE)
        )
        kept = (is_same | is_part) & (denies[others] == denies[sentence])
        is_alike = kept & (self._has_agent[others] == self._has_agent[sentence])
        kept[is_alike] = ~self._are_reversed(sentence, others[is_alike])
        kinds = np.where(
            is_same, "near-identical", np.where(of_other > of_this, "subsumes", "subsumed by")
        )
        overlaps = shared / (totals[sentence] + totals[others] - shared)
        return others[kept], kinds[kept].tolist(), overlaps[kept].round(12)
