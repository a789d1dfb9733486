"""Charts of results by group."""

from typing import Any

import altair as alt
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.plots.style import (
    MOST_ROWS,
    PALETTE,
    ROW_HEIGHT,
    Chart,
    data,
    finished,
    labels,
    require_rows,
)

_MANY_POINTS = 40
_TREND_WIDTH = 620


def one_group(table: pl.DataFrame, first_column: str) -> None:
    """Refuse a table with columns of groups, for a chart that can show only one; or no rows."""
    require_rows(table)
    if table.columns[0] != first_column:
        raise ParameterError("this chart shows one group at a time; use --where in place of --by")


def is_ordered(table: pl.DataFrame, fields: list[str]) -> bool:
    dtype = table[fields[0]].dtype
    return len(fields) == 1 and (dtype.is_numeric() or dtype.is_temporal())


def along(table: pl.DataFrame, field: str) -> tuple[pl.DataFrame, alt.X]:
    """A table with a number or a date as the column `x`, and its axis."""
    table = table.drop_nulls(field)
    if table[field].dtype.is_temporal():
        days = table.with_columns(x=pl.col(field).cast(pl.Date).cast(pl.String)).drop(field)
        return days, alt.X("x:T", title=field, scale=alt.Scale(type="utc"))
    whole: dict[str, Any] = (
        {"format": "d", "tickMinStep": 1} if table[field].dtype.is_integer() else {}
    )
    axis = alt.Axis(grid=False, **whole)
    scale = alt.Scale(zero=False, nice=False, padding=8)
    return table.with_columns(x=pl.col(field)), alt.X("x:Q", title=field, axis=axis, scale=scale)


def group_label(fields: list[str]) -> pl.Expr:
    return pl.concat_str(
        (pl.col(name).cast(pl.String).fill_null("(none)") for name in fields), separator=", "
    )


def rates_by_group(table: pl.DataFrame, fields: list[str]) -> Chart:
    require_rows(table)
    terms = table["term"].unique(maintain_order=True)
    if is_ordered(table, fields):
        return _trend(table, fields[0], terms.head(len(PALETTE)).to_list())
    shown = table.filter(pl.col("term").is_in(terms.head(16).implode()))
    shown = shown.select("term", "per_million", group=group_label(fields))
    shown = shown.filter(
        pl.col("group").is_in(shown["group"].unique(maintain_order=True).head(MOST_ROWS).implode())
    )
    shown = shown.with_columns(
        share=(pl.col("per_million") / pl.col("per_million").max().over("term")).fill_nan(0)
    )
    across = alt.Axis(orient="top", labelAngle=0, ticks=False, domain=False)
    grid = data(shown).encode(alt.X("term:N", sort=None, title=None, axis=across), labels("group"))
    shade = alt.Color(
        "share:Q",
        scale=alt.Scale(domain=[0, 1], range=["#ffffff", "#8db8de"], interpolate="rgb"),
        legend=None,
    )
    cells = grid.mark_rect(stroke="white").encode(color=shade)
    numbers = grid.mark_text(fontSize=11).encode(text=alt.Text("per_million:Q", format=",.0f"))
    column = max(64, 7 * max(map(len, shown["term"])))
    height, width = (ROW_HEIGHT + 4) * shown["group"].n_unique(), column * shown["term"].n_unique()
    title = "Per million words, shaded within each column"
    return finished(cells + numbers, title, height=height, width=width)


def _trend(table: pl.DataFrame, field: str, terms: list[str]) -> Chart:
    shown, x = along(table.filter(pl.col("term").is_in(terms)), field)
    shown = shown.select("x", "term", "per_million")
    y = alt.Y("per_million:Q", title="Per million words")
    colour = alt.Color("term:N", sort=terms, title=None, legend=alt.Legend(symbolOpacity=1))
    if shown["x"].n_unique() <= _MANY_POINTS:
        chart = data(shown).mark_line(point=True, strokeWidth=1.6).encode(x, y, colour)
        return finished(chart, f"Frequency by {field}", width=_TREND_WIDTH)
    span = shown["x"].n_unique() // 40 * 2 + 3
    mean = pl.col("per_million").rolling_mean(span, center=True, min_samples=1).over("term")
    points = data(shown).mark_circle(size=12, opacity=0.3).encode(x, y, colour)
    lines = data(shown.with_columns(mean)).mark_line(strokeWidth=2).encode(x, y, colour)
    title = f"Frequency by {field}, with a moving mean of {span} points"
    return finished(points + lines, title, width=_TREND_WIDTH)
