"""An averaged perceptron that labels a sentence from left to right.

Collins (2002), "Discriminative training methods for hidden Markov models", with a margin and with
features dropped at random in training. A feature's weights, one for each label, are the run of one
flat array that starts at the feature's hash, so memory does not grow with the number of labels.
Training ends by rounding them to a byte each.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from lexiscope.learn.features import conjunction, feature, mixed
from lexiscope.runtime.arrays import Floats, Ids, Keys, Learned, Positions, Weights
from lexiscope.runtime.kernels import LANES, i64, inline, kernel, prefetch, sum_lanes
from lexiscope.runtime.notes import progress
from lexiscope.runtime.store import Part, Store

_MOST_BITS = 24
_MARGIN = 30.0
_LEAST_WEIGHT = 2.0
"""Of 127. Smaller ones are most of the weights, and decide next to nothing."""
_RATE, _LEAST_GRADIENT = 0.1, 0.01
_DROPPED_OF_256 = 50
_SENTENCES_AT_ONCE = 5000


def padded(n_labels: int) -> int:
    """The length of a feature's run: whole vector registers."""
    return -(-n_labels // LANES) * LANES


@inline
def is_kept(key: np.uint64, step: int) -> bool:
    """Whether a feature counts at a step of training. In use, which is step 0, all do."""
    return step == 0 or i64(mixed(key, np.uint64(step))) & 255 >= _DROPPED_OF_256


@inline
def find_rows(
    weights: Weights | Learned,
    run: int,
    templates: Positions,
    facts: Keys,
    step: int,
    rows: Positions,
) -> int:
    """Where the runs of the conjunctions that count at this step start; gives their number."""
    kept = 0
    for k in range(len(templates)):
        key = conjunction(templates, k, facts)
        rows[kept] = i64(key) & weights.size - run - 1
        prefetch(weights, rows[kept])
        kept += is_kept(key, step)
    return kept


@inline
def nudge(weights: Weights, timed: Floats, step: int, place: int, by: float) -> None:
    weights[place] += by
    timed[place] += by * step


@inline
def add_up(weights: Weights | Learned, rows: Positions, n_rows: int, scores: Weights) -> None:
    for lane in range(0, scores.size, LANES):
        sum_lanes(weights, rows, n_rows, lane, scores)


@inline
def _best(scores: Weights, n_labels: int, but: int) -> int:
    best, most = 0, -np.inf
    for label in range(n_labels):
        if scores[label] > most and label != but:
            best, most = label, scores[label]
    return best


@kernel
def _label(
    weights: Learned,
    n_labels: int,
    templates: Positions,
    attributes: Keys,
    bounds: Positions,
    rows: Positions,
    scores: Weights,
    labels: Ids,
) -> None:
    mask = weights.size - scores.shape[1] - 1
    for sentence in range(bounds.size - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for at in range(start, stop):
            for k in range(rows.size):
                rows[k] = i64(feature(templates, k, attributes, labels, at, start, stop)) & mask
                prefetch(weights, rows[k])
                prefetch(weights, rows[k] + n_labels - 1)
            own = scores[min(at, len(scores) - 1)]
            add_up(weights, rows, rows.size, own)
            labels[at] = _best(own, n_labels, -1)


def label(
    weights: Learned,
    n_labels: int,
    templates: Positions,
    attributes: Keys,
    bounds: Positions,
    scores: Weights | None = None,
) -> Ids:
    """The label of each token of the sentences between `bounds`. `scores`, with a padded row for
    each token, is filled if it is given."""
    labels, rows = np.zeros(len(attributes), dtype=np.int32), np.empty(len(templates), np.int64)
    scores = np.empty((1, padded(n_labels)), np.float32) if scores is None else scores
    _label(weights, n_labels, templates, attributes, bounds, rows, scores, labels)
    return labels


@inline
def _ascend(
    weights: Weights, timed: Floats, step: int, rows: Positions, scores: Weights, right: int
) -> None:
    """A step up the gradient of ln P(right), where P is the softmax of the scores."""
    most, total = scores[_best(scores, scores.size, -1)], 0.0
    for label in range(scores.size):
        scores[label] = np.exp(scores[label] - most)
        total += scores[label]
    for label in range(scores.size):
        gradient = (label == right) - scores[label] / total
        if abs(gradient) > _LEAST_GRADIENT:  # which keeps the weights sparse
            for row in rows:
                nudge(weights, timed, step, row + label, _RATE * gradient)


@kernel
def _learn(
    weights: Weights,
    timed: Floats,
    step: int,
    logistic: bool,
    n_labels: int,
    templates: Positions,
    attributes: Keys,
    gold: Ids,
    bounds: Positions,
    order: Positions,
    rows: Positions,
    scores: Weights,
    labels: Ids,
) -> int:
    mask = weights.size - scores.size - 1
    for sentence in order:
        start, stop = bounds[sentence], bounds[sentence + 1]
        for at in range(start, stop):
            step += 1
            kept = 0
            for k in range(rows.size):
                key = feature(templates, k, attributes, labels, at, start, stop)
                rows[kept] = i64(key) & mask
                prefetch(weights, rows[kept])
                prefetch(weights, rows[kept] + n_labels - 1)
                kept += is_kept(key, step)
            add_up(weights, rows, kept, scores)
            right = gold[at]
            rival = _best(scores, n_labels, right)
            # Later tokens see the guess, not the truth, as they will in use.
            labels[at] = right if right >= 0 and scores[right] > scores[rival] else rival
            if right >= 0 and logistic:
                _ascend(weights, timed, step, rows[:kept], scores[:n_labels], right)
            elif right >= 0 and right != rival and scores[right] < scores[rival] + _MARGIN:
                for k in range(kept):
                    nudge(weights, timed, step, rows[k] + right, 1)
                    nudge(weights, timed, step, rows[k] + rival, -1)
    return step


def learn(
    n_labels: int,
    templates: Positions,
    attributes: Keys,
    gold: Ids,
    bounds: Positions,
    epochs: int,
    seed: int,
    *,
    logistic: bool = False,
) -> Learned:
    """The mean of the weights over all steps. A gold label of -1 is not known, and teaches
    nothing. With `logistic` it is a maximum-entropy model, by stochastic gradient ascent."""
    weights, labels = zero_weights(gold.size, n_labels), np.zeros_like(gold)
    rows, scores = np.empty(len(templates), np.int64), np.empty(padded(n_labels), np.float32)
    data = logistic, n_labels, templates, attributes, gold, bounds

    def learn_some(timed: Floats, step: int, order: Positions) -> int:
        return _learn(weights, timed, step, *data, order, rows, scores, labels)

    return averaged(weights, learn_some, bounds.size - 1, epochs, seed)


def zero_weights(n_tokens: int, n_labels: int) -> Weights:
    bits = min(max(n_tokens.bit_length() + 6, 18), _MOST_BITS)
    return np.zeros((1 << bits) + padded(n_labels), dtype=np.float32)


def averaged(
    weights: Weights,
    learn_some: Callable[[Floats, int, Positions], int],
    n_sentences: int,
    epochs: int,
    seed: int,
) -> Learned:
    """Run a learner over shuffled sentences. It counts its steps, and adds each change to a weight,
    times its step, to a second array, from which the mean follows."""
    timed, rng, step = np.zeros(weights.size), np.random.default_rng(seed), 0
    with progress("Training", epochs * n_sentences) as advance:
        for _ in range(epochs):
            order = rng.permutation(n_sentences)
            for first in range(0, order.size, _SENTENCES_AT_ONCE):
                some = order[first : first + _SENTENCES_AT_ONCE]
                step = learn_some(timed, step, some)
                advance(some.size)
    timed /= max(step, 1)
    np.subtract(weights, timed, out=weights, casting="same_kind")
    weights *= 127 / np.maximum(np.maximum(weights.max(), -weights.min()), 1e-9)
    weights[np.abs(weights) < _LEAST_WEIGHT] = 0
    return np.rint(weights, out=weights).astype(np.int8)


def as_parts(weights: Learned) -> dict[str, Part]:
    """The weights that are not 0, each with its distance from the one before."""
    places = np.flatnonzero(weights)
    table = {"gap": np.diff(places, prepend=0).astype(np.uint32), "weight": weights[places]}
    return {"weights": pl.DataFrame(table), "size": np.array([weights.size])}


def stored_weights(stored: Store, n_labels: int) -> Learned:
    size, table = int(stored.array("size")[0]), stored.table("weights")
    places = np.cumsum(table["gap"].to_numpy(), dtype=np.int64)
    if not 0 < size - padded(n_labels) <= 1 << _MOST_BITS or places.max(initial=0) >= size:
        raise stored.damaged("its weights do not fit its tags")
    weights = np.zeros(size, dtype=np.int8)
    weights[places] = table["weight"].to_numpy()
    return weights
