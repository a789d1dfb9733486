"""Word and n-gram lists, and the frequency of frequencies."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.terms import Terms
from lexiscope.counts.ngrams import count_hits, ngram_rows
from lexiscope.counts.tally import NgramCounts, digested
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.formats.word_lists import StopWords, stop_words, term_list
from lexiscope.formulas.dispersion import deviation_of_proportions, juilland_d
from lexiscope.query.searching import search
from lexiscope.runtime.arrays import Counts, Positions, containing, merged_offsets
from lexiscope.runtime.cluster import Scheduler, with_resources
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.memory import Size
from lexiscope.runtime.notes import log
from lexiscope.runtime.ranking import by_falling_count, row_limit
from lexiscope.runtime.spill import joined_columns, table_in_blocks

PARTS_OF_ONE_DOCUMENT = 10


@with_resources
@by_group
def frequencies(
    corpus: Corpus,
    *,
    n: int = 1,
    terms: PathLike | Iterable[str] | None = None,
    min_count: int = 1,
    top: int | None = None,
    stopwords: StopWords = None,
    stem: str | None = None,
    parts: int | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
    memory: Size | None = None,
    scheduler: Scheduler = None,
) -> pl.DataFrame:
    """The words or n-grams of a corpus, commonest first; equal counts are in code-point order.

    Args:
        n: Words in each term. An n-gram never spans punctuation, a stop word or a sentence end.
        terms: Count only these words or phrases, which may have wildcards, in this order and even
            if absent: a list, a string with commas between them, or a file with one a line.
        min_count: Leave out rarer terms.
        top: Rows to give; None or 0 is all.
        stopwords: Words not to count: a language, a file or the words themselves.
        stem: Count Snowball stems for this language.
        parts: Measure dispersion over this many equal parts, not over the documents. A corpus
            of one document has 10 by default.
        layer: The layer to count.
        case_sensitive: Keep upper and lower case apart.
        punctuation: Count punctuation and symbols too.
        by: Give the table for each value of these fields, as all analyses can.
        memory: Use no more than this, such as `2G`, and the disk for the rest.
        scheduler: Count on this Dask cluster: its address, or a `Client`.

    Returns:
        `rank`, `term`, `count`, `per_million` (words, stop words among them; tokens if
        `punctuation`), `documents`, Gries's `dp` (0 is even) and `juilland_d` (1 is even).
    """
    require_at_least(1, n=n, min_count=min_count)
    require_at_least(2, parts=parts)
    require_at_least(0, top=top)
    matching: dict[str, Any] = {
        "layer": layer,
        "case_sensitive": case_sensitive,
        "punctuation": punctuation,
    }
    part_offsets = _part_offsets(corpus, parts)
    cells = merged_offsets(part_offsets, corpus.document_offsets)
    sizes = _part_sizes(corpus, part_offsets, punctuation)
    part_of_cell = containing(part_offsets, cells[:-1])
    document_of_cell = containing(corpus.document_offsets, cells[:-1])

    def digest(grams: NgramCounts) -> list[Any]:
        rows = np.flatnonzero(grams.counts >= min_count)
        available = rows.size
        if terms is None and top and top < available:
            rows = rows[grams.counts[rows] >= np.partition(grams.counts, -top)[-top]]
            rows = np.sort(rows[by_falling_count(grams.counts[rows])[:top]])
        grams = grams.select(rows)
        by_part = grams.regrouped(part_of_cell)
        return [
            np.array([available]),
            *grams.columns,
            grams.counts,
            np.diff(grams.regrouped(document_of_cell).offsets),
            deviation_of_proportions(by_part, sizes),
            juilland_d(by_part, sizes),
        ]

    digests: Iterable[list[Any]]
    if terms is None:
        counted = Terms.of(corpus, **matching, stem=stem, stopwords=stop_words(stopwords))
        digests = digested(ngram_rows(counted, n, cells), digest)
    elif stem or stopwords or min_count > 1:
        raise ParameterError("terms are counted as they are, with no stem, stop list or min_count")
    else:
        if not (queries := term_list(terms)):
            raise ParameterError("the list of terms is empty")
        hits = [search(corpus, query, **matching).starts for query in queries]
        digests = [digest(count_hits(hits, cells))]
    available, *places, counts, documents, dp, d = joined_columns(digests)
    order = by_falling_count(counts)
    order = order[: row_limit(top if terms is None else None, int(available.sum()), "terms")]

    def rows(part: slice) -> pl.DataFrame:
        own = order[part]
        words = [column.take(own) for column in places]
        return pl.DataFrame(
            {
                "rank": np.arange(part.start, part.stop) + 1,
                "term": counted.spell(words)
                if terms is None
                else pl.Series(queries).gather(words[0]),
                "count": counts.take(own),
                "per_million": counts.take(own) * 1e6 / max(sizes.sum(), 1),
                "documents": documents.take(own),
                "dp": dp.take(own),
                "juilland_d": d.take(own),
            },
            nan_to_null=True,
        )

    table = table_in_blocks(order.size, rows)
    if terms is None:
        return table
    table = pl.DataFrame({"term": queries}).join(
        table, on="term", how="left", maintain_order="left"
    )
    table = table.with_columns(pl.col("count", "per_million", "documents").fill_null(0))
    return table.select("rank", pl.exclude("rank")).head(top or len(queries))


def crosstab(table: pl.DataFrame, values: str = "count") -> pl.DataFrame:
    """The table of `frequencies` with `by`, laid out with a row per group and a column per term."""
    fields = table.columns[: table.get_column_index("rank")]
    if not fields:
        raise ParameterError("a crosstab is of frequencies by a field")
    term = pl.col("term")
    named = table.with_columns(term=pl.when(term.is_in(fields)).then(term + " ").otherwise(term))
    return named.pivot("term", index=fields, values=values)


def _part_offsets(corpus: Corpus, parts: int | None) -> Positions:
    if parts is None:
        if corpus.n_documents != 1:
            return corpus.document_offsets
        parts = PARTS_OF_ONE_DOCUMENT
        log.info("There is one document, so dispersion is over %d equal parts of it.", parts)
    parts = max(min(parts, corpus.n_tokens), 1)
    return np.linspace(0, corpus.n_tokens, parts + 1).round().astype(np.int64)


def _part_sizes(corpus: Corpus, offsets: Positions, punctuation: bool) -> Counts:
    if punctuation:
        return np.diff(offsets)
    return (
        corpus.document_words if offsets is corpus.document_offsets else corpus.count_words(offsets)
    )


@by_group
def spectrum(
    corpus: Corpus,
    *,
    n: int = 1,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """The frequency of frequencies: how many words or n-grams occur once, twice and so on.

    Returns:
        `count`, the `types` that have that count, and their `type_share` and `token_share`.
    """
    require_at_least(1, n=n)
    terms = Terms.of(corpus, layer=layer, case_sensitive=case_sensitive, punctuation=punctuation)
    rows = ngram_rows(terms, n, np.array([0, corpus.n_tokens]))
    found, each = joined_columns(
        digested(rows, lambda grams: list(np.unique(grams.counts, return_counts=True)))
    )
    counts, places = np.unique(found, return_inverse=True)
    types = np.bincount(places, each).astype(np.int64)
    return pl.DataFrame(
        {
            "count": counts,
            "types": types,
            "type_share": types / max(int(types.sum()), 1),
            "token_share": counts * types / max(counts @ types, 1),
        }
    )
