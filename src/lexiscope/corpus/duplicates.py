"""Grouping texts that are copies of one another, or nearly so.

A shingle is *common* if over 20 distinct texts have it, or in a small corpus over a quarter of
them and over 3. Boilerplate is made of such shingles, and so is a text that is copied many times.
Two texts are linked if any of these holds, and a group is whatever links join:

- They have the same words.
- They are short, and differ by one word.
- One *contains* the other: it has half of the other's shingles, not counting the common ones.
- One is a *variant* of the other, which is the fullest text with its common shingles: they differ
  only by a few words here and there. A passage of its own, as beside boilerplate, rules that out.

A group that turns out to be a form or a chain, as `forms` tells, is dissolved.

No shingle is compared among more than 20 texts, so the time is that of sorting the words.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.forms import FEW, MANY, are_formulaic
from lexiscope.corpus.shingles import BLOCK_WORDS, SharedShingles, Wording, first_with, mixed
from lexiscope.runtime.arrays import Keys, Mask, Positions, blocks, offsets_of, run_offsets
from lexiscope.runtime.threads import run_all

type Links = Positions
"""Two rows: the texts at one end of each link, and those at the other."""

LEAST_SHARED, AMPLE_SHARED = 3, 10
_SHORT = range(6, 21)


class Copies(NamedTuple):
    """What a search for near-duplicates finds."""

    groups: Positions
    """For each text the number of its group, from 0 in order of first appearance."""
    distinct: Positions
    """The first text with each wording."""
    is_formulaic: Mask
    """Which of those fill in a form, or were only chained."""
    width: int
    common: Keys
    """The hashes of the common shingles, of which only the upper half is whole."""

    @classmethod
    def among(cls, wording: Wording, classes: Positions | None = None) -> "Copies":
        """With the texts' `classes`, a form that only one small class has is known too."""
        firsts = same_words(wording)
        distinct = np.flatnonzero(firsts == np.arange(firsts.size))
        texts = wording[distinct]
        width = texts.shingle_width()
        shared = SharedShingles.of(texts, width)
        is_common = shared.spread > min(max(distinct.size // 4, FEW), MANY)
        links = np.hstack(
            [
                _contained(shared, is_common),
                _one_word_apart(texts),
                _variants(texts, width, shared, is_common),
            ]
        )
        groups = _components(distinct.size, [links])
        classes = np.zeros_like(distinct) if classes is None else classes[distinct]
        if (is_formulaic := are_formulaic(texts, groups, classes)).any():
            # Among these, only what very few of them have marks a copy.
            rows = np.flatnonzero(is_formulaic)
            within = SharedShingles.of(texts[rows], width)
            copied = rows[_contained(within, within.spread > FEW)]
            groups = _components(distinct.size, [links[:, ~is_formulaic[links[0]]], copied])
        groups = groups[np.searchsorted(distinct, firsts)]
        return cls(groups, distinct, is_formulaic, width, shared.keys[is_common])


def near_duplicates(wording: Wording) -> Positions:
    """For each text the number of its group, from 0 in order of first appearance.

    >>> from lexiscope import from_texts
    >>> texts = ["The mill stood by the old river.", "It rained.", "RT: the mill stood by the ol…"]
    >>> near_duplicates(Wording.of(from_texts(texts)))
    array([0, 1, 0])
    """
    return Copies.among(wording).groups


def same_words(wording: Wording) -> Positions:
    """For each text, the first with the same words. An empty text is like no other."""
    return np.where(wording.lengths > 0, first_with(wording.whole()), np.arange(len(wording)))


def with_sources(copies: Positions, sources: pl.Series) -> Positions:
    """Groups that part neither copies nor the texts of one source, such as a file or an author.

    A "Thank you" in each would chain all the sources into one. So where a quarter of the texts
    would be joined, the sources stay apart, and each copy goes to that of its original.

    >>> with_sources(np.array([0, 1, 2, 0, 3]), pl.Series([*"aabbb"]))
    array([0, 0, 1, 0, 1])
    """
    rows, originals, firsts = (
        np.arange(copies.size),
        first_with(pl.Series(copies)),
        first_with(sources),
    )
    groups = _components(rows.size, [np.stack([rows, originals]), np.stack([rows, firsts])])
    if 4 * np.bincount(groups).max(initial=0) <= rows.size:
        return groups
    return _components(rows.size, [np.stack([rows, firsts[originals]])])


def _components(size: int, links: Iterable[Links]) -> Positions:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.hstack(list(links))
    graph = coo_array((np.ones(ends.shape[1], np.bool_), tuple(ends)), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def one_word_keys(wording: Wording) -> tuple[Keys, Positions]:
    """Hashes, each with its text, that two short texts share if they are equal once a word is
    taken from either or from both."""
    lengths = wording.lengths
    short = np.flatnonzero((lengths >= _SHORT.start) & (lengths < _SHORT.stop))
    shorter = np.flatnonzero((lengths >= _SHORT.start - 1) & (lengths < _SHORT.stop))
    texts = wording[short]
    deletions = run_all(lambda part: texts[part].deletions(), texts.blocks(), "Finding copies")
    keys = np.concatenate([*deletions, wording[shorter].whole()])
    return keys, np.concatenate([np.repeat(short, lengths[short]), shorter])


def _one_word_apart(wording: Wording) -> Links:
    keys, texts = one_word_keys(wording)
    number_bits = np.uint64((1 << len(wording).bit_length()) - 1)
    keys = np.sort(keys & ~number_bits | texts.astype(np.uint64))
    same = np.flatnonzero(keys[1:] ^ keys[:-1] <= number_bits)
    return (np.stack([keys[same], keys[same + 1]]) & number_bits).astype(np.int64)


def _contained(shingles: SharedShingles, is_common: Mask) -> Links:
    """The longer the containing text, the more a few shared shingles are chance: it takes log₂ of
    its uncommon ones, from 3 to 10. Under 10, half of all must be shared, common ones too."""
    rare, common, sizes = (
        shingles.matrix[:, ~is_common],
        shingles.matrix[:, is_common],
        shingles.sizes,
    )
    holders, distinctive = rare.T.tocsr(), sizes - np.diff(common.indptr)
    needed = np.log2(np.maximum(distinctive, 1)).clip(LEAST_SHARED, AMPLE_SHARED)
    suspects = np.flatnonzero(np.diff(rare.indptr) >= np.maximum(distinctive / 2, LEAST_SHARED))

    def links_from(block: tuple[int, int]) -> Links:
        texts = suspects[slice(*block)]
        counts = rare[texts] @ holders
        cells = np.flatnonzero(counts.data >= LEAST_SHARED)
        inner = texts[np.searchsorted(counts.indptr, cells, side="right") - 1]
        outer, shared = counts.indices[cells], counts.data[cells]
        fits = (inner != outer) & (2 * shared >= distinctive[inner]) & (shared >= needed[outer])
        weak = np.flatnonzero(fits & (shared < AMPLE_SHARED))
        in_all = shared[weak] + (common[inner[weak]] * common[outer[weak]]).sum(axis=1)
        fits[weak] = 2 * in_all >= sizes[inner[weak]]
        return np.stack([inner[fits], outer[fits]])

    work = blocks(offsets_of(np.diff(rare.indptr)[suspects]), BLOCK_WORDS)
    return np.hstack([np.zeros((2, 0), np.int64), *run_all(links_from, work, "Finding copies")])


def _variants(wording: Wording, width: int, shared: SharedShingles, is_common: Mask) -> Links:
    """Each common shingle votes for its text with the most shared shingles, by the square of its
    rarity in bits, so that boilerplate says least. A text gets one link at most, so one that is
    nothing but boilerplate cannot join all that have it."""
    common, weights = (
        shared.matrix[:, is_common],
        np.frexp(len(wording) // shared.spread[is_common])[1] ** 2,
    )
    counts, sizes = np.diff(common.indptr), shared.sizes
    texts = np.flatnonzero((5 * counts >= np.maximum(sizes, 1)) & (wording.lengths >= _SHORT.start))
    texts = texts[np.lexsort((sizes[texts], -np.diff(shared.matrix.indptr)[texts]))]
    columns = common[texts].indices
    ranks = np.repeat(np.arange(texts.size), counts[texts])
    fullest = np.full(common.shape[1], texts.size)
    np.minimum.at(fullest, columns, ranks)
    cells = weights[columns], fullest[columns], offsets_of(counts[texts])
    votes = type(common)(cells, shape=(texts.size, texts.size))
    votes.sum_duplicates()
    most = np.repeat(np.maximum.reduceat(votes.data, votes.indptr[:-1]), np.diff(votes.indptr))
    leading = np.flatnonzero(votes.data == most)
    links = np.stack(
        [texts, texts[votes.indices[leading[leading.searchsorted(votes.indptr[:-1])]]]]
    )
    links = links[:, links[0] != links[1]]
    links = links[:, np.argsort(links[1], kind="stable")]

    def tested(block: tuple[int, int]) -> Mask:
        return _differ_little(wording, width, links[:, slice(*block)])

    work = blocks(offsets_of(wording.lengths[links[0]]), BLOCK_WORDS)
    fits = run_all(tested, work, "Finding copies")
    return links[:, np.concatenate([np.zeros(0, np.bool_), *fits])]


def _differ_little(wording: Wording, width: int, links: Links) -> Mask:
    """Whether the first text's words that are in no shingle of the second are a third at most,
    and scattered: no more in a row than 3, or under half of them up to 12, or 2% of the text."""
    originals, original_of = np.unique(links[1], return_inverse=True)
    copies, sources = wording[links[0]], wording[originals]

    def tagged(texts: Wording, numbers: Positions) -> tuple[pl.Series, Positions]:
        keys, starts = texts.shingles(width)
        tags = np.repeat(mixed(numbers.astype(np.uint64)), texts.shingle_counts(width))
        return pl.Series(keys ^ tags), starts

    keys, starts = tagged(copies, original_of)
    shared = starts[keys.is_in(tagged(sources, np.arange(originals.size))[0].implode()).to_numpy()]
    is_new = np.ones(copies.ids.size, np.bool_)
    for shift in range(width):
        is_new[shared + shift] = False
    new = np.flatnonzero(is_new)
    owners = np.searchsorted(copies.offsets, new, side="right") - 1
    runs = run_offsets(new - np.arange(new.size) + owners)
    total, longest = np.bincount(owners, minlength=len(copies)), np.zeros(len(copies), np.int64)
    np.maximum.at(longest, owners[runs[:-1]], np.diff(runs))
    allowed = np.maximum(((total - 1) / 2).clip(3, 12), copies.lengths / 50)
    return (3 * total <= copies.lengths) & (longest <= allowed)
