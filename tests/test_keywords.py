import html
import re
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from starlette.testclient import TestClient
from support import counts, random_corpus

import lexiscope as ls
from lexiscope.corpus.views import view
from lexiscope.web.app import application
from lexiscope.web.serving import shelf_of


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
    assert ((table["low"] > 0) | (table["high"] < 0)).equals(table["p_value"] <= 0.05)
    assert (table["score"] != 0).equals(table["p_value"] <= 0.05)
    assert (table["p_adjusted"] >= table["p_value"]).all()
    assert table.filter(pl.col("key").is_null())["p_adjusted"].is_sorted()
    assert table.equals(ls.keywords(genres.where(category="romance"), genres))


def test_a_word_of_some_government_texts(genres):
    row = ls.keywords(genres, target="category=government").filter(term="fiscal").row(0, named=True)
    assert (row["count"], row["reference_count"], row["key"]) == (100, 20, "positive")
    assert row["p_adjusted"] < 0.001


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
    assert alarms <= 4  # test_keyness.py has more splits; 5 of 25 would be rare at 5%
    assert ls.keywords(*halves, measure="log-likelihood")["key"].count() > 100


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
    assert steps["p"] >= steps["permutation p"]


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


def study(target, reference, lengths=(3000, 3000), seed=0):
    """Texts of like words, and as many of *hark* in each as the two lists say."""
    rng, chances = np.random.default_rng(seed), 1 / np.arange(1, 3001)
    texts, sides = [], []
    for side, harks, length in zip("ab", (target, reference), lengths, strict=True):
        for count in harks:
            words = rng.choice(chances.size, length, p=chances / chances.sum())
            texts.append(" ".join([*(f"w{k}" for k in words), *["hark"] * count]))
            sides.append(side)
    return ls.from_texts(pl.DataFrame({"text": texts, "side": sides}))


@pytest.mark.parametrize("lengths", [(3000, 3000), (1500, 3000), (4500, 3000)])
def test_a_word_in_every_target_text_is_key_however_uneven(lengths):
    target = [95, 41, 22, 17, 12, 9, 8, 6, 5, 4, 3, 3, 2, 2]
    corpus = study(target, [3, 2, 2, 1, 1, 1] + [0] * 9, lengths)
    row = ls.keywords(corpus, target="side=a").row(0, named=True)
    assert (row["term"], row["count"], row["reference_count"]) == ("hark", 229, 10)
    assert row["key"] == "positive" and row["low"] > 1


def test_a_word_of_one_text_is_not_key_and_its_interval_says_so():
    corpus = study([300] + [0] * 13, [0] * 15)
    row = ls.keywords(corpus, target="side=a").filter(term="hark").row(0, named=True)
    assert row["key"] is None and row["p_value"] > 0.5 and row["low"] <= 0 == row["score"]


def test_identical_texts_have_no_keywords():
    corpus = ls.from_texts(pl.DataFrame({"text": ["a b b c c c"] * 20, "g": [0, 1] * 10}))
    assert ls.keywords(corpus, target="g=0", alpha=0.99)["p_value"].to_list() == [1, 1, 1]
    assert ls.keywords(corpus, target="g=0", min_count=1000).is_empty()


@pytest.mark.parametrize("term", ["hark", "w0", "w7", "w300"])
def test_the_working_can_be_redone_by_hand(term):
    corpus = study([9, 4, 6, 3, 12, 5, 7, 8, 4, 6], [1, 0, 0, 2] + [0] * 8, (3000, 1500))
    row = ls.keywords(corpus, target="side=a").filter(term=term).row(0, named=True)
    steps = ls.explain_keyword(corpus, term, target="side=a").to_frame()
    values = dict(steps.select("quantity", "value").rows())
    for quantity in ("low", "high", "score"):
        assert values[quantity] == pytest.approx(row[quantity])
    assert (values["p"], values["p adjusted"]) == (row["p_value"], row["p_adjusted"])
    python = {"×": "*", "^": "**", "−": "-", "½": "0.5", "²": "**2", "ln": "np.log"}
    sums = steps.filter(pl.col("quantity").is_in(["a", "b", "π", "n", "G²", "ν", "p", "w"]))
    sums = sums.with_columns(pl.col("working").str.replace_all(r"(\d),(\d)", "$1$2"))
    assert sums.height == 8
    for working, value in zip(sums["working"].str.replace_many(python), sums["value"], strict=True):
        assert eval(working) == pytest.approx(value, rel=0.01, abs=0.01)


