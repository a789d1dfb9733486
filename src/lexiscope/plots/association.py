"""Charts of hits, collocates and keywords."""

import math
from typing import Any

import altair as alt
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import ParameterError
from lexiscope.lexis.candidates import NOT_SIGNIFICANT, keywords_or_candidates
from lexiscope.lexis.collocations import collocations
from lexiscope.plots.groups import along, group_label, is_ordered, one_group
from lexiscope.plots.style import (
    BLUE,
    GREY,
    MOST_ROWS,
    ORANGE,
    ROW_HEIGHT,
    Chart,
    NothingToDraw,
    bars,
    data,
    finished,
    intervals,
    labels,
    require_rows,
)
from lexiscope.query.plain import escaped
from lexiscope.runtime.notes import quiet

_NETWORK_SIZE = 620


def hits(table: pl.DataFrame, *, title: str = "Hits") -> Chart:
    """The rate with its interval: a band over a number or a date, or else a row per group."""
    require_rows(table)
    if "term" in table:
        one_group(table, "term")
        return bars(table, "term", "count", "Count", title)
    if not (fields := table.columns[: table.get_column_index("count")]):
        raise ParameterError("there is one number to show; give --by or --forms for a chart")
    rate, values = "Per million words, with the 95% interval", ["per_million", "low", "high"]
    if is_ordered(table, fields):
        shown, x = along(table, fields[0])
        base = data(shown.select("x", *values)).encode(x=x)
        band = base.mark_area(color=BLUE, opacity=0.18).encode(
            y=alt.Y("low:Q", title=rate), y2="high:Q"
        )
        line = base.mark_line(color=BLUE, strokeWidth=1.6, point=shown.height <= MOST_ROWS)
        return finished(band + line.encode(y="per_million:Q"), title, width=620)
    return intervals(
        table.select("low", "high", label=group_label(fields), value="per_million"), rate, title
    )


def offsets(table: pl.DataFrame, *, title: str = "Where the collocate stands") -> Chart:
    """The histogram of a collocate's offsets from its node."""
    require_rows(table)
    chart = data(table).mark_bar(color=BLUE)
    x = alt.X(
        "offset:O", title="Tokens from the node", axis=alt.Axis(labelAngle=0, labelOverlap=True)
    )
    return finished(chart.encode(x=x, y=alt.Y("count:Q", title="Count")), title, height=220)


def keywords(table: pl.DataFrame) -> Chart:
    """The log ratios of the leading positive and negative keywords, with their intervals. If there
    are none, those of the leading candidates, marked as not significant."""
    require_rows(table)
    one_group(table, "term")
    leading = keywords_or_candidates(table)
    kinds = {"positive": (20, BLUE), "negative": (10, ORANGE), NOT_SIGNIFICANT: (10, GREY)}
    shown = pl.concat(leading.filter(key=key).head(most) for key, (most, _) in kinds.items())
    shown = shown.sort("log_ratio", descending=True, maintain_order=True)
    scale = alt.Scale(domain=list(kinds), range=[colour for _, colour in kinds.values()])
    base = data(shown.select("term", "key", "log_ratio", "low", "high"))
    base = base.encode(
        y=labels("term", grid=True), color=alt.Color("key:N", scale=scale, legend=None)
    )
    axis = "Log ratio, with its 95% interval (1 is twice as frequent, −1 half)"
    title: Any = "Keywords"
    line: dict[str, Any] = {}
    point: dict[str, Any] = {"filled": True}
    if shown["key"][0] == NOT_SIGNIFICANT:
        title = alt.Title(
            "The leading candidates are not significant",
            subtitle="The intervals do not allow for the number of terms that were tested.",
        )
        line, point = {"strokeDash": [4, 3]}, {"fill": "white"}
    elif "p_adjusted" in table and not table["p_adjusted"].count():
        title = alt.Title(title, subtitle="Not tested: they describe these texts, and no others.")
    rules = base.mark_rule(strokeWidth=1.5, **line).encode(
        x=alt.X("low:Q", title=axis), x2="high:Q"
    )
    points = base.mark_point(size=45, opacity=1, **point).encode(x="log_ratio:Q")
    zero = data(pl.DataFrame({"x": [0]})).mark_rule(color=GREY).encode(x="x:Q")
    return finished(rules + points + zero, title, height=ROW_HEIGHT * max(shown.height, 2))


def _neighbours(corpus: Corpus, node: str, top: int, **options: Any) -> list[tuple[str, float]]:
    with quiet():
        return collocations(corpus, node=node, top=top, **options).select("term", "score").rows()


@annotating
def network(
    corpus: Corpus, node: str, *, branches: int = 8, twigs: int = 3, **options: Any
) -> Chart:
    """A node's strongest collocates around it, and theirs around them; thicker is stronger.

    It takes the options of `collocations`. Brezina, McEnery and Wattam (2015), "Collocations in
    context: a new perspective on collocation networks".
    """
    if not (inner := _neighbours(corpus, node, branches, **options)):
        raise NothingToDraw(f"{node} has no collocates; a lower --min-count may give some")
    centre = node.lower()
    places = {term: (0.5, k / len(inner)) for k, (term, _) in enumerate(inner)}  # radius, turn
    places[centre] = 0, 0
    edges = [(centre, term, score) for term, score in inner]
    for k, (term, _) in enumerate(inner):
        found = _neighbours(corpus, escaped(term), twigs + 1, **{**options, "cql": False})
        outer = [row for row in found if row[0] != centre][:twigs]
        new = [other for other, _ in outer if other not in places]
        for j, other in enumerate(new):
            places[other] = 1, (k + (j - (len(new) - 1) / 2) / twigs) / len(inner)
        edges += [(term, other, score) for other, score in outer if other != term]
    at = {
        term: (r * math.sin(turn * math.tau), r * math.cos(turn * math.tau))
        for term, (r, turn) in places.items()
    }
    lines = pl.DataFrame(
        [(*at[a], *at[b], score) for a, b, score in edges],
        schema=dict.fromkeys(["x", "y", "x2", "y2", "score"], pl.Float64),
        orient="row",
    )
    words = pl.DataFrame(
        [(term, *at[term], places[term][0]) for term in at],
        schema={"term": pl.String, **dict.fromkeys(["x", "y", "ring"], pl.Float64)},
        orient="row",
    )
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-1.2, 1.2], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-1.08, 1.08], nice=False))
    width = alt.StrokeWidth("score:Q", legend=None, scale=alt.Scale(range=[0.6, 4], zero=False))
    chart: Any = (
        data(lines)
        .mark_rule(color="#b8c7d6")
        .encode(x=x, y=y, x2="x2:Q", y2="y2:Q", strokeWidth=width)
    )
    for ring, size, colour in ((1, 12, "#444444"), (0.5, 14, BLUE), (0, 19, ORANGE)):
        base = data(words.filter(ring=ring)).encode(x=x, y=y, text="term:N")
        font: dict[str, Any] = {"fontSize": size, "fontWeight": "bold" if ring < 1 else "normal"}
        chart += base.mark_text(
            color="white", stroke="white", strokeWidth=7, strokeJoin="round", **font
        )
        chart += base.mark_text(color=colour, **font)
    return finished(
        chart, f"Collocates of “{node}”, and theirs", width=_NETWORK_SIZE, height=_NETWORK_SIZE - 80
    )
