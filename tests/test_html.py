"""HTML, Markdown and EPUB: no text is dropped, doubled or glued."""

import pytest
from markup_support import book, text_and_notes, xhtml

import lexiscope as ls

PAGES = {
    "no body": ("<title>T</title><article>First.</article><p>Second.", "First. Second."),
    "two pages": ("<html><body>up</body></html> mid <html><title>T</title><p>down", "up mid down"),
    "stray ends": ("oak</br>ash</p>elm", "oak ash elm"),
    "old blocks": ("<center>oak</center>ash<legend>elm</legend>", "oak ash elm"),
    "inline": ("<p>w<b>a</b>l<wbr>n<span>u</span>t ha&shy;zel", "walnut hazel"),
    "unclosed fonts": ("<font>oak<p>" * 3000, " ".join(["oak"] * 3000)),
    "empty script": ('<script src="a.js"/><p>oak</p>', "oak"),
    "raised": ("the 2<sup>nd</sup> oak<sup>3</sup> in H<sub>2</sub>O", "the 2nd oak 3 in H2O"),
    "menu": ('<a href="/a">Home</a><a href="/b">Shop</a> <a href=c>o</a><a href=c>ak</a>', "Home Shop oak"),
    "lines by style": ("<style>html, .l {display: block}</style><span class=l>oak</span><span class=l>ash</span>", "oak ash"),
    "flex": ('<div style="display:flex"><span>oak</span><span>ash</span></div>', "oak ash"),
    "drop capital": ('<p><span style="display:block;float:left">O</span>nce', "Once"),
    "pictured capital": ('<p><img src="o.png" alt="O">nce', "Once"),
    "pictured twice": ('<p><img alt="O"><span hidden>O</span>nce', "Once"),
    "shown again": ("<style>p {display: none} #a {display: block} p.b {display: none}</style><p id=a class=b>oak", "oak"),
    "only in print": ("<style>@media print {p {display: none}} p::after {display: none}</style><p>oak", "oak"),
    "in the margin": ('<p>oak<span style="float:right">ash</span> elm<i style="position:absolute">fir</i>', "oak ash elm fir"),
    "floated capital": ('<p><b><span style="float:left"><i>“O</i></span></b>nce', "“Once"),
    "shown on a desk": ("<style>p {display: none} @media (min-width: 40em) {p {display: block}} @media (max-width: 600px) {b {display: none}}</style><p><b>oak", "oak"),
    "escaped class": ("<style>" + ".x {display: none}" * 30 + r".md\:on {display: block}</style><p class='x md:on'>oak", "oak"),
    "visible again": ('<p style="visibility:hidden"><b style="visibility:visible">oak</b>', "oak"),
    "formula": ("<math><semantics><mi>sin</mi><mi>x</mi><annotation>\\sin x</annotation></semantics></math>", "sin x"),
    "drawing": ("<svg><title>icon</title><text>oak</text><text>ash</text></svg>", "oak ash"),
    "a link is no mark": ('see part <a href="#p2">2</a>', "see part 2"),
}  # fmt: skip


@pytest.mark.parametrize("case", PAGES)
def test_a_page_gives_its_words_and_no_note(write, case):
    page, text = PAGES[case]
    assert text_and_notes(write("a.html", page)) == (text, "")


@pytest.mark.parametrize(
    ("part", "note"),
    [
        ("<p hidden>yew</p>", "hidden text"),
        ('<b style="color:red; DISPLAY : none">yew</b>', "hidden text"),
        ("<style>@media screen {div > .x, .y {visibility: hidden}}</style><i class=y>yew</i>", "hidden text"),
        ('<sup><a href="#n1">1</a></sup>', "marks of notes"),
        ('<a href="notes.html#n1">[12]</a>', "marks of notes"),
        ('<a role="doc-noteref">a</a>', "marks of notes"),
        ('<span class="pagenum">[Pg 7]</span>', "marks of notes"),
        ("<ruby><rp>(</rp><rt>yew</rt><rp>)</rp></ruby>", "ruby"),
        ("<select><option>yew</select>", "of forms"),
        ("<textarea><b>yew</b></textarea>", "of forms"),
        ('<span class="lnum">10</span>', "marks of notes"),
        ("<noscript><p>yew</p></noscript>", "stands in for scripts"),
        ('<img alt="A yew">', "descriptions of images"),
    ],
)  # fmt: skip
def test_what_a_page_leaves_out_is_noted(write, part, note):
    text, notes = text_and_notes(write("a.html", f"<div>oak{part} ash</div>"))
    assert text == "oak ash"
    assert note in notes


def test_a_page_that_waits_for_a_script_is_read(write):
    text, notes = text_and_notes(write("a.html", f"<p>Wait<div hidden><p>{'oak ' * 400}</div>"))
    assert text.count("oak") == 400
    assert "until a script runs" in notes


def test_a_page_that_is_only_in_noscript_is_read(write):
    page = f"<body><p>Loading</p><noscript><p>{'oak ' * 400}</p></noscript>"
    assert text_and_notes(write("a.html", page))[0] == "Loading" + " oak" * 400


def test_an_unclosed_comment_is_noted(write):
    assert "never closed" in text_and_notes(write("a.html", "<p>oak <!-- ash <p>elm"))[1]


def test_lines_and_paragraphs(write):
    page = "<p>oak\n  ash<br>elm</p><pre>yew\n<b>fir\n</b>bay</pre>"
    assert ls.read(write("a.html", page)).text() == "oak ash\nelm\n\nyew\nfir\nbay"


