"""Words as rows of weighted contexts: the words near them, or their grammatical partners."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.keeping import kept
from lexiscope.corpus.terms import Terms, keeps_case, types_among
from lexiscope.counts.matrix import places_in
from lexiscope.errors import (
    InputError,
    LexiscopeError,
    ParameterError,
    require_at_least,
    require_within,
)
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.learn.rows import unit_rows, with_values
from lexiscope.runtime.arrays import Counts, Ids, Mask, Positions
from lexiscope.runtime.notes import counted
from lexiscope.runtime.ranking import by_falling_count
from lexiscope.text.normalizing import is_word, normalized, stemmed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WINDOW, MAX_WINDOW = 8, 100
_SMOOTHING = 0.75
_WINDOW_SHIFT, _RELATION_SHIFT = 3, 1


def ppmi(counts: "csr_array", shift: float) -> "csr_array":
    """max(0, ln(P(c | w) / (shift × Pα(c)))), with Pα(c) ∝ count(c)^0.75.

    The power keeps rare contexts from seeming the most telling, and the shift drops the weakly
    associated. Levy, Goldberg and Dagan (2015), "Improving distributional similarity with lessons
    learned from word embeddings".
    """
    of_word = counts.sum(axis=1, dtype=np.float64).astype(np.float32)
    of_context = np.bincount(counts.indices, counts.data, counts.shape[1]) ** _SMOOTHING
    chance = (of_context * shift / max(of_context.sum(), 1e-9)).astype(np.float32)
    ratios = counts.data / (np.repeat(of_word, np.diff(counts.indptr)) * chance[counts.indices])
    weights = with_values(counts, np.log(np.maximum(ratios, 1, out=ratios), out=ratios)).copy()
    weights.eliminate_zeros()
    return weights


class Lexicon(NamedTuple):
    """The terms of a corpus, of which those that are frequent enough have a row."""

    terms: pl.Series
    counts: Counts
    chosen: Positions
    """The term of each row, the commonest first."""
    min_count: int

    @classmethod
    def of(cls, terms: pl.Series, counts: Counts, min_count: int) -> "Lexicon":
        order = by_falling_count(counts)
        chosen = order[: np.count_nonzero(counts >= min_count)]
        if chosen.size < 2:
            raise InputError(
                f"under two words occur {counted(min_count, 'time')} or more, so none can be "
                "compared; give more text" + " or lower --min-count" * (min_count > 1)
            )
        return cls(terms, counts, chosen, min_count)

    def row_of_term(self) -> Ids:
        """The number of rows stands for a term without one, and for a masked token, -1."""
        rows = np.full(self.terms.len() + 1, self.chosen.size, np.int32)
        rows[self.chosen] = np.arange(self.chosen.size)
        return rows


@dataclass(frozen=True, eq=False)
class Contexts:
    lexicon: Lexicon
    weights: "csr_array"
    """Positive pointwise mutual information: a row per word and a column per context."""
    columns: pl.DataFrame
    """Each `context`'s word, and its `relation` if it has one."""
    case_sensitive: bool = False
    stem: str | None = None

    @cached_property
    def words(self) -> pl.Series:
        return self.lexicon.terms.gather(self.lexicon.chosen).alias("term")

    @cached_property
    def counts(self) -> Counts:
        return self.lexicon.counts[self.lexicon.chosen]

    @cached_property
    def units(self) -> "csr_array":
        return unit_rows(self.weights)

    @cached_property
    def labels(self) -> pl.Series:
        """Such as `latch`, `object of: lock` or `knock at ~`."""
        if not self.are_relations:
            return self.columns["context"]
        halves, context = pl.col("relation").str.split_exact("…", 1).struct, pl.col("context")
        phrase = halves[0] + context + halves[1]
        return self.columns.select(phrase.fill_null(halves[0] + ": " + context)).to_series()

    def _terms_of(self, words: pl.Series) -> pl.Series:
        """Words as the corpus's were taken. One that is a stem already need not stem to itself."""
        spelt = normalized(words.str.strip_chars(), case_sensitive=self.case_sensitive)
        if self.stem is None:
            return spelt
        stems = stemmed(spelt, self.stem)
        return stems.zip_with(stems.is_in(self.lexicon.terms.implode()), spelt)

    def rows(self, words: pl.Series) -> Ids:
        """Each word's row, or -1 if it has no contexts."""
        rows = places_in(self.words, self._terms_of(words))
        return np.where(self.has_contexts()[rows], rows, -1)

    def row(self, word: str) -> int:
        word = word.encode(errors="replace").decode()
        if (row := int(self.rows(pl.Series([word]))[0])) < 0:
            raise self.why_no_row(word)
        return row

    def why_no_row(self, word: str) -> LexiscopeError:
        terms, counts, _, min_count = self.lexicon
        if not (spelt := self._terms_of(pl.Series([word])).item()):
            return ParameterError("the word is empty")
        if spelt in self.words:
            return InputError(
                f"{word!r} has no context that is typical of it, so nothing can be like it; "
                "give more text"
            )
        if (term := terms.index_of(spelt)) is not None and (count := int(counts[term])):
            return InputError(
                f"{word!r} is too rare: it occurs {counted(count, 'time')}, and a word needs "
                f"{min_count:,}; lower --min-count, or give more text"
            )
        if len(spelt.split()) > 1:
            return InputError(f"{word!r} is several words; give one")
        alike = self.words.filter(self.words.str.head(1).str.to_lowercase() == spelt[0].lower())
        near = get_close_matches(spelt[:100], alike.to_list(), 3, 0.75)
        return InputError(
            f"{word!r} is not among the corpus's {'lemmas' if self.are_relations else 'words'}"
            + (f"; it has {', '.join(near)}" if near else "")
        )

    @property
    def are_relations(self) -> bool:
        return "relation" in self.columns

    def has_contexts(self) -> Mask:
        return np.diff(self.weights.indptr) > 0


