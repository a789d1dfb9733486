"""Run the jobs in this process, with a clock on every public function. Prints JSON."""

import contextlib
import inspect
import json
import os
import pkgutil
import re
import shlex
import sys
import time
from collections.abc import Iterator
from functools import wraps
from importlib import import_module
from pathlib import Path

import lexiscope as ls
from benchmarks.everything.jobs import CALLS, COMMANDS
from benchmarks.everything.workplace import SIZES, workplace
from lexiscope.cli.app import run


def public_functions(package=ls, prefix=""):
    """Each one's name, the class or the package that has it, and the function."""
    for name in package.__all__:
        if inspect.ismodule(item := getattr(package, name)):
            yield from public_functions(item, f"{name}.")
        elif inspect.isfunction(item):
            yield prefix + name, package, item
        else:
            for method, function in vars(item).items():
                is_public = method[0] != "_" and not hasattr(function, "__isabstractmethod__")
                if inspect.isfunction(function) and function.__doc__ and is_public:
                    yield f"{name}.{method}", item, function


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


class Clock:
    """Keeps the longest call of each function, with how far the memory had risen by its end."""

    def __init__(self):
        self.found, self._base = {}, None

    def timed(self, name, function):
        @wraps(function)
        def call(*arguments, **options):
            if is_outermost := self._base is None:
                Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
                self._base = resident("VmRSS")
            start, base = time.perf_counter(), self._base
            try:
                result = function(*arguments, **options)
                return iter(list(result)) if isinstance(result, Iterator) else result
            finally:
                if (taken := time.perf_counter() - start) > self.found.get(name, [0])[0]:
                    self.found[name] = taken, resident("VmHWM") - (base or 0)
                if is_outermost:
                    self._base = None

        return call

    def attach(self):
        names = (found.name for found in pkgutil.walk_packages(ls.__path__, "lexiscope."))
        modules = [ls, *(import_module(name) for name in names if "__main__" not in name)]
        for name, owner, function in list(public_functions()):
            timed = self.timed(name, function)
            for holder in [owner, *modules]:
                for key in [key for key, value in vars(holder).items() if value is function]:
                    setattr(holder, key, timed)


def run_jobs():
    for line in COMMANDS:
        if run([*shlex.split(line), "--quiet"]):
            raise SystemExit(f"failed: {line}")
    for call in CALLS:
        sides = Path("source.txt"), Path("target.txt")
        eval(call, {"ls": ls, "plots": ls.plots, "corpus": ls.read("texts.lsx"), "sides": sides})


def main():
    clock, folders, found = Clock(), {size: workplace(size) for size in SIZES}, {}
    clock.attach()
    with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
        for size in ["tiny", *sys.argv[1:]]:  # the first round loads the libraries and the kernels
            os.chdir(folders[size])
            clock.found = found[size] = {}
            run_jobs()
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
