"""Between the layer `tree`, which has each token's brackets, and a layer of IOB tags."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.runtime.arrays import Positions
from lexiscope.text.spans import LabelledSpans, spans_of, tags_of

FUNCTION_TAGS = r"^([^-=|]+)[-=|].*"
"""Matches a Penn label such as NP-SBJ=2, with the bare label as its group."""


def iob_layer(corpus: Corpus, spans: LabelledSpans) -> Layer:
    ids, tags = tags_of(spans, corpus.n_tokens, "iob2", corpus.sentence_offsets)
    return Layer(ids, pl.Series(tags)).used()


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


def trees_of_spans(corpus: Corpus, layer: str) -> Layer:
    own = corpus.layers[layer]
    starts, stops, labels, names = spans_of(
        own.ids, own.vocabulary.to_list(), corpus.sentence_offsets
    )
    levels = [
        (name or "X", starts[labels == k], stops[labels == k]) for k, name in enumerate(names)
    ]
    return tree_layer(corpus, levels)


def chunks_of_trees(corpus: Corpus) -> Layer:
    """The phrases that have no phrase within them, but for a whole tree."""
    layer = corpus.layers["tree"]
    n_opened = layer.vocabulary.str.count_matches("(", literal=True).to_numpy().take(layer.ids)
    opens = np.flatnonzero(n_opened)
    closes = np.flatnonzero(layer.vocabulary.str.ends_with(")").to_numpy().take(layer.ids))
    stops = closes[np.searchsorted(closes, opens)] + 1
    is_root = np.isin(opens, corpus.sentence_offsets) & (n_opened[opens] == 1)
    kept = (stops <= np.append(opens[1:], corpus.n_tokens)) & ~is_root
    innermost = layer.vocabulary.str.extract(r"\(([^(]*)\*\)*$").fill_null("")
    label_of_type, names = Folding.of(innermost.str.replace(FUNCTION_TAGS, "$1"))
    labels = label_of_type[layer.ids[opens[kept]]]
    return iob_layer(corpus, LabelledSpans(opens[kept], stops[kept], labels, names.to_list()))
