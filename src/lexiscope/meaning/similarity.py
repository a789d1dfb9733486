"""`similar`: the words that are used like a word, or the documents that are like a document."""

from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.grouping import each_group
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import ParameterError, require_at_least, require_within
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.meaning.contexts import contexts_of
from lexiscope.meaning.reduction import MOST_DIMENSIONS
from lexiscope.meaning.similar_documents import DocumentSearch
from lexiscope.meaning.similar_words import Thesaurus
from lexiscope.meaning.word_pairs import read_pairs
from lexiscope.meaning.word_vectors import dense_vectors
from lexiscope.runtime.notes import log
from lexiscope.runtime.ranking import row_limit


@annotating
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
        by: Answer for each group of these fields. One that has too little of the word has no rows.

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
    require_within(1, MOST_DIMENSIONS, dimensions=dimensions)
    terms: dict[str, Any] = {"stem": stem, "layer": layer, "case_sensitive": case_sensitive}
    terms["stopwords"] = stop_words(stopwords)

    if document is None and text is None:
        if weighting != "tf-idf":
            raise ParameterError(
                "weighting is for documents; a word's contexts are weighted by PPMI"
            )
    elif window is not None or relations:
        raise ParameterError("window and relations are for words, not for documents")
    source = ratings if pairs is None else pairs
    table = None if source is None else read_pairs(source)

    def of_documents(part: Corpus) -> pl.DataFrame:
        search = DocumentSearch(part, weighting, dimensions, seed, terms)
        if document is None:
            return search.like_text(str(text), shared, top)
        if versus is None:
            return search.like_document(document, shared, top)
        return _first(search.shared_terms(document, versus), top)

    def of_words(part: Corpus) -> pl.DataFrame:
        contexts = contexts_of(
            part, window=window, relations=relations, min_count=min_count, **terms
        )
        for own in filter(None, (word, versus)):
            contexts.row(own)  # a wrong word is refused before the long work
        dense = None if dimensions is None else dense_vectors(part, contexts, dimensions, seed)
        thesaurus = Thesaurus(contexts, dense)
        if table is not None:
            compare = thesaurus.against_ratings if pairs is None else thesaurus.of_pairs
            return _first(compare(table), top)
        if versus is None:
            return thesaurus.neighbours(str(word), shared, top)
        return _first(thesaurus.shared_contexts(str(word), versus), top)

    answer = of_words if document is None and text is None else of_documents
    if not (fields := as_list(by)) or not corpus.n_documents:
        return answer(corpus)
    if top:
        log.info("At most %s rows of each group; --top 0 gives all.", top)
    # A word that is new in one period is absent from those before, which is no error.
    return each_group(corpus, fields, answer, skip_failures=True)


def _first(table: pl.DataFrame, top: int | None) -> pl.DataFrame:
    return table.head(row_limit(top, table.height, "rows"))
