"""The words within two edits of another, found by what is left of both when letters are deleted.

Bocek, Hunt and Stiller (2007), "Fast similarity search in large dictionaries". As in Garbe's
SymSpell only a word's first letters are indexed, and what that finds is then checked.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.learn.features import mixed
from lexiscope.runtime.arrays import Ids, Keys, Positions, offsets_of
from lexiscope.runtime.kernels import helper, i64, inline, kernel

LONGEST = 40
"""Longer tokens are neither corrected nor suggested."""
_PREFIX = 7
_MOST_KEYS = 1 + _PREFIX + _PREFIX * (_PREFIX - 1) // 2
_WORD_BITS = np.uint64(26)
MOST_WORDS = 1 << 26


class Spelt(NamedTuple):
    """Words as the numbers of their letters in an alphabet; 0 stands before each."""

    letters: Ids
    offsets: Positions

    @classmethod
    def of(cls, words: pl.Series, alphabet: str) -> "Spelt":
        """Letters past the alphabet's end follow it, still apart from each other."""
        marked = ("\0" + words.str.head(LONGEST)).str.join("").item() + "\0"
        points = np.frombuffer(marked.encode("utf-32-le"), "<i4")
        own = np.frombuffer(alphabet.encode("utf-32-le"), "<i4")
        number = np.arange(max(points.max(), own.max()) + 1, dtype=np.int32) + own.size
        number[own] = np.arange(own.size)
        lengths = words.str.len_chars().clip(0, LONGEST).to_numpy()
        return cls(number[points], offsets_of(lengths + 1))


@inline
def span(words: Spelt, number: int) -> slice:
    return slice(words.offsets[number], words.offsets[number + 1])


@helper
def _keys(word: Ids, edits: int, out: Keys) -> int:
    size, count = min(word.size, _PREFIX + 1), 0
    for first in range(size):  # deleting the mark at 0 is deleting nothing
        for second in range(max(first, 1) if edits > 1 else 1):
            key = np.uint64(1)
            for at in range(1, size):
                key = key if at in (first, second) else mixed(key, np.uint64(word[at]))
            out[count], count = key >> _WORD_BITS << _WORD_BITS, count + 1
    return count


@kernel
def _entries(words: Spelt, out: Keys) -> int:
    count = 0
    for k in range(words.offsets.size - 1):
        for _ in range(_keys(words.letters[span(words, k)], 2, out[count:])):
            out[count], count = out[count] | np.uint64(k), count + 1
    return count


class Index(NamedTuple):
    words: Spelt
    entries: Keys
    """In order; each has a key above the number of a word."""
    starts: Positions
    """Where the entries with each value of the top bits start."""
    shift: np.uint64

    @classmethod
    def of(cls, words: Spelt) -> "Index":
        entries = np.empty(words.offsets.size * _MOST_KEYS, np.uint64)
        entries = entries[: _entries(words, entries)]
        entries.sort()
        bits = max(entries.size.bit_length() - 2, 1)
        shift = np.uint64(64 - bits)
        sizes = np.bincount((entries >> shift).astype(np.int64), minlength=1 << bits)
        return cls(words, entries, offsets_of(sizes), shift)


@inline
def _distance(masks: Keys, size: int, word: Ids) -> int:
    """Insertions, deletions, substitutions and swaps, from the word whose letters' places are in
    `masks`. Hyyrö (2003), "A bit-vector algorithm for computing Levenshtein and Damerau
    edit distances"."""
    one, last, distance = np.uint64(1), np.uint64(size - 1), size
    up, down, same, before = ~np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0)
    for letter in word[1:]:
        here = masks[np.uint32(letter) & 1023]
        same = ((~same & here) << one) & before | ((here & up) + up) ^ up | here | down
        rises, falls, before = down | ~(same | up), same & up, here
        distance += i64(rises >> last & one) - i64(falls >> last & one)
        rises, falls = rises << one | one, falls << one
        up, down = falls | ~(same | rises), same & rises
    return distance


@kernel
def _find(
    index: Index, asked: Spelt, edits: Ids, first: int, keys: Keys, masks: Keys, seen: Ids, out: Ids
) -> tuple[int, int]:
    """Stops at the word for which there might be no room; gives that, and the pairs found."""
    count = 0
    for k in range(first, edits.size):
        word, begun = asked.letters[span(asked, k)], count
        for at in range(1, word.size):
            masks[word[at] & 1023] |= np.uint64(1) << np.uint64(at - 1)
        for key in keys[: _keys(word, edits[k], keys)]:
            bucket = i64(key >> index.shift)
            for entry in index.entries[index.starts[bucket] : index.starts[bucket + 1]]:
                other = i64(entry ^ key) if (entry ^ key) >> _WORD_BITS == 0 else -1
                if other < 0 or seen[other] == k:
                    continue
                seen[other], candidate = k, index.words.letters[span(index.words, other)]
                is_near = abs(candidate.size - word.size) <= edits[k]
                if is_near and 0 < _distance(masks, word.size - 1, candidate) <= edits[k]:
                    if count == len(out):
                        return k, begun
                    out[count, 0], out[count, 1], count = k, other, count + 1
        for letter in word:
            masks[letter & 1023] = 0
    return edits.size, count


def neighbours(index: Index, asked: Spelt, edits: Ids) -> Ids:
    """Rows of an asked word's number and that of another within so many edits of it."""
    n_words, done, parts = index.words.offsets.size, 0, [np.zeros((0, 2), np.int32)]
    while done < edits.size:
        out = np.empty((n_words + 64 * min(edits.size, 4096), 2), np.int32)
        keys, masks = np.empty(_MOST_KEYS, np.uint64), np.zeros(1024, np.uint64)
        seen = np.full(n_words, -1, np.int32)
        done, count = _find(index, asked, edits, done, keys, masks, seen, out)
        parts.append(out[:count])
    return np.concatenate(parts)
