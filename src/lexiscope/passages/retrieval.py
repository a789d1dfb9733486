"""The passages of a corpus that best match some words, by BM25."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.keeping import kept
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.passages import passages as spelt
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.passages.content import Sentences, content_words, language_of, stems_of
from lexiscope.runtime.arrays import (
    Counts,
    Floats,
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
_JOINER = r"\b[-–/]\b"
_SHORT_PARAGRAPH, _JOINED, _LONG_PARAGRAPH, _LONG_SENTENCE = 25, 100, 400, 200
"""In tokens."""


class Ranking(NamedTuple):
    """For one question."""

    passages: Positions
    scores: Floats
    idf: dict[str, float]
    """Of each stem that was asked for."""
    absent: list[str]


@dataclass(frozen=True)
class Rankings:
    """The best passages of each question in turn. Indexing gives one question's `Ranking`."""

    questions: Sequence[Collection[str]]
    offsets: Positions
    passages: Positions
    scores: Floats
    idf: dict[str, float]
    absent: set[str]

    def __getitem__(self, question: int) -> Ranking:
        stems, own = self.questions[question], slice(*self.offsets[question : question + 2])
        absent = [stem for stem in stems if stem in self.absent]
        return Ranking(
            self.passages[own], self.scores[own], {s: self.idf[s] for s in stems}, absent
        )


def _types_by_stem(words: Layer, language: str) -> tuple[pl.Series, Positions, Positions]:
    """The stems in order, and as offsets into the third array, the types that each finds. A type
    is found by its own stem, and by those of its parts between hyphens."""
    terms = normalized(words.vocabulary, case_sensitive=False)
    joined = terms.str.contains(_JOINER).arg_true()
    parts = pl.DataFrame({"type": joined, "part": terms.gather(joined).str.extract_all("[^-–/]+")})
    parts = parts.explode("part", empty_as_null=False)
    types = np.concatenate([np.arange(terms.len()), parts["type"].to_numpy()])
    ids, stems = Folding.of(stems_of(pl.concat([terms, parts["part"]]), language))
    return stems, offsets_of(np.bincount(ids)), types[np.argsort(ids)]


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

    def rank(self, questions: Sequence[Collection[str]], most: int) -> Rankings:
        """The best passages for each question's stems, by BM25 (Robertson and Zaragoza 2009) with
        Lucene's idf:

        Σ ln(1 + (N − n + ½) / (n + ½)) · f (k₁ + 1) / (f + k₁ (1 − b + b · length / mean length))
        """
        numbers: dict[str, int] = {}
        asked = np.array(
            [numbers.setdefault(s, len(numbers)) for own in questions for s in own], int
        )
        sizes = np.array([len(own) for own in questions])
        edges, owners = offsets_of(sizes), np.repeat(np.arange(sizes.size), sizes)
        offsets, passages, counts = self._postings(pl.Series(list(numbers), dtype=pl.String))
        size, spread = self._norms.size, np.diff(offsets)
        idf = np.log1p((size - spread + 0.5) / (spread + 0.5))
        weights = np.repeat(idf, spread) * counts * (K1 + 1) / (counts + self._norms[passages])

        step, found = max(_BLOCK_CELLS // size, 1), []
        for first in range(0, sizes.size, step):
            last = min(first + step, sizes.size)
            stems, rows = (own[edges[first] : edges[last]] for own in (asked, owners))
            entries = ranges(offsets[stems], offsets[stems + 1])
            cells = np.repeat((rows - first) * size, spread[stems]) + passages[entries]
            sums = np.bincount(cells, weights[entries], (last - first) * size)
            found.append(_highest(sums.astype(float, copy=False).reshape(-1, size), most))
        lengths, best, scores = map(np.concatenate, zip(*found, strict=True))
        idf_of = dict(zip(numbers, idf.tolist(), strict=True))
        absent = set(compress(numbers, spread == 0))
        return Rankings(questions, offsets_of(lengths), best, scores, idf_of, absent)


def _highest(scores: Floats, most: int) -> tuple[Counts, Positions, Floats]:
    """Row by row, the columns of the highest scores above 0, and of equals the earlier: how many,
    which, and their scores."""
    # Of `most` stretches of a row each has a score as high as this, so no lower one is wanted.
    stretches = np.linspace(0, scores.shape[1], min(most, scores.shape[1]), False, dtype=int)
    least = np.maximum.reduceat(scores, stretches, axis=1).min(axis=1, keepdims=True)
    cells = np.flatnonzero(scores >= np.maximum(least, 1e-300))
    values, (rows, columns) = scores.ravel()[cells], np.divmod(cells, scores.shape[1])
    counts = np.bincount(rows, minlength=len(scores))
    starts, counts = offsets_of(counts)[:-1], np.minimum(counts, stretches.size)
    best = np.lexsort((-values, rows))[ranges(starts, starts + counts)]
    return counts, columns[best], values[best]


def index_of(corpus: Corpus, language: str | None) -> PassageIndex:
    """Kept with the corpus, for the next question."""
    return kept(
        corpus, lambda: PassageIndex(corpus, language_of(corpus, language)), "passages", language
    )


def as_questions(question: str | Iterable[str]) -> list[str]:
    asked = [question] if isinstance(question, str) else list(question)
    if not asked or not all(isinstance(own, str) and own.strip() for own in asked):
        raise ParameterError("a question must be some text, and there must be one")
    if max(map(len, asked)) > LONGEST_QUESTION:
        raise ParameterError(f"a question may have {LONGEST_QUESTION:,} characters at most")
    return [own.encode(errors="replace").decode() for own in asked]


def asked_words(questions: list[str], language: str) -> list[dict[str, str]]:
    """The stems to search for, each with its word as typed."""
    return content_words(pl.Series(questions).str.replace_all(_JOINER, " "), language)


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
    sizes, places = np.diff(found.offsets), index.sentences.places(index.firsts[found.passages])
    distinct, each = np.unique(found.passages, return_inverse=True)
    table = pl.DataFrame(
        {
            "question": pl.Series(questions).gather(np.repeat(np.arange(sizes.size), sizes)),
            "rank": ranges(np.ones_like(sizes), sizes + 1),
            "score": found.scores,
            "document": places["document"],
            "passage": spelt(corpus, index.offsets[distinct], index.offsets[distinct + 1])[each],
            "position": places["position"],
        }
    )
    return table.drop("question") if isinstance(question, str) else table
