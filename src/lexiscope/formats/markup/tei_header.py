"""What a TEI file says about its work and its persons."""

import re
from typing import Any

from lexiscope.formats.markup import prose
from lexiscope.formats.markup.prose import Role
from lexiscope.formats.markup.walking import Element, id_of, line_of, name_of

XML = "{http://www.w3.org/XML/1998/namespace}"
_FIRST_APPEARANCES = {"written", "premiere", "print", "firstPublication", "firstEdition"}
_DATE_ATTRIBUTES = ("when", "when-iso", "value", "notAfter", "from", "notBefore", "to")


def _field_role(element: Element) -> Role:
    if (name := name_of(element)) in ("idno", "note"):
        return prose.MARKER
    if name == "lb" and element.get("break") != "no":
        return prose.SPACED
    is_part = name in ("forename", "surname", "addName", "genName", "roleName", "persName")
    return prose.SPACED if is_part else prose.INLINE


def _field(element: Element | None) -> str:
    return line_of(element, _field_role).replace(" ,", ",")


def _date_of(element: Element) -> str:
    if date := next(filter(None, map(element.get, _DATE_ATTRIBUTES)), ""):
        return date
    text = _field(element).strip("[].? ")
    year = re.fullmatch(r"\D*(\d{4})\D*", text)  # as in "Anno Domini 1593"
    return year[1] if year else text


def _first(header: Element, *paths: str) -> list[Element]:
    """The elements on the first of these paths that has any."""
    for path in paths:
        steps = "/".join(f"{{*}}{step}" if step else "" for step in path.split("/"))
        if found := header.findall(f".//{steps}"):
            return found
    return []


def _date(work: Element, header: Element) -> str | None:
    """When the work was made or first appeared; failing that, the date of the source edition."""
    events = [
        *work.iterfind("{*}standOff//{*}event"),
        *header.iterfind(".//{*}sourceDesc//{*}event"),
        *header.iterfind(".//{*}sourceDesc//{*}date"),
    ]
    firsts = [date for e in events if e.get("type") in _FIRST_APPEARANCES and (date := _date_of(e))]
    if dated := [date for date in firsts if date.lstrip("-")[:4].isdigit()]:
        return min(dated, key=lambda date: (int(date[: 4 + date.startswith("-")]), date))
    for path in (
        "creation//date",
        "origDate",
        "correspAction[@type='sent']/date",
        "bibl[@type='firstEdition']//date",
        "bibl[@type='originalSource']//date",
        "setting/date",
        "sourceDesc//date",
    ):
        if date := next(filter(None, map(_date_of, _first(header, path))), ""):
            return date
    return None


def _author(header: Element) -> str:
    """The first author, by the first of the names that are given in several scripts or forms."""
    for author in _first(header, "titleStmt/author"):
        names = author.findall("{*}persName")
        return _field(names[0] if len(names) > 1 else author)
    return ""


def facts_of(work: Element) -> dict[str, Any]:
    if (header := work.find("{*}teiHeader")) is None:
        return {"language": work.get(f"{XML}lang")}
    languages = _first(header, "langUsage/language")
    facts = {
        "title": _field(next(iter(_first(header, "titleStmt/title")), None)),
        "author": _author(header),
        "date": _date(work, header),
        "language": languages[0].get("ident") if languages else work.get(f"{XML}lang"),
    }
    traits = [trait for description in _first(header, "textDesc")[:1] for trait in description]
    return facts | {name_of(trait): trait.get("key") for trait in traits}


def persons_of(root: Element) -> dict[str, str]:
    """The name for each id in the lists of persons."""
    names = {}
    for person in root.iter("{*}person", "{*}personGrp"):
        name = _field(next(person.iter("{*}persName", "{*}name"), None))
        if 0 < len(name.split()) <= 3 and "_" not in name:  # not a description, nor an id
            names[id_of(person) or ""] = name
    return names
