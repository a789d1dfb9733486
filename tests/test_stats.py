"""Tests and measures: against the classroom's answers, SciPy, statsmodels and naive versions."""

import itertools
import math

import numpy as np
import pytest
from scipy import spatial, stats
from support import commands

import lexiscope as ls

s, approx = ls.stats, pytest.approx
A, B = [10, 5, 3, 6, 4, 4, 7, 9], [8, 1, 2, 1, 3, 4, 2]
COUNTS = [[104, 0], [73, 314], [12, 28], [314, 291], [205, 174]]
X, Y = [22, 49, 80, 26, 40, 54, 91], [20, 24, 42, 22, 23, 26, 55]


def metrics(result):
    return dict(result.table.rows())


def test_classroom_answers():
    row = s.describe([17, 125, 99, 300, 80, 36, 43, 65, 78, 259, 62, 36, 40, 120, 45])
    assert [row[name] for name in ("mean", "median", "mode", "variance", "sd")] == approx(
        [93.667, 65, 36, 6729.524, 82.034], abs=1e-3
    )
    assert (
        s.normal(144, mean=93, sd=82)["z"],
        s.normal(144, mean=93, sd=82)["percentile"],
    ) == approx((0.622, 73.3), abs=1e-2)
    assert s.normal(percentile=97.5)["value"] == approx(1.959964) and s.normal(-1, up_to=1)[
        "between"
    ] == approx(0.682689)
    assert s.t(mean=3.5, sd=1.6, n=100, mu=2.5).table.select("statistic", "df").row(0) == approx(
        (6.25, 99)
    )
    welch, pooled = (s.t({"a": A, "b": B}, pooled=own) for own in (False, True))
    assert (welch["statistic"], welch["df"], welch["p_value"]) == approx(
        (2.3406, 12.81, 0.0361), rel=1e-3
    )
    assert (pooled["statistic"], pooled["df"]) == approx((2.3367, 13), abs=1e-4)
    assert s.chi_square(COUNTS).table.select("statistic", "df").row(0) == approx(
        (258.52, 4), abs=0.01
    )
    assert s.chi_square(COUNTS, cells=True).table["expected"][:2].to_list() == approx(
        [48.6, 55.4], abs=0.05
    )
    pairs = {"x": [894, 1190, 350, 690, 826, 449], "y": [80.2, 86.9, 75.7, 80.8, 84.5, 89.3]}
    assert [
        s.correlate(pairs, method=own)["statistic"] for own in ("spearman", "pearson")
    ] == approx([0.2571, 0.3373], abs=1e-4)
    assert s.regress({"x": X, "y": Y}).table["estimate"].to_list() == approx(
        [0.47396, 5.7753], abs=1e-4
    )
    assert s.binomial(76, 100)["p_value"] == approx(1.81e-7, rel=1e-2)
    large = [[60_000, 10**8 - 60_000], [50_000, 10**8 - 50_000]]
    assert (s.chi_square(large)["statistic"], s.g(large)["statistic"]) == approx(
        (909.59, 910.85), abs=0.01
    )
    assert s.chi_square([[10, 10], [10, 11]], yates=True)["statistic"] == 0
    assert s.agreement({"a": ["x", "y", "x"], "b": ["x", "y", None]})["statistic"] == 1


