"""The views of topics: their words, typical passages and documents, and their spread."""

from dataclasses import replace
from typing import Any

import polars as pl

import lexiscope as ls
from lexiscope.query.plain import escaped
from lexiscope.text.stopwords import stop_languages
from lexiscope.web.links import Link, Values
from lexiscope.web.parameters import Parameter as P
from lexiscope.web.parameters import fields_of, layers_of
from lexiscope.web.views.view import View

_MODEL = (
    P("topics", "Topics", kind=int, most=200, example="20"),
    P("passage_words", "Words in a passage", 200, place="more"),
    P("sweeps", "Sweeps", 500, most=5000, place="more"),
    P("stopwords", "Stop list", choices=sorted(set(stop_languages().values())), place="more"),
    P("min_count", "Least count", kind=int, place="more"),
    P("layer", "Layer", "word", hints=layers_of, place="more"),
    P("seed", "Seed", 0, place="more"),
)
_OF_ONE = (P("topic", "Topic", kind=int, most=200), *(replace(p, place="hidden") for p in _MODEL))


def _chart(_corpus: ls.Corpus, table: pl.DataFrame, _values: Values) -> Any:
    return ls.plots.topics(table, columns=2)


def _of_topic(row: Values, _values: Values) -> dict[str, Link]:
    topic = {"topic": row["topic"]}
    return {
        **dict.fromkeys(("topic", "words", "name"), Link("topic-passages", topic)),
        "share": Link("topic-documents", topic),
        "coherence": Link("topic-words", topic),
    }


def _of_passage(row: Values, _values: Values) -> dict[str, Link]:
    place = {"document": row["document"], "at": row["position"]}
    return {
        "document": Link("document", place),
        "topic": Link("topic-words", {"topic": row["topic"]}),
    }


VIEWS = [
    View(
        "topics",
        "Topics",
        "topics",
        "topics",
        "Words that tend to share passages, by latent Dirichlet allocation. A topic leads to its "
        "typical passages, a share to its documents, and a coherence (from −1 to 1) to more words.",
        [_MODEL[0], P("by", "By", hints=fields_of, example="year/10"), *_MODEL[1:]],
        links=_of_topic,
        chart=_chart,
    ),
    View(
        "topic-passages",
        "Typical passages",
        "topics",
        "topics",
        "The passages with the greatest share of a topic's words. A document leads to the "
        "passage's place in it.",
        [*_OF_ONE, P("passages", "Passages", 3, most=50)],
        {"show": "passages"},
        links=_of_passage,
        tab="topics",
        hidden_columns=("position",),
    ),
    View(
        "topic-documents",
        "The topics' documents",
        "topics",
        "topics",
        "Each document's main topic with its share, and then the share of the topic in question.",
        _OF_ONE,
        {"show": "documents"},
        links=lambda row, _: {
            "document": Link("document", {"document": row["document"]}),
            "name": Link("topic-passages", {"topic": row["topic"]}),
        },
        tab="topics",
    ),
    View(
        "topic-words",
        "The topics' words",
        "topics",
        "topics",
        "A count is of the word's uses in this topic. A term leads to all its lines, in any topic.",
        [*_OF_ONE, P("words", "Words", 10, most=1000)],
        {"show": "words"},
        links=lambda row, _: {"term": Link("concordance", {"query": escaped(row["term"])})},
        chart=_chart,
        tab="topics",
    ),
]
