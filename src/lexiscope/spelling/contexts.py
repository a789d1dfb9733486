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
from lexiscope.runtime.arrays import Floats, Ids, Positions, containing

_LONGEST, _AROUND = 4, 2
_OF_CLASSES = 0.7


@dataclass(frozen=True)
class Contexts:
    model: LanguageModel

    def __post_init__(self) -> None:
        if (layer := self.model.preparation.layer) != "word":
            raise InputError(f"spelling takes a model of words or characters, not of {layer}")
        if self.has_words and (pieces := self.model.mismatch.pieces):
            raise InputError(f"spelling takes a model of words or characters, not of {pieces}")

    @property
    def has_words(self) -> bool:
        return self.model.preparation.unit == "words"

    @cached_property
    def _ngrams(self) -> NgramModel:
        model = self.model
        return model.base if isinstance(model, AdaptiveModel) else cast(NgramModel, model)

    def words(self) -> pl.DataFrame:
        """Each `term` with its probability alone, as `count`."""
        size, vocabulary = self.model.vocabulary.size, self.model.vocabulary.words
        chances = 10 ** self._ngrams.ngrams.probabilities[:size].astype(float)
        terms = vocabulary[len(MARKERS) :]
        if terms.equals(terms.str.to_uppercase()):  # as a speech recogniser's model has them
            terms = terms.str.to_lowercase()
        return pl.DataFrame({"term": terms, "count": chances[len(MARKERS) :]})

    def log10(
        self, corpus: Corpus, at: Positions, spellings: pl.Series, which: Positions
    ) -> Floats:
        """Of the words around each position, with one of some spellings in its place. An unknown
        word counts as certain, given that there is one; its chance is the caller's to add."""
        bounds = corpus.sentence_offsets
        sentences = containing(bounds, at)
        starts, stops = bounds[sentences], bounds[sentences + 1]
        if not self.has_words:
            left = passages(corpus, np.maximum(at - _AROUND, starts), at)
            right = passages(corpus, at + 1, np.minimum(at + 1 + _AROUND, stops))
            table = self.model.score(left + " " + spellings[which] + " " + right, per="document")
            name = "log10_probability" if self.model.is_distribution else "log10_score"
            return table[name].to_numpy()
        words, ngrams = corpus.layers["word"], self._ngrams.ngrams
        reach, own = min(ngrams.order, _LONGEST) - 1, self._ids(spellings)[which]
        places = at[:, None] + np.arange(-reach, reach + 1)
        # The model is kept with its ids, so that no other can come to have its `id`.
        key = "ids", id(self.model)
        ids, _ = words.derived(key, lambda: (self._ids(words.vocabulary), self.model))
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
        class_of, shares = own.class_of.copy(), own.shares.copy()
        class_of[UNKNOWN] = rare = min(len(MARKERS), int(own.class_of.max()))
        alone = self._ngrams.ngrams.probabilities[UNKNOWN]
        shares[UNKNOWN] = 10.0 ** (alone - own.ngrams.probabilities[rare])
        return ClassModel(own.ngrams, class_of, shares)

    def _ids(self, spellings: pl.Series) -> Ids:
        """As written, or else in the case that the model knows."""
        spelt = self.model.preparation.spell(spellings)
        ids = self.model.vocabulary.ids(spelt)
        for form in (spelt.str.to_lowercase(), spelt.str.to_titlecase(), spelt.str.to_uppercase()):
            ids = np.where(ids == UNKNOWN, self.model.vocabulary.ids(form), ids)
        return ids
