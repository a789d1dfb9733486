"""Making whole the words that a line, a page or a note broke, by how the text spells elsewhere."""

import re
from functools import cached_property

HYPHEN = "\3"
"""Stands for a hyphen at the end of a line, and that line's end."""
SEAM = "\2"
"""Stands where something was taken out that may or may not have parted two words."""
NOTE = "\16"
"""A seam where a note was. Unlike the end of a page, that is seldom inside a word."""

_LETTER = r"[\w\u0300-\u036f]"
_MARK = f"[{HYPHEN}{SEAM}{NOTE}]"
_MARKS = re.compile(f"({_MARK}{_MARK}*)")  # `re` searches for this far faster than for one with +
_WORD = re.compile(f"{_LETTER}+(?:[-{HYPHEN}{SEAM}{NOTE}]+{_LETTER}+)*")
_FIRST_WORD = re.compile(f"{_LETTER}*")
_LONGEST = 60
_CONJUNCTIONS = {"and", "und", "oder", "bzw", "sowie", "och"}
_ENOUGH_WORDS = 1000
"""A text with so many different words has most of the common ones."""


class _Spelling:
    """The words that a text has unbroken."""

    def __init__(self, text: str, broken: list[tuple[str, str]]) -> None:
        self._text, self._broken = text, broken

    @cached_property
    def words(self) -> set[str]:
        words = set(_WORD.findall(" ".join(set(self._text.split())).lower()))
        return words | {
            f"{left}-{right}"
            for word in words
            if word.count("-") > 1
            for left, right in zip(word.split("-"), word.split("-")[1:], strict=False)
        }

    @cached_property
    def breaks_only_compounds(self) -> bool:
        """Word processors seldom hyphenate, so a hyphen that ends a line was typed."""
        compounds = sum(f"{left}-{right}".lower() in self.words for left, right in self._broken)
        solid = sum((left + right).lower() in self.words for left, right in self._broken)
        # Where a typesetter hyphenated, a quarter or more of the broken words are whole elsewhere.
        return compounds >= 2 + 4 * solid or (
            compounds > solid and len(self._broken) >= 8 + 5 * solid
        )

    def for_hyphen(self, left: str, right: str) -> str:
        if not left or not right or left[-1].isdigit() or right[0].isdigit():
            return "-"
        if right[0].isupper() and left[-1].islower():
            return "-"
        if (left + right).lower() in self.words:
            return ""
        if f"{left}-{right}".lower() in self.words:
            return "-"
        if right in _CONJUNCTIONS:  # Ein- und Ausgang
            return "- "
        is_acronym = len(left) > 1 and left.isupper() and right.islower()
        return "-" if is_acronym or self.breaks_only_compounds else ""

    def for_seam(self, left: str, right: str, *, is_note: bool) -> str:
        if not left or not right or (left + right).lower() in self.words:
            return ""
        if is_note or (right[0].isupper() and left[-1].islower()):
            return " "
        are_words = left.lower() in self.words and right.lower() in self.words
        return " " if are_words or len(self.words) < _ENOUGH_WORDS else ""


def rejoined(text: str) -> str:
    """Text with each `HYPHEN`, `SEAM` and `NOTE` settled.

    A hyphen stays before a capital, or if the text writes that word only with one elsewhere.

    >>> rejoined("a well|known con|tent, so well-known, in Anglo|Saxon".replace("|", HYPHEN))
    'a well-known content, so well-known, in Anglo-Saxon'
    >>> rejoined("the gar|den|gate, and the garden".replace("|", SEAM))
    'the garden gate, and the garden'
    """
    if not any(mark in text for mark in (HYPHEN, SEAM, NOTE)):
        return text
    parts = _MARKS.split(text)
    places = range(1, len(parts), 2)
    sides = [
        (_first_word(parts[k - 1][:-_LONGEST:-1])[::-1], _first_word(parts[k + 1])) for k in places
    ]
    spelling = _Spelling(
        text, [pair for k, pair in zip(places, sides, strict=True) if HYPHEN in parts[k]]
    )
    for k, (left, right) in zip(places, sides, strict=True):
        if HYPHEN in parts[k]:
            parts[k] = spelling.for_hyphen(left, right)
        elif right and parts[k - 1].endswith((".", ",", ";", ":", "!", "?")):
            parts[k] = " "
        else:
            parts[k] = spelling.for_seam(left, right, is_note=SEAM not in parts[k])
    return "".join(parts)


def _first_word(text: str) -> str:
    found = _FIRST_WORD.match(text, 0, _LONGEST)
    return found[0] if found else ""
