"""Rows of weights in fewer dimensions, by the singular value decomposition."""

import sys
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lexiscope.learn.rows import rows_with, unit_rows
from lexiscope.runtime.arrays import Weights, blocks
from lexiscope.runtime.notes import progress
from lexiscope.runtime.threads import stream

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_DIMENSIONS = 2000
_EXACT_UP_TO = 600
_SPARE_DIMENSIONS, _BLOCK_CELLS = 12, 1 << 18
_NOISE = 1e-6
"""A direction with less than this share of the first one's variance is rounding error."""


@cache
def _thread_pools(_has_scikit_learn: bool) -> Any:
    """Those of the libraries loaded so far. Finding them takes longer than a small clustering."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread(kind: str) -> Any:
    """Within this block, `blas` or `openmp` has one thread. Theirs would add in no fixed order, and
    on a busy machine they wait for each other far longer than small matrices take."""
    return _thread_pools("sklearn" in sys.modules).limit(limits=1, user_api=kind)


class Axes(NamedTuple):
    """U and Σ of a matrix M ≈ U Σ Vᵀ, the largest singular value first."""

    left: Weights
    values: Weights

    def places(self) -> Weights:
        """The rows of U Σ as unit vectors: latent semantic analysis (Deerwester et al. 1990)."""
        places = self.left * self.values
        # What is left of a row that lies outside these dimensions is rounding error.
        places[np.linalg.norm(places, axis=1) < 1e-5] = 0
        return unit_rows(places)


def truncated_svd(matrix: "csr_array", dimensions: int, seed: int, rounds: int = 6) -> Axes:
    """The leading singular vectors, but no more than the matrix's rank.

    With few rows they are the eigenvectors of M Mᵀ. With many, that is first confined to the
    subspace found by `rounds` of Halko, Martinsson and Tropp's (2011) randomised iteration, which
    we run ourselves because scikit-learn's has its sparse products on one thread.
    """
    n_rows, width = matrix.shape[0], dimensions + _SPARE_DIMENSIONS
    if n_rows <= max(_EXACT_UP_TO, 2 * width):
        left, squares = _eigenvectors(_gram(matrix))
    else:
        forwards, backwards = _row_blocks(matrix), _row_blocks(matrix.T.tocsr())
        turned = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
        with progress("Finding the dimensions", rounds) as advance:
            for _ in range(rounds):
                basis = _orthonormal(_product(forwards, turned))
                turned = _product(backwards, basis)
                advance(1)
        rotation, squares = _eigenvectors(turned.T @ turned)
        left = basis @ rotation
    left = left[:, :dimensions]
    return Axes(oriented(left), np.sqrt(squares[:dimensions]))


def oriented(columns: Any) -> Any:
    """Each axis turned so that its long tail is positive, for an axis has no direction of its
    own."""
    skews = np.einsum("ij,ij,ij->j", columns, columns, columns)
    return columns * np.where(skews < 0, -1, 1).astype(columns.dtype)


def _gram(matrix: "csr_array") -> Any:
    """M Mᵀ. Well-filled columns are far quicker multiplied as a dense array."""
    is_full = rows_with(matrix) > matrix.shape[0] / 25
    full, rest = matrix[:, is_full].toarray(), matrix[:, ~is_full]
    return full @ full.T + (rest @ rest.T).toarray()


def _eigenvectors(gram: Any, noise: float = _NOISE) -> tuple[Weights, Weights]:
    with one_thread("blas"):
        values, vectors = np.linalg.eigh(gram.astype(np.float64))
    kept = np.flatnonzero(values > noise * values.max(initial=0))[::-1]
    return vectors[:, kept].astype(np.float32), values[kept].astype(np.float32)


def _orthonormal(columns: Any) -> Weights:
    """Columns of the same span, at right angles. Twice over makes up for single precision."""
    for noise in (_NOISE**2, _NOISE):
        rotation, squares = _eigenvectors(columns.T @ columns, noise)
        columns = columns @ (rotation / np.sqrt(squares))
        if not squares.size or squares[-1] > 1e-4 * squares[0]:
            break
    return columns


def _row_blocks(matrix: "csr_array") -> list["csr_array"]:
    return [matrix[a:b] for a, b in blocks(matrix.indptr, _BLOCK_CELLS)]


def _product(parts: list["csr_array"], dense: Weights) -> Weights:
    return np.concatenate(list(stream(lambda part: part @ dense, parts)))
