"""EPUB: a book's pages in their reading order, less its table of contents."""

import io
from collections.abc import Iterator
from functools import cache, partial

from lexiscope.errors import InputError
from lexiscope.formats.markup import prose
from lexiscope.formats.markup.html import Page
from lexiscope.formats.markup.packages import Package, dublin_core, resolved
from lexiscope.formats.markup.walking import Element, note_left_out
from lexiscope.formats.sources.decoding import read_text
from lexiscope.formats.sources.opened import Document, Opened

_CONTENTS = "the table of contents"
_NAVIGATION = ", ".join(
    rf"nav[epub\:type~={kind}]" for kind in ("toc", "landmarks", "page-list", "loi", "lot")
)


def read_epub(file: Opened) -> Iterator[Document]:
    book = Package(file.stream.read(), file.label, "a whole EPUB")

    def utf8(path: str) -> bytes:
        stream = io.BytesIO(book.read(path))
        return read_text(stream, f"{file.label}/{path}", file.options.encoding).encode()

    @cache
    def sheet(folder: str, address: str) -> str:
        path = resolved(f"{folder}/", address)
        return book.read(path).decode(errors="replace") if book.find(path) else ""

    rootfile = book.xml("META-INF/container.xml").find(".//{*}rootfile[@full-path]")
    if rootfile is None:
        raise book.incomplete("its container names no package")
    home = rootfile.get("full-path")
    package = book.xml(home)
    pages = {resolved(home, item.get("href", "")): item for item in _spine(book, package, file)}
    if _encrypted(book) & set(map(book.find, pages)):
        raise InputError(f"cannot read {file.label}: it is copy-protected")
    contents = {
        resolved(home, reference.get("href", ""))
        for reference in package.iterfind(".//{*}reference[@type='toc']")
    }
    whole = prose.Prose()
    for path, item in pages.items():
        is_navigation = "nav" in item.get("properties", "").split()
        if is_navigation and not book.find(path):
            continue
        linked = partial(sheet, path.rpartition("/")[0])
        page = Page(utf8(path), file, f"{file.label}/{path}", linked)
        if (is_navigation or path in contents) and _is_mostly_links(page):
            note_left_out(file, _CONTENTS)
            continue
        for node in page.tree.css("nav" if is_navigation else _NAVIGATION):
            page.leave_out(node, _CONTENTS)
        page.add_to(whole)
    yield Document([whole.text().encode()], facts=dublin_core(package))


def _spine(book: Package, package: Element, file: Opened) -> Iterator[Element]:
    """The manifest's item for each page; for a picture, the text that stands in for it."""
    items = {item.get("id"): item for item in package.iter("{*}item")}
    for reference in package.iter("{*}itemref"):
        if (item := items.get(reference.get("idref"))) is None:
            raise book.incomplete(f"it lists no page {reference.get('idref')}")
        choices = (item, items.get(item.get("fallback"), item))
        pages = (
            choice
            for kinds in (("html", "oeb1-document"), ("svg", "dtbook"))
            for choice in choices
            if any(kind in choice.get("media-type", "html") for kind in kinds)
        )
        if (page := next(pages, None)) is None:
            file.note("Left out pages that are not text in {}")
        else:
            yield page


def _encrypted(book: Package) -> set[str | None]:
    """The parts under a cipher. In a book that is free to read, these are only fonts."""
    if not book.find(path := "META-INF/encryption.xml"):
        return set()
    references = book.xml(path).iter("{*}CipherReference")
    return {book.find(reference.get("URI", "")) for reference in references} - {None}


def _is_mostly_links(page: Page) -> bool:
    links = sum(len("".join(link.text().split())) for link in page.tree.css("a[href]"))
    return page.tree.body is not None and links > 0.7 * len("".join(page.tree.body.text().split()))
