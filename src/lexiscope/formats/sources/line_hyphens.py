"""Rejoining the words of a plain text that keeps a printed page's lines, as OCR output does."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from lexiscope.formats.markup.hyphenation import HYPHEN, rejoined

_SIGNS = "-\u00ad\u2010¬⸗"
_WORD = re.compile(r"\w+(?:-\w+)*")
_BREAK = re.compile(rf"[{_SIGNS}](?<=[^\W\d_].) ?(\r?\n)[ \t]*([^\W\d_]\S*)(?: *\r?\n| +)?")
# Quick to search for, as it starts with the line's end. A sign's last byte stands for the sign.
_LIKE_A_BREAK = re.compile(
    rb"\n(?<![a-z.\n]\n)(?:%s)[ \t]*[a-z\xc3-\xd5]"
    % b"|".join(
        rb"(?<=(?:[a-z\x80-\xbf]-|\xc2[\xac\xad]|\x80\x90|\xb8\x97)%s\n)" % space
        for space in (b"", b"\r", b" ", b" \r")
    )
)
_INSIDE_A_LINE = re.compile(rb" \S+ (?=\S)")
_WINDOW = 1 << 21
_LEAST_BREAKS = 3
"""In the first chunk. With fewer, the text shows too little of what its hyphens mean."""


def with_words_rejoined(chunks: Iterator[bytes], on_change: Callable[[], None]) -> Iterator[bytes]:
    first = next(chunks, b"")
    if len(_LIKE_A_BREAK.findall(first)) < _LEAST_BREAKS:
        yield from chain([first], chunks)
        return
    window = bytearray(first)
    for chunk in chunks:
        window += chunk
        if inside := _INSIDE_A_LINE.search(window, max(_WINDOW, len(window) - len(chunk))):
            yield _rejoined(window[: (end := inside.end())], on_change)
            window = window[end:]
    yield _rejoined(window, on_change)


def _rejoined(data: bytearray, on_change: Callable[[], None]) -> bytes:
    """A typist's hyphen may be a dash or a word broken off, so the text must show that it is a
    printer's: by having many of the broken words whole. If not, only such words are joined."""
    text = data.decode()
    words = set(_WORD.findall(" ".join(set(text.split())).lower()))

    def is_known(found: re.Match[str], hyphen: str = "") -> bool:
        left = _WORD.findall(text, max(found.start() - 60, 0), found.start())[-1]
        return (left + hyphen + _WORD.findall(found[2])[0]).lower() in words

    breaks = list(_BREAK.finditer(text))
    is_printed = sum(map(is_known, breaks)) >= max(_LEAST_BREAKS, len(breaks) / 3)

    def marked(found: re.Match[str]) -> str:
        if not (is_printed or is_known(found) or is_known(found, "-")):
            return found[0]
        # The line's end moves behind the word, as a line's length tells where sentences end.
        return HYPHEN + found[2] + found[1]

    if (changed := _BREAK.sub(marked, text)) != text:
        on_change()
    return rejoined(changed).encode()
