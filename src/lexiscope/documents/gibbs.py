"""The state of a collapsed Gibbs sampler for LDA, its sweeps, and the fitting of its priors.

Passages and words are each cut into shares. In each round of a sweep, every share of passages is
sampled with a share of words that no other has (Yan, Xu and Qi 2009), so threads have only the
topics' totals in common, and those are merged after the round. The shares depend on the corpus
alone, and so does the result.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from lexiscope.documents import gibbs_kernels as kernels
from lexiscope.runtime.arrays import Counts, Floats, Ids, Positions, Weights, blocks, offsets_of
from lexiscope.runtime.notes import progress
from lexiscope.runtime.threads import run_all, thread_count

_LARGEST_BATCH, _TOKENS_PER_BATCH_PLACE = 32, 4096
_WIDEST_UNROLLED = 64
_TILE = 64
"""So many passages are sampled side by side: enough to fill a batch, few enough to stay cached."""
_SHARES_FROM = {100_000: 4, 4_000_000: 8, 32_000_000: 16}
_FIT_FROM, _FIT_EVERY = 20, 20
_LEAST_PRIOR, _GREATEST_PRIOR = 1e-4, 50.0
_SAMPLES, _SAMPLE_EVERY = 10, 2
_FOLD_BURN_IN, _FOLD_SWEEPS = 15, 40


class Estimate(NamedTuple):
    by_passage: Weights
    """Tokens of each passage in each topic: the mean of the last few samples."""
    by_word: Weights
    alpha: Floats
    beta: float
    log_likelihood: float
    """Of the last sample, per token."""


def _padded(n_topics: int) -> int:
    return -(-n_topics // kernels.LANES) * kernels.LANES


def _zeros(size: int) -> Weights:
    """Starting on a cache line, and sharing none with another thread's array."""
    spare = np.zeros(size + 48, dtype=np.float32)
    start = -spare.ctypes.data % 64 // 4 + 16
    return spare[start : start + size]


def _row(values: Floats) -> Weights:
    row = _zeros(_padded(values.size))
    row[: values.size] = values
    return row


