"""The one place where bytes of any encoding become text."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import IO

from lexiscope.errors import InputError, ParameterError

DETECTION_BYTES = 64 << 20
# Left to choose among all code pages, chardet takes some small Windows tables for DOS ones.
_LIKELY = (
    *("ascii", "utf-8", "utf-8-sig"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
    *(f"cp{page}" for page in (866, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (2, 5, 6, 7)),
    *("koi8-r", "koi8-u", "mac-roman", "euc-jp", "iso2022-jp", "gb18030", "big5"),
)
_DOS, _ENOUGH_FOR_DOS = ("cp437", "cp850", "cp852"), 4
"""These are candidates too if a file of over 1 KB has so many different bytes beyond ASCII."""
_DECLARES = re.compile(rb"(?i)<(?:\?xml|meta)\s[^<>]*(?:encoding|charset)")
_CHUNK = 1 << 16  # what decoding makes of this much stays in the cache
_FEW_BAD_BYTES, _BYTES_FOR_ONE_MORE = 5, 20_000
"""More bad bytes than this are no accident, but a part of the file in another encoding."""
_REPLACEMENT = "\ufffd"
_ASCII = re.compile(r"[\0-\x7f]+")
_NOT_BY_CHANCE = re.compile(r"[^\ufffd]{24}")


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


def decode(
    stream: IO[bytes],
    label: str,
    encoding: str | None,
    on_damage: Callable[[str], None] | None = None,
) -> tuple[str, Iterator[bytes]]:
    """A stream's encoding, and its text as chunks of UTF-8 with no byte-order mark.

    A byte that does not fit is an error. With `on_damage`, a few such bytes in UTF-8 become
    U+FFFD, and it is told where the first one is.
    """
    check_encoding(encoding)
    head = stream.read(min(_CHUNK, DETECTION_BYTES))  # a short file is spared the large buffer
    if len(head) == _CHUNK and not encoding:
        head += stream.read(DETECTION_BYTES - _CHUNK)
    name = codecs.lookup(encoding or _encoding_of(head, label)).name
    name = "utf-8" if name == "ascii" else name  # it may be ASCII only as far as was seen
    is_lenient = name.startswith("utf-8") and not encoding
    return name, _chunks(head, stream, label, name, on_damage if is_lenient else None)


def read_text(stream: IO[bytes], label: str, encoding: str | None = None) -> str:
    """All the text of a small file, such as a word list."""
    return b"".join(decode(stream, label, encoding)[1]).decode()


def _encoding_of(head: bytes, label: str) -> str:
    if _is_utf8(head):
        return "utf-8"
    import chardet

    is_varied = len(set(head[:_CHUNK]).difference(range(128))) >= _ENOUGH_FOR_DOS
    likely = _LIKELY + _DOS * (is_varied and len(head) > 1000)
    encoding = chardet.detect(
        head,
        max_bytes=len(head),
        compat_names=False,
        prefer_superset=True,  # what is called Latin-1 is Windows-1252, as in a browser
        include_encodings=None if _DECLARES.search(head, 0, 4096) else likely,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise NotText(label, "not text")
    return encoding


def _is_utf8(head: bytes) -> bool:
    """Whether the well-formed letters beyond ASCII are at least as many as the bad bytes, or come
    in a long run, as when two files were joined.

    chardet rules UTF-8 out at the first bad byte, and its confidence does not tell such a file
    from a small table in Windows-1252. Legacy text has two bad bytes or more for each letter that
    is well-formed by chance.
    """
    if head.find(b"\0", 0, _CHUNK) >= 0 or head.find(b"\x1b$", 0, _CHUNK) >= 0:
        return False  # binary, UTF-16 or ISO-2022
    if head.isascii():
        return True
    lead = 0
    for start in range(0, len(head), _CHUNK):
        text = head[start : start + _CHUNK].decode(errors="replace")
        if _REPLACEMENT not in text and not text.isascii():
            return True
        letters = _ASCII.sub("", text)
        if any(len(set(run)) > 2 for run in _NOT_BY_CHANCE.findall(letters)):
            return True
        lead += len(letters) - 2 * letters.count(_REPLACEMENT)
    return lead >= 0


def _raw_chunks(head: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    for start in range(0, len(head) or 1, _CHUNK):
        yield head[start : start + _CHUNK]
    del head
    while chunk := stream.read(_CHUNK):
        yield chunk


def _chunks(
    head: bytes,
    stream: IO[bytes],
    label: str,
    encoding: str,
    on_damage: Callable[[str], None] | None,
) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    offset, known_size, bad_bytes = 0, len(head), 0
    raw_chunks = chain(_raw_chunks(head, stream), [b""])
    del head
    for chunk, following in pairwise(raw_chunks):
        try:
            text = decoder.decode(chunk, final=not following)
        except UnicodeError as error:
            data, start = getattr(error, "object", chunk), getattr(error, "start", 0)
            if not bad_bytes:
                first_bad = offset + len(chunk) - len(data) + start
                before = data[max(start - 40, 0) : start].decode(encoding, "ignore")
                place = f"offset {first_bad:,}" + f", after {before[-20:]!r}" * bool(before)
            decoder.errors = "replace"
            text = decoder.decode(chunk, final=not following)
            decoder.errors = "strict"
            bad_bytes += text.count(_REPLACEMENT)
            most = _FEW_BAD_BYTES + max(offset, known_size) // _BYTES_FOR_ONE_MORE
            if on_damage is None or bad_bytes > most:
                raise InputError(
                    f"cannot read {label}: the byte at {place}{',' * bool(before)} is not "
                    f"{encoding}; correct the file, or name the right encoding with --encoding"
                ) from error
        text = text if offset else text.removeprefix("\ufeff")
        yield (text if following else text.rstrip("\x1a")).encode()  # DOS ends a file with Ctrl-Z
        offset += len(chunk)
    if bad_bytes and on_damage:
        on_damage(f"{bad_bytes:,}, from {place}" if bad_bytes > 1 else place)
