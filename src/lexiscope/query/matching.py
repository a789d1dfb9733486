"""Finding a pattern's hits, starting from the rarest thing that it asks for."""

import math

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.query import criteria, patterns
from lexiscope.query.criteria import ANY, Criterion
from lexiscope.query.patterns import SENTENCE, Automaton, Pattern
from lexiscope.query.spans import Deadline, Spans
from lexiscope.runtime.arrays import Positions, blocks, containing, offsets_of, run_offsets
from lexiscope.runtime.threads import run_all

STRATEGIES = ("longest", "shortest", "standard", "traditional", "all")


def find(
    corpus: Corpus,
    pattern: Pattern,
    *,
    condition: Criterion = ANY,
    scope: int = SENTENCE,
    strategy: str = "longest",
) -> Spans:
    """The hits in corpus order, none of which crosses a boundary of the level `scope`."""
    bounds = corpus.sentence_offsets if scope == SENTENCE else corpus.document_offsets
    tokens = patterns.fixed_tokens(pattern)
    if tokens and condition is ANY and min(map(criteria.cost, tokens)) < math.inf:
        return _in_a_row(corpus, tokens, bounds)

    from lexiscope.query import machine

    keep = {
        "longest": machine.KEEP_EARLIEST,
        "shortest": machine.KEEP_LATEST,
        "all": machine.KEEP_ALL,
    }
    runner = machine.Machine(
        Automaton.of(pattern), condition, keep.get(strategy, machine.FIRST_OF_EACH)
    )
    regions, deadline = _regions(corpus, pattern, bounds), Deadline()

    def run(block: tuple[int, int]) -> Spans:
        positions = regions[slice(*block)].positions()
        return _chosen(runner.run(corpus, positions, scope, deadline).distinct(), strategy)

    return Spans.joined(
        run_all(run, blocks(offsets_of(regions.stops - regions.starts), BLOCK_TOKENS), "Searching")
    )


def _in_a_row(corpus: Corpus, tokens: list[Criterion], bounds: Positions) -> Spans:
    """Hits of one length, which no strategy changes and which need no automaton."""
    rarest, *others = sorted(range(len(tokens)), key=lambda k: criteria.cost(tokens[k]))
    starts = criteria.candidates(tokens[rarest]) - rarest
    starts = starts[slice(*np.searchsorted(starts, [0, corpus.n_tokens - len(tokens) + 1]))]
    for k in others if isinstance(tokens[rarest], criteria.Types) else [*others, rarest]:
        starts = starts.compress(criteria.holds(tokens[k], corpus, starts + k))
    if others:
        starts = starts.compress(starts + len(tokens) <= bounds[containing(bounds, starts) + 1])
    return Spans(starts, starts + len(tokens))


def _regions(corpus: Corpus, pattern: Pattern, bounds: Positions) -> Spans:
    """Ranges that hold every match: near each token of a kind that it needs, if those are few."""
    needed = patterns.required(pattern)
    if needed is None or criteria.cost(needed) > corpus.n_tokens // 8:
        edges = np.unique(
            bounds[np.searchsorted(bounds, np.arange(0, corpus.n_tokens, BLOCK_TOKENS // 2))]
        )
        edges = np.append(edges[edges < corpus.n_tokens], corpus.n_tokens)
        return Spans(edges[:-1], edges[1:])
    found = criteria.candidates(needed)
    units, reach = containing(bounds, found), int(min(patterns.longest(pattern), corpus.n_tokens))
    return Spans(
        np.maximum(found - reach + 1, bounds[units]), np.minimum(found + reach, bounds[units + 1])
    ).union()


def _chosen(hits: Spans, strategy: str) -> Spans:
    """The hits that a strategy keeps, of distinct ones in order."""
    if strategy == "all" or not len(hits):
        return hits
    edges = run_offsets(hits.starts)
    hits = hits[edges[1:] - 1 if strategy == "longest" else edges[:-1]]
    if strategy == "longest":
        return hits[np.append(True, hits.stops[1:] > np.maximum.accumulate(hits.stops)[:-1])]
    if strategy == "shortest":
        return hits[
            np.append(hits.stops[:-1] < np.minimum.accumulate(hits.stops[::-1])[-2::-1], True)
        ]
    return (
        hits[np.sort(np.unique(hits.stops, return_index=True)[1])]
        if strategy == "standard"
        else hits
    )
