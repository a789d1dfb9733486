"""Maps of documents, of words and of a word's uses, and a word's neighbours."""

from itertools import product
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.plots.authorship import dendrogram
from lexiscope.plots.groups import group_label
from lexiscope.plots.style import GREY, MOST_ROWS, PALETTE, ROW_HEIGHT, Chart, bars, data, finished

_WIDTH, _HEIGHT = 600, 440
_MOST_POINTS, _MOST_LABELS, _ALL_LABELLED, _LONGEST_LABEL = 4000, 150, 100, 28
_LETTER, _LINE = 5.2, 11
_COLOURS = PALETTE[:-1]
_PROJECTIONS: dict[str | None, str] = {
    "pca": ", on their first two principal components",
    "t-sne": ", by t-SNE",
}
_SHAPES = ["circle", "triangle-up", "square", "diamond"]


def cluster(
    table: pl.DataFrame, *, colour: str | None = None, projection: str | None = None
) -> Chart:
    """The map of the documents or words in a table from `cluster`, coloured by cluster or by the
    field `colour`. Points are named where there is room, and the title names any `projection`.
    Of a `tree`, the dendrogram."""
    if table.columns[0] == "node":
        leaves = table.rename({"term": "document"}, strict=False)
        title = "Words by their contexts" if "term" in table else "Documents by their words"
        return dendrogram(leaves).properties(title=title)
    if not {"x", "y", "cluster"} <= set(table.columns):
        raise ParameterError("this table has no map; draw one with a row for each document or word")
    if colour is not None and colour not in table:
        raise ParameterError(f"the table has no field {colour!r} to colour the map by")
    are_words, shown = table.columns[0] == "term", table.drop_nulls("x")
    title = "Map of the " + ("words" if are_words else "documents")
    title += _PROJECTIONS.get(projection, "")
    if shown.height > _MOST_POINTS:
        title += f" (a sample of {_MOST_POINTS:,})"
        shown = shown[np.linspace(0, shown.height - 1, _MOST_POINTS).astype(int)]
    shown = shown.sort("count", descending=True, maintain_order=True) if are_words else shown
    group, channels = _colours(shown, colour)
    labels = _short(shown.to_series())
    is_labelled = are_words or shown.height <= _ALL_LABELLED
    margin = _LETTER * labels.str.len_chars().to_numpy().max() * is_labelled
    across, down = _spread("x", _WIDTH - margin), _spread("y", _HEIGHT)
    points = shown.select(across, down, group=group, label=labels)
    x, y = (
        channel(f"{name}:Q", axis=None, scale=alt.Scale(domain=[0, size], nice=False))
        for channel, name, size in ((alt.X, "x", _WIDTH), (alt.Y, "y", _HEIGHT))
    )
    size = float(np.clip(8000 / points.height, 12, 70))
    dots = data(points.drop("label")).mark_point(filled=True, size=size, opacity=0.8)
    layers = [dots.encode(x, y, **channels)]
    if is_labelled:
        placed = _with_room(points)
        leaders = data(placed.filter(pl.col("y") != pl.col("y2")).drop("label", "side"))
        layers.insert(0, leaders.mark_rule(color=GREY).encode(x, y, x2="x2:Q", y2="y2:Q"))
        for side in ("left", "right"):
            own = data(placed.filter(side=side).select("x", "y", "label"))
            text = own.mark_text(
                align=side, dx=1 if side == "left" else -1, fontSize=10, color="#30343a"
            )
            layers.append(text.encode(x, y, text="label:N"))
    # A browser's font may be wider than the one that the legend was measured in.
    chart = alt.layer(*layers, padding={"left": 15, "top": 5, "right": 35, "bottom": 5})
    return finished(chart, title, width=_WIDTH, height=_HEIGHT)


def _short(names: pl.Series) -> pl.Series:
    if names.name == "document":
        names = names.str.replace(r"^.*/", "").str.replace(r"(\.[A-Za-z]\w{0,5}){1,2}$", "")
    cut = names.str.head(_LONGEST_LABEL - 1) + "…"
    return cut.zip_with(names.str.len_chars() > _LONGEST_LABEL, names)


def _spread(name: str, size: float) -> pl.Expr:
    """A coordinate in pixels, with a margin."""
    place = pl.col(name) - pl.col(name).min()
    return ((place / place.max()).fill_nan(0.5) * (size - 30) + 15).round(1)


