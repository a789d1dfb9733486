"""Verticals, as CWB and Sketch Engine take them: a token a line, and a tag a line between them.

They are not XML (there need be no root, and regions may cross), so they are read by line.
"""

import html
import re
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import polars as pl

from lexiscope.corpus.builder import CodedBlock
from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.formats.annotated import vertical
from lexiscope.formats.annotated.column_names import IGNORED, column_names
from lexiscope.formats.annotated.token_rows import TokenRows, facts_of
from lexiscope.formats.annotated.vertical import Lines
from lexiscope.formats.blocks.building import Malformed, TextFormat, interned, respelt
from lexiscope.formats.blocks.pieces import line_cut
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.text.blocks import TextBlock, TokenSpans
from lexiscope.text.sentences import sentence_starts

_TAG = re.compile(r"<(/?)([\w:.-]+|[?!])[^\t]*>\s*")
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d+|#x[0-9a-fA-F]+);")
_DECLARATION = re.compile(r"<!-- #vrt positional-attributes: (.*?) -->")
_DOCUMENTS = ("text", "doc", "document", "article", "file")
_PARAGRAPHS = {"p", "head", "div", "u", "sp", "posting", "paragraph", "chapter"}
_NAMING = ("id", "xml:id", "file", "name")
_SENTENCES = {"s", "sentence"}
_OTHER, _GLUE, _SENTENCE, _PARAGRAPH, _DOCUMENT, _TOKEN = range(6)


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text) if text else NO_VALUE


def _kind(line: str, document: str | None) -> int:
    if not (tag := _TAG.fullmatch(line)):
        return _TOKEN
    if tag[2] == document:
        return _PARAGRAPH if tag[1] else _DOCUMENT
    if tag[2] in _SENTENCES:
        return _SENTENCE
    return _PARAGRAPH if tag[2] in _PARAGRAPHS else _GLUE if tag[2] == "g" else _OTHER


def _facts(line: str) -> dict[str, str]:
    facts = {
        name: _unescaped(value)
        for name, *values in _ATTRIBUTE.findall(line)
        if (value := "".join(values))
    }
    if "document" not in facts and (key := next(filter(facts.get, _NAMING), None)):
        facts["document"] = facts.pop(key)
    return facts


def _code(
    names: tuple[str, ...], document: str | None, marked: bool, block: TextBlock
) -> CodedBlock:
    lines = Lines.of(block)
    kinds = np.where(lines.blank, _OTHER if marked else _PARAGRAPH, _TOKEN)
    tag_lines = np.flatnonzero(lines.begin_with(b"<"))
    tags = interned(block, lines.starts[tag_lines], lines.stops[tag_lines])
    kinds[tag_lines] = np.array(
        [_kind(t, document) for t in tags.types.string_list()], dtype=np.int64
    )[tags.ids]
    rows = np.flatnonzero(kinds == _TOKEN)
    fields, word = lines.fields(rows, len(names)), names.index("word")
    if (empty := np.flatnonzero(fields.starts[word] == fields.stops[word])).size:
        raise Malformed(lines.starts[rows[empty[0]]], "this line has no word")
    layers = {name: fields.column(k) for k, name in enumerate(names) if name != IGNORED}
    for name, column in layers.items():
        lacking = (np.diff(column.types.offsets[: column.types.size + 1]) == 0).any()
        layers[name] = respelt(column, b"" if lacking else b"&", _unescaped)

    before = np.zeros(rows.size + 1, dtype=np.int64)  # the strongest tag before each token
    others = np.flatnonzero(kinds != _TOKEN)
    np.maximum.at(before, np.searchsorted(rows, others), kinds[others])
    piece_tokens = lines.piece_tokens(rows)
    before[piece_tokens] = _DOCUMENT
    gap_of = np.array(
        [vertical.SPACE, vertical.NO_GAP, vertical.LINE_BREAK, *[vertical.PARAGRAPH_BREAK] * 2]
    )
    gaps = vertical.spacing(gap_of[before[:-1]])
    if marked:
        sentences = np.flatnonzero(before[:-1] >= _SENTENCE)
    else:
        spans = TokenSpans(fields.starts[word], fields.stops[word])
        sentences = sentence_starts(block, spans, layers["word"], gaps, piece_tokens)
    openings = np.flatnonzero(kinds == _DOCUMENT)
    sections = lines.sections(openings, rows[sentences], map(_facts, map(lines.text, openings)))
    layers = {"word": layers["word"], **layers}
    return CodedBlock(layers, gaps, sentences, np.searchsorted(sentences, piece_tokens), sections)


