"""Where a stream of bytes goes: standard output, or a file that is compressed by its ending."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from lexiscope.runtime.files import PathLike, replacing

OUTPUT_FORMATS = ("conllu", "iob", "tagged", "trees", "vrt", "tokens", "text", "jsonl", "parquet")


@contextmanager
def writing_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream to `-` or to a file, which is replaced only when all of it has been written."""
    if path == "-":
        yield sys.stdout.buffer
        return
    ending = Path(path).suffix.lower()[1:]
    compression: Any = ending if ending in ("gz", "bz2", "xz", "zst") else None
    with (
        replacing(path, is_text=True) as draft,
        xopen(draft, "wb", threads=0, format=compression) as file,
    ):
        yield file
