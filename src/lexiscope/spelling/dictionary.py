"""The words that a speller knows, and those among them that a typed word may stand for."""

from functools import cached_property

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Floats, Mask, Positions
from lexiscope.runtime.threads import run_all
from lexiscope.spelling import channel
from lexiscope.spelling.neighbours import LONGEST, MOST_WORDS, Index, Spelt, neighbours
from lexiscope.spelling.new_words import NewWords
from lexiscope.text.normalizing import normalized

WORD = rf"^\p{{L}}[\p{{L}}\p{{M}}']{{0,{LONGEST - 1}}}$"
"""What is checked, and what may be suggested."""
_MOST_LETTERS, _MOST_CANDIDATES, _AT_ONCE = 200, 24, 1024
_LEAST_IN_LOWER_CASE = 0.1
_LONG = 8
"""From this length on, three slips are looked for."""
_REAL_WORD, _SMOOTH = 5, 15
"""A slip is likelier to make a word than its letters alone would say."""


class Dictionary:
    def __init__(self, frequencies: pl.DataFrame, errors: pl.DataFrame | None) -> None:
        table = _folded(frequencies)
        if not 0 < table.height < MOST_WORDS:
            raise InputError("there are no words to correct towards")
        self.terms, self._typeset = table["term"], table["typeset"]
        self.log10 = np.log10((table["count"] / table["count"].sum()).to_numpy().clip(1e-15))
        letters = self.terms.head(50_000).str.split("").explode().value_counts()
        commonest = letters.sort("count", "term", descending=True)["term"].head(_MOST_LETTERS)
        self._alphabet = "\0" + "".join(commonest)
        self._index = Index.of(Spelt.of(self.terms, self._alphabet))
        if errors is None:
            self._costs = channel.plain_costs(len(self._alphabet))
        else:
            self._costs = channel.learned_costs(errors, self._alphabet)

    @cached_property
    def new_words(self) -> NewWords:
        return NewWords.of(self.terms)

    def candidates(self, terms: pl.Series, is_known: Mask) -> pl.DataFrame:
        """For each `asked` term the likeliest words `found`, the best first, with the `slip`'s
        log₁₀ chance and their `score` out of context."""

        def of_block(start: int) -> pl.DataFrame:
            part = slice(start, start + _AT_ONCE)
            spelt = Spelt.of(terms[part], self._alphabet)
            letters = np.diff(spelt.offsets) - 1
            edits = np.where(is_known[part], 1, 2 + (letters >= _LONG)) * (letters > 0)
            pairs = neighbours(self._index, spelt, edits.astype(np.int32))
            slips = channel.log10_chances(self._costs, spelt, self._index.words, pairs)
            asked, found = pairs[:, 0] + start, pairs[:, 1]
            scores = slips + self.log10[found]
            table = pl.DataFrame({"asked": asked, "found": found, "slip": slips, "score": scores})
            ranked = table.sort("asked", -pl.col("score"), "found")
            return ranked.filter(pl.int_range(pl.len()).over("asked") < _MOST_CANDIDATES)

        starts = range(0, terms.len() + 1, _AT_ONCE)
        return pl.concat(run_all(of_block, starts, "Finding candidates"))

    def chances_of_real_slips(self, meant: Positions) -> Floats:
        """For each of these words, the chance of any one word that a slip can make of it."""
        distinct, which = np.unique(meant, return_inverse=True)
        spelt = Spelt.of(self.terms.gather(distinct), self._alphabet)
        pairs = neighbours(self._index, spelt, np.ones(distinct.size, np.int32))
        return (_REAL_WORD / (np.bincount(pairs[:, 0], minlength=distinct.size) + _SMOOTH))[which]

    def written(self, numbers: Positions | pl.Series, like: pl.Series) -> pl.Series:
        """Some words with the capitals and apostrophes of those that they are to replace."""
        word, typed = pl.lit(self._typeset.gather(numbers)), pl.lit(like)
        word = pl.when(typed.str.contains("’")).then(word.str.replace_all("'", "’")).otherwise(word)
        return pl.select(
            pl.when(typed.str.contains(r"^\p{Lu}\P{Ll}+$"))
            .then(word.str.to_uppercase())
            .when(typed.str.contains(r"^\p{Lu}"))
            .then(word.str.head(1).str.to_uppercase() + word.str.slice(1))
            .otherwise(word)
        ).to_series()


def _folded(frequencies: pl.DataFrame) -> pl.DataFrame:
    """Each `term` in lower case, with its `count`, and as it is `typeset` within a sentence."""
    typeset, count = pl.col("typeset"), pl.col("count")
    terms = normalized(frequencies["term"], case_sensitive=False)
    table = frequencies.with_columns(typeset="term", term=terms).filter(terms.str.contains(WORD))
    table = table.with_columns(in_lower=count * (typeset == typeset.str.to_lowercase()))
    table = (
        table.sort("count", descending=True, maintain_order=True)
        .group_by("term", maintain_order=True)
        .agg(pl.col("count", "in_lower").cast(pl.Float64).sum(), typeset.first())
    )
    is_lower = pl.col("in_lower") >= _LEAST_IN_LOWER_CASE * count
    return table.with_columns(pl.when(is_lower).then(typeset.str.to_lowercase()).otherwise(typeset))
