"""Sorting documents into known classes, and measuring how well that works."""

from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.shingles import Wording
from lexiscope.corpus.views import view
from lexiscope.documents.classifier import (
    KIND,
    Classifier,
    Examples,
    load_classifier,
    predictions,
    sharpness,
)
from lexiscope.documents.features import Features
from lexiscope.documents.labels import (
    families_of,
    labels_of,
    plain,
    usable,
    with_words,
)
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.learn.classifiers import METHODS, numbered, softmax
from lexiscope.learn.fingerprints import fair_to_score
from lexiscope.learn.scores import Score, precision_recall_f1, score_table
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.ranking import row_limit

SHOWN = ("metrics", "predictions", "confusion", "features")

_MOST_CLASSES = 1000
_FEW_DOCUMENTS = 100
_USUAL_REGULARIZATION = {"svm": 1.0, "maximum-entropy": 0.03, "naive-bayes": 1.0}


@annotating
def classify(
    corpus: Corpus,
    *,
    label: str | None = None,
    unknown: str | None = None,
    show: str | None = None,
    folds: int = 5,
    group: str | None = None,
    model: Classifier | PathLike | None = None,
    save: PathLike | None = None,
    method: str | None = None,
    characters: bool = False,
    n: int | None = None,
    min_documents: int | None = None,
    regularization: float | None = None,
    balanced: bool = False,
    stopwords: StopWords = None,
    stem: str | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    seed: int = 0,
    top: int | None = None,
) -> pl.DataFrame:
    """Cross-validate a classifier of documents, or predict the classes of new ones.

    Args:
        label: The field of the classes.
        unknown: Its value for the documents to predict; those with no value are predicted too.
        show: The table to give, as below. By default `metrics`; or `predictions` with `unknown`,
            or with a model and no label.
        folds: Of the cross-validation. Near-duplicates stay in one fold.
        group: A field, such as the author, whose documents also stay in one fold. By default the
            parts of a file do, if it was read with `split` and has one label.
        model: Use this one, or the one stored here, and train none. `languages` is built in.
        save: Store a model that is trained on all the labelled documents.
        method: `svm`, `maximum-entropy` or `naive-bayes`. By default `svm`, and with `characters`
            `naive-bayes`.
        characters: Look at runs of characters in words, as for telling languages apart.
        n: The longest n-gram; by default 2 words or 4 characters.
        min_documents: Leave out features that fewer training documents have. By default 2; but 1
            for characters, or under 100 documents.
        regularization: More trusts rare features less. It is 1/C, or what naive Bayes adds to
            counts; by default 1, but 0.03 for maximum entropy and for characters.
        balanced: Give each class the same say, however few its documents.
        stopwords, stem, layer, case_sensitive, punctuation: As for `frequencies`.
        top: Rows to give; of `features`, for each class, and by default 20.

    Returns:
        For `metrics`: `metric`, `value` and the `items` that it rests on. For `predictions`:
        `document`, `predicted`, any `actual` class, and probabilities. For `confusion`: `gold`,
        `predicted`, `count`, `share`. For `features`: `class`, `term`, `weight`, `documents`.
    """
    require_at_least(2, folds=folds)
    require_at_least(0, top=top)
    if label is None and (model is None or unknown is not None or show in ("metrics", "confusion")):
        raise ParameterError("give label, the field that holds the documents' classes")
    show = show or usual_table(label, unknown)
    require_choice("table", show, SHOWN)
    training: dict[str, Any] = {
        **{"group": group, "method": method, "characters": characters, "n": n, "stem": stem},
        **{"min_documents": min_documents, "regularization": regularization, "balanced": balanced},
        **{"stopwords": stopwords, "case_sensitive": case_sensitive, "punctuation": punctuation},
    }
    labels = None if label is None else labels_of(corpus, label, unknown)
    asked = corpus
    if labels is not None and show == "predictions" and labels.has_nulls():
        asked, to_score = view(corpus, np.flatnonzero(labels.is_null().to_numpy())), None
    else:
        to_score = labels
    if model is not None:
        given = {**training, "save": save, "layer": layer != "word"}
        if unused := [name for name, own in given.items() if own is not None and own is not False]:
            raise ParameterError(f"{unused[0]} is for training, and the model is trained already")
        trained = model if isinstance(model, Classifier) else load_classifier(model)
    else:
        assert labels is not None and label is not None
        if save is not None:
            store.check_target(save, KIND)
        examples, features, known = _examples(corpus, label, labels, layer, seed, **training)
        is_tested = to_score is not None and show != "features"
        if is_tested:
            table = _cross_validated(corpus, examples, known, folds)
        if save is not None or not is_tested:
            trained = examples.train(features)
        if save is not None:
            trained.save(save)
            log.info("Wrote %s.", save)
    if show == "features":
        return trained.features(20 if top is None else top)
    if to_score is None:
        table = trained.predict(asked)
    elif model is not None:
        if show != "predictions":  # as in cross-validation, an empty document is no error
            to_score = to_score.set(pl.Series(~with_words(corpus, to_score)), None)
            rows = to_score.is_not_null().arg_true().to_numpy().astype(np.int64)
            is_fair = fair_to_score(trained.fingerprints, Wording.of(corpus)[rows], "document")
            to_score = to_score.scatter(rows[~is_fair], None)
        table = _beside_labels(trained.predict(corpus), to_score, trained.classes)
    if show != "predictions":
        table = _confusion(table)
        table = metrics_of(table) if show == "metrics" else table
    return table.head(row_limit(top, table.height, "rows"))


def usual_table(label: str | None, unknown: str | None) -> str:
    return "metrics" if label is not None and unknown is None else "predictions"


