"""Counting the same terms in a target and in its reference, document by document."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.conditions import where
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import SPEAKER
from lexiscope.corpus.terms import Terms, keeps_case
from lexiscope.corpus.views import view
from lexiscope.counts.cells import count_cells
from lexiscope.counts.matrix import places_in
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.reading import read
from lexiscope.formats.tables.frequency_lists import is_frequency_list, read_frequency_list
from lexiscope.formulas.keyness import Contrast, can_test
from lexiscope.formulas.rates import Cells, CellTable, Rates
from lexiscope.runtime.arrays import Counts, Positions
from lexiscope.runtime.notes import counted, log
from lexiscope.text.normalizing import normalized


def sides(
    corpus: Corpus, reference: Any, target: Sequence[str]
) -> tuple[Corpus, Corpus | pl.DataFrame]:
    """`target_and_reference`, where the reference may also be a path or a frequency list."""
    if isinstance(reference, str | os.PathLike):
        path = os.fspath(reference)
        if format_by_ending(path) not in ("csv", "tsv", "xlsx") and not is_frequency_list(path):
            reference = read(path)
    if reference is None or isinstance(reference, Corpus):
        return target_and_reference(corpus, reference, target)
    return where(corpus, target, {}) if target else corpus, read_frequency_list(reference)


def target_and_reference(
    corpus: Corpus, reference: Corpus | None, target: Sequence[str]
) -> tuple[Corpus, Corpus]:
    """The part of a corpus that meets some conditions, and the reference or else the rest."""
    if reference is None and not target:
        raise ParameterError("give a target, such as author=twain, or a reference")
    chosen = where(corpus, target, {}) if target else corpus
    if reference is None:
        reference = where(corpus, target, {}, invert=True)
    elif (
        reference.layers["word"].vocabulary is chosen.layers["word"].vocabulary
        and SPEAKER not in chosen.layers
    ):
        ours = chosen.documents["document"].implode()
        if (shared := reference.documents["document"].is_in(ours).to_numpy()).any():
            documents = counted(int(shared.sum()), "document")
            log.warning("Left the target's %s out of the reference.", documents)
            reference = view(reference, np.flatnonzero(~shared))
    require_words(chosen, reference)
    return chosen, reference


def require_words(target: Corpus, reference: Corpus) -> None:
    if not reference.document_words.any():
        raise InputError("the reference is empty: the target is every document that has words")
    if not target.document_words.any():
        raise InputError("the target has no words")


@dataclass(frozen=True)
class Compared:
    terms: pl.Series
    contrast: Contrast
    documents: tuple[Counts, Counts | None]
    untested: str | None
    """Why the documents allow no test, if they do not."""


class _Side(NamedTuple):
    table: CellTable
    spell: Callable[[Positions], pl.Series]
    vocabulary: pl.Series | None = None
    """For single words: the terms, whose ids are the table's items."""

    def present(self) -> pl.DataFrame:
        """The `item`, `term` and `count` of those that occur."""
        counts = self.table.sums("v")
        items = np.flatnonzero(counts)
        return pl.DataFrame({"item": items, "term": self.spell(items), "count": counts[items]})

    def rates(self, terms: pl.Series) -> Rates:
        found = self.present()
        items = np.append(found["item"].to_numpy(), -1)
        return Rates.of(self.table, items[places_in(found["term"], terms)])


