"""Smoothings, orders and trained models side by side on the same held-out text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.formats.reading import as_corpus
from lexiscope.formulas.resampling import bootstrap_sums, interval
from lexiscope.lm import score_tables
from lexiscope.lm.common_vocabulary import CommonVocabulary
from lexiscope.lm.counting import count_trie
from lexiscope.lm.loading import as_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.preparation import Preparation, Texts, checked_texts
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.smoothing import SMOOTHINGS, smoothing_name
from lexiscope.lm.training import check_order, choose_vocabulary, estimated
from lexiscope.lm.vocabulary import MARKERS, UNKNOWN, Vocabulary
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log, progress

USUAL_SMOOTHINGS = (
    "modified-kneser-ney",
    "kneser-ney",
    "absolute-discounting",
    "jelinek-mercer",
    "katz",
    "witten-bell",
    "laplace",
)
USUAL_ORDERS = (1, 2, 3, 4)

_Entry = tuple[dict[str, Any], np.ndarray, int]
"""A model's labels, its log₁₀ probability of each id, and how many of them it does not know."""


def compare(
    corpus: Texts,
    *,
    test: Texts | None = None,
    smoothing: Sequence[str] = (),
    order: Sequence[int] = (),
    models: Mapping[str, LanguageModel] | Sequence[LanguageModel | PathLike] = (),
    unit: str = "words",
    layer: str = "word",
    fold_case: bool = False,
    resamples: int = 1000,
    seed: int = 0,
) -> pl.DataFrame:
    """Train every smoothing at every order and test them, or test some trained `models`.

    All are scored on one vocabulary, and ranked by their perplexity on its words: how much a
    model gives to "unknown" says little about it, and would decide the ranking otherwise.

    Args:
        corpus: The text to train on; with `models`, the text to test on.
        test: By default a tenth of the corpus is held out.
        smoothing: By default seven well-known ones.
        order: By default 1 to 4.
        resamples: Draws of the test documents (or of 100 stretches, if they are few) for the
            bootstrap intervals.

    Returns:
        `model`, `smoothing`, `order`; `perplexity_known` with its 95% interval from `low` to
        `high`; its `ratio` to the best, with the paired interval from `ratio_low` to
        `ratio_high`; `perplexity` with the unknown words; and the model's own `unknown_rate`.
    """
    require_at_least(2, resamples=resamples)
    require_at_least(0, seed=seed)
    if models:
        if (
            test is not None
            or smoothing
            or order
            or fold_case
            or (unit, layer) != ("words", "word")
        ):
            raise ParameterError("trained models take only the text to test them on")
        text, entries = _trained(corpus, models)
    else:
        names = [smoothing] if isinstance(smoothing, str) else smoothing or USUAL_SMOOTHINGS
        names = list(dict.fromkeys(map(smoothing_name, names)))
        orders = sorted({order} if isinstance(order, int) else set(order or USUAL_ORDERS))
        if not all(SMOOTHINGS[name].is_distribution for name in names):
            raise ParameterError("stupid back-off has no perplexity, so it cannot be compared")
        for each in orders:
            check_order(each)
        choices = {"unit": unit, "layer": layer, "fold_case": fold_case}
        words, training, text = training_and_test(corpus, test, 10, **choices)
        text = text.without_blanks()
        entries = _candidates(words, training, text, names, orders)
    return _table(text, entries, resamples, seed)


def training_and_test(
    texts: Texts, test: Texts | None, every: int, **choices: Any
) -> tuple[Vocabulary, MarkedText, MarkedText]:
    """A vocabulary from the training text, and both texts in it; one in `every` parts is the test
    text if there is no other."""
    corpus = as_corpus(texts)
    preparation = Preparation.of(corpus, **choices)
    tokens = preparation.tokens(corpus)
    words, training = choose_vocabulary(tokens, preparation)
    if test is not None:
        held_out = preparation.marked(checked_texts(test), words)
    else:
        training, held_out = training.split(every)
        seen = np.arange(words.size) < len(MARKERS)
        seen[training.ids] = True
        fewer = words.subset(seen)
        new_id, words = fewer.ids(words.words), fewer
        training, held_out = training.mapped(new_id), held_out.mapped(new_id)
    if not held_out.has_words.any():
        raise InputError("there is no text to test on; it takes two sentences to hold one out")
    sizes = (counted(text.n_predictions, "token") for text in (training, held_out))
    log.info("Training on %s and testing on %s.", *sizes)
    return words, training, held_out


def _candidates(
    words: Vocabulary, training: MarkedText, test: MarkedText, names: list[str], orders: list[int]
) -> Iterator[_Entry]:
    counts = count_trie(training.ids, words.size, orders[-1])
    unknown = int(np.count_nonzero(test.ids == UNKNOWN))
    with progress("Comparing", len(names) * len(orders)) as advance:
        for name in names:
            for order in orders:
                ngrams, _ = estimated(counts.up_to(order), words, training, None, name)
                labels = {"model": f"{name} {order}", "smoothing": name, "order": order}
                yield labels, ngrams.score(test.ids).log10, unknown
                advance(1)


def _trained(
    texts: Texts, given: Mapping[str, LanguageModel] | Sequence[LanguageModel | PathLike]
) -> tuple[MarkedText, Iterator[_Entry]]:
    if not isinstance(given, Mapping):
        names = (str(k if isinstance(m, LanguageModel) else m) for k, m in enumerate(given, 1))
        given = dict(zip(names, map(as_model, given), strict=True))
    for model in given.values():
        model.require_distribution("perplexity")
    common = CommonVocabulary(list(given.values()))
    text = common.marked(texts)
    return text, (
        (
            {"model": name, "smoothing": m.model.settings.get("smoothing"), "order": m.model.order},
            m.log10(text),
            int(np.count_nonzero(m.own_id.take(text.ids) == UNKNOWN)),
        )
        for name, m in zip(given, common.members, strict=True)
    )


def _table(text: MarkedText, entries: Iterator[_Entry], resamples: int, seed: int) -> pl.DataFrame:
    known = text.ids != UNKNOWN
    rows, by_unit = [], [text.sums(known, text.units) - np.diff(text.units)]
    for labels, log10, unknown in entries:
        found = score_tables.evaluation(text, log10).row(0, named=True)
        rows.append({**labels, **found, "unknown_rate": unknown / text.n_predictions})
        by_unit.append(text.sums(np.where(known, log10, 0), text.units))
    table = pl.DataFrame(rows, schema_overrides={"smoothing": pl.String})
    finite = np.isfinite(by_unit).all(axis=1, keepdims=True)
    tokens, *sums = bootstrap_sums(np.where(finite, by_unit, np.nan), resamples, seed)
    drawn = 10 ** (-np.array(sums) / tokens)
    if text.units.size <= 2:  # one unit resamples to itself
        drawn[:] = np.nan
    perplexity = table["perplexity_known"].to_numpy()
    (low, high), best = interval(drawn), int(perplexity.argmin())
    ratio_low, ratio_high = interval(drawn / drawn[best])
    ratio = perplexity / perplexity[best] if np.isfinite(perplexity[best]) else low
    columns = {
        "low": low,
        "high": high,
        "ratio": ratio,
        "ratio_low": ratio_low,
        "ratio_high": ratio_high,
    }
    table = table.hstack(pl.DataFrame(columns, nan_to_null=True))
    first = "model", "smoothing", "order", "perplexity_known"
    return table.select(*first, *columns, "perplexity", "unknown_rate").sort(
        first[-1], maintain_order=True
    )
