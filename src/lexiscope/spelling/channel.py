"""The error model: how likely each slip is in a word that has one.

Kernighan, Church and Gale (1990), "A spelling correction program based on a noisy channel model": a
letter for another, two swapped, and one dropped or added after a given letter.
"""

import os
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.options import format_by_ending
from lexiscope.formats.sources.streams import plain_name
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import is_frame, read_cells
from lexiscope.formats.word_lists import text_of
from lexiscope.runtime.arrays import Floats, Ids, Weights
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.kernels import helper, inline, kernel
from lexiscope.runtime.notes import counted, log
from lexiscope.spelling.neighbours import LONGEST, Spelt

Pairs: TypeAlias = PathLike | Iterable[tuple[str, str]] | pl.DataFrame

_CHANGED, _SWAPPED, _DROPPED, _ADDED = range(4)
_PLAIN = 0.03
"""The chance of dropping or swapping a letter. One of so many others is as likely as all that."""
_LETTERS, _FIRST_LETTER, _SECOND_SLIP = 26, 0.2, 0.5
_COST, _COST_AT_START = -np.log10([_SECOND_SLIP, _SECOND_SLIP * _FIRST_LETTER])
_WEIGHT_OF_PLAIN, _MOST_SLIPS, _ROUNDS = 30, 2, 3
_RIGHT = re.compile(r"(?i)(correct|right|target|intended|corrected|correction|fix|expected).*")


@inline
def _step(
    costs: Weights, meant: Ids, typed: Ids, i: int, j: int, kind: int
) -> tuple[float, int, int]:
    """The cost of a slip that ends at these two letters, and its cell."""
    a, b = (meant[i - 1], meant[i]) if kind in (_SWAPPED, _DROPPED) else (meant[i], typed[j])
    a, b = min(a, costs.shape[1] - 1), min(b, costs.shape[1] - 1)
    is_first = (kind == _CHANGED and i == 1) or (kind == _SWAPPED and i == 2)
    return costs[kind, a, b] + (_COST_AT_START if is_first else _COST), a, b


@helper
def _align(costs: Weights, meant: Ids, typed: Ids, best: Floats, slips: Ids) -> float:
    for i in range(meant.size):
        for j in range(typed.size):
            least, chosen = np.inf if i + j else 0.0, -1
            if i and j and meant[i] == typed[j]:
                least = best[i - 1, j - 1]
            for kind, back_i, back_j in (
                (_CHANGED, 1, 1),
                (_DROPPED, 1, 0),
                (_ADDED, 0, 1),
                (_SWAPPED, 2, 2),
            ):
                fits = i >= back_i and j >= back_j and abs(i - j) <= 3
                if fits and (
                    kind != _SWAPPED or (meant[i] == typed[j - 1] and meant[i - 1] == typed[j])
                ):
                    cost = best[i - back_i, j - back_j] + _step(costs, meant, typed, i, j, kind)[0]
                    least, chosen = (cost, kind) if cost < least else (least, chosen)
            best[i, j], slips[i, j] = least, chosen
    return best[meant.size - 1, typed.size - 1]


@kernel
def _costs(
    costs: Weights, typed: Spelt, meant: Spelt, pairs: Ids, best: Floats, slips: Ids, out: Floats
) -> None:
    for k in range(out.size):
        j, i = pairs[k, 0], pairs[k, 1]
        one = meant.letters[meant.offsets[i] : meant.offsets[i + 1]]
        other = typed.letters[typed.offsets[j] : typed.offsets[j + 1]]
        out[k] = _align(costs, one, other, best, slips)


@kernel
def _count(
    costs: Weights, typed: Spelt, meant: Spelt, best: Floats, slips: Ids, cells: Ids
) -> None:
    """The cells of each pair's slips; none for a pair that has too many to learn from."""
    for k in range(len(cells)):
        one, other = (
            meant.letters[meant.offsets[k] : meant.offsets[k + 1]],
            typed.letters[typed.offsets[k] : typed.offsets[k + 1]],
        )
        i, j, count = (
            one.size - 1,
            other.size - 1,
            0 if _align(costs, one, other, best, slips) < np.inf else 99,
        )
        while i + j and count <= _MOST_SLIPS:
            kind = slips[i, j]
            if kind >= 0:
                _, a, b = _step(costs, one, other, i, j, kind)
                cells[k, min(count, _MOST_SLIPS - 1)], count = (
                    (kind * costs.shape[1] + a) * costs.shape[1] + b,
                    count + 1,
                )
            i, j = (
                i - (kind != _ADDED) - (kind == _SWAPPED),
                j - (kind != _DROPPED) - (kind == _SWAPPED),
            )
        if count > _MOST_SLIPS:
            cells[k, :] = -1


