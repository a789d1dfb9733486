"""The stored form of this package's models: a list of words, and a linear model over them."""

from pathlib import Path

import polars as pl

from lexiscope.errors import InputError
from lexiscope.learn.classifiers import LinearModel
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.store import Kind, Store, is_store


def opened(
    path: PathLike, kind: Kind, table: str, other_features: int = 0
) -> tuple[Store, pl.Series, LinearModel]:
    if not is_store(Path(path)):
        cause = "is not" if Path(path).exists() else "does not exist, and should be"
        raise InputError(f"{path} {cause} a stored {kind.name}; `train` makes one")
    stored = Store(path, kind)
    words = stored.table(table)
    if words.dtypes != [pl.String] or words.null_count().item() or words.is_duplicated().any():
        raise stored.damaged(f"its {table} are not a list of words")
    return stored, words.to_series(), LinearModel.from_store(stored, words.height + other_features)
