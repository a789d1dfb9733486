"""Our words against those of a browser, LibreOffice, pandoc and pdftotext, on files made here."""

import importlib.util
import random
import shutil
import subprocess

import pytest
from markup_support import book, run, word_file, xhtml
from support import ROOT

import lexiscope as ls

_spec = importlib.util.spec_from_file_location("extraction", ROOT / "benchmarks" / "extraction.py")
extraction = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(extraction)


@pytest.fixture(scope="module")
def peers():
    with extraction.Peers() as peers:
        yield peers


def agree(peers, kind, *paths):
    if not extraction.is_installed(kind):
        pytest.skip(f"{extraction.PROGRAMS[kind]} is not installed")
    for path, theirs in zip(paths, peers.texts(kind, paths), strict=True):
        assert extraction.bag(ls.read(path).text()) == extraction.bag(theirs) != {}, path.name


def tag_soup(seed):
    rng = random.Random(seed)
    names = "p div b i span li ul td tr table h2 blockquote center font main pre dd section body"
    parts = [f"<{end}{name}>" for name in names.split() for end in ("", "/")]
    parts += ["<br>", "</br>", "<hr>", "</html>", "<!-- x -->", "<script>x</script>", "&eacute;"]
    parts += ["<b hidden>xx</b>", "<i class=no>xx</i>", "<u class=line>uu</u>"]
    parts += ["oak", "ash", "elm ", " yew", "\n"] * 12
    style = "<style>.no {display: none} .line {display: block}</style>"
    return f"<!doctype html><meta charset=utf-8>{style}fir " + "".join(rng.choices(parts, k=150))


def test_random_html_as_in_a_browser(peers, write):
    agree(peers, "html", *(write(f"{seed}.html", tag_soup(seed)) for seed in range(25)))


def test_epub_as_in_a_browser(peers, write):
    page = xhtml("<h1>Oak<br/>ash</h1><p><a id='a'/>e<i>l</i>m<b hidden=''/> fir</p><p>yew</p>")
    agree(peers, "epub", write("a.epub", book(page, xhtml("<ul><li>bay</li><li>lime</li></ul>"))))


def test_markdown_as_by_pandoc(peers, write):
    text = "Oak\n===\n\n> a*s*h [elm](http://x.org 'no') `fir`\n\n| a | b |\n|-|-|\n| c | d |\n\n1. bay&eacute;\n\n```py\nlime\n```\n"
    agree(peers, "markdown", write("a.md", text))


def test_docx_as_by_libreoffice(peers, write):
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("oak", "ash"))
    body = (
        f"<w:p>{run('wal')}<w:ins w:id='1' w:author='A'>{run('nut', '<w:b/>')}</w:ins><w:r><w:tab/><w:t>elm</w:t><w:br/>"
        f"<w:t>fir</w:t></w:r><w:r><w:footnoteReference w:id='2'/></w:r></w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>"
        f"<w:p><w:sdt><w:sdtContent>{run('bay')}</w:sdtContent></w:sdt></w:p>"
    )
    separators = "<w:footnote w:type='separator' w:id='0'><w:p/></w:footnote><w:footnote w:type='continuationSeparator' w:id='1'><w:p/></w:footnote>"
    note = f"<w:footnote w:id='2'><w:p>{run('lime')}</w:p></w:footnote>"
    agree(peers, "docx", write("a.docx", word_file(body, footnotes=separators + note)))


def printed(peers, write, body):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    list(peers.texts("html", [write("a.html", f"<!doctype html><meta charset=utf-8>{body}")]))
    return write("a.pdf", peers._page.pdf())


def test_two_columns_of_pdf_as_by_pdftotext(peers, write):
    words = random.Random(0).choices(["office", "fjord", "café", "waffle", "oak"], k=2000)
    path = printed(peers, write, f"<p style='columns: 2; text-align: justify'>{' '.join(words)}")
    assert ls.read(path).text().split() == words
    agree(peers, "pdf", path)


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("he", "בשנת 1948 היה (טוב) מאוד."),
        ("ar", "السلام عليكم. لا توجد 25 كلمة English words هنا."),
    ],
)
def test_right_to_left_pdf_gives_the_text_that_was_printed(peers, write, language, line):
    if not shutil.which("fc-list") or not subprocess.check_output(["fc-list", f":lang={language}"]):
        pytest.skip("no font has this script")
    assert ls.read(printed(peers, write, f"<p dir=rtl>{line}")).text() == line
