"""Counting all n-grams up to an order, straight into a trie.

The places where each (n-1)-gram starts are kept together. Sorting them by the word that comes next
gives the n-grams in the trie's order, their counts and their suffixes, all at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from lexiscope.corpus.indexing import build_index, position_type
from lexiscope.lm.trie import Trie, node_type
from lexiscope.lm.vocabulary import END, START
from lexiscope.runtime.arrays import Ids, Integers, Keys, offsets_of, read_only
from lexiscope.runtime.kernels import i64, kernel, prefetch
from lexiscope.runtime.memory import release_memory
from lexiscope.runtime.notes import progress
from lexiscope.runtime.spill import GrowingArray, allocate, computed
from lexiscope.runtime.threads import run_all, stream

_SHARE_BITS = 16
"""A sort key is a group in these bits, a word in 32, and a place in the share in these again."""
_AHEAD = 24


@dataclass
class CountedTrie:
    trie: Trie
    counts: list[Integers]
    """For each order, how often each n-gram occurs. The start marker alone counts as 0."""
    suffixes: list[Integers]
    """For each order from 2, which of the (n-1)-grams each n-gram is without its first word."""

    def sentence_initial(self, n: int) -> slice:
        """Which of the n-grams begin with the start marker."""
        first, last = START, START + 1
        for _ in range(1, n):
            first, last = int(self.trie.children[first]), int(self.trie.children[last])
        return slice(first - self.trie.levels[n - 1], last - self.trie.levels[n - 1])

    def left_neighbours(self, n: int) -> Integers:
        """For each n-gram below the top order, how many distinct words occur before it."""
        neighbours = allocate(self.counts[n - 1].size, self.counts[n - 1].dtype, at_random=True)
        _tally(self.suffixes[n - 1], neighbours)
        return neighbours

    def up_to(self, order: int) -> "CountedTrie":
        levels = self.trie.levels[: order + 1]
        trie = Trie(levels, self.trie.words[: levels[-1]], self.trie.children[: levels[-2] + 1])
        return CountedTrie(trie, self.counts[:order], self.suffixes[: order - 1])


@kernel
def _tally(items: Integers, counts: Integers) -> None:
    for i in range(items.size):
        prefetch(counts, i64(items[min(i + _AHEAD, items.size - 1)]))
        counts[items[i]] += 1


class _Share(NamedTuple):
    """One thread's task: a run of contexts, and the places where they start."""

    places: Integers
    counts: Integers
    goes_on: Integers
    """A bit for each context: one that ends a sentence has no places."""


class _Growth(NamedTuple):
    """The n-grams that extend a share's contexts."""

    places: Integers
    words: Ids
    counts: Integers
    suffixes: Integers
    family_sizes: Integers


@kernel
def _make_keys(ids: Ids, places: Integers, sizes: Integers, n: int, shift: int, keys: Keys) -> None:
    i = 0
    for group in range(sizes.size):
        for _ in range(sizes[group]):
            prefetch(ids, i64(places[min(i + _AHEAD, places.size - 1)]) + n - 1)
            keys[i] = (group << 32 | i64(ids[places[i] + n - 1])) << shift | i
            i += 1


@kernel
def _read_keys(
    keys: Keys,
    shift: int,
    old_places: Integers,
    node_at: Integers,
    places: Integers,
    words: Ids,
    counts: Integers,
    suffixes: Integers,
    family_sizes: Integers,
) -> int:
    count, previous = 0, -1
    for i in range(keys.size):
        gram = i64(keys[i] >> np.uint64(shift))
        places[i] = old_places[np.uint64(i64(keys[i]) & (1 << shift) - 1)]
        is_new = gram != previous
        count += is_new
        last = np.uint64(count - 1)
        words[last], suffixes[last] = gram & 0xFFFFFFFF, places[i] + 1
        counts[last] += 1
        family_sizes[np.uint64(gram >> 32)] += is_new
        previous = gram
    for k in range(count):
        prefetch(node_at, i64(suffixes[min(k + _AHEAD, count - 1)]))
        suffixes[k] = node_at[suffixes[k]]
    return count


