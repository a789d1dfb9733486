"""Viterbi and forward-backward for a second-order chain, over a few candidate labels a token.

Rabiner (1989), "A tutorial on hidden Markov models". A cell is a token's candidate with one of the
token before. Callers put two tokens of a boundary label around every sentence, so that many
sentences are one chain.
"""

from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Floats, Ids, Positions, offsets_of, ranges
from lexiscope.runtime.kernels import kernel


class Transitions(NamedTuple):
    """P(c | a, b) is `table[rows[a, b], c]`."""

    rows: Ids
    table: Floats


class Lattice(NamedTuple):
    """Token i's candidates are the `sizes[i]` places of `labels` and `emissions` from
    `starts[i]`."""

    starts: Positions
    sizes: Positions
    labels: Ids
    emissions: Floats

    def places(self) -> Positions:
        return ranges(self.starts, self.starts + self.sizes)

    def cells(self) -> Positions:
        return offsets_of(self.sizes * np.append(1, self.sizes[:-1]))


@kernel
def _forward(
    lattice: Lattice,
    moves: Transitions,
    cells: Positions,
    best: bool,
    alpha: Floats,
    back: Ids,
    scales: Floats,
) -> None:
    starts, sizes, labels, emissions = lattice
    alpha[:2] = 1
    for at in range(2, starts.size):
        # Unsigned, so that no index is checked for being negative.
        n_a, n_b, n_c = np.uint64(sizes[at - 2]), np.uint64(sizes[at - 1]), np.uint64(sizes[at])
        of_a, of_b = np.uint64(starts[at - 2]), np.uint64(starts[at - 1])
        of_c, earlier, own = np.uint64(starts[at]), np.uint64(cells[at - 1]), np.uint64(cells[at])
        total = 0.0
        for b in range(n_b):
            for c in range(n_c):
                found, likeliest, label = 0.0, np.uint64(0), np.uint32(labels[of_c + c])
                for a in range(n_a):
                    row = moves.rows[np.uint32(labels[of_a + a]), np.uint32(labels[of_b + b])]
                    path = alpha[earlier + a * n_b + b] * moves.table[np.uint32(row), label]
                    likeliest = np.uint64(a) if path > found else likeliest
                    found = max(found, path) if best else found + path
                found *= emissions[of_c + c]
                alpha[own + b * n_c + c], back[own + b * n_c + c] = found, likeliest
                total += found
        scales[at] = total
        if best and 1e-100 < scales[at] < 1e100:  # Viterbi needs only to stay in range
            continue
        shrink = 1 / scales[at]
        for cell in range(cells[at], cells[at + 1]):
            alpha[cell] *= shrink


@kernel
def _trace(lattice: Lattice, cells: Positions, back: Ids, out: Ids) -> None:
    b, c = 0, 0
    for at in range(out.size - 1, -1, -1):
        out[at] = lattice.labels[lattice.starts[at] + c]
        b, c = back[cells[at] + b * lattice.sizes[at] + c], b


@kernel
def _backward(
    lattice: Lattice,
    moves: Transitions,
    cells: Positions,
    alpha: Floats,
    scales: Floats,
    beta: Floats,
    places: Positions,
    posteriors: Floats,
    expected: Floats,
) -> None:
    starts, sizes, labels, emissions = lattice
    beta[-1] = 1
    for at in range(starts.size - 1, 1, -1):
        for b in range(sizes[at - 1]):
            for c in range(sizes[at]):
                here, label = cells[at] + b * sizes[at] + c, labels[starts[at] + c]
                posteriors[places[at] + c] += alpha[here] * beta[here]
                after = beta[here] * emissions[starts[at] + c] / scales[at]
                for a in range(sizes[at - 2]):
                    row = moves.rows[labels[starts[at - 2] + a], labels[starts[at - 1] + b]]
                    cell = cells[at - 1] + a * sizes[at - 1] + b
                    path = moves.table[row, label] * after
                    beta[cell] += path
                    expected[row, label] += alpha[cell] * path


def _forward_pass(
    lattice: Lattice, moves: Transitions, *, best: bool
) -> tuple[Positions, Floats, Ids, Floats]:
    cells = lattice.cells()
    alpha, back = np.zeros(cells[-1]), np.zeros(cells[-1], np.int32)
    scales = np.zeros(lattice.starts.size)
    _forward(lattice, moves, cells, best, alpha, back, scales)
    return cells, alpha, back, scales


def viterbi(lattice: Lattice, moves: Transitions) -> Ids:
    """The likeliest labels."""
    cells, _, back, _ = _forward_pass(lattice, moves, best=True)
    out = np.empty(lattice.starts.size, np.int32)
    _trace(lattice, cells, back, out)
    return out


def forward_backward(
    lattice: Lattice, moves: Transitions, expected: Floats
) -> tuple[Floats, float]:
    """The probability of each candidate of each token, and the chain's log-likelihood. Adds each
    transition's expected count to `expected`."""
    cells, alpha, _, scales = _forward_pass(lattice, moves, best=False)
    places = offsets_of(lattice.sizes)
    posteriors = np.zeros(places[-1])
    beta = np.zeros_like(alpha)
    _backward(lattice, moves, cells, alpha, scales, beta, places, posteriors, expected)
    return posteriors, float(np.log(scales[2:]).sum())
