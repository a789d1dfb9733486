"""The hits of a query, and the limits on finding them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Integers, Mask, Positions, ranges

MAX_HITS = 200_000_000


@dataclass(frozen=True)
class Spans:
    """Ranges of tokens, each from a start up to but not including its stop."""

    starts: Positions
    stops: Positions

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, rows: Integers | Mask | slice) -> "Spans":
        return Spans(self.starts[rows], self.stops[rows])

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        none = np.zeros(0, dtype=np.int64)
        starts, stops = [none, *(p.starts for p in parts)], [none, *(p.stops for p in parts)]
        return cls(np.concatenate(starts), np.concatenate(stops))

    def distinct(self) -> "Spans":
        """In order of start and then of stop, each once."""
        if (np.diff(self.starts) > 0).all():
            return self
        ordered = self[np.lexsort((self.stops, self.starts))]
        return ordered[
            (np.diff(ordered.starts, prepend=-1) | np.diff(ordered.stops, prepend=-1)) != 0
        ]

    def union(self) -> "Spans":
        """The same tokens as ranges that do not touch. The starts must be in order."""
        reach = np.maximum.accumulate(self.stops)
        opens = np.append(True, self.starts[1:] > reach[:-1])[: len(self)]
        return Spans(self.starts[opens], reach[np.roll(opens, -1)])

    def positions(self) -> Positions:
        return ranges(self.starts, self.stops)

    def inside(self, others: "Spans") -> Mask:
        """Which of these lie within one of some spans in order."""
        reach = np.append(-1, np.maximum.accumulate(others.stops))
        return reach[np.searchsorted(others.starts, self.starts, side="right")] >= self.stops

    def around(self, others: "Spans") -> Mask:
        """Which of these have one of some spans in order within them."""
        soonest = np.append(np.minimum.accumulate(others.stops[::-1])[::-1], np.iinfo(np.int64).max)
        return soonest[np.searchsorted(others.starts, self.starts)] <= self.stops


_time_limit: ContextVar[float | None] = ContextVar("time_limit", default=None)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Within this block, stop with an `InputError` any query that takes longer than so."""
    token = _time_limit.set(seconds)
    try:
        yield
    finally:
        _time_limit.reset(token)


class Deadline:
    """One query's allowance of time and of hits."""

    def __init__(self) -> None:
        self._seconds, self._began, self._hits = _time_limit.get(), time.monotonic(), 0

    def check(self) -> None:
        if self._seconds is not None and time.monotonic() - self._began > self._seconds:
            raise InputError(f"the query was stopped after {self._seconds:g} s; make it narrower")

    def count(self, hits: int) -> None:
        self._hits += hits
        if self._hits > MAX_HITS:
            raise InputError(f"the query has over {MAX_HITS:,} hits; make it narrower")