def _find_cut(buffer: bytearray, start: int, stop: int) -> int | None:
    for mark in (b"\n</s>", b"\n</sentence>", b"\n</p>", b"\n.\t"):
        if (place := buffer.rfind(mark, start, stop - 1000)) >= 0:
            return buffer.find(b"\n", place + 1) + 1 or None
    return line_cut(buffer, start, stop)


@cache
def vrt_format(names: tuple[str, ...], document: str | None, marked: bool) -> TextFormat:
    """For these columns and this element of documents; `marked` if it has `<s>` elements."""
    return TextFormat("vrt", partial(_code, names, document, marked), _find_cut)


def read_vrt(file: Opened) -> Iterator[Document]:
    lines = [line.rstrip(" ") for line in file.first_lines() if line.strip()]
    opened = {tag[2]: tag[0] for line in lines if (tag := _TAG.fullmatch(line)) and not tag[1]}
    elements = [name for name in opened if name not in ("?", "!", "g", "corpus", *_SENTENCES)]
    described = [name for name in elements if "=" in opened[name] and name not in _PARAGRAPHS]
    document = next((name for name in (*_DOCUMENTS, *described) if name in elements), None)
    if lost := [name for name in elements if name != document and "=" in opened[name]]:
        file.note(f"Did not keep the attributes of <{'>, <'.join(lost)}> in {{}}", minor=True)
    declared = _DECLARATION.search("\n".join(lines[:20]))
    rows = [line.split("\t") for line in lines if not _TAG.fullmatch(line)][:1000]
    names = column_names(
        file, rows, [name.rstrip("/") for name in declared[1].split()] if declared else ()
    )
    yield Document(file.chunks(), vrt_format(names, document, bool(_SENTENCES & opened.keys())))


def escaped(text: str) -> str:
    """A value as a field of a vertical."""
    return html.escape(" ".join(text.split()), quote=False)


def vrt_header(corpus: Corpus) -> str:
    return f"<!-- #vrt positional-attributes: {' '.join(corpus.layers)} -->\n"


def _opening_tag(name: str, facts: dict[str, str]) -> str:
    facts = {re.sub(r"[^\w:.-]", "_", key): value for key, value in facts.items()}
    facts["document" if "id" in facts else "id"] = " ".join(name.split())
    values = {key: escaped(value).replace('"', "&quot;") for key, value in facts.items()}
    return "<text" + "".join(f' {key}="{value}"' for key, value in values.items()) + ">\n"


def vrt_lines(rows: TokenRows) -> pl.Series:
    corpus = rows.corpus
    table = rows.table(list(corpus.layers))
    opening = table["opens"].arg_true()
    numbers = table["document_number"].gather(opening).to_numpy()
    names = corpus.documents["document"].gather(numbers)
    headers = list(map(_opening_tag, names, facts_of(corpus, numbers), strict=True))
    header = pl.repeat("", table.height, eager=True).scatter(
        opening, pl.Series(headers, dtype=pl.String)
    )
    escapes = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\t": " "}
    line = pl.concat_str(
        (pl.col(name).str.replace_many(escapes) for name in corpus.layers), separator="\t"
    )
    parts = (
        pl.lit(header),
        pl.when(pl.col("number") == 1).then(pl.lit("<s>\n")),
        line + "\n",
        pl.when("last").then(pl.lit("</s>\n")).when(~pl.col("space_after")).then(pl.lit("<g/>\n")),
        pl.when("closes").then(pl.lit("</text>\n")),
    )
    return table.select(pl.concat_str(parts, ignore_nulls=True)).to_series()
