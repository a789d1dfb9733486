"""HTML, XML, TEI, Markdown, DOCX, EPUB and PDF."""

import gzip
import io
import zipfile

import docx
import pytest
from markup_support import zipped
from reportlab.pdfgen.canvas import Canvas
from support import counts, sentences_of

import lexiscope as ls
from lexiscope.formats.sources import streams

EXPECTED = [["A", "Title"], ["The", "café", "was", "well-known", "."], ["One"], ["Two"]]
HTML = """<!DOCTYPE html><html lang="en"><head><title>T</title><style>p {color: red}</style>
<meta name="author" content="Ann"></head><body><h1>A Title</h1><script>var hidden;</script>
<p>The <b>caf</b>&eacute;
   was <!-- a comment -->well-known.<ul><li>One<li>Two</ul></body></html>"""


def word_document():
    document = docx.Document()
    document.core_properties.author = "Ann"
    document.add_heading("A Title")
    paragraph = document.add_paragraph("The caf")
    paragraph.add_run("é was well-known.").bold = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("One", "Two"), strict=True):
        cell.text = text
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def epub():
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="o/b.opf"/></container>',
            "o/b.opf": '<package xmlns:dc="dc"><dc:creator>Ann</dc:creator>'
            '<item id="z" href="z.xhtml"/><item id="a" href="a%20b.xhtml"/>'
            '<item id="n" href="n.xhtml" properties="nav"/>'
            '<itemref idref="n"/><itemref idref="z"/><itemref idref="a"/></package>',
            "o/a b.xhtml": "<p>One<p>Two",
            "o/z.xhtml": page.format("<h1>A Title</h1><p>The café was well-known.</p>"),
        }
    )


