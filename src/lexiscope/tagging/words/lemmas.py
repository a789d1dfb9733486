"""Lemmas from a word and its tags: by memory, or else by the edit that words like it take.

An edit perhaps lowers the case, cuts some letters off the end, and adds some.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from string import ascii_lowercase

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE, Folding, Layer
from lexiscope.corpus.terms import Terms
from lexiscope.query.strings import spellings_of
from lexiscope.runtime.arrays import Positions, narrowest
from lexiscope.runtime.store import Part, Store

_LONGEST_SUFFIX = 6
_WORD, _TAGS = pl.col("word"), pl.col("tags")
_LOWER = _WORD.str.to_lowercase()
_CASE = _WORD.str.contains(r"^\p{Lu}").cast(pl.UInt8)
_ENDING = _LOWER.str.replace_many({2 * letter: f"{letter}²" for letter in ascii_lowercase})
_OF_WORDS = [
    pl.format("={}\t{}", _TAGS, _WORD),
    pl.format("~{}\t{}", _TAGS, _LOWER),
    pl.format("^{}\t{}", _TAGS.str.replace("\t.*", ""), _LOWER),
]
_OF_ENDINGS = {
    size: pl.when(_ENDING.str.len_chars() > size).then(
        pl.format("{}{}\t{}", _CASE, _TAGS, _ENDING.str.tail(size))
    )
    for size in range(_LONGEST_SUFFIX, -1, -1)
}
"""Contexts, from exact to vague. Any doubled letter is alike, as in stopped and nodded."""
_LEAST_SHARE = 0.03
_EDIT = ["lower", "cut", "add"]


def _edit(word: str, lemma: str) -> tuple[bool, int, str]:
    lower = lemma == lemma.lower()
    stem = word.lower() if lower else word
    shared = len(list(takewhile(bool, map(str.__eq__, stem, lemma, strict=False))))
    return lower, len(stem) - shared, lemma[shared:]


def _distinct(corpus: Corpus, tag_layers: list[str], *more: str) -> tuple[pl.DataFrame, Positions]:
    """The distinct combinations of a `word`, its `tags` and more layers, and each token's."""
    layers = {name: corpus.layers[name] for name in ("word", *tag_layers, *more)}
    keys = np.zeros(corpus.n_tokens, np.int64)
    for layer in layers.values():
        keys = keys * layer.vocabulary.len() + layer.ids
    distinct = pl.Series(keys).unique().sort()
    ids, rest, columns = distinct.search_sorted(pl.Series(keys)).to_numpy(), distinct.to_numpy(), {}
    for name, layer in reversed(layers.items()):
        rest, own = np.divmod(rest, max(layer.vocabulary.len(), 1))
        columns[name] = spellings_of(layer).gather(own)
    tags = pl.concat_str(tag_layers, separator="\t")
    return pl.DataFrame(columns).select("word", *more, tags=tags), ids


def _with_edits(table: pl.DataFrame) -> pl.DataFrame:
    schema = pl.Schema({"lower": pl.Boolean, "cut": pl.Int32, "add": pl.String})
    return table.hstack(
        pl.DataFrame(
            list(map(_edit, table["word"], table["lemma"], strict=True)), schema, orient="row"
        )
    )


@dataclass(frozen=True)
class Lemmatizer:
    tag_layers: list[str]
    edits: pl.DataFrame
    """The edits of each `context`, the commonest first."""
    real_words: pl.Series
    """In lower case. An edit that gives one of them is preferred."""

    @classmethod
    def train(cls, corpus: Corpus, tag_layers: list[str], more_text: Corpus | None) -> "Lemmatizer":
        table, ids = _distinct(corpus, tag_layers, "lemma")
        table = _with_edits(
            table.with_columns(count=np.bincount(ids)).filter(pl.col("lemma") != NO_VALUE)
        )
        of_words = [table.select(*_EDIT, context=context, votes="count") for context in _OF_WORDS]
        of_endings = [  # by types, since unknown words are rare
            table.filter(pl.col("cut") <= size).select(
                *_EDIT, context=context, votes=pl.lit(1, pl.Int64)
            )
            for size, context in _OF_ENDINGS.items()
        ]
        votes = pl.concat(of_words + of_endings).drop_nulls().group_by("context", *_EDIT).sum()
        usual = pl.col("votes") >= _LEAST_SHARE * pl.col("votes").max().over("context")
        edits = votes.filter(usual).sort("context", -pl.col("votes"), *_EDIT).drop("votes")
        real = table["lemma"].str.to_lowercase()
        if more_text is not None:
            terms = Terms.of(more_text)
            real = pl.concat([real, terms.vocabulary.filter(terms.counts() > 1)])
        return cls(
            tag_layers, edits, real.filter(real.str.contains(r"^[\p{L}\p{M}]+$")).unique().sort()
        )

    def knowing(self, table: pl.DataFrame) -> "Lemmatizer":
        """With the `lemma` of each `word` and its first tag, as `tags`, where no more is known."""
        more = _with_edits(table).select(*_EDIT, context=_OF_WORDS[-1])
        return replace(self, edits=pl.concat([self.edits, more.select(self.edits.columns)]))

    def layer(self, corpus: Corpus) -> Layer:
        table, ids = _distinct(corpus, self.tag_layers)
        table = table.with_row_index()
        known = self._candidates(table, _OF_WORDS).unique("index", keep="first")
        guesses = self._candidates(table.join(known, on="index", how="anti"), _OF_ENDINGS.values())
        lemma = pl.col("lemma").str.to_lowercase()
        is_real = (lemma != _LOWER) & lemma.is_in(self.real_words.implode())
        stays = (lemma == _LOWER) & pl.col("index").is_first_distinct()
        unchanged = table.select("index", "word", lemma=_WORD)
        found = pl.concat([known, guesses.filter(stays | is_real), guesses, unchanged])
        lemma_of_row, lemmas = Folding.of(
            found.unique("index", keep="first").sort("index")["lemma"]
        )
        return Layer(lemma_of_row.astype(narrowest(lemmas.len())).take(ids), lemmas)

    def _candidates(self, table: pl.DataFrame, contexts: Iterable[pl.Expr]) -> pl.DataFrame:
        """The lemmas that the edits give, in the order of the contexts and then of their votes."""
        asked = pl.concat(table.select("index", "word", context=context) for context in contexts)
        stem = pl.when("lower").then(_LOWER).otherwise(_WORD)
        lemma = stem.str.head((stem.str.len_chars() - pl.col("cut")).clip(0)) + pl.col("add")
        found = asked.join(self.edits, on="context", maintain_order="left_right")
        return found.select("index", "word", lemma=lemma).filter(pl.col("lemma") != "")

    def parts(self) -> dict[str, Part]:
        return {"edits": self.edits, "real_words": self.real_words.to_frame("word")}

    @classmethod
    def load(cls, stored: Store, tag_layers: list[str]) -> "Lemmatizer":
        return cls(tag_layers, stored.table("edits"), stored.table("real_words")["word"])
