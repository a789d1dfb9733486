"""DOCX and EPUB, which are zip files of markup."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from lexiscope.errors import InputError
from lexiscope.formats.markup.html import html_role
from lexiscope.formats.markup.walking import (
    Element,
    Role,
    line_of,
    name_of,
    parse_html,
    parse_xml,
    text_of,
)
from lexiscope.formats.sources.decoding import read_text
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.formats.sources.streams import checked_package

_WORD_ROLES = {
    "p": Role.BLOCK,
    **dict.fromkeys(("tab", "ptab"), Role.SPACED),
    **dict.fromkeys(("br", "cr"), Role.LINE_BREAK),
    **dict.fromkeys(("del", "moveFrom", "instrText", "Fallback", "pPr", "rPr", "rt"), Role.SKIPPED),
}


def _dublin_core(root: Element) -> dict[str, str]:
    fields = {"title": "title", "author": "creator", "language": "language", "date": "date"}
    return {name: line_of(root.find(f".//{{*}}{element}")) for name, element in fields.items()}


def _word_text(root: Element) -> str:
    for element in root.iter():  # only <w:t> holds text; the rest is layout and measurements
        name = name_of(element)
        element.text = "-" if name == "noBreakHyphen" else element.text if name == "t" else None
        element.tail = None
    return text_of(root, lambda element: _WORD_ROLES.get(name_of(element), Role.INLINE))


def read_docx(file: Opened) -> Iterator[Document]:
    """The body with its tables and text boxes, then the notes; tracked changes as if accepted."""
    import docx

    data = checked_package(file.stream.read(), file.label)
    try:
        document = docx.Document(io.BytesIO(data))
    except (KeyError, ValueError, SyntaxError, AttributeError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot read {file.label}: it is not a Word document ({error})") from None
    roots, facts = [parse_xml(document.part.blob, file.label)], {}
    for part in document.part.package.iter_parts():
        if part.partname.endswith(("/footnotes.xml", "/endnotes.xml")):
            roots.append(parse_xml(part.blob, file.label))
        elif part.partname.endswith("/core.xml"):
            facts = _dublin_core(parse_xml(part.blob, file.label))
    yield Document(["\n\n".join(map(_word_text, roots)).encode()], facts=facts)


def read_epub(file: Opened) -> Iterator[Document]:
    """The book's pages in their reading order, less its table of contents."""
    with zipfile.ZipFile(io.BytesIO(checked_package(file.stream.read(), file.label))) as book:
        try:
            container = parse_xml(book.read("META-INF/container.xml"), file.label)
            home = container.find(".//{*}rootfile").get("full-path")
            package = parse_xml(book.read(home), f"{file.label}/{home}")
            items = {item.get("id"): item for item in package.iter("{*}item")}
            spine = dict.fromkeys(items[ref.get("idref")] for ref in package.iter("{*}itemref"))
            paths = [
                posixpath.normpath(
                    posixpath.join(posixpath.dirname(home), unquote(item.get("href")))
                )
                for item in spine
                if "nav" not in item.get("properties", "").split()
                and "html" in item.get("media-type", "html")
            ]
            pages = [(f"{file.label}/{path}", book.read(path)) for path in paths]
        except (KeyError, ValueError, AttributeError, TypeError, RuntimeError) as error:
            raise InputError(
                f"cannot read {file.label}: it is not a whole EPUB ({error})"
            ) from None
        if "META-INF/rights.xml" in book.namelist():
            raise InputError(f"cannot read {file.label}: it is copy-protected")
    texts = (text_of(_page(label, data), html_role) for label, data in pages)
    yield Document(["\n\n".join(texts).encode()], facts=_dublin_core(package))


def _page(label: str, data: bytes) -> Element:
    """Pages should be XHTML, where `<title/>` is empty, but many are only HTML."""
    try:
        return parse_xml(data, label)
    except InputError:
        return parse_html(read_text(io.BytesIO(data), label).encode(), label)
