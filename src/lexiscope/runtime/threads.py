"""Blocks of work on our own threads. Results come in order, whatever the number of threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any

from numpy.typing import NDArray

from lexiscope.errors import ParameterError
from lexiscope.runtime.forks import is_single_threaded
from lexiscope.runtime.memory import Budget, chosen_budget
from lexiscope.runtime.notes import progress

is_worker = ContextVar("is_worker", default=False)
"""Whether this is one thread of several, whose siblings fill the other cores."""


def thread_count() -> int:
    """`LEXISCOPE_THREADS`, or else the cores that this process may use."""
    if chosen := os.environ.get("LEXISCOPE_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ParameterError(f"LEXISCOPE_THREADS must be 1 or more, got {chosen!r}")
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start(budget: Budget | None, spares_polars: bool) -> None:
    is_worker.set(True)
    chosen_budget.set(budget)
    is_single_threaded.set(spares_polars)


def stream[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(work, items)` on threads, never more than a few items ahead of the consumer."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or is_worker.get() or (threads := thread_count()) == 1:
        yield from map(work, chain(first, items))
        return
    inherited = chosen_budget.get(), is_single_threaded.get()
    pool = ThreadPoolExecutor(threads, "lexiscope-worker", _start, inherited)
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_all[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], description: str
) -> list[Result]:
    """`work` on every item, on threads, with a progress bar if it takes long."""
    results = []
    with progress(description, len(items)) as advance:
        for result in stream(work, items):
            results.append(result)
            advance(1)
    return results


def sort_in_place(values: NDArray[Any]) -> None:
    """Sort an array, each thread taking the part between two quantiles."""
    shares = 1 if is_worker.get() else min(thread_count(), values.size >> 19)
    parts = [values]
    while len(parts) < shares:
        part = parts.pop(0)
        part.partition(part.size // 2)
        parts += [part[: part.size // 2], part[part.size // 2 :]]
    run_all(lambda part: part.sort(), parts, "Sorting")
