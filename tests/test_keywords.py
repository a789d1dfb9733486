import itertools
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import false_discovery_control
from support import counts, random_corpus

import lexiscope as ls
from lexiscope.corpus.views import view
from lexiscope.formulas.permutation import Scores, permutation_tails


@pytest.fixture(scope="module")
def genres(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("brown")
    return ls.read(
        data / "brown.zip",
        metadata=zipfile.ZipFile(data / "brown.zip").extract("brown/cats.txt", folder),
    )


def test_romance_against_the_rest(genres):
    table = ls.keywords(genres, target="category=romance")
    keys = dict(table.drop_nulls("key").select("term", "key").rows())
    assert table.height == 14_206 and len(keys) >= 140
    assert [keys[word] for word in ("she", "was", "had", "the", "of")] == ["positive"] * 3 + [
        "negative"
    ] * 2
    assert table["p_adjusted"].to_numpy() == pytest.approx(
        false_discovery_control(table["p_value"])
    )
    assert table.equals(ls.keywords(genres.where(category="romance"), genres))


@pytest.mark.parametrize(("size", "cut"), [(250, False), (29, False), (250, True)])
def test_random_splits_have_no_keywords(brown_documents, size, cut):
    short = [" ".join(text.split(" ")[:560]) for text in brown_documents]
    corpus, rng = (
        ls.from_texts(brown_documents + short, input_format="tokens"),
        np.random.default_rng(1),
    )
    alarms = 0
    for _ in range(25):
        order = rng.permutation(500)
        halves = (
            view(corpus, np.sort(order[:size]) + 500 * cut),
            view(corpus, np.sort(order[size:])),
        )
        alarms += ls.keywords(*halves, top=1)["key"].count()
    assert alarms <= 2
    assert ls.keywords(*halves, measure="log-likelihood")["key"].count() > 100


@pytest.mark.parametrize("zeros", [0, 8])
def test_saddlepoint_against_every_permutation(zeros):
    rng = np.random.default_rng(zeros)
    scores = np.append(np.sort(rng.gamma(2, size=20 - zeros))[::-1], np.zeros(zeros))
    sums = scores[list(itertools.combinations(range(20), 7))].sum(axis=1)
    edges, above_zero = np.array([0, 20 - zeros]), scores[scores > 0]
    for drawn in (
        [0, 1, 2, 3, 5, 8, 19],
        [0, 2, 3, 6, 9, 15, 18],
        [0, 1, 2, 3, 4, 6, 9],
        [7, 10, 11, 14, 16, 18, 19],
    ):
        ours, theirs = scores[drawn], np.delete(scores, drawn)
        ours, theirs = ours[ours > 0], theirs[theirs > 0]
        sides = [
            Scores(units, *map(np.atleast_1d, (x.size, x.sum(), x @ x)))
            for units, x in ((7, ours), (13, theirs))
        ]
        [tail] = permutation_tails(*sides, np.array([True]), lambda _: (edges, above_zero))
        exact = (
            np.mean(sums >= ours.sum() - 1e-9) if tail > 0 else np.mean(sums <= ours.sum() + 1e-9)
        )
        assert abs(tail) == pytest.approx(exact, rel=0.35)


def test_interval_agrees_with_the_bootstrap(genres):
    rng, rates = np.random.default_rng(0), []
    sides = genres.where(category="learned"), genres.where("category!=learned")
    for side in sides:
        table = ls.dispersion(side, "which")
        draws = rng.integers(table.height, size=(4000, table.height))
        rates.append(
            table["count"].to_numpy()[draws].sum(axis=1)
            / table["words"].to_numpy()[draws].sum(axis=1)
        )
    row = ls.keywords(*sides).filter(term="which").row(0, named=True)
    assert [row["low"], row["high"]] == pytest.approx(
        np.quantile(np.log2(rates[0] / rates[1]), [0.025, 0.975]), abs=0.02
    )


@pytest.mark.parametrize("n", [1, 2])
def test_older_measures_against_association_measures(n):
    peer = pytest.importorskip("association_measures.measures")
    target, reference = random_corpus(1, lines=40), random_corpus(2, lines=60, vocabulary=9)
    ours, theirs = (counts(ls.frequencies(corpus, n=n)) for corpus in (target, reference))
    table = ls.keywords(target, reference, n=n, measure="log-likelihood", min_count=1).sort("term")
    assert counts(table) == {term: ours.get(term, 0) for term in ours | theirs}
    assert table["reference_count"].to_list() == [theirs.get(term, 0) for term in table["term"]]
    sizes = [ls.info(corpus)["words"].item() for corpus in (target, reference)]
    frame = pd.DataFrame(
        {"f1": table["count"], "N1": sizes[0], "f2": table["reference_count"], "N2": sizes[1]}
    )
    expected = peer.score(frame, digits=12, discounting="Hardie2014", disc=0.5)
    for column, name in (("score", "log_likelihood"), ("log_ratio", "log_ratio")):
        assert table[column].to_list() == pytest.approx(expected[name].to_list(), abs=1e-6)
    simple = ls.keywords(target, reference, n=n, measure="simple-maths")
    assert simple["score"].to_list() == pytest.approx(
        ((simple["per_million"] + 1) / (simple["reference_per_million"] + 1)).to_list()
    )
    for term, count in table.select("term", "count").head(12).rows():
        assert ls.keyword_lines(target, term, reference, n=n).height == count


def test_one_novel_against_another_is_not_tested(data, tom, cli, tmp_path):
    moby = data / "gutenberg" / "melville_moby-dick_2701-0.txt"
    tom.save(tmp_path / "tom")
    outcome = cli("keywords", "tom", "--reference", moby, "--format", "json", "--plot", "k.svg")
    table = pl.DataFrame(outcome.rows, infer_schema_length=None)
    assert table["p_adjusted"].count() == 0 and "1 document against 1 are too few" in outcome.err
    assert {"tom", "huck"} <= set(table["term"].head(8))
    assert {"whale", "ahab"} <= set(table.filter(key="negative")["term"].head(8))
    assert (
        "score = bound × (1 − DP)"
        in cli("keywords", "tom", "--reference", moby, "--explain", "tom").out
    )


def test_frequency_list_as_reference(tom, data, cli, tmp_path):
    moby = ls.read(data / "gutenberg" / "melville_moby-dick_2701-0.txt")
    ls.write_table(ls.frequencies(moby), tmp_path / "list.csv")
    tom.save(tmp_path / "tom")
    listed = cli(
        "keywords",
        "tom",
        "--reference",
        "list.csv",
        "--measure",
        "chi-square",
        "--format",
        "json",
        "--top",
        50,
    )
    expected = ls.keywords(tom, moby, measure="chi-square", top=50)
    assert [(row["term"], row["score"]) for row in listed.rows] == expected.select(
        "term", "score"
    ).rows()


def test_each_group_against_the_rest_and_the_working(genres):
    table = ls.keywords(genres, by="category", top=3).filter(category="news").drop("category")
    assert table.equals(ls.keywords(genres, target="category=news", top=3))
    steps = dict(
        ls.explain_keyword(genres, target="category=news")
        .to_frame()
        .select("quantity", "value")
        .rows()
    )
    row = table.row(0, named=True)
    assert [steps[k] for k in ("log ratio", "score", "p", "p adjusted")] == [
        row[k] for k in ("log_ratio", "score", "p_value", "p_adjusted")
    ]
    assert steps["p"] == max(steps["p₁"], steps["p₂"])


def test_empty_reference():
    with pytest.raises(ls.InputError, match="the target is every document"):
        ls.keywords(ls.from_texts(["a b"]), target="document=1")
    assert ls.keywords(ls.from_texts(["a"]), ls.from_texts(["b"])).is_empty()


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.parametrize("groups", [3, 12])
def test_each_group_gets_what_it_would_as_the_target(n, groups):
    rng = np.random.default_rng(groups)
    texts = [" ".join(f"w{k}" for k in rng.zipf(1.5, 150) % (20 + d % 3)) for d in range(36)]
    corpus = ls.from_texts(pl.DataFrame({"text": texts, "g": np.arange(36) % groups}))
    table = ls.keywords(corpus, by="g", n=n)
    for group in range(3):
        alone = ls.keywords(corpus, target=f"g={group}", n=n)
        assert_frame_equal(table.filter(g=group).drop("g").sort("term"), alone.sort("term"))
