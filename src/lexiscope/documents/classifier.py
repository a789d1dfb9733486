"""A classifier of documents: its features, their scaling, a linear model, and its stored form."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.counts.matrix import with_columns_of
from lexiscope.documents.features import Features, Presence
from lexiscope.errors import InputError, ParameterError
from lexiscope.learn.classifiers import LinearModel, best_sharpness, fit, softmax, stratified_folds
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Positions, Weights, run_sums
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.threads import run_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KIND = store.Kind("classifier", 1, "train it again", 256 << 20)
LANGUAGES = "languages"

_ENOUGH_HELD_OUT, _CALIBRATION_FOLDS = 300, 5
_MOST_WEIGHTS = 300_000_000


class Learned(NamedTuple):
    columns: Positions
    scales: Weights | None
    linear: LinearModel

    def scores(self, presence: "csr_array") -> Floats:
        """Given a column for each of the features that were learned."""
        return self.linear.scores(_scaled(presence, self.scales))


def _scaled(presence: "csr_array", scales: Weights | None) -> "csr_array":
    """Each feature times its scale, and each row of length 1."""
    if scales is None:
        return presence
    values = scales.take(presence.indices)
    lengths = np.sqrt(run_sums(values * values, presence.indptr)).astype(np.float32)
    values /= np.repeat(np.maximum(lengths, 1e-30), np.diff(presence.indptr))
    return type(presence)((values, presence.indices, presence.indptr), shape=presence.shape)


def _scales(presence: "csr_array", truth: Positions) -> Weights:
    """√|ln(P(feature | class) / P(feature | the rest))| for the class where that is greatest.

    The ratio is naive Bayes's, with 1 added to counts, as in Wang and Manning (2012).
    """
    totals = np.bincount(presence.indices, minlength=presence.shape[1])
    greatest = np.zeros(totals.size)
    for own in (classes := np.unique(truth))[: 1 if classes.size == 2 else None]:
        inside = np.bincount(presence[truth == own].indices, minlength=totals.size) + 1
        outside = totals + 2 - inside
        ratios = np.log(inside / outside * (outside.sum() / max(inside.sum(), 1) or 1))
        np.maximum(greatest, np.abs(ratios), out=greatest)
    return np.sqrt(greatest).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled documents, and how to learn from them."""

    presence: Presence
    classes: pl.Series
    truth: Positions
    groups: Positions
    """Documents of one group, numbered from 0, are never on both sides of a fold."""
    method: str
    regularization: float
    balanced: bool
    min_documents: int
    seed: int

    def learn(self, rows: Positions) -> Learned:
        """From these documents alone, the choice of features and their scales included."""
        matrix, truth = self.presence.matrix[rows], self.truth[rows]
        spread = np.bincount(matrix.indices, minlength=matrix.shape[1])
        columns = np.flatnonzero(spread >= self.min_documents)
        if columns.size * self.classes.len() > _MOST_WEIGHTS:
            raise InputError(
                f"{columns.size:,} features by {self.classes.len():,} classes are too many; raise "
                "--min-documents or lower --n"
            )
        matrix = matrix[:, columns]
        scales = None if self.method == "naive-bayes" else _scales(matrix, truth)
        linear = fit(
            _scaled(matrix, scales),
            truth,
            method=self.method,
            regularization=self.regularization,
            balanced=self.balanced,
            calibrate=False,
            seed=self.seed,
        )
        return Learned(columns, scales, linear)

    def folds(self, folds: int) -> list[tuple[Positions, Positions]]:
        firsts = np.unique(self.groups, return_index=True)[1]
        dealt = stratified_folds(self.truth[firsts], folds, seed=self.seed)
        tests = (np.isin(self.groups, test) for _, test in dealt)
        return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]

    def held_out(self, fold: tuple[Positions, Positions]) -> Floats:
        """The scores of a fold's test documents; −∞ for a class that its training lacks."""
        train, test = fold
        learned = self.learn(train)
        scores = np.full((test.size, self.classes.len()), -np.inf)
        seen = self.presence.matrix[test][:, learned.columns]
        scores[:, learned.linear.classes] = learned.scores(seen)
        return scores

    def cross_validated(self, folds: Sequence[tuple[Positions, Positions]]) -> Floats:
        """Held-out scores, a row for each document in the folds' order."""
        return np.vstack(run_all(self.held_out, folds, "Cross-validating"))

    def train(self, features: Features) -> "Classifier":
        """On all the documents, with probabilities fitted on enough held-out ones."""
        n_folds = min(_CALIBRATION_FOLDS, int(self.groups.max()) + 1)
        folds = self.folds(n_folds) if n_folds > 1 else []
        folds = folds[: -(-_ENOUGH_HELD_OUT * n_folds // self.truth.size)]
        work: list[Callable[[], Any]] = [partial(self.learn, np.arange(self.truth.size))]
        work += [partial(self.held_out, fold) for fold in folds]
        learned, *scores = run_all(lambda task: task(), work, "Training")
        truth = [self.truth[test] for _, test in folds]
        factor = sharpness(np.vstack(scores), np.concatenate(truth)) if folds else 1.0
        linear = replace(learned.linear, classes=self.classes.to_numpy(), sharpness=factor)
        terms = self.presence.terms.gather(learned.columns)
        spread = np.bincount(self.presence.matrix.indices)[learned.columns]
        return Classifier(features, terms, spread, learned._replace(linear=linear))


def sharpness(scores: Floats, truth: Positions) -> float:
    """`best_sharpness`, on the documents whose folds had every class."""
    whole = np.isfinite(scores).all(axis=1)
    return best_sharpness(scores[whole], truth[whole]) if whole.any() else 1.0


def predictions(names: pl.Series, classes: pl.Series, chances: Floats) -> pl.DataFrame:
    """`document`, the class `predicted`, its `probability`, and then that of each class."""
    best = chances.argmax(axis=1)
    return pl.DataFrame(
        {
            "document": names,
            "predicted": classes.gather(best),
            "probability": chances.max(axis=1),
            **{f"p_{name}": column for name, column in zip(classes, chances.T, strict=True)},
        }
    )


class Classifier:
    """Get one from `train_classifier` or `load_classifier`."""

    def __init__(
        self, features: Features, terms: pl.Series, spread: Positions, learned: Learned
    ) -> None:
        self._features, self._terms, self._spread, self._learned = features, terms, spread, learned

    @property
    def classes(self) -> pl.Series:
        return pl.Series("class", self._learned.linear.classes.tolist())

    def predict(self, corpus: Corpus) -> pl.DataFrame:
        """Each `document`, the class `predicted`, its `probability`, and that of every class. A
        document with no feature that the model knows gets no class."""
        if not isinstance(corpus, Corpus):
            raise ParameterError("predict takes a corpus: make one with from_texts([text]) or read")
        presence = with_columns_of(self._terms, *self._features.of(corpus))
        chances = softmax(self._learned.linear.sharpness * self._learned.scores(presence))
        table = predictions(corpus.documents["document"], self.classes, chances)
        is_blank = pl.Series(np.diff(presence.indptr) == 0)
        if is_blank.any():
            log.warning(
                "No class for %s with nothing that the model knows: %s.",
                counted(int(is_blank.sum()), "document"),
                listed(table["document"].filter(is_blank).to_list()),
            )
        return table.with_columns(pl.when(~is_blank).then(pl.exclude("document")))

    def features(self, top: int = 20) -> pl.DataFrame:
        """For each `class`, the `top` features that speak most for it (0 is all), with the
        `weight` by which they do and the training `documents` that have them."""
        _, scales, linear = self._learned
        if scales is not None:
            linear = replace(linear, weights=linear.weights * scales[:, None])
        columns, weights = linear.telling(top or self._terms.len())
        table = {
            "class": self.classes.gather(np.repeat(np.arange(len(columns)), columns.shape[1])),
            "term": self._terms.gather(columns.ravel()),
            "weight": weights.ravel(),
            "documents": self._spread[columns.ravel()],
        }
        return pl.DataFrame(table).filter(pl.col("weight") > 0)

    def save(self, path: PathLike) -> None:
        """Store the model as a folder."""
        _, scales, linear = self._learned
        table = {"term": self._terms, "documents": self._spread}
        terms = pl.DataFrame(table if scales is None else {**table, "scale": scales})
        parts = {"terms": terms, **linear.parts(compressed=True)}
        store.save(path, KIND, asdict(self._features), parts)

    def __repr__(self) -> str:
        features = counted(self._terms.len(), "feature")
        return f"<Classifier of {listed(self.classes.to_list())}, by {features}>"


def open_store(path: PathLike, kind: store.Kind) -> store.Store:
    if not store.is_store(Path(path)):
        raise InputError(f"{path} is not a stored {kind.name}; --save makes one")
    return store.Store(path, kind)


def load_classifier(path: PathLike) -> Classifier:
    """Open a stored classifier. `languages`, unless a stored one has that name, is the one that
    comes with Lexiscope: it tells which of 24 languages a text is most like."""
    if path == LANGUAGES and not store.is_store(Path(path)):
        path = Path(__file__).with_name(LANGUAGES)
    stored = open_store(path, KIND)
    table = stored.table("terms")
    try:
        features = Features(**{**stored.facts, "stopwords": tuple(stored.facts["stopwords"])})
        terms, spread = table["term"].cast(pl.String), table["documents"].to_numpy()
    except (TypeError, KeyError, ParameterError, pl.exceptions.PolarsError) as error:
        raise stored.damaged("its settings cannot be understood") from error
    scales = table["scale"].to_numpy() if "scale" in table else None
    linear = LinearModel.from_store(stored, table.height, compressed=True)
    return Classifier(features, terms, spread, Learned(np.arange(table.height), scales, linear))
