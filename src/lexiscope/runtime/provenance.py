"""Which files are inputs, never to be overwritten; and which are our outputs, never to be texts.

A file is known by its place on the disk, its size and its time of change. So a link or another
spelling of the path makes no difference, and an output that its user has edited is no longer ours.
An input is also known by its path, so it stays one when it is edited.
"""

import hashlib
import os
import stat
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lexiscope.errors import ParameterError

STATE_SETTING = "LEXISCOPE_STATE"
_KEY_BYTES = 8
_MOST_SOURCES, _MOST_OUTPUTS = 8, 20_000
_RECORD_BYTES = _KEY_BYTES * (1 + 2 * _MOST_SOURCES) + 1

type Identity = bytes


class Output(NamedTuple):
    """A file that we wrote."""

    is_text: bool
    """Whether it has the text of some files, as a converted one does, and not results."""
    packed_sources: bytes

    @property
    def sources(self) -> list[bytes]:
        """The `source_keys` of the last few files that were read before it."""
        packed = self.packed_sources
        return [packed[k : k + _KEY_BYTES] for k in range(0, len(packed), _KEY_BYTES)]


@dataclass
class _Command:
    targets: dict[Identity, str]
    inputs: set[Identity] = field(default_factory=set)


_command: ContextVar[_Command | None] = ContextVar("command", default=None)
_read: set[Identity | str] = set()
_texts: set[Identity | str] = set()
_written: set[Identity] = set()
_redirected: dict[Identity, str] = {}
_open: list[Identity] = []
_last_read = deque[tuple[str, int]](maxlen=_MOST_SOURCES)


def _key(text: str) -> bytes:
    return hashlib.blake2b(os.fsencode(text), digest_size=_KEY_BYTES).digest()


def identity(facts: os.stat_result) -> Identity:
    # Not the device, whose number can change when a disk is mounted again.
    return _key(f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns}")


def source_keys(path: str, size: int) -> tuple[bytes, bytes]:
    """One key that outlasts an edit, and one that outlasts a move."""
    return _key(os.path.abspath(path)), _key(f"{Path(path).name} {size}")  # noqa: PTH100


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
    token = _command.set(_Command(known | _redirected))
    _last_read.clear()
    try:
        yield
    finally:
        _command.reset(token)


def note_input(facts: os.stat_result, path: str | None = None, *, is_text: bool = False) -> None:
    if not stat.S_ISREG(facts.st_mode):
        return
    key = identity(facts)
    (_texts if is_text else _read).update([key, path or key])
    if path is not None and (path, facts.st_size) not in list(_last_read):
        _last_read.append((path, facts.st_size))
    if command := _command.get():
        command.inputs.add(key)
        if key in command.targets:
            raise _refusal(command.targets[key])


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

    A program's calls are not told apart, so that `convert(read(a), a)` is refused too. Once it is
    no longer being read, a program may replace a file that it wrote through us, or a list or model
    of an earlier run.
    """
    if (key := _identity_at(path)) is None:
        return
    names = key, os.path.abspath(path)  # noqa: PTH100
    if command := _command.get():
        is_input = key in command.inputs
    else:
        is_input = key not in _written and (
            not _texts.isdisjoint(names)
            or (not _read.isdisjoint(names) and key not in known_outputs())
        )
    if is_input or key in _open:
        raise _refusal(path)


def _refusal(target: str | Path) -> ParameterError:
    return ParameterError(f"{target} is also an input; write to another file")


def _ledger() -> Path:
    """A record for each file that we wrote: its identity, and then its `Output`."""
    if not (folder := os.environ.get(STATE_SETTING)):
        import platformdirs

        folder = platformdirs.user_state_dir("lexiscope", appauthor=False)
    return Path(folder, "outputs")


def note_output(facts: os.stat_result, *, is_text: bool = False) -> None:
    _written.add(key := identity(facts))
    sources = b"".join(part for source in list(_last_read) for part in source_keys(*source))
    record = (key + bytes([is_text and bool(sources)]) + sources).ljust(_RECORD_BYTES, b"\0")
    with suppress(OSError):  # a home folder that is read-only must not stop the work
        (ledger := _ledger()).parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("ab") as file:
            file.write(record)
            is_full = file.tell() > 2 * _MOST_OUTPUTS * len(record)
        if is_full:
            ledger.write_bytes(ledger.read_bytes()[-_MOST_OUTPUTS * len(record) :])


def known_outputs() -> dict[Identity, Output]:
    try:
        data = _ledger().read_bytes()
    except OSError:
        return {}
    starts = range(0, len(data) - _RECORD_BYTES + 1, _RECORD_BYTES)
    records = (data[k : k + _RECORD_BYTES] for k in starts)
    return {r[:_KEY_BYTES]: Output(bool(r[_KEY_BYTES]), r[_KEY_BYTES + 1 :]) for r in records}


@contextmanager
def watching_standard_output() -> Iterator[None]:
    """If the shell sends it to a new file or to one of ours, that file is an output. A file that
    it is added to must not be read."""
    is_ours = False
    if before := _redirection():
        is_ours = not before.st_size or identity(before) in known_outputs()
        if before.st_size:
            _redirected[identity(before)] = "the file that standard output goes to"
        else:
            note_output(before)
    yield
    if is_ours and (after := _redirection()):
        note_output(after)


def _redirection() -> os.stat_result | None:
    with suppress(OSError, ValueError, AttributeError):
        if stat.S_ISREG((facts := os.fstat(sys.stdout.fileno())).st_mode):
            return facts
    return None
