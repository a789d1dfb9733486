"""The `tagged` format: a sentence a line, of `word/TAG` or `word_TAG` tokens."""

import numpy as np

from lexiscope.corpus.builder import CodedBlock
from lexiscope.formats.format import Malformed, TextFormat, interned
from lexiscope.formats.pieces import line_cut
from lexiscope.formats.tokens import line_spacing, split_lines
from lexiscope.runtime.arrays import Bytes, Ids, Positions
from lexiscope.runtime.kernels import helper, i64, kernel
from lexiscope.text.blocks import TextBlock

_SLASH, _UNDERSCORE = b"/_"


@helper
def _split_line(
    data: Bytes, starts: Ids, stops: Ids, first: int, last: int, separator: int, places: Ids
) -> int:
    """Find the last separator inside each token. Gives the first token without one, or `last`."""
    for k in range(first, last):
        at = stops[k] - 2
        while at > starts[k] and data[at] != separator:
            at -= 1
        if at <= starts[k]:
            return k
        places[k] = at
    return last


@kernel
def _find_separators(data: Bytes, starts: Ids, stops: Ids, lines: Positions, places: Ids) -> int:
    """Fill in `places`. Gives the first token that has no tag, or -1."""
    for line in range(lines.size - 1):
        first, last = lines[line], lines[line + 1]
        reached = _split_line(data, starts, stops, first, last, i64(_SLASH), places)
        if reached < last:
            other = _split_line(data, starts, stops, first, last, i64(_UNDERSCORE), places)
            if other < last:
                return max(reached, other)
    return -1


def _code(block: TextBlock) -> CodedBlock:
    (starts, stops), line_starts, piece_lines = split_lines(block)
    lines = np.append(line_starts, starts.size)
    places = np.empty_like(starts)
    if (bad := _find_separators(block.data, starts, stops, lines, places)) >= 0:
        token = block.decode(starts[bad], stops[bad])[:40]
        raise Malformed(int(starts[bad]), f"{token!r} has no tag; tokens must be word/TAG")
    filled = np.flatnonzero(np.diff(lines))
    layers = {"word": interned(block, starts, places), "xpos": interned(block, places + 1, stops)}
    spacing = line_spacing(starts.size, lines[filled])
    return CodedBlock(layers, spacing, lines[filled], np.searchsorted(filled, piece_lines))


def _objection(start: bytes) -> str | None:
    tokens = start[:2000].split()
    tagged = sum(b"/" in token or b"_" in token for token in tokens)
    return "not word/TAG text" if 2 * tagged < len(tokens) else None


def tagged_format() -> TextFormat:
    return TextFormat(_code, line_cut, objection=_objection)
