"""What each section of the report shows. Every number comes from a public analysis."""

from typing import Any

import polars as pl

from lexiscope import plots
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.terms import Terms
from lexiscope.formats.word_lists import StopWords
from lexiscope.lexis.candidates import keywords_or_candidates
from lexiscope.lexis.collocations import collocations
from lexiscope.lexis.concordance import concordance
from lexiscope.lexis.diversity import diversity
from lexiscope.lexis.frequencies import frequencies
from lexiscope.lexis.keywords import keywords
from lexiscope.lexis.laws import growth, zipf
from lexiscope.lexis.overview import info, lengths
from lexiscope.query.plain import escaped
from lexiscope.reporting.themes import Draw, map_section, topic_section
from lexiscope.text.stopwords import stop_language

MOST_DOCUMENTS, MOST_GROUPS = 500, 20
_KEYWORDS = 12
_EXAMPLE_TERMS, _EXAMPLE_LINES = 4, 6
_FEWEST_TYPES_FOR_LAWS = 20
_CANDIDATES = 5


def gather(
    corpus: Corpus, top: int, stopwords: StopWords, by: Fields, draw: Draw
) -> dict[str, Any]:
    """The values that the report's template takes."""
    size = info(corpus).row(0, named=True)
    words = frequencies(corpus, top=top)
    given = stopwords
    if stopwords is None:
        terms = Terms.of(corpus)
        stopwords = stop_language(terms.vocabulary, terms.counts())
    content = frequencies(corpus, top=top, stopwords=stopwords) if stopwords else words.head(0)
    pairs = collocations(corpus, top=top)
    lead = (content if content.height else words)["term"].head(_EXAMPLE_TERMS)
    return {
        "size": size,
        "length_charts": [
            draw(plots.lengths(lengths(corpus, unit=unit), unit=unit))
            for unit in ("words", "sentences")
        ],
        "laws": _laws(corpus, draw) if size["types"] >= _FEWEST_TYPES_FOR_LAWS else None,
        "dispersion_chart": draw(plots.concordance(corpus, escaped(lead[0]))),
        "map": map_section(corpus, size, draw),
        "topics": topic_section(corpus, size, given, draw),
        "variety": diversity(corpus).row(0, named=True),
        "documents": _documents(corpus),
        "words": words.head(top).to_dicts(),
        "content_words": content.to_dicts(),
        "stop_list": stopwords.capitalize() if isinstance(stopwords, str) else "your own",
        "pairs": [_as_written(corpus, row) for row in pairs.to_dicts()],
        "keywords": _keywords(corpus, by),
        "phrases": frequencies(corpus, n=4, top=top, min_count=2).to_dicts(),
        "examples": [
            _example(corpus, term) for term in (*lead, *pairs["term"].head(_EXAMPLE_TERMS))
        ],
    }


def _documents(corpus: Corpus) -> list[dict[str, Any]]:
    measures = diversity(corpus, per_document=True).select("mattr", "sentence_length")
    return info(corpus, per_document=True).with_columns(measures).head(MOST_DOCUMENTS).to_dicts()


def _grouping(corpus: Corpus) -> list[str]:
    """The field to compare by: one with a few shared values, or else the documents."""
    most = min(MOST_GROUPS, corpus.n_documents // 2)
    for column in corpus.documents.drop("document", "encoding", "heading", strict=False):
        if column.dtype == pl.String and 2 <= column.n_unique() <= most:
            return [column.name]
    return ["document"] * (corpus.n_documents <= 2 * MOST_GROUPS)


def _keywords(corpus: Corpus, by: Fields) -> dict[str, Any] | None:
    fields = as_list(by) or _grouping(corpus)
    if not fields or sum(bool(part.document_words.any()) for _, part in corpus.groups(fields)) < 2:
        return None
    table = keywords(corpus, by=fields, direction="positive", top=_KEYWORDS)
    labels = table.columns[: table.get_column_index("term")]
    return {
        "by": ", ".join(fields),
        "groups": [
            {
                "name": ", ".join("(none)" if value is None else str(value) for value in values),
                "tested": rows["p_adjusted"].count() > 0,
                "rows": rows.drop_nulls("key").to_dicts(),
                "candidates": keywords_or_candidates(rows).head(_CANDIDATES).to_dicts(),
            }
            for values, rows in table.group_by(labels, maintain_order=True)
        ],
    }


def _laws(corpus: Corpus, draw: Draw) -> dict[str, Any]:
    fits = [*zipf(corpus, fit=True).to_dicts(), *growth(corpus, fit=True).to_dicts()]
    return {
        "charts": [draw(plots.zipf(zipf(corpus))), draw(plots.growth(growth(corpus)))],
        **{fit["law"]: fit for fit in fits},
    }


def _as_written(corpus: Corpus, row: dict[str, Any]) -> dict[str, Any]:
    """A row with its term in the commonest spelling, so that names keep their capitals."""
    spellings = concordance(corpus, escaped(row["term"]), context=0, sample=200)["match"]
    return {**row, "term": spellings.mode().sort().first() or row["term"]}


def _example(corpus: Corpus, term: str) -> dict[str, Any]:
    lines = concordance(corpus, escaped(term), sample=_EXAMPLE_LINES, context=12)
    return {"term": term, "lines": lines.to_dicts()}
