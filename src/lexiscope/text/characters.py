"""The class of every Unicode character, as far as tokens and sentences care."""

from functools import cache

import numpy as np
import regex

from lexiscope.runtime.arrays import Bytes
from lexiscope.runtime.kernels import i64, inline

# The first four start a word, and the first five go on with one.
LOWER, UPPER, CASELESS, DIGIT, MARK = range(5)
INVISIBLE, SPACE, UNSPACED, EMOJI, FLAG = range(5, 10)
PERIOD, EXCLAMATION, FULL_STOP, ELLIPSIS, PAUSE, DASH = range(10, 16)
HYPHEN, APOSTROPHE, QUOTE, OPENING_QUOTE, OPENING, CLOSING, SYMBOL = range(16, 23)

# The first pattern that fits a character decides.
_PATTERNS = {
    SPACE: r"[\p{White_Space}\p{Cc}\u200b\u1361]",
    MARK: r"[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]",
    INVISIBLE: r"\p{Cf}",
    FLAG: r"\p{Regional_Indicator}",
    EXCLAMATION: r"[!?‼⁇⁈⁉‽\u037e؟]",
    EMOJI: r"\p{Extended_Pictographic}",
    UNSPACED: r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ーｰﾞﾟ〆]&&[\p{L}\p{Nl}]]",
    UPPER: r"[\p{Lu}\p{Lt}]",
    LOWER: r"[\p{Ll}--\p{Georgian}]",  # Georgian starts its sentences with these
    CASELESS: r"\p{L}",
    DIGIT: r"\p{N}",
    PERIOD: r"\.",
    FULL_STOP: r"[\p{Sentence_Terminal}།༎]",
    ELLIPSIS: "…",
    PAUSE: "[,;:،؛、，；：·\u0387]",
    HYPHEN: "[-‐‑]",
    DASH: r"\p{Pd}",
    APOSTROPHE: "['’]",
    OPENING_QUOTE: r"[\p{Pi}`„‚¿¡]",
    QUOTE: r'[\p{Pf}"_*＂]',
    OPENING: r"\p{Ps}",
    CLOSING: r"\p{Pe}",
}
_ASSIGNED = ((0, 0xD800), (0xE000, 0x20000), (0xE0000, 0xE01F0))
_IDEOGRAPH_PLANES = slice(0x20000, 0x40000)


@cache
def character_classes() -> Bytes:
    """A class for each value that four bytes of UTF-8 can spell."""
    table = np.full(1 << 21, SYMBOL, dtype=np.uint8)
    table[_IDEOGRAPH_PLANES] = UNSPACED
    for first, last in _ASSIGNED:
        characters = np.arange(first, last, dtype="<u4").tobytes().decode("utf-32-le")
        for kind, pattern in reversed(_PATTERNS.items()):
            for run in regex.finditer(f"(?V1){pattern}+", characters):
                table[first + run.start() : first + run.end()] = kind
    return table


@inline
def character_at(data: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts at a byte of valid UTF-8, and its length in bytes."""
    lead = i64(data[at])
    if lead < 0x80:
        return lead, 1
    second = i64(data[at + 1] & 0x3F)
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    third = i64(data[at + 2] & 0x3F)
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, 3
    return (lead & 0x07) << 18 | second << 12 | third << 6 | data[at + 3] & 0x3F, 4


@inline
def class_at(data: Bytes, at: int, classes: Bytes) -> tuple[int, int]:
    """The class of the character that starts at a byte, and its length in bytes."""
    point, width = character_at(data, at)
    return i64(classes[point]), width


@inline
def previous_start(data: Bytes, at: int) -> int:
    """Where the character before this byte starts."""
    at -= 1
    while data[at] & 0xC0 == 0x80:
        at -= 1
    return at
