"""Translation Memory eXchange 1.4."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from typing import IO

import polars as pl

from lexiscope import __version__
from lexiscope.errors import InputError
from lexiscope.formats.markup.walking import Element, name_of, parse_xml
from lexiscope.formats.tables.grids import Note, noting
from lexiscope.runtime.notes import counted, listed

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CODES = frozenset(("bpt", "ept", "it", "ph", "ut"))
"""These hold the original file's markup, which is no part of the text."""
_BREAK = re.compile(r"(?<=[\w.,;:!?])\0+(?=\w)|\n[ \t]*")
"""A code that stands alone between two words, such as <br/>, parts them. So does indenting."""
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def read_units(
    utf8: bytes, label: str, languages: Sequence[str] = (), note: Note | None = None
) -> pl.DataFrame:
    """A row for each unit that has both languages, and two columns that are named for them.

    By default those are the header's source language and the commonest other one.
    """
    root = parse_xml(utf8, label, "utf-8")
    if name_of(root) != "tmx":
        raise InputError(f"{label} is not TMX: it starts with <{name_of(root)}>")
    variants = [_variants(unit) for unit in root.iter("{*}tu")]
    units = [dict(reversed(own)) for own in variants]
    is_asked, note = bool(languages), note or noting(label)
    found = [name for name, _ in Counter(name for own in variants for name, _ in own).most_common()]
    if not languages:
        declared = next((header.get("srclang", "") for header in root.iter("{*}header")), "")
        source = _spellings(declared, found) or _spellings(_main(declared), found) or found[:1]
        others = [name for name in found if name not in source]
        others.sort(key=lambda name: _main(name) == _main(source[0]))
        if not others:
            raise InputError(f"{label} has no units in two languages")
        languages = source[0], others[0]
    chosen = [_spellings(language, found) for language in languages]
    for language, names in zip(languages, chosen, strict=True):
        if not names:
            raise InputError(f"{label} has no text in {language}, only in {listed(found, 30)}")
    for language, names in zip(languages, chosen, strict=True):
        is_regional = is_asked and language.lower() != _main(language)
        if _main(languages[0]) != _main(languages[1]) and not is_regional:
            names += _spellings(_main(names[0]), found)
        # en-GB and en-US are one side, unless the memory itself sets them side by side.
        rivals = {name for unit in units if names[0] in unit for name in unit} - {names[0]}
        names[:] = [name for name in dict.fromkeys(names) if name not in rivals]
        if len(names) > 1:
            note(f"Took {listed(names)} as one language in {{}}")
    if spare := sum(
        max(sum(name in names for name, _ in own) - 1, 0) for own in variants for names in chosen
    ):
        note(f"Left out {counted(spare, 'variant')}, second in a unit's language, in {{}}")
    if rest := [name for name in found if name not in chosen[0] + chosen[1]]:
        both = " and ".join(languages)
        note(f"Read {both}, and not {listed(rest)} (--languages chooses), in {{}}")
    sources, targets = map(frozenset, chosen)
    units = [unit for unit in units if not (sources.isdisjoint(unit) or targets.isdisjoint(unit))]
    if not units:
        raise InputError(f"{label} has no unit in both {' and '.join(languages)}")
    if lacking := len(variants) - len(units):
        note(f"Left out {counted(lacking, 'unit')} without both {' and '.join(languages)} in {{}}")
    columns = {
        language: [next(unit[name] for name in names if name in unit) for unit in units]
        for language, names in zip(languages, chosen, strict=True)
    }
    return pl.DataFrame(columns, schema=dict.fromkeys(languages, pl.String))


def _main(language: str) -> str:
    """A tag without its region or script. A private tag, such as x-source, has neither."""
    tag = language.lower().replace("_", "-")
    return tag if tag.startswith("x-") else tag.partition("-")[0]


def _spellings(language: str, found: list[str]) -> list[str]:
    """The tags that are this language, or else varieties of it."""
    wanted = language.lower().replace("_", "-")
    return sorted(
        (name for name in found if wanted in (name, _main(name))), key=lambda name: name != wanted
    )


def _variants(unit: Element) -> list[tuple[str, str]]:
    texts = []
    for variant in unit.iterchildren("{*}tuv"):
        language = (variant.get(_LANGUAGE) or variant.get("lang") or "").lower().replace("_", "-")
        for segment in variant.iterchildren("{*}seg"):
            texts.append((language, _BREAK.sub(" ", "".join(_text(segment))).replace("\0", "")))
    return texts


def _text(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if isinstance(child.tag, str) and name_of(child) not in _CODES:
            yield from _text(child)
        elif isinstance(child.tag, str) and name_of(child) == "ph":
            yield "\0"
        yield child.tail or ""


def write_units(pairs: pl.DataFrame, file: IO[bytes], languages: Sequence[str]) -> None:
    """A unit for each pair. An empty side is an empty segment, so that the pair is read back."""

    def variant(column: str, language: str) -> pl.Expr:
        text = pl.col(column).str.replace_all(_NOT_IN_XML, " ")
        text = text.str.replace_many({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
        return pl.lit(f'  <tuv xml:lang="{escape(language)}"><seg>') + text + "</seg></tuv>\n"

    both = variant("source", languages[0]) + variant("target", languages[1])
    units = pairs.select(pl.lit("<tu>\n") + both + "</tu>\n").to_series()
    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="Lexiscope" creationtoolversion="{__version__}" segtype="sentence" '
        f'o-tmf="Lexiscope" adminlang="en" srclang="{escape(languages[0])}" '
        f'datatype="plaintext"/>\n<body>\n{units.str.join("").item()}</body>\n</tmx>\n'.encode()
    )
