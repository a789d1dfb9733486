"""Tables of documents, and metadata from tables and names."""

import datetime
import io
import json

import pandas as pd
import polars as pl
import pytest
from xopen import xopen

import lexiscope as ls
from lexiscope.formats.tables.delimited import csv_grid
from lexiscope.formats.tables.field_types import typed_column
from lexiscope.formats.tables.figures import read_figures
from lexiscope.formats.tables.headers import document_table
from lexiscope.formats.word_lists import stop_words, term_list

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
    assert corpus.n_documents == 4
    has_title = isinstance(contents, str) and contents.startswith("Parties")
    assert ["above the table" in note for note in corpus.notes] == [True] * has_title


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


def test_name_pattern_that_fits_in_several_ways(write, tmp_path):
    write("in/1837_van_buren_d.txt", "One.")
    write("in/1849_taylor_w.txt", "Two.")
    with pytest.raises(ls.InputError, match=r"1837_van_buren_d.txt in several ways.*\{name\+\}"):
        ls.read(tmp_path / "in", name_pattern="{year}_{name}_{party}")
    fields = ls.read(tmp_path / "in", name_pattern="{year}_{name+}_{party}").documents
    assert fields.select("name", "party").rows() == [("van_buren", "d"), ("taylor", "w")]


def test_a_table_with_no_header_keeps_its_first_text(write):
    corpus = ls.read(
        write("a.csv", "pos,It was a fine film.\nneg,It was far too long.\npos,I liked it a lot.\n")
    )
    assert corpus.documents["column1"].to_list() == ["pos", "neg", "pos"]
    survey = ls.read(
        write("b.csv", "id,What did you like about it?\n1,All of the songs.\n2,Not very much.\n")
    )
    assert survey.n_documents == 2
    assert "as the header" in survey.notes[0]


def test_json_records_that_lack_the_inner_list_are_kept(write):
    text = '[{"t": "a", "ps": [{"text": "Hi"}]}, {"t": "b", "text": "Yo"}, {"t": "c", "ps": {"text": "Ho"}}]'
    assert ls.read(write("a.json", text)).texts().to_list() == ["Hi", "Yo", "Ho"]


def test_odd_names_of_fields(write):
    corpus = ls.read(write("a.jsonl", '{"text": "Hi", "m": {"b": 1}, "m.b": 2, "^a$": "3"}\n'))
    assert corpus.documents.row(0)[1:4] == ('{"b":1}', 2, 3)


def test_impossible_paths(write):
    for path in ("a\0.csv", "a\0/*.csv", "~nobody-at-all.csv"):
        for read in (ls.read, ls.read_frequency_list):
            with pytest.raises(ls.InputError):
                read(path)
        with pytest.raises(ls.InputError):
            ls.read(write("a.txt", "Hi"), metadata=path)


@pytest.mark.parametrize(
    ("name", "contents", "texts", "note"),
    [
        ("a.tsv", 'id\ttext\n1\t"Go on\n2\tA row.\n3\tA 9"\n', ['"Go on', "A row.", 'A 9"'], None),
        ("a.tsv", 'id\ttext\n1\t"Go."\n2\tShe went.\n', ['"Go."', "She went."], None),
        ("a.tsv", 'id\ttext\n1\t"Go\non\tnow"\n2\tNo.\n', ["Go\non\tnow", "No."], None),
        ("a.csv", "Fine shoes\nThey fell apart in a week\n", ["Fine shoes", "They fell apart in a week"], "no header"),
        ("a.csv", "text\nYes, I do.\nNo, not much.\n", ["Yes, I do.", "No, not much."], None),
        ("a.csv", "Well, it was fine.\nIt broke.\nNo, never again.\n", ["Well, it was fine.", "It broke.", "No, never again."], "no header"),
        ("a.csv", "Antwort\nEs war gut.\nEs war lang.\n", ["Es war gut.", "Es war lang."], "'Antwort'"),
        ("a.csv", "pos,Good\nneg,It was far too long for me\npos,I liked all of it a lot\n", ["Good", "It was far too long for me", "I liked all of it a lot"], "no header"),
        ("a.csv", "comment,It was fine\npost,It was far too long for me\ncomment,Not so good\n", ["It was fine", "It was far too long for me", "Not so good"], "no header"),
        ("a.csv", "Your comment\nIt was fine\n", ["It was fine"], None),
        ("a.csv", '1,"Yes, it was"\n2,No it was not\n', ["Yes, it was", "No it was not"], "no header"),
        ("a.csv", "id,,text\n1,a,One.\n2,b,Two.\n", ["One.", "Two."], None),
        ("a.csv", "Reviews\nid,text\n1,One.\n2,Two.\n", ["One.", "Two."], "('Reviews') above"),
        ("a.csv", "id,n,text\n1,4,One.\n2,5,Two.\nTotal,9,\n", ["One.", "Two."], "('Total 9') below"),
        ("a.csv", "id,text\n1,One.\nid,text\n2,Two.\n", ["One.", "Two."], "repeat of the header"),
        ("a.csv", "```csv\ntext\nOne.\n```\n", ["One."], None),
        ("a.csv", "year,text\n1,a\n2,b\n3,c\nc. 4,d\n", list("abcd"), None),
        ("a.jsonl", '[\n{"text": "One."}\n]', ["One."], None),
        ("a.json", '[["id", "text"], [1, "One."]]', ["One."], None),
    ],
)  # fmt: skip
def test_no_row_is_lost_and_each_guess_is_noted(write, name, contents, texts, note):
    corpus = ls.read(write(name, contents))
    assert corpus.texts().to_list() == texts
    notes = [found for found in corpus.notes if not found.startswith("Kept year")]
    assert note in notes[0] if note else not notes


