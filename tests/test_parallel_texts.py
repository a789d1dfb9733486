"""Files of pairs, the parallel concordance and the dictionary, in the browser too."""

import shlex

import pandas as pd
import polars as pl
import pytest
from lxml import html
from parallel_support import NOUNS, as_lines, pairs_of
from starlette.testclient import TestClient
from web_support import MARKUP

import lexiscope as ls
from lexiscope.web.app import application
from lexiscope.web.serving import shelf_of

T = ls.translation
PAIRS = [
    ("Tea & <milk>, please.", "Du thé, s'il vous plaît."),
    ('"No", he said.', "« Non », dit-il."),
    ("Été", ""),
]
TMX = """<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="EN-US"/><body>
<tu><tuv xml:lang="fr-FR"><seg>un <hi>mot</hi></seg></tuv><tuv xml:lang="en-US"><note>no</note>
<seg>a <bpt i="1">&lt;b></bpt>word<ept i="1">&lt;/b></ept></seg></tuv><tuv xml:lang="de"><seg>ein Wort</seg></tuv></tu>
<tu><tuv lang="EN-GB"><seg>two
lines</seg></tuv><tuv lang="fr-CA"><seg>deux</seg></tuv></tu></body></tmx>"""


@pytest.mark.parametrize(
    "name", ["p.txt", "p.txt.gz", "p.tmx", "p.csv", "p.tsv", "p.xlsx", "p.jsonl"]
)
def test_round_trips(name, tmp_path):
    T.write_pairs(PAIRS, tmp_path / name)
    assert T.read_pairs(tmp_path / name).rows() == PAIRS
    if name in ("p.txt", "p.tmx"):
        assert T.read_pairs(ls.read(tmp_path / name)).rows() == PAIRS


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("p.txt", "a b|||x\r\nc ||| y z\r\n".encode("utf-16")),
        ("p.txt", "a b ||| x ||| 0-0\rc ||| y z ||| 0-1"),
        ("p.txt", "a b\nx\n0-0\nc\ny z\n\n"),
        ("p.txt", "a\rb ||| x\nc ||| y z\n"),
        ("p.txt", "a b\tx\nc\ty z\n"),
        ("p.tsv", "id\tEnglish\tFrench\n1\ta b\tx\n2\tc\ty z\n"),
        ("p.csv", "My pairs;\nTarget;Source\nx;a b\ny z;c\n"),
        ("p.txt", "a b\t\tx\t\nc\t\ty z\t\n"),
        ("p.csv", "a b,x\nc,y z\n"),
    ],
)
def test_files_as_people_save_them(write, name, contents):
    assert T.read_pairs(write(name, contents)).rows() == [("a b", "x"), ("c", "y z")]


def test_tmx(write, caplog):
    path = write("m.tmx", TMX.encode("utf-16"))
    assert T.read_pairs(path).rows() == [("a word", "un mot"), ("two lines", "deux")]
    assert "and not de" in caplog.text
    assert T.read_pairs(path, languages="de,FR").rows() == [("ein Wort", "un mot")]
    with pytest.raises(ls.InputError, match="no text in it, only in"):
        T.read_pairs(path, languages="en,it")


def test_two_files(cli, write, tmp_path):
    write("b.en", "one\u2028more\n\nthree\n\n\n"), write("b.fr", "un\ndeux\ntrois")
    assert cli("align", "convert", "b.en", "b.fr", "-o", "b.tmx").status == 0
    assert (
        cli(
            "align", "convert", "b.tmx", "--languages", "fr,en", "-o", "x", "--target-output", "y"
        ).status
        == 0
    )
    assert (tmp_path / "y").read_text("utf-8") == "one\u2028more\n\nthree\n"
    outcome = cli("align", "words", "b.fr", write("c", "a\nb\n"))
    assert outcome.status == 1
    assert "has 3 lines and" in outcome.err


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "is empty"),
        ("One language.\n", "name the other's file"),
        ("a ||| x\nb\n", r"line 2: it has no \|\|\|"),
        ("a ||| x ||| y\n", "line 1: it has .* more than once"),
        ("<tmx><body><tu>", "not readable as XML"),
        ("<tmx/>", "no units in two languages"),
        ("a\tb\tc\nd\te\tf\n", "name the two with --languages"),
    ],
)
def test_refusals(write, contents, cause):
    with pytest.raises(ls.InputError, match=cause):
        T.read_pairs(write("p.txt", contents))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    pairs = [(s, t.replace("vek", "vek mult")) for s, t in pairs_of(0)]
    path = tmp_path_factory.mktemp("parallel") / "p.txt"
    path.write_text(
        as_lines([*pairs, (f"the cat {MARKUP} .", f"miu {MARKUP} ."), ("the cat .", "")])
    )
    return path


