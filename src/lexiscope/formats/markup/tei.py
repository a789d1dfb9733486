"""TEI, with its header, speakers and `<w>` annotation; and any other XML, as its text."""

from collections import ChainMap
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lexiscope.corpus.fields import SPEAKER
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.formats.annotated.vrt import escaped, vrt_format
from lexiscope.formats.markup.html import html_role
from lexiscope.formats.markup.walking import (
    Element,
    Prose,
    Role,
    events,
    line_of,
    name_of,
    parse_xml,
    text_of,
)
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.text.blocks import TextBlock
from lexiscope.text.scanner import scan
from lexiscope.text.tagsets import UD_TAGS

_XML = "{http://www.w3.org/XML/1998/namespace}"
_NOT_THE_TEXT = {"note", "fw", "speaker", "figDesc", "del", "rdg", "desc", "interp"}
_SECOND_CHOICES = {"sic", "orig", "abbr", "am"}
_MAY_BE_SKIPPED = [f"{{*}}{name}" for name in _NOT_THE_TEXT | _SECOND_CHOICES]
_BLOCKS = {
    *("p", "ab", "head", "div", "lg", "sp", "stage", "item", "cell", "u", "front", "body", "back"),
    *("titlePart", "byline", "docAuthor", "docDate", "opener", "closer", "salute", "signed"),
    *("dateline", "trailer", "epigraph", "argument", "castItem", "label", "bibl", "text", "s"),
}
_TOKENS = ("w", "pc", "c")
_NOTE = "Left out notes, speakers' labels, page furniture and variant readings in {}"


def read_xml(file: Opened) -> Iterator[Document]:
    root = parse_xml(file.utf8(), file.label, "utf-8")
    if name_of(root) not in ("TEI", "TEI.2", "teiCorpus", "bncDoc"):
        role = html_role if name_of(root) == "html" else _any_role
        facts = {
            name: value
            for name, value in root.items()
            if name.isidentifier() and name != "document"
        }
        yield Document([text_of(root, role).encode()], facts=facts)
        return
    works, persons = list(root.iter("{*}TEI", "TEI.2")) or [root], _persons(root)
    for number, work in enumerate(works, 1):
        facts = _header(work)
        if len(works) > 1:
            name = work.get(f"{_XML}id") or f"{file.name}#{number}"
            facts |= {"document": name, "file": file.name}
        if not (bodies := list(work.iterchildren("{*}text", "wtext", "stext"))):
            file.note("Left out TEI that has no <text> element in {}")
        for body in bodies:
            if any(_role(element) is Role.SKIPPED for element in body.iter(*_MAY_BE_SKIPPED)):
                file.note(_NOTE, minor=True)
            tagged = next(body.iter("{*}w"), None) is not None
            yield (_tokens if tagged else _running_text)(body, _Speakers(body, persons))._replace(
                facts=facts
            )


def _any_role(element: Element) -> Role:
    """In XML of unknown kind, an element is inline if it has text or a token as its neighbour."""
    if name_of(element) in ("w", "tok", "token", "word", "c", "pc"):
        return Role.SPACED
    parent, previous = element.getparent(), element.getprevious()
    before = previous.tail if previous is not None else None if parent is None else parent.text
    return Role.INLINE if (before or "").strip() or (element.tail or "").strip() else Role.BLOCK


def _role(element: Element) -> Role:
    name = name_of(element)
    if name in _NOT_THE_TEXT:
        return Role.SKIPPED
    if name in _SECOND_CHOICES:
        parent = element.getparent()
        return Role.SKIPPED if name_of(parent) == "choice" and len(parent) > 1 else Role.INLINE
    if name in ("l", "lb", "pb", "cb", "gap"):
        return Role.INLINE if element.get("break") == "no" else Role.SPACED
    if name == "stage" and name_of(element.getparent()) == "stage":
        return Role.INLINE
    return Role.BLOCK if name in _BLOCKS or name.rstrip("1234567") == "div" else Role.INLINE


def _header(work: Element) -> dict[str, Any]:
    def first(*paths: str) -> Element | None:
        steps = (
            "{*}teiHeader//" + "/".join(f"{{*}}{step}" if step else "" for step in path.split("/"))
            for path in paths
        )
        return next((found for path in steps if (found := work.find(path)) is not None), None)

    date = first("creation/date", "bibl[@type='firstEdition']/date", "sourceDesc//date")
    language = first("langUsage/language")
    facts = {
        "title": line_of(first("titleStmt/title")),
        "author": line_of(first("titleStmt/author"), without=("idno", "note")),
        "date": None if date is None else date.get("when") or line_of(date),
        "language": work.get(f"{_XML}lang") if language is None else language.get("ident"),
    }
    description = first("textDesc")
    return facts | {name_of(e): e.get("key") for e in (() if description is None else description)}


