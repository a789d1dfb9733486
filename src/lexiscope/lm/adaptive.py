"""An n-gram model mixed with caches of the document so far and with a model of word classes."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl

from lexiscope.errors import InputError, ParameterError, require_within
from lexiscope.formulas.mixture import mixture_weights
from lexiscope.learn.word_classes import MAX_CLASSES
from lexiscope.lm.cache import CACHES, cache_distributions, cache_probabilities
from lexiscope.lm.class_model import ClassModel
from lexiscope.lm.model import NO_ARPA, LanguageModel
from lexiscope.lm.ngram_model import NgramModel, opened_trie, stored_trie
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.trie import Scores
from lexiscope.lm.vocabulary import START, UNKNOWN
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Ids, Integers, Mask, Weights
from lexiscope.runtime.files import PathLike

_CONTEXT_LENGTHS = 3
_ENOUGH_EVENTS = 200
_LEAST_BASE_WEIGHT = 0.02


class AdaptiveModel(LanguageModel):
    """The weights depend on the history alone, so the mixture totals 1: on which caches have
    anything to go by, and on how long an n-gram the base model matched at the word before.
    """

    def __init__(self, base: NgramModel, classes: ClassModel | None, cache: bool) -> None:
        super().__init__(base.vocabulary, base.preparation, base.settings)
        self.base, self.classes, self.cache, self.order = base, classes, cache, base.order
        self.parts = ["n-grams", *["classes"] * bool(classes), *["cache"] * (len(CACHES) * cache)]
        self.weights = np.zeros((_CONTEXT_LENGTHS << len(self.parts), len(self.parts)))
        self.weights[:, 0] = 1

    def __repr__(self) -> str:
        return f"<AdaptiveModel of order {self.order}: {', '.join(dict.fromkeys(self.parts))}>"

    def info(self) -> pl.DataFrame:
        return self.base.info()

    def unigram_scores(self) -> Weights:
        return self.base.unigram_scores()

    def _components(self, text: MarkedText) -> tuple[Floats, Integers, Integers]:
        """Each part's probabilities, each place's case, and the orders that the base matched."""
        log10, orders = self.base.score_marked(text)
        rows = [10 ** log10.astype(np.float64)]
        rows += [self.classes.probabilities(text.ids)] if self.classes else []
        rows += list(cache_probabilities(text)) if self.cache else []
        return *_cases(np.array(rows), np.append(1, orders)[:-1]), orders

    def tune(self, dev: MarkedText, known: Mask) -> None:
        """Find the weights, on the words that the base has seen."""
        rows, cases, _ = self._components(dev)
        useful = (dev.ids != START) & known[dev.ids]
        rows, cases = rows[:, useful], cases[useful]
        for case in np.flatnonzero(np.bincount(cases) >= _ENOUGH_EVENTS):
            weights = mixture_weights(rows[:, cases == case]) * (1 - _LEAST_BASE_WEIGHT)
            weights[0] += _LEAST_BASE_WEIGHT
            self.weights[case] = weights

    def score_marked(self, text: MarkedText) -> Scores:
        self.note_scoring(text.ids.size)
        rows, cases, orders = self._components(text)
        mixed = np.einsum("ij,ji->j", rows, self.weights[cases])
        return _as_scores(np.where(text.ids == START, 1, mixed), orders)

    def next_scores(self, history: Ids) -> Scores:
        log10, orders = self.base.next_scores(history)
        rows = [10 ** log10.astype(np.float64)]
        rows += [self.classes.distribution(history)] if self.classes else []
        rows += list(cache_distributions(history, log10.size)) if self.cache else []
        matched = self.base.ngrams.score(history[-self.order :].copy()).orders[-1:]
        table, cases = _cases(np.array(rows), matched)
        return _as_scores(self.weights[cases[0]] @ table, orders)

    def stored_form(self) -> tuple[dict[str, Any], dict[str, store.Part]]:
        facts, parts = self.base.stored_form()
        facts["adaptive"], parts["weights"] = {"cache": self.cache}, self.weights
        if self.classes:
            facts["adaptive"]["class_levels"] = self.classes.ngrams.trie.levels
            parts |= {"class_of": self.classes.class_of, "class_shares": self.classes.shares}
            parts |= stored_trie("classes", self.classes.ngrams)
        return facts, parts

    @classmethod
    def opened(cls, base: NgramModel, stored: store.Store) -> Self:
        facts, classes = stored.facts["adaptive"], None
        if levels := facts.get("class_levels"):
            class_of, shares = stored.array("class_of"), stored.array("class_shares")
            if (
                class_of.shape != (base.vocabulary.size,)
                or not 0 <= class_of.min() <= class_of.max() < levels[1]
            ):
                raise stored.damaged("its word classes do not fit its words")
            classes = ClassModel(
                opened_trie(stored, "classes", levels, levels[1]), class_of, shares
            )
        model = cls(base, classes, facts["cache"])
        model.weights[:] = stored.array("weights")
        return model

    def _save_arpa(self, path: PathLike) -> None:
        raise ParameterError(NO_ARPA)


def _cases(rows: Floats, matched_before: Integers) -> tuple[Floats, Integers]:
    """The rows with 0 for "nothing to go by", and which weights apply at each place."""
    absent = np.isnan(rows)
    pattern = (1 << np.arange(len(rows))) @ absent
    length = np.minimum(matched_before, _CONTEXT_LENGTHS).astype(np.int64) - 1
    return np.where(absent, 0, rows), pattern * _CONTEXT_LENGTHS + length


def _as_scores(probabilities: Floats, orders: Integers) -> Scores:
    with np.errstate(divide="ignore"):
        return Scores(np.log10(probabilities).astype(np.float32), orders)


def train_adaptive(
    text: MarkedText,
    dev: MarkedText | None,
    fit: Callable[[MarkedText], NgramModel],
    *,
    cache: bool,
    classes: int | None,
) -> AdaptiveModel:
    """Train the parts, and tune their weights on `dev` or else on a tenth of the text."""
    require_within(2, MAX_CLASSES, classes=classes)

    def untuned(part: MarkedText) -> AdaptiveModel:
        base = fit(part)
        shape = base.vocabulary.size, base.order
        return AdaptiveModel(
            base, ClassModel.train(part, *shape, classes) if classes else None, cache
        )

    seen, held_out = (text, dev) if dev else text.split(10)
    if held_out.n_predictions < _ENOUGH_EVENTS:
        raise InputError(
            f"the mixture's weights need {_ENOUGH_EVENTS} held-out tokens, and there are "
            f"{held_out.n_predictions}; give more text, or some as --dev"
        )
    tuned = untuned(seen)
    known = np.zeros(tuned.vocabulary.size, dtype=np.bool_)
    known[seen.ids] = True
    known[UNKNOWN] = False
    tuned.tune(held_out, known)
    if dev:
        return tuned
    model = untuned(text)
    model.weights = tuned.weights
    return model
