"""A stored corpus or model: a folder of arrays and tables, named by one JSON header.

Each save writes its files under new names and then replaces the header in one step, so a reader
or a crash meets the old contents or the new, never a mixture. Nothing is pickled.
"""

import io
import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiscope import __version__
from lexiscope.errors import InputError, ParameterError
from lexiscope.runtime.damage import checks_put_off
from lexiscope.runtime.drafts import drafting, remove_abandoned
from lexiscope.runtime.files import (
    STORE_HEADER,
    STORE_PART,
    PathLike,
    as_path,
    check_parent,
    check_space,
    is_store_file,
    writing_errors,
)
from lexiscope.runtime.notes import log
from lexiscope.runtime.provenance import is_input_of_command, note_input

HEADER = STORE_HEADER
UNFINISHED = ".lexiscope-unfinished"
"""The folder, inside a store, where a long build keeps what it has done."""
CHECKED_BYTES = 1 << 28
"""Checking this much takes a twentieth of the time that a command needs to start."""
_CHECKED_BY_A_COMMAND = 4
"""A command has paid for its start, so it checks all of a store up to so many times as large."""
_LOCK = ".lock"
_CHUNK = 1 << 22
_locked: ContextVar[Path | None] = ContextVar("locked", default=None)

type Part = NDArray[Any] | pl.DataFrame


@dataclass(frozen=True)
class Kind:
    """What a store holds, and the newest version of its format."""

    name: str
    version: int
    remedy: str
    """How a user gets a damaged one back."""
    checked_bytes: int = sys.maxsize
    """So much is read through for its checksums on opening, the smallest files first."""


def is_store(path: PathLike) -> bool:
    """Whether a folder is one of our stores, whole or not."""
    if not (path := as_path(path)).is_dir():
        return False
    with os.scandir(path) as entries:
        names = (entry.name for entry in entries)
        return any(name == UNFINISHED or is_store_file(name) for name in names)


def check_target(path: PathLike, kind: Kind) -> None:
    """Refuse a target that saving would fail on, or where it would destroy something else."""
    target = as_path(path)
    if not target.exists():
        check_parent(target)
    elif not target.is_dir():
        raise InputError(f"cannot write {target}: it is a file, and a {kind.name} is a folder")
    elif not is_store(target):
        if any(entry.name != _LOCK for entry in target.iterdir()):
            raise InputError(
                f"cannot write {target}: the folder has other files and is not a stored "
                f"{kind.name}; choose a new name"
            )
    else:
        try:
            held = json.loads((target / HEADER).read_bytes())["kind"]
        except OSError, ValueError, KeyError, TypeError:
            return  # a damaged store may be replaced
        if held != kind.name:
            raise InputError(f"cannot write {target}: it holds a {held}; choose a new name")


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Be a store's only writer. Its folder is made, and removed again if it stays empty."""
    from filelock import FileLock, Timeout

    if _locked.get() == target.absolute():
        yield
        return
    lock, is_new = FileLock(target / _LOCK), not target.exists()
    with writing_errors(target):
        target.mkdir(exist_ok=True)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            log.warning("Waiting for another process to finish writing %s.", target)
            lock.acquire()
    token = _locked.set(target.absolute())
    try:
        yield
    finally:
        _locked.reset(token)
        with suppress(OSError):
            (target / UNFINISHED).rmdir()
        is_empty = is_new and target.is_dir() and {e.name for e in target.iterdir()} <= {_LOCK}
        if is_empty:
            shutil.rmtree(target, ignore_errors=True)
        lock.release()
        if is_empty:
            with suppress(OSError):  # Windows removes no lock that is held
                target.rmdir()


def save(
    path: PathLike,
    kind: Kind,
    facts: Mapping[str, Any],
    parts: Mapping[str, Part],
    *,
    loses_nothing: bool = False,
) -> None:
    """Store arrays and tables with the JSON `facts` that describe them.

    A command may replace a store that it read only by one that `loses_nothing` of it.
    """
    target = as_path(path)
    check_target(target, kind)
    if not loses_nothing and is_input_of_command(target / HEADER):
        raise ParameterError(f"{target} is also an input; store the result under another name")
    remove_abandoned(target.absolute().parent)
    with writing_errors(target):
        if target.exists():
            with writing(target):
                _write(target, kind, facts, parts)
            return
        with drafting(target) as draft:
            draft.mkdir()
            _write(draft, kind, facts, parts)
            draft.rename(target)


