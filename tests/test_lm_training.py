import math
import random
from collections import Counter

import numpy as np
import pytest
from naive_lm import Naive
from support import distribution, trained, zipfian_lines

import lexiscope as ls
from lexiscope.formulas import good_turing
from lexiscope.formulas.mixture import chain_weights
from lexiscope.lm import counting
from lexiscope.lm.smoothing import SMOOTHINGS

DISTRIBUTIONS = [name for name in SMOOTHINGS if name != "stupid-backoff"]


@pytest.mark.parametrize("share_bits", [2, 16])
def test_counts_against_a_dictionary(monkeypatch, share_bits):
    monkeypatch.setattr(counting, "_SHARE_BITS", share_bits)
    lines = zipfian_lines(0)
    model = trained(lines, order=4)
    words, text = (
        model.vocabulary.words.to_list(),
        model.preparation.marked(lines, model.vocabulary),
    )
    counted, found, below = counting.count_trie(text.ids, len(words), 4), {}, []
    for n in range(1, 5):
        grams = [tuple(words[k] for k in row) for _, rows in counted.trie.ngrams(n) for row in rows]
        found |= zip(grams, counted.counts[n - 1], strict=True)
        if n > 1:
            assert [below[k] for k in counted.suffixes[n - 2]] == [gram[1:] for gram in grams]
        below = grams
    assert +Counter(found) == Naive(lines, 4).counts


@pytest.mark.parametrize(
    "smoothing",
    [
        *("modified-kneser-ney", "kneser-ney", "absolute-discounting", "witten-bell", "katz"),
        *("laplace", "jeffreys-perks", "lidstone", "maximum-likelihood", "uniform"),
    ],
)
def test_against_the_textbook(smoothing, brown_documents):
    lines = "".join(brown_documents[::20]).splitlines()
    model, naive = trained(lines, order=3, smoothing=smoothing), Naive(lines, 3)
    for context in ("", "the", "one of the", "of course", "zzz of", "the zzz"):
        history = ("<s>", *context.replace("zzz", "<unk>").split())
        expected = naive.distribution(smoothing, history)
        assert distribution(model, context) == pytest.approx(expected, rel=2e-4, abs=1e-12)


@pytest.mark.parametrize("smoothing", DISTRIBUTIONS)
@pytest.mark.parametrize("seed", range(6))
def test_every_distribution_totals_one_and_is_what_scoring_uses(smoothing, seed):
    rng = random.Random(seed)
    lines = zipfian_lines(seed, rng.choice([1, 5, 400]), words=rng.choice([2, 8, 200]))
    order = rng.randint(1, 5)
    options = rng.choice([{}, {"min_count": 2}, {"max_vocabulary": 2}, {"prune": [0, 1][-order:]}])
    model = trained(lines, order=order, smoothing=smoothing, **options)
    for context in ["", "w0", "w0 w0 w0", "never seen", *rng.choices(lines, k=4)]:
        found = distribution(model, context)
        assert sum(found.values()) == pytest.approx(1, abs=1e-4)
        word = rng.choice(sorted(found.keys() - {"</s>"}))
        scored = model.score([f"{context} {word}"], per="token")["log10_probability"][-2]
        assert 10**scored == pytest.approx(found[word], rel=1e-4)
        assert smoothing == "maximum-likelihood" or min(found.values()) > 0


def test_kenlms_hand_checked_model(tmp_path):
    model = trained(["a a b a", "b a a b"], order=3)
    assert model.info()["ngrams"].to_list() == [5, 7, 7]
    assert model.log10_probability("zzz", start=False, end=False) == pytest.approx(-0.90309)
    assert model.log10_probability("a", start=False, end=False) == pytest.approx(-0.46943438)
    scores = model.score(["a a"], per="token")["log10_probability"].to_list()
    assert scores[:2] == pytest.approx([-0.37712017, -0.14885087])


def test_classroom_bigram():
    model = trained(["to eat"] * 860 + ["to go"] * (3256 - 860), order=2, smoothing="mle")
    assert distribution(model, "to")["eat"] == pytest.approx(0.2641, abs=1e-4)


def test_unknown_words_have_mass():
    row = trained(["red fox", "red hen"]).evaluate(["red owl"]).row(0, named=True)
    assert (row["tokens"], row["unknown"]) == (3, 1)
    assert row["perplexity_known"] < row["perplexity"] < math.inf


