"""Between buffers of UTF-8 and Polars columns, with no Python object per string."""

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Positions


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
