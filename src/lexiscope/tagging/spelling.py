"""What a word's spelling tells a tagger, in any script, as hashes for each entry of a
vocabulary."""

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Layer
from lexiscope.learn.features import mixed
from lexiscope.runtime.arrays import Bytes, Keys, Positions
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.strings import packed
from lexiscope.text.normalizing import normalized

_LONGEST_AFFIX = 5
_AFFIXES = [f"{end}{k + 1}" for end in ("prefix", "suffix") for k in range(_LONGEST_AFFIX)]
ATTRIBUTES = ["lower", *_AFFIXES, "word", "shape"]


@kernel
def _hash(data: Bytes, offsets: Positions, longest: int, out: Keys) -> None:
    """Each string's hash, then those of its prefixes and suffixes of up to `longest` characters."""
    for row in range(offsets.size - 1):
        start, stop = offsets[row], offsets[row + 1]
        state, length = np.uint64(1), 0
        for at in range(start, stop):
            state = mixed(state, np.uint64(data[at]))
            if length < longest and (at + 1 == stop or data[at + 1] & 0xC0 != 0x80):
                length += 1
                out[row, length] = state
        out[row, 0] = state
        state, length = np.uint64(1), 0
        for at in range(stop - 1, start - 1, -1):
            state = mixed(state, np.uint64(data[at]))
            if length < longest and data[at] & 0xC0 != 0x80:
                length += 1
                out[row, longest + length] = state


def _hashes(strings: pl.Series, longest: int = 0) -> Keys:
    out = np.zeros((strings.len(), 1 + 2 * longest), dtype=np.uint64)
    _hash(*packed(strings), longest, out)
    return out


def shapes(words: pl.Series) -> pl.Series:
    """Runs of capitals, other letters and digits as one sign each.

    >>> shapes(pl.Series(["Ελλάς", "B-52s", "3.14"])).to_list()
    ['Xx', 'X-0x', '0.0']
    """
    runs = words.str.replace_all(r"[\p{L}\p{M}--\p{Lu}]+", "x").str.replace_all(r"\p{Lu}+", "X")
    return runs.str.replace_all(r"\p{N}+", "0")


def spellings(words: Layer) -> Keys:
    """The `ATTRIBUTES` of each type. An affix longer than the word is 0."""

    def make() -> Keys:
        exact = normalized(words.vocabulary, case_sensitive=True)
        lower = _hashes(exact.str.to_lowercase(), _LONGEST_AFFIX)
        return np.hstack([lower, _hashes(exact), _hashes(shapes(exact))])

    return words.derived("spelling hashes", make)
