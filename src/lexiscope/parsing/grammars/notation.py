"""Reading grammars in NLTK's notation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lexiscope.errors import InputError
from lexiscope.parsing.grammars.rules import Rule, Symbol, Word

MAX_CHARACTERS = 100_000_000
QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*\""""
_NAME = r"""(?:\\.|(?!->)[^\s'"|\[\]#\\→])+"""
_PROBABILITY = r"\[\s*(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?\s*\]"
_PART = re.compile(rf"->|→|{QUOTED}|{_PROBABILITY}|{_NAME}|#.*|\S")
_FEATURES = re.compile(r"[\w\]]\[\s*(?:[-+?]\s*[^\W\d]|[^\W\d]|\])")
_TYPESET = re.compile(r"(?<!\S)(?:‘(\S+)’|“(\S+)”)(?!\S)")
_TOLERANCE = 0.01


class Line(NamedTuple):
    number: int
    text: str
    source: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.number}: {cause}\n  {self.text[:200]}")


class Text(NamedTuple):
    lines: list[Line]
    directives: dict[str, Line]

    @classmethod
    def of(cls, text: str, source: str) -> "Text":
        """Less comments. A line that ends in a backslash, or the next that starts with a bar, goes
        on."""
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{source}: a grammar may have {MAX_CHARACTERS:,} characters at most")
        found = cls([], {})
        for number, own in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            if not (own := own.strip()) or own[0] == "#":
                continue
            if own[0] == "%":
                name, *value = own[1:].partition(" #")[0].split(maxsplit=1) or [""]
                if name.lower() not in ("start", "learned"):
                    raise Line(number, own, source).error("the directives are %start and %learned")
                found.directives[name.lower()] = Line(number, "".join(value).strip(), source)
            elif found.lines and (own[0] == "|" or _goes_on(found.lines[-1].text)):
                before = found.lines[-1].text
                found.lines[-1] = found.lines[-1]._replace(
                    text=f"{before[: len(before) - _goes_on(before)]} {own}"
                )
            else:
                found.lines.append(Line(number, own, source))
        if not found.lines:
            raise InputError(f"{source} has no rules; one looks like S -> NP VP")
        return found

    def has_features(self) -> bool:
        marked = (line.text for line in self.lines if "[" in line.text or "/?" in line.text)
        bare = (re.sub(rf"\\.|{QUOTED}|#.*", "", text) for text in marked)
        return any("/?" in text or _FEATURES.search(text) for text in bare)


def _goes_on(text: str) -> bool:
    return (len(text) - len(text.rstrip("\\"))) % 2 == 1


def word_of(quoted: str) -> Word:
    return Word(quoted[1:-1].replace(2 * quoted[0], quoted[0]))


def name_of(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text


def _alternatives(line: Line) -> Iterator[tuple[str, tuple[Symbol, ...], float | None]]:
    text = line.text if line.text.isascii() else _TYPESET.sub(r'"\1\2"', line.text)
    parts = [part for part in _PART.findall(text) if part[0] != "#"]
    if len(parts) < 2 or parts[1] not in ("->", "→") or parts[0][0] in "'\"[]|":
        raise line.error("a rule is one symbol, an arrow and what it becomes, as in S -> NP VP")
    right: list[Symbol] = []
    probability = None
    for part in [*parts[2:], "|"]:
        if part == "|":
            yield name_of(parts[0]), tuple(right), probability
            right, probability = [], None
        elif part in ("'", '"'):
            raise line.error("a quote is not closed")
        elif part in ("[", "]", "->", "→") or probability is not None:
            raise line.error(f"{part} cannot stand here; a probability such as [0.4] ends its rule")
        elif part[0] == "[":
            probability = float(part[1:-1].strip().replace(",", "."))
        elif part not in ("''", '""', "ε"):
            right.append(word_of(part) if part[0] in "'\"" else name_of(part))


def read_rules(text: Text) -> tuple[list[Rule], bool]:
    """The rules, and whether they have probabilities."""
    found = [(line, *rule) for line in text.lines for rule in _alternatives(line)]
    weighted, totals = found[0][3] is not None, dict[str, tuple[Line, float]]()
    for line, left, _, probability in found:
        if (probability is not None) != weighted:
            raise line.error("either every rule has a probability or none has")
        first, total = totals.get(left, (line, 0))
        totals[left] = first, total + (probability or 0)
    for left, (line, total) in totals.items():
        if weighted and not abs(total - 1) <= _TOLERANCE + 1e-9:
            raise line.error(f"the probabilities of {left} add up to {total:.4g}, not to 1")
    # A sum that rounding has put above 1 is scaled down, or a cycle of rules would gain each time.
    excess = {left: total if total > 1 + 1e-9 else 1 for left, (_, total) in totals.items()}
    rules = [
        Rule(left, right, 1 if p is None else p / excess[left])
        for _, left, right, p in found
        if p != 0
    ]
    return rules, weighted
