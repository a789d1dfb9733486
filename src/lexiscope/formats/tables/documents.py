"""Tables with a document in each row: one column is the text, and the others are its fields."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.decoding import NotText
from lexiscope.formats.pieces import cut, line_cut
from lexiscope.formats.sources.opened import Opened, Rows
from lexiscope.formats.tables.columns import flattened, names_column, plainly_text, text_column_of
from lexiscope.formats.tables.grids import as_table, csv_grid, spreadsheet_grid
from lexiscope.formats.tables.json_lines import json_lines_table, json_table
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


def whole_json(utf8: bytes, label: str, wanted: str | None = None) -> pl.DataFrame:
    """The records of a JSON file in any of the usual shapes, JSON Lines among them."""
    try:
        value = json.loads(utf8, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            tables = [flattened(json_lines_table(piece)) for piece in cut([utf8], line_cut, label)]
            return pl.concat(tables, how="diagonal_relaxed")
        raise InputError(f"{label}, line {error.lineno:,}: not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"cannot read {label}: it is nested too deeply, or has an absurd number"
        ) from None
    records = _records(value)
    while records and (key := _nested_records(records[0], wanted)):
        outer = ({name: v for name, v in record.items() if name != key} for record in records)
        inner: Iterator[Any] = (
            record.get(key) if isinstance(record.get(key), list) else [] for record in records
        )
        records = [
            {**facts, **each}
            for facts, listed in zip(outer, inner, strict=True)
            for each in _records(listed)
        ]
    return json_table(records, label)


def _records(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [each if isinstance(each, dict) else {"text": each} for each in value]
    if not isinstance(value, dict):
        return [{"text": value}]
    kinds, sizes = (
        set(map(type, value.values())),
        {len(v) for v in value.values() if isinstance(v, list | dict)},
    )
    if (
        kinds == {list}
        and len(sizes) == 1
        and not any(isinstance(v[0], dict) for v in value.values() if v)
    ):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    has_text = any(name.lower() in ("text", "content", "body") for name in value)
    if kinds == {dict} and has_text:  # by column and then by row, as pandas writes it
        return [
            {name: column.get(row) for name, column in value.items()}
            for row in next(iter(value.values()))
        ]
    if kinds in ({dict}, {str}) and not has_text and (len(value) > 1 or kinds == {str}):
        return [
            {**(v if kinds == {dict} else {"text": v}), "document": name}
            for name, v in value.items()
        ]
    return [value]


def _nested_records(record: dict[str, Any], wanted: str | None) -> str | None:
    """The field that holds the real records, if this one has no text of its own."""
    has_text = (
        wanted in record
        if wanted
        else any(
            isinstance(v, str) and (name == "text" or len(v) > 100) for name, v in record.items()
        )
    )
    lists = [
        name for name, v in record.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    ]
    return lists[0] if len(lists) == 1 and not has_text else None


def read_parquet(file: Opened) -> Iterator[Rows]:
    try:
        source = file.path.absolute() if file.path else io.BytesIO(file.stream.read())
        table = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        yield from _documents(file, table.collect_batches(chunk_size=_PARQUET_ROWS))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot read {file.label}: {str(error).splitlines()[0]}") from error
