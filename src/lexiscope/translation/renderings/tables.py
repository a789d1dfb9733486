"""The parallel concordance, and the dictionary that counts its lines."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.errors import require_at_least, require_choice
from lexiscope.formats.parallel.reading import Pairs
from lexiscope.formulas import association
from lexiscope.lexis.concordance import lines_of
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import containing
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.ranking import row_limit
from lexiscope.text.normalizing import normalized_word
from lexiscope.translation.renderings.sides import GAP, NOTHING, Sides, parallel_corpus
from lexiscope.translation.words.aligner import Aligner


@annotating
def concordance(
    corpus: Corpus | Pairs,
    query: str,
    *,
    translation: str | None = None,
    reverse: bool = False,
    cql: bool = False,
    context: int = 30,
    sort: str | None = None,
    case_sensitive: bool = False,
    model: Aligner | PathLike | None = None,
    skip: int = 0,
    top: int | None = None,
) -> pl.DataFrame:
    """A line for each hit of a query, beside its pair's other side with the hit's translation
    marked. The words are aligned on first use, which the corpus then keeps.

    Args:
        corpus: A parallel corpus, or pairs as `read_pairs` takes them.
        translation: Only the hits that are rendered so; `–` is for those with no link.
        reverse: Search the targets, and show the sources beside them.
        context: Tokens to show on each side of the match and of its translation.
        sort: `translation`, the commonest first, or `match`. By default in corpus order.
        model: Align only the pairs with hits, by a model from `align words --tokenize`.
        skip, top: Lines to pass over, and then to give; None or 0 is all.

    Returns:
        `document`, `left`, `match`, `right`; the other side as `other_left`, `other_match` and
        `other_right`; `translation`, which is `other_match` in lower case, with `…` for words that
        render something else; and the hit's `position` in its pair.
    """
    require_at_least(0, context=context, skip=skip)
    require_choice("order", sort or "match", ("translation", "match"))
    sides = Sides(parallel_corpus(corpus), model, reverse)
    hits = sides.hits(query, cql=cql, case_sensitive=case_sensitive)
    rendered, spans = sides.renderings(hits)
    rows = rendered.with_row_index("hit")
    if translation is not None:
        words = translation.replace("...", GAP).replace(GAP, f" {GAP} ").split()
        wanted = " ".join(
            w if w == GAP else normalized_word(w, case_sensitive=False) for w in words
        )
        rows = rows.filter(
            pl.col("translation").is_in([translation, NOTHING if wanted in "-" else wanted])
        )
    usual = (
        rows["translation"].value_counts().sort("count", "translation", descending=[True, False])
    )
    commonest = ", ".join(
        f"{'no link' if text == NOTHING else text} ({count:,})"
        for text, count in usual.head(5).rows()
    )
    log.info("%s%s.", counted(rows.height, "hit"), f"; most often {commonest}" * (usual.height > 1))
    if sort == "translation":
        rows = usual.join(rows, on="translation", maintain_order="left_right")
    elif sort == "match":
        rows = rows.sort("term", "translation", "hit")
    rows = rows.slice(skip, row_limit(top, max(rows.height - skip, 0), "lines"))
    hits, spans = hits[rows["hit"].to_numpy()], spans[rows["hit"].to_numpy()]
    lines = lines_of(sides.own, hits, context)
    pairs = containing(sides.own.document_offsets, hits.starts)
    first, last = sides.other.document_offsets[pairs], sides.other.document_offsets[pairs + 1]
    context = min(context, sides.other.n_tokens)
    right = np.where(spans.stops > spans.starts, np.minimum(spans.stops + context, last), last)
    edges = np.maximum(spans.starts - context, first), spans.starts, spans.stops, right
    others = [
        passages(sides.other, edges[k], edges[k + 1]).alias(f"other_{name}")
        for k, name in enumerate(("left", "match", "right"))
    ]
    return lines.drop("position").with_columns(*others, rows["translation"], lines["position"])


@annotating
def dictionary(
    corpus: Corpus | Pairs,
    *,
    query: str | None = None,
    reverse: bool = False,
    cql: bool = False,
    measure: str = "log-likelihood",
    min_count: int | None = None,
    model: Aligner | PathLike | None = None,
    top: int | None = None,
) -> pl.DataFrame:
    """Words with their translations, the most strongly associated first.

    Each word of the sources has one rendering, which may be several words. The 2x2 table of a row
    sorts all those words by whether they are the term and whether they have that rendering.

    Args:
        corpus, reverse, cql, model: As for `concordance`.
        query: Give the renderings of its hits, which may be phrases, in place of every word's.
        measure: Any measure of `collocations`, such as `log-dice` or `pmi`.
        min_count: Leave out rarer rows. By default 2, or 1 with a query.

    Returns:
        `term`, `translation`, `count`, which is its number of lines in `concordance`; its `share`
        of the term's occurrences; `expected` and `score`. With a query, hits that have no link
        come last, as `–`, so that the shares add up to 1.
    """
    require_at_least(1, min_count=min_count)
    measure = association.measure_name(measure)
    sides = Sides(parallel_corpus(corpus), model, reverse)
    word = sides.own.layers["word"]
    places = np.flatnonzero(word.is_word[word.ids])
    hits = None if query is None else sides.hits(query, cql=cql)
    everywhere = sides.renderings(Spans(places, places + 1))[0]
    found = everywhere if hits is None else sides.renderings(hits)[0]
    count = pl.col("count")
    table = found.group_by("term", "translation").len("count").cast({"count": pl.Int64})
    table = table.with_columns(
        total=count.sum().over("term"), among=count.sum().over("translation")
    )
    table = table.filter(count >= (min_count or (1 if query else 2)))
    table = table.filter((pl.col("translation") != NOTHING) | (query is not None))
    table = table.join(
        everywhere["translation"].value_counts(name="all"), on="translation", how="left"
    )
    # A phrase's rendering may be no single word's, so its own hits are a least margin.
    o11, r1, c1 = table.select("count", "total", pl.max_horizontal("among", "all")).to_numpy().T
    cells = association.Contingency.of(o11, r1, c1, np.maximum(places.size, r1 + c1 - o11))
    table = table.select(
        *("term", "translation", "count"),
        share=count / pl.col("total"),
        expected=cells.e11,
        score=association.scores(measure, cells),
    )
    order = (
        pl.col("translation") == NOTHING,
        -pl.col("score").round(9),
        -count,
        "term",
        "translation",
    )
    return table.sort(order).head(row_limit(top, table.height, "rows"))
