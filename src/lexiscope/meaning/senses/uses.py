"""The uses of a word in a corpus, with any senses that they are known to have."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import column_named
from lexiscope.corpus.passages import passages
from lexiscope.documents.labels import are_gaps, plain
from lexiscope.errors import InputError, ParameterError
from lexiscope.meaning.senses.examples import TARGET
from lexiscope.query.searching import search
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Integers, Mask, Positions, containing
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.text.normalizing import normalized

MOST_USES = 100_000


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


def words_in(corpus: Corpus) -> list[str]:
    """The words that a set of labelled lines says it is of."""
    if TARGET not in corpus.layers or "word" not in corpus.documents:
        return []
    return corpus.documents["word"].cast(pl.String).drop_nulls().unique().sort().to_list()


def _matches(corpus: Corpus, word: str | None, cql: bool) -> Spans:
    layer = corpus.layers[TARGET]
    places = np.flatnonzero((layer.vocabulary == TARGET).to_numpy().take(layer.ids))
    documents = containing(corpus.document_offsets, places)
    _, firsts, sizes = np.unique(documents, return_index=True, return_counts=True)
    matches = Spans(places[firsts], places[firsts] + sizes)
    if word is None:
        return matches
    if word.strip().lower() in map(str.lower, words_in(corpus)):
        own = corpus.documents["word"].cast(pl.String).str.to_lowercase() == word.strip().lower()
        return matches[own.fill_null(False).to_numpy()[documents[firsts]]]
    return matches[matches.around(search(corpus, word, cql=cql))]


def _labels(corpus: Corpus, label: str) -> pl.Series:
    """Each document's sense. Those that differ only in case, spacing or a full stop are one."""
    if (field := column_named(label, corpus.documents.columns)) is None:
        return pl.repeat(None, corpus.n_documents, dtype=pl.String, eager=True).alias("known")
    given = corpus.documents[field].cast(pl.String).str.strip_chars().to_frame("known")
    folded = plain(given["known"]).str.strip_suffix(".")
    usual = pl.col("known").mode().sort().first().over("folded")
    table = given.with_columns(folded=folded, is_gap=are_gaps(given["known"]) | (folded == ""))
    merged = table.select(pl.when(~pl.col("is_gap")).then(usual)).to_series()
    if changed := int((merged != given["known"]).sum()):
        log.info(
            "Took the senses of %s as others that are spelt almost alike.", counted(changed, "line")
        )
    return merged