@annotating
def train_classifier(corpus: Corpus, label: str, **options: Any) -> Classifier:
    """Learn the classes in the field `label`. The options are those of `classify`."""
    labels = labels_of(corpus, label, options.pop("unknown", None))
    examples, features, _ = _examples(corpus, label, labels, **options)
    return examples.train(features)


def _examples(
    corpus: Corpus,
    label: str,
    labels: pl.Series,
    layer: str = "word",
    seed: int = 0,
    *,
    group: str | None = None,
    method: str | None = None,
    characters: bool = False,
    n: int | None = None,
    min_documents: int | None = None,
    regularization: float | None = None,
    balanced: bool = False,
    stopwords: StopWords = None,
    stem: str | None = None,
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> tuple[Examples, Features, Mask]:
    method = method or ("naive-bayes" if characters else "svm")
    require_choice("method", method, METHODS)
    require_at_least(1, min_documents=min_documents)
    n = (4 if characters else 2) if n is None else n
    stops = tuple(stop_words(stopwords))
    features = Features(n, characters, stops, stem, layer, case_sensitive, punctuation)
    known = usable(corpus, labels, label, "classes")
    classes, truth = numbered(labels.filter(known))
    if classes.size > _MOST_CLASSES:
        raise InputError(f"{label} has {classes.size:,} values, and classes are at most 1,000")
    if min_documents is None:
        min_documents = 1 if characters or truth.size < _FEW_DOCUMENTS else 2
    if regularization is None:
        regularization = 0.03 if characters and method != "svm" else _USUAL_REGULARIZATION[method]
    part = corpus if known.all() else view(corpus, np.flatnonzero(known))
    presence = features.of(part, min_documents)
    if not presence.matrix.nnz:
        raise InputError(f"no feature is in {counted(min_documents, 'document')}, so none can tell")
    names, groups = pl.Series(classes.tolist()), families_of(part, labels.filter(known), group)
    examples = Examples(
        part, presence, names, truth, groups, method, regularization, balanced, min_documents, seed
    )
    return examples, features, known


def _cross_validated(corpus: Corpus, examples: Examples, known: Mask, folds: int) -> pl.DataFrame:
    if examples.truth.size < folds:
        raise InputError(
            f"{folds} folds need as many documents, and there are {examples.truth.size}; lower "
            "--folds or give more"
        )
    pairs = np.unique(np.column_stack([examples.truth, examples.groups]), axis=0)
    if (lone := examples.classes.filter(np.bincount(pairs[:, 0]) == 1)).len():
        if lone.len() == examples.classes.len():
            raise InputError(
                "each class has only one document, or one group of them such as near-duplicates, "
                "so none can be held out; give more, or cut long texts into more with --split"
            )
        log.warning("With one document or group, %s cannot be learned.", listed(lone.to_list()))
    if unlabelled := int((~known & (corpus.document_words > 0)).sum()):
        log.info(
            "Left out %s with no label, which --show predictions classifies.",
            counted(unlabelled, "document"),
        )
    if len(dealt := examples.folds(folds)) < folds:
        log.warning("Made %s folds, as there are no more distinct documents or groups.", len(dealt))
    scores = examples.cross_validated(dealt)[np.argsort(np.concatenate([k for _, k in dealt]))]
    chances = softmax(sharpness(scores, examples.truth) * scores)
    table = predictions(corpus.documents["document"].filter(known), examples.classes, chances)
    return table.insert_column(2, examples.classes.gather(examples.truth).alias("actual"))


def _beside_labels(table: pl.DataFrame, labels: pl.Series, classes: pl.Series) -> pl.DataFrame:
    """The predictions for labelled documents, with the labels spelt as the model has them."""
    spelt = plain(labels).replace_strict(plain(classes), classes, default=None)
    if not spelt.count():
        raise InputError(f"no label is one of the model's classes: {listed(classes.to_list(), 20)}")
    if (new := labels.filter(spelt.is_null()).drop_nulls().unique().sort()).len():
        log.warning("The model has no class %s, so those count as errors.", listed(new.to_list()))
    return table.insert_column(2, spelt.fill_null(labels).alias("actual")).drop_nulls("actual")


def metrics_of(confusion: pl.DataFrame) -> pl.DataFrame:
    """Precision, recall and F1 are means over the classes. The baseline is the largest class."""

    def totals(cells: pl.DataFrame, name: str) -> dict[str, int]:
        return dict(cells.group_by(name).agg(pl.sum("count")).rows())

    wanted, found = totals(confusion, "gold"), totals(confusion, "predicted")
    right, total = totals(confusion.filter(gold=pl.col("predicted")), "gold"), sum(wanted.values())
    by_class = {
        name: list(precision_recall_f1(right.get(name, 0), found.get(name, 0), wanted[name]))
        for name in sorted(wanted)
    }
    rows: list[Score] = [
        ("accuracy", sum(right.values()) / total, total),
        ("baseline", max(wanted.values()) / total, total),
    ]
    for scores in zip(*by_class.values(), strict=True):
        rows.append((scores[0][0], sum(value for _, value, _ in scores) / len(scores), total))
    for name, own in by_class.items():
        rows += [(f"{metric}_{name}", value, items) for metric, value, items in own]
    return score_table(rows)


def _confusion(table: pl.DataFrame) -> pl.DataFrame:
    cells = table.group_by(gold="actual", predicted="predicted").agg(count=pl.len().cast(pl.Int64))
    cells = cells.with_columns(share=pl.col("count") / pl.col("count").sum().over("gold"))
    return cells.sort("count", "gold", "predicted", descending=[True, False, False])
