"""Taggers: against NLTK's, against naive versions, and on the treebanks."""

import itertools
import random

import nltk
import numpy as np
import pytest
from support import ROOT

import lexiscope as ls
from lexiscope.formulas.paired import sign_flip_p

METHODS = ["perceptron", "maxent", "hmm", "brill", "trigram,bigram,lookup,affix", "default"]
SMALL = "the/D cat/N sat/V\nthe/D dog/N ran/V\n"


def tagged(text):
    return ls.from_texts([text], input_format="tagged")


def tags(model, text):
    corpus = ls.annotate(ls.from_texts([text], input_format="tokens"), model)
    return corpus.layers[model.settings["layer"]].values().to_list()


def random_sentences(seed, n=60, words=("a", "bé", "cats", "hats", "ΛΌΓΟΣ", "ring", "sing")):
    rng = random.Random(seed)
    return [
        [(rng.choice(words), rng.choices("XYZ", [4, 2, 1])[0]) for _ in range(rng.randint(1, 6))]
        for _ in range(n)
    ]


def corpus_of(sentences):
    return tagged("\n".join(" ".join(map("/".join, sentence)) for sentence in sentences))


def treebank(data, name):
    return [ls.read(data / "ud" / f"{name}-ud-{part}.conllu.gz") for part in ("train", "dev")]


@pytest.mark.parametrize("seed", range(5))
def test_backoff_chain_against_nltk(seed):
    train = random_sentences(seed)
    test = random_sentences(seed + 100, words=("a", "bé", "cats", "bats", "king", "7", "q", "ring"))
    rules = {r"\d+": "NUM", "7|a": "LATE"}
    commonest = nltk.FreqDist(tag for sentence in train for _, tag in sentence).max()
    # Each is trained alone, since NLTK drops what its back-off would get right anyway.
    chain = [
        nltk.TrigramTagger(train),
        nltk.BigramTagger(train),
        nltk.UnigramTagger(train),
        nltk.AffixTagger(train, min_stem_length=0),
        nltk.RegexpTagger([(f"(?:{pattern})$", tag) for pattern, tag in rules.items()]),
        nltk.DefaultTagger(commonest),
    ]
    chain[0]._taggers = list(chain)
    ours = ls.tagging.train(
        corpus_of(train), method="trigram,bigram,lookup,affix,regex", rules=rules
    )
    expected = [tag for sentence in test for _, tag in chain[0].tag([w for w, _ in sentence])]
    assert ours.tag(corpus_of(test)).layers["xpos"].values().to_list() == expected


@pytest.mark.parametrize(
    ("name", "layer", "least"),
    [("en_ewt", "upos", 0.95), ("en_ewt", "xpos", 0.946), ("fr_sequoia", "upos", 0.97)],
)
def test_accuracy_of_the_default(data, name, layer, least):
    train, dev = treebank(data, name)
    model = ls.tagging.train(train, layer=layer)
    predicted = model.tag(dev).layers[layer].values()
    accuracy = (predicted == dev.layers[layer].values()).mean()
    assert model.evaluate(dev)["value"][0] == pytest.approx(accuracy) and accuracy >= least


@pytest.mark.parametrize("method", METHODS)
def test_stored_tagger_and_odd_input(method, tmp_path, monkeypatch):
    model = ls.tagging.train(corpus_of(random_sentences(0)), method=method)
    model.save(tmp_path / "m")
    text = "cats a\n\n日本語 שלום\n" + "ring hats " * 5000 + "\n" + "a sing bé\n" * 4000
    found = tags(model, text)
    monkeypatch.setenv("LEXISCOPE_THREADS", "1")
    assert found == tags(ls.tagging.load(tmp_path / "m"), text)
    assert len(found) == len(text.split()) and set(found) <= set("XYZ")
    assert found[-3:] == tags(model, "a sing bé")
    assert tags(model, "") == []


@pytest.mark.parametrize(("method", "times"), [("perceptron", 5), ("hmm", 1)])
def test_context_tags_an_unknown_word(method, times):
    assert tags(ls.tagging.train(tagged(SMALL * times), method=method), "the yak sat") == [
        "D",
        "N",
        "V",
    ]


