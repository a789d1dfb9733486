"""Tests by ranks and by resampling, which assume no shape for the distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formulas.explanation import Explanation
from lexiscope.formulas.resampling import interval
from lexiscope.runtime.arrays import Floats, offsets_of
from lexiscope.runtime.notes import progress
from lexiscope.runtime.threads import run_all
from lexiscope.stats.describing import samples_figure, summaries
from lexiscope.stats.effects import noncentrality_interval
from lexiscope.stats.means import differences
from lexiscope.stats.result import (
    Figure,
    Result,
    check_finite,
    check_options,
    require_variation,
    row_of_test,
)
from lexiscope.stats.sources import Data, Sample

STATISTICS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "sd": lambda x, axis: np.std(x, axis, ddof=1),
}
MOST_RESAMPLES, _CELLS_AT_ONCE = 10_000_000, 1 << 17
_FEW = 40


def check_resamples(resamples: int, seed: int) -> None:
    require_at_least(0, seed=seed)
    if not 20 <= resamples <= MOST_RESAMPLES:
        raise ParameterError(f"resamples must be from 20 to {MOST_RESAMPLES:,}, got {resamples}")


def _bounded(
    name: str, r: float, error: float, n: int, level: float
) -> tuple[str, float, float, float]:
    """An interval for a value from −1 to 1, by Fisher's z. At either end it is that of a share."""
    if abs(r) == 1:
        return name, r, *sorted((r, r * (2 * ((1 - level) / 2) ** (1 / n) - 1)))  # type: ignore[return-value]
    reach = stats.norm.ppf((1 + level) / 2) * error / (1 - r**2)
    return name, r, np.tanh(np.arctanh(r) - reach), np.tanh(np.arctanh(r) + reach)


def mann_whitney(
    data: Any,
    *,
    paired: bool = False,
    alternative: str = "two-sided",
    level: float = 0.95,
    **source: Any,
) -> Result:
    """Whether one group's values tend to be larger, by their ranks. With `paired` it is Wilcoxon's
    signed-rank test, and of more than two groups Kruskal and Wallis's.

    The effect is the rank-biserial r: P(first > second) − P(first < second).
    """
    check_options(level, alternative)
    given = Data.of(data, **source)
    samples, gaps = differences(given) if paired else (given.samples(2), None)
    everything = np.concatenate([x for _, x in samples])
    sizes = np.array([x.size for _, x in samples])
    require_variation("the groups", everything)
    ranks, n = np.split(stats.rankdata(everything), offsets_of(sizes)[1:-1]), everything.size
    steps = Explanation("", [summaries(samples)])
    if gaps is not None:
        # Rounded, as 0.3 − 0.1 and 0.2 − 0 should tie.
        row = _signed_ranks(
            np.round(gaps.values / np.abs(everything).max(), 12), alternative, level, steps
        )
    elif len(samples) > 2:
        if alternative != "two-sided":
            raise ParameterError("a test of more than two groups has no one side")
        (h, p_value), df = stats.kruskal(*(x for _, x in samples)), len(samples) - 1
        steps.step("H", "({n} − 1) × the share of the ranks' variance that is between groups", h, n)
        ends = noncentrality_interval(lambda shift: stats.ncx2.cdf(h, df, shift), h, level) + df
        ends = np.clip([min(ends[0] - df, h), max(ends[1], h)], 0, n - 1)
        row = row_of_test("Kruskal-Wallis", n, h, df, p_value, ("ε²", h / (n - 1), *ends / (n - 1)))
    else:
        (_, x), (_, y) = samples
        method: Any = "asymptotic"
        if n <= _FEW:
            is_tied = np.unique(everything).size < n
            method = stats.PermutationMethod(49_999, rng=0) if is_tied else "exact"
        u, p_value = stats.mannwhitneyu(x, y, alternative=alternative, method=method)
        steps.step("U", "{R₁} − {n₁} × ({n₁} + 1) / 2", u, ranks[0].sum(), x.size)
        steps.step(
            "r", "2 × {U} / ({n₁} × {n₂}) − 1", r := 2 * u / sizes.prod() - 1, u, x.size, y.size
        )
        # DeLong, DeLong and Clarke-Pearson (1988): the variance from each value's place in the
        # other group.
        places = [
            (own - stats.rankdata(z)) / (n - z.size) for own, z in zip(ranks, (x, y), strict=True)
        ]
        error = 2 * sum(own.var(ddof=1) / own.size for own in places) ** 0.5
        name = f"rank-biserial r, {samples[0].name} − {samples[1].name}"
        effect = _bounded(name, r, error, sizes.min(), level)
        row = row_of_test("Mann-Whitney U", n, u, None, p_value, effect)
    steps.title = row["test"]
    steps.step("p", "the chance of ranks so uneven if the groups are alike", row["p_value"])
    return Result.of([row], steps, samples_figure(samples, given.title()))


