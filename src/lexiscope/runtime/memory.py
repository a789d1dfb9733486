"""Keeping the peak of memory down."""

import ctypes
import os
import sys


def spare_memory() -> None:
    """Before Polars is imported: have it return freed memory at once, and not a second later."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")


def release_memory() -> None:
    """Hand freed memory back to the system, between two phases of long work.

    glibc keeps what each thread has freed for that thread, where the next phase cannot use it.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
