"""Ordinary classifiers over a sparse matrix with a row per case and a column per feature.

All three are linear, so scikit-learn's result is kept as plain arrays, and predicting needs no
more than a product of matrices.
"""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lexiscope.errors import (
    InputError,
    ParameterError,
    require_at_least,
    require_choice,
    require_within,
)
from lexiscope.runtime.arrays import Floats, Positions, Weights
from lexiscope.runtime.store import Part, Store

if TYPE_CHECKING:
    from scipy.sparse import csr_array

METHODS = ("svm", "maximum-entropy", "naive-bayes")

type Labels = Sequence[Any] | NDArray[Any] | pl.Series

_CALIBRATION_FOLDS, _PULL = 3, 0.3
_one_at_a_time = threading.Lock()
"""LIBLINEAR's random generator and Python's warning filters belong to the whole process."""


@dataclass(frozen=True, eq=False)
class LinearModel:
    """score(x, c) = x · weights[:, c] + intercepts[c], and P(c | x) ∝ exp(sharpness × score)."""

    classes: NDArray[Any]
    """The distinct labels, sorted."""
    weights: Weights
    """A row per feature and a column per class, also where there are only two."""
    intercepts: Floats
    sharpness: float = 1.0

    def scores(self, matrix: "csr_array") -> Floats:
        """A row per case and a column per class."""
        return matrix.astype(np.float32, copy=False) @ self.weights + self.intercepts

    def probabilities(self, matrix: "csr_array") -> Floats:
        """A row per case, which sums to 1."""
        return softmax(self.sharpness * self.scores(matrix))

    def contrasts(self) -> Floats:
        """Each weight less the mean of the feature's weights for the other classes."""
        weights, n = self.weights.astype(np.float64), self.classes.size
        return (weights - weights.mean(axis=1, keepdims=True)) * (n / max(n - 1, 1))

    def telling(self, top: int = 10) -> tuple[Positions, Floats]:
        """The features that speak most for each class, and their contrasts: a row per class."""
        contrasts = self.contrasts().T
        features = np.argsort(-contrasts, axis=1, kind="stable")[:, :top]
        return features, np.take_along_axis(contrasts, features, axis=1)

    def parts(self, prefix: str = "", *, compressed: bool = False) -> dict[str, Part]:
        """For `store.save`. Naive Bayes's weights have few distinct values, and compress well."""
        weights = pl.DataFrame({"weight": self.weights.T.ravel()}) if compressed else self.weights
        classes = pl.DataFrame({"class": self.classes.tolist(), "intercept": self.intercepts})
        return {
            f"{prefix}classes": classes,
            prefix + ("weight_table" if compressed else "weights"): weights,
            f"{prefix}sharpness": np.array([self.sharpness]),
        }

    @classmethod
    def from_store(
        cls, store: Store, n_features: int, prefix: str = "", *, compressed: bool = False
    ) -> "LinearModel":
        """The model whose `parts` were stored, checked to be for so many features."""
        table = store.table(f"{prefix}classes")
        sharpness = store.array(f"{prefix}sharpness")
        if compressed:
            weights = store.table(f"{prefix}weight_table").to_numpy()
            if weights.size == n_features * table.height:
                weights = np.ascontiguousarray(weights.reshape(table.height, n_features).T)
        else:
            weights = store.array(f"{prefix}weights")
        if (
            table.columns != ["class", "intercept"]
            or table["intercept"].dtype != pl.Float64
            or not table.height
            or (weights.shape, weights.dtype.name) != ((n_features, table.height), "float32")
            or (sharpness.shape, sharpness.dtype.name) != ((1,), "float64")
        ):
            raise store.damaged("its weights do not fit its features and classes")
        intercepts = table["intercept"].to_numpy()
        if not all(np.isfinite(part).all() for part in (weights, intercepts, sharpness)):
            raise store.damaged("a weight is not a number")
        return cls(np.array(table["class"].to_list()), weights, intercepts, float(sharpness[0]))


