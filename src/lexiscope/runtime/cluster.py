"""Blocks of work on the workers of a Dask cluster, or on this machine if there is none.

Dask schedules the tasks and repeats those of a worker that dies. Large arrays stay on the storage
that all share: a task and its result carry only the names of their files.
"""

import io
import os
import pickle
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache, wraps
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from lexiscope.errors import InputError, LexiscopeError, ParameterError
from lexiscope.runtime.extras import from_extra
from lexiscope.runtime.files import check_space, writing_errors
from lexiscope.runtime.memory import Size, budget, chosen_budget
from lexiscope.runtime.spill import FOLDER_SETTING
from lexiscope.runtime.threads import is_worker, stream

type Scheduler = Any
"""A Dask scheduler's address, or a `distributed.Client`."""

_PREFIX, _LOCK = ".lexiscope-cluster-", "lock"
_LEAST_FOR_A_FILE = 1 << 20
_PATIENCE_SECONDS = 20
_TASK_MEMORY = 1 << 30


class _Cluster(NamedTuple):
    client: Any
    folder: Path
    threads: int


_cluster: ContextVar[_Cluster | None] = ContextVar("cluster", default=None)


def cluster_threads() -> int:
    """How many tasks the cluster runs at once; 0 without one."""
    return cluster.threads if (cluster := _cluster.get()) else 0


@contextmanager
def resources(memory: Size | None, scheduler: Scheduler = None) -> Iterator[None]:
    """Work within a budget and on a cluster. What is None stays as it is."""
    with ExitStack() as stack:
        stack.enter_context(budget(memory))
        if scheduler is not None and _cluster.get() is None:
            stack.callback(_cluster.reset, _cluster.set(_connected(scheduler, stack)))
        yield


def with_resources[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a function's parameters `memory` and `scheduler` work."""

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        with resources(options.get("memory"), options.get("scheduler")):
            return function(*arguments, **options)

    return cast(Function, run)


def _connected(scheduler: Scheduler, stack: ExitStack) -> _Cluster:
    client, distributed = scheduler, from_extra("dask", "distributed")
    if not isinstance(scheduler, str | distributed.Client):
        raise ParameterError("scheduler is an address, such as tcp://127.0.0.1:8786, or a Client")
    try:
        if isinstance(scheduler, str):
            client = distributed.Client(scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False)
            stack.enter_context(client)
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot use the Dask scheduler {scheduler}: {error}") from error
    folder = stack.enter_context(_shared_folder())
    if blind := [name for name, sees in client.run(folder.is_dir).items() if not sees]:
        raise InputError(
            f"the worker {blind[0]} cannot see {folder.parent}; work in a folder that all the "
            f"machines share, or name one in {FOLDER_SETTING}"
        )
    return _Cluster(client, folder, sum(client.nthreads().values()))


@contextmanager
def _shared_folder() -> Iterator[Path]:
    """A folder for one run. Those that killed runs left, and so nobody has locked, are removed."""
    from filelock import FileLock

    parent = Path(os.environ.get(FOLDER_SETTING, ".")).absolute()
    for lock in parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):
            with FileLock(lock, timeout=0):
                pass  # let go first, as Windows removes no lock that is held
            shutil.rmtree(lock.parent)
    with writing_errors(parent):
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with FileLock(folder / _LOCK):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def spread[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], *, threads: bool = True, batch: int = 1
) -> Iterator[Result]:
    """`map(work, items)` on the cluster, `batch` items to a task. Without a cluster it is on this
    machine's `threads`, unless the work has its own."""
    if (cluster := _cluster.get()) is None:
        return stream(work, items) if threads else map(work, items)
    chosen = chosen_budget.get()
    job = cluster.folder / f"{os.urandom(8).hex()}.job"
    with writing_errors(job):
        job.write_bytes(_packed((work, chosen.limit if chosen else _TASK_MEMORY), cluster.folder))
    return _results(cluster, job, iter(items), batch)


def _results(cluster: _Cluster, job: Path, items: Iterator[Any], batch: int) -> Iterator[Any]:
    lost = from_extra("dask", "distributed").KilledWorker
    pending: deque[Any] = deque()
    try:
        while (some := list(islice(items, batch))) or pending:
            if some:
                packed = _packed(some, cluster.folder)
                pending.append(cluster.client.submit(_task, job, packed, pure=False))
            if not some or len(pending) > 3 * cluster.threads:
                yield from pickle.loads(pending.popleft().result())
    except lost as error:
        raise LexiscopeError(
            "one task has killed several workers; give them more memory, or lower --memory"
        ) from error
    finally:
        for future in pending:
            future.cancel()


@lru_cache(maxsize=2)
def _job(path: Path) -> tuple[Callable[[Any], Any], int]:
    return pickle.loads(path.read_bytes())


def _task(job: Path, items: bytes) -> bytes:
    work, memory = _job(job)
    token = is_worker.set(True)
    try:
        with budget(memory):
            return _packed(list(map(work, pickle.loads(items))), job.parent)
    finally:
        is_worker.reset(token)


def _packed(value: object, folder: Path) -> bytes:
    """As Dask would pickle it, but with the place of each large array for its contents."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if not isinstance(item, np.ndarray) or item.nbytes < _LEAST_FOR_A_FILE:
                return super().reducer_override(item)
            return _reopened, (*_place(item, folder), item.dtype, item.shape, item.flags.writeable)

    Pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def _place(array: NDArray[Any], folder: Path) -> tuple[str, int]:
    """The file that has an array, and where in it; a new one unless it is mapped from one."""
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if isinstance(whole, np.memmap) and whole.filename and array.flags.c_contiguous:
        return str(whole.filename), whole.offset + array.ctypes.data - whole.ctypes.data
    path = folder / f"{os.urandom(8).hex()}.array"
    with writing_errors(path), path.open("wb") as file:
        check_space(folder, array.nbytes)
        file.write(np.ascontiguousarray(array).data)
    return str(path), 0


def _reopened(path: str, offset: int, dtype: Any, shape: Any, is_writable: bool) -> NDArray[Any]:
    try:
        return np.asarray(np.memmap(path, dtype, "c" if is_writable else "r", offset, shape))
    except FileNotFoundError as error:
        raise InputError(
            f"a worker cannot open {path}: it was replaced meanwhile, or is not on shared storage"
        ) from error