def _signed_ranks(
    gaps: Floats, alternative: str, level: float, steps: Explanation
) -> dict[str, Any]:
    if not (signed := np.sign(gaps[gaps != 0]) * stats.rankdata(np.abs(gaps[gaps != 0]))).size:
        raise InputError("the two columns are the same in every row")
    up, total = signed[signed > 0].sum(), np.abs(signed).sum()
    p_value = stats.wilcoxon(signed, alternative=alternative).pvalue if signed.size > 1 else 1.0
    steps.step("W", "the sum of the ranks of the differences above 0", up)
    steps.step("r", "2 × {W} / {all ranks} − 1", r := 2 * up / total - 1, up, total)
    error = (signed**2).sum() ** 0.5 / total * (1 - r**2)
    effect = _bounded("rank-biserial r", r, error, signed.size, level)
    return row_of_test("Wilcoxon signed-rank", gaps.size, up, None, p_value, effect)


def _tested(given: Data, paired: bool, most: int) -> list[Sample]:
    samples = [differences(given)[1]] if paired else given.samples(1, most)
    require_variation(samples[0].name, np.concatenate([x for _, x in samples]))
    return samples


def _draws_figure(draws: Floats, marked: Callable[[Floats], Any], title: str) -> Figure:
    margin = 1e-9 * (np.abs(draws).max() or 1)
    heights, edges = np.histogram(draws, 60, (draws.min() - margin, draws.max() + margin))
    centres = (edges[1:] + edges[:-1]) / 2
    bars = pl.DataFrame({"x": centres, "y": heights, "tail": marked(centres)})
    return Figure("tails", bars, title, "Resamples")


