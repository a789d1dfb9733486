"""Tables of documents, metadata, subcorpora and groups."""

import datetime
import io
import json
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from polars.testing import assert_frame_equal
from support import counts, naive_ngrams, random_texts, sentences_of
from xopen import xopen

import lexiscope as ls
from lexiscope.formats.tables.field_types import typed_column

TABLE = pl.DataFrame(
    {
        "id": ["007", "b"],
        "year": [1900, 2001],
        "day": [datetime.date(1900, 1, 31), None],
        "speech": ['She said, "café; now"\nand then she left the room.', "It was a very long day."],
    }
)


def saved(method, **options):
    getattr(TABLE, method)(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def zstd(contents):
    with xopen(buffer := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(contents)
    return buffer.getvalue()


RECORDS = json.loads(TABLE.write_json())
FILES = {
    "a.csv": saved("write_csv"),
    "b.csv": ("sep=;\nSpeeches;;;\n\n;;;\n" + TABLE.write_csv(separator=";") + ";;;\n").encode(
        "utf-16"
    ),
    "a.tsv": saved("write_csv", separator="\t"),
    "a.xlsx": saved("write_excel"),
    "b.xlsx": saved("write_excel", position="B3"),
    "a.json": json.dumps(RECORDS, indent=1),
    "b.json": json.dumps({"data": RECORDS}),
    "c.json": json.dumps(TABLE.to_dict(as_series=False), default=str),
    "d.json": saved("write_ndjson"),
    "a.jsonl": saved("write_ndjson"),
    "a.jsonl.zst": zstd(saved("write_ndjson")),
    "a.parquet": saved("write_parquet"),
}


def check(corpus):
    assert corpus.texts().to_list() == TABLE["speech"].to_list()
    assert corpus.documents["document"].to_list() == ["007", "b"]
    assert corpus.documents.select("id", "year", pl.col("day").cast(pl.Date)).equals(
        TABLE.drop("speech")
    )


@pytest.mark.parametrize("name", FILES)
def test_tables_of_documents(write, name):
    check(ls.read(write(name, FILES[name])))


def test_tables_in_memory():
    for table in (
        TABLE,
        TABLE.lazy(),
        TABLE.to_arrow(),
        pd.DataFrame(TABLE.to_dict(as_series=False)),
    ):
        check(ls.from_texts(table))
    assert ls.from_texts(TABLE.to_arrow()["speech"]).n_documents == 2


def test_text_column_is_asked_for_when_not_obvious(write):
    path = write("a.csv", "Question,Answer\nwhy is it,just so\n")
    with pytest.raises(ls.InputError, match="Question, Answer with --text-column"):
        ls.read(path)
    assert ls.read(path, text_column="answer").text() == "just so"
    with pytest.raises(ls.InputError, match="no column 'x'; it has Question"):
        ls.read(path, text_column="x")


def test_ragged_json_lines(write):
    rows = [
        '{"text": "a", "n": 1, "m": {"x": 1}}',
        '{"n": "x", "tags": ["p"]}',
        '{"text": "b \\ud83d", "m": null}',
    ]
    corpus = ls.read(write("a.jsonl", "\n".join(rows)))
    assert corpus.texts().to_list() == ["a", "", "b \ufffd"]
    assert corpus.documents.select("n", "m.x", "tags").rows()[:2] == [
        ("1", 1, None),
        ("x", None, '["p"]'),
    ]
    assert "without a text" in corpus.notes[0]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.csv", "id,text\n1,a\n2,b\n3,c, d\n", "line 4: it has 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3: a quoted cell is not closed"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": }\n', "line 3: not valid JSON"),
        ("a.json", '[\n{"text": "a"},\n]', "line [23]: not valid JSON"),
    ],
)
def test_malformed_tables(write, name, contents, message):
    with pytest.raises(ls.InputError, match=f"{name}, {message}"):
        ls.read(write(name, contents))


def test_quotes_in_a_file_with_tabs_are_text(write):
    assert ls.read(write("a.tsv", 'id\ttext\n1\t"Hi" she said\n2\t"Go\n')).texts().to_list() == [
        '"Hi" she said',
        '"Go',
    ]


