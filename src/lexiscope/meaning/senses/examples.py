"""Concordance lines that are labelled with senses, as a corpus with a document for each line."""

import io
from collections.abc import Iterator
from dataclasses import replace
from os.path import isfile
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import column_named, distinct_names
from lexiscope.corpus.layer import NO_VALUE, Layer
from lexiscope.errors import InputError
from lexiscope.formats import senseval
from lexiscope.formats.options import TABLES, format_by_ending
from lexiscope.formats.reading import Source, from_texts, is_stored, source_paths
from lexiscope.formats.sources.streams import STDIN, plain_name
from lexiscope.formats.tables.field_types import typed
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import is_frame, read_cells
from lexiscope.runtime.arrays import merged_offsets
from lexiscope.runtime.notes import counted, listed, log

TARGET = "target"
"""The layer in which the tokens of each line's match have this value."""

_PARTS = {
    "left": ("left", "left context", "before", "pre", "lcontext", "context before"),
    "match": ("match", "kwic", "hit", "node", "keyword", "query item", "target", "word"),
    "right": ("right", "right context", "after", "post", "rcontext", "context after"),
}
_SOURCES = (
    *("file", "filename", "file name", "docname", "doc", "doc id", "doc.id", "document id"),
    *("text id", "reference", "source"),
)
"""What other concordancers call the column of a line's document."""
_SNIFFED, _LARGEST_TABLE = 1 << 14, 100 << 20


def read_examples(source: Any, *, encoding: str | None = None) -> Corpus:
    """Labelled uses of a word, for `senses`.

    Args:
        source: Senseval's XML, in files, a folder or an archive; or a table, or its file, of
            concordance lines with the columns `left`, `match`, `right` and `sense`. The names that
            AntConc, Sketch Engine, CQPweb and quanteda give those columns will do too.

    Returns:
        A corpus with a document for each line, the table's other columns as its fields, and the
        layer `target`, which marks the match.
    """
    tables = [_lines_in(source)] if is_frame(source) else _tables(source_paths(source), encoding)
    if (corpus := _joined(tables)) is None:
        label = "the table" if is_frame(source) else listed(source_paths(source))
        raise InputError(
            f"{label} has neither Senseval's instances nor the columns left, match and right"
        )
    return corpus


def examples_in(source: Source, *, encoding: str | None = None) -> Corpus | None:
    """As `read_examples`, but None for what is an ordinary corpus, and for what could not be read
    a second time as one."""
    paths = source_paths(source)
    return _joined(_tables(paths, encoding)) if all(map(_may_be_lines, paths)) else None


def _may_be_lines(path: str) -> bool:
    if path == STDIN or is_stored(path):
        return False
    try:
        facts = Path(path).stat()
    except OSError, ValueError:
        return True  # a glob, or else reading will say what is wrong
    is_small = facts.st_size <= _LARGEST_TABLE or not _is_table(path)
    return S_ISDIR(facts.st_mode) or (S_ISREG(facts.st_mode) and is_small)


def _tables(paths: list[str], encoding: str | None) -> list[pl.DataFrame | None]:
    if all(map(_is_table, paths)):
        return [_lines_in(path) for path in paths]
    return list(_senseval_tables(paths, encoding))


def _joined(tables: list[pl.DataFrame | None]) -> Corpus | None:
    found = [table for table in tables if table is not None]
    if found and len(found) < len(tables):
        raise InputError("only some of the tables have the columns left, match and right")
    return _as_corpus(pl.concat(found, how="diagonal_relaxed")) if found else None


def _is_table(path: str) -> bool:
    return format_by_ending(plain_name(Path(path).name)) in TABLES and isfile(path)


def _senseval_tables(sources: list[str], encoding: str | None) -> Iterator[pl.DataFrame]:
    """Nothing, if the first file is not one of Senseval's."""
    from lexiscope.formats.sources.decoding import read_text
    from lexiscope.formats.sources.listing import listing, source_files
    from lexiscope.formats.sources.omissions import Omissions

    omissions, any_read, several = Omissions(), False, 0
    for file in source_files(listing(sources, (), omissions), (), omissions):
        start = file.stream.read(_SNIFFED)
        if senseval.START.search(start.replace(b"\0", b"")):  # less the zeros of UTF-16
            text = read_text(io.BytesIO(start + file.stream.read()), file.label, encoding)
            table, doubles = senseval.senseval_lines(text, file.label)
            any_read, several = True, several + doubles
            yield table
        elif any_read:
            omissions.skip(file.name, "not in Senseval's format")
        elif not file.name.lower().endswith((".dtd", ".key")):
            return
    if any_read:
        omissions.tell()
    if several:
        log.warning("Took the first of several senses in %s.", counted(several, "instance"))


def _lines_in(source: Any) -> pl.DataFrame | None:
    cells = read_cells(source)
    table = as_table(cells) if isinstance(cells, Grid) else cells
    names = {}
    for part, spellings in _PARTS.items():
        found = (column_named(name, table.columns) for name in spellings)
        if (name := next(filter(None, found), None)) is None:
            return None
        names[name] = part
    if (name := column_named("document", table.columns)) is not None:
        names[name] = "document"
    elif name := next(filter(None, (column_named(each, table.columns) for each in _SOURCES)), None):
        table = table.with_columns(document=table[name].cast(pl.String))
    # `write_table` guards a spreadsheet from text that looks like a formula.
    texts = pl.col(*_PARTS).cast(pl.String).str.replace(r"^'([=+@-])", "$1")
    return table.rename(names).with_columns(texts).with_columns(has_tokens=False)


def _as_corpus(lines: pl.DataFrame) -> Corpus:
    """Each of a line's three parts is cut into tokens by itself, which tells where the match is."""
    lines = lines.with_columns(pl.col(*_PARTS).fill_null("").str.strip_chars())
    if lines.is_empty():
        raise InputError("the table has no lines")
    if (gaps := lines["match"] == "").any():
        raise InputError(f"line {gaps.arg_true()[0] + 1} of the examples has no match")
    right = pl.col("right")
    gap = pl.when(right.str.contains(r"^[,.;:!?)\]”’]")).then(pl.lit("")).otherwise(pl.lit(" "))
    texts = lines.select(pl.concat_list("left", " " + pl.col("match"), gap + right)).to_series()
    has_tokens = bool(lines["has_tokens"].all())
    parts = from_texts(texts.explode(), input_format="tokens" if has_tokens else None)
    edges = parts.document_offsets
    inside = np.concatenate([edges[1::3], edges[2::3]])
    offsets = merged_offsets(np.setdiff1d(parts.sentence_offsets, inside), edges[::3])
    is_target = np.repeat(np.arange(edges.size - 1) % 3 == 1, np.diff(edges))
    fields = lines.drop(*_PARTS, "has_tokens")
    numbers = pl.int_range(1, lines.height + 1, eager=True).cast(pl.String)
    names = fields["document"].cast(pl.String) if "document" in fields else numbers
    fields = typed(fields.drop("document", strict=False))
    return replace(
        parts,
        layers={
            "word": parts.layers["word"],
            TARGET: Layer(is_target.astype(np.uint8), pl.Series([NO_VALUE, TARGET])),
        },
        sentence_offsets=offsets,
        document_sentences=np.searchsorted(offsets, edges[::3]),
        documents=distinct_names(
            pl.DataFrame([names.fill_null(numbers).alias("document"), *fields])
        ),
    )
