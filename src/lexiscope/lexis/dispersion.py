"""A word's or a phrase's counts, document by document."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.formulas import descriptive
from lexiscope.query.searching import search
from lexiscope.runtime.arrays import containing


@by_group
def dispersion(
    corpus: Corpus,
    query: str,
    *,
    cql: bool = False,
    strategy: str = "longest",
    summary: bool = False,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """How often a query matches in each document, those without a hit included.

    Returns:
        `document`, `words`, `count`, `per_million` and the z-score of each: `z` is of the rate,
        which allows for length, and `count_z` of the plain count. With `summary`, a row each for
        the counts and the rates: `documents`, `mean`, `median`, `mode`, `variance`, `sd`,
        `minimum` and `maximum`. A document without words has no rate, and is in neither.
    """
    hits = search(
        corpus,
        query,
        cql=cql,
        strategy=strategy,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
    )
    documents = containing(corpus.document_offsets, hits.starts)
    counts, words = np.bincount(documents, minlength=corpus.n_documents), corpus.document_words
    filled = words > 0
    samples = {
        "count": counts[filled].astype(np.float64),
        "per_million": counts[filled] * 1e6 / words[filled],
    }
    if summary:
        rows = [
            {"of": name, "documents": values.size, **descriptive.summary(values)}
            for name, values in samples.items()
        ]
        return pl.DataFrame(rows).with_columns(pl.exclude("of", "documents").cast(pl.Float64))
    rates, rate_z, count_z = np.full((3, corpus.n_documents), np.nan)
    rates[filled] = samples["per_million"]
    rate_z[filled] = descriptive.z_scores(samples["per_million"])
    count_z[filled] = descriptive.z_scores(samples["count"])
    columns = {
        "words": words,
        "count": counts,
        "per_million": rates,
        "z": rate_z,
        "count_z": count_z,
    }
    return pl.DataFrame({"document": corpus.documents["document"], **columns}, nan_to_null=True)