DAY = datetime.date(2020, 3, 14)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "-20", "NA", None], [1, -20, None, None]),
        (["007", "12"], None),
        (["12345678901234567890"], None),
        (["1.5", "2"], [1.5, 2]),
        (["1,5", "1.234,5"], [1.5, 1234.5]),
        (["1,234", "12"], [1234, 12]),
        (["1 234", "5"], [1234, 5]),
        (
            ["2020-03-14", "14.3.2020", "March 14, 2020", "14 Mar 2020", "2020-03-14T10:00:00Z"],
            [DAY] * 5,
        ),
        (["14/03/2020", "01/02/2020"], [DAY, datetime.date(2020, 2, 1)]),
        (["3/14/2020", "1/2/2020"], [DAY, datetime.date(2020, 1, 2)]),
        (["01/02/2020"], None),
        (["1850", "c. 1850"], None),
        (["no", "NA"], None),
    ],
)
def test_types(values, expected):
    assert typed_column(pl.Series("x", values)).to_list() == (expected or values)


@pytest.fixture
def folder(write, tmp_path):
    for name in ("news/1900-Ann.txt", "news/1950-Bo.txt", "tales/2000-René.txt", "tales/odd.txt"):
        write(f"texts/{name}", f"Words of {name}.")
    return tmp_path / "texts"


META = "file,party,Code\n1900-Ann.txt,Whig,007\n1950-Bo.txt,Tory,010\n2000-René.txt,Whig,020\nodd.txt,,030\n"


@pytest.mark.parametrize(
    "contents",
    [
        META,
        META.replace(",", ";").encode("cp1252"),
        "Parties, as of 2020\n\n" + META.replace("\n", "\r\n\r\n"),
        "Parties,,\n,,\n" + META.replace("file,party", "FILE , Party").replace(".txt", ""),
        META.replace(",", "\t").replace("1900-Ann", "news\\1900-ANN").encode("utf-16"),
    ],
    ids=range(5),
)
def test_metadata_however_it_is_saved(folder, write, contents):
    corpus = ls.read(folder, metadata=write("texts/meta.csv", contents))
    assert corpus.where(party="whig").documents["Code"].to_list() == ["007", "020"]
    assert corpus.n_documents == 4 and not corpus.notes


def test_metadata_reports_what_does_not_match(folder, write):
    corpus = ls.read(folder, metadata=write("m.csv", "n,name\n1,odd\n2,ghost\n"))
    assert "no row for 3 documents: news/1900-Ann.txt" in corpus.notes[0]
    assert "No document matches 1 row" in corpus.notes[1] and "ghost" in corpus.notes[1]
    for contents, message in (
        ("a,b\nx,y\n", "no column"),
        ("a,b\nodd,1\nodd,2\n", "disagree for odd"),
    ):
        with pytest.raises(ls.InputError, match=message):
            ls.read(folder, metadata=write("m.csv", contents))
    headless = ls.read(folder, metadata=write("cats.txt", "odd poem\n1950-Bo prose\n"))
    assert headless.documents["category"].to_list() == [None, "prose", None, "poem"]


def test_fields_from_names_and_folders(folder):
    by_year = pl.DataFrame({"Year": [1900, 2000], "era": ["old", "new"]})
    corpus = ls.read(folder, name_pattern="{year}-{who}.txt", metadata=by_year)
    assert corpus.documents.select("folder", "year", "who", "era").rows() == [
        ("news", 1900, "Ann", "old"),
        ("news", 1950, "Bo", None),
        ("tales", 2000, "René", "new"),
        ("tales", None, None, None),
    ]
    assert "does not fit 1 file: tales/odd.txt" in corpus.notes[0]
    with pytest.raises(ls.InputError, match="fits no file"):
        ls.read(folder, name_pattern="{a}_{b}")


FIELDS = pl.DataFrame(
    {
        "genre": ["news", "Tale", "news", "a,b", None, "news"],
        "year": [1900, 1950, 2000, 2000, 1800, None],
        "day": ["2020-01-31", "2020-02-01", "2020-02-29", "2021-01-01", None, None],
    }
)


def described(seed=0):
    texts = random_texts(seed, documents=6, lines=9)
    return texts, ls.from_texts(FIELDS.with_columns(text=pl.Series(texts)), input_format="tokens")


