"""How the library talks while it works: notes through `logging`, progress through a hook.

A warning is something that changes what the results cover, and Python shows it by default. An
info note is commentary, which the command line shows and Python does not.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

log = logging.getLogger("lexiscope")

type Advance = Callable[[float], None]
type ProgressDisplay = Callable[[str, float | None], AbstractContextManager[Advance]]


@contextmanager
def _no_display(_description: str, _total: float | None) -> Iterator[Advance]:
    yield lambda _amount: None


progress_display: ContextVar[ProgressDisplay] = ContextVar("progress", default=_no_display)


def progress(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A piece of long work. Call what it yields with each amount done."""
    return progress_display.get()(description, total)


_quiet = ContextVar("quiet", default=False)
log.addFilter(lambda record: record.levelno > logging.INFO or not _quiet.get())


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back the commentary of analyses that are run as steps of something else."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "file"), counted(1200, "file")
    ('1 file', '1,200 files')
    """
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are.

    >>> listed(list("abc"), 2)
    'a, b and 1 more'
    """
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
