"""The stretches of an annotated English sentence that could answer some question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.passages.content import ENGLISH, content_terms
from lexiscope.tagging.chunks.tables import labelled_spans

Span = tuple[int, int]

_LETTERS = {
    **{"NOUN": "N", "PROPN": "P", "NUM": "9", "ADJ": "A", "ADV": "R", "VERB": "V", "SYM": "$"},
    **{"DET": "D", "CCONJ": "&", "X": "P"},
}
_SIGNS = {"-": "-", "–": "-", "/": "-", ",": ",", "of": "o", "to": "t", "'s": "'", "%": "$"}
_NUMERAL = re.compile(
    r"\d[\d.,]*|two|three|five|eight|ten|eleven|twelve|(four|six|seven|nine)(teen|ty)?"
    r"|(twen|thir|for|fif|eigh)(teen|ty)"
)
"""These are numbers, whatever the tagger made of them."""
_CHUNK = r"(?:[AP9N$][-']?|R-?(?=[AG])|G-?(?=[ANP])|V-(?=\w)|(?<=-)[GV])*[NP9$]"
_PATTERNS = {  # over a letter for each token
    "chunk": _CHUNK,
    "chunk of": f"(?=({_CHUNK}oD?{_CHUNK}))",
    "list": f"{_CHUNK}(?:,D?{_CHUNK})*,?&D?{_CHUNK}",
    "name": r"P(?:-?[P9])*",
    "number": r"\$?9(?:-?9)*\$?",
    "range": r"\$?9+[-t&]\$?9+\$?N?",
    "measure": r"9+-?A?N",
    "adjective": r"R?A(?:[-&]A)*",
    "nouns": r"N+",
}
_PHRASES = {"nsubj", "obj", "iobj", "obl", "nmod", "appos", "conj", "root"}
_CLAUSES = {"advcl", "xcomp", "ccomp", "acl", "csubj", "conj", "root"}
_ASIDES = {"appos", "acl", "parataxis", "advcl", "cop", "nsubj", "aux", "mark", "cc", "case"}
_TRIMMED = {"PUNCT", "ADP", "CCONJ", "SCONJ", "PART", "AUX", "DET"}
_LONGEST = 16


def _letter(word: str, tag: str, penn: str) -> str:
    if _NUMERAL.fullmatch(word):
        return "9"
    return _SIGNS.get(word) or ("G" if penn in ("VBG", "VBN") else _LETTERS.get(tag, "."))


@dataclass(frozen=True)
class Parsed:
    """One sentence."""

    start: int
    """Its first token in the annotated corpus."""
    words: list[str]
    stems: list[str]
    """Empty for a stop word or punctuation."""
    tags: list[str]
    penn: list[str]
    heads: list[int]
    """−1 for the root."""
    relations: list[str]
    entities: dict[Span, str]
    shapes: dict[Span, tuple[int, str, dict[str, float]]] = field(default_factory=dict)
    """What is known of each candidate, kept from one question to the next."""

    @cached_property
    def lower(self) -> list[str]:
        return [word.lower().replace("’", "'") for word in self.words]

    @cached_property
    def children(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.words]
        for token, head in enumerate(self.heads):
            if head >= 0:
                found[head].append(token)
        return found

    @cached_property
    def _extents(self) -> list[Span]:
        starts, stops = list(range(len(self.words))), list(range(1, len(self.words) + 1))
        for token in range(len(self.words)):
            above = token
            while (above := self.heads[above]) >= 0:
                starts[above] = min(starts[above], token)
                stops[above] = max(stops[above], token + 1)
        return list(zip(starts, stops, strict=True))

    def steps_from(self, token: int) -> list[int]:
        """How many arcs away each token is. Conjuncts and appositions count as one place."""
        steps, waiting = [99] * len(self.words), [(token, 0)]
        for at, far in waiting:
            steps[at] = far
            for other in (*self.children[at], self.heads[at]):
                if other >= 0 and steps[other] == 99:
                    lower = other if self.heads[other] == at else at
                    waiting.append((other, far + (self.relations[lower] not in ("conj", "appos"))))
        return steps

    def head_of(self, span: Span) -> int:
        start, stop = span
        outer = [k for k in range(start, stop) if not start <= self.heads[k] < stop]
        return max(outer, key=lambda k: (self.tags[k] != "PUNCT", len(self.children[k]), k))

    def _phrase(self, head: int, without: set[str]) -> Span:
        """A subtree, up to the nearest dependants that have one of these relations."""
        start, stop = self._extents[head]
        for child in self.children[head]:
            if self.relations[child].partition(":")[0] in without:
                if child < head:
                    start = max(start, self._extents[child][1])
                else:
                    stop = min(stop, self._extents[child][0])
        return start, stop

    def _found(self) -> Iterator[tuple[Span, str]]:
        yield from ((span, "entity") for span in self.entities)
        letters = "".join(map(_letter, self.lower, self.tags, self.penn, strict=True))
        chunk_starts = {found.start() for found in re.finditer(_CHUNK, letters)}
        for kind, pattern in _PATTERNS.items():
            for found in re.finditer(pattern, letters):
                if kind != "chunk of" or found.start() in chunk_starts:
                    yield found.span(found.lastindex or 0), kind
        quotes = [k for k, word in enumerate(self.words) if word in ('"', "“", "”", "``", "''")]
        yield from (((a + 1, b), "quoted") for a, b in zip(quotes[::2], quotes[1::2], strict=False))
        for token, (tag, relation) in enumerate(zip(self.tags, self.relations, strict=True)):
            kind = relation.partition(":")[0]
            if tag in ("NOUN", "PROPN", "NUM", "ADJ") and kind in _PHRASES:
                yield self._phrase(token, _ASIDES), "phrase"
                yield self._phrase(token, {"case", "cop", "nsubj", "cc"}), "whole phrase"
            elif tag in ("VERB", "ADJ") and kind in _CLAUSES:
                yield self._phrase(token, {"mark", "cc", "advcl", "parataxis"}), "clause"
                yield self._phrase(token, {"nsubj", "aux", "mark", "conj", "advcl"}), "predicate"

    def trimmed(self, span: Span) -> Span:
        start, stop = span
        while start < stop and self.tags[start] in _TRIMMED:
            start += 1
        while start < stop and self.tags[stop - 1] in _TRIMMED:
            inside = self.words[start:stop]
            if inside[-1] == ")" and inside.count("(") == inside.count(")"):
                break
            stop -= 1
        inside = self.words[start:stop]
        if inside.count("(") > inside.count(")"):
            return self.trimmed((start, start + inside.index("(")))
        return start, stop

    @cached_property
    def candidates(self) -> dict[Span, set[str]]:
        """Each with the kinds of stretch that it is."""
        found: dict[Span, set[str]] = {}
        for span, kind in self._found():
            start, stop = span if kind == "entity" else self.trimmed(span)
            if 0 < stop - start <= _LONGEST:
                found.setdefault((start, stop), set()).add(kind)
        return found


def parsed_sentences(corpus: Corpus) -> list[Parsed]:
    """Of a corpus with the English pipeline's tags, trees and entities."""
    words, tags, penn, relations, heads = (
        corpus.layers[name].values().to_list()
        for name in ("word", "upos", "xpos", "deprel", "head")
    )
    terms = content_terms(corpus, ENGLISH)
    vocabulary = [*terms.vocabulary.to_list(), ""]
    stems = [vocabulary[k] for k in terms.at(slice(None)).tolist()]
    above = [int(head) - 1 if head.isdecimal() else -1 for head in heads]
    offsets = corpus.sentence_offsets.tolist()
    entities: list[dict[Span, str]] = [{} for _ in offsets]
    if "entity" in corpus.layers:
        found = labelled_spans(corpus, "entity")
        owners = np.searchsorted(offsets, found.starts, side="right") - 1
        for k, start, stop, label in zip(
            owners, found.starts, found.stops, found.labels, strict=True
        ):
            entities[k][int(start - offsets[k]), int(stop - offsets[k])] = found.names[label]
    return [
        Parsed(a, words[a:b], stems[a:b], tags[a:b], penn[a:b], above[a:b], relations[a:b], own)
        for (a, b), own in zip(pairwise(offsets), entities, strict=False)
    ]
