"""A corpus as a topic model takes it: passages of content words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.matrix import places_in
from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Ids, Positions, containing, ranges
from lexiscope.runtime.notes import log
from lexiscope.text.stopwords import stop_language, stop_list

_CONTENT = r"\p{L}\p{M}*.*[\p{L}\p{M}]|[\p{Han}\p{Hangul}]"
"""Numbers, initials and the ends of contractions are left out with the function words."""
_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class Bags:
    """The words that count, passage by passage."""

    words: Ids
    offsets: Positions
    cuts: Positions
    """Where each passage starts among the corpus's tokens, then their number."""
    document_of: Positions

    @classmethod
    def of(cls, terms: Terms, word_of_term: Ids, passage_words: int) -> "Bags":
        corpus, with_masked = terms.corpus, np.append(word_of_term, MASKED).astype(np.int32)
        cuts, document_of = _passages(corpus, passage_words)
        parts, offsets = [np.zeros(0, dtype=np.int32)], np.zeros(cuts.size, dtype=np.int64)
        so_far = 0
        for start in range(0, corpus.n_tokens, _BLOCK):
            words = with_masked.take(terms.at(slice(start, start + _BLOCK)))
            kept = np.flatnonzero(words != MASKED)
            parts.append(words.take(kept))
            inside = slice(*np.searchsorted(cuts, [start, start + _BLOCK], side="right"))
            offsets[inside] = so_far + np.searchsorted(kept, cuts[inside] - start)
            so_far += kept.size
        return cls(np.concatenate(parts), offsets, cuts, document_of)

    @property
    def lengths(self) -> Positions:
        return np.diff(self.offsets)


def _passages(corpus: Corpus, passage_words: int) -> tuple[Positions, Positions]:
    """Each document in equal parts of about so many words, cut where a sentence starts if one
    does nearby; and the document of each part."""
    edges, sentences = corpus.document_offsets, corpus.sentence_offsets
    parts = np.maximum(np.round(corpus.document_words / (passage_words or np.inf)), 1).astype(int)
    document_of = np.repeat(np.arange(corpus.n_documents), parts)
    size = (np.diff(edges) / parts)[document_of]
    even = edges[document_of] + (ranges(parts * 0, parts) * size).astype(np.int64)
    before = containing(sentences, even)
    starts = sentences[before], sentences[np.minimum(before + 1, sentences.size - 1)]
    nearest = np.where(even - starts[0] <= starts[1] - even, *starts)
    cuts = np.where(np.abs(nearest - even) < size / 2, nearest, even)
    return np.append(cuts, corpus.n_tokens), document_of


@dataclass(frozen=True)
class Preparation:
    """What a model must remember, to take new documents as it took its own."""

    passage_words: int
    stem: str | None
    layer: str
    case_sensitive: bool
    stopwords: Sequence[str] = ()

    def terms(self, corpus: Corpus) -> Terms:
        return Terms.of(
            corpus,
            layer=self.layer,
            case_sensitive=self.case_sensitive,
            stem=self.stem,
            stopwords=self.stopwords,
        )

    def in_vocabulary(self, corpus: Corpus, vocabulary: pl.Series) -> Bags:
        terms = self.terms(corpus)
        return Bags.of(terms, places_in(vocabulary, terms.vocabulary), self.passage_words)

    def with_own_vocabulary(
        self, corpus: Corpus, min_count: int | None, keep_function_words: bool
    ) -> tuple[Bags, pl.Series]:
        terms = self.terms(corpus)
        counts = terms.counts()
        if not keep_function_words:
            counts = counts * terms.vocabulary.str.contains(_CONTENT).to_numpy()
        if min_count is None:
            min_count = 5 if counts.sum() > 50_000 else 2 if counts.sum() > 1000 else 1
        wanted = counts >= min_count
        if not wanted.any():
            raise InputError(
                "no word is left to make topics of, without stop words and rare words; give more "
                "text, or see --min-count and --keep-function-words"
            )
        numbers = np.where(wanted, np.cumsum(wanted) - 1, MASKED)
        return Bags.of(terms, numbers, self.passage_words), terms.vocabulary.filter(wanted)


def function_words(corpus: Corpus, layer: str) -> list[str]:
    """The stop list of the corpus's language, or if none fits, its commonest words."""
    terms = Terms.of(corpus, layer=layer)
    counts = terms.counts()
    if language := stop_language(terms.vocabulary, counts):
        log.info("Left out the function words of %s.", language.title())
        return stop_list(language)
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 0.003 * counts.sum())]
    guessed = terms.vocabulary.gather(common).to_list() if np.count_nonzero(counts) > 2000 else []
    if guessed:
        log.info("No stop list fits, so left out these common words: %s.", ", ".join(guessed))
    elif counts.sum() > 1000:
        log.warning("No stop list fits this text, so its function words stay; see --stopwords.")
    return guessed + stop_list("english")