def softmax(scores: Floats) -> Floats:
    """exp(s) / Σ exp(s) along each row."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def numbered(labels: Labels) -> tuple[NDArray[Any], Positions]:
    """The distinct labels, sorted, and each case's place among them."""
    values = np.array(labels.to_list()) if isinstance(labels, pl.Series) else np.asarray(labels)
    return np.unique(values, return_inverse=True)


def fit(
    matrix: "csr_array",
    labels: Labels,
    *,
    method: str = "svm",
    regularization: float = 1.0,
    balanced: bool = False,
    calibrate: bool = True,
    groups: Positions | None = None,
    seed: int = 0,
) -> LinearModel:
    """Learn to tell the rows' labels. With one class, the model always gives that.

    Args:
        method: `svm` (squared hinge loss, each class against the rest), `maximum-entropy`
            (multinomial logistic regression) or `naive-bayes` (multinomial).
        regularization: More gives smaller weights. It is 1/C, or what naive Bayes adds to counts.
        balanced: Give each class the same say, however few its cases.
        calibrate: An SVM's scores are not log probabilities, so fit their `sharpness` on held-out
            folds. It takes three more fits and changes no prediction.
        groups: Cases with the same number stay in one of those folds.
    """
    require_choice("method", method, METHODS)
    require_within(1e-9, 10**9, regularization=regularization)
    classes, truth = numbered(labels)
    if not truth.size:
        raise InputError("there are no labelled cases to learn from")
    if classes.size == 1 or not matrix.shape[1]:
        nothing = np.zeros((matrix.shape[1], classes.size), dtype=np.float32)
        return LinearModel(classes, nothing, np.log(np.bincount(truth) / truth.size))
    matrix = _with_narrow_indexes(matrix)
    options = method, regularization, balanced, seed
    model = LinearModel(classes, *_learn(matrix, truth, *options))
    if method != "svm" or not calibrate:
        return model
    scores, truths = [], []
    groups = np.arange(truth.size) if groups is None else groups
    for train, test in grouped_folds(truth, groups, _CALIBRATION_FOLDS, seed=seed):
        if np.unique(truth[train]).size == classes.size:
            part = LinearModel(classes, *_learn(matrix[train], truth[train], *options))
            scores.append(part.scores(matrix[test]))
            truths.append(truth[test])
    if not scores:
        return model
    return replace(model, sharpness=best_sharpness(np.vstack(scores), np.concatenate(truths)))


def _with_narrow_indexes(matrix: "csr_array") -> "csr_array":
    from scipy.sparse import csr_array

    rows = csr_array(matrix)
    if max(rows.nnz, rows.shape[1]) >= 2**31:
        raise InputError("there are over 2 billion features or counts; learn from a sample")
    indexes = (part.astype(np.int32, copy=False) for part in (rows.indices, rows.indptr))
    return csr_array((rows.data, *indexes), shape=rows.shape)


def _learn(
    matrix: "csr_array",
    truth: Positions,
    method: str,
    regularization: float,
    balanced: bool,
    seed: int,
) -> tuple[Weights, Floats]:
    if method == "naive-bayes":
        from sklearn.naive_bayes import MultinomialNB

        bayes = MultinomialNB(alpha=regularization, fit_prior=not balanced).fit(matrix, truth)
        return np.ascontiguousarray(bayes.feature_log_prob_.T, np.float32), bayes.class_log_prior_
    from sklearn.exceptions import ConvergenceWarning

    shared = {"C": 1 / regularization, "class_weight": "balanced" if balanced else None}
    if method == "svm":
        from sklearn.svm import LinearSVC

        learner = LinearSVC(dual=True, tol=0.01, random_state=seed % 2**32, **shared)
    else:
        from sklearn.linear_model import LogisticRegression

        if "alpha" in LogisticRegression().get_params():  # its name from scikit-learn 1.10
            shared = {"alpha": regularization, "class_weight": shared["class_weight"]}
        learner = LogisticRegression(max_iter=500, **shared)
    with _one_at_a_time, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the last steps change no decision
        warnings.filterwarnings("ignore", "The number of unique classes")
        learner.fit(matrix, truth)
    weights, intercepts = learner.coef_.T, learner.intercept_.astype(np.float64)
    if intercepts.size == 1:  # two classes share one set of weights, for the second
        weights, intercepts = weights * [-0.5, 0.5], intercepts * [-0.5, 0.5]
    return np.ascontiguousarray(weights, np.float32), intercepts


