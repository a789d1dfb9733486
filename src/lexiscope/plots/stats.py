"""Charts of tests, distributions and information."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.plots.style import (
    BLUE,
    GREY,
    MOST_ROWS,
    ORANGE,
    ROW_HEIGHT,
    Chart,
    bars,
    data,
    finished,
    intervals,
    labels,
)

if TYPE_CHECKING:
    from lexiscope.stats.result import Figure, Result

_MOST_POINTS = 3000
_FREE = alt.Scale(zero=False, nice=False, padding=12)


def _thinned(table: pl.DataFrame) -> pl.DataFrame:
    return table.sample(_MOST_POINTS, seed=0) if table.height > _MOST_POINTS else table


def _samples(figure: "Figure", title: str) -> Chart:
    """From `group` and `value`: the values, their quartiles and median, and their mean."""
    value = pl.col("value")
    boxes = figure.data.group_by("group", maintain_order=True).agg(
        q1=value.quantile(0.25, "linear"),
        q3=value.quantile(0.75, "linear"),
        median=value.median(),
        mean=value.mean(),
    )
    boxes = boxes.head(MOST_ROWS)
    points = _thinned(figure.data.filter(pl.col("group").is_in(boxes["group"].implode())))
    points = points.with_columns(shift=np.random.default_rng(0).uniform(-11, 11, points.height))
    y, base = labels("group").sort(boxes["group"].to_list()), data(boxes)
    dots = data(points).mark_circle(
        size=20, opacity=0.5, color=BLUE, yOffset=alt.expr("datum.shift")
    )
    layers = [
        base.mark_bar(size=30, color="#e3e8ee").encode(
            x=alt.X(
                "q1:Q",
                title=f"{figure.x}, with quartiles, median and mean (diamond)",
                scale=_FREE,
                axis=alt.Axis(tickCount=6),
            ),
            x2="q3:Q",
            y=y,
        ),
        dots.encode(x="value:Q", y=y),
        base.mark_tick(size=30, thickness=2, color="black").encode(x="median:Q", y=y),
        base.mark_point(shape="diamond", filled=True, size=70, color=ORANGE, opacity=1).encode(
            x="mean:Q", y=y
        ),
    ]
    return finished(alt.layer(*layers), title, height=44 * boxes.height)


def _points(figure: "Figure", title: str) -> Chart:
    """From `x`, `y` and perhaps `fitted`."""
    shown, is_year = _thinned(figure.data), {"format": "d"} if figure.x.lower() == "year" else {}
    x = alt.X("x:Q", title=figure.x, scale=_FREE, axis=alt.Axis(**is_year))  # type: ignore[arg-type]
    chart: Any = (
        data(shown)
        .mark_circle(size=35, opacity=0.6, color=BLUE)
        .encode(x, alt.Y("y:Q", title=figure.y.replace("_", " "), scale=_FREE))
    )
    if "fitted" in shown:
        chart += (
            data(figure.data.sort("x")[[0, -1]]).mark_line(color=ORANGE).encode(x, y="fitted:Q")
        )
    return finished(chart, title)


def _tails(figure: "Figure", title: str) -> Chart:
    """From `x`, `y` and whether it is in the `tail`."""
    x = figure.data["x"].to_numpy()
    half = (x[-1] - x[0]) / max(x.size - 1, 1) / 2 or 0.5
    shown = figure.data.with_columns(start=x - half, stop=x + half)
    colour = alt.when(alt.datum.tail).then(alt.value(ORANGE)).otherwise(alt.value("#b9c4d0"))
    axes = alt.X("start:Q", title=figure.x, scale=_FREE), alt.Y("y:Q", title=figure.y)
    chart: Any = data(shown).mark_rect(strokeWidth=0.5)  # the stroke hides the seams
    chart = chart.encode(*axes, alt.Y2(datum=0), x2="stop:Q", fill=colour, stroke=colour)
    if figure.observed is not None:
        seen = data(pl.DataFrame({"start": [figure.observed]})).encode(x="start:Q")
        chart += seen.mark_rule(strokeDash=[4, 3]) + seen.mark_text(text="observed", y=-7)
    return finished(chart, title, height=220)


def _histogram(figure: "Figure", title: str) -> Chart:
    """From bars of `x`, `x2` and `y` with no `series`, and a curve for each series."""
    x, y = alt.X("x:Q", title=figure.x, scale=_FREE), alt.Y("y:Q", title=figure.y)
    counts = (
        data(figure.data.filter(series=""))
        .mark_rect(color="#cfd7e0", stroke="white")
        .encode(x, y, alt.Y2(datum=0), x2="x2:Q")
    )
    curves = (
        data(figure.data.filter(pl.col("series") != ""))
        .mark_line()
        .encode(x, y, alt.Color("series:N", title=None))
    )
    return finished(counts + curves, title)


def _cells(figure: "Figure", title: str) -> Chart:
    """From the table of `chi_square(cells=True)`."""
    first = (
        pl.col(name).is_in(figure.data[name].unique(maintain_order=True).head(most).implode())
        for name, most in (("row", MOST_ROWS), ("column", 12))
    )
    shown = figure.data.filter(*first)
    plain: dict[str, Any] = {"ticks": False, "domain": False, "labelAngle": 0}
    reach = max(np.abs(shown["residual"].to_numpy()).max(), 4)
    base = data(shown).encode(
        alt.X("column:N", sort=None, title=None, axis=alt.Axis(orient="top", **plain)),
        alt.Y("row:N", sort=None, title=None, axis=alt.Axis(**plain)),
    )
    scale = alt.Scale(
        domain=[-reach, 0, reach], range=["#eda66f", "#ffffff", "#7fb0dc"], interpolate="rgb"
    )
    cells = base.mark_rect(stroke="white").encode(
        color=alt.Color(
            "residual:Q", scale=scale, title="Residual, as z", legend=alt.Legend(gradientLength=70)
        )
    )
    label = (
        base.transform_calculate(
            label="format(datum.observed, ',') + ' (' + format(datum.expected, ',.1f') + ')'"
        )
        .mark_text(fontSize=11)
        .encode(text="label:N")
    )
    return finished(
        cells + label,
        f"{title}: observed (expected)",
        height=30 * shown["row"].n_unique(),
        width=120 * shown["column"].n_unique(),
    )


def _line(figure: "Figure", title: str) -> Chart:
    return finished(
        data(figure.data)
        .mark_line(color=BLUE)
        .encode(alt.X("x:Q", title=figure.x), alt.Y("y:Q", title=figure.y)),
        title,
    )


_KINDS: dict[str, Callable[["Figure", str], Chart]] = {
    "samples": _samples,
    "points": _points,
    "tails": _tails,
    "histogram": _histogram,
    "cells": _cells,
    "intervals": lambda figure, title: intervals(figure.data, figure.x, title),
    "line": _line,
    "bars": lambda figure, title: bars(figure.data, "group", "value", figure.x, title),
}


def result(found: "Result") -> Chart:
    """The chart that goes with a result from `lexiscope.stats`."""
    if found.figure is None:
        raise InputError("this result has no plot")
    return _KINDS[found.figure.kind](found.figure, found.explanation.title.replace("_", " "))


def entropy(table: pl.DataFrame, *, unit: str = "character") -> Chart:
    """The table of `stats.entropy`."""
    base = data(table).encode(
        alt.X(
            "order:Q",
            title="Order of the model",
            axis=alt.Axis(tickMinStep=1, format="d"),
            scale=_FREE,
        )
    )
    band = base.mark_area(color=GREY, opacity=0.25).encode(
        alt.Y("low:Q", title=f"Bits a {unit}, on held-out text"), y2="high:Q"
    )
    return finished(
        band + base.mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE)).encode(y="bits:Q"),
        "Entropy rate",
    )


def divergence(table: pl.DataFrame) -> Chart:
    """The leading terms of `stats.divergence`, to the right if the target has more of them."""
    if "term" not in table:
        raise InputError("the summary has no plot; leave out --summary")
    side = pl.when(pl.col("more_in") == "target").then(100).otherwise(-100)
    shown = table.head(30).select("more_in", group="term", value=pl.col("share") * side)
    colour = alt.Color(
        "more_in:N",
        title="More in",
        scale=alt.Scale(domain=["target", "reference"], range=[BLUE, ORANGE]),
    )
    chart = (
        data(shown)
        .mark_bar()
        .encode(
            alt.X(
                "value:Q",
                title="Share of the divergence, in percent",
                axis=alt.Axis(labelExpr="abs(datum.value)"),
            ),
            labels("group"),
            colour,
        )
    )
    return finished(chart, "The words behind the divergence", height=ROW_HEIGHT * shown.height)