def _label(speech: Element) -> str:
    label = line_of(speech.find("{*}speaker")).rstrip(".:")
    return label.title() if label.isupper() else label


def _persons(root: Element) -> dict[str, str]:
    """The name for each id in the lists of persons."""
    names = {}
    for person in root.iter("{*}person", "{*}personGrp"):
        name = line_of(next(person.iter("{*}persName", "{*}name"), None))
        if 0 < len(name.split()) <= 3 and "_" not in name:  # not a description, nor an id
            names[person.get(f"{_XML}id")] = name
    return names


class _Speakers:
    """Follows who is speaking. Stage directions and headings have no speaker."""

    def __init__(self, body: Element, persons: dict[str, str]) -> None:
        labels: dict[str, str] = {}
        for speech in body.iter("{*}sp"):
            if len(who := speech.get("who", "").split()) == 1:
                labels.setdefault(who[0].removeprefix("#"), _label(speech))
        self._names = ChainMap(persons, labels)
        self._stack, self.any = [NO_VALUE], False

    @property
    def current(self) -> str:
        return self._stack[-1]

    def follow(self, element: Element, entering: bool) -> None:
        if (name := name_of(element)) not in ("sp", "u", "stage"):
            return
        if not entering:
            self._stack.pop()
            return
        who = [reference.removeprefix("#") for reference in element.get("who", "").split()]
        names = " & ".join(self._names.get(each) or each for each in who) or _label(element)
        self._stack.append(names if names and name != "stage" else NO_VALUE)
        self.any |= self.current != NO_VALUE


def _running_text(body: Element, speakers: _Speakers) -> Document:
    prose, speeches = Prose(), []
    for element, role, entering in events(body, _role):
        before = speakers.current
        speakers.follow(element, entering)
        if speakers.current != before and (text := prose.text()):
            speeches.append((before, text))
        prose.take(element, role, entering, tail=element is not body)
    speeches.append((speakers.current, prose.text()))
    return Document([], speeches=speeches) if speakers.any else Document([speeches[0][1].encode()])


@lru_cache(1024)
def _untagged(text: str | None) -> list[str]:
    """The tokens of text that stands outside any `<w>`."""
    if not text or text.isspace():
        return []
    block = TextBlock.of([text.encode()])
    return list(map(block.decode, *scan(block)))


def _tokens(body: Element, speakers: _Speakers) -> Document:
    def role(element: Element) -> Role:  # a <w> with others inside is their group
        is_token = name_of(element) in _TOKENS and not (len(element) and element.findall("{*}w"))
        return Role.LINE_BREAK if is_token else _role(element)

    rows: list[Any] = []  # a line of markup, or a token's word, lemma, tag and speaker
    inside = 0
    for element, own, entering in events(body, role):
        speakers.follow(element, entering)
        inside += (own is Role.LINE_BREAK) * (1 if entering else -1)
        if own is Role.BLOCK:
            rows.append("<s>" if name_of(element) == "s" else "<p>")
        if own is Role.LINE_BREAK and entering and inside == 1 and (word := line_of(element)):
            tag = next(filter(None, map(element.get, ("pos", "c5", "type", "ana"))), "").lstrip("#")
            join = element.get("join", "")
            glued = join in ("left", "both") or (
                not join and word[0] in ",.;:!?)" and len(word) == 1
            )
            rows += ["<g/>"] * glued
            rows.append(
                (word, element.get("lemma") or element.get("hw") or "", tag, speakers.current)
            )
            rows += ["<g/>"] * (join in ("right", "both"))
        elif (
            not inside
            and not (entering and own is Role.SKIPPED)
            and (entering or element is not body)
        ):
            rows += [
                (word, "", "", speakers.current)
                for word in _untagged(element.text if entering else element.tail)
            ]
    tokens = [row for row in rows if not isinstance(row, str)]
    tags = {row[2] for row in tokens} - {""}
    names = {
        0: "word",
        1: "lemma",
        2: "upos" if len(tags & UD_TAGS) > 0.8 * len(tags) else "xpos",
        3: SPEAKER,
    }
    used = [k for k in names if k == 0 or any(row[k] not in ("", NO_VALUE) for row in tokens)]
    lines = (
        row if isinstance(row, str) else "\t".join(escaped(row[k]) for k in used) for row in rows
    )
    return Document(
        ["\n".join(lines).encode()], vrt_format(tuple(names[k] for k in used), None, "<s>" in rows)
    )
