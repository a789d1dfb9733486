"""A hierarchical clustering as a table."""

import numpy as np
import polars as pl

from lexiscope.runtime.arrays import Floats


def dendrogram_table(merges: Floats, leaves: pl.DataFrame) -> pl.DataFrame:
    """From SciPy's linkage of the rows of `leaves`, a row for each `node`, with its `parent` and
    `height`: first the leaves from the top down, with their columns, and then each merger."""
    from scipy.cluster.hierarchy import leaves_list

    size = leaves.height
    order = np.append(leaves_list(merges), np.arange(size, 2 * size - 1))
    parents = np.full(order.size, np.nan)
    parents[np.argsort(order)[merges[:, :2].astype(int)]] = order[size:, None]
    rows = pl.Series(order[:size]).extend_constant(None, size - 1)
    return pl.DataFrame(
        {
            "node": np.arange(order.size),
            "parent": pl.Series(parents, nan_to_null=True).cast(pl.Int64),
            "height": np.append(np.zeros(size), merges[:, 2]),
        }
    ).hstack(leaves.select(pl.all().gather(rows)))
