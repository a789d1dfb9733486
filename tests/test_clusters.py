"""Clusters of documents and of words."""

import random

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from support import random_corpus, zipfian_lines

import lexiscope as ls
from lexiscope.meaning import groups
from lexiscope.plots.output import svg

SUBJECTS = {
    "sea": ["whale", "ship", "captain", "wave"],
    "farm": ["hen", "cow", "barn", "plough"],
    "court": ["judge", "jury", "law", "trial"],
}


@pytest.fixture(scope="module")
def texts():
    chance, subjects = random.Random(0), ["sea"] * 7 + ["farm"] * 5 + ["court"] * 3
    texts = [
        " ".join(chance.choices([*SUBJECTS[own], "the", "of", "day"], k=40)) for own in subjects
    ]
    return pl.DataFrame({"text": texts, "subject": subjects})


@pytest.mark.parametrize("weighting", ["tf-idf", "log-entropy"])
@pytest.mark.parametrize("method", groups.METHODS)
def test_subjects_are_found_counted_and_named(texts, method, weighting):
    corpus, options = ls.from_texts(texts), {"method": method, "weighting": weighting}
    table = ls.cluster(corpus, **options)
    assert table["cluster"].to_list() == [1] * 7 + [2] * 5 + [3] * 3
    for name, subject in table.select("cluster_name", "subject").rows():
        assert set(name.split(", ")) < set(SUBJECTS[subject])
    assert ls.cluster(corpus, label="subject", **options)["value"].to_list() == pytest.approx(
        [1] * 4
    )
    summary = ls.cluster(corpus, label="subject", summary=True, **options)
    assert summary.select("documents", "commonest", "share").rows() == [
        (7, "sea", 1),
        (5, "farm", 1),
        (3, "court", 1),
    ]
    assert ls.cluster(corpus, only=2, **options).equals(table.filter(cluster=2))


@pytest.mark.parametrize("seed", range(3))
def test_clusters_silhouettes_tree_and_map_are_the_peers(seed):
    texts = [" ".join(zipfian_lines(seed * 100 + k, lines=8)) for k in range(20)]
    rows = TfidfVectorizer(sublinear_tf=True).fit_transform(texts).toarray()
    corpus, merges = ls.from_texts(texts), linkage(rows, "ward")
    table = ls.cluster(corpus, clusters=4, min_documents=1)
    assert metrics.adjusted_rand_score(table["cluster"], fcluster(merges, 4, "maxclust")) == 1
    expected = metrics.silhouette_samples(rows, table["cluster"], metric="cosine")
    assert table["silhouette"].to_numpy() == pytest.approx(expected, abs=1e-4)
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    places = np.abs(table.select("x", "y").to_numpy())
    assert places == pytest.approx(np.abs(left * values)[:, :2], abs=1e-3)
    tree = ls.cluster(corpus, tree=True, min_documents=1)
    assert tree["height"][20:].to_numpy() == pytest.approx(merges[:, 2], abs=1e-4)
    assert set(tree.filter(parent=20)["document"].cast(int) - 1) == set(merges[0, :2])


def test_agreement_by_hand():
    scores = dict(
        ls.meaning.agreement([1, 1, 1, 2, 2, 2, 2], [*"aabbcc", None]).drop("items").rows()
    )
    assert scores["adjusted_rand"] == pytest.approx((2 - 6 * 3 / 15) / (4.5 - 6 * 3 / 15))
    assert scores["purity"] == pytest.approx(4 / 6)


def test_clusters_become_metadata(texts, cli, write):
    for k, (text, subject) in enumerate(texts.rows()):
        write(f"texts/{subject}-{k}.txt", text)
    write("texts/none-99.txt", "zebra")
    made = cli(
        "cluster", "texts", "--name-pattern", "{subject}-*", "-o", "c.csv", "--plot", "m.svg"
    )
    assert "In no cluster, having too few words in common with the rest: 1 document" in made.err
    assert cli("cluster", "texts", "--summary", "--plot", "m.svg").err.count("In no cluster") == 1
    again = "texts", "--metadata", "c.csv", "--format", "json"
    sizes = cli("info", *again, "--by", "cluster,subject").rows
    assert [(row["cluster"], row["subject"], row["documents"]) for row in sizes] == [
        (1, "sea", 7),
        (2, "farm", 5),
        (3, "court", 3),
        (None, "none", 1),
    ]
    assert cli("info", *again, "--where", "cluster=2").rows[0]["documents"] == 5
    assert ls.meaning.with_clusters(ls.from_texts(texts)).where(cluster=3).n_documents == 3


def test_k_means_of_many_rows_is_the_same_on_any_threads(monkeypatch):
    monkeypatch.setattr(groups, "_SAMPLE", 10)
    corpus = ls.from_texts(zipfian_lines(0, lines=700))
    table = ls.cluster(corpus, clusters=3, method="k-means")
    monkeypatch.setenv("LEXISCOPE_THREADS", "1")
    assert ls.cluster(ls.from_texts(corpus.texts()), clusters=3, method="k-means").equals(table)
    assert table["cluster"].n_unique() == 3


