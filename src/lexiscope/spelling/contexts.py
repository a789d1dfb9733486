"""How likely a language model finds each candidate word in its place."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.passages import passages
from lexiscope.errors import InputError
from lexiscope.lm.adaptive import AdaptiveModel
from lexiscope.lm.class_model import ClassModel
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.vocabulary import END, MARKERS, START, UNKNOWN
from lexiscope.runtime.arrays import Floats, Positions, containing

_LONGEST, _AROUND = 4, 2
_OF_CLASSES = 0.7


@dataclass(frozen=True)
class Contexts:
    model: LanguageModel

    def __post_init__(self) -> None:
        if self.model.preparation.layer != "word":
            raise InputError(
                "spelling takes a model of words or characters, not of "
                f"{self.model.preparation.layer}"
            )

    @property
    def has_words(self) -> bool:
        return self.model.preparation.unit == "words"

    @cached_property
    def _ngrams(self) -> NgramModel:
        return (
            self.model.base
            if isinstance(self.model, AdaptiveModel)
            else cast(NgramModel, self.model)
        )

    def words(self) -> pl.DataFrame:
        """Each `term` with its probability alone, as `count`."""
        size, vocabulary = self.model.vocabulary.size, self.model.vocabulary.words
        chances = 10 ** self._ngrams.ngrams.probabilities[:size].astype(float)
        return pl.DataFrame({"term": vocabulary, "count": chances})[len(MARKERS) :]

    def log10(
        self, corpus: Corpus, at: Positions, spellings: pl.Series, which: Positions
    ) -> Floats:
        """Of the words around each position, with one of some spellings in its place. An unknown
        word
        counts as certain, given that there is one; its chance is the caller's to add."""
        bounds = corpus.sentence_offsets
        sentences = containing(bounds, at)
        starts, stops = bounds[sentences], bounds[sentences + 1]
        if not self.has_words:
            left, right = (
                passages(corpus, np.maximum(at - _AROUND, starts), at),
                passages(corpus, at + 1, np.minimum(at + 1 + _AROUND, stops)),
            )
            return self.model.score(
                left + " " + spellings.gather(which) + " " + right, per="document"
            )["log10_probability" if self.model.is_distribution else "log10_score"].to_numpy()
        words, ngrams = corpus.layers["word"], self._ngrams.ngrams
        reach, own = min(ngrams.order, _LONGEST) - 1, self._ids(spellings)[which]
        places = at[:, None] + np.arange(-reach, reach + 1)
        ids = words.derived(
            ("ids", id(self.model)), lambda: (self._ids(words.vocabulary), self.model)
        )[0]
        rows = ids.take(words.ids.take(places, mode="clip"))
        rows[(places < starts[:, None]) | (places > stops[:, None])] = START
        rows[places == stops[:, None]], rows[:, reach] = END, own
        chances = 10 ** ngrams.score(rows.ravel(), reach + 1).log10.astype(float)
        if self._classes:
            chances += _OF_CLASSES * (self._classes.probabilities(rows.ravel()) - chances)
        total = np.log10(chances.reshape(rows.shape)[:, reach:].clip(1e-30).prod(axis=1))
        return total - (own == UNKNOWN) * max(ngrams.probabilities[UNKNOWN], -30)

    @cached_property
    def _classes(self) -> ClassModel | None:
        """With an unknown word among the rare ones, which are the first class after the markers."""
        if not isinstance(self.model, AdaptiveModel) or (own := self.model.classes) is None:
            return None
        class_of, shares, rare = (
            own.class_of.copy(),
            own.shares.copy(),
            min(len(MARKERS), own.class_of.max()),
        )
        class_of[UNKNOWN] = rare
        shares[UNKNOWN] = 10.0 ** (
            self._ngrams.ngrams.probabilities[UNKNOWN] - own.ngrams.probabilities[rare]
        )
        return ClassModel(own.ngrams, class_of, shares)

    def _ids(self, spellings: pl.Series) -> np.ndarray:
        """As written, or else in the case that the model knows."""
        spelt, ids = (
            self.model.preparation.spell(spellings),
            np.full(spellings.len(), UNKNOWN, np.int32),
        )
        for form in (
            spelt,
            spelt.str.to_lowercase(),
            spelt.str.to_titlecase(),
            spelt.str.to_uppercase(),
        ):
            ids = np.where(ids == UNKNOWN, self.model.vocabulary.ids(form), ids)
        return ids