@pytest.mark.parametrize("name", ["hmm", "brill", "bigram", "chunker"])
def test_format_1_still_opens(name):
    gold = ls.read(
        ROOT / "tests" / "stores" / "tagger-1" / "owl.vrt", columns="word,lemma,xpos,chunk"
    )
    scores = ls.evaluate(ROOT / "tests" / "stores" / "tagger-1" / name, gold)
    assert set(scores["value"].drop_nulls()) == {1}


@pytest.mark.parametrize("name", ["pipeline", "mst", "cascade"])
def test_a_pipeline_in_format_1_still_opens(name):
    folder = ROOT / "tests" / "stores" / "tagger-1"
    assert set(ls.evaluate(folder / name, ls.read(folder / "owl.conllu"), raw=True)["value"]) == {1}


def test_maximum_entropy(data):
    train, dev = treebank(data, "fr_sequoia")
    assert ls.tagging.train(train, method="maxent").evaluate(dev)["value"][0] >= 0.97


def test_tokens_without_a_tag_are_not_learned_or_scored(caplog):
    corpus = tagged("a/_ b/X\na/_ b/X\n")
    model = ls.tagging.train(corpus)
    assert tags(model, "a b") == ["X", "X"] and "2 tokens with no xpos" in caplog.text
    assert model.evaluate(corpus).row(0) == ("accuracy", 1.0, 2)


def test_scores_and_confusion():
    model = ls.tagging.train(tagged("a/X a/X b/Y"), method="lookup")
    gold = tagged("a/X a/Y b/Y c/X d/Y")
    assert ls.evaluate(model, gold)["value"].to_list() == pytest.approx([3 / 5, 2 / 3, 1 / 2])
    assert ls.annotation.confusion(model, gold, errors=True).rows() == [("Y", "X", 2, 2 / 3, "a")]
    assert ls.annotation.confusion(model, gold)["count"].sum() == 5


@pytest.mark.parametrize("seed", range(8))
def test_paired_test_against_enumeration(seed):
    differences = np.random.default_rng(seed).integers(-3, 5, 9)
    sums = np.array(list(itertools.product((1, -1), repeat=9))) @ differences
    assert sign_flip_p(differences) == pytest.approx(np.mean(abs(sums) >= abs(differences.sum())))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "choose from perceptron"),
        ({"method": "perceptron,lookup"}, "part of a chain"),
        ({"method": "regex"}, "go together"),
        ({"method": "regex", "rules": {"(": "X"}}, "not a valid regular expression"),
        ({"layer": "upos"}, "choose from word, xpos"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ls.ParameterError, match=message):
        ls.tagging.train(tagged(SMALL), **options)


def test_commands(cli, write, tmp_path):
    write("train.pos", SMALL * 5)
    write("new.txt", "The dog sat")
    assert "no tags to learn" in cli("train", "tagger", "new.txt", "-o", "m").err
    assert "not a stored tagger" in cli("evaluate", "m", "train.pos").err
    as_tagged = ["train.pos", "--input-format", "tagged"]
    assert cli("train", "tagger", *as_tagged, "-o", "m").status == 0
    assert cli("train", "tagger", *as_tagged, "-o", "d", "--method", "default").status == 0
    assert cli("annotate", "new.txt", "--model", "m", "-o", "new.conllu").status == 0
    assert ls.read(tmp_path / "new.conllu").layers["xpos"].values().to_list() == ["D", "N", "V"]
    rows = cli("evaluate", "m", *as_tagged, "--against", "d", "--format", "json").rows
    found = {row["metric"]: row["value"] for row in rows}
    assert found["difference"] == pytest.approx(2 / 3)
    assert found["p_value"] == pytest.approx(2 / 2**10)
    assert cli("evaluate", "d", *as_tagged, "--errors", "--plot", "c.svg").status == 0
    assert "Predicted" in (tmp_path / "c.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.conllu", "1\ta\ta\tX\t_\t_\t0\troot\t_\t_\n\n1\tb\tb\tX\n"),
        ("a.iob", "a X O\nb X O\nc O\n"),
        ("a.pos", "a/X\nb/X\nc/X d\n"),
    ],
)
def test_malformed_training_data_names_its_line(cli, write, name, text):
    write(name, text)
    outcome = cli(
        "train", "tagger", name, "-o", "m", *["--input-format", "tagged"] * (name == "a.pos")
    )
    assert outcome.status == 1 and "line 3" in outcome.err
