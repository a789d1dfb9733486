"""How the tests read their tables: labels, codes, percentages and totals."""

import logging

import numpy as np
import pytest
from scipy import stats

import lexiscope as ls
from lexiscope.formats.tables.figures import read_figures

s, approx = ls.stats, pytest.approx
AGES = "age,yes,no\n20,10,20\n30,30,15\n40,12,12\n"
CASES = "sex,ans\n1,0\n1,1\n2,0\n2,1\n1,1\n2,0\n1,1\n2,0\n"
TWO, THREE = [[10, 20], [30, 15]], [[10, 20], [30, 15], [12, 12]]


@pytest.mark.parametrize(
    ("text", "options", "cells"),
    [
        (AGES, {}, THREE),
        (AGES, {"by": "age"}, THREE),
        (AGES, {"column": ["yes", "no"]}, THREE),
        (AGES.replace("age,yes,no", "age,m,f"), {}, THREE),
        ("year,a,b\n1850,10,20\n1900,30,15\n", {}, TWO),
        ("a,b\n1,9\n2,7\n3,4\n", {"column": ["a", "b"]}, [[1, 9], [2, 7], [3, 4]]),
        ("x,*,^a$\nm,10,20\nf,30,15\n", {}, TWO),
        ("x,yes,no\n30,10,20\n20,30,15\n40,12,12\n", {}, THREE),
        (AGES + "Summe,52,47\n", {}, THREE),
        ("yes,no\n10,20\n30,15\n", {}, TWO),
        ("k,a,b\n3,10,20\n7,30,15\n", {"by": "k"}, TWO),
        ("k,a,b\n3,10,20\n7,30,15\n", {"column": ["k", "a", "b"]}, [[3, 10, 20], [7, 30, 15]]),
        (CASES, {}, [[1, 3], [3, 1]]),
        (CASES, {"by": "sex"}, [[1, 3], [3, 1]]),
        (CASES, {"column": ["sex", "ans"]}, [[1, 3], [3, 1]]),
        (CASES.replace("\n1", "\nm").replace("\n2", "\nf"), {}, [[1, 3], [3, 1]]),
        ("sex,ans,n\n1,0,10\n1,1,20\n2,0,30\n2,1,15\n", {}, TWO),
        ("x,yes,no,Summe\nm,10,20,30\nf,30,15,45\nSumme,40,35,75\n", {}, TWO),
        ("x,yes,no,Jumla\nm,10,20,30\nf,30,15,45\nJumla,40,35,75\n", {}, TWO),
        ("x,yes,no\nm,10,20\nf,30,15\nall,40,35\n", {}, TWO),
        ("10,20,30\n30,15,45\n40,35,75\n", {}, TWO),
        ("word,a,b\nsome,30,10\nmany,12,14\nall,5,20\n", {}, [[30, 10], [12, 14], [5, 20]]),
        ("word,a,b\nsome,30,10\nmany,12,14\nmean,5,20\n", {}, [[30, 10], [12, 14], [5, 20]]),
        ("x,some,many,all\nm,10,20,4\nf,30,15,9\n", {}, [[10, 20, 4], [30, 15, 9]]),
        ("x,a,b\nm,10,20\nf,20,40\nn,30,60\n", {}, [[10, 20], [20, 40], [30, 60]]),
    ],
)
def test_counts(write, text, options, cells):
    path = write("a.csv", text)
    found = s.chi_square(path, cells=True, **options).table
    assert found["observed"].to_list() == np.ravel(cells).tolist()
    theirs = stats.chi2_contingency(cells, correction=False)
    ours = s.chi_square(path, **options)
    assert (ours["statistic"], ours["df"]) == approx((theirs.statistic, theirs.dof))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("chi_square", "k,a,b\n3,10,20\n7,30,15\n", "--by k or --column k,a,b"),
        ("chi_square", "treatment,control\n30,10\n12,40\n", "--by treatment or"),
        ("chi_square", "subject,object,oblique\n30,10,5\n12,40,7\n19,3,9\n", "--by subject or"),
        ("chi_square", "men,women\n1200,900\n1500,1100\n", "--by men or"),
        ("chi_square", "a,b,c\n10,25,5\n20,15,9\n30,12,8\n", "--by a or"),
        ("chi_square", "unsure,yes,no\n7,25,5\n20,15,9\n11,12,8\n", "--by unsure or"),
        ("chi_square", "No,a,b\n1,25,5\n2,15,9\n3,12,8\n", "--by No or"),
        ("chi_square", "yes,no,age\n10,20,20\n30,15,30\n12,12,40\n", "--by age or"),
        ("chi_square", "year,a,b,note\n1850,10,20,x\n1900,30,15,y\n", "--by year or"),
        ("chi_square", "1,25,5\n2,15,9\n3,12,8\n", "--by column1 or"),
        ("chi_square", "age,yes,no\n20,10,20\n20,30,15\n45,12,12\n", "--by age or"),
        ("chi_square", "x,yes,no\nm,40%,60%\nf,70%,30%\n", "percentages"),
        ("chi_square", "x,yes,no\nm,100%,0%\nf,0%,100%\n", "percentages"),
        ("chi_square", "x,yes,no\nm,10,20\nf,30,15\nTotal,41,36\n", "Total looks like a summary"),
        ("anova", "dose,rt\n0,1\n0,2\n5,4\n5,6\n10,7\n10,9\n", "--by dose"),
        ("likelihood_ratio", "x,n,p,q\na,40%,0.5,0.2\nb,60%,0.5,0.8\n", "needs counts"),
        ("describe", "a\n50%\n60\n70%\n", "no % among percentages"),
        ("t", "k,score\n1,10\n1,14\n1,12\n2,15\n2,21\n2,19\n", "--by k or --column k,score"),
    ],
)
def test_doubtful_tables_name_the_cause(write, name, text, cause):
    with pytest.raises(ls.InputError, match=cause):
        getattr(s, name)(write("a.csv", text))


