import math
import random
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from parallel_support import as_lines, pairs_of, random_pairs, written
from support import ROOT

import lexiscope as ls
from lexiscope.translation.translator import tokens, tuning
from lexiscope.translation.translator.decoding import Hypotheses

T = ls.translation


def test_phrases_are_those_of_the_definition():
    pairs, chance, counts, lines = random_pairs(0), random.Random(0), Counter(), []
    for source, target in (map(str.split, pair) for pair in pairs):
        links = [
            cell
            for cell in product(range(len(source)), range(len(target)))
            if chance.random() < 0.2
        ]
        lines.append(written(links))
        spans = (
            [range(a, b) for a in range(len(s)) for b in range(a + 1, min(a + 3, len(s)) + 1)]
            for s in (source, target)
        )
        for ours, theirs in product(*spans):
            if any(i in ours for i, _ in links) and all(
                (i in ours) == (j in theirs) for i, j in links
            ):
                counts[" ".join(source[i] for i in ours), " ".join(target[j] for j in theirs)] += 1
    table = T.phrase_table(pairs, links=lines, max_phrase=3)
    assert {(s, t): n for s, t, n in table.select("source", "target", "count").rows()} == counts
    for side, other in (("source", "target"), ("target", "source")):
        assert table.group_by(other).agg(pl.sum(f"p_{side}"))[:, 1].to_numpy() == pytest.approx(1)


def test_moses_format_and_lexical_weights(cli, write):
    (
        write("p.txt", "a b ||| x y z\na ||| w\nc' ||| [ v\n"),
        write("p.links", "0-0 1-0 1-2\n0-0\n0-0\n"),
    )
    lines = cli("align", "phrases", "p.txt", "--links", "p.links").out.splitlines()
    # lex(x y z | a b) = (1/2 + 1/2) / 2 * w(y | empty) * 1/2, and lex(a b | x y z) = 1/2 * (1/2 + 1) / 2
    assert lines == [
        "a b ||| x y z ||| 1.0 0.375 1.0 0.125 ||| 0-0 1-0 1-2 ||| 1 1 1 ||| |||",
        "a ||| w ||| 1.0 1.0 1.0 0.5 ||| 0-0 ||| 1 1 1 ||| |||",
        "c&apos; ||| &#91; v ||| 1.0 1.0 0.5 0.5 ||| 0-0 ||| 1 2 1 ||| |||",
        "c&apos; ||| &#91; ||| 1.0 1.0 0.5 1.0 ||| 0-0 ||| 1 2 1 ||| |||",
    ]
    write("p.links", "0-0\n1-1\n\n")
    assert (
        "line 2 has a link past the end"
        in cli("align", "phrases", "p.txt", "--links", "p.links").err
    )


def all_translations(model, words, limit):
    """The best score of each, by trying every order of every way to cut the sentence."""
    best, w = {}, model.weights

    def extend(left, stop, target, score):
        if not left:
            score += w["language_model"] * model.lm.log10_probability(target) * math.log(10)
            best[" ".join(target)] = max(best.get(" ".join(target), -math.inf), score)
        for start, end in product(left, repeat=2):
            span = set(range(start, end + 1))
            if (
                span
                and span <= left
                and abs(start - stop) <= limit
                and (start == min(left) or end < min(left) + limit)
            ):
                for row in options.get(" ".join(words[start : end + 1]), ()):
                    added = row["target"].split()
                    own = sum(w[name] * math.log(row[name]) for name in list(w)[:4]) + w["phrases"]
                    own += (
                        w["rarity"] / row["count"]
                        + w["words"] * len(added)
                        + w["distortion"] * abs(start - stop)
                    )
                    extend(left - span, end + 1, target + added, score + own)

    options = {key[0]: rows.to_dicts() for key, rows in model.phrases.group_by("source")}
    extend(set(range(len(words))), 0, [], 0)
    return best


