"""A written file is what we said that we wrote: each format, as another reader has it."""

import csv
import datetime
import io
import json
import math
import subprocess
import sys

import conllu
import nltk
import openpyxl
import polars as pl
import pyarrow.parquet as pq
import pytest
from lxml import etree
from openpyxl.utils.escape import unescape
from support import sentences_of

import lexiscope as ls

TEXTS = [
    *('say "hi", then; go', "two\nlines", "a\rb", "tab\there", "be\x07ll", " padded ", "007"),
    *("=1+1", "'=x", "-ish", "<r>x</r>", "_x000D_", "http://a.b", "𝔘 & <b>"),
]
N = len(TEXTS)
TABLE = pl.DataFrame(
    {
        "words": TEXTS,
        "Words": range(1850, 1850 + N),
        "id": [2**53 + 1] * N,
        "p": [1e-300, math.inf, -math.inf, math.nan, None, *[0.25] * (N - 5)],
        "old": [datetime.date(1850, 3, 31), *[datetime.date(1901, 5, 2)] * (N - 1)],
        "new": [datetime.date(1901, 5, 2)] * N,
        "parts": [["a", 'b"'], *[[]] * (N - 1)],
        "kind": pl.Series(["=a"] * N, dtype=pl.Categorical),
        "ok": [True] * N,
    }
)


def written(table, path):
    ls.write_table(table, path)
    return path


def test_xlsx(tmp_path):
    sheet = openpyxl.load_workbook(written(TABLE, tmp_path / "a.xlsx")).active
    found = {name: list(values) for name, *values in zip(*sheet.values, strict=True)}
    assert list(found) == TABLE.columns
    # openpyxl undoes the escape of an underscore, and leaves those of control characters.
    assert [
        t if t == "_x000D_" and k == 11 else unescape(t) for k, t in enumerate(found["words"])
    ] == TEXTS
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert (sheet["B2"].value, sheet["B2"].number_format) == (1850, "0")
    assert found["id"][0] == str(2**53 + 1)
    assert found["p"][:6] == [1e-300, "inf", "-inf", "NaN", None, 0.25]
    assert found["old"][:2] == ["1850-03-31", "1901-05-02"]
    assert found["new"][0] == datetime.datetime(1901, 5, 2)
    assert json.loads(found["parts"][0]) == ["a", 'b"']
    assert (found["kind"][0], found["ok"][0]) == ("=a", True)


@pytest.mark.parametrize(("ending", "separator"), [("csv", ","), ("tsv", "\t")])
def test_csv(tmp_path, ending, separator):
    text = written(TABLE, tmp_path / f"a.{ending}").read_bytes().decode("utf-8-sig")
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    found = {name: values for name, *values in zip(*rows, strict=True)}
    assert found["words"] == ["'" * (text in ("=1+1", "'=x", "-ish")) + text for text in TEXTS]
    assert (found["id"][0], found["old"][0]) == (str(2**53 + 1), "1850-03-31")
    assert found["p"][:5] == ["1e-300", "inf", "-inf", "NaN", ""]
    assert (json.loads(found["parts"][0]), found["kind"][0]) == (["a", 'b"'], "'=a")
    lone = written(pl.DataFrame({"a": [1, None, 2]}), tmp_path / f"b.{ending}")
    assert list(csv.reader(lone.read_text().splitlines()))[1:] == [["1"], [""], ["2"]]


@pytest.mark.parametrize("ending", ["json", "jsonl"])
def test_json(tmp_path, ending):
    data = written(TABLE, tmp_path / f"a.{ending}").read_bytes()
    rows = json.loads(data) if ending == "json" else list(map(json.loads, data.splitlines()))
    assert [row["words"] for row in rows] == TEXTS
    largest = sys.float_info.max
    assert [row["p"] for row in rows[:5]] == [1e-300, largest, -largest, None, None]
    assert [rows[0][name] for name in ("id", "old", "parts")] == [
        2**53 + 1,
        "1850-03-31",
        ["a", 'b"'],
    ]


def test_parquet(tmp_path):
    found = pq.read_table(written(TABLE, tmp_path / "a.parquet")).to_pydict()
    assert repr(found) == repr(TABLE.to_dict(as_series=False))


@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_we_read_what_we_wrote(tmp_path, ending):
    path = written(TABLE.select("words", count="Words"), tmp_path / f"a.{ending}")
    texts = ls.read(path, text_column="words").texts()
    assert texts.str.strip_chars().to_list() == list(map(str.strip, TEXTS))
    assert {"=1+1", "'=x", "-ish"} < set(ls.read_frequency_list(path)["term"])
    moment = datetime.datetime(2020, 1, 2, 3, 4, tzinfo=datetime.UTC)
    odd = {"^a.*$": [moment], "b": [moment - moment], "c": [b"\xff"], "d": [{"x": 1}], "e": [None]}
    for table in (pl.DataFrame(odd).with_columns(f=moment.time()), TABLE.clear()):
        assert written(table, tmp_path / f"b.{ending}").exists()


