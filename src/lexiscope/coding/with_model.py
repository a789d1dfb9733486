"""Any bytes by a language model: its tokens, and beside them all that the tokens leave out.

That is a record for each token, which the adaptive model compresses: the gap before it if it is not
the usual one, and how it was written. An unknown word is spelt out there.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from functools import cache

import numpy as np

from lexiscope.coding import mixing, ngram_coding
from lexiscope.coding.coder import Coder
from lexiscope.errors import InputError
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.preparation import SPACE
from lexiscope.lm.vocabulary import END, START, UNKNOWN

_SIZES = struct.Struct("<III")
_SPELT, _GAP, _ESCAPE = "\x04", "\x05", "\x06"
_TEXT = r"(?:[^\x00-\x06]|\x06.)*"
_RECORD = re.compile(rf"(?s)(\x05{_TEXT})?(?:([\x00-\x03])|\x04({_TEXT})\x04|\Z)")
_UNKNOWN = "?!"
"""Stands for an unknown word where the usual gap is worked out."""
_REACH, _MOST_RECORDS = 2000, 16


def fingerprint(model: NgramModel) -> int:
    total = zlib.crc32(repr((model.preparation.unit, model.preparation.input_format)).encode())
    for array in (model.vocabulary.arrays[1], *model.ngrams.arrays):
        total = zlib.crc32(np.ascontiguousarray(array).data, total)
    return total


def _forms(spelling: str) -> list[str]:
    plain = spelling.replace(SPACE, " ")
    return [plain, plain.capitalize(), plain.upper(), plain.replace("'", "’")]


def _usual_gap(model: NgramModel, before: str, spelling: str) -> str:
    if model.preparation.unit == "characters" or not before:
        return ""
    touches = spelling in ",.;:!?)]”’—" or before in "([“‘—"
    return "" if touches and model.preparation.input_format == "text" else " "


def _escaped(text: str) -> str:
    return text if text.isprintable() else re.sub("[\x00-\x06]", _ESCAPE + r"\g<0>", text)


def _unescaped(text: str) -> str:
    return re.sub("(?s)\x06(.)", r"\1", text) if _ESCAPE in text else text


def _records(model: NgramModel, text: str) -> Iterator[tuple[int, str]]:
    """Each id with its record, and last what is left of the text. A token that preparing has
    changed beyond finding is passed over, and so stays in the gap."""
    readable = re.sub("[\udc80-\udcff]", "\ufffd", text)
    tokens = model.preparation.tokens(model.preparation.corpus([readable]))
    spellings, ids = tokens.spellings.to_list(), model.vocabulary.ids(tokens.spellings).tolist()
    ends, at, before = set(tokens.sentence_offsets.tolist()), 0, ""

    @cache
    def ways(kind: int) -> tuple[list[str], re.Pattern[str]]:
        loosely = re.escape(spellings[kind]).replace("'", "['’]").replace(SPACE, r"\s+")
        return _forms(spellings[kind]) * (ids[kind] != UNKNOWN), re.compile(loosely, re.IGNORECASE)

    for number, kind in enumerate(tokens.types.tolist(), 1):
        spelling = spellings[kind] if ids[kind] != UNKNOWN else _UNKNOWN
        usual = _usual_gap(model, before, spelling)
        if ids[kind] != UNKNOWN and text.startswith(usual + spelling, at) and SPACE not in spelling:
            at, before = at + len(usual) + len(spelling), spelling
            yield ids[kind], "\0"
        elif found := ways(kind)[1].search(text, at, at + _REACH):
            forms, gap, at, before = ways(kind)[0], text[at : found.start()], found.end(), spelling
            if found[0] in forms:
                form = chr(forms.index(found[0]))
            else:
                form = _SPELT + _escaped(found[0]) + _SPELT
            yield ids[kind], (_GAP + _escaped(gap)) * (gap != usual) + form
        if number in ends:
            yield END, ""
    yield END, _GAP + _escaped(text[at:])


def encode(model: NgramModel, data: bytes) -> tuple[bytes | None, float]:
    """With the cross-entropy of the tokens and of the records together."""
    try:
        numbers, records = zip(*_records(model, data.decode(errors="surrogateescape")), strict=True)
    except InputError:  # such as a megabyte with no place to cut it
        return None, 0
    ids, side = np.array(numbers[:-1], np.int32), "".join(records).encode(errors="surrogateescape")
    ngram_coding.run(model.ngrams, coder := Coder.writing(2 * len(data) + 64), ids)
    (coded_side, bits), coded = mixing.encode(side), coder.written()
    if coded is None or coded_side is None or max(len(side), ids.size) > _MOST_RECORDS * len(data):
        return None, 0
    marked = np.insert(ids, np.append(0, np.flatnonzero(ids == END) + 1), START)
    bits -= model.ngrams.score(marked).log10.clip(-12).sum(dtype=float) / np.log10(2)
    return _SIZES.pack(ids.size, len(side), len(coded)) + coded + coded_side, float(bits)


def decode(model: NgramModel, coded: bytes, size: int) -> bytes:
    """Damage gives nothing, or other bytes, which the file's checksum then refuses."""
    n_ids, n_side, n_coded = _SIZES.unpack_from(coded.ljust(_SIZES.size))
    if max(n_ids, n_side) > _MOST_RECORDS * size:
        return b""
    ids, rest = np.zeros(n_ids, np.int32), coded[_SIZES.size :]
    ngram_coding.run(model.ngrams, coder := Coder.reading(rest[:n_coded]), ids)
    if not coder.is_sound:
        return b""
    side = mixing.decode(rest[n_coded:], n_side).decode(errors="surrogateescape")
    ids, pieces, before, at = ids[ids != END], [], "", 0
    spellings = model.vocabulary.words.gather(ids).scatter(np.flatnonzero(ids == UNKNOWN), _UNKNOWN)
    for spelling in spellings:
        if (record := _RECORD.match(side, at)) is None:
            return b""
        (gap, form, spelt), at = record.groups(), record.end()
        pieces.append(_usual_gap(model, before, spelling) if gap is None else _unescaped(gap[1:]))
        pieces.append(_unescaped(spelt or "") if form is None else _forms(spelling)[ord(form)])
        before = spelling
    return "".join([*pieces, _unescaped(side[at + 1 :])]).encode(errors="surrogateescape")
