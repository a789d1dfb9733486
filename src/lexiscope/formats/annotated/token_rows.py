"""A corpus as tables with a row per token, from which the writers make their lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.runtime.arrays import Positions, blocks, containing

_OF_THE_FILE = ("document", "encoding")


def one_line(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"[\t\r\n]", " ")


def fact_name(field: str) -> str:
    return "_".join(field.replace("=", " ").split())


def facts_of(corpus: Corpus, documents: Positions) -> Iterator[dict[str, str]]:
    """The fields that each of some documents has, as text on one line."""
    for row in corpus.documents[documents].iter_rows(named=True):
        yield {
            fact_name(key): " ".join(str(value).split())
            for key, value in row.items()
            if value is not None and key not in _OF_THE_FILE
        }


@dataclass(frozen=True)
class TokenRows:
    """A run of sentences, less the empty ones."""

    corpus: Corpus
    sentences: Positions
    span: tuple[int, int]

    @classmethod
    def all_of(cls, corpus: Corpus) -> Iterator["TokenRows"]:
        offsets = corpus.sentence_offsets
        for first, last in blocks(offsets, BLOCK_TOKENS // 4):
            if (filled := first + np.flatnonzero(np.diff(offsets[first : last + 1]))).size:
                yield cls(corpus, filled, (int(offsets[first]), int(offsets[last])))

    def table(self, layers: Sequence[str]) -> pl.DataFrame:
        """Some layers, with each token's `sentence` and `number`; whether it is its sentence's
        `last`, `opens` or `closes` its document; and whether it has a `space_after`."""
        corpus, (start, stop) = self.corpus, self.span
        starts, stops = (corpus.sentence_offsets[self.sentences + k] for k in range(2))
        positions, lengths = np.arange(start, stop), stops - starts
        documents = np.repeat(containing(corpus.document_offsets, starts), lengths)
        closes = positions + 1 == corpus.document_offsets[documents + 1]
        is_gap = (corpus.spacing.vocabulary != "").to_numpy()
        following = corpus.spacing.ids.take(positions + 1, mode="clip")
        table = pl.DataFrame(
            {
                "sentence": np.repeat(self.sentences, lengths),
                "number": positions - np.repeat(starts, lengths) + 1,
                "last": positions + 1 == np.repeat(stops, lengths),
                "opens": positions == corpus.document_offsets[documents],
                "closes": closes,
                "document_number": documents,
                "space_after": is_gap.take(following) | closes,
            }
        )
        return table.with_columns(**{name: self._values(name) for name in layers})

    def _values(self, name: str) -> pl.Series | pl.Expr:
        if (layer := self.corpus.layers.get(name)) is None:
            return pl.lit(NO_VALUE)
        # What CoNLL-U's last field has beyond a tab is further columns, which stay so.
        keep = name == "misc"
        spellings = layer.derived(
            "one_line",
            lambda: (
                layer.vocabulary
                if keep
                else one_line(layer.vocabulary).str.replace("^ *$", NO_VALUE)
            ),
        )
        return spellings.gather(layer.ids[slice(*self.span)])

    def at_sentence_starts(self, texts: pl.Series) -> pl.Series:
        """A string for each token: its sentence's text for the first, and nothing for the rest."""
        places = self.corpus.sentence_offsets[self.sentences] - self.span[0]
        return pl.repeat("", self.span[1] - self.span[0], eager=True).scatter(places, texts)
