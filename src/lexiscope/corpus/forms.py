"""Telling copies of one text from texts that fill in a form, or are merely chained by likeness.

Copies have an original among them: a text that has only words, and nearly only word pairs, which
most of them have. A form has none, as each text has something of its own in the gaps.
"""

import numpy as np
import polars as pl

from lexiscope.corpus.shingles import Wording
from lexiscope.runtime.arrays import Floats, Mask, Positions

FEW, MANY = 3, 20
_MOST_FORMS, _SHORT, _VERY_SHORT = 16, 40, 12


def are_formulaic(texts: Wording, groups: Positions, classes: Positions) -> Mask:
    """Which of some distinct texts are in a group of one of these kinds:

    - A form: no original, and a sixteenth of the texts, or half of a class. A few editions of one
      work look the same, so a group of up to 20 counts only if it is of short texts, and such
      groups make a quarter of the corpus.
    - A chain of over 20 very short texts, which on average have under half of their word pairs in
      common with most of the others.
    """
    sizes = np.bincount(groups)[groups]
    is_major = (_MOST_FORMS * sizes > len(texts)) | (2 * sizes > np.bincount(classes)[classes])
    rows = np.flatnonzero((sizes > MANY) | (is_major & (sizes > FEW)))
    members = pl.DataFrame(
        {
            "group": groups[rows],
            "size": sizes[rows],
            "is_major": is_major[rows],
            "length": texts.lengths[rows],
            "words": _usual_shares(texts[rows], groups[rows], 1),
            "pairs": _usual_shares(texts[rows], groups[rows], 2),
        }
    )
    pairs, is_large = pl.col("pairs"), pl.col("size") > MANY
    length = pl.col("length").mean().over("group")
    has_no_original = ~((pl.col("words") == 1) & (pairs > 0.75)).any().over("group")
    is_form = has_no_original & (pl.col("is_major").mean().over("group") > 0.5)
    is_form &= is_large | (length <= _SHORT)
    is_form &= is_large | (4 * is_form.sum() >= len(texts))
    is_chain = is_large & (length <= _VERY_SHORT) & (pairs.mean().over("group") < 0.5)
    found = np.zeros(len(texts), np.bool_)
    found[rows] = members.select(is_form | is_chain).to_series().to_numpy()
    return found


def _usual_shares(texts: Wording, groups: Positions, width: int) -> Floats:
    """The share of each text's runs of so many words that over half of its group have."""
    counts = texts.shingle_counts(width)
    owners = np.repeat(np.arange(len(texts)), counts)
    runs = pl.DataFrame({"text": owners, "group": groups[owners], "run": texts.shingles(width)[0]})
    holders = runs.select(pl.n_unique("text").over("group", "run")).to_series().to_numpy()
    is_usual = 2 * holders > np.bincount(groups)[groups[owners]]
    return np.bincount(owners, is_usual, len(texts)) / counts
