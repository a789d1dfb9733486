"""Adjusted counts r*: how often something seen r times is to be expected in as much text again.

Each function takes a frequency spectrum: `spectrum[r]` is Nᵣ, the number of types seen r times.
"""

import numpy as np

from lexiscope.runtime.arrays import Counts, Floats

_KATZ_RELIABLE = 5


def turing(spectrum: Counts) -> Floats:
    """r* = (r + 1) Nᵣ₊₁ / Nᵣ for each r from 1; NaN at 0 and where Nᵣ is 0.

    Good (1953), "The population frequencies of species and the estimation of population
    parameters".

    >>> turing(np.array([0, 2018046, 449721, 188933]))[1:3].round(3)
    array([0.446, 1.26 ])
    """
    r = np.arange(spectrum.size)
    following = (r + 1.0) * np.append(spectrum[1:], 0)
    return np.divide(
        following, spectrum, out=np.full(r.size, np.nan), where=(spectrum > 0) & (r > 0)
    )


def simple_good_turing(spectrum: Counts) -> Floats | None:
    """r* for each r by Simple Good-Turing, or None if the spectrum does not fall fast enough.

    A line ln Z = a + b ln r is fitted to Zᵣ = 2 Nᵣ / (next r - previous r). Turing's estimates
    are used until one is within 1.96 standard deviations of the line's, r (1 + 1/r)^(b+1), and the
    line's from then on. All are scaled to leave N₁ / N to the unseen. Gale and Sampson (1995),
    "Good-Turing frequency estimation without tears".
    """
    seen = np.flatnonzero(spectrum[1:]) + 1
    if seen.size < 2:
        return None
    types = spectrum[seen].astype(np.float64)
    previous = np.append(0, seen[:-1])
    following = np.append(seen[1:], 2 * seen[-1] - previous[-1])
    slope = np.polyfit(np.log(seen), np.log(2 * types / (following - previous)), 1)[0]
    if slope >= -1:
        return None
    r = np.arange(1, spectrum.size)
    estimates = np.append(0, r * (1 + 1 / r) ** (slope + 1))
    for count in range(1, spectrum.size - 1):
        here, above = float(spectrum[count]), float(spectrum[count + 1])
        if not here or not above:
            break
        raw = (count + 1) * above / here
        if (
            abs(raw - estimates[count])
            <= 1.96 * (count + 1) * np.sqrt(above * (1 + above / here)) / here
        ):
            break
        estimates[count] = raw
    return estimates * ((types * seen).sum() - spectrum[1]) / (types * estimates[seen]).sum()


def katz(spectrum: Counts) -> Floats | None:
    """Katz's r* = r (r*ᵀ/r - A) / (1 - A) for r up to k = 5, with A = (k + 1) Nₖ₊₁ / N₁.

    r*ᵀ is Turing's estimate; the last entry is for k + 1, and undiscounted like all above it. k
    is lowered until every r* is in (0, r], and if none will do this gives None. Katz (1987),
    "Estimation of probabilities from sparse data for the language model component of a speech
    recognizer".
    """
    for k in range(min(_KATZ_RELIABLE, spectrum.size - 2), 1, -1):
        if not spectrum[1 : k + 2].all():
            continue
        r, common = np.arange(1, k + 1), (k + 1) * spectrum[k + 1] / spectrum[1]
        if common < 1:
            ratios = (turing(spectrum[: k + 2])[r] / r - common) / (1 - common)
            if ((ratios > 0) & (ratios <= 1)).all():
                return np.concatenate([[0], r * ratios, [k + 1]])
    return None


def absolute_discount(spectrum: Counts) -> float | None:
    """D = N₁ / (N₁ + 2 N₂), or None unless both are above 0.

    Ney, Essen and Kneser (1994), "On structuring probabilistic dependences in stochastic language
    modelling".
    """
    if spectrum.size < 3 or not spectrum[1:3].all():
        return None
    return float(spectrum[1] / (spectrum[1] + 2 * spectrum[2]))


def three_discounts(spectrum: Counts) -> Floats | None:
    """Dₖ = k - (k + 1) Y Nₖ₊₁ / Nₖ for k = 1, 2 and 3 or more, with Y = N₁ / (N₁ + 2 N₂).

    None if one is undefined or not above 0. Chen and Goodman (1998), "An empirical study of
    smoothing techniques for language modeling", equation 26.
    """
    n = np.append(spectrum[:5], np.zeros(5))[:5]
    if not n[1:4].all():
        return None
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return discounts if (discounts > 0).all() else None
