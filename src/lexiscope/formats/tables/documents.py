"""Tables with a document in each row: one column is the text, and the others are its fields."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import polars as pl

from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError
from lexiscope.formats.blocks.pieces import cut, line_cut
from lexiscope.formats.sources.decoding import NotText
from lexiscope.formats.sources.opened import Opened, Rows
from lexiscope.formats.tables.columns import (
    flattened,
    is_text_heading,
    mean_words,
    named_text_column,
    names_column,
    plainly_text,
    text_column_of,
    word_counts,
)
from lexiscope.formats.tables.delimited import csv_grid
from lexiscope.formats.tables.grids import Grid, excerpt
from lexiscope.formats.tables.headers import document_table, without_footnotes
from lexiscope.formats.tables.json_lines import json_lines_table
from lexiscope.formats.tables.json_shapes import inner_list, inner_table, whole_json
from lexiscope.formats.tables.reading import table_errors
from lexiscope.formats.tables.sheets import sheet_grids, sheets_named
from lexiscope.runtime.threads import stream

_PARQUET_ROWS = 20_000


def _text_column(file: Opened, table: pl.DataFrame) -> str:
    given = file.options.text_column
    if not (file.alone or given or file.options.include or plainly_text(table)):
        raise NotText(file.label, "a table with no column of texts; --text-column names one")
    column = text_column_of(sample := table.head(1000), given, file.label)
    if not given and table.width > 1 and named_text_column(sample) != column:
        file.note(
            f"Took the column {column} as the text (--text-column chooses) in {{}}", minor=True
        )
    return column


def _documents(
    file: Opened, tables: Iterable[pl.DataFrame], column: str | None = None
) -> Iterator[Rows]:
    name, is_first = None, True
    for table in map(flattened, tables):
        if not table.height:
            continue
        if is_first:
            column = column or _text_column(file, table)
            name, is_first = names_column(table.drop(column)), False
        yield document_rows(table, str(column), name)


def document_rows(table: pl.DataFrame, text: str, name: str | None) -> Rows:
    """A table's texts, and its other columns with `document` as the names if it has any."""
    texts = (
        table[text].cast(pl.String)
        if text in table
        else pl.Series([None] * table.height, dtype=pl.String)
    )
    facts = table.drop(text, strict=False)
    if name != "document" and "document" in facts:
        facts = facts.rename({"document": "document_field"})
    if name is not None and name in facts:
        facts = facts.with_columns(document=pl.col(name).cast(pl.String))
    return Rows(texts, facts)


def read_csv(file: Opened) -> Iterator[Rows]:
    buffered: Any = file.stream
    has_bom = hasattr(buffered, "peek") and buffered.peek(3).startswith(codecs.BOM_UTF8)
    grid = csv_grid(file.utf8().decode(), file.label, may_have_guards=has_bom, note=file.note)
    if (table := document_table(grid, file.options.text_column)).height:
        column = _text_column(file, table)
        yield from _documents(file, [without_footnotes(table, column, grid)], column)


def read_xlsx(file: Opened) -> Iterator[Rows]:
    """The rows of each sheet that has the column of texts."""
    given = file.options.text_column
    grids = sheet_grids(file.stream.read(), file.label, file.note)
    # What is guessed of a sheet matters only if the sheet is read.
    guesses: list[list[str]] = [[] for _ in grids]
    tables = [
        document_table(grid._replace(note=notes.append), given)
        for grid, notes in zip(grids, guesses, strict=True)
    ]

    def likelihood(table: pl.DataFrame) -> tuple[bool, int]:
        named = column_named(given, table.columns) if given else named_text_column(table[:1000])
        words = max(word_counts(table[:1000]).values(), default=0) * max(table.height // 1000, 1)
        return bool(named and table.height), words

    if not (main := max(tables, key=likelihood)).height:
        return
    column, parts, left_out = _text_column(file, main), {}, []
    for grid, table, notes in zip(grids, tables, guesses, strict=True):
        found = column_named(column, table.columns) or (
            not given and _renamed_text_column(table, main, column)
        )
        if not (found and table.height):
            left_out.append(grid.sheet)
            continue
        for note in notes:
            file.note(note)
        parts[grid.sheet] = _sheet_rows(grid, table, found, given).rename(
            {name: column_named(name, main.columns) or name for name in table.columns}
            | {found: column},
            strict=False,
        )
    if left_out:
        file.note(f"Left out the {sheets_named(left_out)}, with no column {column}, of {{}}")
    if len(parts) > 1:
        field = "worksheet" if any("sheet" in part for part in parts.values()) else "sheet"
        file.note(f"Read the {sheets_named(list(parts))}, with the field {field}, of {{}}")
        parts = {key: part.with_columns(pl.lit(key).alias(field)) for key, part in parts.items()}
    try:
        yield from _documents(file, [pl.concat(parts.values(), how="diagonal")], column)
    except pl.exceptions.DuplicateError as error:
        raise InputError(f"the sheets of {file.label} have clashing column names") from error


def _renamed_text_column(table: pl.DataFrame, main: pl.DataFrame, text: str) -> str | None:
    """The column of a sheet that has the texts under another heading than the main sheet's."""
    if named := named_text_column(table):
        return named
    if table.width != main.width or not table.height:
        return None
    name = table.columns[main.columns.index(text)]
    are_others_alike = all(column_named(c, main.columns) for c in table.columns if c != name)
    is_alike = are_others_alike and (table.width > 1 or is_text_heading(name))
    return name if is_alike and 4 * mean_words(table[name]) >= mean_words(main[text]) else None


def _sheet_rows(grid: Grid, table: pl.DataFrame, text: str, given: str | None) -> pl.DataFrame:
    if grid.merged:  # a label holds for all its rows, but a text was written once
        once = document_table(grid.unmerged()._replace(note=lambda _: None), given)
        if once.height == table.height and text in once:
            table = table.with_columns(once[text])
    return without_footnotes(table, text, grid)


def read_json_lines(file: Opened) -> Iterator[Rows]:
    if file.start().lstrip().startswith(b"["):  # one list of records, under the wrong ending
        return read_json(file)
    pieces = cut(file.chunks(), line_cut, file.label)
    first = next(pieces)
    pieces = chain([first], pieces)
    if (key := inner_list(first, file.options.text_column)) is None:
        return _documents(file, stream(json_lines_table, pieces))
    file.note(f"Took each record under {excerpt(key)} as a document in {{}}")
    return _documents(file, (inner_table(piece, key, file.note) for piece in pieces))


def read_json(file: Opened) -> Iterator[Rows]:
    return _documents(file, [whole_json(file.utf8(), file.label, file.options.text_column)])


def read_parquet(file: Opened) -> Iterator[Rows]:
    source = file.path.absolute() if file.path else io.BytesIO(file.stream.read())
    with table_errors(file.label):
        table = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        yield from _documents(file, table.collect_batches(chunk_size=_PARQUET_ROWS))
