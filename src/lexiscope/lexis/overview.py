"""What a corpus holds: its size, its tokens, and the lengths of its words and sentences."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import Terms
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.errors import require_choice
from lexiscope.runtime.arrays import Counts, Positions, containing, offsets_of
from lexiscope.runtime.ranking import row_limit

UNITS = ("words", "sentences")


def info(
    corpus: Corpus, *, per_document: bool = False, case_sensitive: bool = False
) -> pl.DataFrame:
    """The size of a corpus in one row, or with `per_document` a row for each with its metadata.

    Returns:
        `documents`, `sentences`, `tokens` (with punctuation), `words` (tokens with a letter or a
        digit), `types` (distinct words) and `hapaxes` (words that occur once).
    """
    whole = np.array([0, corpus.n_tokens])
    offsets = corpus.document_offsets if per_document else whole
    _, parts, counts = count_ngrams(
        Terms.of(corpus, case_sensitive=case_sensitive), 1, offsets
    ).by_part
    size = offsets.size - 1
    sizes = pl.DataFrame(
        {
            "sentences": _sentences_between(corpus, offsets),
            "tokens": np.diff(offsets),
            "words": np.bincount(parts, counts, size).astype(np.int64),
            "types": np.bincount(parts, minlength=size),
            "hapaxes": np.bincount(parts[counts == 1], minlength=size),
        }
    )
    if per_document:
        return beside_metadata(corpus, sizes)
    return sizes.insert_column(0, pl.Series("documents", [corpus.n_documents]))


def beside_metadata(corpus: Corpus, table: pl.DataFrame) -> pl.DataFrame:
    """A table with a row per document, between the documents' names and their other facts."""
    facts = corpus.documents.drop("document")
    facts = facts.rename({name: f"{name}_metadata" for name in facts.columns if name in table})
    return corpus.documents.select("document").hstack(table).hstack(facts)


def _sentences_between(corpus: Corpus, offsets: Positions) -> Counts:
    starts = corpus.sentence_offsets[:-1][np.diff(corpus.sentence_offsets) > 0]
    return np.diff(np.searchsorted(starts, offsets))


def tokenize(corpus: Corpus, *, top: int | None = None) -> pl.DataFrame:
    """A row per token.

    Returns:
        `document`, `sentence` (from 1 in each document), `token`, its `start` and `end` in
        characters of `corpus.text(document)`, and a column for each further layer.
    """
    count = row_limit(top, corpus.n_tokens, "tokens")
    positions = np.arange(count)
    documents = containing(corpus.document_offsets, positions)
    sentences = containing(corpus.sentence_offsets, positions)
    word, spacing = corpus.layers["word"], corpus.spacing
    lengths, gaps = (
        layer.vocabulary.str.len_chars().to_numpy().astype(np.int64).take(layer.ids[:count])
        for layer in (word, spacing)
    )
    reached = offsets_of(lengths + gaps)
    ends = reached[1:] - reached[corpus.document_offsets[documents]]
    return pl.DataFrame(
        {
            "document": corpus.documents["document"].gather(documents),
            "sentence": sentences - corpus.document_sentences[documents] + 1,
            "token": word.values(0, count),
            "start": ends - lengths,
            "end": ends,
            **{name: a.values(0, count) for name, a in corpus.layers.items() if name != "word"},
        }
    )


def lengths(corpus: Corpus, *, unit: str = "words") -> pl.DataFrame:
    """How many words have each length in characters, or sentences each length in words.

    A letter with its marks is one character. Sentences without a word are not counted.

    Returns:
        `length`, `count` and `share`.
    """
    require_choice("unit", unit, UNITS)
    if unit == "words":
        terms = Terms.of(corpus)
        counts = np.bincount(word_lengths(terms), terms.counts()).astype(np.int64)
    else:
        counts = np.bincount(corpus.count_words(corpus.sentence_offsets))
    counts[:1] = 0
    found = np.flatnonzero(counts)
    shares = counts[found] / max(counts.sum(), 1)
    return pl.DataFrame({"length": found, "count": counts[found], "share": shares})


def word_lengths(terms: Terms) -> Counts:
    """The characters in each term, not counting marks that sit on a letter."""
    marks = terms.vocabulary.str.count_matches(r"[\p{M}\p{Cf}]")
    return (terms.vocabulary.str.len_chars() - marks).to_numpy().astype(np.int64)