def test_undefined_discounts_are_fixed_and_told(caplog):
    assert trained(["a b"] * 5, order=3).predict("a")["word"][0] == "b"
    assert "fixed discounts" in caplog.text


def test_good_turing_on_singletons_alone():
    assert (
        min(distribution(trained(["p q r s"], order=1, smoothing="good-turing"), "").values()) > 0
    )


def test_simple_good_turing_on_gale_and_sampsons_prosody_data():
    spectrum = np.zeros(7847, dtype=np.int64)
    spectrum[1:10] = 120, 40, 24, 13, 15, 5, 11, 2, 2
    spectrum[[12, 17, 20, 23, 24, 25, 41, 45]] = 3
    spectrum[[14, 21, 26, 27, 31, 32, 34, 36]] = 2
    once = "10 15 16 19 28 33 43 46 47 50 71 84 101 105 121 124 146 162 193 199 224 226 254 257 339"
    once += " 421 456 481 483 1140 1256 1322 1530 2131 2395 6925 7846"
    spectrum[list(map(int, once.split()))] = 1
    expected = [0.7628079, 1.706448, 2.679796, 7838.899]
    assert good_turing.simple_good_turing(spectrum)[[1, 2, 3, 7846]] == pytest.approx(expected)
    lines = [f"t{r}_{k} " * r for r in np.flatnonzero(spectrum) for k in range(spectrum[r])]
    found = distribution(trained(lines, order=1, smoothing="good-turing"), "")
    assert found["<unk>"] == pytest.approx(120 / 30_902, rel=0.05)


def test_em_recovers_the_weights_of_a_chain():
    rng = np.random.default_rng(0)
    stops_at_top, stops_below = rng.random((2, 50_000)) < [[0.3], [0.8]]
    estimates = np.array([~stops_at_top & stops_below, stops_at_top], dtype=float)
    weights = chain_weights(estimates, np.ones(estimates.shape, dtype=int), 2, 1e-9)
    assert weights[:, 1] == pytest.approx([0.8, 0.3], abs=0.01)


def test_held_out_estimates_against_a_dictionary():
    train, test = zipfian_lines(1, 3000, 300), zipfian_lines(2, 1000, 100)
    first, second, *halves = (
        Counter({gram: count for gram, count in Naive(lines, 2).counts.items() if len(gram) == 2})
        for lines in (train, test, train[::2], train[1::2])
    )
    table = ls.lm.adjusted_counts(train, test=test, max_count=3)
    model = trained(train, order=2, smoothing="held-out", dev=test)
    for row in table.tail(3).to_dicts():
        grams = [gram for gram, count in first.items() if count == row["r"]]
        expected = sum(second[g] for g in grams) / len(grams) * first.total() / second.total()
        assert (row["types"], row["held_out"]) == (len(grams), pytest.approx(expected))
        pooled = [
            b[gram] * a.total() / b.total()
            for a, b in (halves, halves[::-1])
            for gram, count in a.items()
            if count == row["r"]
        ]
        assert row["deleted"] == pytest.approx(sum(pooled) / len(pooled))
        history, word = next(gram for gram in grams if gram[0] == "w0")
        total = sum(count for gram, count in first.items() if gram[0] == history)
        assert distribution(model, history)[word] == pytest.approx(min(expected, row["r"]) / total)


def test_stupid_backoff_gives_scores_and_no_perplexity(tmp_path):
    trained(["a b", "a c", "b"], order=2, smoothing="stupid-backoff").save(tmp_path / "m.arpa")
    model = ls.lm.load(tmp_path / "m.arpa")
    table = model.score(["a a"], per="token")
    assert [10**x for x in table["log10_score"]] == pytest.approx([2 / 3, 0.4 / 4, 0.4 * 3 / 8])
    assert "perplexity" not in model.score(["a"]).columns + model.rank(["a", "b"]).columns
    with pytest.raises(ls.InputError, match="no perplexity"):
        model.evaluate(["a"])


def test_vocabulary_limits(write):
    lines = ["a a a b b c", "a d"]
    known = lambda **options: set(distribution(trained(lines, **options), "")) - {"</s>", "<unk>"}  # noqa: E731
    assert known(min_count=2) == known(max_vocabulary=2) == known(prune=[1]) == {"a", "b"}
    assert known(vocabulary=["c", "z", "<unk>"]) == {"c", "z"}
    assert known(vocabulary=write("v.txt", "<s>\r\nC\nz\n"), fold_case=True) == {"c", "z"}
    assert distribution(trained(lines, min_count=2, order=1, smoothing="mle"), "")[
        "<unk>"
    ] == pytest.approx(0.2)


