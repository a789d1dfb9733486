"""Counts of words near a node, and of all pairs within a distance. No window leaves its
sentence."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.tally import Rows
from lexiscope.runtime.arrays import Integers, Positions, containing, run_of_each, run_offsets

MAX_WINDOW = 1000


class Surroundings(NamedTuple):
    """The tokens near some nodes, each once and none of them a node, with their offset from the
    nearest node; of two as near, from the one before."""

    positions: Positions
    offsets: Positions


def surroundings(
    corpus: Corpus, starts: Positions, stops: Positions, covered: Positions, left: int, right: int
) -> Surroundings:
    """For nodes from `starts` to `stops`, whose tokens are `covered`."""
    bounds, bits = corpus.sentence_offsets, (2 * max(left, right) + 1).bit_length()
    keys = [covered << bits]  # a key is a position, then its nearness
    for side, reach, edges in ((0, right, stops - 1), (1, left, starts)):
        sentences = containing(bounds, edges)
        room = edges - bounds[sentences] if side else bounds[sentences + 1] - 1 - edges
        for distance in range(1, min(reach, int(room.max(initial=0))) + 1):
            edges, room = edges.compress(room >= distance), room.compress(room >= distance)
            keys.append((edges + (-distance if side else distance)) << bits | 2 * distance + side)
    ordered = np.sort(np.concatenate(keys))
    nearest = ordered.take(run_offsets(ordered >> bits)[:-1])
    nearest = nearest.compress(nearest & (1 << bits) - 1 > 0)
    nearness = nearest & (1 << bits) - 1
    return Surroundings(nearest >> bits, (nearness >> 1) * (1 - 2 * (nearness & 1)))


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
