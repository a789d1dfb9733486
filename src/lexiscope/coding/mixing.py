"""The adaptive model: each bit is predicted from several contexts, and the predictions are mixed.

Mahoney (2005), "Adaptive weighing of context models for lossless data compression". The contexts
are the last 1, 2, 3, 4 and 6 bytes, the word so far, and that with the word before. For every half
byte, each has one cache line: a check, and a counter for each of the 15 ways to be within it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lexiscope.coding.coder import ONE, Coder, code, has_overrun
from lexiscope.learn.features import mixed
from lexiscope.runtime.arrays import Bytes, Ids, Keys, Positions
from lexiscope.runtime.kernels import i64, inline, kernel, prefetch

# Compressed files depend on all of these: a change needs a new format version.
_CONTEXTS, _INPUTS, _SLOT = 7, 8, 16
_COUNTS, _HALF = 1024, 1 << 30
"""A counter has a count in its low 10 bits, under a probability."""
_LIMIT, _RANGE = 255, 3071
_STEP = 0.9961013694701175
"""exp(−1 / 256), as a library's exp may differ between machines in its last digit."""


class _Model(NamedTuple):
    counters: Ids
    weights: Ids
    squash: Ids
    stretch: Ids
    trust: Ids
    steps: Ids
    keys: Keys
    slots: Positions
    inputs: Ids


@cache
def _tables() -> tuple[Ids, ...]:
    """The logistic function and its inverse; and by count, a counter's weight and its step."""
    falling = np.cumprod(np.full(_RANGE, _STEP))
    odds = np.concatenate([1 / falling[::-1], [1], falling])
    squash = (ONE / (1 + odds)).astype(np.int32).clip(1, ONE - 1)
    stretch, counts = np.searchsorted(squash, np.arange(8, ONE, 16)) - _RANGE, np.arange(_COUNTS)
    trust, steps = 64 * counts // (counts + 1), 2 * ONE // (2 * counts + 3)
    return tuple(own.astype(np.int32) for own in (squash, stretch, trust, steps))


@inline
def _find_slots(model: _Model, half: int) -> None:
    counters, keys, slots = model.counters, model.keys, model.slots
    for k in range(_CONTEXTS):
        slots[k] = i64(mixed(keys[k], np.uint64(half)) >> np.uint64(1))
        prefetch(counters, slots[k] * _SLOT & counters.size - 1)
    for k in range(_CONTEXTS):
        at, check = slots[k] * _SLOT & counters.size - 1, slots[k] >> 32 | 1
        if counters[at] != check:
            counters[at : at + _SLOT], counters[at] = _HALF, check
        slots[k] = at


@inline
def _code_bit(model: _Model, coder: Coder, node: int, bit: int) -> int:
    counters, slots, inputs, seen = model.counters, model.slots, model.inputs, 0
    for k in range(_CONTEXTS):
        counter = counters[np.uint64(slots[k] + node)]
        count = np.uint32(counter & _COUNTS - 1)
        inputs[k] = model.stretch[np.uint32(counter >> 19)] * model.trust[count] >> 6
        seen |= i64(count > 0) << k
    weights, total = model.weights[seen], 0
    for k in range(_INPUTS):
        total += i64(weights[k]) * inputs[k]
    chance = i64(model.squash[np.uint32(min(max(total >> 16, -_RANGE), _RANGE) + _RANGE)])
    bit = code(coder, chance, bit)
    error = (bit << 16) - chance
    for k in range(_INPUTS):
        weights[k] += inputs[k] * error + (1 << 15) >> 16
    for k in range(_CONTEXTS):
        at = np.uint64(slots[k] + node)
        count, own = np.uint32(counters[at] & _COUNTS - 1), i64(counters[at] >> 10)
        own += ((bit << 21) - bit - own) * model.steps[count] >> 16
        counters[at] = own << 10 | min(count + 1, _LIMIT)
    return chance << 1 | 1 if bit else ONE - chance << 1


@kernel
def _run(model: _Model, coder: Coder, text: Bytes) -> None:
    keys, recent, word, before = model.keys, np.uint64(0), np.uint64(0), np.uint64(0)
    for at in range(text.size):
        if has_overrun(coder):
            return
        for k, size in enumerate((1, 2, 3, 4, 6)):
            keys[k] = mixed(recent << np.uint64(64 - 8 * size) >> np.uint64(8), np.uint64(k))
        keys[5] = mixed(word + (recent & np.uint64(255)), np.uint64(5))
        keys[6] = mixed(keys[5], before)
        byte, chance = 0, 1.0
        for shift in (4, 0):
            _find_slots(model, byte + 16 * (shift == 0))
            node = 1
            for place in range(shift + 3, shift - 1, -1):
                found = _code_bit(model, coder, node, i64(text[at]) >> place & 1)
                node, chance = 2 * node + (found & 1), chance * (found >> 1) / ONE
            byte = byte << 4 | node - 16
        text[at], recent = byte, recent << np.uint64(8) | np.uint64(byte)
        coder.bits[0] -= np.log2(chance)
        if byte >= 128 or ord("a") <= byte | 32 <= ord("z"):
            word = mixed(word, np.uint64(byte | 32 * (byte < 128)))
        elif word:
            word, before = np.uint64(0), word


def run(coder: Coder, text: Bytes) -> None:
    """Write some bytes, or read as many into `text`."""
    size = 1 << min(max(text.size.bit_length() + 5, 16), 25)
    room = np.zeros(size + _SLOT, np.int32)
    counters = room[-room.ctypes.data // 4 % _SLOT :][:size]
    weights = np.full((1 << _CONTEXTS, _INPUTS), ONE // 4, np.int32)
    inputs = np.full(_INPUTS, 64, np.int32)
    work = np.zeros(_CONTEXTS, np.uint64), np.zeros(_CONTEXTS, np.int64), inputs
    _run(_Model(counters, weights, *_tables(), *work), coder, text)  # type: ignore[call-arg, arg-type]


def encode(data: bytes) -> tuple[bytes | None, float]:
    """With the bits that the model gives it. None if it would grow by half."""
    run(coder := Coder.writing(len(data) * 3 // 2 + 64), np.frombuffer(bytearray(data), np.uint8))
    return coder.written(), float(coder.bits[0])


def decode(coded: bytes, size: int) -> bytes:
    run(Coder.reading(coded), text := np.zeros(size, np.uint8))
    return text.tobytes()
