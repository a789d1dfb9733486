"""Counting a query's hits: in all, by their form, or by group with intervals."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.terms import Terms
from lexiscope.formulas.rates import Cells, CellTable, Rates
from lexiscope.query.searching import search
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import containing, offsets_of
from lexiscope.runtime.ranking import row_limit
from lexiscope.runtime.strings import cut_text, packed


@by_group
def hits(
    corpus: Corpus,
    query: str,
    *,
    cql: bool = False,
    strategy: str = "longest",
    forms: str | None = None,
    top: int | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """How often a query matches.

    Args:
        forms: Break the hits down by what they have in this layer, such as `word` or `xpos`.

    Returns:
        `count`, in how many `documents`, the `words` searched, and the rate `per_million` with its
        95% interval from `low` to `high`, which allows for hits that cluster in documents. With
        `forms`: `term`, `count`, `share` and `documents`.
    """
    found = search(
        corpus,
        query,
        cql=cql,
        strategy=strategy,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
    )
    documents = containing(corpus.document_offsets, found.starts)
    if forms is not None:
        terms = Terms.of(corpus, layer=forms, case_sensitive=case_sensitive, punctuation=True)
        table = pl.DataFrame({"term": _forms(terms, found), "document": documents})
        table = table.group_by("term").agg(count=pl.len(), documents=pl.col("document").n_unique())
        table = table.cast({"count": pl.Int64, "documents": pl.Int64}).sort(
            "count", "term", descending=[True, False]
        )
        table = table.select(
            "term", "count", share=pl.col("count") / len(found), documents="documents"
        )
        return table.head(row_limit(top, table.height, "forms"))
    units = corpus.sampling_units()
    parts, counts = np.unique(containing(units, found.starts), return_counts=True)
    cells = Cells(np.zeros_like(parts), parts, counts)
    rates = Rates.of(CellTable([cells], 1, corpus.count_words(units)), np.array([0]))
    scale = 1e6 / rates.total if rates.total else np.nan
    low, high = rates.interval()
    sizes = {
        "count": [len(found)],
        "documents": [np.unique(documents).size],
        "words": [rates.total],
    }
    return pl.DataFrame(
        {**sizes, "per_million": rates.counts * scale, "low": low * scale, "high": high * scale},
        nan_to_null=True,
    )


def _forms(terms: Terms, found: Spans) -> pl.Series:
    words = terms.vocabulary.gather(terms.at(found.positions()))
    data, bounds = packed(words + " ")
    return cut_text(
        data.tobytes(), bounds[offsets_of(found.stops - found.starts)]
    ).str.strip_suffix(" ")
