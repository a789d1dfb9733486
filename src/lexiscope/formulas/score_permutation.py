"""The permutation test of negative binomial residuals, far out in its tail, without drawing any.

A document of n words with a count v has the residual (v − r n) / √(n (1 + α r n)), where r is the
item's rate and α its overdispersion in all the documents. The residual is linear in v, so its mean
is 0 at any length, whether or not the counts are negative binomial; the model only weights them.

The tail is a double saddlepoint approximation: Skovgaard (1987), "Saddlepoint expansions for
conditional distributions"; Davison and Hinkley (1988), "Saddlepoint approximations in resampling
methods".
"""

import math
from typing import NamedTuple

import numpy as np

from lexiscope.formulas.dispersion import PartCounts
from lexiscope.runtime.arrays import Counts, Floats, Positions
from lexiscope.runtime.kernels import helper, kernel
from lexiscope.runtime.threads import run_all

_ROWS_AT_ONCE = 500
_BINS_PER_DOUBLING = 3
_NORMAL_UP_TO = 0.5
"""Within this many standard deviations the tail is normal; the saddlepoint is singular at 0."""


class Permuted(NamedTuple):
    """For each item, the result of the test."""

    overdispersion: Floats
    z: Floats
    """The sum of the target's residuals, over its standard deviation among the permutations."""
    tail: Floats
    """The share of the permutations with a sum so far out, on that side."""


class _Side(NamedTuple):
    """A side's counts. Documents without an item are taken together, in bins of about one length,
    so that the work grows with the counts above 0 and not with the documents."""

    offsets: Positions
    parts: Positions
    counts: Counts
    lengths: Floats
    bins: Positions
    bin_documents: Floats
    bin_words: Floats

    @classmethod
    def of(cls, table: PartCounts, sizes: Counts) -> "_Side":
        steps = (_BINS_PER_DOUBLING * np.log2(np.maximum(sizes, 1))).astype(np.int64)
        bins = (np.cumsum(np.bincount(steps) > 0) - 1).take(steps)
        return cls(
            table.offsets,
            table.parts.astype(np.int64),
            table.counts,
            sizes.astype(float),
            bins,
            np.bincount(bins, sizes > 0).astype(float),
            np.bincount(bins, sizes).astype(float),
        )


@helper
def _gather(side: _Side, row: int, counts: Floats, lengths: Floats, times: Floats, at: int) -> int:
    """From `at` on, list each count above 0 and each bin's zeros, with the (mean) length and the
    number of such documents. Gives the list's end."""
    first, n_cells = side.offsets[row], side.offsets[row + 1] - side.offsets[row]
    zeros = end = at + n_cells
    for k in range(side.bin_words.size):
        lengths[zeros + k], times[zeros + k] = side.bin_words[k], side.bin_documents[k]
    for k in range(n_cells):
        part = side.parts[first + k]
        counts[at + k], lengths[at + k] = side.counts[first + k], side.lengths[part]
        times[at + k] = 1
        lengths[zeros + side.bins[part]] -= side.lengths[part]
        times[zeros + side.bins[part]] -= 1
    for k in range(zeros, zeros + side.bin_words.size):
        if times[k] > 0:
            counts[end], lengths[end], times[end] = 0, lengths[k] / times[k], times[k]
            end += 1
    return end


@helper
def _residuals(counts: Floats, lengths: Floats, times: Floats, residuals: Floats) -> float:
    """Fill in the residuals, and give α: by the method of moments, (X² − (d − 1)) / Σ v for
    Pearson's X² over d documents. The r in the numerator makes the residuals total 0."""
    total = words = documents = squares = 0.0
    for i in range(counts.size):
        total, squares = total + counts[i], squares + counts[i] ** 2 / lengths[i]
        words, documents = words + times[i] * lengths[i], documents + times[i]
    rate = total / words
    overdispersion = max((squares / rate - total - (documents - 1)) / total, 0.0)
    weighted_total = weighted_words = 0.0
    for i in range(counts.size):
        residuals[i] = 1 / math.sqrt(lengths[i] * (1 + overdispersion * rate * lengths[i]))
        weighted_total += residuals[i] * counts[i]
        weighted_words += residuals[i] * lengths[i] * times[i]
    for i in range(counts.size):
        excess = counts[i] - weighted_total / weighted_words * lengths[i]
        residuals[i] *= excess if abs(excess) > 1e-9 * counts[i] else 0.0  # not rounding errors
    return overdispersion


