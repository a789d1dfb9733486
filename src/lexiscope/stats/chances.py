"""Binomial and normal probabilities, and the odds between two hypotheses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import special, stats

from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.formulas.explanation import Explanation
from lexiscope.stats.result import Figure, Result, check_finite, check_options, grid, row_of_test
from lexiscope.stats.sources import Data

_MOST_TRIALS = 10**15


def _check_trials(successes: int, trials: int, *chances: float) -> None:
    if not 0 <= successes <= trials <= _MOST_TRIALS or trials < 1 or successes % 1 or trials % 1:
        raise ParameterError(
            f"give whole numbers, with the successes among the trials; got {successes} of {trials}"
        )
    if not all(0 <= p <= 1 for p in chances):
        raise ParameterError("a probability is from 0 to 1, such as 0.5")


def binomial(
    successes: int,
    trials: int,
    *,
    p: float = 0.5,
    alternative: str = "two-sided",
    level: float = 0.95,
) -> Result:
    """The exact binomial test, with Clopper and Pearson's interval and Cohen's h; and the
    probability of `exactly`, `at_most` and `at_least` so many successes.

    >>> binomial(2, 3)["exactly"]
    0.375
    """
    check_options(level, alternative)
    _check_trials(successes, trials, p)
    k, n, law = int(successes), int(trials), stats.binom(trials, p)
    share, (low, high) = k / n, stats.binomtest(k, n).proportion_ci(level)
    p_value, exactly = stats.binomtest(k, n, p, alternative).pvalue, float(f"{law.pmf(k):.14g}")
    h = 2 * (np.arcsin(np.sqrt([share, low, high])) - np.arcsin(p**0.5))
    row = row_of_test(
        "Binomial", n, float(k), None, p_value, ("Cohen's h", *h), ("share", share, low, high)
    )
    steps = Explanation(f"{k:,} successes in {n:,} trials")
    steps.step("P(exactly)", "C({n}, {k}) × {p}^{k} × (1 − {p})^({n} − {k})", exactly, n, k, p)
    steps.step("expected", "{n} × {p}", n * p, n=n, p=p)
    which = {"less": "this many or fewer", "greater": "this many or more"}.get(
        alternative, "every outcome that is no likelier"
    )
    steps.step("p", f"the sum of P over {which}", p_value)
    ends = min(law.ppf(1e-4), k), max(law.ppf(1 - 1e-4), k)
    shown = np.unique(np.linspace(*ends, 150).round())
    tail = {"less": shown <= k, "greater": shown >= k}.get(
        alternative, law.pmf(shown) <= exactly * (1 + 1e-7)
    )
    bars = pl.DataFrame({"x": shown, "y": law.pmf(shown), "tail": tail})
    row |= {"exactly": exactly, "at_most": law.cdf(k), "at_least": law.sf(k - 1)}
    return Result.of([row], steps, Figure("tails", bars, "Successes", "Probability", k))


def normal(
    value: float | None = None,
    *,
    mean: float = 0,
    sd: float = 1,
    percentile: float | None = None,
    up_to: float | None = None,
) -> Result:
    """Where a `value` lies in a normal distribution, or the value at a `percentile`: its `z`, the
    shares `below` and `above`, and as `p_value` that of both tails. With `up_to`, the share
    `between`."""
    check_finite(value=value, mean=mean, sd=sd, up_to=up_to)
    require_at_least(1e-150, sd=sd)
    is_in_range = percentile is None or 0 < percentile < 100
    if (value is None) == (percentile is None) or not is_in_range:
        raise ParameterError("give either a value, or a percentile between 0 and 100")
    law = stats.norm(mean, sd)
    x = float(law.ppf((percentile or 0) / 100) if value is None else value)
    z, steps = (x - mean) / sd, Explanation("The normal distribution")
    steps.step("z", "({x} − {mean}) / {sd}", z, x=x, mean=mean, sd=sd)
    steps.step("percentile", "100 × Φ({z})", 100 * law.cdf(x), z=z)
    row = {
        "value": x,
        "z": z,
        "percentile": 100 * law.cdf(x),
        "below": law.cdf(x),
        "above": law.sf(x),
    }
    row |= {"statistic": z, "p_value": 2 * stats.norm.sf(abs(z))}
    low, high = sorted((x, -np.inf if up_to is None else up_to))
    row |= {} if up_to is None else {"between": law.cdf(high) - law.cdf(low)}
    shown = np.linspace(mean - 4 * sd, mean + 4 * sd, 240)
    curve = pl.DataFrame(
        {"x": shown, "y": law.pdf(shown), "tail": (low <= shown) & (shown <= high)}
    )
    return Result.of([row], steps, Figure("tails", curve, "Value", "Density"))


def likelihood_ratio(
    data: Any = None,
    *,
    successes: int | None = None,
    trials: int | None = None,
    p: Sequence[float] = (),
    prior: float = 0.5,
    **source: Any,
) -> Result:
    """How much better the first of two hypotheses explains some counts than the second.

    Args:
        data: A row for each outcome: its count, and its probability under each hypothesis.
        successes: Or so many in some `trials`, with the two values of `p`.
        prior: The first hypothesis's probability beforehand.

    Returns:
        Each one's `log2_likelihood`; the `ratio` and `log2_ratio`; twice its natural logarithm as
        `statistic`; and the first one's `posterior`.
    """
    if not 0 < prior < 1:
        raise ParameterError(f"prior must be between 0 and 1, got {prior}")
    if data is None and successes is not None and trials is not None and len(p) == 2:
        _check_trials(successes, trials, *p)
        names = ["success", "failure"]
        cells = np.array([[successes, *p], [trials - successes, 1 - p[0], 1 - p[1]]])
    elif data is not None and successes is None and trials is None and not p:
        names, _, cells = Data.of(data, **source).counts()
    else:
        raise ParameterError("give either a table, or successes, trials and two values of p")
    if cells.shape[1] != 3 or not np.allclose(cells[:, 1:].sum(axis=0), 1, atol=0.01):
        raise InputError(
            "the table needs a column of counts, then two of probabilities that each add up to 1"
        )
    counts = cells[:, 0]
    if (counts % 1).any() or not 0 < counts.sum() <= _MOST_TRIALS:
        raise InputError("the first column needs counts, not shares, and not all of them 0")
    sums = special.xlogy(counts[:, None], cells[:, 1:]).sum(axis=0)
    if np.isinf(sums).all():
        raise InputError("both hypotheses give probability 0 to something that happened")
    orders = special.gammaln(counts.sum() + 1) - special.gammaln(counts + 1).sum()
    first, second = (orders + sums) / np.log(2)
    log_ratio = sums[0] - sums[1]
    bits, posterior = log_ratio / np.log(2), special.expit(special.logit(prior) + log_ratio)
    steps = Explanation("Two hypotheses", [grid("", names, ["count", "P₁", "P₂"], cells)])
    steps.step("log₂ ratio", "Σ count × log₂(P₁ / P₂)", bits)
    formula = "1 / (1 + (1 − {prior}) / {prior} / 2^{log₂ ratio})"
    steps.step("posterior", formula, posterior, prior, bits)
    row = {
        "n": int(counts.sum()),
        "log2_likelihood": first,
        "log2_likelihood_other": second,
        "ratio": None if 1000 < abs(bits) < np.inf else 2.0**bits,  # past what a float holds
        "log2_ratio": bits,
        "statistic": 2 * log_ratio,
        "posterior": posterior,
    }
    return Result.of([row], steps)
