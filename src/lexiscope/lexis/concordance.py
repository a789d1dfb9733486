"""Key words in context."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.layer import Folding
from lexiscope.corpus.passages import passages
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.query.searching import search
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Ids, Positions, containing
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.ranking import row_limit
from lexiscope.text.normalizing import unaccented

_SORT_DEPTH = 5
"""How many tokens `left` and `right` compare."""


@by_group
def concordance(
    corpus: Corpus,
    query: str,
    *,
    cql: bool = False,
    strategy: str = "longest",
    context: int = 8,
    sort: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    skip: int = 0,
    top: int | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """A line for each hit of a query; `docs/queries.md` has the syntax.

    Args:
        cql: The query is in CQL.
        strategy: Which hits to keep where repetition allows several: `longest`, `shortest`,
            CQP's `standard` and `traditional`, or Sketch Engine's `all`.
        context: Tokens to show on each side. The context ends where the document does.
        sort: `left` (nearest token first), `right`, `match`, or one place such as `L2` or `R1`;
            several with commas between. By default the lines are in corpus order.
        sample: Give this many hits, drawn at random by `seed`.
        skip: Lines to pass over first, for a later page.
        top: Lines to give, after sorting; None or 0 is all.
        punctuation: Let wildcards match punctuation too.

    Returns:
        `document`, `left`, `match`, `right`, and the hit's `position` in its document, in tokens
        from 0.
    """
    require_at_least(0, context=context, seed=seed, skip=skip)
    require_at_least(1, sample=sample)
    hits = search(
        corpus,
        query,
        cql=cql,
        strategy=strategy,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
    )
    documents = containing(corpus.document_offsets, hits.starts)
    spread = int(np.count_nonzero(np.diff(documents, prepend=-1)))
    log.info("%s in %s.", counted(len(hits), "hit"), counted(spread, "document"))
    if sample is not None and sample < len(hits):
        hits = hits[np.sort(np.random.default_rng(seed).choice(len(hits), sample, replace=False))]
    stop = skip + row_limit(top, max(len(hits) - skip, 0), "lines")
    if sort is not None:
        if stop < len(hits) // 2:  # the first key alone rules most hits out
            leading = next(_sort_keys(corpus, hits, sort))
            hits = hits[np.flatnonzero(leading <= np.partition(leading, stop)[stop])]
        hits = hits[np.lexsort(list(_sort_keys(corpus, hits, sort))[::-1])]
    return lines_of(corpus, hits[skip:stop], context)


def lines_of(corpus: Corpus, hits: Spans, context: int) -> pl.DataFrame:
    """The concordance lines of some hits, in their order."""
    documents = containing(corpus.document_offsets, hits.starts)
    first, last = corpus.document_offsets[documents], corpus.document_offsets[documents + 1]
    context = min(context, corpus.n_tokens)
    left, right = np.maximum(hits.starts - context, first), np.minimum(hits.stops + context, last)
    edges = np.concatenate([left, hits.starts, hits.stops, right])
    size = len(hits)
    texts = passages(corpus, edges[: 3 * size], edges[size:])
    return pl.DataFrame(
        {
            "document": corpus.documents["document"].gather(documents),
            **{
                name: texts.slice(k * size, size)
                for k, name in enumerate(("left", "match", "right"))
            },
            "position": hits.starts - first,
        }
    )


def _sort_keys(corpus: Corpus, hits: Spans, sort: str) -> Iterator[Ids]:
    documents = containing(corpus.document_offsets, hits.starts)
    first, last = corpus.document_offsets[documents], corpus.document_offsets[documents + 1]
    for key in sort.lower().replace(" ", "").split(","):
        if key == "match":
            for step in range(int((hits.stops - hits.starts).max(initial=1))):
                yield _alphabetical(corpus, hits.starts + step, hits.starts, hits.stops)
        elif found := re.fullmatch(r"left|right|[lr]([1-9][0-9]{0,3})", key):
            for step in [int(found[1])] if found[1] else range(1, _SORT_DEPTH + 1):
                places = hits.starts - step if key[0] == "l" else hits.stops + step - 1
                yield _alphabetical(corpus, places, first, last)
        else:
            raise ParameterError(
                f"cannot sort by {key!r}; use left, right, match, or L1, R2 and so on"
            )


def _alphabetical(corpus: Corpus, places: Positions, first: Positions, last: Positions) -> Ids:
    """A number per token that sorts as it does, case and accents aside; -1 outside the bounds."""
    word = corpus.layers["word"]
    term_of_type, terms = word.folding(case_sensitive=False)
    inside = (places >= first) & (places < last)
    ids = term_of_type.take(word.at(places[inside]))
    used = np.flatnonzero(np.bincount(ids))
    spelt = terms.gather(used)
    rank = np.zeros(terms.len(), dtype=np.int32)
    rank[used] = Folding.of(unaccented(spelt) + "\0" + spelt).term_of_type
    keys = np.full(places.size, -1, dtype=np.int32)
    keys[inside] = rank.take(ids)
    return keys