@pytest.mark.parametrize(
    ("text", "posterior"),
    [
        ("hypothesis,likelihood,prior\nx,0.8,0.01\ny,0.2,0.99\n", 0.008 / (0.008 + 0.198)),
        ("hypothesis,prior,likelihood\nx,1%,90%\ny,99%,5%\n", 0.009 / (0.009 + 0.0495)),
    ],
)
def test_bayes(write, text, posterior):
    assert s.bayes(write("a.csv", text))["posterior"] == approx(posterior)


def test_percentages_are_hundredths(write):
    adjusted = s.adjust(write("a.csv", "test,p\na,0.5%\nb,1%\n"), method="bonferroni")
    assert adjusted.table["p_adjusted"].to_list() == approx([0.01, 0.02])
    assert s.describe(write("b.csv", "a\n50%\n0.5\n1/2\n"))["mean"] == 0.5


@pytest.mark.parametrize("names", [("none", "low", "high"), ("?", "-", "null"), ("none", 5, 10)])
def test_groups_that_look_like_gaps(write, names):
    groups = [[1, 2, 3, 4], [3, 4, 5, 9], [5, 6, 7, 9]]
    rows = [f"{name},{x}\n" for name, own in zip(names, groups, strict=True) for x in own]
    path = write("a.csv", "treatment,rt\nNA,70\n" + "".join(rows))
    assert s.anova(path, by="treatment", pooled=True)["p_value"] == approx(
        stats.f_oneway(*groups).pvalue
    )


def test_labels_that_look_like_gaps(write):
    code = s.huffman(write("a.csv", "sym,count\na,5\nA,3\n-,2\n.,2\n?,1\n")).table
    assert set(code["symbol"]) == set("aA-.?")
    cells = s.chi_square(write("b.csv", "x,a,b\nnone,10,20\nsome,30,15\n"), cells=True)
    assert cells.table.row(0)[0] == "none"
    ratings = {"a": ["None", "PER", "None", "LOC"], "b": ["None", "PER", "LOC", "NA"]}
    assert s.agreement(ratings, resamples=20)["items"] == 3


def test_rows_that_add_up_by_chance_are_kept(write):
    assert s.describe(write("a.csv", "n,x,y\na,10,4\nb,2,16\nc,12,20\nd,5,5\n"))["n"] == 4
    path = write("b.csv", "a,b,c\n1,4,3\n2,6,5\n3,9,1\n,19,9\n")
    assert s.describe(path, column="b")["n"] == 4
    assert s.huffman({"a": 1, "b": 1, "all": 2}).table.height == 3


def test_each_list_is_a_group():
    for groups in ([[1, 2, 3, 4], [3, 4, 5, 9], [5, 6, 7, 9]], [[1, 2], [3, 5, 4], [5, 9], [2, 7]]):
        assert s.anova(groups)["p_value"] == approx(stats.f_oneway(*groups, equal_var=False).pvalue)


