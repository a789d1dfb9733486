"""The inner loops of collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004).

    P(topic k | the rest) ∝ (n_dk + α_k) (n_wk + β) / (n_k + Vβ)

Counts are flat float32 arrays, with a row per passage or word that is padded to whole vectors.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from lexiscope.runtime.arrays import Counts, Ids, Integers, Positions, Weights
from lexiscope.runtime.kernels import i64, inline, kernel

LANES = 8
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_ZEROS = ir.Constant(_FLOATS, [0.0] * LANES)
_ONE, _NOTHING = np.float32(1), np.float32(0)
_GOLDEN, _MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


class _Vectors:
    """Writes the instructions of one operation on vectors of `LANES` floats."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder = context, builder
        self.types, self.arguments = signature.args, arguments

    def address(self, argument: int, at: Any, number: Any) -> Any:
        """Of a vector, by its number in the row that starts `at` a place in an array."""
        array = self.context.make_array(self.types[argument])
        data = array(self.context, self.builder, self.arguments[argument]).data
        row = self.builder.bitcast(self.builder.gep(data, [at]), _FLOATS.as_pointer())
        return self.builder.gep(row, [number])

    def load(self, argument: int, at: Any, number: Any) -> Any:
        return self.builder.load(self.address(argument, at, number), align=4)

    def pick(self, values: Any, lanes: list[int]) -> Any:
        """These lanes of the values; one before the first is 0."""
        places = [LANES if lane < 0 else lane for lane in lanes]
        return self.builder.shuffle_vector(values, _ZEROS, ir.Constant(_INTS, places))

    def spread(self, value: Any) -> Any:
        return self.pick(self.builder.insert_element(_ZEROS, value, _INT(0)), [0] * LANES)


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(definition)


@_operation
def _weigh(
    _: Any,
    by_passage: Any,
    passage_at: Any,
    by_word: Any,
    word_at: Any,
    alpha: Any,
    inverse: Any,
    sums: Any,
    sums_at: Any,
    vectors: Any,
    beta: Any,
) -> Any:
    """Write a row of running sums of the topics' weights: each lane sums every eighth topic."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        v = _Vectors(context, builder, signature, arguments)
        _, passage_at, _, word_at, _, _, _, sums_at, vectors, beta = arguments
        so_far, start = cgutils.alloca_once_value(builder, _ZEROS), vectors.type(0)
        with cgutils.for_range(builder, vectors) as loop:
            k = loop.index
            in_passage = builder.fadd(v.load(0, passage_at, k), v.load(4, start, k))
            of_word = builder.fadd(v.load(2, word_at, k), v.spread(beta))
            weights = builder.fmul(builder.fmul(in_passage, v.load(5, start, k)), of_word)
            running = builder.fadd(builder.load(so_far), weights)
            builder.store(running, so_far)
            builder.store(running, v.address(6, sums_at, k), align=4)
        return context.get_dummy_value()

    at = numba.int64
    return numba.void(
        by_passage, at, by_word, at, alpha, inverse, sums, at, at, numba.float32
    ), generate


@_operation
def _choose(_: Any, sums: Any, sums_at: Any, vectors: Any, uniform: Any) -> Any:
    """A topic, from running sums and a number in [0, 1). The lanes' totals choose a lane, and its
    sums a topic, by counting comparisons, so that nothing branches. Rounding can, very rarely,
    give one past the last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        v = _Vectors(context, builder, signature, arguments)
        _, at, vectors, uniform = arguments
        last = builder.sub(vectors, vectors.type(1))
        up_to = v.load(0, at, last)
        for shift in (1, 2, 4):
            up_to = builder.fadd(up_to, v.pick(up_to, [lane - shift for lane in range(LANES)]))
        target = builder.fmul(v.pick(up_to, [LANES - 1] * LANES), v.spread(uniform))
        passed = builder.bitcast(builder.fcmp_ordered("<=", up_to, target), ir.IntType(LANES))
        lane = builder.and_(builder.ctpop(builder.zext(passed, _INT)), _INT(LANES - 1))
        rest = builder.fsub(target, v.pick(up_to, [lane - 1 for lane in range(LANES)]))
        below = cgutils.alloca_once_value(builder, ir.Constant(_INTS, [0] * LANES))
        with cgutils.for_range(builder, last) as loop:
            is_below = builder.fcmp_ordered("<=", v.load(0, at, loop.index), rest)
            builder.store(builder.sub(builder.load(below), builder.sext(is_below, _INTS)), below)
        number = builder.extract_element(builder.load(below), lane)
        return builder.zext(builder.add(builder.mul(number, _INT(LANES)), lane), vectors.type)

    return numba.int64(sums, numba.int64, numba.int64, numba.float32), generate


