"""Where the cells of a view's rows lead."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from lexiscope.query.plain import escaped
from lexiscope.text.normalizing import NO_WORD

Values = Mapping[str, Any]


class Link(NamedTuple):
    """To a view, with those of the present values that it takes, and these."""

    view: str
    values: Values
    where: Sequence[str] = ()


def to_document(row: Values, values: Values) -> dict[str, Link]:
    """A line's position counts the words as they were split for its search."""
    query = values.get("query") or escaped(str(values.get("term") or ""))
    layer = "lemma" if values.get("lemma") or values.get("pattern") else values.get("layer")
    marks = {"query": query, "layer": layer, "cql": values.get("cql") and bool(values.get("query"))}
    return {
        "match": Link("document", {"document": row["document"], "at": row["position"], **marks})
    }


def in_group(row: Values, values: Values) -> dict[str, Link]:
    if values["forms"]:
        return {
            "": Link(
                "concordance",
                {"query": escaped(row["term"]), "layer": values["forms"], "cql": False},
            )
        }
    name, _, step = str(values["by"] or "").partition("/")
    value = row.get(name, next(iter(row.values())))
    if step.isdecimal() and isinstance(value, int):
        value = f"{value}..{value + int(step) - 1}"
    elif step and value is not None:
        value = str(value)[: 4 if step == "year" else 7]
    return {"": Link("concordance", {}, [f"{name}={'' if value is None else value}"] * bool(name))}


def of_term(lines: str, working: str) -> Callable[[Values, Values], Mapping[str, Link]]:
    def links(row: Values, _values: Values) -> dict[str, Link]:
        term = {"term": row["term"]}
        return {
            **dict.fromkeys(("term", "count", "documents"), Link(lines, term)),
            "": Link(working, term),
        }

    return links


def of_sketch(row: Values, values: Values) -> dict[str, Link]:
    pair = {"relation": row["relation"], "term": row["term"], "pos": row.get("pos", values["pos"])}
    own = dict.fromkeys(("term", "count", "score", "difference"), Link("sketch-lines", pair))
    other = dict.fromkeys(
        ("term", "versus_count", "difference"),
        Link("sketch-lines", {**pair, "lemma": values["versus"]}),
    )
    return (other if row.get("versus_count") else {}) | (own if row["count"] else {})


def of_listed(row: Values, values: Values) -> dict[str, Link]:
    """A list leaves out the signs that have a word's tag, as & does, so its lines must too."""
    query: Values = {"query": escaped(row["term"])}
    if (layer := values["layer"]) not in ("word", "lemma") and not values["punctuation"]:
        tags = row["term"].split(" ") if values["n"] > 1 else [row["term"]]
        patterns = (re.escape(tag).replace('"', '\\"') for tag in tags)
        case = "" if values["case_sensitive"] else "%c"
        cql = " ".join(f'[{layer}="{own}"{case} & word!="{NO_WORD}"]' for own in patterns)
        query = {"query": cql, "cql": True, "layer": None, "case_sensitive": False}
    lines = dict.fromkeys(("term", "count", "per_million"), Link("concordance", query))
    return {**lines, "": Link("dispersion", query)}


def of_prediction(row: Values, values: Values) -> dict[str, Link]:
    """A word goes on with the sentence, and a number leads to the n-gram that matched."""
    if row["word"] == "</s>":
        return {}
    words = [*values["context"].split(), row["word"]]
    return {
        "word": Link("predict", {"context": " ".join(words)}),
        "": Link("concordance", {"query": escaped(" ".join(words[-row["order"] :]))}),
    }
