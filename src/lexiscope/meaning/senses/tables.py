"""The lines of a word with their senses, and a summary of each sense."""

import numpy as np
import polars as pl

from lexiscope.corpus.fields import grouping_column
from lexiscope.corpus.passages import passages
from lexiscope.errors import ParameterError
from lexiscope.lexis.concordance import lines_of
from lexiscope.meaning import groups
from lexiscope.meaning.senses.cues import NEAR_WORDS, WORD_AFTER, WORD_BEFORE, Cues
from lexiscope.meaning.senses.model import Decisions
from lexiscope.meaning.senses.uses import Uses
from lexiscope.runtime.arrays import Positions

_NAME_CUES, _SUMMARY_CUES = (3, 1), (6, 2)
"""So many content words, and then so many neighbouring function words."""


def _telling(uses: Uses, cues: Cues, labels: Positions, most: tuple[int, int]) -> pl.Series:
    """For each sense, the cues that mark it out. `~ of` says something, as `of` does not."""
    cues = cues.only(np.isin(cues.kinds, [NEAR_WORDS, WORD_BEFORE, WORD_AFTER]))
    names, is_near = cues.names["cue"], cues.kinds == NEAR_WORDS
    words, weighted = names.str.replace(r"^~ | ~$", ""), cues.weighted(cues.rarities())
    is_function = groups.unfit_for_names(words, cues.uses_with() * is_near)
    is_other = (words.str.contains(r"\p{L}") & ~words.is_in(uses.forms())).to_numpy()
    found = [
        groups.keywords_of(weighted[:, shown], labels, names.filter(shown), number)
        for shown, number in zip(
            (is_other & is_near & ~is_function, is_other & ~is_near & is_function),
            most,
            strict=True,
        )
    ]
    return pl.Series([", ".join(near + beside) for near, beside in zip(*found, strict=True)])


def sense_table(
    uses: Uses, cues: Cues, found: Decisions, summary: bool, context: int, by: list[str]
) -> pl.DataFrame:
    corpus, are_numbers = uses.corpus, found.senses.dtype != pl.String
    labels = groups.by_size(found.senses.rank("dense").to_numpy().astype(np.int64))
    fields = [grouping_column(corpus, name) for name in by]
    if any(field.name not in corpus.documents for field in fields):
        raise ParameterError("by takes fields of whole documents here")
    lines = lines_of(corpus, uses.hits, context).with_columns(
        probability=found.probabilities.round(5), evidence=found.evidence
    )
    lines.insert_column(0, found.senses.alias("sense"))
    if summary or are_numbers:
        telling = _telling(uses, cues, labels, _SUMMARY_CUES if summary else _NAME_CUES)
        lines.insert_column(1, telling.gather(labels).alias("cues" if summary else "sense_name"))
    if summary:
        near = uses.widened(min(context, corpus.n_tokens))
        lines = lines.with_columns(example=passages(corpus, near.starts, near.stops))
    if uses.known.count():
        lines = lines.with_columns(uses.known)
    taken = {*lines.columns, "lines", "share", "example"} - {"document"}
    fields = [own.alias(f"{own.name}_group") if own.name in taken else own for own in fields]
    names = list(dict.fromkeys(own.name for own in fields))
    lines = lines.with_columns(own.gather(uses.documents) for own in fields)
    lines = lines.select(*names, pl.exclude(names))[np.lexsort((-found.probabilities, labels))]
    if not summary:
        return lines
    table = lines.group_by(*names, "sense", maintain_order=True).agg(
        lines=pl.len().cast(pl.Int64),
        cues=pl.col("cues").first(),
        example=pl.col("example").first(),
    )
    total = pl.col("lines").sum().over(names) if names else pl.col("lines").sum()
    table = table.insert_column(len(names) + 2, (pl.col("lines") / total).alias("share"))
    return table.sort(names, maintain_order=True, nulls_last=True) if names else table