@pytest.mark.parametrize("seed", range(6))
def test_against_scipy(seed):
    rng = np.random.default_rng(seed)
    x, y, w = rng.normal(0.4, [[1], [2], [3]], (3, 15 + 10 * seed)).round(3 - seed // 2)
    side, both = ["two-sided", "less", "greater"][seed % 3], {"x": x, "y": y}
    for ours, theirs in (
        (s.t(both, alternative=side), stats.ttest_ind(x, y, equal_var=False, alternative=side)),
        (s.t(both, paired=True, alternative=side), stats.ttest_rel(x, y, alternative=side)),
        (s.t(x, mu=1, alternative=side), stats.ttest_1samp(x, 1, alternative=side)),
        (s.correlate(both, alternative=side), stats.pearsonr(x, y, alternative=side)),
        (
            s.correlate(both, method="spearman", alternative=side),
            stats.spearmanr(x, y, alternative=side),
        ),
        (s.anova({**both, "w": w}, pooled=True), stats.f_oneway(x, y, w)),
        (s.mann_whitney({**both, "w": w}), stats.kruskal(x, y, w)),
    ):
        assert (ours["statistic"], ours["p_value"]) == approx(theirs[:2])
        assert ours["effect_low"] <= ours["effect_size"] <= ours["effect_high"]
    assert (s.t(both)["low"], s.t(both)["high"]) == approx(
        stats.ttest_ind(x, y, equal_var=False).confidence_interval()
    )
    assert (s.correlate(both)["effect_low"], s.correlate(both)["effect_high"]) == approx(
        stats.pearsonr(x, y).confidence_interval()
    )
    ranked = s.mann_whitney(both)
    assert ranked["effect_size"] == approx(np.sign(x[:, None] - y).mean()) and ranked[
        "p_value"
    ] == approx(stats.mannwhitneyu(x, y).pvalue, abs=0.02)
    assert s.mann_whitney(both, paired=True)["p_value"] == approx(
        stats.wilcoxon((x - y).round(6)).pvalue
    )
    table = rng.integers(20, 60, (2, 2 + seed % 2))
    assert s.g(table)["p_value"] == approx(
        stats.chi2_contingency(table, False, "log-likelihood").pvalue
    )
    assert s.chi_square(table)["effect_size"] == approx(stats.contingency.association(table))
    assert s.chi_square(table[:, :2], yates=True)["p_value"] == approx(
        stats.chi2_contingency(table[:, :2]).pvalue
    )
    assert s.chi_square([30, 12, 20], expected=[2, 1, 1])["p_value"] == approx(
        stats.chisquare([30, 12, 20], [31, 15.5, 15.5]).pvalue
    )
    logs = s.fit(np.exp(x))
    assert logs["distribution"] == "lognormal" and logs["sigma"] == approx(
        stats.lognorm.fit(np.exp(x), floc=0)[0]
    )
    assert s.z(x).table["z"].to_list() == approx(stats.zscore(x, ddof=1))
    assert s.z(x).table["percentile"].to_list() == approx(stats.percentileofscore(x, x, "mean"))


def test_against_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    x = np.random.default_rng(0).normal(5, 1, (30, 3))
    ours, theirs = s.regress(x).table[[2, 0, 1]], sm.OLS(x[:, 2], sm.add_constant(x[:, :2])).fit()
    assert ours.select("estimate", "p_value", "low", "high").to_numpy() == approx(
        np.c_[theirs.params, theirs.pvalues, theirs.conf_int()]
    )
    welch, ours = sm.stats.anova_oneway(list(x.T * [[1], [2], [3]])), s.anova(x * [1, 2, 3])
    assert (ours["statistic"], ours["df2"]) == approx((welch.statistic, welch.df_denom))
    p = np.random.default_rng(1).random(20) ** 4
    for name, theirs in {
        "holm": "holm",
        "bonferroni": "b",
        "fdr": "fdr_bh",
        "by": "fdr_by",
    }.items():
        assert s.adjust(p, method=name).table["p_adjusted"].to_list() == approx(
            sm.stats.multipletests(p, method=theirs)[1]
        )
    assert s.power(0.3, n=50)["power"] == approx(sm.stats.TTestIndPower().power(0.3, 50, 0.05))
    assert s.chi_square(COUNTS[1:], cells=True).table["residual"].to_list() == approx(
        sm.stats.Table(COUNTS[1:]).standardized_resids.ravel()
    )
    labels = np.random.default_rng(2).integers(3, size=(40, 4))
    assert s.agreement(labels, resamples=20).table["statistic"][-1] == approx(
        sm.stats.fleiss_kappa(np.eye(3)[labels].sum(axis=1))
    )


def test_sample_sizes_of_cohens_tables():
    cases = {
        ("t", 0.5): 64,
        ("paired", 0.5): 34,
        ("proportions", 0.5): 63,
        ("correlation", 0.3): 85,
        ("chi-square", 0.3): 88,
    }
    assert {key: s.power(key[1], test=key[0])["n"] for key in cases} == cases


def test_small_counts_get_a_test_that_holds():
    assert (
        s.chi_square([[3, 1], [1, 3]])["p_value"]
        == approx(34 / 70)
        == s.fisher([[3, 1], [1, 3]])["p_value"]
    )
    assert s.chi_square([[3, 1], [1, 3]], asymptotic=True)["p_value"] == approx(0.1573, abs=1e-4)
    rows, columns = [0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 2, 2]
    every = [
        stats.chi2_contingency(stats.contingency.crosstab(rows, own).count).statistic
        for own in itertools.permutations(columns)
    ]
    assert s.chi_square([[3, 1, 0], [0, 1, 2]])["p_value"] == approx(
        np.mean(np.array(every) >= every[0] - 1e-9), abs=0.005
    )


def test_resampling():
    x, y = [1, 2, 3, 9], [4, 6, 7, 8, 12]
    ts = [
        stats.ttest_ind(own, [v for v in x + y if v not in own], equal_var=False).statistic
        for own in itertools.combinations(x + y, 4)
    ]
    assert s.permutation({"x": x, "y": y}, alternative="less")["p_value"] == approx(
        np.mean(np.array(ts) <= ts[0] + 1e-9)
    )
    assert s.permutation([1, 2, 3], mu=0)["p_value"] == 0.25
    values = np.random.default_rng(0).normal(size=400)
    ours, exact = s.bootstrap(values), s.t(values, mu=0)
    assert (ours["low"], ours["high"]) == approx((exact["low"], exact["high"]), abs=0.006)
    assert ours.table.equals(s.bootstrap(values).table) and not ours.table.equals(
        s.bootstrap(values, seed=1).table
    )


def test_intervals_cover():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        both = {"x": rng.normal(0.8, 1, 25), "y": rng.normal(0, 1, 25)}
        truths = (s.t(both), 0.8), (s.mann_whitney(both), 2 * stats.norm.cdf(0.8 / 2**0.5) - 1)
        covered.append([own["effect_low"] < truth < own["effect_high"] for own, truth in truths])
    assert np.mean(covered, axis=0) == approx(0.95, abs=0.04)


@pytest.mark.parametrize(
    ("scale", "alpha"),
    [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849), ("ratio", 0.797)],
)
def test_krippendorffs_own_example(scale, alpha):
    rows = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = {
        f"r{k}": [None if own == "." else int(own) for own in row] for k, row in enumerate(rows)
    }
    found = s.agreement(ratings, scale=scale, resamples=99)
    assert (
        found["statistic"] == approx(alpha, abs=5e-4)
        and found["low"] < alpha < found["high"]
        and found["p_value"] <= 0.02
    )


