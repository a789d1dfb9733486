"""Tables with a document in each row: one column is the text, and the others are its fields."""

import io
from collections.abc import Iterable, Iterator

import polars as pl

from lexiscope.formats.decoding import NotText
from lexiscope.formats.pieces import cut, line_cut
from lexiscope.formats.sources.opened import Opened, Rows
from lexiscope.formats.tables.columns import flattened, names_column, plainly_text, text_column_of
from lexiscope.formats.tables.grids import as_table, csv_grid, spreadsheet_grid
from lexiscope.formats.tables.json_lines import json_lines_table
from lexiscope.formats.tables.json_shapes import whole_json
from lexiscope.formats.tables.reading import table_errors
from lexiscope.runtime.threads import stream

_PARQUET_ROWS = 20_000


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


def read_csv(file: Opened) -> Iterator[Rows]:
    return _documents(file, [as_table(csv_grid(file.utf8().decode(), file.label))])


def read_xlsx(file: Opened) -> Iterator[Rows]:
    return _documents(file, [as_table(spreadsheet_grid(file.stream.read(), file.label))])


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
