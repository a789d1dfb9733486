"""The names of documents and of their fields."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.runtime.notes import listed, log

if TYPE_CHECKING:
    from lexiscope.corpus.corpus import Corpus

SPEAKER = "speaker"
"""The one layer that serves as a field too, since it never changes within a sentence."""

_LONGEST_CODE = 2

type Fields = str | Sequence[str]


def _plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def column_named(name: str, columns: Sequence[str]) -> str | None:
    """The column of this name, exactly or else apart from case and spacing."""
    if name in columns:
        return name
    alike = [column for column in columns if _plain(column) == _plain(name)]
    return alike[0] if len(alike) == 1 else None


def field_named(corpus: "Corpus", name: str) -> str:
    fields = list(dict.fromkeys(corpus.documents.columns + [SPEAKER] * (SPEAKER in corpus.layers)))
    if (found := column_named(name, fields)) is None:
        raise ParameterError(
            f"there is no field {name!r}; the corpus has {listed(fields, 30)}. "
            "--metadata and --name-pattern give it more"
        )
    return found


def grouping_column(corpus: "Corpus", written: str, *, tell: bool = True) -> pl.Series:
    """A field's value for each document, or the speakers. `year/10` is decades; a date takes
    `/year` and `/month`."""
    name, _, step = written.rpartition("/")
    if not name or column_named(written, corpus.documents.columns):
        name, step = written, ""
    field = field_named(corpus, name)
    column = (
        corpus.documents[field]
        if field in corpus.documents
        else corpus.layers[SPEAKER].vocabulary.alias(SPEAKER)
    )
    if step.isdecimal() and 0 < int(step) < 2**31 and column.dtype.is_numeric():
        return column // int(step) * int(step)
    if step in ("year", "month") and column.dtype.is_temporal():
        return column.dt.truncate({"year": "1y", "month": "1mo"}[step])
    if step:
        raise ParameterError(
            f"cannot group by {written}; a number takes a step as in "
            "year/10, and a date /year or /month"
        )
    return unified(column, tell=tell)


def folded(values: pl.Series) -> pl.Series:
    """Values apart from their case and spacing, and from accents written as separate marks."""
    return _evenly_spaced(values).str.to_uppercase().str.to_lowercase()


def _evenly_spaced(values: pl.Series) -> pl.Series:
    return values.str.replace_all(r"\s+", " ").str.strip_chars().str.normalize("NFC")


def unified(column: pl.Series, *, tell: bool = True) -> pl.Series:
    """A field in which values that differ only in case or spacing are one, as most often spelt.
    But `a` and `A` may be two codes, so case still counts in values of one or two characters.

    >>> unified(pl.Series(["News", "news ", "News", None])).to_list()
    ['News', 'News', 'News', None]
    """
    if column.dtype != pl.String or column.name in ("document", "file"):
        return column
    values = column.drop_nulls().unique(maintain_order=True)
    table = pl.DataFrame({"value": values, "folded": folded(values)})
    if (table := table.filter(pl.col("folded").is_duplicated())).is_empty():
        return column
    is_code = pl.col("folded").str.len_chars() <= _LONGEST_CODE
    table = table.with_columns(
        key=pl.when(is_code).then(_evenly_spaced(table["value"])).otherwise("folded"),
        count=column.filter(column.is_in(table["value"].implode())).unique_counts(),
    ).with_columns(usual=pl.col("value").get(pl.col("count").arg_max()).over("key"))
    if tell and (merged := table.filter(pl.col("value") != pl.col("usual"))["value"]).len():
        log.warning("Took %s as other spellings in %s.", listed([*map(repr, merged)]), column.name)
    codes = table.filter(pl.n_unique("key").over("folded") > 1).sort("folded", "usual")["usual"]
    if tell and codes.len():
        named = listed([*map(repr, codes.unique(maintain_order=True))], 6)
        log.warning("The field %s has %s, which count as different values.", column.name, named)
    return column.replace(table["value"], table["usual"])


def as_list(fields: Fields | None) -> list[str]:
    return [fields] if isinstance(fields, str) else list(fields or ())


def with_fields(fields: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Each document's name, its results, and its other fields. One that is named like a result
    gets `_field` after its name."""
    table = fields.select("document").hstack(results)
    for field in fields.drop("document"):
        name = field.name
        while name in table or (name != field.name and name in fields):
            name += "_field"
        table = table.with_columns(field.alias(name))
    return table


def distinct_names(documents: pl.DataFrame) -> pl.DataFrame:
    """The table with (2), (3) and so on after a name that has been used."""
    while documents["document"].n_unique() < documents.height:
        name, copy = pl.col("document"), pl.int_range(1, pl.len() + 1).over("document")
        numbered = pl.when(copy > 1).then(pl.format("{} ({})", name, copy)).otherwise(name)
        documents = documents.with_columns(document=numbered)
    return documents
