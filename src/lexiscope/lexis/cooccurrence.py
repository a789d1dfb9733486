"""The three ways in which words go together: in a row, within a distance, and around a node.

Each gives its candidates with their contingency tables, and can find the lines behind any of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.ngrams import ngram_rows
from lexiscope.counts.tally import NgramCounts, Rows, digested
from lexiscope.counts.windows import Surroundings, node_blocks, offset_bits, pair_rows, surroundings
from lexiscope.formulas.association import Contingency
from lexiscope.lexis.concordance import lines_of
from lexiscope.query import criteria
from lexiscope.query.criteria import Both, Criterion, Types
from lexiscope.query.matching import find
from lexiscope.query.patterns import Chain, Token
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Counts, Floats, Ids, Integers, Mask, Positions, containing
from lexiscope.runtime.spill import computed, joined_columns


@dataclass(frozen=True)
class Candidates:
    columns: list[Ids]
    counts: Counts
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


class _Counted(NamedTuple):
    """The rows that pass a sieve, and the sums of all the rows."""

    columns: list[Ids]
    counts: Counts
    documents: Counts
    offsets: dict[str, Floats]
    margins: list[Counts]
    """For each place, how many rows have each term there."""


def _counted(rows: Rows, sieve: Sieve, reach: int = 0) -> _Counted:
    """`reach` is the greatest offset, if the rows are of a window."""
    bits = offset_bits(reach)

    def digest(grams: NgramCounts) -> tuple[list[Any], list[tuple[Integers, Counts]]]:
        sums = [grams.margin(place) for place in range(rows.n)]
        grams = grams.select(sieve.rows(grams.counts, grams.columns))
        if not reach:
            return [*grams.columns, grams.counts, np.diff(grams.by_part.offsets)], sums
        cells = grams.by_part
        documents = np.diff(grams.regrouped_by(cells.parts >> bits).offsets)
        offsets = (cells.parts & (1 << bits) - 1) - float(reach)
        moments = (cells.row_sums(cells.counts * offsets**k).astype(np.float64) for k in (1, 2))
        return [
            *grams.columns,
            grams.counts,
            documents,
            *_mean_and_sd(grams.counts, *moments),
        ], sums

    margins = [np.zeros(rows.n_terms, dtype=np.int64) for _ in range(rows.n)]

    def pieces() -> Iterator[list[Any]]:
        for columns, sums in digested(rows, digest):
            for margin, (terms, counts) in zip(margins, sums, strict=True):
                margin[terms] += counts
            yield columns

    found = joined_columns(pieces())
    counts, documents, *offsets = found[rows.n :]
    named = dict(zip(("mean_offset", "sd_offset"), offsets, strict=False))
    return _Counted(found[: rows.n], counts, documents, named, margins)


def _mean_and_sd(counts: Counts, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The mean and the sample standard deviation. Smadja (1993), "Retrieving collocations"."""
    mean = sums / counts
    variance = np.maximum(squares - sums * mean, 0) / np.where(counts > 1, counts - 1, np.nan)
    return mean, np.sqrt(variance)


def _table(
    terms: Terms, found: _Counted, joint: Callable[[tuple[int, ...]], Floats] | None = None
) -> Contingency:
    """The sample is all the n-gram tokens, and a word's margin those with it in the same place."""
    plain, size = terms.counts(), found.counts.size
    floats = partial(computed, size, np.float64)

    def margin(totals: Counts, column: Ids) -> Floats:
        return floats(lambda part: totals.take(column[part]))

    return Contingency(
        floats(found.counts.__getitem__),
        list(map(margin, found.margins, found.columns, strict=True)),
        np.broadcast_to(float(found.margins[0].sum()), size),
        floats(lambda part: sum(plain.take(column[part]) for column in found.columns)),
        joint,
    )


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

    keep = fits if patterns else None
    found = _counted(ngram_rows(terms, n, corpus.document_offsets, keep), sieve)

    @cache
    def joint(places: tuple[int, ...]) -> Floats:
        rows = ngram_rows(terms, n, np.array([0, corpus.n_tokens]), keep, places)
        shorter = _counted(rows, sieve)  # what passes with all its words passes with fewer
        wanted, known = (
            pl.DataFrame(dict(zip(map(str, places), columns, strict=True)))
            for columns in ([found.columns[k] for k in places], shorter.columns)
        )
        known = known.with_columns(count=shorter.counts)
        sums = wanted.join(known, on=wanted.columns, how="left", maintain_order="left")
        return sums["count"].to_numpy().astype(np.float64)

    return Candidates(
        found.columns, found.counts, _table(terms, found, joint), found.documents, lines
    )


