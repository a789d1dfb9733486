"""Lexical diversity, by measures that do not fall as a text gets longer. Too short is None."""

import numpy as np

from lexiscope.runtime.arrays import Counts, Ids, Positions
from lexiscope.runtime.kernels import kernel

HDD_SAMPLE = 42
MTLD_THRESHOLD = 0.72


@kernel
def _distances(ids: Ids, last_seen: Positions, base: int, distances: Positions) -> None:
    for i in range(ids.size):
        distances[i] = base + i - last_seen[ids[i]]
        last_seen[ids[i]] = base + i


class Recurrence:
    """For each token, how far back its type last occurred; further than the start if never."""

    def __init__(self, n_types: int) -> None:
        self._last_seen = np.full(n_types, -1, dtype=np.int64)
        self._tokens = 0  # positions run on from text to text, so the table is never cleared

    def distances(self, ids: Ids) -> Positions:
        distances = np.empty(ids.size, dtype=np.int64)
        _distances(np.ascontiguousarray(ids), self._last_seen, self._tokens, distances)
        self._tokens += ids.size
        return distances


@kernel
def _window_types(distances: Positions, window: int) -> int:
    total = 0
    for i in range(distances.size):  # count the windows in which token i is the first of its type
        earliest = max(i - min(distances[i], window) + 1, 0)
        total += max(min(i, distances.size - window) - earliest + 1, 0)
    return total


def mattr(distances: Positions, window: int) -> float | None:
    """The mean of types / tokens over every window of this many tokens.

    Covington and McFall (2010), "Cutting the Gordian knot: the moving-average type-token ratio".
    """
    if distances.size < window:
        return None
    return _window_types(distances, window) / (window * (distances.size - window + 1))


@kernel
def _factors(distances: Positions) -> float:
    factors, tokens, types = 0.0, 0, 0
    for i in range(distances.size):
        types += distances[i] > tokens
        tokens += 1
        if types <= MTLD_THRESHOLD * tokens:
            factors, tokens, types = factors + 1, 0, 0
    return factors + ((1 - types / tokens) / (1 - MTLD_THRESHOLD) if tokens else 0.0)


def mtld(forward: Positions, backward: Positions) -> float | None:
    """The mean number of tokens that it takes types / tokens to fall to 0.72, read both ways.

    What is left at the end counts as the share (1 - TTR) / (1 - 0.72) of such a run. McCarthy and
    Jarvis (2010), "MTLD, vocd-D, and HD-D".
    """
    factors = _factors(forward), _factors(backward)
    return (forward.size / factors[0] + forward.size / factors[1]) / 2 if all(factors) else None


def hdd(counts: Counts) -> float | None:
    """The expected types / tokens of 42 tokens drawn at random: Σ (1 - C(N-f, 42) / C(N, 42)) / 42.

    The sum is over types, of frequency f among N tokens. McCarthy and Jarvis (2007), "vocd: a
    theoretical and empirical evaluation".
    """
    if (total := counts.sum()) < HDD_SAMPLE:
        return None
    frequencies, types = np.unique(counts, return_counts=True)
    left = total - np.arange(HDD_SAMPLE)
    missed = np.maximum(1 - frequencies[:, None] / left, 0).prod(axis=1)
    return float((types * (1 - missed)).sum() / HDD_SAMPLE)


def yule_k(counts: Counts) -> float | None:
    """Yule's K = 10⁴ (Σ f² - N) / N²; higher is more repetitive.

    Yule (1944), "The Statistical Study of Literary Vocabulary".
    """
    total = float(counts.sum())
    return (
        float(1e4 * ((counts.astype(np.float64) ** 2).sum() - total) / total**2) if total else None
    )