def contexts_of(
    corpus: Corpus,
    *,
    window: int | None = None,
    relations: bool = False,
    min_count: int = 5,
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
) -> Contexts:
    """Each frequent word's weighted contexts. They are kept for the next call."""
    require_at_least(1, min_count=min_count)
    require_within(1, MAX_WINDOW, window=window)
    stops = stop_words(stopwords)
    if relations:
        if window is not None or stem or case_sensitive or layer not in ("word", "lemma"):
            raise ParameterError(
                "relations are between lemmas in lower case, so they go with none of window, stem, "
                "layer and case_sensitive"
            )
        return kept(
            corpus, lambda: _in_relations(corpus, min_count, stops), min_count, stopwords=stops
        )
    options = {"layer": layer, "case_sensitive": case_sensitive, "stem": stem, "stopwords": stops}

    def in_windows() -> Contexts:
        from lexiscope.meaning.window_counts import window_counts

        terms = Terms.of(
            corpus, layer=layer, case_sensitive=case_sensitive, stem=stem, stopwords=stops
        )
        lexicon = Lexicon.of(terms.vocabulary, terms.counts(), min_count)
        counts = window_counts(terms, lexicon.row_of_term(), lexicon.chosen.size, window or WINDOW)
        columns = terms.vocabulary.gather(lexicon.chosen).to_frame("context")
        weights = ppmi(counts, _WINDOW_SHIFT)
        return Contexts(lexicon, weights, columns, keeps_case(layer, case_sensitive), stem)

    return kept(corpus, in_windows, window or WINDOW, min_count, **options)


def _in_relations(corpus: Corpus, min_count: int, stops: list[str]) -> Contexts:
    """The contexts are the rows of a word sketch, as in Lin (1998), "Automatic retrieval and
    clustering of similar words"."""
    from scipy.sparse import coo_array

    from lexiscope.parsing.dependency.arcs import lexemes
    from lexiscope.parsing.sketches import Word, relation_pairs

    corpus.layer("head")
    layer, frequencies = lexemes(corpus)
    is_counted = is_word(layer.vocabulary).to_numpy() & ~types_among(layer, stops)
    lexicon = Lexicon.of(layer.vocabulary, frequencies * is_counted, min_count)
    pairs = relation_pairs(corpus, layer, Word("", "", np.arange(corpus.n_tokens)))
    row_of, size = lexicon.row_of_term(), lexicon.chosen.size
    pairs = pairs.select("relation", "id", context="term").with_columns(
        row=row_of[layer.ids[pairs["node"].to_numpy()]]
    )
    pairs = pairs.filter(is_counted[pairs["id"].to_numpy()]).filter(pl.col("row") < size)
    columns = pairs.select("relation", "context").unique().sort("relation", "context")
    cells = pairs.join(columns.with_row_index("column"), on=["relation", "context"])
    places = tuple(cells[name].to_numpy().astype(np.int32) for name in ("row", "column"))
    counts = coo_array((np.ones(cells.height, np.float32), places), shape=(size, columns.height))
    return Contexts(lexicon, ppmi(counts.tocsr(), _RELATION_SHIFT), columns)
