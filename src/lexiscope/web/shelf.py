"""The corpora that are served, and the making of new ones from uploaded files."""

import re
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import lexiscope as ls
from lexiscope.errors import LexiscopeError
from lexiscope.runtime.notes import progress_display
from lexiscope.runtime.store import is_store


class NotFound(LexiscopeError):
    pass


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    corpus: ls.Corpus
    source: list[str]
    read_options: Mapping[str, Any] = field(default_factory=dict)
    """How a command would read it."""


@dataclass
class Job:
    """A corpus in the making."""

    step: str = "Waiting"
    share: float | None = None
    error: str | None = None

    @contextmanager
    def shown(self, description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        self.step, self.share = description, 0 if total else None

        def advance(amount: float) -> None:
            self.share = min((self.share or 0) + amount / total, 1) if total else None

        yield advance


def slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:60] or "corpus"


class Shelf:
    """One corpus that was given, or else those stored in `home`, to which more can be added."""

    def __init__(self, given: Entry | None, home: Path | None) -> None:
        self.home, self.jobs = home, dict[str, Job]()
        self._open = {given.name: given} if given else {}
        self._lock = threading.Lock()
        self._turn = threading.Lock()
        self.subcorpus = lru_cache(16)(self._subcorpus)

    def names(self) -> list[str]:
        stored = (
            [path.stem for path in self.home.glob("*.lsx") if is_store(path)] if self.home else []
        )
        return sorted(name for name in {*self._open, *stored} if name == slug(name))

    def entry(self, name: str) -> Entry:
        if name not in self._open:
            if self.home is None or name not in self.names():
                raise NotFound(f"there is no corpus {name}")
            path = self.home / f"{name}.lsx"
            self._open.setdefault(name, Entry(name, ls.read(path), [str(path)]))
        return self._open[name]

    def _subcorpus(self, name: str, where: tuple[str, ...]) -> ls.Corpus:
        corpus = self.entry(name).corpus
        return corpus.where(*where) if where else corpus

    def add(self, wanted: str, folder: Path, **read_options: Any) -> str:
        """Start to store the files in `folder/texts`, under a name that is not taken; the folder is
        then removed."""
        assert self.home is not None
        with self._lock:
            name, copy = (stem := slug(wanted)), 1
            while name in self.jobs or (self.home / f"{name}.lsx").exists():
                name = f"{stem[:50]}-{(copy := copy + 1)}"
            job = self.jobs[name] = Job()
        threading.Thread(
            target=self._index,
            args=(job, folder, self.home / f"{name}.lsx", read_options),
            daemon=True,
        ).start()
        return name

    def _index(self, job: Job, folder: Path, target: Path, read_options: dict[str, Any]) -> None:
        def as_uploaded(message: str) -> str:
            """With the files' own names, and not where they lay for a moment."""
            bare = re.sub(rf"{re.escape(str(folder))}[/\\](texts|table)[/\\]", "", message)
            return bare.replace(str(folder / "texts"), "the upload")

        progress_display.set(job.shown)
        try:
            with self._turn:
                corpus = ls.read(folder / "texts", **read_options)
                replace(corpus, notes=tuple(map(as_uploaded, corpus.notes))).save(target)
            del self.jobs[target.stem]
        except Exception as error:  # the page is the only place where anyone would see it
            job.error = as_uploaded(str(error)) or repr(error)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