@pytest.mark.parametrize(
    ("name", "start", "codec"),
    [
        ("a.html", '<meta charset="latin1">', "cp1252"),
        ("a.html", '<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-15">', "iso8859-15"),
        ("a.html", '<meta charset="windows-1251">', "utf-8-sig"),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-15"?>', "iso8859-15"),
        ("a.xml", '<?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
        ("a.epub", '<?xml version="1.0" encoding="ISO-8859-15"?>', "iso8859-15"),
        ("a.epub", '<?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
    ],
)  # fmt: skip
def test_a_declared_encoding_is_applied_once(write, name, start, codec):
    data = f"{start}<p>Un bœuf à 9 €</p>".encode(codec)
    assert ls.read(write(name, book(data) if name == "a.epub" else data)).text() == "Un bœuf à 9 €"


@pytest.mark.parametrize("name", ["a.xml", "a.html", "a.epub"])
def test_a_named_encoding_overrides_the_declared(write, name):
    data = '<?xml version="1.0" encoding="ISO-8859-1"?><p>дуб</p>'.encode("koi8-r")
    path = write(name, book(data) if name == "a.epub" else data)
    assert ls.read(path, encoding="koi8-r").text() == "дуб"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("A <style> tag.\n\nMore.", "A <style> tag. More."),
        ("<script> opens it.\n\nMore.", "<script> opens it. More."),
        ("A <title> here.\n\nAnd </title> there.", "A <title> here. And there."),
        ("Type <your name> in List<String>.", "Type <your name> in List<String>."),
        ("<!-- never closed\n\nMore.", "<!-- never closed More."),
        ("<script>\nvar a;\n</script>\n\no<b>a</b>k<br>ash <!-- yew -->", "oak ash"),
        ("Oak[^1] ash.\n\n[^1]: Elm\n\n    Fir.", "Oak ash. Elm Fir."),
        ("| a | b |\n|---|---|\n| oak | ash | elm |", "a b oak ash elm"),
        ("Oak[^1] ash^[Yew, too.]\n\n[^1]: Elm", "Oak ash^[Yew, too.] Elm"),
        (
            'Oak{% include a.html b="c" %}ash {{< x y >}} `{% raw %}`\n{: .note}',
            "Oak ash {% raw %}",
        ),
        ('{% include figure.html file="a.png" caption="An oak\'s leaf" %}', "An oak's leaf"),
        ("# Oak {#trees}", "Oak"),
        ('+++\ntitle = "T"\n+++\nOak', "Oak"),
        ("---\r\n# a remark\r\ntitle: T\r\n---\r\nOak", "Oak"),
    ],
)
def test_markdown(write, source, text):
    assert text_and_notes(write("a.md", source.encode()))[0] == text


def test_a_book_leaves_out_marks_and_keeps_notes(write):
    page = xhtml(
        '<p>The gate<a epub:type="noteref" href="#n">7</a> and the <span epub:type="pagebreak">31</span>gate,'
        ' a ga<span epub:type="pagebreak" title="32"/>te, one<span epub:type="pagebreak">33</span>more '
        '<a epub:type="noteref" href="#n">hinge</a>.</p>'
        '<aside epub:type="footnote" id="n">Iron.<a epub:type="backlink" href="#r">↩</a></aside>'
    )
    text, notes = text_and_notes(write("a.epub", book(page)))
    assert text == "The gate and the gate, a gate, one more hinge. Iron."
    assert "marks of notes and pages" in notes


def test_a_book_follows_its_style_sheets_and_xml(write):
    page = '<!DOCTYPE html [<!ENTITY t "oak">]>' + xhtml(
        '<p>&t;&nbsp;<b class="x"/>ash <b class="x">yew</b><![CDATA[a<b]]></p>',
        '<link rel="stylesheet" href="../Main%20Style.css"/>',
    )
    path = write("a.epub", book(page, "", files={"o/main style.css": ".x {display: none}"}))
    assert text_and_notes(path)[0] == "oak ash a<b"


def test_a_book_leaves_out_only_its_contents(write):
    contents = xhtml('<p><a href="1.xhtml">The first chapter</a></p>')
    chapter = xhtml('<nav epub:type="toc"><a href="#a">Again</a></nav><p>Oak and ash.</p>')
    guide = (
        '<reference type="toc" href="text/0.xhtml"/><reference type="toc" href="text/1.xhtml#a"/>'
    )
    dates = '<dc:date event="conversion">2020</dc:date><dc:date event="publication">1890</dc:date>'
    corpus = ls.read(write("a.epub", book(contents, chapter, package=guide + dates)))
    assert (corpus.text(), corpus.documents["date"].item()) == ("Oak and ash.", 1890)
    assert "table of contents" in corpus.notes[0]


def test_a_book_is_copy_protected_only_if_its_pages_are_encrypted(write):
    def locking(part):
        cipher = f'<encryption><CipherReference URI="{part}"/></encryption>'
        files = {"META-INF/encryption.xml": cipher, "META-INF/rights.xml": "<r/>", "o/f.otf": "x"}
        return write("a.epub", book(xhtml("oak"), files=files))

    assert ls.read(locking("o/f.otf")).text() == "oak"
    with pytest.raises(ls.InputError, match="copy-protected"):
        ls.read(locking("o/text/0.xhtml"))
