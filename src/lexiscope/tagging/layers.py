"""The layers of a corpus as tags to learn from or to score against."""

from dataclasses import replace

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE, Layer
from lexiscope.errors import InputError, require_choice
from lexiscope.query.labels import spelt_as
from lexiscope.runtime.arrays import Counts, Ids
from lexiscope.runtime.notes import listed, log
from lexiscope.text.tagsets import tagset_of

TAG_LAYERS = ("upos", "xpos")
_LEAST_KNOWN, _MOSTLY_KNOWN = 0.5, 0.9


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


def in_tags_of(corpus: Corpus, name: str, tags: pl.Series, whose: str) -> Corpus:
    """The corpus with a layer in a model's tags: respelt, if they differ in case. Where it lacks
    the layer or has another tagset there, its other layer of the kind serves if that fits."""
    kind = next((kind for kind in (TAG_LAYERS, ("chunk", "entity")) if name in kind), ())
    others = filled_layers(corpus, *kind)
    names = [own for own in dict.fromkeys([name, *others]) if own in corpus.layer_names]
    for source in names:
        layer = corpus.layer(source)
        values = spelt_as(layer.vocabulary, tags)
        if _is_same_tagset(values, layer.type_counts(), tags, name):
            if source == name and values.equals(layer.vocabulary):
                return corpus
            log.info("Took the corpus's %s as the %s's %s, case aside.", source, whose, name)
            return replace(corpus, layers={**corpus.layers, name: layer.respelt(values)})
    if name not in names:
        return corpus
    layer = corpus.layer(name)
    commonest = layer.vocabulary.gather(np.argsort(-layer.type_counts(), kind="stable"))
    new = commonest.filter(~spelt_as(commonest, tags).is_in(tags.implode()))
    known = listed(tags.unique(maintain_order=True).to_list(), 12)
    raise InputError(
        f"the corpus's {name} is in another tagset than the {whose}'s: it has "
        f"{listed(new.to_list())}, and the {whose} knows {known}"
    )


def _is_same_tagset(values: pl.Series, counts: Counts, tags: pl.Series, name: str) -> bool:
    """Tagsets overlap, as Brown's and Penn's do in over half of all tokens."""
    counts = counts * (is_value(values, name) & (values != "O")).to_numpy()
    share = counts @ values.is_in(tags.implode()).to_numpy() / counts.sum() if counts.any() else 1
    if not _LEAST_KNOWN <= share < _MOSTLY_KNOWN or name not in TAG_LAYERS:
        return share >= _LEAST_KNOWN
    tagsets = {tagset_of(values.filter(counts > 0).to_list()), tagset_of(tags.to_list())}
    return len(tagsets - {None}) < 2


def tag_ids(layer: Layer, tags: pl.Series) -> Ids:
    """Each token's place among some tags, or -1."""
    places = {tag: k for k, tag in enumerate(tags)}
    return np.array([places.get(tag, -1) for tag in layer.vocabulary], np.int32)[layer.ids]
