"""Giving documents their fields: from their folders, their file names, and a side table."""

import os
import re
from dataclasses import replace
from itertools import takewhile
from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import column_named
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.tables.field_types import typed
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import read_cells
from lexiscope.runtime.notes import counted, listed, log

_KEY = "\0key"
_ENDINGS = r"(?:\.[A-Za-z][A-Za-z0-9]{0,7})?(?:\.(?:gz|bz2|xz|zst))?"


def _paths(documents: pl.DataFrame) -> pl.Series:
    """The file that each document came from."""
    names = documents["document"]
    return documents["file"].cast(pl.String).fill_null(names) if "file" in documents else names


def _with(corpus: Corpus, fields: pl.DataFrame, notes: list[str]) -> Corpus:
    """The corpus with more fields. A new value of a field takes the old one's place."""
    for note in notes:
        log.warning("%s", note)
    table = corpus.documents
    for column in fields:
        if old := column_named(column.name, table.columns):
            column = pl.select(pl.coalesce(column, table[old]).alias(old)).to_series()
        table = table.with_columns(column)
    return replace(corpus, documents=table, notes=(*corpus.notes, *notes))


def with_folders(corpus: Corpus) -> Corpus:
    """Add the field `folder`, if the files are in several: the path below what they all share."""
    paths = _paths(corpus.documents)
    if "folder" in corpus.documents or not paths.str.contains("/", literal=True).any():
        return corpus
    folders = paths.str.replace("[^/]*$", "")
    if (distinct := folders.unique()).len() < 2:
        return corpus
    levels = zip(*(folder.split("/")[:-1] for folder in distinct), strict=False)
    shared = "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))
    below = folders.str.slice(len(shared)).str.strip_chars("/").replace("", None)
    return _with(corpus, below.to_frame("folder"), [])


def with_name_fields(corpus: Corpus, pattern: str) -> Corpus:
    """Add the fields that a pattern such as `{year}-{president}.txt` finds in the file names."""
    parts = re.split(r"\{(\w+\+?)\}", pattern)
    names = [part.rstrip("+") for part in parts[1::2]]
    if not names or len(set(names)) < len(names) or "document" in names or len(pattern) > 1000:
        raise ParameterError(
            f"the name pattern {pattern!r} needs distinct fields in braces, as in "
            f"{{year}}-{{author}}.txt"
        )
    literals = [pl.escape_regex(part).replace(r"\*", "[^/]*?") for part in parts[::2]]
    paths = _paths(corpus.documents)

    def found(longest: list[bool]) -> pl.DataFrame:
        # The last field is never greedy, or it would take the file's ending.
        groups = ["([^/]+)" if long else "([^/]+?)" for long in [*longest[:-1], False]]
        body = "".join(a + b for a, b in zip(literals, [*groups, ""], strict=True))
        matches = paths.str.extract_groups(f"(?i)(?:^|/){body}{_ENDINGS}$")
        return matches.struct.rename_fields(names).struct.unnest()

    fields = found([part.endswith("+") for part in parts[1::2]])
    if "+}" not in pattern and "*" not in pattern:
        doubtful = paths.filter(fields.to_struct() != found([True] * len(names)).to_struct())
        if doubtful.len():
            raise InputError(
                f"the name pattern fits {doubtful[0]} in several ways; put + after the field "
                f"that has several parts, as in {{{names[len(names) // 2]}+}}"
            )
    unmatched = paths.filter(fields.to_series().is_null()).unique(maintain_order=True).to_list()
    if fields.to_series().count() == 0:
        raise InputError(
            f"the name pattern {pattern!r} fits no file, such as {listed(unmatched, 2)}"
        )
    note = f"The name pattern does not fit {counted(len(unmatched), 'file')}: {listed(unmatched)}"
    return _with(corpus, typed(fields), [note] if unmatched else [])


def _keys(values: pl.Series, looseness: int) -> pl.Series:
    """Names to compare: whole (0), less their endings (1), their folders (2) or both (3)."""
    keys = values.cast(pl.String).str.strip_chars().str.replace_all("\\", "/", literal=True)
    keys = keys.str.normalize("NFC").str.to_lowercase().str.strip_prefix("./")
    if looseness in (1, 3):
        keys = keys.str.replace(f"{_ENDINGS}$", "")
    return keys.str.replace("^.*/", "") if looseness >= 2 else keys


def _best_match(
    documents: pl.DataFrame, table: pl.DataFrame
) -> tuple[str, pl.Series, pl.Series] | None:
    """The column that names the most documents, with its keys and theirs."""
    best, most = None, 0
    for names in (documents["document"], _paths(documents))[: 1 + ("file" in documents)]:
        for looseness in range(4):
            ours = _keys(names, looseness)
            if ours.n_unique() < names.n_unique():  # one key would stand for two files
                continue
            for column in table:
                theirs = _keys(column, looseness)
                if (found := int(ours.is_in(theirs.drop_nulls().implode()).sum())) > most:
                    best, most = (column.name, theirs, ours), found
    if best is None:  # or a field that they have already, such as a year from the file name
        for name in table.columns:
            if field := column_named(name, documents.columns):
                theirs, ours = _keys(table[name], 0), _keys(documents[field], 0)
                if ours.is_in(theirs.drop_nulls().implode()).any():
                    return name, theirs, ours
    return best


def with_table(corpus: Corpus, metadata: Any) -> Corpus:
    """Add the fields of a table that has a row for each document, and a column of their names."""
    cells = read_cells(metadata)
    label = os.fspath(metadata) if isinstance(metadata, str | os.PathLike) else "the metadata"
    table = as_table(cells) if isinstance(cells, Grid) else cells
    names = _paths(corpus.documents)
    if (
        isinstance(cells, Grid)
        and _keys(pl.Series(table.columns), 3).is_in(_keys(names, 3).implode()).any()
    ):
        table = as_table(cells, header=False)  # its first row is a document's too
        table = table.rename({table.columns[-1]: "category"} if table.width == 2 else {})
    if (match := _best_match(corpus.documents, table)) is None:
        raise InputError(
            f"no column of {label} has the documents' names, such as "
            f"{listed(names.head(2).to_list())}; "
            "where two files have one name, give their folders too"
        )
    column, theirs, ours = match
    written = table[column].cast(pl.String)
    fields = table.drop(column, "document", strict=False)
    rows = fields.with_columns(theirs.alias(_KEY)).unique(maintain_order=True).drop_nulls(_KEY)
    twice = rows.filter(pl.col(_KEY).is_duplicated() & pl.col(_KEY).is_in(ours.implode()))
    if twice.height:
        raise InputError(f"{label} has rows that disagree for {twice[_KEY][0]}; keep one of them")
    joined = ours.to_frame(_KEY).join(rows, on=_KEY, how="left", maintain_order="left")
    has_row = ours.is_in(rows[_KEY].implode()).fill_null(False)
    has_document = theirs.is_in(ours.implode()).fill_null(False)
    notes = []
    if bare := corpus.documents["document"].filter(~has_row).to_list():
        notes.append(f"{label} has no row for {counted(len(bare), 'document')}: {listed(bare)}")
    if idle := written.filter(~has_document).fill_null("(empty)").to_list():
        notes.append(f"No document matches {counted(len(idle), 'row')} of {label}: {listed(idle)}")
    return _with(corpus, typed(joined.drop(_KEY)), notes)