@inline
def _uniform(number: int) -> np.float32:
    """A number in [0, 1) that looks random, by SplitMix64's mixing of a counter."""
    mixed = np.uint64(number) * _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * _MIX
    mixed = (mixed ^ (mixed >> np.uint64(27))) * _GOLDEN
    return np.float32(i64(mixed >> np.uint64(40))) * np.float32(2.0**-24)


@kernel
def resample(
    passages: Ids,
    words: Ids,
    topics: Integers,
    start: int,
    stop: int,
    by_passage: Weights,
    by_word: Weights,
    totals: Ids,
    alpha: Weights,
    beta: np.float32,
    beta_sum: np.float32,
    n_topics: int,
    inverse: Weights,
    sums: Weights,
    batch: int,
    counter: int,
    unrolled: tuple[int, ...],
) -> None:
    """Draw anew the topic of each token from `start` to `stop`.

    A batch of tokens leaves the counts, is drawn and comes back together, so that the processor
    can overlap their draws. Unless it is empty, `unrolled` has an item for each vector of a row:
    a tuple's length is part of its type, so the compiler knows the length of the inner loops.
    """
    vectors = len(unrolled) or alpha.size // LANES
    width = vectors * LANES
    for first in range(start, stop, batch):
        some = range(np.uint64(first), np.uint64(min(first + batch, stop)))
        for i in some:
            topic = i64(topics[i])
            by_passage[np.uint64(passages[i] * width + topic)] -= _ONE
            by_word[np.uint64(words[i] * width + topic)] -= _ONE
            totals[np.uint64(topic)] -= 1
        for k in range(n_topics):
            inverse[k] = _ONE / (np.float32(totals[k]) + beta_sum)
        for i in some:
            at = (i64(i) - first) * width
            passage, word = passages[i] * width, words[i] * width
            _weigh(by_passage, passage, by_word, word, alpha, inverse, sums, at, vectors, beta)
        for i in some:
            topic = _choose(sums, (i64(i) - first) * width, vectors, _uniform(counter + i64(i)))
            if topic < n_topics:
                topics[i] = topic
        for i in some:
            topic = i64(topics[i])
            by_passage[np.uint64(passages[i] * width + topic)] += _ONE
            by_word[np.uint64(words[i] * width + topic)] += _ONE
            totals[np.uint64(topic)] += 1


@kernel
def fold_in(
    words: Ids,
    offsets: Positions,
    by_word: Weights,
    alpha: Weights,
    beta: np.float32,
    inverse: Weights,
    n_topics: int,
    topics: Integers,
    counts: Weights,
    sums: Weights,
    tallies: Weights,
    burn_in: int,
    sweeps: int,
    seed: int,
) -> None:
    """Sample passages under fixed topics, adding their counts to `tallies` at each sweep past
    the burn-in. What a passage gets does not depend on the others."""
    width, vectors = alpha.size, alpha.size // LANES
    for passage in range(offsets.size - 1):
        for k in range(width):
            counts[k] = _NOTHING
        counter = seed
        for sweep in range(sweeps):
            for i in range(offsets[passage], offsets[passage + 1]):
                if sweep:
                    counts[topics[i]] -= _ONE
                counter += 1 + words[i]
                _weigh(counts, 0, by_word, words[i] * width, alpha, inverse, sums, 0, vectors, beta)
                topics[i] = min(_choose(sums, 0, vectors, _uniform(counter)), n_topics - 1)
                counts[topics[i]] += _ONE
            if sweep >= burn_in:
                for k in range(n_topics):
                    tallies[passage * n_topics + k] += counts[k]


@kernel
def count_pairs(rows: Ids, topics: Integers, width: int, counts: Weights) -> None:
    for i in range(rows.size):
        counts[rows[i] * width + topics[i]] += _ONE


@kernel
def tally(counts: Weights, width: int, kept: int, histogram: Counts) -> None:
    """Add 1 to `histogram[count, column & kept]` for each cell, where a row has `kept` + 1."""
    for row in range(0, counts.size, width):
        for k in range(width):
            count = i64(counts[np.uint64(row + k)])
            histogram[np.uint64(count * (kept + 1) + (k & kept))] += 1
