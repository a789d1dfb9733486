"""The report's topics and its map of the documents. A large corpus is sampled, to keep it quick."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from lexiscope import plots
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.views import view
from lexiscope.documents.topic_tables import topics
from lexiscope.errors import InputError
from lexiscope.meaning.clustering import cluster
from lexiscope.plots.style import Chart
from lexiscope.runtime.arrays import containing

Draw = Callable[[Chart], Any]

_FEWEST_WORDS, _FEWEST_TYPES, _FEWEST_DOCUMENTS = 5000, 300, 6
_MOST_TOKENS, _STRETCH, _MOST_MAPPED = 800_000, 2000, 1000
_TOPICS, _WORDS_PER_TOPIC, _SWEEPS = 12, 1500, 150
_FEWEST_YEARS = 8


def _sample(corpus: Corpus) -> Corpus:
    """Stretches from evenly through the corpus."""
    if corpus.n_tokens <= _MOST_TOKENS:
        return corpus
    stretches, share = corpus.sentence_offsets[:-1] // _STRETCH, _MOST_TOKENS / corpus.n_tokens
    chosen = stretches * share % 1 < share
    documents = np.unique(containing(corpus.document_sentences, np.flatnonzero(chosen)))
    return view(corpus, documents, chosen)


def _time_field(corpus: Corpus) -> str | None:
    for column in corpus.documents:
        is_year = column.dtype.is_integer() and "year" in column.name.lower()
        if (is_year or column.dtype.is_temporal()) and column.n_unique() >= _FEWEST_YEARS:
            return column.name
    return None


def topic_section(corpus: Corpus, size: dict[str, int], stops: Any, draw: Draw) -> dict[str, Any]:
    """Nothing for a corpus that is too small to have topics."""
    if size["words"] < _FEWEST_WORDS or size["types"] < _FEWEST_TYPES:
        return {}
    part = _sample(corpus)
    number = min(_TOPICS, size["words"] // _WORDS_PER_TOPIC)
    options: dict[str, Any] = {"topics": number, "sweeps": _SWEEPS, "stopwords": stops}
    try:
        table = topics(part, **options)
    except InputError:  # too little is left without the function words
        return {}
    typical = topics(part, show="passages", passages=1, **options)
    field = _time_field(part)
    return {
        "rows": table.join(typical.drop("share"), on="topic", maintain_order="left").to_dicts(),
        "chart": field and draw(plots.topics(topics(part, by=field, **options))),
        "sampled": part is not corpus and int(part.document_words.sum()),
        "options": f"--topics {number} --sweeps {_SWEEPS}" + f" --by {field}" * bool(field),
    }


def map_section(corpus: Corpus, size: dict[str, int], draw: Draw) -> dict[str, Any]:
    """Nothing for a corpus with too few documents or words to map."""
    documents = np.flatnonzero(corpus.document_words)
    if documents.size < _FEWEST_DOCUMENTS or size["types"] < _FEWEST_TYPES:
        return {}
    some = documents[:: -(-documents.size // _MOST_MAPPED)]
    try:
        table = cluster(corpus if some.size == corpus.n_documents else view(corpus, some))
    except InputError:  # the documents share too few words
        return {}
    return {
        "chart": draw(plots.cluster(table)),
        "sampled": some.size < documents.size and some.size,
        "silhouette": table.select(pl.mean("silhouette")).item(),
    }
