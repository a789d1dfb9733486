"""A binary arithmetic coder in whole numbers, so that every machine makes the same bytes.

Witten, Neal and Cleary (1987), "Arithmetic coding for data compression", in the carryless form of
Mahoney's PAQ. One function both writes and reads, so a model is written once for both.
"""

from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Bytes, Floats, Positions
from lexiscope.runtime.kernels import i64, inline

ONE = 1 << 16
"""Probabilities are in so many parts."""
_LOW, _HIGH, _WINDOW, _AT = range(4)
_ALL = (1 << 32) - 1


class Coder(NamedTuple):
    data: Bytes
    state: Positions
    is_reading: bool
    bits: Floats
    """What the model says that the input takes: the sum of its −log₂ p."""

    @classmethod
    def writing(cls, room: int) -> "Coder":
        return cls(np.empty(room + 8, np.uint8), np.array([0, _ALL, 0, 0]), False, np.zeros(1))

    @classmethod
    def reading(cls, coded: bytes) -> "Coder":
        data = np.frombuffer(bytearray(coded + bytes(4)), np.uint8)
        window = int.from_bytes(data[:4].tobytes())
        return cls(data, np.array([0, _ALL, window, 4]), True, np.zeros(1))

    @property
    def is_sound(self) -> bool:
        """False if it ran out of room, or if damage led it past the end of what it reads."""
        return bool(self.state[_AT] < self.data.size)

    def written(self) -> bytes | None:
        """None if it ran out of room."""
        last = bytes([int(self.state[_HIGH]) >> 24])
        return self.data[: self.state[_AT]].tobytes() + last if self.is_sound else None


@inline
def has_overrun(coder: Coder) -> bool:
    """Not `is_sound`, for kernels."""
    return coder.state[_AT] >= coder.data.size


@inline
def code(coder: Coder, chance: int, bit: int) -> int:
    """Write a bit, or read and give one, whose chance of being 1 is so many parts of `ONE`."""
    state, data = coder.state, coder.data
    low, high = state[_LOW], state[_HIGH]
    middle = low + ((high - low) * min(max(chance, 1), ONE - 1) >> 16)
    bit = i64(state[_WINDOW] <= middle) if coder.is_reading else bit
    low, high = (low, middle) if bit else (middle + 1, high)
    while (low ^ high) >> 24 == 0:
        at = min(state[_AT], data.size - 1)
        if coder.is_reading:
            state[_WINDOW] = state[_WINDOW] << 8 & _ALL | data[at]
        else:
            data[at] = low >> 24
        low, high, state[_AT] = low << 8 & _ALL, high << 8 & _ALL | 255, at + 1
    state[_LOW], state[_HIGH] = low, high
    return bit
