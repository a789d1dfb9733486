"""The passages of a corpus that best match some words, by BM25."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.passages import passages as spelt
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.passages.content import Sentences, content_words, language_of, stems_of
from lexiscope.runtime.arrays import (
    Counts,
    Floats,
    Integers,
    Positions,
    containing,
    merged_offsets,
    offsets_of,
    ranges,
    run_offsets,
)
from lexiscope.runtime.notes import listed, log
from lexiscope.text.normalizing import normalized

K1, B = 1.2, 0.75
LONGEST_QUESTION = 2000
_BLOCK_CELLS = 1 << 16
_SHORT_PARAGRAPH, _JOINED, _LONG_PARAGRAPH, _LONG_SENTENCE = 25, 100, 400, 200
"""In tokens."""


class Ranking(NamedTuple):
    passages: Positions
    scores: Floats
    idf: dict[str, float]
    """Of each stem that was asked for."""
    absent: list[str]


def _parts_of(terms: pl.Series, language: str) -> tuple[Integers, pl.Series]:
    """The stems that find each term: its own, and those of its parts between hyphens."""
    joined = terms.str.contains(r"\w[-–/]\w").arg_true()
    parts = pl.DataFrame(
        {"term": joined, "part": terms.gather(joined).str.extract_all(r"[^-–/]+")}
    ).explode("part", empty_as_null=False)
    owners = np.concatenate([np.arange(terms.len()), parts["term"].to_numpy()])
    return owners, stems_of(pl.concat([terms, parts["part"]]), language)


def _types_by_stem(words: Layer, language: str) -> tuple[pl.Series, Positions, Positions]:
    """The stems in order, and as offsets into the third array, the types that each finds."""
    owners, stems = _parts_of(normalized(words.vocabulary, case_sensitive=False), language)
    ids, distinct = Folding.of(stems)
    return distinct, offsets_of(np.bincount(ids)), owners[np.argsort(ids, kind="stable")]


def _passage_starts(sentences: Sentences) -> Positions:
    """Paragraphs; but a short one leads into the next, and a long one is cut into equal parts."""
    offsets, firsts = sentences.offsets, np.flatnonzero(sentences.open_paragraphs())
    starts = offsets[firsts]
    sizes = np.diff(starts, append=offsets[-1])
    documents = containing(sentences.firsts, firsts)
    place = (starts - sentences.corpus.document_offsets[documents]) // _JOINED
    opens = (np.diff(documents, prepend=-1) > 0) | (np.diff(place, prepend=0) > 0)
    opens[1:] |= sizes[:-1] >= _SHORT_PARAGRAPH
    pieces = -(-sizes // _LONG_PARAGRAPH)
    owner, nth = np.repeat(np.arange(sizes.size), pieces - 1), ranges(np.ones_like(pieces), pieces)
    cuts = containing(offsets, starts[owner] + sizes[owner] * nth // pieces[owner])
    return merged_offsets(np.append(firsts[opens], len(sentences)), cuts)


class PassageIndex:
    """It reads a word's passages off the corpus's own index of positions."""

    def __init__(self, corpus: Corpus, language: str) -> None:
        if not corpus.n_tokens:
            raise InputError("there is no text to search")
        # A copy, for an index that held its own key would never leave the cache.
        own, self.language = Sentences.of(replace(corpus)), language
        starts, sizes = own.offsets[:-1], np.diff(own.offsets)
        extra = (sizes - 1) // _LONG_SENTENCE * (sizes > 2 * _LONG_SENTENCE)
        cuts = np.repeat(starts, extra) + _LONG_SENTENCE * ranges(np.ones_like(extra), extra + 1)
        offsets = merged_offsets(own.offsets, cuts)
        self.sentences = Sentences(
            own.corpus, offsets, offsets.searchsorted(corpus.document_offsets)
        )
        self.firsts = _passage_starts(self.sentences)
        """The first sentence of each passage, then the number of sentences."""
        self.offsets = offsets[self.firsts]
        lengths = np.diff(self.offsets)
        self._norms = K1 * (1 - B + B * lengths / lengths.mean())
        words = self._words = corpus.layers["word"]
        self._stems, self._type_offsets, self._types = words.derived(
            ("types by stem", language), lambda: _types_by_stem(words, language)
        )

    def _postings(self, stems: pl.Series) -> tuple[Positions, Positions, Counts]:
        """Offsets for each stem into the passages that have it, and how often each does."""
        at = self._stems.search_sorted(stems).clip(0, self._stems.len() - 1)
        is_known, numbers = (self._stems.gather(at) == stems).to_numpy(), at.to_numpy()
        firsts = self._type_offsets[numbers]
        lasts = np.where(is_known, self._type_offsets[numbers + 1], firsts)
        types, (offsets, positions) = self._types[ranges(firsts, lasts)], self._words.index
        starts, stops = offsets[types], offsets[types + 1]
        owners = np.repeat(np.arange(stems.len()), lasts - firsts)
        keys = np.repeat(owners << 32, (stops - starts).astype(np.int64))
        keys |= containing(self.offsets, positions.take(ranges(starts, stops)))
        keys.sort()
        runs = run_offsets(keys)
        keys = keys[runs[:-1]]
        return keys.searchsorted(np.arange(stems.len() + 1) << 32), keys & 2**32 - 1, np.diff(runs)

    def rank(self, questions: Sequence[Collection[str]], most: int) -> list[Ranking]:
        """The best passages for each question's stems, by BM25 (Robertson and Zaragoza 2009) with
        Lucene's idf:

        Σ ln(1 + (N − n + ½) / (n + ½)) · f (k₁ + 1) / (f + k₁ (1 − b + b · length / mean length))
        """
        numbers: dict[str, int] = {}
        asked = [[numbers.setdefault(stem, len(numbers)) for stem in own] for own in questions]
        offsets, passages, counts = self._postings(pl.Series(list(numbers), dtype=pl.String))
        size, spread = self._norms.size, np.diff(offsets)
        idf = np.log1p((size - spread + 0.5) / (spread + 0.5))
        weights = np.repeat(idf, spread) * counts * (K1 + 1) / (counts + self._norms[passages])

        def best_of(block: list[list[int]]) -> list[tuple[Positions, Floats]]:
            stems = np.array([stem for own in block for stem in own], dtype=np.int64)
            rows = np.repeat(np.arange(len(block)), [len(own) for own in block])
            entries = ranges(offsets[stems], offsets[stems + 1])
            cells = np.repeat(rows * size, spread[stems]) + passages[entries]
            scores = np.bincount(cells, weights[entries], len(block) * size)
            return [_highest(row, most) for row in scores.astype(float).reshape(-1, size)]

        step = max(_BLOCK_CELLS // size, 1)
        found = (own for k in range(0, len(asked), step) for own in best_of(asked[k : k + step]))
        idf_of = dict(zip(numbers, idf.tolist(), strict=True))
        absent = {stem for stem, n in zip(numbers, spread.tolist(), strict=True) if not n}
        return [
            Ranking(*best, {stem: idf_of[stem] for stem in own}, [s for s in own if s in absent])
            for best, own in zip(found, questions, strict=True)
        ]


def _highest(scores: Floats, most: int) -> tuple[Positions, Floats]:
    """Those above 0; of equals, the earlier."""
    found = (scores > 0).nonzero()[0]
    if found.size > 20 * most:
        found = found[scores[found] >= np.partition(scores[found], -most)[-most]]
    best = found[(-scores[found]).argsort(kind="stable")[:most]]
    return best, scores[best]


_indexes: WeakKeyDictionary[Corpus, dict[str | None, PassageIndex]] = WeakKeyDictionary()


def index_of(corpus: Corpus, language: str | None) -> PassageIndex:
    """Kept with the corpus, for the next question."""
    known = _indexes.setdefault(corpus, {})
    if language not in known:
        known[language] = PassageIndex(corpus, language_of(corpus, language))
    return known[language]


def as_questions(question: str | Iterable[str]) -> list[str]:
    asked = [question] if isinstance(question, str) else list(question)
    if not asked or not all(isinstance(own, str) and own.strip() for own in asked):
        raise ParameterError("a question must be some text, and there must be one")
    if max(map(len, asked)) > LONGEST_QUESTION:
        raise ParameterError(f"a question may have {LONGEST_QUESTION:,} characters at most")
    return asked


def asked_words(questions: list[str], language: str) -> list[dict[str, str]]:
    """The stems to search for, each with its word as typed."""
    return content_words([re.sub(r"(?<=\w)[-–/](?=\w)", " ", own) for own in questions], language)


def retrieve(
    corpus: Corpus, question: str | Iterable[str], *, passages: int = 5, language: str | None = None
) -> pl.DataFrame:
    """The passages that best match a question or any words, in any language.

    A passage is a paragraph, but one of under 25 tokens is joined to the next, and one of over 400
    is cut between sentences. Words match by their stems, and stop words are passed over.

    Args:
        question: With several, each has its rows, after the column `question`.
        passages: How many to give.
        language: For stems and stop words, or `none`. By default it is told from the text.

    Returns:
        `rank`, BM25's `score`, `document`, `passage`, and its `position` in tokens from 0.
    """
    require_at_least(1, passages=passages)
    questions, index = as_questions(question), index_of(corpus, language)
    words = asked_words(questions, index.language)
    found = index.rank(words, passages)
    if isinstance(question, str):
        if not words[0]:
            raise ParameterError(f"{question!r} has no content word to search for")
        if found[0].absent:
            log.warning("Not in the text: %s.", listed([words[0][s] for s in found[0].absent]))
    best = np.concatenate([own.passages for own in found])
    sizes = np.array([own.passages.size for own in found])
    places, (distinct, each) = (
        index.sentences.places(index.firsts[best]),
        np.unique(best, return_inverse=True),
    )
    table = pl.DataFrame(
        {
            "question": pl.Series(questions).gather(np.repeat(np.arange(sizes.size), sizes)),
            "rank": ranges(np.ones_like(sizes), sizes + 1),
            "score": np.concatenate([own.scores for own in found]),
            "document": places["document"],
            "passage": spelt(corpus, index.offsets[distinct], index.offsets[distinct + 1])[each],
            "position": places["position"],
        }
    )
    return table.drop("question") if isinstance(question, str) else table
