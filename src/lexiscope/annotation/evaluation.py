"""Scoring any model that annotates."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from lexiscope.annotation.models import Model, as_pipeline
from lexiscope.annotation.pipeline import Pipeline
from lexiscope.annotation.treebank_scores import running_text, treebank_scores
from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formulas.paired import sign_flip_p
from lexiscope.learn.scores import Score, score_table
from lexiscope.parsing.bracket_scores import bracket_scores
from lexiscope.parsing.grammars.grammar import Grammar
from lexiscope.parsing.grammars.reading import grammar
from lexiscope.runtime.arrays import containing
from lexiscope.runtime.notes import log
from lexiscope.runtime.ranking import row_limit
from lexiscope.tagging.evaluation import compared, tagger_scores, unseen_scores
from lexiscope.tagging.layers import TAG_LAYERS, in_tags_of

_ENOUGH_DOCUMENTS = 20


class Trial:
    """A model on a gold corpus, which it annotates once for all the tables that are asked for."""

    def __init__(
        self, model: Model, gold: Corpus, layer: str | None, against: Model | None = None
    ) -> None:
        self.pipeline = as_pipeline(model)
        self.rival = None if against is None else as_pipeline(against)
        self._given, gold = gold, _in_labels_of(self.pipeline, gold)
        self.gold = gold
        given = self.pipeline.layers
        self.layer = layer or next((name for name in given if name in gold.layer_names), given[0])
        require_choice("layer", self.layer, given)
        self._predicted: Corpus | None = None

    @cached_property
    def outcomes(self) -> pl.DataFrame:
        predicted = self._predicted or self.pipeline.tag(self.gold, [self.layer])
        return compared(self.gold, predicted, self.layer)

    def scores(self, *, raw: bool = False) -> pl.DataFrame:
        def on_part(part: Corpus) -> list[Score]:
            return Trial(self.pipeline, part, self.layer, self.rival)._scores(raw)

        models = filter(None, (self.pipeline, self.rival))
        taggers = [model.taggers[0] for model in models]
        return score_table([*self._scores(raw), *unseen_scores(self._given, taggers, on_part)])

    def _scores(self, raw: bool) -> list[Score]:
        gold, layers = self.gold, self.pipeline.layers
        if raw:
            predicted = self.pipeline.tag(running_text(gold))
            return [*treebank_scores(gold, predicted, layers, raw=True)]
        predicted = self._predicted = self.pipeline.tag(gold)
        tagged = [(tagger, name) for tagger in self.pipeline.taggers for name in tagger.layers]
        tagger, name = next((own for own in tagged if own[1] in gold.layer_names), tagged[0])
        rows = tagger_scores(tagger, name, gold, predicted)
        if len(layers) > 1:
            rows = [*treebank_scores(gold, predicted, layers, raw=False), *rows[1:]]
        if self.rival is not None:
            rows += self._difference(self.rival)
        return rows

    def _difference(self, other: Pipeline) -> Iterator[Score]:
        gold, layer = self.gold, self.layer
        if layer not in other.layers:
            raise ParameterError(
                f"the two models fill different layers: only the first gives {layer}"
            )
        wanted = _in_labels_of(other, self._given)
        ours, theirs = self.outcomes, compared(wanted, other.tag(wanted, [layer]), layer)["right"]
        gains = ours["right"].to_numpy().astype(float) - theirs.to_numpy()
        by_document = gold.n_documents >= _ENOUGH_DOCUMENTS
        units = gold.document_offsets if by_document else gold.sentence_offsets
        p = sign_flip_p(np.bincount(containing(units, ours["position"].to_numpy()), gains))
        found = {"accuracy_against": theirs.mean(), "difference": gains.mean(), "p_value": p}
        yield from ((name, value, ours.height) for name, value in found.items())

    def confusion(self, *, errors: bool = False, top: int | None = None) -> pl.DataFrame:
        table = (
            self.outcomes.group_by("gold", "predicted")
            .agg(count=pl.len().cast(pl.Int64), example=pl.col("word").mode().min())
            .with_columns(share=pl.col("count") / pl.col("count").sum().over("gold"))
            .select("gold", "predicted", "count", "share", "example")
            .sort("count", "gold", "predicted", descending=[True, False, False])
        )
        table = table.filter(pl.col("gold") != pl.col("predicted")) if errors else table
        return table.head(row_limit(top, table.height, "cells"))


def _in_labels_of(pipeline: Pipeline, gold: Corpus) -> Corpus:
    """A pipeline is scored on the layers that it shares with the corpus, and one in another tagset
    is not shared."""
    refusals = []
    labels = {name: tagger.values(name) for tagger in pipeline.taggers for name in tagger.layers}
    if pipeline.parser and pipeline.parser.names.len() > 2:  # it has more than `dep` and `root`
        labels["deprel"] = pipeline.parser.names
    layers = dict(gold.layers)
    for name, values in labels.items():
        try:
            if (
                name != "feats"
                and name in (fitted := in_tags_of(gold, name, values, "model")).layers
            ):
                layers[name] = fitted.layers[name]
        except InputError as error:
            refusals.append(error)
            layers.pop(name, None)
    gold = replace(gold, layers=layers)
    if refusals and not {*gold.layer_names} & {*labels} & {*TAG_LAYERS}:
        raise refusals[0]
    for refusal in refusals:
        log.warning("Not scored, as %s.", refusal)
    return gold


def evaluate(
    model: Model | Grammar,
    gold: Corpus,
    *,
    against: Model | None = None,
    layer: str | None = None,
    raw: bool = False,
) -> pl.DataFrame:
    """Score a tagger, a parser or a pipeline on an annotated corpus, with the corpus's own tokens.

    Its tags may be in another case than the model's. If over 5% of the corpus is sentences that
    the model was trained on, rows such as `accuracy_unseen` follow, on the rest.

    Args:
        against: A second model. Adds its accuracy, the `difference`, and the `p_value` of a paired
            test that swaps the two models' results by document, or by sentence if the documents
            are under 20.
        layer: The one to compare, such as `head`; by default the model's first that the corpus
            has.
        raw: Start from a treebank's text. Adds `words` and `sentences`, and every value is an F1.

    Returns:
        `metric`, `value` and the `items` that it rests on: `accuracy`, and the same on the words
        that were and were not in the training data. For spans, first `precision`, `recall`, `f1`,
        and the F1 of each label. For a pipeline, `upos`, `xpos`, `feats`, `lemmas`, `uas` and
        `las`, as Universal Dependencies scores them. For a grammar, the `precision`, `recall` and
        `f1` of labelled brackets, `f1_40` on sentences up to 40 words, the tags' `accuracy`, and
        the share of sentences `parsed`.
    """
    is_file = isinstance(model, str | os.PathLike) and os.path.isfile(model)
    if isinstance(model, Grammar) or is_file:
        if against or layer or raw:
            raise ParameterError("against, layer and raw are not for a grammar")
        return bracket_scores(grammar(model), gold)  # type: ignore[arg-type]
    if raw and against is not None:
        raise ParameterError("two models can be compared only on the same tokens, not raw")
    return Trial(model, gold, layer, against).scores(raw=raw)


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
    return Trial(model, gold, layer).confusion(errors=errors, top=top)
