"""Files to a corpus: each is decoded, trimmed and cut into pieces as it streams past."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.decoding import NotText, check_encoding, decode
from lexiscope.formats.format import batches, build
from lexiscope.formats.gutenberg import without_boilerplate
from lexiscope.formats.omissions import Omissions
from lexiscope.formats.options import ReadOptions
from lexiscope.formats.pieces import Piece, cut, split_at
from lexiscope.formats.sources import STDIN, SourceFile, reading_errors, source_files
from lexiscope.runtime.notes import listed

_OUR_REPORT = b'<meta name="generator" content="Lexiscope'
_BOILERPLATE_NOTE = (
    "Left out Project Gutenberg's header and licence in {} (--keep-boilerplate keeps them)"
)


def read_files(sources: Sequence[str], options: ReadOptions) -> Corpus:
    reader = _FileReader(options)
    builder = build(batches(reader.pieces(sources)), reader.text_format)
    settings = {"source": list(sources), **options.settings()}
    notes = reader.omissions.notes()
    corpus = builder.finish(reader.documents(), settings, notes, compose=reader.text_format.compose)
    if corpus.n_tokens == 0:
        named = listed(["standard input" if source == STDIN else source for source in sources])
        matching = f" in files named {' or '.join(options.include)}" if options.include else ""
        raise InputError(". ".join([f"found no text in {named}{matching}", *notes]))
    reader.omissions.tell()
    return corpus


def _line_pattern(split: str) -> re.Pattern[str]:
    try:
        return re.compile(split)
    except re.error as error:
        raise ParameterError(f"the split pattern {split!r} is not valid: {error}") from error


class _FileReader:
    """Yields pieces, and keeps a row for each document that they open."""

    def __init__(self, options: ReadOptions) -> None:
        check_encoding(options.encoding)
        self.options = options
        self.split = None if options.split is None else _line_pattern(options.split)
        self.text_format = options.text_format()
        self.omissions = Omissions()
        self._rows: list[dict[str, Any]] = []

    def documents(self) -> pl.DataFrame:
        columns = ["document", *(["file", "heading"] if self.split else []), "encoding"]
        table = pl.DataFrame(self._rows, schema=dict.fromkeys(columns, pl.String))
        # An archive can hold one name twice.
        name, copy = pl.col("document"), pl.int_range(1, pl.len() + 1).over("document")
        numbered = pl.when(copy > 1).then(pl.format("{} ({})", name, copy)).otherwise(name)
        return table.with_columns(document=numbered)

    def pieces(self, sources: Sequence[str]) -> Iterator[Piece]:
        for file in source_files(sources, self.options.include, self.omissions):
            try:
                with reading_errors(file.label):
                    for piece in self._pieces_of(file):
                        file.report_progress()
                        yield piece
            except NotText as error:
                if file.alone:
                    raise
                self.omissions.skip(file.name, error.reason)

    def _pieces_of(self, file: SourceFile) -> Iterator[Piece]:
        encoding, chunks = decode(file.stream, file.label, self.options.encoding)
        start = next(chunks)
        if _OUR_REPORT in start[:500]:
            raise NotText(file.label, "a report by Lexiscope")
        if reason := self.text_format.objection(start):
            raise NotText(file.label, reason)
        chunks = chain([start], chunks)
        if self.options.input_format in (None, "text") and not self.options.keep_boilerplate:
            chunks = without_boilerplate(
                chunks, lambda: self.omissions.note(file.name, _BOILERPLATE_NOTE)
            )
        pieces = cut(chunks, self.text_format.find_cut, file.label)
        if self.split is None:
            self._rows.append({"document": file.name, "encoding": encoding})
            yield from pieces
            return
        number, matched = 0, False
        for piece, heading in split_at(pieces, self.split):
            if piece.opens_document:
                number += 1
                matched |= heading is not None
                row = {"file": file.name, "heading": heading, "encoding": encoding}
                self._rows.append({"document": f"{file.name}#{number}", **row})
            yield piece
        if not matched:
            self.omissions.note(file.name, "No line matches the split pattern in {}")
