"""A corpus as a table for a test, with a value for each document."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.terms import Terms
from lexiscope.errors import ParameterError, require_choice
from lexiscope.lexis.overview import word_lengths
from lexiscope.query.searching import search
from lexiscope.runtime.arrays import containing, run_sums
from lexiscope.runtime.notes import counted, log

MEASURES = ("sentence-length", "word-length", "words")


@annotating
def by_document(
    corpus: Corpus, *, query: str | None = None, cql: bool = False, measure: str | None = None
) -> pl.DataFrame:
    """The table that a test on a corpus goes by: each document that has words, with its fields and
    last its value: a query's hits `per_million` words, or a mean `sentence-length`, `word-length`,
    or the number of `words`."""
    if (query is None) == (measure is None):
        raise ParameterError(
            f"for a corpus give either a query or a measure: {', '.join(MEASURES)}"
        )
    words, offsets = corpus.document_words, corpus.document_offsets
    if query is not None:
        hits = np.bincount(
            containing(offsets, search(corpus, query, cql=cql).starts), minlength=words.size
        )
        columns = {"hits": hits, "per_million": 1e6 * hits / words.clip(1)}
    elif (measure := str(measure).replace("_", "-")) == "sentence-length":
        sentences = run_sums(
            corpus.count_words(corpus.sentence_offsets) > 0, corpus.document_sentences
        )
        columns = {"sentence_length": words / sentences.clip(1)}
    elif measure == "word-length":
        terms = Terms.of(corpus)
        letters = np.append(word_lengths(terms), 0).astype(np.int32)[terms.at(slice(None))]
        columns = {"word_length": run_sums(letters, offsets) / words.clip(1)}
    else:
        require_choice("measure", measure, MEASURES)
        columns = {}
    if empty := np.count_nonzero(words == 0):
        log.warning("Left out %s with no words.", counted(int(empty), "document"))
    added = pl.DataFrame({"words": words, **columns})
    return corpus.documents.drop(added.columns, strict=False).hstack(added).filter(words > 0)
