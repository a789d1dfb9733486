"""The layer `head`, in which a word has the number of its head in their sentence, as positions."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import Positions, narrowest

ROOT, UNKNOWN = -1, -2


def sentence_starts(bounds: Positions) -> Positions:
    """For each token, where its sentence starts."""
    return np.repeat(bounds[:-1], np.diff(bounds))


def head_positions(corpus: Corpus) -> Positions:
    """Each token's head, or `ROOT`; `UNKNOWN` where the layer names no word of the sentence."""
    layer, bounds = corpus.layer("head"), corpus.sentence_offsets
    of_type = layer.vocabulary.cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
    numbers, lengths = of_type.take(layer.ids), np.diff(bounds)
    heads = sentence_starts(bounds) + numbers - 1
    heads[numbers == 0] = ROOT
    heads[(numbers < 0) | (numbers > np.repeat(lengths, lengths))] = UNKNOWN
    return heads


def head_layer(heads: Positions, bounds: Positions) -> Layer:
    numbers = np.where(heads == ROOT, 0, heads - sentence_starts(bounds) + 1)
    largest = int(numbers.max(initial=0))
    return Layer(
        numbers.astype(narrowest(largest)), pl.int_range(largest + 1, eager=True).cast(pl.String)
    )
