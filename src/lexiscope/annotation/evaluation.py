"""Scoring any model that annotates."""

import os
from collections.abc import Iterator

import numpy as np
import polars as pl

from lexiscope.annotation.models import Model, as_pipeline
from lexiscope.annotation.pipeline import Pipeline
from lexiscope.annotation.treebank_scores import running_text, treebank_scores
from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import ParameterError
from lexiscope.formulas.paired import sign_flip_p
from lexiscope.learn.scores import Score, score_table
from lexiscope.parsing.bracket_scores import bracket_scores
from lexiscope.parsing.grammars.grammar import Grammar
from lexiscope.parsing.grammars.reading import grammar
from lexiscope.runtime.arrays import containing
from lexiscope.runtime.ranking import row_limit
from lexiscope.tagging.evaluation import compared, scores

_ENOUGH_DOCUMENTS = 20


def evaluate(
    model: Model | Grammar,
    gold: Corpus,
    *,
    against: Model | None = None,
    layer: str | None = None,
    raw: bool = False,
) -> pl.DataFrame:
    """Score a tagger, a parser or a pipeline on an annotated corpus, with the corpus's own tokens.

    Args:
        against: A second model. Adds its accuracy, the `difference`, and the `p_value` of a paired
            test that swaps the two models' results by document, or by sentence if the documents
            are under 20.
        layer: The one to compare, such as `head`; by default the model's first.
        raw: Start from a treebank's text. Adds `words` and `sentences`, and every value is an F1.

    Returns:
        `metric`, `value` and the `items` that it rests on: `accuracy`, and the same on the words
        that were and were not in the training data. For spans, first `precision`, `recall`, `f1`,
        and the F1 of each label. For a pipeline, `upos`, `xpos`, `feats`, `lemmas`, `uas` and
        `las`, as Universal Dependencies scores them. For a grammar, the `precision`, `recall` and
        `f1` of labelled brackets, `f1_40` on sentences up to 40 words, the tags' `accuracy`, and
        the share of sentences `parsed`.
    """
    if isinstance(model, Grammar) or (
        isinstance(model, str | os.PathLike) and os.path.isfile(model)
    ):
        if against or layer or raw:
            raise ParameterError("against, layer and raw are not for a grammar")
        return bracket_scores(grammar(model), gold)
    pipeline = as_pipeline(model)
    if raw:
        if against is not None:
            raise ParameterError("two models can be compared only on the same tokens, not raw")
        predicted = pipeline.tag(running_text(gold))
        return score_table(treebank_scores(gold, predicted, pipeline.layers, raw=True))
    predicted = pipeline.tag(gold)
    rows = scores(pipeline.taggers[0], gold, predicted).rows()
    if len(pipeline.layers) > 1:
        rows = [*treebank_scores(gold, predicted, pipeline.layers, raw=False), *rows[1:]]
    if against is not None:
        rows += _difference(pipeline, as_pipeline(against), gold, layer or pipeline.layers[0])
    return score_table(rows)


def _outcomes(pipeline: Pipeline, gold: Corpus, layer: str) -> pl.DataFrame:
    return compared(gold, pipeline.tag(gold, [layer]), layer)


def _difference(one: Pipeline, other: Pipeline, gold: Corpus, layer: str) -> Iterator[Score]:
    if layer in one.layers and layer not in other.layers:
        raise ParameterError(f"the two models fill different layers: only the first gives {layer}")
    ours, theirs = _outcomes(one, gold, layer), _outcomes(other, gold, layer)["right"]
    gains = ours["right"].to_numpy().astype(float) - theirs.to_numpy()
    by_document = gold.n_documents >= _ENOUGH_DOCUMENTS
    units = gold.document_offsets if by_document else gold.sentence_offsets
    p = sign_flip_p(np.bincount(containing(units, ours["position"].to_numpy()), gains))
    found = {"accuracy_against": theirs.mean(), "difference": gains.mean(), "p_value": p}
    yield from ((name, value, ours.height) for name, value in found.items())


def confusion(
    model: Model,
    gold: Corpus,
    *,
    layer: str | None = None,
    errors: bool = False,
    top: int | None = None,
) -> pl.DataFrame:
    """The confusion matrix, a row for each cell and the largest first; or only its `errors`.

    Returns:
        `gold`, `predicted`, `count`, its `share` of the gold tag, and the commonest `example`.
    """
    pipeline = as_pipeline(model)
    table = (
        _outcomes(pipeline, gold, layer or pipeline.layers[0])
        .group_by("gold", "predicted")
        .agg(count=pl.len().cast(pl.Int64), example=pl.col("word").mode().min())
        .with_columns(share=pl.col("count") / pl.col("count").sum().over("gold"))
        .select("gold", "predicted", "count", "share", "example")
        .sort("count", "gold", "predicted", descending=[True, False, False])
    )
    table = table.filter(pl.col("gold") != pl.col("predicted")) if errors else table
    return table.head(row_limit(top, table.height, "cells"))
