"""A classifier of documents: its features, their scaling, a linear model, and its stored form."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.shingles import Wording
from lexiscope.corpus.splitting import copies_of
from lexiscope.corpus.views import view
from lexiscope.counts.matrix import with_columns_of
from lexiscope.documents.features import Features, Presence
from lexiscope.errors import InputError, ParameterError
from lexiscope.learn.classifiers import (
    LinearModel,
    best_offsets,
    best_sharpness,
    fit,
    grouped_folds,
    softmax,
)
from lexiscope.learn.fingerprints import Fingerprints, parts_of
from lexiscope.learn.rows import rows_with, unit_rows, with_values
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Positions, Weights, blocks
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.threads import run_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KIND = store.Kind("classifier", 1, "train it again")
LANGUAGES = "languages"

_ENOUGH_HELD_OUT, _CALIBRATION_FOLDS = 300, 5
_UNEVEN, _FEW, _INNER_FOLDS = 1.5, 5000, 3
_BLOCK_TOKENS = 1 << 20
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
    return unit_rows(with_values(presence, scales.take(presence.indices)))


def _scales(presence: "csr_array", truth: Positions) -> Weights:
    """√|ln(P(feature | class) / P(feature | the rest))| for the class where that is greatest.

    The ratio is naive Bayes's, with 1 added to counts, as in Wang and Manning (2012).
    """
    totals = rows_with(presence)
    greatest = np.zeros(totals.size)
    for own in (classes := np.unique(truth))[: 1 if classes.size == 2 else None]:
        inside = rows_with(presence[truth == own]) + 1
        outside = totals + 2 - inside
        ratios = np.log(inside / outside * (outside.sum() / max(inside.sum(), 1) or 1))
        np.maximum(greatest, np.abs(ratios), out=greatest)
    return np.sqrt(greatest).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled documents, and how to learn from them."""

    corpus: Corpus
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
        """From these documents alone, the choice of features and their scales included. Small and
        uneven classes get their intercepts from folds within these documents."""
        learned = self._learn(rows)
        classes, truth, sizes = np.unique(self.truth[rows], return_inverse=True, return_counts=True)
        is_uneven = sizes.max() > _UNEVEN * sizes.min() and sizes.max() >= _INNER_FOLDS
        if not is_uneven or self.method == "naive-bayes":
            return learned
        if rows.size > _FEW or np.unique(self.groups[rows]).size < _INNER_FOLDS:
            return learned
        scores = np.empty((self.truth.size, self.classes.len()))
        for train, test in self.folds(_INNER_FOLDS, rows):
            scores[test] = self._scores(self._learn(train), test)
        offsets = best_offsets(scores[np.ix_(rows, classes)], truth, balanced=self.balanced)
        linear = replace(learned.linear, intercepts=learned.linear.intercepts + offsets)
        return learned._replace(linear=linear)

    def _learn(self, rows: Positions) -> Learned:
        matrix, truth = self.presence.matrix[rows], self.truth[rows]
        columns = np.flatnonzero(rows_with(matrix) >= self.min_documents)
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

    def folds(self, folds: int, rows: Positions | None = None) -> list[tuple[Positions, Positions]]:
        rows = np.arange(self.truth.size) if rows is None else rows
        dealt = grouped_folds(self.truth[rows], self.groups[rows], folds, seed=self.seed)
        return [(rows[train], rows[test]) for train, test in dealt]

    def held_out(self, fold: tuple[Positions, Positions]) -> Floats:
        """The scores of a fold's test documents; −∞ for a class that its training lacks."""
        return self._scores(self.learn(fold[0]), fold[1])

    def _scores(self, learned: Learned, rows: Positions) -> Floats:
        scores = np.full((rows.size, self.classes.len()), -np.inf)
        seen = self.presence.matrix[rows][:, learned.columns]
        scores[:, learned.linear.classes] = learned.scores(seen)
        return scores

    def cross_validated(self, folds: Sequence[tuple[Positions, Positions]]) -> Floats:
        """Held-out scores, a row for each document in the folds' order."""
        return np.vstack(run_all(self.held_out, folds, "Cross-validating"))

    def train(self, features: Features) -> "Classifier":
        """On all the documents, with probabilities fitted on enough held-out ones."""
        folds = self.folds(_CALIBRATION_FOLDS)
        folds = folds[: -(-_ENOUGH_HELD_OUT * len(folds) // self.truth.size)]
        work: list[Callable[[], Any]] = [partial(self.learn, np.arange(self.truth.size))]
        work += [partial(self.held_out, fold) for fold in folds]
        copies = copies_of(self.corpus, self.truth)
        work += [lambda: Fingerprints.of(Wording.of(self.corpus), copies)]
        learned, *scores, fingerprints = run_all(lambda task: task(), work, "Training")
        truth = [self.truth[test] for _, test in folds]
        factor = sharpness(np.vstack(scores), np.concatenate(truth)) if folds else 1.0
        linear = replace(learned.linear, classes=self.classes.to_numpy(), sharpness=factor)
        terms = self.presence.terms.gather(learned.columns)
        spread = rows_with(self.presence.matrix)[learned.columns]
        return Classifier(features, terms, spread, learned._replace(linear=linear), fingerprints)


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
        self,
        features: Features,
        terms: pl.Series,
        spread: Positions,
        learned: Learned,
        fingerprints: Fingerprints | None,
    ) -> None:
        self._features, self._terms, self._spread, self._learned = features, terms, spread, learned
        self.fingerprints = fingerprints

    @property
    def classes(self) -> pl.Series:
        return pl.Series("class", self._learned.linear.classes.tolist())

    @annotating
    def predict(self, corpus: Corpus) -> pl.DataFrame:
        """Each `document`, the class `predicted`, its `probability`, and that of every class. A
        document with no feature that the model knows gets no class."""
        if not isinstance(corpus, Corpus):
            raise ParameterError("predict takes a corpus: make one with from_texts([text]) or read")
        corpus.layer(self._features.layer)  # so that a missing one is added to the whole
        ranges = blocks(corpus.document_offsets, _BLOCK_TOKENS) or [(0, 0)]
        parts = [view(corpus, np.arange(*own)) for own in ranges] if len(ranges) > 1 else [corpus]
        scores, sizes = map(
            np.concatenate, zip(*run_all(self._scores, parts, "Classifying"), strict=True)
        )
        chances = softmax(self._learned.linear.sharpness * scores)
        table = predictions(corpus.documents["document"], self.classes, chances)
        is_blank = pl.Series(sizes == 0)
        if is_blank.any():
            log.warning(
                "No class for %s with nothing that the model knows: %s.",
                counted(int(is_blank.sum()), "document"),
                listed(table["document"].filter(is_blank).to_list()),
            )
        return table.with_columns(pl.when(~is_blank).then(pl.exclude("document")))

    def _scores(self, corpus: Corpus) -> tuple[Floats, Positions]:
        """With the number of known features in each document."""
        presence = with_columns_of(self._terms, *self._features.of(corpus))
        return self._learned.scores(presence), np.diff(presence.indptr)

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
        parts = {"terms": terms, **linear.parts(compressed=True), **parts_of(self.fingerprints)}
        store.save(path, KIND, asdict(self._features), parts)

    def __repr__(self) -> str:
        features = counted(self._terms.len(), "feature")
        return f"<Classifier of {listed(self.classes.to_list())}, by {features}>"


def load_classifier(path: PathLike) -> Classifier:
    """Open a stored classifier. `languages`, unless a stored one has that name, is the one that
    comes with Lexiscope: it tells which of 24 languages a text is most like."""
    if path == LANGUAGES and not store.is_store(path):
        path = Path(__file__).with_name(LANGUAGES)
    stored = store.Store(path, KIND)
    table = stored.table("terms")
    try:
        features = Features(**{**stored.facts, "stopwords": tuple(stored.facts["stopwords"])})
        terms, spread = table["term"].cast(pl.String), table["documents"].to_numpy()
    except (TypeError, KeyError, ParameterError, pl.exceptions.PolarsError) as error:
        raise stored.damaged("its settings cannot be understood") from error
    scales = table["scale"].to_numpy() if "scale" in table else None
    linear = LinearModel.from_store(stored, table.height, compressed=True)
    learned = Learned(np.arange(table.height), scales, linear)
    return Classifier(features, terms, spread, learned, Fingerprints.from_store(stored))
