"""Where the words of a PDF's page part, by the gaps between their letters.

Many files draw no spaces, and PDFium guesses them. It misses those of tightly set lines, puts one
after each letter of a spaced-out heading, and breaks some words of a turned page over two lines.
Gaps are in ems, taken as twice the width of the letters nearby, since a font may state any size.
"""

import ctypes
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from lexiscope.runtime.kernels import kernel

_LEAST_SPACE = 0.125
"""Kerning stays below this, and a space in the tightest line is about 0.15."""
_TOUCHING = 0.05
_LEAST_USUAL_SPACE = 0.22
_ALPHABETS_END = 0x590
"""Latin, Greek, Cyrillic and Armenian. Other scripts have no spaces, or letters that overlap."""
_LETTER = r"[^\W\d_]"
_SPACED_OUT = re.compile(rf" (?<={_LETTER} )(?<!\w\w ){_LETTER}(?: {_LETTER}\b){{3,}}")
_char_index = ctypes.cast(
    pdfium.FPDFText_GetCharIndexFromTextIndex,
    ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t, ctypes.c_int),
)
_loose_box = ctypes.cast(
    pdfium.FPDFText_GetLooseCharBox,
    ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t, ctypes.c_int, ctypes.c_size_t),
)


@kernel
def _fill_boxes(
    char_index: Callable[[int, int], int],
    loose_box: Callable[[int, int, int], int],
    page: int,
    places: NDArray[np.intp],
    address: int,
) -> None:
    """From Python, a call for each character would take as long as parsing the page does."""
    for k in range(places.size):
        loose_box(page, char_index(page, places[k]), address + 16 * k)


@cache
def _is_letter() -> NDArray[np.bool_]:
    return np.array([chr(code).isalpha() for code in range(_ALPHABETS_END)] + [False])


class Gaps:
    """The gap after each visible character, along the way in which most of the page runs."""

    def __init__(self, text_page: Any, text: str) -> None:
        self._text, self._page = text, text_page
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        self._places = np.flatnonzero(codes > 32)
        codes = codes[self._places]
        self._letters = _is_letter()[np.minimum(codes, _ALPHABETS_END)]
        self._digits = (codes >= ord("0")) & (codes <= ord("9"))
        self._stops = (codes == ord(",")) | (codes == ord(".")) | (codes == ord(";"))
        boxes = np.zeros((codes.size, 4), np.float32)
        page = ctypes.addressof(text_page.contents)
        _fill_boxes(_char_index, _loose_box, page, self._places, boxes.ctypes.data)
        start, top, stop, bottom = boxes.T
        if 2 * np.count_nonzero(np.diff(start) == 0) > codes.size:  # the page is turned
            start, top, stop, bottom = bottom, stop, top, start
        if 2 * np.count_nonzero(np.diff(start) < 0) > codes.size:
            start, stop = -stop, -start
        widths = stop - start
        nearby = np.convolve(widths, np.full(8, 1 / 8, np.float32))[4 : codes.size + 3]
        em = 2 * np.maximum(nearby, max(widths[self._letters].mean(), 0.01))
        is_level = (np.abs(np.diff(bottom)) < 0.3 * em) & (np.abs(np.diff(top)) < 0.3 * em)
        self._gaps = np.where(is_level & (widths[:-1] > 0), (start[1:] - stop[:-1]) / em, np.nan)
        self._unparted = np.diff(self._places) == 1

    def changes(self) -> dict[int, str]:
        """What to put in place of some of the characters."""
        changes = {
            place: self._text[place] + " " for place in self._places[self._missed()].tolist()
        }
        for k in [*self._false_breaks(), *self._empty_spaces(), *self._spaced_out()]:
            changes |= dict.fromkeys(range(self._places[k] + 1, self._places[k + 1]), "")
        return changes

    def _missed(self) -> NDArray[np.intp]:
        """A gap that is wider than one beside it, so that spaced-out letters stay together."""
        inner = np.where(self._unparted, np.maximum(self._gaps, 0), np.nan)
        beside = np.fmin(np.append(np.nan, inner[:-1]), np.append(inner[1:], np.nan))
        letters, digits = self._letters, self._digits
        ends_word = (letters | digits | self._stops)[:-1] & letters[1:] | letters[:-1] & digits[1:]
        return np.flatnonzero(ends_word & (inner - beside > _LEAST_SPACE))

    def _false_breaks(self) -> list[int]:
        in_word = self._letters[:-1] & self._letters[1:] & (np.abs(self._gaps) < _TOUCHING)
        found = np.flatnonzero(in_word & ~self._unparted).tolist()
        return [k for k in found if self._text[self._places[k] + 1] == "\r"]

    def _empty_spaces(self) -> list[int]:
        """Some programs kern a word by drawing, after each letter, a space that takes no room."""
        empty = ~self._unparted & (np.abs(self._gaps) < 2 * _TOUCHING)
        if not empty.any():
            return []
        signs = self._letters | self._digits
        in_word = np.pad(self._unparted & signs[:-1] & signs[1:], 1)
        empty = np.pad(empty & ~in_word[:-2] & ~in_word[2:] & (signs[:-1] | signs[1:]), 1)
        rows = np.flatnonzero(empty[1:-1] & (empty[:-2] | empty[2:])).tolist()
        return [k for k in rows if not self._is_guessed(self._places[k] + 1)]

    def _spaced_out(self) -> list[int]:
        """The narrowest gaps of a row of single letters, if it also has the wider ones of words."""
        narrow = []
        for found in _SPACED_OUT.finditer(self._text):
            first, last = np.searchsorted(self._places, (found.start() - 1, found.end() - 1))
            gaps = self._gaps[first:last]
            usual = np.sort(gaps)[gaps.size // 2]
            if usual < _LEAST_USUAL_SPACE or (usual < 0.4 and gaps.max() > 1.8 * usual):
                close = first + np.flatnonzero(gaps < usual + _LEAST_SPACE)
                narrow += [k for k in close.tolist() if self._is_guessed(self._places[k] + 1)]
        return narrow

    def _is_guessed(self, place: int) -> bool:
        index = pdfium.FPDFText_GetCharIndexFromTextIndex(self._page, int(place))
        return pdfium.FPDFText_IsGenerated(self._page, index) == 1
