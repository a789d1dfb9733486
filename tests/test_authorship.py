"""Authorship, against the formulas written out and on the Federalist and the novels."""

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import cosine, pdist, squareform
from scipy.stats import zscore

import lexiscope as ls
from lexiscope.documents.styles import METHODS

WORDS = np.array([f"w{k:02}" for k in range(60)])
HABITS = dict(zip("abcd", np.random.default_rng(0).dirichlet([8] * 60, 4), strict=True))


def written(author, seed, size=1500):
    return " ".join(np.random.default_rng(seed).choice(WORDS, size, p=HABITS[author]))


def texts_by(authors, labels=None):
    texts = [written(author, seed) for seed, author in enumerate(authors)]
    return ls.from_texts(pl.DataFrame({"text": texts, "author": list(labels or authors)}))


def rates_of(corpus):
    return ls.matrix(corpus).counts.toarray() / corpus.document_words[:, None]


@pytest.fixture(scope="module")
def corpus():
    return texts_by("aaaabbbccc" + "bd", "aaaabbbccc" + "??")


@pytest.mark.parametrize("method", METHODS)
def test_distances_follow_their_formulas(corpus, method):
    rates = rates_of(corpus)
    rates = rates[:, np.argsort(-rates[:10].mean(axis=0))[:38]]
    known, text, groups = rates[:10], rates[10], [range(4), range(4, 7), range(7, 10)]
    authors = np.array([known[own].mean(axis=0) for own in groups])
    deviation = known.std(axis=0, ddof=1)
    z, profiles = ((own - authors.mean(axis=0)) / deviation for own in (text, authors))
    if method == "adjusted":
        departures = (known - np.repeat(authors, [4, 3, 3], axis=0)) / deviation
        scatter = departures.T @ departures
        damping = fractional_matrix_power(
            np.eye(38) + scatter / (0.05 * scatter.trace() / 7), -0.5
        ).real
        expected = [cosine(z @ damping, own @ damping) for own in profiles]
    elif method == "cross-entropy":
        models = [np.append(p, 1 - p.sum()) for p in (authors + authors.mean(axis=0)) / 2]
        expected = [-np.append(text, 1 - text.sum()) @ np.log2(model) for model in models]
    else:
        expected = [cosine(z, p) if method == "cosine" else np.abs(z - p).mean() for p in profiles]
    asked = {"label": "author", "unknown": "?", "method": method, "words": 38}
    assert ls.attribute(corpus, show="distances", **asked).row(0)[1:] == pytest.approx(
        expected, rel=1e-4
    )
    verdict = ls.attribute(corpus, **asked).row(0, named=True)
    assert verdict["predicted"] == "b"
    if method != "cross-entropy":
        weights = ls.attribute(corpus, show="words", document="11", **asked)["weight"]
        assert weights.sum() == pytest.approx(verdict["margin"])


def test_a_stranger_goes_to_none_unless_the_set_is_closed(corpus):
    assert ls.attribute(corpus, label="author", unknown="?")["predicted"].to_list() == ["b", "none"]
    table = ls.attribute(corpus, label="author", unknown="?", closed=True)
    assert table["predicted"].to_list() == table["nearest"].to_list()


def test_leaving_out_is_the_same_as_not_knowing():
    everyone = ls.attribute(texts_by("aaabbbccc"), label="author", words=30)
    one = ls.attribute(texts_by("aaabbbccc", "aaab bccc"), label="author", words=30)
    assert one["distance"].item() == pytest.approx(everyone["distance"][4])
    accuracy = ls.attribute(texts_by("aaabbbcccd"), label="author", show="accuracy")
    assert accuracy.rows()[:3] == [
        ("accuracy", 1, 10),
        ("nearest_accuracy", 1, 9),
        ("wrongly_none", 0, 9),
    ]


def test_rolling_finds_where_the_hand_changes(corpus):
    mixed = f"{written('a', 50, 3000)}. {written('c', 51, 3001)}"
    texts, labels = [*corpus.texts()[:10], mixed], [*"aaaabbbccc", None]
    both = ls.from_texts(pl.DataFrame({"text": texts, "author": labels}))
    table = ls.attribute(both, label="author", show="rolling", window=1000)
    assert set(table.filter(pl.col("stop") <= 3000)["nearest"]) == {"a"}
    assert set(table.filter(pl.col("start") >= 3000)["nearest"]) == {"c"}
    texts[-1] = " ".join(mixed.split()[-1000:])
    last = ls.from_texts(pl.DataFrame({"text": texts, "author": labels}))
    expected = ls.attribute(last, label="author", show="distances").row(0)[1:]
    assert table.row(-1)[:2] == (5001, 6001) and table.row(-1)[3:] == pytest.approx(expected)


