"""Counts of words near a node, and of all pairs within a distance. No window leaves its
sentence."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.tally import Rows
from lexiscope.runtime.arrays import Integers, Positions, containing, ranges, run_of_each

MAX_WINDOW = 1000


class Surroundings(NamedTuple):
    """The tokens near some nodes, each once and none of them a node, with their offset from the
    nearest node; of two as near, from the one before."""

    positions: Positions
    offsets: Positions


def surroundings(
    corpus: Corpus, starts: Positions, stops: Positions, left: int, right: int
) -> Surroundings:
    """For nodes from `starts` to `stops`, which are in order and do not overlap."""
    bounds = corpus.sentence_offsets
    before = np.minimum(starts - bounds[containing(bounds, starts)], left)
    after = np.minimum(bounds[containing(bounds, stops - 1) + 1] - stops, right)
    # Two neighbours share the gap between them: each has its half, and what the other cannot reach.
    gaps = starts[1:] - stops[:-1]
    after[:-1] = np.minimum(after[:-1], np.maximum((gaps + 1) // 2, gaps - before[1:]))
    before[1:] = np.minimum(before[1:], gaps - after[:-1])
    firsts, lasts, origins = (
        np.column_stack(pair).ravel()
        for pair in ((starts - before, stops), (starts, stops + after), (starts, stops - 1))
    )
    positions = ranges(firsts, lasts)
    return Surroundings(positions, positions - np.repeat(origins, lasts - firsts))


def offset_bits(reach: int) -> int:
    """A part of a window's rows is a document, and then in these bits the offset plus `reach`."""
    return (2 * reach).bit_length()


def pair_rows(terms: Terms, window: int) -> Rows:
    """Every ordered pair up to `window` tokens apart."""
    corpus, bits = terms.corpus, offset_bits(window)
    size = max(BLOCK_TOKENS // window, window)

    def of_block(start: int) -> Iterator[list[Integers]]:
        ids = terms.at(slice(start, start + size + window))
        stop = start + ids.size
        sentences = np.where(ids == MASKED, -1, run_of_each(corpus.sentence_offsets, start, stop))
        documents = run_of_each(corpus.document_offsets, start, stop) << bits
        for distance in range(1, min(window, ids.size - 1) + 1):
            own = sentences[: min(ids.size - distance, size)]
            places = np.flatnonzero((own >= 0) & (own == sentences[distance : distance + own.size]))
            parts = documents.take(places) | distance + window
            yield [ids.take(places), ids[distance:].take(places), parts]

    blocks = range(0, corpus.n_tokens, size)
    return Rows(of_block, blocks, size * window, 2, terms.size, corpus.n_documents << bits)


def node_blocks(corpus: Corpus, starts: Positions, stops: Positions, size: int) -> list[slice]:
    """Runs of about `size` nodes, of which no two share a sentence."""
    bounds = corpus.sentence_offsets
    sentences = bounds[containing(bounds, starts[size::size])]
    cuts, reach, done = [0], 0, 0
    for cut, sentence in zip(np.searchsorted(starts, sentences).tolist(), sentences, strict=True):
        reach, done = int(stops[done:cut].max(initial=reach)), cut
        cuts += [cut] * bool(cut > cuts[-1] and reach <= sentence)
    return [slice(*edges) for edges in pairwise([*cuts, starts.size])]
