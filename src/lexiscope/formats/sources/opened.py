"""A file as the reader of a format gets it, and the two things that a reader can give."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any, NamedTuple

import polars as pl

from lexiscope.formats.blocks.building import TextFormat
from lexiscope.formats.options import ReadOptions
from lexiscope.formats.sources.decoding import decode
from lexiscope.formats.sources.listing import SourceFile
from lexiscope.formats.sources.omissions import Omissions

_WORD_BEYOND_ASCII = re.compile(r"\b[A-Za-z]{0,20}+[^\0-\x7f]\w{0,10}|[^\0-\x7f]")


class Document(NamedTuple):
    chunks: Iterable[bytes]
    """Its text, in UTF-8."""
    text_format: TextFormat | None = None
    """None for running text, which is cut as the options say."""
    facts: Mapping[str, Any] = {}
    speeches: Sequence[tuple[str, str]] = ()
    """In place of `chunks`, for a play: each speaker and text."""


class Rows(NamedTuple):
    """Some rows of a table of documents."""

    texts: pl.Series
    facts: pl.DataFrame


class Opened:
    def __init__(self, file: SourceFile, options: ReadOptions, omissions: Omissions) -> None:
        self.label, self.name, self.alone, self.path = file.label, file.name, file.alone, file.path
        self.options = options
        self.stream: IO[bytes] = file.stream
        self.encoding: str | None = None
        self._omissions = omissions
        self._decoded: tuple[bytes, Iterator[bytes]] | None = None

    def start(self) -> bytes:
        """The first 64 KB or so of the text, in UTF-8."""
        if self._decoded is None:
            named = self.options.encoding
            on_damage = self._note_damage if self.options.on_error == "skip" else None
            self.encoding, chunks = decode(self.stream, self.label, named, on_damage)
            self._decoded = next(chunks), chunks
            if not named and not self.encoding.startswith("utf"):
                self._note_guess(self._decoded[0])
        return self._decoded[0]

    def _note_guess(self, text: bytes) -> None:
        """With a word by which the user can judge the guess."""
        found = _WORD_BEYOND_ASCII.search(text.decode())
        message = f"Read {{}} as {self.encoding} (--encoding names another)"
        self._omissions.note(self.name + (f" ({found[0]})" if found else ""), message, minor=True)

    def _note_damage(self, place: str) -> None:
        self._omissions.note(f"{self.name} ({place})", "Read bytes that are not UTF-8 as � in {}")

    def first_lines(self) -> list[str]:
        """The whole lines of `start`."""
        lines = self.start().splitlines()
        return [
            line.decode(errors="ignore")
            for line in lines[: -1 if len(self.start()) > 30_000 else None]
        ]

    def chunks(self) -> Iterator[bytes]:
        start = self.start()
        return chain([start], self._decoded[1] if self._decoded else ())

    def utf8(self) -> bytes:
        return b"".join(self.chunks())

    def note(self, message: str, *, minor: bool = False) -> None:
        """Tell of something that was left out or guessed; `{}` stands for the number of files."""
        self._omissions.note(self.name, message, minor=minor)