def test_the_dictionary_counts_the_concordances_lines(file):
    corpus = ls.read(file)
    entries = T.dictionary(corpus)
    best = dict(entries.unique("term", keep="first").select("term", "translation").rows())
    assert {noun: best[noun] for noun in NOUNS} == NOUNS
    assert best["old"] == "vek mult"
    for term, translation, count, *_ in entries.rows():
        assert T.concordance(corpus, term, translation=translation).height == count
    cat = T.dictionary(corpus, query="cat")
    assert cat["translation"].to_list() == ["miu", "–"]
    assert cat["share"].sum() == pytest.approx(1)
    assert cat.row(0) == entries.filter(term="cat").row(0)
    words = ls.info(corpus)["words"].item()
    assert cat[0, "expected"] == pytest.approx(cat["count"].sum() * cat[0, "count"] / words)
    assert T.dictionary(corpus, query="yak").is_empty()
    assert T.concordance(corpus, "yak").is_empty()


def test_lines(file, tmp_path):
    corpus, pairs = ls.read(file), T.read_pairs(file)
    lines = T.concordance(corpus, "red *", sort="translation")
    assert lines["translation"].str.ends_with(" rosu").all()
    assert lines["translation"].rle().struct.field("len").is_sorted(descending=True)
    for row in lines.iter_rows(named=True):
        whole = " ".join(row[f"other_{part}"] for part in ("left", "match", "right")).strip()
        assert whole == pairs[int(row["document"].split("#")[1]) - 1, "target"]
    assert T.concordance(corpus, "red *", sort="translation", skip=2, top=3).equals(lines[2:5])
    assert set(T.concordance(corpus, "livro", reverse=True)["translation"]) <= {
        "book",
        "the book",
        "the … book",
    }
    corpus.save(tmp_path / "stored")
    for same in (file, tmp_path / "stored"):
        assert T.concordance(same, "red *", sort="translation").equals(lines)
    assert T.concordance(corpus, "red *", sort="translation", model=T.train_aligner(file)).equals(
        lines
    )
    with pytest.raises(ls.InputError, match="not a parallel corpus"):
        T.concordance(ls.from_texts(["A cat."]), "cat")


def test_in_the_workbench(file, write, cli):
    def page(source, address):
        client = TestClient(application(shelf_of(source, None, {})), base_url="http://localhost")
        return client, html.fromstring(client.get(address).text)

    assert "Parallel" not in page(write("a.txt", "A cat."), "/c/a/overview")[1].text_content()
    client, entries = page(file, "/c/p/dictionary?query=cat")
    assert "Parallel concordance" in entries.xpath("//nav/a/text()")
    assert client.get(entries.xpath("//img/@src")[0]).text.startswith("<svg")
    count = entries.xpath("//tbody/tr[1]/td[3]//a")[0]
    lines = html.fromstring(client.get(count.get("href")).text)
    assert lines.xpath("//td[@class='other']/mark/text()") == ["miu"] * int(count.text)
    assert MARKUP in lines.xpath("//tbody")[0].text_content()
    assert not lines.xpath("//main//script")
    for shown in (entries, lines):
        *before, last = shown.get_element_by_id("python").text.splitlines()
        exec("\n".join(before), names := {})
        printed = cli(*shlex.split(shown.get_element_by_id("command").text)[1:], "--format", "json")
        assert pl.DataFrame(printed.rows).equals(eval(last, names))


def test_a_third_language_whose_name_is_not_known(write):
    rows = "Good day,Bonjour,Demat deoc'h\nThank you,Merci bien,Trugarez\n"
    with pytest.raises(ls.InputError, match="cannot tell the source and the target"):
        T.read_pairs(write("a.csv", "english,french,brezhoneg\n" + rows))
    pairs = T.read_pairs(write("a.tsv", "english,french,comment\n" + rows))
    assert pairs.rows() == [("Good day", "Bonjour"), ("Thank you", "Merci bien")]


def rows_of(path):
    """By a reader that is not ours."""
    match path.suffix:
        case ".txt":
            return [line.split(" ||| ") for line in path.read_text("utf-8").splitlines()]
        case ".csv" | ".tsv":
            separator = "," if path.suffix == ".csv" else "\t"
            return pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False).to_numpy()
        case ".xlsx":
            return pd.read_excel(
                path, engine="openpyxl", dtype=str, keep_default_na=False
            ).to_numpy()
        case ".parquet":
            return pd.read_parquet(path).to_numpy()
    return pd.read_json(path, lines=path.suffix == ".jsonl", dtype=False).to_numpy()


@pytest.mark.parametrize("ending", ["txt", "csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_others_read_our_pairs(tmp_path, ending):
    pairs = [('"Hi," she said', '"Salut"'), ("", "seul"), ("a < b; c", "été"), ("NA", "007")]
    T.write_pairs(pairs, path := tmp_path / f"a.{ending}")
    assert list(map(tuple, rows_of(path))) == pairs