def _work() -> tuple[Floats, Ids]:
    return np.empty((LONGEST + 1, LONGEST + 1)), np.empty((LONGEST + 1, LONGEST + 1), np.int32)


def plain_costs(size: int) -> Weights:
    """−log₁₀ p for an alphabet of so many letters, and one more for all others. To double a letter
    is
    as easy as to drop one."""
    chances = np.full((4, size + 1, size + 1), _PLAIN)
    chances[[_CHANGED, _ADDED]] /= _LETTERS
    np.fill_diagonal(chances[_ADDED, :size], _PLAIN)
    chances[_DROPPED:, 0] *= _FIRST_LETTER
    return -np.log10(chances).astype(np.float32)


def learned_costs(pairs: pl.DataFrame, alphabet: str) -> Weights:
    """Each slip's count over that of its place, drawn towards the plain chance; the alignments and
    the
    counts are found in turn."""
    typed, meant = (Spelt.of(own, alphabet) for own in pairs)
    costs = plain = plain_costs(len(alphabet))
    size, letters = plain.shape[1], meant.letters.clip(0, plain.shape[1] - 1).astype(np.int64)
    for _ in range(_ROUNDS):
        _count(
            costs,
            typed,
            meant,
            *_work(),
            cells := np.full((pairs.height, _MOST_SLIPS), -1, np.int32),
        )
        used = np.repeat(cells[:, 0] >= 0, np.diff(meant.offsets))
        twos = np.bincount(letters[:-1] * size + letters[1:], used, size**2).reshape(size, size)
        ones = np.broadcast_to(twos.sum(axis=1, keepdims=True), twos.shape)
        counts, places = (
            np.bincount(cells[cells >= 0], minlength=plain.size).reshape(plain.shape),
            np.array([ones, twos, twos, ones]),
        )
        costs = (
            -np.log10((counts + _WEIGHT_OF_PLAIN * 10.0**-plain) / (places + _WEIGHT_OF_PLAIN))
            .clip(None, 0)
            .astype(np.float32)
        )
    if not used.any():
        raise InputError("no pair is a word and a misspelling within two slips of it")
    log.info(
        "Learned from the %s that have one or two slips.",
        counted(int((cells[:, 0] >= 0).sum()), "pair"),
    )
    return costs


def log10_chances(costs: Weights, typed: Spelt, meant: Spelt, pairs: Ids) -> Floats:
    """Of each typed word given the meant one, by their likeliest alignment."""
    _costs(costs, typed, meant, pairs, *_work(), out := np.empty(len(pairs)))
    return _COST - out


def read_pairs(given: Any) -> pl.DataFrame:
    """Misspellings with their corrections: two columns, `wrong->right` lines, or Mitton's lists."""
    is_file = isinstance(given, str | os.PathLike)
    text = (
        text_of(given)
        if is_file and format_by_ending(plain_name(os.fspath(given))) not in ("xlsx", "parquet")
        else ""
    )
    rows: Any
    if re.search(r"(?m)^\$", text):
        groups = [
            group.split() for group in re.split(r"(?m)^\$", re.sub(r"(?m) \d+\s*$", "", text))[1:]
        ]
        rows = [(wrong, group[0]) for group in groups for wrong in group[1:]]
    elif "->" in text:
        rows = re.findall(r"(\S+?)\s*->\s*([^\s,]+)", text)
    elif is_file or is_frame(given):
        cells = read_cells(given)
        table = as_table(cells, header=False) if isinstance(cells, Grid) else cells
        if table.width < 2:
            raise InputError("the errors need two columns: each misspelling, and its correction")
        names = (
            [str(own) for own in table.row(0)]
            if isinstance(cells, Grid) and table.height
            else table.columns
        )
        rows = table[:, [1, 0] if _RIGHT.fullmatch(names[0]) else [0, 1]].cast(pl.String).rows()
    else:
        rows = list(given)
    pairs = pl.DataFrame(rows, {"typed": pl.String, "meant": pl.String}, orient="row")
    return pairs.drop_nulls().select(pl.all().str.to_lowercase())
