"""The permutation test of a sum of scores, far out in its tail, without drawing permutations.

Skovgaard (1987), "Saddlepoint expansions for conditional distributions"; Davison and Hinkley
(1988), "Saddlepoint approximations in resampling methods".
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr

from lexiscope.runtime.arrays import Counts, Floats, Mask, Positions
from lexiscope.runtime.kernels import helper, kernel
from lexiscope.runtime.threads import run_all

_ROWS_AT_ONCE = 500


class Scores(NamedTuple):
    """Each item's scores in some units. A score is 0 or more."""

    units: int
    above_zero: Counts
    sums: Floats
    squares: Floats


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
def _tail(scores: Floats, total: float, units: int, drawn: int) -> float:
    """The chance that `drawn` of the units have a sum this far from its mean, on its side."""
    share, zeros, largest = drawn / units, units - scores.size, 0.0
    for x in scores:
        largest = max(largest, x)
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
    return min(chance, math.exp(-drop))


@kernel
def _tails(
    offsets: Positions, scores: Floats, totals: Floats, units: int, drawn: int, tails: Floats
) -> None:
    for k in range(tails.size):
        tails[k] = _tail(scores[offsets[k] : offsets[k + 1]], totals[k], units, drawn)


def permutation_tails(
    drawn: Scores,
    others: Scores,
    in_full: Mask,
    scores_of: Callable[[Positions], tuple[Positions, Floats]],
) -> Floats:
    """For each item, the one-sided p of its scores' sum in the drawn units; negative if it is low.

    Those not marked `in_full` get the normal approximation. For the others, `scores_of` gives the
    scores above 0 in all the units: the offsets of each item's, and their values.
    """
    units, above_zero = drawn.units + others.units, drawn.above_zero + others.above_zero
    sums, squares = drawn.sums + others.sums, drawn.squares + others.squares
    share = drawn.units / units
    spread = share * (1 - share) * (squares - sums * sums / units)
    variance = np.where(spread > 1e-12 * squares, spread * units / (units - 1), np.inf)
    z = (drawn.sums - share * sums) / np.sqrt(variance)
    tails, rows = ndtr(-np.abs(z)), np.flatnonzero(in_full & (np.abs(z) >= 0.5))
    (offsets, scores), totals, exact = scores_of(rows), drawn.sums[rows], np.empty(rows.size)

    def test(first: int) -> None:
        own = totals[first:], units, drawn.units, exact[first : first + _ROWS_AT_ONCE]
        _tails(offsets[first:], scores, *own)

    run_all(test, range(0, rows.size, _ROWS_AT_ONCE), "Testing")
    tails[rows] = exact
    # No less than the chance that just these units with a score are the ones drawn.
    log_factorial = gammaln(np.arange(units + 1) + 1)
    n = np.append(units - above_zero, units)
    k = np.append(drawn.units - drawn.above_zero, drawn.units)
    ways = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
    least = np.maximum(np.exp(ways[:-1] - ways[-1]), 1e-300)
    return np.where(z < 0, -1, 1) * np.maximum(tails, least)
