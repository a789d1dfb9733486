"""Whether means differ: t-tests, and the analysis of variance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from lexiscope.errors import InputError, ParameterError
from lexiscope.formulas.explanation import Explanation
from lexiscope.runtime.notes import log
from lexiscope.stats.describing import samples_figure, summaries
from lexiscope.stats.effects import noncentrality_interval, t_shift_interval
from lexiscope.stats.result import (
    Result,
    check_finite,
    check_options,
    grid,
    require_variation,
    row_of_test,
)
from lexiscope.stats.sources import Data, Sample

_SKEWED = 0.3
"""Of a sample's mean, which is the values' skew over √n. Past this, t's error rate strays."""


def differences(given: Data) -> tuple[list[Sample], Sample]:
    one, other = both = given.columns(rows=2)
    return both, Sample(f"{one.name} − {other.name}", one.values - other.values)


def tail(law: Any, statistic: float, alternative: str) -> float:
    """The p of a statistic whose distribution is symmetric about 0."""
    return {"less": law.cdf(statistic), "greater": law.sf(statistic)}.get(
        alternative, 2 * law.sf(abs(statistic))
    )


def t(
    data: Any = None,
    *,
    mu: float | None = None,
    paired: bool = False,
    pooled: bool = False,
    mean: float | Sequence[float] = (),
    sd: float | Sequence[float] = (),
    n: int | Sequence[int] = (),
    alternative: str = "two-sided",
    level: float = 0.95,
    **source: Any,
) -> Result:
    """The t-test of one sample against `mu`, or of two: Welch's, unless `pooled` or `paired`.

    Args:
        mean: With `sd` and `n`, in place of the data: one of each, or two.
        alternative: `two-sided`; or that the first is `less` or `greater`. Intervals are always
            two-sided.

    >>> t(mean=3.5, sd=1.6, n=100, mu=2.5)["statistic"]
    6.25
    """
    check_options(level, alternative)
    check_finite(mu=mu)
    figures, figure = [np.atleast_1d(np.array(own, float)) for own in (mean, sd, n)], None
    if (data is None) != any(own.size for own in figures) or (paired and (pooled or data is None)):
        raise ParameterError(
            "give either data, or mean, sd and n; paired needs data, and is not pooled"
        )
    if data is None:
        _, sds, sizes = figures
        if {own.size for own in figures} not in ({1}, {2}) or not (
            (sds > 1e-100)
            & (sizes >= 2)
            & (sizes <= 1e15)
            & (sizes == sizes.round())
            & (np.abs(figures) < 1e100)
        ).all():
            raise ParameterError(
                "give one or two each of mean, sd above 0, and a whole n of 2 or more"
            )
        names = ["first", "second"][: figures[0].size]
    else:
        given = Data.of(data, **source)
        shown, *tested = differences(given) if paired else [given.samples(1, 2)]
        samples: list[Any] = tested or shown
        require_variation(*max(samples, key=lambda sample: np.ptp(sample.values)))
        for name, x in samples:
            if x.size > 9 and np.ptp(x) and abs(stats.skew(x - x.mean())) / x.size**0.5 > _SKEWED:
                log.info("%s is skewed for its size; `stats permutation` assumes less.", name)
        figures = list(np.array([(x.mean(), x.std(ddof=1), x.size) for _, x in samples]).T)
        names, figure = [name for name, _ in samples], samples_figure(shown, given.title())
    if len(names) == 1 and not paired and mu is None:
        raise ParameterError(
            f"there is one sample, {names[0]}; give --mu to test its "
            "mean against, or a second sample"
        )
    name, estimate, error, df, spread, steps = _terms(names, *figures, paired=paired, pooled=pooled)
    statistic, law, sizes = (estimate - (mu or 0)) / error, stats.t(df), figures[2]
    p_value = tail(law, statistic, alternative)
    reach = law.ppf((1 + level) / 2) * error
    d = (estimate - (mu or 0)) / spread
    steps.step("t", "({estimate} − {μ}) / {SE}", statistic, estimate=estimate, μ=mu or 0, SE=error)
    steps.step("p", f"the {alternative} tail of t({{df}}) at {{t}}", p_value, df=df, t=statistic)
    steps.step("d", "({estimate} − {μ}) / {s}", d, estimate=estimate, μ=mu or 0, s=spread)
    d_ends = t_shift_interval(statistic, df, level) * error / spread
    what = " − ".join(names) if len(names) == 2 or paired else f"mean of {names[0]}"
    row = row_of_test(
        name,
        sizes.sum(),
        statistic,
        df,
        p_value,
        ("Cohen's d", d, *d_ends),
        (what, estimate, estimate - reach, estimate + reach),
    )
    return Result.of([row], steps, figure)


