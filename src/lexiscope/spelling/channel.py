"""The error model: how likely each slip is in a word that has one.

Kernighan, Church and Gale (1990), "A spelling correction program based on a noisy channel model": a
letter for another, two swapped, and one dropped or added after a given letter.
"""

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Floats, Ids, Weights
from lexiscope.runtime.kernels import helper, i64, inline, kernel
from lexiscope.runtime.notes import counted, log
from lexiscope.spelling.neighbours import LONGEST, Spelt, span

_CHANGED, _SWAPPED, _DROPPED, _ADDED = range(4)
_PLAIN = 0.03
"""The chance of dropping or swapping a letter. One of so many others is as likely as all that."""
_LETTERS, _FIRST_LETTER, _SECOND_SLIP = 26, 0.2, 0.5
_COST, _COST_AT_START = -np.log10([_SECOND_SLIP, _SECOND_SLIP * _FIRST_LETTER])
_WEIGHT_OF_PLAIN, _MOST_SLIPS, _ROUNDS = 30, 2, 3
_REACHES = ((_CHANGED, 1, 1), (_DROPPED, 1, 0), (_ADDED, 0, 1), (_SWAPPED, 2, 2))
"""Each kind of slip, with the letters that it takes of the meant word and of the typed."""


@inline
def _step(
    costs: Weights, meant: Ids, typed: Ids, i: int, j: int, kind: int
) -> tuple[float, int, int]:
    """The cost of a slip that ends at these two letters, and its cell."""
    a, b = (meant[i - 1], meant[i]) if kind in (_SWAPPED, _DROPPED) else (meant[i], typed[j])
    a, b = min(a, costs.shape[1] - 1), min(b, costs.shape[1] - 1)
    is_first = (kind == _CHANGED and i == 1) or (kind == _SWAPPED and i == 2)
    return costs[kind, a, b] + (_COST_AT_START if is_first else _COST), a, b


@helper
def _align(costs: Weights, meant: Ids, typed: Ids, best: Floats, slips: Ids) -> float:
    for i in range(meant.size):
        for j in range(typed.size):
            least, chosen = np.inf if i + j else 0.0, -1
            if i and j and meant[i] == typed[j]:
                least = best[i - 1, j - 1]
            for kind, back_i, back_j in _REACHES:
                fits = i >= back_i and j >= back_j and abs(i - j) <= 3
                if fits and kind == _SWAPPED:
                    fits = meant[i] == typed[j - 1] and meant[i - 1] == typed[j]
                if fits:
                    cost = best[i - back_i, j - back_j] + _step(costs, meant, typed, i, j, kind)[0]
                    least, chosen = (cost, kind) if cost < least else (least, chosen)
            best[i, j], slips[i, j] = least, chosen
    return best[meant.size - 1, typed.size - 1]


@kernel
def _costs(
    costs: Weights, typed: Spelt, meant: Spelt, pairs: Ids, best: Floats, slips: Ids, out: Floats
) -> None:
    for k in range(out.size):
        one = meant.letters[span(meant, pairs[k, 1])]
        other = typed.letters[span(typed, pairs[k, 0])]
        out[k] = _align(costs, one, other, best, slips)


@kernel
def _count(
    costs: Weights, typed: Spelt, meant: Spelt, best: Floats, slips: Ids, cells: Ids
) -> None:
    """The cells of each pair's slips; none for a pair that has too many to learn from."""
    for k in range(len(cells)):
        one, other = meant.letters[span(meant, k)], typed.letters[span(typed, k)]
        i, j, size = one.size - 1, other.size - 1, costs.shape[1]
        count = 0 if _align(costs, one, other, best, slips) < np.inf else _MOST_SLIPS + 1
        while i + j and count <= _MOST_SLIPS:
            kind = slips[i, j]
            if kind >= 0:
                _, a, b = _step(costs, one, other, i, j, kind)
                cells[k, min(count, _MOST_SLIPS - 1)] = (kind * size + a) * size + b
                count += 1
            i -= (kind != _ADDED) + i64(kind == _SWAPPED)
            j -= (kind != _DROPPED) + i64(kind == _SWAPPED)
        if count > _MOST_SLIPS:
            cells[k, :] = -1


def _work() -> tuple[Floats, Ids]:
    return np.empty((LONGEST + 1, LONGEST + 1)), np.empty((LONGEST + 1, LONGEST + 1), np.int32)


def plain_costs(size: int) -> Weights:
    """−log₁₀ p for an alphabet of so many letters, and one more for all others. To double a letter
    is as easy as to drop one."""
    chances = np.full((4, size + 1, size + 1), _PLAIN)
    chances[[_CHANGED, _ADDED]] /= _LETTERS
    np.fill_diagonal(chances[_ADDED, :size], _PLAIN)
    chances[_DROPPED:, 0] *= _FIRST_LETTER
    return -np.log10(chances).astype(np.float32)


def learned_costs(pairs: pl.DataFrame, alphabet: str) -> Weights:
    """Each slip's count over that of its place, drawn towards the plain chance. The alignments and
    the counts are found in turn."""
    typed, meant = (Spelt.of(own, alphabet) for own in pairs)
    costs = plain = plain_costs(len(alphabet))
    size, letters = plain.shape[1], meant.letters.clip(0, plain.shape[1] - 1).astype(np.int64)
    for _ in range(_ROUNDS):
        cells = np.full((pairs.height, _MOST_SLIPS), -1, np.int32)
        _count(costs, typed, meant, *_work(), cells)
        used = np.repeat(cells[:, 0] >= 0, np.diff(meant.offsets))
        twos = np.bincount(letters[:-1] * size + letters[1:], used, size**2).reshape(size, size)
        ones = np.broadcast_to(twos.sum(axis=1, keepdims=True), twos.shape)
        counts = np.bincount(cells[cells >= 0], minlength=plain.size).reshape(plain.shape)
        places = np.array([ones, twos, twos, ones])
        chances = (counts + _WEIGHT_OF_PLAIN * 10.0**-plain) / (places + _WEIGHT_OF_PLAIN)
        costs = -np.log10(chances.clip(max=1)).astype(np.float32)
    if not (learnt := int((cells[:, 0] >= 0).sum())):
        raise InputError("no pair is a word and a misspelling within two slips of it")
    log.info("Learned from %s with one or two slips.", counted(learnt, "pair"))
    return costs


def log10_chances(costs: Weights, typed: Spelt, meant: Spelt, pairs: Ids) -> Floats:
    """Of each typed word given the meant one, by their likeliest alignment."""
    _costs(costs, typed, meant, pairs, *_work(), out := np.empty(len(pairs)))
    return _COST - out
