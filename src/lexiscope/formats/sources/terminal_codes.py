"""Leaving out what only a terminal acts on: colour codes, and letters struck over others."""

import re
from collections.abc import Callable, Iterator

import polars as pl

_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])"  # ECMA-48
_STRUCK_OVER = rb"(?:[ -~]|[\xc2-\xf4][\x80-\xbf]+)\x08"  # a manual page's bold and underlining
_CODE = re.compile(_ESCAPE.encode() + b"|" + _STRUCK_OVER)
_LONGEST = 1 << 12


def without_escapes(texts: pl.Series, on_removal: Callable[[], None]) -> pl.Series:
    if not texts.str.contains("\x1b", literal=True).any():
        return texts
    on_removal()
    return texts.str.replace_all(_ESCAPE, "")


def without_terminal_codes(
    chunks: Iterator[bytes], on_removal: Callable[[], None]
) -> Iterator[bytes]:
    held, removed = b"", 0
    for chunk in chunks:
        text, held = held + chunk, b""
        if b"\x1b" in text or b"\x08" in text:
            # No code runs over the end of a line, so the last line waits for the rest of itself.
            if (end := text.rfind(b"\n") + 1) > len(text) - _LONGEST:
                text, held = text[:end], text[end:]
            text, count = _CODE.subn(b"", text)
            removed += count
        yield text
    text, count = _CODE.subn(b"", held)
    yield text
    if removed + count:
        on_removal()
