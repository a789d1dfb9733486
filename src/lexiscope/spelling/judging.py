"""The noisy channel: a token's correction is the c with the highest P(c in context) P(typed | c).

Mays, Damerau and Mercer (1991), "Context based spelling correction". Every word may be a slip, and
an unknown one may be right: its chance is then that of a new word with that spelling.
"""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.counts.matrix import places_in
from lexiscope.runtime.arrays import (
    Floats,
    Integers,
    Positions,
    blocks,
    containing,
    offsets_of,
    ranges,
)
from lexiscope.runtime.threads import run_all
from lexiscope.spelling.contexts import Contexts
from lexiscope.spelling.dictionary import WORD, Dictionary
from lexiscope.spelling.neighbours import MOST_WORDS

_AT_ONCE = 1 << 16
_NEW_WORDS = 0.03
"""The share of words that are right and unknown."""
_OF_NAMES = 1.0
"""In log₁₀, how much likelier a word is to be right if it has a capital within a sentence."""
_OF_DOCUMENT, _WORDS_OF_PRIOR = 0.3, 10_000


def corrections(
    corpus: Corpus,
    dictionary: Dictionary,
    contexts: Contexts | None,
    error_rate: float,
    real_words: bool,
) -> pl.DataFrame:
    """For the token `at` each place that is `unknown` or likely to be a slip: the best
    `suggestion`, its `probability`, and whether the token is likelier `wrong` than right."""
    doubts = _Doubts(corpus, dictionary, contexts, error_rate, real_words)
    sizes = np.diff(doubts.offsets)[doubts.asked] + 1
    parts = run_all(doubts.judged, blocks(offsets_of(sizes), _AT_ONCE) or [(0, 0)], "Checking")
    best, words = pl.concat(parts), corpus.layers["word"]
    typed = words.vocabulary.gather(words.ids[best["at"].to_numpy()])
    best = best.with_columns(suggestion=dictionary.written(best["found"], typed))
    # Each was judged as if its neighbours were right, so of two real words side by side one stays.
    at, wrong, chance = pl.col("at"), pl.col("wrong"), pl.col("probability")
    by_last = (at.shift(1) == at - 1) & wrong.shift(1) & (chance.shift(1) >= chance)
    by_next = (at.shift(-1) == at + 1) & wrong.shift(-1) & (chance.shift(-1) > chance)
    return best.filter(pl.col("unknown") | ~(by_last | by_next).fill_null(False))


def _without_labels(words: Layer, at: Positions) -> Positions:
    """A lone letter before a bracket or a full stop numbers an item, or is an initial."""
    is_lone = (words.vocabulary.str.len_chars() == 1).to_numpy()
    is_closing = words.vocabulary.is_in([")", "]", "."]).to_numpy()
    return at[~(is_lone[words.ids[at]] & is_closing[words.ids.take(at + 1, mode="clip")])]


class _Doubts:
    """The tokens that may be slips, each with its term, and each term's candidates."""

    def __init__(
        self,
        corpus: Corpus,
        dictionary: Dictionary,
        contexts: Contexts | None,
        error_rate: float,
        real_words: bool,
    ) -> None:
        self.corpus, self.dictionary, self.contexts = corpus, dictionary, contexts
        self.words = corpus.layers["word"]
        term_of_type, terms = self.words.folding(case_sensitive=False)
        numbers = places_in(dictionary.terms, terms)
        is_possessive = places_in(dictionary.terms, terms.str.strip_suffix("'s")) >= 0
        self.is_known = (numbers >= 0) | is_possessive
        is_doubted = ~self.is_known | ((numbers >= 0) & real_words & (contexts is not None))
        is_doubted &= terms.str.contains(WORD).to_numpy()
        doubted = np.flatnonzero(is_doubted)
        table = dictionary.candidates(terms.gather(doubted), self.is_known[doubted])
        owners, self.found = doubted[table["asked"]], table["found"].to_numpy()
        self.offsets = offsets_of(np.bincount(owners, minlength=terms.len()))
        slips, is_real = table["slip"].to_numpy(writable=True), self.is_known[owners]
        real_slips = dictionary.chances_of_real_slips(self.found[is_real])
        slips[is_real] = np.log10(10 ** slips[is_real] + real_slips)
        self.slips = slips + np.log10(error_rate / (1 - error_rate))
        self.at = _without_labels(self.words, self.words.find(is_doubted[term_of_type]))
        self.asked = term_of_type[self.words.ids[self.at]]
        self.if_right = self._if_right(terms, numbers[self.asked])

    def _if_right(self, terms: pl.Series, numbers: Integers) -> Floats:
        """In log₁₀, what each token's chance has beyond its context's: all of it for an unknown
        word, and for any a rise with each other time that its document has it."""
        corpus, at, is_new = self.corpus, self.at, numbers < 0
        alone = 10 ** self.dictionary.log10[numbers]
        new, which = np.unique(self.asked[is_new], return_inverse=True)
        if new.size:
            alone[is_new] = _NEW_WORDS * self.dictionary.new_words.chances(terms.gather(new))[which]
        documents = containing(corpus.document_offsets, at)
        uses = pl.DataFrame({"document": documents, "term": self.asked})
        others = uses.select(pl.len().over("document", "term") - 1).to_series().to_numpy()
        here = others / (corpus.document_words[documents] + _WORDS_OF_PRIOR)
        chances = alone + _OF_DOCUMENT * here
        if self.contexts is not None:
            chances /= np.where(is_new & self.contexts.has_words, 1, alone)
        has_capital = self.words.vocabulary.str.contains(r"^\p{Lu}\p{Ll}").to_numpy()
        is_name = has_capital[self.words.ids[at]] & ~np.isin(at, corpus.sentence_offsets)
        return np.log10(chances) + _OF_NAMES * is_name

    def judged(self, block: tuple[int, int]) -> pl.DataFrame:
        """Some of the tokens, less the known ones that seem right."""
        part = slice(*block)
        at, asked, staying = self.at[part], self.asked[part], self.if_right[part]
        starts, stops = self.offsets[asked], self.offsets[asked + 1]
        rows, owners = ranges(starts, stops), np.repeat(np.arange(at.size), stops - starts)
        found, scores = self.found[rows], self.slips[rows]
        if self.contexts is None:
            scores += self.dictionary.log10[found]
        else:
            types, which = np.unique(self.words.ids[at], return_inverse=True)
            typed = self.words.vocabulary.gather(types)
            staying = staying + self.contexts.log10(self.corpus, at, typed, which)
            pairs, which = np.unique(which[owners] * MOST_WORDS + found, return_inverse=True)
            spellings = self.dictionary.written(pairs % MOST_WORDS, typed[pairs // MOST_WORDS])
            scores += self.contexts.log10(self.corpus, at[owners], spellings, which)
        ratios, odds = 10 ** (scores - staying[owners]).clip(max=200), pl.col("odds")
        each = pl.DataFrame({"at": at[owners], "found": found, "odds": ratios})
        best = each.group_by("at").agg(
            pl.col("found").get(odds.arg_max()),
            probability=odds.max() / (1 + odds.sum()),
            wrong=odds.sum() > 1,
        )
        tokens = pl.DataFrame({"at": at, "unknown": ~self.is_known[asked]})
        return (
            tokens.join(best, on="at", how="left", maintain_order="left")
            .filter(pl.col("unknown") | (pl.col("probability") > 0.5))
            .with_columns(pl.col("wrong").fill_null(False))
        )
