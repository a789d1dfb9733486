"""Rows of weights, in a dense or a CSR array, as vectors."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def with_values(cells: "csr_array", values: Any) -> "csr_array":
    """A sparse array with other values in the same cells."""
    return type(cells)((values, cells.indices, cells.indptr), shape=cells.shape)


def unit_rows(rows: Any) -> Any:
    """Each row divided by its length. A row of zeros stays so."""
    if is_dense := isinstance(rows, np.ndarray):
        squares = np.einsum("ij,ij->i", rows, rows)
    else:  # SciPy's `power` would sort the cells in place, which other arrays may share
        squares = with_values(rows, rows.data**2).sum(axis=1)
    scales = 1 / np.where(squares > 0, np.sqrt(squares), 1).astype(rows.dtype)
    if is_dense:
        return rows * scales[:, None]
    return with_values(rows, rows.data * np.repeat(scales, np.diff(rows.indptr)))


def dense_row(rows: "csr_array", row: int) -> NDArray[Any]:
    vector, cells = np.zeros(rows.shape[1], rows.dtype), slice(*rows.indptr[row : row + 2])
    vector[rows.indices[cells]] = rows.data[cells]
    return vector


def rows_with(rows: "csr_array") -> NDArray[np.int64]:
    """For each column, how many rows have a cell in it."""
    return np.bincount(rows.indices, minlength=rows.shape[1])


def inverse_frequency(rows: "csr_array") -> NDArray[np.float64]:
    """1 + ln((1 + rows) / (1 + rows with the column)), as scikit-learn smooths it."""
    return 1 + np.log((1 + rows.shape[0]) / (1 + rows_with(rows)))
