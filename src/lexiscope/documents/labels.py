"""Each document's class, from a field of the metadata."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.duplicates import with_sources
from lexiscope.corpus.fields import grouping_column
from lexiscope.corpus.shingles import first_with
from lexiscope.corpus.splitting import copies_among, cut_files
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


def families_of(corpus: Corpus, labels: pl.Series, group: str | None = None) -> Positions:
    """A number for each document, shared by those that would give one another's label away:
    near-duplicates, and those with one value of the field `group`, or else of one file."""
    sources = field_of_documents(corpus, group) if group else _files_kept_whole(corpus, labels)
    return with_sources(copies_among(corpus, first_with(labels.fill_null(""))), sources)


def _files_kept_whole(corpus: Corpus, labels: pl.Series) -> pl.Series:
    """The files that `--split` cut and whose parts all have one label, such as novels. Where a
    file for each class is the rule, each is a collection of samples, which can only test one
    another."""
    files = cut_files(corpus)
    if not files.count():
        return files
    source, label = pl.col("source"), pl.col("label")
    table = pl.DataFrame(
        {"file": files, "source": files.fill_null(corpus.documents["document"]), "label": labels}
    ).with_columns(
        is_whole=label.drop_nulls().n_unique().over(source) == 1,
        is_alone=source.n_unique().over(label) == 1,
    )
    classes = table.drop_nulls("label").unique("label")
    several = classes.height - classes["is_alone"].sum()
    is_kept = pl.col("is_whole")
    if several < max(2, classes.height / 2):
        parted = table.drop_nulls("label").filter(is_kept, "is_alone", source.is_duplicated())
        if parted.height:
            log.warning(
                "The only file of its class is tested on its own parts (%s), which tells about "
                "more of that file, and not about other texts.",
                listed(parted["file"].unique(maintain_order=True).to_list(), 3),
            )
        is_kept &= ~pl.col("is_alone")
    if (kept := table.select(pl.when(is_kept).then("file")).to_series()).count():
        log.info("The parts of each file are held out together; --group document parts them.")
    return kept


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
