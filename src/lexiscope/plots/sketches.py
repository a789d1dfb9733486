"""A word sketch as a panel of bars for each relation."""

import altair as alt
import polars as pl

from lexiscope.plots.groups import one_group
from lexiscope.plots.style import BLUE, ORANGE, ROW_HEIGHT, Chart, NothingToDraw, data, styled

_MOST_PANELS, _MOST_BARS = 12, 16


def sketch(table: pl.DataFrame, *, title: str = "Word sketch") -> Chart:
    """The scores of a table from `sketch`, or for two words their difference."""
    one_group(table, "relation")
    if table.is_empty():
        raise NothingToDraw("the sketch is empty")
    value, axis = (
        ("difference", "Difference in logDice") if "difference" in table else ("score", "logDice")
    )
    place = pl.int_range(pl.len()).over("relation")
    is_end = (place < _MOST_BARS // 2) | (
        place >= pl.len().over("relation").cast(pl.Int64) - _MOST_BARS // 2
    )
    shown = table.filter(
        pl.col("relation").rle_id() < _MOST_PANELS,
        is_end if value != "score" else place < _MOST_BARS,
    )
    scale = alt.Scale(
        domain=[min(shown[value].to_numpy().min(), 0), max(shown[value].to_numpy().max(), 0)]
    )
    panels = [
        data(rows.select("term", value=value))
        .mark_bar()
        .encode(
            x=alt.X("value:Q", title=axis, scale=scale, axis=alt.Axis(tickCount=5)),
            y=alt.Y("term:N", sort=None, title=None, axis=alt.Axis(ticks=False, minExtent=80)),
            color=alt.when(alt.datum.value < 0).then(alt.value(ORANGE)).otherwise(alt.value(BLUE)),
        )
        .properties(
            title=alt.Title(rows["relation"][0], fontSize=12, offset=4, frame="group"),
            width=150,
            height=ROW_HEIGHT * rows.height,
        )
        for rows in shown.partition_by("relation")
    ]
    return styled(alt.concat(*panels, columns=3).properties(title=title))
