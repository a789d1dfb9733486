"""One look for every chart, legible in print and to colour-blind readers."""

from typing import Any

import altair as alt
import polars as pl

from lexiscope.errors import InputError

type Chart = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart

BLUE, ORANGE, GREEN, GREY = "#1f5f99", "#d55e00", "#009e73", "#8a8f98"
PALETTE = [BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000", GREY]
FONT = "Helvetica, Arial, sans-serif"
WIDTH, HEIGHT, ROW_HEIGHT = 440, 300, 17
MOST_ROWS = 40
"""How many labelled rows a chart can show legibly."""


class NothingToDraw(InputError):
    def __init__(self, cause: str = "the result is empty") -> None:
        super().__init__(f"there is nothing to draw: {cause}")


def require_rows(table: pl.DataFrame) -> None:
    if table.is_empty():
        raise NothingToDraw


def data(table: pl.DataFrame) -> alt.Chart:
    """A chart of a table. Our charts thin out their own rows, so Altair's limit is bypassed."""
    # XML, and so SVG, has no way to write control characters.
    table = table.with_columns(pl.col(pl.String).str.replace_all(r"[\p{Cc}\ufffe\uffff]", "\ufffd"))
    return alt.Chart({"values": table.to_dicts()})


def finished(chart: Any, title: str, *, height: int = HEIGHT, width: int = WIDTH) -> Chart:
    return styled(chart.properties(title=title, width=width, height=height))


def styled(chart: Any) -> Chart:
    return (
        chart.configure(font=FONT, range={"category": PALETTE})
        .configure_view(stroke=None)
        .configure_title(anchor="start", fontSize=14, offset=12)
        .configure_axis(
            gridColor="#eceef1", labelFontSize=11, titleFontSize=12, titleFontWeight="normal"
        )
        .configure_axisX(labelFlush=False, labelSeparation=5)
        .configure_legend(labelFontSize=11, labelLimit=300)
    )


def log_axis(largest: float, smallest: float = 1) -> dict[str, Any]:
    """The scale and axis of a logarithmic channel, ruled at the powers of ten only."""
    powers = [10**k for k in range(-6, 16) if smallest <= 10**k <= largest]
    return {
        "scale": alt.Scale(type="log", domain=[smallest, max(largest, 2 * smallest)], nice=False),
        "axis": alt.Axis(values=powers, format=",~g" if smallest < 1 else ",d"),
    }


def labels(column: str, *, grid: bool = False) -> alt.Y:
    """A row for each value of a column, in the table's order."""
    axis = alt.Axis(labelLimit=300, ticks=False, grid=grid)
    return alt.Y(f"{column}:N", sort=None, title=None, axis=axis)


def bars(table: pl.DataFrame, label: str, value: str, value_title: str, title: str) -> Chart:
    """A labelled bar for each of a table's first rows, in their order."""
    require_rows(table)
    shown = table.select(label=label, value=value).head(MOST_ROWS)
    axis = alt.Axis()
    if shown["value"].dtype.is_integer():  # no tick between two counts
        axis = alt.Axis(tickCount=int(shown["value"].to_numpy().max().clip(1, 8)), format=",d")
    x = alt.X("value:Q", title=value_title, axis=axis)
    chart = data(shown).mark_bar(color=BLUE).encode(x, labels("label"))
    return finished(chart, title, height=ROW_HEIGHT * shown.height)


def intervals(table: pl.DataFrame, value_title: str, title: str, **x: Any) -> Chart:
    """A row for each `label`, with a point at its `value` on a line from `low` to `high`."""
    require_rows(table)
    shown = table.select("label", "value", "low", "high").head(2 * MOST_ROWS)
    if shown.height < table.height:
        title += f" (the first {shown.height} of {table.height:,})"
    base = data(shown).encode(labels("label", grid=True))
    rules = base.mark_rule(color=BLUE, strokeWidth=1.5).encode(
        alt.X("low:Q", title=value_title, **x), x2="high:Q"
    )
    points = base.mark_circle(color=BLUE, size=45, opacity=1).encode(x="value:Q")
    return finished(rules + points, title, height=(ROW_HEIGHT + 3) * max(shown.height, 2))
