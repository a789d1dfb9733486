"""Each document's class, from a field of the metadata."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import grouping_column
from lexiscope.errors import InputError, ParameterError
from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.text.normalizing import normalized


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


def labels_of(corpus: Corpus, field: str, unknown: str | None = None) -> pl.Series:
    """The labels as strings; null where there is none, or where it is the `unknown` value.

    Labels that differ only in case or spacing are one, in the commonest spelling.
    """
    column = field_of_documents(corpus, field)
    written = column.cast(pl.String)
    if column.dtype.is_float():
        written = written.str.strip_suffix(".0")
    table = pl.DataFrame({"label": written.str.strip_chars(), "key": plain(written)})
    commonest = pl.col("label").mode().min().over("key")
    labels = table.select(pl.when(pl.col("key") != "").then(commonest)).to_series()
    if (varied := table["label"].filter(table["label"] != labels).unique().sort()).len():
        log.warning("Took %s as other spellings of labels in %s.", listed(varied.to_list()), field)
    if unknown is None:
        return labels
    wanted = plain(pl.Series([str(unknown)]))
    if wanted[0] not in table["key"]:
        wanted = plain(pl.Series(str(unknown).split(",")))
    if not wanted.is_in(table["key"].implode()).all():
        values = listed(labels.drop_nulls().unique().sort().to_list(), 20)
        raise InputError(f"no document has {column.name}={unknown}; the values are {values}")
    return labels.scatter(table["key"].is_in(wanted.implode()).arg_true(), None)


def usable(corpus: Corpus, labels: pl.Series, field: str, noun: str) -> Mask:
    """The documents to learn from: those with a label and words, which must be of two classes."""
    is_labelled = labels.is_not_null().to_numpy()
    if (empty := np.flatnonzero(is_labelled & (corpus.document_words == 0))).size:
        names = listed(corpus.documents["document"].gather(empty).to_list())
        log.warning("Left out %s with no words: %s.", counted(empty.size, "document"), names)
    known = is_labelled & (corpus.document_words > 0)
    classes = labels.filter(known).unique()
    if not classes.len():
        raise InputError(f"no document has both words and a known {field}; --metadata adds fields")
    if classes.len() == 1:
        raise InputError(
            f"every known document has {field}={classes[0]}, and it takes two {noun} or more to "
            "tell them apart"
        )
    return known
