"""The views of words: lists, concordances, collocations, keywords, sketches and predictions."""

from dataclasses import replace
from typing import Any

import polars as pl

import lexiscope as ls
from lexiscope.formulas.association import MEASURES
from lexiscope.text.stopwords import stop_languages
from lexiscope.web import links
from lexiscope.web.links import Link, Values
from lexiscope.web.parameters import Parameter as P
from lexiscope.web.parameters import conditions_of, fields_of, layers_of
from lexiscope.web.views.view import View

_LAYER = P("layer", "Layer", "word", hints=layers_of)
_CASE = P("case_sensitive", "Keep case", False, place="more")
_TERMS = (_LAYER, _CASE, P("punctuation", "Punctuation too", False, place="more"))
_CQL = P("cql", "CQL", False)
_QUERY = (
    P("query", "Query", place="first", example="knock* at the door"),
    _CQL,
    replace(_LAYER, place="more"),
    *_TERMS[1:],
)
_STOP = P("stopwords", "Stop list", choices=sorted(set(stop_languages().values())))
_LEAST = P("min_count", "Least count", 5, place="more")
_CONTEXT = P("context", "Context", 8, most=200)
_COLLOCATION = (
    P("node", "Around", example="a query; or none, for pairs"),
    _CQL,
    P("window", "Window", kind=int, most=100),
    P("measure", "Measure", choices=list(MEASURES)),
    _STOP,
    P("left", "Before", kind=int, most=100, place="more"),
    P("right", "After", kind=int, most=100, place="more"),
    P("n", "Words in a row", 2, most=8, place="more"),
    P("pattern", "Tags", place="more", example="ADJ NOUN"),
    _LEAST,
    *_TERMS,
)
_KEYWORD = (
    P("target", "These documents", hints=conditions_of, place="required", example="party=whig"),
    P("n", "Words in a term", 1, most=5),
    _STOP,
    _LEAST,
    *_TERMS,
)
_TERM = P("term", "Term", place="first")
_POS = P("pos", "Class", choices=["NOUN", "VERB", "ADJ", "ADV", "PROPN"])
_LEMMA = P("lemma", "Lemma", place="first", example="door")


def _hidden(*parameters: P) -> list[P]:
    return [own if own.place == "first" else replace(own, place="hidden") for own in parameters]


def _collocation_chart(corpus: ls.Corpus, table: pl.DataFrame, values: Values) -> Any:
    return ls.plots.network(corpus, **values) if values["node"] else ls.plots.collocations(table)


def _keyword_links(row: Values, values: Values) -> dict[str, links.Link]:
    """A negative keyword's evidence is in the reference, so the term leads there."""
    of_target = links.of_term("keyword-lines", "keyword-working")(row, values)
    columns = ["reference_count", "reference_documents"] + ["term"] * (row["log_ratio"] < 0)
    lines = links.Link("keyword-lines", {"term": row["term"], "side": "reference"})
    return {**of_target, **dict.fromkeys(columns, lines)}


def _lines(name: str, title: str, function: str, command: str, tab: str, *parameters: P) -> View:
    about = "As many lines as the row's count. A match leads to its place in the document."
    return View(
        name,
        title,
        function,
        command,
        about,
        [*_hidden(*parameters), _CONTEXT],
        links=links.to_document,
        layout="lines",
        tab=tab,
    )


def _working(name: str, function: str, command: str, tab: str, *parameters: P) -> View:
    about = "The observed and expected counts, and each formula with the numbers in."
    return View(
        name,
        "The working",
        function,
        command,
        about,
        _hidden(_TERM, *parameters),
        layout="working",
        tab=tab,
    )


