"""The stored form of this package's models: a list of words, and a linear model over them."""

import polars as pl

from lexiscope.learn.classifiers import LinearModel
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.store import Kind, Store


def opened(
    path: PathLike, kind: Kind, table: str, other_features: int = 0
) -> tuple[Store, pl.Series, LinearModel]:
    stored = Store(path, kind)
    words = stored.table(table)
    if words.dtypes != [pl.String] or words.null_count().item() or words.is_duplicated().any():
        raise stored.damaged(f"its {table} are not a list of words")
    return stored, words.to_series(), LinearModel.from_store(stored, words.height + other_features)
