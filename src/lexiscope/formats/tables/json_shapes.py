"""The records of a JSON file: a list of them, columns, texts by name, or a list inside another."""

import json
import re
from typing import Any

import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.blocks.pieces import Piece, cut, line_cut
from lexiscope.formats.tables.columns import flattened, is_text_heading
from lexiscope.formats.tables.grids import Note, excerpt
from lexiscope.formats.tables.json_lines import Records, json_lines_table, json_table

_Record = dict[str, Any]


def whole_json(utf8: bytes, label: str, wanted: str | None = None) -> pl.DataFrame:
    """A row for each record. JSON Lines under the wrong ending is read too."""
    try:
        value = json.loads(utf8.decode(), strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            tables = [flattened(json_lines_table(piece)) for piece in cut([utf8], line_cut, label)]
            return pl.concat(tables, how="diagonal_relaxed")
        raise InputError(f"{label}, line {error.lineno:,}: not valid JSON ({error.msg})") from None
    except RecursionError, ValueError:
        raise InputError(
            f"cannot read {label}: it is nested too deeply, or has an absurd number"
        ) from None
    records = _records(value)
    while records and (key := _nested_records(records[0], wanted)) is not None:
        records = [each for record in records for each in _inner(record, key)]
    return json_table(records, label)


def inner_list(piece: Piece, wanted: str | None) -> str | None:
    """The field of JSON Lines that lists the texts' records, if the lines have no text of their
    own: the `messages` of a chat, or the `data` of a page from a web service."""

    def has_text(record: _Record) -> bool:
        names = [name for name, value in record.items() if isinstance(value, str)]
        return wanted in record if wanted else any(map(is_text_heading, names))

    line = re.match(rb"\s*([^\r\n]*)", piece.text)
    try:
        first = json.loads(line[1] if line else b"")
    except ValueError, RecursionError:  # the reader of the lines says what is wrong
        return None
    if not isinstance(first, dict) or has_text(first):
        return None
    lists = [name for name, value in first.items() if _is_records(value) and has_text(value[0])]
    if len(lists) != 1:
        return None
    # Names or answers are parts of a text that the line has under some other name.
    outer = [value for value in first.values() if isinstance(value, str)]
    inner = [v for name, v in first[lists[0]][0].items() if is_text_heading(name)]
    has_text_outside = any(
        len(text.split()) > 3 or any(str(v) in text for v in inner) for text in outer
    )
    return None if has_text_outside and not wanted else lists[0]


def inner_table(piece: Piece, key: str, note: Note) -> pl.DataFrame:
    """A row for each record under `key`. Other lists of records are not repeated in each row."""
    rows = []
    for record in Records.of(piece).objects():
        for name in [name for name in record if name != key and _has_records(record[name])]:
            note(f"Left out the field {excerpt(name)}, a list beside the texts, in {{}}")
            del record[name]
        rows += _inner(record, key)
    return json_table(rows, piece.label)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _has_records(value: Any) -> bool:
    return any(map(_is_records, value.values() if isinstance(value, dict) else [value]))


def _are_rows(values: list[Any]) -> bool:
    return set(map(type, values)) == {list} and len(set(map(len, values))) == 1


def _records(value: Any) -> list[_Record]:
    if isinstance(value, dict) and isinstance(value.get("data"), list):
        names, rows = value.get("columns"), value["data"]
        if isinstance(names, list) and _are_rows([names, *rows]):  # pandas's `split`
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        if "schema" in value:  # and its `table`
            return _records(rows)
    if isinstance(value, list) and _are_rows(value):
        has_header = any(isinstance(cell, str) and is_text_heading(cell) for cell in value[0])
        names = value[0] if has_header else [f"column{k + 1}" for k in range(len(value[0]))]
        return [dict(zip(map(str, names), row, strict=True)) for row in value[has_header:]]
    if isinstance(value, list):
        return [each if isinstance(each, dict) else {"text": each} for each in value]
    if not isinstance(value, dict):
        return [{"text": value}]
    parts, kinds = value.values(), set(map(type, value.values()))
    are_columns = kinds == {list} and len(set(map(len, parts))) == 1
    if are_columns and not any(isinstance(part[0], dict) for part in parts if part):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    has_text = any(name.lower() in ("text", "content", "body") for name in value)
    if kinds == {dict} and has_text:  # by column and then by row, as pandas writes it
        rows = dict.fromkeys(row for column in parts for row in column)
        return [{name: column.get(row) for name, column in value.items()} for row in rows]
    if kinds == {str} and not has_text:
        return [{"text": text, "document": name} for name, text in value.items()]
    if kinds == {dict} and len(value) > 1:
        return [{**record, "document": name} for name, record in value.items()]
    return [value]


def _nested_records(record: _Record, wanted: str | None) -> str | None:
    """The field that holds the real records, if this one has no text of its own."""
    texts = [k for k, v in record.items() if isinstance(v, str) and (k == "text" or len(v) > 100)]
    lists = [name for name, value in record.items() if _is_records(value)]
    has_text = wanted in record if wanted else bool(texts)
    return lists[0] if len(lists) == 1 and not has_text else None


def _inner(record: _Record, key: str) -> list[_Record]:
    """The records under a key, each with the outer one's fields. One that has none stays itself."""
    outer = {name: value for name, value in record.items() if name != key}
    inner = record.get(key) or {}
    return [{**outer, **each} for each in _records(inner if isinstance(inner, list) else [inner])]
