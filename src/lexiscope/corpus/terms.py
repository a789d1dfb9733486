"""A layer as an analysis sees it: folded, perhaps stemmed, with some tokens masked."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.runtime.arrays import Counts, Ids, Integers, Mask
from lexiscope.text.normalizing import normalized, stemmed

MASKED = -1
"""The id of a token that is not counted. It keeps its place, so it makes no false neighbours."""

_LABEL_LAYERS = frozenset(
    {
        "upos",
        "xpos",
        "coarse",
        "feats",
        "deprel",
        "chunk",
        "entity",
        "entity2",
        "deps",
        "misc",
        "tree",
        "speaker",
    }
)


def keeps_case(layer: str, case_sensitive: bool) -> bool:
    """Whether case matters in a layer. Tags are never folded."""
    return case_sensitive or layer in _LABEL_LAYERS


@dataclass(frozen=True)
class Terms:
    corpus: Corpus
    layer: Layer
    vocabulary: pl.Series
    """The terms in code-point order. It may hold terms that are masked everywhere."""
    term_of_type: Ids
    mask_by_word: bool
    """Whether punctuation is yet to be masked, which only the word layer can tell."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        *,
        layer: str = "word",
        case_sensitive: bool = False,
        punctuation: bool = False,
        stem: str | None = None,
        stopwords: Collection[str] = (),
    ) -> "Terms":
        source = corpus.layer(layer)
        term_of_type, vocabulary = source.folding(case_sensitive=keeps_case(layer, case_sensitive))
        if stem is not None:
            stem_of_term, vocabulary = Folding.of(stemmed(vocabulary, stem))
            term_of_type = stem_of_term[term_of_type]
        if stopwords:
            term_of_type = np.where(types_among(source, stopwords), MASKED, term_of_type)
        if layer == "word" and not punctuation:
            every = term_of_type

            def mask() -> Ids:
                return np.where(source.is_word, every, MASKED)

            term_of_type = (
                mask() if stem or stopwords else source.derived(("words", case_sensitive), mask)
            )
        return cls(corpus, source, vocabulary, term_of_type, layer != "word" and not punctuation)

    @property
    def size(self) -> int:
        return self.vocabulary.len()

    def at(self, positions: Integers | slice) -> Ids:
        """The term id, or `MASKED`, of each of these tokens."""
        ids = self.term_of_type.take(self.layer.at(positions))
        if self.mask_by_word:
            word = self.corpus.layers["word"]
            ids[~word.is_word.take(word.at(positions))] = MASKED
        return ids

    def sequence(self) -> Ids:
        """The ids of the tokens that are not masked, in order."""
        ids = self.at(slice(None))
        return ids.compress(ids != MASKED)

    def counts(self) -> Counts:
        """How often each term occurs."""
        by_type = self.layer.type_counts(self.corpus.layers["word"] if self.mask_by_word else None)
        return np.bincount(self.term_of_type - MASKED, by_type, self.size + 1)[1:].astype(np.int64)

    def spell(self, columns: list[Ids]) -> pl.Series:
        """N-grams, given as a column of ids per place, as words with spaces between."""
        words = [self.vocabulary.gather(column) for column in columns]
        if len(words) == 1:
            return words[0].alias("term")
        return pl.select(term=pl.concat_str(words, separator=" ")).to_series()


def types_among(layer: Layer, words: Collection[str], *, case_sensitive: bool = False) -> Mask:
    """For each type of a layer, whether it is one of these words."""
    term_of_type, terms = layer.folding(case_sensitive=case_sensitive)
    wanted = normalized(pl.Series(list(words), dtype=pl.String), case_sensitive=case_sensitive)
    return terms.is_in(wanted.implode()).to_numpy()[term_of_type]
