"""Clusters of unit vectors, be they documents, words or a word's uses: finding, naming, judging
and mapping them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.learn.rows import unit_rows
from lexiscope.learn.scores import score_table
from lexiscope.meaning.reduction import one_thread, oriented
from lexiscope.runtime.arrays import Floats, Mask, Positions, Weights
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.threads import run_all
from lexiscope.text.stopwords import stop_language, stop_list

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LINKAGES = ("ward", "average", "complete")
METHODS = (*LINKAGES, "k-means")
PROJECTIONS = ("pca", "t-sne")
MOST_IN_A_TREE, TREE_BY_DEFAULT, MOST_FOR_T_SNE = 15_000, 3_000, 20_000
MOST_CLUSTERS = 2_000
_STARTS, _SAMPLE, _BLOCK_CELLS = 8, 5_000, 1 << 21


def linkage(vectors: Weights, method: str) -> Floats:
    """SciPy's table of merges. The distance is √(2 − 2 cos) for Ward's method, else 1 − cos."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import pdist

    if len(vectors) > MOST_IN_A_TREE:
        raise InputError(
            f"{method} compares every pair, so it takes {MOST_IN_A_TREE:,} items at most, and "
            f"there are {len(vectors):,}; use --method k-means"
        )
    return hierarchy.linkage(pdist(vectors, "euclidean" if method == "ward" else "cosine"), method)


def _cut(merges: Floats, clusters: int) -> Positions:
    from scipy.cluster.hierarchy import fcluster

    # By the merges' order and not their heights, which can tie.
    ranked = np.column_stack([merges[:, :2], np.arange(len(merges)), merges[:, 3]])
    return fcluster(ranked, clusters, "maxclust").astype(np.int64) - 1


def _k_means(vectors: Weights, clusters: int, seed: int) -> Positions:
    """The best of several starts. Of very many rows, a sample settles where to start from."""
    from sklearn.cluster import KMeans

    random, most = np.random.default_rng(seed), max(_SAMPLE, 50 * clusters)
    sample = random.choice(vectors, most, replace=False) if len(vectors) > most else vectors

    def fitted(rows: Weights, **start: Any) -> Any:
        with one_thread("openmp"):
            return KMeans(clusters, n_init=1, **start).fit(rows)

    seeds = random.integers(2**31, size=_STARTS).tolist()
    with one_thread("blas"):
        tries = run_all(lambda own: fitted(sample, random_state=own), seeds, "Clustering")
    best = min(tries, key=lambda model: model.inertia_)
    best = best if sample is vectors else fitted(vectors, init=best.cluster_centers_)
    return best.labels_.astype(np.int64)


def find_clusters(
    vectors: Weights,
    clusters: int | None,
    method: str | None,
    seed: int,
    *,
    noun: str,
    most: int = 8,
) -> Positions:
    """A cluster for each row, numbered from 0 by falling size. Without `clusters`, their number is
    that from 2 to `most` which gives the highest mean silhouette."""
    size = len(vectors)
    method = method or ("ward" if size <= TREE_BY_DEFAULT else "k-means")
    if clusters is not None and clusters > size:
        raise InputError(
            f"{counted(size, noun)} cannot make {clusters:,} clusters; ask for fewer with "
            "--clusters"
        )
    if (clusters or 0) > MOST_CLUSTERS:
        raise InputError(f"{clusters:,} clusters are too many; --clusters takes {MOST_CLUSTERS:,}")
    distinct = np.unique((vectors @ np.sin(1 + np.arange(vectors.shape[1]))).round(5)).size
    if distinct < (clusters or 2):
        alike = "are all alike" if distinct < 2 else f"are of only {distinct:,} different kinds"
        raise InputError(f"the {noun}s {alike}, so they cannot make {clusters or 2:,} clusters")
    numbers = [clusters] if clusters else range(2, max(min(most, distinct, size - 1), 2) + 1)
    if method in LINKAGES:
        merges = linkage(vectors, method)
        found = [_cut(merges, number) for number in numbers]
    else:
        found = [_k_means(vectors, number, seed) for number in numbers]
    if clusters:
        return by_size(found[0])
    best = max(found, key=lambda labels: silhouettes(vectors, labels).mean())
    log.info(
        "%s clusters have the best silhouette of %s to %s; --clusters sets their number.",
        *(best.max() + 1, numbers[0], numbers[-1]),
    )
    return by_size(best)


def by_size(labels: Positions, weights: Any = None) -> Positions:
    """The same clusters numbered from the largest down, and of equals the first met first."""
    _, firsts, dense = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.lexsort((firsts, -np.bincount(dense, weights))))[dense]


def sums_by_cluster(rows: Any, labels: Positions) -> Any:
    """The sum of each cluster's rows, dense or sparse as they are."""
    from scipy.sparse import csr_array

    ones = np.ones(labels.size, np.float32)
    return csr_array((ones, (labels, np.arange(labels.size)))) @ rows


