import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import unicodedata
import zipfile

import pandas as pd
import polars as pl
import pytest
from support import TOM_SAWYER, counts, needs_data, sentences_of

import lexiscope as ls
from lexiscope.formats.sources import line_hyphens

TEXT = (
    "The café’s naïve owner said “déjà vu” to the señor, who was far from happy about it.\n\n"
    "Then they went home, and nobody in the village ever spoke of the matter again.\n"
)


def names(corpus):
    return corpus.documents["document"].to_list()


@pytest.mark.parametrize(
    "contents",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("cp1252"),
        unicodedata.normalize("NFD", TEXT).encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        gzip.compress(TEXT.encode()),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
    ],
    ids=range(10),
)
def test_however_it_is_saved(write, contents):
    assert sentences_of(ls.read(write("a.txt", contents))) == sentences_of(ls.from_texts([TEXT]))


def test_folders_globs_and_lists(write, tmp_path):
    for name in ("b/x.txt", "a/x.txt", "a/ch10.txt", "a/ch2.txt", "a/.hidden", "a/README"):
        write(name, "one two")
    assert names(ls.read(tmp_path)) == ["a/ch2.txt", "a/ch10.txt", "a/x.txt", "b/x.txt"]
    assert names(ls.read(tmp_path / "*/x.txt")) == ["a/x.txt", "b/x.txt"]
    assert names(ls.read([tmp_path / "b/x.txt", tmp_path / "a/x.txt"])) == ["b/x.txt", "a/x.txt"]
    assert names(ls.read(tmp_path, include=["CH*", "readme"])) == [
        "a/ch2.txt",
        "a/ch10.txt",
        "a/README",
    ]


@pytest.mark.parametrize("name", ["t.zip", "t.tar", "t.tar.gz", "t.tar.xz"])
def test_archives(write, tmp_path, name):
    files = {"d/a.txt": b"red fox", "d/b.txt.gz": gzip.compress(b"hen"), "__MACOSX/d/a.txt": b"x"}
    if name.endswith("zip"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member, contents in files.items():
                archive.writestr(member, contents)
    else:
        with tarfile.open(tmp_path / name, "w:" + name[6:]) as archive:
            for member, contents in files.items():
                archive.add(write(member, contents), member)
    corpus = ls.read(tmp_path / name)
    assert names(corpus) == ["d/a.txt", "d/b.txt.gz"]
    assert sentences_of(corpus) == [[["red", "fox"]], [["hen"]]]


def test_standard_input(monkeypatch):
    stream = io.BufferedReader(io.BytesIO(gzip.compress(b"red fox")))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert ls.read("-").text() == "red fox"


def test_binary_file_among_texts_is_a_named_skip(write, tmp_path, caplog):
    write("a.txt", "words")
    picture = write("b.png", b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(500))
    corpus = ls.read(tmp_path)
    assert corpus.notes == ("Skipped 1 file (not text): b.png",)
    assert corpus.notes[0] in caplog.text
    with pytest.raises(ls.InputError, match=r"b\.png: it is not text"):
        ls.read(picture)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.txt.gz", gzip.compress(TEXT.encode())[:-30], r"a\.txt\.gz: it is damaged or cut short"),
        ("a.txt.xz", lzma.compress(TEXT.encode())[:-30], "damaged or cut short"),
        ("a.zip", b"PK\x03\x04 not really", "damaged or cut short"),
        ("a.tar", b"not really", "damaged or cut short"),
        ("a.txt", b" \n", "found no text"),
    ],
    ids=range(5),
)
def test_bad_files(write, name, contents, message):
    with pytest.raises(ls.InputError, match=message):
        ls.read(write(name, contents))


def test_missing_and_empty_sources(tmp_path):
    for source, message in (
        ("nope", "no file or folder"),
        ("*.no", "no file matches"),
        ("", "no text"),
    ):
        with pytest.raises(ls.InputError, match=message):
            ls.read(tmp_path / source)


def test_split(write):
    path = write("a.txt", "Title\r\nCHAPTER 1\r\nOne.\r\nCHAPTER 2\r\nTwo.\r\n")
    corpus = ls.read(path, split=r"^CHAPTER \d$")
    assert names(corpus) == ["a.txt#1", "a.txt#2", "a.txt#3"]
    assert corpus.documents["heading"].to_list() == [None, "CHAPTER 1", "CHAPTER 2"]
    assert corpus.text(2) == "CHAPTER 2\r\nTwo."
    assert "No line matches" in ls.read(path, split="^PART").notes[0]


def test_tokens_format_changes_nothing(write):
    path = write("a.txt", "a\u00a0b  c.\td\u2028e\r\n\ne\u0301 <s>")
    corpus = ls.read(path, input_format="tokens")
    assert sentences_of(corpus) == [[["a\u00a0b", "c.", "d\u2028e"], [], ["e\u0301", "<s>"]]]
    assert corpus.n_sentences == 2


def test_tagged_format(write):
    path = write("a.txt", "1-1/2/cd cups/nns //in\n\nand/or_CC it_PRP\n")
    table = ls.tokenize(ls.read(path, input_format="tagged"))
    assert table["token"].to_list() == ["1-1/2", "cups", "/", "and/or", "it"]
    assert table["xpos"].to_list() == ["cd", "nns", "in", "CC", "PRP"]
    penn = "======\n\n[ 1\\/2/CD ]\nran/VBD|VBN\n"
    assert sentences_of(ls.read(write("c.pos", penn))) == [[["1/2"], ["ran"]]]
    with pytest.raises(ls.InputError, match=r"b\.txt, line 3: 'oops' has no tag"):
        ls.read(write("b.txt", "a/x b/y\n\nc/z oops\n"), input_format="tagged")