VIEWS = [
    View(
        "overview",
        "Overview",
        "info",
        "info",
        "Tokens include punctuation, and words do not. Types are distinct words, case aside, "
        "and hapaxes occur once.",
        links=lambda *_: {
            **dict.fromkeys(("documents", "duplicates"), Link("documents", {})),
            "": Link("words", {}),
        },
        chart=lambda corpus, *_: ls.plots.zipf(ls.zipf(corpus)),
        layout="figures",
    ),
    View(
        "documents",
        "Documents",
        "info",
        "info",
        "Each document's size and fields. Any field can go in the filter.",
        fixed={"per_document": True},
        links=lambda row, _: {
            "document": Link("document", {"document": row["document"]}),
            **dict.fromkeys(
                ("tokens", "words", "types", "hapaxes"),
                Link("words", {}, [f"document={row['document']}"]),
            ),
        },
    ),
    View(
        "words",
        "Word list",
        "frequencies",
        "freq",
        "An n-gram never spans punctuation or a sentence end. Gries's dp is 0, and "
        "Juilland's d is 1, for a term that is spread evenly.",
        [P("n", "Words in a term", 1, most=8), _STOP, replace(_LEAST, default=1), *_TERMS],
        links=links.of_listed,
        chart=lambda _, table, __: ls.plots.frequencies(table.head(25)),
    ),
    View(
        "concordance",
        "Concordance",
        "concordance",
        "kwic",
        "* is any letters or any word, a|b either, ... a gap, {go} a lemma and run_VERB a "
        "word with its tag. A match leads to its place in the document.",
        [
            *_QUERY,
            P(
                "sort",
                "Sort by",
                choices=["left", "right", "match", "L1", "L2", "L3", "R1", "R2", "R3"],
            ),
            _CONTEXT,
            P("sample", "Sample", kind=int),
            P("seed", "Seed", 0, place="more"),
        ],
        links=links.to_document,
        layout="lines",
    ),
    View(
        "dispersion",
        "Dispersion",
        "dispersion",
        "dispersion",
        "A query's hits in each document. z is the rate's distance from the documents' mean, "
        "in standard deviations.",
        _QUERY,
        links=lambda row, _: {
            "": Link("concordance", {}, [f"document={row['document']}"]),
            "document": Link("document", {"document": row["document"]}),
        },
        chart=lambda corpus, _, values: ls.plots.concordance(corpus, **values),
    ),
    View(
        "trends",
        "Trends",
        "hits",
        "hits",
        "The rate of a query in each group. Its 95% interval widens when the hits cluster in "
        "a few documents.",
        [
            *_QUERY,
            P("by", "By", hints=fields_of, example="year/10"),
            P("forms", "Or by their forms in", hints=layers_of, place="more"),
        ],
        links=links.in_group,
        chart=lambda _, table, values: ls.plots.hits(table, title=values["query"]),
        has_chart=lambda _, values: bool(values["by"]) != bool(values["forms"]),
    ),
    View(
        "collocations",
        "Collocations",
        "collocations",
        "collocations",
        "A term or its count leads to its lines, and a score to its working. Around a node "
        "the measure is logDice unless you choose.",
        _COLLOCATION,
        links=links.of_term("collocation-lines", "collocation-working"),
        chart=_collocation_chart,
    ),
    View(
        "keywords",
        "Keywords",
        "keywords",
        "keywords",
        "What sets some documents apart from the rest of the subcorpus, tested with the "
        "document as the unit. A log ratio of 1 is twice as frequent. A count leads to its "
        "lines, and any other number to the working.",
        [
            *_KEYWORD[:2],
            P("direction", "Commoner or rarer", "both", choices=["both", "positive", "negative"]),
            *_KEYWORD[2:],
        ],
        links=_keyword_links,
        chart=lambda _, table, __: ls.plots.keywords(table),
        hidden_columns=(
            "per_million",
            "reference_per_million",
            "ratio",
            "score",
            "p_value",
        ),
    ),
    View(
        "sketch",
        "Word sketch",
        "sketch",
        "sketch",
        "A lemma's partners in each grammatical relation. The score is logDice, 14 + log₂(2 "
        "× count / (f₁ + f₂)). Plain English is parsed on the way.",
        [
            _LEMMA,
            P("versus", "Against", example="a second lemma"),
            _POS,
            P("per_relation", "Rows of each", 6, most=100, place="more"),
            replace(_LEAST, default=2),
        ],
        links=links.of_sketch,
        layout="panels",
    ),
    View(
        "predict",
        "Language model",
        "model.predict",
        "lm predict",
        "The likeliest next words, by a Kneser-Ney model of trigrams of the subcorpus; </s> "
        "ends the sentence. Order is the length of the n-gram that matched.",
        [P("context", "A sentence so far", place="first", example="It was a")],
        links=links.of_prediction,
    ),
    View(
        "surprisal",
        "Surprisal",
        "model.score",
        "lm score",
        "Darker words are more surprising to the model, in bits: −log₂ of their probability "
        "after the words before.",
        [P("texts", "A text", place="first", example="It was a dark and purple night.")],
        {"per": "token"},
        layout="surprisal",
        tab="predict",
    ),
    View(
        "document",
        "Document",
        "marked_text",
        None,
        "The text, with the query's hits marked.",
        [
            P("document", "Document", place="first"),
            replace(_QUERY[0], place="main"),
            _CQL,
            *_hidden(_LAYER, _CASE),
        ],
        layout="text",
        tab="documents",
    ),
    _lines(
        "collocation-lines",
        "A collocation's lines",
        "collocation_lines",
        "collocations --lines",
        "collocations",
        _TERM,
        *_COLLOCATION,
    ),
    _lines(
        "keyword-lines",
        "A keyword's lines",
        "keyword_lines",
        "keywords --lines",
        "keywords",
        _TERM,
        P("side", "Side", "target", choices=["target", "reference"]),
        *_KEYWORD,
    ),
    _lines(
        "sketch-lines",
        "A sketch's lines",
        "sketch_lines",
        "sketch --lines",
        "sketch",
        _LEMMA,
        P("relation", "Relation", place="first"),
        _TERM,
        _POS,
    ),
    _working(
        "collocation-working",
        "explain_collocation",
        "collocations --explain",
        "collocations",
        *_COLLOCATION,
    ),
    _working("keyword-working", "explain_keyword", "keywords --explain", "keywords", *_KEYWORD),
]
