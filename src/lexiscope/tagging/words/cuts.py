"""Where to cut a token that was never seen: a tagger over its characters."""

from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.learn import perceptron
from lexiscope.learn.features import compiled
from lexiscope.runtime.arrays import (
    Ids,
    Keys,
    Learned,
    Positions,
    containing,
    merged_offsets,
    offsets_of,
    run_offsets,
)

NO_CUT, NEW_TOKEN, NEW_WORD, N_CUTS = range(4)
"""What may start at a character. A new word is one within a multiword token."""
_FACTS = ["letter", "kind", "run", "run_before", "run_after", "rest", "outline", "shape"]
# Stored weights depend on these and their order: a change needs a new format version.
_TEMPLATES = compiled(
    [
        *("", "kind@-1 kind@0", "kind@-1 kind@0 kind@1", "kind@-2 kind@-1 kind@0", "rest@0"),
        *("letter@-1 letter@0", "letter@-1 letter@0 letter@1", "letter@-2 letter@-1 letter@0"),
        *("rest@0 kind@-1", "rest@0 letter@-1", "rest@0 run@-1", "run@-1 run@0 kind@0"),
        *("run@-1 kind@-1 kind@0", "run@0 kind@-1 kind@0", "run_before@-1 letter@-1 kind@0"),
        *("run_after@0 letter@0 kind@-1", "outline@0 kind@-1 kind@0", "shape@0 kind@-1 kind@0"),
        *("label@-1 kind@-1 kind@0", "label@-1 kind@-1", "run@-1 letter@0 letter@1"),
    ],
    _FACTS,
)
_BASE = np.uint64(0x100000001B3)


def _points(strings: pl.Series) -> Keys:
    return np.frombuffer(strings.str.join("").item().encode("utf-32-le"), "<u4").astype(np.uint64)


def _hashes(values: Keys, edges: Positions) -> Keys:
    """For each value, a hash of it and those after it in its run."""
    stops = np.repeat(edges[1:], np.diff(edges))
    terms = values * _BASE ** (stops - np.arange(values.size)).astype(np.uint64)
    totals = np.append(np.cumsum(terms[::-1])[::-1], np.uint64(0))
    return totals[:-1] - totals[stops]


def _facts(words: pl.Series) -> tuple[Keys, Positions]:
    """A run is of letters, of digits, or one other sign. The `outline` is the kinds of a word's
    runs, and the `shape` has the lengths of its numbers too."""
    words = words.str.replace_many(["’", "‐", "‑", "İ"], ["'", "-", "-", "I"])
    bounds = offsets_of(words.str.len_chars().to_numpy())
    letters = _points(words.str.to_lowercase())
    kinds = _points(words.str.replace_all(r"[\p{L}\p{M}]", "x").str.replace_all(r"\p{N}", "0"))
    edges = merged_offsets(run_offsets(kinds), bounds)
    sizes, runs = np.diff(edges), _hashes(letters, edges)[edges[:-1]]
    word_runs, word_of_run = np.searchsorted(edges, bounds), containing(bounds, edges[:-1])
    before, after, of_runs = np.roll(runs, 1), np.roll(runs, -1), kinds[edges[:-1]]
    before[word_runs[:-1]] = after[word_runs[1:] - 1] = 0
    lengths = (sizes * (of_runs == ord("0"))).astype(np.uint64) << np.uint64(24)
    whole = [_hashes(x, word_runs)[word_runs[word_of_run]] for x in (of_runs, of_runs + lengths)]
    run, before, after, outline, shape = (x.repeat(sizes) for x in (runs, before, after, *whole))
    columns = [letters, kinds, run, before, after, _hashes(letters, bounds), outline, shape]
    return np.column_stack(columns), bounds


def learn(words: pl.Series, cuts: Ids, seed: int) -> Learned:
    facts, bounds = _facts(words)
    return perceptron.learn(N_CUTS, _TEMPLATES, facts, cuts, bounds, 10, seed)


def find(weights: Learned, words: pl.Series) -> list[str]:
    """For each word, a digit for each of its characters."""
    facts, bounds = _facts(words)
    cuts = perceptron.label(weights, N_CUTS, _TEMPLATES, facts, bounds)
    cuts[bounds[:-1]] = NO_CUT
    digits = (cuts + ord("0")).astype(np.uint8).tobytes().decode()
    return [digits[a:b] for a, b in pairwise(bounds.tolist())]
