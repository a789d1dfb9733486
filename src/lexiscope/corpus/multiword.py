"""Tokens that are written as one and are several words, such as French du, for de and le.

The corpus has the words. A verbatim layer gives the first of them their number and the written
form, as in `2 du`, and every other word nothing.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import Integers, Positions, containing, ranges

if TYPE_CHECKING:
    from lexiscope.corpus.corpus import Corpus

WRITTEN = "written"


class Multiword(NamedTuple):
    layer: Layer
    widths: Positions
    """For each type of the layer; 0 for a word that starts no such token."""
    forms: pl.Series

    @classmethod
    def of(cls, corpus: "Corpus") -> "Multiword | None":
        if (layer := corpus.verbatim.get(WRITTEN)) is None:
            return None

        def parsed() -> tuple[Positions, pl.Series]:
            widths, forms = layer.vocabulary.str.splitn(" ", 2).struct.unnest()
            return widths.cast(pl.Int64, strict=False).fill_null(0).to_numpy(), forms.fill_null("")

        return cls(layer, *layer.derived("multiword", parsed))


def spellings_as_written(corpus: "Corpus") -> pl.Series:
    """The vocabulary of `as_written`."""
    found, words = Multiword.of(corpus), corpus.layers["word"].vocabulary
    return words if found is None else pl.concat([words, found.forms, pl.Series([""])])


def as_written(
    corpus: "Corpus", positions: Positions | slice, edges: Positions
) -> tuple[Integers, Positions]:
    """What each of some tokens adds to the passages between `edges`, and which add nothing, nor
    any space. Where a passage has only part of a multiword token, it has the words."""
    words, found = corpus.layers["word"], Multiword.of(corpus)
    if found is None:
        return words.at(positions), np.zeros(0, np.int64)
    ids, forms = words.at(positions).astype(np.int64), found.layer.at(positions)
    starts = np.flatnonzero(found.widths.take(forms))
    stops = starts + found.widths[forms[starts]]
    whole = stops <= edges[containing(edges, starts) + 1]
    starts, silent = starts[whole], ranges(starts[whole] + 1, stops[whole])
    ids[starts] = forms[starts].astype(np.int64) + words.vocabulary.len()
    ids[silent] = words.vocabulary.len() + found.forms.len()
    return ids, silent
