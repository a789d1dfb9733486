"""The one decorator for compiled loops, and the machine operations that they share.

Importing this module imports Numba, which takes longer than many whole commands. Modules with
kernels are therefore imported inside the functions that need them.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic

from lexiscope.runtime.notes import log

if TYPE_CHECKING:

    def i64(value: Any) -> int:
        """A cast inside a kernel, where narrow integers would otherwise keep their width."""

else:
    i64 = np.int64

LANES = 16

# Kernels never allocate (their wrappers do), so reference counting, which costs an atomic
# operation per array per call, is switched off.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a function that Python calls, and keep the machine code on disk."""
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder for the cache is writable
        _CompilationNotice.message = (
            "Compiling for this machine. That takes a few seconds on every run, as there is "
            "nowhere to keep the result; name a writable folder in NUMBA_CACHE_DIR."
        )
        return numba.njit(**_OPTIONS)(function)
    if cache := getattr(compiled, "_cache", None):
        save = cache.save_overload

        def save_if_there_is_room(*arguments: Any) -> None:
            with suppress(OSError):
                save(*arguments)

        cache.save_overload = save_if_there_is_room
    return compiled


def helper[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a function that only kernels call, and that has a body worth a call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile a small function into each kernel that calls it."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return numba.njit(**options)(function)


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(definition)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@_operation
def load_word(_: Any, data: Any, at: Any) -> Any:
    """The eight bytes at `data[at]` as a little-endian uint64. Buffers are padded for this."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return numba.uint64(data, numba.int64), generate


@_operation
def store_word(_: Any, data: Any, at: Any, word: Any) -> Any:
    """Write a uint64 as the eight bytes at `data[at]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments[:2])
        builder.store(arguments[2], builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)
        return context.get_dummy_value()

    return numba.void(data, numba.int64, numba.uint64), generate


@_operation
def trailing_zeros(_: Any, word: Any) -> Any:
    """How many of a uint64's lowest bits are zero; 64 for 0."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return numba.int64(numba.uint64), generate


@_operation
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading `array[at]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte_pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = _address(context, builder, signature.args[0], *arguments)
        shape = ir.FunctionType(ir.VoidType(), [byte_pointer, number, number, number])
        call = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], shape)
        builder.call(call, [builder.bitcast(address, byte_pointer), *map(number, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


@_operation
def sum_lanes(_: Any, values: Any, starts: Any, count: Any, lane: Any, sums: Any) -> Any:
    """Set `LANES` of the float32 `sums`, from `lane` on, to the sums of as many int8 or float32
    `values` from `lane` past each of `count` starts. Numba's own loop is slow on so few."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def lanes(k: int, at: Any, item: Any) -> Any:
            address = _address(context, builder, signature.args[k], arguments[k], at)
            return builder.bitcast(address, ir.VectorType(item, LANES).as_pointer())

        floats, item = ir.VectorType(ir.FloatType(), LANES), context.get_data_type(values.dtype)
        total = cgutils.alloca_once_value(builder, ir.Constant(floats, [0.0] * LANES))
        with cgutils.for_range(builder, arguments[2]) as loop:
            start = builder.load(_address(context, builder, starts, arguments[1], loop.index))
            found = builder.load(lanes(0, builder.add(start, arguments[3]), item), align=1)
            found = builder.sitofp(found, floats) if values.dtype == numba.int8 else found
            builder.store(builder.fadd(builder.load(total), found), total)
        builder.store(builder.load(total), lanes(4, arguments[3], ir.FloatType()), align=1)
        return context.get_dummy_value()

    return numba.void(values, starts, numba.int64, numba.int64, sums), generate


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains the one slow run. Numba sends this event only when its cache has no entry."""

    told = False
    message = "Compiling for this machine: a few seconds, the first time only."

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("lexiscope.")
        if ours and not self.told:
            self.told = True
            log.info(self.message)

    def on_end(self, _ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
