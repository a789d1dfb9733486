"""Samples described, standardised, and set beside the normal and lognormal distributions."""

from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from lexiscope.formulas.descriptive import summary, z_scores
from lexiscope.formulas.explanation import Explanation
from lexiscope.runtime.notes import log
from lexiscope.stats.result import Figure, Result, check_options, grid, require_variation
from lexiscope.stats.sources import Data, Sample


def samples_figure(samples: list[Sample], title: str) -> Figure:
    parts = [pl.DataFrame({"group": name, "value": values}) for name, values in samples]
    return Figure("samples", pl.concat(parts), title)


def summaries(samples: list[Sample]) -> list[list[str]]:
    cells = [
        (x.size, x.mean(), x.std(ddof=1) if x.size > 1 else 0, np.median(x)) for _, x in samples
    ]
    return grid("", [name for name, _ in samples], ["n", "mean", "sd", "median"], cells)


def describe(data: Any, *, level: float = 0.95, **source: Any) -> Result:
    """For each column or group: `n`, `mean` with its interval from `low` to `high`, `median`,
    `mode`, the sample `variance` and `sd`, `minimum`, the quartiles `q1` and `q3`, `maximum`, and
    `skew` and `kurtosis` as spreadsheets reckon them."""
    check_options(level)
    given = Data.of(data, **source)
    samples, rows, steps = given.samples(1, each=1), [], Explanation("Descriptive statistics")
    for name, x in samples:
        found, n, varies = summary(x), x.size, np.ptp(x) > 0
        mean = x.mean()
        reach = stats.t.ppf((1 + level) / 2, n - 1) * x.std(ddof=1) / n**0.5 if n > 1 else np.nan
        shape = {
            "skew": stats.skew(x - mean, bias=False) if varies and n > 2 else None,
            "kurtosis": stats.kurtosis(x - mean, bias=False) if varies and n > 3 else None,
        }
        quartiles = dict(zip(("q1", "q3"), np.quantile(x, [0.25, 0.75]), strict=True))
        centre = {"name": name, "n": n, "mean": mean, "low": mean - reach, "high": mean + reach}
        rows.append({**centre, **found, **quartiles, **shape})
        steps.step(f"mean of {name}", "{Σx} / {n}", mean, Σx=x.sum(), n=n)
        if n > 1:
            steps.step("variance", "{Σ(x − mean)²} / ({n} − 1)", x.var(ddof=1), x.var() * n, n)
            steps.step("sd", "√{variance}", x.std(ddof=1), variance=x.var(ddof=1))
    return Result.of(rows, steps, samples_figure(samples, given.title()))


def z(data: Any, **source: Any) -> Result:
    """Each `value` with its `z` in its own column or group, its `percentile` there (the share below
    it and half of those equal), and the `normal_percentile` of its z."""
    given, parts, steps = Data.of(data, **source), [], Explanation("Standard scores")
    samples = given.samples(1)
    for name, x in samples:
        require_variation(name, x)
        scores = z_scores(x)
        shares = {
            "percentile": 100 * (stats.rankdata(x) - 0.5) / x.size,
            "normal_percentile": 100 * stats.norm.cdf(scores),
        }
        parts.append(pl.DataFrame({"name": name, "value": x, "z": scores, **shares}))
        steps.step(
            f"first z of {name}", "({x} − {mean}) / {sd}", scores[0], x[0], x.mean(), x.std(ddof=1)
        )
    return Result(pl.concat(parts), steps, samples_figure(samples, given.title()))


def fit(data: Any, **source: Any) -> Result:
    """The normal and the lognormal distribution that fit one column best, the better first.

    Returns:
        `distribution`; `mu` and `sigma`, of the values or of their logarithms; `log_likelihood` and
        `aic`; and Shapiro and Wilk's `statistic` and `p_value`, which is small if it does not fit.
    """
    ((name, x),) = Data.of(data, **source).samples(1, 1, each=3)
    require_variation(name, x)
    if x.min() <= 0:
        log.warning("No lognormal fit: %s has values that are not above 0.", name)
    if x.size > 5000:
        log.info("Shapiro and Wilk's test is of 5,000 values, drawn at random.")
    rows, steps = [], Explanation(f"Fitting {name} by maximum likelihood")
    heights, edges = np.histogram(x, min(max(int(x.size**0.5), 5), 50), density=True)
    parts = [pl.DataFrame({"series": "", "x": edges[:-1], "x2": edges[1:], "y": heights})]
    for kind, own in (("normal", x), *([("lognormal", np.log(x))] if x.min() > 0 else [])):
        mu, sigma = own.mean(), own.std()
        curve = stats.norm(mu, sigma) if own is x else stats.lognorm(sigma, scale=np.exp(mu))
        likelihood, places = curve.logpdf(x).sum(), np.linspace(edges[0], edges[-1], 200)
        test = stats.shapiro(z_scores(np.random.default_rng(0).permutation(own)[:5000]))
        measures = {
            "log_likelihood": likelihood,
            "aic": 4 - 2 * likelihood,
            "statistic": test[0],
            "p_value": test[1],
        }
        rows.append({"distribution": kind, "n": x.size, "mu": mu, "sigma": sigma, **measures})
        steps.step(f"AIC of the {kind}", "2 × 2 − 2 × {ln L}", measures["aic"], likelihood)
        parts.append(pl.DataFrame({"series": kind, "x": places, "y": curve.pdf(places)}))
    figure = Figure("histogram", pl.concat(parts, how="diagonal"), name, "Density")
    return Result.of(sorted(rows, key=lambda row: row["aic"]), steps, figure)
