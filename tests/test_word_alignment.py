import itertools
import json
import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest
from parallel_support import as_lines, made_up, pairs_of, parsed, random_pairs
from support import ROOT

import lexiscope as ls
from lexiscope.translation.words import hmm, positions
from lexiscope.translation.words.methods import METHODS

T = ls.translation
STORED = ROOT / "tests" / "stores" / "aligner-1"


def links(pairs, **options):
    return [parsed(line) for line in T.align_words(pairs, **options)["links"]]


def table_of(model):
    rows = model.probabilities(min_probability=0).rows()
    return {(word or None, translation): p for word, translation, p, _ in rows}


@pytest.mark.parametrize("method", ["ibm1", "ibm2"])
def test_probabilities_are_nltks(method):
    translate = pytest.importorskip("nltk.translate")
    pairs = random_pairs(1)
    text = [translate.AlignedSent(target.split(), source.split()) for source, target in pairs]
    theirs = getattr(translate, f"IBMModel{method[-1]}")(text, 5).translation_table
    ours = table_of(T.train_aligner(pairs, method=method, symmetrize="forward"))
    assert len(ours) > 50
    assert ours == pytest.approx({(e, f): theirs[f][e] for e, f in ours}, abs=2e-5)


def test_counting_repeats_is_brown_et_als_model_1():
    pairs, t = random_pairs(2), {}
    for _ in range(4):
        counts, totals = Counter(), Counter()
        for source, target in pairs:
            for f in target.split():
                givers = [None, *source.split()]
                for e in givers:
                    share = t.get((e, f), 1) / sum(t.get((other, f), 1) for other in givers)
                    counts[e, f] += share
                    totals[e] += share
        t = {(e, f): count / totals[e] for (e, f), count in counts.items()}
    model = T.train_aligner(pairs, method="ibm1", iterations=4, count_repeats=True)
    assert table_of(model) == pytest.approx(t, abs=1e-5)
    perplexities = model.rounds().filter(direction="forward")["perplexity"]
    assert perplexities.is_sorted(descending=True)
    assert perplexities[0] == pytest.approx(7)


@pytest.mark.parametrize("seed", range(4))
def test_the_hmms_posteriors_are_those_of_all_alignments(seed):
    chance = np.random.default_rng(seed)
    height, width = chance.integers(1, 5, 2)
    t, empty = (chance.uniform(0.2, 1, n).astype("f4") for n in ((height, width), height))
    jumps, expected = (
        chance.uniform(0.2, 1, 2 * hmm.STAY + 1).astype("f4"),
        np.zeros((height, width + 1)),
    )
    for path in itertools.product(range(-1, width), repeat=height):
        weight, last = 1.0, -1
        for j, i in enumerate(path):
            reach = jumps[hmm.STAY - last :][:width]
            weight *= 0.2 * empty[j] if i < 0 else 0.8 * reach[i] / reach.sum() * t[j, i]
            last = last if i < 0 else i
        expected[range(height), path] += weight * jumps[hmm.STAY + width - last]
    shapes = np.array([height]), np.array([width])
    hmm.expect(t.ravel(), empty, *shapes, jumps, 0.2, 0 * jumps, *hmm.scratch(*shapes))
    assert np.column_stack([t, empty]) == pytest.approx(expected / expected[0].sum(), abs=1e-3)


def test_fertility_gives_the_exact_odds_of_independent_links():
    q, n = np.array([0.9, 0.3, 0.05], "f4"), np.array([[0.1, 0.6, 0.2, 0.1, 0, 0, 0, 0]], "f4")
    weights = np.zeros((3, 2))
    for chosen in itertools.product((0, 1), repeat=3):
        weights[range(3), chosen] += np.where(chosen, q, 1 - q).prod() * n[0, sum(chosen)]
    odds, shapes = q / (1 - q), (np.array([3]), np.array([1]))
    hmm.weigh_by_fertility(odds, q, *shapes, np.zeros(1, "i4"), n, 0 * n, hmm.scratch(*shapes)[1])
    assert odds == pytest.approx(weights[:, 1] / weights[:, 0], rel=1e-4)


