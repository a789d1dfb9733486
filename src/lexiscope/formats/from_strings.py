"""Strings in memory to a corpus. Short ones are packed into blocks with no loop over them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.format import Batch, TextFormat, batches, build
from lexiscope.formats.options import ReadOptions
from lexiscope.formats.pieces import cut
from lexiscope.runtime.arrays import blocks, offsets_of
from lexiscope.runtime.notes import counted, log
from lexiscope.text.blocks import BLOCK_BYTES, SEPARATOR, TextBlock


def read_strings(
    texts: Iterable[str | None], names: Iterable[str] | None, options: ReadOptions
) -> Corpus:
    if isinstance(texts, Mapping):
        names, texts = names or list(texts), list(texts.values())
    column = as_column(texts)
    notes: tuple[str, ...] = ()
    if missing := column.null_count():
        notes = (f"Read {counted(missing, 'missing value')} as empty text",)
        log.warning("%s", *notes)
    text_format = options.text_format()
    documents = _names(names, column.len()).to_frame("document")
    builder = build(string_batches(column.fill_null(""), text_format), text_format)
    return builder.finish(documents, options.settings(), notes, compose=text_format.compose)


def string_batches(texts: pl.Series, text_format: TextFormat) -> Iterator[Batch]:
    """The texts as blocks; one longer than a block is cut as a file would be."""
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64)
    done = 0
    for long in [*np.flatnonzero(lengths > BLOCK_BYTES).tolist(), texts.len()]:
        for first, last in blocks(offsets_of(lengths[done:long] + len(SEPARATOR)), BLOCK_BYTES):
            yield _packed(texts, done + first, done + last)
        if long < texts.len():
            text = texts.slice(long, 1).cast(pl.Binary).item()
            yield from batches(cut([text], text_format.find_cut, f"text {long + 1}"))
        done = long + 1


def block_of(texts: pl.Series) -> TextBlock:
    joined = texts.str.join(SEPARATOR.decode()).cast(pl.Binary).item()
    return TextBlock.of([joined], texts.str.len_bytes().to_numpy().astype(np.int64))


def _packed(texts: pl.Series, first: int, last: int) -> Batch:
    block = block_of(texts.slice(first, last - first))
    return Batch(block, np.ones(last - first, np.bool_), lambda k: (f"text {first + k + 1}", 1))


def as_column(texts: Any) -> pl.Series:
    """One string, or strings in any kind of list or column, as a Polars column."""
    texts = [texts] if isinstance(texts, str) else texts
    if hasattr(texts, "columns"):
        raise ParameterError("from_texts takes one column of a table, such as table['text']")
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
