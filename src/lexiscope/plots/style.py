"""One look for every chart, legible in print and to colour-blind readers."""

from typing import Any, TypeAlias

import altair as alt
import polars as pl

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart

BLUE, ORANGE, GREEN, GREY = "#1f5f99", "#d55e00", "#009e73", "#8a8f98"
PALETTE = [BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000", GREY]
WIDTH, HEIGHT, ROW_HEIGHT = 440, 300, 17
MOST_ROWS = 40
"""How many labelled rows a chart can show legibly."""


def data(table: pl.DataFrame) -> alt.Chart:
    """A chart of a table. Our charts thin out their own rows, so Altair's limit is bypassed."""
    # XML, and so SVG, has no way to write control characters.
    table = table.with_columns(pl.col(pl.String).str.replace_all(r"[\p{Cc}\ufffe\uffff]", "\ufffd"))
    return alt.Chart({"values": table.to_dicts()})


def finished(chart: Any, title: str, *, height: int = HEIGHT, width: int = WIDTH) -> Chart:
    return styled(chart.properties(title=title, width=width, height=height))


def styled(chart: Any) -> Chart:
    return (
        chart.configure(font="Helvetica, Arial, sans-serif", range={"category": PALETTE})
        .configure_view(stroke=None)
        .configure_title(anchor="start", fontSize=14, offset=12)
        .configure_axis(
            gridColor="#eceef1", labelFontSize=11, titleFontSize=12, titleFontWeight="normal"
        )
        .configure_legend(labelFontSize=11, labelLimit=300)
    )


def log_axis(largest: float, smallest: float = 1) -> dict[str, Any]:
    """The scale and axis of a logarithmic channel, ruled at the powers of ten only."""
    powers = [10**k for k in range(-6, 16) if smallest <= 10**k <= largest]
    return {
        "scale": alt.Scale(type="log", domain=[smallest, max(largest, 2 * smallest)], nice=False),
        "axis": alt.Axis(values=powers, format=",~g" if smallest < 1 else ",d"),
    }


def bars(table: pl.DataFrame, label: str, value: str, value_title: str, title: str) -> Chart:
    """A labelled bar for each of a table's first rows, in their order."""
    shown = table.select(label=label, value=value).head(MOST_ROWS)
    chart = data(shown).mark_bar(color=BLUE)
    chart = chart.encode(
        x=alt.X("value:Q", title=value_title),
        y=alt.Y("label:N", sort=None, title=None, axis=alt.Axis(labelLimit=300, ticks=False)),
    )
    return finished(chart, title, height=ROW_HEIGHT * max(shown.height, 1))
