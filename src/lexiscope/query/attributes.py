"""CQL's comparisons, such as `tag="N.*"`, `a.word=b.word` or `doc.year>1900`, as criteria."""

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import ANNOTATED_LAYERS, Corpus, MissingLayer
from lexiscope.corpus.fields import column_named, unified
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.terms import Terms, keeps_case
from lexiscope.errors import InputError, ParameterError
from lexiscope.query.criteria import HERE, At, Criterion, Documents, Same, Types, Value
from lexiscope.query.labels import Absent, in_any_case, is_of_tagset, lacking
from lexiscope.query.strings import matching, spellings_of, without_diacritics
from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.notes import listed
from lexiscope.text.tagsets import UD_TAGS

TAG_LAYERS = ("xpos", "upos", "coarse")
_ALIASES = {"pos": ("xpos", "upos"), "tag": ("xpos", "upos"), "form": ("word",), "ner": ("entity",)}
_LOWER_CASE = {"lc": "word", "word_lc": "word", "lemma_lc": "lemma"}
_CLOSED_SETS = {
    "upos": sorted(UD_TAGS),
    "coarse": ["ADJ", "ADP", "ADV", "CONJ", "DET", "NOUN", "NUM", "PRON", "PRT", "VERB", "X", "."],
}
"""A text may well lack one of these tags, and 0 is then the answer."""
_NAMING = ("=", "==", "contains", "matches")
_FIELD = re.compile(r"(?:text|doc)[._](.+)")
_ORDER: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "==": operator.eq,
}


class Text(NamedTuple):
    pattern: str
    flags: str = ""


class Attribute(NamedTuple):
    """A layer, or a field of the documents, with its value for each type or each document."""

    label: str
    layer: Layer | None
    values: pl.Series
    flags: str = ""
    name: str = ""
    others: tuple[str, ...] = ()
    """Layers that the same name may stand for."""


def attribute_named(corpus: Corpus, written: str, function: str | None = None) -> Attribute:
    label, _, name = written.partition(".")
    if not name or _FIELD.fullmatch(written):
        label, name = HERE, written
    names = (*_ALIASES.get(name, ()), _LOWER_CASE.get(name, name))
    if found := next((each for each in (name, *names) if each in corpus.layer_names), None):
        layer = corpus.layer(found)
        values = spellings_of(layer)
        values = values.str.to_lowercase() if name in _LOWER_CASE else values
        if function == "f":
            terms = Terms.of(
                corpus, layer=found, case_sensitive=name not in _LOWER_CASE, punctuation=True
            )
            values = pl.Series(terms.counts()[terms.term_of_type])
        others = TAG_LAYERS if name in ("tag", "pos") and not function else ()
        return Attribute(label, layer, values, name=found, others=others)
    bare = found[1] if (found := _FIELD.fullmatch(name)) else name  # type: ignore[assignment]
    field = column_named(bare, corpus.documents.columns) or ("document" if bare == "id" else None)
    if field is None and names[0] in ANNOTATED_LAYERS:
        raise MissingLayer(names[0])
    if field is None or function == "f":
        fields = [f"doc.{column}" for column in corpus.documents.columns]
        raise ParameterError(
            f"there is no attribute {name}; the corpus has "
            f"{listed([*corpus.layer_names, *fields], 40)}"
        )
    # A hit is all in one document, so the label makes no difference.
    return Attribute(HERE, None, unified(corpus.documents[field], tell=False), name=field)


def comparison(
    corpus: Corpus,
    left: Attribute,
    relation: str,
    right: Text | float | Attribute,
    absent: list[Absent],
) -> Criterion:
    """Any tag or other label that it names in vain is added to `absent`."""
    relation = " ".join(relation.split())
    denied = relation.startswith(("!", "not "))
    relation = relation.removeprefix("!").removeprefix("not ")
    if isinstance(right, Attribute):
        if relation not in ("=", "==") or left.layer is None or right.layer is None:
            raise ParameterError("two tokens' attributes can be compared only by = and !=")
        return _same(left, left.layer, right, right.layer, equal=not denied)
    is_label = left.layer is None or keeps_case(left.name, False)
    if (
        is_label
        and left.values.dtype == pl.String
        and isinstance(right, Text)
        and relation in _NAMING
    ):
        left, mask = _labelled(corpus, left, relation, right, absent)
    else:
        mask = _holding(left.values, relation, right)
    mask = mask != denied
    if left.layer is None:
        return Documents(mask)
    return (
        Types(left.layer, mask) if left.label == HERE else At(left.label, Types(left.layer, mask))
    )


def _labelled(
    corpus: Corpus, left: Attribute, relation: str, text: Text, absent: list[Absent]
) -> tuple[Attribute, Mask]:
    """The first reading of an attribute that has the label, and which of its values that is."""

    def fitting(values: pl.Series, flags: str) -> Mask:
        return _holding(values, relation, Text(text.pattern, text.flags + flags))

    for name in dict.fromkeys([left.name, *left.others]):
        reading = left
        if name != left.name:
            try:
                layer = corpus.layer(name)
            except InputError, MissingLayer:
                continue
            reading = left._replace(layer=layer, values=spellings_of(layer), name=name)
        mask = in_any_case(reading.values, partial(fitting, reading.values), text.pattern)
        if mask.any():
            return reading, mask
    mask = np.zeros(left.values.len(), np.bool_)
    if left.name not in _CLOSED_SETS or not fitting(pl.Series(_CLOSED_SETS[left.name]), "c").any():
        noun = "document" if left.layer is None else "token"
        message = lacking(noun, left.name, text.pattern, left.values)
        is_tag = left.layer is not None and left.name in TAG_LAYERS
        absent.append(Absent(message, is_tag and not is_of_tagset(text.pattern, left.values)))
    return left, mask


def _holding(values: pl.Series, relation: str, right: Text | float) -> Mask:
    if isinstance(right, Text) and relation in ("=", "=="):
        strings = values if values.dtype == pl.String else values.cast(pl.String)
        return matching(strings, right.pattern, right.flags + "l" * (relation == "=="))
    if relation in ("contains", "matches"):
        if not isinstance(right, Text):
            raise ParameterError(f"{relation} takes a string")
        members = values.cast(pl.String).fill_null("").str.strip_chars("|").str.split("|")
        found = matching(members.explode(), *right)
        combine = np.logical_or if relation == "contains" else np.logical_and
        return combine.reduceat(
            found, (members.list.len().cum_sum() - members.list.len()).to_numpy().astype(np.int64)
        )
    bound: Any = right.pattern if isinstance(right, Text) else right
    if isinstance(bound, str) and not re.fullmatch(r"-?\d+(\.\d+)?", bound):
        return _ORDER[relation](values.cast(pl.String), bound).fill_null(False).to_numpy()
    numbers = (
        values.dt.year() if values.dtype.is_temporal() else values.cast(pl.Float64, strict=False)
    )
    return _ORDER[relation](numbers, float(bound)).fill_null(False).to_numpy()


def _same(left: Attribute, one: Layer, right: Attribute, other: Layer, *, equal: bool) -> Same:
    values = pl.concat([left.values.cast(pl.String), right.values.cast(pl.String)])
    flags = left.flags + right.flags
    values = values.str.to_lowercase() if "c" in flags else values
    codes = Folding.of(without_diacritics(values) if "d" in flags else values).term_of_type
    size = left.values.len()
    return Same(
        Value(left.label, one, codes[:size]), Value(right.label, other, codes[size:]), equal
    )