def _write(folder: Path, kind: Kind, facts: Mapping[str, Any], parts: Mapping[str, Part]) -> None:
    generation = os.urandom(4).hex()
    header: dict[str, Any] = {
        "kind": kind.name,
        "format_version": kind.version,
        "written_by": __version__,
        "facts": facts,
        "files": {},
    }
    _remove_unnamed(folder)
    check_space(folder, sum(p.nbytes for p in parts.values() if isinstance(p, np.ndarray)))
    try:
        for number, (name, part) in enumerate(parts.items()):
            label = re.sub(r"[^A-Za-z0-9.]", "_", name)[:40]
            header["files"][name] = _write_part(folder / f"{generation}.{number}.{label}", part)
        header["checksum"] = _header_checksum(header)
        with drafting(folder / HEADER) as draft:
            with draft.open("w", encoding="utf-8") as file:
                json.dump(header, file, indent=1)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(folder / HEADER)
    finally:
        _remove_unnamed(folder)


def _header_checksum(header: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps([header["facts"], header["files"]]).encode())


def _header_text(folder: Path) -> str:
    header = folder / HEADER
    return header.read_text("utf-8", errors="replace") if header.exists() else ""


def _write_part(stem: Path, part: Part) -> dict[str, Any]:
    path = stem.with_name(stem.name + (".parquet" if isinstance(part, pl.DataFrame) else ".npy"))
    start, data = io.BytesIO(), np.zeros(0, np.uint8)
    if isinstance(part, pl.DataFrame):
        part.write_parquet(start, statistics=False)
    else:
        part = np.asarray(part, order="C")
        np.lib.format.write_array_header_1_0(start, np.lib.format.header_data_from_array_1_0(part))
        data = part.reshape(-1).view(np.uint8)
    checksum = 0
    with path.open("wb") as file:
        chunks = (data[k : k + _CHUNK] for k in range(0, data.size, _CHUNK))
        for chunk in (np.frombuffer(start.getbuffer(), np.uint8), *chunks):
            file.write(chunk.data)
            checksum = (checksum + _checksum(chunk)) % 2**64
        file.flush()
        os.fsync(file.fileno())
    return {"name": path.name, "bytes": path.stat().st_size, "checksum": checksum}


def _remove_unnamed(folder: Path) -> None:
    """Remove the files that the header does not name: those of older saves and of broken ones."""
    header = _header_text(folder)
    for path in folder.iterdir():
        if STORE_PART.fullmatch(path.name) and f'"{path.name}"' not in header:
            with suppress(PermissionError):  # Windows, while a reader maps it
                path.unlink()


def _mapped(path: Path) -> NDArray[np.uint8]:
    return np.memmap(path, dtype=np.uint8, mode="r")


def _checksum(data: NDArray[np.uint8]) -> int:
    """The sum of a file's 64-bit words: weak against malice, but as fast as memory."""
    whole = data.size - data.size % 8
    total = int(data[:whole].view("<u8").sum(dtype=np.uint64))
    return (total + int.from_bytes(data[whole:].tobytes(), "little")) % 2**64