def test_columns_that_are_no_raters(write, caplog):
    path = write("a.csv", "ann,ID,bo,remarks\nn,1,N,\nv,2,v,hard\nv,3,v,\n")
    assert s.agreement(path, resamples=20)["statistic"] == 1 and "ID, remarks" in caplog.text


def test_kappa_and_pi_against_nltk(write):
    from nltk.metrics.agreement import AnnotationTask

    rng = np.random.default_rng(0)
    rows = [
        (rater, f"i{item}", rng.choice(list("aab" if rater == "p" else "abc")))
        for item in range(30)
        for rater in "pq"
    ]
    task, text = (
        AnnotationTask(rows),
        "Rater,Item,Label\n"
        + "".join(f"{a},{b},{c.upper() if b < 'i2' else c}\n" for a, b, c in rows),
    )
    found = s.agreement(write("a.csv", text), resamples=20).table["statistic"].to_list()
    assert found == approx([task.alpha(), task.kappa(), task.pi(), task.pi()])


def test_information_and_bayes(write, caplog):
    path = write(
        "a.csv",
        "symbol,p\n"
        + "".join(f"s{k},1/{n}\n" for k, n in enumerate([2, 4, 8, 16, 64, 64, 64, 64])),
    )
    assert metrics(s.information(path)) == {"entropy": 2, "perplexity": 4} and not caplog.text
    code = s.huffman(path).table
    assert code["length"].to_list() == [1, 2, 3, 4, 6, 6, 6, 6] and not any(
        b.startswith(a) for a, b in itertools.permutations(code["code"], 2)
    )
    s.information([2.0**-k for k in range(1, 9)])
    assert "add up to 0.996094" in caplog.text
    cells, found = np.array(COUNTS), metrics(s.information(COUNTS))
    p, q = cells.T
    assert found["mutual_information"] == approx(
        s.g(COUNTS)["statistic"] / 2 / cells.sum() / math.log(2)
    )
    assert found["columns_given_rows"] == approx(
        np.average(stats.entropy(cells, base=2, axis=1), weights=p + q)
    )
    assert (found["kl_divergence"], found["kl_divergence_reversed"]) == (
        math.inf,
        approx(stats.entropy(q, p, base=2)),
    )
    assert found["js_divergence"] == approx(spatial.distance.jensenshannon(p, q, 2) ** 2)
    assert (found["independent"], metrics(s.information([[1, 2], [3, 6]]))["independent"]) == (0, 1)
    die = metrics(s.information(dict.fromkeys(range(1, 7), 5)))
    assert (die["expectation"], die["variance"]) == approx((3.5, 35 / 12))
    assert s.distribution(COUNTS).table.row(2)[3:8] == approx(
        (73 / 1515, 387 / 1515, 708 / 1515, 73 / 708, 73 / 387)
    )
    assert s.bayes({"h": ["ill", "well"], "prior": [1, 99], "positive": [0.9, 0.05]})[
        "posterior"
    ] == approx(0.9 / (0.9 + 4.95))
    assert s.likelihood_ratio(successes=8, trials=10, p=[0.8, 0.5])["ratio"] == approx(
        0.8**8 * 0.2**2 / 0.5**10
    )


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,4\n2.25,6\n3,9.5\n7,\n",
        "Scores of 2024\n\nA;B\n1,5;4\n2,25;6\n\n3;9,5\n7;NA\nSource: my notes\n",
        "1.5\t4\n2.25\t6\n3\t9.5\n7\n",
        "1.5 2.25 3 7\n4 6 9.5\n",
        "ID,a,b\n1,1.5,4\n2,2.25,6\n3,3,9.5\n4,7,\nMean,3.4,6.5\n",
        "group,value\nA,1.5\nb,4\na ,2.25\nB,6\nA,3\nB,9.5\nA,7\n",
    ],
)
def test_samples_as_people_save_them(write, text):
    assert s.t(write("a.txt", text.encode("utf-16")))["statistic"] == approx(
        stats.ttest_ind([1.5, 2.25, 3, 7], [4, 6, 9.5], equal_var=False)[0]
    )