def _redrawn(
    samples: list[Sample], statistic: str, resamples: int, seed: int, level: float
) -> tuple[tuple[Any, ...], Floats]:
    """The estimate with its interval, and the draws. The percentiles are widened for small samples,
    as in Hesterberg (2015), "What teachers should know about the bootstrap"."""
    measure, values = STATISTICS[statistic], [x for _, x in samples]
    step = max(_CELLS_AT_ONCE // sum(x.size for x in values), 1)

    def gap(first: Floats, second: Floats | None = None) -> Any:
        return measure(first, axis=-1) - (0 if second is None else measure(second, axis=-1))

    def redraw(start: int) -> Floats:
        rng, size = np.random.default_rng([seed, start]), min(step, resamples - start)
        return gap(*(x.take(rng.integers(x.size, size=(size, x.size))) for x in values))

    draws = np.concatenate(run_all(redraw, range(0, resamples, step), "Redrawing"))
    n = min(x.size for _, x in samples)
    wider = 2 * stats.norm.cdf(stats.t.ppf((1 + level) / 2, n - 1) * (n / (n - 1)) ** 0.5) - 1
    name = f"{statistic}, {' − '.join(name for name, _ in samples)}"
    return (name, gap(*values), *interval(draws, wider)), draws


def bootstrap(
    data: Any,
    *,
    statistic: str = "mean",
    paired: bool = False,
    resamples: int = 9999,
    seed: int = 0,
    level: float = 0.95,
    **source: Any,
) -> Result:
    """The `mean`, `median` or `sd` of one sample, or its difference between two, with the
    `standard_error` and the interval from redrawing each sample. `p_value` is twice the share of
    the draws beyond 0; for a test, `permutation` is more exact."""
    check_options(level)
    check_resamples(resamples, seed)
    require_choice("statistic", statistic, STATISTICS)
    samples = _tested(Data.of(data, **source), paired, 2)
    (name, observed, low, high), draws = _redrawn(samples, statistic, resamples, seed, level)
    p_value = min(2 * (min((draws <= 0).sum(), (draws >= 0).sum()) + 1) / (resamples + 1), 1)
    steps = Explanation(
        f"The bootstrap, by {resamples:,} draws with replacement", [summaries(samples)]
    )
    steps.step(
        "estimate",
        f"the {statistic}" if len(samples) == 1 else f"{statistic}₁ − {statistic}₂",
        observed,
    )
    steps.step("SE", "the sd of the draws", draws.std(ddof=1))
    steps.step("low", "the lower percentile of the draws", low)
    steps.step("high", "the upper one", high)
    row = {
        "test": "Bootstrap",
        "n": sum(x.size for _, x in samples),
        "estimate_of": name,
        "statistic": observed,
    }
    row |= {"standard_error": draws.std(ddof=1), "low": low, "high": high, "p_value": p_value}
    return Result.of([row], steps, _draws_figure(draws, lambda x: (x < low) | (x > high), name))


def permutation(
    data: Any,
    *,
    statistic: str = "mean",
    paired: bool = False,
    mu: float | None = None,
    resamples: int = 9999,
    seed: int = 0,
    alternative: str = "two-sided",
    level: float = 0.95,
    **source: Any,
) -> Result:
    """Whether two groups' `mean` or `median` differs by more than when their values are dealt out
    at random; for `paired` columns, or one against `mu`, when signs are. It is exact if there are
    no more ways than `resamples`. The interval is the bootstrap's.

    Means are compared as Welch's t, so that the test holds when the groups' variances differ too.
    """
    check_options(level, alternative)
    check_resamples(resamples, seed)
    check_finite(mu=mu)
    require_choice("statistic", statistic, ("mean", "median"))
    samples = _tested(Data.of(data, **source), paired, 2)
    if len(samples) == 1 and not paired and mu is None:
        raise ParameterError(
            f"there is one sample, {samples[0].name}; give --mu to test "
            "it against, or a second sample"
        )
    groups = [samples[0].values - (mu or 0), *(x for _, x in samples[1:])]
    measure = STATISTICS[statistic]
    scale = np.concatenate(groups).std() or 1

    def compared(*own: Floats, axis: int) -> Floats:
        advance(own[0].size // own[0].shape[axis])
        gap = measure(own[0], axis=axis) - sum(measure(x, axis=axis) for x in own[1:])
        if len(own) == 1 or statistic == "median":
            return gap
        return gap / np.sqrt(
            sum(x.var(axis, ddof=1) / x.shape[axis] for x in own) + (1e-7 * scale) ** 2
        )

    n = sum(x.size for x in groups)
    kind = "samples" if len(groups) == 1 else "independent"
    with progress("Shuffling", resamples) as advance:
        test = stats.permutation_test(
            groups,
            compared,
            permutation_type=kind,
            vectorized=True,
            n_resamples=resamples,
            batch=max(_CELLS_AT_ONCE // n, 1),
            alternative=alternative,
            rng=seed,
        )
    estimate, _ = _redrawn(samples, statistic, min(resamples, 2000), seed, level)
    spread = (sum(x.var() * x.size for x in groups) / (n - len(groups))) ** 0.5
    effect = [(own - (mu or 0)) / spread if spread else None for own in estimate[1:]]
    steps = Explanation(
        f"A permutation test, by {test.null_distribution.size:,} rearrangements",
        [summaries(samples)],
    )
    seen = test.statistic
    steps.step(
        "statistic",
        "Welch's t" if len(groups) > 1 and statistic == "mean" else f"the observed {statistic}",
        seen,
    )
    steps.step(
        "p",
        "the share of them that are as extreme" + ", doubled" * (alternative == "two-sided"),
        test.pvalue,
    )
    beyond = {"less": lambda x: x <= seen, "greater": lambda x: x >= seen}.get(
        alternative, lambda x: abs(x) >= abs(seen)
    )
    name = "Cohen's d" if statistic == "mean" else "difference in sds"
    row = row_of_test("Permutation", n, seen, None, test.pvalue, (name, *effect), estimate)
    title = "The statistic, if chance alone is at work"
    figure = _draws_figure(test.null_distribution, beyond, title)._replace(observed=float(seen))
    return Result.of([row], steps, figure)
