"""What speaks for a sentence, and for a candidate in it, as the answer to a question.

Each piece of evidence has a name, and `answer_weights.json` has its weight.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from lexiscope.passages.candidates import Parsed, Span
from lexiscope.passages.question_rules import analyse

Evidence = dict[str, float]

_WANTED = {
    **{"NUM:date": "date", "NUM:count": "count", "NUM:money": "money", "NUM:perc": "percent"},
    **{"HUM:gr": "group", "HUM:desc": "thing", "HUM:title": "thing"},
    **{"DESC:reason": "reason", "DESC:manner": "reason"},
    **{"NUM": "measure", "HUM": "person", "LOC": "place"},
}
_FITS = {  # the forms that fit a wanted type well, and those that may
    "date": ({"DATE", "period"}, {"TIME", "number", "range"}),
    "count": ({"number"}, {"range", "measure", "MONEY", "PERCENT", "QUANTITY"}),
    "money": ({"MONEY"}, {"number", "range", "measure", "PERCENT", "QUANTITY"}),
    "percent": ({"PERCENT"}, {"number", "range"}),
    "measure": ({"QUANTITY", "measure", "number", "range"}, {"PERCENT", "MONEY", "TIME", "period"}),
    "person": ({"PER", "NAME", "names"}, {"ORG", "LOC", "capitals"}),
    "group": ({"ORG", "NAME", "names"}, {"PER", "LOC", "capitals"}),
    "place": ({"LOC"}, {"NAME", "ORG", "PER", "names", "capitals"}),
    "reason": ({"clause"}, {"nominal"}),
    "thing": ({"nominal", "NAME", "capitals", "names"}, {"ORG", "PER", "LOC", "adjective"}),
}
NUMERIC = ("date", "count", "money", "percent", "measure")
_PERIOD = re.compile(r"\b(centur(y|ies)|\d{3,4}s?|bce?|ad|ago|(yester|to)day|midnight|noon)\b")
_NAMING = {"called", "named", "termed", "known", "referred", "name", "term", "call", "dubbed"}
_LEADS = {
    "reason": {"because", "due", "since", "to", "by", "for", "through", "as", "so"},
    "place": {"in", "at", "near", "to", "from", "on", "throughout"},
    "date": {"in", "on", "during", "after", "since", "until", "by"},
}
_PREFIX = 5


@dataclass(frozen=True)
class Question:
    wanted: str
    weights: dict[str, float]
    """Each stem's share of the question's idf."""
    pairs: set[tuple[str, str]]
    focus: str
    verb: str
    role: str
    """`subject` if the question word stands for that, `object` after an inversion, else `other`."""
    preposition: str
    is_naming: bool
    is_plural: bool
    is_choice: bool
    names: set[str]
    """The stems of its words with capitals."""

    @classmethod
    def of(
        cls, text: str, parsed: Sequence[Parsed], label: str, idf: Mapping[str, float]
    ) -> "Question":
        asked = analyse(text)
        tokens = [
            token
            for own in parsed
            for token in zip(own.lower, own.stems, own.tags, own.penn, strict=True)
            if token[2] != "PUNCT"
        ]
        words, stems, tags, penn = map(list, zip(*tokens, strict=True)) if tokens else ([],) * 4
        opener = asked.words[asked.start] if asked.start >= 0 else ""
        at = words.index(opener) if opener in words else 0
        focus = words.index(asked.focus) if asked.focus in words else None
        verbs = [k for k, tag in enumerate(tags) if tag == "VERB" and stems[k] and k != focus]
        verb = next((k for k in verbs if k > at), verbs[-1] if verbs else None)
        helper = next((k for k in range(at, len(tags)) if tags[k] == "AUX"), len(tags))
        if verb is None:
            role = "other"
        elif verb < at or {"NOUN", "PROPN", "PRON"} & {*tags[helper:verb]}:
            role = "object"
        else:
            role = "subject" if opener in ("who", "what", "which", "how") else "other"
        near = [k for k in (at - 1, len(tags) - 1) if k >= 0 and penn[k] in ("IN", "TO", "RP")]
        total = sum(idf.values()) or 1
        coarse, _, fine = label.upper().partition(":")
        if not fine and asked.label.startswith(coarse):  # a model of coarse classes only
            fine = asked.label.partition(":")[2]
        return cls(
            _WANTED.get(f"{coarse}:{fine.lower()}") or _WANTED.get(coarse, "thing"),
            {stem: value / total for stem, value in idf.items()},
            set(pairwise(filter(None, stems))),
            "" if focus is None else stems[focus],
            "" if verb is None else stems[verb],
            role,
            words[near[0]] if near else "",
            not _NAMING.isdisjoint(words),
            bool({"two", "three", "four"} & {*words})
            or (focus is not None and penn[focus] == "NNS"),
            bool(re.search(r"[,:] .* or |^(is|was|are|were|do|does|did) .* or ", text.lower())),
            {
                stem
                for own in parsed
                for word, stem in zip(own.words[1:], own.stems[1:], strict=True)
                if word[0].isupper() and stem in idf
            },
        )

    def matches(self, sentence: Parsed) -> dict[int, str]:
        """The tokens that have one of its stems, or that begin as one does."""
        alike = {stem[:_PREFIX]: stem for stem in self.weights}
        return {
            k: stem if stem in self.weights else alike[stem[:_PREFIX]]
            for k, stem in enumerate(sentence.stems)
            if stem[:_PREFIX] in alike
        }


def sentence_evidence(question: Question, passage: Sequence[Parsed]) -> Iterator[Evidence]:
    """For each sentence of a likely passage. A word that few of them have tells most."""
    found = [set(question.matches(sentence).values()) for sentence in passage]
    spread = Counter(stem for stems in found for stem in stems)
    if len(spread) < min(len(question.weights), 2):
        return  # one word in common is chance
    covered = math.fsum(question.weights[stem] for stem in spread)
    rarest = max(question.weights, key=question.weights.__getitem__)
    for k, (sentence, stems) in enumerate(zip(passage, found, strict=True)):
        before = found[k - 1] - stems if k else set()
        pairs = question.pairs.intersection(pairwise(filter(None, sentence.stems)))
        yield {
            "sentence: idf": math.fsum(question.weights[stem] for stem in stems),
            "sentence: words": len(stems) / len(question.weights),
            "sentence: own words": math.fsum(question.weights[s] / spread[s] for s in stems),
            "sentence: pairs": len(pairs) / max(len(question.pairs), 2),
            "sentence: the one before": math.fsum(question.weights[stem] for stem in before),
            "sentence: verb": question.verb in stems,
            "sentence: all words": len(stems) == len(question.weights),
            "sentence: count": math.log1p(len(stems)),
            "passage: idf": covered,
            "passage: lacks the verb": bool(question.verb) and question.verb not in spread,
            "passage: lacks a name": not question.names <= spread.keys(),
            "passage: lacks the rarest": rarest not in spread,
            "sentence: length": math.log(len(sentence.words)) / 3,
        }


def silence_evidence(question: Question, absent: Sequence[str]) -> Evidence:
    """For there being no answer, given the stems that the whole corpus lacks."""
    return {
        "none": 3,
        "none: idf absent": 3 * math.fsum(question.weights[stem] for stem in absent),
        "none: a name is absent": not question.names.isdisjoint(absent),
        "none: words": math.log(len(question.weights)),
        "none: a number": question.wanted in NUMERIC,
    }


def _form(sentence: Parsed, span: Span, kinds: set[str], head: int) -> str:
    start, stop = span
    if span in sentence.entities:
        return sentence.entities[span]
    if stop - start < 6 and _PERIOD.search(" ".join(sentence.lower[start:stop])):
        is_number = "number" in kinds and not re.fullmatch(r"\d{4}", sentence.words[start])
        return "number" if is_number else "period"
    if kind := next((kind for kind in ("number", "range", "measure") if kind in kinds), None):
        return kind
    content = [sentence.words[k] for k in range(start, stop) if sentence.stems[k]]
    if all(word[0].isupper() for word in content) and (start or "PROPN" in sentence.tags[:stop]):
        return "names" if "list" in kinds else "capitals"
    if sentence.tags[head] == "VERB" or kinds <= {"clause", "predicate"}:
        return "clause"
    return "adjective" if sentence.tags[head] == "ADJ" else "nominal"


def _shape(sentence: Parsed, span: Span, kinds: set[str]) -> tuple[int, str, Evidence]:
    """A candidate's head, its form, and the evidence that is the same for any question."""
    start, stop = span
    head, tags, words = sentence.head_of(span), [*sentence.tags, ""], [*sentence.lower, ""]
    cuts = any(a < edge < b for a, b in sentence.entities for edge in span)
    return (
        head,
        _form(sentence, span, kinds, head),
        {
            **dict.fromkeys((f"is: {kind}" for kind in sorted(kinds)), 1),
            f"tokens: {min((stop - start).bit_length(), 4)}": 1,
            "cuts an entity": cuts,
            "cuts a hyphen": "-" in (words[start - 1], words[stop]),
            "modifier before": tags[start - 1] in ("ADJ", "NOUN", "PROPN", "NUM"),
            "noun after": tags[stop] in ("NOUN", "PROPN"),
            "of after": words[stop] == "of",
            "conjunction beside": "CCONJ" in (tags[start - 1], tags[stop]),
            "punctuation after": tags[stop] in ("PUNCT", ""),
            "has a comma": "," in words[start:stop] and "list" not in kinds,
            "in brackets": words[start - 1] == "(",
        },
    )


