"""The averaged perceptron over whole sentences, decoded by Viterbi: for labels that depend closely
on each other, as those of spans do. Collins (2002), with a margin for each wrong label.

Weights are laid out as in `perceptron`. The move from label a to b is one more feature, and the
label after the last stands for the edge of the sentence.
"""

from typing import NamedTuple

import numpy as np

from lexiscope.learn import perceptron
from lexiscope.learn.features import feature, mixed
from lexiscope.learn.perceptron import add_up, is_kept, nudge, padded
from lexiscope.runtime.arrays import Floats, Ids, Keys, Learned, Mask, Positions, Weights
from lexiscope.runtime.kernels import helper, i64, inline, kernel, prefetch

_MARGIN = 60.0


class _Work(NamedTuple):
    """What decoding one sentence needs. `allowed[a, b]` is whether b may follow a."""

    weights: Weights | Learned
    templates: Positions
    attributes: Keys
    allowed: Mask
    labels: Ids
    rows: Positions
    kept: Positions
    scores: Weights
    best: Weights
    back: Ids

    @classmethod
    def of(
        cls,
        weights: Weights | Learned,
        templates: Positions,
        attributes: Keys,
        allowed: Mask,
        bounds: Positions,
    ) -> "_Work":
        longest, n = int(np.diff(bounds).max(initial=0)) + 2, len(allowed)
        return cls(
            weights,
            templates,
            attributes,
            allowed,
            np.zeros(len(attributes), np.int32),
            np.empty((longest, len(templates)), np.int64),
            np.empty(longest, np.int64),
            np.empty(padded(n), np.float32),
            np.empty((longest, n), np.float32),
            np.zeros((longest, n), np.int32),
        )


@inline
def _moves_from(work: _Work, label: int) -> int:
    return (
        i64(mixed(np.uint64(label), np.uint64(1 << 40))) & work.weights.size - work.scores.size - 1
    )


@helper
def _decode(work: _Work, start: int, stop: int, gold: Ids, step: int) -> None:
    """Label a sentence. In training, which a `step` above 0 means, wrong labels get a head
    start."""
    weights, templates, attributes, allowed, labels, rows, kept, scores, best, back = work
    edge, mask = len(allowed) - 1, weights.size - scores.size - 1
    best[0, :] = -np.inf
    best[0, edge] = 0
    for i in range(1, stop - start + 2):
        best[i, :] = -np.inf
        for a in range(edge + 1):
            before, row = best[i - 1, a], _moves_from(work, a)
            for b in range(edge + 1):
                if allowed[a, b] and before + weights[row + b] > best[i, b]:
                    best[i, b], back[i, b] = before + weights[row + b], a
        at = start + i - 1
        if at == stop:
            break
        n = 0
        for k in range(len(templates)):
            key = feature(templates, k, attributes, labels, at, start, stop)
            rows[i, n] = i64(key) & mask
            prefetch(weights, rows[i, n])
            n += is_kept(key, step)
        kept[i] = n
        add_up(weights, rows[i], n, scores)
        if step > 0:
            scores[gold[at]] -= _MARGIN
        for b in range(edge):
            best[i, b] += scores[b]
        best[i, edge] = -np.inf
    label = edge
    for i in range(stop - start + 1, 1, -1):
        label = i64(back[i, label])
        labels[start + i - 2] = label


@kernel
def _label(work: _Work, bounds: Positions) -> None:
    for sentence in range(bounds.size - 1):
        _decode(work, bounds[sentence], bounds[sentence + 1], work.labels, i64(0))


def label(
    weights: Learned, templates: Positions, attributes: Keys, allowed: Mask, bounds: Positions
) -> Ids:
    work = _Work.of(weights, templates, attributes, allowed, bounds)
    _label(work, bounds)
    return work.labels


@inline
def _nudge(work: _Work, timed: Floats, step: int, up: int, down: int) -> None:
    weights: Weights = work.weights  # type: ignore[assignment]
    nudge(weights, timed, step, up, 1)
    nudge(weights, timed, step, down, -1)


@kernel
def _learn(
    work: _Work, gold: Ids, bounds: Positions, timed: Floats, step: int, order: Positions
) -> int:
    edge = len(work.allowed) - 1
    for sentence in order:
        start, stop, step = bounds[sentence], bounds[sentence + 1], step + 1
        _decode(work, start, stop, gold, step)
        right_before, guess_before = edge, edge
        for at in range(start, stop + 1):
            right, guess = (i64(gold[at]), i64(work.labels[at])) if at < stop else (edge, edge)
            moves = _moves_from(work, right_before) + right, _moves_from(work, guess_before) + guess
            _nudge(work, timed, step, moves[0], moves[1])
            for k in range(work.kept[at - start + 1] if right != guess else 0):
                row = work.rows[at - start + 1, k]
                _nudge(work, timed, step, row + right, row + guess)
            right_before, guess_before = right, guess
    return step


def learn(
    templates: Positions,
    attributes: Keys,
    allowed: Mask,
    gold: Ids,
    bounds: Positions,
    epochs: int,
    seed: int,
) -> Learned:
    weights = perceptron.zero_weights(gold.size, len(allowed))
    work = _Work.of(weights, templates, attributes, allowed, bounds)
    return perceptron.averaged(
        weights, lambda *some: _learn(work, gold, bounds, *some), bounds.size - 1, epochs, seed
    )
