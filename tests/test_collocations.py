import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from association_measures import measures as peer
from support import naive_ngrams, random_corpus

import lexiscope as ls
from lexiscope.stats import association
from lexiscope.stats.association import MEASURES, Contingency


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
    assert MEASURES[measure](Contingency.of(*table))[0] == pytest.approx(expected, abs=within)


@pytest.mark.parametrize("seed", range(3))
def test_against_association_measures(seed):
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
    assert association.measure_named("logDice") is association.log_dice
    with pytest.raises(ls.ParameterError, match="choose from salience"):
        association.measure_named("best")
