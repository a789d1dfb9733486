"""A stream of text cut into pieces that can be tokenised apart, and into documents."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.text.blocks import BLOCK_BYTES
from lexiscope.text.expressions import Expression

MAX_UNBROKEN_BYTES = 1 << 30

type FindCut = Callable[[bytearray, int, int], int | None]
"""Gives a place to cut between two offsets of a buffer, if there is one."""


class Piece(NamedTuple):
    text: bytes | bytearray
    label: str
    """The file that it comes from, for messages."""
    line: int
    """The line of that file on which it starts."""
    opens_document: bool
    speaker: str | None = None


def count_lines(text: bytes | bytearray) -> int:
    """The line ends in a text, whether they are LF, CRLF or CR."""
    data = np.frombuffer(text, np.uint8)
    return int(np.count_nonzero(data == ord("\n")) or np.count_nonzero(data == ord("\r")))


def cut(chunks: Iterable[bytes], find_cut: FindCut, label: str) -> Iterator[Piece]:
    """One document as pieces of about a block. The cuts do not depend on how it was chunked."""
    buffer, line, first, limit = bytearray(), 1, True, BLOCK_BYTES
    for chunk in chunks:
        buffer += chunk
        while len(buffer) > limit:
            place = find_cut(buffer, limit - BLOCK_BYTES // 2, limit)
            if place is not None:
                text = buffer[:place]
                del buffer[:place]
                yield Piece(text, label, line, first)
                line, first, limit = line + count_lines(text), False, BLOCK_BYTES
            elif (limit := limit + BLOCK_BYTES // 2) > MAX_UNBROKEN_BYTES:
                raise InputError(f"cannot read {label}: line {line:,} runs on for over 1 GB")
    yield Piece(buffer, label, line, first)


def line_cut(buffer: bytearray, start: int, stop: int) -> int | None:
    """The start of the last line."""
    place = buffer.rfind(b"\n", start, stop)
    if place < 0:
        place = buffer.rfind(b"\r", start, stop - 1)
    return place + 1 if place >= 0 else None


def split_at(pieces: Iterable[Piece], pattern: Expression) -> Iterator[tuple[Piece, str | None]]:
    """The pieces of a file, opening a document at each matching line; each with that line.

    What comes before the first match is a document too, unless it is blank.
    """
    started = False
    for piece in pieces:
        lines = piece.text.splitlines(keepends=True)
        bare = b"\n".join(piece.text.splitlines()).decode().split("\n")
        is_match = pattern.matches(pl.Series(bare[: len(lines)], dtype=pl.String))
        matches = np.flatnonzero(is_match).tolist()
        edges = [*matches, len(lines)]
        before = b"".join(lines[: edges[0]])
        if before if started else before.strip():
            yield piece._replace(text=before, opens_document=not started), None
            started = True
        for first, last in zip(matches, edges[1:], strict=True):
            text = b"".join(lines[first:last])
            yield (
                Piece(text, piece.label, piece.line + first, True, piece.speaker),
                bare[first].strip(),
            )
            started = True
