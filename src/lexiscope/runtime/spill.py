"""Arrays and tables that are in memory while the budget lasts, and in mapped files beyond it.

The files are temporary ones, so the system removes them however the process ends.
"""

import io
import math
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from lexiscope.errors import InputError
from lexiscope.runtime.files import check_space
from lexiscope.runtime.memory import chosen_budget, current_budget, own_memory
from lexiscope.runtime.threads import run_all, stream

FOLDER_SETTING = "LEXISCOPE_SPILL"
_BLOCK = 1 << 18
_granted: WeakValueDictionary[int, NDArray[Any]] = WeakValueDictionary()
"""The large arrays in memory. The system counts only the pages of them that have been used."""


def _step() -> int:
    """Anything smaller is not worth a look at the budget."""
    chosen = chosen_budget.get()
    return min(chosen.limit // 64, 16 << 20) if chosen else 64 << 20


def fits(size: int, *, at_random: bool = False) -> bool:
    """Whether so many more bytes may be in memory. What is only gone through in order is nearly as
    fast from a file, so it leaves half of the budget to what is read `at_random`."""
    if size < _step():
        return True
    budget = current_budget()
    promised = sum(getattr(array(), "nbytes", 0) for array in _granted.valuerefs())
    used = max(own_memory() - budget.before, promised)
    return used + size <= budget.for_arrays // (1 if at_random else 2)


def _folder() -> Path:
    """On many systems /tmp is memory, and /var/tmp is disk."""
    if chosen := os.environ.get(FOLDER_SETTING) or os.environ.get("TMPDIR"):
        return Path(chosen)
    return Path("/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir())


@contextmanager
def _spilling(size: int) -> Iterator[None]:
    try:
        check_space(_folder(), size)
        yield
    except OSError as error:
        raise InputError(
            f"cannot spill to {_folder()}: {error.strerror or error}; name another folder in "
            f"{FOLDER_SETTING}, or allow more --memory"
        ) from error


def _new_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=_folder(), prefix="lexiscope-")


def _mapped(file: IO[bytes], dtype: np.dtype[Any], size: int) -> NDArray[Any]:
    mapped = np.memmap(file, dtype, "r+", shape=size)
    # On Windows the file has a name, but nobody else can open it.
    mapped.filename = None  # type: ignore[misc]
    return np.asarray(mapped)


def allocate(shape: int | tuple[int, ...], dtype: DTypeLike, *, at_random: bool = False) -> Any:
    """An array of zeros."""
    dtype, size = np.dtype(dtype), math.prod(shape) if isinstance(shape, tuple) else int(shape)
    if fits(size * dtype.itemsize, at_random=at_random):
        array = np.zeros(shape, dtype)
        if array.nbytes >= _step():
            _granted[id(array)] = array
        return array
    with _spilling(size * dtype.itemsize), _new_file() as file:
        if hasattr(os, "posix_fallocate"):  # or a full disk would be met as a crash, in a kernel
            os.posix_fallocate(file.fileno(), 0, size * dtype.itemsize)
        return _mapped(file, dtype, size).reshape(shape)


def computed(
    size: int, dtype: DTypeLike, values: Callable[[slice], Any], *, at_random: bool = False
) -> NDArray[Any]:
    """An array that is worked out a block at a time, on threads."""
    array = allocate(size, dtype, at_random=at_random)

    def fill(start: int) -> None:
        part = slice(start, min(start + _BLOCK, size))
        array[part] = values(part)

    run_all(fill, range(0, size, _BLOCK), "Working")
    return array


class GrowingArray:
    """An array built by appending. It reserves far more than it has, so that it seldom moves:
    pages that are never written take no memory."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._buffer, self._size, self._allowed = np.empty(0, self.dtype), 0, _step()
        self._file: IO[bytes] | None = None

    def __len__(self) -> int:
        return self._size

    def __del__(self) -> None:
        if self._file:
            self._file.raw.close()  # type: ignore[attr-defined]

    def append(self, values: NDArray[Any]) -> None:
        size = self._size + values.size
        if not self._file:
            self._make_room(size)
        if self._file:
            self._write(np.ascontiguousarray(values, dtype=self.dtype))
        else:
            self._buffer[self._size : size] = values
        self._size = size

    def _make_room(self, size: int) -> None:
        moves, width = size > self._buffer.size, self.dtype.itemsize
        if size * width > self._allowed or (moves and size * width > _step()):
            self._allowed = size * width + _step()
            if not fits((size - self._size * (not moves)) * width + _step()):
                self._write(self._buffer[: self._size])
                self._buffer = np.empty(0, self.dtype)
                return
        if moves:
            most = (
                current_budget().for_arrays // width
                if size * width > _step() // 2
                else _step() // width
            )
            held, self._buffer = self._buffer, np.empty(max(min(32 * size, most), size), self.dtype)
            self._buffer[: self._size] = held[: self._size]

    def _write(self, values: NDArray[Any]) -> None:
        with _spilling(values.nbytes):
            self._file = self._file or _new_file()
            self._file.seek(0, os.SEEK_END)  # on Windows, mapping a file moves it to its start
            self._file.write(values.data)
            self._file.flush()

    def widen(self, dtype: DTypeLike) -> None:
        """Change to a type that holds more, if this one is not wide enough."""
        if np.dtype(dtype).itemsize > self.dtype.itemsize:
            wider, values = GrowingArray(dtype), self.view()
            for start in range(0, values.size, _BLOCK):
                wider.append(values[start : start + _BLOCK])
            self.__dict__, wider.__dict__ = wider.__dict__, self.__dict__

    def view(self) -> NDArray[Any]:
        """The values so far."""
        if not self._file or not self._size:
            return self._buffer[: self._size]
        return _mapped(self._file, self.dtype, self._size)


def parked(array: NDArray[Any]) -> NDArray[Any]:
    """An array that is not needed for a while: itself if there is room to spare, or else a copy
    on disk."""
    if fits(array.nbytes + _step()) or not array.size:
        return array
    with _spilling(array.nbytes), _new_file() as file:
        file.write(array.data)
        file.flush()
        return _mapped(file, array.dtype, array.size)


def joined(parts: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """`np.concatenate`, of parts that need not all be alive at once."""
    whole = GrowingArray(dtype)
    for part in parts:
        whole.append(part)
    return whole.view()


def joined_columns(rows: Iterable[list[NDArray[Any]]]) -> list[NDArray[Any]]:
    """`joined` for several columns at once. There is at least one part."""
    rows = iter(rows)
    first, second = next(rows), next(rows, None)
    if second is None:
        return first
    columns = [GrowingArray(values.dtype) for values in first]
    for part in chain([first, second], rows):
        for column, values in zip(columns, part, strict=True):
            column.append(values)
    return [column.view() for column in columns]


def table_in_blocks(size: int, rows: Callable[[slice], pl.DataFrame]) -> pl.DataFrame:
    """A table that is worked out a block at a time. Beyond the budget its rows are mapped."""
    kept: list[pl.DataFrame] = []
    spilled, edges = GrowingArray(np.uint8), [0]
    parts = (slice(start, min(start + _BLOCK, size)) for start in range(0, max(size, 1), _BLOCK))
    for table in stream(rows, parts):
        if size <= _BLOCK or (len(edges) == 1 and fits(int(table.estimated_size()) + _step())):
            kept.append(table)
        else:
            table.write_ipc_stream(buffer := io.BytesIO(), compression="uncompressed")
            buffer.write(bytes(-buffer.tell() % 64))  # Arrow copies what is not aligned
            spilled.append(np.frombuffer(buffer.getbuffer(), np.uint8))
            edges.append(len(spilled))
    if len(edges) > 1:
        import pyarrow as pa  # Polars would read the rows back into memory

        data = pa.py_buffer(spilled.view())
        for start, stop in pairwise(edges):
            batches = pa.ipc.open_stream(data[start:stop]).read_all()
            kept.append(pl.DataFrame(pl.from_arrow(batches, rechunk=False)))
    return pl.concat(kept, rechunk=False)
