"""CQL: from the parse tree of `cql.lark` to hits."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import lark
import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.keeping import sharing
from lexiscope.errors import LexiscopeError, ParameterError, require_choice
from lexiscope.query import criteria
from lexiscope.query.attributes import Attribute, Text, attribute_named, comparison
from lexiscope.query.criteria import ANY, At, Both, Criterion, Either, combined
from lexiscope.query.labels import Absent
from lexiscope.query.matching import STRATEGIES, find
from lexiscope.query.patterns import (
    DOCUMENT,
    SENTENCE,
    Boundary,
    Chain,
    Choice,
    Pattern,
    Repeat,
    Token,
)
from lexiscope.query.relatives import relatives
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import containing
from lexiscope.runtime.notes import log

_LEVELS = {"s": SENTENCE, "sentence": SENTENCE, "text": DOCUMENT, "doc": DOCUMENT}
_MOST_NESTING = 60


@dataclass(frozen=True)
class _Search:
    pattern: Pattern
    condition: Criterion = ANY
    scope: int = SENTENCE


@dataclass(frozen=True)
class _Region:
    """Whole sentences or documents: `<s/>`, `<doc year="1900"/>`."""

    level: int
    condition: Criterion


type _Query = Pattern | _Search | _Region | Spans


@cache
def _parser() -> lark.Lark:
    return lark.Lark(
        files(__package__).joinpath("cql.lark").read_text("utf-8"),
        parser="lalr",
        propagate_positions=True,
    )


def _pointing(query: str, place: int, cause: str) -> ParameterError:
    start = max(place - 60, 0)
    shown = re.sub(r"\s", " ", query[start : place + 30])
    return ParameterError(f"{cause}\n  {shown}\n  {' ' * (place - start)}^")


@lru_cache(maxsize=64)
def _parsed(query: str) -> lark.ParseTree:
    try:
        tree = _parser().parse(query)
    except lark.UnexpectedInput as error:
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        place = len(query.rstrip()) if ended else error.pos_in_stream or 0
        cause = "the query ends too soon" if ended else "the query has a syntax error here"
        if query[place : place + 1] in ('"', "'") and isinstance(error, lark.UnexpectedCharacters):
            cause = "this quote is not closed"
        elif query[place : place + 1].isalpha():
            cause += "; a word or a value must be in quotes"
        raise _pointing(query, place, cause) from None
    depths = {id(tree): 0}
    for node in tree.iter_subtrees_topdown():
        depths.update((id(child), depths[id(node)] + 1) for child in node.children)
    if max(depths.values()) > _MOST_NESTING:
        raise ParameterError(f"the query is nested more than {_MOST_NESTING} deep")
    return tree


def cql_hits(corpus: Corpus, query: str, layer: str, strategy: str) -> Spans:
    prefix, body = _parsed(query).children
    strategy = str(prefix)[2:-1] if prefix else strategy
    require_choice("strategy", strategy, STRATEGIES)
    compiler = _Compiler(corpus, layer, strategy)
    try:
        with sharing():  # a long query often has one comparison several times
            hits = compiler.hits(compiler.transform(body))  # type: ignore[arg-type]
    except lark.exceptions.VisitError as error:
        if isinstance(error.orig_exc, ParameterError):
            raise _pointing(query, error.obj.meta.start_pos, str(error.orig_exc)) from None  # type: ignore[union-attr]
        raise error.orig_exc from (None if isinstance(error.orig_exc, LexiscopeError) else error)
    for message, is_foreign_tag in dict.fromkeys(compiler.absent):
        if is_foreign_tag and not len(hits):
            raise ParameterError(message)
        log.warning("%s%s.", message[0].upper(), message[1:])
    return hits


def _level(name: str) -> int:
    require_choice("structure", str(name), _LEVELS)
    return _LEVELS[name]


def _pattern(query: _Query) -> Pattern:
    if isinstance(query, _Search | _Region | Spans):
        raise ParameterError(
            "a whole region, or a query with within or a condition, cannot be part of a longer one"
        )
    return query


@lark.v_args(inline=True)
class _Compiler(lark.Transformer):  # type: ignore[type-arg]
    """A method for each rule of the grammar."""

    def __init__(self, corpus: Corpus, layer: str, strategy: str) -> None:
        super().__init__()
        self.corpus, self.layer, self.strategy = corpus, layer, strategy
        self.absent: list[Absent] = []

    def hits(self, query: _Query) -> Spans:
        if isinstance(query, Spans):
            return query
        if isinstance(query, _Region):
            offsets = (
                self.corpus.sentence_offsets
                if query.level == SENTENCE
                else self.corpus.document_offsets
            )
            regions = Spans(offsets[:-1], offsets[1:])[np.diff(offsets) > 0]
            return regions[criteria.holds(query.condition, self.corpus, regions.starts)]
        own = query if isinstance(query, _Search) else _Search(query)
        return find(
            self.corpus,
            own.pattern,
            condition=own.condition,
            scope=own.scope,
            strategy=self.strategy,
        )

    def within(self, query: _Query, denied: Any, _word: Any, outer: Any) -> _Query:
        outer = _Region(_level(outer), ANY) if isinstance(outer, lark.Token) else outer
        if isinstance(outer, _Region) and not denied and not isinstance(query, _Region | Spans):
            query = replace(
                query if isinstance(query, _Search) else _Search(query), scope=outer.level
            )
            if outer.condition is ANY:
                return query
        hits = self.hits(query)
        return hits[hits.inside(self.hits(outer)) != bool(denied)]

    def containing(self, query: _Query, denied: Any, _word: Any, inner: _Query) -> Spans:
        hits = self.hits(query)
        return hits[hits.around(self.hits(inner)) != bool(denied)]

    def meet(self, query: _Query, near: _Query, left: Any, right: Any) -> Spans:
        hits, others = self.hits(query), self.hits(near).starts
        offsets = self.corpus.document_offsets
        documents = containing(offsets, hits.starts)
        low = np.maximum(hits.starts + int(float(left or -5)), offsets[documents])
        high = np.minimum(hits.starts + int(float(right or 5)) + 1, offsets[documents + 1])
        return hits[np.searchsorted(others, high) > np.searchsorted(others, low)]

    def union(self, one: _Query, other: _Query) -> Spans:
        return Spans.joined([self.hits(one), self.hits(other)]).distinct()

    def constrained(self, query: _Query, condition: Criterion) -> _Search:
        return _Search(_pattern(query), condition)

    def choice(self, *queries: _Query) -> Pattern:
        parts = tuple(map(_pattern, queries))
        plain = [part.criterion for part in parts if isinstance(part, Token) and not part.label]
        return Token(combined(Either, plain)) if len(plain) == len(parts) else Choice(parts)

    def chain(self, *queries: _Query) -> Pattern:
        return Chain(tuple(map(_pattern, queries)))

    def item(self, label: str | None, query: _Query, repeat: str | None) -> _Query:
        if label:
            if not isinstance(query, Token):
                raise ParameterError("a label goes on a single token")
            query = replace(query, label=label[:-1])
        if not repeat:
            return query
        low, comma, high = {"?": "0,1", "*": "0,", "+": "1,"}.get(repeat, repeat[1:-1]).partition(
            ","
        )
        least = int(low.strip() or 0)
        most = least if not comma else int(high) if high.strip() else None
        if most is not None and most < least:
            raise ParameterError(f"{repeat} has its bounds the wrong way round")
        return Repeat(_pattern(query), least, most)

    def region(self, name: str, condition: Criterion, whole: Any) -> _Query:
        if whole:
            return _Region(_level(name), condition)
        if condition is not ANY:
            raise ParameterError(f"to search within such a region, write: within <{name} ... />")
        return Boundary(_level(name))

    def region_value(self, name: str, _text: Text) -> None:
        raise ParameterError(f'to search within such a region, write: :: match.{name} = "..."')

    def region_end(self, name: str) -> Pattern:
        return Boundary(_level(name))

    def fields(self, *parts: Criterion) -> Criterion:
        return combined(Both, list(parts)) if parts else ANY

    def field(self, name: str, relation: str, text: Text) -> Criterion:
        return self.comparison(attribute_named(self.corpus, f"doc.{name}"), relation, text)

    def token(self, criterion: Criterion | None) -> Token:
        return Token(criterion or ANY)

    def word(self, text: Text) -> Token:
        return Token(self.comparison(attribute_named(self.corpus, self.layer), "=", text))

    def implies(self, premise: Criterion, conclusion: Criterion) -> Criterion:
        return combined(Either, [criteria.negation(premise), conclusion])

    def either(self, *parts: Criterion) -> Criterion:
        return combined(Either, list(parts))

    def both(self, *parts: Criterion) -> Criterion:
        return combined(Both, list(parts))

    def negation(self, criterion: Criterion) -> Criterion:
        return criteria.negation(criterion)

    def relative(self, opening: str, criterion: Criterion) -> Criterion:
        return relatives(self.corpus, opening[:-1].strip(), criterion)

    def comparison(self, left: Attribute, relation: str, right: Any) -> Criterion:
        right = float(right) if isinstance(right, lark.Token) else right
        return comparison(self.corpus, left, relation, right, self.absent)

    def defined(self, label: str) -> Criterion:
        return At(str(label), ANY)

    def operand(self, name: str, flags: str | None) -> Attribute:
        try:
            return attribute_named(self.corpus, str(name))._replace(flags=flags or "")
        except ParameterError as error:
            raise ParameterError(f"{error}. A value must be in quotes") from None

    def function(self, function: str, name: str) -> Attribute:
        require_choice("function", str(function), ("f", "int"))
        return attribute_named(self.corpus, str(name), str(function))

    def string(self, quoted: str, flags: str | None) -> Text:
        quote = quoted[0]
        text = re.sub(
            rf"\\.|{quote}{quote}", lambda m: quote if m[0][1] == quote else m[0], quoted[1:-1]
        )
        return Text(text, flags or "")
