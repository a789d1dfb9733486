"""Random texts, written in each dialect of table, come back as the same rows."""

import csv
import io
import json
import random

import openpyxl
import pandas as pd
import polars as pl
import pytest

import lexiscope as ls

WORDS = ["the", "old", "mill", "stood", "by", "a", "river", "café", "nobody", "came", "12", "don't"]
ALONE = ["NA", "null", "None", "42", "1.5", "-", "TRUE", "#1", "=", ""]
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
SHAPES = [("id", "text"), ("text", "label"), ("id", "label", "text", "year"), ("text",)]
SEEDS = range(40)


def random_text(rng, marks):
    if rng.random() < 0.12:
        return rng.choice(ALONE)
    words = rng.choices(WORDS, k=rng.randint(3, 9))
    for _ in range(rng.randint(0, 3)):
        place, mark = rng.choice([0, -1, rng.randrange(len(words))]), rng.choice(marks)
        is_before = mark == '"' and rng.random() < 0.5
        words[place] = mark + words[place] if is_before else words[place] + mark
    return " ".join(words).strip()


def random_rows(seed, marks):
    rng = random.Random(seed)
    shape = SHAPES[seed % len(SHAPES)]
    marks = rng.sample(marks, rng.randint(1, len(marks)))
    records = [
        {
            "id": k + 1,
            "label": rng.choice(["pos", "neg"]),
            "year": rng.randint(1800, 2000),
            "text": random_text(rng, marks) if k else "It was a fine day",
        }
        for k in range(rng.randint(4, 14))
    ]
    rng.shuffle(records)
    return shape, [[record[name] for name in shape] for record in records]


def by_csv_module(**options):
    def written(shape, rows, separator):
        csv.writer(file := io.StringIO(), delimiter=separator, **options).writerows([shape, *rows])
        return file.getvalue()

    return written


def by_r(quote, row_names):
    """write.csv doubles a quote. write.table escapes it, and gives the row names no heading."""

    def written(shape, rows, separator):
        def cell(value):
            return '"' + value.replace('"', quote) + '"' if isinstance(value, str) else str(value)

        table = [[*row_names, *shape], *([str(k + 1), *row] for k, row in enumerate(rows))]
        return "".join(separator.join(map(cell, row)) + "\n" for row in table)

    return written


WRITERS = {
    "csv module": by_csv_module(),
    "all quoted": by_csv_module(quoting=csv.QUOTE_ALL),
    "Excel": lambda *table: "\ufeff" + by_csv_module()(*table),
    "write.csv": by_r('""', [""]),
    "write.table": by_r('\\"', []),
    "pandas": lambda shape, rows, sep: pd.DataFrame(rows, columns=shape).to_csv(sep=sep),
}
ALL_MARKS = ['"', '"', ",", ";", "|", "\t", "\n", "\n\n", "."]


def check(path, shape, rows):
    corpus = ls.read(path)
    rows = [row for row in rows if any(value != "" for value in row)]
    texts, expected = corpus.texts().to_list(), [row[shape.index("text")] for row in rows]
    if len(shape) == 1:  # an empty row is no document, unless it has a number
        texts = list(filter(None, texts))
    assert texts == expected
    for k, name in enumerate(shape):
        if name != "text":
            assert corpus.documents[name].to_list() == [row[k] for row in rows]


@pytest.mark.parametrize("separator", SEPARATORS)
@pytest.mark.parametrize("writer", WRITERS)
def test_quoted(write, writer, separator):
    for seed in SEEDS:
        shape, rows = random_rows(seed, ALL_MARKS)
        text = WRITERS[writer](shape, rows, SEPARATORS[separator])
        check(write("a.tsv" if separator == "tab" else "a.csv", text), shape, rows)


@pytest.mark.parametrize("name", SEPARATORS)
def test_not_quoted(write, name):
    separator, refused = SEPARATORS[name], 0
    for seed in SEEDS:
        shape, rows = random_rows(seed, [mark for mark in '"",;|.' if mark != separator])
        text = "".join(separator.join(map(str, row)) + "\n" for row in [shape, *rows])
        path = write("a.tsv" if name == "tab" else "a.csv", text)
        try:
            check(path, shape, rows)
        except ls.InputError as error:
            # With commas or semicolons this may as well be CSV that was cut short.
            assert separator in ",;" and "a quoted cell is not closed" in str(error), text
            refused += 1
        except AssertionError:
            # Or it is also well-formed CSV, with a text that starts and one that ends in a quote.
            as_csv = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
            is_told = any("quotes" in note for note in ls.read(path).notes)
            assert separator in ",;" or len(shape) == 1 or is_told, text
            texts = [row[shape.index("text")] for row in as_csv if row][1:]
            assert ls.read(path).texts().to_list() == texts
    assert refused < len(SEEDS) / 4


def by_openpyxl(shape, rows):
    book = openpyxl.Workbook()
    for row in [shape, *rows]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def by_polars(method):
    def written(shape, rows):
        getattr(pl.DataFrame(rows, list(shape), orient="row"), method)(file := io.BytesIO())
        return file.getvalue()

    return written


def by_pandas(orient):
    return lambda shape, rows: pd.DataFrame(rows, columns=shape).to_json(orient=orient)


TYPED = {
    "a.xlsx": by_openpyxl,
    "a.json": lambda shape, rows: json.dumps([dict(zip(shape, row, strict=True)) for row in rows]),
    **{f"{orient}.json": by_pandas(orient) for orient in ("columns", "index", "split", "table")},
    "a.jsonl": by_polars("write_ndjson"),
    "a.parquet": by_polars("write_parquet"),
}


@pytest.mark.parametrize("name", TYPED)
def test_formats_with_types(write, name):
    for seed in SEEDS[:12]:
        shape, rows = random_rows(seed, ALL_MARKS)
        check(write(name, TYPED[name](shape, rows)), shape, rows)
