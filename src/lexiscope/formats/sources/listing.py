"""From what a user names (files, folders, globs, archives, `-`) to streams of bytes."""

import glob
import os
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from lexiscope.errors import InputError
from lexiscope.formats.sources.omissions import Omissions
from lexiscope.formats.sources.streams import (
    COMPRESSED,
    STDIN,
    Meter,
    decompressed,
    open_raw,
    plain_name,
    reading_errors,
    zip_errors,
)
from lexiscope.runtime.files import as_path
from lexiscope.runtime.notes import progress
from lexiscope.runtime.store import is_store

_TAR = re.compile(rf"\.(tar({COMPRESSED})?|tgz|tbz2?|txz)$", re.IGNORECASE)
_SYSTEM = re.compile(r"\..*|~\$.*|.*~|__MACOSX|__pycache__|thumbs\.db|desktop\.ini", re.IGNORECASE)
_ABOUT = re.compile(r"(?i:readme)(\.\w+)?|(LICEN[CS]E|COPYING|CITATION)(\.\w+)?|CONTENTS|cats\.txt")


@dataclass(frozen=True)
class SourceFile:
    """An open file, already decompressed. It can be read only until the next one is taken."""

    name: str
    """Its path below what the user named; this names its document."""
    label: str
    """Its whole path, for messages."""
    stream: IO[bytes]
    alone: bool
    """Whether it is all that the user named, so that a fault in it cannot be a skip."""
    report_progress: Callable[[], None]
    path: Path | None = None
    """Where it is, if it is a plain file on disk."""


class Listed(NamedTuple):
    """A file on disk, or standard input, that is yet to be opened."""

    path: str
    """Absolute, so that any machine of a cluster finds it."""
    name: str
    label: str
    alone: bool
    size: int
    modified: int

    @property
    def is_stream(self) -> bool:
        return not self.modified


def listing(
    sources: Sequence[str],
    include: Sequence[str],
    omissions: Omissions,
    not_texts: Sequence[str] = (),
) -> list[Listed]:
    """Every file that the sources name or hold, in a fixed order; but none of `not_texts`."""
    return _Walk(include, omissions).listing(sources, not_texts)


def source_files(
    files: Sequence[Listed], include: Sequence[str], omissions: Omissions
) -> Iterator[SourceFile]:
    """Each file in turn, or if it is an archive, those in it."""
    return _Walk(include, omissions).opened(files)


