"""From sentences as people write them to a translator's tokens, and back."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Ids, Mask
from lexiscope.text.normalizing import is_word, normalized
from lexiscope.translation.bitext import Side, run_together, tokenized
from lexiscope.translation.elision import parted


def cut(texts: pl.Series, *, tokenize: bool) -> tuple[Side, Mask]:
    """The tokens, and which have no space before them. `l'eau` is two, to be translated apart."""
    corpus = tokenized(texts, tokenize=tokenize)
    corpus = parted(corpus) if tokenize else corpus
    side, is_glued = Side.of(corpus), (corpus.spacing.vocabulary == "").to_numpy()
    if tokenize:  # a phrase's tokens have spaces between them, so none may have one inside
        side = side.respelt(side.words.str.replace_all(" ", "\u00a0"))
    return side, is_glued[corpus.spacing.ids]


def spaced(texts: pl.Series) -> pl.Series:
    """For a model of tokenised text: any sentence that is not yet in tokens, put into them."""
    has_clinging = texts.str.contains(r"\w([,;:!?](\s|$)|\.$)")
    raw = (has_clinging & ~texts.str.contains(r" [.,](\s|$)")).arg_true()
    if raw.is_empty():
        return texts
    return texts.clone().scatter(raw, cut(texts.gather(raw), tokenize=True)[0].texts())


def lowered(side: Side) -> Side:
    return side.respelt(normalized(side.words, case_sensitive=False))


def truecased(side: Side) -> Side:
    """With each sentence's first word in the case that it mostly has elsewhere."""
    firsts, ids = side.offsets[:-1][side.lengths > 0], side.ids.copy()
    counts = np.bincount(np.delete(ids, firsts), minlength=side.words.len())
    terms = side._replace(ids=np.arange(counts.size, dtype=np.int32))
    term_of = lowered(terms).ids
    order = np.argsort(counts, kind="stable")
    commonest = np.zeros(counts.size, np.int32)
    commonest[term_of[order]] = order
    usual = commonest[term_of[ids[firsts]]]
    ids[firsts] = np.where(counts[usual] > 0, usual, ids[firsts])
    return side._replace(ids=ids)


class Spacing(NamedTuple):
    """Where a language leaves out the space between tokens."""

    none_before: list[str] = []  # noqa: RUF012
    none_after: list[str] = []  # noqa: RUF012
    between_words: bool = True

    @classmethod
    def of(cls, side: Side, is_glued: Mask) -> "Spacing":
        inner = np.flatnonzero(np.diff(side.sentence_of) == 0) + 1
        before, after, glued = side.ids[inner - 1], side.ids[inner], is_glued[inner]
        is_sign = (~is_word(side.words) | side.words.str.contains(r"\w['’]$")).to_numpy()

        def mostly_glued(signs: Ids, neighbours: Ids, usual: str) -> list[str]:
            votes = np.bincount(
                signs, (2.0 * glued - 1) / (1 + 9 * is_sign[neighbours]), is_sign.size
            )
            unmet = [sign for sign in usual if sign not in side.words]
            return side.words.filter(is_sign & (votes > 0)).to_list() + unmet

        of_words = glued[~is_sign[before] & ~is_sign[after]]
        spaced = bool(2 * of_words.sum() <= of_words.size)
        return cls(
            mostly_glued(after, before, ".,;:!?)]"), mostly_glued(before, after, "(["), spaced
        )

    def written(self, side: Side) -> pl.Series:
        before, after = (
            side.words.is_in(pl.Series(own, dtype=pl.String).implode()).to_numpy()[side.ids]
            for own in self[:2]
        )
        is_spaced = ~(before | np.roll(after, 1))
        if not self.between_words:  # a name such as New York keeps its space in Chinese
            is_latin = side.words.str.contains(r"^[\p{Latin}\d]").to_numpy()[side.ids]
            is_spaced &= is_latin & np.roll(is_latin, 1)
        is_spaced[side.offsets[:-1][side.lengths > 0]] = False
        spellings = pl.concat([side.words, " " + side.words])
        return run_together(spellings, side.ids + is_spaced * side.words.len(), side.offsets)


def capitalized_like(translations: pl.Series, sources: pl.Series) -> pl.Series:
    """With a capital first letter where the source has one."""
    parts = translations.str.extract_groups(r"^(\W*)(.?)(.*)$").struct.unnest()
    capital = parts[:, 0] + parts[:, 1].str.to_uppercase() + parts[:, 2]
    return capital.zip_with(sources.str.contains(r"^\W*\p{Lu}"), translations)
