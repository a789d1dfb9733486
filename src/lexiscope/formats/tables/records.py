"""Adding a score to each record of a stream, and keeping some, with all else left as it was."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formats.blocks.pieces import Piece, cut, line_cut
from lexiscope.formats.sources.decoding import decode
from lexiscope.formats.sources.streams import STDIN, open_bytes, plain_name
from lexiscope.formats.tables.columns import text_column_of
from lexiscope.formats.tables.json_lines import Records, lines_of, well_formed
from lexiscope.formats.tables.writing import sink_parquet
from lexiscope.formats.targets import writing_bytes
from lexiscope.runtime.cluster import spread
from lexiscope.runtime.files import PathLike, as_path, replacing

RECORD_FORMATS = ("jsonl", "parquet", "lines")
_ENDINGS = {
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
    "parquet": "parquet",
    "txt": "lines",
}
_SAMPLE = 100
_PIECES_IN_A_TASK = 8

Verdicts = tuple[pl.Series, pl.Series]
"""Each record's score, and whether it stays."""


@dataclass(frozen=True)
class Sieve:
    judge: Callable[[pl.Series], Verdicts]
    field: str
    drops: bool
    """Whether there is a bound at all."""
    text_column: str | None

    def field_taken(self, label: str) -> InputError:
        return InputError(f"{label} has a field {self.field!r} already; name ours with --field")


def _ending(path: PathLike) -> str:
    return Path(plain_name(str(path))).suffix.lower().removeprefix(".")


def sift(
    sieve: Sieve,
    source: PathLike,
    output: PathLike,
    input_format: str | None,
    encoding: str | None,
    on_batch: Callable[[Verdicts], None],
) -> None:
    if input_format is None and _ending(source) in ("csv", "tsv", "xlsx"):
        raise ParameterError(f"cannot filter {source}; save it as JSON Lines or Parquet")
    kind = input_format or _ENDINGS.get(_ending(source))
    require_choice("input format", kind or "lines", RECORD_FORMATS)
    if (kind == "parquet") != (_ending(output) == "parquet"):
        raise ParameterError("Parquet is filtered into a .parquet file, and nothing else is")
    source_file, output_file = as_path(source), as_path(output)
    if source_file.exists() and output_file.exists() and source_file.samefile(output_file):
        raise ParameterError(f"{output} is also the input; write to another file")
    if kind == "parquet":
        _sift_parquet(sieve, source_file, output, on_batch)
        return
    label = "standard input" if source == STDIN else str(source)
    with open_bytes(source) as file:
        pieces = cut(decode(file, label, encoding)[1], line_cut, label)
        first = next(pieces)
        if kind == "jsonl" or (kind is None and first.text.lstrip().startswith(b'{"')):
            work = _json_sifter(sieve, first)
        else:
            work = _line_sifter(sieve)
        with writing_bytes(output) as target:
            for text, verdicts in spread(work, chain([first], pieces), batch=_PIECES_IN_A_TASK):
                target.write(text)
                on_batch(verdicts)


def _joined(lines: pl.Series) -> bytes:
    return lines.str.join("").cast(pl.Binary).item()


def _as_text(scores: pl.Series, missing: str) -> pl.Series:
    largest = sys.float_info.max  # JSON has no infinity
    return scores.clip(-largest, largest).cast(pl.String).fill_null(missing)


def _line_sifter(sieve: Sieve) -> Callable[[Piece], tuple[bytes, Verdicts]]:
    def work(piece: Piece) -> tuple[bytes, Verdicts]:
        lines = lines_of(piece)
        scores, kept = sieve.judge(lines.str.strip_chars(" \t\r\n"))
        written = lines.filter(kept) if sieve.drops else _as_text(scores, "") + "\t" + lines
        return _joined(written), (scores, kept)

    return work


def _json_sifter(sieve: Sieve, first: Piece) -> Callable[[Piece], tuple[bytes, Verdicts]]:
    sample = [
        {
            key: well_formed(value) if isinstance(value, str) else None
            for key, value in record.items()
        }
        for record in islice(Records.of(first).objects(), _SAMPLE)
    ]
    column = (
        text_column_of(pl.DataFrame(sample), sieve.text_column, first.label) if sample else "text"
    )
    key = json.dumps(sieve.field, ensure_ascii=False)

    def work(piece: Piece) -> tuple[bytes, Verdicts]:
        records = Records.of(piece)
        lines = records.lines
        suspect = lines.str.contains(pl.escape_regex(key) + r"\s*:")
        for record in records.objects(suspect):
            if sieve.field in record:
                raise sieve.field_taken(piece.label)
        scores, kept = sieve.judge(records.strings(column))
        opening = lines.filter(kept).str.strip_suffix("}").str.strip_chars_end()
        comma = (opening != "{").replace_strict({True: ", ", False: ""}, return_dtype=pl.String)
        written = opening + comma + f"{key}: " + _as_text(scores.filter(kept), "null") + "}\n"
        return _joined(written), (scores, kept)

    return work


def _sift_parquet(
    sieve: Sieve, source: Path, output: PathLike, on_batch: Callable[[Verdicts], None]
) -> None:
    from polars.io.plugins import register_io_source

    if not source.is_file():
        raise InputError(f"there is no file {str(source)!r}")
    try:
        table = pl.scan_parquet(source.absolute(), glob=False, hive_partitioning=False)
        sample = table.head(_SAMPLE).collect()
        column = text_column_of(sample, sieve.text_column, str(source))
        if sieve.field in sample:
            raise sieve.field_taken(str(source))

        def work(batch: pl.DataFrame) -> tuple[pl.DataFrame, Verdicts]:
            scores, kept = sieve.judge(batch[column].cast(pl.String))
            return batch.with_columns(scores.alias(sieve.field)).filter(kept), (scores, kept)

        results = spread(work, table.collect_batches(chunk_size=5000))

        def sifted(*_: object) -> Iterator[pl.DataFrame]:
            for batch, verdicts in results:
                on_batch(verdicts)
                yield batch

        schema: Any = {**sample.schema, sieve.field: pl.Float64}
        with replacing(output) as draft, draft.open("wb") as file:
            sink_parquet(register_io_source(sifted, schema=schema), file)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot filter {source}: {str(error).splitlines()[0]}") from error
