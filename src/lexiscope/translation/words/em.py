"""Expectation and maximisation for every model of word alignment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Floats, Integers, Positions, Weights
from lexiscope.runtime.notes import progress
from lexiscope.runtime.threads import run_all, stream
from lexiscope.translation.bitext import Links
from lexiscope.translation.words import hmm, positions
from lexiscope.translation.words.grid import (
    FORWARD,
    REVERSE,
    Block,
    Grid,
    add_to,
    directions_for,
    gather,
)
from lexiscope.translation.words.lexicon import FLOOR, Lexicon
from lexiscope.translation.words.methods import ALIGNING, Method
from lexiscope.translation.words.positions import Places
from lexiscope.translation.words.symmetrizing import links_of

_WITH_JUMPS = ("hmm", "fertility")
_P_EMPTY = 0.12
_LEAST_POSTERIOR, _LEAST_COUNT = 1e-5, 1e-3
"""Where directions agree most counts are next to nothing, and are not kept."""


@dataclass
class Counted:
    """The expected counts of one direction, which are all that a model needs to keep."""

    entries: Floats
    empty: Floats
    """For each word, its links to the empty word."""
    jumps: Floats | None = None
    fertilities: Floats | None = None
    places: Places | None = None
    tension: float = positions.FIRST_TENSION


class _Parameters(NamedTuple):
    entries: Weights
    empty: Weights
    jumps: Weights
    fertilities: Weights | None
    places: Places | None


@dataclass
class _Expected:
    """One direction's posteriors for a block."""

    cells: Integers
    values: Weights
    empty: Weights
    likelihood: float = 0
    jumps: Weights | None = None
    fertilities: Weights | None = None
    places: tuple[Integers, Integers] | None = None


