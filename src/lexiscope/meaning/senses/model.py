"""A classifier of one word's uses, learned from labelled lines."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import require_choice
from lexiscope.learn import classifiers
from lexiscope.learn.classifiers import LinearModel
from lexiscope.learn.fingerprints import Fingerprints, parts_of
from lexiscope.meaning.senses.cues import KINDS, Cues
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Floats, Positions
from lexiscope.runtime.files import PathLike

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SENSE_MODEL = store.Kind("sense model", 1, "train it again")
DECISION_LIST = "decision-list"
METHODS = {"svm": 0.5, "maximum-entropy": 0.02, "naive-bayes": 0.03, DECISION_LIST: 0.1}
"""Each with its regularization."""


class Decisions(NamedTuple):
    """For each use."""

    senses: pl.Series
    probabilities: Floats
    evidence: pl.Series


def strongest(cells: "csr_array", values: Floats) -> Positions:
    """For each row, the first of its cells that has the greatest value; -1 for an empty row."""
    sizes = np.diff(cells.indptr)
    filled, found = np.flatnonzero(sizes), np.full(sizes.size, -1)
    if filled.size:
        starts = cells.indptr[filled]
        at = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, starts), sizes[filled]))
        found[filled] = at[np.searchsorted(at, starts)]
    return found


def evidence(weighted: "csr_array", contrasts: Floats, chosen: Positions, cues: Cues) -> pl.Series:
    """For each use, the cue in whole words that speaks most for its sense."""
    own = contrasts[weighted.indices, np.repeat(chosen, np.diff(weighted.indptr))] * weighted.data
    own *= cues.are_whole_words()[weighted.indices]
    cells = strongest(weighted, own)
    return _named(weighted, np.where(np.append(own, 0)[cells] > 0, cells, -1), cues)


def _named(weighted: "csr_array", cells: Positions, cues: Cues) -> pl.Series:
    columns = pl.Series(np.append(weighted.indices, 0)[cells]).scatter(
        np.flatnonzero(cells < 0), None
    )
    return cues.names["cue"].gather(columns)


def _decision_list(weighted: "csr_array", senses: pl.Series, smoothing: float) -> LinearModel:
    """Each cue's weight for a sense is ln((n(cue, sense) + α) / (n(cue, other senses) + α)), and
    the strongest cue decides alone. Yarowsky (1994), "Decision lists for lexical ambiguity
    resolution"."""
    classes, truth = classifiers.numbered(senses)
    cells = weighted.indices * np.int64(classes.size) + np.repeat(truth, np.diff(weighted.indptr))
    counts = np.bincount(cells, minlength=weighted.shape[1] * classes.size)
    counts = np.vstack([counts.reshape(-1, classes.size), np.bincount(truth)])
    others = counts.sum(axis=1, keepdims=True) - counts
    odds = np.log((counts + smoothing) / (others + smoothing))
    return LinearModel(classes, odds[:-1].astype(np.float32), odds[-1])


@dataclass(frozen=True, eq=False, repr=False)
class SenseModel:
    """Tells the senses of one word apart. Get one from `meaning.train_senses` or
    `meaning.load_senses`, and give it to `senses` as `model`."""

    forms: list[str]
    """The ways in which the word was written."""
    method: str
    cues: pl.DataFrame
    """Each feature's `kind`, `cue` and `rarity`."""
    classifier: LinearModel
    fingerprints: Fingerprints | None = None

    def decide(self, cues: Cues) -> Decisions:
        cues, model = cues.under(self.cues), self.classifier
        weighted = cues.weighted(self.cues["rarity"].to_numpy())
        if self.method == DECISION_LIST:
            cells = strongest(weighted, model.weights.max(axis=1)[weighted.indices])
            odds = np.tile(model.intercepts, (cells.size, 1))
            odds[cells >= 0] = model.weights[weighted.indices[cells[cells >= 0]]]
            chosen, chances = odds.argmax(axis=1), 1 / (1 + np.exp(-odds.max(axis=1)))
            reasons = _named(weighted, cells, cues)
        else:
            probabilities = model.probabilities(weighted)
            chosen, chances = probabilities.argmax(axis=1), probabilities.max(axis=1)
            reasons = evidence(weighted, model.contrasts(), chosen, cues)
        return Decisions(pl.Series(model.classes.tolist()).gather(chosen), chances, reasons)

    def rules(self, top: int | None = 20) -> pl.DataFrame:
        """The `cue`s with the greatest `weight`, each with the `sense` that it speaks for. For a
        decision list, this is the list."""
        model = self.classifier
        weights = model.weights if self.method == DECISION_LIST else model.contrasts()
        order = np.argsort(-weights.max(axis=1), kind="stable")[: top or None]
        return pl.DataFrame(
            {
                "cue": self.cues["cue"].gather(order),
                "sense": pl.Series(model.classes.tolist()).gather(weights[order].argmax(axis=1)),
                "weight": weights[order].max(axis=1).astype(np.float64).round(5),
            }
        )

    def save(self, path: PathLike) -> None:
        """Store the model as a folder, which `meaning.load_senses` opens."""
        facts = {"forms": self.forms, "method": self.method}
        parts = {"cues": self.cues, **self.classifier.parts(), **parts_of(self.fingerprints)}
        store.save(path, SENSE_MODEL, facts, parts)

    def __repr__(self) -> str:
        senses = ", ".join(self.classifier.classes.tolist())
        return f"<SenseModel of {self.forms[0]!r} by {self.method}; senses: {senses}>"


def learned(
    cues: Cues,
    senses: pl.Series,
    forms: list[str],
    method: str,
    seed: int,
    *,
    families: Positions | None = None,
) -> SenseModel:
    """With the uses' `families`, an SVM's probabilities are fitted on folds of those."""
    require_choice("method", method, METHODS)
    cues = cues.only(cues.uses_with() > 0)
    weighted = cues.weighted(rarities := cues.rarities())
    if method == DECISION_LIST:
        model = _decision_list(weighted, senses, METHODS[method])
    else:
        options: dict[str, Any] = {
            "regularization": METHODS[method],
            "calibrate": families is not None,
            "groups": families,
        }
        model = classifiers.fit(weighted, senses, method=method, seed=seed, **options)
    return SenseModel(forms, method, cues.names.with_columns(rarity=rarities), model)


def load_senses(path: PathLike) -> SenseModel:
    """Open a model that `SenseModel.save` stored."""
    stored = store.Store(path, SENSE_MODEL)
    cues, forms, method = stored.table("cues"), *map(stored.facts.get, ("forms", "method"))
    if (
        dict(cues.schema) != {"kind": pl.UInt8, "cue": pl.String, "rarity": pl.Float64}
        or cues.is_empty()
        or not ((cues["kind"] < len(KINDS)) & cues["rarity"].is_between(1, 100)).all(
            ignore_nulls=False
        )
    ):
        raise stored.damaged("its cues cannot be understood")
    if not (isinstance(forms, list) and forms and all(isinstance(form, str) for form in forms)):
        raise stored.damaged("it does not name its word")
    if not isinstance(method, str) or method not in METHODS:
        raise stored.damaged("its method is unknown")
    classifier = LinearModel.from_store(stored, cues.height)
    return SenseModel(forms, method, cues, classifier, Fingerprints.from_store(stored))
