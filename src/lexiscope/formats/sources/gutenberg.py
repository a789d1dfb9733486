"""Leaving out Project Gutenberg's header, credits and licence, in a stream of any length."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

_REACH = 1 << 16
"""No header or licence is longer than this."""
_NAME = re.compile(rb"Project Gutenberg|PROJECT GUTENBERG")
_EOL = rb"(?:\r\n|\n|\r(?!\n))"
_LINE_START = rb"(?<![^\r\n])"
_PARAGRAPH_REST = rb"[^\r\n]*(?:%s[ \t]*[^\s][^\r\n]*){0,8}" % _EOL
_MARKER = re.compile(
    rb"\*\*\* ?(?:(?P<start>START)|END) OF TH(?:IS|E) (?:COPYRIGHTED )?PROJECT GUTENBERG"
    rb"(?:[^*]{0,300}\*\*\*|[^\r\n]*)|\*(?P<old>END)[* ]THE SMALL PRINT![^\r\n]*"
)
_HEADER = re.compile(
    _LINE_START + rb"(?:\xef\xbb\xbf)?[ \t*]*(?:The |This is the )?Project Gutenberg"
    rb"(?: e-?(?:book|text)|'s|\xe2\x80\x99s)",
    re.IGNORECASE,
)
_CREDITS = re.compile(
    rb"\s*(?:Produced by|Transcribed (?:by|from)|(?:This )?e-?text (?:was )?(?:prepared|produced))"
    # A paragraph that runs on is the book itself, with no blank line before it.
    rb"(?:(?>%s)(?=%s[ \t]*(?:%s|\Z))|[^\r\n]*)" % (_PARAGRAPH_REST, _EOL, _EOL),
    re.IGNORECASE,
)
_LAST_WORDS = re.compile(
    _LINE_START + rb"End of (?:the |this )?Project Gutenberg" + _PARAGRAPH_REST + rb"\s*\Z",
    re.IGNORECASE,
)
_LICENCE_END = re.compile(rb"hear\s+about\s+new\s+eBooks\.")
_LICENCE_PARAGRAPH = re.compile(rb"gutenberg" + _PARAGRAPH_REST, re.IGNORECASE)


def without_boilerplate(chunks: Iterator[bytes], on_removal: Callable[[], None]) -> Iterator[bytes]:
    """The chunks less every header and licence; several books may follow one another."""
    buffer = next(chunks, b"")
    if not _NAME.search(buffer, 0, _REACH):
        yield from chain([buffer], chunks)
        return
    removed = False
    for chunk in chain(chunks, [None]):
        buffer += chunk or b""
        # A marker near the buffer's end waits until all that belongs to it has come.
        settled = len(buffer) if chunk is None else len(buffer) - _REACH
        while (marker := _MARKER.search(buffer)) and marker.start() < settled:
            is_header = marker["start"] or marker["old"]
            start, stop = (_header if is_header else _footer)(buffer, marker)
            yield buffer[:start]
            buffer, settled, removed = buffer[stop:], settled - stop, True
        kept = len(buffer) if chunk is None else max(settled - _REACH, 0)
        yield buffer[:kept]
        buffer = buffer[kept:]
    if removed:
        on_removal()


def _header(text: bytes, marker: re.Match[bytes]) -> tuple[int, int]:
    title = _HEADER.search(text, max(marker.start() - _REACH, 0), marker.start())
    credits = _CREDITS.match(text, marker.end())
    return (title or marker).start(), (credits or marker).end()


def _footer(text: bytes, marker: re.Match[bytes]) -> tuple[int, int]:
    last_words = _LAST_WORDS.search(text, max(marker.start() - 1000, 0), marker.start())
    limit = marker.end() + _REACH
    if next_book := _MARKER.search(text, marker.end(), limit):
        limit = next_book.start()
    end = _LICENCE_END.search(text, marker.end(), limit)
    if end is None:
        *_, end = marker, *_LICENCE_PARAGRAPH.finditer(text, marker.end(), limit)
    return (last_words or marker).start(), end.end()
