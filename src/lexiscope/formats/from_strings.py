"""Strings in memory to a corpus. Short ones are packed into blocks with no loop over them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.annotated.spacy_docs import as_verticals, is_doc
from lexiscope.formats.blocks.building import Batch, TextFormat, batches, build
from lexiscope.formats.blocks.pieces import cut
from lexiscope.formats.options import LINE_FORMATS, ReadOptions
from lexiscope.formats.tables.columns import (
    flattened,
    named_text_column,
    names_column,
    text_column_of,
)
from lexiscope.formats.tables.documents import document_rows
from lexiscope.formats.tables.field_types import typed
from lexiscope.formats.tables.reading import as_frame, is_frame
from lexiscope.runtime.arrays import blocks, offsets_of
from lexiscope.runtime.notes import counted, log
from lexiscope.text.blocks import BLOCK_BYTES, SEPARATOR, TextBlock


def read_strings(texts: Any, names: Iterable[str] | None, options: ReadOptions) -> Corpus:
    if options.input_format not in (None, "text", *LINE_FORMATS):
        raise ParameterError(
            f"strings can be text, tokens or tagged; for {options.input_format} use a file"
        )
    text_format, facts = options.text_format, pl.DataFrame()
    notes = []
    if isinstance(texts, Mapping):
        names, texts = names or list(texts), list(texts.values())
    if is_frame(texts):
        table = flattened(as_frame(texts))
        column = text_column_of(sample := table.head(1000), options.text_column, "the table")
        if not options.text_column and table.width > 1 and named_text_column(sample) != column:
            notes.append(f"Took the column {column} as the text (text_column chooses)")
        texts, facts = document_rows(table, column, names_column(table.drop(column)))
        names = facts["document"] if names is None and "document" in facts else names
    elif is_doc(texts) or isinstance(texts, Iterator | list | tuple):
        texts = [texts] if is_doc(texts) else texts if isinstance(texts, list) else list(texts)
        if texts and is_doc(texts[0]):
            texts, text_format = as_verticals(texts)
    strings = as_column(texts)
    if missing := strings.null_count():
        notes.append(f"Read {counted(missing, 'missing value')} as empty text")
    documents = _names(names, strings.len()).to_frame("document")
    documents = typed(documents.with_columns(facts.drop("document", strict=False)), notes)
    for note in notes:
        log.warning("%s", note)
    builder = build(string_batches(strings.fill_null(""), text_format))
    corpus = builder.finish(documents, options.settings({text_format.name}))
    return replace(corpus, notes=tuple(notes))


def string_batches(
    texts: pl.Series, text_format: TextFormat, file: str | None = None
) -> Iterator[Batch]:
    """The texts as blocks; one longer than a block is cut as a file would be."""
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64)

    def origin(first: int, piece: int) -> tuple[str, int]:
        return file or f"text {first + piece + 1}", 1

    done = 0
    for long in [*np.flatnonzero(lengths > BLOCK_BYTES).tolist(), texts.len()]:
        for first, last in blocks(offsets_of(lengths[done:long] + len(SEPARATOR)), BLOCK_BYTES):
            block = block_of(texts[done + first : done + last])
            opens = np.ones(last - first, np.bool_)
            yield Batch(text_format, block, opens, partial(origin, done + first))
        if long < texts.len():
            pieces = cut(
                [texts.slice(long, 1).cast(pl.Binary).item()],
                text_format.find_cut,
                origin(long, 0)[0],
            )
            yield from batches((text_format, piece) for piece in pieces)
        done = long + 1


def block_of(texts: pl.Series) -> TextBlock:
    joined = texts.str.join(SEPARATOR.decode()).cast(pl.Binary).item()
    return TextBlock.of([joined], texts.str.len_bytes().to_numpy().astype(np.int64))


def as_column(texts: Any) -> pl.Series:
    """One string, or strings in any kind of list or column, as a Polars column."""
    texts = [texts] if isinstance(texts, str) else texts
    if is_frame(texts):
        raise ParameterError("give one column of the table, such as table['text']")
    if hasattr(texts, "to_pylist"):  # Arrow
        texts = pl.Series(texts)
    if hasattr(texts, "isna"):  # pandas marks a missing string in several ways
        texts = texts.astype(object).where(~texts.isna(), None)
    if isinstance(texts, pl.Series):
        if texts.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
            raise ParameterError(f"texts must be strings, and this column is {texts.dtype}")
        return texts.cast(pl.String)
    values = texts if isinstance(texts, list) else list(texts)
    try:
        return pl.Series(values, dtype=pl.String)
    except (TypeError, UnicodeError, pl.exceptions.PolarsError) as error:
        for value in values:
            if not isinstance(value, str | None):
                raise ParameterError(f"texts must be strings, not {type(value).__name__}") from None
        raise InputError(
            "a text has half of a surrogate pair, which is no character; decode it strictly"
        ) from error


def _names(names: Iterable[str] | None, count: int) -> pl.Series:
    if names is None:
        return pl.int_range(1, count + 1, eager=True).cast(pl.String)
    column = pl.Series([str(name) for name in names], dtype=pl.String)
    if column.len() != count:
        raise ParameterError(f"got {counted(column.len(), 'name')} for {counted(count, 'text')}")
    if (repeated := column.filter(column.is_duplicated())).len():
        raise ParameterError(f"two documents have the name {repeated[0]!r}")
    return column