def candidate_evidence(question: Question, sentence: Parsed) -> Iterator[tuple[Span, Evidence]]:
    """For each candidate that says something which the question does not."""
    matches, wanted = question.matches(sentence), question.wanted
    steps = {k: sentence.steps_from(k) for k in matches}
    good, possible = _FITS[wanted]
    content = [0, *accumulate(map(bool, sentence.stems))]
    for span, kinds in sentence.candidates.items():
        start, stop = span
        inside = [matches[k] for k in range(start, stop) if k in matches]
        size = content[stop] - content[start]
        is_new = len(inside) < size or (not size and "number" in kinds)
        if not is_new and not (question.is_choice and size):
            continue
        if span not in sentence.shapes:
            sentence.shapes[span] = _shape(sentence, span, kinds)
        head, form, evidence = sentence.shapes[span]
        fit = "good" if form in good else "possible" if form in possible else "bad"
        is_no_date = wanted == "date" and form == "number" and not sentence.words[start].isdecimal()
        is_no_count = (
            wanted == "count"
            and question.focus not in ("", "dollar", "pound", "euro", "percent", "percentag")
            and question.is_plural
            and form in ("MONEY", "PERCENT")
        )
        if (wanted in NUMERIC and fit == "bad") or is_no_date or is_no_count:
            continue
        repeated = [stem for stem in inside if stem != question.focus]
        group = (
            "number" if wanted in NUMERIC else wanted if wanted in ("thing", "reason") else "name"
        )
        before = next(
            (sentence.lower[k] for k in range(start - 1, -1, -1) if sentence.tags[k] != "DET"), ""
        )
        yield (
            span,
            {
                **evidence,
                f"fit: {fit}": 1,
                f"fit: {fit} for {group}": 1,
                f"{wanted} as {form}": 0.3,  # there are many, and a low value keeps them modest
                f"length for {group}": math.log(stop - start),
                "repeats the question": bool(repeated) and not question.is_choice,
                "share repeated": len(repeated) / max(size, 1) * (not question.is_choice),
                "is a choice": question.is_choice and not is_new,
                f"has the focus, for {'count' if wanted == 'count' else 'other'}": question.focus
                in inside,
                "list for a plural": question.is_plural and "list" in kinds,
                "same preposition": bool(before) and before == question.preposition,
                "agent of the verb": question.role == "subject"
                and before == "by"
                and question.verb in filter(None, sentence.stems[max(start - 5, 0) : start]),
                "usual preposition": before in _LEADS.get(wanted, ()),
                f"named, {'as asked' if question.is_naming else 'unasked'}": not _NAMING.isdisjoint(
                    sentence.lower[max(start - 3, 0) : start]
                ),
                f"{question.role} as {_role(sentence, head)}": 1,
                **_nearness(question, sentence, span, head, matches, steps, content),
            },
        )


