"""Charts of parallel texts."""

from typing import TYPE_CHECKING

import altair as alt
import polars as pl

from lexiscope.errors import InputError
from lexiscope.plots.style import BLUE, GREY, ORANGE, Chart, bars, data, finished

if TYPE_CHECKING:
    from lexiscope.translation.scoring import LinkLines


_CELL, _MOST_WORDS, _MOST_BEADS = 20, 150, 3000


def links(
    table: pl.DataFrame,
    pair: int = 1,
    *,
    gold: "LinkLines | None" = None,
    gold_from: int | None = None,
) -> Chart:
    """One pair of `align_words`, counted from 1, as a grid with a dot for each link. Gold links
    are shaded."""
    from lexiscope.translation.scoring import gold_table, link_table

    if not 1 <= pair <= table.height:
        raise InputError(f"there is no pair {pair}; the text has {table.height:,}")
    words = [table[side][pair - 1].split(" ") for side in ("source", "target")]
    if max(map(len, words)) > _MOST_WORDS:
        raise InputError(f"pair {pair} has over {_MOST_WORDS} words a side, too many to draw")

    def cells(found: pl.DataFrame) -> alt.Chart:
        return data(found).encode(
            alt.X("target:O", scale=alt.Scale(domain=list(range(len(words[1])))), axis=axis(1)),
            alt.Y("source:O", scale=alt.Scale(domain=list(range(len(words[0])))), axis=axis(0)),
        )

    def axis(side: int) -> alt.Axis:
        return alt.Axis(
            **{"title": None, "grid": True, "tickBand": "extent", "ticks": False, "domain": False},  # type: ignore[arg-type]
            **({"orient": "top", "labelAngle": -55} if side else {}),  # type: ignore[arg-type]
            labelExpr=f"words{side}[datum.value]",
            labelPadding=6,
        )

    found = link_table(table.slice(pair - 1, 1), "the links")[0]
    layers = [cells(found).mark_circle(color=BLUE, size=130, opacity=1)]
    if gold is not None:
        right = gold_table(gold, gold_from)[0].filter(pair=pair - 1)
        kinds = right.with_columns(
            kind=pl.when("sure").then(pl.lit("sure")).otherwise(pl.lit("possible"))
        )
        shades = alt.Scale(domain=["sure", "possible"], range=["#f6b27a", "#fdeedd"])
        layers.insert(
            0, cells(kinds).mark_rect().encode(alt.Fill("kind:N", scale=shades, title="Gold"))
        )
    # As values, so that no word is ever read as an expression.
    labels = (
        alt.param(name=f"words{side}", value=["".join(filter(str.isprintable, w)) for w in own])
        for side, own in enumerate(words)
    )
    chart = alt.layer(*layers).add_params(*labels)
    height, width = (_CELL * len(own) for own in words)
    return finished(chart, f"The links of pair {pair:,}", height=height, width=width)


def beads(table: pl.DataFrame) -> Chart:
    """The path of `align_sentences` through the two texts. A part that one lacks is a level or an
    upright stretch, and doubtful beads are marked."""
    shown = table.select("source_stop", "target_stop", "probability").with_row_index()
    step = shown.height // _MOST_BEADS + 1

    def points(rows: pl.DataFrame) -> alt.Chart:
        return data(rows).encode(
            alt.X(
                "source_stop:Q", title="Sentence or line of the source", scale=alt.Scale(nice=False)
            ),
            alt.Y(
                "target_stop:Q", title="Sentence or line of the target", scale=alt.Scale(nice=False)
            ),
        )

    line = points(shown.gather_every(step)).mark_line(color=GREY).encode(order="index:Q")
    doubtful = shown.filter(pl.col("probability") < 0.5).gather_every(step)
    dots = points(doubtful).mark_circle(color=ORANGE, size=22, opacity=0.8)
    return finished(line + dots, "The alignment, with dots on beads under 50% likely", height=400)


def dictionary(table: pl.DataFrame) -> Chart:
    """The commonest renderings."""
    terms = table["term"].unique()
    table = table.with_columns(pl.col("translation").replace("–", "(no link)"))
    label = (
        pl.col("translation") if terms.len() == 1 else pl.format("{} → {}", "term", "translation")
    )
    shown = (
        table.sort("count", descending=True, maintain_order=True).head(20).with_columns(label=label)
    )
    title = f"How “{terms[0]}” was rendered" if terms.len() == 1 else "The commonest renderings"
    return bars(shown, "label", "count", "Lines", title)
