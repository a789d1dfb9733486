"""Charts of classes of documents and of topics."""

from typing import Any

import altair as alt
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.plots.groups import along, group_label, is_ordered
from lexiscope.plots.style import BLUE, MOST_ROWS, ROW_HEIGHT, Chart, data, finished, styled
from lexiscope.plots.tagging import confusion

_MOST_PANELS, _PANEL_ROWS, _COLUMNS = 40, 12, 4
_MANY_POINTS = 60


def classify(table: pl.DataFrame) -> Chart:
    """A table from `classify` that shows the `confusion`, the `features` or the `predictions`."""
    if "gold" in table:
        return confusion(table.with_columns(pl.col("predicted").fill_null("")))
    if "weight" in table:
        return _panels(table, pl.col("class"), "weight", "Weight", "Telling features", _COLUMNS)
    if "probability" not in table:
        raise ParameterError("metrics have no chart; show the confusion, features or predictions")
    steps = (pl.col("probability") * 20).floor().clip(0, 19) / 20
    counts = table.drop_nulls("predicted").group_by("predicted", start=steps).len()
    bars = data(counts.with_columns(stop=pl.col("start") + 0.05).sort("predicted", "start"))
    chart = bars.mark_bar().encode(
        alt.X("start:Q", bin="binned", title="Probability of the predicted class"),
        alt.X2("stop:Q"),
        alt.Y("len:Q", title="Documents", stack=True),
        alt.Color("predicted:N", title=None),
    )
    return finished(chart, "How sure the predictions are")


def topics(table: pl.DataFrame, *, columns: int = _COLUMNS) -> Chart:
    """A table from `topics`: the topics by size, their words, or their shares of documents or of
    groups. Groups of a number or a date give a curve for each topic, in so many `columns`."""
    if "coherence" in table:
        return _sizes(table)
    if "term" in table:
        panel = pl.format("Topic {}", "topic")
        return _panels(table, panel, "probability", "Probability", "The topics' words", columns)
    if "high" in table:
        fields = table.columns[: table.get_column_index("topic")]
        table = table.with_columns(name=pl.format("{}  {}", "topic", "name"))
        if is_ordered(table, fields) and table[fields[0]].n_unique() > 2:
            return _trends(table, fields[0], columns)
        return _grid(table.select("name", "share", group=group_label(fields)), ", ".join(fields))
    if "text" in table:
        raise ParameterError("passages have no chart; draw the topics, words or documents")
    shares = table.head(MOST_ROWS + 1).select(pl.col("^topic_.*$"), group="document")
    shares = shares.unpivot(index="group", variable_name="name", value_name="share")
    return _grid(shares.with_columns(pl.col("name").str.replace("_", " ")), "document")


def _sizes(table: pl.DataFrame) -> Chart:
    words = pl.col("words").str.split(", ").list.head(7).list.join(", ")
    shown = table.head(MOST_ROWS).select("share", label=pl.format("{} ({})", words, "topic"))
    chart = data(shown).mark_bar(color=BLUE)
    chart = chart.encode(
        alt.X("share:Q", title="Share of the words", axis=alt.Axis(format="~%", tickCount=5)),
        alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelLimit=460, ticks=False)),
    )
    title = "Topics" if table.height <= MOST_ROWS else f"The {MOST_ROWS} largest topics"
    return finished(chart, title, height=ROW_HEIGHT * shown.height, width=240)


def _panels(
    table: pl.DataFrame, panel: pl.Expr, value: str, value_title: str, title: str, columns: int
) -> Chart:
    shown = table.select("term", panel=panel, value=value)
    names = shown["panel"].unique(maintain_order=True).to_list()
    rows = 2 * _PANEL_ROWS if len(names) <= _COLUMNS else _PANEL_ROWS
    is_drawn = pl.col("panel").is_in(names[:_MOST_PANELS])
    shown = shown.filter(is_drawn, pl.int_range(pl.len()).over("panel") < rows)
    chart = data(shown).mark_bar(color=BLUE)
    chart = chart.encode(
        alt.X("value:Q", title=value_title, axis=alt.Axis(tickCount=3)),
        alt.Y("term:N", sort="-x", title=None, axis=alt.Axis(ticks=False)),
    ).properties(width=120, height=alt.Step(14))
    return styled(_faceted(chart, "panel", names, title, columns).resolve_scale(y="independent"))


