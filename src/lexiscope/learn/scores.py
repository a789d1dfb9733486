"""The table of `metric` and `value` in which every model's scores are given."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

type Score = tuple[str, Any, int]
"""A metric, its value, and how many items that rests on."""


def score_table(rows: Iterable[Score]) -> pl.DataFrame:
    schema = pl.Schema({"metric": pl.String, "value": pl.Float64, "items": pl.Int64})
    return pl.DataFrame(list(rows), schema, orient="row")


def precision_recall_f1(right: int, found: int, wanted: int) -> Iterator[Score]:
    yield "precision", right / max(found, 1), found
    yield "recall", right / max(wanted, 1), wanted
    yield "f1", 2 * right / max(found + wanted, 1), wanted
