"""Charts of a tagger's results."""

import altair as alt
import polars as pl

from lexiscope.plots.style import Chart, data, finished

_MOST_TAGS, _CELL = 30, 34


def confusion(table: pl.DataFrame) -> Chart:
    """The confusion matrix of the 30 commonest tags, shaded by each cell's share of its row."""
    sizes = table.group_by("gold").agg(pl.sum("count"))
    tags = sizes.sort("count", "gold", descending=[True, False])["gold"].head(_MOST_TAGS).to_list()
    shown = table.filter(pl.col("gold").is_in(tags), pl.col("predicted").is_in(tags))
    scale = alt.Scale(domain=tags)
    cells = data(shown).encode(
        alt.X("predicted:N", scale=scale, title="Predicted", axis=alt.Axis(labelAngle=-45)),
        alt.Y("gold:N", scale=scale, title="Gold"),
    )
    shade = alt.Scale(scheme="blues", type="sqrt", domain=[0, 1])
    colour = alt.Color("share:Q", scale=shade, title="Share of row", legend=alt.Legend(format="%"))
    ink = alt.when(alt.datum.share > 0.4).then(alt.value("white")).otherwise(alt.value("black"))
    counts = cells.mark_text(fontSize=10).encode(text="count:Q", color=ink)
    chart = cells.mark_rect().encode(colour) + counts
    title = "Confusion matrix" + (f": the {len(tags)} commonest tags" * (sizes.height > len(tags)))
    return finished(chart, title, height=_CELL * len(tags), width=_CELL * len(tags))
