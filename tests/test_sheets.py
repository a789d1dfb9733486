"""Workbooks: several sheets, hidden ones, merged cells, formulas, errors and stray cells."""

import datetime
import io
import re

import openpyxl
import pytest
import xlsxwriter

import lexiscope as ls
from lexiscope.formats.word_lists import stop_words

OLD = [["id", "text"], [1, "The old mill stood here."], [2, "Nobody came."]]
NEW = [["Answers of 2020"], [], ["Text", "age"], ["It closed at last.", 70]]


@pytest.fixture
def book(write):
    def saved(change=None, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if change:
            change(workbook)
        workbook.save(file := io.BytesIO())
        return write("a.xlsx", file.getvalue())

    return saved


def test_each_sheet_of_texts_is_read(book):
    def hide(workbook):
        workbook["draft"].sheet_state = "hidden"

    key = [["code", "meaning"], [1, "a word or two that say what the code stands for"]]
    corpus = ls.read(book(hide, key=key, old=OLD, draft=OLD, new=NEW))
    assert corpus.documents.select("sheet", "age").rows() == [("old", None)] * 2 + [("new", 70)]
    assert corpus.texts()[2] == "It closed at last."
    for part in ("hidden sheet 'draft'", "sheet 'key', with no column text", "Answers of 2020"):
        assert part in "\n".join(corpus.notes)
    assert "sheet" not in ls.read(book(old=OLD)).documents


def test_a_merged_label_is_repeated_and_a_merged_text_is_not(book):
    def merge(workbook):
        workbook["a"].merge_cells("A2:A3")
        workbook["a"].merge_cells("B4:B5")

    rows = [["genre", "text"], ["news", "One."], [None, "Two."], ["verse", "Three."], ["prose"]]
    corpus = ls.read(book(merge, a=rows))
    assert corpus.documents["genre"].to_list() == ["news", "news", "verse", "prose"]
    assert corpus.texts().to_list() == ["One.", "Two.", "Three.", ""]


def test_values(write):
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        sheet, day = workbook.add_worksheet(), workbook.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(0, 0, ["text", "p", "day", "sum"])
        sheet.write_row(1, 0, ["one\r\ntwo\rthree", 1.25e-12])
        sheet.write(1, 2, (datetime.date(1850, 3, 31) - datetime.date(1899, 12, 30)).days, day)
        sheet.write_formula(1, 3, "=1+2", None, 3)
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
        sheet.write_row(2, 1, [0.5, "1901-05-02", 4])
    corpus = ls.read(write("a.xlsx", file.getvalue()))
    assert corpus.texts().to_list() == ["one\r\ntwo\rthree", ""]
    assert corpus.documents.select("p", "day", "sum").row(0) == (
        1.25e-12,
        datetime.date(1850, 3, 31),
        3,
    )
    assert "#DIV/0! in row 3" in corpus.notes[0]


def test_an_escaped_return_and_a_formula_with_no_value(book):
    corpus = ls.read(book(a=[["text", "n"], ["one_x000D_\ntwo", "=1+1"]]))
    assert corpus.texts()[0] == "one\r\ntwo"
    assert "1 formula with no saved value" in corpus.notes[0]


def test_stray_cells(book):
    corpus = ls.read(book(lambda workbook: workbook["a"].cell(900, 300, "x"), a=OLD))
    assert corpus.documents.columns == ["document", "id"] and corpus.n_documents == 2
    assert "('x') below the table" in corpus.notes[0]
    with pytest.raises(ls.InputError, match="stray cell far from the table"):
        ls.read(book(lambda workbook: workbook["a"].cell(1_000_000, 16_000, "x"), a=OLD))


def test_metadata_on_several_sheets(book, write, tmp_path):
    for name in "ab":
        write(f"in/{name}.txt", "Hi.")

    def fields(*names, **sheets):
        return ls.read(tmp_path / "in", metadata=book(**sheets)).documents.select(names).rows()

    news, verse = [["file", "year"], ["a.txt", 1900]], [["File", "Year"], ["b", 1950]]
    key = [["code", "meaning"], *[[k, "something"] for k in range(9)]]
    assert fields("sheet", "year", key=key, news=news, verse=verse) == [
        ("news", 1900),
        ("verse", 1950),
    ]
    people = [["file", "author"], ["a.txt", "Ann"], ["b.txt", "Bo"]]
    assert fields("year", "author", news=news, people=people) == [(1900, "Ann"), (None, "Bo")]
    with pytest.raises(ls.InputError, match="disagree for a"):
        fields(news=news, later=[["file", "year"], ["a.txt", 1901]])


def test_a_test_asks_which_sheet(book, caplog):
    path = book(pilot=[["x"], [1], [2], [9]], main=[["x"], [4], [8]])
    with pytest.raises(ls.InputError, match=r"sheets 'pilot', 'main'; name one.*a.xlsx#pilot"):
        ls.stats.describe(path)
    assert ls.stats.describe(f"{path}#Main")["mean"] == 6
    with pytest.raises(ls.InputError, match="no sheet 'other'"):
        ls.stats.describe(f"{path}#other")
    remarks = [["These are times."], ["Ann took them."], ["So did Bo."], ["In May."]]
    assert ls.stats.describe(book(about=remarks, main=[["x"], [4], [8]]))["mean"] == 6
    assert "Left out the sheet 'about'" in caplog.text


def test_a_zip_whose_records_of_a_time_differ(book):
    data = bytearray((path := book(a=OLD)).read_bytes())
    for header in re.finditer(b"PK\x03\x04", bytes(data)):
        data[header.start() + 10] ^= 1
    path.write_bytes(data)
    assert ls.read(path).n_documents == 2


def test_the_texts_under_another_heading(book):
    first = [["age", "answer"], [30, "The old mill stood by the river."]]
    second = [["age", "What they said"], [40, "Nobody came at all."]]
    corpus = ls.read(book(a=first, b=second, c=[["age", "town"], [50, "York"]]))
    assert corpus.texts().to_list() == [first[1][1], second[1][1]]
    assert any("Left out the sheet 'c'" in note for note in corpus.notes)


def test_a_list_of_words_beside_a_sheet_of_remarks(book):
    path = book(about=[["Notes"], ["Made in the spring"]], words=[["the"], ["of"]])
    assert stop_words(path) == ["the", "of"]
