"""Scoring or sifting a stream of records of any size, with all else in them left as it was."""

import math
from functools import partial

import numpy as np
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.formats.tables.records import Sieve, Verdicts, sift
from lexiscope.lm.common_vocabulary import shared_preparation
from lexiscope.lm.loading import Steps, as_model
from lexiscope.lm.model import LanguageModel
from lexiscope.runtime.cluster import Scheduler, with_resources
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log, progress


@with_resources
def filter(
    model: LanguageModel | PathLike,
    source: PathLike,
    output: PathLike = "-",
    *,
    min_perplexity: float | None = None,
    max_perplexity: float | None = None,
    against: LanguageModel | PathLike | None = None,
    max_difference: float | None = None,
    text_column: str | None = None,
    field: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    prepare: Steps = (),
    scheduler: Scheduler = None,
) -> pl.DataFrame:
    """Add each record's perplexity to it, and keep those within the bounds, in their order.

    Args:
        source: JSON Lines, Parquet or plain lines, by its ending; or `-`. It may be compressed.
        output: In the same format; compressed if its ending says so. Plain lines are written as
            they were if there is a bound, and otherwise after their score and a tab.
        against: A model of text in general. The score is then the cross-entropy under `model`
            less that under this one, in bits a token; below 0 is more like `model`'s text (Moore
            and Lewis, 2010, "Intelligent selection of language model training data").
        max_difference: The bound on that score.
        text_column: The field with the text, if it is not obvious.
        field: The name for the score; `perplexity` or `cross_entropy_difference_bits` by default.
        input_format: `jsonl`, `parquet` or `lines`.
        prepare: As for `load`.
        scheduler: Score on this Dask cluster: its address, or a `Client`.

    Returns:
        One row: how many `records` there were, how many were `kept`, and how many were `empty`.
    """
    if against is None and max_difference is not None:
        raise ParameterError("max_difference needs a second model to score against")
    if against is not None and (min_perplexity is not None or max_perplexity is not None):
        raise ParameterError("against a second model the score is a difference; use max_difference")
    if (
        min_perplexity is not None
        and max_perplexity is not None
        and min_perplexity > max_perplexity
    ):
        raise ParameterError("min_perplexity is above max_perplexity, so nothing could be kept")
    models = [as_model(given, prepare) for given in (model, against) if given is not None]
    for each in models:
        each.require_distribution("perplexity")
    shared_preparation(models)
    bounds = min_perplexity, max_perplexity if against is None else max_difference
    name = field or ("perplexity" if against is None else "cross_entropy_difference_bits")
    sieve = Sieve(partial(_judge, models, *bounds), name, bounds != (None, None), text_column)
    totals = np.zeros(3, dtype=np.int64)
    with progress("Filtering") as advance:

        def count(verdicts: Verdicts) -> None:
            scores, kept = verdicts
            totals[:] += scores.len(), int(kept.sum()), scores.null_count()
            advance(scores.len())

        sift(sieve, source, output, input_format, encoding, count)
    records, kept, empty = totals.tolist()
    log.info(
        "Kept %s of %s; %s had no text.", f"{kept:,}", counted(records, "record"), f"{empty:,}"
    )
    return pl.DataFrame({"records": [records], "kept": [kept], "empty": [empty]})


def _judge(
    models: list[LanguageModel], low: float | None, high: float | None, texts: pl.Series
) -> Verdicts:
    """An empty text has no score, and so passes no bound."""
    own, *other = (model.score(texts, per="document") for model in models)
    scores = own["perplexity"]
    if other:
        scores = (own["cross_entropy_bits"] - other[0]["cross_entropy_bits"]).fill_nan(None)
    within = scores.is_between(
        -math.inf if low is None else low, math.inf if high is None else high
    )
    return scores, within.fill_null(low is None and high is None)
