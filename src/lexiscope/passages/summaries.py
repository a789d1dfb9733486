"""Extractive summaries: central sentences that do not repeat each other."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.grouping import each_group
from lexiscope.errors import (
    InputError,
    ParameterError,
    require_at_least,
    require_choice,
    require_within,
)
from lexiscope.passages.centrality import SentenceVectors
from lexiscope.passages.content import content_terms, content_words, language_of, language_within
from lexiscope.runtime.arrays import Floats, Positions, containing
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log, progress

if TYPE_CHECKING:
    from lexiscope.passages.ranker import Summarizer

METHODS = {"lexrank": SentenceVectors.lexrank, "centroid": SentenceVectors.centroid}
LEAST_SENTENCES = 3
_USUAL_LENGTH = 5
_QUERY_SHARE = 0.7

Links = tuple[Positions, list[str], Floats]


def summarize(
    corpus: Corpus,
    *,
    sentences: int | None = None,
    words: int | None = None,
    query: str | None = None,
    method: str = "lexrank",
    model: "Summarizer | PathLike | None" = None,
    diversity: float = 0.3,
    links: bool = False,
    language: str | None = None,
    by: Fields = (),
) -> pl.DataFrame:
    """One summary of all the documents, in the order of the text; `by="document"` gives one each.

    Sentences are taken by maximal marginal relevance (Carbonell and Goldstein 1998): next is the
    one with most (1 − diversity) × score − diversity × (highest cosine with one already taken).

    Args:
        sentences: The most to take. By default 5, or a third of a text of under 15.
        words: The most words to take.
        query: Take only sentences with some of these words, and favour those with more.
        method: `lexrank` or `centroid`.
        model: Score by what `passages.train_summarizer` learned, or the folder that holds it.
        diversity: From 0 to 1. Even at 0, a sentence that is linked to one taken is left out.
        links: Give the links instead, a row each: the summary's `sentence`, its `relation`
            (`identical`, `near-identical`, `subsumes` or `subsumed by`) to the `other`, their
            `overlap` in content words, and the other's `document` and `position`.
        language: For stems and stop words, or `none`. By default it is told from the text.

    Returns:
        `document`, `sentence`, the `rank` in which it was taken, its `score` from 0 to 1, how many
        sentences are `linked` to it, the number of `documents` that have it or one of those, and
        its `position` in its document, in tokens from 0.
    """
    require_at_least(1, sentences=sentences, words=words)
    require_choice("method", method, METHODS)
    require_within(0, 1, diversity=diversity)
    if model is not None and method != "lexrank":
        raise ParameterError("give a method or a model, not both")
    trained = None if model is None else _opened(model)
    tongue = language_of(corpus, language)
    stems = None if query is None else _query_stems(corpus, query, tongue)
    sizes: list[int] = []

    def salience(vectors: SentenceVectors) -> Floats:
        return trained.scores(vectors) if trained else METHODS[method](vectors) * vectors.fitness()

    def summary(part: Corpus) -> pl.DataFrame:
        may_differ = part is not corpus and language is None and query is None
        vectors = SentenceVectors.of(part, language_within(part, tongue) if may_differ else tongue)
        most = _length(vectors, sentences, words)
        scores = _scores(vectors, salience, stems)
        taken = _select(vectors, scores, most, words, diversity)
        sizes.append(len(taken))
        return _links_table(vectors, taken) if links else _table(vectors, scores, taken)

    if (fields := as_list(by)) and corpus.n_documents:
        table = each_group(corpus, fields, summary, skip_failures=True)
    else:
        table = summary(corpus)
    if sentences is not None and words is None and max(sizes) < sentences:
        reason = "repeat those" if query is None else "repeat those or lack the query's words"
        log.info("Only %s: the rest %s.", counted(max(sizes), "sentence"), reason)
    return table


def _opened(model: "Summarizer | PathLike") -> "Summarizer":
    from lexiscope.passages.ranker import Summarizer, load_summarizer

    return model if isinstance(model, Summarizer) else load_summarizer(model)


def _query_stems(corpus: Corpus, query: str, language: str) -> pl.Series:
    [asked] = content_words([query], language)
    if not asked:
        raise ParameterError(f"the query {query!r} has no content word")
    terms, stems = content_terms(corpus, language), pl.Series(list(asked))
    present = set(stems.filter(stems.is_in(terms.vocabulary.filter(terms.counts() > 0).implode())))
    absent = [word for stem, word in asked.items() if stem not in present]
    if not present:
        raise InputError(f"the text has none of the query's words: {listed(absent)}")
    if absent:
        log.warning("Not in the text: %s.", listed(absent))
    return stems


def _length(vectors: SentenceVectors, sentences: int | None, words: int | None) -> int:
    """The most sentences to take."""
    available = int(np.count_nonzero(vectors.sizes))
    has = f"it has {counted(available, 'sentence')} with content words"
    if available < LEAST_SENTENCES:
        raise InputError(f"the text is too short to summarise: {has}, and needs {LEAST_SENTENCES}")
    if sentences is not None and sentences >= available:
        raise InputError(f"the text is too short for a summary of {sentences:,}: {has}")
    return sentences or (available if words else min(_USUAL_LENGTH, available // 3))


def _scores(
    vectors: SentenceVectors, salience: Callable[[SentenceVectors], Floats], stems: pl.Series | None
) -> Floats:
    """The highest is 1, and a sentence that cannot be taken has −∞."""
    scores, is_eligible = salience(vectors), vectors.sizes > 0
    if stems is not None:
        relevance = vectors.relevance(stems) * vectors.fitness()
        if not (is_eligible := relevance > 0).any():
            raise InputError("the text has none of the query's words")
        scores = (1 - _QUERY_SHARE) * scores / scores.max()
        scores += _QUERY_SHARE * relevance / relevance.max()
    # Rounding makes the first of equal sentences the one that is taken.
    return np.where(is_eligible, (scores / scores[is_eligible].max()).round(10), -np.inf)


def _select(
    vectors: SentenceVectors, scores: Floats, most: int, words: int | None, diversity: float
) -> dict[int, Links]:
    """The sentences in the order of their taking, each with its links."""
    taken: dict[int, Links] = {}
    is_free, repetition = np.isfinite(scores), np.zeros(scores.size)
    merit = (1 - diversity) * np.where(is_free, scores, 0)
    with progress("Choosing sentences", most) as advance:
        while len(taken) < most:
            if words is not None:
                is_free &= vectors.words <= words
            if not is_free.any():
                break
            margins = merit - diversity * repetition if taken else scores
            best = int(np.where(is_free, margins, -np.inf).argmax())
            taken[best] = vectors.links(best)
            is_free[best] = is_free[taken[best][0]] = False
            np.maximum(repetition, vectors.cosines(best), out=repetition)
            words = None if words is None else words - int(vectors.words[best])
            advance(1)
    if not taken:
        raise InputError(f"every sentence has more than {counted(words or 0, 'word')}")
    return taken


def _table(vectors: SentenceVectors, scores: Floats, taken: dict[int, Links]) -> pl.DataFrame:
    sentences, numbers = vectors.sentences, np.array(list(taken), dtype=np.int64)
    order = numbers.argsort()
    numbers = numbers[order]
    places, groups = sentences.places(numbers), [np.append(taken[k][0], k) for k in numbers]
    spread = [len(set(containing(sentences.firsts, group).tolist())) for group in groups]
    return pl.DataFrame(
        {
            "document": places["document"],
            "sentence": sentences.texts(numbers),
            "rank": order + 1,
            "score": scores[numbers],
            "linked": np.array([group.size - 1 for group in groups], dtype=np.int64),
            "documents": np.array(spread, dtype=np.int64),
            "position": places["position"],
        }
    )


def _links_table(vectors: SentenceVectors, taken: dict[int, Links]) -> pl.DataFrame:
    rows = [
        (rank, number, int(other), kind, float(overlap))
        for rank, (number, found) in enumerate(taken.items(), 1)
        for other, kind, overlap in zip(*found, strict=True)
    ]
    schema = {"rank": int, "sentence": int, "other": int, "relation": str, "overlap": float}
    table = pl.DataFrame(rows, schema, orient="row")
    table = table.sort("rank", -pl.col("overlap"), "other")
    sentences, others = vectors.sentences, table["other"].to_numpy()
    table = table.with_columns(
        sentence=sentences.texts(table["sentence"].to_numpy()),
        other=sentences.texts(others),
        **sentences.places(others),
    )
    letters = [
        pl.col(name).str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}\p{N}]", "")
        for name in ("sentence", "other")
    ]
    relation = pl.when(letters[0] == letters[1]).then(pl.lit("identical")).otherwise("relation")
    return table.select(
        "rank", "sentence", relation.alias("relation"), "other", "overlap", "document", "position"
    )