def pdf(*pages):
    canvas = Canvas(buffer := io.BytesIO())
    canvas.setAuthor("Ann")
    for lines in pages:
        canvas.rect(10, 10, 50, 50)
        for number, line in enumerate(lines):
            canvas.drawString(72, 700 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


FILES = {
    "a.html": HTML,
    "b.htm": HTML.replace("&eacute;", "é")
    .replace("<head>", '<head><meta charset="cp1252">')
    .encode("cp1252"),
    "c.md": (
        "---\nauthor: Ann\n---\n# A Title\n\nThe *café*\nwas "
        "[well-known](http://x.org).\n\n- One\n- Two"
    ),
    "d.xml": (
        '<?xml version="1.0"?><r author="Ann"><t>A Title</t><p>The <i>caf</i>é was '
        "well-known.</p><x>One</x><x>Two</x></r>"
    ),
    "e.docx": word_document(),
    "f.epub": epub(),
    "g.pdf": pdf(["A Title", "The ca-", "fé was well-known.", "One"], ["Two"]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_text_and_its_author(write, name):
    corpus = ls.read(write(name, FILES[name]))
    assert sentences_of(corpus) == [EXPECTED]
    assert corpus.documents["author"].item() == "Ann"


def test_mixed_folder_and_archive(write, tmp_path):
    files = {
        **FILES,
        "h.txt": "Plain café.",
        "i.conllu": "1\tcafé\tcafé\tNOUN\t_\t_\t0\troot\t_\t_\n\n",
    }
    files |= {
        "style.css": "p {}",
        "Thumbs.db": "x",
        "~$e.docx": "x",
        "j.rtf": r"{\rtf1 x}",
        "facts.csv": "file,year\nh.txt,1900",
    }
    for name, contents in files.items():
        write(f"mixed/{name}", contents)
    for source in (tmp_path / "mixed", write("mixed.zip", zipped(files))):
        corpus = ls.read(source)
        assert corpus.n_documents == counts(ls.frequencies(corpus))["café"] == 9
        assert counts(ls.frequencies(corpus, layer="upos"))["NOUN"] == 1
        assert all(name in "".join(corpus.notes) for name in list(files)[-5:])


def test_pdf_hyphens_page_numbers_and_scans(write):
    pages = (
        ["It was a well-", "known and well-known con-", "1"],
        ["tent for Anglo-", "Saxon folk.", "2"],
    )
    assert sentences_of(ls.read(write("a.pdf", pdf(*pages))))[0] == [
        [
            "It",
            "was",
            "a",
            "well-known",
            "and",
            "well-known",
            "content",
            "for",
            "Anglo-Saxon",
            "folk",
            ".",
        ]
    ]
    with pytest.raises(ls.InputError, match=r"scan\.pdf: it is a scan"):
        ls.read(write("scan.pdf", pdf([])))
    assert "may be scans" in ls.read(write("some.pdf", pdf(["Text"], []))).notes[0]


@pytest.mark.parametrize(
    "name", ["a.pdf", "a.docx", "a.epub", "a.xlsx", "a.parquet", "a.xml", "a.json"]
)
@pytest.mark.parametrize("contents", [b"not really", zipped({"x": "y"})], ids=["text", "zip"])
def test_the_wrong_contents_are_an_error_that_names_the_file(write, name, contents):
    with pytest.raises(ls.InputError, match=name):
        ls.read(write(name, contents))


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>A Play</title>
</titleStmt><sourceDesc><date when="1606-08-07"/></sourceDesc></fileDesc>
<person xml:id="a"><persName>Ann</persName></person></teiHeader><text><body>{}</body></text></TEI>"""


def test_tei_play(write):
    body = """<sp who="#a"><speaker>ANN.</speaker><l>I <choice><sic>teh</sic><corr>go</corr></choice></l>
    <l>ho<lb break="no"/>me<note>sic</note>.</l><stage>Exit.</stage></sp><sp><speaker>Bo.</speaker><p>Stay!</p></sp>"""
    corpus = ls.read(write("a.xml", TEI.format(body)))
    assert sentences_of(corpus) == [[["I", "go", "home", "."], ["Exit", "."], ["Stay", "!"]]]
    assert corpus.documents["title"].item() == "A Play"
    assert str(corpus.documents["date"].item()) == "1606-08-07"
    assert corpus.where(speaker="ann").text().strip() == "I go home."
    assert ls.info(corpus, by="speaker").select("speaker", "words").rows() == [
        ("Ann", 3),
        ("Bo", 1),
        ("_", 1),
    ]


def test_tei_tokens(write):
    body = (
        '<head>Bare, text</head><s><w lemma="owl" pos="NNS">Ow<hi>ls</hi></w> <w '
        'pos="CC">&amp;</w><pc>!</pc></s>'
    )
    corpus = ls.read(write("a.xml", TEI.format(body)))
    assert sentences_of(corpus) == [[["Bare", ",", "text"], ["Owls", "&", "!"]]]
    assert ls.tokenize(corpus).select("lemma", "xpos").rows()[3:5] == [("owl", "NNS"), ("_", "CC")]


def test_xml_loads_nothing_from_outside(write):
    secret = write("secret.dtd", '<!ENTITY e "leaked">')
    for doctype in (f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{secret.as_uri()}"'):
        with pytest.raises(ls.InputError, match=r"a\.xml, line 2: .*'e'"):
            ls.read(write("a.xml", f"<!DOCTYPE r {doctype}>\n<r>x &e;</r>"))
    assert ls.read(write("b.xml", '<!DOCTYPE r [<!ENTITY e "own">]><r>&e;</r>')).text() == "own"


LAUGHS = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(12))


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.xml", f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r>&e12;</r>'),
        ("a.xml", "<a>" * 100_000 + "x" + "</a>" * 100_000),
        ("a.html", "start" + "<div>" * 100_000 + "x"),
        ("a.md", "start\n\n" + ">" * 10_000 + " x"),
        ("a.json", "[" * 100_000 + "]" * 100_000),
        ("a.jsonl", '{"text": "x", "a": ' + "[" * 100_000 + "]" * 100_000 + "}"),
        ("a.jsonl", '{"text": "x", ' + '"a": {' * 100_000 + "}" * 100_001),
        ("a.mrg", "(S " * 100_000 + "(N x)" + ")" * 100_000),
    ],
    ids=range(8),
)
def test_absurd_nesting_is_refused(write, name, contents):
    with pytest.raises(ls.InputError, match=name):
        ls.read(write(name, contents))


def test_absurd_expansion_is_refused(write, monkeypatch):
    monkeypatch.setattr(streams, "FREE_BYTES", 1 << 20)
    text = b"a " * 2_000_000
    for name, contents in {
        "a.gz": gzip.compress(text),
        "a.zip": zipped({"a": text}),
        "a.docx": zipped({"a": text}),
    }.items():
        with pytest.raises(ls.InputError, match="unpacks to over"):
            ls.read(write(name, contents))


def test_bad_files_among_many_are_named_and_counted_or_stop(write, tmp_path):
    good = "1\tok\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    for k in range(200):
        write(f"{k}.conllu", good)
    write("57.conllu", good.replace("ok", "lost") * 60_000 + "oops\n")
    write("99.zip", "broken")
    write("x.xml", "<a>\n<b></a>")
    corpus = ls.read(tmp_path)
    assert (corpus.n_documents, corpus.layers["word"].vocabulary.to_list()) == (199, ["ok"])
    for part in ("Skipped 3 bad files", "57.conllu, line 120,001", "99.zip", "x.xml, line 2"):
        assert part in corpus.notes[0]
    with pytest.raises(ls.InputError, match=r"57\.conllu|99\.zip"):
        ls.read(tmp_path, on_error="stop")


def test_each_play_of_a_tei_corpus_has_its_own_speakers(write):
    play = '<TEI><text><sp who="#king"><speaker>{}</speaker><p>Hail</p></sp></text></TEI>'
    plays = play.format("Lear") + "<TEI><teiHeader/></TEI>" + play.format("Duncan")
    corpus = ls.read(write("a.xml", f"<teiCorpus>{plays}</teiCorpus>"))
    assert corpus.layers["speaker"].values(0, 2).to_list() == ["Lear", "Duncan"]
    assert any("no <text>" in note for note in corpus.notes)


@pytest.mark.parametrize("name", ["a.zip", "a.epub"])
def test_a_zip_with_a_damaged_name(tmp_path, name):
    with zipfile.ZipFile(path := tmp_path / name, "w") as archive:
        archive.writestr("é.txt", "Hi")
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xff\xff"))
    with pytest.raises(ls.InputError, match="damaged"):
        ls.read(path)
