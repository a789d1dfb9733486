"""Ranking rows by their cosine with one, and saying what they have in common with it."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lexiscope.learn.rows import dense_row, with_values
from lexiscope.runtime.arrays import Positions, Weights, blocks, offsets_of
from lexiscope.runtime.ranking import row_limit
from lexiscope.runtime.threads import run_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_CELLS = 1 << 19


def cosine_column(cosines: Weights) -> pl.Series:
    """Without the digits that single precision does not have."""
    return pl.Series("similarity", cosines.astype(np.float64).clip(-1, 1).round(5))


def nearest(cosines: Weights, itself: int | None, top: int | None, noun: str) -> Positions:
    """The rows that are at all alike, from the nearest on; of equals, the earlier first."""
    rounded = cosines.round(5)
    if itself is not None:
        rounded[itself] = 0
    rows = np.flatnonzero(rounded > 0)
    return rows[np.argsort(-rounded[rows], kind="stable")[: row_limit(top, rows.size, noun)]]


def in_common(
    rows: "csr_array", chosen: Positions, query: Weights, labels: pl.Series, most: int
) -> pl.Series:
    """For each chosen row, the columns that add most to its product with the query."""

    def named(block: tuple[int, int]) -> pl.Series:
        part = rows[chosen[slice(*block)]]
        products = with_values(part, part.data * query[part.indices])
        products.eliminate_zeros()
        products.sort_indices()
        sizes = np.diff(products.indptr)
        owners = np.repeat(np.arange(sizes.size), sizes)
        # Positive floats sort as their bits do.
        falling = ~products.data.astype(np.float32).view(np.uint32)
        order = np.argsort(owners << 32 | falling, kind="stable")
        order = order[np.arange(order.size) - products.indptr[owners] < most]
        cells = pl.DataFrame({"row": owners[order], "name": labels.gather(products.indices[order])})
        joined = cells.group_by("row").agg(pl.col("name").str.join(", ")).sort("row")
        return pl.repeat("", sizes.size, eager=True).scatter(joined["row"], joined["name"])

    offsets = offsets_of(np.diff(rows.indptr)[chosen])
    parts = run_all(named, blocks(offsets, _BLOCK_CELLS), "Comparing")
    return pl.concat([pl.Series(dtype=pl.String), *parts], rechunk=True)


def overlap(rows: "csr_array", first: int, second: int, labels: pl.DataFrame) -> pl.DataFrame:
    """The columns that two rows share, with the `weight` and `versus_weight` that they have in
    each, and their `share` of the rows' product, the largest first."""
    own, other = (dense_row(rows, row).astype(np.float64) for row in (first, second))
    products = own * other
    shared = np.flatnonzero(products)
    shared = shared[np.argsort(-products[shared], kind="stable")]
    return labels[shared].with_columns(
        weight=own[shared].round(5),
        versus_weight=other[shared].round(5),
        share=products[shared] / products[shared].sum(),
    )
