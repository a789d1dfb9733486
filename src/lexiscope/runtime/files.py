"""Writing a file so that it is either whole or as it was."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lexiscope.errors import InputError
from lexiscope.runtime.drafts import drafting
from lexiscope.runtime.provenance import check_not_input, note_output

type PathLike = str | os.PathLike[str]

STORE_HEADER = "lexiscope.json"
STORE_PART = re.compile(r"[0-9a-f]{8}\.\d+\.[\w.-]*\.(npy|parquet)")
_IN_USE_ON_WINDOWS = 5, 32


def is_store_file(name: str) -> bool:
    return name == STORE_HEADER or STORE_PART.fullmatch(name) is not None


def as_path(path: PathLike) -> Path:
    """With `~` as the home folder, as a shell would have it."""
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)[:200]!r} is no name of a file")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on "~x.txt")


def check_parent(target: Path) -> None:
    """Refuse a target whose folder is missing or closed to us, before any long work."""
    folder = target.absolute().parent
    if not folder.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {folder}; create it first")
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {target}: no permission to write in {folder}")


def check_writable(path: PathLike) -> None:
    """Refuse a target that cannot become a file, before any long work."""
    target = as_path(path)
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder; give a file name")
    if not target.exists():
        check_parent(target)
    elif not os.access(target, os.W_OK):
        raise InputError(f"cannot write {target}: it is read-only")
    if target.is_file() and is_store_file(target.resolve().name):
        raise InputError(f"cannot write {target}: it is part of a stored corpus or model")
    check_not_input(target)


def check_space(folder: Path, size: int) -> None:
    """Raise the error of a full disk before writing so many bytes, and not after most of them."""
    if size > (free := shutil.disk_usage(folder).free):
        needed = (
            f"{-(-size >> 20):,} MB more are needed on the disk, and {free >> 20:,} MB are free"
        )
        raise OSError(errno.ENOSPC, needed)


@contextmanager
def writing_errors(target: Path) -> Iterator[None]:
    """Turn the system's refusals, such as a full disk, into an error that names the target."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        is_in_use = getattr(error, "winerror", None) in _IN_USE_ON_WINDOWS
        remedy = "; if another program has it open, close it there" * is_in_use
        raise InputError(f"cannot write {target}: {error.strerror or error}{remedy}") from error


@contextmanager
def replacing(path: PathLike, *, is_text: bool = False) -> Iterator[Path]:
    """A path to write to, beside the target. It takes the target's place if all goes well.

    A file that `is_text`, and not results, may later be read from a folder that lacks its sources.
    """
    target = as_path(path)
    check_writable(target)
    with writing_errors(target):
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            yield target
            return
        real = target.resolve()
        with drafting(real) as draft:
            yield draft
            check_not_input(target)  # the work may have read it meanwhile
            if real.exists():
                draft.chmod(real.stat().st_mode)
            draft.replace(real)
        note_output(real.stat(), is_text=is_text)
