import math
import random
import statistics
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom
from support import counts, naive_ngrams, random_corpus

import lexiscope as ls
from lexiscope.counts import ngrams


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n", [1, 2, 3])
def test_against_a_naive_count(seed, n, monkeypatch):
    monkeypatch.setattr(ngrams, "BLOCK_TOKENS", 17)
    corpus = random_corpus(seed, documents=5)
    by_document = naive_ngrams(corpus, n)
    sizes = [words.total() for words in naive_ngrams(corpus, 1)]
    total = sum(by_document, Counter())
    table = ls.frequencies(corpus, n=n)
    assert table["term"].to_list() == sorted(total, key=lambda term: (-total[term], term))
    for row in table.to_dicts():
        v, f = [document[row["term"]] for document in by_document], total[row["term"]]
        rates = [count / size for count, size in zip(v, sizes, strict=True) if size]
        dp = sum(abs(count / f - size / sum(sizes)) for count, size in zip(v, sizes, strict=True))
        variation = statistics.pstdev(rates) / statistics.mean(rates)
        assert (row["count"], row["documents"]) == (f, sum(map(bool, v)))
        assert row["per_million"] == pytest.approx(1e6 * f / sum(sizes))
        assert row["dp"] == pytest.approx(dp / 2)
        assert row["juilland_d"] == pytest.approx(
            1 - variation / math.sqrt(len(rates) - 1), abs=1e-7
        )
    assert ls.frequencies(corpus, n=n, top=2).equals(table.head(2))


@pytest.mark.parametrize("n", [5, 6, 13, 40])
def test_ngrams_too_long_for_one_key(n, monkeypatch):
    monkeypatch.setattr(ngrams, "BLOCK_TOKENS", 1000)
    line = " ".join(f"w{k}" for k in random.Random(n).choices(range(5000), k=3000))
    corpus = ls.from_texts([line, line[:9000], "w1 w2"], input_format="tokens")
    assert counts(ls.frequencies(corpus, n=n)) == sum(naive_ngrams(corpus, n), Counter())


def test_no_false_neighbours():
    assert counts(ls.frequencies(ls.from_texts(["red, fox. Red hen"]), n=2)) == {"red hen": 1}
    corpus = ls.from_texts(["Dogs and cats chase mice"])
    assert counts(ls.frequencies(corpus, n=2, stopwords="english")).keys() == {
        "cats chase",
        "chase mice",
    }


def test_options(write):
    corpus = ls.from_texts(["The dog runs, the dogs ran. Running being fun"])
    assert counts(ls.frequencies(corpus, case_sensitive=True))["The"] == 1
    assert counts(ls.frequencies(corpus, punctuation=True))[","] == 1
    assert counts(ls.frequencies(corpus, min_count=2)) == {"the": 2}
    stems = counts(ls.frequencies(corpus, stem="english", stopwords="en"))
    assert stems == {"dog": 2, "run": 2, "ran": 1, "fun": 1}
    stop_file = write("stop.txt", "# my list\nTHE, dog\r\nruns | a verb, like ran\n")
    assert set(counts(ls.frequencies(corpus, stopwords=stop_file))) == {
        *("dogs", "ran", "running", "being", "fun")
    }
    for bad in ({"n": 0}, {"stem": "klingon"}, {"layer": "mood"}, {"top": -1}):
        with pytest.raises(ls.ParameterError):
            ls.frequencies(corpus, **bad)


def test_equal_parts():
    corpus = ls.from_texts(["a b a", "b c b c b"])
    rows = ls.frequencies(corpus, parts=2).select("term", "documents", "dp").rows()
    assert rows == [("b", 2, 0.0), ("a", 1, 0.5), ("c", 1, 0.5)]


def test_spectrum_and_lengths():
    corpus = ls.from_texts(["Aa aa b cé. Aa b ddd! ..."])
    assert ls.spectrum(corpus).select("count", "types").rows() == [(1, 2), (2, 1), (3, 1)]
    assert ls.lengths(corpus).select("length", "count").rows() == [(1, 2), (2, 4), (3, 1)]
    assert ls.lengths(corpus, unit="sentences").select("length", "count").rows() == [(3, 1), (4, 1)]


def naive_mtld(words):
    factors, run = 0, []
    for word in words:
        run.append(word)
        if len(set(run)) / len(run) <= 0.72:
            factors, run = factors + 1, []
    return len(words) / (factors + ((1 - len(set(run)) / len(run)) / 0.28 if run else 0))


