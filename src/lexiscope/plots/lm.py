"""Charts of language models."""

import altair as alt
import polars as pl

from lexiscope.plots.style import (
    Chart,
    data,
    finished,
    intervals,
    require_rows,
)


def compare(table: pl.DataFrame) -> Chart:
    """Each model's perplexity with its interval, from the table of `lm.compare`."""
    shown = table.select("low", "high", label="model", value="perplexity_known")
    return intervals(
        shown.filter(pl.col("value").is_finite()),
        "Perplexity on known words, with its 95% interval",
        "Models compared",
        scale=alt.Scale(type="log", nice=False, padding=14),
        axis=alt.Axis(format=",~r", labelOverlap="greedy", labelSeparation=8),
    )


def adjusted_counts(table: pl.DataFrame) -> Chart:
    """The discount r - r* of each estimator, from the table of `lm.adjusted_counts`."""
    names = ["held_out", "deleted", "good_turing", "katz", "absolute", "witten_bell"]
    shown = table.filter(pl.col("r") > 0).unpivot(names, index="r", variable_name="estimator")
    shown = shown.drop_nulls().with_columns(discount=pl.col("r") - pl.col("value"))
    require_rows(shown)
    chart = data(shown).mark_line(point=True, strokeWidth=1.5)
    chart = chart.encode(
        x=alt.X("r:Q", title="Count r", axis=alt.Axis(tickMinStep=1, format="d")),
        y=alt.Y("discount:Q", title="Discount r − r*"),
        color=alt.Color("estimator:N", sort=names, title=None),
    )
    return finished(chart, "What each estimator takes from a count")
