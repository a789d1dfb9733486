"""Every command and every public function, on three sizes of input."""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

from benchmarks.everything.jobs import COMMANDS
from benchmarks.everything.workplace import SIZES, workplace
from benchmarks.harness import LEXISCOPE, command, megabytes, scratch, seconds

TITLES = dict(zip(SIZES, ("Tiny", "Usual", "Ten times"), strict=True))


def first_run(line):
    with scratch() as cache:
        return command(LEXISCOPE, *shlex.split(line), runs=1, NUMBA_CACHE_DIR=str(cache))


def commands():
    used = {}
    for size in SIZES:
        with chdir(workplace(size)):
            runs = 2 if size == "tiny" else 1  # the first may have to compile
            used[size] = [command(LEXISCOPE, *shlex.split(line), runs=runs) for line in COMMANDS]
    # Compiling takes one core. Saves are atomic, so one job may read what another is rewriting.
    with chdir(workplace("tiny")), ThreadPoolExecutor(2) as pool:
        first = list(pool.map(first_run, COMMANDS))
    for k, line in enumerate(COMMANDS):
        yield {
            "Command": f"`{line.partition(' -o ')[0].partition(' --save ')[0]}`",
            "First run": seconds(first[k].seconds),
            **{TITLES[size]: seconds(used[size][k].seconds) for size in SIZES},
            "Peak MB": " / ".join(megabytes(used[size][k].peak_bytes)[:-3] for size in SIZES),
        }


def functions():
    from benchmarks.everything.functions import public_functions

    line = [sys.executable, "-m", "benchmarks.everything.functions", *SIZES]
    found = json.loads(subprocess.check_output(line))
    for name, _, _ in public_functions():
        if name in found["tenfold"]:
            yield {
                "Function": f"`{name}`",
                **{TITLES[size]: seconds(found[size][name][0]) for size in SIZES},
                "Memory added": megabytes(max(found["tenfold"][name][1], 0)),
            }
        elif name not in ("serve", "time_limit"):  # these have no work of their own to time
            print(f"No job calls {name}.", file=sys.stderr)


TABLES = {"every command": commands, "every function": functions}