def test_diversity_against_the_definitions():
    rng = np.random.default_rng(0)
    texts = [[f"w{k}" for k in rng.zipf(1.3, size)] for size in (300, 500)]
    corpus = ls.from_texts([*map(" ".join, texts), "too short", ""])
    *rows, short, empty = ls.diversity(corpus, per_document=True, window=50).to_dicts()
    for words, row in zip(texts, rows, strict=True):
        n, frequencies = len(words), Counter(words).values()
        windows = [len(set(words[k : k + 50])) / 50 for k in range(n - 49)]
        assert row["mattr"] == pytest.approx(statistics.mean(windows))
        assert row["mtld"] == pytest.approx((naive_mtld(words) + naive_mtld(words[::-1])) / 2)
        assert row["hdd"] == pytest.approx(sum(hypergeom.sf(0, n, f, 42) for f in frequencies) / 42)
        assert row["yule_k"] == pytest.approx(1e4 * (sum(f * f for f in frequencies) - n) / n**2)
        assert row["hapaxes"] == sum(f == 1 for f in frequencies)
    assert (short["mattr"], short["hdd"], short["ttr"], empty["ttr"]) == (None, None, 1, None)


def test_counts_per_document():
    sample = [17, 125, 99, 300, 80, 36, 43, 65, 78, 259, 62, 36, 40, 120, 45]
    corpus = ls.from_texts(["x " * count + "y " * (1000 - count) for count in sample] + [""])
    found = ls.dispersion(corpus, "x", summary=True).row(0, named=True)
    assert [found[name] for name in ("mean", "median", "mode", "variance", "sd")] == pytest.approx(
        [93.667, 65, 36, 6729.524, 82.034], abs=1e-3
    )
    table = ls.dispersion(corpus, "x")
    assert table["count"].to_list() == [*sample, 0]
    assert table["z"][3] == pytest.approx((300 - 93.6667) / 82.0337, abs=1e-4)


def simulated(exponent, shift, words=300_000, types=50_000):
    weights = (np.arange(1, types + 1) + shift) ** -exponent
    ranks = np.random.default_rng(1).choice(types, words, p=weights / weights.sum())
    return ls.from_texts([pl.Series(ranks).cast(pl.String).str.join(" ").item()])


@pytest.mark.parametrize(
    ("exponent", "shift"), [(1.0, 0), (0.9, 0), (1.3, 0), (1.1, 2.7), (1.5, 20)]
)
def test_fits_recover_known_parameters(exponent, shift):
    zipf, mandelbrot = ls.zipf(simulated(exponent, shift), fit=True).to_dicts()
    assert mandelbrot["exponent"] == pytest.approx(exponent, abs=0.03)
    assert mandelbrot["shift"] == pytest.approx(shift, rel=0.1, abs=0.2)
    assert mandelbrot["ks_distance"] < 0.01
    if shift:
        assert mandelbrot["aic"] < zipf["aic"] and mandelbrot["r_squared"] > zipf["r_squared"]
    else:
        assert zipf["exponent"] == pytest.approx(exponent, abs=0.015)


def test_growth_recovers_the_exponent_and_counts_exactly():
    words = [f"w{k}" for k in np.random.default_rng(2).zipf(1.6, 400_000)]
    corpus = ls.from_texts([" ".join(words)])
    assert ls.growth(corpus, fit=True)["exponent"].item() == pytest.approx(1 / 1.6, abs=0.03)
    for read, types, hapaxes, _ in ls.growth(corpus, points=4).rows():
        seen = Counter(words[:read])
        assert (types, hapaxes) == (len(seen), sum(count == 1 for count in seen.values()))


@pytest.mark.parametrize("texts", [[], [""], ["..."], ["one"]])
def test_next_to_nothing(texts):
    corpus = ls.from_texts(texts)
    for table in (
        ls.frequencies(corpus, n=2),
        ls.frequencies(corpus, n=100),
        ls.collocations(corpus),
        ls.concordance(corpus, "x* y", sort="left"),
    ):
        assert table.is_empty()
    words = int(texts == ["one"])
    assert ls.info(corpus)["words"].item() == ls.diversity(corpus)["words"].item() == words
    assert ls.spectrum(corpus).height == ls.lengths(corpus).height == words
    assert ls.frequencies(corpus).height == words
    assert ls.dispersion(corpus, "one", summary=True)["documents"][0] == words
    for law in (ls.zipf, ls.growth):
        with pytest.raises(ls.InputError, match="needs"):
            law(corpus)
