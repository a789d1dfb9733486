"""Which labelled lines must be held out together, as each would give the others' sense away."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.duplicates import near_duplicates, with_sources
from lexiscope.corpus.fields import column_named
from lexiscope.corpus.shingles import Wording, first_with
from lexiscope.corpus.splitting import cut_files
from lexiscope.meaning.senses.examples import TARGET
from lexiscope.meaning.senses.uses import Uses
from lexiscope.runtime.arrays import Positions


class Families(NamedTuple):
    numbers: Positions
    n_sources: int
    is_by_stretch: bool


def families_of(uses: Uses, stretches: int) -> Families:
    """A number that a use shares with those of its document, and with their near-duplicates.

    If no sense is in two documents, there is no other to learn it from. Each sense's lines are then
    cut into so many stretches, which keeps neighbours together.
    """
    corpus = uses.corpus
    documents, document_of = np.unique(uses.documents, return_inverse=True)
    copies = near_duplicates(Wording.of(corpus)[documents])[document_of]
    if TARGET in corpus.layers:
        # Here each line is a document, named after its source with (2), (3) and so on.
        sources = corpus.documents["document"].str.replace(r"( \(\d+\))+$", "")
    else:
        sources = cut_files(corpus).fill_null(corpus.documents["document"])
    sources = sources.gather(uses.documents)
    n_sources, families = sources.n_unique(), with_sources(copies, sources)
    if (
        pl.DataFrame({"sense": uses.known, "family": families})
        .unique()["sense"]
        .is_duplicated()
        .any()
    ):
        return Families(families, n_sources, False)
    field = column_named("position", corpus.documents.columns)
    places = corpus.documents[field].gather(uses.documents) if field else uses.hits.starts
    lines = pl.DataFrame({"sense": uses.known, "place": places})
    rank = pl.col("place").fill_null(strategy="forward").rank("ordinal").fill_null(1) - 1
    stretch = lines.select((rank * stretches // pl.len()).over("sense")).to_series().to_numpy()
    return Families(stretch[first_with(pl.Series(copies))].astype(np.int64), n_sources, True)
