"""Bytes in a canonical Huffman code, after the 256 lengths that define it."""

import numpy as np

from lexiscope.formulas.information import canonical_codes, entropy, huffman_lengths
from lexiscope.runtime.arrays import Bytes, Positions
from lexiscope.runtime.kernels import i64, kernel

_SYMBOLS, _LONGEST = 256, 48


@kernel
def _write(data: Bytes, codes: Positions, lengths: Positions, out: Bytes) -> None:
    held, size, at = 0, 0, 0
    for byte in data:
        held, size = held << lengths[byte] | codes[byte], size + lengths[byte]
        while size >= 8:
            out[at], size, at = held >> size - 8 & 255, size - 8, at + 1
    out[at] = held << 8 - size & 255


@kernel
def _read(data: Bytes, of_length: Positions, symbols: Positions, out: Bytes) -> None:
    """The codes of one length are consecutive, and follow on from the shorter ones."""
    bit = 0
    for at in range(out.size):
        code, passed = 0, 0
        for length in range(1, _LONGEST):
            code = 2 * code + (i64(data[min(bit >> 3, data.size - 1)]) >> 7 - (bit & 7) & 1)
            bit += 1
            if code < of_length[length]:
                out[at] = symbols[passed + code]
                break
            code, passed = code - of_length[length], passed + of_length[length]


def encode(data: bytes) -> tuple[bytes, float]:
    """With the bytes' entropy in all."""
    text = np.frombuffer(data, np.uint8)
    counts = np.bincount(text, minlength=_SYMBOLS)
    lengths = huffman_lengths(counts.astype(float))
    out = np.empty(counts @ lengths // 8 + 1, np.uint8)
    _write(text, np.array(canonical_codes(lengths)), lengths, out)
    bits = entropy(counts / text.size) * text.size
    return lengths.astype(np.uint8).tobytes() + out.tobytes(), bits


def decode(coded: bytes, size: int) -> bytes:
    data, out = np.frombuffer(coded.ljust(_SYMBOLS + 1), np.uint8), np.zeros(size, np.uint8)
    lengths = data[:_SYMBOLS]
    symbols = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
    _read(data[_SYMBOLS:], np.bincount(lengths, minlength=_LONGEST), symbols, out)
    return out.tobytes()
