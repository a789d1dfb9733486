"""A word's senses: learned from labelled lines, grown from seeds, and found by clustering."""

import math
import random
import shutil

import polars as pl
import pytest
from support import ROOT

import lexiscope as ls
from lexiscope.meaning.senses.cues import Cues
from lexiscope.meaning.senses.model import METHODS
from lexiscope.meaning.senses.uses import Uses
from lexiscope.plots.output import svg

NEAR = {
    "money": ["loan", "cash", "interest", "clerk", "vault", "cheque"],
    "river": ["water", "boat", "mud", "reeds", "fish", "stream"],
}
SENSEVAL = """<?xml version="1.0"?>
<corpus lang="english"><lexelt item="bank.n">
<instance id="b.1" docsrc="BNC">
<answer instance="b.1" senseid="money"/><answer instance="b.1" senseid="building"/>
<context>
AT&T's loan, from the <head>bank</head>. It was &lt; 5%.
</context></instance>
<instance id="b.2"><context>Up the <head sats="x">river banks</head> we went</context></instance>
</lexelt></corpus>"""


def labelled_lines(size, seed):
    chance = random.Random(seed)

    def side(sense):
        return " ".join(chance.choices([*NEAR[sense], "the", "of", "a"], k=4))

    senses = ["money", "river", "money"] * (size // 3)
    rows = [(side(own), chance.choice(["bank", "banks"]), side(own), own) for own in senses]
    return pl.DataFrame(rows, ["left", "match", "right", "sense"], orient="row")


@pytest.fixture(scope="module")
def lines():
    return labelled_lines(60, 0)


@pytest.fixture(scope="module")
def corpus():
    table = labelled_lines(90, 1).with_row_index("year")
    text = pl.concat_str("left", "match", "right", separator=" ")
    return ls.from_texts(table.select("year", text=text, truth="sense"))


def test_cues_by_hand():
    corpus = ls.from_texts(["Muddy water, muddy Bank of 1999", "far away"])
    cues = Cues.of(Uses.of(corpus, "bank", "sense"))
    found = dict(zip(cues.names["cue"], cues.strengths.toarray()[0], strict=True))
    assert found["muddy"] == found["mudd*"] == pytest.approx(math.sqrt(1 + 4**-0.7))
    assert {"muddy ~ of", ", _ ~", "~ of 1999", "~ _ *00", "[bank]", "wate* … ~"} < found.keys()
    assert not {"far", "1999", ","} & found.keys()


@pytest.mark.parametrize("method", METHODS)
def test_examples_label_a_corpus_and_the_model_is_stored(lines, corpus, method, tmp_path):
    options = {"label": "truth", "context": 2}
    model = ls.meaning.train_senses(lines, method=method)
    table = ls.senses(corpus, model=model, **options)
    assert table.height == 90
    assert (table["sense"] == table["known"]).mean() > 0.95
    assert table["probability"].is_between(0.5, 1).all()
    model.save(tmp_path / "m")
    assert ls.senses(corpus, model=tmp_path / "m", **options).equals(table)
    direct = ls.senses(corpus, "bank*", examples=lines, method=method)
    assert direct["sense"].equals(table["sense"])
    assert (
        table.drop("sense", "probability", "evidence", "known")
        .sort("document")
        .equals(ls.concordance(corpus, "bank*", context=2).sort("document"))
    )


def test_a_decision_list_by_hand():
    rows = [("x", "bank", "loan", "money")] * 3 + [("y", "bank", "mud", "river")] * 2
    table = pl.DataFrame(rows, ["left", "match", "right", "sense"], orient="row")
    model = ls.meaning.train_senses(table, method="decision-list")
    assert model.rules(1).row(0) == ("loan", "money", pytest.approx(math.log(3.1 / 0.1), abs=1e-4))
    found = ls.senses(ls.from_texts(["mud mud mud y bank and a loan"]), model=model)
    assert found.select("sense", "evidence", "probability").row(0) == (
        "money",
        "loan",
        pytest.approx(3.1 / 3.2),
    )


def test_folds_give_chance_for_random_labels_even_in_copies(lines):
    examples = ls.meaning.read_examples(lines)
    assert dict(ls.senses(examples, folds=5).drop("items").rows()) == pytest.approx(
        {"accuracy": 1, "macro_f1": 1, "commonest_sense": 2 / 3}
    )
    shuffled = lines.with_columns(pl.col("sense").shuffle(seed=1))
    copies = ls.meaning.read_examples(pl.concat([shuffled] * 3))
    assert ls.senses(copies, folds=5)["value"][0] < 0.75


@pytest.mark.parametrize("method", [None, "decision-list", "svm"])
def test_seeds_grow(corpus, method):
    options = {"method": method, "label": "truth"}
    table = ls.senses(corpus, "bank*", seeds={"money": "loan", "river": ["wat*"]}, **options)
    assert (table["sense"] == table["known"]).mean() > 0.9
    assert table["evidence"].is_in(["loan", "wat*"]).mean() < 0.8
    assert ls.senses(corpus, "bank*", seeds="money=loan; river=wat*", **options).equals(table)


def test_senses_are_found_named_and_counted(corpus):
    assert ls.senses(corpus, "bank*", clusters=2, label="truth", score=True)["value"][0] == 1
    summary = ls.senses(corpus, "bank*", summary=True)
    assert summary.select("sense", "lines").rows() == [(1, 60), (2, 30)]
    for cues, words in zip(summary["cues"], NEAR.values(), strict=True):
        assert set(cues.split(", ")[:6]) == set(words)
    assert ls.senses(corpus, "bank*", only=2).height == 30
    grouped = ls.senses(corpus, "bank*", summary=True, by="year/45")
    assert grouped.select("year", "sense", "lines").rows() == [
        (year, *row) for year in (0, 45) for row in ((1, 30), (2, 15))
    ]
    assert "Share of the lines" in svg(ls.plots.senses(grouped))
    assert ls.senses(corpus, "bank*", clusters=5, sample=20)["sense"].n_unique() == 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_senseval_as_running_text(write, encoding, caplog):
    examples = ls.meaning.read_examples(write("s.xml", SENSEVAL.encode(encoding)))
    assert examples.documents.rows() == [("b.1", "bank", "money"), ("b.2", "bank", None)]
    assert examples.texts().to_list() == [
        "AT&T's loan, from the bank. It was < 5%.",
        "Up the river banks we went",
    ]
    assert Uses.of(examples, None, "sense").forms() == ["bank", "river banks"]
    assert examples.n_sentences == 3
    assert "first of several senses in 1 instance" in caplog.text


def test_real_senseval_lines(data):
    examples = ls.meaning.read_examples(data / "wsd" / "senseval.zip")
    assert examples.documents["word"].unique_counts().to_list() == [4333, 2368, 4146, 4378]
    assert ls.senses(examples, "interest", folds=5)["value"][0] > 0.93


def test_a_concordance_with_some_senses_typed_in_is_filled(corpus, cli, tmp_path):
    corpus.save(tmp_path / "c.lsx")
    truth = corpus.documents["truth"]
    typed = [
        own.upper() if k == 0 else own if k < 40 else "?" * (k % 2) for k, own in enumerate(truth)
    ]
    table = ls.concordance(corpus, "bank*").with_columns(Sense=pl.Series(typed))
    ls.write_table(table.rename({"left": "Left context", "match": "KWIC"}), tmp_path / "l.xlsx")
    rows = cli("senses", "l.xlsx", "--save", "m", "--format", "json").rows
    assert {row["document"]: row["sense"] for row in rows} == dict(
        zip(table["document"], truth, strict=True)
    )
    assert sum(row["known"] is None for row in rows) == 50
    assert len(cli("senses", "c.lsx", "--model", "m", "--format", "json").rows) == 90
    screen = cli("senses", "c.lsx", "bank*", "--format", "table", "--top", "4").out
    assert [line.split()[0] for line in screen.splitlines()[2:]] == ["1", "1", "2", "2"]


def test_a_stored_model_of_format_1_opens(tmp_path):
    stored = ROOT / "tests" / "stores" / "senses-1"
    table = ls.senses(ls.from_texts(["a bank loan", "the muddy banks"]), model=stored)
    assert dict(table.select("document", "sense").rows()) == {"1": "money", "2": "river"}
    shutil.copytree(stored, tmp_path / "m")
    next((tmp_path / "m").glob("*weights*")).write_bytes(b"x")
    with pytest.raises(ls.InputError, match="is damaged"):
        ls.meaning.load_senses(tmp_path / "m")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("c.lsx zebra", 1, "does not have 'zebra'"),
        ("c.lsx", 2, "give the word"),
        ("c.lsx bank --sample 4", 1, "too rare"),
        ("c.lsx bank* --clusters 95", 1, "90 lines cannot make 95"),
        ("c.lsx bank --folds 5", 1, "no field 'sense'"),
        ("c.lsx bank --label meaning", 1, "no field 'meaning'"),
        ("c.lsx bank --seeds money=loan", 2, "two senses or more"),
        ("c.lsx bank --seeds loan --seeds zebra", 1, "no line has a seed of 'zebra'"),
        ("c.lsx bank --seeds loan --seeds mud --clusters 2", 2, "do not go together"),
        ("c.lsx bank --only 9", 1, "no line has the sense '9'"),
        ("c.lsx loan --examples l.csv", 1, "the examples do not have 'loan'"),
        ("c.lsx bank --model c.lsx", 1, "holds a corpus"),
        ("c.lsx bank --model l.csv", 1, "not a stored sense model"),
        ("l.csv --where sense=money", 1, "all have the sense 'money'"),
        ("l.csv --folds 99", 1, "cannot make 99 folds"),
        ("l.csv --save l.csv", 1, "it is a file"),
        ("headless.xml", 1, "line 5: the context has no <head>"),
        ("cut.xml", 1, "line 8: the instance has no <context>"),
    ],
)
def test_messages(cli, corpus, lines, write, tmp_path, arguments, status, message):
    corpus.save(tmp_path / "c.lsx")
    write("l.csv", lines.write_csv())
    write("headless.xml", SENSEVAL.replace("<head>", ""))
    write("cut.xml", SENSEVAL.partition("<context>Up")[0])
    outcome = cli("senses", *arguments.split())
    assert (outcome.status, message in outcome.err) == (status, True), outcome.err


