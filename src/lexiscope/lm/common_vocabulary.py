"""Several models on the union of their vocabularies, so that their probabilities can be compared.

A model that knows fewer words would otherwise win, by giving each word that it lacks the whole
probability of "unknown". Here that probability is shared equally among the words that it lacks and
the unknown word itself, so each model still totals 1.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.lm.mismatch import SAMPLE_TOKENS
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.preparation import Preparation, Texts, checked_texts
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.vocabulary import MARKERS, UNKNOWN, Vocabulary
from lexiscope.runtime.arrays import Floats, Ids


class Member(NamedTuple):
    model: LanguageModel
    own_id: Ids
    """The model's id for each common word."""
    share: Floats
    """What part of that id's probability the word gets."""

    def log10(self, text: MarkedText) -> Floats:
        own = self.model.score_marked(text.mapped(self.own_id)).log10
        return np.log10(self.share).take(text.ids) + own


class CommonVocabulary:
    def __init__(self, models: Sequence[LanguageModel]) -> None:
        self.preparation = shared_preparation(models)
        every = pl.concat([model.vocabulary.words for model in models])
        self.words = Vocabulary(every.unique(maintain_order=True)[len(MARKERS) :])
        self.members = []
        for model in models:
            own_id = model.vocabulary.ids(self.words.words)
            lacking = own_id == UNKNOWN
            self.members.append(Member(model, own_id, np.where(lacking, 1 / lacking.sum(), 1)))

    def marked(self, texts: Texts) -> MarkedText:
        corpus = self.preparation.corpus(checked_texts(texts))
        tokens = self.preparation.tokens(corpus)
        for member in self.members:
            if member.model.mismatch.is_open:
                member.model.mismatch.check(tokens.sample(SAMPLE_TOKENS))
        text = tokens.marked(self.words.ids(tokens.spellings)).without_blanks()
        if not text.n_sentences:
            raise InputError("there is no text to score")
        return text


def shared_preparation(models: Sequence[LanguageModel]) -> Preparation:
    """The way in which all the models prepare text, without which their tokens differ."""
    first = asdict(models[0].preparation)
    for model in models[1:]:
        for name, value in asdict(model.preparation).items():
            if value != first[name]:
                raise InputError(
                    f"the models prepare their text differently ({name} is {first[name]} in one "
                    f"and {value} in another), so their tokens are not the same; train them alike"
                )
    return models[0].preparation
