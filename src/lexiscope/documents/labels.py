"""Each document's class, from a field of the metadata."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import grouping_column
from lexiscope.errors import InputError, ParameterError
from lexiscope.runtime.arrays import Mask, Positions
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.text.normalizing import normalized

_GAPS = ["?", "??", "???", "n/a", "#n/a", "<na>"]


def field_of_documents(corpus: Corpus, field: str) -> pl.Series:
    """A field's value for each document. As for `by`, `year/10` is decades."""
    column = grouping_column(corpus, field)
    if column.name not in corpus.documents:
        raise ParameterError(f"{field} changes within a document; give a field of whole documents")
    if column.dtype.is_nested():
        raise InputError(f"{field} holds several values for a document, and it must hold one")
    return column


def plain(labels: pl.Series) -> pl.Series:
    """Labels apart from their case and spacing."""
    spaced = labels.str.strip_chars().str.replace_all(r"\s+", " ")
    return normalized(spaced.fill_null(""), case_sensitive=False)


def are_gaps(written: pl.Series) -> pl.Series:
    """Which labels are what people and programs write for a missing one. But beside a plus a dash
    is a label, and so is NA beside other codes of two capitals, such as EU."""
    keys = plain(written)
    has_codes = (written.str.contains(r"^\s*[A-Z]{2}\s*$") & (keys != "na")).any()
    gaps = ["", *_GAPS, *["na"] * (not has_codes), *["-", "–"] * ("+" not in keys)]
    return keys.is_in(gaps)


def tidied(written: pl.Series, field: str, unknown: str | None = None) -> pl.Series:
    """Labels that differ only in case or spacing are one, as most often spelt. Gaps are null."""
    table = pl.DataFrame(
        {"label": written.str.strip_chars(), "key": plain(written), "is_gap": are_gaps(written)}
    )
    commonest = pl.col("label").mode().min().over("key")
    labels = table.select(pl.when(~pl.col("is_gap")).then(commonest)).to_series()
    if (varied := table["label"].filter(table["label"] != labels).unique().sort()).len():
        log.warning("Took %s as other spellings of labels in %s.", listed(varied.to_list()), field)
    expected = pl.col("label").is_in(["", *str(unknown or "").split(",")])
    if (gaps := table.filter("is_gap", ~expected)["label"].unique().sort()).len():
        log.warning("Took %s to mean no label in %s.", listed(gaps.to_list()), field)
    return labels


def labels_of(corpus: Corpus, field: str, unknown: str | None = None) -> pl.Series:
    """The labels as tidied strings; null where there is none, or where it is `unknown`."""
    column = field_of_documents(corpus, field)
    written = column.cast(pl.String)
    if column.dtype.is_float():
        written = written.str.strip_suffix(".0")
    labels, keys = tidied(written, field, unknown), plain(written)
    if unknown is None:
        return labels
    wanted = plain(pl.Series([str(unknown)]))
    if wanted[0] not in keys:
        wanted = plain(pl.Series(str(unknown).split(",")))
    if not wanted.is_in(keys.implode()).all():
        values = listed(labels.drop_nulls().unique().sort().to_list(), 20)
        raise InputError(f"no document has {column.name}={unknown}; the values are {values}")
    return labels.scatter(keys.is_in(wanted.implode()).arg_true(), None)


def linked(keys: list[pl.Series]) -> Positions:
    """Rows that are joined by a value of any of the keys, numbered as they first come."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    row, size = pl.int_range(pl.len()), keys[0].len()
    first = pl.when(pl.col("key").is_null()).then("row").otherwise(pl.col("row").min().over("key"))
    firsts = np.concatenate(
        [key.to_frame("key").with_columns(row=row).select(first).to_series() for key in keys]
    )
    links = np.ones(firsts.size), (firsts, np.arange(firsts.size) % size)
    return connected_components(coo_array(links, shape=(size, size)), directed=False)[1]


def with_words(corpus: Corpus, labels: pl.Series) -> Mask:
    """The documents that have a label and words."""
    is_labelled = labels.is_not_null().to_numpy()
    if (empty := np.flatnonzero(is_labelled & (corpus.document_words == 0))).size:
        names = listed(corpus.documents["document"].gather(empty).to_list())
        log.warning("Left out %s with no words: %s.", counted(empty.size, "document"), names)
    return is_labelled & (corpus.document_words > 0)


def usable(corpus: Corpus, labels: pl.Series, field: str, noun: str) -> Mask:
    """The documents to learn from: those with a label and words, which must be of two classes."""
    known = with_words(corpus, labels)
    classes = labels.filter(known).unique()
    if not classes.len():
        raise InputError(f"no document has both words and a known {field}; --metadata adds fields")
    if classes.len() == 1:
        raise InputError(
            f"every known document has {field}={classes[0]}, and it takes two {noun} or more to "
            "tell them apart"
        )
    return known