def test_the_tree_is_wards_on_delta(corpus):
    nodes = ls.attribute(corpus, label="author", show="tree", method="burrows")
    delta = pdist(zscore(rates_of(corpus), ddof=1), "cityblock") / 60
    expected = squareform(cophenet(linkage(delta, "ward")))

    def above(node):
        return set() if node is None else {node} | above(nodes["parent"][node])

    leaves = [(node, int(name) - 1) for node, name in nodes.select("node", "document").rows()[:12]]
    for node, document in leaves:
        joins = [nodes["height"][min(above(node) & above(other))] for other, _ in leaves]
        assert joins == pytest.approx([expected[document, other] for _, other in leaves], rel=1e-4)


def test_empty_short_and_lone_documents(caplog):
    texts = [written("a", 0), written("b", 1), "", written("b", 2, 300), "..."]
    corpus = ls.from_texts(pl.DataFrame({"text": texts, "author": ["a", "b", "a", None, None]}))
    table = ls.attribute(corpus, label="author")
    assert table.select("predicted", "likeness").rows() == [("b", None), (None, None)]
    assert all(part in caplog.text for part in ("no words: 3", "under 500", "cannot be 'none'"))


def test_the_federalist(data):
    papers = ls.read(data / "federalist" / "papers.jsonl.gz")
    for method in METHODS:
        table = ls.attribute(papers, label="author", unknown="disputed", method=method)
        assert table.height == 12 and (table["predicted"] == "madison").sum() >= 11


def test_the_novels(data):
    novels = ls.read(data / "gutenberg", name_pattern="{author}_{title}_{number}")
    table = ls.attribute(novels, label="author")
    assert table["predicted"].to_list() == table["actual"].replace("melville", "none").to_list()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aaa?", {"unknown": "?"}, "every known document has author=a"),
        ("aabb", {"label": "writer"}, "no field 'writer'"),
        ("aabb", {"unknown": "x"}, "no document has author=x"),
        ("ab", {}, "only one author would remain"),
        ("aabb", {"show": "words"}, "give --document"),
        ("aabb", {"show": "words", "document": "9"}, "no document has document=9"),
        ("aab", {"show": "words", "document": "3"}, "only one author is left"),
        ("aab ", {"show": "rolling", "window": 9000}, "only 1,500 words"),
        ("aabb", {"culling": 30}, "from 0 to 1"),
        ("aabb", {"stopwords": WORDS.tolist()}, "no frequent word varies"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        ls.attribute(texts_by("aabb"[: len(labels)], labels), **{"label": "author", **options})


@pytest.mark.parametrize("show", ["documents", "words", "rolling"])
def test_the_command_gives_the_table_and_a_chart(cli, tmp_path, show):
    texts_by("aabbb", "aabb?").save("c.lsx")
    asked = "--label", "author", "--unknown", "?", "--show", show, "--plot", "p.svg"
    expected = ls.attribute(ls.read("c.lsx"), label="author", unknown="?", show=show).to_dicts()
    assert cli("attribute", "c.lsx", *asked, "--format", "json").rows == expected
    assert ">b</text>" in (tmp_path / "p.svg").read_text("utf-8")


def test_copies_do_not_give_their_author_away(caplog):
    texts, authors = [written("a", seed) for seed in range(8)], list("xyxyxyxy")

    def accuracy(texts, authors):
        corpus = ls.from_texts(pl.DataFrame({"text": texts, "author": authors}))
        return ls.attribute(corpus, label="author", show="accuracy")

    clean = accuracy(texts, authors)
    assert accuracy(texts + [text.upper() for text in texts], authors * 2).equals(clean)
    assert "8 known documents with the same words" in caplog.text
    assert accuracy(texts + [written("b", 9)] * 2, [*authors, "x", "y"]).equals(clean)
    assert "also under another author" in caplog.text


def test_the_plot_marks_words_that_decide_by_their_absence():
    rows = [("on", "a", 0.2, 9, 8, 3), ("upon", "a", 0.1, 0, 1, 5), ("so", "b", -0.1, 0, 4, 1)]
    names = ["term", "favours", "weight", "per_million", "a", "b"]
    chart = ls.plots.attribute(pl.DataFrame(rows, schema=names, orient="row"))
    assert [row["term"] for row in chart.data["values"]] == ["on", "upon (seldom)", "so (seldom)"]
