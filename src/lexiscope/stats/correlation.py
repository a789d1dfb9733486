"""How values vary together: correlation and linear regression."""

from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from lexiscope.errors import InputError, require_choice
from lexiscope.formulas.explanation import Explanation
from lexiscope.stats.means import tail
from lexiscope.stats.result import (
    Figure,
    Result,
    check_options,
    grid,
    require_variation,
    row_of_test,
)
from lexiscope.stats.sources import Data

METHODS = ("pearson", "spearman")
_MOST_PREDICTORS, _FEW = 200, 8
_RESPONSES = ("y", "outcome", "response", "dv")


def correlate(
    data: Any,
    *,
    method: str = "pearson",
    alternative: str = "two-sided",
    level: float = 0.95,
    **source: Any,
) -> Result:
    """Pearson's r of two columns, or with `spearman` that of their ranks, as both the `statistic`
    and the effect. p is by t, or exact for the ranks of up to 8 rows. The interval is Fisher's.
    """
    check_options(level, alternative)
    require_choice("method", method := method.lower(), METHODS)
    one, other = both = Data.of(data, **source).columns()
    for sample in both:
        require_variation(*sample)
    x, y = (stats.rankdata(own) if method == "spearman" else own for _, own in both)
    dx, dy, n = x - x.mean(), y - y.mean(), x.size
    r = float(np.clip(dx @ dy / np.linalg.norm(dx) / np.linalg.norm(dy), -1, 1))
    r = round(r) if abs(r) > 1 - 1e-14 else r
    t = r * ((n - 2) / (1 - r**2)) ** 0.5 if abs(r) < 1 else r * np.inf
    p_value = tail(stats.t(n - 2), t, alternative)
    name = "Pearson's r" if method == "pearson" else "Spearman's ρ"
    columns = ["x", "y", "dx", "dy"] if method == "pearson" else ["rank x", "rank y", "dx", "dy"]
    steps = Explanation(
        name, [grid("row", list(map(str, range(1, min(n, 41) + 1))), columns, np.c_[x, y, dx, dy])]
    )
    steps.step("r", "{Σ dx dy} / √({Σ dx²} × {Σ dy²})", r, *map(float, (dx @ dy, dx @ dx, dy @ dy)))
    if method == "spearman" and n <= _FEW:
        p_value = stats.permutation_test(
            [dx],
            lambda own, axis: own @ dy,
            permutation_type="pairings",
            vectorized=True,
            n_resamples=np.inf,
            alternative=alternative,
        ).pvalue
        steps.step("p", "the share of all orders of the ranks that are as extreme", p_value)
    else:
        steps.step("t", "{r} × √(({n} − 2) / (1 − {r}²))", t, r=r, n=n)
        steps.step("p", f"the {alternative} tail of t({{df}}) at {{t}}", p_value, df=n - 2, t=t)
    ends: Any = (-1.0, 1.0) if n == 3 else (None, None)
    if n > 3 and abs(r) < 1:  # for ranks, Bonett and Wright (2000), "Sample size requirements"
        variance = (1 + r**2 / 2 * (method == "spearman")) / (n - 3)
        reach = stats.norm.ppf((1 + level) / 2) * variance**0.5
        ends = np.tanh(np.arctanh(r) + np.array([-reach, reach]))
    figure = Figure(
        "points", pl.DataFrame({"x": one.values, "y": other.values}), one.name, other.name
    )
    return Result.of(
        [row_of_test(name, n, float(r), n - 2, p_value, (name, float(r), *ends))], steps, figure
    )


def regress(data: Any, *, level: float = 0.95, **source: Any) -> Result:
    """The least-squares line, or plane, of the last column on the others.

    Returns:
        A row for each predictor's slope and last for the intercept: the `term`, its `estimate` from
        `low` to `high`, `standard_error`, t as `statistic`, `df`, `p_value`, the slope in standard
        deviations as `effect_size`, and the whole fit's `r_squared`.
    """
    check_options(level)
    given = Data.of(data, **source)
    *predictors, (response, y) = columns = given.columns(_MOST_PREDICTORS)
    order = [name for name, _ in columns]
    if not given.chosen and response.lower() not in _RESPONSES:
        for name in (name for name in order if name.lower() in _RESPONSES):
            others = ",".join(other for other in order if other != name)
            raise InputError(
                f"{given.figures.label}: the column to fit may be {name}, or the last; give "
                f"--column {others},{name} or --column {','.join(order)}"
            )
    for sample in columns:
        require_variation(*sample)
    names, x = [name for name, _ in predictors], np.column_stack([own for _, own in predictors])
    (n, k), means, sds = x.shape, x.mean(axis=0), x.std(axis=0)
    if (df := n - k - 1) < 1:
        raise InputError(f"{k} predictors need {k + 2} whole rows or more, and there are {n}")
    q, r = np.linalg.qr((x - means) / sds)
    for place in np.flatnonzero(np.abs(np.diag(r)) < 1e-8 * n**0.5)[:1]:
        raise InputError(
            f"{names[place]} follows from the columns before it; leave one out with --column"
        )
    inverse = np.linalg.inv(r) / sds[:, None]
    slopes = inverse @ (q.T @ (y - y.mean()))
    residuals, total = y - y.mean() - (x - means) @ slopes, y.var() * n
    left = residuals @ residuals * (residuals @ residuals > 1e-26 * total)
    estimates = np.append(slopes, y.mean() - means @ slopes)
    errors = np.sqrt(
        left / df * np.append((inverse**2).sum(axis=1), 1 / n + ((means @ inverse) ** 2).sum())
    )
    steps, law = Explanation(f"{response} on {', '.join(names)}, by least squares"), stats.t(df)
    if k == 1:
        dx = x[:, 0] - means[0]
        steps.step("slope", "{Σ dx dy} / {Σ dx²}", slopes[0], dx @ (y - y.mean()), dx @ dx)
        steps.step(
            "intercept",
            "{mean y} − {slope} × {mean x}",
            estimates[1],
            y.mean(),
            slopes[0],
            means[0],
        )
    steps.step("R²", "1 − {Σ residual²} / {Σ dy²}", 1 - left / total, left, total)
    rows = []
    for name, estimate, error, sd in zip(
        [*names, "intercept"], estimates, errors, [*sds, np.nan], strict=True
    ):
        reach, row = law.ppf((1 + level) / 2) * error, {"term": name, "estimate": estimate}
        row |= {
            "low": estimate - reach,
            "high": estimate + reach,
            "standard_error": error,
            "statistic": None,
            "df": df,
            "p_value": None,
        }
        if error:
            row |= {
                "statistic": estimate / error,
                "p_value": tail(law, estimate / error, "two-sided"),
            }
            steps.step(f"t of {name}", "{estimate} / {SE}", estimate / error, estimate, error)
        rows.append({**row, "effect_size": estimate * sd / y.std(), "r_squared": 1 - left / total})
    across, title = (x[:, 0], names[0]) if k == 1 else (y - residuals, f"Fitted {response}")
    points = pl.DataFrame({"x": across, "y": y, "fitted": y - residuals})
    return Result.of(rows, steps, Figure("points", points, title, response))
