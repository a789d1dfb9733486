"""The shared linear classifiers, against scikit-learn's own predictions."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import lexiscope as ls
from lexiscope.learn.classifiers import METHODS, LinearModel, fit, stratified_folds
from lexiscope.runtime import store


def predicted(model, matrix):
    return model.classes[model.scores(matrix).argmax(axis=1)]


def cases(n_classes, n=150, seed=0):
    random = np.random.default_rng(seed)
    truth = np.arange(n) % n_classes
    rates = np.full((n_classes, 12), 1.0) + 1.5 * np.eye(n_classes, 12)
    return csr_array(random.poisson(rates[truth])), np.array(list("xyz"))[truth]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_arrays_predict_as_scikit_learn_does(n_classes):
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    matrix, labels = cases(n_classes)
    for method, peer in ("naive-bayes", MultinomialNB()), ("maximum-entropy", LogisticRegression()):
        expected = peer.fit(matrix, labels).predict_proba(matrix)
        found = fit(matrix, labels, method=method).probabilities(matrix)
        assert found == pytest.approx(expected, abs=1e-4)
    agree = predicted(fit(matrix, labels), matrix) == LinearSVC().fit(matrix, labels).predict(
        matrix
    )
    assert agree.mean() > 0.96


@pytest.mark.parametrize("method", METHODS)
def test_probabilities_are_honest_and_features_telling(method):
    model = fit(*cases(3, 600), method=method)
    matrix, labels = cases(3, 3000, seed=1)
    accuracy = (predicted(model, matrix) == labels).mean()
    assert model.probabilities(matrix).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    assert model.telling(1)[0].tolist() == [[0], [1], [2]]


def test_a_model_comes_back_from_its_store(tmp_path):
    matrix, labels = cases(3)
    model, kind = fit(matrix, labels), store.Kind("test", 1, "train again", 1 << 20)
    store.save(tmp_path / "m", kind, {}, model.parts("a."))
    opened = store.Store(tmp_path / "m", kind)
    again = LinearModel.from_store(opened, 12, "a.")
    assert (again.probabilities(matrix) == model.probabilities(matrix)).all()
    assert (predicted(again, matrix) == predicted(model, matrix)).all()
    with pytest.raises(ls.InputError, match="damaged"):
        LinearModel.from_store(opened, 13, "a.")


def test_one_class_and_lone_cases():
    matrix, _ = cases(2, 3)
    assert fit(matrix, ["x"] * 3).probabilities(matrix).tolist() == [[1.0]] * 3
    assert predicted(fit(matrix, list("xyz")), matrix).tolist() == list("xyz")


def test_folds_share_out_every_class():
    labels = np.array(list("a" * 11 + "b" * 5 + "c"))
    folds = stratified_folds(labels, 5, seed=3)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(17))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(17))
        assert (labels[test] == "b").sum() == 1
    with pytest.raises(ls.ParameterError, match="at most the 17"):
        stratified_folds(labels, 18)