WRITE_TOO_MUCH = """
import resource, sys, numpy, polars, lexiscope as ls, xlsxwriter
table = polars.DataFrame({"x": numpy.random.default_rng(0).random(9000)})
ls.write_table(table[:1], "warm.xlsx")
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for ending in sys.argv[1:]:
    try:
        ls.write_table(table, "f." + ending)
    except ls.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_full_disk(tmp_path):
    endings = ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    command = [sys.executable, "-c", WRITE_TOO_MUCH, *endings]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [f"cannot write f.{e}: File too large" for e in endings]
    assert not done.stderr and [path.name for path in tmp_path.iterdir()] == ["warm.xlsx"]


TOKENS = [
    ["#", "1/2", ":-)", "(", '"', "a&amp;b", "<s>", "_", "a\\/b", "*", "=====", "["],
    ["café", "%", "|", "x_y", "'", "\\", "<"],
]
TAGS = [["SYM", "CD", "$(", "-LRB-", "''", "NN", "X", "SYM", "NN", "SYM", "SYM", "X"], ["NN"] * 7]
FIELD = 'Ann "A" O\'Neil <&> = x'


@pytest.fixture
def corpus(write):
    lines = []
    for name, words, tags in zip("ab", TOKENS, TAGS, strict=True):
        lines += [f"# newdoc id = {name} 1", f"# meta::author = {FIELD}"]
        for k, (word, tag) in enumerate(zip(words, tags, strict=True), 1):
            entity = "B-PER" if k == 2 else "I-PER" if k == 3 else "O"
            lines.append(f"{k}\t{word}\t{word}\tX\t{tag}\t_\t{k - 1}\tdep\t_\tNER={entity}")
        lines.append("")
    return ls.read(write("in.conllu", "\n".join(lines) + "\n"))


def converted(corpus, folder, name):
    ls.convert(corpus, path := folder / f"out.{name}", output_format=name)
    return path


@pytest.mark.parametrize("name", ["conllu", "iob", "tagged", "trees", "vrt", "tokens"])
@pytest.mark.parametrize("by_way_of", ["conllu", "vrt"])
def test_tokens_come_back(corpus, tmp_path, name, by_way_of):
    (tmp_path / "way").mkdir()
    path = converted(ls.read(converted(corpus, tmp_path / "way", by_way_of)), tmp_path, name)
    back = ls.read(path, input_format=name)
    assert [sentence for document in sentences_of(back) for sentence in document] == TOKENS
    if name != "tokens":
        assert back.layers["xpos"].values().to_list() == [*TAGS[0], *TAGS[1]]
    if name in ("conllu", "vrt"):
        assert back.documents.select("document", "author").rows() == [
            ("a 1", FIELD),
            ("b 1", FIELD),
        ]


def test_other_readers(corpus, tmp_path):
    def text(name):
        return converted(corpus, tmp_path, name).read_text("utf-8")

    def penn(word):
        for name, bracket in (("-LRB-", "("), ("-RRB-", ")"), ("-LSB-", "["), ("\\/", "/")):
            word = word.replace(name, bracket)
        return word

    assert [[token["form"] for token in s] for s in conllu.parse(text("conllu"))] == TOKENS
    assert [line.split() for line in text("tokens").splitlines()] == TOKENS
    assert text("text").split() == [*TOKENS[0], *TOKENS[1]]
    tagged = [list(map(nltk.str2tuple, line.split())) for line in text("tagged").splitlines()]
    assert [[penn(word) for word, _ in line] for line in tagged] == TOKENS
    trees = map(nltk.Tree.fromstring, text("trees").splitlines())
    assert [list(map(penn, tree.leaves())) for tree in trees] == TOKENS
    rows = [tuple(line.split("\t")) for line in text("iob").split("\n\n")[1].splitlines()]
    assert nltk.conlltags2tree(rows)[1] == nltk.Tree("PER", [("1/2", "CD"), (":-)", "$(")])
    root = etree.fromstring(f"<corpus>{text('vrt')}</corpus>")
    assert [text.get("author") for text in root.iter("text")] == [FIELD] * 2
    lines = ["".join(s.itertext()).strip().splitlines() for s in root.iter("s")]
    assert [[line.split("\t")[0] for line in sentence] for sentence in lines] == TOKENS


def test_tables_of_documents_keep_every_field(tmp_path):
    table = pl.DataFrame({"story": TEXTS[:5], "text": "short", "code": "007"})
    corpus = ls.from_texts(table, text_column="story")
    lines = converted(corpus, tmp_path, "jsonl").read_bytes().splitlines()
    in_parquet = pq.read_table(converted(corpus, tmp_path, "parquet")).to_pylist()
    for rows in (list(map(json.loads, lines)), in_parquet):
        assert [(row["text"], row["text_field"], row["code"]) for row in rows] == table.rows()


@pytest.mark.parametrize("name", ["tokens", "tagged", "trees"])
def test_what_cannot_be_held_is_named(write, tmp_path, caplog, name):
    text = '<text id="a" year="1900">\n<s>\nNew York\tA/B\tB-LOC\n</s>\n</text>\n'
    corpus = ls.read(write("a.vrt", text), columns="word,xpos,entity")
    assert ls.read(converted(corpus, tmp_path, name), input_format=name).n_tokens == 1
    assert "Respelt the word of 1 token, such as 'New York'" in caplog.text
    assert "the documents' fields (year)" in caplog.text


def test_conllu_files_stay_documents_with_their_added_fields(write, tmp_path):
    for name in ("1900", "1950"):
        write(f"in/{name}.conllu", "# text = Hi\n1\tHi" + "\t_" * 8 + "\n\n")
    path = converted(ls.read(tmp_path / "in", name_pattern="{year}"), tmp_path, "conllu")
    assert ls.read(path).documents["year"].to_list() == [1900, 1950]


PAIRS = [
    ('"Hi," she said', '"Salut"'),
    ("", "seul"),
    ("- Yes", "'-x"),
    ("a < b & c", ""),
    ("NA", "007"),
]


@pytest.mark.parametrize("ending", ["txt", "tmx", "csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_pairs(tmp_path, ending):
    ls.translation.write_pairs(PAIRS, path := tmp_path / f"a.{ending}", languages="en,fr")
    assert ls.translation.read_pairs(path).rows() == PAIRS
    if ending == "tmx":
        units = etree.parse(path).iter("tu")
        assert [tuple(seg.text or "" for seg in unit.iter("seg")) for unit in units] == PAIRS
