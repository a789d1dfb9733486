"""Running text from a walk through markup, whatever kind of tree was walked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lexiscope.formats.markup.hyphenation import HYPHEN, NOTE, SEAM, rejoined

# Until all the text is known, control characters stand for what the markup said.
_PARAGRAPH, _NEWLINE, _SECTION, _RAISED, _IN_WORD, _LINE_END, _PAGE_END = "\0\1\4\5\6\7\10"
_ENDS = f"{_LINE_END}{_PAGE_END}"
_BETWEEN = f" {SEAM}{NOTE}{_IN_WORD}{_ENDS}"
_BREAK = re.compile(rf"([{_IN_WORD}{_ENDS}][{_BETWEEN}]*)")
_RAISED_NUMBER = re.compile(rf"{_RAISED}([\d,*†‡ –−+-]*\d[\d,*†‡ –-]*){_RAISED}")
_INVISIBLE = "\xad\u2060\ufeff"


@dataclass(frozen=True, eq=False, slots=True)
class Role:
    """What an element does to the text: the marks at its two ends, and whether it is read."""

    before: str = ""
    after: str = ""
    skipped: bool = False


INLINE = Role()
BLOCK = Role(_PARAGRAPH, _PARAGRAPH)
"""A paragraph of its own, which no sentence runs into or out of."""
PREFORMATTED = Role(_PARAGRAPH, _PARAGRAPH)
ASIDE = Role(_PARAGRAPH, _PARAGRAPH)
"""A note or text box. It is read after the paragraph that it interrupts."""
SPACED = Role(" ", " ")
APART = Role(" ")
"""It starts a new word, but what follows may touch it."""
SUPERSCRIPT = Role(_RAISED, _RAISED)
"""Raised letters belong to their word, as in 1st. A raised number does not."""
LINE_BREAK = Role(_NEWLINE)
LINE_END = Role(_LINE_END)
"""Where a line of the printed source ended, perhaps in a hyphenated word."""
PAGE_END = Role(_PAGE_END)
"""The same for a page, which may also end in a word with no hyphen."""
IN_WORD = Role(_IN_WORD)
"""The end of a line or page that is said to fall inside a word."""
SKIPPED = Role(skipped=True)
MARKER = Role(NOTE, skipped=True)
"""A note or its mark that is left out, and may have been all that parted two words."""
PAGE_MARKER = Role(SEAM, skipped=True)
"""A page's number or head that is left out, and may well have stood inside a word."""

Event = tuple[Any, Role, bool, str | None]
"""An element, its role, whether it is entered or left, and the text up to the next event."""


class Prose:
    """Gathers text, with the markup's white space collapsed and its blocks as paragraphs."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._asides: list[str] = []
        self._interrupted: list[tuple[list[str], list[str]]] = []
        self._preformatted = 0

    def take(self, role: Role, entering: bool, text: str | None) -> None:
        if role is not INLINE:
            if role is ASIDE:
                self._turn_aside(entering)
            else:
                if role is PREFORMATTED:
                    self._preformatted += 1 if entering else -1
                if self._asides and role is BLOCK:
                    self._add_asides()
                self._parts.append(role.before if entering else role.after)
        if text:
            self._parts.append(text.replace("\n", _NEWLINE) if self._preformatted else text)

    def _turn_aside(self, entering: bool) -> None:
        if entering:
            self._interrupted.append((self._parts, self._asides))
            self._parts, self._asides = [_PARAGRAPH], []
        else:
            aside = self._parts + self._asides
            self._parts, self._asides = self._interrupted.pop()
            self._asides += aside

    def _add_asides(self) -> None:
        self._parts += self._asides
        self._asides = []

    def end_section(self) -> None:
        """Start another of the texts that `sections` gives, as where the speaker changes."""
        self._parts.append(_SECTION)

    def sections(self) -> list[str]:
        return [_paragraphs(section) for section in self._whole().split(_SECTION)]

    def text(self) -> str:
        return _paragraphs(self._whole())

    def _whole(self) -> str:
        self._add_asides()
        # As bytes, only ASCII's white space splits.
        text = b" ".join("".join(self._parts).encode().split()).decode()
        if _RAISED in text:
            text = _RAISED_NUMBER.sub(r" \1 ", text.replace(2 * _RAISED, "")).replace(_RAISED, "")
        text = _across_line_ends(text)
        for invisible in _INVISIBLE:
            text = text.replace(invisible, "")
        text = rejoined(text)
        return re.sub("  +", " ", text)


def _across_line_ends(text: str) -> str:
    """Each end of a printed line becomes a space, nothing, or a mark for `rejoined` to settle."""
    if not any(mark in text for mark in _IN_WORD + _ENDS):
        return text
    parts = _BREAK.split(text)
    for k in range(1, len(parts), 2):
        line, marks = parts[k - 1].rstrip(_BETWEEN), parts[k]
        in_word = _IN_WORD in marks
        has_letters = line[-2:-1].strip(_PARAGRAPH + " ") and parts[k + 1][:1].isalpha()
        if line.endswith(("¬", "\xad")) and (in_word or has_letters):
            line, marks = line[:-1], ""
        elif line.endswith(tuple("-‐⸗=" if in_word else "-‐⸗")) and has_letters:
            line, marks = line[:-1], HYPHEN
        elif in_word:
            marks = ""
        elif marks == _PAGE_END and line == parts[k - 1] and line[-1:].isalpha():
            marks = SEAM
        else:
            marks = " "
        parts[k - 1], parts[k] = line, marks
    return "".join(parts)


def _paragraphs(text: str) -> str:
    paragraphs = (part.strip(" " + _NEWLINE) for part in text.split(_PARAGRAPH))
    text = "\n\n".join(filter(None, paragraphs))
    return "\n".join(line.strip(" ") for line in text.split(_NEWLINE))


def text_of(events: Iterable[Event]) -> str:
    prose = Prose()
    take = prose.take
    for _, role, entering, text in events:
        take(role, entering, text)
    return prose.text()