@helper
def _moments(scores: Floats, times: Floats, s: float, t: float, exact: bool) -> tuple[float, ...]:
    """K = Σ ln(1 + e^(s + t x)) if `exact`, with its two first and three second derivatives."""
    k = ks = kt = kss = kst = ktt = 0.0
    for i in range(scores.size):
        x = scores[i]
        exponent = s + t * x
        small = math.exp(-abs(exponent))
        inverse = 1 / (1 + small)
        chance = times[i] * (inverse if exponent > 0 else small * inverse)
        variance = times[i] * small * inverse**2
        if exact:
            k += times[i] * (max(exponent, 0.0) + math.log1p(small))
        ks, kt = ks + chance, kt + chance * x
        kss, kst, ktt = kss + variance, kst + variance * x, ktt + variance * x * x
    return k, ks, kt, kss, kst, ktt


@helper
def _tail(
    scores: Floats, times: Floats, total: float, z: float, units: float, drawn: float
) -> float:
    """The chance that `drawn` of the units have a sum this far from its mean of 0, on its side."""
    share, smallest, largest = drawn / units, 0.0, 0.0
    for x in scores:
        smallest, largest = min(smallest, x), max(largest, x)
    s, t = math.log(share / (1 - share)), z * z / total  # exact if the sum is normal
    t *= min(1.0, 3 / max(t * smallest, t * largest))
    start = units * -math.log(1 - share) - s * drawn
    for _ in range(60):  # Newton's method, with no step that moves any unit's log odds far
        _, ks, kt, kss, kst, ktt = _moments(scores, times, s, t, False)
        determinant = kss * ktt - kst * kst
        if determinant <= 1e-12 * kss * ktt:
            break
        ds = ((drawn - ks) * ktt - (total - kt) * kst) / determinant
        dt = ((total - kt) * kss - (drawn - ks) * kst) / determinant
        gain = ds * (drawn - ks) + dt * (total - kt)
        longest = max(abs(ds + dt * smallest), abs(ds + dt * largest))
        damping = 1.0 if gain < 1 else min(1.0, 3 / longest)
        s, t = s + damping * ds, t + damping * dt
        if gain < 0.02:
            break
    k, _, _, kss, kst, ktt = _moments(scores, times, s, t, True)
    drop = max(start - (k - s * drawn - t * total), 1e-9)
    w = math.sqrt(2 * drop)
    u = abs(t) * math.sqrt(max(kss * ktt - kst * kst, 1e-300) / (units * share * (1 - share)))
    chance = 0.5 * math.erfc((w + math.log(max(u, 1e-300) / w) / w) / math.sqrt(2))
    # At the very end of the range the expansion fails, and Chernoff's bound is nearly exact.
    return min(chance, math.exp(-drop))


@kernel
def _test_rows(
    target: _Side, reference: _Side, first: int, last: int, space: Floats, found: Permuted
) -> None:
    counts, lengths, times, residuals = space[0], space[1], space[2], space[3]
    for row in range(first, last):
        middle = _gather(target, row, counts, lengths, times, np.int64(0))
        end = _gather(reference, row, counts, lengths, times, middle)
        found.overdispersion[row] = _residuals(counts[:end], lengths, times, residuals)
        total = squares = drawn = units = 0.0
        for i in range(end):
            units, squares = units + times[i], squares + times[i] * residuals[i] ** 2
            if i < middle:
                drawn, total = units, total + times[i] * residuals[i]
        variance = drawn * (units - drawn) / units * squares / (units - 1)
        found.z[row] = z = total / math.sqrt(variance) if variance > 0 else 0.0
        if abs(z) < _NORMAL_UP_TO:
            found.tail[row] = 0.5 * math.erfc(abs(z) / math.sqrt(2))
        else:
            found.tail[row] = _tail(residuals[:end], times, total, z, units, drawn)


def permutation_test(
    target: PartCounts, target_sizes: Counts, reference: PartCounts, reference_sizes: Counts
) -> Permuted:
    """Test each row of two tables of items by documents. Documents of size 0 are left out."""
    sides = _Side.of(target, target_sizes), _Side.of(reference, reference_sizes)
    n_rows = target.offsets.size - 1
    widest = sum(np.diff(side.offsets).max(initial=0) + side.bin_words.size for side in sides)
    found = Permuted(np.empty(n_rows), np.empty(n_rows), np.empty(n_rows))

    def test(first: int) -> None:
        _test_rows(*sides, first, min(first + _ROWS_AT_ONCE, n_rows), np.empty((4, widest)), found)

    run_all(test, range(0, n_rows, _ROWS_AT_ONCE), "Testing")
    return found