def _colours(table: pl.DataFrame, field: str | None) -> tuple[pl.Expr, dict[str, Any]]:
    """Each point's group, and the channels that show it."""
    if field and table[field].dtype.is_numeric() and table[field].n_unique() > len(_COLOURS):
        ramp = alt.Color("group:Q", title=field, scale=alt.Scale(scheme="viridis"))
        whole = ramp.legend(format="d") if table[field].dtype.is_integer() else ramp
        return pl.col(field), {"color": whole}
    group = (
        pl.col(field).cast(pl.String).fill_null("(none)")
        if field
        else pl.format("{}: {}", "cluster", "cluster_name")
    )
    sizes = table.select(group=group, order=field or "cluster").group_by("group", "order").len()
    room = len(_COLOURS) * len(_SHAPES)
    largest = sizes.sort("len", "order", descending=[True, False]).head(room)
    names = largest.sort("order")["group"].to_list()
    colours = [_COLOURS[k % len(_COLOURS)] for k in range(len(names))]
    shapes = [_SHAPES[k // len(_COLOURS)] for k in range(len(names))]
    if sizes.height > room:
        group = pl.when(group.is_in(names)).then(group).otherwise(pl.lit("(others)"))
        names, colours, shapes = [*names, "(others)"], [*colours, GREY], [*shapes, "cross"]
    legend = alt.Legend(symbolOpacity=1, symbolSize=70, symbolLimit=0)
    return group, {
        name: channel(
            "group:N",
            title=field or "Cluster",
            scale=alt.Scale(domain=names, range=values),
            legend=legend,
        )
        for name, channel, values in (("color", alt.Color, colours), ("shape", alt.Shape, shapes))
    }


def _with_room(points: pl.DataFrame) -> pl.DataFrame:
    """Labels beside their points, in order, less those that would cover another label or, if there
    are few, a point. `x2` and `y2` are the point's place."""
    spots = points.select("x", "y").rows() if points.height <= _ALL_LABELLED else []
    boxes, placed = [(x - 3, x + 3, y, 7) for x, y in spots], list[tuple[Any, ...]]()
    for x, y, label in points.select("x", "y", "label").head(5 * _MOST_LABELS).iter_rows():
        width = _LETTER * len(label)
        for rise, side in product((0, 8, -8, 15, -15)[: 5 if spots else 1], ("left", "right")):
            left = x + 7 if side == "left" else x - 7 - width
            is_free = not any(
                abs(y + rise - middle) < height and left - 3 < stop and start < left + width + 3
                for start, stop, middle, height in boxes
            )
            if is_free and -40 <= left <= _WIDTH - width and len(placed) < _MOST_LABELS:
                boxes.append((left, left + width, y + rise, _LINE))
                placed.append((left if side == "left" else x - 7, y + rise, x, y, label, side))
                break
    schema = {"x": float, "y": float, "x2": float, "y2": float, "label": str, "side": str}
    return pl.DataFrame(placed, schema, orient="row")


def similar(table: pl.DataFrame, *, title: str = "Most similar") -> Chart:
    """A bar for each of the first neighbours in a table from `similar`."""
    if "similarity" not in table:
        return bars(table.head(25), table.columns[0], "share", "Share of the cosine", title)
    label = "term" if "term" in table else "document"
    return bars(table.head(25), label, "similarity", "Cosine", title)


def senses(table: pl.DataFrame, *, title: str = "Senses") -> Chart:
    """How often each sense occurs, from the lines or the summary that `senses` gives; with `by`,
    the senses' shares of each group."""
    if "sense" not in table:
        raise ParameterError("this table has no senses to draw")
    fields, name = table.columns[: table.columns.index("sense")], pl.col("sense").cast(pl.String)
    if table["sense"].dtype != pl.String:
        cues = pl.col("sense_name" if "sense_name" in table else "cues")
        name = pl.format("{}: {}", name, cues.str.split(", ").list.head(4).list.join(", "))
    lines = pl.col("lines").sum() if "lines" in table else pl.len()
    counts = table.group_by(*fields, name=name, maintain_order=True).agg(lines=lines)
    if not fields:
        return bars(counts, "name", "lines", "Lines", title)
    counts = counts.sort(fields, maintain_order=True, nulls_last=True)
    counts = counts.select("name", "lines", group=group_label(fields))
    shown = counts.filter(pl.col("group").rle_id() < MOST_ROWS)
    if shown.height < counts.height:
        title += f" (the first {MOST_ROWS} groups)"
    chart = data(shown).mark_bar()
    chart = chart.encode(
        x=alt.X("lines:Q", stack="normalize", title="Share of the lines"),
        y=alt.Y("group:N", sort=None, title=", ".join(fields), axis=alt.Axis(ticks=False)),
        color=alt.Color("name:N", title="Sense"),
    )
    return finished(chart, title, height=(ROW_HEIGHT + 4) * shown["group"].n_unique())
