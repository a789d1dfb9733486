"""Which parts of a TEI body are its text, and who speaks them."""

from collections import ChainMap

from lexiscope.corpus.layer import NO_VALUE
from lexiscope.formats.markup import prose
from lexiscope.formats.markup.prose import Role
from lexiscope.formats.markup.walking import Element, line_of, name_of, roles_by_name, text_before

_ROLES = roles_by_name(
    {
        prose.BLOCK: "p ab head div div0 div1 div2 div3 div4 div5 div6 div7 lg sp stage item cell "
        "u front body back titlePart byline docAuthor docDate docImprint docEdition imprimatur "
        "opener closer salute signed dateline trailer epigraph argument castItem castGroup label "
        "bibl text s figure postscript entry entryFree set zone post posting",
        prose.SPACED: "l gap space pause addrLine role roleDesc actor formula forename surname "
        "pubPlace publisher vocal kinesic incident form orth pron def sense gramGrp cit",
        prose.LINE_END: "lb line",
        prose.PAGE_END: "pb cb gb",
        prose.MARKER: "note noteGrp speaker figDesc",
        prose.PAGE_MARKER: "fw",
        prose.SKIPPED: "del surplus desc interp interpGrp spanGrp linkGrp fs index metamark wit "
        "witDetail listApp binaryObject certainty rt teiHeader",
    }
)
_ALTERNATIVES = {"choice", "app", "rdgGrp"}
_RANKS = {"lem": 0, "corr": 0, "reg": 0, "expan": 0, "ex": 0, "rdg": 1, "rdgGrp": 1}
_RANKS |= dict.fromkeys(("sic", "orig", "abbr", "am"), 3)
_BESIDE_EDITION = {"apparatus", "translation", "commentary", "bibliography"}
_SPECIAL = {"stage", "div", "seg", "hi", "ref", "am", "app", "w", "pc", "g", "gap", "l"}
_SPECIAL |= {"lb", "pb", "cb", "gb"}
LOST_LETTERS = Role("ˍ", skipped=True)
"""Unicode classes this sign as a letter, so a damaged word is one word and is like no other."""
_END_HYPHEN = Role("-" + prose.IN_WORD.before, skipped=True)
_SUPERSCRIPTS = {"sup", "super", "superscript", "#sup"}


def settle_alternatives(body: Element) -> bool:
    """Empty all but one reading of each `<choice>` and `<app>`. True if any text went."""
    dropped = False
    for group in list(body.iter("{*}choice", "{*}app", "{*}rdgGrp", "{*}subst")):
        if not len(group):
            continue
        # White space among the readings only lays out the file.
        group.text = (group.text or "").strip() and group.text
        for child in group:
            child.tail = (child.tail or "").strip() and child.tail
        if name_of(group) in _ALTERNATIVES:
            chosen = min(group, key=_rank)
            for reading in group:
                if reading is not chosen:
                    dropped |= bool(reading.text or len(reading))
                    reading.clear(keep_tail=True)
                    reading.tag = "seg"
    return dropped


def _rank(reading: Element) -> int:
    name = name_of(reading)
    if name == "rdgGrp" and reading.find("{*}lem") is not None:
        return 0
    return _RANKS.get(name, 4 if _ROLES.get(name, prose.INLINE).skipped else 2)


def role_of(element: Element) -> Role:
    role = _ROLES.get(name := name_of(element), prose.INLINE)
    if name not in _SPECIAL:
        return role
    if name == "gap" and _is_in_word(element):
        return LOST_LETTERS
    if name == "g":  # EEBO-TCP's way of ending a line inside a word
        return _END_HYPHEN if "char:EOL" in element.get("ref", "") else role
    if element.get("break") == "no" or (
        name == "lb" and element.get("type") in ("inWord", "worddiv")
    ):
        return prose.IN_WORD if name != "gap" else prose.INLINE
    if name == "hi":
        raised = not _SUPERSCRIPTS.isdisjoint(
            (element.get("rend") or element.get("rendition") or "").split()
        )
        return prose.SUPERSCRIPT if raised else role
    if role in (prose.LINE_END, prose.PAGE_END):
        return prose.SPACED if element.get("break") == "yes" else role
    if name == "ref":
        return prose.MARKER if _is_note_mark(element) else role
    if name == "app":  # one that points into the text repeats the words there
        return prose.SKIPPED if element.get("from") else role
    if name in ("l", "gap", "pc") or (parent := element.getparent()) is None:
        return role
    if name == "w":
        before = element.getprevious()
        touches = before is not None and not before.tail and name_of(before) == "w"
        return prose.APART if touches else role
    if name == "div":
        return prose.SKIPPED if _is_beside_edition(element, parent) else role
    within = name_of(parent)
    if name == "seg":  # the paragraphs of a speech, in parliamentary records
        return prose.SPACED if within == "u" and not (parent.text or "").strip() else role
    if name == "am":
        return prose.SKIPPED if "expan" in map(name_of, element.iterancestors()) else role
    return prose.INLINE if within == "stage" else role


def _is_note_mark(reference: Element) -> bool:
    text = "".join(reference.itertext()).strip(" \n()[]")
    if "note" in reference.get("type", "").lower():
        return len(text) <= 3
    return text_before(reference)[-1:].isalpha() and (text.isdigit() or text in ("*", "†"))


def _is_in_word(gap: Element) -> bool:
    measure = f"{gap.get('extent')} {gap.get('unit')}"
    return ("letter" in measure or "char" in measure) and (
        text_before(gap)[-1:].isalpha() or (gap.tail or "")[:1].isalpha()
    )


def _is_beside_edition(division: Element, parent: Element) -> bool:
    """EpiDoc has the editor's apparatus, translation and further versions beside the text."""
    if (kind := division.get("type")) in _BESIDE_EDITION:
        return any(
            "".join(edition.itertext()).strip()
            for edition in parent.iterfind("{*}div[@type='edition']")
        )
    return (
        kind == "edition"
        and division.get("subtype") != "primary"
        and parent.find("{*}div[@subtype='primary']") is not None
    )


def _label(speech: Element) -> str:
    speaker = speech.find("{*}speaker")
    label = line_of(speaker, lambda e: prose.INLINE if e is speaker else role_of(e)).rstrip(".:")
    return label.title() if label.isupper() else label


class Speakers:
    """Follows who is speaking. Stage directions and headings have no speaker."""

    def __init__(self, body: Element, persons: dict[str, str]) -> None:
        labels: dict[str, str] = {}
        for speech in body.iter("{*}sp"):
            who = speech.get("who", "").split()
            if len(who) == 1 and (key := who[0].removeprefix("#")) not in labels:
                labels[key] = _label(speech)
        self._names = ChainMap(persons, labels)
        self._outer: list[str] = []
        self.current, self.any = NO_VALUE, False

    def follow(self, element: Element, entering: bool) -> None:
        if (name := name_of(element)) not in ("sp", "u", "stage"):
            return
        if not entering:
            self.current = self._outer.pop()
            return
        who = [reference.removeprefix("#") for reference in element.get("who", "").split()]
        names = " & ".join(self._names.get(each) or each for each in who) or _label(element)
        self._outer.append(self.current)
        self.current = names if names and name != "stage" else NO_VALUE
        self.any |= self.current != NO_VALUE
