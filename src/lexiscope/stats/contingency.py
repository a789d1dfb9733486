"""Whether the rows and columns of a table of counts are independent, or a row fits some shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from lexiscope.errors import InputError, ParameterError
from lexiscope.formulas.explanation import Explanation, number
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.notes import log
from lexiscope.stats.effects import noncentrality_interval
from lexiscope.stats.result import Figure, Result, by_cell, check_options, grid, row_of_test
from lexiscope.stats.sources import Data

_DRAWS, _CELLS_AT_ONCE = 99_999, 1 << 22
_MOST_EXACT = 10**9
_YATES = "Yates's chi-square"
_FORMULAS = {
    "Chi-square": "({O} − {E})² / {E}",
    _YATES: "max(|{O} − {E}| − 0.5, 0)² / {E}",
    "G": "2 × {O} × ln({O} / {E})",
}


def _terms(test: str, observed: Floats, expected: Floats) -> Floats:
    if test == "G":
        return 2 * special.rel_entr(observed, expected)
    return np.maximum(np.abs(observed - expected) - 0.5 * (test == _YATES), 0) ** 2 / expected


def _table(
    data: Any, shares: Sequence[float], source: dict[str, Any]
) -> tuple[list[str], list[str], Floats, Floats]:
    rows, columns, observed = Data.of(data, **source).counts(whole=True)
    if len(rows) == 1:
        rows, columns, observed = columns, rows, observed.T
    if [name.lower() for name in columns[1:]] == ["expected"] and not shares:
        columns, shares, observed = columns[:1], observed[:, 1].tolist(), observed[:, :1]
    for row, column in np.argwhere((observed % 1 != 0) | (observed > 2**53))[:1]:
        raise InputError(
            f"the cell of {rows[row]} and {columns[column]} is {observed[row, column]:g}; the "
            "test needs counts, not shares or rates"
        )
    if len(rows) < 2 or not observed.any():
        raise InputError("the table needs two counts or more, and not all of them 0")
    if len(columns) == 1:
        weights = np.array(shares or [1] * len(rows), float)
        if weights.size != len(rows) or not ((weights > 1e-60) & (weights < 1e60)).all():
            raise ParameterError(
                f"expected takes a share above 0 for each of the {len(rows)} counts"
            )
        return rows, columns, observed, (weights / weights.sum() * observed.sum())[:, None]
    if shares:
        raise ParameterError("expected is for one row or column of counts")
    for names, totals in ((rows, observed.sum(axis=1)), (columns, observed.sum(axis=0))):
        if not totals.all():
            raise InputError(
                f"all the counts of {names[totals.argmin()]} are 0, so nothing is expected "
                "there; leave it out"
            )
    return rows, columns, observed, stats.contingency.expected_freq(observed)


def _exact(test: str, observed: Floats, expected: Floats) -> tuple[str, float]:
    """Fisher's test for 2 × 2; otherwise the share of random tables with the same totals that are
    as extreme, by the statistic or for Fisher's by being as unlikely."""
    if observed.sum() > _MOST_EXACT:
        raise InputError(
            f"an exact test takes a total of {_MOST_EXACT:,} at most; use chi-square --asymptotic"
        )
    counts = observed.astype(np.int64)
    if counts.shape == (2, 2):
        return "Fisher's exact test", stats.fisher_exact(counts).pvalue
    if counts.shape == (2, 1):
        chance = expected[0, 0] / counts.sum()
        return "the binomial test", stats.binomtest(counts[0, 0], counts.sum(), chance).pvalue

    def extremity(tables: Any) -> Floats:
        if test in _FORMULAS:
            return _terms(test, tables, expected).sum(axis=(-1, -2))
        return (
            special.gammaln(tables + 1) - tables * np.log(expected) * (counts.shape[1] == 1)
        ).sum(axis=(-1, -2))

    rng = np.random.default_rng(0)
    step = max(_CELLS_AT_ONCE // counts.size, 1)
    beyond = 0
    least = extremity(counts).item()
    draws = min(_DRAWS, max(2 * step, 1999))
    for start in range(0, draws, step):
        size = min(step, draws - start)
        if counts.shape[1] == 1:
            tables = rng.multinomial(counts.sum(), expected[:, 0] / expected.sum(), size)[..., None]
        else:
            tables = stats.random_table.rvs(
                counts.sum(axis=1), counts.sum(axis=0), size=size, random_state=rng
            )
        beyond += int((extremity(tables) >= least - 1e-9 * max(abs(least), 1)).sum())
    return f"{draws:,} random tables", (beyond + 1) / (draws + 1)


def _tested(
    test: str,
    data: Any,
    source: dict[str, Any],
    level: float,
    shares: Sequence[float] = (),
    cells: bool = False,
    asymptotic: bool = False,
) -> Result:
    check_options(level)
    rows, columns, observed, expected = _table(data, shares, source)
    if test == _YATES and observed.size > 2 and observed.shape != (2, 2):
        raise ParameterError("Yates's correction is for a table of 2 × 2")
    formula, is_fit = _FORMULAS.get(test), len(columns) == 1
    n, df = observed.sum(), (len(rows) - 1) * max(len(columns) - 1, 1)
    terms, pearson = _terms(test, observed, expected), _terms("Chi-square", observed, expected)
    statistic, name, p_value = max(terms.sum(), 0), test, stats.chi2.sf(terms.sum(), df)
    # Cochran (1954), "Some methods for strengthening the common χ² tests".
    is_sparse = expected.min() < 1 or (expected < 5).mean() > 0.2
    how = f"the upper tail of χ²({df}) at {number(statistic)}"
    if not formula or (is_sparse and not asymptotic and test != _YATES):
        how, p_value = _exact(test, observed, expected)
        name = how if how.startswith(test) else f"{test}, with p by {how}"
        if formula:
            log.info("Expected counts are as low as %.2g, so p is by %s.", expected.min(), how)

    tables = [grid("Observed", rows, columns, observed), grid("Expected", rows, columns, expected)]
    steps = Explanation(name, tables)
    chi = pearson.sum()
    scale = n * max(min(len(rows), len(columns)) - 1, 1)
    if not is_fit:
        margins = observed[0].sum(), observed[:, 0].sum()
        steps.step("the first E", "{row} × {column} / {N}", expected[0, 0], *margins, n)
    if formula:
        steps.sum_step("statistic", formula, statistic, O=observed, E=expected)
    steps.step("p", how, p_value)
    steps.step("effect", "√({χ²} / {(N × (k − 1))})", (chi / scale) ** 0.5, chi, scale)

    leverage = (1 - expected.sum(axis=1, keepdims=True) / n) * (
        1 - expected.sum(axis=0) / n * (not is_fit)
    )
    table = by_cell(
        rows,
        columns,
        observed=observed.astype(np.int64),
        expected=expected,
        contribution=terms,
        share=pearson / (chi or 1),
        residual=(observed - expected) / np.sqrt(expected * leverage.clip(1e-300)),
    )
    if cells:
        return Result(table, steps, Figure("cells", table))
    low, high = noncentrality_interval(lambda shift: stats.ncx2.cdf(chi, df, shift), chi, level)
    sizes = np.sqrt(np.array([chi, min(low, chi), max(high + df, chi)]) / scale)
    effect = ("Cohen's w", *sizes) if is_fit else ("Cramér's V", *sizes.clip(0, 1))
    odds = _odds_ratio(observed, level) if observed.shape == (2, 2) else None
    row = row_of_test(name, n, statistic, df if formula else None, p_value, effect, odds)
    return Result.of([{**row, "least_expected": expected.min()}], steps, Figure("cells", table))


def _odds_ratio(observed: Floats, level: float) -> tuple[str, float, float, float]:
    """With Woolf's interval; and with a half added to each cell if any is 0."""
    (a, b), (c, d) = cells = observed + 0.5 * (not observed.all())
    reach = np.exp(stats.norm.ppf((1 + level) / 2) * (1 / cells).sum() ** 0.5)
    return "odds ratio", a * d / (b * c), a * d / (b * c) / reach, a * d / (b * c) * reach


def chi_square(
    data: Any,
    *,
    yates: bool = False,
    expected: Sequence[float] = (),
    cells: bool = False,
    asymptotic: bool = False,
    level: float = 0.95,
    **source: Any,
) -> Result:
    """Pearson's test. If any expected count is under 1, or over a fifth are under 5, p is exact or
    by simulation, unless `asymptotic`.

    Args:
        yates: Move each count a half towards its expected one, but never past it.
        expected: For one row or column of counts, the shares to fit; by default equal ones.
        cells: Give each cell's `observed` and `expected` count, its `contribution`, its `share` of
            Pearson's sum, and its adjusted `residual`, which is a z.
    """
    test = _YATES if yates else "Chi-square"
    return _tested(test, data, source, level, expected, cells, asymptotic)


def g(
    data: Any,
    *,
    expected: Sequence[float] = (),
    cells: bool = False,
    asymptotic: bool = False,
    level: float = 0.95,
    **source: Any,
) -> Result:
    """The log-likelihood test, G = 2 Σ O ln(O / E). The options are those of `chi_square`."""
    return _tested("G", data, source, level, expected, cells, asymptotic)


def fisher(data: Any, *, level: float = 0.95, **source: Any) -> Result:
    """Fisher's exact test, two-sided; past 2 × 2, by simulation. `statistic` is Pearson's."""
    return _tested("Fisher", data, source, level)
