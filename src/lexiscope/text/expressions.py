"""Running the regular expressions that users give, so that each is quick or quickly refused."""

import re
import time
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.threads import run_all
from lexiscope.text.pcre import InvalidPattern, translated

MOST_CHARACTERS = 100_000
_SPARE_SECONDS, _SECONDS_A_CHARACTER, _SECONDS_A_CALL = 2.0, 5e-6, 5e-5
_MOST_UNROLLED = 100_000
_AT_ONCE = 1 << 16
_USUAL_NOUN = "the regular expression"
_PART = re.compile(r"\\[pPN]\{[^{}]*\}|\\.|\[\^?\]?(?:\\.|[^]\\])*+\]|\{([0-9]*)[0-9,]*\}|.", re.S)


def _unrolled_size(pattern: str) -> int:
    """About how many parts it has once each repeat's least number is written out, as the `regex`
    module does when it compiles.

    >>> _unrolled_size("(a[bc]{10}){10}")
    132
    """
    sizes, last = [0], 0
    for part in _PART.finditer(pattern):
        if part[0] == "(":
            sizes.append(0)
        elif part[0] == "+" or part[1] is not None:
            more = min(last * (1 if part[0] == "+" else int(part[1][:9] or 0)), _MOST_UNROLLED)
            sizes[-1], last = sizes[-1] + more, last + more
        elif part[0] not in "?*":
            last = max(sizes.pop(), 1) if part[0] == ")" and sizes[1:] else 1
            sizes[-1] += last
    return sum(sizes)


class Backtracking:
    """A pattern of the `regex` module with an allowance of time, which each text adds to by its
    length. `name` is what messages call the pattern."""

    def __init__(self, pattern: str, name: str) -> None:
        import regex

        if _unrolled_size(pattern) > _MOST_UNROLLED:
            raise ParameterError(f"{name} repeats too much")
        try:
            self._compiled: regex.Pattern[str] = regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise _invalid(name, getattr(error, "msg", error)) from None
        self._name, self._spare = name, _SPARE_SECONDS

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where each match starts and stops."""
        return self._timed(self._spans, text)

    def matches(self, texts: Sequence[str], *, whole: bool) -> list[bool]:
        """Whether each text has a match, or is one."""
        find = self._compiled.fullmatch if whole else self._compiled.search
        return [self._timed(find, text) is not None for text in texts]

    def _spans(self, text: str, timeout: float) -> list[tuple[int, int]]:
        return [match.span() for match in self._compiled.finditer(text, timeout=timeout)]

    def _timed[Found](self, find: Callable[..., Found], text: str) -> Found:
        """The thread's own clock is slow to read, so the wall clock serves until the pattern falls
        behind. As that may be a busy machine's fault, it costs half of the spare time at most."""
        is_behind = self._spare < _SPARE_SECONDS
        clock = time.thread_time if is_behind else time.perf_counter
        allowed = self._spare + _SECONDS_A_CALL + _SECONDS_A_CHARACTER * len(text)
        deadline = clock() + allowed
        try:
            found = find(text, timeout=allowed)
            left = min(deadline - clock(), _SPARE_SECONDS)
            self._spare = left if is_behind else max(left, _SPARE_SECONDS / 2)
            if self._spare < 0:
                raise TimeoutError
            return found
        except TimeoutError, MemoryError:
            self._spare = _SPARE_SECONDS
            raise ParameterError(
                f"{self._name} was stopped: it backtracks without end. Avoid a repeat inside a "
                "repeat, as in (a+)+, and alternatives that match the same text"
            ) from None


class Expression:
    """A regular expression in PCRE's syntax, with its flags. It takes linear time unless it needs
    backtracking, as look-around and back-references do."""

    def __init__(self, pattern: str, flags: str = "", noun: str = _USUAL_NOUN) -> None:
        self._name = f"{noun} {pattern[:200]!r}"
        if len(pattern) > MOST_CHARACTERS:
            raise ParameterError(f"{noun} may have {MOST_CHARACTERS:,} characters at most")
        try:
            self._translation = translated(pattern, flags)
        except InvalidPattern as error:
            raise _invalid(self._name, error) from None
        self._backtracking: Backtracking | None = None
        self.matches(pl.Series([""]))  # so that a fault shows before the work starts

    def matches(self, strings: pl.Series, *, whole: bool = False) -> Mask:
        """Which strings have a match, or are one. A null has none."""
        found, rest = np.zeros(strings.len(), np.bool_), None
        if (linear := self._translation.linear) is not None:
            try:
                found = _containing(strings, rf"\A(?:{linear})\z" if whole else linear)
            except pl.exceptions.ComputeError:  # too large for it, or a property that it lacks
                self._translation = self._translation._replace(linear=None)
            else:
                if not self._translation.exceptions:
                    return found
                rest = _containing(strings, self._translation.exceptions)
        if (rows := np.flatnonzero(strings.is_not_null() if rest is None else rest)).size:
            if self._backtracking is None:
                self._backtracking = Backtracking(self._translation.backtracking, self._name)
            texts = strings.gather(rows).to_list()
            found[rows] = self._backtracking.matches(texts, whole=whole)
        return found


def _containing(strings: pl.Series, pattern: str) -> Mask:
    def search(start: int) -> Mask:
        found = strings.slice(start, _AT_ONCE).str.contains(pattern)
        return (found.fill_null(False) if found.has_nulls() else found).to_numpy(writable=True)

    if strings.len() <= _AT_ONCE:  # as for each of many short files
        return search(0)
    return np.concatenate(run_all(search, range(0, strings.len() + 1, _AT_ONCE), "Searching"))


def _invalid(name: str, cause: object) -> ParameterError:
    if name.startswith(_USUAL_NOUN):
        pattern = name.removeprefix(_USUAL_NOUN).strip()
        return ParameterError(f"{pattern} is not a valid regular expression: {cause}")
    return ParameterError(f"{name} is not valid: {cause}")
