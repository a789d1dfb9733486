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
from lexiscope.formats.tables.grids import Grid, as_table, header_row, noting, tell_title
from lexiscope.formats.tables.reading import read_sheets
from lexiscope.formats.tables.sheets import sheets_named
from lexiscope.runtime.notes import counted, listed, log

_KEY, _WRITTEN = "\0key", "\0written"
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
    notes = [note] if unmatched else []
    return _with(corpus, typed(fields, notes), notes)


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


def _side_table(cells: Grid | pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    """It has no header if its first row is a document's too."""
    if not isinstance(cells, Grid):
        return cells
    if not cells.rows:
        return as_table(cells)
    keys, top = _keys(names, 3).implode(), header_row(cells.rows)
    rows = enumerate(cells.rows[: top + 1])
    first = next((k for k, row in rows if _keys(pl.Series(row), 3).is_in(keys).any()), None)
    if first is None or len(cells.rows[first]) < len(cells.rows[top]):
        return as_table(cells)
    tell_title(cells, first)
    table = as_table(cells, header=False, top=first)
    table = table.rename({table.columns[-1]: "category"} if table.width == 2 else {})
    cells.tell(f"Found no header in {{}}, so its columns are {listed(table.columns, 3)}")
    return table


def _matched_sheets(
    corpus: Corpus, metadata: Any, label: str, notes: list[str]
) -> tuple[pl.DataFrame, pl.Series]:
    """The rows of each sheet that names documents, with their keys; and the documents' keys."""
    names, left_out = _paths(corpus.documents), []
    parts: dict[str | None, pl.DataFrame] = {}
    ours: pl.Series | None = None
    sheets = read_sheets(metadata, noting(label, notes))
    for cells in sheets:
        sheet, guesses = cells.sheet if isinstance(cells, Grid) else None, list[str]()
        if isinstance(cells, Grid):
            cells = cells._replace(note=noting(label, guesses))
        table = _side_table(cells, names)
        if (match := _best_match(corpus.documents, table)) is None:
            left_out.append(sheet)
            continue
        column, theirs, keys = match
        if ours is None:
            ours = keys
        elif not ours.equals(keys):  # this sheet writes the names in another way
            pairs = pl.DataFrame({"old": keys, "new": ours}).unique("old")
            theirs = theirs.replace(pairs["old"], pairs["new"])
        fields = table.drop(column, "document", strict=False)
        seen = [name for part in parts.values() for name in part.columns]
        fields = fields.rename({name: _spelt_as(name, seen, fields) for name in fields.columns})
        written = table[column].cast(pl.String).alias(_WRITTEN)
        parts[sheet] = fields.with_columns(theirs.alias(_KEY), written)
        notes += guesses
    if ours is None:
        raise InputError(
            f"no column of {label} has the documents' names, such as "
            f"{listed(names.head(2).to_list())}; "
            "where two files have one name, give their folders too"
        )
    if left_out:
        notes.append(f"Left out the {sheets_named(left_out)}, with no document's name, of {label}")
    rows = pl.concat(parts.values(), how="diagonal")
    # Sheets that divide the documents among them are groups. Others only add columns.
    if len(parts) > 1 and "sheet" not in rows and rows[_KEY].drop_nulls().is_unique().all():
        titles = [title for title, part in parts.items() for _ in range(part.height)]
        rows = rows.with_columns(sheet=pl.Series(titles))
    return rows, ours


def _spelt_as(name: str, known: list[str], table: pl.DataFrame) -> str:
    other = column_named(name, list(set(known)))
    return other if other and other not in table and column_named(other, table.columns) else name


def with_table(corpus: Corpus, metadata: Any) -> Corpus:
    """Add the fields of a table that has a row for each document, and a column of their names."""
    label = os.fspath(metadata) if isinstance(metadata, str | os.PathLike) else "the metadata"
    notes: list[str] = []
    table, ours = _matched_sheets(corpus, metadata, label, notes)
    has_document = table[_KEY].is_in(ours.implode()).fill_null(False)
    rows = table.filter(has_document).drop(_WRITTEN)
    if rows[_KEY].is_duplicated().any():
        groups, values = rows.group_by(_KEY, maintain_order=True), pl.all().drop_nulls()
        for key, *counts in groups.agg(values.n_unique()).iter_rows():
            if max(counts, default=0) > 1:
                raise InputError(f"{label} has rows that disagree for {key}; keep one of them")
        rows = groups.agg(values.first())
    joined = ours.to_frame(_KEY).join(rows, on=_KEY, how="left", maintain_order="left")
    has_row = ours.is_in(rows[_KEY].implode()).fill_null(False)
    if bare := corpus.documents["document"].filter(~has_row).to_list():
        notes.append(f"{label} has no row for {counted(len(bare), 'document')}: {listed(bare)}")
    if idle := table[_WRITTEN].filter(~has_document).fill_null("(empty)").to_list():
        notes.append(f"No document matches {counted(len(idle), 'row')} of {label}: {listed(idle)}")
    return _with(corpus, typed(joined.drop(_KEY), notes), notes)
