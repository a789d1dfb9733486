"""Models from other toolkits, and texts that are not what they seem."""

import glob
import json
import random
import string
from pathlib import Path

import polars as pl
import pytest
from support import trained

import lexiscope as ls

BODY = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-2.0\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.6\towl\t-0.25
-0.4\they\t-0.125

\\2-grams:
-0.1\t<s> owl
-0.2\towl hey
-0.3\they </s>

\\end\\
"""
CMU = """Ngram model, from 12 words
Data formats:

Beginning of data mark: \\data\\
ngram 1=nr            # number of 1-grams

\\1-grams:
p_1     wd_1 bo_wt_1
\\2-grams:
p_2     wd_1 wd_2

end of data mark: \\end\\

"""
WRITTEN = {
    "CMU": CMU + BODY.replace("<unk>", "<UNK>").replace("\n-", " \n-"),
    "every heading quoted": "\\data\\\nthe counts\n\\1-grams:\n\\end\\\n" + BODY,
    "IRSTLM": "\n"
    + BODY.replace("1=5", " 1=       5")
    .replace("2=3", " 2=       4")
    .replace("\n\n\\end", "\n-0.9\t<s> <s>\n\\end"),
    "Kaldi": BODY.replace("\t", " ").replace("-99", "-99.000000"),
    "KenLM": "# Input file: stdin\n# Smoothing: Kneser-Ney\n" + BODY.replace("-99", "0"),
    "HTK": BODY.replace("<s>", "!ENTER").replace("</s>", "!EXIT").replace("<unk>", "!!UNK"),
    "capitals": BODY.replace("s>", "S>").replace("<unk>", "<UNK>"),
}


@pytest.mark.parametrize("toolkit", WRITTEN)
def test_arpa_as_toolkits_write_it(toolkit, write, tmp_path):
    model = ls.lm.load(write("m.arpa", WRITTEN[toolkit]))
    model.save(tmp_path / "back.arpa")
    for each in (model, ls.lm.load(tmp_path / "back.arpa")):
        assert each.vocabulary.size == 5
        assert each.log10_probability("owl hey") == pytest.approx(-0.6)
        for unknown in ("cat", "<UNK>"):
            assert each.log10_probability(f"owl {unknown}") == pytest.approx(-0.1 - 0.25 - 2 - 0.7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("iARPA\n" + BODY, "compile-lm"),
        ("qARPA 2 256 256\n" + BODY, "compile-lm"),
        (BODY + BODY, "two files joined"),
        (BODY.replace("\n-0.", "\n0."), "not the log probabilities"),
        (CMU, "no .data. line"),
    ],
)
def test_what_only_looks_like_arpa_is_refused(text, message, write):
    with pytest.raises(ls.InputError, match=message):
        ls.lm.load(write("m.arpa", text))


def test_a_closed_vocabulary_stays_closed_when_written(write, tmp_path):
    closed = write("m.arpa", BODY.replace("-2.0\t<unk>\n", "").replace("1=5", "1=4"))
    ls.lm.convert(closed, tmp_path / "back.arpa")
    assert ls.lm.load(tmp_path / "back.arpa").log10_probability("cat") == pytest.approx(-101.2)


def test_blank_lines_have_no_effect(write, cli):
    path = write("m.arpa", BODY)
    texts = ["owl hey\nowl hey", "\nowl hey\r\n\r\n \t\n<s> </s>\nowl hey\n\n", "\n\n\n", " "]
    expected = pytest.approx(10 ** (1.2 / 6))
    for prepare in ("", "as-is"):  # while the fit is checked, and after
        model = ls.lm.load(path, prepare=prepare)
        assert model.perplexity(texts).to_list() == [expected, expected, None, None]
        assert model.evaluate(texts)["perplexity", "sentences"].row(0) == (expected, 4)
    assert model.log10_probability(texts[1]) == pytest.approx(-1.2)
    by_line = model.score("owl hey\n\nowl hey")
    assert by_line["sentence", "tokens", "perplexity"].rows() == [
        (1, 3, expected),
        (2, 0, None),
        (3, 3, expected),
    ]
    assert model.score("hey\n\nowl", per="token")["sentence"].to_list() == [1, 1, 3, 3]
    assert ls.lm.compare(texts, models=[model])["perplexity"].item() == expected
    with pytest.raises(ls.InputError, match="no text"):
        model.evaluate(texts[2])
    write("in.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in texts))
    done = cli("lm", "filter", path, "in.jsonl", "--max-perplexity", 1e9, "-o", "out.jsonl")
    assert "2 had no text" in done.err
    assert pl.read_ndjson("out.jsonl").rows() == [(text, expected) for text in texts[:2]]
    found = cli("lm", "eval", path, write("t.txt", texts[1]), "--format", "json")
    assert found.rows[0]["perplexity"] == expected


def prose(seed, lines, letters=string.ascii_lowercase):
    """Sentences of made-up words, with capitals and punctuation."""
    spelling, draw = random.Random(letters), random.Random(seed)
    words = ["".join(spelling.choices(letters, k=spelling.randint(2, 7))) for _ in range(400)]
    clause = lambda: " ".join(draw.choices(words, [1 / r for r in range(1, 401)], k=5))  # noqa: E731
    return [f"{clause().capitalize()}, {clause()}!" for _ in range(lines)]


def pieces(first="{}", later="{}", between=" "):
    def cut(word):
        parts = [word[k : k + 3] for k in range(0, len(word), 3)]
        return between.join([first.format(parts[0]), *map(later.format, parts[1:])])

    return lambda line: " ".join(map(cut, line.split()))


PREPARED = {
    "SentencePiece": pieces(first="▁{}"),
    "byte-level BPE": pieces(first="Ġ{}"),
    "WordPiece": pieces(later="##{}"),
    "@@": pieces(between="@@ "),
    "single characters": lambda line: " ".join(line.replace(" ", "_")),
    "upper case": str.upper,
    "lower case": str.lower,
    "split from": lambda line: line.replace(",", " ,").replace("!", " !"),
    "removed": lambda line: line.replace(",", "").replace("!", ""),
}


@pytest.mark.parametrize("cause", PREPARED)
def test_text_that_is_not_prepared_like_the_models_is_refused(cause, tmp_path, write, cli):
    prepare, texts = PREPARED[cause], prose(1, 40)
    trained(list(map(prepare, prose(0, 600))), order=2).save(path := tmp_path / "m.arpa")
    ways = [
        lambda model: model.evaluate(texts),
        lambda model: model.score(texts, per="token"),
        lambda model: [model.perplexity(text) for text in texts],
        lambda model: [model.log10_probability(text) for text in texts],
        lambda model: ls.lm.compare(texts, models=[model]),
    ]
    for way in ways:
        with pytest.raises(ls.InputError, match=cause):
            way(ls.lm.load(path))
    write("in.txt", "\n".join(texts))
    refused = cli("lm", "filter", path, "in.txt", "-o", "out.txt")
    assert (refused.status, cause in refused.err, Path("out.txt").exists()) == (1, True, False)
    assert cli("lm", "filter", path, "in.txt", "--prepare", "as-is").out.count("\n") == 39

    for other in (texts, prose(2, 40, "qwxzjkv"), prose(3, 40, "абвгдежз")):
        assert ls.lm.load(path).perplexity(list(map(prepare, other))).null_count() == 0
    model = ls.lm.load(path)
    model.evaluate(list(map(prepare, prose(4, 200))))
    assert model.perplexity(texts).null_count() == 0  # by now these are odd records


def test_a_worker_may_start_at_a_heading_in_capitals(tmp_path):
    lines = list(map(PREPARED["lower case"], prose(0, 600)))
    trained(lines, order=2).save(tmp_path / "m.arpa")
    heading = " ".join(" ".join(lines).split()[:19]).upper()
    assert ls.lm.load(tmp_path / "m.arpa").log10_probability(heading) < 0


@pytest.mark.parametrize(
    ("cause", "step"),
    {
        "upper case": "upper",
        "lower case": "lower",
        "split from": "split",
        "removed": "no-punctuation",
    }.items(),
)
def test_the_remedy_gives_the_numbers_of_prepared_text(cause, step, cli, write):
    prepare, texts = PREPARED[cause], prose(1, 40)
    model = trained(list(map(prepare, prose(0, 600))), order=2)
    model.save("m.arpa")
    write("t.txt", "\n\n".join(texts))
    assert f"--prepare {step}." in cli("lm", "eval", "m.arpa", "t.txt").err
    expected = pytest.approx(model.evaluate(list(map(prepare, texts)))["perplexity"].item())
    for name in ("kept.arpa", "kept.lm"):
        assert cli("lm", "convert", "m.arpa", "--prepare", step, "-o", name).status == 0
        assert (
            cli("lm", "eval", name, "t.txt", "--format", "json").rows[0]["perplexity"] == expected
        )


def test_spam_in_capitals_is_filtered_and_pieces_for_a_model_of_words_are_refused():
    lines = [line.lower() for line in prose(0, 600)]
    spam = [line.upper() for line in lines[:3]]
    scores = trained(lines, order=2).perplexity(spam + lines[:20])
    assert scores[:3].min() > scores[3:].max()
    with pytest.raises(ls.InputError, match="the text's are SentencePiece"):
        trained(lines, order=2).evaluate(["▁" + line.replace(" ", " ▁") for line in lines])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fold_case": True, "drop_punctuation": True},
        {"input_format": "tokens", "fold_case": True},
    ],
)
def test_one_text_scores_as_it_does_among_others(options):
    texts = [*prose(1, 5), "Don’t ﬁnd cafe\u0301.\n\n* * *\n\n<s> İt </s>\na <s> b\0", "", "?!"]
    model = ls.lm.train(prose(0, 200) + texts, order=3, **options)
    model.evaluate(prose(0, 200))
    assert [model.perplexity(text).item() for text in texts] == model.perplexity(texts).to_list()


@pytest.fixture
def model(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "my notes.txt", "data/part-0", "data/part-1", "LICENSE"):
        write(name, "the owl sat\nthe cat sat\n")
    return ls.lm.train("a.txt", order=2, input_format="tokens")


@pytest.mark.parametrize(
    "call",
    [
        'model.evaluate("a.txt")',
        'model.evaluate("data")',
        'model.evaluate("mistyped.txt")',
        'model.evaluate("data/*.txt")',
        'model.score("my notes.txt")',
        'model.perplexity(["data/part-0", "data/part-1"])',
        'ls.lm.train(glob.glob("*.txt"))',
        'ls.lm.train(glob.iglob("data/*"))',
        'ls.lm.train(["a.txt", "data/part-0", "data/prt-1"])',
        'ls.lm.train("a.txt", smoothing="held-out", dev="a.txt")',
        'ls.lm.train("a.txt", vocabulary=["a.txt"])',
        'ls.lm.compare("a.txt", test="a.txt")',
        'ls.lm.compare("a.txt", models=[model])',
        'ls.lm.adjusted_counts("a.txt", test="a.txt")',
        'ls.lm.mix([model, model], dev="a.txt")',
        'ls.from_texts(glob.glob("*.txt"))',
        'ls.frequencies(ls.read("a.txt"), stopwords=["a.txt"])',
        'ls.spell("a.txt", model=model)',
        'ls.spelling.Speller(model=model).correct("a.txt")',
        'ls.decipher("a.txt", ls.read("a.txt"))',
        """ls.parsing.parse("S -> 'a'", "a.txt")""",
        'ls.translation.score_translations("a.txt", "a.txt")',
        'ls.translation.align_sentences(["a.txt"], ["a.txt"])',
    ],
)
def test_a_files_name_is_not_taken_for_text(call, model):
    with pytest.raises(ls.ParameterError, match="name of a file, or the text itself"):
        eval(call, {"ls": ls, "model": model, "glob": glob})


def test_each_reading_can_be_asked_for(model, tmp_path):
    assert model.evaluate(Path("a.txt"))["tokens"].item() == 8
    assert model.evaluate(Path("data").glob("*"))["tokens"].item() == 16
    assert model.perplexity(sorted(Path("data").iterdir())).len() == 2
    assert ls.lm.train(Path("data").glob("*"), order=1).vocabulary.size == 7
    assert model.evaluate(pl.Series(["a.txt"]))["tokens", "unknown"].row(0) == (2, 1)
    odd = [
        "data",
        ".",
        "..",
        "/",
        "LICENSE",
        "example.com",
        "b.txt",
        str(tmp_path / "LICENSE"),
        "a\0",
    ]
    for text in odd:
        assert model.score(text)["tokens"].item() == model.score([text])["tokens"].item() == 2
    assert model.perplexity([*odd, "a.txt"]).n_unique() == 1
    assert model.evaluate(["a.txt", "data", "the owl sat"])["tokens"].item() == 8


def test_spelling_with_a_model_in_capitals_or_of_pieces():
    lines = ["the letter came today", "her friend wrote the letter"] * 20
    speller = ls.spelling.Speller(model=trained([line.upper() for line in lines], order=2))
    assert speller.correct("Her freind wrote the lettter") == "Her friend wrote the letter"
    with pytest.raises(ls.InputError, match="SentencePiece"):
        ls.spelling.Speller(model=trained(list(map(PREPARED["SentencePiece"], lines)), order=2))


def test_a_cipher_of_another_kind_is_refused():
    reference, plain = ls.from_texts(prose(0, 600)), " ".join(prose(1, 12)).lower()

    def shifted(*shifts):
        return "".join(
            chr((ord(c) - 97 + shifts[k % len(shifts)]) % 26 + 97) if c.isalpha() else c
            for k, c in enumerate(plain)
        )

    assert ls.decipher(shifted(3), reference).text == plain
    with pytest.raises(ls.InputError, match="no key was found"):
        ls.decipher(shifted(3, 11, 7, 20), reference, restarts=2)


def test_bounds_that_keep_nothing_are_refused(model):
    with pytest.raises(ls.ParameterError, match="nothing could be kept"):
        ls.lm.filter(model, "a.txt", "b.txt", min_perplexity=100, max_perplexity=10)
