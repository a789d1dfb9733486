import gzip
import json
import pickle
import random
import subprocess

import numpy as np
import pytest
from support import ROOT, arpa_entries, built_peer, distribution, trained, zipfian_lines

import lexiscope as ls
from lexiscope.lm import loading
from lexiscope.lm.smoothing import SMOOTHINGS
from lexiscope.runtime import store

ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-1\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.25
-6e-1\tb\t0.125

\\2-grams:
-0.3\t<s> a\t-0.2
-0.1\tb </s>

\\3-grams:
-0.05\t<s> a b

\\end\\
"""


@pytest.fixture(scope="module")
def kenlm():
    return pytest.importorskip("kenlm")


@pytest.mark.parametrize("name", ["m.arpa", "m.arpa.gz", "m.lm"])
@pytest.mark.parametrize("order", [1, 2, 4, 14])
def test_round_trip(tmp_path, name, order):
    lines = [*zipfian_lines(0), "a\u00a0b c\u2028d e\x0cf \\2-grams: " + "x" * 5000]
    model = trained(lines, order=order)
    model.save(tmp_path / name)
    opened = ls.lm.load(tmp_path / name)
    assert opened.info().equals(model.info())
    assert opened.vocabulary.words.equals(model.vocabulary.words)
    ours, theirs = (m.score(lines)["log10_probability"].to_list() for m in (model, opened))
    assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("name", ["m.arpa", "m.lm"])
def test_a_model_prepares_text_as_it_was_trained(tmp_path, write, name):
    ls.lm.train(["The red fox didn’t run. It hid."], fold_case=True).save(tmp_path / name)
    model = ls.lm.load(tmp_path / name)
    assert model.log10_probability("Red Fox") == model.log10_probability("red fox")
    assert model.evaluate(["RED fox didn't run."]).select("tokens", "unknown").row(0) == (6, 0)
    trained(["run. it"]).save(tmp_path / name)
    model, file = ls.lm.load(tmp_path / name), write("t.txt", "run. it\n")
    assert model.evaluate(ls.read(file)).equals(model.evaluate(file))
    assert model.evaluate(file)["unknown"].item() == 0
    assert model.evaluate(ls.read(file, input_format="text"))["unknown"].item() == 2


def test_a_model_file_never_names_code_that_is_run(tmp_path):
    corpus = ls.from_texts(["a b."], tokenizer="builtins:str.split")
    ls.lm.train(corpus).save(tmp_path / "m")
    assert ls.lm.load(tmp_path / "m").evaluate(corpus)["unknown"].item() == 0
    with pytest.raises(ls.InputError, match="same --tokenizer"):
        ls.lm.load(tmp_path / "m").evaluate(["a b."])


@pytest.mark.parametrize(
    "contents",
    [
        ARPA,
        "\ufeffA preamble\n\n" + ARPA.replace("\n", " \r\n").replace("\t", "  ").rstrip(),
        ARPA.replace("<unk>", "<UNK>").replace("\n\n", "\n"),
        ARPA.encode("utf-16"),
        gzip.compress(ARPA.encode()),
    ],
    ids=range(5),
)
def test_backing_off_by_hand_in_a_file_pruned_as_srilm_does(write, contents):
    table = ls.lm.load(write("m.arpa", contents)).score(["a b zzz a"], per="token")
    expected = [-0.3, -0.05, 0.125 - 1, -0.4, -0.25 - 0.7]
    assert table["log10_probability"].to_list() == pytest.approx(expected)
    assert table["order"].to_list() == [2, 3, 1, 1, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.4\ta", "x\ta", "line 10: expected a log probability, 1 word"),
        ("-0.4\ta", "nan\ta", "line 10: expected"),
        ("-0.1\tb </s>", "-0.1\tb", "line 15: expected a log probability, 2 words"),
        ("\tb </s>", "\tb c", "line 15: a word is not among the unigrams"),
        ("<s> a b", "a a b", "line 18: the context is not among the 2-grams"),
        ("\tb </s>", "\t<s> a", "'<s> a' is listed twice"),
        ("-0.4\ta", "-0.4\tb", "line 11: this word is listed twice"),
        ("2=2", "2=3", "line 17: the header promises 3 2-grams, and there are 2"),
        ("2=2", "2:2", "line 3: expected ngram 2=COUNT"),
        ("\\2-grams", "\\3-grams", r"line 13: expected \\2-grams:"),
        ("\\end\\", "", "cut short"),
        ("\t</s>", "\tz", "no unigram </s>"),
        ("\\data\\", "", "not a language model"),
        ("\\data\\", "# lexiscope {\n\\data\\", "is damaged"),
    ],
)
def test_malformed_arpa(write, old, new, message):
    with pytest.raises(ls.InputError, match=message):
        ls.lm.load(write("m.arpa", ARPA.replace(old, new)))


def test_arpa_cut_anywhere_is_an_error(write):
    for size in range(len(ARPA) - 1):
        with pytest.raises(ls.InputError):
            ls.lm.load(write("m.arpa", ARPA[:size]))


def test_line_numbers_in_a_large_file(tmp_path):
    trained(zipfian_lines(0, 30_000, 5000), order=3).save(tmp_path / "m.arpa")
    lines = (tmp_path / "m.arpa").read_text().split("\n")
    lines[-9] = "oops"
    (tmp_path / "m.arpa").write_text("\n".join(lines))
    with pytest.raises(ls.InputError, match=f"line {len(lines) - 8:,}: .*oops"):
        ls.lm.load(tmp_path / "m.arpa")


@pytest.mark.parametrize("name", ["test.arpa", "test_nounk.arpa"])
def test_kenlms_own_files(data, kenlm, name):
    ours, theirs = ls.lm.load(data / "arpa" / name), kenlm.Model(str(data / "arpa" / name))
    rng, words = random.Random(0), [*ours.vocabulary.words[3:], "zzz", "<unk>"]
    grams = [
        gram.replace("</s>", "").replace("<s>", "") for gram in arpa_entries(data / "arpa" / name)
    ]
    for _ in range(500):
        line = " ".join(rng.choices(words + grams, k=rng.randint(0, 5)))
        start, end = rng.random() < 0.7, rng.random() < 0.7
        expected = theirs.score(line, bos=start, eos=end)
        assert ours.log10_probability(line, start=start, end=end) == pytest.approx(
            expected, rel=1e-5
        )


@pytest.mark.parametrize(
    ("smoothing", "order"), [*((name, 3) for name in SMOOTHINGS), ("kn", 1), ("kn", 6)]
)
def test_kenlm_loads_what_we_write(tmp_path, kenlm, smoothing, order):
    lines = zipfian_lines(0, length=3 if order == 6 else 9)
    model = trained(lines, order=order, smoothing=smoothing, fold_case=True)
    model.save(tmp_path / "m.arpa")
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    for line in lines[:20] if smoothing == "maximum-likelihood" else zipfian_lines(1, 20, 80):
        assert theirs.score(line) == pytest.approx(model.log10_probability(line), abs=1e-4)


@pytest.mark.parametrize(("order", "prune"), [(3, []), (5, []), (5, [0, 1, 2]), (3, [1, 1, 3])])
def test_same_model_as_lmplz(brown_documents, write, tmp_path, order, prune):
    text = write("t.txt", "\n".join(brown_documents[::6]))
    options = [
        "-o",
        order,
        "-S",
        "100M",
        "-T",
        tmp_path,
        "--text",
        text,
        "--arpa",
        tmp_path / "k.arpa",
    ]
    options += ["--prune", *prune] if prune else []
    subprocess.run([built_peer("lmplz"), *map(str, options)], check=True, capture_output=True)
    ls.lm.train(text, input_format="tokens", order=order, prune=prune).save(tmp_path / "o.arpa")
    ours, theirs = arpa_entries(tmp_path / "o.arpa"), arpa_entries(tmp_path / "k.arpa")
    assert ours.keys() == theirs.keys()
    assert np.abs(np.array(list(ours.values())) - [theirs[gram] for gram in ours]).max() < 1e-3


def test_published_perplexities_of_the_brown_split(brown_documents):
    lines = "".join(brown_documents).splitlines()
    training = [line for k, line in enumerate(lines) if k % 10 != 9]
    for order, expected in {3: (293.26, 247.76), 5: (287.45, 242.80)}.items():
        found = trained(training, order=order).evaluate(lines[9::10]).row(0)[:2]
        assert found == pytest.approx(expected, abs=0.005)


def test_format_1_still_opens():
    plain, adaptive = (ls.lm.load(ROOT / "tests/stores" / n) for n in ("model-1", "adaptive-1"))
    assert plain.log10_probability("a a", end=False) == pytest.approx(-0.37712017 - 0.14885087)
    assert plain.evaluate(["a-rather-long-word"])["unknown"].item() == 1
    assert adaptive.evaluate(["a-rather-long-word b"])["unknown"].item() == 0
    assert sum(distribution(adaptive, "b b").values()) == pytest.approx(1)


def test_damage_too_large_to_check_on_opening_never_crashes(tmp_path, monkeypatch):
    monkeypatch.setattr("lexiscope.lm.model._WORK_PER_TOKEN", 0)  # as with little scoring
    monkeypatch.setattr(loading, "MODEL", store.Kind("language model", 1, "", checked_bytes=0))
    lines = [*zipfian_lines(0), "a-rather-long-word"]
    trained(lines).save(tmp_path / "m")
    for path in (tmp_path / "m").glob("*.npy"):
        whole = path.read_bytes()
        path.write_bytes(whole[:128] + random.Random(0).randbytes(len(whole) - 128))
        model = ls.lm.load(tmp_path / "m")
        with np.errstate(all="ignore"):
            assert model.score(lines, per="document").height == len(lines)
        with pytest.raises(ls.InputError, match="damaged"):
            model.save(tmp_path / "m.arpa")
        del model
        path.write_bytes(whole)


def test_wrong_kind_of_store(tmp_path):
    ls.from_texts(["a"]).save(tmp_path / "c")
    trained(["a"]).save(tmp_path / "m")
    for action in (lambda: ls.lm.load(tmp_path / "c"), lambda: trained(["a"]).save(tmp_path / "c")):
        with pytest.raises(ls.InputError, match="holds a corpus"):
            action()
    header = json.loads((tmp_path / "m/lexiscope.json").read_text())
    header["facts"]["levels"][-1] += 9
    (tmp_path / "m/lexiscope.json").write_text(json.dumps(header))
    with pytest.raises(ls.InputError, match="json have changed"):
        ls.lm.load(tmp_path / "m")


def test_workers_get_a_stored_model_by_its_path(tmp_path):
    model = trained(zipfian_lines(0), fold_case=True)
    expected = model.log10_probability("W0 w1")
    model.save(tmp_path / "m")
    sent = pickle.dumps(ls.lm.load(tmp_path / "m"))
    assert len(sent) < 500
    for copy in (sent, pickle.dumps(model)):
        assert pickle.loads(copy).log10_probability("W0 w1") == expected
    model.save(tmp_path / "m")
    with pytest.raises(ls.InputError, match="replaced"):
        pickle.loads(sent)