def test_groups_in_codes(write):
    path = write("a.csv", "group,score\n1,10\n1,14\n1,12\n2,15\n2,21\n2,19\n")
    assert s.t(path)["p_value"] == approx(
        stats.ttest_ind([10, 14, 12], [15, 21, 19], equal_var=False).pvalue
    )
    a, b = [1, 2, 2, 1, 3, 3], [2, 3, 3, 4, 2, 1]
    assert s.t({"old group": a, "new group": [*b[:5], 9]})["estimate_of"] == "old group − new group"
    assert s.t({"a": a, "b": b}, pooled=True)["p_value"] == approx(stats.ttest_ind(a, b).pvalue)


@pytest.mark.parametrize("name", ["sentence", "Satz"])
def test_item_numbers_are_no_rater(write, name):
    path = write("a.csv", f"{name},ann,bo\n1,1,1\n2,2,2\n3,3,2\n4,1,1\n5,3,3\n6,2,2\n")
    found = s.agreement(path, resamples=20).table.row(1, named=True)
    assert (found["raters"], found["statistic"]) == ("ann, bo", approx((5 / 6 - 1 / 3) / (2 / 3)))


def test_true_is_one():
    found = s.agreement({"a": [True, False, True], "b": [1, 0, 0]}, resamples=20)
    assert found.table["statistic"][1] == approx((2 / 3 - 4 / 9) / (5 / 9))


def test_negative_arguments(cli):
    row = cli("stats", "normal", "-1.96", "--format", "json").rows[0]
    assert row["below"] == approx(stats.norm.cdf(-1.96))
    assert cli("stats", "power", "-0.5", "--format", "json").rows[0]["n"] == 64
    assert cli("stats", "normal", "1", "--men", "3").status == 2


def test_the_interval_of_d_is_exact():
    found = s.t({"d": [2, 1, 4, 0, 3]}, mu=0)
    assert (found["effect_low"], found["effect_high"]) == approx((0.013, 2.45), abs=4e-3)
    for mean, n in ((-0.7, 12), (0, 2), (30, 2), (9, 400)):
        found = s.t(mean=mean, sd=1, n=n, mu=0)
        shifts = np.array([found["effect_low"], found["effect_high"]]) * n**0.5
        assert stats.nct.cdf(mean * n**0.5, n - 1, shifts) == approx([0.975, 0.025])


def test_a_note_is_given_once(caplog):
    with caplog.at_level(logging.INFO, "lexiscope"):
        s.t({"id": [1, 2, 3], "a": [1, 5, 3], "b": [4, 9, 6]})
    assert caplog.text.count("as the rows' names") == 1


def test_adjust_leaves_the_other_columns_as_they_were(write):
    table = s.adjust(write("a.csv", "code,count,p\n007,12,0.01\n010,5,0.2\n")).table
    assert table.write_csv().splitlines()[1] == "007,12,0.01,0.02,true"


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("fit", [1e-300, 2e-300, 4e-300], {}),
        ("t", [1, 2, 4], {"mu": 0, "level": 1 - 1e-16}),
        ("adjust", [0.1, 0.2], {"alpha": 1}),
        ("adjust", {"p": [0.1, 0.2], "k": ["a", "b"]}, {"by": "k"}),
        ("likelihood_ratio", None, {"successes": 5, "trials": 3, "p": [0.5, 0.2]}),
        ("likelihood_ratio", None, {"successes": 1, "trials": 3, "p": [0.5, 2]}),
        ("likelihood_ratio", {"n": [0, 0], "p": [0.5, 0.5], "q": [0.2, 0.8]}, {}),
        ("fisher", [[9e15, 9e15], [9e15, 1]], {}),
    ],
)
def test_out_of_range(name, data, options):
    with pytest.raises(ls.LexiscopeError):
        getattr(s, name)(data, **options)


def test_a_likelihood_ratio_too_small_for_a_float_is_not_zero():
    found = s.likelihood_ratio(successes=0, trials=5000, p=[0.75, 0.5])
    assert (found["ratio"], found["log2_ratio"]) == (None, approx(-5000))


def test_two_rows_of_one_name_are_two_samples(write):
    assert s.describe(write("a.csv", "b,2,5,8\nb,3,4,9\n")).table["n"].to_list() == [3, 3]