def _natural(name: str) -> list[str | int]:
    """A sort key by which chapter2 comes before chapter10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)] + [-1, name]


def _printable(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _is_archive(name: str) -> bool:
    return name.lower().endswith(".zip") or _TAR.search(name) is not None


class _Walk:
    def __init__(self, include: Sequence[str], omissions: Omissions) -> None:
        self._include = [pattern.casefold() for pattern in include]
        self._omissions = omissions

    def listing(self, sources: Sequence[str], not_texts: Sequence[str]) -> list[Listed]:
        others = {path.resolve() for path in map(as_path, not_texts) if os.path.isfile(path)}
        named = [path for source in sources for path in self._expand(source)]
        paths = list(dict.fromkeys(self._on_disk(named)))
        if names := {path.name for path in others}:
            paths = [p for p in paths if p.name not in names or p.resolve() not in others]
        folders = [p if p.is_dir() else p.parent for p in map(_absolute, named)]
        root = os.path.commonpath(folders) if folders else ""
        root = os.path.join(root, "")  # noqa: PTH118 (strings, as `Path` costs more than a small file)
        return [
            Listed(STDIN, "stdin", "standard input", named == [path], 0, 0)
            if (label := str(path)) == STDIN
            else Listed(
                str(path.absolute()), _below(root, path), label, named == [path], *_facts(path)
            )
            for path in paths
        ]

    def opened(self, files: Sequence[Listed]) -> Iterator[SourceFile]:
        with progress("Reading", sum(file.size for file in files) or None) as advance:
            for path, name, label, alone, size, _ in files:
                try:
                    with reading_errors(label), open_raw(path) as raw:
                        meter = Meter(raw, label, size, advance)
                        yield from self._contents(meter, name, label, alone, Path(path))
                        meter.finish()
                except InputError as error:
                    self._omissions.fail(label, error)

    def _expand(self, source: str) -> list[Path]:
        if source == STDIN:
            return [Path(STDIN)]
        path = as_path(source)
        if source and os.path.exists(path):  # noqa: PTH110 (Path's raises on a long name)
            return [path]
        if not re.search(r"[*?[]", source) or len(source) > 1000 or "\0" in source:
            hint = "; to analyse a string, use from_texts" if "\n" in source else ""
            raise InputError(f"there is no file or folder {source[:200]!r}{hint}")
        matches = glob.glob(str(path), recursive=True)  # noqa: PTH207 (it may be absolute)
        if not matches:
            raise InputError(f"no file matches {source!r}")
        return [Path(match) for match in sorted(matches, key=_natural)]

    def _on_disk(self, named: list[Path]) -> Iterator[Path]:
        seen: set[Path] = set()
        for path in named:
            if path.is_dir():
                yield from self._in_folder(path, "", seen)
            elif str(path) == STDIN or _is_archive(path.name) or self._included(path.as_posix()):
                yield path

    def _in_folder(self, folder: Path, prefix: str, seen: set[Path]) -> Iterator[Path]:
        if folder.resolve() in seen:  # a link back into what is being read
            return
        seen.add(folder.resolve())
        if is_store(folder):
            self._omissions.skip(_printable(str(folder)), "stored by Lexiscope")
            return
        with reading_errors(str(folder)), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: _natural(entry.name))
        for entry in entries:
            path, relative = folder / entry.name, prefix + entry.name
            if entry.is_dir():
                if not self._hidden(entry.name, relative):
                    yield from self._in_folder(path, f"{relative}/", seen)
            elif not entry.is_file():
                self._omissions.skip(_printable(relative), "a broken link or not a file")
            elif _is_archive(entry.name):
                if not self._hidden(entry.name, relative):
                    yield path
            elif self._wanted(relative):
                yield path

    def _included(self, name: str) -> bool:
        spellings = {name, plain_name(name)}
        return not self._include or any(
            fnmatchcase(spelling.casefold(), prefix + pattern)
            for pattern in self._include
            for spelling in spellings
            for prefix in ("", "*/")
        )

    def _hidden(self, part: str, name: str) -> bool:
        if hidden := _SYSTEM.fullmatch(part) is not None:
            self._omissions.skip(_printable(name), "hidden or made by the system", minor=True)
        return hidden

    def _wanted(self, name: str) -> bool:
        """Whether a file found in a folder or an archive is one of the texts."""
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        if not self._included(name) or any(self._hidden(part, name) for part in parts):
            return False
        if not self._include and _ABOUT.fullmatch(PurePosixPath(name).name):
            self._omissions.skip(name, "about the collection; --include reads such files")
            return False
        return True

    def _contents(
        self, meter: Meter, name: str, label: str, alone: bool, path: Path
    ) -> Iterator[SourceFile]:
        if not _is_archive(name):
            with decompressed(meter.raw, meter) as stream:
                on_disk = path if meter.size and plain_name(name) == name else None
                yield SourceFile(
                    _printable(name), _printable(label), stream, alone, meter.report, on_disk
                )
            return
        members = self._zip_members if name.lower().endswith(".zip") else self._tar_members
        for member, packed in members(meter, label):
            inside = PurePosixPath(member).as_posix()
            own_name, own_label = map(
                _printable, (inside if alone else f"{name}/{inside}", f"{label}/{inside}")
            )
            with reading_errors(own_label), packed, decompressed(packed, meter) as stream:
                yield SourceFile(own_name, own_label, stream, False, meter.report)
            meter.count_unpacked(0)  # the rest of an archive that has gone too far is not tried

    def _zip_members(self, meter: Meter, label: str) -> Iterator[tuple[str, IO[bytes]]]:
        with zip_errors(), zipfile.ZipFile(meter.raw) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: _natural(entry.filename)):
                if not entry.filename.endswith("/") and self._wanted(entry.filename):
                    try:
                        packed = archive.open(entry)
                    except RuntimeError as error:  # a password, or an unusual compression
                        raise InputError(
                            f"cannot read {label}/{entry.filename}: it has a password or an "
                            "unsupported compression; unpack the archive first"
                        ) from error
                    yield entry.filename, packed

    def _tar_members(self, meter: Meter, _label: str) -> Iterator[tuple[str, IO[bytes]]]:
        with (
            decompressed(meter.raw, meter) as stream,
            tarfile.open(fileobj=stream, mode="r|") as archive,
        ):
            for entry in archive:
                if entry.isdir() or not self._wanted(entry.name):
                    continue
                if entry.isfile() and (packed := archive.extractfile(entry)):
                    yield entry.name, packed
                else:
                    self._omissions.skip(_printable(entry.name), "a link inside an archive")


def _facts(path: Path) -> tuple[int, int]:
    """Size and time of change; 0 for a pipe, and for a file whose fault will show on opening."""
    try:
        facts = path.stat()
    except OSError:
        return 0, 0
    return (facts.st_size, facts.st_mtime_ns or 1) if stat.S_ISREG(facts.st_mode) else (0, 0)


def _below(root: str, path: Path) -> str:
    return os.path.abspath(path).removeprefix(root).replace(os.sep, "/")  # noqa: PTH100


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
