import math
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, hypergeom
from support import counts, naive_ngrams, random_corpus, sentences_of

import lexiscope as ls
from lexiscope.counts import windows
from lexiscope.formulas import association
from lexiscope.formulas.association import MEASURES, Contingency


@pytest.mark.parametrize(
    ("measure", "table", "expected", "within"),
    [
        ("t-score", (8, 15828, 4675, 14307668), 0.999932, 1e-6),
        ("chi-square", (8, 15828, 4675, 14307668), 1.5489, 1e-4),
        ("t-score", (20, 42, 20, 14307668), 4.4721, 1e-4),
        ("pmi", (20, 42, 20, 14307668), 18.38, 0.01),
        ("pmi", (20, 15019, 15629, 14307668), 0.29, 0.01),
        ("chi-square", (59, 67, 65, 571007), 456399.76, 0.01),
        ("log-likelihood", (150, 12593, 932, 14307668), 1291.32, 0.01),
        ("log-likelihood", (110, 2552, 221, 31777), 270.72, 0.01),
        ("log-likelihood", (8, 13, 32, 31777), 95.29, 0.01),
        ("chi-square", (60_000, 10**8, 110_000, 2 * 10**8), 909.59, 0.01),
        ("log-likelihood", (60_000, 10**8, 110_000, 2 * 10**8), 910.85, 0.01),
        ("log-likelihood", (50_000, 10**8, 110_000, 2 * 10**8), -910.85, 0.01),
    ],
)
def test_published_values(measure, table, expected, within):
    assert MEASURES[measure].score(Contingency.of(*table))[0] == pytest.approx(expected, abs=within)


@pytest.mark.parametrize("seed", range(3))
def test_against_association_measures(seed):
    peer = pytest.importorskip("association_measures.measures")
    corpus = random_corpus(seed, lines=30)
    pairs, words = (sum(naive_ngrams(corpus, n), Counter()) for n in (2, 1))
    firsts, seconds = (Counter(p.split()[k] for p in pairs.elements()) for k in (0, 1))
    tables = pd.DataFrame(
        [(f, firsts[p.split()[0]], seconds[p.split()[1]], pairs.total()) for p, f in pairs.items()],
        columns=["f", "f1", "f2", "N"],
        index=list(pairs),
    )
    theirs = peer.score(tables, digits=12)
    expected = {
        "t-score": theirs["t_score"],
        "log-likelihood": theirs["log_likelihood"],
        "pmi": theirs["mutual_information"] * math.log2(10),
        "salience": theirs["mutual_information"] * math.log2(10) * np.log(tables["f"] + 1),
        "frequency": pairs,
        "log-dice": {
            p: 14 + math.log2(2 * f / sum(words[w] for w in p.split())) for p, f in pairs.items()
        },
    }
    for measure, scores in expected.items():
        table = ls.collocations(corpus, measure=measure, min_count=2, stopwords=["W3"])
        assert set(table["term"]) == {p for p, f in pairs.items() if f >= 2 and "w3" not in p}
        assert table["score"].is_sorted(descending=True)
        assert table["score"].to_list() == pytest.approx(
            [scores[p] for p in table["term"]], abs=1e-6
        )


def test_margins_come_from_the_pairs():
    table = ls.collocations(ls.from_texts(["ha ha ha ha ha no"]), min_count=4, measure="chi-square")
    assert table.select("term", "count", "expected", "score").rows() == [("ha ha", 4, 4.0, 0.0)]
    assert Contingency.of(4, 5, 4, 5).observed.ravel().tolist() == [4, 1, 0, 0]


def test_default_ranking_shows_names(tom):
    table = ls.collocations(tom)
    assert set(table["term"].head(2)) == {"aunt polly", "injun joe"}
    assert "of the" not in table["term"].head(50)
    assert table["count"].min() == 5


def test_measure_names():
    assert association.measure_name("logDice") == "log-dice"
    with pytest.raises(ls.ParameterError, match="choose from salience"):
        association.measure_name("best")


def folded(corpus):
    """Sentences by document, with None for punctuation."""
    return [
        [
            [word.lower() if word[0].isalnum() else None for word in sentence]
            for sentence in document
        ]
        for document in sentences_of(corpus)
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [
        ("z-score", "z_score", 1),
        ("dice", "dice", 1),
        ("pmi", "mutual_information", math.log2(10)),
        ("log-ratio", "log_ratio", 1),
        ("conservative-log-ratio", "conservative_log_ratio", 1),
    ],
)
def test_more_measures_against_association_measures(ours, theirs, factor):
    peer = pytest.importorskip("association_measures.measures")
    rng = np.random.default_rng(0)
    o = rng.integers(1, 400, 50)
    frame = pd.DataFrame(
        {
            "f": o,
            "f1": o + rng.integers(1, 5000, 50),
            "f2": o + rng.integers(1, 9000, 50),
            "N": 200_000,
        }
    )
    expected = peer.score(frame, digits=12, discounting="Hardie2014")[theirs] * factor
    assert MEASURES[ours].score(Contingency.of(*frame.to_numpy().T)) == pytest.approx(
        expected.to_numpy(), abs=1e-6
    )


