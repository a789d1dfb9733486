"""Information in bits. Cover and Thomas (2006), "Elements of Information Theory"."""

import heapq

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Floats, Positions


def relative_terms(p: Floats, q: Floats) -> Floats:
    """Each p log₂(p / q): 0 where p is 0, and infinite where only q is. Their sum is the
    Kullback-Leibler divergence."""
    from scipy.special import rel_entr

    return rel_entr(p, q) / np.log(2)


def entropy(p: Floats) -> float:
    """−Σ p log₂ p.

    >>> entropy(np.array([1 / 2, 1 / 4, 1 / 8, 1 / 16, *[1 / 64] * 4]))
    2.0
    """
    return abs(float(p[p > 0] @ np.log2(p[p > 0])))


def jensen_shannon_terms(p: Floats, q: Floats) -> Floats:
    """Each outcome's part of (KL(p, m) + KL(q, m)) / 2, where m is the mean of p and q. None is
    below 0, and their sum is at most 1. Lin (1991), "Divergence measures based on the
    Shannon entropy"."""
    return np.maximum(relative_terms(p, (p + q) / 2) + relative_terms(q, (p + q) / 2), 0) / 2


def huffman_lengths(weights: Floats) -> Positions:
    """The length of each symbol's code, or 0 if its weight is. Huffman (1952), "A method for the
    construction of minimum-redundancy codes".

    >>> huffman_lengths(np.array([32, 16, 8, 4, 1, 1, 1, 1])).tolist()
    [1, 2, 3, 4, 6, 6, 6, 6]
    """
    queue = sorted((weight, k) for k, weight in enumerate(weights.tolist()) if weight)
    parents = [-1] * weights.size
    while len(queue) > 1:
        (a, one), (b, other) = heapq.heappop(queue), heapq.heappop(queue)
        parents[one] = parents[other] = len(parents)
        heapq.heappush(queue, (a + b, len(parents)))
        parents.append(-1)
    depths = [0] * len(parents)
    for node in reversed(range(len(parents))):
        depths[node] = depths[parents[node]] + 1 if parents[node] >= 0 else 0
    return np.maximum(depths[: weights.size], weights > 0)


def canonical_codes(lengths: Positions) -> list[int]:
    """Codes of these lengths, counting up in order of length and then of symbol."""
    codes, code, before = [0] * lengths.size, 0, 0
    for length, symbol in sorted(
        (length, k) for k, length in enumerate(lengths.tolist()) if length
    ):
        codes[symbol] = code = code << length - before
        code, before = code + 1, length
    return codes


def code_table(symbols: list[str], p: Floats) -> pl.DataFrame:
    """Each `symbol`'s Huffman `code`, the likeliest first, with the `mean_length` and the
    `entropy`."""
    lengths = huffman_lengths(p)
    codes = [
        f"{code:0{size}b}" if size else None
        for code, size in zip(canonical_codes(lengths), lengths, strict=True)
    ]
    table = pl.DataFrame(
        {
            "symbol": symbols,
            "probability": p,
            "code": pl.Series(codes, dtype=pl.String),
            "length": lengths,
        }
    )
    table = table.with_columns(mean_length=p @ lengths, entropy=entropy(p))
    return table.sort("probability", descending=True, maintain_order=True)
