"""Finding columns in users' tables."""

import re
from functools import partial

import polars as pl
import polars.selectors as cs

from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError
from lexiscope.runtime.notes import listed

_TEXT_NAMES = ("text", "content", "body", "full_text", "fulltext", "raw_content")
_ID_NAMES = ("document", "id", "doc_id", "document_id", "docid", "filename", "file", "name")
_TEXT_HEADING = re.compile(
    r"(?i)(\w+[ _.-]){0,2}(text[eo]?|content|body|comment|review|response|answer|sentence|tweet|"
    r"message|abstract|description|utterance|transcript|headline|lyric)s?|fulltext|feedback"
)
_WORDS_OF_A_TEXT = 20
_CLEAR_LEAD = 3
"""A column is plainly the text if its strings have this many times the words of any other's."""


def plain_heading(name: str) -> str:
    """A column's name, with a space after one that Polars would take for a pattern of names."""
    return name + " " * (name == "*" or (name.startswith("^") and name.endswith("$")))


def is_text_heading(cell: str) -> bool:
    """Whether a cell is a usual name for a column of texts, such as `review_text`."""
    cell = cell.strip()
    # `Great review` and `no comment` are more often texts.
    return bool(_TEXT_HEADING.fullmatch(cell)) and (" " not in cell or cell[-4:].lower() == "text")


def _can_unnest(table: pl.DataFrame, name: str) -> bool:
    dtype = table[name].dtype
    return isinstance(dtype, pl.Struct) and not any(
        f"{name}.{own.name}" in table for own in dtype.fields
    )


def flattened(table: pl.DataFrame) -> pl.DataFrame:
    """A table of plain values: `meta.source` for a nested field, and a list as its JSON."""
    table = table.rename(plain_heading)
    if all(dtype == pl.String or dtype.is_integer() for dtype in table.dtypes):
        return table
    while (nested := next(filter(partial(_can_unnest, table), table.columns), None)) is not None:
        table = table.unnest(cs.by_name(nested), separator=".")
    return plain_values(table)


def plain_values(table: pl.DataFrame) -> pl.DataFrame:
    """With lists and records as their JSON, categories as text, and bytes in hexadecimal."""
    as_json = [
        pl.when(column.is_not_null())
        .then(pl.struct(v=column).struct.json_encode().str.slice(5).str.strip_suffix("}"))
        .alias(name)
        for name, dtype in table.schema.items()
        if dtype.is_nested()
        for column in [cs.by_name(name).as_expr()]
    ]
    table = table.with_columns(*as_json, (cs.categorical() | cs.enum()).cast(pl.String))
    return table.with_columns(cs.binary().bin.encode("hex"), cs.decimal().cast(pl.Float64))


def word_counts(sample: pl.DataFrame) -> dict[str, int]:
    """How many words each column of strings has; none, if they are lists."""
    sample = sample.select(cs.string().str.head(2000))
    is_list = cs.string().str.contains(r'^\[(\]$|"|\{"|\[["{\d\[-])').all()
    counts = sample.select(cs.string().str.count_matches(r"\p{Han}|[^\s\p{Han}]+").sum() * ~is_list)
    return counts.row(0, named=True) if counts.width else {}


def mean_words(column: pl.Series) -> float:
    """The words in a row of a column, by its first rows."""
    sample = column.head(1000).to_frame("cells")
    return word_counts(sample).get("cells", 0) / max(sample.height, 1)


def named_text_column(sample: pl.DataFrame) -> str | None:
    """The column of strings that has one of the standard names for the text."""
    strings = sample.select(cs.string()).columns
    return next(filter(None, (column_named(name, strings) for name in _TEXT_NAMES)), None)


def plainly_text(table: pl.DataFrame) -> bool:
    """Whether a table found among other files is one of texts, and not one of facts about them."""
    words = word_counts(sample := table.head(1000))
    is_long = max(words.values(), default=0) >= _WORDS_OF_A_TEXT * sample.height
    is_named = any(is_text_heading(name) and n >= 3 * sample.height for name, n in words.items())
    return is_long or is_named or named_text_column(sample) is not None


def names_column(table: pl.DataFrame) -> str | None:
    """The column that names the documents, if one does."""
    for name in filter(None, (column_named(name, table.columns) for name in _ID_NAMES)):
        if table[name].n_unique() == table.height and not table[name].has_nulls():
            return name
    return None


def text_column_of(sample: pl.DataFrame, given: str | None, label: str) -> str:
    """The column with the texts: the one given, or one that plainly is, by name or by length."""
    if given is not None:
        if (found := column_named(given, sample.columns)) is None:
            raise InputError(
                f"{label} has no column {given!r}; it has {listed(sample.columns, 20)}"
            )
        return found
    if named := named_text_column(sample):
        return named
    words = word_counts(sample)
    ranked = sorted(words, key=lambda name: -words[name])
    if len(ranked) == 1 or (ranked and words[ranked[0]] > _CLEAR_LEAD * words[ranked[1]]):
        return ranked[0]
    if ranked and list(filter(is_text_heading, ranked)) == ranked[:1]:
        has_rival = any(sample[name].str.contains(r"\p{L}").any() for name in ranked[1:])
        if words[ranked[0]] > 3 * sample.height or not has_rival:
            return ranked[0]
    raise InputError(
        f"cannot tell which column of {label} has the text; "
        f"name one of {listed(ranked or sample.columns, 20)} with --text-column"
    )
