"""What a classifier sees of a document: which words and phrases, or runs of characters, it has."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding
from lexiscope.corpus.terms import Terms
from lexiscope.counts.matrix import count_matrix
from lexiscope.errors import require_within

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LONGEST = 8
EDGE = "_"
"""Stands before and after a word, among its characters."""
_LONGEST_WORD = 100


class Presence(NamedTuple):
    """1 where the document of a row has the feature of a column."""

    matrix: "csr_array"
    terms: pl.Series


@dataclass(frozen=True)
class Features:
    n: int
    characters: bool
    stopwords: tuple[str, ...]
    stem: str | None
    layer: str
    case_sensitive: bool
    punctuation: bool

    def __post_init__(self) -> None:
        require_within(1, LONGEST, n=self.n)

    def of(self, corpus: Corpus, min_documents: int = 1) -> Presence:
        """The n-grams of every length up to `n`."""
        from scipy.sparse import hstack

        terms = Terms.of(
            corpus,
            layer=self.layer,
            case_sensitive=self.case_sensitive,
            punctuation=self.punctuation,
            stem=self.stem,
            stopwords=self.stopwords,
        )
        offsets = corpus.document_offsets
        if self.characters:
            counts, grams = count_matrix(terms, 1, offsets)
            inside, spelt = _runs_of_characters(terms.spell(grams), self.n)
            counts = counts.astype(np.float32) @ inside
        else:
            parts = [count_matrix(terms, n + 1, offsets, 1, min_documents) for n in range(self.n)]
            counts = hstack([part for part, _ in parts], format="csr")
            spelt = pl.concat(terms.spell(grams) for _, grams in parts)
        counts.data = np.ones(counts.nnz, dtype=np.float32)
        return Presence(counts, spelt)


def _runs_of_characters(words: pl.Series, n: int) -> Presence:
    """Those in each word. They are found once for the vocabulary, and not for every token."""
    from scipy.sparse import coo_array

    padded = (EDGE + words.str.head(_LONGEST_WORD) + EDGE).to_frame("word").with_row_index("row")
    size, start = pl.col("word").str.len_chars().cast(pl.Int64), pl.col("start")
    places = padded.with_columns(size=size, start=pl.int_ranges(size)).explode("start")
    runs = pl.concat(
        places.filter(start + k <= pl.col("size")).select(
            "row", run=pl.col("word").str.slice(start, k)
        )
        for k in range(1, n + 1)
    ).filter(pl.col("run") != EDGE, ~pl.col("run").str.contains("[0-9]"))
    columns, terms = Folding.of(runs["run"])
    cells = np.ones(runs.height, np.float32), (runs["row"].to_numpy().astype(np.int32), columns)
    return Presence(coo_array(cells, shape=(words.len(), terms.len())).tocsr(), terms.alias("term"))