def _role(sentence: Parsed, head: int) -> str:
    while sentence.relations[head] in ("conj", "appos", "flat") and sentence.heads[head] >= 0:
        head = sentence.heads[head]
    relation = sentence.relations[head].partition(":")[0]
    return relation if relation in ("nsubj", "obj", "obl", "nmod", "compound") else "other"


def _nearness(
    question: Question,
    sentence: Parsed,
    span: Span,
    head: int,
    matches: dict[int, str],
    steps: dict[int, list[int]],
    content: list[int],
) -> Evidence:
    """How near the question's words are: by content words between, and by arcs."""
    start, stop = span
    gaps: dict[str, tuple[int, str]] = {}
    arcs: dict[str, int] = {}
    for k, stem in matches.items():
        if not start <= k < stop:
            between = content[start] - content[k + 1] if k < start else content[k] - content[stop]
            place = between, "before" if k < start else "after"
            gaps[stem] = min(place, gaps.get(stem, place))
            arcs[stem] = min(steps[k][head], arcs.get(stem, 99))
    found: Evidence = defaultdict(float)
    for stem, (gap, side) in gaps.items():
        weight, by_words, by_arcs = question.weights[stem], 0.5**gap, 0.5 ** max(arcs[stem] - 1, 0)
        found["words near"] += 2 * weight * by_words
        found["words around"] += 2 * weight * 0.85**gap
        found["words by arcs"] += 2 * weight * by_arcs
        found[f"words {side}, for {question.role}"] += 2 * weight * 0.7**gap
        if not gap:
            found[f"word just {side}"] = 1
        if stem == question.focus:
            found[f"focus {side}"], found["focus by arcs"] = by_words, by_arcs
            if question.wanted == "count" and side == "after":
                found["counts the focus"] = by_words
        elif stem == question.verb:
            found[f"verb {side}, for {question.role}"], found["verb by arcs"] = by_words, by_arcs
    found["modifies a word asked"] = (
        sentence.relations[head] in ("compound", "amod", "flat")
        and matches.get(sentence.heads[head], question.focus) != question.focus
    )
    return found
