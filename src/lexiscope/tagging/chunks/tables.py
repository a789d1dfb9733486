"""Spans between their forms: a layer of IOB tags, a table, and a layer of brackets."""

from dataclasses import replace

import numpy as np
import polars as pl

from lexiscope.corpus.brackets import iob_layer
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import InputError, require_at_least
from lexiscope.lexis.concordance import lines_of
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import containing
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


@annotating
def spans(corpus: Corpus, *, layer: str | None = None, context: int = 8) -> pl.DataFrame:
    """The concordance of the spans in a layer, by default `entity` or else `chunk`, each with its
    `label` and its length in `tokens`."""
    require_at_least(0, context=context)
    layer = layer or ("chunk" if {"chunk", "entity"} & {*corpus.layers} == {"chunk"} else "entity")
    corpus.layer(layer)  # which has English text annotated
    found = labelled_spans(corpus, layer)
    lines = lines_of(corpus, Spans(found.starts, found.stops), context)
    return lines.insert_column(1, span_table(found)["label"]).with_columns(
        tokens=found.stops - found.starts
    )


def with_spans(corpus: Corpus, table: pl.DataFrame, *, layer: str = "entity") -> Corpus:
    """The reverse of `spans`: a new corpus whose layer marks the rows of a table, by their
    `document`, `position`, `tokens` and `label`."""
    if lacking := {"document", "position", "tokens", "label"} - {*table.columns}:
        raise InputError(f"the table of spans has no column {min(lacking)}")
    names = corpus.documents["document"]
    named = table["document"].cast(pl.String)
    documents = named.replace_strict(names, range(names.len()), default=-1).to_numpy()
    positions, sizes = (
        table[name].cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
        for name in ("position", "tokens")
    )
    starts, bounds = corpus.document_offsets[documents] + positions, corpus.sentence_offsets
    stops, order = starts + sizes, np.argsort(starts, kind="stable")
    bad = (positions < 0) | (sizes < 1) | (stops > corpus.document_offsets[documents + 1])
    bad |= containing(bounds, starts) != containing(bounds, stops - 1)
    bad[order[1:]] |= starts[order[1:]] < stops[order[:-1]]
    if bad.any():
        raise InputError(
            f"the span in row {bad.argmax() + 1} is not within a sentence of the corpus, or "
            "overlaps another"
        )
    labels, kinds = Folding.of(table["label"].cast(pl.String).fill_null(""))
    found = LabelledSpans(starts[order], stops[order], labels[order], kinds.to_list())
    return replace(corpus, layers={**corpus.layers, layer: iob_layer(corpus, found)})
