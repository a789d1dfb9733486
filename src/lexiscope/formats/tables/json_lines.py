"""JSON Lines, a piece at a time, with errors that name their line."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.pieces import Piece
from lexiscope.runtime.strings import cut_text

_HALF_A_PAIR = r"(?i)\\ud[89ab]..(?:[^\\]|\\[^u]|\\u[^d])|(?:^|[^\\].{5})\\ud[c-f]"
_SAFE_DEPTH = 60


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

    def table(self) -> pl.DataFrame:
        """All the fields."""
        if self._are_plain():
            try:
                text = self.lines.str.join("\n").cast(pl.Binary).item()
                if (
                    table := pl.read_ndjson(text, infer_schema_length=None)
                ).height == self.lines.len():
                    return table
            except pl.exceptions.PolarsError:
                pass
        return json_table(list(self.objects()), self.label)

    def _are_plain(self) -> bool:
        """Whether Polars can be trusted with all the lines, which it reads far faster."""
        whole = self.lines.str.starts_with("{") & self.lines.str.ends_with("}")
        if self.lines.is_empty() or not whole.all() or self.lines.str.contains(_HALF_A_PAIR).any():
            return False
        long = self.lines.filter(self.lines.str.count_matches(r"[\[{]") > _SAFE_DEPTH)
        brackets = long.str.replace_all(r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+', "").str.join("").item()
        steps = np.frombuffer(brackets.encode(), np.uint8)
        return np.cumsum(np.where(np.isin(steps, list(b"[{")), 1, -1)).max(initial=0) <= _SAFE_DEPTH

    def strings(self, field: str) -> pl.Series:
        """One field of each record, which must be text if it is there."""
        if self._are_plain():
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
