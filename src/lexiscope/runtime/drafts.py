"""A draft is written beside its target, under a hidden name that says which process writes it.

That is how a later run tells the drafts that a killed process left from those still under way.
"""

import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT = re.compile(r"\.lexiscope-draft-([0-9a-f]{8})-(\d+)-[0-9a-f]{8}\..*", re.DOTALL)
_ABANDONED_SECONDS = 24 * 3600
"""We cannot see the processes of another machine, so its drafts are left alone for this long."""
_MANY_FILES = 1000
_large_folders: set[Path] = set()


def _machine() -> str:
    return f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A free path with the target's ending. Whatever is there at the end is removed."""
    remove_abandoned(target.parent)
    name = f".lexiscope-draft-{_machine()}-{os.getpid()}-{os.urandom(4).hex()}.{target.name[-40:]}"
    try:
        yield target.with_name(name)
    finally:
        _remove(target.with_name(name))


def remove_abandoned(folder: Path) -> None:
    if folder in _large_folders:  # or writing many files would take quadratic time
        return
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208 (strings, as there may be millions)
        if len(names) > _MANY_FILES:
            _large_folders.add(folder)
        for found in filter(None, map(DRAFT.fullmatch, names)):
            if _is_abandoned(path := folder / found[0], found[1], int(found[2])):
                _remove(path)


def _is_abandoned(draft: Path, machine: str, process: int) -> bool:
    if machine != _machine():
        return time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS
    import psutil

    try:
        return bool(psutil.Process(process).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        with suppress(OSError):
            draft.unlink()