def test_senses_that_differ_in_spacing_are_one(lines):
    typed = (lines["sense"] + " bank").scatter([0, 1], ["Money  bank.", "river\xa0bank"])
    table = ls.senses(ls.meaning.read_examples(lines.with_columns(typed)))
    assert set(table["known"]) == {"money bank", "river bank"}


def test_lines_from_one_source_are_in_one_fold(caplog):
    rows = [
        (f"name{k} line{n}", "bank", f"place{k}", "ab"[k % 2], f"{k}.txt")
        for k in range(10)
        for n in range(4)
    ]
    table = pl.DataFrame(rows, ["left", "match", "right", "sense", "document"], orient="row")
    assert ls.senses(ls.meaning.read_examples(table), folds=5)["value"][0] < 0.75
    single = ls.meaning.read_examples(table.with_columns(document=pl.lit("novel.txt")))
    assert ls.senses(single, folds=5)["value"][0] < 0.75
    assert "too few documents" in caplog.text


def test_lines_of_several_words(lines, caplog):
    words = ["bank"] * 20 + ["Bank "] * 10 + ["shore"] * 29 + [None]
    senses = lines["sense"][:30].append(lines["sense"][30:].str.head(3))
    examples = ls.meaning.read_examples(lines.with_columns(senses, word=pl.Series(words)))
    assert ls.senses(examples, by="word")["word"].to_list() == ["bank"] * 30 + ["shore"] * 29
    assert "Left out 1 line with an empty field word" in caplog.text
    assert ls.senses(examples, only="riv")["word"].unique().to_list() == ["shore"]


def test_a_line_with_no_word_is_of_the_one_that_has_its_match(lines, caplog):
    words, matches = ["bank"] * 30 + ["shore"] * 29 + [None], ["bank"] * 30 + ["shores"] * 30
    table = lines.with_columns(word=pl.Series(words), match=pl.Series(matches))
    assert (
        ls.senses(ls.meaning.read_examples(table))["word"].to_list()
        == ["bank"] * 30 + ["shore"] * 30
    )
    assert "Left out" not in caplog.text


def test_probabilities_from_seeds_are_about_as_high_as_the_accuracy(data):
    lines = ls.meaning.read_examples(data / "wsd" / "senseval.zip").where(word="interest")
    seeds = {
        "interest_6": "rate*,percent",
        "interest_5": "stake,sell",
        "interest_1": "show*,express*",
    }
    table = ls.senses(lines, seeds=seeds)
    assert table["probability"].mean() == pytest.approx(
        (table["sense"] == table["known"]).mean(), abs=0.2
    )
