"""Several corpora as one, taken one at a time so that they need not all be open."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from lexiscope.corpus.builder import CorpusBuilder
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import distinct_names
from lexiscope.corpus.views import compact
from lexiscope.errors import ParameterError


def join(corpora: Sequence[Corpus] | Mapping[str, Corpus]) -> Corpus:
    """Several corpora as one. From a dict, each document gets its key as the field `corpus`.

    A layer or a field that only some of them have is `_` or null for the others.
    """
    if not corpora:
        raise ParameterError("there are no corpora to join")
    if isinstance(corpora, Mapping):
        corpora = [
            replace(part, documents=part.documents.with_columns(corpus=pl.lit(str(name))))
            for name, part in corpora.items()
        ]
    whole = concatenated(corpora)
    return replace(whole, documents=distinct_names(whole.documents))


def concatenated(parts: Iterable[Corpus]) -> Corpus:
    """At least one corpus, end to end. The settings are those that they share."""
    builder, tables, settings = CorpusBuilder(), [], []
    notes: list[str] = []
    for part in map(compact, parts):
        builder.add_corpus(part)
        tables.append(part.documents)
        settings.append(part.settings)
        notes += part.notes
    common = {k: v for k, v in settings[0].items() if all(own.get(k) == v for own in settings)}
    documents = pl.concat(tables, how="diagonal_relaxed", rechunk=True)
    whole = builder.finish(documents, {"input_format": "mixed", **common})
    return replace(whole, notes=tuple(notes))
