"""Maps of documents, of words and of a word's uses, and a word's neighbours."""

import altair as alt
import numpy as np
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.plots.style import GREY, PALETTE, Chart, bars, data, finished

__all__ = ["cluster", "similar"]

_WIDTH, _HEIGHT = 560, 440
_MOST_POINTS, _MOST_LABELS, _ALL_LABELLED, _LONGEST_LABEL = 4000, 150, 100, 28
_LETTER, _LINE = 5.6, 11
_COLOURS = PALETTE[:-1]
_SHAPES = ["circle", "triangle-up", "square", "diamond"]


def cluster(table: pl.DataFrame, *, colour: str | None = None) -> Chart:
    """The map of the documents or words in a table from `cluster`, coloured by cluster or by the
    field `colour`. Points are named where there is room."""
    if not {"x", "y", "cluster"} <= set(table.columns):
        raise ParameterError("this table has no map; draw one with a row for each document or word")
    if colour is not None and colour not in table:
        raise ParameterError(f"the table has no field {colour!r} to colour the map by")
    item = table.columns[0]
    shown = table.drop_nulls("x").with_columns(label=_short(table.drop_nulls("x")[item]))
    title = "Map of the " + ("words" if item == "term" else "documents")
    if shown.height > _MOST_POINTS:
        title += f" (a sample of {_MOST_POINTS:,})"
        shown = shown[np.linspace(0, shown.height - 1, _MOST_POINTS).astype(int)]
    shown, channels = _coloured(shown, colour)
    shown = shown.with_columns(_spread("x", _WIDTH), _spread("y", _HEIGHT))
    x, y = (
        channel(f"{name}:Q", axis=None, scale=alt.Scale(domain=[0, size], nice=False))
        for channel, name, size in ((alt.X, "x", _WIDTH), (alt.Y, "y", _HEIGHT))
    )
    size = float(np.clip(12_000 / shown.height, 10, 70))
    chart = data(shown.select("x", "y", "group")).mark_point(filled=True, size=size, opacity=0.8)
    layers = [chart.encode(x, y, **channels)]
    if item == "term" or shown.height <= _ALL_LABELLED:
        names = data(_with_room(shown)).mark_text(align="left", fontSize=10, color="#30343a")
        layers.append(names.encode(x, y, text="label:N"))
    return finished(alt.layer(*layers), title, width=_WIDTH, height=_HEIGHT)


def _short(names: pl.Series) -> pl.Series:
    if names.name == "document":
        names = names.str.replace(r"^.*/", "").str.replace(r"(\.[A-Za-z]\w{0,5}){1,2}$", "")
    cut = names.str.head(_LONGEST_LABEL - 1) + "…"
    return cut.zip_with(names.str.len_chars() > _LONGEST_LABEL, names)


def _spread(name: str, size: int) -> pl.Expr:
    """A coordinate in pixels, with a margin."""
    place = pl.col(name) - pl.col(name).min()
    return ((place / place.max()).fill_nan(0.5) * (size - 30) + 15).round(1)


def _coloured(table: pl.DataFrame, field: str | None) -> tuple[pl.DataFrame, dict[str, object]]:
    """The table with each point's `group`, and the channels that show it."""
    legend = alt.Legend(symbolOpacity=1, symbolSize=70, symbolLimit=0)
    if field and table[field].dtype.is_numeric() and table[field].n_unique() > len(_COLOURS):
        ramp = alt.Color("group:Q", title=field, scale=alt.Scale(scheme="viridis"))
        whole = ramp.legend(format="d") if table[field].dtype.is_integer() else ramp
        return table.with_columns(group=field), {"color": whole}
    group = (
        pl.col(field).cast(pl.String).fill_null("(none)")
        if field
        else pl.format("{}: {}", "cluster", "cluster_name")
    )
    table = table.with_columns(group=group)
    sizes = table.group_by("group").agg(pl.len(), order=pl.col(field or "cluster").first())
    room = len(_COLOURS) * len(_SHAPES)
    names = (
        sizes.sort(-pl.col("len").cast(int), "order").head(room).sort("order")["group"].to_list()
    )
    colours = [_COLOURS[k % len(_COLOURS)] for k in range(len(names))]
    shapes = [_SHAPES[k // len(_COLOURS)] for k in range(len(names))]
    if sizes.height > room:
        others = pl.when(pl.col("group").is_in(names)).then("group").otherwise(pl.lit("(others)"))
        table = table.with_columns(group=others)
        names, colours, shapes = [*names, "(others)"], [*colours, GREY], [*shapes, "cross"]
    return table, {
        name: channel(
            "group:N",
            title=field or "Cluster",
            scale=alt.Scale(domain=names, range=values),
            legend=legend,
        )
        for name, channel, values in (("color", alt.Color, colours), ("shape", alt.Shape, shapes))
    }


def _with_room(points: pl.DataFrame) -> pl.DataFrame:
    """Labels beside their points, the commonest words first, less those that would cover one."""
    points = points.sort("count", descending=True) if points.columns[0] == "term" else points
    placed: list[tuple[float, float, str, float]] = []
    for x, y, label in points.select("x", "y", "label").head(10 * _MOST_LABELS).iter_rows():
        width = _LETTER * len(label)
        sides = [left for left in (x + 6, x - 6 - width) if 0 <= left <= _WIDTH - width]
        for left, middle in ((left, y + rise) for rise in (0, 8, -8) for left in sides):
            if len(placed) < _MOST_LABELS and not any(
                abs(middle - other_y) < _LINE and -other_width - 3 < other_x - left < width + 3
                for other_x, other_y, _, other_width in placed
            ):
                placed.append((left, middle, label, width))
                break
    return pl.DataFrame(placed, ["x", "y", "label", "width"], orient="row").drop("width")


def similar(table: pl.DataFrame, *, title: str = "Most similar") -> Chart:
    """A bar for each of the first neighbours in a table from `similar`."""
    if "similarity" not in table:
        return bars(table.head(25), table.columns[0], "share", "Share of the cosine", title)
    label = "term" if "term" in table else "document"
    return bars(table.head(25), label, "similarity", "Cosine", title)
