"""The unit in which text is tokenised: a buffer of UTF-8 that holds pieces of documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Bytes, Counts, Ids, Positions, offsets_of

BLOCK_BYTES = 1 << 20
SEPARATOR = b"\n\n"
"""Stands between pieces, so that a rule that looks ahead never sees the next document."""
MARGIN = b"\n" * 16
"""Stands at both ends, so that kernels may read a little past a token."""


@dataclass(frozen=True)
class TextBlock:
    data: Bytes
    starts: Positions
    """The byte at which each piece starts."""
    stops: Positions

    @classmethod
    def of(cls, pieces: Sequence[bytes | bytearray], lengths: Counts | None = None) -> "TextBlock":
        """A block of these pieces. With `lengths`, they may come joined by `SEPARATOR` already."""
        if lengths is None:
            lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
        starts = offsets_of(lengths + len(SEPARATOR))[:-1] + len(MARGIN) + len(SEPARATOR)
        data = bytearray(SEPARATOR).join([MARGIN, *pieces, MARGIN])
        return cls(np.frombuffer(data, np.uint8), starts, starts + lengths)

    def decode(self, start: int, stop: int) -> str:
        return str(self.data.data[start:stop], "utf-8")


class TokenSpans(NamedTuple):
    """The bytes of a block that are tokens."""

    starts: Ids
    stops: Ids


def byte_offsets(text: str) -> Positions:
    """For each character of a text, and its end, the offset in its UTF-8."""
    data = np.frombuffer(text.encode() + b"\n", np.uint8)
    return np.flatnonzero(data & 0xC0 != 0x80)
