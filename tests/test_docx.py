"""Word documents: no text is dropped, doubled or glued."""

import io
import zipfile

import pytest
from markup_support import run, text_and_notes, word_file, zipped

import lexiscope as ls

RAISED = '<w:vertAlign w:val="superscript"/>'
BOX = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>IF</w:instrText></w:r>{code}{separate}{result}{end}"


def test_strict(write):
    namespace = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    relations = "http://purl.oclc.org/ooxml/officeDocument/relationships"
    body = f"<w:p>{run('oak')}{run('yew', '<w:vanish/>')}</w:p>"
    assert ls.read(write("a.docx", word_file(body, namespace, relations))).text() == "oak"


@pytest.mark.parametrize(
    ("runs", "text", "note"),
    [
        (run("oak") + run("yew", "<w:vanish/>"), "oak", "hidden text"),
        (run("oak", '<w:vanish w:val="0"/>'), "oak", ""),
        (f"<w:ins>{run('oak')}</w:ins><w:del><w:r><w:delText>yew</w:delText></w:r></w:del>", "oak", "deleted"),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('wal')}</w:p><w:p>{run('nut')}", "walnut", ""),
        (f"<w:pPr><w:framePr w:dropCap='drop'/></w:pPr>{run('O')}</w:p><w:p>{run('nce')}", "Once", ""),
        (field(field("", run("yew")), run("oak")), "oak", ""),
        ('<w:r><w:fldChar w:fldCharType="begin"/></w:r></w:p><w:p>' + run("oak"), "oak", ""),
        (run("oak") + run("1", RAISED) + run("2", RAISED) + run(" 3") + run("rd", RAISED), "oak 12 3rd", ""),
        ("<w:r><w:t>wal</w:t><w:softHyphen/><w:t>nut</w:t><w:noBreakHyphen/><w:t>oil</w:t></w:r>", "walnut-oil", ""),
        ('<w:r><w:sym w:font="Symbol" w:char="F062"/></w:r>' + run("-ray"), "β-ray", ""),
        (run("oak") + '<w:r><w:sym w:font="Wingdings" w:char="F0E0"/></w:r>' + run("ash"), "oak ash", "symbol fonts"),
        (f"{run('The wal')}<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>{run('nut.')}", "The walnut. Boxed.", ""),
        ("<w:r><mc:AlternateContent><mc:Choice/><mc:Fallback><w:t>oak</w:t></mc:Fallback></mc:AlternateContent></w:r>", "oak", ""),
        (f"{run('oak')}<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>", "oak", "prompts"),
        (f"<w:r><w:ruby><w:rt>{run('き')}</w:rt><w:rubyBase>{run('木')}</w:rubyBase></w:ruby></w:r>", "木", "ruby"),
    ],
    ids=range(15),
)  # fmt: skip
def test_a_paragraph(write, runs, text, note):
    found, notes = text_and_notes(write("a.docx", word_file(f"<w:p>{runs}</w:p>")))
    assert found == text
    assert note in notes if note else not notes


def test_a_style_hides_text(write):
    styles = (
        '<w:style w:styleId="a"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="b"><w:basedOn w:val="a"/></w:style>'
    )
    styled, shown = '<w:rStyle w:val="b"/>', '<w:vanish w:val="false"/>'
    body = (
        f"<w:p>{run('oak')}{run('yew', styled)}</w:p>"
        f'<w:p><w:pPr><w:pStyle w:val="b"/></w:pPr>{run("yew")}{run("ash", shown)}</w:p>'
    )
    assert text_and_notes(write("a.docx", word_file(body, styles=styles)))[0] == "oak ash"


def test_notes_are_read_and_headers_and_comments_are_noted(write):
    body = f'<w:p>{run("oak")}<w:r><w:footnoteReference w:id="2" w:customMarkFollows="1"/><w:t>a</w:t></w:r></w:p>'
    footnotes = "".join(
        f'<w:footnote w:id="{k}"><w:p>{run(text)}</w:p></w:footnote>'
        for k, text in enumerate(["", "yew", "ash"])
    )
    other = f"<w:p>{run('yew')}</w:p>"
    path = write("a.docx", word_file(body, footnotes=footnotes, header=other, comments=other))
    text, notes = text_and_notes(path)
    assert text == "oak ash"
    assert all(what in notes for what in ("headers and footers", "comments", "does not cite"))


def test_a_password_is_named(write):
    with pytest.raises(ls.InputError, match="password"):
        ls.read(write("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)))


def test_a_chart_is_noted(write):
    path = write("a.docx", word_file(f"<w:p>{run('oak')}</w:p>", chart="<v>Sales</v>"))
    assert "charts" in text_and_notes(path)[1]


ARCHIVE = """MIME-Version: 1.0
Content-Type: multipart/related; boundary="b"

--b
Content-Type: text/html; charset="utf-8"
Content-Transfer-Encoding: quoted-printable

<p class=3D"a">Un caf=C3=A9</p><p>noir</p>
--b--
"""


@pytest.mark.parametrize(
    ("name", "part"),
    [("a.mht", ARCHIVE), ("a.html", "<p>Un caf&eacute;<p>noir"), ("a.txt", "Un café\nnoir")],
)
def test_a_part_that_word_merges_on_opening(write, name, part):
    with zipfile.ZipFile(io.BytesIO(word_file('<w:altChunk r:id="aFChunk"/>', aFChunk=""))) as old:
        files = {n: old.read(n).replace(b"aFChunk.xml", name.encode()) for n in old.namelist()}
    path = write("a.docx", zipped(files | {f"word/{name}": part}))
    assert text_and_notes(path) == ("Un café noir", "")
