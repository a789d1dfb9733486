"""Columns that name things, and how to know them when the names are numbers."""

import re

import numpy as np
import polars as pl

from lexiscope.formats.tables.figures import is_sequence
from lexiscope.runtime.notes import counted, log


def _ending_in(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(.*[ _-])?({words})")


IDENTIFIER = _ending_in(
    r"id|no\.?|nr\.?|number|#|index|row|item|unit|case|subject|participant|column1|unnamed: 0"
)
SURE_IDENTIFIER = _ending_in(r"id|no\.|nr\.?|#|index|participant|column1|unnamed: 0")
"""The others, such as `subject` and `number`, may head values too."""
GROUPING = _ending_in(
    "group|grp|gruppe|groupe|grupo|condition|cond|sex|gender|class|category|cohort|arm|code|type"
)
SCALE = re.compile(
    r"(?i)age|year|decade|century|month|week|day|dose|treatment|grade|level|length|rank"
)
"""Numbers under these names are as often labels as values."""
ITEM = _ending_in("sentence|sent|word|token|text|document|doc|utterance|question|trial|stimulus")
_NOT_GIVEN = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "n.d."]
"""What programs write for a gap. `none`, `unknown`, `-` and `?` are labels like any other."""


def labels_of(column: pl.Series) -> pl.Series:
    """As text. Spellings that differ only in case or spacing are all the first one."""
    texts = column.cast(pl.String)
    texts = (
        texts.str.strip_suffix(".0")
        if column.dtype.is_float()
        else texts.str.replace_all(r"\s+", " ").replace(_NOT_GIVEN, [None])
    )
    label = pl.col("label")
    return (
        texts.to_frame("label")
        .select(label.first().over(label.str.to_lowercase().str.normalize("NFKC")))
        .to_series()
        .alias(column.name)
    )


def is_coded(column: pl.Series) -> bool:
    """Whether numbers could stand for categories: they are whole, and few are different."""
    values = column.drop_nulls()
    return bool((values % 1 == 0).all()) and 1 < values.n_unique() <= values.len() / 2


def may_number_rows(column: pl.Series, *, is_first: bool) -> bool:
    """Whether numbers look like those of rows: 1, 2, 3, from any start, perhaps with rows taken
    out or sorted by another column; or years in order."""
    values = column.drop_nulls().to_numpy()
    n = values.size
    if n < 3 or n < column.len() or (values % 1).any() or np.unique(values).size < n:
        return False
    if (np.diff(values) > 0).all():
        is_dense = n > 3 and values[-1] - values[0] < (1.5 * n if is_first and n > 5 else n)
        return bool(is_dense or (is_first and is_sequence(values)))
    return bool(is_first and n > 4 and values.min() in (0, 1) and np.ptp(values) == n - 1)


def complete(table: pl.DataFrame) -> pl.DataFrame:
    whole = table.drop_nulls()
    if whole.height < table.height:
        log.warning(
            "Left out %s with a missing value.", counted(table.height - whole.height, "row")
        )
    return whole
