"""The weights under which a mixture of models makes some held-out events most likely."""

import numpy as np

from lexiscope.runtime.arrays import Floats, Integers

_MOST_ROUNDS, _TOLERANCE = 500, 1e-5


def mixture_weights(probabilities: Floats) -> Floats:
    """Weights λ for rows of probabilities, a row per model, by expectation maximisation.

        λᵢ ← mean over events of λᵢ pᵢ / Σⱼ λⱼ pⱼ

    Jelinek and Mercer (1980), "Interpolated estimation of Markov source parameters from sparse
    data". Events that no model can give are left out.

    >>> mixture_weights(np.array([[1.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]]))
    array([0.75, 0.25])
    """
    probabilities = probabilities[:, probabilities.any(axis=0)]
    weights = np.full(len(probabilities), 1 / len(probabilities))
    for _ in range(_MOST_ROUNDS if probabilities.size else 0):
        previous = weights
        weights = weights * (probabilities @ (1 / (weights @ probabilities)))
        weights /= weights.sum()
        if np.abs(weights - previous).max() < _TOLERANCE:
            break
    return weights


def chain_weights(estimates: Floats, groups: Integers, n_groups: int, base: float) -> Floats:
    """Weights λ[k, g] for a chain pₖ = λ[k, g] estimateₖ + (1 - λ[k, g]) pₖ₋₁, from p₀ = base.

    `estimates` and `groups` have a row per link and a column per event; the group 0 has no
    estimate, and its weight is 0. In each round of expectation maximisation, λ becomes the share
    of the events that reach the link which stop there, with half an event added to each side so
    that it is never 0 or 1.
    """
    weights = np.full((len(estimates), n_groups), 0.5)
    weights[:, 0] = 0
    for _ in range(_MOST_ROUNDS):
        previous, chain = weights.copy(), [np.full(estimates.shape[1], base)]
        own = [previous[k].take(groups[k]) for k in range(len(estimates))]
        for weight, estimate in zip(own, estimates, strict=True):
            chain.append(weight * estimate + (1 - weight) * chain[-1])
        reach = 1 / chain[-1]
        for k in reversed(range(len(estimates))):
            stopping = np.bincount(groups[k], reach * own[k] * estimates[k], n_groups)
            arriving = np.bincount(groups[k], reach * chain[k + 1], n_groups)
            weights[k, 1:] = ((stopping + 0.5) / (arriving + 1))[1:]
            reach *= 1 - own[k]
        if np.abs(weights - previous).max() < 100 * _TOLERANCE:
            break
    return weights
