"""The views of a parallel corpus: its concordance and its dictionary."""

import lexiscope as ls
from lexiscope.formats.parallel import TRANSLATION
from lexiscope.formulas.association import MEASURES
from lexiscope.query.plain import escaped
from lexiscope.web.links import Link, Values
from lexiscope.web.parameters import Parameter as P
from lexiscope.web.views.view import View

_REVERSE, _CQL = P("reverse", "In the targets", False), P("cql", "CQL", False, place="more")


def _is_parallel(corpus: ls.Corpus) -> bool:
    return TRANSLATION in corpus.documents


def _of_entry(row: Values, _values: Values) -> dict[str, Link]:
    term = {"query": escaped(row["term"]), "cql": False}
    lines = Link("parallel", {**term, "translation": row["translation"]})
    return {"term": Link("dictionary", term), "translation": lines, "count": lines}


VIEWS = [
    View(
        "parallel",
        "Parallel concordance",
        "translation.concordance",
        "align concordance",
        "Each hit beside its translation, in which the words that render it are marked. The first "
        "search aligns the words, by statistics, so expect some marks to be wrong.",
        [
            P("query", "Query", place="first", example="of course"),
            P("translation", "Rendered as"),
            P("sort", "Sort by", choices=["translation", "match"]),
            _REVERSE,
            P("context", "Context", 30, most=200, place="more"),
            _CQL,
            P("case_sensitive", "Keep case", False, place="more"),
        ],
        links=lambda row, _: {"translation": Link("parallel", {"translation": row["translation"]})},
        layout="pairs",
        applies=_is_parallel,
    ),
    View(
        "dictionary",
        "Dictionary",
        "translation.dictionary",
        "align dictionary",
        "How words were rendered, the most strongly associated first. … stands for words that "
        "render something else, and – for no link. A count leads to its lines.",
        [
            P("query", "Only for", example="a word or a phrase; or none, for all words"),
            P("measure", "Measure", "log-likelihood", choices=list(MEASURES)),
            _REVERSE,
            P("min_count", "Least count", kind=int, place="more"),
            _CQL,
        ],
        links=_of_entry,
        chart=lambda _corpus, table, _values: ls.plots.dictionary(table),
        has_chart=lambda _table, values: bool(values["query"]),
        applies=_is_parallel,
    ),
]