def test_literal_markers(tmp_path):
    plain, marked = trained(["a b", "b"]), trained(["<s> a b </s>", "b </s>"])
    assert distribution(plain, "a") == distribution(marked, "<s> a")
    assert plain.evaluate(["<s> a b </s>"]).equals(plain.evaluate(["a b"]))
    trained(["a <s> b </s> <unk> c"], order=2).save(tmp_path / "m.arpa")
    model = ls.lm.load(tmp_path / "m.arpa")
    assert model.predict("a")["word"][0] == r"\<s>"
    assert model.evaluate(["a <s> b <unk>"]).select("tokens", "unknown").row(0) == (5, 1)
    assert model.predict("zzz")["word"][0] == "c"


def test_characters_and_tags():
    model = ls.lm.train(
        ["The theme.", "Then the thing"], unit="characters", fold_case=True, order=3
    )
    assert model.predict("TH")["word"][0] == "e"
    assert model.predict("then ")["word"][0] == "t"
    assert model.score(["a t"], per="token")["token"].to_list() == ["a", "▁", "t", "</s>"]
    tagged = ls.from_texts(["the/D cat/N ,/P", "a/D dog/N"], input_format="tagged")
    tags = ls.lm.train(tagged, layer="xpos", order=2, drop_punctuation=True)
    assert tags.evaluate(tagged).equals(tags.evaluate(["D N", "D N"]))


@pytest.mark.parametrize(
    "options",
    [
        {"order": 0},
        {"smoothing": "best"},
        {"prune": [2, 1]},
        {"gamma": 1},
        {"smoothing": "kn", "discount": 2},
        {"dev": ["a"]},
        {"vocabulary": ["a"], "min_count": 2},
        {"layer": "mood"},
        {"classes": 1},
        {"ordre": 3},
    ],
)
def test_bad_options(options):
    with pytest.raises(ls.ParameterError):
        trained(["a b"], **options)


@pytest.mark.parametrize("parts", [{"cache": True}, {"classes": 4}, {"cache": True, "classes": 4}])
def test_adaptive_model_totals_one_and_never_looks_ahead(parts, tmp_path):
    documents = ["\n".join(zipfian_lines(seed, 60)) for seed in range(30)]
    trained(documents, order=3, **parts).save(tmp_path / "m")
    model, text = ls.lm.load(tmp_path / "m"), "w5 w9 zzz w5 w9\nw5 w9 w1"
    scores = model.score(["w7 w7 w9", text], per="token")["log10_probability"][4:]
    contexts = [
        "",
        "w5",
        "w5 w9",
        "w5 w9 zzz",
        "w5 w9 zzz w5",
        None,
        None,
        text[:18],
        text[:21],
        text,
    ]
    words = (text + "\n").replace("\n", " </s> ").replace("zzz", "<unk>").split()
    for context, word, score in zip(contexts, words, scores, strict=True):
        if context is not None:
            found = distribution(model, context)
            assert sum(found.values()) == pytest.approx(1, abs=1e-5)
            assert found[word] == pytest.approx(10**score, rel=1e-4)
    with pytest.raises(ls.ParameterError, match="ARPA cannot hold"):
        model.save(tmp_path / "m.arpa")


def test_word_classes_find_the_planted_ones():
    rng = random.Random(0)
    lines = [" ".join(f"{kind}{rng.randrange(8)}" for kind in "dnvdn") for _ in range(900)]
    model = trained(lines, order=2, classes=3)
    found = {
        (word[0], int(k))
        for word, k in zip(model.vocabulary.words[3:], model.classes.class_of[3:], strict=True)
    }
    assert len(found) == len({k for _, k in found}) == 3


def test_cache_and_classes_beat_kneser_ney_on_held_out_documents(brown_documents):
    training = [text for k, text in enumerate(brown_documents) if k % 10 != 9]
    plain, mixed = (
        trained(training, **parts).evaluate(brown_documents[9::10]).row(0)
        for parts in ({}, {"cache": True, "classes": 128})
    )
    assert mixed[0] < 0.88 * plain[0] and mixed[1] < 0.88 * plain[1]