@pytest.mark.parametrize("start", ["id,text\n1,a\n", "1,a b\n"])
def test_rows_with_loose_commas_do_not_pass_for_the_table(write, start):
    with pytest.raises(ls.InputError, match="it has 4 cells"):
        ls.read(write("a.csv", start + "2,b, c, d\n3,e, f, g\n4,h, i, j\n"))


def test_a_field_that_is_nearly_numbers_is_noted():
    table = pl.DataFrame({"text": "Hi", "year": ["1850", "1851", "1852", "c. 1853"]})
    assert "'c. 1853' is no number" in ls.from_texts(table).notes[0]
    assert typed_column(pl.Series("x", ["１２", "#DIV/0!"])).to_list() == [12, None]


def test_frequency_lists_lose_no_word(write, caplog):
    def rows(text):
        return ls.read_frequency_list(write("a.csv", text)).rows()

    assert rows("#metoo,9\nthe,1.2E+3\n,,4\nTotal,1213\n") == [
        ("#metoo", 9),
        ("the", 1200),
        (",", 4),
    ]
    assert "which is its total" in caplog.text
    with pytest.raises(ls.InputError, match="the count of 'the' is 'many'"):
        rows("word,count\nthe,many\nof,5\n")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.csv", '"","word","lexicon"\n"1","the","old"\n"2","of","old"\n'),
        ("a.csv", "the,of\n"),
        ("a.tsv", "the\t50\nof\t20\n"),
        ("a.json", '["the", "of"]'),
    ],
)
def test_word_lists_in_tables(write, name, contents):
    assert stop_words(write(name, contents)) == term_list(write(name, contents)) == ["the", "of"]


@pytest.mark.parametrize(
    ("contents", "names"),
    [
        (",latin,welsh\n0,aqua,dwr\n1,welsh,cymraeg\n", ["column1", "latin", "welsh"]),
        ("Bird,Kind\n" + "wren,song\nrook,crow\njay,crow\n" * 2, ["Bird", "Kind"]),
        ("wren,song\n" + "lark,song\nrook,crow\njay,crow\n" * 2, ["column1", "column2"]),
    ],
)
def test_a_header_above_short_cells(contents, names):
    assert document_table(csv_grid(contents, "a.csv"), None).columns == names


SURVEY_MONKEY = (
    "Respondent ID,What did you like?,Which did you read?,,Age\n"
    ",Open-Ended Response,Poems,Plays,Response\n"
    "11,The long walk by the river,Poems,,31\n12,Nothing much at all really,,Plays,45\n"
)
QUALTRICS = [
    "ResponseId,Q1,Age\n",
    "Response ID,What did you like?,How old are you?\n",
    '"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
    "R_1aaaaaaaaaaaaaa,The long walk by the river,31\n",
    "R_2bbbbbbbbbbbbbb,Nothing much at all really,45\n",
]


