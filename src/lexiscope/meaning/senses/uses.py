"""The uses of a word in a corpus, with any senses that they are known to have."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import column_named
from lexiscope.corpus.layer import LayerView
from lexiscope.corpus.passages import passages
from lexiscope.corpus.shingles import Wording
from lexiscope.documents.labels import field_of_documents, plain, tidied
from lexiscope.errors import InputError, ParameterError
from lexiscope.meaning.senses.examples import TARGET
from lexiscope.query.searching import search
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Integers, Mask, Positions, containing, offsets_of
from lexiscope.runtime.notes import listed
from lexiscope.text.normalizing import normalized

MOST_USES = 100_000
_CONTEXT = 50


@dataclass(frozen=True)
class Uses:
    corpus: Corpus
    hits: Spans
    known: pl.Series
    """Each one's sense, or null."""

    @classmethod
    def of(cls, corpus: Corpus, word: str | None, label: str, *, cql: bool = False) -> "Uses":
        """The hits of a query; in labelled lines, their matches."""
        if TARGET in corpus.layers:
            hits = _matches(corpus, word, cql)
        elif word is None:
            raise ParameterError("give the word whose senses you want")
        else:
            hits = search(corpus, word, cql=cql)
        if not len(hits):
            words = words_in(corpus)
            raise InputError(
                f"the corpus does not have {word!r}"
                + (f"; its lines are of {listed(words, 10)}" if words else "")
            )
        documents = containing(corpus.document_offsets, hits.starts)
        return cls(corpus, hits, _labels(corpus, label).gather(documents))

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, rows: Integers) -> "Uses":
        return replace(self, hits=self.hits[rows], known=self.known.gather(rows))

    @property
    def documents(self) -> Positions:
        return containing(self.corpus.document_offsets, self.hits.starts)

    @property
    def is_labelled(self) -> Mask:
        return self.known.is_not_null().to_numpy()

    def widened(self, reach: int) -> Spans:
        """Each with so many tokens on either side, as far as its document goes."""
        documents, edges = self.documents, self.corpus.document_offsets
        return Spans(
            np.maximum(self.hits.starts - reach, edges[documents]),
            np.minimum(self.hits.stops + reach, edges[documents + 1]),
        )

    def wording(self) -> Wording:
        """Of the text around each, as far as its cues reach."""
        near, whole = self.widened(_CONTEXT), self.corpus.layers["word"]
        layer = LayerView(whole, near.starts, near.stops)
        return Wording.of_layer(layer, offsets_of(near.stops - near.starts))

    def forms(self) -> list[str]:
        """How the word is written, case aside, the commonest first."""
        written = passages(self.corpus, self.hits.starts, self.hits.stops).alias("form")
        counts = normalized(written, case_sensitive=False).value_counts()
        return counts.sort(-pl.col("count").cast(int), "form")["form"].to_list()

    def labelled(self, label: str) -> Positions:
        """The rows that have a sense, if they are enough to learn from."""
        if column_named(label, self.corpus.documents.columns) is None:
            raise InputError(
                f"the lines have no field {label!r} with their senses, but "
                f"{listed(self.corpus.documents.columns, 20)}; add it, or name another with --label"
            )
        if len(senses := self.known.drop_nulls().unique()) < 2:
            found = f"all have the sense {senses[0]!r}" if len(senses) else "have no senses yet"
            raise InputError(f"the lines {found}; label some with each of two senses or more")
        return np.flatnonzero(self.is_labelled)

    def check_size(self) -> None:
        if len(self) > MOST_USES:
            raise InputError(
                f"there are {len(self):,} lines, and {MOST_USES:,} is the most; take some with "
                "--sample or --where"
            )


def words_of_lines(corpus: Corpus) -> pl.Series:
    """The word that each labelled line says it is of, in lower case; empty if they do not say.
    One that leaves it blank is of the word whose lines have the same match, if that is only one."""
    if (
        TARGET not in corpus.layers
        or (field := column_named("word", corpus.documents.columns)) is None
    ):
        return pl.Series(dtype=pl.String)
    words = plain(corpus.documents[field].cast(pl.String)).replace("", None)
    if not words.has_nulls():
        return words
    matches = _matches(corpus, None, cql=False)
    forms = pl.repeat(None, words.len(), dtype=pl.String, eager=True).scatter(
        containing(corpus.document_offsets, matches.starts),
        plain(passages(corpus, matches.starts, matches.stops)),
    )
    known = pl.col("word").drop_nulls()
    only = pl.when(known.n_unique() == 1).then(known.first()).over("form")
    return (
        pl.DataFrame({"word": words, "form": forms}).select(pl.coalesce("word", only)).to_series()
    )


def words_in(corpus: Corpus) -> list[str]:
    return words_of_lines(corpus).drop_nulls().unique().sort().to_list()


def _matches(corpus: Corpus, word: str | None, cql: bool) -> Spans:
    layer = corpus.layers[TARGET]
    places = np.flatnonzero((layer.vocabulary == TARGET).to_numpy().take(layer.ids))
    documents = containing(corpus.document_offsets, places)
    _, firsts, sizes = np.unique(documents, return_index=True, return_counts=True)
    matches = Spans(places[firsts], places[firsts] + sizes)
    if word is None:
        return matches
    if (is_own := words_of_lines(corpus) == plain(pl.Series([word])).item()).any():
        return matches[is_own.fill_null(False).to_numpy()[documents[firsts]]]
    return matches[matches.around(search(corpus, word, cql=cql))]


def _labels(corpus: Corpus, label: str) -> pl.Series:
    """Each document's sense. Those that differ only in case, spacing or a full stop are one."""
    if (field := column_named(label, corpus.documents.columns)) is None:
        return pl.repeat(None, corpus.n_documents, dtype=pl.String, eager=True).alias("known")
    written = field_of_documents(corpus, field).cast(pl.String).str.strip_chars()
    bare = written.str.strip_suffix(".")
    is_bare_too = plain(bare).is_in([*plain(written).unique(), ""])
    return tidied(bare.zip_with(is_bare_too, written), field).alias("known")
