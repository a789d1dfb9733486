"""Pairs from `source ||| target` lines, two files, TMX or a table."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.options import TABLES, format_by_ending
from lexiscope.formats.parallel import TRANSLATION
from lexiscope.formats.parallel.columns import SOURCES, two_columns
from lexiscope.formats.reading import is_stored, read
from lexiscope.formats.sources.decoding import check_encoding
from lexiscope.formats.sources.opened import Document, Opened, Rows
from lexiscope.formats.sources.streams import STDIN, plain_name
from lexiscope.formats.tables.delimited import csv_grid
from lexiscope.formats.tables.grids import Grid
from lexiscope.formats.tables.reading import file_and_sheet, is_frame, read_cells
from lexiscope.formats.word_lists import text_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted

type Pairs = Any
"""A file; a tuple of two files; a table; a parallel `Corpus`; or a list of (source, target)."""

SEPARATOR = "|||"
_LINKS = r"^\s*(\d+[-p?]\d+\s*)*$"


class ParallelText(NamedTuple):
    pairs: pl.DataFrame
    languages: Sequence[str] = ()
    """If the files name them."""


def read_pairs(
    pairs: Pairs, *, languages: str | Sequence[str] = (), encoding: str | None = None
) -> pl.DataFrame:
    """Parallel text as a table of `source` and `target`, with a row for every line or unit.

    Args:
        pairs: A file of `source ||| target` lines, of tab-separated lines, or of three lines to a
            pair (source, target, links); TMX; a table or its file; a tuple of two files with a
            line for each pair; a parallel corpus; or a list of (source, target).
        languages: The source's and the target's, such as `en,fr`, in a TMX file or as the columns
            of a table.
        encoding: The files' encoding, if it should not be detected.
    """
    return parallel_text(pairs, languages, encoding).pairs


def parallel_text(
    pairs: Pairs, languages: str | Sequence[str] = (), encoding: str | None = None
) -> ParallelText:
    check_encoding(encoding)
    languages = two_languages(languages)
    paths = [pairs] if _is_path(pairs) else pairs
    if isinstance(pairs, Corpus):
        table = pl.DataFrame({"source": pairs.texts(), "target": translations_of(pairs)})
    elif is_frame(pairs):
        table = two_columns(read_cells(pairs), languages, "the table")
    elif isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        if len(paths) > 2:
            raise ParameterError("give one file of pairs, or two files with a line for each pair")
        if len(paths) == 2:
            table = _two_files(paths[0], paths[1], encoding)
            return ParallelText(_tidy(table), languages or endings(*paths))
        table = _one_file(paths[0], languages, encoding)
    else:
        table = _from_python(pairs)
    named = () if table.columns[0].lower() in SOURCES else table.columns
    return ParallelText(_tidy(table), languages or named)


def two_languages(languages: str | Sequence[str]) -> Sequence[str]:
    if isinstance(languages, str):
        languages = [name.strip() for name in languages.split(",") if name.strip()]
    if languages and (len(languages) != 2 or languages[0].lower() == languages[1].lower()):
        raise ParameterError("languages must be two, the source's and the target's, as in en,fr")
    return languages


def endings(*paths: PathLike) -> Sequence[str]:
    """The languages that two files are named for, as in `book.de` and `book.fr.txt`."""
    stems = (re.sub(r"\.\w{3,4}$", "", plain_name(os.fspath(path))) for path in paths)
    found = [re.search(r"(?:^|[._/-])([a-z]{2})$", stem) for stem in stems]
    names = [each[1] for each in found if each]
    return names if len(set(names)) == 2 else ()


def translations_of(corpus: Corpus) -> pl.Series:
    if TRANSLATION not in corpus.documents:
        raise InputError(
            "this is not a parallel corpus: read TMX, `source ||| target` lines, or a table with "
            f"a column `{TRANSLATION}`; `align sentences` makes those of two texts"
        )
    return corpus.documents[TRANSLATION].cast(pl.String).fill_null("")


def lines_of(text: str) -> pl.Series:
    """Only LF ends a line if the text has any: a stray CR or U+2028 would shift all later pairs."""
    lines = text.split("\n" if "\n" in text else "\r")
    return pl.Series(lines if lines[-1] else lines[:-1], dtype=pl.String).str.strip_chars(" \r")


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _tidy(table: pl.DataFrame) -> pl.DataFrame:
    sides = pl.all().cast(pl.String).fill_null("").str.replace_all(r"[\t\r\n\x00]+", " ")
    table = table.select(sides.str.strip_chars(" "))
    return pl.DataFrame({"source": table[:, 0], "target": table[:, 1]})


def _from_python(pairs: Any) -> pl.DataFrame:
    try:
        rows = [
            [side if isinstance(side, str) else " ".join(side) for side in pair] for pair in pairs
        ]
        return pl.DataFrame(
            {"source": [source for source, _ in rows], "target": [target for _, target in rows]},
            schema={"source": pl.String, "target": pl.String},
        )
    except (TypeError, ValueError) as error:
        raise ParameterError(
            "pairs must be a file, two files, a table, or a list of (source, target)"
        ) from error


def _two_files(source: PathLike, target: PathLike, encoding: str | None) -> pl.DataFrame:
    sides = [lines_of(text_of(path, encoding)) for path in (source, target)]
    shorter = min(side.len() for side in sides)
    if any((side.slice(shorter).str.strip_chars() != "").any() for side in sides):
        raise InputError(
            f"{source} has {counted(sides[0].len(), 'line')} and {target} has "
            f"{sides[1].len():,}, so they do not match line for line; `align sentences` pairs them"
        )
    return pl.DataFrame({"source": sides[0].head(shorter), "target": sides[1].head(shorter)})


def _one_file(path: PathLike, languages: Sequence[str], encoding: str | None) -> pl.DataFrame:
    label = "standard input" if path == STDIN else os.fspath(path)
    if is_stored(os.fspath(path)):
        return read_pairs(read(path))
    kind = format_by_ending(plain_name(file_and_sheet(label)[0]))
    if kind in TABLES and kind not in ("csv", "tsv"):
        return two_columns(read_cells(path), languages, label)
    text = text_of(path, encoding)
    if not text.strip():
        raise InputError(f"{label} is empty")
    if kind == "tmx" or re.match(r"\s*(<[?!][^>]*>\s*)*<tmx", text):
        from lexiscope.formats.parallel.tmx import read_units

        return read_units(text.encode(), label, languages)
    lines = lines_of(text)
    if kind == "csv" or (kind == "tsv" and ("\t" in text or SEPARATOR not in text)):
        grid = csv_grid(text, label, may_have_guards=True)
    elif lines.str.contains("\t").sum() > lines.str.contains(SEPARATOR, literal=True).sum():
        width = max(line.count("\t") for line in lines) + 1
        rows = [[*line.split("\t"), *[""] * width][:width] for line in lines]
        grid = Grid(label, rows, list(range(1, len(rows) + 1)))
    else:
        return pairs_in_lines(lines, label)
    return two_columns(grid, languages, label)


def pairs_in_lines(lines: pl.Series, label: str) -> pl.DataFrame:
    """A blank line is a pair with two empty sides. Links that a file has are not read."""
    separators, is_blank = lines.str.count_matches(SEPARATOR, literal=True), lines == ""
    if not separators.sum():
        kept = lines.head(int((~is_blank).arg_true().to_numpy().max(initial=0)) + 1)
        thirds = kept.gather_every(3, 2)
        if kept.len() % 3 != 1 and (thirds != "").any() and thirds.str.contains(_LINKS).all():
            return pl.DataFrame({"source": kept.gather_every(3), "target": kept[1::3]})
        raise InputError(
            f"{label} has no `source {SEPARATOR} target` lines and is not TMX; "
            "if it has one language, name the other's file too"
        )
    fields = lines.str.splitn(SEPARATOR, 3).struct.rename_fields(["source", "target", "rest"])
    table = fields.struct.unnest()
    is_bare = (separators == 0) & (lines.str.strip_chars() != "")
    for wrong, cause in (
        (is_bare, f"it has no {SEPARATOR} between source and target"),
        (
            ~table["rest"].fill_null("").str.contains(_LINKS),
            f"it has {SEPARATOR} more than once; such text needs two files, a table or TMX",
        ),
    ):
        if wrong.any():
            raise InputError(f"{label}, line {wrong.arg_true()[0] + 1:,}: {cause}")
    return table.drop("rest")


def is_running_text(texts: pl.Series) -> bool:
    """False if punctuation mostly stands apart, as it does once a text is tokenised."""
    sample = texts.gather_every(texts.len() // 2000 + 1)
    clinging = sample.str.count_matches(r"\w[.,;:!?](\s|$)|\w[。，、]").sum()
    return bool(clinging >= sample.str.count_matches(r"\s[.,;:!?。，、](\s|$)").sum())


def _documents(file: Opened, pairs: pl.DataFrame) -> Iterator[Rows | Document]:
    """Text that is in tokens already keeps them."""
    if file.options.tokenizer or file.options.token_pattern or any(map(is_running_text, pairs)):
        yield Rows(pairs["source"], pairs["target"].to_frame(TRANSLATION))
        return
    from lexiscope.formats.blocks.tokens import TOKENS

    for number, (source, target) in enumerate(pairs.iter_rows(), 1):
        facts = {"document": f"{file.name}#{number}", TRANSLATION: target or " "}
        yield Document([source.encode()], TOKENS, facts | {"file": not file.alone and file.name})


def read_parallel(file: Opened) -> Iterator[Rows | Document]:
    return _documents(file, _tidy(pairs_in_lines(lines_of(file.utf8().decode()), file.label)))


def read_tmx(file: Opened) -> Iterator[Rows | Document]:
    from lexiscope.formats.parallel.tmx import read_units

    return _documents(file, _tidy(read_units(file.utf8(), file.label, note=file.note)))


def ending_of(path: PathLike) -> str:
    return PurePath(plain_name(os.fspath(path))).suffix.lower().removeprefix(".")
