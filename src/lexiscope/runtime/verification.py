"""`verify`: checking every byte of a store, of whatever kind."""

import json
import sys
from contextlib import suppress

import polars as pl

from lexiscope.runtime.files import PathLike, as_path
from lexiscope.runtime.notes import progress
from lexiscope.runtime.store import HEADER, Kind, Store


def verify(store: PathLike) -> pl.DataFrame:
    """Check every file of a stored corpus or model against its checksum.

    Opening a large store checks part of it, and the rest waits for work that is long enough. This
    checks it all, as after a copy. It raises `InputError`, naming the file, if one has changed.

    Returns:
        One row, with the `store`, its `kind`, and how many `files` and `bytes` are whole.
    """
    name = "corpus or model"
    with suppress(OSError, ValueError, KeyError, TypeError):  # opening will say what is wrong
        name = str(json.loads((as_path(store) / HEADER).read_bytes())["kind"])
    opened = Store(store, Kind(name, sys.maxsize, "restore it from a copy, or make it again", 0))
    sizes = {part: opened.size_of(part) for part in opened}
    with progress("Checking", sum(sizes.values())) as advance:
        for part, size in sizes.items():
            opened.verify([part])
            advance(size)
    row = {"store": str(store), "kind": name, "files": len(sizes), "bytes": sum(sizes.values())}
    return pl.DataFrame([row])
