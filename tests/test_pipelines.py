"""Pipelines, the English one, and annotation on demand."""

import gzip
import re

import conllu
import numpy as np
import polars as pl
import pytest
from support import DATA, TOM_SAWYER
from test_tagging import tagged, treebank

import lexiscope as ls
from lexiscope.annotation.english import FOLDER
from lexiscope.annotation.treebank_scores import running_text

EWT_DEV = DATA / "ud" / "en_ewt-ud-dev.conllu.gz"
TEXT = "I don’t like the well-known geese. They cannot fly, and Ann's can't."
OFFICIAL = {"Words": "words", "Sentences": "sentences", "UPOS": "upos", "UFeats": "feats", "Lemmas": "lemmas", "UAS": "uas", "LAS": "las"}  # fmt: skip


def values(corpus, layer):
    return corpus.layers[layer].values().to_list()


def scores(*arguments, **options):
    return dict(ls.evaluate(*arguments, **options).select("metric", "value").rows())


@pytest.fixture(scope="module")
def french(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("french") / "model"
    ls.annotation.train_pipeline(treebank(data, "fr_sequoia")[0], epochs=4).save(path)
    return path


def test_the_shipped_model_meets_its_card(data):
    dev = ls.read(EWT_DEV)
    found = scores("english", dev)
    least = {"upos": 0.95, "xpos": 0.946, "lemmas": 0.965, "uas": 0.855, "las": 0.82}
    assert all(found[name] >= value for name, value in least.items())
    assert scores("english", dev, raw=True)["words"] >= 0.989
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 10_000_000


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("name", ["en_ewt", "fr_sequoia"])
def test_scores_against_udtools(data, french, tmp_path, name, raw):
    udeval = pytest.importorskip("udtools.udeval")
    model, dev = "english" if name == "en_ewt" else french, treebank(data, name)[1]
    ls.convert(dev, tmp_path / "gold.conllu")
    ls.convert(ls.annotate(running_text(dev) if raw else dev, model), tmp_path / "ours.conllu")
    files = (udeval.load_conllu_file(str(tmp_path / f"{side}.conllu")) for side in ("gold", "ours"))
    theirs, ours = (
        udeval.evaluate(*files),
        {"words": 1, "sentences": 1, **scores(model, dev, raw=raw)},
    )
    assert {key: ours[own] for key, own in OFFICIAL.items()} == pytest.approx(
        {key: theirs[key].f1 for key in OFFICIAL}
    )


def test_french_needs_no_code(data, french, tmp_path):
    found = scores(french, treebank(data, "fr_sequoia")[1])
    assert found["upos"] >= 0.97 and found["las"] >= 0.84
    text = "Au début, l'enfant parle du chat et il y a des problèmes avec le chien des voisins."
    corpus = ls.annotate(ls.from_texts([text]), french)
    words = "À le début , l' enfant parle de le chat et il y a des problèmes avec le chien de les voisins ."
    assert values(corpus, "word") == words.split()
    ls.convert(corpus, tmp_path / "a.conllu")
    corpus.save(tmp_path / "stored")
    for each in (corpus, ls.read(tmp_path / "a.conllu"), ls.read(tmp_path / "stored")):
        assert each.text().strip() == text
        assert ls.concordance(each, "des|du chat")["match"].to_list() == ["du chat"]
        assert ls.concordance(each, "des").height == 2
        assert ls.concordance(each, "les", context=1).row(0)[1:4] == ("de", "les", "voisins")


def test_words_lemmas_and_the_written_form(tmp_path):
    corpus = ls.annotate(ls.from_texts([TEXT, "Children were splorking the zarfs"]))
    assert values(corpus, "word")[:9] == [
        "I",
        "do",
        "n’t",
        "like",
        "the",
        "well",
        "-",
        "known",
        "geese",
    ]
    assert values(corpus, "lemma")[-5:] == ["child", "be", "splork", "the", "zarf"]
    hard = ls.annotate(ls.from_texts(["He smiled, nodded, peeped out, repeated it and fled."]))
    assert {"smile", "nod", "peep", "repeat", "flee"} <= {*values(hard, "lemma")}
    assert corpus.text() == TEXT and ls.annotate(corpus).n_tokens == corpus.n_tokens
    ls.convert(corpus, tmp_path / "a.conllu")
    first = conllu.parse((tmp_path / "a.conllu").read_text("utf-8"))[0]
    assert (first[1]["id"], first[1]["form"], first[2]["misc"]) == ((2, "-", 3), "don’t", None)


@pytest.mark.parametrize(
    "query", ["don't", "cannot", "well-known", "well-*", "*n't", "its", "Tom's aunt", "won't|can't"]
)
def test_a_plain_search_finds_the_same_after_annotation(tom, tmp_path, query):
    annotated = ls.annotate(tom, layers="upos")
    ls.convert(annotated, tmp_path / "a.conllu")
    before = ls.concordance(tom, query)["match"]
    for corpus in (annotated, ls.read(tmp_path / "a.conllu")):
        after = ls.concordance(corpus, query)["match"]
        assert after.len() == before.len() and ("*" in query or after.equals(before))


def test_plain_search_finds_a_word_that_the_treebank_splits(data):
    written = re.findall(
        r"(?im)^\d+-\d+\tdon['’]t\t", gzip.decompress(EWT_DEV.read_bytes()).decode()
    )
    assert ls.concordance(ls.read(EWT_DEV), "don't").height == len(written) > 20


@pytest.mark.parametrize(
    "analysis",
    [
        lambda corpus: ls.concordance(corpus, "{be} _VBG"),
        lambda corpus: ls.hits(corpus, '[lemma="go" & tag="VBD"]', cql=True, by="document"),
        lambda corpus: ls.frequencies(corpus, layer="lemma"),
        lambda corpus: ls.frequencies(corpus, layer="coarse"),
        lambda corpus: ls.collocations(corpus, pattern="justeson-katz"),
        lambda corpus: ls.collocation_lines(corpus, "old lady", pattern="ADJ NOUN"),
        lambda corpus: ls.keywords(corpus, ls.from_texts([TEXT]), layer="lemma"),
        lambda corpus: ls.tagging.spans(ls.tagging.chunk(corpus, "NP: {<JJ><NN>}")),
    ],
)
def test_on_demand_is_annotate_first(tom, analysis):
    found = analysis(tom)
    assert found.height and found.equals(
        analysis(ls.annotate(tom, layers=["upos", "xpos", "lemma"]))
    )


def test_a_corpus_keeps_its_own_tokens_and_tags():
    corpus = tagged("we/own don't/own go/own ,/own went/own")
    assert ls.concordance(corpus, "{go}_own")["match"].to_list() == ["go", "went"]
    assert ls.frequencies(corpus, layer="lemma")["count"].sum() == 4


def test_blank_columns_count_as_missing(tmp_path):
    ls.convert(ls.from_texts(["The owls went."]), tmp_path / "a.conllu")
    assert ls.concordance(ls.read(tmp_path / "a.conllu"), "{owl} _VERB").height == 1


def test_other_languages_get_a_message(data, caplog, tom):
    udhr = ls.read(data / "udhr")
    for values_, one in udhr.groups("document"):
        if values_["document"] != "eng.txt":
            with pytest.raises(ls.InputError, match="not English"):
                ls.frequencies(one, layer="lemma")
    with pytest.raises(ls.InputError, match="not English"):
        ls.annotate(ls.from_texts(["Der Hund schläft unter dem Tisch."]))
    mixed = ls.annotate(ls.join([tom, udhr.where(document="fra.txt")]), layers="upos")
    assert (
        set(values(mixed.where(document="fra.txt"), "upos")) == {"_"} and "fra.txt" in caplog.text
    )
    assert "_" not in values(mixed.where(document=TOM_SAWYER.name), "upos")
    assert ls.annotate(udhr, "english", layers="upos").layer("upos")
    assert ls.annotate(ls.from_texts(["Colorless green ideas sleep furiously."])).n_tokens == 6


def test_odd_input_and_threads(monkeypatch):
    texts = ["", "...", "_", "It is the 日本語 of שלום that we like.", "the owl and " * 3400]
    corpus = ls.annotate(ls.from_texts(texts))
    monkeypatch.setenv("LEXISCOPE_THREADS", "1")
    again = ls.annotate(ls.from_texts(texts))
    assert all(values(corpus, name) == values(again, name) for name in corpus.layers)
    assert np.diff(corpus.sentence_offsets).max() > 10_000
    assert ls.annotate(ls.from_texts([""])).n_tokens == 0


def test_commands(cli, write, tmp_path):
    write("a.txt", TEXT)
    assert "\tgoose\t" in cli("annotate", "a.txt", "-o", "-").out
    assert cli("annotate", "a.txt", "--layers", "lemma,entity", "-o", "a.lsx").status == 0
    assert list(ls.read(tmp_path / "a.lsx").layers) == ["word", "lemma", "entity"]
    assert cli("annotate", "a.txt", "--layers", "mood", "-o", "a.lsx").status == 2
    assert cli("annotate", "a.txt", "-o", "a.conllu").status == 0
    assert cli("train", "pipeline", "a.conllu", "-o", "m").status == 0
    rows = cli("evaluate", "english", "a.conllu", "--raw", "--format", "json").rows
    assert {row["value"] for row in rows} == {1}
    rows = cli(
        "evaluate", "m", "a.conllu", "--against", "english", "--layer", "head", "--format", "json"
    ).rows
    assert rows[-3] == {"metric": "accuracy_against", "value": 1, "items": 21}


def test_scores_on_the_layers_that_the_gold_corpus_has():
    gold = ls.from_texts(["The/DT dog/NN ran/VBD ./NN"], input_format="tagged")
    assert scores("english", gold)["xpos"] == 0.75
    assert ls.annotation.confusion("english", gold, errors=True)["predicted"].to_list() == ["."]
    assert scores(ls.tagging.train(gold, layer="coarse", method="lookup"), gold)["accuracy"] == 1
    with pytest.raises(ls.ParameterError, match="unknown layer"):
        ls.evaluate("english", gold, layer="tags")
    with pytest.raises(ls.ParameterError, match="words themselves"):
        ls.tagging.train(gold, layer="xpos+word")


def test_layers_added_in_two_steps_leave_the_same_documents_blank(caplog):
    prose = "The old man saw the dog, and it was in the garden with him. " * 40
    parts = (
        "It is the zork-of-it, the blorp-fnord-quux-wibble-way and the frob-nitz-glorp-one. " * 9
    )
    french = "Le vieux chien dormait dans le jardin pendant que les enfants jouaient dehors. " * 4
    corpus = ls.from_texts([prose, parts, french])
    stepwise = ls.annotate(ls.annotate(corpus, layers=["upos", "xpos"]), layers=["head", "deprel"])
    assert caplog.text.count("being not English") == 1
    blank = ls.tokenize(stepwise).group_by("document").agg((pl.col("deprel") == "_").all())
    assert blank.sort("document")["deprel"].to_list() == [False, False, True]