def test_the_tension_that_made_the_counts_is_found():
    counts, tension = (
        positions.diagonal(positions.shape_keys(np.array([5, 9]), np.array([7, 8])), 6.5),
        4.0,
    )
    assert positions.likeliest_tension(counts, tension) == pytest.approx(6.5, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_learns_a_language_and_its_model_aligns_new_pairs(method, tmp_path):
    table = T.align_words(
        pairs_of(0), method=method, symmetrize="intersection", save=tmp_path / "m"
    )
    again = T.align_words(pairs_of(0), model=tmp_path / "m", symmetrize="intersection")
    assert table.equals(again)
    new = T.align_words(
        [*pairs_of(1, 30), ("yak", "gnu")], model=tmp_path / "m", symmetrize="intersection"
    )
    scores = dict(T.score_links(new[:30], [row[2] for row in made_up(1, 30)], gold_from=0).rows())
    assert scores["aer"] < (0.02 if method == "fertility" else 0.25)


def test_a_model_links_unknown_words_by_their_spelling():
    pair = [("the Zanzibar Okavango sees the dog .", "Okavango Zanzibar vidi pero .")]
    assert {(1, 1), (2, 0), (3, 2)} <= links(pair, model=T.train_aligner(pairs_of(0)))[0]


def test_symmetrizations():
    pairs = random_pairs(3, size=60, longest=9)
    ways = ("forward", "reverse", "intersection", "union", "grow-diag", "grow-diag-final-and")
    found = zip(*(links(pairs, method="ibm2", symmetrize=way) for way in ways), strict=True)
    for forward, reverse, both, either, grown, final in found:
        assert len({j for _, j in forward}) == len(forward)
        assert len({i for i, _ in reverse}) == len(reverse)
        assert (both, either) == (forward & reverse, forward | reverse)

        def free(i, j, chosen=both):
            return all(i != a for a, _ in chosen) + all(j != b for _, b in chosen)

        for _ in either:
            for i, j in sorted(either - both):
                if free(i, j) and any(max(abs(i - a), abs(j - b)) == 1 for a, b in both):
                    both.add((i, j))
        assert grown == both
        for i, j in (*sorted(forward), *sorted(reverse)):
            if free(i, j) == 2:
                both.add((i, j))
        assert final == both
    few, many = (links(pairs, symmetrize="posterior", threshold=t) for t in (0.8, 0.1))
    assert all(map(set.issubset, few, many, strict=True))
    assert few != many


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr("lexiscope.translation.words.grid._BLOCK_CELLS", 200)
    tables = []
    for threads in ("1", "3"):
        monkeypatch.setenv("LEXISCOPE_THREADS", threads)
        tables.append(T.train_aligner(random_pairs(4, size=80)).probabilities())
    assert tables[0].equals(tables[1])


def test_error_rate():
    scores = dict(
        T.score_links(["0-0 1-1 2-3", "0-1"], ["1-1 2p2 3-3", "1?2 2-1"], gold_from=1).rows()
    )
    assert scores == pytest.approx(
        {"precision": 3 / 4, "recall": 1 / 3, "f1": 6 / 13, "aer": 3 / 7}
    )
    assert T.score_links(["0-0"] * 3, ["1-1"] * 3).row(3) == ("aer", 0)
    for ours, gold, cause in [
        (["0-0"], ["0-0", "0-0"], "1 line of links and 2"),
        (["0-0", "0:1"], ["0-0", ""], "line 2: '0:1' is not a link"),
        (["0-0"], ["1-1"], "count from 0 or 1"),
    ]:
        with pytest.raises(ls.InputError, match=cause):
            T.score_links(ours, gold)


def test_the_output_stays_line_for_line(cli, write, tmp_path):
    rows = made_up(0)
    odd = "\n ||| kasa\nhouse |||\n" + "dog " * 501 + "||| pero\n"
    source = write("p.txt", as_lines(rows[:2]) + odd + as_lines(rows[2:]))
    outcome = cli(
        "align", "words", source, "-o", "p.links", "--symmetrize", "intersection", "--plot", "p.svg"
    )
    lines = (tmp_path / "p.links").read_text().split("\n")
    assert lines == [*(r[2] for r in rows[:2]), "", "", "", "", *(r[2] for r in rows[2:]), ""]
    assert "3 pairs with an empty side: lines 3, 4, 5" in outcome.err
    assert "1 pair of over 500 tokens a side: line 6" in outcome.err
    assert f">{rows[0][1].split()[0]}<" in (tmp_path / "p.svg").read_text()
    write("two.txt", as_lines(rows[:2]))
    assert cli("align", "words", "two.txt", "--train", source).out.count("\n") == 2
    assert cli("align", "score", "p.links", "p.links", "--format", "json").rows[3]["value"] == 0


def test_running_text():
    pairs = [(s.replace(" .", "."), t.replace(" .", ".").title()) for s, t in pairs_of(0)]
    cut = T.align_words(pairs, tokenize=True)
    assert cut["source"].to_list() == [source for source, _ in pairs_of(0)]
    assert cut["links"].equals(T.align_words(pairs_of(0))["links"])
    assert T.train_aligner(pairs).probabilities("Dog", top=1)["translation"].item() == "pero"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--method", "ibm9"], 2, "choose from fertility"),
        (["--max-length", "5000"], 2, "from 1 to 1,000"),
        (["--threshold", "2"], 2, "between 0 and 1"),
        (["--max-length", "1"], 1, "no pair with words on both sides"),
        (["--model", "none"], 1, "there is no word aligner"),
        (["--model", ROOT / "tests/stores/model-1"], 1, "not a word aligner"),
        (["--model", STORED, "--method", "hmm"], 2, "learns no more"),
        (["--pair", "999", "--plot", "p.svg"], 1, "no pair 999"),
        (["-o", "p.txt"], 2, "also an input"),
    ],
)
def test_refusals(cli, write, arguments, status, cause):
    write("p.txt", as_lines(pairs_of(0, 9)))
    outcome = cli("align", "words", "p.txt", *arguments)
    assert (outcome.status, cause in outcome.err) == (status, True), outcome.err


def test_a_model_of_format_1_opens_and_damage_is_told(cli, tmp_path):
    pair = [("the red dog sees the cat .", "pero rosu vidi miu .")]
    assert links(pair, model=STORED, symmetrize="intersection") == [parsed("1-1 2-0 3-2 5-3 6-4")]
    rows = cli("align", "probabilities", STORED, "--word", "dog", "--format", "json").rows
    assert rows[0]["translation"] == "pero"
    header = shutil.copytree(STORED, tmp_path / "m") / "lexiscope.json"
    facts = json.loads(header.read_text())
    facts["files"]["source"] = facts["files"]["target"]
    header.write_text(json.dumps(facts))
    with pytest.raises(ls.InputError, match="damaged"):
        T.load_aligner(tmp_path / "m")


def test_hansards(data):
    folder = data / "word_alignment" / "wpt03"
    table = T.align_words(folder / "enfr.src-tgt")
    assert T.score_links(table, folder / "enfr.gold").filter(pl.col("metric") == "aer")[0, 1] < 0.16
