"""What a format of text provides, and the pipeline that runs any of them on threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.builder import CodedBlock, Column, CorpusBuilder
from lexiscope.corpus.fields import SPEAKER
from lexiscope.errors import InputError
from lexiscope.formats.blocks.pieces import FindCut, Piece, count_lines
from lexiscope.runtime.arrays import Ids, Integers, Mask, containing
from lexiscope.runtime.threads import stream
from lexiscope.text.blocks import BLOCK_BYTES, TextBlock
from lexiscope.text.interning import Interner


@dataclass(frozen=True)
class TextFormat:
    name: str
    code: Callable[[TextBlock], CodedBlock]
    find_cut: FindCut
    compose: bool = True
    """Whether tokens are put in NFC."""


class Malformed(Exception):
    """Raised by a format's `code`, which knows the byte but not the file or the line."""

    def __init__(self, offset: int, cause: str) -> None:
        self.offset, self.cause = int(offset), cause


def interned(block: TextBlock, starts: Integers, stops: Integers, share: int = 6) -> Column:
    """The values of some spans of a block, of which about one in `share` is expected to be new."""
    types = Interner(expected=starts.size // share)
    return Column(
        types.add(block.data, np.ascontiguousarray(starts), np.ascontiguousarray(stops)), types
    )


def respelt(column: Column, sign: bytes, respell: Callable[[str], str]) -> Column:
    """A column with its escapes undone, if any of its values has the `sign` of one."""
    types = column.types
    if sign not in types.text[: types.offsets[types.size]].tobytes():
        return column
    return listed_column(list(map(respell, types.string_list())), column.ids)


def listed_column(values: Sequence[str], ids: Integers) -> Column:
    """The column that has `values[id]` for each id. Values may repeat."""
    types = Interner(expected=len(values))
    new_id: Ids = types.add_strings(values)
    return Column(new_id.take(ids), types)


class Batch(NamedTuple):
    text_format: TextFormat
    block: TextBlock
    opens_document: Mask
    origin: Callable[[int], tuple[str, int]]
    """The file and the first line of each piece."""
    speakers: Sequence[str] = ()


def batches(items: Iterable[tuple[TextFormat, Piece] | Batch]) -> Iterator[Batch]:
    """Pieces gathered into blocks, so that short documents share the cost of a block."""
    gathered: list[Piece] = []
    size, current = 0, None
    for item in items:
        if current and (
            isinstance(item, Batch) or item[0] is not current or size >= BLOCK_BYTES // 2
        ):
            yield _batch(current, gathered)
            gathered, size, current = [], 0, None
        if isinstance(item, Batch):
            yield item
        else:
            current, piece = item
            gathered.append(piece)
            size += len(piece.text) + 16
    if current:
        yield _batch(current, gathered)


def _batch(text_format: TextFormat, pieces: list[Piece]) -> Batch:
    origins = [(piece.label, piece.line) for piece in pieces]
    opens = np.array([piece.opens_document for piece in pieces], dtype=np.bool_)
    speakers = [piece.speaker or "_" for piece in pieces] if any(p.speaker for p in pieces) else []
    block = TextBlock.of([piece.text for piece in pieces])
    return Batch(text_format, block, opens, origins.__getitem__, speakers)


def _stop(_label: str, error: InputError) -> None:
    raise error


def build(
    source: Iterable[Batch], on_fault: Callable[[str, InputError], None] = _stop
) -> CorpusBuilder:
    """Tokenise the batches and gather their ids. `on_fault` gets each bad piece's file and
    error."""
    builder = CorpusBuilder()
    for batch, coded, faults in stream(_code, source):
        for fault in faults:
            on_fault(*fault)
        builder.add(coded, batch.opens_document, compose=batch.text_format.compose)
    return builder


def _code(batch: Batch) -> tuple[Batch, CodedBlock, list[tuple[str, InputError]]]:
    block, faults = batch.block, []
    while True:
        try:
            coded = batch.text_format.code(block)
            break
        except Malformed as error:  # blank the piece, so that the others are not lost with it
            piece = int(containing(block.starts, np.array(error.offset)))
            (label, line), start = batch.origin(piece), block.starts[piece]
            line += count_lines(block.data[start : error.offset].tobytes())
            faults.append((label, InputError(f"{label}, line {line:,}: {error.cause}")))
            block.data[start : block.stops[piece]] = ord("\n")
    if batch.speakers:
        size = coded.spacing.ids.size
        edges = np.append(np.append(coded.sentence_starts, size)[coded.piece_sentences], size)
        speakers = listed_column(
            batch.speakers, np.repeat(np.arange(edges.size - 1), np.diff(edges))
        )
        coded = coded._replace(layers={**coded.layers, SPEAKER: speakers})
    return batch, coded, faults
