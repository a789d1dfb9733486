"""The views of what is alike: the map of the documents, the thesaurus, and a word's senses."""

from dataclasses import replace
from typing import Any

import polars as pl

import lexiscope as ls
from lexiscope.query.plain import escaped
from lexiscope.text.stopwords import stop_languages
from lexiscope.web import links
from lexiscope.web.links import Link, Values
from lexiscope.web.parameters import Parameter as P
from lexiscope.web.parameters import layers_of
from lexiscope.web.views.view import View

_STOP = P("stopwords", "Stop list", choices=sorted(set(stop_languages().values())), place="more")
_TERMS = (_STOP, P("layer", "Layer", "word", hints=layers_of, place="more"))
_DIMENSIONS = P("dimensions", "Dimensions", kind=int, most=500, place="more")
_WEIGHTING = P(
    "weighting", "Weights", "tf-idf", choices=["tf-idf", "log-entropy", "counts"], place="more"
)
_CLUSTERS = P("clusters", "Clusters", kind=int, most=100)
_MAP = (
    _CLUSTERS,
    P("method", "Method", choices=["ward", "average", "complete", "k-means"]),
    P("projection", "Projection", "pca", choices=["pca", "t-sne"]),
    _WEIGHTING,
    _DIMENSIONS,
    *_TERMS,
)
_WORD = P("word", "Word", place="first", example="door")
_THESAURUS = (
    P("relations", "By grammatical relations", False),
    P("window", "Window", kind=int, most=100, place="more"),
    P("min_count", "Least count", 5, place="more"),
    _DIMENSIONS,
    *_TERMS,
)
_SENSES = [
    replace(_WORD, example="bank|banks"),
    replace(_CLUSTERS, label="Senses"),
    P("seeds", "Or seeds", example="money=loan,cash; river=water,boat"),
    P("sample", "Sample", kind=int, place="more"),
]
_DOCUMENT = P("document", "Document", place="required")


def _hidden(*parameters: P) -> list[P]:
    return [replace(own, place="hidden") for own in parameters]


def _map(corpus: ls.Corpus, _table: pl.DataFrame, values: Values) -> Any:
    table = ls.cluster(corpus, **{k: v for k, v in values.items() if v})
    return ls.plots.cluster(table, projection=values["projection"])


def _of_neighbour(row: Values, values: Values) -> dict[str, Link]:
    layer = "lemma" if values["relations"] else values["layer"]
    return {
        "term": Link("thesaurus", {"word": row["term"]}),
        "count": Link("concordance", {"query": escaped(row["term"]), "layer": layer}),
        **dict.fromkeys(("similarity", "shared"), Link("contexts", {"versus": row["term"]})),
    }


def _of_context(row: Values, values: Values) -> dict[str, Link]:
    """Each weight leads to the lines in which its word has the context."""
    from lexiscope.meaning.contexts import WINDOW

    def lines(word: str) -> Link:
        term = {"term": row["context"], "stopwords": None}
        if values["relations"]:
            return Link("sketch-lines", {**term, "lemma": word, "relation": row["relation"]})
        window = values["window"] or WINDOW
        return Link("collocation-lines", {**term, "node": escaped(word), "window": window})

    return {"weight": lines(values["word"]), "versus_weight": lines(values["versus"])}


VIEWS = [
    View(
        "map",
        "Map",
        "cluster",
        "cluster",
        "The documents in clusters by their words, each named by its keywords. A silhouette near 1 "
        "is a cluster that stands apart. A size leads to the documents.",
        _MAP,
        {"summary": True},
        links=lambda row, _: {
            "documents": Link("clusters", {"only": row["cluster"]}),
            "typical": Link("alike", {"document": row["typical"]}),
        },
        chart=_map,
    ),
    View(
        "clusters",
        "The documents' clusters",
        "cluster",
        "cluster",
        "With all clusters, the download serves as metadata that has the field cluster. A "
        "document leads to those that are most like it.",
        [P("only", "Cluster", kind=int, most=100), *_hidden(*_MAP)],
        links=lambda row, _: {"document": Link("alike", {"document": row["document"]})},
        tab="map",
        hidden_columns=("x", "y"),
    ),
    View(
        "alike",
        "Documents like",
        "similar",
        "similar",
        "The cosine of the documents' weighted words, and the words that add most to it.",
        [_DOCUMENT, _WEIGHTING, _DIMENSIONS, *_TERMS],
        links=lambda row, _: {"document": Link("document", {"document": row["document"]})},
        tab="map",
    ),
    View(
        "thesaurus",
        "Thesaurus",
        "similar",
        "similar",
        "The words that are used most like this one, by the cosine of their contexts. A similarity "
        "leads to all the contexts that the two share, and a count to the lines.",
        [_WORD, *_THESAURUS],
        links=_of_neighbour,
    ),
    View(
        "contexts",
        "Shared contexts",
        "similar",
        "similar",
        "A weight is the context's pointwise mutual information with the word, and leads to their "
        "lines. The share is the context's part of the cosine.",
        [_WORD, P("versus", "Against", place="required", example="gate"), *_hidden(*_THESAURUS)],
        links=_of_context,
        tab="thesaurus",
    ),
    View(
        "senses",
        "Senses",
        "senses",
        "senses",
        "A word's lines in groups, by the words around it; ~ is the word itself. Or give each "
        "sense a few collocates as seeds. A number of lines leads to them.",
        _SENSES,
        {"summary": True},
        links=lambda row, _: {"lines": Link("sense-lines", {"only": row["sense"]})},
    ),
    View(
        "sense-lines",
        "The senses' lines",
        "senses",
        "senses",
        "Sense by sense, the surest first. A match leads to its place in the document.",
        [_SENSES[0], P("only", "Sense"), *_hidden(*_SENSES[1:])],
        links=lambda row, values: links.to_document(row, {"query": values["word"]}),
        tab="senses",
        hidden_columns=("sense_name", "document", "position"),
    ),
]
