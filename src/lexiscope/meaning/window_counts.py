"""How often each word has each other word near it, as a sparse matrix.

`counts.windows` lists every pair with its document and distance. Here only the sums are wanted, so
a word's row is added up in one pass over its positions, and memory follows the distinct pairs.
"""

from typing import TYPE_CHECKING

import numpy as np

from lexiscope.corpus.corpus import BLOCK_TOKENS
from lexiscope.corpus.indexing import build_index
from lexiscope.corpus.terms import Terms
from lexiscope.runtime.arrays import Ids, Positions, Weights, blocks, offsets_of
from lexiscope.runtime.kernels import i64, kernel, prefetch
from lexiscope.runtime.threads import run_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_PAIRS, _AHEAD = 1 << 22, 12


@kernel
def _add_rows(
    tokens: Ids,
    offsets: Positions,
    positions: Positions,
    window: int,
    sums: Positions,
    columns: Ids,
    values: Weights,
    ends: Positions,
) -> None:
    """A token is twice its word, plus 1 if it starts a sentence. The last of `sums` is no word."""
    filled, none = 0, sums.size - 1
    for row in range(ends.size):
        first, sums[none] = filled, 1
        for k in range(offsets[row], offsets[row + 1]):
            prefetch(tokens, positions[min(k + _AHEAD, positions.size - 1)])
            at = positions[k]
            for side in range(2):
                for distance in range(1, window + 1):
                    other = at + distance if side else at - distance
                    if tokens[other + 1 - side] & 1:
                        break
                    word = i64(tokens[other] >> 1)
                    columns[filled] = word
                    filled += sums[word] == 0
                    sums[word] += window + 1 - distance
        for cell in range(first, filled):
            values[cell] = sums[columns[cell]] / window
            sums[columns[cell]] = 0
        ends[row] = filled


def window_counts(terms: Terms, word_of_term: Ids, n_words: int, window: int) -> "csr_array":
    """A row and a column per word; a term mapped to `n_words` keeps its place but is not counted.
    A pair d tokens apart in one sentence adds (window + 1 − d) / window, as on average in
    word2vec."""
    from scipy.sparse import csr_array

    size = terms.corpus.n_tokens
    tokens = np.zeros(size + 1, np.int32)

    def fill(start: int) -> None:
        part = slice(start, min(start + BLOCK_TOKENS, size))
        tokens[part] = word_of_term.take(terms.at(part))

    run_all(fill, range(0, size, BLOCK_TOKENS), "Preparing")
    offsets, positions = build_index(tokens[:-1], n_words + 1)
    offsets = offsets[:-1].astype(np.int64)
    tokens <<= 1
    tokens[terms.corpus.sentence_offsets] |= 1

    def rows(block: tuple[int, int]) -> tuple[Ids, Weights, Positions]:
        edges = offsets[block[0] : block[1] + 1]
        room = int(np.minimum(2 * window * np.diff(edges), n_words).sum()) + 1
        columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
        ends, own = np.empty(edges.size - 1, np.int64), positions[edges[0] : edges[-1]]
        scratch = np.zeros(n_words + 1, np.int64)
        _add_rows(
            tokens, edges - edges[0], own.astype(np.int64), window, scratch, columns, values, ends
        )
        return columns[: ends[-1]].copy(), values[: ends[-1]].copy(), np.diff(ends, prepend=0)

    parts = run_all(rows, blocks(offsets, _BLOCK_PAIRS // (2 * window)), "Counting contexts")
    columns, values, lengths = map(np.concatenate, zip(*parts, strict=True))
    starts = offsets_of(lengths).astype(np.int32 if values.size < 2**31 else np.int64)
    return csr_array((values, columns, starts), shape=(n_words, n_words))
