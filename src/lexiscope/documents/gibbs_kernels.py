"""The inner loops of collapsed Gibbs sampling for LDA (Griffiths and Steyvers 2004).

    P(topic k | the rest) ∝ (n_dk + α_k) (n_wk + β) / (n_k + Vβ)

Counts are flat float32 arrays, with a row per passage or word that is padded to whole vectors.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from lexiscope.runtime.arrays import Counts, Ids, Integers, Positions, Weights
from lexiscope.runtime.kernels import i64, inline, kernel, prefetch

LANES = 8
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_ONE, _NOTHING = np.float32(1), np.float32(0)
_GOLDEN, _MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


def _generate_draw(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Each lane keeps a running sum of every eighth topic's weight. The lanes' totals choose a
    lane, and its running sums a topic, by counting comparisons, so that nothing branches."""
    _, passage_at, _, word_at, _, _, _, vectors, beta, uniform = arguments
    zeros, start = ir.Constant(_FLOATS, [0.0] * LANES), vectors.type(0)

    def vector(argument: int, at: Any, number: Any) -> Any:
        array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
        row = builder.bitcast(builder.gep(array.data, [at]), _FLOATS.as_pointer())
        return builder.gep(row, [number])

    def load(argument: int, at: Any, number: Any) -> Any:
        return builder.load(vector(argument, at, number), align=4)

    def pick(values: Any, lanes: list[int]) -> Any:
        """These lanes of the values; one before the first is 0."""
        places = [LANES if lane < 0 else lane for lane in lanes]
        return builder.shuffle_vector(values, zeros, ir.Constant(_INTS, places))

    def spread(value: Any) -> Any:
        return pick(builder.insert_element(zeros, value, _INT(0)), [0] * LANES)

    sums = cgutils.alloca_once_value(builder, zeros)
    with cgutils.for_range(builder, vectors) as loop:
        in_passage = builder.fadd(load(0, passage_at, loop.index), load(4, start, loop.index))
        of_word = builder.fadd(load(2, word_at, loop.index), spread(beta))
        weights = builder.fmul(builder.fmul(in_passage, of_word), load(5, start, loop.index))
        running = builder.fadd(builder.load(sums), weights)
        builder.store(running, sums)
        builder.store(running, vector(6, start, loop.index), align=4)

    up_to = builder.load(sums)
    for shift in (1, 2, 4):
        up_to = builder.fadd(up_to, pick(up_to, [lane - shift for lane in range(LANES)]))
    target = builder.fmul(pick(up_to, [LANES - 1] * LANES), spread(uniform))
    passed = builder.bitcast(builder.fcmp_ordered("<=", up_to, target), ir.IntType(LANES))
    lane = builder.and_(builder.ctpop(builder.zext(passed, _INT)), _INT(LANES - 1))
    rest = builder.fsub(target, pick(up_to, [lane - 1 for lane in range(LANES)]))

    below = cgutils.alloca_once_value(builder, ir.Constant(_INTS, [0] * LANES))
    with cgutils.for_range(builder, vectors) as loop:
        is_below = builder.fcmp_ordered("<=", load(6, start, loop.index), rest)
        builder.store(builder.sub(builder.load(below), builder.sext(is_below, _INTS)), below)
    number = builder.extract_element(builder.load(below), lane)
    return builder.zext(builder.add(builder.mul(number, _INT(LANES)), lane), ir.IntType(64))


def _typed_draw(
    _: Any,
    by_passage: Any,
    passage_at: Any,
    by_word: Any,
    word_at: Any,
    alpha: Any,
    inverse: Any,
    running: Any,
    vectors: Any,
    beta: Any,
    uniform: Any,
) -> Any:
    """A topic, from a number in [0, 1). Rounding can, very rarely, give one past the last."""
    at, real = numba.int64, numba.float32
    types = by_passage, at, by_word, at, alpha, inverse, running, at, real, real
    return numba.int64(*types), _generate_draw


_draw: Any = intrinsic(_typed_draw)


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
    running: Weights,
    batch: int,
    counter: int,
) -> None:
    """Draw anew the topic of each token from `start` to `stop`.

    A batch of tokens leaves the counts, is drawn and comes back together, so that the processor
    can overlap their draws.
    """
    width = alpha.size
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
            ahead = words[min(i + np.uint64(batch), np.uint64(stop - 1))] * width
            prefetch(by_word, ahead)
            prefetch(by_word, ahead + 16)
            topic = _draw(
                by_passage,
                passages[i] * width,
                by_word,
                words[i] * width,
                alpha,
                inverse,
                running,
                width // LANES,
                beta,
                _uniform(counter + i64(i)),
            )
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
    running: Weights,
    sums: Weights,
    burn_in: int,
    sweeps: int,
    seed: int,
) -> None:
    """Sample passages under fixed topics, adding their counts to `sums` at each sweep past the
    burn-in. What a passage gets does not depend on the others."""
    width = alpha.size
    for passage in range(offsets.size - 1):
        for k in range(width):
            counts[k] = _NOTHING
        counter = seed
        for sweep in range(sweeps):
            for i in range(offsets[passage], offsets[passage + 1]):
                if sweep:
                    counts[topics[i]] -= _ONE
                counter += 1 + words[i]
                at, vectors, uniform = words[i] * width, width // LANES, _uniform(counter)
                topic = _draw(
                    counts, 0, by_word, at, alpha, inverse, running, vectors, beta, uniform
                )
                topics[i] = min(topic, n_topics - 1)
                counts[topics[i]] += _ONE
            if sweep >= burn_in:
                for k in range(n_topics):
                    sums[passage * n_topics + k] += counts[k]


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
