"""Lemmas from a word and its tags: by memory, or else by the edit that words like it take."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE, Folding, Layer
from lexiscope.query.strings import spellings_of
from lexiscope.runtime.arrays import Positions

_LONGEST_SUFFIX = 6


class Edit(NamedTuple):
    """Perhaps lower the case; cut some letters off the end; add some."""

    lower: bool
    cut: int
    add: str

    @classmethod
    def between(cls, word: str, lemma: str) -> "Edit":
        lower = lemma == lemma.lower()
        stem = word.lower() if lower else word
        shared = len(commonprefix([stem, lemma]))  # noqa: RUF071 (of words, not paths)
        return cls(lower, len(stem) - shared, lemma[shared:])

    def on(self, word: str) -> str:
        stem = word.lower() if self.lower else word
        return stem[: max(len(stem) - self.cut, 0)] + self.add or word


def _contexts(word: str, tags: str) -> Iterator[tuple[str, int]]:
    """From exact to vague, each with how many of the word's last letters it vouches for."""
    lower, case = word.lower(), "X" if word[:1].isupper() else "x"
    yield f"={tags}\t{word}", len(lower)
    yield f"~{tags}\t{lower}", len(lower)
    for size in range(min(_LONGEST_SUFFIX, len(lower) - 1), -1, -1):
        yield f"{case}{tags}\t{lower[len(lower) - size :]}", size


def _distinct(corpus: Corpus, layers: list[str]) -> tuple[list[tuple[str, ...]], Positions]:
    """The distinct combinations of a word and its values in some layers, and each token's."""
    words = corpus.layers["word"]
    ids, first = words.ids.astype(np.int64), np.zeros(0, np.int64)
    for layer in map(corpus.layers.__getitem__, layers):
        keys = ids * layer.vocabulary.len() + layer.ids
        _, first, ids = np.unique(keys, return_index=True, return_inverse=True)
    columns = [
        corpus.layers[name].vocabulary.gather(corpus.layers[name].ids[first]) for name in layers
    ]
    spelt = spellings_of(words).gather(words.ids[first])
    return list(zip(spelt, *columns, strict=True)), ids


@dataclass(frozen=True)
class Lemmatizer:
    tag_layers: list[str]
    edits: dict[str, Edit]

    @classmethod
    def train(cls, corpus: Corpus, tag_layers: list[str]) -> "Lemmatizer":
        rows, ids = _distinct(corpus, [*tag_layers, "lemma"])
        votes: defaultdict[str, Counter[Edit]] = defaultdict(Counter)
        for (word, *tags, lemma), count in zip(rows, np.bincount(ids).tolist(), strict=True):
            if lemma == NO_VALUE:
                continue
            edit = Edit.between(word, lemma)
            for k, (context, letters) in enumerate(_contexts(word, "\t".join(tags))):
                if edit.cut <= letters:  # a suffix goes by types, since unknown words are rare
                    votes[context][edit] += count if k < 2 else 1
        return cls(
            tag_layers, {context: own.most_common(1)[0][0] for context, own in votes.items()}
        )

    def lemma(self, word: str, *tags: str) -> str:
        for context, _ in _contexts(word, "\t".join(tags)):
            if edit := self.edits.get(context):
                return edit.on(word)
        return word

    def layer(self, corpus: Corpus) -> Layer:
        rows, ids = _distinct(corpus, self.tag_layers)
        lemma_of_row, lemmas = Folding.of(
            pl.Series([self.lemma(*row) for row in rows], dtype=pl.String)
        )
        return Layer(lemma_of_row[ids], lemmas)

    def table(self) -> pl.DataFrame:
        schema = pl.Schema(
            {"context": pl.String, "lower": pl.Boolean, "cut": pl.Int32, "add": pl.String}
        )
        return pl.DataFrame(
            [(key, *edit) for key, edit in self.edits.items()], schema, orient="row"
        )

    @classmethod
    def from_table(cls, table: pl.DataFrame, tag_layers: list[str]) -> "Lemmatizer":
        return cls(tag_layers, {key: Edit(*edit) for key, *edit in table.rows()})
