"""Classifying questions, by the rules or by a model trained on labelled ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.duplicates import near_duplicates
from lexiscope.corpus.shingles import Wording
from lexiscope.counts.matrix import places_in
from lexiscope.documents.labels import field_of_documents, plain, tidied
from lexiscope.errors import InputError
from lexiscope.formats.reading import from_texts
from lexiscope.learn.classifiers import LinearModel, fit
from lexiscope.learn.fingerprints import USUAL_REPEATS, Fingerprints, fair_to_score, parts_of
from lexiscope.learn.scores import score_table
from lexiscope.passages.models import opened
from lexiscope.passages.question_rules import Asked, analyse
from lexiscope.runtime import store
from lexiscope.runtime.arrays import offsets_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, log

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KIND = store.Kind("question classifier", 1, "train it again")
_REGULARIZATION = {"svm": 4, "maximum-entropy": 0.1, "naive-bayes": 0.1}
_LABELLED = re.compile(r"([A-Za-z]+:\w+)\s+(\S.*)")


@dataclass(frozen=True, eq=False, repr=False)
class QuestionClassifier:
    """For the `model` of `lexiscope.ask`. Get one from `train_questions` or `load_questions`."""

    features: pl.Series
    model: LinearModel
    fingerprints: Fingerprints | None = None

    def __repr__(self) -> str:
        return f"<QuestionClassifier of {self.model.classes.size} classes>"

    def predict(self, questions: Sequence[str]) -> list[str]:
        """The likeliest coarse class of each question, and within it the likeliest fine one."""
        questions = [questions] if isinstance(questions, str) else questions
        matrix = _matrix([_features(analyse(own)) for own in questions], self.features)
        classes, chances = self.model.classes, self.model.probabilities(matrix)
        coarse = np.array([str(name).partition(":")[0] for name in classes])
        of_coarse = chances @ (coarse[:, None] == coarse)
        is_best = coarse[of_coarse.argmax(axis=1), None] == coarse
        return classes[(chances * is_best).argmax(axis=1)].tolist()

    def save(self, path: PathLike) -> None:
        """Store the model in a folder."""
        features = self.features.to_frame("feature")
        parts = {"features": features, **self.model.parts(), **parts_of(self.fingerprints)}
        store.save(path, KIND, {}, parts)


def load_questions(path: PathLike) -> QuestionClassifier:
    """Open what `train questions` stored."""
    stored, features, model = opened(path, KIND, "features")
    return QuestionClassifier(features, model, Fingerprints.from_store(stored))


def classes_of(questions: Sequence[str], model: QuestionClassifier | PathLike | None) -> list[str]:
    if model is None:
        return [analyse(question).label for question in questions]
    trained = model if isinstance(model, QuestionClassifier) else load_questions(model)
    return trained.predict(questions)


def _features(asked: Asked) -> list[str]:
    """Words, pairs, the opening, and what the rules found. They are part of the stored format."""
    words, rest = asked.words, asked.words[max(asked.start, 0) :]
    found = [
        *words,
        *map(" ".join, pairwise(["^", *words, "$"])),
        *(f"opens={' '.join(rest[:size])}" for size in (1, 2, 3)),
        *(f"rule={asked.label}", f"coarse={asked.label.partition(':')[0]}"),
        *(f"focus={asked.focus}", f"ending={asked.focus[-3:]}", f"words={min(len(words), 8)}"),
    ]
    return list(dict.fromkeys(found))


def _matrix(rows: list[list[str]], features: pl.Series) -> "csr_array":
    from scipy.sparse import csr_array

    flat = pl.Series([feature for row in rows for feature in row], dtype=pl.String)
    columns = places_in(features, flat)
    known = columns >= 0
    offsets = offsets_of(known)[offsets_of(np.array([len(row) for row in rows], dtype=np.int64))]
    values = np.ones(offsets[-1], dtype=np.float32)
    return csr_array((values, columns[known], offsets), shape=(len(rows), features.len()))


def _questions_in(corpus: Corpus, label: str | None) -> pl.DataFrame:
    """A `question` and its `label` for each document, or without a field, for each line."""
    if label is not None:
        labels = field_of_documents(corpus, label).cast(pl.String)
        texts = corpus.texts().str.strip_chars()
        table = pl.DataFrame({"question": texts, "label": labels})
    else:
        lines = [line.strip() for text in corpus.texts() for line in re.split("[\r\n]", text)]
        rows = [
            (found[2], found[1]) if (found := _LABELLED.fullmatch(line)) else (line, None)
            for line in filter(None, lines)
        ]
        table = pl.DataFrame(rows, {"question": str, "label": str}, orient="row")
    if table.is_empty():
        raise InputError("there are no questions in the text")
    return table.with_columns(label=tidied(table["label"], label or "the questions"))


def _labelled(table: pl.DataFrame) -> pl.DataFrame:
    kept = table.drop_nulls("label")
    if kept.is_empty():
        raise InputError(
            "no question has a label: give lines such as `NUM:date When did it end?`, or a table "
            "and its column as --label"
        )
    if lacking := table.height - kept.height:
        first = table.filter(pl.col("label").is_null())["question"][0]
        log.warning(
            "Left out %s with no label, such as %r.",
            counted(lacking, "question"),
            shorten(first, 80),
        )
    return kept


def train_questions(
    corpus: Corpus, *, label: str | None = None, method: str = "svm", seed: int = 0
) -> QuestionClassifier:
    """Learn to classify questions.

    Args:
        corpus: A question a line after its label, as in `NUM:date When did it end?`.
        label: Instead, each document is a question, and this field has its label.
        method: `svm`, `maximum-entropy` or `naive-bayes`.
    """
    table = _labelled(_questions_in(corpus, label))
    if table["label"].n_unique() < 2:
        raise InputError(f"every question is {table['label'][0]}; it takes two classes to learn")
    rows = [_features(analyse(question)) for question in table["question"]]
    features = pl.Series(sorted({feature for row in rows for feature in row}))
    matrix, strength = _matrix(rows, features), _REGULARIZATION.get(method, 1)
    wording = _wording(table)
    options: dict[str, Any] = {"regularization": strength, "groups": near_duplicates(wording)}
    model = fit(matrix, table["label"], method=method, seed=seed, **options)
    return QuestionClassifier(features, model, Fingerprints.exact(wording))


def _wording(table: pl.DataFrame) -> Wording:
    return Wording.of(from_texts(table["question"]))


def questions(
    corpus: Corpus,
    *,
    model: QuestionClassifier | PathLike | None = None,
    label: str | None = None,
    score: bool = False,
) -> pl.DataFrame:
    """Each `question` with its `predicted` class, and its `label` if any has one.

    Args:
        corpus, label: As for `train_questions`, but labels may be absent.
        model: What `train_questions` gave, or the folder that holds it. By default the rules.
        score: Give instead the `accuracy` on the labels, and the `coarse_accuracy` on what they
            have before a colon.
    """
    table = _questions_in(corpus, label)
    table = _labelled(table) if score else table
    if score and model is not None:
        model = model if isinstance(model, QuestionClassifier) else load_questions(model)
        wording = _wording(table)
        table = table.filter(fair_to_score(model.fingerprints, wording, "question", USUAL_REPEATS))
    table = table.with_columns(predicted=pl.Series(classes_of(table["question"].to_list(), model)))
    if not score:
        return table.drop("label") if table["label"].is_null().all() else table
    table = table.with_columns(label=plain(table["label"]), predicted=plain(table["predicted"]))
    given, predicted = pl.col("label"), pl.col("predicted")
    is_coarse_right = given.str.extract("^([^:]*)") == predicted.str.extract("^([^:]*)")
    scores = table.select(
        coarse_accuracy=is_coarse_right.mean(),
        accuracy=((given == predicted) | (is_coarse_right & ~given.str.contains(":"))).mean(),
    )
    return score_table((own.name, own.item(), table.height) for own in scores)
