"""Parsing markup safely, and taking its text in reading order."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any

from lxml import etree

from lexiscope.errors import InputError

Element = Any


class Role(Enum):
    INLINE = auto()
    BLOCK = auto()
    """A paragraph of its own, which no sentence runs into or out of."""
    PREFORMATTED = auto()
    SPACED = auto()
    LINE_BREAK = auto()
    SKIPPED = auto()


_BREAKS = {Role.BLOCK: "\0", Role.PREFORMATTED: "\0", Role.SPACED: " ", Role.LINE_BREAK: "\1"}
_OPTIONS: dict[str, Any] = {
    "no_network": True,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}


def parse_xml(data: bytes, label: str, encoding: str | None = None) -> Element:
    """Nothing outside the file is ever loaded, and libxml2 refuses absurd nesting and expansion."""
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities="internal", load_dtd=False, **_OPTIONS
    )
    try:
        return etree.fromstring(data.lstrip() if encoding else data, parser)
    except etree.XMLSyntaxError as error:
        blank = data.count(b"\n", 0, len(data) - len(data.lstrip()))
        cause = re.sub(
            r", (line \d+, column \d+|(see|use|try) xml\w+.*|(use|try) XML_\w+.*)", "", error.msg
        )
        raise InputError(
            f"{label}, line {error.lineno + blank:,}: not readable as XML: {cause}"
        ) from None


def parse_html(utf8: bytes, label: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", **_OPTIONS)
    root = etree.fromstring(utf8, parser) if utf8.strip() else None
    for error in parser.error_log.filter_from_fatals():  # the rest of the page would be lost
        raise InputError(
            f"{label}, line {error.line:,}: not readable as HTML: {error.message.split(',')[0]}"
        )
    return etree.Element("html") if root is None else root


def name_of(element: Element) -> str:
    """An element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def events(
    root: Element, role_of: Callable[[Element], Role]
) -> Iterator[tuple[Element, Role, bool]]:
    """Each element with its role, on entering it (True) and on leaving it. No recursion."""
    walk, roles = etree.iterwalk(root, events=("start", "end")), []
    for event, element in walk:
        if event == "start":
            roles.append(role_of(element))
            if roles[-1] is Role.SKIPPED:
                walk.skip_subtree()
            yield element, roles[-1], True
        else:
            yield element, roles.pop(), False


class Prose:
    """Gathers text, with the markup's white space collapsed and its blocks as paragraphs."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._preformatted = 0

    def take(self, element: Element, role: Role, entering: bool, *, tail: bool = True) -> None:
        if role is Role.PREFORMATTED:
            self._preformatted += 1 if entering else -1
        text = (role is not Role.SKIPPED and element.text) if entering else (tail and element.tail)
        if role in _BREAKS and (entering or role is not Role.LINE_BREAK):
            self._parts.append(_BREAKS[role])
        if text:
            self._parts.append(text.replace("\n", "\1") if self._preformatted else text)

    def text(self) -> str:
        """The text so far, which is then forgotten."""
        text, self._parts = "".join(self._parts), []
        text = re.sub(r" [ \t\r\n]+|[\t\r\n][ \t\r\n]*", " ", text)
        paragraphs = (part.strip(" \1") for part in text.split("\0"))
        return re.sub(" ?\1 ?", "\n", "\n\n".join(filter(None, paragraphs)))


def text_of(root: Element, role_of: Callable[[Element], Role]) -> str:
    prose = Prose()
    for element, role, entering in events(root, role_of):
        prose.take(element, role, entering, tail=element is not root)
    return prose.text()


def line_of(element: Element | None, without: tuple[str, ...] = ()) -> str:
    """An element's text on one line, for a field."""
    if element is None:
        return ""
    if not len(element):
        return " ".join((element.text or "").split())
    return " ".join(
        text_of(element, lambda e: Role.SKIPPED if name_of(e) in without else Role.INLINE).split()
    )
