"""The budget of memory, and keeping the peak down."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lexiscope.errors import ParameterError

type Size = int | str
"""A number of bytes, or a size such as `500M` or `2G`."""

_SIZE = re.compile(r"(?i)\s*(\d{1,15}(?:[.,]\d+)?)\s*(?:([KMGT])i?)?B?\s*")
_LEAST = 1 << 20
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
_OVERHEAD = 350 << 20
"""What Python, the libraries and the blocks under way take beside the large arrays."""


class Budget(NamedTuple):
    limit: int
    before: int = 0
    """What the process held already, which is not ours to count."""

    @property
    def for_arrays(self) -> int:
        return max(self.limit * 7 // 8 - _OVERHEAD, self.limit // 4)


chosen_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)


def bytes_of(size: Size) -> int:
    """
    >>> bytes_of("2G"), bytes_of("1.5 MB")
    (2147483648, 1572864)
    """
    if found := _SIZE.fullmatch(str(size)):
        unit = 1024 ** " KMGT".index((found[2] or " ").upper())
        if (number := int(float(found[1].replace(",", ".")) * unit)) >= _LEAST:
            return number
    raise ParameterError(f"memory is a size of at least 1M, such as 500M or 2G; got {size!r}")


@cache
def machine_memory() -> int:
    """The machine's memory, or its container's if that is less."""
    import psutil

    sizes = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text("ascii")))
    return min(sizes)


def own_memory() -> int:
    """What this process holds, less the mapped files, which the system can take back."""
    import psutil

    facts = psutil.Process().memory_info()
    return facts.rss - getattr(facts, "shared", 0)


def current_budget() -> Budget:
    """What was asked for, or else half of the machine."""
    return chosen_budget.get() or Budget(machine_memory() // 2)


@contextmanager
def budget(memory: Size | None) -> Iterator[None]:
    """Work within so much memory; None changes nothing."""
    outer = chosen_budget.get()
    if memory is not None:
        own = Budget(bytes_of(memory), outer.before if outer else own_memory())
    token = chosen_budget.set(outer if memory is None else own)
    try:
        yield
    finally:
        chosen_budget.reset(token)


def spare_memory() -> None:
    """Before Polars is imported: have it return freed memory at once, and not a second later."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")


def release_memory() -> None:
    """Hand freed memory back to the system, between two phases of long work.

    glibc keeps what each thread has freed for that thread, where the next phase cannot use it.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