@pytest.mark.parametrize(
    "text",
    [
        ",yes,no\nold,1200,30\nnew,900,50\n",
        'age,yes,no,Total\nold,"1,200",30,"1,230"\nnew,900,50,950\nTotal,"2,100",80,"2,180"\n',
        "old,1200,30\nnew,900,50\n",
        "1200,30\n900,50\n",
        "yes,age,no,note\n1200,old,30,seen\n900,new,50,\n",
        "year,yes,no\n1990,1200,30\n2000,900,50\n",
        "age,1990,2000\nold,1200,30\nnew,900,50\n",
        "age,said,n\nold,yes,1200\nold,no,30\nnew,yes,900\nnew,no,50\n",
        "age,said\n" + "old,yes\n" * 1200 + "old,no\n" * 30 + "new,yes\n" * 900 + "new,no\n" * 50,
    ],
    ids=range(9),
)
def test_counts_as_people_save_them(write, text):
    assert s.chi_square(write("a.csv", text), cells=True).table["observed"].to_list() == [
        1200,
        30,
        900,
        50,
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t", "a,b\n1,2\n,3\n", "a has 1 value"),
        ("t", "a,b\n1,2\n1,2\n", "no variation"),
        ("t", "a,b\n1,2\nlots,3\n4,5\n", "'lots' in row 2"),
        ("t", "a,b,c\n1,2,3\n2,4,9\n", "choose with --column"),
        ("t", "a;b\n1.200;2\n3;4\n", "decimals or thousands"),
        ("describe", "score\n1,5\n2,5\n", "decimal commas"),
        ("describe", "a,b\n", "no values|should be numbers"),
        ("correlate", "a,b\n1,2\n1,3\n1,5\n", "every value of a is 1"),
        ("regress", "a,b,c\n2,4,1\n1,2,3\n3,6,4\n5,10,4\n", "b follows from"),
        ("chi-square", "g,a,b\nx,0,2\ny,0,3\n", "counts of a are 0"),
        ("chi-square", "g,a,b\nx,0.5,2\ny,1,3\n", "needs counts"),
        ("chi-square", "g,a,b\nx,,2\ny,1,3\n", "x and a is empty"),
        ("agreement", "a,b\nx,x\nx,x\n", "every rating is the same"),
        ("adjust", "p\n0.5\n1.2\n", "from 0 to 1"),
    ],
)
def test_bad_tables_name_the_cause(write, name, text, cause):
    with pytest.raises(ls.InputError, match=cause):
        getattr(s, name.replace("-", "_"))(write("a.csv", text))