def silhouettes(vectors: Weights, labels: Positions) -> Floats:
    """(b − a) / max(a, b), where a is a row's mean cosine distance to the rest of its cluster and b
    that to the nearest other; 0 for a cluster of one (Rousseeuw 1987). The mean cosine with a
    cluster is the product with its mean, so no pairs are compared."""
    sizes, exact = np.bincount(labels), vectors.astype(np.float64)
    means, step = sums_by_cluster(exact, labels) / sizes[:, None], _BLOCK_CELLS // sizes.size
    within, between = np.empty((2, labels.size))
    for rows in (slice(start, start + step) for start in range(0, labels.size, step)):
        distances = (1 - exact[rows] @ means.T).clip(0)
        own = np.arange(len(distances)), labels[rows]
        within[rows], distances[own] = distances[own], 2
        between[rows] = distances.min(axis=1)
    own_size = sizes[labels]
    within *= own_size / np.maximum(own_size - 1, 1)
    scale = np.maximum(within, between)
    return np.divide(
        between - within, scale, np.zeros(labels.size), where=(own_size > 1) & (scale > 0)
    )


def closeness(vectors: Weights, labels: Positions) -> Floats:
    """Each row's cosine with the centre of its cluster."""
    centres = unit_rows(sums_by_cluster(vectors, labels))
    return np.einsum("ij,ij->i", vectors, centres[labels]).astype(np.float64).round(6)


def unfit_for_names(terms: pl.Series, counts: Any) -> Mask:
    """Which terms have no letter, or are in the stop list of the language that they seem to be."""
    language = stop_language(terms, counts)
    words = pl.Series(stop_list(language) if language else [], dtype=pl.String)
    is_stop = terms.str.to_lowercase().is_in(words.implode())
    return (is_stop | ~terms.str.contains(r"\p{L}")).to_numpy()


def keywords_of(
    rows: "csr_array", labels: Positions, terms: pl.Series, most: int
) -> list[list[str]]:
    """For each cluster, the terms whose mean weight in it most exceeds that outside it."""
    sums, sizes, names = sums_by_cluster(rows, labels), np.bincount(labels), []
    totals = sums.sum(axis=0)
    sums.sort_indices()
    for cluster, size in enumerate(sizes):
        cells = slice(*sums.indptr[cluster : cluster + 2])
        columns, inside = sums.indices[cells], sums.data[cells]
        excess = inside / size - (totals[columns] - inside) / max(labels.size - size, 1)
        order = np.argsort(-excess, kind="stable")[:most]
        names.append(terms.gather(columns[order[excess[order] > 0]]).to_list())
    return names


def plane(vectors: Weights, projection: str | None, seed: int) -> dict[str, Floats]:
    """The columns `x` and `y` of a map, if one is wanted."""
    if projection is None:
        return {}
    return dict(zip("xy", _projected(vectors, projection, seed).T, strict=True))


def _projected(vectors: Weights, projection: str, seed: int) -> Floats:
    """Two coordinates for each row: its first principal components, or by t-SNE (van der Maaten
    and Hinton 2008), which keeps neighbours together but not distances."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    places = np.zeros((len(vectors), 2))
    places[:, : axes.shape[1]] = oriented(centred @ axes[:, ::-1][:, :2])
    if projection == "pca" or len(vectors) < 5:
        share = variances[-2:].sum() / max(variances.sum(), np.finfo(float).tiny)
        log.info("The map shows %s of the vectors' variance.", f"{share:.0%}")
        return places.round(5)
    if len(vectors) > MOST_FOR_T_SNE:
        raise InputError(f"t-sne maps {MOST_FOR_T_SNE:,} items at most; use --projection pca")
    from sklearn.manifold import TSNE

    start = places / places[:, 0].std() * 1e-4
    mapper = TSNE(perplexity=min(30, len(vectors) / 4), init=start, random_state=seed % 2**32)
    with one_thread("openmp"):
        return mapper.fit_transform(vectors).astype(np.float64).round(5)


def agreement(found: Sequence[Any] | pl.Series, known: Sequence[Any] | pl.Series) -> pl.DataFrame:
    """How far two groupings of the same items agree. Items that lack either are left out.

    Returns:
        `metric`, `value` and the number of `items`: the `adjusted_rand` index and the
        `adjusted_mutual_information`, which are 0 by chance and 1 at best; the
        `normalized_mutual_information`; and `purity`, the share of items that have
        the commonest known value of their cluster.
    """
    from sklearn import metrics

    pairs = pl.DataFrame({"found": found, "known": known}).drop_nulls()
    if pairs["known"].n_unique() < 2:
        raise InputError("agreement needs two known values or more, and the items have fewer")
    ours, theirs = (column.rank("dense").to_numpy() for column in pairs)
    commonest = pairs.group_by("found", "known").len().group_by("found").agg(pl.col("len").max())
    values = {
        "adjusted_rand": metrics.adjusted_rand_score(theirs, ours),
        "adjusted_mutual_information": metrics.adjusted_mutual_info_score(theirs, ours),
        "normalized_mutual_information": metrics.normalized_mutual_info_score(theirs, ours),
        "purity": commonest["len"].sum() / pairs.height,
    }
    return score_table((name, value, pairs.height) for name, value in values.items())
