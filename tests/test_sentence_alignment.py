import random
import textwrap

import numpy as np
import polars as pl
import pytest

import lexiscope as ls
from lexiscope.translation.sentences.beads import Band

T = ls.translation


def story(seed, size=150):
    """Sentences and their translations, which share no spelling."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=6)) for _ in range(150)]
    source = [
        " ".join(chance.choices(words, k=chance.randint(4, 18))).capitalize() + "."
        for _ in range(size)
    ]
    greek = str.maketrans("abcdefghilmnoprstu", "αβψδεφγηιλμνοπρστθ")
    return source, [own.lower().translate(greek).capitalize() for own in source]


def shapes(table):
    return table.filter(pl.col("shape") != "1-1").select("shape", "source_start").rows()


def test_lengths_alone_give_nltks_beads():
    gale_church = pytest.importorskip("nltk.translate.gale_church")
    source, target = story(0, 30)
    target[4:6] = [f"{target[4][:-1]}{target[5]}."]
    source[20:22] = [f"{source[20][:-1]}{source[21]}."]
    table = T.align_sentences(source, target, method="length")
    ours = [
        (i, j)
        for a, b, c, d in table.select("^.*_(start|stop)$").rows()
        for i in range(a, b)
        for j in range(c, d)
    ]
    assert ours == gale_church.align_blocks(*([len(s) for s in own] for own in (source, target)))
    assert shapes(table) == [("2-1", 4), ("1-2", 20)]


def test_words_find_what_lengths_cannot():
    source, target = story(1, 400)
    first, second = target[300].split(), target[301].split()
    target[300:302] = [" ".join(first[:2]), " ".join(first[2:] + second)]
    target[200:202] = [f"{target[200]} {target[201]}"]
    del target[60:110], source[20]
    table = T.align_sentences(source, target)
    missing = [("1-0", k) for k in range(59, 109)]
    assert shapes(table) == [("0-1", 20), *missing, ("2-1", 199), ("2-2", 299)]
    assert table["probability"].median() > 0.99
    assert (
        T.align_sentences(source, target, min_probability=0)["shape"].is_in(["1-0", "0-1"]).sum()
        == 0
    )


@pytest.mark.parametrize("method", ["lexical", "length"])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 300), (300, 2), (7, 5), (90, 140)])
def test_every_sentence_is_there_once(sizes, method):
    texts = story(2, sizes[0])[0], story(3, sizes[1])[1]
    table = T.align_sentences(*texts, method=method)
    for side, text in zip(("source", "target"), texts, strict=True):
        assert " ".join(filter(None, table[side])) == " ".join(text)
    assert table["probability"].is_between(0, 1).all()


def test_a_band_holds_its_line():
    chance = np.random.default_rng(0)
    for _ in range(50):
        line = np.cumsum([[0, 0], [1, 1], *chance.choice([0, 1, 2, 40], (8, 2))], axis=0)
        lows, highs = Band.around(line, 2)
        assert (lows[line[:, 0]] <= line[:, 1]).all()
        assert (line[:, 1] < highs[line[:, 0]]).all()
        assert (lows[1:] < highs[:-1]).all()


def test_lines_and_running_text(cli, write, tmp_path):
    source, target = story(4, 40)
    write("lines.en", "\r\n".join(["", *source[:5], "", *source[5:]]).encode("utf-16"))
    write("lines.el", "\n".join(target))
    write("wrapped.en", textwrap.fill(" ".join(source)))
    write("wrapped.el", "\n\n".join(" ".join(target[k : k + 5]) for k in range(0, 40, 5)))
    for name in ("lines", "wrapped"):
        assert cli("align", "sentences", f"{name}.en", f"{name}.el", "-o", "out.tmx").status == 0
        assert T.read_pairs(tmp_path / "out.tmx").rows() == list(zip(source, target, strict=True))
    assert 'srclang="en"' in (tmp_path / "out.tmx").read_text("utf-8")
    both = "align", "sentences", "lines.en", "lines.el"
    assert cli(*both, "-o", "a.beads", "--plot", "p.svg").status == 0
    assert (tmp_path / "a.beads").read_text().split("\n")[4:6] == ["[5]:[4]", "[7]:[5]"]
    assert {row["value"] for row in cli(*both, "--gold", "a.beads", "--format", "json").rows} == {1}
    assert cli(*both, "-o", "a", "--target-output", "b").status == 0
    assert (tmp_path / "b").read_text("utf-8").splitlines() == target
    assert cli(*both, "-o", "a", "--target-output", "lines.el").status == 2
    assert cli(*both, "--format", "json").rows[0]["source_start"] == 1
    assert "found no text" in cli("align", "sentences", write("none", "\n"), "lines.el").err


def test_unrelated_texts_get_a_warning(caplog):
    T.align_sentences(story(5, 60)[0], story(6, 60)[1])
    assert "hardly better than chance" in caplog.text


def test_scores():
    scores = T.score_beads(
        ["[0]:[0]", "[1]:[1]", "[2]:[]", "[3]:[2]"], ["[0]:[0]", "[1, 2]:[1]", "[3]:[2]"]
    )
    assert scores["value"].to_list() == pytest.approx([2 / 4, 2 / 3, 4 / 7, 3 / 4, 1, 6 / 7])


def test_text_and_berg(data):
    de, fr, gold = (
        data / "sentence_alignment/textberg" / f"dev.{end}" for end in ("de", "fr", "defr")
    )
    assert dict(T.score_beads(T.align_sentences(de, fr), gold).rows())["strict_f1"] > 0.88
