"""Opening one file as bytes: decompressed, within limits, and with errors that name it."""

import io
import os
import re
import signal
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from lzma import LZMAError
from typing import IO, Any

from xopen import xopen

from lexiscope.errors import InputError
from lexiscope.runtime.files import PathLike, as_path
from lexiscope.runtime.provenance import being_read

STDIN = "-"
COMPRESSED = r"\.(gz|bz2|xz|zst)"
FREE_BYTES, MOST_EXPANSION = 256 << 20, 200
"""A file may unpack to this size, or to this many times its own. Real text stays below 50."""


def plain_name(name: str) -> str:
    """A file name without the ending of its compression."""
    return re.sub(f"{COMPRESSED}$", "", name, flags=re.IGNORECASE)


@contextmanager
def reading_errors(label: str) -> Iterator[None]:
    """Turn the errors of the system and of decompressors into one that names the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot read {label}: {error.strerror}") from error
        damage = (OSError, EOFError, LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile)
        if isinstance(error, damage) or type(error).__name__ in ("IsalError", "ZstdError", "error"):
            raise InputError(
                f"cannot read {label}: it is damaged or cut short ({error})"
            ) from error
        raise


@contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """One file, or standard input, decompressed if need be."""
    with (
        reading_errors(label := "standard input" if path == STDIN else str(path)),
        open_raw(path) as raw,
        decompressed(raw, Meter(raw, label, 0, lambda _: None)) as stream,
    ):
        yield stream


def open_raw(path: PathLike) -> AbstractContextManager[Any]:
    """Every file of a user's is opened here, which keeps it from being overwritten."""
    if path != STDIN:
        file = as_path(path).open("rb")
        return _as_input(file, os.path.abspath(file.name))  # noqa: PTH100 (quicker than a `Path`)
    if hasattr(signal, "siginterrupt"):  # Polars's handler would resume the wait after Ctrl-C
        signal.siginterrupt(signal.SIGINT, True)
    return _as_input(nullcontext(sys.stdin.buffer), None)


@contextmanager
def _as_input(opened: AbstractContextManager[IO[bytes]], path: str | None) -> Iterator[IO[bytes]]:
    with opened as file, ExitStack() as stack:
        with suppress(io.UnsupportedOperation):  # a stream in memory
            stack.enter_context(being_read(os.fstat(file.fileno()), path))
        yield file


def _check_expansion(label: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"cannot read {label}: it unpacks to over {MOST_EXPANSION} times its size, as no real "
            "text does; if it is one, unpack it first"
        )


@contextmanager
def zip_errors() -> Iterator[None]:
    """Beside its own error, `zipfile` raises these at a damaged name, version or offset."""
    try:
        yield
    except (ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile(error) from error


def checked_package(data: bytes, label: str) -> bytes:
    """A zip file such as a DOCX, if it is one and does not expand absurdly."""
    with reading_errors(label), zip_errors(), zipfile.ZipFile(io.BytesIO(data)) as package:
        _check_expansion(label, len(data), sum(entry.file_size for entry in package.infolist()))
    return data


class _Counted(io.RawIOBase):
    """A stream that tells how much is read. It has no name, so xopen goes by its contents."""

    def __init__(self, stream: Any, on_read: Callable[[int], None]) -> None:
        self._stream, self._on_read = stream, on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._on_read(size := self._stream.readinto(buffer))
        return size


class Meter:
    """How far one file on disk has been read, and how much has come out of it."""

    def __init__(
        self, raw: IO[bytes], label: str, size: int, advance: Callable[[float], None]
    ) -> None:
        self.raw, self.size, self._label, self._advance = raw, size, label, advance
        self._done = self._packed = self._unpacked = 0

    def count_packed(self, size: int) -> None:
        self._packed += size

    def count_unpacked(self, size: int) -> None:
        self._unpacked += size
        _check_expansion(self._label, self.size or self._packed, self._unpacked)

    def report(self) -> None:
        self._reach(self.raw.tell() if self.size else 0)

    def finish(self) -> None:
        self._reach(self.size)

    def _reach(self, position: int) -> None:
        self._advance(max(position - self._done, 0))
        self._done = max(position, self._done)


@contextmanager
def decompressed(raw: IO[bytes], meter: Meter) -> Iterator[IO[bytes]]:
    with xopen(io.BufferedReader(_Counted(raw, meter.count_packed)), "rb", threads=0) as stream:
        yield io.BufferedReader(_Counted(stream, meter.count_unpacked))