class Sampler:
    def __init__(
        self, words: Ids, offsets: Positions, n_topics: int, alpha: float, beta: float, seed: int
    ) -> None:
        """`words` are dense ids, and `offsets` where each passage starts among them."""
        random = np.random.default_rng(seed)
        self.n_topics, self.width = n_topics, _padded(n_topics)
        self.alpha, self.beta = np.full(n_topics, alpha), beta
        self.lengths, self.word_counts = np.diff(offsets), np.bincount(words)
        self.shares = max([1, *(n for least, n in _SHARES_FROM.items() if words.size >= least)])
        self.batch = min(max(words.size // _TOKENS_PER_BATCH_PLACE, 1), _LARGEST_BATCH)
        self._arrange(words, offsets)
        self.topics = random.integers(n_topics, size=words.size, dtype=np.uint16)
        self.counter = int(random.integers(2**62))
        self.by_passage = _zeros(self.lengths.size * self.width)
        self.by_word = _zeros(self.word_counts.size * self.width)
        kernels.count_pairs(self.passages, self.topics, self.width, self.by_passage)
        kernels.count_pairs(self.words, self.topics, self.width, self.by_word)
        self.totals = np.bincount(self.topics, minlength=n_topics).astype(np.int32)
        self._unrolled = (0,) * (self.width // kernels.LANES) * (self.width <= _WIDEST_UNROLLED)
        self._own_totals = np.zeros((self.shares, self.width + 32), dtype=np.int32)
        self._scratch = [
            (_zeros(self.width), _zeros(self.width * _LARGEST_BATCH)) for _ in range(self.shares)
        ]

    def _arrange(self, words: Ids, offsets: Positions) -> None:
        """Order the tokens by share of passages, share of words and tile. Within a tile the
        passages take turns, so that a batch seldom has two tokens of one."""
        n = self.shares
        turn = np.argsort(np.argsort(-self.word_counts, kind="stable")) % (2 * n)
        share_of_word = np.minimum(turn, 2 * n - 1 - turn).astype(np.uint8)
        self.row_of_word = np.argsort(np.lexsort((-self.word_counts, share_of_word))).astype("i4")
        edges = np.searchsorted(offsets, np.arange(n + 1) * words.size // n)
        self.passages, self.words = np.empty_like(words), np.empty_like(words)
        sizes, done = [], 0
        for first, last in pairwise(edges):
            own = words[offsets[first] : offsets[last]]
            passages = np.repeat(np.arange(last - first, dtype=np.int32), self.lengths[first:last])
            shares = share_of_word.take(own)
            for share in range(n):
                chosen = np.flatnonzero(shares == share)
                order = chosen.take(_taking_turns(passages.take(chosen)))
                self.passages[done : done + order.size] = passages.take(order) + first
                self.words[done : done + order.size] = self.row_of_word.take(own.take(order))
                sizes.append(order.size)
                done += order.size
        self.edges: list[int] = offsets_of(np.array(sizes)).tolist()

    def _sample(self, take: Callable[[], int], turn: int, alpha: Weights) -> None:
        """Shares of passages, for as long as there are any to take."""
        beta, beta_sum = np.float32(self.beta), np.float32(self.beta * self.word_counts.size)
        while True:
            try:
                share = take()
            except IndexError:
                return
            block = share * self.shares + (share + turn) % self.shares
            kernels.resample(
                *(self.passages, self.words, self.topics, *self.edges[block : block + 2]),
                *(self.by_passage, self.by_word, self._own_totals[share]),
                *(alpha, beta, beta_sum, self.n_topics),
                *(*self._scratch[share], self.batch, self.counter, self._unrolled),
            )

    def sweep(self, pool: ThreadPoolExecutor, threads: int) -> None:
        """Draw every token's topic once. This thread works too, and waits for none that is late."""
        alpha, totals = _row(self.alpha), self._own_totals[:, : self.n_topics]
        for turn in range(self.shares):
            totals[:] = self.totals
            waiting = deque(range(self.shares))
            others = [
                pool.submit(self._sample, waiting.pop, turn, alpha) for _ in range(threads - 1)
            ]
            self._sample(waiting.popleft, turn, alpha)
            for work in others:
                if not work.cancel():
                    work.result()
            self.totals += (totals - self.totals).sum(axis=0, dtype=np.int32)
        self.counter += self.words.size

    def run(self, sweeps: int, *, fit_priors: bool) -> Estimate:
        threads = min(thread_count(), self.shares)
        sampled = range(sweeps, sweeps // 2, -_SAMPLE_EVERY)[:_SAMPLES]
        by_passage, by_word = np.zeros_like(self.by_passage), np.zeros_like(self.by_word)
        with ThreadPoolExecutor(threads) as pool, progress("Finding topics", sweeps) as advance:
            for done in range(1, sweeps + 1):
                self.sweep(pool, threads)
                if fit_priors and done >= _FIT_FROM and done % _FIT_EVERY == 0:
                    self.fit_priors()
                if done in sampled:
                    by_passage += self.by_passage
                    by_word += self.by_word
                advance(1)
        return Estimate(
            self._table(by_passage) / np.float32(len(sampled)),
            self._table(by_word)[self.row_of_word] / np.float32(len(sampled)),
            self.alpha,
            self.beta,
            self.log_likelihood() / self.words.size,
        )

    def _table(self, counts: Weights) -> Weights:
        return counts.reshape(-1, self.width)[:, : self.n_topics]

    def _histogram(self, counts: Weights, *, by_topic: bool) -> tuple[Counts, Counts]:
        """The counts that occur, as a column, and how many cells have each."""
        columns = 1 << (self.width - 1).bit_length() if by_topic else kernels.LANES
        cells = np.zeros((int(counts.max()) + 1, columns), dtype=np.int64)
        kernels.tally(counts, self.width, columns - 1, cells.ravel())
        cells = cells[:, : self.n_topics] if by_topic else cells.sum(axis=1, keepdims=True)
        found = np.flatnonzero(cells[1:].any(axis=1)) + 1
        return found[:, None], cells[found]

    def fit_priors(self) -> None:
        """A few steps of Minka's (2000) fixed point, from histograms as in Wallach (2008):

        α_k ← α_k Σ_d [ψ(n_dk + α_k) − ψ(α_k)] / Σ_d [ψ(n_d + Σα) − ψ(Σα)], and β likewise.
        """
        lengths, passages = np.unique(self.lengths, return_counts=True)
        in_passages = self._histogram(self.by_passage, by_topic=True)
        in_words, n_words = self._histogram(self.by_word, by_topic=False), self.word_counts.size
        for _ in range(10):
            whole = _rise(digamma, lengths, passages, self.alpha.sum())
            alpha = self.alpha * _rise(digamma, *in_passages, self.alpha) / whole
            self.alpha = np.clip(alpha, _LEAST_PRIOR, _GREATEST_PRIOR)
            whole = n_words * _rise(digamma, self.totals, 1, n_words * self.beta)
            beta = self.beta * _rise(digamma, *in_words, self.beta).item() / whole
            self.beta = float(np.clip(beta, _LEAST_PRIOR, _GREATEST_PRIOR))

    def log_likelihood(self) -> float:
        """ln P(words, topics | α, β), with the topics' words and passages' mixtures summed out."""
        return float(
            _rise(gammaln, *self._histogram(self.by_passage, by_topic=True), self.alpha).sum()
            - _rise(gammaln, self.lengths, 1, self.alpha.sum())
            + _rise(gammaln, *self._histogram(self.by_word, by_topic=False), self.beta).sum()
            - _rise(gammaln, self.totals, 1, self.word_counts.size * self.beta)
        )


def _rise(
    function: Callable[..., Floats],
    counts: Counts | Ids,
    times: Counts | int,
    prior: Floats | float,
) -> Floats:
    """Σ times × [f(count + prior) − f(prior)], down each column."""
    return (times * (function(counts + prior) - function(prior))).sum(axis=0)


def _taking_turns(passages: Ids) -> Positions:
    """An order of tokens, given their ascending passages, that spreads each through its tile."""
    lengths = np.bincount(passages)
    places = np.arange(passages.size)
    ranks = places - offsets_of(lengths).take(passages)
    phases = (np.arange(lengths.size) * 0.618034 % 1).take(passages)
    fractions = ((ranks + phases) / lengths.take(passages) * 4095).astype(np.int64)
    bits = passages.size.bit_length()
    keys = ((passages // _TILE).astype(np.int64) << 12 | fractions) << bits | places
    return np.sort(keys) & (1 << bits) - 1


def infer(
    words: Ids, offsets: Positions, by_word: Weights, alpha: Floats, beta: float, seed: int
) -> Weights:
    """The mean number of each passage's tokens in each topic, with the topics held fixed."""
    (n_words, n_topics), width = by_word.shape, _padded(alpha.size)
    rows = _zeros(n_words * width)
    rows.reshape(-1, width)[:, :n_topics] = by_word
    inverse = _row(1 / (by_word.sum(axis=0, dtype=np.float64) + n_words * beta))
    sums = np.zeros((offsets.size - 1, n_topics), dtype=np.float32)
    topics = np.zeros(words.size, dtype=np.uint16)
    counter = int(np.random.default_rng(seed).integers(2**62))

    def sample(block: tuple[int, int]) -> None:
        first, last = block
        kernels.fold_in(
            *(words, offsets[first : last + 1], rows, _row(alpha), np.float32(beta), inverse),
            *(n_topics, topics, _zeros(width), _zeros(width), sums[first:last].ravel()),
            *(_FOLD_BURN_IN, _FOLD_SWEEPS, counter),
        )

    run_all(sample, blocks(offsets, 1 << 15), "Finding topics")
    return sums / np.float32(_FOLD_SWEEPS - _FOLD_BURN_IN)
