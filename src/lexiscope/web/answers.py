"""From a request for a view to the library's result, within the limits, and kept for next time."""

import inspect
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import polars as pl

import lexiscope as ls
from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.runtime.notes import log, progress_display
from lexiscope.translation.words.methods import ALIGNING
from lexiscope.web.shelf import Shelf
from lexiscope.web.views import View

MOST_ROWS, MODEL_ORDER = 1_000_000, 3
_KEPT_ANSWERS, _KEPT_BYTES = 256, 512 << 20
_DONE_ONCE = ("Tagging", "Parsing", ALIGNING)
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def _diverted(record: logging.LogRecord) -> bool:
    """A request's notes go on its page, less what only a command line can use."""
    if (notes := _notes.get()) is None:
        return True
    if "--top 0" not in (text := record.getMessage()):
        notes.append(text)
    return False


@dataclass(frozen=True)
class Question:
    corpus: str
    where: tuple[str, ...]
    view: View
    values: Mapping[str, Any]
    order: str | None = None
    """A column to sort by; falling, after a minus."""

    @property
    def lacks(self) -> list[str]:
        return [
            own.name
            for own in self.view.parameters
            if own.is_required and self.values[own.name] is None
        ]


class Answer(NamedTuple):
    table: pl.DataFrame
    notes: list[str]
    working: str = ""


class Answers:
    def __init__(self, shelf: Shelf, seconds: float) -> None:
        self.shelf, self.seconds = shelf, seconds
        self._kept: OrderedDict[object, Answer] = OrderedDict()
        self._lock, self._training = threading.Lock(), threading.Lock()
        self._model = lru_cache(2)(lambda corpus: ls.lm.train(corpus, order=MODEL_ORDER))
        log.addFilter(_diverted)
        log.setLevel(logging.INFO)

    @contextmanager
    def limited(self) -> Iterator[list[str]]:
        """Collects the notes, and stops the work between two of its blocks once time is up. Time
        spent on annotation or alignment, which are kept, does not count."""
        end, notes = time.monotonic() + self.seconds, list[str]()

        @contextmanager
        def watched(description: str, _total: float | None) -> Iterator[Callable[[float], None]]:
            nonlocal end
            began = time.monotonic()

            def check(_amount: float) -> None:
                if time.monotonic() > end and description not in _DONE_ONCE:
                    raise InputError(
                        f"this was stopped after {self.seconds:g} s; make it narrower, or use "
                        "the command"
                    )

            yield check
            end += (time.monotonic() - began) * (description in _DONE_ONCE)

        tokens = _notes.set(notes), progress_display.set(watched)
        try:
            with ls.time_limit(self.seconds):
                yield notes
        finally:
            _notes.reset(tokens[0])
            progress_display.reset(tokens[1])

    def rows(self, question: Question, skip: int, limit: int) -> Answer:
        """Some rows of a view. A function that can stop early is asked for no more than that."""
        if question.lacks:
            raise ParameterError(f"give {question.lacks[0]}")
        corpus, name = self.shelf.subcorpus(question.corpus, question.where), question.view.function
        owner = ls.lm.LanguageModel if name.startswith("model.") else ls
        takes = inspect.signature(attrgetter(name.removeprefix("model."))(owner)).parameters
        window: dict[str, int] = {}
        if question.order is None and "skip" in takes:
            window, skip = {"skip": skip, "top": limit}, 0
        elif "start" in takes:
            window, skip = {"start": skip, "tokens": limit}, 0
        elif "top" in takes and question.view.name not in ("keywords", "trends"):
            window = {"top": MOST_ROWS + 1 if question.order else max(skip + limit, 1000)}
        key = (
            question.corpus,
            question.where,
            question.view.name,
            question.order,
            *question.values.items(),
            *window.items(),
        )
        with self._lock:
            answer = self._kept.pop(key, None)
        answer = answer or self._worked_out(corpus, question, window)
        with self._lock:
            self._kept[key] = answer
            while (
                len(self._kept) > _KEPT_ANSWERS
                or sum(own.table.estimated_size() for own in self._kept.values()) > _KEPT_BYTES
            ):
                self._kept.popitem(last=False)
        return answer._replace(table=answer.table.slice(skip, limit))

    def _worked_out(
        self, corpus: ls.Corpus, question: Question, window: Mapping[str, int]
    ) -> Answer:
        options = {
            **{k: v for k, v in question.values.items() if v is not None},
            **(question.view.fixed or {}),
            **window,
        }
        if (name := question.view.function).startswith("model."):
            with self._training:
                function = getattr(self._model(corpus), name.removeprefix("model."))
        else:
            function, options = attrgetter(name)(ls), {"corpus": corpus, **options}
        with self.limited() as notes:
            result = function(**options)
        notes = list(dict.fromkeys(notes))
        if isinstance(result, ls.Explanation):
            return Answer(result.to_frame(), notes, str(result))
        if question.order is not None:
            require_choice("column", question.order.removeprefix("-"), result.columns)
            if result.height > MOST_ROWS:
                raise InputError(
                    f"over {MOST_ROWS:,} rows cannot be sorted here; raise the least count"
                )
            result = result.sort(
                question.order.removeprefix("-"),
                descending=question.order[0] == "-",
                nulls_last=True,
                maintain_order=True,
            )
        return Answer(result, notes)
