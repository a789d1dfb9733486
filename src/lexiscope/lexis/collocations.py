"""Words that keep company."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.terms import Terms, types_among
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.errors import require_at_least
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.runtime.ranking import by_falling_score, row_limit
from lexiscope.stats.association import Contingency, measure_named


@by_group
def collocations(
    corpus: Corpus,
    *,
    measure: str = "salience",
    min_count: int = 5,
    top: int | None = None,
    stopwords: StopWords = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """Pairs of adjacent words, the most strongly associated first.

    The sample is every pair of words that stand together within a sentence. A pair's margins are
    the pairs with the same first word and those with the same second word, counted before
    `min_count` and `stopwords` take rows away, so that neither changes a score.

    Args:
        measure: `salience`, `log-dice`, `log-likelihood`, `pmi`, `t-score`, `chi-square` or
            `frequency`.
        min_count: Leave out rarer pairs.
        stopwords: Leave out pairs with one of these words: a language, a file or the words.

    Returns:
        `term`, `count`, the count `expected` by chance, `score`, and in how many `documents`.
    """
    require_at_least(1, min_count=min_count)
    score = measure_named(measure)
    terms = Terms.of(corpus, layer=layer, case_sensitive=case_sensitive, punctuation=punctuation)
    pairs = count_ngrams(terms, 2, corpus.document_offsets)
    first, second = pairs.columns[0], pairs.columns[-1]
    as_first = np.bincount(first, pairs.counts, terms.size)
    as_second = np.bincount(second, pairs.counts, terms.size)

    rows = np.flatnonzero(pairs.counts >= min_count)
    if stopped := stop_words(stopwords):
        is_stop = np.isin(
            np.arange(terms.size), terms.term_of_type[types_among(terms.layer, stopped)]
        )
        rows = rows[~(is_stop[first[rows]] | is_stop[second[rows]])]
    first, second, counts = first[rows], second[rows], pairs.counts[rows]
    plain = terms.counts()
    table = Contingency.of(
        counts, as_first[first], as_second[second], pairs.counts.sum(), plain[first] + plain[second]
    )
    scores = score(table)
    order = by_falling_score(scores, counts)[: row_limit(top, rows.size, "pairs")]
    offsets = pairs.by_part.offsets
    return pl.DataFrame(
        {
            "term": terms.spell([first[order], second[order]]),
            "count": counts[order],
            "expected": table.e11[order],
            "score": scores[order],
            "documents": offsets[rows[order] + 1] - offsets[rows[order]],
        }
    )