X, Y = [22, 49, 80, 26, 40, 54, 91], [20, 24, 42, 22, 23, 26, 55]


def sections(write, numbers, heading="Section,X,Y"):
    rows = zip(numbers, X, Y, strict=True)
    return write("a.csv", heading + "".join(f"\n{k},{x},{y}" for k, x, y in rows))


@pytest.mark.parametrize("name", ["regress", "anova", "mann_whitney", "t"])
@pytest.mark.parametrize(
    "numbers",
    [
        range(1, 8),
        range(101, 108),
        [1, 2, 4, 5, 6, 8, 9],
        [3, 1, 7, 2, 6, 4, 5],
        range(1900, 1970, 10),
    ],
)
def test_row_numbers_are_not_taken_for_values(write, name, numbers):
    with pytest.raises(ls.InputError, match="--column X,Y or --column Section,X,Y"):
        getattr(s, name)(sections(write, numbers))


def test_row_numbers_once_it_is_settled(write):
    slope = approx(stats.linregress(X, Y).slope)
    assert s.regress(sections(write, range(1, 8)), column=["X", "Y"])["estimate"] == slope
    assert s.regress(sections(write, range(1, 8), "subject,X,Y"))["estimate"] == slope
    assert s.regress(sections(write, range(1, 8)), column=["Section", "X", "Y"]).table.height == 3
    assert s.correlate(write("a.csv", "x,y\n1,2\n2,3\n3,9\n4,8\n"))["n"] == 4


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("anova", "subject,object,oblique\n30,10,5\n12,40,7\n19,3,9\n", "the column subject may"),
        ("t", "subject,rt\n1,10\n1,14\n2,12\n3,15\n4,21\n", "the column subject may"),
        ("t", "sex,age,rt\nm,30,10\nm,12,14\nf,19,12\nf,44,15\n", "--by sex --column rt"),
        ("regress", "y,x\n5,9\n3,4\n8,7\n2,1\n", "--column x,y or --column y,x"),
        ("describe", "a\tb\n1,250\t2,125\n3,500\t1,375\n", "decimals or thousands"),
        ("regress", "x,n,y\n5,1,9\n3,2,4\n8,3,7\n2,4,1\n9,5,5\n", "the column n may"),
        ("chi_square", "word,k,a,b\nw,1,25,5\nx,2,15,9\ny,3,12,8\nz,4,3,9\n", "the column k may"),
    ],
)
def test_two_plausible_readings_are_named(write, name, text, cause):
    with pytest.raises(ls.InputError, match=cause):
        getattr(s, name)(write("a.csv", text))


@pytest.mark.parametrize(
    ("text", "names", "height"),
    [
        (",Ann,Bob\n0,noun,verb\n1,verb,verb\n2,noun,noun\n", ["column1", "Ann", "Bob"], 3),
        (",Ann,Bob\n7,noun,verb\n2,verb,verb\n5,noun,noun\n", ["column1", "Ann", "Bob"], 3),
        ("genre,1990\nnews,1.5\nplays,2.25\n", ["genre", "1990"], 2),
        ("the,1990\nof,800\nand,700\n", ["column1", "column2"], 3),
        ("Ann,1,2,3\nBob,2,1,3\nCy,3,1,2\n", ["column1", "column2", "column3", "column4"], 3),
        ("answer\nagree\ndisagree\nagree\nstrongly agree\nSource: a poll\n", ["answer"], 4),
    ],
)
def test_where_the_values_start_and_end(write, text, names, height):
    table = read_figures(write("a.csv", text)).table
    assert (table.columns, table.height) == (names, height)


def test_the_steps_of_a_scale_are_not_taken_for_counts(write):
    path = write("a.csv", "rating,1,2,3\nold,10,20,30\nyoung,25,15,9\n")
    with pytest.raises(ls.InputError, match=r"line 1: .* give --header or --no-header"):
        s.chi_square(path)
    theirs = stats.chi2_contingency([[10, 20, 30], [25, 15, 9]])
    assert s.chi_square(path, header=True)["statistic"] == approx(theirs.statistic)


def test_three_columns_of_categories(write):
    with pytest.raises(ls.InputError, match="choose two columns of categories with --column"):
        s.chi_square(write("a.csv", "who,sex,said\nAnn,f,yes\nBob,m,no\nCy,m,yes\n"))