ODD_TABLES = ["1\n", "a,b\n1,2\n", "a,b\n1,1\n2,2\n3,3\n4,4\n", "a,b\n0,0\n0,0\n0,0\n", "a,b\n1,5\n1,5\n1,6\n", "a,b\nx,y\nz,w\n", "a\n1e200\n-1e200\n3\n", "a,b\n1,\n,2\n", "g,a,b\nx,3,0\ny,0,0\nz,0,4\n"]  # fmt: skip
OF_TABLES = [
    name.split()[1]
    for name, command in commands().items()
    if name.startswith("stats") and any(p.name == "header" for p in command.params)
]


@pytest.mark.parametrize("name", OF_TABLES)
def test_never_a_traceback_or_nan(cli, write, name):
    for text, more in itertools.product(ODD_TABLES, (["--format", "csv"], ["--explain"])):
        outcome = cli(
            "stats", name, write("a.csv", text), *more, *["--resamples", 20] * (name == "agreement")
        )
        assert outcome.status in (0, 1, 2) and "nan" not in outcome.out.lower().replace(
            "nominal", ""
        ), text


@pytest.mark.parametrize(
    "line",
    [
        "t a.csv",
        "regress a.csv",
        "fit a.csv --column x",
        "bootstrap a.csv",
        "chi-square a.csv",
        "agreement a.csv",
        "binomial 7 9",
        "power 0.5",
        "distribution a.csv --column x",
    ],
)
def test_commands_explain_and_draw(cli, write, tmp_path, line):
    write("a.csv", "x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(X, Y, strict=True)))
    assert cli("stats", *line.split(), "--format", "json", "--plot", "a.svg").rows
    assert (
        " = " in cli("stats", *line.split(), "--explain").out
        and b"<path" in (tmp_path / "a.svg").read_bytes()
    )
