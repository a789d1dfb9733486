"""Which files are inputs, never to be overwritten; and which are our outputs, never to be texts.

A file is known by its place on the disk, its size and its time of change, not by its name. So a
link or another spelling of the path makes no difference, and an output that its user has edited is
no longer ours.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from lexiscope.errors import ParameterError

STATE_SETTING = "LEXISCOPE_STATE"
_KEY_BYTES = 8
_MOST_OUTPUTS = 100_000

type Identity = bytes


@dataclass
class _Command:
    targets: dict[Identity, str]
    inputs: set[Identity] = field(default_factory=set)


_command: ContextVar[_Command | None] = ContextVar("command", default=None)
_read: set[Identity] = set()
_written: set[Identity] = set()
_open: list[Identity] = []
_source_folders: set[str] = set()
_walked_folders: set[Path] = set()


def identity(facts: os.stat_result) -> Identity:
    # Not the device, whose number can change when a disk is mounted again.
    text = f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns}"
    return hashlib.blake2b(text.encode(), digest_size=_KEY_BYTES).digest()


def _identity_at(path: str | Path) -> Identity | None:
    try:
        facts = os.stat(path)  # noqa: PTH116 (a `Path` costs more than this call)
    except OSError, ValueError:
        return None
    return identity(facts) if stat.S_ISREG(facts.st_mode) else None


@contextmanager
def one_command(targets: Iterable[str | Path]) -> Iterator[None]:
    """Within this, nothing that was read is written over, and reading a target stops at once."""
    known = {key: str(target) for target in targets if (key := _identity_at(target))}
    token = _command.set(_Command(known))
    try:
        yield
    finally:
        _command.reset(token)


def note_input(facts: os.stat_result, path: str | None = None) -> None:
    if not stat.S_ISREG(facts.st_mode):
        return
    _read.add(key := identity(facts))
    if path is not None:
        _source_folders.add(os.path.dirname(path))  # noqa: PTH120
    if command := _command.get():
        command.inputs.add(key)
        if key in command.targets:
            raise _refusal(command.targets[key])


def note_folder(folder: Path) -> None:
    """Everything below this folder is a source."""
    _walked_folders.add(folder.resolve())


@contextmanager
def being_read(facts: os.stat_result, path: str | None) -> Iterator[None]:
    note_input(facts, path)
    _open.append(key := identity(facts))
    try:
        yield
    finally:
        _open.remove(key)


def is_input_of_command(path: Path) -> bool:
    return (command := _command.get()) is not None and _identity_at(path) in command.inputs


def check_not_input(path: Path) -> None:
    """Refuse to replace a file that has been read.

    A program's calls are not told apart, so that `convert(read(a), a)` is refused too. It may
    replace what it wrote itself, once that is no longer being read.
    """
    if (key := _identity_at(path)) is None:
        return
    command = _command.get()
    if key in _open or (key in command.inputs if command else key in _read and key not in _written):
        raise _refusal(path)


def _refusal(target: str | Path) -> ParameterError:
    return ParameterError(f"{target} is also an input; write to another file")


def _ledger() -> Path:
    """Nine bytes for each file that we wrote: its identity, and whether it is among its sources."""
    if not (folder := os.environ.get(STATE_SETTING)):
        import platformdirs

        folder = platformdirs.user_state_dir("lexiscope", appauthor=False)
    return Path(folder, "outputs")


def note_output(facts: os.stat_result, path: Path | None) -> None:
    """Remember a file as ours. The path is not known of one that standard output was sent to."""
    _written.add(key := identity(facts))
    record = key + bytes([path is not None and _is_among_sources(path.parent)])
    with suppress(OSError):  # a home folder that is read-only must not stop the work
        (ledger := _ledger()).parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("ab") as file:
            file.write(record)
            is_full = file.tell() > 2 * _MOST_OUTPUTS * len(record)
        if is_full:
            ledger.write_bytes(ledger.read_bytes()[-_MOST_OUTPUTS * len(record) :])


def _is_among_sources(folder: Path) -> bool:
    if not _walked_folders.isdisjoint((folder, *folder.parents)):
        return True
    return any(Path(source).resolve().is_relative_to(folder) for source in list(_source_folders))


def known_outputs() -> dict[Identity, bool]:
    """Our outputs, and for each whether it was written among the files that it was made from."""
    try:
        data = _ledger().read_bytes()
    except OSError:
        return {}
    starts = range(0, len(data) - _KEY_BYTES, _KEY_BYTES + 1)
    return {data[k : k + _KEY_BYTES]: bool(data[k + _KEY_BYTES]) for k in starts}