@kernel
def _settle(places: Integers, words: Ids, counts: Integers, first: int, node_at: Integers) -> int:
    """Note which n-gram starts at each place, and drop the places of those that end a sentence."""
    i, kept = 0, 0
    for k in range(words.size):
        for _ in range(counts[k]):
            prefetch(node_at, i64(places[min(i + _AHEAD, places.size - 1)]))
            node_at[places[i]] = first + k
            places[kept] = places[i]
            kept += words[k] != END
            i += 1
    return kept


def _shares(places: Integers, words: Ids, counts: Integers) -> Iterator[_Share]:
    """Cut a run of contexts so that each part fits a key: few places, or a single context."""
    goes_on = words != END
    offsets, most, first = offsets_of(counts * goes_on), 1 << _SHARE_BITS, 0
    while first < counts.size:
        last = int(np.searchsorted(offsets, offsets[first] + most, side="right")) - 1
        last = min(max(last, first + 1), first + most)
        own = places[offsets[first] : offsets[last]]
        yield _Share(own, counts[first:last], np.packbits(goes_on[first:last]))
        first = last


def _grow(ids: Ids, node_at: Integers, n: int, share: _Share) -> _Growth:
    places = share.places
    sizes = share.counts * np.unpackbits(share.goes_on, count=share.counts.size)
    shift = _SHARE_BITS if sizes.size > 1 else 32
    keys = allocate(places.size, np.uint64, at_random=True)
    _make_keys(ids, places, sizes, n, shift, keys)
    keys.sort()
    words = allocate(places.size, np.int32)
    ordered, counts, suffixes = allocate((3, places.size), places.dtype)
    family_sizes = np.zeros_like(sizes)
    count = _read_keys(keys, shift, places, node_at, ordered, words, counts, suffixes, family_sizes)
    places[:] = ordered
    return _Growth(places, words[:count], counts[:count], suffixes[:count], family_sizes)


def count_trie(ids: Ids, n_words: int, order: int) -> CountedTrie:
    """Count the n-grams of marked text."""
    node_at = computed(ids.size, position_type(ids.size), ids.__getitem__, at_random=True)
    offsets, places = build_index(ids, n_words)
    unigrams = np.diff(offsets)
    words, children = GrowingArray(np.int32), GrowingArray(np.uint32)
    words.append(np.arange(n_words))
    levels, counts, suffixes = [0, n_words], [unigrams], []
    ids, cuts = read_only(ids), [(0, places, n_words)]

    def settle(level_words: Ids, cut: tuple[int, Integers, int]) -> list[_Share]:
        first, own_places, last = cut
        own_words, own_counts = level_words[first:last], counts[-1][first:last]
        kept = _settle(own_places, own_words, own_counts, first, node_at)
        return list(_shares(own_places[:kept], own_words, own_counts))

    with progress("Counting", order - 1) as advance:
        for n in range(2, order + 1):
            shares = run_all(partial(settle, words.view()[levels[-2] :]), cuts, "Counting")
            new_counts = GrowingArray(places.dtype)
            new_suffixes = GrowingArray(places.dtype)
            cuts = []
            for growth in stream(partial(_grow, ids, node_at, n), chain.from_iterable(shares)):
                children.widen(node_type(len(words) + growth.words.size))
                children.append(len(words) + offsets_of(growth.family_sizes)[:-1])
                words.append(growth.words)
                cuts.append((len(new_counts), growth.places, len(new_counts) + growth.words.size))
                new_counts.append(growth.counts)
                new_suffixes.append(growth.suffixes)
            levels.append(len(words))
            counts.append(new_counts.view())
            suffixes.append(new_suffixes.view())
            del shares
            release_memory()
            advance(1)
    children.append(np.array([len(words)]))
    unigrams[START] = 0
    return CountedTrie(Trie(tuple(levels), words.view(), children.view()), counts, suffixes)