def test_remaining_measures_by_their_definitions():
    table = Contingency.of(
        [30, 2, 900], [100, 400, 5000], [200, 500, 7000], [10_000, 10_000, 50_000]
    )
    score = {name: measure.score(table) for name, measure in MEASURES.items()}
    tails = (
        hypergeom.sf(29, 10_000, 100, 200),
        hypergeom.cdf(2, 10_000, 400, 500),
        hypergeom.sf(899, 50_000, 5000, 7000),
    )
    assert score["fisher"] == pytest.approx(-np.log10(tails) * [1, -1, 1])
    assert score["delta-p"][0] == pytest.approx(30 / 100 - 170 / 9900)
    assert score["mi3"][0] == pytest.approx(math.log2(30**3 / 2))
    assert score["npmi"][0] == pytest.approx(math.log(15) / -math.log(0.003))
    assert score["ppmi"][:2] == pytest.approx([math.log2(15), 0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("node", "left", "right"), [("w0", 2, 2), ("w1 w2", 3, 0), ("w3|w4", 1, 4)]
)
def test_node_tables_against_a_naive_count(seed, node, left, right):
    corpus, size = random_corpus(seed, lines=12), len(node.split())
    near, outside, documents = Counter(), Counter(), Counter()
    for document in folded(corpus):
        seen = set()
        for words in document:
            starts = [
                k
                for k in range(len(words))
                if " ".join(map(str, words[k : k + size])) in node.split("|")
            ]
            nodes = {k + j for k in starts for j in range(size)}
            window = {p for k in starts for p in range(k - left, k + size + right)} - nodes
            outside.update(w for k, w in enumerate(words) if w and k not in nodes)
            near.update(own := [w for k, w in enumerate(words) if w and k in window])
            seen.update(own)
        documents.update(seen)
    options = {"node": node, "left": left, "right": right, "min_count": 1}
    table = ls.collocations(corpus, **options)
    assert counts(table) == near
    for row in table.to_dicts():
        assert row["expected"] == pytest.approx(
            near.total() * outside[row["term"]] / outside.total()
        )
        assert row["documents"] == documents[row["term"]]
        lines = ls.collocation_lines(corpus, row["term"], **options)
        assert lines["collocate"].str.to_lowercase().to_list() == [row["term"]] * row["count"]
        assert set(lines["match"].str.to_lowercase()) <= set(node.split("|"))
        assert lines["offset"].mean() == pytest.approx(row["mean_offset"])


def test_overlapping_windows_count_a_token_once():
    corpus, options = ls.from_texts(["n x n y z"]), {"node": "n", "window": 1, "min_count": 1}
    assert counts(ls.collocations(corpus, **options)) == {"x": 1, "y": 1}
    assert ls.collocation_lines(corpus, "x", **options).height == 1


def test_offsets_of_knock_and_door():
    """Manning and Schütze (1999), section 5.2, whose tokens split the apostrophe off."""
    lines = [
        "she knocked on his door",
        "they knocked at the door",
        "100 women knocked on Donaldson ' s door",
        "a man knocked on the metal front door",
    ]
    corpus = ls.from_texts(lines, input_format="tokens")
    for options, term in (({"node": "knocked"}, "door"), ({"window": 5}, "knocked door")):
        row = ls.collocations(corpus, min_count=4, **options).row(0, named=True)
        assert (row["term"], row["mean_offset"], row["sd_offset"]) == (
            term,
            4,
            pytest.approx(1.15, abs=0.01),
        )
    histogram = ls.offsets(corpus, "door", node="knocked", left=1)
    assert histogram.rows() == [(-1, 0), (1, 0), (2, 0), (3, 2), (4, 0), (5, 2)]


def test_classroom_window():
    table = ls.collocations(ls.from_texts(["man knocked on the front door"]), window=4, min_count=1)
    assert table["count"].sum() == 14


@pytest.mark.parametrize("seed", range(3))
def test_window_pairs_against_a_naive_count(seed, monkeypatch):
    monkeypatch.setattr(windows, "BLOCK_TOKENS", 13)
    corpus = random_corpus(seed, vocabulary=3)
    by_document = [
        Counter(
            (a, b) for s in document for k, a in enumerate(s) for b in s[k + 1 : k + 4] if a and b
        )
        for document in folded(corpus)
    ]
    pairs = sum(by_document, Counter())
    firsts, seconds = (Counter(pair[k] for pair in pairs.elements()) for k in (0, 1))
    table = ls.collocations(corpus, window=3, min_count=1)
    assert counts(table) == {" ".join(pair): count for pair, count in pairs.items()}
    for row in table.to_dicts():
        a, b = row["term"].split()
        assert row["expected"] == pytest.approx(firsts[a] * seconds[b] / pairs.total())
        assert row["documents"] == sum((a, b) in document for document in by_document)
        assert ls.collocation_lines(corpus, row["term"], window=3).height == row["count"]


def test_three_word_table_has_its_own_constant():
    corpus = ls.from_texts(["a b c"] * 4 + ["x y z"] * 4)
    table = ls.collocations(corpus, n=3, measure="log-likelihood", min_count=1)
    assert table["score"].to_list() == pytest.approx([22.18] * 2, abs=0.01)


@pytest.mark.parametrize("n", [3, 4])
def test_longer_tables_against_scipy(n):
    corpus = random_corpus(0, lines=80, vocabulary=3)
    grams = [gram.split() for gram in sum(naive_ngrams(corpus, n), Counter()).elements()]
    for measure, statistic in (("chi-square", "pearson"), ("log-likelihood", "log-likelihood")):
        for row in ls.collocations(corpus, n=n, measure=measure, top=5).to_dicts():
            cells = np.zeros([2] * n)
            for gram in grams:
                cells[
                    tuple(int(a != b) for a, b in zip(gram, row["term"].split(), strict=True))
                ] += 1
            assert abs(row["score"]) == pytest.approx(
                chi2_contingency(cells, lambda_=statistic).statistic
            )
            assert ls.collocation_lines(corpus, row["term"], n=n).height == row["count"]


@pytest.mark.parametrize(
    "tags", ["jj nn-tl in nns vb at", "JJ NNP IN NNS VB DT", "ADJ PROPN ADP NOUN VERB DET"]
)
def test_justeson_and_katz_in_each_tagset(tags):
    line = "free/{0} State/{1} of/{2} works/{3} state/{4} works/{3} the/{5} free/{0} state/{4}"
    corpus = ls.from_texts([line.format(*tags.split())], input_format="tagged")
    options = {"pattern": "justeson-katz", "min_count": 1}
    assert counts(ls.collocations(corpus, **options)) == {"free state": 1, "state of works": 1}
    assert ls.collocation_lines(corpus, "free state", **options).height == 1
    assert counts(ls.collocations(corpus, pattern="VERB NOUN", min_count=1)) == {"state works": 1}
    assert counts(ls.collocations(corpus, node="of", pattern="VERB", min_count=1)) == {"state": 1}


def as_python(working):
    for old, new in {
        "log₂": "log2",
        "ln": "log",
        "×": "*",
        "−": "-",
        "³": "**3",
        "²": "**2",
        "½": ".5",
    }.items():
        working = working.replace(old, new)
    return re.sub(r"√([\d.]+)", r"sqrt(\1)", re.sub(r"(?<=\d),(?=\d{3})", "", working))


@pytest.mark.parametrize("measure", MEASURES)
def test_the_working_comes_to_the_rows_score(tom, measure):
    options = {"node": "door", "measure": measure}
    row = ls.collocations(tom, **options).row(1, named=True)
    explanation = ls.explain_collocation(tom, row["term"], **options)
    expected, score = explanation.to_frame().to_dicts()
    assert (expected["value"], score["value"]) == (row["expected"], row["score"])
    assert explanation.tables[0][1][:2] == ["near door", str(row["count"])]
    for step in (
        (expected,) if measure in ("fisher", "conservative-log-ratio") else (expected, score)
    ):
        assert eval(as_python(step["working"]), vars(math).copy()) == pytest.approx(
            step["value"], rel=1e-4
        )


def test_command(cli, tom, tmp_path):
    tom.save(tmp_path / "tom")
    door = "collocations", "tom", "--node", "door"
    row = cli(*door, "--network", "n.svg", "--format", "json").rows[0]
    assert row["term"] in (tmp_path / "n.svg").read_text("utf-8")
    assert len(cli(*door, "--lines", row["term"], "--format", "json").rows) == row["count"]
    assert (
        sum(
            r["count"]
            for r in cli(
                *door, "--offsets", row["term"], "--plot", "o.svg", "--format", "json"
            ).rows
        )
        == row["count"]
    )
    assert cli(*door, "--explain").out.startswith(f"{row['term']}, near door\n\nObserved")
    assert cli(*door, "--explain", "zebra").status == 1
    assert cli("hits", "tom", "tom", "--by", "document", "--plot", "h.svg").status == 0
