"""JSON Lines, a piece at a time, with errors that name their line."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.pieces import Piece
from lexiscope.runtime.strings import cut_text


def lines_of(piece: Piece) -> pl.Series:
    """The lines of a piece, each with its line end."""
    data = np.frombuffer(piece.text, np.uint8)
    ends = np.flatnonzero(data == (ord("\n") if b"\n" in piece.text else ord("\r"))) + 1
    if data.size > (ends[-1] if ends.size else 0):
        ends = np.append(ends, data.size)
    return cut_text(bytes(piece.text), np.append(0, ends))


class Records(NamedTuple):
    """The lines of a piece that are not blank."""

    label: str
    lines: pl.Series
    numbers: pl.Series

    @classmethod
    def of(cls, piece: Piece) -> "Records":
        lines = lines_of(piece).str.strip_chars(" \t\r\n")
        filled = (lines != "").arg_true()
        return cls(piece.label, lines.gather(filled), filled.cast(pl.Int64) + piece.line)

    def objects(self) -> Iterator[dict[str, Any]]:
        """The records one by one, which is slow but can say which is at fault."""
        for number, line in zip(self.numbers, self.lines, strict=True):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is nested too deeply")
                raise InputError(
                    f"{self.label}, line {number:,}: not valid JSON ({cause})"
                ) from None
            if not isinstance(record, dict):
                raise InputError(f"{self.label}, line {number:,}: a record must be a JSON object")
            yield record

    def strings(self, field: str) -> pl.Series:
        """One field of each record, which must be text if it is there."""
        if (self.lines.str.starts_with("{") & self.lines.str.ends_with("}")).all():
            try:
                return (
                    self.lines.str.json_decode(pl.Struct({field: pl.String}))
                    .struct.unnest()
                    .to_series()
                )
            except pl.exceptions.PolarsError:
                pass
        values = []
        for number, record in zip(self.numbers, self.objects(), strict=True):
            if not isinstance(value := record.get(field), str | None):
                raise InputError(f"{self.label}, line {number:,}: {field!r} is not text")
            values.append(value and well_formed(value))
        return pl.Series(values, dtype=pl.String)


def well_formed(text: str) -> str:
    """Text with U+FFFD for each half of a surrogate pair, as text cut from the web often has."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