@dataclass(frozen=True)
class Counting:
    """Which terms are compared: those that occur `min_count` times on the two sides together."""

    n: int
    min_count: int
    stopwords: list[str]
    layer: str
    case_sensitive: bool
    punctuation: bool

    def compared(self, target: Corpus, reference: Corpus | pl.DataFrame) -> Compared:
        untested = _untested(target, reference)
        ours = self._counted(target, _units(target, untested))
        if isinstance(reference, Corpus):
            terms, rates = self._shared(ours, self._counted(reference, _units(reference, untested)))
            theirs = self._by_document(reference, untested, terms, rates[1]).present_in
        else:
            (terms, rates), theirs = self._shared(ours, self._listed(reference)), None
        documents = self._by_document(target, untested, terms, rates[0]).present_in
        return Compared(terms, Contrast(*rates), (documents, theirs), untested)

    def against_the_rest(self, whole: Corpus) -> Callable[[Corpus, Corpus], Compared]:
        """`compared`, for some documents of a corpus and all its others, which it counts once."""

        @cache
        def whole_counts() -> tuple[pl.Series, Rates, _Side]:
            side = self._counted(whole, whole.document_offsets)
            items = np.flatnonzero(side.table.sums("v") >= self.min_count)
            return side.spell(items), Rates.of(side.table, items), side

        def compared(part: Corpus, rest: Corpus) -> Compared:
            untested = _untested(part, rest)
            if _units(rest, untested) is not rest.document_offsets or SPEAKER in whole.layers:
                return self.compared(part, rest)
            terms, rates, every = whole_counts()
            own = self._counted(part, _units(part, untested))
            ours = Rates.of(own.table, rates.items) if _agree(own, every) else own.rates(terms)
            by_document = self._by_document(part, untested, terms, ours)
            documents = places_in(whole.documents["document"], part.documents["document"])
            theirs = rates.without(documents, by_document)
            present_in = by_document.present_in, theirs.present_in
            return Compared(terms, Contrast(ours, theirs), present_in, untested)

        return compared

    def _counted(self, corpus: Corpus, units: Positions) -> _Side:
        terms = Terms.of(
            corpus,
            layer=self.layer,
            case_sensitive=self.case_sensitive,
            punctuation=self.punctuation,
            stopwords=self.stopwords,
        )
        pieces, columns = count_cells(terms, self.n, units)
        sizes = np.diff(units) if self.punctuation else corpus.count_words(units)
        return _Side(
            CellTable(pieces, columns[0].size, sizes),
            lambda items: terms.spell([column[items] for column in columns]),
            terms.vocabulary if self.n == 1 else None,
        )

    def _by_document(
        self, corpus: Corpus, untested: str | None, terms: pl.Series, rates: Rates
    ) -> Rates:
        """Rates in the documents, given those in the units, which may be smaller."""
        if _units(corpus, untested) is corpus.document_offsets:
            return rates
        return self._counted(corpus, corpus.document_offsets).rates(terms)

    def _shared(self, one: _Side, other: _Side) -> tuple[pl.Series, list[Rates]]:
        if _agree(one, other):
            items = np.flatnonzero(one.table.sums("v") + other.table.sums("v") >= self.min_count)
            return one.spell(items), [Rates.of(side.table, items) for side in (one, other)]
        rows = one.present().join(other.present(), on="term", how="full", coalesce=True)
        rows = rows.filter(pl.sum_horizontal("count", "count_right") >= self.min_count).sort("term")
        own, others = (rows[name].fill_null(-1).to_numpy() for name in ("item", "item_right"))
        return rows["term"], [Rates.of(one.table, own), Rates.of(other.table, others)]

    def _listed(self, words: pl.DataFrame) -> _Side:
        exact = keeps_case(self.layer, self.case_sensitive)
        words = words.with_columns(term=normalized(words["term"], case_sensitive=exact))
        size = np.array([words["count"].sum()], dtype=np.int64)
        parts = pl.col("term").str.to_lowercase().str.split(" ")
        stopped = [word.lower() for word in self.stopwords] or [""]
        words = words.filter(
            parts.list.len() == self.n, parts.list.set_intersection(stopped).list.len() == 0
        )
        words = words.filter(pl.col("count") > 0).group_by("term").sum()
        if words.is_empty():
            raise InputError(f"the frequency list has no terms of {counted(self.n, 'word')}")
        items = np.arange(words.height)
        cells = Cells(items, np.zeros_like(items), words["count"].to_numpy())
        return _Side(CellTable([cells], items.size, size), words["term"].gather)


def _agree(one: _Side, other: _Side) -> bool:
    """Whether two sides number their items alike."""
    return one.vocabulary is not None and one.vocabulary is other.vocabulary


def _units(corpus: Corpus, untested: str | None) -> Positions:
    return corpus.sampling_units() if untested else corpus.document_offsets


def _untested(target: Corpus, reference: Corpus | pl.DataFrame) -> str | None:
    if not isinstance(reference, Corpus):
        return "a frequency list has no documents"
    ours, theirs = (int(np.count_nonzero(side.document_words)) for side in (target, reference))
    if can_test(ours, theirs):
        return None
    return f"{counted(ours, 'document')} against {theirs:,} are too few"