@dataclass
class Estimation:
    grid: Grid
    lexicon: Lexicon
    method: Method
    directions: Sequence[int]
    count_repeats: bool = True
    counted: dict[int, Counted] = field(default_factory=dict)
    history: list[tuple[str, int, float]] = field(default_factory=list)
    """For each round and direction: the model, the direction and the perplexity."""

    def train(self, stages: Sequence[str]) -> None:
        """A round of EM with each of these models in turn."""
        with progress(ALIGNING, len(stages) * len(self.grid.blocks)) as advance:
            for stage in stages:
                parameters = {d: self._maximize(stage, d) for d in self.directions}
                self._start_counts(parameters, has_jumps=stage in _WITH_JUMPS)
                likelihoods = np.zeros(2)
                work = partial(self._expect, stage, parameters, to_count=True)
                for block, found in zip(
                    self.grid.blocks, stream(work, self.grid.blocks), strict=True
                ):
                    for direction, expected in found.items():  # in order, whatever the threads
                        self._count(block, direction, expected)
                        likelihoods[direction] += expected.likelihood
                    advance(1)
                self._end_round(stage, likelihoods)
        if self.method.agrees:
            shared = self.counted[REVERSE].entries
            shared[shared < _LEAST_COUNT] = 0

    def links(self, way: str, threshold: float, n_pairs: int | None = None) -> Links:
        """Of all pairs, or of the first so many."""
        n_pairs = self.grid.bitext.size if n_pairs is None else n_pairs
        wanted = [block for block in self.grid.blocks if block.pairs.start < n_pairs]
        stage = self.method.stages[-1][0]
        parameters = {d: self._maximize(stage, d) for d in directions_for(way)}

        def decode(block: Block) -> Links:
            found = self._expect(stage, parameters, block, to_count=False)
            return links_of(
                block, {d: (e.values, e.empty) for d, e in found.items()}, way, threshold
            )

        links = Links.joined(run_all(decode, wanted, ALIGNING))
        return Links(*(column[links.pair < n_pairs] for column in links))

    def _shapes(self, direction: int) -> Positions:
        sides = self.grid.bitext
        return np.unique(
            positions.shape_keys(sides[1 - direction].lengths, sides[direction].lengths)
        )

    def _maximize(self, stage: str, direction: int) -> _Parameters:
        n_words, counted = self.lexicon.words[1 - direction].len(), self.counted.get(direction)
        estimator = getattr(self.lexicon, self.method.estimator)
        is_uniform = counted is None and not self.method.agrees
        counted = counted or Counted(np.zeros(self.lexicon.entries[0].size), np.ones(n_words))
        if is_uniform:
            entries = np.full(counted.entries.size, 1 / n_words, np.float32)
        else:
            entries = estimator(counted.entries, direction)
        known = np.count_nonzero(self.lexicon.frequencies[1 - direction])
        prior = 0.1 * self.method.agrees
        empty = (counted.empty + prior) / max(counted.empty.sum() + prior * known, FLOOR)
        places = fertilities = None
        if stage == "diagonal":
            places = positions.diagonal(self._shapes(direction), counted.tension)
        elif stage == "ibm2":
            learnt = counted.places or Places.filled(self._shapes(direction), 1.0)
            places = learnt.normalized().for_shapes(self._shapes(direction))
        elif stage == "fertility" and counted.fertilities is not None:
            fertilities = hmm.fertility_table(counted.fertilities)
        elif stage == "fertility":
            fertilities = np.ones(
                (self.lexicon.words[direction].len(), hmm.FERTILITIES), np.float32
            )
        jumps = hmm.jump_table(counted.jumps)
        return _Parameters(
            entries, empty.clip(FLOOR).astype(np.float32), jumps, fertilities, places
        )

    def _start_counts(self, parameters: dict[int, _Parameters], *, has_jumps: bool) -> None:
        shared = np.zeros(self.lexicon.entries[0].size)
        for direction, own in parameters.items():
            earlier = self.counted.get(direction)
            self.counted[direction] = Counted(
                shared if self.method.agrees else np.zeros(shared.size),
                np.zeros(own.empty.size),
                np.zeros(own.jumps.size) if has_jumps else None,
                None if own.fertilities is None else np.zeros(own.fertilities.shape),
                None if own.places is None else Places.filled(own.places.shapes, 0.0),
                earlier.tension if earlier else positions.FIRST_TENSION,
            )

    def _end_round(self, stage: str, likelihoods: Floats) -> None:
        for direction, counted in self.counted.items():
            if stage == "diagonal" and counted.places is not None:
                counted.tension = positions.likeliest_tension(counted.places, counted.tension)
                counted.places = None
            size = self.grid.bitext[1 - direction].ids.size
            self.history.append((stage, direction, float(np.exp(-likelihoods[direction] / size))))

    def _expect(
        self, stage: str, parameters: dict[int, _Parameters], block: Block, *, to_count: bool
    ) -> dict[int, _Expected]:
        shares = to_count and not self.count_repeats
        found = {d: self._posteriors(stage, own, block, d, shares) for d, own in parameters.items()}
        if to_count and self.method.agrees:
            # A link counts as far as both directions believe it (Liang, Taskar and Klein 2006).
            found[REVERSE].values *= block.turned(found[FORWARD].values, FORWARD)
        return found

    def _posteriors(
        self, stage: str, own: _Parameters, block: Block, direction: int, shares_repeats: bool
    ) -> _Expected:
        sides, shapes = self.grid.bitext, block.shapes(direction)
        cells = self.grid.cells_of(block, direction)
        explained = sides[1 - direction].ids[block.tokens[1 - direction]]
        empty = own.empty.take(explained)
        found = _Expected(cells, np.empty(cells.size, np.float32), empty)
        gather(own.entries, cells, found.values)
        if stage not in _WITH_JUMPS:
            if own.places is None:
                found.likelihood = -float(shapes[0] @ np.log(shapes[1] + 1))
            else:
                found.places = own.places.of(positions.shape_keys(*shapes))
                found.values *= own.places.words.take(found.places[0])
                found.empty *= own.places.empty.take(found.places[1])
            # A word that is to count once in a sentence is one group wherever it stands there.
            groups = explained if shares_repeats else np.arange(empty.size, dtype=np.int32)
            sums, totals = np.zeros(groups.max(initial=0) + 1, np.float32), np.empty_like(empty)
            positions.normalize_rows(found.values, found.empty, *shapes, groups, sums, totals)
            found.likelihood += float(np.log(totals).sum(dtype=np.float64))
            return found
        mass, work = hmm.scratch(*shapes)

        def forward_backward(values: Weights, empty: Weights) -> float:
            found.jumps = np.zeros_like(own.jumps)
            return hmm.expect(values, empty, *shapes, own.jumps, _P_EMPTY, found.jumps, mass, work)

        if own.fertilities is None:
            found.likelihood = forward_backward(found.values, found.empty)
            return found
        words, first = sides[direction].ids[block.tokens[direction]], found.values.copy()
        found.likelihood = forward_backward(first, empty.copy())
        found.fertilities = np.empty((words.size, hmm.FERTILITIES), np.float32)
        hmm.weigh_by_fertility(
            found.values, first, *shapes, words, own.fertilities, found.fertilities, work
        )
        forward_backward(found.values, found.empty)
        return found

    def _count(self, block: Block, direction: int, found: _Expected) -> None:
        counted, sides = self.counted[direction], self.grid.bitext
        if not self.method.agrees:
            add_to(counted.entries, found.cells, found.values, 0.0)
        elif direction == REVERSE:
            add_to(counted.entries, found.cells, found.values, _LEAST_POSTERIOR)
        explained = sides[1 - direction].ids[block.tokens[1 - direction]]
        add_to(counted.empty, explained.view(np.uint32), found.empty, 0.0)
        if counted.jumps is not None and found.jumps is not None:
            counted.jumps += found.jumps
        if counted.fertilities is not None and found.fertilities is not None:
            words = sides[direction].ids[block.tokens[direction]]
            cells = (words[:, None] * hmm.FERTILITIES + np.arange(hmm.FERTILITIES)).astype(
                np.uint32
            )
            add_to(counted.fertilities.ravel(), cells.ravel(), found.fertilities.ravel(), 0.0)
        if counted.places is not None and found.places is not None:
            add_to(counted.places.words, found.places[0], found.values, 0.0)
            add_to(counted.places.empty, found.places[1], found.empty, 0.0)
