"""The `Speller`: what it learns from, and what it can be asked."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.formats.reading import from_texts
from lexiscope.formats.tables.frequency_lists import read_frequency_list
from lexiscope.formats.texts_or_paths import refuse_file_name, refuse_file_names
from lexiscope.lexis.concordance import lines_of
from lexiscope.lexis.frequencies import frequencies
from lexiscope.lm.loading import as_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.training import train
from lexiscope.query.spans import Spans
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log, quiet
from lexiscope.spelling.contexts import Contexts
from lexiscope.spelling.dictionary import Dictionary
from lexiscope.spelling.judging import corrections
from lexiscope.spelling.misspellings import Misspellings, read_misspellings
from lexiscope.spelling.rewriting import replaced
from lexiscope.text.normalizing import normalized

_CLASSES, _ENOUGH_FOR_CLASSES = 120, 100_000


def check_error_rate(error_rate: float) -> None:
    if not 0 < error_rate < 1:
        raise ParameterError(f"error_rate must be between 0 and 1, got {error_rate}")


class Speller:
    """Suggests corrections.

    Args:
        reference: Well-spelt text like yours, to learn the words and a language model from.
        model: A language model to use instead.
        words: The words to know, as a frequency list; by default the model's. With no model, words
            are judged without their context.
        errors: Misspellings with their corrections, from which the chances of slips are learned; by
            default they are plain edit costs.
    """

    def __init__(
        self,
        reference: Corpus | None = None,
        *,
        model: LanguageModel | PathLike | None = None,
        words: Any = None,
        errors: Misspellings | None = None,
    ) -> None:
        if reference is not None and model is not None:
            raise ParameterError("give a reference text or a model, not both")
        slips = None if errors is None else read_misspellings(errors)
        table = None if words is None else read_frequency_list(words)
        if reference is not None:
            if reference.settings.get("words_split"):
                reference = from_texts(reference.texts())
            classes = _CLASSES if reference.n_tokens >= _ENOUGH_FOR_CLASSES else None
            with quiet():
                model = train(reference, order=3, fold_case=True, classes=classes)
                if table is None:
                    table = frequencies(reference, case_sensitive=True).select("term", "count")
        self._contexts = None if model is None else Contexts(as_model(model))
        if table is None:
            if self._contexts is None or not self._contexts.has_words:
                raise ParameterError("give a reference text, a model of words, or a list of words")
            table = self._contexts.words()
        self._dictionary = Dictionary(table, slips)

    def __repr__(self) -> str:
        return f"<Speller of {counted(self._dictionary.terms.len(), 'word')}>"

    def suggest(self, words: str | Iterable[str], *, top: int = 1) -> pl.DataFrame:
        """For each `word` on its own, the likeliest others as `suggestion`, with their
        `probability` if it is a slip. A word that is known, or is near none, has a null."""
        require_at_least(1, top=top)
        refuse_file_names(words, whole=False, as_files="give its words in a list")
        given = pl.Series("word", [words] if isinstance(words, str) else list(words), pl.String)
        terms = normalized(given.fill_null(""), case_sensitive=False)
        unknown = (~terms.is_in(self._dictionary.terms.implode())).arg_true()
        found = self._dictionary.candidates(terms.gather(unknown), np.zeros(unknown.len(), bool))
        chance = 10 ** pl.col("score")
        found = found.with_columns(probability=chance / chance.sum().over("asked"))
        found = found.filter(pl.int_range(pl.len()).over("asked") < top)
        rows = unknown.gather(found["asked"])
        written = self._dictionary.written(found["found"], given.gather(rows))
        found = found.select(index=rows, suggestion=written, probability="probability")
        table = given.to_frame().with_row_index()
        return table.join(found, on="index", how="left", maintain_order="left_right").drop("index")

    def check(
        self,
        texts: Corpus | str,
        *,
        error_rate: float = 0.005,
        real_words: bool = True,
        unknown: bool = False,
        context: int = 5,
    ) -> pl.DataFrame:
        """The words that are likelier slips than right.

        Args:
            error_rate: The share of words that you expect to be wrong. More finds more, and changes
                more that is right.
            real_words: Also doubt words that exist, by their context.
            unknown: List all unknown words, also those that seem right.

        Returns:
            `document`, `left`, `word`, `right`, the `suggestion` and its `probability`, whether the
            word is `unknown`, and its `position`.
        """
        require_at_least(0, context=context)
        check_error_rate(error_rate)
        if isinstance(texts, str):
            refuse_file_name(texts, "give lexiscope.read({path})")
        corpus = texts if isinstance(texts, Corpus) else from_texts([texts])
        found = corrections(corpus, self._dictionary, self._contexts, error_rate, real_words)
        found = found if unknown else found.filter("wrong")
        at = found["at"].to_numpy()
        lines = lines_of(corpus, Spans(at, at + 1), context).rename({"match": "word"})
        verdicts = found.select("suggestion", "probability", "unknown")
        return lines.drop("position").with_columns(*verdicts, lines["position"])

    def correct(self, text: str, *, error_rate: float = 0.005, real_words: bool = True) -> str:
        """The text with the words of `check` replaced where the suggestion has a probability of at
        least 0.5, and all else exactly as it was."""
        check_error_rate(error_rate)
        refuse_file_name(text, "use lexiscope.spelling.rewrite")
        corpus = from_texts([text])
        found = corrections(corpus, self._dictionary, self._contexts, error_rate, real_words)
        is_likely = pl.col("probability") >= 0.5
        if left := found.filter("wrong", ~is_likely).height:
            log.info("Left %s with no likely correction.", counted(left, "doubtful word"))
        return replaced(text, corpus, found.filter("wrong", is_likely))
