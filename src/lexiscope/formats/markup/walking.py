"""Parsing XML safely, and walking through it in reading order."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html.entities import html5
from typing import Any

from lxml import etree

from lexiscope.errors import InputError
from lexiscope.formats.markup.prose import INLINE, Event, Role, text_of
from lexiscope.formats.sources.opened import Opened

Element = Any

_ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(\w+);", re.DOTALL)
_DECLARED = re.compile(rb"<!ENTITY\s+(\w+)")
_OUTER_DECLARATIONS = re.compile(rb"(?<=[>\s])%[\w.-]+;(?=\s*[<\]%])")


def parse_xml(data: bytes, label: str, encoding: str | None = None) -> Element:
    """Nothing outside the file is ever loaded, and libxml2 refuses absurd nesting and expansion.

    An `encoding` overrides the one that the file declares.
    """
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    start = data.lstrip() if encoding else data
    try:
        try:
            return etree.fromstring(start, parser)
        except etree.XMLSyntaxError:
            # A repeated id does no harm to the text. `collect_ids=False` would load outer DTDs.
            return etree.fromstring(_without_dtd(start).replace(b" xml:id=", b" xml-id="), parser)
    except etree.XMLSyntaxError as error:
        blank = data.count(b"\n", 0, len(data) - len(start))
        cause = re.sub(
            r", (line \d+, column \d+|(see|use|try) xml\w+.*|(use|try) XML_\w+.*)", "", error.msg
        )
        raise InputError(
            f"{label}, line {error.lineno + blank:,}: not readable as XML: {cause}"
        ) from None


def _without_dtd(data: bytes) -> bytes:
    """Older TEI, DocBook and JATS leave `&mdash;` to a DTD. HTML took its names from theirs."""
    declared = set(_DECLARED.findall(data))

    def numbered(found: re.Match[bytes]) -> bytes:
        text = found[1] and found[1] not in declared and html5.get(f"{found[1].decode()};")
        return b"".join(b"&#%d;" % ord(letter) for letter in text) if text else found[0]

    if end := re.search(rb"\]\s*>", data) if b"<!ENTITY" in data else None:
        data = _OUTER_DECLARATIONS.sub(b"", data[: end.end()]) + data[end.end() :]
    return _ENTITY.sub(numbered, data)


@lru_cache(4096)
def _local_name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def name_of(element: Element) -> str:
    """An element's name without its namespace."""
    return _local_name(element.tag)


def note_left_out(file: Opened, what: str) -> None:
    file.note(f"Left out {what} in {{}}", minor=True)


def id_of(element: Element) -> str | None:
    names = ("{http://www.w3.org/XML/1998/namespace}id", "xml-id", "id")
    return next(filter(None, map(element.get, names)), None)


def text_before(element: Element) -> str:
    """The text between it and the tag before it."""
    previous = element.getprevious()
    return (element.getparent().text if previous is None else previous.tail) or ""


def roles_by_name(names: dict[Role, str]) -> dict[str, Role]:
    return {name: role for role, listed in names.items() for name in listed.split()}


def events(root: Element, role_of: Callable[[Element], Role]) -> Iterator[Event]:
    """Each element on entering it and on leaving it. No recursion."""
    walk = etree.iterwalk(root, events=("start", "end"))
    roles: list[Role] = []
    for event, element in walk:
        if event == "end":
            role = roles.pop()
            yield element, role, False, element.tail if roles else None
            continue
        roles.append(role := role_of(element))
        if role.skipped:
            walk.skip_subtree()
        yield element, role, True, None if role.skipped else element.text


def line_of(element: Element | None, role_of: Callable[[Element], Role] = lambda _: INLINE) -> str:
    """An element's text on one line, for a field."""
    if element is None:
        return ""
    text = text_of(events(element, role_of)) if len(element) else element.text or ""
    return " ".join(text.split())
