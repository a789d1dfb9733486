"""Classes of documents, against scikit-learn and on real reviews and languages."""

import random

import numpy as np
import polars as pl
import pytest
from support import ROOT, naive_ngrams, random_corpus

import lexiscope as ls
from lexiscope.documents.features import Features
from lexiscope.learn.classifiers import METHODS

STORED = ROOT / "tests" / "stores" / "classifier-1"
MOODS = {"bad": ["dull", "awful"], "good": ["fine", "superb"], "odd": ["weird", "eerie"]}


def reviews(size=90, seed=0, noise=0.3):
    chance, rows = random.Random(seed), []
    for k in range(size):
        mood = list(MOODS)[k % 3]
        said = (chance.choice(list(MOODS)) if chance.random() < noise else mood for _ in range(3))
        words = [chance.choice(MOODS[own]) for own in said]
        words += [f"word{chance.randrange(30)}" for _ in range(6)]
        rows.append((" ".join(chance.sample(words, 9)), mood))
    return pl.DataFrame(rows, ["text", "mood"], orient="row")


def labelled(texts, labels, **fields):
    return ls.from_texts(pl.DataFrame({"text": texts, "kind": labels, **fields}))


def metrics(table):
    return dict(table.select("metric", "value").rows())


@pytest.mark.parametrize("seed", range(4))
def test_features_are_the_documents_ngrams_or_characters(seed):
    corpus = random_corpus(seed, documents=6)
    matrix, terms = Features(2, False, (), None, "word", False, False).of(corpus)
    for k, (words, pairs) in enumerate(
        zip(*(naive_ngrams(corpus, n) for n in (1, 2)), strict=True)
    ):
        assert set(terms.gather(matrix[[k]].indices)) == {*words, *pairs}
    runs = Features(3, True, (), None, "word", False, False).of(ls.from_texts(["Éa 12"])).terms
    assert set(runs) == {"é", "a", "_é", "éa", "a_", "_éa", "éa_"}


def test_naive_bayes_is_the_textbook_one():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    train, test = reviews(), reviews(200, seed=1)
    words = CountVectorizer(binary=True, ngram_range=(1, 2))
    peer = MultinomialNB().fit(words.fit_transform(train["text"]), train["mood"])
    model = ls.documents.train_classifier(ls.from_texts(train), "mood", method="naive-bayes")
    ours = model.predict(ls.from_texts(test))["predicted"].to_numpy()
    assert (ours == peer.predict(words.transform(test["text"]))).mean() > 0.99


def test_metrics_and_confusion_agree_with_scikit_learn():
    from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

    corpus = ls.from_texts(reviews(noise=0.7))
    rows = ls.classify(corpus, label="mood", show="predictions")
    found, pair = metrics(ls.classify(corpus, label="mood")), (rows["actual"], rows["predicted"])
    assert rows["actual"].to_list() == corpus.documents["mood"].to_list()
    assert found["accuracy"] == (pair[0] == pair[1]).mean() < 0.9
    for name, each in zip(
        ("precision", "recall", "f1"), precision_recall_fscore_support(*pair), strict=False
    ):
        assert [found[f"{name}_{mood}"] for mood in MOODS] == pytest.approx(each)
        assert found[name] == pytest.approx(each.mean())
    cells = ls.classify(corpus, label="mood", show="confusion").sort("gold", "predicted")
    assert cells["count"].to_list() == [n for n in confusion_matrix(*pair).ravel() if n]


@pytest.mark.parametrize("method", METHODS)
def test_models_are_stored_calibrated_and_explained(method, tmp_path):
    model = ls.documents.train_classifier(
        ls.from_texts(reviews(450, noise=0.6)), "mood", method=method
    )
    model.save(tmp_path / "m")
    new = ls.from_texts(reviews(900, seed=1, noise=0.6))
    table = ls.classify(new, model=tmp_path / "m")
    assert table.equals(model.predict(new))
    assert table.select(pl.sum_horizontal("^p_.*$")).to_numpy() == pytest.approx(1)
    accuracy = metrics(ls.classify(new, model=model, label="mood"))["accuracy"]
    assert accuracy > 0.55 and table["probability"].mean() == pytest.approx(accuracy, abs=0.08)
    telling = ls.documents.train_classifier(ls.from_texts(reviews()), "mood", method=method, n=1)
    assert all(
        term in MOODS[mood] for mood, term in telling.features(2).select("class", "term").rows()
    )


def test_nothing_leaks_into_the_folds():
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.randrange(900)}" for _ in range(40)) for _ in range(150)]
    labels = chance.choices("ab", k=150)
    copied = labelled(texts * 2, labels * 2)
    assert metrics(ls.classify(copied, label="kind"))["accuracy"] < 0.63
    near = labelled(
        texts + [f"{text} more" for text in texts], labels * 2, source=[*range(150)] * 2
    )
    assert metrics(ls.classify(near, label="kind"))["accuracy"] < 0.63
    assert metrics(ls.classify(near, label="kind", group="source"))["accuracy"] < 0.63


def test_the_largest_class_does_not_take_all(data):
    papers = ls.read(data / "federalist" / "papers.jsonl.gz")
    assert set(ls.classify(papers, label="author", unknown="disputed")["predicted"]) == {"madison"}


