"""Compressed files. `docs/architecture.md` has their format."""

import io
import os
import struct
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.coding import huffman_coding, mixing
from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formats.sources.streams import STDIN, open_raw, reading_errors
from lexiscope.formulas.information import code_table
from lexiscope.runtime.files import PathLike, as_path, replacing
from lexiscope.runtime.notes import Advance, log, progress
from lexiscope.runtime.threads import stream

if TYPE_CHECKING:
    from lexiscope.lm.model import LanguageModel

METHODS = ("arithmetic", "huffman")
BLOCK_BYTES = 4 << 20
_MAGIC, _VERSION, _WITH_MODEL = b"LXZ", 1, len(METHODS)
_HEADER, _BLOCK = struct.Struct("<3sBBI"), struct.Struct("<III")

type Model = "LanguageModel | PathLike | None"


class _Codec(NamedTuple):
    fingerprint: int
    encode: Callable[[bytes], tuple[bytes | None, float]]
    decode: Callable[[bytes, int], bytes]


def _codec(method: int, model: Model) -> _Codec:
    if method != _WITH_MODEL or model is None:
        module = (mixing, huffman_coding)[method]
        return _Codec(0, module.encode, module.decode)
    from lexiscope.coding import with_model
    from lexiscope.lm.loading import as_ngram_model

    loaded = as_ngram_model(model, "used to compress")
    if loaded.preparation.layer != "word" or loaded.preparation.own_tokenizer:
        raise InputError("compressing takes a model of words or characters, cut by our own rules")
    return _Codec(
        with_model.fingerprint(loaded),
        partial(with_model.encode, loaded),
        partial(with_model.decode, loaded),
    )


@contextmanager
def _reading(source: PathLike | bytes) -> Iterator[tuple[IO[bytes], Advance]]:
    with reading_errors(_label(source)):
        opened = io.BytesIO(source) if isinstance(source, bytes) else open_raw(source)
        size = 0 if isinstance(source, bytes) or source == STDIN else as_path(source).stat().st_size
    with opened as given, progress("Coding", size or None) as advance:
        yield given, advance


@contextmanager
def _writing(output: PathLike | IO[bytes]) -> Iterator[IO[bytes]]:
    """The bytes as they are, whatever the name. A file is replaced only once it is whole."""
    if not isinstance(output, str | os.PathLike):
        yield output
    elif output == "-":
        yield sys.stdout.buffer
    else:
        with replacing(output) as draft, draft.open("wb") as file:
            yield file


def _label(source: PathLike | bytes) -> str:
    if isinstance(source, bytes):
        return "the data"
    return "standard input" if source == STDIN else os.fspath(source)


def _blocks(given: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(given.read, BLOCK_BYTES), b"")


def compress(
    source: PathLike | bytes,
    output: PathLike | IO[bytes],
    *,
    method: str = "arithmetic",
    model: Model = None,
) -> pl.DataFrame:
    """Compress any file, or bytes, to a file or a binary stream.

    Args:
        method: `arithmetic`, with a model that adapts as it goes; or `huffman`, a code for each
            byte.
        model: A language model to drive the arithmetic coding. Decompressing needs the same.

    Returns:
        `bytes`, `compressed_bytes`, `bits_per_byte`, and the `entropy_bits_per_byte` that it
        approaches: the model's cross-entropy, or for Huffman the entropy of the bytes.
    """
    require_choice("method", method, METHODS)
    if model is not None and method != METHODS[0]:
        raise ParameterError("a model goes with the method arithmetic")
    number = METHODS.index(method) if model is None else _WITH_MODEL
    codec, size, bits, check = _codec(number, model), 0, 0.0, 0
    with _reading(source) as (given, advance), _writing(output) as file:
        written = file.write(_HEADER.pack(_MAGIC, _VERSION, number, codec.fingerprint))
        for data, (coded, own) in stream(lambda data: (data, codec.encode(data)), _blocks(given)):
            size, check = size + len(data), zlib.crc32(data, check)
            bits += 8 * len(data) if coded is None else own
            kept = coded if coded is not None and len(coded) < len(data) else data
            written += file.write(_BLOCK.pack(len(data), len(kept), check) + kept)
            advance(len(data))
        written += file.write(_BLOCK.pack(0, 0, check))
    rates = np.array([8 * written, bits]) / (size or np.nan)
    return pl.DataFrame(
        {
            "bytes": size,
            "compressed_bytes": written,
            "bits_per_byte": rates[:1],
            "entropy_bits_per_byte": rates[1:],
        },
        nan_to_null=True,
    )


def decompress(
    source: PathLike | bytes, output: PathLike | IO[bytes], *, model: Model = None
) -> None:
    """Get back exactly what `compress` was given. A damaged file or the wrong model is an error."""
    label = _label(source)
    damaged = InputError(f"{label} is damaged or cut short")
    with _reading(source) as (given, advance), _writing(output) as file:

        def read(size: int) -> bytes:
            if len(data := given.read(size)) != size:
                raise damaged
            return data

        def blocks() -> Iterator[tuple[bytes, int, int]]:
            size = 1
            while size:
                size, n_coded, check = _BLOCK.unpack(read(_BLOCK.size))
                if not n_coded <= size <= BLOCK_BYTES:
                    raise damaged
                yield read(n_coded), size, check

        codec, total = _stored_codec(given.read(_HEADER.size), label, model), 0

        def decoded(block: tuple[bytes, int, int]) -> tuple[bytes, int, int]:
            coded, size, check = block
            return coded if len(coded) == size else codec.decode(coded, size), len(coded), check

        for data, n_coded, check in stream(decoded, blocks()):
            if (total := zlib.crc32(data, total)) != check:
                raise damaged
            file.write(data)
            advance(n_coded)
        if given.read(1):
            raise InputError(f"{label} goes on past its end; were two files joined?")


def _stored_codec(header: bytes, label: str, model: Model) -> _Codec:
    magic, version, method, fingerprint = _HEADER.unpack(header.ljust(_HEADER.size, b"\xff"))
    if magic != _MAGIC:
        raise InputError(f"{label} was not made by `lexiscope compress`")
    if version != _VERSION or method > _WITH_MODEL:
        raise InputError(f"{label} is damaged, or was made by a newer Lexiscope")
    if method == _WITH_MODEL and model is None:
        raise InputError(
            f"{label} was compressed with a language model; give the same with --model"
        )
    if method != _WITH_MODEL and model is not None:
        log.info("%s was compressed without a model, so none is used.", label)
    codec = _codec(method, model)
    if codec.fingerprint != fingerprint:
        raise InputError(f"{label} was compressed with another model, or is damaged")
    return codec


def byte_code(source: PathLike | bytes) -> pl.DataFrame:
    """The Huffman code of a file's bytes, as `stats.huffman` gives it."""
    counts = np.zeros(256)
    with _reading(source) as (given, _):
        for data in _blocks(given):
            counts += np.bincount(np.frombuffer(data, np.uint8), minlength=256)
    names = [
        chr(byte) if 32 < byte < 127 else "space" if byte == 32 else f"0x{byte:02x}"
        for byte in range(256)
    ]
    return code_table(names, counts / (counts.sum() or 1)).drop_nulls()
