"""TEI whose words are marked with `<w>`, as a vertical with their lemmas and tags."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from lxml import etree

from lexiscope.corpus.builder import CodedBlock
from lexiscope.corpus.fields import SPEAKER
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.corpus.multiword import WRITTEN
from lexiscope.formats.annotated.vrt import escaped, vrt_format
from lexiscope.formats.blocks.building import TextFormat, respelt
from lexiscope.formats.markup import prose
from lexiscope.formats.markup.prose import Event, Role, text_of
from lexiscope.formats.markup.tei_text import Speakers, role_of
from lexiscope.formats.markup.walking import Element, line_of, name_of
from lexiscope.formats.sources.opened import Document
from lexiscope.text.blocks import TextBlock
from lexiscope.text.scanner import scan
from lexiscope.text.tagsets import UD_TAGS

TOKEN = Role(skipped=True)
"""The walk does not enter a token, which is read whole."""
_TAGS = ("pos", "c5", "type", "ana")
_GLUE, _SENTENCE, _PARAGRAPH = "<g/>", "</s>", "</p>"


class _Token(NamedTuple):
    word: str
    speaker: str
    lemma: str = ""
    tag: str = ""
    upos: str = ""
    feats: str = ""
    written: str = ""
    """On the first word of a contraction such as du: the number of its words, and its form."""


def has_tokens(body: Element) -> bool:
    """Whether `<w>` marks the text's words, and not just a few that are cited in it."""
    words = list(body.iter("{*}w"))
    if not words:
        return False
    is_tagged = any(word.get(name) for word in words for name in ("lemma", "msd", "hw", "pos"))
    share = len(words) / max(len(etree.tostring(body, method="text", encoding="utf-8").split()), 1)
    return share > (0.05 if is_tagged else 0.5)


def token_role(element: Element) -> Role:
    if (name := name_of(element)) not in ("w", "pc", "c"):
        return role_of(element)
    is_group = name == "w" and len(element) and not (element.text or "").strip() and _parts(element)
    return prose.INLINE if is_group else TOKEN


def _parts(word: Element) -> list[Element]:
    return list(word.iterchildren("{*}w"))


def _role_in_word(element: Element) -> Role:
    role = role_of(element)
    if role in (prose.LINE_END, prose.PAGE_END):
        return prose.IN_WORD
    return prose.SKIPPED if role in (prose.MARKER, prose.PAGE_MARKER) else role


@lru_cache(4096)
def _description(msd: str) -> tuple[str, str, str]:
    """The UD tag, the language's own tag and the features in `UPosTag=NOUN|Number=Sing`."""
    if "=" not in msd:
        return "", "", msd
    pairs = dict(item.partition("=")[::2] for item in msd.split("|"))
    upos, xpos = pairs.pop("UPosTag", ""), pairs.pop("XPosTag", "")
    return upos, xpos, "|".join(f"{name}={value}" for name, value in pairs.items())


def _token(element: Element, word: str, speaker: str) -> _Token:
    get = element.get
    upos, xpos, feats = _description(get("msd", ""))
    tag = get("pos") or xpos or next(filter(None, map(get, _TAGS[1:])), "")
    return _Token(word, speaker, get("lemma") or get("hw") or "", tag.lstrip("#"), upos, feats)


def _tokens(element: Element, speaker: str) -> list[_Token]:
    """One token, or the words of a contraction."""
    written = line_of(element, _role_in_word)
    parts = _parts(element) if len(element) else []
    words = [part.get("norm") or line_of(part) for part in parts]
    if len(parts) > 1 and all(words) and not any(part.text for part in parts):
        first, *rest = (
            _token(part, word, speaker) for part, word in zip(parts, words, strict=True)
        )
        return [first._replace(written=f"{len(parts)} {written}"), *rest]
    return [_token(element, written, speaker)] if written else []


@lru_cache(1024)
def _untagged(text: str) -> list[str]:
    """The tokens of text that stands outside any `<w>`."""
    block = TextBlock.of([text.encode()])
    return list(map(block.decode, *scan(block), strict=True))


def _rows(events: Iterable[Event], speakers: Speakers) -> list[_Token | str]:
    """Tokens, and the lines of markup between them."""
    rows: list[_Token | str] = []
    loose: list[Event] = []  # since the last token or block, if there has been text
    unfinished = None  # the row of a word that the markup cuts in parts

    def add_loose() -> None:
        rows.extend(_Token(word, speakers.current) for word in _untagged(text_of(loose)))
        loose.clear()

    for event in events:
        element, role, entering, text = event
        if role is prose.BLOCK or role is TOKEN:
            if loose:
                add_loose()
            if role is prose.BLOCK:
                speakers.follow(element, entering)
                rows.append(_SENTENCE if name_of(element) == "s" else _PARAGRAPH)
            elif entering and (tokens := _tokens(element, speakers.current)):
                join, part = element.get("join", ""), element.get("part")
                if (
                    part in ("M", "F")
                    and unfinished is not None
                    and isinstance(start := rows[unfinished], _Token)
                ):
                    rows[unfinished] = start._replace(word=start.word.rstrip("-¬") + tokens[0].word)
                    unfinished = unfinished if part == "M" else None
                    continue
                if join in ("left", "both") or (not join and tokens[0].word in set(",.;:!?)")):
                    rows.append(_GLUE)
                unfinished = len(rows) if part == "I" else None
                rows += tokens
                # The BNC keeps each space at the end of the token before it.
                if join in ("right", "both") or (
                    element.get("c5")
                    and not f"{element.text}{text or element.tail or ''}"[-1].isspace()
                ):
                    rows.append(_GLUE)
        if loose or (text and not text.isspace()):
            loose.append(event)
    if loose:
        add_loose()
    return rows


@cache
def _format(names: tuple[str, ...], marked: bool) -> TextFormat:
    vertical = vrt_format(names, None, marked)

    def code(block: TextBlock) -> CodedBlock:
        coded = vertical.code(block)
        layers = dict(coded.layers)
        written = respelt(layers.pop(WRITTEN), b"_", lambda form: "" if form == NO_VALUE else form)
        return coded._replace(layers=layers, verbatim={WRITTEN: written})

    return replace(vertical, code=code) if WRITTEN in names else vertical


def tokenized(events: Iterable[Event], speakers: Speakers) -> Document:
    rows = _rows(events, speakers)
    tokens = [row for row in rows if not isinstance(row, str)]
    words, voices, lemmas, tags, upos, feats, written = (
        zip(*tokens, strict=True) if tokens else [()] * 7
    )
    tagset = set(tags) - {""}
    if not any(upos) and len(tagset & UD_TAGS) > 0.8 * len(tagset):
        upos, tags = tags, upos
    columns = {
        "lemma": lemmas,
        "upos": upos,
        "xpos": tags,
        "feats": feats,
        SPEAKER: voices,
        WRITTEN: written,
    }
    columns = {"word": words} | {
        name: values for name, values in columns.items() if set(values) - {"", NO_VALUE}
    }
    escape = cache(escaped)
    lines = map("\t".join, zip(*(map(escape, values) for values in columns.values()), strict=True))
    vertical = "\n".join(row if isinstance(row, str) else next(lines) for row in rows)
    return Document([vertical.encode()], _format(tuple(columns), _SENTENCE in rows))
