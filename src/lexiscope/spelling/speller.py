"""Spelling correction by the noisy channel: the word c that makes P(c in context) P(typed | c)
greatest.

Mays, Damerau and Mercer (1991), "Context based spelling correction". Every word may be a slip, and
an unknown one may be right: its chance is then that of a new word with that spelling.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.formats.reading import from_texts
from lexiscope.formats.tables.frequency_lists import read_frequency_list
from lexiscope.lexis.concordance import lines_of
from lexiscope.lexis.frequencies import frequencies
from lexiscope.lm.loading import as_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.training import train
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Floats, Positions, blocks, containing, offsets_of, ranges
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log, quiet
from lexiscope.runtime.threads import run_all
from lexiscope.spelling import channel
from lexiscope.spelling.contexts import Contexts
from lexiscope.spelling.neighbours import LONGEST, MOST_WORDS, Index, Spelt, neighbours
from lexiscope.spelling.new_words import NewWords
from lexiscope.text.normalizing import normalized

_WORD = rf"^\p{{L}}[\p{{L}}\p{{M}}']{{0,{LONGEST - 1}}}$"
_MOST_LETTERS, _MOST_CANDIDATES, _AT_ONCE = 200, 24, 1 << 16
_CLASSES, _ENOUGH_FOR_CLASSES = 120, 100_000
_LEAST_IN_LOWER_CASE = 0.1
_LONG = 8
"""From this length on, three slips are looked for."""
_NEW_WORDS, _OF_NAMES = 0.03, 1.0
"""The share of words that are right and unknown; and in log₁₀, how much likelier that is with a
capital
within a sentence."""
_OF_DOCUMENT, _WORDS_OF_PRIOR = 0.3, 10_000
_REAL_WORD, _SMOOTH = 5, 15
"""A slip is likelier to make a word than its letters alone would say."""


def _cased(words: pl.Series, like: pl.Series) -> pl.Series:
    word, model = pl.lit(words), pl.lit(like)
    word = pl.when(model.str.contains("’")).then(word.str.replace_all("'", "’")).otherwise(word)
    capital = word.str.head(1).str.to_uppercase() + word.str.slice(1)
    is_upper, is_capital = model.str.contains(r"^\p{Lu}\P{Ll}+$"), model.str.contains(r"^\p{Lu}")
    return pl.select(
        pl.when(is_upper)
        .then(word.str.to_uppercase())
        .when(is_capital)
        .then(capital)
        .otherwise(word)
    ).to_series()


class Speller:
    """Suggests corrections.

    Args:
        reference: Well-spelt text like yours, from which the words and a language model are
            learned.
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
        errors: channel.Pairs | None = None,
    ) -> None:
        if reference is not None and model is not None:
            raise ParameterError("give a reference text or a model, not both")
        if reference is not None:
            reference = (
                from_texts(reference.texts())
                if reference.settings.get("words_split")
                else reference
            )
            with quiet():
                model = train(
                    reference,
                    order=3,
                    fold_case=True,
                    classes=_CLASSES if reference.n_tokens >= _ENOUGH_FOR_CLASSES else None,
                )
                words = (
                    frequencies(reference, case_sensitive=True).select("term", "count")
                    if words is None
                    else words
                )
        self._contexts = None if model is None else Contexts(as_model(model))
        if words is None and not (self._contexts and self._contexts.has_words):
            raise ParameterError("give a reference text, a model of words, or a list of words")
        table = read_frequency_list(words) if words is not None else self._contexts.words()  # type: ignore[union-attr]
        table = table.with_columns(
            typeset=pl.col("term"), term=normalized(table["term"], case_sensitive=False)
        )
        table = table.filter(pl.col("term").str.contains(_WORD)).sort(
            "count", descending=True, maintain_order=True
        )
        in_lower = pl.col("count").filter(pl.col("typeset") == pl.col("typeset").str.to_lowercase())
        is_lower = in_lower.sum() >= _LEAST_IN_LOWER_CASE * pl.col("count").sum()
        table = table.group_by("term", maintain_order=True).agg(
            pl.col("count").sum().cast(pl.Float64),
            pl.when(is_lower)
            .then(pl.col("typeset").first().str.to_lowercase())
            .otherwise(pl.col("typeset").first()),
        )
        if not 0 < table.height < MOST_WORDS:
            raise InputError("there are no words to correct towards")
        self._terms, self._typeset = table["term"], table["typeset"]
        self._log10 = np.log10((table["count"] / table["count"].sum()).to_numpy().clip(1e-15))
        letters = (
            self._terms.head(50_000)
            .str.split("")
            .explode()
            .value_counts()
            .sort("count", "term", descending=True)
        )
        self._alphabet = "\0" + "".join(letters["term"].head(_MOST_LETTERS))
        self._index = Index.of(Spelt.of(self._terms, self._alphabet))
        self._costs = (
            channel.plain_costs(len(self._alphabet))
            if errors is None
            else channel.learned_costs(channel.read_pairs(errors), self._alphabet)
        )

    def __repr__(self) -> str:
        return f"<Speller of {self._terms.len():,} words>"

    def _candidates(self, terms: pl.Series, is_known: np.ndarray) -> pl.DataFrame:
        """For each `asked` term the likeliest words `found`, with the `slip`'s log₁₀ chance and
        their
        `score` out of context, the best first."""

        def of_block(start: int) -> pl.DataFrame:
            part = slice(start, start + 1024)
            spelt = Spelt.of(terms[part], self._alphabet)
            edits = np.where(is_known[part], 1, 2 + (np.diff(spelt.offsets) > _LONG)).astype(
                np.int32
            )
            pairs = neighbours(self._index, spelt, edits * (np.diff(spelt.offsets) > 1))
            slips = channel.log10_chances(self._costs, spelt, self._index.words, pairs)
            scores = slips + self._log10[pairs[:, 1]]
            return pl.DataFrame(
                {"asked": pairs[:, 0] + start, "found": pairs[:, 1], "slip": slips, "score": scores}
            )

        table = pl.concat(run_all(of_block, range(0, terms.len() + 1, 1024), "Finding candidates"))
        return table.sort("asked", -pl.col("score"), "found").filter(
            pl.int_range(pl.len()).over("asked") < _MOST_CANDIDATES
        )

    def suggest(self, words: str | Iterable[str], *, top: int = 1) -> pl.DataFrame:
        """For each `word` on its own, the likeliest others as `suggestion`, with their
        `probability` if
        it is a slip. A word that is known, or is near none, has a null."""
        require_at_least(1, top=top)
        given = pl.Series("word", [words] if isinstance(words, str) else list(words), pl.String)
        terms = normalized(given.fill_null(""), case_sensitive=False)
        unknown = (~terms.is_in(self._terms.implode())).arg_true()
        found, chance = (
            self._candidates(terms.gather(unknown), np.zeros(unknown.len(), bool)),
            10 ** pl.col("score"),
        )
        found = found.with_columns(probability=chance / chance.sum().over("asked")).filter(
            pl.int_range(pl.len()).over("asked") < top
        )
        rows = unknown.gather(found["asked"])
        found = found.select(
            "probability",
            index=rows,
            suggestion=_cased(self._typeset.gather(found["found"]), given.gather(rows)),
        )
        return (
            given.to_frame()
            .with_row_index()
            .join(found, on="index", how="left", maintain_order="left_right")
            .select("word", "suggestion", "probability")
        )

    @cached_property
    def _new_words(self) -> NewWords:
        return NewWords.of(self._terms)

    def _if_right(
        self, corpus: Corpus, at: Positions, terms: pl.Series, asked: Positions, numbers: Positions
    ) -> Floats:
        """In log₁₀, what the chance of some tokens has beyond their context's: all of it for an
        unknown word, and for any a rise with each other time that its document has it."""
        words, documents, new = (
            corpus.layers["word"],
            containing(corpus.document_offsets, at),
            numbers < 0,
        )
        alone, (spelt, which) = (
            10 ** self._log10[numbers],
            np.unique(asked[new], return_inverse=True),
        )
        if spelt.size:
            alone[new] = _NEW_WORDS * self._new_words.chances(terms.gather(spelt))[which]
        _, kind, counts = np.unique(
            documents * terms.len() + asked, return_inverse=True, return_counts=True
        )
        here = (counts[kind] - 1) / (corpus.document_words[documents] + _WORDS_OF_PRIOR)
        is_name = words.vocabulary.str.contains(r"^\p{Lu}\p{Ll}").to_numpy()[
            words.ids[at]
        ] & ~np.isin(at, corpus.sentence_offsets)
        given = (
            np.zeros_like(new) if self._contexts is None else ~new | (not self._contexts.has_words)
        )
        return (
            np.log10((alone + _OF_DOCUMENT * here) / np.where(given, alone, 1))
            + _OF_NAMES * is_name
        )

    def _among_words(self, found: Positions) -> Floats:
        """In log₁₀, the chance of each one of the words that a slip can make of these."""
        distinct, which = np.unique(found, return_inverse=True)
        pairs = neighbours(
            self._index,
            Spelt.of(self._terms.gather(distinct), self._alphabet),
            np.ones(distinct.size, np.int32),
        )
        return np.log10(_REAL_WORD / (np.bincount(pairs[:, 0], minlength=distinct.size) + _SMOOTH))[
            which
        ]

    def corrections(self, corpus: Corpus, *, error_rate: float, real_words: bool) -> pl.DataFrame:
        """The best `suggestion` and its `probability` `at` each token that may be wrong."""
        if not 0 < error_rate < 1:
            raise ParameterError(f"error_rate must be between 0 and 1, got {error_rate}")
        words = corpus.layers["word"]
        term_of_type, terms = words.folding(case_sensitive=False)
        numbers = terms.replace_strict(
            self._terms, np.arange(self._terms.len()), default=-1, return_dtype=pl.Int64
        ).to_numpy()
        is_known = (numbers >= 0) | terms.str.strip_suffix("'s").is_in(
            self._terms.implode()
        ).to_numpy()
        is_checked = terms.str.contains(_WORD).to_numpy() & (
            ~is_known | ((numbers >= 0) & real_words & (self._contexts is not None))
        )
        checked = np.flatnonzero(is_checked)
        table = self._candidates(terms.gather(checked), is_known[checked])
        offsets = offsets_of(np.bincount(checked[table["asked"]], minlength=terms.len()))
        at = words.find(is_checked[term_of_type])
        asked = term_of_type[words.ids[at]]
        sizes, kept = (
            offsets[asked + 1] - offsets[asked],
            self._if_right(corpus, at, terms, asked, numbers[asked]),
        )
        found, slips, is_real = (
            table["found"].to_numpy(),
            table["slip"].to_numpy(writable=True),
            is_known[checked][table["asked"]],
        )
        slips[is_real] = np.log10(10 ** slips[is_real] + 10 ** self._among_words(found[is_real]))
        slips += np.log10(error_rate / (1 - error_rate))

        def of_block(block: tuple[int, int]) -> pl.DataFrame:
            part = slice(*block)
            rows, owners = (
                ranges(offsets[asked[part]], offsets[asked[part] + 1]),
                np.repeat(np.arange(*block), sizes[part]),
            )
            scores, staying = slips[rows], kept[part]
            if self._contexts is None:
                scores = scores + self._log10[found[rows]]
            else:
                pairs, which = np.unique(
                    words.ids[at[owners]].astype(np.int64) * MOST_WORDS + found[rows],
                    return_inverse=True,
                )
                spellings = _cased(
                    self._typeset.gather(pairs % MOST_WORDS),
                    words.vocabulary.gather(pairs // MOST_WORDS),
                )
                scores = scores + self._contexts.log10(corpus, at[owners], spellings, which)
                types, which = np.unique(words.ids[at[part]], return_inverse=True)
                staying = staying + self._contexts.log10(
                    corpus, at[part], words.vocabulary.gather(types), which
                )
            odds = 10 ** (scores - staying[owners - block[0]]).clip(None, 200)
            each = pl.DataFrame({"at": at[owners], "found": found[rows], "odds": odds})
            return each.group_by("at").agg(
                pl.col("found").get(pl.col("odds").arg_max()),
                probability=pl.col("odds").max() / (1 + pl.col("odds").sum()),
                wrong=pl.col("odds").sum() > 1,
            )

        best = pl.concat(
            run_all(of_block, blocks(offsets_of(sizes + 1), _AT_ONCE) or [(0, 0)], "Checking")
        )
        best = pl.DataFrame({"at": at, "unknown": ~is_known[asked]}).join(
            best, on="at", how="left", maintain_order="left"
        )
        best = best.filter(pl.col("unknown") | (pl.col("probability") > 0.5))
        written = words.vocabulary.gather(words.ids[best["at"].to_numpy()])
        best = best.with_columns(
            suggestion=_cased(self._typeset.gather(best["found"]), written),
            wrong=pl.col("wrong").fill_null(False),
        )
        # Each was judged as if its neighbours were right, so of two real words side by side one
        # stays.
        at_, chance = pl.col("at"), pl.col("probability")
        is_beaten = pl.any_horizontal(
            (
                (at_.shift(k) == at_ - k) & pl.col("wrong").shift(k) & (chance.shift(k) >= chance)
            ).fill_null(False)
            for k in (1, -1)
        )
        return best.filter(pl.col("unknown") | ~is_beaten)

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
        corpus = texts if isinstance(texts, Corpus) else from_texts([texts])
        found = self.corrections(corpus, error_rate=error_rate, real_words=real_words).filter(
            pl.col("wrong") | unknown
        )
        lines = lines_of(corpus, Spans(at := found["at"].to_numpy(), at + 1), context).rename(
            {"match": "word"}
        )
        return (
            lines.drop("position")
            .hstack(found.select("suggestion", "probability", "unknown"))
            .with_columns(lines["position"])
        )

    def correct(self, text: str, *, error_rate: float = 0.005, real_words: bool = True) -> str:
        """The text with the words of `check` replaced where the suggestion has a probability of at
        least 0.5, and all else exactly as it was."""
        from lexiscope.spelling.rewriting import replaced

        corpus = from_texts([text])
        found = self.corrections(corpus, error_rate=error_rate, real_words=real_words)
        is_likely = pl.col("probability") >= 0.5
        if left := found.filter("wrong", ~is_likely).height:
            log.info("Left %s with no likely correction.", counted(left, "doubtful word"))
        return replaced(text, corpus, found.filter("wrong", is_likely))
