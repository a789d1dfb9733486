"""The three ways in which words go together: in a row, within a distance, and around a node.

Each gives its candidates with their contingency tables, and can find the lines behind any of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.ngrams import NgramCounts, count_ngrams, tally
from lexiscope.counts.windows import count_pairs, surroundings
from lexiscope.formulas.association import Contingency
from lexiscope.lexis.concordance import lines_of
from lexiscope.query import criteria
from lexiscope.query.criteria import Both, Criterion, Types
from lexiscope.query.matching import find
from lexiscope.query.patterns import Chain, Token
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Counts, Floats, Ids, Mask, Positions, containing


@dataclass(frozen=True)
class Candidates:
    columns: list[Ids]
    table: Contingency
    documents: Counts
    lines: Callable[[list[int], int], pl.DataFrame]
    """From a row's term ids and a context's width, to a line for each of its tokens."""
    offsets: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Sieve:
    """Which candidates to give. It never changes a table."""

    min_count: int
    is_stop: Mask | None

    def rows(self, counts: Counts, columns: list[Ids]) -> Positions:
        rows = np.flatnonzero(counts >= self.min_count)
        for column in columns if self.is_stop is not None else ():
            rows = rows[~np.asarray(self.is_stop)[column[rows]]]
        return rows


def term_criterion(terms: Terms, term: int) -> Criterion:
    own = Types(terms.layer, terms.term_of_type == term)
    word = terms.corpus.layers["word"]
    return Both((own, Types(word, word.is_word))) if terms.mask_by_word else own


def ngram_hits(terms: Terms, ids: list[int]) -> Spans:
    return find(terms.corpus, Chain(tuple(Token(term_criterion(terms, term)) for term in ids)))


def _table(terms: Terms, grams: NgramCounts, rows: Positions) -> Contingency:
    """The sample is all the n-gram tokens, and a word's margin those with it in the same place."""
    plain = terms.counts()
    margins = [
        np.bincount(column, grams.counts, terms.size)[column[rows]] for column in grams.columns
    ]
    word_counts = np.sum(
        [plain[column[rows]] for column in grams.columns], axis=0, dtype=np.float64
    )

    def joint(places: tuple[int, ...]) -> Floats:
        every = pl.DataFrame({**{str(k): grams.columns[k] for k in places}, "count": grams.counts})
        wanted = every.drop("count")[rows]
        sums = (
            every.lazy()
            .join(wanted.lazy(), on=wanted.columns, how="semi")
            .group_by(wanted.columns)
            .sum()
        )
        found = (
            wanted.lazy().join(sums, on=wanted.columns, how="left", maintain_order="left").collect()
        )
        return found["count"].to_numpy().astype(np.float64)

    size = np.full(rows.size, float(grams.counts.sum()))
    counts, totals = grams.counts[rows].astype(np.float64), [m.astype(np.float64) for m in margins]
    return Contingency(counts, totals, size, np.asarray(word_counts), joint)


def in_a_row(terms: Terms, n: int, patterns: list[list[Types]], sieve: Sieve) -> Candidates:
    corpus = terms.corpus

    def fits(starts: Positions) -> Mask:
        each = (
            [criteria.holds(tag, corpus, starts + k) for k, tag in enumerate(tags)]
            for tags in patterns
        )
        return np.any([np.all(places, axis=0) for places in each], axis=0)

    def lines(ids: list[int], context: int) -> pl.DataFrame:
        hits = ngram_hits(terms, ids)
        return lines_of(corpus, hits[fits(hits.starts)] if patterns else hits, context)

    grams = count_ngrams(terms, n, corpus.document_offsets, fits if patterns else None)
    rows = sieve.rows(grams.counts, grams.columns)
    documents = grams.by_part.offsets[rows + 1] - grams.by_part.offsets[rows]
    return Candidates(
        [column[rows] for column in grams.columns], _table(terms, grams, rows), documents, lines
    )


def _offset_columns(counts: Counts, sums: Floats, squares: Floats) -> dict[str, Floats]:
    """The mean and the sample standard deviation. Smadja (1993), "Retrieving collocations"."""
    mean = sums / counts
    variance = np.maximum(squares - sums * mean, 0) / np.where(counts > 1, counts - 1, np.nan)
    return {"mean_offset": mean, "sd_offset": np.sqrt(variance)}


