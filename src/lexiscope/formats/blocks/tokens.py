"""The `tokens` format: a sentence a line, split at ASCII spaces and tabs, nothing changed."""

from typing import NamedTuple

import numpy as np

from lexiscope.corpus.builder import CodedBlock, Column
from lexiscope.formats.blocks.building import TextFormat, interned
from lexiscope.formats.blocks.pieces import line_cut
from lexiscope.runtime.arrays import Bytes, Ids, Positions
from lexiscope.runtime.kernels import inline, kernel, load_word, trailing_zeros
from lexiscope.text.blocks import TextBlock, TokenSpans
from lexiscope.text.interning import Interner

_SPACE, _TAB, _NEWLINE, _RETURN = b" \t\n\r"
_ABOVE_SPACE = np.uint64(0x2121212121212121)
_HIGH_BITS = np.uint64(0x8080808080808080)


class Lines(NamedTuple):
    """A block as lines of fields. An empty line is a line too."""

    fields: TokenSpans
    starts: Positions
    """The first field of each line."""
    piece_lines: Positions
    """The first line of each piece."""


@inline
def field_end(data: Bytes, at: int) -> int:
    """The next space, tab or line end, looked for eight bytes at a time."""
    while True:
        word = load_word(data, at)
        run = trailing_zeros((word - _ABOVE_SPACE) & ~word & _HIGH_BITS) >> 3
        at += run
        if run < 8:
            if data[at] in (_SPACE, _NEWLINE, _TAB, _RETURN):
                return at
            at += 1


@kernel
def _split(
    data: Bytes,
    piece_starts: Positions,
    piece_stops: Positions,
    starts: Ids,
    stops: Ids,
    line_starts: Ids,
    piece_lines: Positions,
) -> tuple[int, int]:
    fields, lines = 0, 0
    for piece in range(piece_starts.size):
        piece_lines[piece] = lines
        at, end = piece_starts[piece], piece_stops[piece]
        while at < end:
            line_starts[lines] = fields
            lines += 1
            while True:
                stop = field_end(data, at)
                starts[fields], stops[fields] = at, stop
                fields += stop > at
                at = stop + 1
                if data[stop] in (_NEWLINE, _RETURN):
                    break
            at += data[stop] == _RETURN and data[at] == _NEWLINE
    return fields, lines


def split_lines(block: TextBlock) -> Lines:
    starts, stops, line_starts = np.empty((3, block.data.size), dtype=np.int32)
    piece_lines = np.empty(block.starts.size, dtype=np.int64)
    fields, lines = _split(
        block.data, block.starts, block.stops, starts, stops, line_starts, piece_lines
    )
    spans = TokenSpans(starts[:fields], stops[:fields])
    return Lines(spans, line_starts[:lines].astype(np.int64), piece_lines)


def line_spacing(n_tokens: int, sentence_starts: Positions) -> Column:
    """Spacing for text that has none of its own: a space between tokens, a sentence a line."""
    ids = np.zeros(n_tokens + 1, dtype=np.int32)
    ids[sentence_starts] = 1
    return Column(ids[:-1], Interner.of([" ", "\n"]))


def _code(block: TextBlock) -> CodedBlock:
    lines = split_lines(block)
    words = interned(block, *lines.fields)
    spacing = line_spacing(words.ids.size, lines.starts)
    return CodedBlock({"word": words}, spacing, lines.starts, lines.piece_lines)


TOKENS = TextFormat("tokens", _code, line_cut, compose=False)
