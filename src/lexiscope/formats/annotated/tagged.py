"""The `tagged` format: a sentence a line, of `word/TAG` or `word_TAG` tokens."""

from collections.abc import Iterator

import numpy as np

from lexiscope.corpus.builder import CodedBlock
from lexiscope.formats.annotated.trees import unescaped_slashes
from lexiscope.formats.blocks.building import Malformed, TextFormat, interned
from lexiscope.formats.blocks.pieces import line_cut
from lexiscope.formats.blocks.tokens import line_spacing, split_lines
from lexiscope.formats.sources.decoding import NotText
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.runtime.arrays import Bytes, Ids, Positions, offsets_of
from lexiscope.runtime.kernels import helper, i64, kernel
from lexiscope.text.blocks import TextBlock

_SLASH, _UNDERSCORE, _EQUALS, _LEFT, _RIGHT = b"/_=[]"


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
    # Penn's tagged files have bare chunk brackets, and rules of = between their paragraphs.
    first, lengths = block.data[starts], stops - starts
    is_rule = (first == _EQUALS) & (lengths > 3) & (block.data[stops - 1] == _EQUALS)
    is_token = ~(is_rule | (lengths == 1) & ((first == _LEFT) | (first == _RIGHT)))
    lines = offsets_of(is_token)[np.append(line_starts, starts.size)]
    starts, stops = starts.compress(is_token), stops.compress(is_token)
    places = np.empty_like(starts)
    if (bad := _find_separators(block.data, starts, stops, lines, places)) >= 0:
        token = block.decode(starts[bad], stops[bad])[:40]
        raise Malformed(starts[bad], f"{token!r} has no tag; tokens must be word/TAG")
    filled = np.flatnonzero(np.diff(lines))
    words = unescaped_slashes(interned(block, starts, places))
    layers = {"word": words, "xpos": interned(block, places + 1, stops, 100)}
    spacing = line_spacing(starts.size, lines[filled])
    return CodedBlock(layers, spacing, lines[filled], np.searchsorted(filled, piece_lines))


TAGGED = TextFormat("tagged", _code, line_cut)


def read_tagged(file: Opened) -> Iterator[Document]:
    start = file.start()[:1000]
    if not file.alone and 3 * (start.count(b"/") + start.count(b"_")) < len(start.split()):
        raise NotText(file.label, "not word/TAG text")
    yield Document(file.chunks(), TAGGED)
