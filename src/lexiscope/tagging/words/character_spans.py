"""Where words stand in a text's characters, so that two ways of cutting it can be compared."""

from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.multiword import as_written, spellings_as_written
from lexiscope.errors import InputError
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import offsets_of


def _lengths(strings: pl.Series) -> np.ndarray:
    visible = strings.str.replace_all(r"[\s\p{Cc}\p{Cf}\u1361]", "").str.normalize("NFD")
    return visible.str.len_chars().to_numpy()


def character_spans(*corpora: Corpus) -> list[Spans]:
    """For corpora of the same text, each word's visible characters. The words of a multiword token
    all have the token's."""
    found = []
    for corpus in corpora:
        ids, silent = as_written(corpus, slice(None), corpus.sentence_offsets)
        edges = offsets_of(_lengths(spellings_as_written(corpus)).take(ids))
        starts = edges[:-1].copy()
        starts[silent] = 0
        found.append(Spans(np.maximum.accumulate(starts), edges[1:]))
    if any(a.stops[-1:].sum() != b.stops[-1:].sum() for a, b in pairwise(found)):
        raise InputError("the treebank has terminal colour codes, which cannot be part of a word")
    return found
