"""What a corpus holds: its size, its tokens, and the lengths of its words and sentences."""

import hashlib
from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.fields import Fields, with_fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.keeping import for_all_groups
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.errors import require_choice
from lexiscope.runtime.arrays import Counts, Positions, blocks, offsets_of, ranges, run_of_each
from lexiscope.runtime.notes import listed, log
from lexiscope.runtime.ranking import row_limit

UNITS = ("words", "sentences")


@by_group
def info(
    corpus: Corpus, *, per_document: bool = False, case_sensitive: bool = False, by: Fields = ()
) -> pl.DataFrame:
    """The size of a corpus in one row, or with `per_document` a row for each with its metadata.

    Returns:
        `documents`, `sentences`, `tokens` (with punctuation), `words` (tokens with a letter or a
        digit), `types` (distinct words) and `hapaxes` (words that occur once); and the
        `duplicates`, which have the same words as an earlier document, or for each document which
        it is a `duplicate_of`.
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
    originals = originals_of(corpus)
    if copies := corpus.documents["document"].filter(originals.is_not_null()).to_list():
        pairs = [f"{a} = {b}" for a, b in zip(copies[:6], originals.drop_nulls(), strict=False)]
        log.info("Duplicates, %s in all: %s", f"{len(copies):,}", listed(pairs + copies[6:]))
    if per_document:
        return with_fields(corpus.documents, sizes.with_columns(duplicate_of=originals))
    return sizes.select(
        pl.lit(corpus.n_documents, pl.Int64).alias("documents"),
        pl.all(),
        duplicates=pl.lit(len(copies), pl.Int64),
    )


def originals_of(corpus: Corpus) -> pl.Series:
    """For each document, the first with the same words in the same order, if that is another."""
    terms, sizes, offsets = Terms.of(corpus), corpus.document_words, corpus.document_offsets
    names = corpus.documents["document"]
    first_with: dict[bytes, int] = {}
    originals: list[int | None] = [None] * corpus.n_documents
    same_size = np.flatnonzero(pl.Series(sizes).is_duplicated().to_numpy() & (sizes > 0))
    for first, last in blocks(offsets_of(np.diff(offsets)[same_size]), BLOCK_TOKENS):
        documents = same_size[first:last]
        ids = terms.at(ranges(offsets[documents], offsets[documents + 1]))
        words, edges = ids.compress(ids != MASKED).data, offsets_of(sizes[documents]).tolist()
        for number, (start, stop) in zip(documents.tolist(), pairwise(edges), strict=True):
            digest = hashlib.sha256(words[start:stop]).digest()
            if (original := first_with.setdefault(digest, number)) != number:
                originals[number] = original
    return names.gather(pl.Series(originals, dtype=pl.UInt32))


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
    documents = run_of_each(corpus.document_offsets, 0, count)
    sentences = run_of_each(corpus.sentence_offsets, 0, count)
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


@by_group
def lengths(corpus: Corpus, *, unit: str = "words", by: Fields = ()) -> pl.DataFrame:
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
    shares = counts[found] / max(int(counts.sum()), 1)
    return pl.DataFrame({"length": found, "count": counts[found], "share": shares})


def word_lengths(terms: Terms) -> Counts:
    """The characters in each term, not counting marks that sit on a letter."""

    def measure() -> Counts:
        marks = terms.vocabulary.str.count_matches(r"[\p{M}\p{Cf}]")
        return (terms.vocabulary.str.len_chars() - marks).to_numpy().astype(np.int64)

    return for_all_groups(terms.vocabulary, "lengths", measure)
