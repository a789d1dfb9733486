"""Counts of words near a node, and of all pairs within a distance. No window leaves its
sentence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.counts.ngrams import NgramCounts, tally
from lexiscope.runtime.arrays import Integers, Positions, containing, merged_offsets, run_offsets
from lexiscope.runtime.threads import run_all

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


def _runs(offsets: Positions, start: int, stop: int) -> Positions:
    """For each token of a range, the run of an offset array that it is in."""
    first, last = containing(offsets, np.array([start, stop - 1]))
    edges = np.clip(offsets[first : last + 2], start, stop)
    return np.repeat(np.arange(first, last + 1), np.diff(edges))


def count_pairs(terms: Terms, window: int) -> tuple[NgramCounts, int]:
    """Every ordered pair up to `window` tokens apart, and how many bits of a part are the distance.

    A part is a document and then the distance less 1.
    """
    corpus = terms.corpus
    term_bits, distance_bits = terms.size.bit_length(), (window - 1).bit_length()
    part_bits = corpus.n_documents.bit_length() + distance_bits
    fits = 2 * term_bits + part_bits < 64

    def pairs(start: int) -> Iterator[tuple[Integers, Integers]]:
        ids = terms.at(slice(start, start + BLOCK_TOKENS + window)).astype(np.int64)
        stop = start + ids.size
        sentences = np.where(ids == MASKED, -1, _runs(corpus.sentence_offsets, start, stop))
        documents = _runs(corpus.document_offsets, start, stop) << distance_bits
        for distance in range(1, min(window, ids.size - 1) + 1):
            own = sentences[: min(ids.size - distance, BLOCK_TOKENS)]
            places = np.flatnonzero((own >= 0) & (own == sentences[distance : distance + own.size]))
            yield (
                ids.take(places) << term_bits | ids[distance:].take(places),
                documents.take(places) | distance - 1,
            )

    starts, none = range(0, corpus.n_tokens, BLOCK_TOKENS), np.zeros(0, dtype=np.int64)
    known = none
    if not fits:  # number the distinct pairs first, which takes fewer bits than their two words
        each = run_all(
            lambda k: np.concatenate([none, *(pair for pair, _ in pairs(k))]), starts, "Counting"
        )
        known = merged_offsets(np.concatenate(each), none)

    def keys(start: int) -> list[Integers]:
        return [
            (pair if fits else np.searchsorted(known, pair)) << part_bits | part
            for pair, part in pairs(start)
        ]

    every = np.concatenate(
        [none, *(part for block in run_all(keys, starts, "Counting") for part in block)]
    )
    items, counts, by_part = tally(every, part_bits)
    items = items if fits else known.take(items)
    columns = [
        (items >> term_bits).astype(np.int32),
        (items & (1 << term_bits) - 1).astype(np.int32),
    ]
    return NgramCounts(columns, counts, by_part), distance_bits
