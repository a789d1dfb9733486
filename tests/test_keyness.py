"""The parts of the default keyword test against plain versions, and its errors and power."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats

from lexiscope.formulas.document_keyness import DocumentTest
from lexiscope.formulas.keyness import Contrast
from lexiscope.formulas.multiple_tests import benjamini_hochberg, weighted_discrete_fdr
from lexiscope.formulas.quasi_poisson import RateTest
from lexiscope.formulas.rates import Cells, CellTable, Rates


def contrast(counts, lengths, drawn):
    """Of a matrix of terms by documents, whose first columns are the target."""

    def side(columns):
        items, parts = np.nonzero(counts[:, columns])
        cells = Cells(items, parts, counts[:, columns][items, parts])
        return Rates.of(CellTable([cells], len(counts), lengths[columns]), np.arange(len(counts)))

    return Contrast(side(slice(drawn)), side(slice(drawn, None)))


def bursty(rng, rates, lengths):
    """Counts whose rates vary between documents as log-normals: not the test's own model."""
    spread = rng.uniform(0.2, 1.3, (len(rates), 1))
    factors = rng.lognormal(-(spread**2) / 2, spread, (len(rates), lengths.size))
    counts = rng.poisson(rates * lengths * factors)
    counts[counts.sum(axis=1) == 0, 0] = 1
    return counts


def residuals(counts, lengths):
    expected = counts.sum() / lengths.sum() * lengths
    pearson = ((counts - expected) ** 2 / expected).sum()
    overdispersion = max((pearson - (counts.size - 1)) / counts.sum(), 0)
    weights = 1 / np.sqrt(expected * (1 + overdispersion * expected))
    return weights * (counts - (weights @ counts) / (weights @ lengths) * lengths)


@pytest.mark.parametrize("rate", [0.001, 0.02])
@pytest.mark.parametrize("drawn", [6, 10])
def test_saddlepoint_against_every_permutation(rate, drawn):
    rng = np.random.default_rng(drawn)
    lengths = rng.integers(500, 4000, 20)
    factors = np.where(np.arange(20) < drawn, rng.choice([0.3, 3], (40, 1)), 1)
    counts = bursty(rng, rate * factors, lengths)
    found = DocumentTest(contrast(counts, lengths, drawn)).permuted(np.arange(40))
    draws, ratios = np.array(list(itertools.combinations(range(20), drawn))), []
    for row, z, tail in zip(counts, found.z, found.tail, strict=True):
        sums = residuals(row, lengths)[draws].sum(axis=1)
        assert z == pytest.approx(sums[0] / sums.std(), abs=0.02)
        exact = np.mean(np.sign(z) * (sums - sums[0]) >= -1e-9)
        if exact * len(draws) >= 5:
            ratios.append(tail / exact)
    assert len(ratios) > 30 and np.median(ratios) == pytest.approx(1, abs=0.05)
    assert min(ratios) > 0.6 and max(ratios) < 1.6


@pytest.mark.parametrize("drawn", [5, 15, 35])
def test_rate_test_and_interval_against_the_likelihood(drawn):
    rng = np.random.default_rng(drawn)
    lengths = rng.integers(500, 4000, 40)
    factors = np.where(np.arange(40) < drawn, rng.choice([0.01, 1, 30], (60, 1)), 1)
    counts = bursty(rng, np.geomspace(1e-4, 0.05, 60)[:, None] * factors, lengths)
    test = RateTest(contrast(counts, lengths, drawn))
    words = np.array([lengths[:drawn].sum(), lengths[drawn:].sum()])
    totals = np.maximum(np.add.reduceat(counts, [0, drawn], axis=1), 0.5)

    def deviance(log_ratio, total, phi, less=0):
        exposure = words * [2**log_ratio, 1]
        fitted = exposure * (total / phi).sum() / (exposure / phi).sum()
        return 2 * (special.kl_div(total, fitted) / phi).sum() - less

    for k, (low, high) in enumerate(zip(*test.interval(np.arange(60)), strict=True)):
        given = totals[k], np.array([side[k] for side in test.contrast.clumpings])
        assert test.statistic[k] == pytest.approx(deviance(0, *given), abs=1e-8)
        if 1e-6 < test.p[k] < 1:
            assert test.p[k] == pytest.approx(
                stats.f.sf(test.statistic[k], 1, test.df[k]), rel=0.08
            )
        limit, estimate = stats.f.isf(0.05, 1, test.df[k]), test.contrast.log_ratio[k]
        ends = [optimize.brentq(deviance, estimate, end, (*given, limit)) for end in (-60, 60)]
        assert [low, high] == pytest.approx(ends, abs=0.02)