@pytest.mark.parametrize(
    ("conditions", "values", "expected"),
    [
        (["genre=news"], {}, "136"),
        (["Genre = tale,news", "year<2000"], {}, "12"),
        (["genre=a,b"], {}, "4"),
        (["genre!=news"], {}, "245"),
        (["genre=n*"], {}, "136"),
        (["genre="], {}, "5"),
        (["year=1900..1950,2000"], {}, "1234"),
        (["year=..1900"], {}, "15"),
        (["day=2020-02"], {}, "23"),
        (["day>2020"], {}, "4"),
        ([pl.col("year") % 100 == 50], {}, "2"),
        ([], {"genre": ["news"], "year": range(1900, 2000)}, "1"),
        ([], {"year": 2000}, "34"),
    ],
)
def test_where(conditions, values, expected):
    assert "".join(described()[1].where(*conditions, **values).documents["document"]) == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("genre=nws", "the values are Tale, a,b, news"),
        ("colour=red", "the corpus has document, genre"),
        ("year=old", "needs a number"),
        ("genre>a", "has no order"),
        ("year>3000", "no document has year>3000"),
        ("year", "no condition"),
    ],
)
def test_where_says_what_is_wrong(condition, message):
    with pytest.raises(ls.LexiscopeError, match=message):
        described()[1].where(condition)


ANALYSES = [
    ls.info,
    ls.diversity,
    ls.lengths,
    lambda corpus, **by: ls.frequencies(corpus, n=2, **by),
    lambda corpus, **by: ls.frequencies(corpus, terms="w0,w1 w2,zzz", **by),
    lambda corpus, **by: ls.collocations(corpus, min_count=1, **by),
    lambda corpus, **by: ls.concordance(corpus, "w0 *", sort="left", **by),
    lambda corpus, **by: ls.conditional(corpus, previous=True, **by),
    lambda corpus, **by: ls.dispersion(corpus, "w1", **by),
]


@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize("seed", range(3))
def test_a_subcorpus_or_a_group_is_those_documents_read_alone(analysis, seed):
    texts, corpus = described(seed)
    alone = ls.from_texts({str(k + 1): texts[k] for k in (0, 2, 5)}, input_format="tokens")
    assert_frame_equal(analysis(corpus.where(genre="news")), analysis(alone))
    grouped = analysis(corpus, by="genre").filter(genre="news").drop("genre")
    assert_frame_equal(grouped, analysis(alone))


def test_rare_words_are_found_in_a_view_through_the_index():
    corpus = ls.from_texts([f"{'x ' * 500} rare{k % 3}" for k in range(9)])
    found = ls.concordance(
        corpus.where(document=["2", "4", "5", "9"]).where("document!=2"), "rare1"
    )
    assert found.select("document", "position").rows() == [("5", 500)]


def test_a_stored_subcorpus_has_no_trace_of_the_rest(tmp_path):
    ls.from_texts(["public", "secret"]).where(document="1").save(tmp_path / "c")
    assert ls.read(tmp_path / "c").layers["word"].vocabulary.to_list() == ["public"]


def test_split_is_seeded_whole_and_balanced(cli, write, tmp_path):
    table = pl.DataFrame({"text": [f"w{k}" for k in range(100)], "label": ["a"] * 70 + ["b"] * 30})
    corpus = ls.from_texts(table)
    names = lambda parts: [part.documents["document"].to_list() for part in parts]  # noqa: E731
    parts = corpus.split(by="label", seed=1)
    assert [Counter(part.documents["label"]) for part in parts] == [
        {"a": 56, "b": 24},
        *[{"a": 7, "b": 3}] * 2,
    ]
    assert sorted(ls.join(parts).texts()) == sorted(table["text"])
    assert (
        names(parts) == names(corpus.split(by="label", seed=1)) != names(corpus.split(by="label"))
    )
    assert cli("split", write("t.csv", table.write_csv()), "--shares", "3,1", "-o", "p").status == 0
    rows = cli("info", "p/train.lsx", "p/test.lsx", "--by", "corpus", "--format", "json").rows
    assert [(row["corpus"], row["documents"]) for row in rows] == [("test", 25), ("train", 75)]


