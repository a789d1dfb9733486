"""The format of a file: the one named, its ending's, or what its first lines plainly are."""

import re
from pathlib import PurePath

from lexiscope.formats.options import LINE_FORMATS, TABLES, format_by_ending
from lexiscope.formats.sources.decoding import NotText
from lexiscope.formats.sources.opened import Opened
from lexiscope.formats.sources.streams import plain_name

_UNREAD = {"doc": "DOCX", "rtf": "DOCX", "odt": "DOCX", "pages": "DOCX", "svg": "text", "ps": "PDF"}
_ASSETS = ("css", "js")
_OUR_REPORT = b'<meta name="generator" content="Lexiscope'
_OUR_TABLE = re.compile(rb"(?:\w+[\t,])*(?:left[\t,]match[\t,]right|term[\t,](?:key[\t,])?count)\b")
_NO_TEXT = {
    "pdf": (rb"%PDF-\d", "a PDF; end its name in .pdf"),
    "rtf": (rb"\{\\rtf1", "RTF, a format that is not read; save it as DOCX"),
    "ps": (rb"%!PS", "PostScript, a format that is not read; save it as PDF"),
    "arpa": (rb"(?:.{0,200}+\n){0,40}?\\data\\\s+ngram +1 *=", "a language model"),
}
"""What looks like text to a decoder, by how it starts."""
_IS_NO_TEXT = re.compile(
    b"|".join(b"(?P<%s>%s)" % (n.encode(), p) for n, (p, _) in _NO_TEXT.items())
)
_EOL = rb"[ \t]*(?:\r\n?|\n)"
_TAG_AFTER_SLASH = rb"(?:[a-z*$+-]{1,14}|[A-Z$|-]{1,8}|[^\w\s]{1,4}(?:-[a-z]+)?)"
_TAG_AFTER_UNDERSCORE = rb"(?:[A-Z][A-Z0-9$]{0,6}|[^\w\s]{1,2})"
_STARTS = {
    "conllu": rb"(?:#.*%s)*1(?:-\d+)?(?:\t[^\t\r\n]+){9}" % _EOL,
    "html": rb"(?i:<!doctype html|<html[\s>])",
    "xml": rb"(?:<\?xml[^>]*>\s*)?<(?:TEI|teiCorpus)[\s>.]",
    "tmx": rb"(?:<[?!][^>]*>\s*){0,4}<tmx[\s>]",
    "parallel": rb"(?:[^|\r\n]*+\|\|\|[^|\r\n]*+(?:\|\|\|[-\d ]*+)?(?:[\r\n]\s*+|\Z)){2}",
    "trees": rb"\(\s*(?:ROOT|TOP)?\s*\((?:S|NP|FRAG)[A-Z-]*\s*\([A-Z]",
    "jsonl": rb'\{"[^\r\n]*":[^\r\n]*\}%s\{"' % _EOL,
    "tagged": rb"(?:(?!\w+://)\S{1,60}(?:/%s|_%s)\s+){12}"
    % (_TAG_AFTER_SLASH, _TAG_AFTER_UNDERSCORE),
    "iob": rb"(?:\S++(?:[ \t]\S++){0,3}[ \t](?:O|[BIES]-\S+)(?:%s){1,2}){8}" % _EOL,
}
_RECOGNISED = re.compile(
    rb"\s*(?:%s)" % b"|".join(b"(?P<%s>%s)" % (n.encode(), p) for n, p in _STARTS.items())
)


def format_of(file: Opened) -> str:
    name, named = plain_name(file.name), file.options.input_format
    by_ending, ending = format_by_ending(name), PurePath(name).suffix.lower()[1:]
    if named and not (named in LINE_FORMATS and by_ending in TABLES and by_ending != "tsv"):
        return named
    if ending in _UNREAD:
        raise NotText(file.label, f"in a format that is not read; save it as {_UNREAD[ending]}")
    if ending in _ASSETS and not file.alone:
        raise NotText(file.label, "a web page's script or style")
    if by_ending == "html" and _OUR_REPORT in file.start()[:500]:
        raise NotText(file.label, "a report or a plot by Lexiscope")
    is_among_others = not (file.alone or file.options.include)
    if is_among_others and by_ending in (None, "csv", "tsv") and _OUR_TABLE.match(file.start()):
        raise NotText(file.label, "a table of results by Lexiscope")
    if by_ending:
        return by_ending
    if found := _IS_NO_TEXT.match(file.start()):
        raise NotText(file.label, _NO_TEXT[str(found.lastgroup)][1])
    is_open = not (file.options.tokenizer or file.options.token_pattern or file.options.split)
    if is_open and file.options.running_text == "text":
        found = _RECOGNISED.match(file.start(), 0, 30_000)
        if found and not (found.lastgroup == "tagged" and _is_path_list(found[0])):
            if ending != "conll":
                file.note(
                    f"Read {{}} as {found.lastgroup} (--input-format text would not)", minor=True
                )
            return str(found.lastgroup)
    return "iob" if ending == "conll" else "text"


def _is_path_list(start: bytes) -> bool:
    """Paths such as `usr/bin` look like tagged words, but come one to a line."""
    return start.strip().count(b"\n") >= 11
