"""TEI: a document for each work, as running text, speeches or tokens."""

from collections.abc import Callable, Iterable, Iterator

from lexiscope.formats.markup import prose
from lexiscope.formats.markup.prose import Event, Prose, Role
from lexiscope.formats.markup.tei_header import facts_of, persons_of
from lexiscope.formats.markup.tei_text import LOST_LETTERS, Speakers, role_of, settle_alternatives
from lexiscope.formats.markup.tei_tokens import TOKEN, has_tokens, token_role, tokenized
from lexiscope.formats.markup.walking import Element, events, id_of, name_of, note_left_out
from lexiscope.formats.sources.opened import Document, Opened

_READINGS = "variant readings"
_LEFT_OUT = {
    **dict.fromkeys(("note", "noteGrp"), "notes"),
    **dict.fromkeys(("del", "surplus"), "deleted text"),
    **dict.fromkeys(("app", "listApp", "am", "wit", "witDetail"), _READINGS),
    "speaker": "speakers' labels",
    "fw": "running heads, page numbers and catchwords",
    "ref": "the marks of notes and pages",
    "rt": "ruby readings",
    "div": "the apparatus, translations and commentary beside the edition",
}


def read_tei(root: Element, file: Opened) -> Iterator[Document]:
    works, persons = list(root.iter("{*}TEI", "TEI.2")) or [root], persons_of(root)
    for number, work in enumerate(works, 1):
        facts = facts_of(work)
        if len(works) > 1:
            name = id_of(work) or f"{file.name}#{number}"
            facts |= {"document": name, "file": file.name}
        bodies = list(work.iterchildren("{*}text", "wtext", "stext")) or work.findall(
            "{*}sourceDoc"
        )
        if not bodies:
            file.note("Left out TEI that has no <text> element in {}")
        for body in bodies:
            if settle_alternatives(body):
                note_left_out(file, _READINGS)
            tagged = has_tokens(body)
            walk = events(body, _noting(token_role if tagged else role_of, file))
            read = tokenized if tagged else _running_text
            yield read(walk, Speakers(body, persons))._replace(facts=facts)


def _noting(roles: Callable[[Element], Role], file: Opened) -> Callable[[Element], Role]:
    """The same roles, with a note for each kind of text that they leave out."""
    noted = set()

    def role(element: Element) -> Role:
        found = roles(element)
        if found is LOST_LETTERS:
            file.note(f"Put {found.before} for the lost letters of words in {{}}", minor=True)
        elif (
            found.skipped
            and found is not TOKEN
            and element.tag not in noted
            and any(map(str.strip, element.itertext()))
        ):
            noted.add(element.tag)
            note_left_out(file, _LEFT_OUT.get(name_of(element), "the editor's descriptions"))
        return found

    return role


def _running_text(walk: Iterable[Event], speakers: Speakers) -> Document:
    whole, voices = Prose(), [speakers.current]
    for element, role, entering, text in walk:
        if role is prose.BLOCK:
            speakers.follow(element, entering)
            if speakers.current != voices[-1]:
                whole.end_section()
                voices.append(speakers.current)
        whole.take(role, entering, text)
    if not speakers.any:
        return Document([whole.text().encode()])
    speeches = [speech for speech in zip(voices, whole.sections(), strict=True) if speech[1]]
    return Document([], speeches=speeches)