@pytest.mark.parametrize("sizes", [(5, 1), (4, 2), (9, 3), (30, 2)])
def test_a_few_plain_examples_are_enough(sizes):
    table = reviews(90, noise=0)
    some = [table.filter(mood=mood).head(size) for mood, size in zip(MOODS, sizes, strict=False)]
    model = ls.documents.train_classifier(ls.from_texts(pl.concat(some)), "mood")
    found = model.predict(ls.from_texts(["dull, awful", "fine, superb"]))
    assert found["predicted"].to_list() == ["bad", "good"]


def test_threads_change_nothing(monkeypatch):
    corpus, tables = ls.from_texts(reviews(300)), []
    for threads in "1", "3":
        monkeypatch.setenv("LEXISCOPE_THREADS", threads)
        tables.append(ls.classify(corpus, label="mood", show="predictions"))
    assert tables[0].equals(tables[1])


def test_labels_as_people_type_them(caplog):
    texts = [
        "dull film",
        "dull plot",
        "awful",
        "fine film",
        "fine plot",
        "so dull",
        "fine",
        "zebra",
    ]
    corpus = labelled(texts, ["bad", "Bad ", "bad", "good", "good", "?", " ", None])
    table = ls.classify(corpus, label="Kind", unknown="?")
    assert table.select("document", "predicted").rows() == [
        ("6", "bad"),
        ("7", "good"),
        ("8", None),
    ]
    assert "other spellings" in caplog.text and "No class for 1 document" in caplog.text


def test_format_1_opens():
    table = ls.classify(ls.from_texts(["Dull and awful.", "Superb!"]), model=STORED)
    assert table["predicted"].to_list() == ["bad", "good"]


def test_the_built_in_languages():
    texts = {
        "English": "The weather was cold, and we stayed at home.",
        "German": "Das Wetter war kalt, und wir blieben zu Hause.",
        "French": "Il faisait froid et nous sommes restés à la maison.",
        "Russian": "Погода была холодной, и мы остались дома.",
        "Japanese": "寒かったので、私たちは家にいました。",
    }
    assert ls.classify(ls.from_texts(texts), model="languages")["predicted"].to_list() == list(
        texts
    )


def test_held_out_paragraphs_of_the_declaration(data):
    files = sorted((data / "udhr").glob("*.txt"))
    rows = [
        (line.strip(), file.stem) for file in files for line in file.read_text("utf-8").split("\n")
    ]
    corpus = labelled(*zip(*(row for row in rows if len(row[0]) >= 20), strict=True))
    assert metrics(ls.classify(corpus, label="kind", characters=True))["accuracy"] >= 0.99


def test_movie_reviews(data):
    corpus = ls.read(data / "classification" / "movie_reviews.zip")
    assert metrics(ls.classify(corpus, label="folder", folds=5))["accuracy"] >= 0.885


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aaaa", {}, "every known document has kind=a"),
        ("    ", {}, "no document has both words and a known kind"),
        ("aabb", {"label": "genre"}, "no field 'genre'"),
        ("aabb", {"label": None}, "give label"),
        ("aabb", {"unknown": "c"}, "the values are a, b"),
        ("aabb", {}, "5 folds need as many"),
        ("abcd", {"folds": 2}, "only one document"),
        ("aabb", {"folds": 2, "min_documents": 9}, "no feature is in 9"),
        ("aabb", {"folds": 2, "regularization": 0}, "regularization must be from"),
        ("aabb", {"n": 99}, "from 1 to 8"),
        ("aabb", {"model": STORED}, "no label is one of the model's"),
        ("aabb", {"model": STORED, "method": "svm"}, "trained already"),
        ("aabb", {"model": "nowhere"}, "there is no classifier"),
    ],
)
def test_refusals(labels, options, message):
    corpus = labelled(["dull film", "dull plot", "fine film", "fine plot"], list(labels))
    with pytest.raises(ls.LexiscopeError, match=message):
        ls.classify(corpus, **{"label": "kind", **options})


@pytest.mark.parametrize("show", ["metrics", "predictions", "features"])
def test_the_command_gives_the_table_and_a_chart(cli, tmp_path, show):
    reviews().write_csv("r.csv")
    asked = "--label", "mood", "--folds", 3, "--show", show, "--plot", "p.svg", "--save", "m"
    expected = ls.classify(ls.read("r.csv"), label="mood", folds=3, show=show).to_dicts()
    assert cli("classify", "r.csv", *asked, "--format", "json").rows == expected
    assert "good" in (tmp_path / "p.svg").read_text("utf-8")
    rows = cli("classify", "r.csv", "--model", "m", "--format", "json").rows
    assert np.mean(reviews()["mood"].to_numpy() == [row["predicted"] for row in rows]) > 0.9


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["POS", "NEG", "NA", "n/a", " ? ", "-"], ["POS", "NEG", None, None, None, None]),
        (["EU", "NA", "#N/A"], ["EU", "NA", None]),
        (["+", "-", "?"], ["+", "-", None]),
    ],
)
def test_marks_of_a_missing_label_are_no_class(written, meant, caplog):
    from lexiscope.documents.labels import labels_of

    assert labels_of(labelled(["word"] * len(written), written), "kind").to_list() == meant
    assert "to mean no label" in caplog.text


def test_an_empty_document_is_no_error_of_a_model(caplog):
    model = ls.documents.train_classifier(ls.from_texts(reviews(noise=0)), "mood")
    new = labelled(["dull awful", "fine superb", ""], ["bad", "good", "bad"])
    assert ls.classify(new, model=model, label="kind").row(0) == ("accuracy", 1, 2)
    assert "Left out 1 document with no words" in caplog.text
