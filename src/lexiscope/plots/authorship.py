"""Charts of authorship: a dendrogram, the words that decide, and distances through a text."""

import altair as alt
import numpy as np
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.plots.style import GREY, PALETTE, ROW_HEIGHT, Chart, data, finished

_COLOURS = [colour for colour in PALETTE if colour not in ("#000000", GREY)]
_IN_QUESTION = "(in question)"
_MOST_WORDS, _MOST_LEAVES, _LEAF_HEIGHT = 30, 500, 12


def attribute(table: pl.DataFrame) -> Chart:
    """A table from `attribute` that shows the `tree`, the `words` or the `rolling` distances."""
    charts = {"node": dendrogram, "term": _deciding_words, "start": _rolling}
    if table.columns[0] not in charts:
        raise ParameterError("this table has no chart; show the tree, the words or rolling")
    return charts[table.columns[0]](table)


def dendrogram(table: pl.DataFrame) -> Chart:
    leaves = table.drop_nulls("document")
    if leaves.height > _MOST_LEAVES:
        raise ParameterError(f"a dendrogram shows {_MOST_LEAVES} documents at most; use --where")
    places = np.append(np.arange(leaves.height), np.zeros(table.height - leaves.height))
    for node, parent in table.select("node", "parent").drop_nulls().iter_rows():
        places[parent] += places[node] / 2  # a node always comes before its parent
    nodes = table.with_columns(y=places)
    ends = {name: pl.col(name).gather("parent") for name in ("height", "y")}
    branches = nodes.select("height", "y", top=ends["height"], middle=ends["y"]).drop_nulls()
    bare = leaves["document"].str.replace(r"^.*/", "").str.replace_all(r"\.[a-z]\w{1,4}\b", "")
    names = bare if bare.n_unique() == bare.len() else leaves["document"]
    authors = leaves["label"].drop_nulls().unique().sort().to_list()
    colours = [_COLOURS[k % len(_COLOURS)] for k in range(len(authors))]
    leaves = leaves.select(y="node", name=names, author=pl.col("label").fill_null(_IN_QUESTION))
    if len(authors) > len(_COLOURS):  # colours repeat, so they cannot name the author
        is_named = pl.col("name").str.contains(pl.col("author"), literal=True)
        both = pl.format("{}  {}", "name", "author")
        leaves = leaves.with_columns(name=pl.when(is_named).then("name").otherwise(both))
    authors += [_IN_QUESTION] * (_IN_QUESTION in leaves["author"])
    x = alt.X("height:Q", title="Distance at which groups join", axis=alt.Axis(grid=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[leaves.height, -0.5], nice=False))
    lines = data(branches).mark_rule(color="#4a4f57", strokeCap="square")
    colour = alt.Color(
        "author:N",
        title=None,
        scale=alt.Scale(domain=authors, range=[*colours, "#000000"]),
        legend=alt.Legend(orient="top") if len(colours) <= len(_COLOURS) else None,
    )
    x = x.scale(reverse=True, nice=False)
    labels = data(leaves.with_columns(height=0)).mark_text(align="left", dx=5, limit=320)
    chart = alt.layer(
        lines.encode(x, y, x2="top:Q"),
        lines.encode(alt.X("top:Q"), y, y2="middle:Q"),
        labels.encode(x, y, colour, text="name:N"),
    )
    row = _LEAF_HEIGHT if leaves.height > 30 else ROW_HEIGHT
    return finished(chart, "Documents by style", height=row * leaves.height, width=360)


def _deciding_words(table: pl.DataFrame) -> Chart:
    authors = [name.removesuffix(" (author)") for name in table.columns[-2:]]
    shown = table.head(_MOST_WORDS).sort("weight", descending=True)
    # A word speaks for the author who uses it less by being rare in the text.
    is_seldom = (shown[:, -2] < shown[:, -1]) == (shown["favours"] == authors[0])
    terms = (shown["term"] + " (seldom)").zip_with(is_seldom, shown["term"])
    chart = data(shown.select("weight", "favours", term=terms)).mark_bar()
    chart = chart.encode(
        alt.X("weight:Q", title="Part of the margin", axis=alt.Axis(tickCount=6)),
        alt.Y("term:N", sort=None, title=None, axis=alt.Axis(ticks=False)),
        alt.Color("favours:N", title="Speaks for", scale=alt.Scale(domain=authors)),
    )
    return finished(chart, "The words that decide", height=ROW_HEIGHT * shown.height)


def _rolling(table: pl.DataFrame) -> Chart:
    authors = sorted(table.columns[3:], key=lambda name: table[name].to_numpy().min())
    authors = authors[: len(PALETTE)]
    middle = (pl.col("start") + pl.col("stop")) // 2
    lines = pl.concat(
        table.select(x=middle, author=pl.lit(name), distance=table[name]) for name in authors
    )
    whole = alt.Scale(domain=[0, table["stop"][-1]], nice=False)
    chart = data(lines).mark_line(strokeWidth=1.6, point=table.height < 3)
    chart = chart.encode(
        alt.X("x:Q", title="Words into the text", scale=whole, axis=alt.Axis(grid=False)),
        alt.Y("distance:Q", title="Distance: lower is nearer", scale=alt.Scale(zero=False)),
        alt.Color("author:N", title=None, sort=authors),
    )
    window = table["stop"][0] - table["start"][0]
    return finished(chart, f"Distance from each author, {window:,} words at a time", width=620)
