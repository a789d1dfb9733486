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

_ESTIMATORS = {
    "held_out": "Held out",
    "deleted": "Deleted",
    "good_turing": "Good-Turing",
    "katz": "Katz",
    "absolute": "Absolute",
    "witten_bell": "Witten-Bell",
}


def compare(table: pl.DataFrame) -> Chart:
    """Each model's perplexity with its interval, from the table of `lm.compare`."""
    shown = table.select("low", "high", label="model", value="perplexity_known")
    shown = shown.filter(pl.col("value").is_finite())
    require_rows(shown)
    low, high = shown["low"].to_numpy().min(), shown["high"].to_numpy().max()
    ticks = [
        t for k in range(16) for step in (1, 2, 5) if low / 1.3 < (t := step * 10**k) < high * 1.3
    ]
    axis = alt.Axis(format=",~r", values=ticks if len(ticks) > 2 else alt.Undefined)
    scale = alt.Scale(type="log", nice=False, padding=14)
    title = "Perplexity on known words, with its 95% interval"
    return intervals(shown, title, "Models compared", scale=scale, axis=axis)


def adjusted_counts(table: pl.DataFrame) -> Chart:
    """The discount r - r* of each estimator, from the table of `lm.adjusted_counts`."""
    names = list(_ESTIMATORS.values())
    shown = table.filter(pl.col("r") > 0).rename(_ESTIMATORS)
    shown = shown.unpivot(names, index="r", variable_name="estimator")
    shown = shown.drop_nulls().with_columns(discount=pl.col("r") - pl.col("value"))
    require_rows(shown)
    chart = data(shown).mark_line(point=True, strokeWidth=1.5)
    chart = chart.encode(
        x=alt.X("r:Q", title="Count r", axis=alt.Axis(tickMinStep=1, format="d")),
        y=alt.Y("discount:Q", title="Discount r − r*"),
        color=alt.Color("estimator:N", sort=names, title=None),
    )
    return finished(chart, "What each estimator takes from a count")
