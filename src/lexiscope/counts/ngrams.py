"""N-grams, and the hits of queries, as rows to count by part of the corpus."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.tally import NgramCounts, Rows, digested, tally
from lexiscope.errors import require_within
from lexiscope.runtime.arrays import Ids, Integers, Mask, Positions, containing, overlap

MOST_WORDS = 100
COMBINING_FROM = 1 << 24
"""From so many tokens, a kernel saves more than Numba takes to start."""

Keep = Callable[[Positions], Mask]
"""From where some n-grams start, to which of them count."""


def ngram_starts(terms: Terms, n: int, start: int, stop: int) -> tuple[Ids, Positions]:
    """The ids from `start` on, and which of them before `stop` begin an n-gram.

    An n-gram has no masked token and no sentence end inside it.
    """
    ids = terms.at(slice(start, stop + n - 1))
    counted = ids != MASKED
    begins = counted[: max(ids.size - n + 1, 0)].copy()
    if n > 1:
        sentences = terms.corpus.sentence_offsets
        first, last = np.searchsorted(sentences, [start, start + ids.size])
        counted[sentences[first:last] - start] = False
        for place in range(1, n):
            if not np.logical_and(begins, counted[place : place + begins.size], out=begins).any():
                break
    return ids, np.flatnonzero(begins)


def ngram_rows(
    terms: Terms,
    n: int,
    part_offsets: Positions,
    keep: Keep | None = None,
    places: Sequence[int] = (),
) -> Rows:
    """All n-grams or those to `keep`, each in the part of its first token; with `places`, only
    their words there."""
    require_within(1, MOST_WORDS, n=n)
    if n == 1 and keep is None and terms.corpus.n_tokens >= COMBINING_FROM:
        return _word_rows(terms, part_offsets)
    places = places or range(n)

    def of_block(start: int) -> Iterator[list[Integers]]:
        ids, begins = ngram_starts(terms, n, start, start + BLOCK_TOKENS)
        begins = begins.compress(keep(start + begins)) if keep else begins
        own, edges = overlap(part_offsets, start, start + ids.size)
        parts = np.repeat(own.astype(np.uint32), np.diff(np.searchsorted(begins, edges - start)))
        yield [*(ids[place:].take(begins) for place in places), parts]

    blocks = range(0, terms.corpus.n_tokens, BLOCK_TOKENS)
    return Rows(of_block, blocks, BLOCK_TOKENS, len(places), terms.size, part_offsets.size - 1)


def _word_rows(terms: Terms, part_offsets: Positions) -> Rows:
    from lexiscope.counts.combining import combined

    size, bits = terms.corpus.n_tokens, BLOCK_TOKENS.bit_length()

    def of_block(start: int) -> Iterator[list[Integers]]:
        stop = min(start + BLOCK_TOKENS, size)
        own, edges = overlap(part_offsets, start, stop)
        found, counts, sizes = combined(terms.at(slice(start, stop)), terms.size, edges - start)
        yield [found, np.repeat(own << bits, sizes) | counts]

    blocks, parts = range(0, size, BLOCK_TOKENS), part_offsets.size - 1
    return Rows(of_block, blocks, BLOCK_TOKENS, 1, terms.size, parts, bits)


def count_ngrams(
    terms: Terms, n: int, part_offsets: Positions, keep: Keep | None = None
) -> NgramCounts:
    """The counts of `ngram_rows`, all together."""
    rows = ngram_rows(terms, n, part_offsets, keep)
    return NgramCounts.joined(digested(rows, lambda piece: piece))


def count_hits(hits: list[Positions], part_offsets: Positions) -> NgramCounts:
    """Counts by part for several queries, as if each that has a hit were a unigram."""
    bits = part_offsets.size.bit_length()
    keys = [k << bits | containing(part_offsets, starts) for k, starts in enumerate(hits)]
    queries, counts, by_part = tally(np.concatenate(keys), bits)
    return NgramCounts([queries.astype(np.int32)], counts, by_part)
