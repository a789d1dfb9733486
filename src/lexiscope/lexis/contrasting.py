"""Counting the same terms in a target and in its reference, document by document."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.conditions import where
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import Terms, keeps_case
from lexiscope.corpus.views import view
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.counts.tally import NgramCounts
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.reading import read
from lexiscope.formats.tables.frequency_lists import is_frequency_list, read_frequency_list
from lexiscope.formulas.dispersion import PartCounts
from lexiscope.formulas.keyness import Contrast, can_test
from lexiscope.formulas.rates import Rates
from lexiscope.runtime.arrays import Counts, Positions, blocks, containing, offsets_of, ranges
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.spill import allocate
from lexiscope.runtime.threads import run_all
from lexiscope.text.normalizing import normalized


def sides(
    corpus: Corpus, reference: Any, target: Sequence[str]
) -> tuple[Corpus, Corpus | pl.DataFrame]:
    """The target, and the reference as a corpus or a frequency list."""
    if reference is None and not target:
        raise ParameterError("give a target, such as author=twain, or a reference")
    chosen = where(corpus, target, {}) if target else corpus
    path = os.fspath(reference) if isinstance(reference, str | os.PathLike) else None
    if (
        path
        and format_by_ending(path) not in ("csv", "tsv", "xlsx")
        and not is_frequency_list(path)
    ):
        reference = read(path)
    if reference is None:
        reference = where(corpus, target, {}, invert=True)
    elif not isinstance(reference, Corpus):
        return chosen, read_frequency_list(reference)
    elif (
        reference.layers["word"].vocabulary is chosen.layers["word"].vocabulary
        and "speaker" not in chosen.layers
    ):
        shared = (
            reference.documents["document"].is_in(chosen.documents["document"].implode()).to_numpy()
        )
        if shared.any():
            log.warning(
                "Left the target's %s out of the reference.", counted(int(shared.sum()), "document")
            )
            reference = view(reference, np.flatnonzero(~shared))
    if not reference.document_words.any():
        raise InputError("the reference is empty: the target is every document that has words")
    if not chosen.document_words.any():
        raise InputError("the target has no words")
    return chosen, reference


class Side(NamedTuple):
    keys: pl.Series
    """What tells its terms apart: a number if both sides have one vocabulary, or else the term."""
    by_part: PartCounts
    counts: Counts
    documents: Counts
    sizes: Counts


def _counted(
    terms: Terms, n: int, by_document: bool, punctuation: bool
) -> tuple[NgramCounts, Counts, Counts]:
    corpus = terms.corpus
    units = corpus.document_offsets if by_document else corpus.sampling_units()
    grams = count_ngrams(terms, n, units)
    documents = (
        grams.by_part
        if by_document
        else grams.regrouped(containing(corpus.document_offsets, units[:-1]))
    )
    sizes = np.diff(units) if punctuation else corpus.count_words(units)
    return grams, np.diff(documents.offsets), sizes


@dataclass(frozen=True)
class Compared:
    terms: pl.Series
    contrast: Contrast
    documents: tuple[Counts, Counts | None]
    untested: str | None
    """Why the documents allow no test, if they do not."""


def compared(
    target: Corpus,
    reference: Corpus | pl.DataFrame,
    n: int,
    min_count: int,
    stopped: list[str],
    **matching: Any,
) -> Compared:
    """The terms that occur `min_count` times on the two sides together."""
    corpora = [side for side in (target, reference) if isinstance(side, Corpus)]
    filled = [int(np.count_nonzero(side.document_words)) for side in corpora]
    untested = "a frequency list has no documents" if len(corpora) == 1 else None
    if untested is None and not can_test(*filled):
        untested = f"{counted(filled[0], 'document')} against {filled[1]:,} are too few"
    views = [Terms.of(side, **matching, stopwords=stopped) for side in corpora]
    by_id = n == 1 and len(views) == 2 and views[0].vocabulary is views[1].vocabulary
    both = []
    for terms in views:
        grams, documents, sizes = _counted(terms, n, untested is None, matching["punctuation"])
        keys = pl.Series(grams.columns[0]) if by_id else terms.spell(grams.columns)
        both.append(Side(keys, grams.by_part, grams.counts, documents, sizes))
    if not isinstance(reference, Corpus):
        both.append(
            _listed(
                reference, n, stopped, keeps_case(matching["layer"], matching["case_sensitive"])
            )
        )
    tables = [
        pl.DataFrame(
            {"key": side.keys, f"row{k}": np.arange(side.counts.size), f"count{k}": side.counts}
        )
        for k, side in enumerate(both)
    ]
    rows = tables[0].join(tables[1], on="key", how="full", coalesce=True)
    rows = rows.filter(pl.sum_horizontal("count0", "count1") >= min_count).sort("key").fill_null(-1)
    places = [rows[f"row{k}"].to_numpy() for k in range(2)]
    rates = [
        Rates.of(_aligned(side.by_part, own), side.sizes)
        for side, own in zip(both, places, strict=True)
    ]
    ours, theirs = (
        np.append(side.documents, 0)[own] for side, own in zip(both, places, strict=True)
    )
    spelt = views[0].vocabulary.gather(rows["key"]) if by_id else rows["key"]
    return Compared(
        spelt.alias("term"),
        Contrast(*rates),
        (ours, theirs if len(corpora) == 2 else None),
        untested,
    )


def _aligned(table: PartCounts, rows: Positions) -> PartCounts:
    """Some rows of a table; -1 is an empty one."""
    starts, stops = table.offsets[rows] * (rows >= 0), table.offsets[rows + 1] * (rows >= 0)
    offsets = offsets_of(stops - starts)
    parts, counts = (allocate(offsets[-1], own.dtype) for own in (table.parts, table.counts))

    def copy(block: tuple[int, int]) -> None:
        entries, own = (
            ranges(starts[slice(*block)], stops[slice(*block)]),
            slice(*offsets[[*block]]),
        )
        parts[own], counts[own] = table.parts.take(entries), table.counts.take(entries)

    run_all(copy, blocks(offsets, 1 << 16), "Comparing")
    return PartCounts(offsets, parts, counts)


def _listed(words: pl.DataFrame, n: int, stopped: list[str], case_sensitive: bool) -> Side:
    words = words.with_columns(term=normalized(words["term"], case_sensitive=case_sensitive))
    size = np.array([words["count"].sum()], dtype=np.int64)
    parts = pl.col("term").str.to_lowercase().str.split(" ")
    words = words.filter(
        parts.list.len() == n,
        parts.list.set_intersection([word.lower() for word in stopped] or [""]).list.len() == 0,
    )
    words = words.filter(pl.col("count") > 0).group_by("term").sum()
    if words.is_empty():
        raise InputError(f"the frequency list has no terms of {counted(n, 'word')}")
    counts = words["count"].to_numpy()
    table = PartCounts(np.arange(counts.size + 1), np.zeros(counts.size, np.int64), counts)
    return Side(words["term"], table, counts, counts, size)
