"""What a word's spelling tells a tagger, in any script, as hashes for each entry of a
vocabulary."""

import numpy as np

from lexiscope.corpus.layer import Layer
from lexiscope.learn.features import mixed
from lexiscope.query.strings import spellings_of
from lexiscope.runtime.arrays import Bytes, Keys, Positions, read_only
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.strings import packed
from lexiscope.text import characters as c

_LONGEST_AFFIX = 5
_AFFIXES = [f"{end}{k + 1}" for end in ("prefix", "suffix") for k in range(_LONGEST_AFFIX)]
_AS_TYPED = {**dict.fromkeys("“”„«»", '"'), "‘": "'", "—": "--", "―": "--", "–": "-", "…": "..."}
"""So that a treebank of typed text serves for print, and the reverse."""
_SMALL, _CAPITAL, _DIGIT = b"xX0"
_SIGN_OF_CLASS = np.zeros(c.SYMBOL + 1, np.int64)
_SIGN_OF_CLASS[[c.LOWER, c.CASELESS, c.MARK, c.UNSPACED]] = _SMALL
_SIGN_OF_CLASS[[c.UPPER, c.DIGIT]] = _CAPITAL, _DIGIT
ATTRIBUTES = ["lower", *_AFFIXES, "word", "shape"]


@kernel
def _hash_affixes(data: Bytes, offsets: Positions, out: Keys) -> None:
    """Each string's hash, then those of its prefixes and suffixes."""
    for row in range(offsets.size - 1):
        start, stop = offsets[row], offsets[row + 1]
        state, length = np.uint64(1), 0
        for at in range(start, stop):
            state = mixed(state, np.uint64(data[at]))
            if length < _LONGEST_AFFIX and (at + 1 == stop or data[at + 1] & 0xC0 != 0x80):
                length += 1
                out[row, length] = state
        out[row, 0] = state
        state, length = np.uint64(1), 0
        for at in range(stop - 1, start - 1, -1):
            state = mixed(state, np.uint64(data[at]))
            if length < _LONGEST_AFFIX and data[at] & 0xC0 != 0x80:
                length += 1
                out[row, _LONGEST_AFFIX + length] = state


@kernel
def _hash_shapes(data: Bytes, offsets: Positions, classes: Bytes, out: Keys) -> None:
    """Each string's hash, and that of its shape: runs of capitals, of other letters and of digits
    as one sign each, so that B-52s is X-0x."""
    for row in range(offsets.size - 1):
        word = shape = np.uint64(1)
        before = 0
        for at in range(offsets[row], offsets[row + 1]):
            word = mixed(word, np.uint64(data[at]))
            if data[at] & 0xC0 != 0x80:
                sign = c.character_at(data, at)[0]
                sign = _SIGN_OF_CLASS[classes[sign]] or sign
                if sign != before or sign not in (_SMALL, _CAPITAL, _DIGIT):
                    shape, before = mixed(shape, np.uint64(sign)), sign
        out[row, -2], out[row, -1] = word, shape


def spellings(words: Layer) -> Keys:
    """The `ATTRIBUTES` of each type. An affix longer than the word is 0."""

    def make() -> Keys:
        exact = spellings_of(words).replace(_AS_TYPED)
        out = np.zeros((exact.len(), len(ATTRIBUTES)), dtype=np.uint64)
        _hash_affixes(*packed(exact.str.to_lowercase()), out)
        _hash_shapes(*packed(exact), c.character_classes(), out)
        return out

    return words.derived("spelling hashes", make)


@kernel
def _find(keys: Keys, wanted: Keys, places: Positions) -> None:
    """Binary search for all at once, a step at a time, so that no step waits for memory."""
    size = keys.size
    while size > 1:
        half = size >> 1
        for k in range(wanted.size):
            places[k] += half * (keys[places[k] + half] <= wanted[k])
        size -= half
    for k in range(wanted.size):
        places[k] = places[k] if keys[places[k]] == wanted[k] else -1


def places_among(keys: Keys, wanted: Keys) -> Positions:
    """The place of each wanted key among some ascending ones, or -1."""
    places = np.zeros(wanted.size, np.int64)
    if not keys.size:
        return places - 1
    _find(read_only(keys), read_only(np.ascontiguousarray(wanted)), places)
    return places