def test_t_sne_keeps_clusters_together(texts):
    table = ls.cluster(ls.from_texts(texts), projection="t-sne")
    assert metrics.silhouette_score(table.select("x", "y").to_numpy(), table["cluster"]) > 0.5


@pytest.fixture(scope="module")
def phrases():
    chance = random.Random(0)
    lines = [
        f"{own}{chance.randrange(4)} {chance.choice(SUBJECTS[own])} to{own}{chance.randrange(4)}"
        for own in chance.choices(list(SUBJECTS), k=900)
    ]
    return ls.from_texts(["\n".join(lines)], input_format="tokens")


def members(table):
    return {frozenset(part["term"]) for part in table.partition_by("cluster")}


@pytest.mark.parametrize("method", [None, "ward"])
def test_words_of_a_subject_cluster(phrases, method, caplog):
    terms = [word for words in SUBJECTS.values() for word in words]
    table = ls.cluster(phrases, terms=[*terms, "zebra"], method=method)
    assert members(table) == set(map(frozenset, SUBJECTS.values()))
    assert "Left out 1 word as absent or too rare: zebra" in caplog.text
    assert ls.cluster(phrases, words=True, commonest=20, summary=True)["words"].sum() == 20


def test_exchange_gives_the_language_models_classes(phrases):
    from lexiscope.lm.class_model import ClassModel
    from lexiscope.lm.preparation import Preparation
    from lexiscope.lm.training import choose_vocabulary

    table = ls.cluster(phrases, method="exchange", clusters=9)
    vocabulary, text = choose_vocabulary(Preparation().tokens(phrases), Preparation())
    classes = ClassModel.train(text, vocabulary.size, 3, 9).class_of
    assert members(table) == members(
        pl.DataFrame({"term": vocabulary.words, "cluster": classes})[3:]
    )
    assert frozenset(SUBJECTS["court"]) in members(table)


@pytest.mark.parametrize("seed", range(25))
def test_small_corpora_give_clusters_or_a_message(seed):
    corpus = random_corpus(seed, documents=2 + seed % 5, vocabulary=1 + seed % 9, lines=3)
    for options in ({}, {"summary": True}, {"tree": True}, {"words": True, "min_count": 1}):
        try:
            table = ls.cluster(corpus, method="ward", **options)
        except ls.InputError:
            continue
        assert table.height >= 2
        assert not any(column.is_nan().any() for column in table if column.dtype.is_float())


def test_charts(texts, phrases):
    corpus = ls.from_texts(texts)
    for chart, shown in (
        (ls.plots.cluster(ls.cluster(corpus), colour="subject"), "court"),
        (ls.plots.cluster(ls.cluster(corpus, tree=True)), "Documents by their words"),
        (ls.plots.cluster(ls.cluster(phrases, words=True, clusters=30)), "(others)"),
    ):
        assert shown in svg(chart)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("t.csv --clusters 16", 1, "15 documents cannot make 16 clusters"),
        ("t.csv --clusters 1", 2, "2 or more"),
        ("t.csv --label genre", 2, "there is no field 'genre'"),
        ("t.csv --label subject --where subject=sea", 1, "under two values"),
        ("t.csv --only 7", 1, "there is no cluster 7"),
        ("t.csv --tree --method k-means", 2, "hierarchical"),
        ("t.csv --window 3", 2, "is for --words"),
        ("t.csv --words --label subject", 2, "is for documents"),
        ("t.csv --method exchange --clusters 500", 1, "cannot make 500 clusters"),
        ("t.csv --min-documents 99", 1, "lower --min-documents"),
        ("one.txt", 1, "--split"),
        ("same.csv", 1, "all alike"),
        ("t.csv --label subject --plot m.svg", 0, "Wrote m.svg"),
    ],
)
def test_messages(cli, texts, write, arguments, status, message):
    write("t.csv", texts.write_csv())
    write("one.txt", "A single text.")
    write("same.csv", "id,text\n1,red fox\n2,red fox\n3,red fox\n")
    outcome = cli("cluster", *arguments.split())
    assert (outcome.status, message in outcome.err) == (status, True), outcome.err


def test_known_groups_as_people_type_them(texts):
    typed = texts["subject"].clone().scatter([0, 1, 8, 9], ["SEA", " Sea ", "Farm", "NA"])
    corpus = ls.from_texts(texts.with_columns(typed))
    assert ls.cluster(corpus, label="subject")["value"].to_list() == pytest.approx([1] * 4)


def test_fields_named_like_results_are_kept(texts, cli, write, tmp_path):
    own = texts.with_columns(cluster="subject", x="subject", x_field=1, shared="subject")
    corpus, subjects = ls.from_texts(own), texts["subject"].to_list()
    table = ls.cluster(corpus)
    assert table["cluster_field"].to_list() == table["x_field_field"].to_list() == subjects
    assert ls.meaning.with_clusters(corpus).documents["cluster_field"].to_list() == subjects
    assert ls.similar(corpus, document="1")["shared_field"][0] == "sea"
    source = write("t.csv", own.write_csv())
    assert "encoding" in ls.meaning.with_clusters(ls.read(source)).documents
    assert cli("cluster", source, "--label", "x", "--plot", "m.svg").status == 0
    assert ">court<" in (tmp_path / "m.svg").read_text("utf-8")
