"""The permutation test of a sum of scores, far out in its tail, without drawing permutations.

Skovgaard (1987), "Saddlepoint expansions for conditional distributions"; Davison and Hinkley
(1988), "Saddlepoint approximations in resampling methods".
"""

import math

import numpy as np

from lexiscope.runtime.arrays import Floats, Positions
from lexiscope.runtime.kernels import helper, inline, kernel
from lexiscope.runtime.threads import run_all

_ROWS_AT_ONCE = 500


@inline
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@helper
def _moments(scores: Floats, zeros: int, s: float, t: float, exact: bool) -> tuple[float, ...]:
    """K = Σ ln(1 + e^(s + t x)) if `exact`, with its two first and three second derivatives."""
    k = ks = kt = kss = kst = ktt = 0.0
    for i in range(scores.size + 1):
        x, times = (scores[i], 1) if i < scores.size else (0.0, zeros)
        exponent = s + t * x
        small = math.exp(-abs(exponent))
        inverse = 1 / (1 + small)
        chance = times * (inverse if exponent > 0 else small * inverse)
        variance = times * small * inverse**2
        if exact:
            k += times * (max(exponent, 0.0) + math.log1p(small))
        ks, kt = ks + chance, kt + chance * x
        kss, kst, ktt = kss + variance, kst + variance * x, ktt + variance * x * x
    return k, ks, kt, kss, kst, ktt


@helper
def _tail(scores: Floats, total: float, units: int, drawn: int, in_full: bool) -> float:
    """The signed chance that `drawn` of the units have a sum this far from its mean, on its
    side."""
    share, zeros, mean, square, largest = drawn / units, units - scores.size, 0.0, 0.0, 0.0
    for x in scores:
        mean, square, largest = mean + x, square + x * x, max(largest, x)
    spread = share * (1 - share) * (square - mean * mean / units)
    if spread <= 1e-12 * square:
        return 0.5
    z = (total - share * mean) / math.sqrt(spread * units / (units - 1))
    if not in_full or abs(z) < 0.5:
        return math.copysign(max(0.5 * math.erfc(abs(z) / math.sqrt(2)), 1e-300), z)
    s, t = math.log(share / (1 - share)), 0.0
    start = units * -math.log(1 - share) - s * drawn
    for _ in range(60):  # Newton's method, with no step that moves any unit's log odds far
        _, ks, kt, kss, kst, ktt = _moments(scores, zeros, s, t, False)
        determinant = kss * ktt - kst * kst
        if determinant <= 1e-12 * kss * ktt:
            break
        ds = ((drawn - ks) * ktt - (total - kt) * kst) / determinant
        dt = ((total - kt) * kss - (drawn - ks) * kst) / determinant
        gain = ds * (drawn - ks) + dt * (total - kt)
        damping = 1.0 if gain < 1 else min(1.0, 3 / max(abs(ds), abs(ds + dt * largest)))
        s, t = s + damping * ds, t + damping * dt
        if gain < 1e-3:
            break
    k, _, _, kss, kst, ktt = _moments(scores, zeros, s, t, True)
    drop = max(start - (k - s * drawn - t * total), 1e-9)
    w = math.sqrt(2 * drop)
    u = abs(t) * math.sqrt(max(kss * ktt - kst * kst, 1e-300) / (units * share * (1 - share)))
    chance = 0.5 * math.erfc((w + math.log(max(u, 1e-300) / w) / w) / math.sqrt(2))
    # At the very end of the range the expansion fails, and Chernoff's bound is nearly exact.
    return math.copysign(max(min(chance, math.exp(-drop)), 1e-300), z)


@kernel
def _test(
    offsets: Positions,
    scores: Floats,
    in_full: np.ndarray,
    units: int,
    drawn: int,
    first: int,
    tails: Floats,
) -> None:
    for row in range(first, first + tails.size):
        start, middle, stop = offsets[2 * row], offsets[2 * row + 1], offsets[2 * row + 2]
        total = 0.0
        for x in scores[start:middle]:
            total += x
        tail = _tail(scores[start:stop], total, units, drawn, in_full[row])
        # No less than the chance that just these units with a score are the ones drawn.
        least = _log_choose(units - (stop - start), drawn - (middle - start)) - _log_choose(
            units, drawn
        )
        tails[row - first] = math.copysign(max(abs(tail), math.exp(least)), tail)


def permutation_tails(
    offsets: Positions, scores: Floats, in_full: np.ndarray, units: int, drawn: int
) -> Floats:
    """For each item, the one-sided p of its scores' sum in the drawn units; negative if it is low.

    Item k's scores above 0 are from `offsets[2k]` for the drawn units, and from `offsets[2k + 1]`
    for the others. Those not marked `in_full` get the normal approximation.
    """
    tails = np.empty(in_full.size)

    def test(first: int) -> None:
        _test(offsets, scores, in_full, units, drawn, first, tails[first : first + _ROWS_AT_ONCE])

    run_all(test, range(0, tails.size, _ROWS_AT_ONCE), "Testing")
    return tails
