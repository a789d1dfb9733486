"""Chunking by rules over tags, in NLTK's notation.

Each distinct tag or chunk label becomes one character, so a tag pattern is an ordinary regular
expression, and no sign in a tag can clash with its syntax.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
import regex

from lexiscope.corpus.brackets import iob_layer, tree_layer
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import InputError, ParameterError
from lexiscope.query.strings import matching
from lexiscope.runtime.arrays import Mask, Positions, ranges, run_offsets
from lexiscope.runtime.notes import listed, log
from lexiscope.tagging.layers import filled_layers
from lexiscope.text.expressions import Backtracking
from lexiscope.text.spans import LabelledSpans

MAX_GRAMMAR_CHARACTERS = 100_000
_FIRST_CHARACTER, _BREAK = 0x10000, ord("\n")
_TAG = regex.compile(r"<([^<>]+)>")
_PATTERN = r"(?:<[^<>]+>|[()|?*+^$]|\{\d{1,3}(?:,\d{0,3})?\}|\{,\d{1,3}\})*"
_RULE = regex.compile(rf"({_PATTERN})(?:\{{({_PATTERN})\}}({_PATTERN})|\}}({_PATTERN})\{{)")
_LINE = regex.compile(r"\s*(?:([\w-]+)\s*:)?((?:<[^<>]+>|[^#])*)(?:#.*)?")


class _Rule(NamedTuple):
    line: int
    before: str
    body: str
    after: str
    is_chink: bool


def _stages(grammar: str) -> list[tuple[str, list[_Rule]]]:
    if len(grammar) > MAX_GRAMMAR_CHARACTERS:
        raise ParameterError(f"a grammar may have {MAX_GRAMMAR_CHARACTERS:,} characters at most")
    stages: list[tuple[str, list[_Rule]]] = []
    for number, line in enumerate(grammar.splitlines(), 1):
        parts = _LINE.match(line)
        assert parts is not None
        stages += [(parts[1], [])] if parts[1] else []
        if not (text := "".join(parts[2].split())):
            continue
        found = _RULE.fullmatch(text)
        if not stages or not found or not (found[2] or (found[4] and not found[1])):
            raise ParameterError(
                f"line {number} of the grammar is not a rule such as NP: {{<DT>?<NN.*>+}} "
                f"or }}<IN>{{: {line.strip()}"
            )
        stages[-1][1].append(
            _Rule(number, found[1], found[2] or found[4], found[3] or "", not found[2])
        )
    if not any(rules for _, rules in stages):
        raise ParameterError("the grammar has no rules")
    return stages


def _fitting(pattern: str, names: pl.Series) -> Mask:
    fits: Mask = names.str.to_lowercase().is_in(pattern.lower().split("|")).to_numpy()
    try:
        return fits | matching(names, pattern, "c")
    except ParameterError:
        if regex.search(r"\w", pattern) and not fits.any():  # a sign alone is a tag
            raise
    return fits


def _tags_of(stages: list[tuple[str, list[_Rule]]]) -> set[str]:
    parts = (part for _, rules in stages for rule in rules for part in rule[1:4])
    return {tag for part in parts for tag in _TAG.findall(part)}


def _fitted_tags(patterns: set[str], tags: pl.Series) -> int:
    count = 0
    for pattern in patterns:
        with suppress(ParameterError):  # no valid pattern, but perhaps a tag of another layer
            count += bool(_fitting(pattern, tags).any())
    return count


def _fitted_layer(corpus: Corpus, stages: list[tuple[str, list[_Rule]]]) -> str:
    """The first of the layers that have the most of a grammar's tags."""
    patterns = _tags_of(stages) - {label for label, _ in stages}
    if layers := filled_layers(corpus, "xpos", "upos"):
        with suppress(InputError):  # only the known sets of tags have coarse classes
            corpus.layer("coarse")
            layers.append("coarse")
    fitted = {name: _fitted_tags(patterns, corpus.layer(name).vocabulary) for name in layers}
    return max(layers, key=fitted.__getitem__, default="xpos")


