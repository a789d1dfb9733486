"""The HMM of word alignment, and fertility on top of it.

    p(f, a | e) = Πⱼ jump(aⱼ - aⱼ₋₁) t(fⱼ | e[aⱼ])   Πᵢ n(φᵢ | eᵢ)

The first product is the HMM of Vogel, Ney and Tillmann (1996), with Och and Ney's (2003) empty
word, which remembers the last real link. The second is Model 3's fertility, where φᵢ words link to
word i, joined to the HMM as in eflomal (Östling and Tiedemann 2016). It ties all links together, so
it is summed by a round of belief propagation, which unlike sampling needs no seed.
"""

import numpy as np

from lexiscope.runtime.arrays import Floats, Ids, Positions, Weights
from lexiscope.runtime.kernels import helper, kernel
from lexiscope.translation.bitext import LONGEST

FERTILITIES = 8
"""From 0; the last stands for all higher ones too."""
STAY = LONGEST + 1
"""The place of a jump of 0 in a table of all jumps."""
_FAR = 12
"""Jumps of this length or more share one probability in each direction."""
_NEGLIGIBLE = 1e-4
"""A state with less of the forward probability is dropped. Few are left, so a word costs O(l)."""
_UNLIKELY = 0.01
_FLATNESS, _FERTILITY_PRIOR = 0.01, 5.0


@helper
def _forward_backward(
    values: Weights,
    empty: Weights,
    width: int,
    jumps: Weights,
    p_empty: float,
    jump_counts: Weights,
    mass: Weights,
    work: Weights,
) -> float:
    """Turn one pair's t(f | e) into posteriors, count its jumps, and give its log likelihood.

    State k is "the last real link was to word k - 1", and state 0 is the start.
    """
    leaving, scales, later, earlier, arriving = work[0], work[1], work[2], work[3], work[4]
    height, states, likelihood = empty.size, width + 1, 0.0
    reach = 0.0
    for i in range(width):
        reach += jumps[STAY + 1 + i]
    for k in range(states):
        leaving[k], mass[k] = (1 - p_empty) / reach, k == 0
        reach += np.float64(jumps[STAY - k]) - jumps[STAY + width - k]
    for j in range(height):
        before, after, row = mass[j * states :], mass[(j + 1) * states :], values[j * width :]
        for i in range(width):
            arriving[i] = 0
        total = np.float32(0)
        for k in range(states):
            if before[k] > 0:
                weight, onward = before[k] * leaving[k], jumps[STAY + 1 - k :]
                for i in range(width):
                    arriving[i] += weight * onward[i]
        empty[j] *= p_empty
        after[0] = total = before[0] * empty[j]
        for i in range(width):
            after[i + 1] = arriving[i] * row[i] + before[i + 1] * empty[j]
            total += after[i + 1]
        scales[j] = 1 / total
        likelihood += np.log(total)
        for k in range(states):
            share = after[k] * scales[j]
            after[k] = share if share > _NEGLIGIBLE else 0
    last, total = mass[height * states :], np.float32(0)
    for k in range(states):
        total += last[k] * jumps[STAY + states - k]
    for k in range(states):
        later[k] = jumps[STAY + states - k] / total if last[k] > 0 else 0
    for j in range(height - 1, -1, -1):
        before, row, unlinked = mass[j * states :], values[j * width :], np.float32(0)
        for i in range(width):
            arriving[i], row[i] = row[i] * later[i + 1] * scales[j], 0
        for k in range(states):
            earlier[k] = 0
            if before[k] > 0:
                weight, total = before[k] * leaving[k], np.float32(0)
                onward, counts = jumps[STAY + 1 - k :], jump_counts[STAY + 1 - k :]
                for i in range(width):
                    step = onward[i] * arriving[i]
                    total += step
                    row[i] += weight * step
                    counts[i] += weight * step
                staying = empty[j] * scales[j] * later[k]
                earlier[k] = total * leaving[k] + staying
                unlinked += before[k] * staying
        empty[j] = unlinked
        later, earlier = earlier, later
    return likelihood