def within_distance(terms: Terms, window: int, sieve: Sieve) -> Candidates:
    corpus = terms.corpus
    pairs, bits = count_pairs(terms, window)
    rows = sieve.rows(pairs.counts, pairs.columns)
    chosen = pairs.select(rows)
    cells = chosen.by_part
    distances = (cells.parts & (1 << bits) - 1) + 1.0
    moments = (
        cells.row_sums(cells.counts * distances**power).astype(np.float64) for power in (1, 2)
    )
    documents = np.diff(chosen.regrouped_by(cells.parts >> bits).offsets)

    def lines(ids: list[int], context: int) -> pl.DataFrame:
        starts = ngram_hits(terms, ids[:1]).starts
        ends, found = corpus.sentence_offsets[containing(corpus.sentence_offsets, starts) + 1], []
        for distance in range(1, window + 1):
            near = starts[starts + distance < ends]
            near = near[terms.at(near + distance) == ids[1]]
            found.append(Spans(near, near + distance + 1))
        return lines_of(corpus, Spans.joined(found).distinct(), context)

    offsets = _offset_columns(chosen.counts, *moments)
    return Candidates(chosen.columns, _table(terms, pairs, rows), documents, lines, offsets)


def around(
    terms: Terms, nodes: Spans, left: int, right: int, tags: list[Types], sieve: Sieve
) -> Candidates:
    """Evert's tables: the sample is every word that is no node, and R₁ those in any window."""
    corpus, covered = terms.corpus, nodes.union().positions()
    positions, offsets = surroundings(corpus, nodes.starts, nodes.stops, covered, left, right)
    ids, in_nodes, plain = terms.at(positions), terms.at(covered), terms.counts()
    counted, outside = ids != MASKED, plain
    in_window, size = np.count_nonzero(counted), plain.sum() - np.count_nonzero(in_nodes != MASKED)
    if tags:  # a collocate is then the word with such a tag, wherever it is counted
        wanted = criteria.combined(criteria.Either, list(tags))
        every = terms.at(criteria.candidates(wanted))
        outside = plain = np.bincount(every[every != MASKED], minlength=terms.size)
        counted &= criteria.holds(wanted, corpus, positions)
        in_nodes = in_nodes[criteria.holds(wanted, corpus, covered)]
    positions, offsets, ids = positions[counted], offsets[counted], ids[counted]
    bits = corpus.n_documents.bit_length()
    items, counts, cells = tally(
        ids.astype(np.int64) << bits | containing(corpus.document_offsets, positions), bits
    )
    rows = sieve.rows(counts, [items])
    items, counts = items[rows].astype(np.int32), counts[rows]
    outside = (
        outside[items] - np.bincount(in_nodes[in_nodes != MASKED], minlength=terms.size)[items]
    )
    table = Contingency.of(counts, in_window, outside, size, len(nodes) + plain[items])
    moments = (np.bincount(ids, offsets**k, terms.size)[items].astype(float) for k in (1, 2))
    lines = partial(_collocate_lines, terms, nodes, positions, offsets)
    return Candidates(
        [items], table, np.diff(cells.offsets)[rows], lines, _offset_columns(counts, *moments)
    )


def _collocate_lines(
    terms: Terms,
    nodes: Spans,
    positions: Positions,
    offsets: Positions,
    ids: list[int],
    context: int,
) -> pl.DataFrame:
    """A line for each token of the collocate, around the node that it is nearest to."""
    own = terms.at(positions) == ids[0]
    positions, offsets = positions[own], offsets[own]
    by_stop = np.argsort(nodes.stops, kind="stable")
    after = np.searchsorted(nodes.starts, positions - offsets)
    before = by_stop.take(
        np.searchsorted(nodes.stops[by_stop], positions - offsets + 1), mode="clip"
    )
    reach = max(context, int(np.abs(offsets).max(initial=0)))
    lines = lines_of(terms.corpus, nodes[np.where(offsets < 0, after, before)], reach)
    word = terms.corpus.layers["word"]
    return lines.with_columns(collocate=word.vocabulary.gather(word.ids[positions]), offset=offsets)
