"""`similar`: the words that are used like a word, or the documents that are like a document."""

from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.meaning.contexts import contexts_of
from lexiscope.meaning.similar_documents import DocumentSearch
from lexiscope.meaning.similar_words import Thesaurus
from lexiscope.meaning.word_pairs import read_pairs
from lexiscope.meaning.word_vectors import MAX_DIMENSIONS, dense_vectors
from lexiscope.runtime.ranking import row_limit


@by_group
def similar(
    corpus: Corpus,
    word: str | None = None,
    *,
    document: str | None = None,
    text: str | None = None,
    versus: str | None = None,
    pairs: Any = None,
    ratings: Any = None,
    shared: int = 5,
    dimensions: int | None = None,
    window: int | None = None,
    relations: bool = False,
    min_count: int = 5,
    weighting: str = "tf-idf",
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    seed: int = 0,
    top: int | None = None,
    by: Fields = (),
) -> pl.DataFrame:
    """The words that are used most like `word`, or the documents most like `document` or `text`.

    The vectors are kept while the corpus lives, so only the first question takes time.

    Args:
        document: Its name, or a part of the name that no other has.
        versus: A second word or document. The rows are then all that the two share.
        pairs: A table, its file or a list, with two words in each row: give their cosines.
        ratings: The same with a rating after the words: give the correlation with the cosines.
        shared: How many shared contexts or terms to name in each row.
        dimensions: Compare in so many dimensions of the SVD; for documents, that is latent semantic
            analysis. By default the weights themselves are compared.
        window: A word's contexts are the words within so many tokens in its sentence; by default 8.
        relations: They are the rows of its lemma's word sketch instead.
        min_count: Rarer words are neither neighbours nor contexts.
        weighting: Of documents' terms: `tf-idf`, `log-entropy` or `counts`.

    Returns:
        For a word, `term`, `similarity` (the cosine), `count` and the `shared` contexts that add
        most to it. For documents, `document`, `similarity`, the `shared` terms and their fields.
        With `versus`, each `context` or `term`, its `weight` and `versus_weight`, and its `share`
        of the weights' cosine. With `pairs`, `term`, `versus`, any `rating`, and `similarity`. With
        `ratings`, `metric` and `value`.
    """
    asked = {"word": word, "document": document, "text": text, "pairs": pairs, "ratings": ratings}
    if len(given := [name for name, value in asked.items() if value is not None]) != 1:
        raise ParameterError(
            "give a word, or one of --document, --text, --pairs and --ratings"
            + (f"; not both {given[0]} and {given[1]}" if given else "")
        )
    if versus is not None and word is None and document is None:
        raise ParameterError("versus goes with a word or with --document")
    require_at_least(0, shared=shared, seed=seed, top=top)
    require_at_least(1, dimensions=dimensions)
    if (dimensions or 0) > MAX_DIMENSIONS:
        raise ParameterError(f"dimensions must be at most {MAX_DIMENSIONS:,}, got {dimensions:,}")
    terms: dict[str, Any] = {"stem": stem, "layer": layer, "case_sensitive": case_sensitive}
    terms["stopwords"] = stop_words(stopwords)

    if document is not None or text is not None:
        if window is not None or relations:
            raise ParameterError("window and relations are for words, not for documents")
        search = DocumentSearch(corpus, weighting, dimensions, seed, terms)
        if document is None:
            return search.like_text(str(text), shared, top)
        if versus is None:
            return search.like_document(document, shared, top)
        return _first(search.shared_terms(document, versus), top)

    if weighting != "tf-idf":
        raise ParameterError("weighting is for documents; a word's contexts are weighted by PPMI")
    listed = None if word is not None else read_pairs(ratings if pairs is None else pairs)
    contexts = contexts_of(corpus, window=window, relations=relations, min_count=min_count, **terms)
    for own in filter(None, (word, versus)):
        contexts.row(own)  # a wrong word is refused before the long work
    dense = None if dimensions is None else dense_vectors(corpus, contexts, dimensions, seed)
    thesaurus = Thesaurus(contexts, dense)
    if listed is not None:
        compare = thesaurus.against_ratings if pairs is None else thesaurus.of_pairs
        return _first(compare(listed), top)
    if versus is None:
        return thesaurus.neighbours(str(word), shared, top)
    return _first(thesaurus.shared_contexts(str(word), versus), top)


def _first(table: pl.DataFrame, top: int | None) -> pl.DataFrame:
    return table.head(row_limit(top, table.height, "rows"))
