"""Columns that name things, and how to know them when the names are numbers."""

import re

import polars as pl

from lexiscope.runtime.notes import counted, log


def _ending_in(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(.*[ _-])?({words})")


IDENTIFIER = _ending_in(
    r"id|no\.?|nr\.?|number|#|index|row|item|unit|case|subject|participant|column1|unnamed: 0"
)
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


def complete(table: pl.DataFrame) -> pl.DataFrame:
    whole = table.drop_nulls()
    if whole.height < table.height:
        log.warning(
            "Left out %s with a missing value.", counted(table.height - whole.height, "row")
        )
    return whole
