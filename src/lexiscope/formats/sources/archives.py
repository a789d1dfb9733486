"""The files in a zip or tar archive, which is never unpacked to disk."""

import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from lexiscope.errors import InputError
from lexiscope.formats.sources.streams import COMPRESSED, Meter, decompressed, zip_errors
from lexiscope.runtime.files import is_store_file

_TAR = re.compile(rf"\.(tar({COMPRESSED})?|tgz|tbz2?|txz)$", re.IGNORECASE)
_UTF8_FLAG, _UNICODE_PATH = 0x800, 0x7075

Member = tuple[str, IO[bytes] | None]
"""A name and its bytes; a link has none."""


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip") or _TAR.search(name) is not None


def members(name: str, label: str, meter: Meter, wanted: Callable[[str], bool]) -> Iterator[Member]:
    if name.lower().endswith(".zip"):
        return _zip_members(meter, label, wanted)
    return _tar_members(meter, label, wanted)


def _zip_members(meter: Meter, label: str, wanted: Callable[[str], bool]) -> Iterator[Member]:
    with zip_errors(), zipfile.ZipFile(meter.raw) as archive:
        entries = [(_name_of(entry), entry) for entry in archive.infolist()]
        for name, _ in entries:
            _refuse_store(name, label)
        for name, entry in sorted(entries, key=lambda pair: natural_order(pair[0])):
            if name.endswith("/") or not wanted(name):
                continue
            if stat.S_ISLNK(entry.external_attr >> 16):
                yield name, None
            else:
                try:
                    packed = archive.open(entry)
                except RuntimeError as error:  # a password, or an unusual compression
                    raise InputError(
                        f"cannot read {label}/{name}: it has a password or an unsupported "
                        "compression; unpack the archive first"
                    ) from error
                yield name, packed


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write names in UTF-8 without the flag that says so; WinRAR adds them in a
    field of their own (APPNOTE 4.6.9); and older Windows tools put backslashes between folders."""
    name, extra = entry.filename, entry.extra
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            raw = entry.orig_filename.encode("cp437")
            while len(extra) >= 4:
                kind, size = struct.unpack_from("<HH", extra)
                if kind == _UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
                    raw = extra[9 : 4 + size]
                extra = extra[4 + size :]
            name = raw.decode()
    return name.replace("\\", "/")


def _tar_members(meter: Meter, label: str, wanted: Callable[[str], bool]) -> Iterator[Member]:
    with (
        decompressed(meter.raw, meter) as stream,
        tarfile.open(fileobj=stream, mode="r|") as archive,
    ):
        for entry in archive:
            _refuse_store(entry.name, label)
            if not entry.isdir() and wanted(entry.name):
                yield entry.name, archive.extractfile(entry) if entry.isfile() else None


def _refuse_store(name: str, label: str) -> None:
    if is_store_file(PurePosixPath(name).name):
        raise InputError(
            f"cannot read {label}: it holds a corpus or model that Lexiscope stored; unpack it, "
            "and give the folder"
        )


def natural_order(name: str) -> list[str | int]:
    """A sort key by which chapter2 comes before chapter10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)] + [-1, name]