class Store:
    """An opened store. Arrays are memory-mapped, so opening does not load them."""

    def __init__(self, path: PathLike, kind: Kind) -> None:
        self.path, self.kind = as_path(path), kind
        if not self.path.exists():
            raise InputError(f"there is no {kind.name} {os.fspath(path)!r}")
        if not is_store(self.path):
            is_packed = self.path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz"))
            remedy = "; if it holds one, unpack it and give the folder" * is_packed
            raise InputError(f"{path} is not a stored {kind.name}{remedy}")
        while True:
            header = _header_text(self.path) if os.access(self.path / HEADER, os.R_OK) else ""
            if not header and (self.path / UNFINISHED).is_dir():
                raise InputError(
                    f"{self.path} is not finished; the same `index` command resumes it"
                )
            try:
                self._open_all(json.loads(header or (self.path / HEADER).read_bytes()))
                note_input((self.path / HEADER).stat())
                return
            except OSError as error:
                if not header or _header_text(self.path) == header:  # else a save came between
                    name = Path(error.filename or self.path).name
                    raise self.damaged(f"{name}: {error.strerror}") from error
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise self.damaged(f"{HEADER} cannot be understood") from error

    def _open_all(self, header: dict[str, Any]) -> None:
        self._check_kind(header)
        if header["checksum"] != _header_checksum(header):
            raise self.damaged(f"the contents of {HEADER} have changed")
        self.facts: dict[str, Any] = dict(header["facts"])
        self._files: dict[str, Any] = header["files"]
        self._unchecked: dict[str, tuple[dict[str, Any], NDArray[np.uint8]]] = {}
        self._parts: dict[str, tuple[str, NDArray[Any]]] = {}
        """Each part's file and its array; for a table, its bytes."""
        total, most = 0, self.kind.checked_bytes
        size = sum(file["bytes"] for file in self._files.values())
        if checks_put_off.get() is not None and size <= _CHECKED_BY_A_COMMAND * most:
            most = size
        for name, file in sorted(self._files.items(), key=lambda item: item[1]["bytes"]):
            total += file["bytes"]
            self._parts[name] = file["name"], self._open(file, total <= most)
        self._work_left = [sum(data.size for _, data in self._unchecked.values())]
        """In a list, so that the stores `within` this one share it."""
        if self._unchecked and (checks := checks_put_off.get()) is not None:
            checks.append(self.verify)

    def _check_kind(self, header: dict[str, Any]) -> None:
        if header["kind"] != self.kind.name:
            raise InputError(f"{self.path} holds a {header['kind']}, not a {self.kind.name}")
        if header["format_version"] > self.kind.version:
            raise InputError(
                f"{self.path} was stored in format {header['format_version']} by a newer "
                f"Lexiscope, and this one reads up to {self.kind.version}; upgrade Lexiscope"
            )

    def _open(self, file: dict[str, Any], is_checked: bool) -> NDArray[Any]:
        if not STORE_PART.fullmatch(file["name"]):
            raise self.damaged(f"{HEADER} names a file that is not ours")
        path = self.path / file["name"]
        if (size := path.stat().st_size) != file["bytes"]:
            raise self.damaged(f"{path.name} has {size:,} bytes and should have {file['bytes']:,}")
        self._unchecked[path.name] = file, (data := _mapped(path))
        if is_checked:
            self._check(path.name)
        if path.suffix == ".parquet":
            return data
        try:
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        except (ValueError, SyntaxError, TokenError) as error:
            raise self.damaged(f"{path.name} is not an array") from error

    def verify(self, parts: Iterable[str] | None = None) -> None:
        """Check these parts, or all, if they were too large to check on opening."""
        for name in list(self._unchecked) if parts is None else [self._parts[p][0] for p in parts]:
            self._check(name)

    def note_work(self, size: int) -> None:
        """Tell of work that takes as long as checking so many bytes. Once all the work adds up to
        the size of what is unchecked, that is checked."""
        if self._unchecked:
            self._work_left[0] -= size
            if self._work_left[0] <= 0:
                self.verify()

    def _check(self, name: str) -> None:
        if waiting := self._unchecked.get(name):
            if _checksum(waiting[1]) != waiting[0]["checksum"]:
                raise self.damaged(f"the contents of {name} have changed")
            self._unchecked.pop(name, None)

    @property
    def generation(self) -> str:
        """Differs after every save."""
        return min(file["name"] for file in self._files.values())[:8]

    def within(self, prefix: str, facts: Mapping[str, Any]) -> "Store":
        """The parts whose names start so, as a store of their own with these facts."""
        inner = copy(self)
        inner.facts = dict(facts)
        inner._parts = {
            name.removeprefix(prefix): part
            for name, part in self._parts.items()
            if name.startswith(prefix)
        }
        return inner

    def damaged(self, cause: str) -> InputError:
        """The error to raise when the contents are not what the header promised."""
        return InputError(
            f"the stored {self.kind.name} {self.path} is damaged ({cause}); {self.kind.remedy}"
        )

    def size_of(self, part: str) -> int:
        return int(self._files[part]["bytes"])

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def array(self, name: str) -> NDArray[Any]:
        if name not in self or not self._parts[name][0].endswith(".npy"):
            raise self.damaged(f"the array {name} is missing")
        return self._parts[name][1]

    def table(self, name: str) -> pl.DataFrame:
        if name not in self or not self._parts[name][0].endswith(".parquet"):
            raise self.damaged(f"the table {name} is missing")
        file, data = self._parts[name]
        self._check(file)
        return pl.read_parquet(data.tobytes())
