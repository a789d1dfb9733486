"""The layers of a corpus as tags to learn from or to score against."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE, Layer
from lexiscope.errors import InputError, require_choice
from lexiscope.runtime.arrays import Ids
from lexiscope.runtime.notes import listed

TAG_LAYERS = ("upos", "xpos")


def used_values(layer: Layer) -> pl.Series:
    return layer.vocabulary.filter(layer.type_counts() > 0)


def is_value(values: pl.Series, layer: str) -> pl.Series:
    """Which values are known. To have no features is a value like any other."""
    return (values != NO_VALUE) | (layer == "feats")


def filled_layers(corpus: Corpus, *names: str) -> list[str]:
    """Those of some layers that are not blank throughout."""
    own = corpus.layers
    return [name for name in names if name in own and (used_values(own[name]) != NO_VALUE).any()]


def default_layer(corpus: Corpus) -> str:
    if names := filled_layers(corpus, *TAG_LAYERS):
        return names[0]
    raise InputError(
        f"the corpus has no tags to learn from, only {listed(corpus.layer_names, 20)}; "
        "for word/TAG text give --input-format tagged"
    )


def joint_layer(corpus: Corpus, names: str) -> Layer:
    """A layer; or for `upos+xpos`, the values of both with a tab between."""
    for name in names.split("+"):
        require_choice("layer", name, corpus.layer_names)
    first, *others = map(corpus.layer, names.split("+"))
    for other in others:
        size = other.vocabulary.len()
        pairs, ids = np.unique(first.ids.astype(np.int64) * size + other.ids, return_inverse=True)
        values = first.spellings(pairs // size) + "\t" + other.spellings(pairs % size)
        first = Layer(ids, values.replace(f"{NO_VALUE}\t{NO_VALUE}", NO_VALUE))
    return first


def tag_ids(layer: Layer, tags: pl.Series) -> Ids:
    """Each token's place among some tags, or -1."""
    places = {tag: k for k, tag in enumerate(tags)}
    return np.array([places.get(tag, -1) for tag in layer.vocabulary], np.int32)[layer.ids]
