"""Word and n-gram lists, and the frequency of frequencies."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import Terms
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.errors import require_at_least
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.runtime.arrays import Counts, Positions, containing, merged_offsets
from lexiscope.runtime.notes import log
from lexiscope.runtime.ranking import by_falling_count, row_limit
from lexiscope.stats.dispersion import deviation_of_proportions, juilland_d

PARTS_OF_ONE_DOCUMENT = 10


def frequencies(
    corpus: Corpus,
    *,
    n: int = 1,
    min_count: int = 1,
    top: int | None = None,
    stopwords: StopWords = None,
    stem: str | None = None,
    parts: int | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> pl.DataFrame:
    """The words or n-grams of a corpus, commonest first; equal counts are in code-point order.

    Args:
        n: Words in each term. An n-gram never spans punctuation, a stop word or a sentence end.
        min_count: Leave out rarer terms.
        top: Rows to give; None or 0 is all.
        stopwords: Words not to count: a language, a file or the words themselves.
        stem: Count Snowball stems for this language.
        parts: Measure dispersion over this many equal parts, not over the documents. A corpus
            of one document has 10 by default.
        layer: The layer to count.
        case_sensitive: Keep upper and lower case apart.
        punctuation: Count punctuation and symbols too.

    Returns:
        `rank`, `term`, `count`, `per_million` (words, stop words among them; tokens if
        `punctuation`), `documents`, Gries's `dp` (0 is even) and `juilland_d` (1 is even).
    """
    require_at_least(1, n=n, min_count=min_count)
    require_at_least(2, parts=parts)
    terms = Terms.of(
        corpus,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
        stem=stem,
        stopwords=stop_words(stopwords),
    )
    part_offsets = _part_offsets(corpus, parts)
    cells = merged_offsets(part_offsets, corpus.document_offsets)
    grams = count_ngrams(terms, n, cells)
    order = by_falling_count(grams.counts)
    order = order[: row_limit(top, int(np.count_nonzero(grams.counts >= min_count)), "terms")]
    if order.size < grams.counts.size // 2:
        grams, order = grams.select(order), np.arange(order.size)

    sizes = _part_sizes(corpus, part_offsets, punctuation)
    by_part = grams.regrouped(containing(part_offsets, cells[:-1]))
    by_document = grams.regrouped(containing(corpus.document_offsets, cells[:-1]))
    counts = grams.counts.take(order)
    return pl.DataFrame(
        {
            "rank": np.arange(1, order.size + 1),
            "term": terms.spell([column.take(order) for column in grams.columns]),
            "count": counts,
            "per_million": counts * 1e6 / max(sizes.sum(), 1),
            "documents": np.diff(by_document.offsets).take(order),
            "dp": deviation_of_proportions(by_part, sizes).take(order),
            "juilland_d": juilland_d(by_part, sizes).take(order),
        },
        nan_to_null=True,
    )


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


def spectrum(
    corpus: Corpus,
    *,
    n: int = 1,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> pl.DataFrame:
    """The frequency of frequencies: how many words or n-grams occur once, twice and so on.

    Returns:
        `count`, the `types` that have that count, and their `type_share` and `token_share`.
    """
    require_at_least(1, n=n)
    terms = Terms.of(corpus, layer=layer, case_sensitive=case_sensitive, punctuation=punctuation)
    grams = count_ngrams(terms, n, np.array([0, corpus.n_tokens]))
    counts, types = np.unique(grams.counts, return_counts=True)
    return pl.DataFrame(
        {
            "count": counts,
            "types": types,
            "type_share": types / max(types.sum(), 1),
            "token_share": counts * types / max(grams.counts.sum(), 1),
        }
    )
