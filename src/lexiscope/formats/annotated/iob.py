"""Columns with a token a line and a blank line after each sentence, as in the CoNLL shared tasks.

Chunks and entities may be in IOB1, IOB2 or BIOES, or bare labels, and are held as IOB2.
"""

import re
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import polars as pl

from lexiscope.corpus.builder import CodedBlock, Column
from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError
from lexiscope.formats.annotated import vertical
from lexiscope.formats.annotated.column_names import IGNORED, SPAN_LAYERS, column_names
from lexiscope.formats.annotated.span_tags import are_bare, standard_tags
from lexiscope.formats.annotated.token_rows import TokenRows
from lexiscope.formats.annotated.vertical import Lines
from lexiscope.formats.blocks.building import Malformed, TextFormat, listed_column
from lexiscope.formats.blocks.tokens import line_spacing
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.runtime.arrays import Positions
from lexiscope.text.blocks import TextBlock
from lexiscope.text.spans import is_span_tag, spans_of, tags_of

_DOCUMENT_START = "-DOCSTART-"
_COMMENT = re.compile(r"# (newdoc|newpar|[\w.:]+( id)? = )")
"""A line that starts with # is otherwise the token #."""


def _code(
    names: tuple[str, ...], spaces: bool, bare: frozenset[str], block: TextBlock
) -> CodedBlock:
    lines = Lines.of(block)
    is_token, opens = ~lines.blank, lines.begin_with(_DOCUMENT_START.encode())
    is_token[opens] = False
    for line in np.flatnonzero(lines.begin_with(b"# ")):
        if comment := _COMMENT.match(lines.text(line)):
            is_token[line], opens[line] = False, comment[1] == "newdoc"
    rows = np.flatnonzero(is_token)
    fields = lines.fields(rows, len(names), spaces=spaces)
    if (wrong := np.flatnonzero(fields.found != len(names))).size:
        cause = f"it has {fields.found[wrong[0]]} columns, and {len(names)} are expected"
        raise Malformed(lines.starts[rows[wrong[0]]], cause)
    sentences = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    layers = {name: fields.column(k) for k, name in enumerate(names) if name != IGNORED}
    for name in set(SPAN_LAYERS) & layers.keys():
        layers[name] = _as_iob2(layers[name], sentences, lines.starts[rows], name in bare)
    openings = np.flatnonzero(opens)
    facts = ({"document": lines.text(line).partition("=")[2].strip() or None} for line in openings)
    sections = lines.sections(openings, rows[sentences], facts)
    pieces = np.searchsorted(sentences, lines.piece_tokens(rows))
    return CodedBlock(layers, line_spacing(rows.size, sentences), sentences, pieces, sections)


def _as_iob2(column: Column, sentences: Positions, offsets: Positions, bare: bool) -> Column:
    tags = standard_tags(column.types.string_list(), bare=bare)
    for k, tag in enumerate(tags):
        if not is_span_tag(tag):
            raise Malformed(offsets[(column.ids == k).argmax()], f"{tag[:40]!r} is no IOB tag")
    ids, tags = tags_of(spans_of(column.ids, tags, sentences), column.ids.size, "iob2", sentences)
    used, ids = np.unique(ids, return_inverse=True)
    return listed_column([tags[k] for k in used], ids)


@cache
def _format(names: tuple[str, ...], spaces: bool, bare: frozenset[str]) -> TextFormat:
    return TextFormat("iob", partial(_code, names, spaces, bare), vertical.blank_line_cut)


def read_iob(file: Opened) -> Iterator[Document]:
    lines = [line.rstrip(" ") for line in file.first_lines()[:1000] if line.strip()]
    lines = [
        line for line in lines if not (_COMMENT.match(line) or line.startswith(_DOCUMENT_START))
    ]
    spaces = not any("\t" in line.strip() for line in lines[:1])
    rows = [re.split("[ \t]+", line.strip(" \t")) if spaces else line.split("\t") for line in lines]
    names = column_names(file, rows)
    bare = frozenset(
        name for k, name in enumerate(names) if are_bare({row[k] for row in rows if row[k:]})
    )
    yield Document(file.chunks(), _format(names, spaces, bare))


def iob_layers(corpus: Corpus) -> list[str]:
    tags = next(([name] for name in ("xpos", "upos") if name in corpus.layers), [])
    return ["word", *tags, *(name for name in SPAN_LAYERS if name in corpus.layers)]


def iob_lines(rows: TokenRows, scheme: str) -> pl.Series:
    corpus, names = rows.corpus, iob_layers(rows.corpus)
    table, starts = rows.table(names), corpus.sentence_offsets[rows.sentences] - rows.span[0]
    for name in set(SPAN_LAYERS) & set(names):
        layer = corpus.layers[name]
        tags = layer.vocabulary.to_list()
        if others := [tag for tag in tags if not is_span_tag(tag)]:
            raise InputError(f"the layer {name} has {others[0][:40]!r}, which is no IOB tag")
        spans = spans_of(layer.ids[slice(*rows.span)], tags, starts)
        ids, tags = tags_of(spans, table.height, scheme, starts)
        table = table.with_columns(pl.Series(name, tags).gather(ids))
    marker = "\t".join([_DOCUMENT_START, *("O" if n in SPAN_LAYERS else "-X-" for n in names[1:])])
    opening = pl.when(pl.col("opens") & (corpus.n_documents > 1)).then(pl.lit(f"{marker}\n\n"))
    line = pl.concat_str(names, separator="\t") + "\n"
    blank = pl.when("last").then(pl.lit("\n"))
    return table.select(pl.concat_str(opening, line, blank, ignore_nulls=True)).to_series()
