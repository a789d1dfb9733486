"""The one place where bytes of any encoding become text."""

import codecs
from collections.abc import Iterator
from typing import IO

import chardet

from lexiscope.errors import InputError, ParameterError

DETECTION_BYTES = 64 << 20
# Left to choose among all code pages, chardet takes half of all small Windows tables for DOS ones.
_LIKELY = (
    *(
        "ascii",
        "utf-8",
        "utf-8-sig",
        "utf-16",
        "utf-16-le",
        "utf-16-be",
        "utf-32",
        "utf-32-le",
        "utf-32-be",
    ),
    *(f"cp{page}" for page in (866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 6, 7)),
    *("koi8-r", "koi8-u", "mac-roman", "euc-jp", "iso2022-jp", "gb18030", "big5"),
)
_CHUNK = 1 << 16  # what decoding makes of this much stays in the cache


class NotText(InputError):
    """A file is of no use as text. Among other files it is skipped, for this `reason`."""

    def __init__(self, label: str, reason: str) -> None:
        super().__init__(f"cannot read {label}: it is {reason}")
        self.reason = reason


def check_encoding(encoding: str | None) -> None:
    try:
        b"" if encoding is None else "a".encode(encoding)
    except LookupError as error:
        raise ParameterError(
            f"unknown encoding {encoding!r}; use a name such as utf-8, cp1252 or shift_jis"
        ) from error


def decode(stream: IO[bytes], label: str, encoding: str | None) -> tuple[str, Iterator[bytes]]:
    """A stream's encoding, and its text as chunks of UTF-8 with no byte-order mark."""
    check_encoding(encoding)
    head = stream.read(_CHUNK if encoding else DETECTION_BYTES)
    if encoding is None:
        encoding = chardet.detect(
            head,
            max_bytes=len(head) or 1,
            compat_names=False,
            include_encodings=_LIKELY,
        )["encoding"]
        if encoding is None:
            raise NotText(label, "not text")
    name = codecs.lookup(encoding).name
    name = "utf-8" if name == "ascii" else name  # it may be ASCII only as far as was seen
    return name, _chunks(head, stream, label, name)


def read_text(stream: IO[bytes], label: str, encoding: str | None = None) -> str:
    """All the text of a small file, such as a word list."""
    return b"".join(decode(stream, label, encoding)[1]).decode()


def _raw_chunks(head: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    for start in range(0, len(head), _CHUNK):
        yield head[start : start + _CHUNK]
    del head
    while chunk := stream.read(_CHUNK):
        yield chunk
    yield b""


def _chunks(head: bytes, stream: IO[bytes], label: str, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = encoding in ("utf-8", "utf-8-sig")
    offset = 0
    raw_chunks = _raw_chunks(head, stream)
    del head
    for chunk in raw_chunks:
        try:
            text = decoder.decode(chunk, final=not chunk)
            utf8 = chunk if is_utf8 else text.encode()
        except UnicodeError as error:
            behind = len(getattr(error, "object", chunk)) - getattr(error, "start", 0)
            raise InputError(
                f"cannot read {label}: the byte at offset {offset + len(chunk) - behind:,} is not "
                f"{encoding}; name the right encoding with --encoding"
            ) from error
        yield utf8.removeprefix(codecs.BOM_UTF8) if offset == 0 else utf8
        offset += len(chunk)
