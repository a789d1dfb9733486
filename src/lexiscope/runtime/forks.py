"""What a forked process needs so that no call waits for a thread that it does not have.

A fork copies the memory and one thread. Locks that other threads held stay held, and if Polars had
started its threads, it gives work to them and waits for ever. So in a forked process our locks are
made anew, and Polars is watched: the first call that we make to it finds out whether it still
answers. If so the watch ends. If not, that call and every later one raises `ForkError`, except
within `single_threaded`. Calls to Polars that the user's own code makes are left alone.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import wraps
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any

from lexiscope.errors import LexiscopeError

_PATIENCE_SECONDS, _GLANCE_SECONDS = 10, 0.3
_FORKED_WITHOUT_EXEC = 0x40
"""Linux's flag PF_FORKNOEXEC."""
_LOCKS = type(threading.Lock()), type(threading.RLock())
_UNWATCHED = ("__getattr__", "__setattr__", "__getstate__", "__setstate__", "__repr__", "__len__")
_SEQUENTIAL = {
    "DataFrame.select": "select_seq",
    "DataFrame.select_seq": "select_seq",
    "DataFrame.with_columns": "with_columns_seq",
    "DataFrame.drop": "drop",
}

is_single_threaded = ContextVar("is_single_threaded", default=False)
_is_probing = ContextVar("is_probing", default=False)
_findings: dict[Callable[[], bool], bool] = {}
_originals: list[tuple[Any, str, FunctionType]] = []
_held: list[Any] = []


class ForkError(LexiscopeError):
    """The call would have waited for threads that the fork left behind."""


@contextmanager
def single_threaded(applies: bool = True) -> Iterator[None]:
    """Mark code that goes on working when Polars has lost its threads.

    It may make tables, call their `select`, `with_columns` and `drop`, and use most methods of
    one column. It may not sort, use `replace_strict`, index a table's rows or read a file with
    Polars. `tests/test_forks.py` runs all such code.
    """
    with _setting(is_single_threaded, applies):
        yield


@contextmanager
def _setting(variable: ContextVar[bool], value: bool) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def prepare_for_forks() -> None:
    """Called once, on import. That may itself be after the fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=_pause_compiler, after_in_parent=_resume_compiler, after_in_child=_in_child
        )
        with suppress(OSError):
            if (
                int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
                & _FORKED_WITHOUT_EXEC
            ):
                _in_child()


def _pause_compiler() -> None:
    """Let another thread finish loading a kernel, or the child would inherit half of it."""
    module = sys.modules.get("numba.core.compiler_lock")
    if lock := getattr(module, "global_compiler_lock", None):
        lock.acquire()
        _held.append(lock)


def _resume_compiler() -> None:
    while _held:
        _held.pop().release()


def _in_child() -> None:
    _findings.clear()
    _resume_compiler()
    _renew_locks()
    if not _originals and hasattr(sys.modules.get("polars"), "thread_pool_size"):
        _watch_polars()


def _renew_locks() -> None:
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("lexiscope.") else ():
            if type(value) in _LOCKS:
                value._at_fork_reinit()


def _watch_polars() -> None:
    import polars as pl

    for owner in (pl, pl.Series, pl.DataFrame, pl.LazyFrame):
        for name, function in list(vars(owner).items()):
            is_public = name[0] != "_" or name.endswith("__")
            if isinstance(function, FunctionType) and is_public and name not in _UNWATCHED:
                _originals.append((owner, name, function))
                setattr(owner, name, _watched(function))


def _watched(function: FunctionType) -> Callable[..., Any]:
    sequential = _SEQUENTIAL.get(function.__qualname__)
    is_query = function.__qualname__.startswith("LazyFrame.")  # as most methods of a table make

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if _is_probing.get() or not _is_our_call(sys._getframe(1)) or _has_threads():
            return function(*arguments, **options)
        if is_query or not (is_single_threaded.get() and _finding(_runs_unthreaded)):
            raise ForkError(
                "this process was forked after Polars had started its threads, which a fork does "
                "not copy, so this call would never end. Start the workers with the 'spawn' or "
                "'forkserver' method, as in multiprocessing.get_context('spawn').Pool(), or use "
                "threads. Only loading a language model and scoring strings work after such a fork"
            )
        if sequential:
            return _unthreaded(sequential, *arguments, **options)
        return function(*arguments, **options)

    return call


def _is_our_call(frame: FrameType | None) -> bool:
    """Whether a function of ours is under way. Importing a module does not count."""
    while frame is not None and frame.f_code.co_name != "<module>":
        name = frame.f_globals.get("__name__", "")
        if name.startswith("lexiscope.") and name != __name__:
            return True
        frame = frame.f_back
    return False


def _unthreaded(method: str, table: Any, /, *expressions: Any, **named: Any) -> Any:
    """A table's `select_seq`, `with_columns_seq` or `drop`, wholly on this thread.

    Polars still shares out the arguments of each expression, unless there are as many expressions
    as threads. So that many empty columns are asked for as well.
    """
    import polars as pl

    if method == "drop":
        return _unthreaded("select_seq", table, pl.exclude(*expressions))
    with _setting(_is_probing, True):
        spare = dict.fromkeys(f"spare column {k}" for k in range(pl.thread_pool_size()))
        columns = getattr(table, method)(*expressions, **named, **spare).get_columns()
        return pl.DataFrame(columns[: -len(spare)])


def _has_threads() -> bool:
    """Whether Polars works in full. If so, it is watched no longer."""
    if answers := _finding(_runs_threaded):
        with suppress(IndexError):  # several threads may be at this
            while True:
                setattr(*_originals.pop())
    return answers


def _finding(probe: Callable[[], bool]) -> bool:
    if probe not in _findings:
        with _setting(_is_probing, True):
            _findings[probe] = probe()
    return _findings[probe]


def _runs_threaded() -> bool:
    """Polars keeps several pools of threads, and these two small queries use them all."""
    import polars as pl
    import psutil

    process = psutil.Process()
    before = process.num_threads()
    needed = pl.thread_pool_size()  # which starts the main pool, unless it was started before
    if (after := process.num_threads()) - threading.active_count() < needed:
        return False
    # The other threads may be another library's, and then it is not worth a long wait.
    seconds = _PATIENCE_SECONDS if after > before or _sees_pool() else _GLANCE_SECONDS
    query = pl.LazyFrame({"a": [1, 2], "b": [1, 2]}).group_by("a").agg(pl.col("b").sum()).sort("a")
    engines: Any = "in-memory", "streaming"
    return _ends(lambda: [query.collect(engine=engine) for engine in engines], seconds)


def _sees_pool() -> bool:
    """Whether a thread has the name of Polars's first. Only Linux tells."""
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):
            if name.read_bytes() == b"polars-0\n":
                return True
    return False


def _runs_unthreaded() -> bool:
    """Polars does not promise what `_unthreaded` relies on, so it is tried first."""
    import polars as pl

    table, found = pl.DataFrame({"a": ["x"]}), pl.when(pl.col("a").str.contains("x")).then(1)
    return _ends(
        lambda: [_unthreaded(way, table, found) for way in ("select_seq", "with_columns_seq")]
    )


def _ends(work: Callable[[], object], seconds: float = _PATIENCE_SECONDS) -> bool:
    thread = threading.Thread(target=copy_context().run, args=[work], daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()