def test_join():
    tagged, plain = ls.from_texts(["a/X b/Y"], input_format="tagged"), ls.from_texts(["b c."])
    joined = ls.join({"old": tagged, "new": plain})
    assert sentences_of(joined) == [[["a", "b"]], [["b", "c", "."]]]
    assert joined.documents.rows() == [("1", "old"), ("1 (2)", "new")]
    assert joined.layers["xpos"].values().to_list() == ["X", "Y", "_", "_", "_"]


def test_modals_by_genre(data, cli, write):
    import zipfile

    genres = write("cats.txt", zipfile.ZipFile(data / "brown.zip").read("brown/cats.txt"))
    modals = "--terms", "can,could,may,might,must,will", "--case-sensitive", "--plot", "m.svg"
    outcome = cli(
        "freq",
        data / "brown.zip",
        "--metadata",
        genres,
        "--by",
        "category",
        *modals,
        "--format",
        "table",
    )
    rows = {row.split()[0]: row.split()[1:] for row in outcome.out.splitlines()}
    # Bird, Klein and Loper (2009), "Natural Language Processing with Python", section 2.1.
    assert rows["news"] == ["93", "86", "66", "38", "50", "389"]
    assert rows["romance"] == ["74", "193", "11", "51", "45", "43"]


def test_conditional_counts_and_ambiguity():
    corpus = ls.from_texts(["Run/V the/D run/N ./.\nrun/V home/N"], input_format="tagged")
    assert ls.conditional(corpus, layer="xpos", terms="run").rows() == [
        ("run", "V", 2, 2 / 3),
        ("run", "N", 1, 1 / 3),
    ]
    assert ls.conditional(corpus, layer="xpos", given="xpos", previous=True).select(
        "given", "term"
    ).rows() == [
        ("V", "D"),
        ("V", "N"),
        ("D", "N"),
    ]
    assert ls.ambiguity(corpus).select("tags", "types", "tokens", "example").rows() == [
        (1, 2, 2, "home"),
        (2, 1, 3, "run"),
    ]


def test_duplicates():
    corpus = ls.from_texts(["A b, c.", "a c b", "a B c", "", "", "a b c"])
    assert ls.info(corpus)["duplicates"].item() == 2
    assert ls.info(corpus, per_document=True)["duplicate_of"].to_list() == [
        None,
        None,
        "1",
        None,
        None,
        "1",
    ]


@pytest.mark.parametrize(
    "contents",
    [
        "word,frequency\nthe,69971\nnull,12\n",
        "the\t69971\nnull\t12",
        "60000 the at\n12 null jj\n9971 the nil\n",
        "A list of 2 words\n\nRank;Word;Per million;Count\n1;the;0,5;69.971\n2;null;0,1;12\n",
        '1,the,"69,971"\n2,null,12\n',
    ],
)
def test_frequency_lists(write, contents):
    assert counts(ls.read_frequency_list(write("list.txt", contents))) == {
        "the": 69_971,
        "null": 12,
    }


def test_matrix(cli, tmp_path):
    _, corpus = described()
    found = ls.matrix(corpus, n=2)
    for row, expected in zip(found.counts.toarray(), naive_ngrams(corpus, 2), strict=True):
        assert +Counter(dict(zip(found.terms, row, strict=True))) == expected
    corpus.save(tmp_path / "c")
    assert cli("matrix", "c", "--n", 2, "-o", "m.npz").status == 0
    assert (scipy.sparse.load_npz(tmp_path / "m.npz") != found.counts).nnz == 0
    assert np.load(tmp_path / "m.npz")["terms"].item().decode().split("\n") == found.terms.to_list()


def test_name_pattern_that_fits_in_several_ways(write, tmp_path):
    write("in/1837_van_buren_d.txt", "One.")
    write("in/1849_taylor_w.txt", "Two.")
    with pytest.raises(ls.InputError, match=r"1837_van_buren_d.txt in several ways.*\{name\+\}"):
        ls.read(tmp_path / "in", name_pattern="{year}_{name}_{party}")
    fields = ls.read(tmp_path / "in", name_pattern="{year}_{name+}_{party}").documents
    assert fields.select("name", "party").rows() == [("van_buren", "d"), ("taylor", "w")]
