"""The `text` format: running text, which we cut into tokens and sentences."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from lexiscope.corpus.builder import CodedBlock, Column
from lexiscope.formats.blocks.building import TextFormat, interned
from lexiscope.formats.sources.line_hyphens import with_words_rejoined
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.runtime.arrays import Bytes, Ids, Positions
from lexiscope.runtime.kernels import kernel
from lexiscope.text.blocks import TextBlock, TokenSpans
from lexiscope.text.interning import Interner
from lexiscope.text.scanner import scan
from lexiscope.text.sentences import sentence_starts

# A cut ends a sentence, so the places where one surely ends come first. The cut goes
# at the end of the match, but before any white space: that belongs to the next token.
_CUTS = [
    re.compile(pattern)
    for pattern in (
        rb"\n(?=[ \t]*[\r\n])",
        rb"\r(?=[ \t]*\r)",
        rb"\.(?<=[a-z\x80-\xbf]{7}\.)(?=\s+[A-Z\xc3-\xed])",
        rb"\xe3\x80\x82(?=[\xe4-\xe9\s])",
        rb"[\r\n]",
        rb"[ \t]",
        rb"\xef\xbc\x8c|\xe3\x80\x81",
    )
]
_NEAR = 1 << 13
_SPACE = ord(" ")


def _find_cut(buffer: bytearray, start: int, stop: int) -> int | None:
    for pattern in _CUTS:
        for first in (stop - _NEAR, stop - 8 * _NEAR):
            if found := pattern.search(buffer, max(first, start), stop):
                return start + len(buffer[start : found.end()].rstrip())
    return None


@kernel
def _sift_gaps(data: Bytes, starts: Ids, stops: Ids, ids: Ids, unusual: Ids) -> int:
    """Give no gap the id 0 and one space the id 1, and list the rest, which are few."""
    count = 0
    for k in range(stops.size):
        ids[k] = stops[k] - starts[k]
        unusual[count] = k
        count += (ids[k] > 1) | (ids[k] == 1) & (data[np.uint32(starts[k])] != _SPACE)
    return count


def _spacing(block: TextBlock, spans: TokenSpans, piece_starts: Positions) -> Column:
    starts, ids, unusual = np.empty((3, spans.starts.size + 1), dtype=np.int32)
    starts[1:] = spans.stops
    starts[piece_starts] = block.starts  # of several empty pieces in a row, the last stays
    unusual = unusual[: _sift_gaps(block.data, starts, spans.starts, ids, unusual)]
    gaps = Interner.of(["", " "])
    ids[unusual] = gaps.add(block.data, starts.take(unusual), spans.starts.take(unusual))
    return Column(ids[:-1], gaps)


def _code(find_tokens: Callable[[TextBlock], TokenSpans], block: TextBlock) -> CodedBlock:
    spans = find_tokens(block)
    piece_starts = np.searchsorted(spans.starts, block.starts.astype(np.int32))
    words, spacing = interned(block, *spans), _spacing(block, spans, piece_starts)
    sentences = sentence_starts(block, spans, words, spacing, piece_starts)
    return CodedBlock({"word": words}, spacing, sentences, np.searchsorted(sentences, piece_starts))


def plain_format(find_tokens: Callable[[TextBlock], TokenSpans]) -> TextFormat:
    return TextFormat("text", partial(_code, find_tokens), _find_cut)


PLAIN = plain_format(scan)


def read_text(file: Opened) -> Iterator[Document]:
    chunks = file.chunks()
    if file.options.text_format.name == "text":
        note = "Rejoined the words that are hyphenated at the ends of lines in {}"
        chunks = with_words_rejoined(chunks, lambda: file.note(note, minor=True))
    yield Document(chunks)
