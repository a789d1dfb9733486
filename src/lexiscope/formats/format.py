"""What a format of text provides, and the pipeline that runs any of them on threads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.builder import CodedBlock, Column, CorpusBuilder
from lexiscope.errors import InputError
from lexiscope.formats.pieces import FindCut, Piece, count_lines
from lexiscope.runtime.arrays import Ids, Mask, containing
from lexiscope.runtime.threads import stream
from lexiscope.text.blocks import BLOCK_BYTES, TextBlock
from lexiscope.text.interning import Interner


@dataclass(frozen=True)
class TextFormat:
    code: Callable[[TextBlock], CodedBlock]
    find_cut: FindCut
    compose: bool = True
    """Whether tokens are put in NFC."""
    concurrent: bool = True
    """Whether `code` may run on several threads at once."""
    objection: Callable[[bytes], str | None] = lambda _: None
    """Why a file that starts like this is plainly not in the format, if it is not."""


class Malformed(Exception):
    """Raised by a format's `code`, which knows the byte but not the file or the line."""

    def __init__(self, offset: int, cause: str) -> None:
        self.offset, self.cause = offset, cause


def interned(block: TextBlock, starts: Ids, stops: Ids) -> Column:
    """The values of some spans of a block."""
    types = Interner(expected=starts.size // 6)
    return Column(types.add(block.data, starts, stops), types)


class Batch(NamedTuple):
    block: TextBlock
    opens_document: Mask
    origin: Callable[[int], tuple[str, int]]
    """The file and the first line of each piece."""


def batches(pieces: Iterable[Piece]) -> Iterator[Batch]:
    """Pieces gathered into blocks, so that short documents share the cost of a block."""
    gathered: list[Piece] = []
    size = 0
    for piece in pieces:
        gathered.append(piece)
        size += len(piece.text) + 16
        if size >= BLOCK_BYTES // 2:
            yield _batch(gathered)
            gathered, size = [], 0
    if gathered:
        yield _batch(gathered)


def _batch(pieces: list[Piece]) -> Batch:
    origins = [(piece.label, piece.line) for piece in pieces]
    opens = np.array([piece.opens_document for piece in pieces], dtype=np.bool_)
    return Batch(TextBlock.of([piece.text for piece in pieces]), opens, origins.__getitem__)


def build(source: Iterable[Batch], text_format: TextFormat) -> CorpusBuilder:
    """Tokenise the batches and gather their ids."""

    def code(batch: Batch) -> tuple[CodedBlock, Mask]:
        try:
            return text_format.code(batch.block), batch.opens_document
        except Malformed as error:
            piece = int(containing(batch.block.starts, np.array(error.offset)))
            label, line = batch.origin(piece)
            line += count_lines(
                batch.block.data[batch.block.starts[piece] : error.offset].tobytes()
            )
            raise InputError(f"{label}, line {line:,}: {error.cause}") from None

    builder = CorpusBuilder()
    for coded in stream(code, source) if text_format.concurrent else map(code, source):
        builder.add(*coded)
    return builder