def test_adjustment_against_its_definition():
    rng = np.random.default_rng(0)
    p, weights = rng.random(200) ** 4, rng.uniform(0.05, 1, 200)
    attainable = np.stack([p * rng.random(200) ** 3, rng.random(200) ** 6])
    q = p / weights
    rates = [
        q_j * (weights * (attainable / weights <= q_j)).sum() / 2 / (q <= q_j).sum() for q_j in q
    ]
    expected = [np.clip(np.min(rates, where=q >= q[k], initial=1), p[k], 1) for k in range(200)]
    assert weighted_discrete_fdr(p, weights, attainable).p_values == pytest.approx(expected)
    plain = weighted_discrete_fdr(p, np.ones(200), np.zeros((2, 200))).p_values
    assert plain == pytest.approx(stats.false_discovery_control(p))
    assert plain == pytest.approx(benjamini_hochberg(p))


def simulated(rng, sizes, shortening, factor=1):
    """Which of 1,000 terms are key, where every 25th is `factor` times as frequent in the target."""
    lengths = rng.lognormal(8, 0.3, sum(sizes))
    lengths[: sizes[0]] /= shortening
    rates = np.repeat(0.05 / np.arange(1, 1001)[:, None], sum(sizes), axis=1)
    rates[::25, : sizes[0]] *= factor
    lengths = lengths.astype(np.int64)
    counts = bursty(rng, rates, lengths)
    return DocumentTest(contrast(counts, lengths, sizes[0])).adjusted.p_values <= 0.05


@pytest.mark.parametrize(
    ("sizes", "shortening"),
    [((8, 8), 1), ((15, 15), 1), ((15, 15), 5), ((10, 50), 10), ((50, 10), 2), ((50, 10), 10)],
)
def test_few_null_studies_have_any_keyword(sizes, shortening):
    rng = np.random.default_rng(0)
    assert np.mean([simulated(rng, sizes, shortening).any() for _ in range(200)]) <= 0.08


@pytest.mark.parametrize("sizes", [(30, 30), (100, 100)])
@pytest.mark.parametrize("short_side", [0, 1])
def test_a_stray_token_in_very_short_texts_is_not_key(sizes, short_side):
    """As in messages of 20 words against articles of 2,000."""
    rng, alarms = np.random.default_rng(0), 0
    lengths = np.repeat(np.roll([20, 2000], short_side), sizes)
    for _ in range(50):
        counts = bursty(rng, 0.1 / np.arange(1, 2001)[:, None], lengths)
        alarms += DocumentTest(contrast(counts, lengths, sizes[0])).adjusted.p_values.min() <= 0.05
    assert alarms <= 4


def test_a_rare_word_of_a_few_long_texts_is_not_key():
    """They have 38% of the words, so one word in 900 like this is in them alone."""
    counts = np.zeros((1, 500), dtype=np.int64)
    counts[0, :7] = 1
    lengths = np.where(np.arange(500) < 29, 2000, 200)
    [p] = DocumentTest(contrast(counts, lengths, 29)).p
    assert p >= stats.binom.pmf(7, 7, 29 * 2000 / lengths.sum())


def test_planted_words_are_found_in_small_studies():
    rng = np.random.default_rng(0)
    found = np.array([simulated(rng, (15, 15), 1, factor=4) for _ in range(30)])
    assert found[:, :400:25].mean() > 0.4
    assert found[:, ::25].sum() / found.sum() > 0.92
