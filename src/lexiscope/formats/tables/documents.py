"""Tables with a document in each row: one column is the text, and the others are its fields."""

import io
from collections.abc import Iterable, Iterator

import polars as pl

from lexiscope.formats.blocks.pieces import cut, line_cut
from lexiscope.formats.sources.decoding import NotText
from lexiscope.formats.sources.opened import Opened, Rows
from lexiscope.formats.tables.columns import flattened, names_column, plainly_text, text_column_of
from lexiscope.formats.tables.grids import Grid, as_table, csv_grid, spreadsheet_grid
from lexiscope.formats.tables.json_lines import json_lines_table
from lexiscope.formats.tables.json_shapes import whole_json
from lexiscope.formats.tables.reading import table_errors
from lexiscope.runtime.threads import stream

_PARQUET_ROWS, _WORDS_OF_A_HEADING = 20_000, 3


def _documents(file: Opened, tables: Iterable[pl.DataFrame]) -> Iterator[Rows]:
    column = name = None
    for table in map(flattened, tables):
        if not table.height:
            continue
        if column is None:
            given = file.options.text_column
            if not (file.alone or given or file.options.include or plainly_text(table)):
                raise NotText(
                    file.label, "a table with no column of texts; --text-column names one"
                )
            column = text_column_of(table.head(1000), given, file.label)
            name = names_column(table.drop(column))
        yield document_rows(table, column, name)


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


def _table(file: Opened, grid: Grid) -> pl.DataFrame:
    """With no header if the first row has a text and a value like those below it. A long heading
    alone may be a survey's question."""
    table = as_table(grid)
    longest = max(table.columns, key=lambda name: len(name.split()), default="")
    if len(longest.split()) < _WORDS_OF_A_HEADING or file.options.text_column in table.columns:
        return table
    if any(own.name.isdecimal() or (own == own.name).any() for own in table if own.name != longest):
        file.note("Found no header in {}, so its columns are column1, column2 and so on")
        return as_table(grid, header=False)
    if len(longest.split()) > _WORDS_OF_A_HEADING + 1:
        file.note("Took the first row as the header, though it may be a text, in {}")
    return table


def read_csv(file: Opened) -> Iterator[Rows]:
    return _documents(file, [_table(file, csv_grid(file.utf8().decode(), file.label))])


def read_xlsx(file: Opened) -> Iterator[Rows]:
    return _documents(file, [_table(file, spreadsheet_grid(file.stream.read(), file.label))])


def read_json_lines(file: Opened) -> Iterator[Rows]:
    pieces = cut(file.chunks(), line_cut, file.label)
    return _documents(file, stream(json_lines_table, pieces))


def read_json(file: Opened) -> Iterator[Rows]:
    return _documents(file, [whole_json(file.utf8(), file.label, file.options.text_column)])


def read_parquet(file: Opened) -> Iterator[Rows]:
    source = file.path.absolute() if file.path else io.BytesIO(file.stream.read())
    with table_errors(file.label):
        table = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        yield from _documents(file, table.collect_batches(chunk_size=_PARQUET_ROWS))