def _compiled(rule: _Rule, names: pl.Series) -> Backtracking:
    @cache
    def characters(tag: str) -> str:
        if not (fits := _fitting(tag, names)).any():
            log.warning("Line %d of the grammar: no tag fits <%s>.", rule.line, tag)
        return f"[\0{''.join(chr(_FIRST_CHARACTER + k) for k in np.flatnonzero(fits))}]"

    before, body, after = (_TAG.sub(lambda tag: characters(tag[1]), part) for part in rule[1:4])
    pattern = f"(?m)(?<={before})(?:{body})(?={after})"
    return Backtracking(pattern, f"line {rule.line} of the grammar")


def _matches(
    rule: _Rule, names: pl.Series, units: Positions, visible: Mask, breaks: Mask
) -> Positions:
    """The start and stop of each match among the visible units. None goes over a break, which is
    before its unit."""
    codes = np.where(visible, units + _FIRST_CHARACTER, ord(" "))
    text = np.insert(codes, np.flatnonzero(breaks), _BREAK).astype("<u4")
    spans = _compiled(rule, names).spans(text.tobytes().decode("utf-32-le"))
    found = np.array(spans, np.int64).reshape(-1, 2)
    found = found[found[:, 1] > found[:, 0]]
    return found - np.searchsorted(np.flatnonzero(text == _BREAK), found)


def _stage(
    rules: list[_Rule], names: pl.Series, units: Positions, opens: Mask
) -> tuple[Mask, Mask]:
    """Which units are inside a new chunk, and which begin one."""
    inside, begins = np.zeros((2, units.size), np.bool_)
    for rule in rules:
        visible, breaks = (inside, begins) if rule.is_chink else (~inside, opens)
        starts, stops = _matches(rule, names, units, visible, breaks).T
        inside[ranges(starts, stops)] = not rule.is_chink
        begins[starts] = True
        begins[1:] |= ~inside[:-1]
        begins &= inside
    return inside, begins


@annotating
def chunk(corpus: Corpus, grammar: str, *, layer: str | None = None) -> Corpus:
    """A new corpus with the layers `chunk`, the outermost chunks as IOB tags, and `tree`, all of
    them nested.

    Args:
        grammar: Stages such as `NP: {<DT>?<JJ>*<NN.*>+}`, a rule a line. `{...}` chunks and `}...{`
            chinks. A later stage sees each earlier chunk as one tag.
        layer: The tags to go by; by default whichever of `xpos`, `upos` and `coarse` has the most
            of the grammar's tags.
    """
    stages = _stages(grammar)
    layer = layer or _fitted_layer(corpus, stages)
    tags, labels = corpus.layer(layer), list(dict.fromkeys(label for label, _ in stages))
    names = pl.concat([tags.vocabulary, pl.Series(labels)])
    if corpus.n_tokens and not any(
        _fitting(tag, tags.vocabulary).any() for tag in _tags_of(stages)
    ):
        raise ParameterError(
            f"no tag of the grammar is in the layer {layer}, which has "
            f"{listed(tags.vocabulary.to_list(), 25)}"
        )
    units, edges, made = tags.ids.astype(np.int64), np.arange(corpus.n_tokens + 1), []
    for label, rules in stages:
        inside, begins = _stage(rules, names, units, np.isin(edges[:-1], corpus.sentence_offsets))
        kept = run_offsets(np.cumsum(begins | ~inside))
        is_new, number = inside[kept[:-1]], labels.index(label)
        units, edges = np.where(is_new, tags.n_types + number, units[kept[:-1]]), edges[kept]
        made.append((label, edges[:-1][is_new], edges[1:][is_new]))
    outer = np.flatnonzero(units >= tags.n_types)
    spans = LabelledSpans(edges[outer], edges[outer + 1], units[outer] - tags.n_types, labels)
    added = {"chunk": iob_layer(corpus, spans), "tree": tree_layer(corpus, made)}
    return replace(corpus, layers={**corpus.layers, **added})
