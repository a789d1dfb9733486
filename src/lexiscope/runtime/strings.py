"""Between buffers of UTF-8 and Polars columns, with no Python object per string."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Bytes, Positions, offsets_of


def cut_text(text: bytes, offsets: Positions) -> pl.Series:
    """The strings between each offset and the next.

    >>> cut_text(b"owlcat", np.array([0, 3, 3, 6])).to_list()
    ['owl', '', 'cat']
    """
    if offsets.size < 2:
        return pl.Series(dtype=pl.String)
    starts, lengths = pl.Series(offsets[:-1]), pl.Series(np.diff(offsets))
    cut = pl.lit(text).bin.slice(pl.lit(starts), pl.lit(lengths)).cast(pl.String)
    return pl.select(cut.alias(""), eager=True).to_series().rechunk()


def packed(strings: pl.Series | Iterable[str]) -> tuple[Bytes, Positions]:
    """The strings end to end, with eight spare bytes after them, and their offsets."""
    if isinstance(strings, pl.Series):
        pieces, lengths = strings.str.join("").cast(pl.Binary), strings.str.len_bytes().to_numpy()
        encoded = [pieces.item()]
    else:
        encoded = [string.encode() for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return np.frombuffer(bytearray().join([*encoded, bytes(8)]), np.uint8), offsets_of(lengths)
