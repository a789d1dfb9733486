import random
import struct
import zipfile
import zlib

import pytest
from support import counts, sentences_of

import lexiscope as ls
from lexiscope.formats.sources import decoding

SAMPLES = {
    "cp1252": "Le garçon a préféré les œufs à la crème, et sa sœur n’a rien dit de l’été passé.",
    "cp1250": "Příliš žluťoučký kůň úpěl ďábelské ódy, a všichni lidé se na něj dívali.",
    "cp1251": "Старая мельница стояла у реки, и никто в деревне не помнил, кто её построил.",
    "cp1253": "Ο παλιός μύλος στεκόταν δίπλα στο ποτάμι και κανείς δεν θυμόταν ποιος τον έχτισε.",
    "cp1254": "Eski değirmen ırmağın yanında duruyordu ve köyde kimse onu hatırlamıyordu.",
    "cp1255": "הטחנה הישנה עמדה ליד הנהר ואיש בכפר לא זכר מי בנה אותה.",
    "cp1256": "كانت الطاحونة القديمة قرب النهر ولم يتذكر أحد في القرية من بناها.",
    "cp932": "古い水車小屋は川のそばにあり、村の誰もそれを建てた人を覚えていなかった。",
    "euc-jp": "古い水車小屋は川のそばにあり、村の誰もそれを建てた人を覚えていなかった。",
    "iso2022-jp": "古い水車小屋は川のそばにあり、村の誰もそれを建てた人を覚えていなかった。",
    "cp949": "오래된 방앗간은 강 옆에 있었고 마을의 누구도 그것을 지은 사람을 기억하지 못했다.",
    "gb18030": "老磨坊就在河边，村里没有人记得是谁建造了它，也没有人知道它的历史。",
}


@pytest.mark.parametrize("encoding", SAMPLES)
def test_legacy_text_is_read_and_the_guess_is_noted(write, encoding):
    corpus = ls.read(write("a.txt", (SAMPLES[encoding] + "\n").encode(encoding)))
    assert corpus.text() == SAMPLES[encoding]
    assert "--encoding names another" in corpus.notes[0]
    assert corpus.notes[0].rpartition("(")[2][:-1] in SAMPLES[encoding]


@pytest.mark.parametrize("name", ["José", "Zoë", "Müller", "Søren", "Peña", "“Smith”", "£5"])
def test_a_small_table_in_windows_1252(write, name):
    table = f"id,text\n1,a letter to Smith\n2,a letter to {name}\n"
    assert ls.read(write("a.csv", table.encode("cp1252"))).text(1) == f"a letter to {name}"


@pytest.mark.parametrize("encoding", SAMPLES)
def test_a_bad_byte_anywhere_in_utf8_costs_only_itself(write, encoding):
    rng, whole = random.Random(encoding), SAMPLES[encoding].encode()
    for _ in range(25):
        place = rng.randrange(len(whole))
        data = whole[:place] + bytes([rng.randrange(0x80, 0x100)]) + whole[place:]
        corpus = ls.read(write("a.txt", data))
        assert corpus.text() == data.decode(errors="replace")
        with pytest.raises(UnicodeDecodeError) as first:
            data.decode()
        assert f"offset {first.value.start}" in corpus.notes[0]


def test_a_dos_code_page(write):
    text = "Für die Bäcker war es schön, daß die Mühle größer wurde und täglich lief. " * 20
    assert ls.read(write("a.txt", text.encode("cp850"))).text() == text.strip()


def test_a_file_that_is_cut_inside_a_letter(write):
    corpus = ls.read(write("a.txt", "Le garçon a été".encode()[:-1]))
    assert counts(ls.frequencies(corpus))["garçon"] == 1
    assert "offset 16" in corpus.notes[0]


def test_a_bad_byte_is_an_error_if_the_user_is_strict(write):
    path = write("a.txt", "Un garçon, un café. ".encode() + b"\xa0 Fin.")
    for options in ({"encoding": "utf-8"}, {"on_error": "stop"}):
        with pytest.raises(ls.InputError, match=r"a\.txt.*offset 22, after .*café.*--encoding"):
            ls.read(path, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251"])
@pytest.mark.parametrize("legacy_lines", [2, 500])
def test_a_file_in_two_encodings_is_refused(write, encoding, legacy_lines):
    line = SAMPLES[encoding] + "\n"
    parts = [line.encode() * 5, line.encode(encoding) * legacy_lines]
    for order in (1, -1):
        with pytest.raises(ls.InputError, match="is not utf-8"):
            ls.read(write("a.txt", b"".join(parts[::order])))


def test_a_link_in_a_zip_is_no_text(tmp_path):
    link = zipfile.ZipInfo("b.txt")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "the mill")
        archive.writestr(link, "a.txt")
    assert ls.read(tmp_path / "a.zip").notes == (
        "Skipped 1 file (a link inside an archive): b.txt",
    )