def test_candidates_are_shown_and_marked_when_nothing_is_significant(cli, tmp_path):
    corpus = study([2, 1, 3, 1, 2, 0, 1, 2, 0, 0], [0] * 10)
    corpus.save(tmp_path / "study")
    table = ls.keywords(corpus, target="side=a")
    assert table["key"].count() == 0 and "hark" in table["term"].head(10)
    shown = cli("keywords", "study", "--target", "side=a", "--format", "table", "--plot", "k.svg")
    rows = [line for line in shown.out.splitlines() if "not significant" in line]
    assert [line.split()[0] for line in rows] == table["term"].head(10).to_list()
    assert "No keywords" in shown.err
    drawing = (tmp_path / "k.svg").read_text("utf-8")
    assert "not significant" in drawing and ">hark<" in drawing
    assert cli("keywords", "study", "--by", "side", "--format", "table").out.count("not sig") == 20
    for_programs = cli("keywords", "study", "--target", "side=a", "--format", "json")
    assert {row["key"] for row in for_programs.rows} == {None}
    ls.report(corpus, tmp_path / "report.html", by="side")
    assert "Nearest, but not significant" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("harks", "keys"), [(9, 1), (0, 0)])
def test_the_page_marks_every_row_that_is_not_significant(harks, keys, tmp_path):
    study([harks] * 10, [0] * 10).save(tmp_path / "s.lsx")
    app = application(shelf_of(tmp_path / "s.lsx", None, {}))
    client = TestClient(app, base_url="http://localhost:8000")
    page = client.get("/c/s/keywords?target=side=a").text
    assert page.count("not&nbsp;significant") == 50 - keys and "<figure>" in page
    assert ("not significant" in client.get("/c/s/keywords.svg?target=side=a").text) == (not keys)


def test_candidates_are_not_shown_beside_keywords(cli, tmp_path):
    study([9] * 10, [0] * 10).save(tmp_path / "study")
    shown = cli("keywords", "study", "--target", "side=a", "--format", "table").out
    assert "hark" in shown and "not significant" not in shown


def test_six_texts_against_six_are_tested():
    table = ls.keywords(study([9] * 6, [0] * 6), target="side=a")
    assert table["term"][0] == "hark"
    assert table["p_value"][0] == pytest.approx(2 / 924)


def test_too_few_texts_and_no_keywords_still_show_candidates(cli, tmp_path):
    study([4, 5, 3], [0] * 3).save(tmp_path / "study")
    shown = cli("keywords", "study", "--target", "side=a", "--format", "table")
    assert shown.out.splitlines()[2].split()[:3] == ["hark", "not", "significant"]
    assert "too few" in shown.err and "No keywords" in shown.err


def test_p_values_do_not_depend_on_alpha():
    corpus = study([9] * 10, [0] * 10)
    strict, lax = (ls.keywords(corpus, target="side=a", alpha=alpha) for alpha in (0.01, 0.9))
    assert_frame_equal(strict.drop("key").sort("term"), lax.drop("key").sort("term"))
    assert lax["key"].count() == (strict["p_adjusted"] <= 0.9).sum()


def test_a_negative_keyword_leads_to_the_lines_of_the_reference(cli, tmp_path):
    corpus = study([1] + [0] * 9, [4] * 10)
    corpus.save(tmp_path / "s.lsx")
    asked = "keywords", "s.lsx", "--target", "side=a", "--format", "json"
    assert len(cli(*asked, "--lines", "hark").rows) == 1
    assert len(cli(*asked, "--lines", "hark", "--side", "reference").rows) == 40
    assert ls.keyword_lines(corpus.where(side="a"), "hark", corpus, side="reference").height == 40
    with pytest.raises(ls.ParameterError, match="frequency list"):
        ls.keyword_lines(corpus, "hark", ls.frequencies(corpus), side="reference")

    app = application(shelf_of(tmp_path / "s.lsx", None, {}))
    client = TestClient(app, base_url="http://localhost:8000")
    page = client.get("/c/s/keywords?target=side=a").text
    for cell, lines in (("hark", 40), ("1", 1), ("40", 40)):
        link = html.unescape(re.findall(f'href="([^"]*term=hark[^"]*)">{cell}<', page)[0])
        assert client.get(link).text.count('<td class="match">') == lines


def test_a_plot_says_when_its_keywords_were_not_tested():
    def title(texts):
        table = ls.keywords(study([30] * texts, [0] * texts), target="side=a")
        return str(ls.plots.keywords(table).to_dict()["title"])

    assert "Not tested" in title(2) and "Not tested" not in title(10)
