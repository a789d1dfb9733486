"""A stretch of a document, with a query's hits marked."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.multiword import as_written, spellings_as_written
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.views import view
from lexiscope.errors import InputError, require_at_least
from lexiscope.query.searching import search


@annotating
def marked_text(
    corpus: Corpus,
    document: str,
    query: str | None = None,
    *,
    start: int = 0,
    tokens: int | None = None,
    cql: bool = False,
    layer: str = "word",
    case_sensitive: bool = False,
) -> pl.DataFrame:
    """A document's tokens from the position `start` on.

    Returns:
        Each one's `position`, the `space` before it, its `text`, and whether it is in a `hit`.
    """
    require_at_least(0, start=start, tokens=tokens)
    corpus.layer(layer)
    if (number := corpus.documents["document"].index_of(document)) is None:
        raise InputError(f"there is no document {document!r}")
    own = view(corpus, np.array([number]))
    is_hit = np.zeros(own.n_tokens, np.bool_)
    if query:
        is_hit[
            search(own, query, cql=cql, layer=layer, case_sensitive=case_sensitive).positions()
        ] = True
    places = np.arange(min(start, own.n_tokens), own.n_tokens)[:tokens]
    ids, silent = as_written(own, places, np.array([0, places.size]))
    spaces = own.spacing.vocabulary.gather(own.spacing.at(places)).scatter(silent, "")
    return pl.DataFrame(
        {
            "position": places,
            "space": spaces,
            "text": spellings_as_written(own).gather(ids),
            "hit": is_hit[places],
        }
    )
