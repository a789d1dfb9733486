"""The thesaurus: a word's neighbours, and how far cosines agree with people's ratings."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.tables.field_types import as_numbers
from lexiscope.formats.tables.grids import Grid, as_table
from lexiscope.formats.tables.reading import read_cells
from lexiscope.meaning import neighbours
from lexiscope.meaning.contexts import Contexts
from lexiscope.runtime.arrays import Positions, Weights
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.text.normalizing import normalized

_WORD_HEADERS = r"(?i)^(?:(?:word|term|w|lemma)[ _]?[12ab]?|first|second|versus|other)$"
_RATING_HEADERS = r"(?i)rating|score|human|mean|sim"


@dataclass(frozen=True)
class Thesaurus:
    contexts: Contexts
    dense: Weights | None
    """The vectors to compare, if not the rows of contexts themselves."""

    def neighbours(self, word: str, shared: int, top: int | None) -> pl.DataFrame:
        contexts, row = self.contexts, self.contexts.row(word)
        query = neighbours.dense_row(contexts.units, row)
        cosines = contexts.units @ query if self.dense is None else self.dense @ self.dense[row]
        log.info("%s: %s.", contexts.words[row], counted(int(contexts.counts[row]), "hit"))
        rows = neighbours.nearest(cosines, row, top, "words")
        common = neighbours.in_common(contexts.units, rows, query, contexts.labels, shared)
        return pl.DataFrame(
            {
                "term": contexts.words.gather(rows),
                "similarity": neighbours.cosine_column(cosines[rows]),
                "count": contexts.counts[rows],
                "shared": common,
            }
        )

    def cosines(self, first: Positions, second: Positions) -> Weights:
        rows = self.contexts.units if self.dense is None else self.dense
        return (rows[first] * rows[second]).sum(axis=1)

    def shared_contexts(self, word: str, versus: str) -> pl.DataFrame:
        rows = np.array([[self.contexts.row(own)] for own in (word, versus)])
        log.info("The cosine of %s and %s is %.3f.", word, versus, self.cosines(*rows)[0])
        return neighbours.overlap(
            self.contexts.weights, rows[0, 0], rows[1, 0], self.contexts.columns
        )

    def of_pairs(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs with their `similarity`, which is empty where a word has no vector."""
        contexts = self.contexts
        has_one, keep_case = contexts.has_contexts(), contexts.lexicon.case_sensitive
        known, rows = contexts.words.filter(has_one), pl.Series(np.flatnonzero(has_one))
        words = pl.concat([pairs["term"], pairs["versus"]])
        found = normalized(words, case_sensitive=keep_case).replace_strict(
            known, rows, default=-1, return_dtype=pl.Int64
        )
        first, second = found.to_numpy().reshape(2, -1)
        lacking = np.flatnonzero((first < 0) | (second < 0))
        if lacking.size:
            missing = words.filter(found < 0).unique(maintain_order=True).to_list()
            log.warning(
                "No cosine for %s, as these are absent or too rare: %s.",
                *(counted(lacking.size, "pair"), listed(missing)),
            )
        cosines = neighbours.cosine_column(self.cosines(first.clip(0), second.clip(0)))
        return pairs.with_columns(cosines.scatter(lacking, None))

    def against_ratings(self, pairs: pl.DataFrame) -> pl.DataFrame:
        if "rating" not in pairs:
            raise InputError("the pairs have no ratings; give a number after each two words")
        both = self.of_pairs(pairs).drop_nulls()
        if both.height < 3 or min(both[name].n_unique() for name in ("rating", "similarity")) < 2:
            raise InputError(
                f"only {counted(both.height, 'pair')} of {pairs.height:,} can be compared, or "
                "their values are all alike; a correlation needs more"
            )
        values = {
            **{
                name: both.select(pl.corr("rating", "similarity", method=name)).item()
                for name in ("spearman", "pearson")
            },
            "coverage": both.height / pairs.height,
        }
        return pl.DataFrame({"metric": list(values), "value": list(values.values())})


def read_pairs(source: Any) -> pl.DataFrame:
    """`term`, `versus` and any `rating`, from a table with or without a header, or from tuples. The
    words are its first two columns that are not numbers."""
    cells: Grid | pl.DataFrame
    if isinstance(source, list | tuple):
        rows = [[str(cell) for cell in row] for row in source]
        source, cells = "the list", Grid("the list", rows, list(range(1, len(rows) + 1)))
    else:
        cells = read_cells(source)
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"
    table = _under_header(cells) if isinstance(cells, Grid) else cells.cast(pl.String)
    numbers = {own.name: found for own in table if (found := _numbers(own)) is not None}
    words = [own for own in table if own.name not in numbers][:2]
    if len(words) < 2 or table.is_empty():
        raise InputError(f"{label} must have two words in each row, and then any rating")
    if (gaps := words[0].is_null() | words[1].is_null()).any():
        raise InputError(f"pair {gaps.arg_true()[0] + 1} of {label} lacks a word")
    after = [n for n in table.columns[table.columns.index(words[1].name) :] if n in numbers]
    named = pl.Series(after, dtype=pl.String).str.contains(_RATING_HEADERS).arg_true()
    rating = {"rating": numbers[after[named[0] if named.len() else 0]]} if after else {}
    return pl.DataFrame({"term": words[0], "versus": words[1], **rating})


def _numbers(column: pl.Series) -> pl.Series | None:
    given = column.drop_nulls().unique()
    values = as_numbers(given) if given.len() else None
    return values if values is None else column.replace_strict(given, values, default=None)


def _under_header(grid: Grid) -> pl.DataFrame:
    """The first row is a header if it names the words, or has no number above a column of them."""
    kept = [k for k, row in enumerate(grid.rows) if not row[0].startswith("#")]
    grid = grid._replace(rows=[grid.rows[k] for k in kept], lines=[grid.lines[k] for k in kept])
    table = as_table(grid, header=False)
    top = pl.Series(table.row(0), dtype=pl.String)
    is_header = top.str.contains(_WORD_HEADERS).sum() >= 2 or any(
        _numbers(own) is None and _numbers(own[1:]) is not None for own in table
    )
    return as_table(grid) if is_header else table
