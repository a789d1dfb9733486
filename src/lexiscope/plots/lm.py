"""Charts of language models."""

import altair as alt
import polars as pl

from lexiscope.plots.style import BLUE, MOST_ROWS, ROW_HEIGHT, Chart, data, finished


def compare(table: pl.DataFrame) -> Chart:
    """Each model's perplexity with its interval, from the table of `lm.compare`."""
    shown = table.filter(pl.col("perplexity_known").is_finite()).head(MOST_ROWS)
    shown = shown.select("model", "low", "high", value="perplexity_known")
    scale = alt.Scale(type="log", nice=False, padding=14)
    y = alt.Y(
        "model:N", sort=None, title=None, axis=alt.Axis(labelLimit=300, ticks=False, grid=True)
    )
    title = "Perplexity on known words, with its 95% interval"
    axis = alt.Axis(format=",d", labelOverlap="greedy", labelSeparation=8)
    points = data(shown).mark_circle(color=BLUE, size=45, opacity=1)
    intervals = data(shown).mark_rule(color=BLUE, strokeWidth=1.5)
    chart = points.encode(x=alt.X("value:Q", title=title, scale=scale, axis=axis), y=y)
    both = chart + intervals.encode(x="low:Q", x2="high:Q", y=y)
    return finished(both, "Models compared", height=ROW_HEIGHT * max(shown.height, 2))


def adjusted_counts(table: pl.DataFrame) -> Chart:
    """The discount r - r* of each estimator, from the table of `lm.adjusted_counts`."""
    names = ["held_out", "deleted", "good_turing", "katz", "absolute", "witten_bell"]
    shown = table.filter(pl.col("r") > 0).unpivot(names, index="r", variable_name="estimator")
    shown = shown.drop_nulls().with_columns(discount=pl.col("r") - pl.col("value"))
    chart = data(shown).mark_line(point=True, strokeWidth=1.5)
    chart = chart.encode(
        x=alt.X("r:Q", title="Count r", axis=alt.Axis(tickMinStep=1, format="d")),
        y=alt.Y("discount:Q", title="Discount r − r*"),
        color=alt.Color("estimator:N", sort=names, title=None),
    )
    return finished(chart, "What each estimator takes from a count")