@helper
def _fertility_odds(links: Weights, count: int, without: int, odds: Weights) -> None:
    """The distribution of how many of some independent links there are, leaving one out."""
    for n in range(FERTILITIES):
        odds[n] = n == 0
    for k in range(count):
        if k != without:
            odds[FERTILITIES - 1] += odds[FERTILITIES - 2] * links[k]
            for n in range(FERTILITIES - 2, 0, -1):
                odds[n] += (odds[n - 1] - odds[n]) * links[k]
            odds[0] *= 1 - links[k]


@helper
def _weigh_by_fertility(
    values: Weights,
    posteriors: Weights,
    height: int,
    width: int,
    i: int,
    fertility: Weights,
    counts: Weights,
    work: Weights,
) -> None:
    """Multiply each link to word i by E n(φ + 1) / E n(φ), where φ counts its other links."""
    links, odds, count = work[0], work[1], 0
    for j in range(height):
        links[count] = min(posteriors[j * width + i], 1)
        count += links[count] > _UNLIKELY
    rest, k = np.float32(1), 0
    for j in range(-1, height):
        message = rest
        if j < 0 or posteriors[j * width + i] > np.float32(_UNLIKELY):
            _fertility_odds(links, count, k - 1, odds)
            linked, unlinked, k = np.float32(0), np.float32(0), k + 1
            for n in range(FERTILITIES):
                linked += odds[n] * fertility[min(n + 1, FERTILITIES - 1)]
                unlinked += odds[n] * fertility[n]
                if j < 0:
                    counts[n] = odds[n]
            message = linked / unlinked
        if j < 0:
            rest = message
        else:
            values[j * width + i] *= message


@kernel
def expect(
    values: Weights,
    empty: Weights,
    rows: Positions,
    columns: Positions,
    jumps: Weights,
    p_empty: float,
    jump_counts: Weights,
    mass: Weights,
    work: Weights,
) -> float:
    """The HMM's posteriors for a block of pairs, in place of their t(f | e)."""
    at, word, likelihood = 0, 0, 0.0
    for pair in range(rows.size):
        if rows[pair]:
            own = empty[word : word + rows[pair]]
            likelihood += _forward_backward(
                values[at:], own, columns[pair], jumps, p_empty, jump_counts, mass, work
            )
        at, word = at + rows[pair] * columns[pair], word + rows[pair]
    return likelihood


@kernel
def weigh_by_fertility(
    values: Weights,
    posteriors: Weights,
    rows: Positions,
    columns: Positions,
    words: Ids,
    fertilities: Weights,
    counts: Weights,
    work: Weights,
) -> None:
    """Also give, for each word that explains, the distribution of its number of links."""
    at, token = 0, 0
    for pair in range(rows.size):
        for i in range(columns[pair]):
            _weigh_by_fertility(
                values[at:],
                posteriors[at:],
                rows[pair],
                columns[pair],
                i,
                fertilities[words[token]],
                counts[token],
                work,
            )
            token += 1
        at += rows[pair] * columns[pair]


def scratch(rows: Positions, columns: Positions) -> tuple[Weights, Weights]:
    """The `mass` and `work` of the kernels."""
    size = int(((rows + 1) * (columns + 1)).max())
    return np.empty(size, np.float32), np.empty((5, STAY + 1), np.float32)


def jump_table(counts: Floats | None) -> Weights:
    """The weight of each jump. Before any are counted, it falls away from a step forward."""
    lengths = np.arange(-STAY, STAY + 1)
    first = 1 / (1 + np.abs(lengths - 1).clip(max=_FAR)) ** 1.5
    if counts is None:
        return first.astype(np.float32)
    weights = counts + first
    for far in (lengths <= -_FAR, lengths >= _FAR):
        weights[far] = weights[far & (np.abs(lengths) < 2 * _FAR)].mean()
    return (weights / weights[STAY - _FAR : STAY + _FAR].sum() + _FLATNESS).astype(np.float32)


def fertility_table(counts: Floats) -> Weights:
    """n(φ | e) from each word's counts, drawn towards that of all words."""
    overall = counts.sum(axis=0) + 0.5 ** np.arange(FERTILITIES)
    smoothed = counts + _FERTILITY_PRIOR * overall / overall.sum()
    return (smoothed / smoothed.sum(axis=1, keepdims=True) + 1e-4).astype(np.float32)
