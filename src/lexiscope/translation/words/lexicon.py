"""From the counts of links to t(f | e), the probability that a word e is translated as f."""

from functools import cached_property

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Folding
from lexiscope.runtime.arrays import Floats, Ids, Keys, Weights, offsets_of
from lexiscope.runtime.kernels import kernel
from lexiscope.text.normalizing import unaccented

FLOOR = 1e-12
"""No probability is lower, so that any pair can be aligned."""
# Stored aligners keep counts, so these and the hash of letter pairs are part of their format.
_STEM_LETTERS, _BETA, _GAMMA, _KAPPA, _LEAST_ALIKE = 4, 6.0, 1.0, 2.0, 0.55


@kernel
def _totals(keys: Ids, counts: Floats, totals: Floats) -> None:
    for k in range(keys.size):
        totals[np.uint32(keys[k])] += counts[k]


def totals_by(keys: Ids, counts: Floats, size: int) -> Floats:
    """`np.bincount` without its copy of the keys and its pass to check them."""
    totals = np.zeros(size)
    _totals(keys, counts, totals)
    return totals


@kernel
def _relative(counts: Floats, given: Ids, scales: Floats, out: Weights) -> None:
    for k in range(counts.size):
        out[k] = max(counts[k] * scales[np.uint32(given[k])], FLOOR)


@kernel
def _backed_off(
    counts: Floats,
    given: Ids,
    explained: Ids,
    stem_entries: Ids,
    stem_counts: Floats,
    likeness: Weights,
    scales: Floats,
    shares: Floats,
    out: Weights,
) -> None:
    for k in range(counts.size):
        own, by_stem, by_chance = scales[given[k], 0], scales[given[k], 1], scales[given[k], 2]
        share, chance = shares[explained[k], 0], shares[explained[k], 1]
        stems = stem_counts[stem_entries[k]] * by_stem * share
        out[k] = max((counts[k] + likeness[k]) * own + stems + by_chance * chance, FLOOR)


class Lexicon:
    """Entries, each a source word and a target word, and three ways to estimate them."""

    def __init__(
        self,
        entries: tuple[Ids, Ids],
        words: tuple[pl.Series, pl.Series],
        frequencies: tuple[Floats, Floats],
    ) -> None:
        self.entries, self.words, self.frequencies = entries, words, frequencies

    def _totals(self, counts: Floats, direction: int) -> Floats:
        return totals_by(self.entries[direction], counts, self.words[direction].len())

    def likeliest(self, counts: Floats, direction: int) -> Weights:
        """t(f | e) = c(e, f) / c(e)"""
        out = np.empty(counts.size, np.float32)
        scales = 1 / self._totals(counts, direction).clip(1e-300)
        _relative(counts, self.entries[direction], scales, out)
        return out

    def sparse(self, counts: Floats, direction: int, prior: float = 0.01) -> Weights:
        """t(f | e) = exp ψ(c(e, f) + α) / exp ψ(Σ_f c(e, f) + α), by variational Bayes as in
        fast_align. It keeps a rare word from explaining all that is around it."""
        from scipy.special import digamma

        given = self.entries[direction]
        totals = self._totals(counts + prior * (counts > 0), direction) + prior
        logs = digamma(counts + prior) - digamma(totals).take(given)
        return np.exp(logs).clip(FLOOR).astype(np.float32)

    def backed_off(self, counts: Floats, direction: int) -> Weights:
        """A word's counts, with its stem's and its spelling to go by where those are few.

            t(f | e) = (c(e, f) + κ likeness(e, f) + β b(f | e)) / (c(e) + β)
            b(f | e) = (c(E, F) p(f | F) + γ p(f)) / (c(E) + γ)

        E and F are the first letters of e and f.
        """
        stems, other_stems = self._stems[direction], self._stems[1 - direction]
        totals, seen = self._totals(counts, direction), self.frequencies[1 - direction]
        own = 1 / (totals + _BETA)
        by_stem = _BETA * own / (np.bincount(stems, totals).take(stems) + _GAMMA)
        weights = np.maximum(seen, 1)
        shares = weights / np.bincount(other_stems, seen).take(other_stems).clip(1)
        chances = weights / seen.sum()
        out, (stem_entries, size) = np.empty(counts.size, np.float32), self._stem_entries
        _backed_off(
            *(counts, self.entries[direction], self.entries[1 - direction], stem_entries),
            *(totals_by(stem_entries, counts, size), self._likeness),
            np.column_stack([own, by_stem, by_stem * _GAMMA]),
            *(np.column_stack([shares, chances]), out),
        )
        return out

    @cached_property
    def _bare(self) -> list[pl.Series]:
        return [unaccented(words.str.to_lowercase()) for words in self.words]

    @cached_property
    def _stems(self) -> list[Ids]:
        return [Folding.of(words.str.head(_STEM_LETTERS)).term_of_type for words in self._bare]

    @cached_property
    def _stem_entries(self) -> tuple[Ids, int]:
        """A number for each entry's two stems, and how many there are."""
        source, target = (s.take(e) for s, e in zip(self._stems, self.entries, strict=True))
        keys = source.astype(np.int64) * self.words[1].len() + target
        ranks = pl.Series(keys).rank("dense").cast(pl.Int32).to_numpy() - 1
        return ranks, int(ranks.max(initial=0)) + 1

    @cached_property
    def _likeness(self) -> Weights:
        """Dice's coefficient of the two words' letter pairs, scaled: 0 for most, and up to κ."""
        signatures = [_letter_pairs(words) for words in self._bare]
        shared = np.zeros(self.entries[0].size, np.uint8)
        for source, target in zip(*signatures, strict=True):
            shared += np.bitwise_count(source.take(self.entries[0]) & target.take(self.entries[1]))
        some, likeness = np.flatnonzero(shared > 1), np.zeros(shared.size, np.float32)
        sizes = sum(
            np.bitwise_count(own).sum(axis=0).take(entries[some])
            for own, entries in zip(signatures, self.entries, strict=True)
        )
        dice = 2.0 * shared[some] / sizes
        likeness[some] = _KAPPA * ((dice - _LEAST_ALIKE) / (1 - _LEAST_ALIKE)).clip(0)
        return likeness


def _letter_pairs(words: pl.Series) -> Keys:
    """Each word's pairs of letters, hashed to a set of 128 bits: a column of two numbers."""
    spaced = " " + words.str.head(40)
    text = (spaced.str.join("").item() + " ").encode("utf-32-le")
    letters = np.frombuffer(text, np.uint32).astype(np.uint64)
    hashes = (letters[:-1] << np.uint64(21) | letters[1:]) * np.uint64(0x9E3779B97F4A7C15)
    hashes = (hashes ^ hashes >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    bits, halves = np.uint64(1) << (hashes >> np.uint64(58)), hashes >> np.uint64(57) & np.uint64(1)
    starts = offsets_of(spaced.str.len_chars().to_numpy())[:-1]
    return np.array([np.bitwise_or.reduceat(bits * (halves == half), starts) for half in (0, 1)])