def test_what_follows_the_detected_part(write, monkeypatch):
    monkeypatch.setattr(decoding, "DETECTION_BYTES", 100)
    assert counts(ls.frequencies(ls.read(write("a.txt", "word " * 40 + "é"))))["é"] == 1
    with pytest.raises(ls.InputError, match=r"b\.txt.*offset 200\b.*--encoding"):
        ls.read(write("b.txt", b"word " * 40 + b"\xe9 x " * 9))


def test_a_letter_that_lies_across_two_chunks(write):
    text = "a" * (decoding._CHUNK - 1) + "é" + " été" * 30_000
    corpus = ls.read(write("a.txt", text))
    assert (corpus.text(), corpus.notes) == (text, ())


@pytest.mark.parametrize(
    ("name", "declared", "encoding", "text"),
    [
        ("a.xml", "ISO-8859-15", "iso8859-15", "Le cœur coûte 5 €"),
        ("a.xml", "IBM850", "cp850", "Un été"),
        ("a.xml", "ISO-8859-4", "iso8859-4", "Rīga"),
        ("a.html", "iso-8859-1", "cp1252", "She didn’t"),
        ("a.html", "windows-1250", "cp1250", "Łódź"),
        ("a.html", "Shift_JIS", "cp932", "川①"),
        ("a.html", "iso-8859-1", "utf-8", "Saved again as a café"),
    ],
)
def test_a_declared_encoding(write, name, declared, encoding, text):
    head = '<?xml version="1.0" encoding="{}"?>' if name == "a.xml" else '<meta charset="{}">'
    page = head.format(declared) + f"<p>{text}</p>"
    assert ls.read(write(name, page.encode(encoding))).text().strip() == text


@pytest.mark.parametrize(
    "contents",
    [
        "The \x1b[1;31mold\x1b[0m mill\x1b[K stood.",
        "The \x1b]8;;page.html\x1b\\old\x1b]8;;\x1b\\ mill stood.",
        "The o\bol\bld\bd _\bm_\bi_\bl_\bl stood.",
        "The old mill stood.\r\n\x1a",
    ],
)
def test_what_only_a_terminal_acts_on(write, contents):
    assert sentences_of(ls.read(write("a.txt", contents))) == [
        [["The", "old", "mill", "stood", "."]]
    ]


def test_colour_codes_in_a_long_file(write):
    corpus = ls.read(write("a.log", "the \x1b[38;5;208mmill\x1b[0m\n" * 20_000))
    assert counts(ls.frequencies(corpus)) == {"the": 20_000, "mill": 20_000}


def test_colour_codes_in_a_table(write):
    corpus = ls.read(write("a.jsonl", '{"text": "the \\u001b[31mold\\u001b[0m mill"}'))
    assert corpus.text() == "the old mill"


def test_ctrl_z_makes_no_row(write):
    assert ls.read(write("a.csv", "id,text\r\n1,the old mill\r\n\x1a")).n_documents == 1


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("%PDF-1.4\n1 0 obj << /Type /Catalog >> endobj", "a PDF"),
        ("{\\rtf1\\ansi The old mill}", "RTF"),
        ("By a toolkit\n\n\\data\\\nngram 1=3\n", "a language model"),
    ],
)
def test_what_is_no_text_whatever_its_name(write, contents, cause):
    with pytest.raises(ls.InputError, match=cause):
        ls.read(write("a.txt", contents))


@pytest.mark.parametrize(
    ("stored", "unicode_field", "name"),
    [
        ("Brontë.txt".encode(), None, "Brontë.txt"),
        ("Brontë.txt".encode("cp437"), None, "Brontë.txt"),
        ("Гоголь.txt".encode("cp866"), "Гоголь.txt", "Гоголь.txt"),
        (b"novels\\a.txt", None, "novels/a.txt"),
    ],
)
def test_names_in_a_zip_without_the_flag(tmp_path, stored, unicode_field, name):
    entry = zipfile.ZipInfo("x" * len(stored))
    if unicode_field:
        field = b"\1" + struct.pack("<I", zlib.crc32(stored)) + unicode_field.encode()
        entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr(entry, "the mill")
    path.write_bytes(path.read_bytes().replace(b"x" * len(stored), stored))
    assert ls.read(path).documents["document"].to_list() == [name]
