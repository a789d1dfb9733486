"""XML. TEI, XHTML and Word's own go to their readers; any other kind is read as its text."""

import re
from collections.abc import Iterator

from lexiscope.formats.markup import jats, prose
from lexiscope.formats.markup.prose import Role, text_of
from lexiscope.formats.markup.tei import read_tei
from lexiscope.formats.markup.walking import (
    Element,
    events,
    name_of,
    note_left_out,
    parse_xml,
    roles_by_name,
    text_before,
)
from lexiscope.formats.sources.opened import Document, Opened

# The names that JATS, DocBook, DITA and home-made schemes share.
_ROLES = roles_by_name(
    {
        prose.BLOCK: "p para simpara title item listitem list-item td th entry caption label term",
        prose.SPACED: "w tok token word c pc l line verse-line mi mn mo mtext",
        prose.LINE_BREAK: "br break sbr",
        prose.LINE_END: "lb",
        prose.PAGE_END: "pb",
        prose.ASIDE: "fn footnote",
        prose.SUPERSCRIPT: "sup superscript",
        prose.PREFORMATTED: "pre preformat programlisting screen literallayout",
    }
)
_STYLES = re.compile(r"[biu]|em|strong|span|hi|italic|bold|underline|sc|emph(asis)?|sub(script)?")
_PARAGRAPHS = {"p", "para", "simpara", "title", "article-title", "td", "th", "s", "l", "line"}
_LEFT_OUT = {
    "indexterm": "index terms",
    "index-term": "index terms",
    "rt": "ruby readings",
    "annotation": "second forms of formulas",
    "tex-math": "second forms of formulas",
    "xref": "the marks of notes and pages",
    "binary": "encoded pictures",
}


class _AnyXml:
    """In XML of unknown kind, the children of an element that has text of its own are inline."""

    def __init__(self, file: Opened) -> None:
        self._file = file
        self._mixed: set[Element] = set()

    def role(self, element: Element) -> Role:
        name, parent = name_of(element), element.getparent()
        if name in _LEFT_OUT and _is_not_text(element, name):
            note_left_out(self._file, _LEFT_OUT[name])
            return prose.MARKER
        role = _ROLES.get(name)
        if parent in self._mixed:
            if role is None:
                is_inline = _STYLES.fullmatch(name) or not _stands_apart(element)
                role = prose.INLINE if is_inline else prose.APART
            elif name in ("title", "term", "label") and text_before(element).strip():
                role = prose.INLINE
        role = role or prose.BLOCK
        if len(element) and (role is not prose.BLOCK or name in _PARAGRAPHS or _is_mixed(element)):
            self._mixed.add(element)
        return role


def _is_mixed(element: Element) -> bool:
    return bool((element.text or "").strip() or any((e.tail or "").strip() for e in element))


def _is_not_text(element: Element, name: str) -> bool:
    parent = element.getparent()
    if name == "xref":
        return element.get("ref-type") in ("fn", "table-fn", "aff", "corresp")
    if name in ("annotation", "tex-math"):
        return parent is not None and name_of(parent) in ("semantics", "alternatives")
    if name == "binary":
        return "content-type" in element.attrib
    return name != "rt" or (parent is not None and name_of(parent) == "ruby")


def _stands_apart(element: Element) -> bool:
    """Whether it is empty, or touches its like, as given names touch a surname."""
    if not element.text and not len(element):
        return True
    before = element.getprevious()
    return before is not None and not before.tail and not _STYLES.fullmatch(name_of(before))


def read_xml(file: Opened) -> Iterator[Document]:
    root = parse_xml(utf8 := file.utf8(), file.label, "utf-8")
    if root.find(".//{http://www.w3.org/2001/XInclude}include") is not None:
        file.note("Did not load the other files that are included by <xi:include> in {}")
    if (name := name_of(root)) in ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2", "bncDoc"):
        yield from read_tei(root, file)
    elif name == "html":
        from lexiscope.formats.markup.html import html_document

        yield html_document(utf8, file)
    elif (body := _word_body(root)) is not None:
        from lexiscope.formats.markup.docx import WordText

        word = WordText(file, body, root.find(".//{*}styles"))
        if any(len(part) for part in root.iter("{*}hdr", "{*}ftr", "{*}footnote", "{*}comment")):
            file.note("Read only the body of {} (save as DOCX to have the notes too)", minor=True)
        yield Document([text_of(word.events(body)).encode()])
    else:
        facts = {
            key: value for key, value in root.items() if key.isidentifier() and key != "document"
        }
        if jats.is_article(root):
            facts |= jats.facts_of(root)
            jats.strip_metadata(root)
            note_left_out(file, "the front matter of articles, but for titles and abstracts,")
        yield Document([text_of(events(root, _AnyXml(file).role)).encode()], facts=facts)


def _word_body(root: Element) -> Element | None:
    """The body of a document that Word saved as one XML file."""
    is_words = re.search("wordprocessingml|wordml|xmlPackage", root.tag)
    return root.find(".//{*}body") if is_words else None
