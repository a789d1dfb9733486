"""Sentence pairs as arrays of word ids, and the links between their words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.shingles import Wording
from lexiscope.formats.reading import from_texts
from lexiscope.runtime.arrays import Counts, Ids, Integers, Mask, Positions, offsets_of, ranges
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.strings import cut_text
from lexiscope.text.normalizing import normalized
from lexiscope.translation.elision import ELISION

LONGEST = 1000
"""The most tokens on one side of a pair that can be aligned."""
_CLINGING = '.,;:!?"()[]«»“”„…¿¡'


class Side(NamedTuple):
    """The sentences of one language."""

    ids: Ids
    offsets: Positions
    words: pl.Series

    @classmethod
    def of(cls, corpus: Corpus) -> "Side":
        """Each document as one sentence, with its tokens as they are written."""
        word = corpus.layers["word"]
        return cls(word.ids.astype(np.int32), corpus.document_offsets.copy(), word.vocabulary)

    @property
    def lengths(self) -> Counts:
        return np.diff(self.offsets)

    @property
    def sentence_of(self) -> Positions:
        """For each token."""
        return np.repeat(np.arange(self.offsets.size - 1), self.lengths)

    def respelt(self, spellings: pl.Series) -> "Side":
        """With another spelling for each word; those that are spelt alike become one."""
        new_id, words = Folding.of(spellings)
        return Side(new_id.take(self.ids), self.offsets, words)

    def folded(self, *, case_sensitive: bool = False) -> "Side":
        return self.respelt(self.words if case_sensitive else folded(self.words))

    def select(self, sentences: Integers) -> "Side":
        starts, stops = self.offsets[sentences], self.offsets[sentences + 1]
        return Side(self.ids.take(ranges(starts, stops)), offsets_of(stops - starts), self.words)

    def emptied(self, sentences: Mask) -> "Side":
        """Without the tokens of some sentences, which keep their places."""
        lengths = self.lengths
        kept = self.ids[np.repeat(~sentences, lengths)]
        return Side(kept, offsets_of(lengths * ~sentences), self.words)

    def wording(self) -> Wording:
        return Wording.of_layer(Layer(self.ids, self.words), self.offsets)

    def texts(self) -> pl.Series:
        """Each sentence with a space between its tokens."""
        return run_together(self.words + " ", self.ids, self.offsets).str.strip_suffix(" ")


class Bitext(NamedTuple):
    source: Side
    target: Side

    @property
    def size(self) -> int:
        return self.source.offsets.size - 1

    def folded(self, *, case_sensitive: bool = False) -> "Bitext":
        return Bitext(*(side.folded(case_sensitive=case_sensitive) for side in self))

    def select(self, pairs: Integers) -> "Bitext":
        return Bitext(*(side.select(pairs) for side in self))

    def alignable(self, max_length: int = LONGEST) -> "Bitext":
        """With the pairs that cannot be aligned made empty, and a warning that names them."""
        lengths = np.array([side.lengths for side in self])
        is_lacking, is_long = lengths.min(axis=0) == 0, lengths.max(axis=0) > max_length
        warn_of(is_lacking, "Gave no links to {} with an empty side")
        warn_of(
            is_long & ~is_lacking, f"Gave no links to {{}} of over {max_length:,} tokens a side"
        )
        left_out = is_lacking | is_long
        return Bitext(*(side.emptied(left_out) for side in self)) if left_out.any() else self


class Links(NamedTuple):
    """Each link's pair and its two places in it, from 0; in that order of sorting."""

    pair: Ids
    source: Ids
    target: Ids

    @classmethod
    def joined(cls, parts: Sequence["Links"]) -> "Links":
        none = cls(*np.zeros((3, 0), np.int32))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def offsets(self, n_pairs: int) -> Positions:
        return offsets_of(np.bincount(self.pair, minlength=n_pairs))

    def tokens(self, bitext: Bitext) -> tuple[Positions, Positions]:
        """The two ends as positions among all the tokens of a side."""
        return (
            bitext.source.offsets[self.pair] + self.source,
            bitext.target.offsets[self.pair] + self.target,
        )

    def texts(self, n_pairs: int) -> pl.Series:
        """A line of `i-j` for each pair."""
        size = max(int(self.source.max(initial=0)), int(self.target.max(initial=0))) + 1
        numbers = pl.int_range(size, eager=True).cast(pl.String)
        pieces = np.column_stack([self.source, self.target + size]).ravel()
        spellings = pl.concat([numbers + "-", numbers + " "], rechunk=True)
        return run_together(spellings, pieces, 2 * self.offsets(n_pairs)).str.strip_suffix(" ")


def tokenized(texts: pl.Series, *, tokenize: bool) -> Corpus:
    """A document for each text, cut by our tokenizer or else at its spaces."""
    return from_texts(texts, input_format="text" if tokenize else "tokens")


def bitext_of(pairs: pl.DataFrame, *, tokenize: bool) -> Bitext:
    sides = pairs.select("source", "target")
    return Bitext(*(Side.of(tokenized(texts, tokenize=tokenize)) for texts in sides))


def folded(words: pl.Series) -> pl.Series:
    """In lower case, and without any punctuation or elided word that clings to them.

    >>> folded(pl.Series(["House,", "l'", "l’eau", "?"])).to_list()
    ['house', "l'", 'eau', '?']
    """
    lower = normalized(words, case_sensitive=False)
    bare = lower.str.strip_chars(_CLINGING).str.replace(ELISION, "$2")
    return bare.zip_with(bare != "", lower)


def run_together(spellings: pl.Series, ids: Integers, offsets: Positions) -> pl.Series:
    """The spellings of the ids from each offset to the next, with nothing between."""
    bounds = offsets_of(spellings.str.len_bytes().to_numpy().take(ids))
    return cut_text(spellings.gather(ids).str.join("").cast(pl.Binary).item(), bounds[offsets])


def joined(tokens: pl.Series, offsets: Positions) -> pl.Series:
    """The tokens from each offset to the next, with spaces between."""
    return run_together(tokens + " ", np.arange(tokens.len()), offsets).str.strip_suffix(" ")


def warn_of(pairs: Mask, message: str, noun: str = "pair") -> None:
    """A warning, if there are any such pairs, with how many in place of `{}` and their lines."""
    if (lines := np.flatnonzero(pairs) + 1).size:
        named = listed([str(line) for line in lines.tolist()])
        what = message.format(counted(lines.size, noun))
        log.warning("%s: line%s %s.", what, "s" * (lines.size > 1), named)
