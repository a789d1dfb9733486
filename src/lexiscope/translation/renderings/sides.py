"""The words of the other side that render a hit in a parallel corpus."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding
from lexiscope.corpus.passages import passages
from lexiscope.formats.parallel import TRANSLATION
from lexiscope.formats.parallel.reading import Pairs, is_running_text, read_pairs, translations_of
from lexiscope.formats.reading import from_texts, is_stored, read
from lexiscope.query.searching import search
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import (
    Ids,
    Mask,
    Positions,
    containing,
    offsets_of,
    ranges,
    run_offsets,
)
from lexiscope.runtime.files import PathLike, as_path
from lexiscope.text.normalizing import normalized
from lexiscope.translation.bitext import Bitext, Side, folded, run_together, tokenized
from lexiscope.translation.elision import parted, parted_query
from lexiscope.translation.words.aligner import Aligner, as_aligner
from lexiscope.translation.words.aligning import default_links

GAP, NOTHING = "…", "–"
"""In a rendering, for words of something else; and the rendering of a hit without links."""
_WIDEST_GAP = 3
_LEAST_HABIT, _HABITS_SHARE = 3, 0.6


def parallel_corpus(
    pairs: Pairs, *, languages: str | Sequence[str] = (), encoding: str | None = None
) -> Corpus:
    """Pairs, as `read_pairs` takes them, as a corpus with a document for each source. Its target
    is the field `translation`. `lexiscope.read` gives the same for TMX and `|||` lines."""
    if isinstance(pairs, Corpus):
        return pairs
    path = os.fspath(pairs) if isinstance(pairs, str | os.PathLike) else None
    if path is not None and (is_stored(path) or as_path(path).is_dir()):
        return read(path, encoding=encoding)
    table = read_pairs(pairs, languages=languages, encoding=encoding)
    corpus = tokenized(table["source"], tokenize=any(map(is_running_text, table)))
    names = (f"{Path(path).name}#" if path else "") + corpus.documents["document"].cast(pl.String)
    return replace(
        corpus, documents=pl.DataFrame({"document": names, TRANSLATION: table["target"]})
    )


class _Alignment:
    """A parallel corpus's two sides, and the links of its pairs."""

    def __init__(self, corpus: Corpus, model: Aligner | None) -> None:
        targets = from_texts(
            translations_of(corpus),
            input_format="tokens" if corpus.settings.get("input_format") == "tokens" else None,
            token_pattern=corpus.settings.get("token_pattern"),
        )
        # Copies, since holding the corpus itself would keep it in `_kept` for ever.
        self.sides = [parted(replace(own, documents=corpus.documents)) for own in (corpus, targets)]
        self._written, self._model = Bitext(*map(Side.of, self.sides)), model

    def links(self, pairs: Positions) -> tuple[Positions, Positions]:
        """The ends of the links of these pairs at least. A model aligns no others."""
        if self._model is None:
            return self._all_links
        own = default_links(self._usable.select(pairs), self._model)
        return own._replace(pair=pairs[own.pair].astype(np.int32)).tokens(self._written)

    @cached_property
    def _usable(self) -> Bitext:
        return self._written.alignable()

    @cached_property
    def _all_links(self) -> tuple[Positions, Positions]:
        return default_links(self._usable).tokens(self._written)


_kept: WeakKeyDictionary[Corpus, _Alignment] = WeakKeyDictionary()
_turn = Lock()


