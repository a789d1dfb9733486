"""What a reader is shown of a table of keywords, also when no term is significant."""

import polars as pl

NOT_SIGNIFICANT = "not significant"
MOST_CANDIDATES = 10


def keywords_or_candidates(table: pl.DataFrame) -> pl.DataFrame:
    """The keywords of each group. A group that has none gets its first rows instead, with
    `NOT_SIGNIFICANT` as their `key`."""
    is_key = pl.col("key").is_not_null()
    is_candidate = ~is_key.any() & (pl.int_range(pl.len()) < MOST_CANDIDATES)
    if groups := table.columns[: table.get_column_index("term")]:
        is_candidate = is_candidate.over(pl.nth(range(len(groups))))
    shown = table.filter(is_key | is_candidate)
    return shown.with_columns(pl.col("key").fill_null(NOT_SIGNIFICANT))