def best_sharpness(scores: Floats, truth: Positions) -> float:
    """The factor under which held-out scores give the true classes most probability.

    This is temperature scaling (Guo et al. 2017). As in Platt (1999), the target of a true class
    is (n + 1) / (n + 2), so that a few cases that are all right do not give certainty.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import logsumexp

    n, k = scores.shape
    true = scores[np.arange(n), truth]
    target = ((n + 1) * true + (scores.sum(axis=1) - true) / (k - 1)).sum() / (n + 2)

    def loss(log_factor: float) -> float:
        factor = np.exp(log_factor)
        return logsumexp(factor * scores, axis=1).sum() - factor * target

    return float(np.exp(minimize_scalar(loss, bounds=(-12, 7), method="bounded").x))


def best_offsets(scores: Floats, truth: Positions, *, balanced: bool = False) -> Floats:
    """What to add to each class's held-out scores, so that the true classes are likeliest.

    A model of few documents and many features fits them all, and then gives new ones to the
    largest class. This is multinomial logistic regression on the scores, with one slope, and a
    weak pull of each intercept to its class's share. A score of −∞ is a class that was not learned.
    """
    from scipy.optimize import minimize

    known = np.isfinite(scores)
    usable = known[np.arange(truth.size), truth]
    if not usable.any():
        return np.zeros(scores.shape[1])
    means = np.where(known, scores, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, scores - means, 0)[usable]
    unit, sizes = centred.std() or 1.0, np.bincount(truth, minlength=scores.shape[1])
    centred, targets = centred / unit, np.eye(sizes.size)[truth[usable]]
    weights = (sizes.mean() / sizes[truth] if balanced else np.ones(truth.size))[usable]
    shares = np.zeros(sizes.size) if balanced else np.log(sizes + 1)
    usual = np.append(1.0, shares)

    def loss(values: Floats) -> tuple[float, Floats]:
        chances = softmax(np.where(known[usable], values[0] * centred + values[1:], -np.inf))
        errors, away = (chances - targets) * weights[:, None], values - usual
        surprise = -weights @ np.log((chances * targets).sum(axis=1) + 1e-300)
        slopes = np.append((errors * centred).sum(), errors.sum(axis=0))
        return surprise + _PULL * away @ away / 2, slopes + _PULL * away

    bounds = [(0.01, None)] + [(None, None)] * sizes.size
    found = minimize(loss, usual, jac=True, bounds=bounds).x
    return found[1:] / found[0] * unit - means


def stratified_folds(
    labels: Labels, folds: int = 5, *, seed: int = 0
) -> list[tuple[Positions, Positions]]:
    """The training and test cases of each fold. Every class is dealt evenly among the folds.

    >>> [test.size for _, test in stratified_folds(list("aaaabbb"), 3)]
    [3, 2, 2]
    """
    require_at_least(2, folds=folds)
    require_at_least(0, seed=seed)
    truth = numbered(labels)[1]
    if folds > truth.size:
        raise ParameterError(f"folds must be at most the {truth.size} labelled cases, got {folds}")
    order = np.random.default_rng(seed).permutation(truth.size)
    order = order[np.argsort(truth[order], kind="stable")]
    fold_of = np.empty(truth.size, dtype=np.int64)
    fold_of[order] = np.arange(truth.size) % folds
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)]


def grouped_folds(
    labels: Labels, groups: Positions, folds: int, *, seed: int = 0
) -> list[tuple[Positions, Positions]]:
    """Stratified folds that never part the cases of a group. They are fewer if the groups are,
    and there are none for one group. A group counts as being of its first case's class.

    >>> [test.tolist() for _, test in grouped_folds(list("aabbb"), np.array([0, 0, 7, 7, 7]), 5)]
    [[0, 1], [2, 3, 4]]
    """
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    if firsts.size < 2:
        return []
    dealt = stratified_folds(numbered(labels)[1][firsts], min(folds, firsts.size), seed=seed)
    tests = (np.isin(group_of, test) for _, test in dealt)
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
