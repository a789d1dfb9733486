"""Charts of word lists, laws, collocations and hits."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.plots.groups import one_group, rates_by_group
from lexiscope.plots.style import (
    BLUE,
    GREEN,
    MOST_ROWS,
    ORANGE,
    ROW_HEIGHT,
    Chart,
    bars,
    data,
    finished,
    log_axis,
)
from lexiscope.query.searching import search
from lexiscope.runtime.arrays import containing

_STRIP_WIDTH = 560


def frequencies(table: pl.DataFrame) -> Chart:
    """Bars for the commonest terms. By a number or a date, a trend; by another field, a grid."""
    if fields := table.columns[: table.get_column_index("rank")]:
        return rates_by_group(table, fields)
    return bars(table, "term", "count", "Count", "Most frequent terms")


def collocations(table: pl.DataFrame, *, measure: str = "Score") -> Chart:
    """Bars for the strongest collocations."""
    one_group(table, "term")
    return bars(table, "term", "score", measure, "Strongest collocations")


def spectrum(table: pl.DataFrame) -> Chart:
    """The frequency of frequencies, on logarithmic axes."""
    one_group(table, "count")
    counts, types = (int(table[name].to_numpy().max(initial=1)) for name in ("count", "types"))
    chart = data(table.select("count", "types")).mark_circle(color=BLUE, size=22, opacity=0.7)
    chart = chart.encode(
        x=alt.X("count:Q", title="Count", **log_axis(counts)),
        y=alt.Y("types:Q", title="Types with that count", **log_axis(types * 1.5)),
    )
    return finished(chart, "Frequency of frequencies")


def lengths(table: pl.DataFrame, *, unit: str = "words") -> Chart:
    """A histogram of word or sentence lengths, less the longest half per cent."""
    one_group(table, "length")
    shown = table.filter(pl.col("share").cum_sum() - pl.col("share") < 0.995)
    shown = shown.select("share", start=pl.col("length") - 0.45, end=pl.col("length") + 0.45)
    title = "Characters in the word" if unit == "words" else "Words in the sentence"
    chart = data(shown).mark_rect(color=BLUE)
    chart = chart.encode(
        x=alt.X("start:Q", title=title, axis=alt.Axis(tickMinStep=1, format="d", grid=False)),
        x2="end:Q",
        y=alt.Y("share:Q", title=f"Share of {unit}", axis=alt.Axis(format="~%")),
        y2=alt.datum(0),
    )
    return finished(chart, f"Lengths of {unit}")


def _series(names: list[str], colours: list[str], corner: str) -> alt.Color:
    legend = alt.Legend(orient=corner, title=None, symbolOpacity=1)  # type: ignore[arg-type]
    return alt.Color("series:N", scale=alt.Scale(domain=names, range=colours), legend=legend)


def zipf(table: pl.DataFrame) -> Chart:
    """Count against rank on logarithmic axes, with both fitted laws."""
    one_group(table, "rank")
    rows = np.unique(np.geomspace(1, table.height, 220).round().astype(np.int64)) - 1
    names = {"count": "Observed", "zipf": "Zipf", "mandelbrot": "Mandelbrot"}
    shown = table[rows].select("rank", *(pl.col(old).alias(new) for old, new in names.items()))
    shown = shown.cast(pl.Float64).unpivot(index="rank", variable_name="series")
    shown = shown.filter(pl.col("value") >= 0.7)
    axes: dict[str, Any] = {
        "x": alt.X("rank:Q", title="Rank", **log_axis(table.height)),
        "y": alt.Y(
            "value:Q", title="Count", **log_axis(shown["value"].to_numpy().max() * 1.2, 0.7)
        ),
        "color": _series(list(names.values()), [BLUE, ORANGE, GREEN], "top-right"),
    }
    observed = pl.col("series") == "Observed"
    points = data(shown.filter(observed)).mark_circle(size=24, opacity=0.8).encode(**axes)
    lines = data(shown.filter(~observed)).mark_line(strokeWidth=1.5).encode(**axes)
    return finished(points + lines, "Rank and frequency")


def growth(table: pl.DataFrame) -> Chart:
    """Types and hapaxes against the words read, with Heaps's law."""
    one_group(table, "words")
    names = {"types": "Types", "heaps": "Heaps's law", "hapaxes": "Types seen once"}
    shown = table.gather_every(table.height // 500 + 1).rename(names).cast(pl.Float64)
    shown = shown.unpivot(list(names.values()), index="words", variable_name="series")
    chart = data(shown).mark_line(strokeWidth=1.8)
    chart = chart.encode(
        x=alt.X("words:Q", title="Words read", axis=alt.Axis(tickCount=6)),
        y=alt.Y("value:Q", title="Types", axis=alt.Axis(tickCount=6)),
        color=_series(list(names.values()), [BLUE, ORANGE, GREEN], "top-left"),
    )
    return finished(chart, "Vocabulary growth")


def dispersion(table: pl.DataFrame) -> Chart:
    """The rate in each document: bars if they are few, and otherwise a histogram."""
    one_group(table, "document")
    if table.height <= MOST_ROWS:
        return bars(table, "document", "per_million", "Per million words", "Rate by document")
    counts, edges = np.histogram(table["per_million"].drop_nulls().to_numpy(), bins=30)
    bins = pl.DataFrame({"start": edges[:-1], "end": edges[1:], "documents": counts})
    chart = data(bins).mark_rect(color=BLUE, stroke="white", strokeWidth=0.5)
    chart = chart.encode(
        x=alt.X("start:Q", title="Per million words", axis=alt.Axis(grid=False)),
        x2="end:Q",
        y=alt.Y("documents:Q", title="Documents"),
        y2=alt.datum(0),
    )
    return finished(chart, "Rate by document")


@annotating
def concordance(corpus: Corpus, query: str, **search_options: Any) -> Chart:
    """The dispersion plot of a query: a tick at each hit, along a strip for each document.

    A corpus of more than 40 documents is one long text, folded into 20 strips.
    """
    starts = search(corpus, query, **search_options).starts
    names, offsets, across = corpus.documents["document"], corpus.document_offsets, "document"
    if corpus.n_documents > MOST_ROWS:
        offsets, across = np.linspace(0, corpus.n_tokens, 21).round().astype(np.int64), "strip"
        firsts = np.minimum(containing(corpus.document_offsets, offsets[:-1]), names.len() - 1)
        names = pl.Series([f"{5 * k}%: {name}" for k, name in enumerate(names.gather(firsts))])
    strips = containing(offsets, starts)
    pixels = (starts - offsets[strips]) * _STRIP_WIDTH // np.diff(offsets)[strips]
    labels = pl.Series(
        [
            f"{name} ({hits:,})"
            for name, hits in zip(names, np.diff(np.searchsorted(starts, offsets)), strict=True)
        ]
    )
    ticks = pl.DataFrame({"strip": labels.gather(strips), "place": (pixels + 0.5) / _STRIP_WIDTH})
    y = alt.Y(
        "strip:N", sort=None, title=None, axis=alt.Axis(labelLimit=340, ticks=False, domain=False)
    )
    background = data(labels.to_frame("strip")).mark_rect(
        color="#eef1f5", stroke="white", strokeWidth=3
    )
    marks = data(ticks.unique(maintain_order=True)).mark_tick(
        color=BLUE, thickness=1, size=ROW_HEIGHT, opacity=1
    )
    x = alt.X(
        "place:Q",
        title=f"Place in the {across}",
        scale=alt.Scale(domain=[0, 1]),
        axis=alt.Axis(format="%", grid=False),
    )
    chart = background.encode(y=y) + marks.encode(x=x, y=y)
    named = f"“{' '.join(query.split())}”"
    title = f"Where {named} occurs" if starts.size else f"{named} does not occur"
    return finished(
        chart, title, width=_STRIP_WIDTH, height=(ROW_HEIGHT + 4) * max(labels.len(), 1)
    )