def test_brown(brown):
    assert ls.info(brown).row(0)[:3] == (500, 57_340, 1_161_192)
    found = counts(ls.frequencies(brown))
    assert (found["the"], found["rabbit"]) == (69_971, 11)


def test_tom_sawyer(tom):
    size, words = ls.info(tom).row(0, named=True), ls.frequencies(tom)
    assert size["words"] == pytest.approx(71_700, rel=0.005)
    assert size["types"] == pytest.approx(7_700, rel=0.01)
    assert words["term"].head(5).to_list() == ["the", "and", "a", "to", "of"]
    assert counts(words)["tom"] == pytest.approx(700, rel=0.05)
    assert "Project Gutenberg" in tom.notes[0]


def test_gutenberg_boilerplate(data):
    novels = ls.read(data / "gutenberg")
    assert ls.concordance(novels, "gutenberg-tm").is_empty()
    assert ls.concordance(novels, "ebook*").is_empty()
    assert not any(novels.text(k).lstrip().startswith("Produced") for k in range(13))
    assert ls.concordance(ls.read(TOM_SAWYER, keep_boilerplate=True), "gutenberg*").height > 50


@pytest.mark.parametrize(
    "credits", ["Produced by volunteers\n", "Produced by many\nvolunteers\n\n"]
)
def test_gutenberg_credits_take_none_of_the_book(write, credits):
    book = "THE MILL\n" + "It stood by the river.\n" * 12
    start = "*** START OF THE PROJECT GUTENBERG EBOOK THE MILL ***\n\n"
    assert ls.read(write("a.txt", start + credits + book)).text().strip() == book.strip()


@needs_data
def test_joined_books_lose_their_boilerplate_and_nothing_else(write, tom):
    joined = b"aardvark\n\n" + TOM_SAWYER.read_bytes() * 6 + b"\nzyzzyva"
    expected = {term: 6 * count for term, count in counts(ls.frequencies(tom)).items()}
    found = counts(ls.frequencies(ls.read(write("all.txt", joined))))
    assert found == {**expected, "aardvark": 1, "zyzzyva": 1}


@pytest.mark.parametrize("separator", ["\n\n", "\n", " "])
@pytest.mark.parametrize("threads", ["1", "3"])
def test_text_of_many_blocks(write, monkeypatch, separator, threads):
    monkeypatch.setenv("LEXISCOPE_THREADS", threads)
    text = separator.join(f"Mr. Müller{k % 977} saw {k} elephants." for k in range(90_000))
    for corpus in ls.read(write("a.txt", text)), ls.from_texts(["x", text, "y"]):
        number = corpus.n_documents // 2
        assert corpus.text(number) == text
        assert (corpus.n_sentences, corpus.n_tokens) == (90_000 + 2 * number, 540_000 + 2 * number)


def test_from_texts_takes_columns_and_missing_values():
    for texts in (
        ["a b", None, "c"],
        iter(["a b", None, "c"]),
        pl.Series(["a b", None, "c"]),
        pd.Series(["a b", float("nan"), "c"]),
    ):
        assert sentences_of(ls.from_texts(texts)) == [[["a", "b"]], [], [["c"]]]
    assert names(ls.from_texts({"x": "a", "y": "b"})) == ["x", "y"]
    with pytest.raises(ls.ParameterError, match="strings, not int"):
        ls.from_texts(["a", 1])


def printed(text, sign, end):
    """Lines of 60 columns, with a long word broken wherever one does not fit."""
    lines = [""]
    for word in text.split():
        room = 60 - len(lines[-1])
        if len(word) > room >= 3 and word.isalpha() and len(word) - room >= 2:
            lines[-1] += word[:room] + sign
            lines.append(word[room:] + " ")
        elif len(word) > room:
            lines.append(word + " ")
        else:
            lines[-1] += word + " "
    return end.join(line.rstrip() for line in lines)


@pytest.mark.parametrize(("sign", "end"), [("-", "\n"), ("-", " \r\n"), ("¬", "\n")])
def test_words_that_a_printer_broke_are_rejoined(write, monkeypatch, sign, end):
    monkeypatch.setattr(line_hyphens, "_WINDOW", 50_000)
    rng, words = (
        random.Random(0),
        ["the", "miller", "remembered", "größere", "well-known", "gardens"],
    )
    text = " ".join("Then " + " ".join(rng.choices(words, k=20)) + " away." for _ in range(1500))
    corpus = ls.read(write("a.txt", printed(text, sign, end)))
    assert sentences_of(corpus) == sentences_of(ls.from_texts([text]))
    assert "Rejoined" in corpus.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "It was a well-\nknown fact.",
        "And then-\nnothing came. I would wait-\nbut it was dark-\nand so I left.",
        "we could go-\nyeah you shou-\nno it was li-\nright",
        "anti-\npre-\npost-\nsub-\ninter-\nsuper-\nhyper-\nultra",
    ],
)
def test_typed_text_keeps_the_hyphens_at_its_lines_ends(write, text):
    corpus = ls.read(write("a.txt", text))
    assert (corpus.text(), corpus.notes) == (text, ())
