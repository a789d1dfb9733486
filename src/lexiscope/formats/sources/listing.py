"""From what a user names (files, folders, globs, archives, `-`) to streams of bytes."""

import glob
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

from lexiscope.errors import InputError
from lexiscope.formats.sources.archives import is_archive, members, natural_order
from lexiscope.formats.sources.omissions import Omissions
from lexiscope.formats.sources.streams import (
    STDIN,
    Meter,
    decompressed,
    open_raw,
    plain_name,
    reading_errors,
)
from lexiscope.runtime.files import as_path, is_store_file
from lexiscope.runtime.notes import progress
from lexiscope.runtime.provenance import identity, known_outputs, note_input, source_keys
from lexiscope.runtime.store import is_store

_SYSTEM = re.compile(r"\..*|~\$.*|.*~|__MACOSX|__pycache__|thumbs\.db|desktop\.ini", re.IGNORECASE)
_ABOUT = re.compile(r"(?i:readme)(\.\w+)?|(LICEN[CS]E|COPYING|CITATION)(\.\w+)?|CONTENTS|cats\.txt")
_OURS = "written by Lexiscope; such a file is read when it is named alone"

type _Facts = os.stat_result | None
"""None for a pipe, and for a file whose fault will show on opening."""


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


def _printable(name: str) -> str:
    return os.fsencode(name).decode("utf-8", "backslashreplace")


class _Walk:
    def __init__(self, include: Sequence[str], omissions: Omissions) -> None:
        self._include = [pattern.casefold() for pattern in include]
        self._omissions = omissions

    def listing(self, sources: Sequence[str], not_texts: Sequence[str]) -> list[Listed]:
        others = {path.resolve() for path in map(as_path, not_texts) if os.path.isfile(path)}
        names = {path.name for path in others}
        expanded = [self._expand(source) for source in sources]
        named, seen = [path for paths in expanded for path in paths], set[Path]()
        files = {
            path: _facts(path)
            for source, paths in zip(sources, expanded, strict=True)
            for path in self._on_disk(paths, seen, is_glob=paths != [as_path(source)])
            if path.name not in names or path.resolve() not in others
        }
        if len(files) > 1:
            files = self._not_ours(self._distinct(files))
        root = _common_folder([p if p.is_dir() else p.parent for p in map(_absolute, named)])
        return [_listed(path, facts, root, named == [path]) for path, facts in files.items()]

    def _not_ours(self, files: dict[Path, _Facts]) -> dict[Path, _Facts]:
        """Less our results, and the texts that we made from others among these files. If there is
        nothing but results, they are what the user wants to read."""
        outputs = known_outputs()
        ours = {
            path: output
            for path, facts in files.items()
            if facts and (output := outputs.get(identity(facts)))
        }
        if not ours:
            return files
        keys = {
            path: source_keys(str(path), facts.st_size) for path, facts in files.items() if facts
        }
        holders = Counter(key for pair in keys.values() for key in pair)
        left_out = set()
        for path, output in ours.items():
            holders.subtract(keys[path])  # a copy may have the name and the size of its source
            if any(holders[key] for key in output.sources):
                left_out.add(path)
            holders.update(keys[path])
        results = {path for path, output in ours.items() if not output.is_text}
        if len(left_out | results) < len(files):
            left_out |= results
        for path in filter(left_out.__contains__, ours):
            self._omissions.skip(_printable(path.name), _OURS)
        return {path: facts for path, facts in files.items() if path not in left_out}

    def _distinct(self, files: dict[Path, _Facts]) -> dict[Path, _Facts]:
        """Each file once, however many links or spellings of its path lead to it."""
        seen, kept = set[tuple[int, int]](), {}
        for path, facts in files.items():
            if facts and facts.st_ino and (facts.st_dev, facts.st_ino) in seen:
                self._omissions.skip(_printable(str(path)), "another name of a file that was read")
                continue
            kept[path] = facts
            if facts:
                seen.add((facts.st_dev, facts.st_ino))
        return kept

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
        return [Path(match) for match in sorted(matches, key=natural_order)]

    def _on_disk(self, named: list[Path], seen: set[Path], *, is_glob: bool) -> Iterator[Path]:
        for path in named:
            if path.is_dir():
                yield from self._in_folder(path, "", seen)
            elif is_glob and is_store_file(path.name):
                self._omissions.skip(_printable(str(path.parent)), "stored by Lexiscope")
            elif str(path) == STDIN or is_archive(path.name) or self._included(path.as_posix()):
                yield path

    def _in_folder(self, folder: Path, prefix: str, seen: set[Path]) -> Iterator[Path]:
        if folder.resolve() in seen:  # a link back into what is being read
            return
        seen.add(folder.resolve())
        if is_store(folder):
            self._omissions.skip(_printable(str(folder)), "stored by Lexiscope")
            return
        with reading_errors(str(folder)), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: natural_order(entry.name))
        for entry in entries:
            path, relative = folder / entry.name, prefix + entry.name
            if entry.is_dir():
                if not self._hidden(entry.name, relative):
                    yield from self._in_folder(path, f"{relative}/", seen)
            elif not entry.is_file():
                self._omissions.skip(_printable(relative), "a broken link or not a file")
            elif is_archive(entry.name):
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
        if not is_archive(name):
            with decompressed(meter.raw, meter) as stream:
                on_disk = path if meter.size and plain_name(name) == name else None
                yield SourceFile(
                    _printable(name), _printable(label), stream, alone, meter.report, on_disk
                )
            return
        for member, packed in members(name, label, meter, self._wanted):
            if packed is None:
                self._omissions.skip(_printable(member), "a link inside an archive")
                continue
            inside = PurePosixPath(member).as_posix()
            member_name, member_label = map(
                _printable, (inside if alone else f"{name}/{inside}", f"{label}/{inside}")
            )
            with reading_errors(member_label), packed, decompressed(packed, meter) as stream:
                yield SourceFile(member_name, member_label, stream, False, meter.report)
            meter.count_unpacked(0)  # the rest of an archive that has gone too far is not tried


def _facts(path: Path) -> _Facts:
    try:
        facts = None if str(path) == STDIN else path.stat()
    except OSError:
        return None
    return facts if facts and stat.S_ISREG(facts.st_mode) else None


def _listed(path: Path, facts: _Facts, root: str, alone: bool) -> Listed:
    if (label := str(path)) == STDIN:
        return Listed(STDIN, "stdin", "standard input", alone, 0, 0)
    place, name = str(path.absolute()), _name_below(root, label)
    if facts is None:
        return Listed(place, name, label, alone, 0, 0)
    note_input(facts, place, is_text=True)  # now, as another process may open it
    return Listed(place, name, label, alone, facts.st_size, facts.st_mtime_ns or 1)


def _common_folder(folders: Sequence[PurePath]) -> str:
    """With a separator at its end. Folders on two drives have none."""
    try:
        # Strings from here on, as a `Path` costs more than a small file.
        return os.path.join(os.path.commonpath(folders), "")  # noqa: PTH118
    except ValueError:
        return ""


def _name_below(root: str, path: str) -> str:
    # The root is cut off by its length, since Windows may spell it in another case.
    return os.path.abspath(path)[len(root) :].replace(os.sep, "/")  # noqa: PTH100


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
