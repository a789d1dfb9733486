"""Pairs to TMX, two files, `source ||| target` lines or a table."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import IO

import polars as pl

from lexiscope.errors import ParameterError
from lexiscope.formats.options import TABLES, format_by_ending
from lexiscope.formats.parallel.columns import language_code
from lexiscope.formats.parallel.reading import SEPARATOR, Pairs, ending_of, parallel_text
from lexiscope.formats.tables.writing import write_table
from lexiscope.formats.targets import writing_bytes
from lexiscope.runtime.files import PathLike, as_path, check_writable
from lexiscope.runtime.notes import counted, log


def write_pairs(
    pairs: Pairs,
    output: PathLike,
    *,
    target_output: PathLike | None = None,
    languages: str | Sequence[str] = (),
    encoding: str | None = None,
) -> None:
    """Write parallel text in the form that the name `output` asks for.

    That is TMX for `.tmx`, a table for a table's ending, and otherwise `source ||| target` lines.

    Args:
        pairs, encoding: As for `read_pairs`.
        target_output: Write the targets to this file and the sources to `output`, a line each.
        languages: The source's and the target's, for TMX. By default those of the input.
    """
    check_outputs(output, target_output)
    table, languages = parallel_text(pairs, languages, encoding)
    if target_output is not None:
        with ExitStack() as files:  # neither is replaced unless both can be written
            for path, side in zip((output, target_output), table, strict=True):
                put_lines(side, files.enter_context(writing_bytes(path)))
    elif ending_of(output) == "tmx":
        from lexiscope.formats.parallel.tmx import write_units

        codes = [language_code(name) for name in languages]
        if not (codes and all(codes)):
            codes = ["x-source", "x-target"]
            log.warning("Named the languages x-source and x-target; --languages gives their codes.")
        with writing_bytes(output) as file:
            write_units(table, file, codes)
    elif is_table(output):
        write_table(table, output)
    else:
        parted = table.select(pl.all().str.replace_all(r"\|{3,}", "¦¦¦"))
        if not parted.equals(table):
            log.warning("Wrote ¦¦¦ where the text itself has %s.", SEPARATOR)
        write_lines(parted["source"] + f" {SEPARATOR} " + parted["target"], output)
    if output != "-":
        names = " and ".join(os.fspath(path) for path in (output, target_output) if path)
        log.info("Wrote %s to %s.", counted(table.height, "pair"), names)


def is_table(path: PathLike) -> bool:
    return format_by_ending(os.fspath(path)) in TABLES


def check_outputs(*paths: PathLike | None) -> None:
    """Refuse, before any long work, files that cannot be written or that are named twice."""
    files = [as_path(path) for path in paths if path is not None and path != "-"]
    if len({file.resolve() for file in files}) < len(files):
        raise ParameterError("two outputs have the same name")
    for file in files:
        check_writable(file)


def put_lines(lines: pl.Series, file: IO[bytes]) -> None:
    for part in lines.to_frame().iter_slices(1 << 16):
        file.write((part.to_series() + "\n").str.join("").cast(pl.Binary).item())


def write_lines(lines: pl.Series, path: PathLike) -> None:
    with writing_bytes(path) as file:
        put_lines(lines, file)