def _faceted(
    chart: alt.Chart | alt.LayerChart, field: str, names: list[str], title: str, columns: int
) -> Chart:
    """The `chart` has the rows of only the first `_MOST_PANELS` names."""
    title += f" (the first {_MOST_PANELS} of {len(names):,})" * (len(names) > _MOST_PANELS)
    header = alt.Header(
        title=None, labelAnchor="start", labelFontSize=11, labelFontWeight="bold", labelPadding=3
    )
    panels = alt.Facet(f"{field}:N", sort=names[:_MOST_PANELS], header=header)
    return chart.facet(panels, columns=columns, spacing=14).properties(title=title)


def _trends(table: pl.DataFrame, field: str, columns: int) -> Chart:
    names = table.sort("topic")["name"].unique(maintain_order=True).to_list()
    shown, x = along(table.filter(pl.col("name").is_in(names[:_MOST_PANELS])), field)
    x, title = x.title(None), f"Topics' shares by {field}"
    y = alt.Y("share:Q", title=None, axis=alt.Axis(format="~%", tickCount=3, labelFlush=True))
    if (points := shown["x"].n_unique()) > _MANY_POINTS:
        span = points // _MANY_POINTS * 2 + 1
        mean = pl.col("share").rolling_mean(span, center=True, min_samples=1).over("topic")
        thinned = pl.int_range(pl.len()).over("topic") % (points // 300 + 1) == 0
        base = data(shown.select("x", "name", "topic", mean).filter(thinned))
        behind = base.mark_area(color=BLUE, opacity=0.15).encode(x, y)
        title += f", as a moving mean of {span} points"
    else:
        is_sure = pl.col("documents") > 2  # the interval of two would swamp the scale
        base = data(
            shown.select("x", "name", "share", pl.when(is_sure).then(pl.col("low", "high")))
        )
        behind = base.mark_area(color=BLUE, opacity=0.2).encode(x, y="low:Q", y2="high:Q")
        title += ", with 95% intervals"
    chart = behind + base.mark_line(color=BLUE, strokeWidth=1.5).encode(x, y)
    panels = _faceted(chart.properties(width=180, height=70), "name", names, title, columns)
    return styled(panels.resolve_scale(y="independent"))


def _grid(table: pl.DataFrame, fields: str) -> Chart:
    title = f"Topics' shares by {fields}"
    for name, noun in (("group", ""), ("name", " topics")):
        if table[name].n_unique() > MOST_ROWS:
            title += f" (the first {MOST_ROWS}{noun})"
        firsts = table[name].unique(maintain_order=True).head(MOST_ROWS)
        table = table.filter(pl.col(name).is_in(firsts.implode()))
    plain: dict[str, Any] = {"ticks": False, "domain": False, "labelLimit": 260}
    above = alt.Axis(orient="top", labelAngle=-45, labelAlign="left", **plain)
    grid = data(table.drop_nulls("share")).encode(
        alt.X("group:N", sort=None, title=None, axis=above),
        alt.Y("name:N", sort=None, title=None, axis=alt.Axis(**plain)),
    )
    shade = alt.Scale(domainMin=0, range=["#ffffff", "#6ea6d6"], interpolate="rgb")
    cells = grid.mark_rect(stroke="white").encode(alt.Color("share:Q", scale=shade, legend=None))
    numbers = grid.mark_text(fontSize=10).encode(text=alt.Text("share:Q", format=".0%"))
    size = {
        "height": ROW_HEIGHT * table["name"].n_unique(),
        "width": 34 * table["group"].n_unique(),
    }
    return finished(cells + numbers, title, **size)