def _terms(
    names: list[str], *figures: np.ndarray, paired: bool, pooled: bool
) -> tuple[str, float, float, float, float, Explanation]:
    """The test's name, the estimate, its standard error, df, the pooled sd, and the working."""
    means, sds, sizes = figures
    if len(names) == 1:
        name = "Paired t" if paired else "One-sample t"
    else:
        name = "Pooled t" if pooled else "Welch's t"
    steps = Explanation(
        name, [grid("", names, ["n", "mean", "sd"], zip(sizes, means, sds, strict=True))]
    )
    df, shares = sizes.sum() - sizes.size, sds**2 / sizes
    spread = np.sqrt((sizes - 1) @ sds**2 / df)
    if len(names) == 1:
        steps.step("SE", "{s} / √{n}", shares[0] ** 0.5, s=sds[0], n=sizes[0])
        return name, means[0], shares[0] ** 0.5, df, spread, steps
    terms = {"s₁": sds[0], "s₂": sds[1], "n₁": sizes[0], "n₂": sizes[1]}
    steps.step("estimate", "{mean₁} − {mean₂}", means[0] - means[1], means[0], means[1])
    steps.step(
        "s", "√((({n₁} − 1) × {s₁}² + ({n₂} − 1) × {s₂}²) / ({n₁} + {n₂} − 2))", spread, **terms
    )
    if pooled:
        error = spread * np.sqrt((1 / sizes).sum())
        steps.step("SE", "{s} × √(1 / {n₁} + 1 / {n₂})", error, s=spread, **terms)
    else:
        error, df = shares.sum() ** 0.5, 1 / ((shares / shares.sum()) ** 2 / (sizes - 1)).sum()
        steps.step("SE", "√({s₁}² / {n₁} + {s₂}² / {n₂})", error, **terms)
        steps.step(
            "df",
            "{SE}⁴ / (({s₁}² / {n₁})² / ({n₁} − 1) + ({s₂}² / {n₂})² / ({n₂} − 1))",
            df,
            SE=error,
            **terms,
        )
    return name, means[0] - means[1], error, df, spread, steps


def anova(data: Any, *, pooled: bool = False, level: float = 0.95, **source: Any) -> Result:
    """Whether the means of several groups differ: Welch's test, or with `pooled` Fisher's, which
    takes their variances to be equal. `df2` is the second number of degrees of freedom."""
    check_options(level)
    given = Data.of(data, **source)
    samples = given.samples(2)
    groups, k = [x for _, x in samples], len(samples)
    sizes, within = np.array([(x.size, x.var() * x.size) for x in groups]).T
    if not (within.any() if pooled else within.all()):
        raise InputError(
            f"{samples[within.argmin()].name} does not vary; `stats mann-whitney` can take that"
        )
    total, n = np.concatenate(groups).var() * sizes.sum(), sizes.sum()
    test = stats.f_oneway(*groups, equal_var=pooled)
    weights = sizes * (sizes - 1) / within.clip(1e-300)
    df2 = (
        n - k
        if pooled
        else (k**2 - 1) / (3 * ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum())
    )
    share = 1 - within.sum() / total
    usual = (total - within.sum()) / (k - 1) / (within.sum() / (n - k))
    ends = noncentrality_interval(
        lambda shift: stats.ncf.cdf(usual, k - 1, n - k, shift), usual * (k - 1), level
    )
    name = "One-way ANOVA" if pooled else "Welch's ANOVA"
    steps = Explanation(name, [summaries(samples)])
    terms = {"between": total - within.sum(), "within": within.sum()}
    steps.step(
        "F" if pooled else "F with equal variances",
        "({between} / ({k} − 1)) / ({within} / ({n} − {k}))",
        usual,
        k=k,
        n=n,
        **terms,
    )
    if not pooled:
        steps.step("F", "the same with each group weighted by n / sd²", test.statistic)
    steps.step(
        "p", "the upper tail of F({df}, {df2}) at {F}", test.pvalue, k - 1, df2, test.statistic
    )
    steps.step("η²", "{between} / ({between} + {within})", share, **terms)
    row = row_of_test(
        name, n, test.statistic, k - 1, test.pvalue, ("η²", share, *(ends / (ends + n)))
    )
    return Result.of([{**row, "df2": float(df2)}], steps, samples_figure(samples, given.title()))
