"""Timing calls and whole commands, and laying the results out."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

LEXISCOPE = Path(sys.executable).with_name("lexiscope")


def race(*calls: Callable[[], object], runs: int = 4, budget: float = 6) -> list[float]:
    """The best wall time of each call. They take turns, so a slow spell hits them all.

    A call is not repeated once it has used its budget of seconds.
    """
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(runs):
        for call, taken in zip(calls, times, strict=True):
            for _ in range(2):  # the second time, the processor's cache is the call's own
                if sum(taken) < budget:
                    start = time.perf_counter()
                    call()
                    taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


# A child's peak memory counts its parent's at the fork, so a small process starts the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def command(*arguments: object, runs: int = 5, **environment: str) -> Usage:
    """The best wall time of a whole command, start-up included, and its peak memory."""
    line = [sys.executable, "-c", _MEASURE, *map(str, arguments)]
    results = [
        subprocess.check_output(line, env={**os.environ, **environment}).split()
        for _ in range(runs)
    ]
    return min(Usage(float(seconds), int(peak)) for seconds, peak in results)


def watched(*arguments: object, **environment: str) -> Usage:
    """One run of a long command, and the peak of its memory less the mapped files (Linux)."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        list(map(str, arguments)), env={**os.environ, **environment}, **quiet
    )
    while process.poll() is None:
        _, resident, mapped, *_ = map(int, Path(f"/proc/{process.pid}/statm").read_text().split())
        peak = max(peak, (resident - mapped) * os.sysconf("SC_PAGE_SIZE"))
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(time.perf_counter() - start, peak)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def seconds(value: float) -> str:
    if value < 1e-4:
        return f"{value * 1e6:.2g} µs" if value < 1e-5 else f"{value * 1e6:.0f} µs"
    return f"{value * 1e3:.3g} ms" if value < 1 else f"{value:.3g} s"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def versus(job: str, ours: float, peer: str, theirs: float, target: float | None = None) -> dict:
    """A row that sets our time beside a peer's."""
    return {
        "Job": job,
        "Lexiscope": seconds(ours),
        "Peer": peer,
        "Peer's time": seconds(theirs),
        "Times as fast": f"{theirs / ours:{',.0f' if theirs > 100 * ours else '.3g'}}",
        "Aim": "" if target is None else f"{target:.2g}",
    }
