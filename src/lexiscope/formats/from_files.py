"""Files to a corpus: each is read by its format, trimmed and cut into pieces as it streams past."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import distinct_names
from lexiscope.corpus.views import compact, view
from lexiscope.errors import InputError, ParameterError
from lexiscope.formats.blocks.building import Batch, TextFormat, batches, build
from lexiscope.formats.blocks.pieces import Piece, cut, split_at
from lexiscope.formats.from_strings import string_batches
from lexiscope.formats.options import INPUT_FORMATS, ReadOptions
from lexiscope.formats.sources.decoding import NotText, check_encoding
from lexiscope.formats.sources.gutenberg import without_boilerplate
from lexiscope.formats.sources.listing import Listed, listing, source_files
from lexiscope.formats.sources.omissions import Omissions
from lexiscope.formats.sources.opened import Document, Opened, Rows
from lexiscope.formats.sources.recognition import format_of
from lexiscope.formats.sources.streams import STDIN, reading_errors
from lexiscope.formats.sources.terminal_codes import without_escapes, without_terminal_codes
from lexiscope.formats.tables.field_types import typed
from lexiscope.runtime.notes import listed
from lexiscope.text.expressions import Expression

_BOILERPLATE_NOTE = (
    "Left out Project Gutenberg's header and licence in {} (--keep-boilerplate keeps them)"
)
_CODES_NOTE = "Left out a terminal's codes for colour and emphasis in {}"
_LABEL = "\0label"
"""The column that ties a row to its file, until the files that failed have been taken out."""

_Item = tuple[TextFormat, Piece] | Batch


class Part(NamedTuple):
    """Some files as they were read, before anything that depends on all the files is done."""

    corpus: Corpus
    omissions: Omissions
    formats: set[str]


PartReader = Callable[[ReadOptions, list[Listed]], Part]


def read_part(options: ReadOptions, files: list[Listed]) -> Part:
    reader = _FileReader(options)
    builder = build(batches(reader.items(files)), reader.omissions.fail)
    return Part(builder.finish(reader.documents(), {}), reader.omissions, reader.formats)


def read_files(
    sources: Sequence[str],
    options: ReadOptions,
    not_texts: Sequence[str],
    reader: PartReader | None,
) -> Corpus:
    omissions = Omissions(stop=options.on_error == "stop")
    part = (reader or read_part)(options, listing(sources, options.include, omissions, not_texts))
    settings = {"source": list(sources), **options.settings(part.formats)}
    corpus = replace(part.corpus, settings=settings)
    omissions.take_in(part.omissions.as_json())
    if omissions.failures:
        whole = ~corpus.documents[_LABEL].is_in(list(omissions.failures)).to_numpy()
        corpus = compact(view(corpus, np.flatnonzero(whole)))
    if corpus.n_tokens == 0:
        if len(omissions.failures) == 1:
            raise next(iter(omissions.failures.values()))
        named = listed(["standard input" if source == STDIN else source for source in sources])
        matching = f" in files named {' or '.join(options.include)}" if options.include else ""
        raise InputError(". ".join([f"found no text in {named}{matching}", *omissions.notes()]))
    omissions.tell()
    documents = typed(distinct_names(corpus.documents.drop(_LABEL)))
    return replace(corpus, documents=documents, notes=omissions.notes())


class _FileReader:
    """Yields pieces, and keeps a row for each document that they open."""

    def __init__(self, options: ReadOptions) -> None:
        check_encoding(options.encoding)
        self.options, self.running_text = options, options.text_format
        split = options.split
        self.split = None if split is None else Expression(split, noun="the split pattern")
        self.omissions = Omissions(stop=options.on_error == "stop")
        self.formats: set[str] = set()
        self._tables: list[pl.DataFrame] = []
        self._rows: list[dict[str, Any]] = []

    def documents(self) -> pl.DataFrame:
        self._close_rows()
        first = pl.DataFrame(schema={"document": pl.String, _LABEL: pl.String})
        return pl.concat([first, *self._tables], how="diagonal_relaxed", rechunk=True)

    def _close_rows(self) -> None:
        if self._rows:
            names = dict.fromkeys((name for row in self._rows for name in row), pl.String)
            self._tables.append(pl.DataFrame(self._rows, schema=names))
            self._rows = []

    def items(self, files: Sequence[Listed]) -> Iterator[_Item]:
        for source in source_files(files, self.options.include, self.omissions):
            file = Opened(source, self.options, self.omissions)
            try:
                with reading_errors(file.label):
                    for item in self._items_of(file):
                        source.report_progress()
                        yield item
            except NotText as error:
                if file.alone:
                    raise
                self.omissions.skip(file.name, error.reason)
            except InputError as error:
                self.omissions.fail(file.label, error)

    def _items_of(self, file: Opened) -> Iterator[_Item]:
        read = resolve_name(f"lexiscope.formats.{INPUT_FORMATS[format_of(file)].reader}")
        done = 0
        for content in read(file):
            if isinstance(content, Rows):
                yield from self._table_items(file, content, done)
                done += content.texts.len()
            else:
                yield from self._document_items(file, content)

    def _table_items(self, file: Opened, rows: Rows, done: int) -> Iterator[_Item]:
        if self.split:
            raise ParameterError(f"{file.label} has a document in each row, so it takes no --split")
        if rows.texts.has_nulls():
            file.note("Read rows without a text as empty documents in {}")
        numbers = pl.int_range(done + 1, done + rows.texts.len() + 1, eager=True).cast(pl.String)
        names = f"{file.name}#" + numbers
        if "document" in rows.facts:
            names = rows.facts["document"].fill_null(names)
        ours = {
            "file": None if file.alone else file.name,
            "encoding": file.encoding,
            _LABEL: file.label,
        }
        constants = {name: pl.lit(v) for name, v in ours.items() if v and name not in rows.facts}
        self._close_rows()
        table = names.to_frame("document").hstack(rows.facts.drop("document", strict=False))
        self._tables.append(table.with_columns(**constants))
        self.formats.add(self.running_text.name)
        texts = rows.texts.fill_null("")
        if self.running_text.name == "text":
            texts = without_escapes(texts, lambda: file.note(_CODES_NOTE, minor=True))
        yield from string_batches(texts, self.running_text, file.label)

    def _document_items(self, file: Opened, document: Document) -> Iterator[_Item]:
        text_format = document.text_format or self.running_text
        self.formats.add(text_format.name)
        facts = {name: value for name, value in document.facts.items() if value}
        row = {"document": file.name, **facts, _LABEL: file.label}
        if file.encoding:
            row["encoding"] = file.encoding
        pieces = _pieces(file, document, text_format)
        if self.split and text_format.name not in ("text", "tokens", "tagged"):
            raise ParameterError(f"{file.label} marks its own documents, so it takes no --split")
        number, matched = 0, False
        for piece, heading in (
            split_at(pieces, self.split) if self.split else ((p, None) for p in pieces)
        ):
            if piece.opens_document:
                number, matched = number + 1, matched or heading is not None
                part = {
                    "document": f"{row['document']}#{number}",
                    "file": file.name,
                    "heading": heading,
                }
                self._rows.append({**row, **part} if self.split else row)
            yield text_format, piece
        if self.split and not matched:
            file.note("No line matches the split pattern in {}")


def _pieces(file: Opened, document: Document, text_format: TextFormat) -> Iterator[Piece]:
    for number, (speaker, text) in enumerate(document.speeches):
        for piece in cut([f"\n\n{text}".encode()], text_format.find_cut, file.label):
            yield piece._replace(
                speaker=speaker, opens_document=piece.opens_document and not number
            )
    if not document.speeches:
        chunks = iter(document.chunks)
        if text_format.name == "text":
            chunks = without_terminal_codes(chunks, lambda: file.note(_CODES_NOTE, minor=True))
        if text_format.name == "text" and not file.options.keep_boilerplate:
            chunks = without_boilerplate(chunks, lambda: file.note(_BOILERPLATE_NOTE))
        yield from cut(chunks, text_format.find_cut, file.label)
