"""A stored corpus or model: a folder of arrays and tables, named by one JSON header.

Each save writes its files under new names and then replaces the header in one step, so a reader
or a crash meets the old contents or the new, never a mixture. Nothing is pickled.
"""

import json
import os
import re
import shutil
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiscope import __version__
from lexiscope.errors import InputError
from lexiscope.runtime.files import PathLike, check_parent, replacing, writing_errors

HEADER = "lexiscope.json"
_LOCK = ".lock"
_PART_FILE = re.compile(r"[0-9a-f]{8}\.\d+\.[\w.-]*\.(npy|parquet)")

Part: TypeAlias = NDArray[Any] | pl.DataFrame


@dataclass(frozen=True)
class Kind:
    """What a store holds, and the newest version of its format."""

    name: str
    version: int
    remedy: str
    """How a user gets a damaged one back."""
    checked_bytes: int
    """Files up to this size are read through for their checksum on opening."""


def is_store(path: Path) -> bool:
    """Whether a folder is one of our stores, whole or not."""
    if not path.is_dir():
        return False
    with os.scandir(path) as entries:
        return (path / HEADER).is_file() or any(_PART_FILE.fullmatch(e.name) for e in entries)


def check_target(target: Path, kind: Kind) -> None:
    """Refuse a target that saving would fail on, or where it would destroy something else."""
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
        except (OSError, ValueError, KeyError, TypeError):
            return  # a damaged store may be replaced
        if held != kind.name:
            raise InputError(f"cannot write {target}: it holds a {held}; choose a new name")


def save(path: PathLike, kind: Kind, facts: Mapping[str, Any], parts: Mapping[str, Part]) -> None:
    """Store arrays and tables with the JSON `facts` that describe them."""
    from filelock import FileLock

    target = Path(path)
    check_target(target, kind)
    with writing_errors(target):
        if target.exists():
            with FileLock(target / _LOCK):
                _write(target, kind, facts, parts)
            return
        draft = target.with_name(f".{os.urandom(4).hex()}.{target.name[-100:]}")
        try:
            draft.mkdir()
            _write(draft, kind, facts, parts)
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _write(folder: Path, kind: Kind, facts: Mapping[str, Any], parts: Mapping[str, Part]) -> None:
    generation = os.urandom(4).hex()
    header: dict[str, Any] = {
        "kind": kind.name,
        "format_version": kind.version,
        "written_by": __version__,
        "facts": facts,
        "files": {},
    }
    try:
        for number, (name, part) in enumerate(parts.items()):
            label = re.sub(r"[^A-Za-z0-9.]", "_", name)[:40]
            header["files"][name] = _write_part(folder / f"{generation}.{number}.{label}", part)
        with replacing(folder / HEADER) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(header, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        if generation not in _header_text(folder):
            _remove_parts(folder, generation, keep=False)
        raise
    _remove_parts(folder, generation, keep=True)


def _header_text(folder: Path) -> str:
    header = folder / HEADER
    return header.read_text("utf-8", errors="replace") if header.exists() else ""


def _write_part(stem: Path, part: Part) -> dict[str, Any]:
    path = stem.with_name(stem.name + (".parquet" if isinstance(part, pl.DataFrame) else ".npy"))
    with path.open("wb") as file:
        if isinstance(part, pl.DataFrame):
            part.write_parquet(file, statistics=False)
        else:
            np.save(file, part, allow_pickle=False)
        file.flush()
        os.fsync(file.fileno())
    checksum = 0
    with path.open("rb") as written:  # read, not mapped, which would double the peak memory
        while chunk := written.read(1 << 16):
            checksum = (checksum + _checksum(np.frombuffer(chunk, np.uint8))) % 2**64
    return {"name": path.name, "bytes": path.stat().st_size, "checksum": checksum}


def _remove_parts(folder: Path, generation: str, *, keep: bool) -> None:
    """Remove the files of one generation, or with `keep`, of every other."""
    for path in folder.iterdir():
        if _PART_FILE.fullmatch(path.name) and path.name.startswith(generation) != keep:
            try:
                path.unlink()
            except PermissionError:  # Windows, while a reader maps it; the next save tries again
                continue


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
        self.path, self.kind = Path(path), kind
        self._unchecked: list[tuple[dict[str, Any], NDArray[np.uint8]]] = []
        try:
            header = json.loads((self.path / HEADER).read_bytes())
            self._check_kind(header)
            self.facts: dict[str, Any] = dict(header["facts"])
            self._files: dict[str, Any] = header["files"]
            self._parts = {name: self._open(file) for name, file in header["files"].items()}
        except OSError as error:
            name = Path(error.filename or self.path).name
            raise self.damaged(f"{name}: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self.damaged(f"{HEADER} cannot be understood") from error

    def _check_kind(self, header: dict[str, Any]) -> None:
        if header["kind"] != self.kind.name:
            raise InputError(f"{self.path} holds a {header['kind']}, not a {self.kind.name}")
        if header["format_version"] > self.kind.version:
            raise InputError(
                f"{self.path} was stored in format {header['format_version']} by a newer "
                f"Lexiscope, and this one reads up to {self.kind.version}; upgrade Lexiscope"
            )

    def _open(self, file: dict[str, Any]) -> Part:
        if not _PART_FILE.fullmatch(file["name"]):
            raise self.damaged(f"{HEADER} names a file that is not ours")
        path = self.path / file["name"]
        if (size := path.stat().st_size) != file["bytes"]:
            raise self.damaged(f"{path.name} has {size:,} bytes and should have {file['bytes']:,}")
        is_table = path.suffix == ".parquet"
        if is_table or size <= self.kind.checked_bytes:
            self._check(file, _mapped(path))
        else:
            self._unchecked.append((file, _mapped(path)))
        if is_table:
            return pl.read_parquet(path.read_bytes())
        try:
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        except (ValueError, SyntaxError) as error:
            raise self.damaged(f"{path.name} is not an array") from error

    def verify(self) -> None:
        """Check the files that were too large to check on opening."""
        while self._unchecked:
            self._check(*self._unchecked[-1])
            self._unchecked.pop()

    def _check(self, file: dict[str, Any], data: NDArray[np.uint8]) -> None:
        if _checksum(data) != file["checksum"]:
            raise self.damaged(f"the contents of {file['name']} have changed")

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

    def array(self, name: str) -> NDArray[Any]:
        part = self._parts.get(name)
        if not isinstance(part, np.ndarray):
            raise self.damaged(f"the array {name} is missing")
        return part

    def table(self, name: str) -> pl.DataFrame:
        part = self._parts.get(name)
        if not isinstance(part, pl.DataFrame):
            raise self.damaged(f"the table {name} is missing")
        return part
