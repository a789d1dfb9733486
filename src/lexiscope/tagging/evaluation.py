"""Using a tagger, and setting its tags beside the right ones."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.errors import InputError, ParameterError
from lexiscope.query.strings import spellings_of
from lexiscope.runtime.arrays import containing
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.ranking import row_limit
from lexiscope.stats.paired import sign_flip_p
from lexiscope.tagging.pipeline import Pipeline
from lexiscope.tagging.span_tables import labelled_spans, span_table, tag_layer
from lexiscope.tagging.tagger import Tagger
from lexiscope.tagging.training import SPANS, load

Model: TypeAlias = Tagger | Pipeline | PathLike

_ENOUGH_DOCUMENTS = 20


def _opened(model: Model) -> Tagger | Pipeline:
    return model if isinstance(model, Tagger | Pipeline) else load(model)


def _tagger(model: Model) -> Tagger:
    """A pipeline's first tagger stands for it."""
    opened = _opened(model)
    return opened.taggers[0] if isinstance(opened, Pipeline) else opened


def annotate(corpus: Corpus, model: Model) -> Corpus:
    """A new corpus with the layers that a model, or a stored one, fills."""
    return _opened(model).tag(corpus)


def _layer_scores(
    pipeline: Pipeline, gold: Corpus, predicted: Corpus
) -> Iterator[tuple[str, Any, int]]:
    for name in (name for name in pipeline.layers if tag_layer(gold, [name])):
        wanted, found = (corpus.layers[name].values() for corpus in (gold, predicted))
        right = (wanted == found).filter((wanted != NO_VALUE) | (name == "feats"))
        yield {"lemma": "lemmas"}.get(name, name), right.mean(), right.len()


def _compared(tagger: Tagger, gold: Corpus, predicted: Corpus | None = None) -> pl.DataFrame:
    """A row for each token that has a gold tag."""
    name, words = tagger.settings["layer"], gold.layers["word"]
    if name not in gold.layer_names:
        raise InputError(f"the tagger gives {name}, which the gold corpus does not have")
    known = spellings_of(words).is_in(tagger.known_words.implode())
    table = pl.DataFrame(
        {
            "word": words.values(),
            "known": known.gather(words.ids),
            "gold": gold.layer(name).values(),
            "predicted": (predicted or tagger.tag(gold)).layers[name].values(),
        }
    )
    table = table.with_row_index("position").filter(
        (pl.col("gold") != NO_VALUE) | (name == "feats")
    )
    if table.is_empty():
        raise InputError(f"no token of the gold corpus has a value in {name}")
    if untagged := gold.n_tokens - table.height:
        log.warning("Not scored: %s with no %s.", counted(untagged, "token"), name)
    if table["gold"].is_in(tagger.tags.implode()).sum() < table.height / 2:
        log.warning("Most gold tags are not among the tagger's: is it the same tagset?")
    return table.with_columns(right=pl.col("gold") == pl.col("predicted"))


def _span_scores(gold: Corpus, predicted: Corpus, layer: str) -> Iterator[tuple[str, Any, int]]:
    """A span is right if its ends and its label are, as in the CoNLL shared tasks."""
    wanted, found = (span_table(labelled_spans(corpus, layer)) for corpus in (gold, predicted))
    right = found.join(wanted, on=found.columns, how="semi")
    yield "precision", right.height / max(found.height, 1), found.height
    yield "recall", right.height / max(wanted.height, 1), wanted.height
    yield "f1", 2 * right.height / max(found.height + wanted.height, 1), wanted.height
    for label in sorted({*wanted["label"], *found["label"]} - {""}):
        a, b, both = (table.filter(label=label).height for table in (wanted, found, right))
        yield f"f1_{label}", 2 * both / (a + b), a


def evaluate(model: Model, gold: Corpus, *, against: Model | None = None) -> pl.DataFrame:
    """Score a tagger on a tagged corpus, with the corpus's own tokens.

    Args:
        against: A second tagger. Adds its accuracy, the `difference`, and the `p_value` of a paired
            test that swaps the two taggers' results by document, or by sentence if the documents
            are under 20.

    Returns:
        `metric`, `value` and the `items` that it rests on: `accuracy`, and the same on the words
        that were and were not in the training data. For spans, first `precision`, `recall`, `f1`,
        and the F1 of each label. For a pipeline, first `upos`, `xpos`, `feats` and `lemmas`; the
        other rows are its first tagger's.
    """
    model = _opened(model)
    tagger = _tagger(model)
    predicted = model.tag(gold)
    ours = _compared(tagger, gold, predicted)
    parts = {"": ours, "_known": ours.filter("known"), "_unknown": ours.filter(~pl.col("known"))}
    rows = [(f"accuracy{name}", part["right"].mean(), part.height) for name, part in parts.items()]
    if tagger.settings["method"] == SPANS:
        rows = [*_span_scores(gold, predicted, tagger.settings["layer"]), *rows]
    if isinstance(model, Pipeline):
        rows = [*_layer_scores(model, gold, predicted), *rows[1:]]
    if against is not None:
        other = _tagger(against)
        if other.settings["layer"] != tagger.settings["layer"]:
            raise ParameterError("the two taggers fill different layers")
        theirs = _compared(other, gold)["right"]
        gains = ours["right"].to_numpy().astype(float) - theirs.to_numpy()
        by_document = gold.n_documents >= _ENOUGH_DOCUMENTS
        units = gold.document_offsets if by_document else gold.sentence_offsets
        p = sign_flip_p(np.bincount(containing(units, ours["position"].to_numpy()), gains))
        found = {"accuracy_against": theirs.mean(), "difference": gains.mean(), "p_value": p}
        rows += [(name, value, ours.height) for name, value in found.items()]
    schema = pl.Schema({"metric": pl.String, "value": pl.Float64, "items": pl.Int64})
    return pl.DataFrame(rows, schema, orient="row")


def confusion(
    model: Model, gold: Corpus, *, errors: bool = False, top: int | None = None
) -> pl.DataFrame:
    """The confusion matrix, a row for each cell and the largest first; or only its `errors`.

    Returns:
        `gold`, `predicted`, `count`, its `share` of the gold tag, and the commonest `example`.
    """
    table = (
        _compared(_tagger(model), gold)
        .group_by("gold", "predicted")
        .agg(count=pl.len().cast(pl.Int64), example=pl.col("word").mode().min())
        .with_columns(share=pl.col("count") / pl.col("count").sum().over("gold"))
        .select("gold", "predicted", "count", "share", "example")
        .sort("count", "gold", "predicted", descending=[True, False, False])
    )
    table = table.filter(pl.col("gold") != pl.col("predicted")) if errors else table
    return table.head(row_limit(top, table.height, "cells"))