@pytest.mark.parametrize(
    ("contents", "column", "note"),
    [
        (SURVEY_MONKEY, "What did you like?", "Joined the two rows"),
        ("".join(QUALTRICS), "Q1", "Left out 2 rows"),
        ("".join(QUALTRICS[:2] + QUALTRICS[3:]), "Q1", "Left out 1 row"),
        ("".join(QUALTRICS[:1] + QUALTRICS[3:]), "Q1", None),
    ],
)
def test_the_questions_of_a_survey_are_no_answers(write, contents, column, note):
    corpus = ls.read(path := write("a.csv", contents), text_column=column)
    assert corpus.texts().to_list() == ["The long walk by the river", "Nothing much at all really"]
    assert corpus.documents["Age"].to_list() == [31, 45]
    assert corpus.notes[0].startswith(note) if note else not corpus.notes
    assert read_figures(path).numbers("Age").to_list() == [31, 45]


def test_an_option_is_named_with_its_question(write):
    documents = ls.read(write("a.csv", SURVEY_MONKEY)).documents
    assert documents["Which did you read? - Plays"].to_list() == [None, "Plays"]
    titled = write(
        "b.csv", "Spring survey,2020\nid,Response,age\n1,It was fine.,3\n2,Too long.,4\n"
    )
    assert ls.read(titled).documents.columns[1:3] == ["id", "age"]


@pytest.mark.parametrize(
    "contents",
    [
        "word,id,tf\nthe,0,50\nof,1,20\nmill,2,3\n",
        "number,character,token,per million\n1,the,50,684.9\n2,of,20,273.9\n3,mill,3,41.1\n",
        "101\tthe\t50\n102\tof\t20\n103\tmill\t3\n",
        "word,share,hits,texts\nthe,0.685,50,4\nof,0.274,20,4\nmill,0.041,3,1\n",
        "word,length,range,written freq\nthe,3,4,50\nof,2,4,20\nmill,4,1,3\n",
        "word,count\nthe\0,50\nof,20\nmill,3\n",
    ],
)
def test_the_counts_among_other_numbers(write, contents):
    found = ls.read_frequency_list(write("a.csv", contents))
    assert found.rows() == [("the", 50), ("of", 20), ("mill", 3)]


def test_two_columns_of_counts_are_named(write):
    with pytest.raises(ls.InputError, match="those in novels or plays; give the right column"):
        ls.read_frequency_list(write("a.csv", "word,novels,plays\nthe,50,30\nthou,2,19\n"))


def test_json_lines_with_a_list_of_texts_in_each(write):
    turns = [{"role": "user", "content": "Is it far?"}, {"role": "guide", "content": "No."}]
    lines = [{"chat": name, "messages": turns, "users": [{"age": 9}]} for name in "ab"]
    corpus = ls.read(write("a.jsonl", "\n".join(map(json.dumps, lines))))
    assert corpus.texts().to_list() == ["Is it far?", "No."] * 2
    assert corpus.documents["chat"].to_list() == list("aabb")
    assert "under 'messages'" in corpus.notes[0] and "the field 'users'" in corpus.notes[1]
    post = json.dumps({"post": "We walked to the mill.", "replies": turns})
    assert ls.read(write("b.jsonl", post)).texts().to_list() == ["We walked to the mill."]
    query = json.dumps({"query": "北京下雨吗", "names": [{"text": "北京"}]})
    assert ls.read(write("c.jsonl", query)).texts().to_list() == ["北京下雨吗"]


def test_a_guess_at_a_frames_text_is_noted():
    assert ls.from_texts(TABLE).notes == (
        "Took the column speech as the text (text_column chooses)",
    )
    assert not ls.from_texts(TABLE, text_column="speech").notes


@pytest.mark.parametrize("gap", ["-", "**", "1E+20", "indefinite"])
def test_a_gap_among_numbers_makes_no_header(write, gap):
    rows = [
        f"It rained a lot,{gap},1990,old",
        *(f"We went home at {k},{k},1991,old" for k in "123"),
    ]
    assert ls.read(write("a.csv", "\n".join(rows))).n_documents == 4


def test_first_rows_with_empty_cells_are_no_title(write):
    rows = [f"We went home at {k},{k},,,," for k in range(4)]
    rows += ["It rained all day long,7,8,9,1,2"] * 2 + ["The mill was shut then,1,2,3,4,5"]
    assert ls.read(write("a.csv", "\n".join(rows)), text_column="column1").n_documents == 7


def test_a_comma_that_may_be_decimal_is_noted():
    assert typed_column(pl.Series("x", ["1,250", "7"]), notes := []).to_list() == [1250, 7]
    assert notes == ["Took the comma in x, as in 1,250, as marking thousands"]
    assert typed_column(pl.Series("x", ["1,250", "7,5"]), notes := []).to_list() == [1.25, 7.5]
    assert not notes
