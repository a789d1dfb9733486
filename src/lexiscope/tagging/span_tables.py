"""Spans between their forms: a layer of IOB tags, a table, and a layer of brackets."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE, Folding, Layer
from lexiscope.errors import InputError
from lexiscope.lexis.concordance import lines_of
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Positions
from lexiscope.runtime.notes import listed
from lexiscope.text.spans import LabelledSpans, is_span_tag, spans_of


def labelled_spans(corpus: Corpus, layer: str) -> LabelledSpans:
    if layer not in corpus.layer_names:
        raise InputError(f"the corpus has no {layer} layer, only {listed(corpus.layer_names, 20)}")
    own = corpus.layer(layer)
    tags = own.vocabulary.to_list()
    if others := [tag for tag in tags if not is_span_tag(tag)]:
        raise InputError(
            f"{layer} does not mark spans: it has {listed(others, 3)}, not B-, I- and O"
        )
    return spans_of(own.ids, tags, corpus.sentence_offsets)


def span_table(found: LabelledSpans) -> pl.DataFrame:
    labels = pl.Series(found.names, dtype=pl.String).gather(found.labels)
    return pl.DataFrame({"label": labels, "start": found.starts, "stop": found.stops})


def spans(corpus: Corpus, *, layer: str | None = None, context: int = 8) -> pl.DataFrame:
    """The concordance of the spans in a layer, by default `entity` or else `chunk`, each with its
    `label`."""
    layer = layer or ("entity" if "entity" in corpus.layers else "chunk")
    found = labelled_spans(corpus, layer)
    lines = lines_of(corpus, Spans(found.starts, found.stops), context)
    return lines.insert_column(1, span_table(found)["label"])


def tag_layer(corpus: Corpus, names: Sequence[str] = ("upos", "xpos")) -> str | None:
    """The first of some layers in which any token has a value."""
    for name in names:
        if (layer := corpus.layers.get(name)) and (used_values(layer) != NO_VALUE).any():
            return name
    return None


def used_values(layer: Layer) -> pl.Series:
    return layer.vocabulary.filter(layer.type_counts() > 0)


def tree_layer(corpus: Corpus, levels: Sequence[tuple[str, Positions, Positions]]) -> Layer:
    """Each token's brackets, under an `S`, given the label, starts and stops of some spans from
    the innermost outwards."""
    bounds = np.unique(corpus.sentence_offsets)
    ids, parts = np.zeros(corpus.n_tokens, np.int64), ["*"]
    for label, starts, stops in [*levels, ("S", bounds[:-1], bounds[1:])]:
        ids *= 4
        ids[starts] += 1
        ids[stops - 1] += 2
        kinds, ids = np.unique(ids, return_inverse=True)
        parts = [f"({label}" * (k & 1) + parts[k >> 2] + ")" * (k >> 1 & 1) for k in kinds.tolist()]
    place_of_part, distinct = Folding.of(pl.Series(parts, dtype=pl.String))
    return Layer(place_of_part[ids], distinct)
