"""Several corpora as one, taken one at a time so that they need not all be open."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lexiscope.corpus.builder import LayerBuilder
from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.fields import distinct_names
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.corpus.views import compact
from lexiscope.errors import ParameterError
from lexiscope.runtime.spill import GrowingArray


def join(corpora: Sequence[Corpus] | Mapping[str, Corpus]) -> Corpus:
    """Several corpora as one. From a dict, each document gets its key as the field `corpus`.

    A layer or a field that only some of them have is `_` or null for the others.
    """
    if not corpora:
        raise ParameterError("there are no corpora to join")
    if isinstance(corpora, Mapping):
        corpora = [
            replace(part, documents=part.documents.with_columns(corpus=pl.lit(str(name))))
            for name, part in corpora.items()
        ]
    whole = concatenated(corpora)
    return replace(whole, documents=distinct_names(whole.documents))


def concatenated(parts: Iterable[Corpus]) -> Corpus:
    """At least one corpus, end to end. The settings are those that they share."""
    layers: dict[str, LayerBuilder] = defaultdict(partial(LayerBuilder, NO_VALUE))
    verbatim: dict[str, LayerBuilder] = defaultdict(partial(LayerBuilder, ""))
    spacing, sentences, documents = LayerBuilder(""), GrowingArray("i8"), GrowingArray("i8")
    tables, settings, size = [], [], 0
    notes: list[str] = []
    for part in map(compact, parts):
        for builders, own in ((layers, part.layers), (verbatim, part.verbatim)):
            for name, layer in own.items():
                builders[name].add_layer(layer, size)
        spacing.add_layer(part.spacing, size)
        documents.append(part.document_sentences[:-1] + len(sentences))
        starts = part.sentence_offsets[:-1]
        for first in range(0, starts.size, BLOCK_TOKENS):
            sentences.append(starts[first : first + BLOCK_TOKENS] + size)
        tables.append(part.documents)
        settings.append(part.settings)
        notes += part.notes
        size += part.n_tokens
    documents.append(np.array([len(sentences)]))
    sentences.append(np.array([size]))
    common = {k: v for k, v in settings[0].items() if all(own.get(k) == v for own in settings)}
    return Corpus(
        {name: builder.finish(size) for name, builder in layers.items()},
        spacing.finish(size),
        sentences.view(),
        documents.view(),
        pl.concat(tables, how="diagonal_relaxed", rechunk=True),
        {"input_format": "mixed", **common},
        tuple(notes),
        {name: builder.finish(size) for name, builder in verbatim.items()},
    )
