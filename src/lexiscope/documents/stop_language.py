"""Which language's stop list fits a text."""

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Counts
from lexiscope.text.stopwords import likeliest_language


def stop_language(terms: pl.Series, counts: Counts, most: int | None = 300) -> str | None:
    """The language whose stop words cover most of a text, judging by its `most` commonest terms."""
    common = np.argsort(-counts, kind="stable")[:most]
    rates = 1e6 * (counts[common] / max(counts.sum(), 1))
    return likeliest_language(dict(zip(terms.gather(common), rates.tolist(), strict=True)))