def within_distance(terms: Terms, window: int, sieve: Sieve) -> Candidates:
    corpus = terms.corpus
    pairs = _counted(pair_rows(terms, window), sieve, window)

    def lines(ids: list[int], context: int) -> pl.DataFrame:
        starts = ngram_hits(terms, ids[:1]).starts
        ends, found = corpus.sentence_offsets[containing(corpus.sentence_offsets, starts) + 1], []
        for distance in range(1, window + 1):
            near = starts[starts + distance < ends]
            near = near[terms.at(near + distance) == ids[1]]
            found.append(Spans(near, near + distance + 1))
        return lines_of(corpus, Spans.joined(found).distinct(), context)

    return Candidates(
        pairs.columns, pairs.counts, _table(terms, pairs), pairs.documents, lines, pairs.offsets
    )


def around(
    terms: Terms, nodes: Spans, left: int, right: int, tags: list[Types], sieve: Sieve
) -> Candidates:
    """Evert's tables: the sample is every word that is no node, and R₁ those in any window."""
    corpus, reach = terms.corpus, max(left, right)
    wanted = criteria.combined(criteria.Either, list(tags)) if tags else None
    bits, untagged = offset_bits(reach), terms.size  # the term of a word with none of the tags

    def near(block: slice) -> tuple[Surroundings, Ids]:
        own = nodes[block].union()
        found = surroundings(corpus, own.starts, own.stops, left, right)
        return found, terms_at(found.positions)

    def terms_at(positions: Positions) -> Ids:
        ids = terms.at(positions)
        if wanted:
            ids[(ids != MASKED) & ~criteria.holds(wanted, corpus, positions)] = untagged
        return ids

    def of_block(block: slice) -> Iterator[list[Integers]]:
        (positions, offsets), ids = near(block)
        parts = containing(corpus.document_offsets, positions) << bits | offsets + reach
        counted = np.flatnonzero(ids != MASKED)
        yield [ids.take(counted), parts.take(counted)]

    blocks = node_blocks(corpus, nodes.starts, nodes.stops, BLOCK_TOKENS // (left + right))
    rows = Rows(of_block, blocks, BLOCK_TOKENS, 1, untagged + 1, corpus.n_documents << bits)
    is_stop = np.zeros(untagged, np.bool_) if sieve.is_stop is None else sieve.is_stop
    found = _counted(rows, Sieve(sieve.min_count, np.append(is_stop, True)), reach)

    plain, in_nodes = terms.counts(), np.zeros(untagged + 2, dtype=np.int64)
    for block in blocks:
        np.add.at(in_nodes, terms_at(nodes[block].union().positions()), 1)
    size = plain.sum() - in_nodes[:MASKED].sum()
    if wanted:  # a collocate is then the word with such a tag, wherever it is counted
        every = terms.at(criteria.candidates(wanted))
        plain = np.bincount(every[every != MASKED], minlength=terms.size)
    (items,) = found.columns
    outside, in_window = plain[items] - in_nodes[items], found.margins[0].sum()
    table = Contingency.of(found.counts, in_window, outside, size, len(nodes) + plain[items])

    def lines(ids: list[int], context: int) -> pl.DataFrame:
        positions, offsets = joined_columns(
            [column[own == ids[0]] for column in places] for places, own in map(near, blocks)
        )
        return _collocate_lines(terms, nodes, positions, offsets, context)

    return Candidates([items], found.counts, table, found.documents, lines, found.offsets)


def _collocate_lines(
    terms: Terms, nodes: Spans, positions: Positions, offsets: Positions, context: int
) -> pl.DataFrame:
    """A line for each token of a collocate, around the node that it is nearest to."""
    by_stop = np.argsort(nodes.stops, kind="stable")
    after = np.searchsorted(nodes.starts, positions - offsets)
    before = by_stop.take(
        np.searchsorted(nodes.stops[by_stop], positions - offsets + 1), mode="clip"
    )
    reach = max(context, int(np.abs(offsets).max(initial=0)))
    lines = lines_of(terms.corpus, nodes[np.where(offsets < 0, after, before)], reach)
    word = terms.corpus.layers["word"]
    return lines.with_columns(collocate=word.vocabulary.gather(word.at(positions)), offset=offsets)
