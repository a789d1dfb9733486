"""Rejoining the words of a plain text that keeps a printed page's lines, as OCR output does."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from lexiscope.formats.markup.hyphenation import HYPHEN, rejoined

_SIGNS = "-\u00ad\u2010¬⸗"
_BREAK = re.compile(rf"(?<=[^\W\d_])[{_SIGNS}] ?(\r?\n)[ \t]*([^\W\d_]\S*)(?: *\r?\n| +)?")
# Quick to search for, as it starts with the line's end. A sign's last byte stands for the sign.
_LIKE_A_BREAK = re.compile(
    rb"\n(?:%s)[ \t]*[a-z\xc3-\xd5]"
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
    on_change()
    window = bytearray(first)
    for chunk in chunks:
        window += chunk
        if inside := _INSIDE_A_LINE.search(window, max(_WINDOW, len(window) - len(chunk))):
            yield _rejoined(window[: (end := inside.end())])
            window = window[end:]
    yield _rejoined(window)


def _rejoined(data: bytearray) -> bytes:
    # The line's end moves behind the word, since the length of a line tells where sentences end.
    return rejoined(_BREAK.sub(rf"{HYPHEN}\2\1", data.decode())).encode()
