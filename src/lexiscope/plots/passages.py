"""A chart of a text's topical segments."""

import altair as alt
import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import ParameterError
from lexiscope.passages.content import content_terms, language_of
from lexiscope.plots.style import BLUE, MOST_ROWS, ORANGE, ROW_HEIGHT, Chart, data, styled
from lexiscope.runtime.notes import counted

_WIDTH, _BINS, _MOST_CUTS = 620, 310, 300


def segments(corpus: Corpus, table: pl.DataFrame, *, language: str | None = None) -> Chart:
    """The cuts that `segment` made, as tall as they are strong, above the places where each
    segment's keywords occur. Of several documents it shows the first that has a cut."""
    if table.is_empty() or not {"document", "position", "strength", "keywords"} <= {*table.columns}:
        raise ParameterError("give the table that `segment` made of this corpus")
    name = pl.concat([table.filter(pl.col("segment") > 1), table])["document"][0]
    if (number := corpus.documents["document"].index_of(name)) is None:
        raise ParameterError(f"the corpus has no document {name!r}; it is not that of the table")
    own, (start, stop) = table.filter(document=name), corpus.document_offsets[number : number + 2]
    size, terms = int(stop - start), content_terms(corpus, language_of(corpus, language))
    longest = own.top_k(MOST_ROWS, by="tokens").sort("segment")
    each = min(MOST_ROWS // longest.height, 4)
    ids, spellings = terms.at(slice(start, stop)), terms.layer.vocabulary
    rows: dict[int, str] = {}
    for keywords in longest["keywords"]:
        found = ((spellings.index_of(word), word) for word in keywords.split(", "))
        new = [(int(terms.term_of_type[at]), word) for at, word in found if at is not None]
        rows.update([row for row in new if row[0] not in rows][:each])
    step = max(size // _BINS, 1)
    places = np.flatnonzero(np.isin(ids, list(rows)))
    marks = pl.DataFrame({"word": [rows[k] for k in ids[places]], "position": places})
    marks = marks.group_by("word", bin=pl.col("position") // step, maintain_order=True).first()

    scale = alt.Scale(domain=[0, size], nice=False)
    axis = alt.Axis(grid=False, tickCount=8)
    x = alt.X("position:Q", scale=scale, title="Tokens from the start", axis=axis)
    cuts = data(own.slice(1).top_k(_MOST_CUTS, by="strength").select("position", "strength"))
    bands = own.gather_every(2, 1).head(_MOST_CUTS * (own.height <= _MOST_CUTS))
    shading = data(bands.select("position", end=pl.col("position") + pl.col("tokens")))
    order = alt.Scale(domain=list(rows.values()))
    ticks = data(marks.drop("bin")).mark_tick(color=BLUE, thickness=1.5, size=11, opacity=1)
    words = alt.layer(
        shading.mark_rect(color="#eef1f5").encode(x, x2="end:Q"),
        cuts.mark_rule(color=ORANGE, strokeWidth=0.6).encode(x),
        ticks.encode(x, alt.Y("word:N", scale=order, title=None, axis=alt.Axis(ticks=False))),
    )
    strengths = cuts.mark_rule(color=ORANGE, strokeWidth=3).encode(
        alt.X("position:Q", scale=scale, axis=None), alt.Y("strength:Q", title="Bits saved")
    )
    title = f"{counted(own.height, 'segment')} of {name}"
    return styled(
        alt.vconcat(
            strengths.properties(width=_WIDTH, height=60),
            words.properties(width=_WIDTH, height=ROW_HEIGHT * max(len(rows), 1)),
            spacing=6,
            title="".join(filter(str.isprintable, title)),
        )
    )
