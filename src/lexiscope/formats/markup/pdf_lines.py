"""The lines of a PDF's page, with their places, and their letters as a reader sees them.

PDFium gives the characters in the order in which they are drawn. Their exact shapes are asked for
only where the characters look suspect, as that costs more than the text does.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from ctypes import c_double
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from lexiscope.formats.markup.hyphenation import SEAM
from lexiscope.formats.markup.pdf_spaces import Gaps
from lexiscope.formats.markup.right_to_left import RIGHT_TO_LEFT, Glyph, in_reading_order

_LINE = re.compile("[^\r\n\ufffe]+(?:\r(?!\n)[^\r\n\ufffe]*)*\ufffe?")
"""PDFium puts U+FFFE for a hyphen that ends a line, and no line break after it."""
_ACCENTS = dict(
    zip(
        "`´^ˆ~˜¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_NUMBER_AFTER_WORD = re.compile(r"[0-9](?:(?<=[^\W\d_].)|(?<=[^\W\d_][.,].)|(?<=\d{4}[.,].))")
_NUMBER_BEFORE_WORD = re.compile(r"[0-9](?=[^\W\d_])")
_SPACE_AFTER_LIGATURE = re.compile(r"f[fil] (?=[^\W\d_])")
_INITIAL = re.compile(r"\n[\"“‘«]?[^\W\d_a-z](?: |\r\n)(?=[^\W\d_])")
_TWO_LETTERS = re.compile(r"[A-Za-zΑ-ωА-я]\s*[A-Za-zΑ-ωА-я]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_DOTTED = {"ı": "i", "ȷ": "j"}


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


class Line(NamedTuple):
    text: str
    height: float
    """Of its baseline, from 0 at the foot of the page to 1 at its head."""
    unmapped: float
    """The share of it in fonts that do not say which letters their shapes are."""
    is_stamp: bool = False
    """It runs across or along the other lines, and was drawn before or after them."""


class PageText:
    def __init__(self, page: Any) -> None:
        self._page, self._handle = page, page.get_textpage()
        self._raw = self._handle.raw
        text = self._handle.get_text_range(errors="surrogatepass")
        # PDFium counts in UTF-16, so a character beyond it is two until the lines are made.
        self._text: str = _ASTRAL.sub(_surrogates, text)
        self._has_surrogates = len(self._text) != len(text)
        self._same_places = len(self._text) == self._handle.count_chars()
        self._numbers = [c_double() for _ in range(4)]
        self._changes: dict[int, str] = {}
        self.has_text_beyond = False

    def _index(self, place: int) -> int:
        return (
            place
            if self._same_places
            else pdfium.FPDFText_GetCharIndexFromTextIndex(self._raw, place)
        )

    def _box(self, place: int) -> Box:
        pdfium.FPDFText_GetCharBox(self._raw, self._index(place), *self._numbers)
        return Box(*(number.value for number in self._numbers))

    def _origin(self, place: int) -> tuple[float, float]:
        x, y = self._numbers[:2]
        pdfium.FPDFText_GetCharOrigin(self._raw, self._index(place), x, y)
        return x.value, y.value

    def _is_unmapped(self, place: int) -> bool:
        return pdfium.FPDFText_HasUnicodeMapError(self._raw, self._index(place)) == 1

    def _mend_spaces(self) -> None:
        if _TWO_LETTERS.search(self._text):
            self._changes |= Gaps(self._raw, self._text).changes()

    def _place_accents(self) -> None:
        """TeX draws an accent and its letter one over the other, in either order."""
        text = self._text
        for found in _ACCENT.finditer(text):
            accent = self._box(place := found.start())
            middle, size = (accent.left + accent.right) / 2, accent.right - accent.left
            # An accent that is drawn after the rest of its word, or line, comes that late.
            near = (
                (1, -1, 2, -2, 3, -3) if found[0] in "`^~" else (1, -1, 2, 3, *range(-2, -120, -1))
            )
            for other in (place + step for step in near if 0 <= place + step < len(text)):
                if not text[other].isalpha() or text[other] in _ACCENTS:
                    continue
                letter = self._box(other)
                # An ogonek hangs at its letter's edge, and an accent is wider than an i.
                reach = 0.4 * size if found[0] == "˛" or text[other] in "ıȷiIl" else 0
                depth = 2 * size if found[0] in "¸˛¯ˉ" else 0  # these may be under the letter
                if (
                    letter.left - reach < middle < letter.right + reach
                    and letter.bottom - depth < accent.bottom < letter.top + size
                ):
                    old = self._changes.get(other) or text[other]
                    base = _DOTTED.get(old[0], old.rstrip(" ")) + _ACCENTS[found[0]]
                    self._changes[other] = unicodedata.normalize("NFC", base) + " " * old.count(" ")
                    self._remove_accent(place)
                    break

    def _remove_accent(self, place: int) -> None:
        """The spaces that PDFium guessed around it go too, if the letters on both sides touch."""
        self._changes[place] = ""
        text, start, stop = self._text, place, place + 1
        while start > 0 and text[start - 1] in " \r\n":
            start -= 1
        while stop < len(text) and text[stop] in " \r\n":
            stop += 1
        if stop - start == 1 or start == 0 or stop == len(text):
            return
        before, after = self._box(start - 1), self._box(stop)
        size = max(before.top - before.bottom, after.top - after.bottom)
        if abs(after.left - before.right) < 0.3 * size and abs(after.bottom - before.bottom) < size:
            self._changes.update(dict.fromkeys(range(start, stop), ""))

    def _part_raised_numbers(self) -> None:
        """The number of a note touches the word before it, and the first word of the note."""
        for found in _NUMBER_AFTER_WORD.finditer(self._text):
            if self._is_raised(place := found.start(), place - 1):
                self._changes[place] = " " + found[0]
        for found in _NUMBER_BEFORE_WORD.finditer(self._text):
            if self._is_raised(place := found.start(), place + 1):
                self._changes[place] = self._changes.get(place, found[0]) + " "

    def _close_ligatures(self) -> None:
        """Some programs draw a space that takes no room after fi and fl."""
        for found in _SPACE_AFTER_LIGATURE.finditer(self._text):
            ligature, after = self._box(found.end() - 2), self._box(found.end())
            if ligature == self._box(found.start()) and abs(after.left - ligature.right) < 0.15 * (
                ligature.top - ligature.bottom
            ):
                self._changes[found.end() - 1] = ""

    def _is_raised(self, digit: int, neighbour: int) -> bool:
        if (rise := self._origin(digit)[1] - self._origin(neighbour)[1]) <= 0:
            return False
        box = self._box(digit)
        return 0.25 < rise / max(box.top - box.bottom, 0.01) < 2

    def _join_initials(self) -> None:
        """A drop capital reaches below its line, and may be a word or the start of one."""
        for found in _INITIAL.finditer("\n" + self._text):
            rest, capital = found.end() - 1, found.start() + len(found[0].rstrip()) - 2
            if not self._text[capital].isupper():
                continue
            large, small = self._box(capital), self._box(rest)
            size = small.top - small.bottom
            if (
                large.top - large.bottom > 2.2 * size
                and large.bottom < small.bottom - size < large.top
                and 0 < small.left - large.left < 2 * (large.top - large.bottom)
            ):
                self._changes.update(dict.fromkeys(range(capital + 1, rest), ""))
                self._changes[capital + 1] = SEAM if self._text[capital] in "AIOEYÀВКСУЯОАИ" else ""

    def _right_to_left(self, start: int, stop: int) -> str:
        boxes = [self._box(place) for place in range(start, stop)]
        across = max(box.right for box in boxes) - min(box.left for box in boxes)
        if across < max(box.top for box in boxes) - min(box.top for box in boxes):  # it is turned
            return self._text[start:stop]
        glyphs, room = [], pdfium.FS_RECTF()
        for place, box in enumerate(boxes, start):
            if unicodedata.category(letter := self._text[place]) == "Mn" or box.left == box.right:
                glyphs.append(Glyph(letter, box.left, box.right))
            else:  # with its side bearings, so that the letters of a word touch
                pdfium.FPDFText_GetLooseCharBox(self._raw, self._index(place), room)
                glyphs.append(Glyph(letter, room.left, room.right))
        return in_reading_order(glyphs)

    def _mended(self) -> Iterator[tuple[int, int, str]]:
        """Each line's place in PDFium's text, and its own text."""
        self._mend_spaces()
        self._place_accents()
        self._part_raised_numbers()
        self._close_ligatures()
        self._join_initials()
        # A change moves no character, as each is put in place of one that no text has.
        stand_ins = {
            change: chr(0xF0000 + k) for k, change in enumerate(set(self._changes.values()))
        }
        parts: list[str] = []
        done = 0
        for place, change in sorted(self._changes.items()):
            parts += self._text[done:place], stand_ins[change]
            done = place + 1
        whole = "".join(parts) + self._text[done:]
        changes = {ord(stand_in): change for change, stand_in in stand_ins.items()}
        has_right_to_left = RIGHT_TO_LEFT.search(whole)
        for found in _LINE.finditer(whole):
            start, stop = found.span()
            if not (text := found[0]).isascii():
                if has_right_to_left and RIGHT_TO_LEFT.search(text):
                    text = self._right_to_left(start, stop)
                elif changes:
                    text = text.translate(changes)
                if self._has_surrogates:
                    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            if text := text.strip(" "):
                yield start, stop, text

    def lines(self) -> list[Line]:
        """Those that have more than white space."""
        left, bottom, right, top = self._page.get_bbox()
        sides = [(1, bottom, top), (0, right, left), (1, top, bottom), (0, left, right)]
        axis, foot, head = sides[self._page.get_rotation() // 90]
        lines, middles = [], []
        for start, stop, text in self._mended():
            middle = (start + stop - 1) // 2
            while middle > start and self._text[middle] in " \r\n":
                middle -= 1
            x, y = origin = self._origin(middle)
            if not (left < x < right and bottom < y < top) and self._is_beyond(
                start, stop, (left, bottom, right, top)
            ):
                self.has_text_beyond = True
                continue
            height = (origin[axis] - foot) / (head - foot or 1)
            unmapped = self._unmapped_share(start, stop) if self._is_unmapped(middle) else 0
            lines.append(Line(text, height, unmapped))
            middles.append(middle)
        if len(lines) > 2:
            usual = self._angle(middles[len(lines) // 2])
            for k in (0, 1, -2, -1):
                if math.cos(self._angle(middles[k]) - usual) < 0.9:
                    lines[k] = lines[k]._replace(is_stamp=True)
        return lines

    def _angle(self, place: int) -> float:
        return pdfium.FPDFText_GetCharAngle(self._raw, self._index(place))

    def _is_beyond(self, start: int, stop: int, page: tuple[float, float, float, float]) -> bool:
        """A page that was cropped keeps the text that was cut off."""
        left, bottom, right, top = page
        return not any(
            box.right > left and box.left < right and box.top > bottom and box.bottom < top
            for box in map(self._box, (start, (start + stop) // 2, stop - 1))
        )

    def _unmapped_share(self, start: int, stop: int) -> float:
        sample = [k for k in range(start, stop, 1 + (stop - start) // 10) if self._text[k] != " "]
        return sum(map(self._is_unmapped, sample)) / max(len(sample), 1)


def _surrogates(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
