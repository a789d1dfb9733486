"""JSON Lines, a piece at a time, with errors that name their line.

Polars parses a piece whose shape has been checked. Python's slower parser takes any other, since it
can say which line is at fault, and does not mind half a surrogate pair.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.blocks.pieces import Piece
from lexiscope.runtime.arrays import Bytes
from lexiscope.runtime.kernels import inline, kernel, load_word, trailing_zeros
from lexiscope.runtime.strings import cut_text

_SAFE_DEPTH = 60
_QUOTE, _BACKSLASH, _NEWLINE, _SPACE, _OPEN, _CLOSE, _SMALL_U, _SMALL_D, _SMALL_C, _EIGHT = (
    b'"\\\n {}udc8'
)
_ONES, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


@inline
def _until_special(data: Bytes, at: int) -> int:
    """How many of the next eight bytes come before a quote, a backslash or a control character."""
    word = load_word(data, at)
    quotes, backslashes = word ^ _ONES * np.uint64(_QUOTE), word ^ _ONES * np.uint64(_BACKSLASH)
    found = (quotes - _ONES) & ~quotes | (backslashes - _ONES) & ~backslashes
    return trailing_zeros((found | (word - _ONES * np.uint64(_SPACE)) & ~word) & _HIGH_BITS) >> 3


@inline
def _surrogate(data: Bytes, at: int) -> int:
    """1 if the escape here is the first half of a pair, 2 if the second, and otherwise 0."""
    if data[at] != _BACKSLASH or data[at + 1] != _SMALL_U or data[at + 2] | 0x20 != _SMALL_D:
        return 0
    return 0 if data[at + 3] < _EIGHT else 1 if data[at + 3] | 0x20 < _SMALL_C else 2


@kernel
def _is_plain(data: Bytes, size: int) -> bool:
    """Whether each line is blank or one object, not deep, and with whole surrogate pairs."""
    at, depth, done = 0, 0, False
    while at < size:
        byte = data[at]
        at += 1
        if byte == _NEWLINE:
            if depth:
                return False
            done = False
        elif depth == 0 and byte > _SPACE and (done or byte != _OPEN):
            return False
        elif byte == _QUOTE:
            while data[at] != _QUOTE:
                if data[at] == _BACKSLASH:
                    half = _surrogate(data, at)
                    if half == 2 or (half == 1 and _surrogate(data, at + 6) != 2):
                        return False
                    at += 8 if half else 2
                elif data[at] < _SPACE:
                    return False
                at += _until_special(data, at)
            at += 1
        elif byte | 0x20 in (_OPEN, _CLOSE):
            depth, done = depth + (1 if byte | 0x20 == _OPEN else -1), True
            if depth > _SAFE_DEPTH:
                return False
    return depth == 0


def _parsed(piece: Piece, **options: Any) -> pl.DataFrame | None:
    padded = np.frombuffer(b"".join([piece.text, b"\n" * 32]), np.uint8)
    if b"{" in piece.text and _is_plain(padded, len(piece.text)):
        try:
            return pl.read_ndjson(bytes(piece.text), **options)
        except pl.exceptions.PolarsError:
            pass
    return None


def json_lines_table(piece: Piece) -> pl.DataFrame:
    """All the fields of a piece's records."""
    table = _parsed(piece, infer_schema_length=None)
    return json_table(list(Records.of(piece).objects()), piece.label) if table is None else table


def lines_of(piece: Piece) -> pl.Series:
    """The lines of a piece, each with its line end."""
    data = np.frombuffer(piece.text, np.uint8)
    ends = np.flatnonzero(data == (ord("\n") if b"\n" in piece.text else ord("\r"))) + 1
    if data.size > (ends[-1] if ends.size else 0):
        ends = np.append(ends, data.size)
    return cut_text(bytes(piece.text), np.append(0, ends))


class Records(NamedTuple):
    """The lines of a piece that are not blank."""

    piece: Piece
    lines: pl.Series
    numbers: pl.Series

    @classmethod
    def of(cls, piece: Piece) -> "Records":
        lines = lines_of(piece).str.strip_chars(" \t\r\n")
        filled = (lines != "").arg_true()
        return cls(piece, lines.gather(filled), filled.cast(pl.Int64) + piece.line)

    def objects(self, which: pl.Series | None = None) -> Iterator[dict[str, Any]]:
        """The records, or some of them, one by one."""
        chosen = (a if which is None else a.filter(which) for a in (self.numbers, self.lines))
        for number, line in zip(*chosen, strict=True):
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is nested too deeply")
                raise self._error(number, f"not valid JSON ({cause})") from None
            if not isinstance(record, dict):
                raise self._error(number, "a record must be a JSON object")
            yield record

    def strings(self, field: str) -> pl.Series:
        """One field of each record, which must be text if it is there."""
        table = _parsed(self.piece, schema={field: pl.String})
        if table is not None and table.height == self.lines.len():
            texts = table.to_series()
            if not texts.str.contains(r'^(\{"|\[["{])').any():  # Polars turns any value into text
                return texts
        values = []
        for number, record in zip(self.numbers, self.objects(), strict=True):
            if not isinstance(value := record.get(field), str | None):
                raise self._error(number, f"{field!r} is not text")
            values.append(value and well_formed(value))
        return pl.Series(values, dtype=pl.String)

    def _error(self, number: int, cause: str) -> InputError:
        return InputError(f"{self.piece.label}, line {number:,}: {cause}")


def json_table(records: list[dict[str, Any]], label: str) -> pl.DataFrame:
    """Records of any shapes as a table. A field with values of several kinds becomes text."""
    try:
        flat = [dict(_flat(record)) for record in records]
    except RecursionError:
        raise InputError(f"cannot read {label}: it is nested too deeply") from None
    columns = {}
    for name in dict.fromkeys(name for record in flat for name in record):
        values = [record.get(name) for record in flat]
        if {type(value) for value in values} - {type(None)} in ({bool}, {float}, {int, float}):
            columns[name] = pl.Series(values, strict=False)
        else:  # whole numbers too, which may be too long for a column; typing brings them back
            texts = (
                v if isinstance(v, str | None) else json.dumps(v, ensure_ascii=False)
                for v in values
            )
            columns[name] = pl.Series(
                [text and well_formed(text) for text in texts], dtype=pl.String
            )
    return pl.DataFrame(columns)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield well_formed(prefix + name), value


def well_formed(text: str) -> str:
    """Text with U+FFFD for each half of a surrogate pair, as text cut from the web often has."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