class Sides:
    """The side that is searched, and the other."""

    def __init__(self, corpus: Corpus, model: Aligner | PathLike | None, reverse: bool) -> None:
        with _turn:
            alignment = (
                _kept.get(corpus) if model is None else _Alignment(corpus, as_aligner(model))
            )
            if alignment is None:
                alignment = _kept[corpus] = _Alignment(corpus, None)
        self._alignment, self._step = alignment, -1 if reverse else 1
        self.own, self.other = alignment.sides[:: self._step]

    def hits(self, query: str, *, cql: bool, case_sensitive: bool = False) -> Spans:
        if len(self.own.layers) == 1:
            query = parted_query(query, cql=cql)
        return search(self.own, query, cql=cql, case_sensitive=case_sensitive)

    def renderings(self, hits: Spans) -> tuple[pl.DataFrame, Spans]:
        """Each hit's `term` and `translation`, both folded, and the stretch that the latter is in.

        Of links that lie far apart, the largest group is taken. Inside it, words without links
        belong to the rendering, and words that are linked elsewhere become a gap.
        """
        pairs = containing(self.own.document_offsets, hits.starts)
        with _turn:
            own, other = self._alignment.links(np.unique(pairs))[:: self._step]
        words = [side.layers["word"] for side in (self.own, self.other)]
        is_linked = np.bincount(other, minlength=self.other.n_tokens) > 0
        # A comma that a word has drawn along is no part of its rendering.
        kept = words[1].is_word[words[1].ids[other]] | ~words[0].is_word[words[0].ids[own]]
        keys = _linked(hits, own[kept], other[kept])
        bounds = Spans(self.other.document_offsets[pairs], self.other.document_offsets[pairs + 1])
        spans = _largest_groups(keys, bounds.starts)
        terms = normalized(passages(self.own, hits.starts, hits.stops), case_sensitive=False)
        names, spellings = self._folded
        is_free = ~is_linked & words[1].is_word[words[1].ids]
        for _ in range(2):
            _take_in_habits(spans, bounds, terms, names, is_free)
        inside = spans.positions()
        owner = np.repeat(np.arange(len(hits)), spans.stops - spans.starts)
        marks = owner << 32 | inside
        is_gap = is_linked[inside] & (np.append(keys, -1)[np.searchsorted(keys, marks)] != marks)
        is_shown = ~(is_gap & np.roll(is_gap, 1))
        ids = np.where(is_gap, spellings.len(), names[inside])[is_shown]
        offsets = offsets_of(np.bincount(owner[is_shown], minlength=len(hits)))
        # Words that touch in the text do so here too, as in `l'eau` and in Chinese.
        spacing, pieces = self.other.spacing, pl.concat([spellings, pl.Series([GAP])])
        is_spaced = (spacing.vocabulary != "").to_numpy()[spacing.ids[inside]]
        is_spaced = (is_spaced | is_gap | np.roll(is_gap, 1))[is_shown]
        texts = run_together(
            pl.concat([pieces, " " + pieces]), ids + is_spaced * pieces.len(), offsets
        ).str.strip_prefix(" ")
        return pl.DataFrame({"term": terms, "translation": texts.replace("", NOTHING)}), spans

    @cached_property
    def _folded(self) -> tuple[Ids, pl.Series]:
        word = self.other.layers["word"]
        term_of_type, terms = word.derived(
            "renderings", lambda: Folding.of(folded(word.vocabulary))
        )
        return term_of_type.take(word.ids), terms


def _linked(hits: Spans, own: Positions, other: Positions) -> Positions:
    """Each hit's number and each token that it is linked to, as one sorted key."""
    order = np.argsort(own, kind="stable")
    first, last = (np.searchsorted(own[order], edges) for edges in (hits.starts, hits.stops))
    keys = np.sort(
        np.repeat(np.arange(len(hits)), last - first) << 32 | other[order][ranges(first, last)]
    )
    return keys[run_offsets(keys)[:-1]]


def _largest_groups(keys: Positions, firsts: Positions) -> Spans:
    """A hit without links has an empty span at the first token of its pair."""
    edges = np.append(np.flatnonzero(np.diff(keys, prepend=-(2**31)) > _WIDEST_GAP + 1), keys.size)
    order = np.lexsort((-np.diff(edges), keys[edges[:-1]] >> 32))
    largest = order[run_offsets(keys[edges[order]] >> 32)[:-1]]
    hit, low = np.divmod(keys[edges[largest]], 1 << 32)
    spans = Spans(firsts.copy(), firsts.copy())
    spans.starts[hit], spans.stops[hit] = low, keys[edges[largest + 1] - 1] % (1 << 32) + 1
    return spans


def _take_in_habits(
    spans: Spans, bounds: Spans, terms: pl.Series, names: Ids, is_free: Mask
) -> None:
    """Widen spans by a word without links that mostly stands there when the term is rendered so.
    Links tend to be one to one, and would give `of course` as `sûr`, not as `bien sûr`."""
    if not (found := np.flatnonzero(spans.stops > spans.starts)).size:
        return
    for edges, step, inner in ((spans.starts, -1, 0), (spans.stops, 1, -1)):
        places = edges[found] + inner + step
        is_open = (places >= bounds.starts[found]) & (places < bounds.stops[found])
        places[~is_open] = 0
        table = pl.DataFrame(
            {
                "term": terms[found],
                "edge": names[edges[found] + inner],
                "next": np.where(is_open, names[places], -1),
                "free": is_free[places] & is_open,
            }
        )
        often = pl.len().over("term", "edge", "next")
        is_habit = (often >= _LEAST_HABIT) & (
            often >= _HABITS_SHARE * pl.len().over("term", "edge")
        )
        is_habit &= pl.col("free") & (pl.mean("free").over("term", "edge", "next") >= _HABITS_SHARE)
        edges[found] += step * table.select(is_habit).to_series().to_numpy()
