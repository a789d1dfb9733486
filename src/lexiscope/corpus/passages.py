"""Ranges of tokens as text again, spaced as they were but on one line."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.multiword import Multiword, as_written, spellings_as_written
from lexiscope.runtime.arrays import Positions, blocks, offsets_of, ranges
from lexiscope.runtime.strings import cut_text
from lexiscope.runtime.threads import run_all


class _Spellings:
    """Each type twice, bare and after a space, so that one gather gives the pieces of a line."""

    def __init__(self, words: pl.Series) -> None:
        self.pieces = pl.concat([words, " " + words], rechunk=True)
        self.lengths = self.pieces.str.len_bytes().to_numpy()


def passages(corpus: Corpus, starts: Positions, stops: Positions) -> pl.Series:
    """The text from each start to its stop. Any run of white space becomes one space."""
    word, offsets = corpus.layers["word"], offsets_of(stops - starts)
    is_few = not word.is_loaded and offsets[-1] < word.n_types // 4 and not Multiword.of(corpus)
    every = None
    if not is_few:
        every = word.derived("spellings", lambda: _Spellings(spellings_as_written(corpus)))
    gaps = corpus.spacing.vocabulary
    is_visible = corpus.spacing.derived(
        "visible", lambda: gaps.str.contains(r"[\s\p{Cc}\u1361]").to_numpy()
    )

    def render(block: tuple[int, int]) -> pl.Series:
        first, last = block
        positions = ranges(starts[first:last], stops[first:last])
        edges = offsets[first : last + 1] - offsets[first]
        is_spaced = is_visible.take(corpus.spacing.at(positions))
        is_spaced[edges[edges < positions.size]] = False  # no space before a passage
        ids, silent = as_written(corpus, positions, edges)
        is_spaced[silent] = False
        if (spellings := every) is None:
            spellings, ids = _Spellings(word.spellings(ids)), np.arange(ids.size)
        pieces = (is_spaced * np.int64(spellings.pieces.len() // 2) + ids).astype(np.uint32)
        bounds = offsets_of(spellings.lengths.take(pieces)).take(edges)
        text = spellings.pieces.gather(pieces).str.join("").cast(pl.Binary)
        return cut_text(text.item(), bounds)

    rendered = run_all(render, blocks(offsets, BLOCK_TOKENS), "Writing lines")
    return pl.concat(rendered) if rendered else pl.Series(dtype=pl.String)
