"""Putting corrections into a text or its file, and changing nothing else."""

import codecs
import io
import os
import unicodedata
from contextlib import suppress

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.sources.decoding import check_encoding, decode
from lexiscope.formats.sources.streams import open_bytes, plain_name
from lexiscope.runtime.files import PathLike, as_path
from lexiscope.text.blocks import TextBlock
from lexiscope.text.scanner import scan

_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
"""Codecs that keep a byte-order mark as a character, and so write it again as it was."""


def replaced(text: str, corpus: Corpus, corrections: pl.DataFrame) -> str:
    """Given the text's own corpus, whose tokens are in form NFC where the text may not be."""
    block, words = TextBlock.of([text.encode()]), corpus.layers["word"]
    (starts, stops), pieces, done = scan(block), [], int(block.starts[0])
    for at, suggestion in corrections.select("at", "suggestion").rows():
        written = block.decode(starts[at], stops[at]) if at < starts.size else ""
        if unicodedata.normalize("NFC", written) != words.vocabulary[int(words.ids[at])]:
            raise InputError(
                "the text has a megabyte with no sentence end, so it cannot be rewritten"
            )
        pieces += [block.decode(done, starts[at]), suggestion]
        done = stops[at]
    return "".join([*pieces, block.decode(done, block.stops[0])])


def read_exactly(path: PathLike, encoding: str | None) -> tuple[str, str]:
    """A plain file's text, and the encoding that gives its bytes again."""
    check_encoding(encoding)
    label = os.fspath(path)
    if format_by_ending(plain_name(label)) not in (None, "text") or as_path(path).is_dir():
        raise InputError(f"only a file of plain text can be rewritten, and {label} is none")
    with open_bytes(path) as stream:
        data = stream.read()
    name, chunks = decode(io.BytesIO(data), label, encoding)
    list(chunks)  # which names any byte that is not of this encoding
    name = next((own for mark, own in _MARKED.items() if data.startswith(mark)), name)
    with suppress(UnicodeError):
        if (text := data.decode(name)).encode(name) == data:
            return text, name
    raise InputError(f"{label} would not come back the same in {name}; save it as UTF-8 first")
