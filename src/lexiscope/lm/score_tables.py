"""Scores per token, added up and laid out as tables."""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.passages import passages
from lexiscope.lm.preparation import Tokens
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.trie import Scores
from lexiscope.lm.vocabulary import END, MARKERS, START, UNKNOWN
from lexiscope.runtime.arrays import Mask, Positions, Weights, containing, offsets_of

BITS_PER_DIGIT = math.log2(10)


def _cross_entropy(log10: str, tokens: pl.Expr) -> pl.Expr:
    """H = -(1/T) Σ log₂ p over T tokens; the perplexity is 2^H. Null if there are none."""
    return pl.when(tokens > 0).then((0 - pl.col(log10)) * BITS_PER_DIGIT / tokens)


def sums(text: MarkedText, log10: Weights, sentences: Positions) -> dict[str, NDArray[Any]]:
    """Columns with a row for each run of sentences."""
    edges = text.sentence_offsets[sentences]
    return {
        "tokens": np.diff(edges - sentences),
        "unknown": np.diff(offsets_of(text.ids == UNKNOWN).take(edges)),
        "log10_probability": text.sums(log10, sentences),
    }


def with_rates(*parts: dict[str, NDArray[Any]]) -> pl.DataFrame:
    """Some `sums`, one below another, and what follows from them."""
    table = pl.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    bits = _cross_entropy("log10_probability", pl.col("tokens"))
    return table.with_columns(cross_entropy_bits=bits, perplexity=2.0**bits)


def totals(text: MarkedText, log10: Weights, sentences: Positions) -> pl.DataFrame:
    return with_rates(sums(text, log10, sentences))


def evaluation(text: MarkedText, log10: Weights) -> pl.DataFrame:
    known_total = log10.sum(where=text.ids != UNKNOWN, dtype=np.float64)
    table = totals(text, log10, np.array([0, text.n_sentences])).with_columns(known=known_total)
    known_bits = _cross_entropy("known", pl.col("tokens") - pl.col("unknown"))
    return table.select(
        "perplexity",
        (2.0**known_bits).alias("perplexity_known"),
        "cross_entropy_bits",
        known_bits.alias("cross_entropy_known_bits"),
        "tokens",
        "unknown",
        (pl.col("unknown") / pl.col("tokens")).alias("unknown_rate"),
        pl.lit(text.n_sentences, pl.Int64).alias("sentences"),
        "log10_probability",
    )


def by_document(corpus: Corpus, text: MarkedText, log10: Weights) -> pl.DataFrame:
    return corpus.documents.select("document").hstack(totals(text, log10, text.document_sentences))


def _places(corpus: Corpus, sentences: Positions) -> pl.DataFrame:
    documents = containing(corpus.document_sentences, sentences)
    return pl.DataFrame(
        {
            "document": corpus.documents["document"].gather(documents),
            "sentence": sentences - corpus.document_sentences[documents] + 1,
        }
    )


def by_sentence(corpus: Corpus, scored: Mask, text: MarkedText, log10: Weights) -> pl.DataFrame:
    """A sentence that was not `scored` keeps its row, so that rows and lines stay in step."""
    written = passages(corpus, corpus.sentence_offsets[:-1], corpus.sentence_offsets[1:])
    table = _places(corpus, np.arange(scored.size)).hstack(totals(text, log10, offsets_of(scored)))
    return table.with_columns(text=written)


def by_token(
    corpus: Corpus, scored: Mask, tokens: Tokens, text: MarkedText, scores: Scores
) -> pl.DataFrame:
    predicted = np.flatnonzero(text.ids != START)
    ids = text.ids[predicted]
    types = np.full(ids.size, tokens.spellings.len())
    types[ids != END] = tokens.types
    spellings = pl.concat([tokens.spellings, pl.Series([MARKERS[END]])])
    sentences = np.repeat(np.flatnonzero(scored), np.diff(text.sentence_offsets) - 1)
    log10 = scores.log10[predicted].astype(np.float64)
    return _places(corpus, sentences).with_columns(
        token=spellings.gather(types),
        log10_probability=log10,
        surprisal_bits=(0 - log10) * BITS_PER_DIGIT,
        order=scores.orders[predicted],
        unknown=ids == UNKNOWN,
    )
