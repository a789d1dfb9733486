"""Notes and progress bars on standard error."""

import logging
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lexiscope.runtime.notes import Advance, log, progress_display

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.7
"""Seconds of work before a bar appears."""
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Text with its control characters spelt out, so that it cannot steer the terminal."""
    if keep_lines:
        return "\n".join(map(printable, text.split("\n")))
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


class _Notes(logging.Handler):
    """Does not repeat a warning, as an analysis may run again for a plot or for each group."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) in self._warned:
            return
        if record.levelno == logging.WARNING:
            self._warned.add(message)
        # Looked up each time, since a progress bar puts its own stream there.
        print(printable(message, keep_lines=True), file=sys.stderr)


class _Bar:
    """A bar that appears only if the work is still going on after a moment."""

    def __init__(self, description: str, total: float | None) -> None:
        self._description, self._total, self._done = description, total, 0.0
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._thread.start()

    def advance(self, amount: float) -> None:
        self._done += amount

    def close(self) -> None:
        self._finished.set()
        self._thread.join()

    def _show(self) -> None:
        if self._finished.wait(_PATIENCE):
            return
        with _rich_progress() as display:
            task = display.add_task(self._description, total=self._total, completed=int(self._done))
            while not self._finished.wait(0.1):
                display.update(task, completed=self._done, refresh=True)


def _rich_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, auto_refresh=False, redirect_stdout=False)


_one_bar = threading.Lock()


@contextmanager
def _progress_bar(description: str, total: float | None) -> Iterator[Advance]:
    if not (log.isEnabledFor(logging.INFO) and _one_bar.acquire(blocking=False)):
        yield lambda _amount: None  # quiet, or a step of work that has a bar already
        return
    bar = _Bar(description, total)
    try:
        yield bar.advance
    finally:
        bar.close()
        _one_bar.release()


@contextmanager
def talking() -> Iterator[None]:
    """Show the library's notes, and in a terminal its progress."""
    handler, level = _Notes(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    token = progress_display.set(_progress_bar if sys.stderr.isatty() else progress_display.get())
    try:
        yield
    finally:
        progress_display.reset(token)
        log.setLevel(level)
        log.removeHandler(handler)