@pytest.mark.parametrize("limit", [0, 2, 6])
def test_a_wide_beam_finds_the_n_best(limit):
    model = T.train_translator(random_pairs(1, size=40, words=4), order=3, max_phrase=2)
    model = replace(model, phrases=model.phrases.group_by("source").head(2))
    every = all_translations(model, ["s0", "s3", "s1", "s2"], limit)
    found = ls.translate(
        model, ["s0 s3 s1 s2"], n_best=5, beam=5000, distortion_limit=limit, features=True
    )
    assert found["score"].to_list() == pytest.approx(sorted(every.values())[::-1][:5], abs=1e-3)
    for row in found.iter_rows(named=True):
        assert every[row["translation"]] == pytest.approx(row["score"], abs=1e-3)
        assert sum(row[name] * w for name, w in model.weights.items()) == pytest.approx(
            row["score"], abs=1e-3
        )


def test_tunings_bleu_is_sacrebleus():
    sacrebleu = pytest.importorskip("sacrebleu")
    found, wanted = ([s for s, _ in random_pairs(seed, words=2, longest=9)] for seed in (1, 2))
    ours, theirs = (tokens.cut(pl.Series(own), tokenize=False)[0] for own in (found, wanted))
    counts = tuning.bleu_counts(Hypotheses(np.arange(25), None, None, ours), theirs)
    score = sacrebleu.corpus_bleu(found, [wanted]).score
    assert 100 * math.exp(tuning.log_bleu(counts.sum(axis=0))[0]) == pytest.approx(score, rel=1e-3)
    assert T.score_translations(found, wanted).row(0)[:2] == ("bleu", score)


def test_tuning_mends_bad_weights(monkeypatch):
    monkeypatch.setitem(tuning.FIRST_WEIGHTS, "distortion", 0.7)
    source, wanted = zip(*pairs_of(2, 30), strict=True)

    def bleu(**options):
        model = T.train_translator(pairs_of(0), max_phrase=2, dev=pairs_of(1, 40), **options)
        return T.score_translations(ls.translate(model, source), wanted)[0, "value"]

    assert bleu(no_tuning=True) < bleu()


def test_from_running_text_to_running_text(cli, write, tmp_path):
    def as_written(text):
        return text.replace(" .", ".").replace("arb", "l'arb").capitalize()

    write("p.txt", as_lines([map(as_written, pair) for pair in pairs_of(0, 300)]))
    assert cli("train", "translator", "p.txt", "-o", "model").status == 0
    long = "dog " * 1000 + "cat"
    write("new.txt", f"The old cat sees the tree.\n\nThe dog likes the Zorblat.\n{long}\n")
    outcome = cli("translate", "model", "new.txt")
    first, blank, unknown, last = outcome.out.splitlines()
    assert (first, blank, last) == ("Miu vek vidi l'arb.", "", long)
    assert "Zorblat" in unknown
    assert "1 sentence of over 1,000 tokens: line 4" in outcome.err
    rows = cli("translate", "model", "new.txt", "--n-best", "2", "--format", "json").rows
    assert [(row["line"], row["rank"]) for row in rows] == [
        (1, 1),
        (1, 2),
        (2, 1),
        (3, 1),
        (3, 2),
        (4, 1),
    ]
    write("short.txt", "The old cat sees the tree.\n"), write("wanted.txt", first)
    scores = cli(
        "translate",
        "model",
        "short.txt",
        "--reference",
        "wanted.txt",
        "-o",
        "out",
        "--format",
        "json",
    )
    assert scores.rows[0]["value"] == pytest.approx(100)
    assert (tmp_path / "out").read_text() == first + "\n"
    assert (
        "references for 1" in cli("translate", "model", "new.txt", "--reference", "wanted.txt").err
    )
    assert cli("translate", "model", "new.txt", "--distortion-limit", "99").status == 2
    assert "no text" in cli("translate", "model", write("none.txt", "")).err
    assert "not a stored translator" in cli("translate", "p.txt", "new.txt").err


def test_a_language_model_of_ones_own():
    pairs = [("bank", "rive"), ("bank", "banque")] * 5
    for word in ("rive", "banque"):
        model = T.train_translator(pairs, lm=ls.lm.train([word] * 3 + ["rive banque"], order=2))
        assert ls.translate(model, "bank")["translation"].item() == word


def test_a_translator_of_format_1_opens():
    found = ls.translate(ROOT / "tests/stores/translator-1", ["the red dog sees the cat.", ""])
    assert found["translation"].to_list() == ["pero rosu vidi miu .", ""]
