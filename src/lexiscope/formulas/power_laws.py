"""Fitting the laws of Zipf, Mandelbrot and Heaps."""

from dataclasses import dataclass

import numpy as np

from lexiscope.runtime.arrays import Counts, Floats


@dataclass(frozen=True)
class RankLaw:
    """count(r) = constant / (r + shift) ^ exponent. Zipf's law has no shift."""

    exponent: float
    shift: float
    constant: float
    ranks: int
    """How many ranks were fitted."""
    log_likelihood: float
    """Of the tokens of those ranks, in natural logs."""
    aic: float
    ks_distance: float
    """The largest gap between the observed and the fitted cumulative shares of the tokens."""
    r_squared: float | None
    """The share of the variance of log count that the law explains."""

    def predict(self, ranks: Floats | Counts) -> Floats:
        return self.constant / (ranks + self.shift) ** self.exponent


def fit_ranks(counts: Counts, *, shifted: bool) -> RankLaw:
    """The law under which these counts, in falling order, are most likely.

    Each token is a draw of a rank from 1 to V, with P(r) = (r + b)^-a / Σₖ (k + b)^-a. This
    maximises Σᵣ count(r) ln P(r) over a, and over b too if `shifted` (Mandelbrot, 1953, "An
    informational theory of the statistical structure of language"); otherwise b = 0 (Zipf, 1949).
    """
    from scipy.optimize import minimize

    ranks = np.arange(1.0, counts.size + 1)
    total = float(counts.sum())
    shares = counts / total

    def log_shares(exponent: float, shift: float) -> Floats:
        weights = -exponent * np.log((ranks + shift) / (1 + shift))
        return weights - np.log(np.exp(weights).sum())

    # The shift is searched as ln(1 + b), on which the likelihood is far better conditioned.
    def cost(point: Floats) -> tuple[float, Floats]:
        exponent, shift = point[0], np.expm1(point[1])
        fitted = log_shares(exponent, shift)
        surplus = shares - np.exp(fitted)
        by_exponent = (surplus * np.log(ranks + shift)).sum()
        by_shift = exponent * (1 + shift) * (surplus / (ranks + shift)).sum()
        return float(-(shares * fitted).sum()), np.array([by_exponent, by_shift])

    bounds = [(0.0, 20.0), (-4.0, 12.0) if shifted else (0.0, 0.0)]
    precision = {"ftol": 1e-15, "gtol": 1e-10}
    best = minimize(cost, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=bounds, options=precision)
    exponent, shift = float(best.x[0]), float(np.expm1(best.x[1]))
    fitted = log_shares(exponent, shift)
    log_likelihood = float((counts * fitted).sum())
    return RankLaw(
        exponent=exponent,
        shift=shift,
        constant=float(total * np.exp(fitted[0]) * (1 + shift) ** exponent),
        ranks=counts.size,
        log_likelihood=log_likelihood,
        aic=2 * (1 + shifted) - 2 * log_likelihood,
        ks_distance=float(np.abs(np.cumsum(shares - np.exp(fitted))).max()),
        r_squared=_r_squared(np.log(shares), fitted),
    )


@dataclass(frozen=True)
class GrowthLaw:
    """types = constant * words ^ exponent."""

    constant: float
    exponent: float
    r_squared: float | None

    def predict(self, words: Floats | Counts) -> Floats:
        return self.constant * np.asarray(words, dtype=np.float64) ** self.exponent


def fit_growth(words: Counts, types: Counts) -> GrowthLaw:
    """Heaps's law V = K N^β, by least squares of ln V on ln N.

    Heaps (1978), "Information Retrieval: Computational and Theoretical Aspects".

    >>> law = fit_growth(np.array([100, 400, 2500]), np.array([30, 60, 150]))
    >>> round(law.constant, 6), round(law.exponent, 6)
    (3.0, 0.5)
    """
    x, y = np.log(words), np.log(types)
    slope, intercept = np.polyfit(x, y, 1)
    return GrowthLaw(float(np.exp(intercept)), float(slope), _r_squared(y, intercept + slope * x))


def _r_squared(observed: Floats, fitted: Floats) -> float | None:
    if np.ptp(observed) == 0:
        return None
    return float(1 - ((observed - fitted) ** 2).mean() / observed.var())
