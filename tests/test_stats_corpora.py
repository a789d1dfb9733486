"""Tests and measures taken straight from a corpus."""

import numpy as np
import polars as pl
import pytest
from scipy import spatial, stats

import lexiscope as ls

s, approx = ls.stats, pytest.approx


def test_on_a_corpus(cli, write, tmp_path):
    texts = [
        "The war ended. So did the war talk.",
        "War came again to us.",
        "Peace at last.",
        "No war. None at all.",
        "",
        "All is calm now.",
    ]
    table = pl.DataFrame({"text": texts, "side": list("aabbab"), "year": [1, 2, 4, 5, 6, 9]})
    corpus, rates = ls.from_texts(table), ([2 / 8, 1 / 5], [0, 1 / 5, 0])
    assert s.t(corpus, query="war", by="side", pooled=True)["statistic"] == approx(
        stats.ttest_ind(*rates)[0]
    )
    assert s.by_document(corpus, measure="sentence-length")["sentence_length"].to_list() == [
        4,
        5,
        3,
        2.5,
        4,
    ]
    assert s.by_document(corpus, measure="word-length")["word_length"][2] == approx(11 / 3)
    assert s.correlate(corpus, query="war", column="year")["statistic"] == approx(
        stats.pearsonr([1, 2, 4, 5, 9], [*rates[0], *rates[1]])[0]
    )
    assert s.chi_square(corpus, query="war", by="side", cells=True).table["observed"].to_list() == [
        2,
        0,
        1,
        2,
    ]
    table.write_csv(tmp_path / "a.csv")
    assert (
        cli(
            "stats", "permutation", "a.csv", "--query", "war", "--by", "side", "--format", "json"
        ).rows[0]["n"]
        == 5
    )


def test_divergence_and_entropy_rate():
    one, other = ls.from_texts(["a a b c"]), ls.from_texts(["a d d d"])
    table = s.divergence(one, other)
    assert table["bits"].sum() == approx(
        spatial.distance.jensenshannon([2, 1, 1, 0], [1, 0, 0, 3], 2) ** 2
    )
    assert table.row(0)[0] == "d" and table["more_in"][0] == "reference"
    rng = np.random.default_rng(0)
    alike = ls.from_texts(
        pl.DataFrame(
            {
                "text": [" ".join(rng.choice(list("abcdefghijklmnop"), 50)) for _ in range(60)],
                "half": [0, 1] * 30,
            }
        )
    )
    row = s.divergence(alike, target="half=0", summary=True)
    assert row["js_bits"][0] == approx(row["chance_bits"][0], rel=0.7)
    steps = (
        np.cumsum(rng.integers(2, size=(40, 1000)), axis=1) % 4
    )  # two bits alone, and one in context
    chain = ls.from_texts(["".join("abcd"[k] for k in row) for row in steps])
    assert s.entropy(chain, order=2)["bits"].to_list() == approx([2, 1], abs=0.03)
