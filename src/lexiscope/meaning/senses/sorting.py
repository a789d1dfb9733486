"""`senses`: a word's concordance lines, each with the sense in which it is used."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list
from lexiscope.corpus.on_demand import annotating
from lexiscope.documents.labels import plain
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.reading import read
from lexiscope.learn.classifiers import grouped_folds
from lexiscope.learn.fingerprints import Fingerprints, fair_to_score
from lexiscope.learn.scores import score_table
from lexiscope.meaning import groups
from lexiscope.meaning.senses.cues import Cues
from lexiscope.meaning.senses.examples import TARGET, examples_in, read_examples
from lexiscope.meaning.senses.families import families_of
from lexiscope.meaning.senses.induction import Seeds, bootstrap, induce, seeds_of
from lexiscope.meaning.senses.model import METHODS, Decisions, SenseModel, learned, load_senses
from lexiscope.meaning.senses.tables import sense_table
from lexiscope.meaning.senses.uses import Uses, words_in, words_of_lines
from lexiscope.query.plain import escaped
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log, progress, quiet

_FOLDS = 5


@annotating
def senses(
    corpus: Corpus,
    word: str | None = None,
    *,
    clusters: int | None = None,
    seeds: Seeds = (),
    examples: Any = None,
    model: SenseModel | PathLike | None = None,
    method: str | None = None,
    label: str = "sense",
    folds: int | None = None,
    score: bool = False,
    summary: bool = False,
    only: str | int | None = None,
    context: int = 8,
    sample: int | None = None,
    cql: bool = False,
    seed: int = 0,
    by: Fields = (),
) -> pl.DataFrame:
    """Sort the lines of a word, or of any query, into senses.

    With `seeds`, `examples` or a `model` the senses are yours. So they are if the corpus is one of
    labelled lines, from `meaning.read_examples`: each is then judged by a model of the other folds,
    and those without a label by a model of all. Otherwise the senses are found by clustering.

    Args:
        word: Labelled lines and models know theirs. Lines of several words give a result for each.
        clusters: Find so many senses. By default it is 2 to 6, by the silhouette.
        seeds: Collocates of each sense: a dict of lists, or strings such as `"money=loan,cash"`.
        examples: Labelled lines to learn from: a corpus, or what `meaning.read_examples` takes.
        model: One from `meaning.train_senses`, or its folder.
        method: `svm`, `maximum-entropy`, `naive-bayes` or `decision-list`. By default it is `svm`,
            and with seeds `naive-bayes`.
        label: The field that has the known senses.
        folds: Give the accuracy over so many folds of the labelled lines.
        score: Give the agreement with the known senses.
        summary: Give a row for each sense.
        only: Give the lines of this sense alone.
        sample: Take so many lines, drawn at random.
        by: Add these fields to the lines; a summary then counts each group's senses.

    Returns:
        A row for each line, sense by sense and the surest first: `sense`, `document`, `left`,
        `match`, `right`, `position`, `probability`, the cue that is the best `evidence`, and any
        `known` sense. Senses that were found are numbers, and have a `sense_name`. A summary has
        `sense`, `lines`, `share`, `cues` and an `example`. Scores are `metric` and `value`.
    """
    require_at_least(2, clusters=clusters, folds=folds)
    require_at_least(0, context=context, seed=seed)
    require_at_least(1, sample=sample)
    require_choice("method", method or "svm", METHODS)
    ways = {"clusters": clusters, "seeds": seeds or None, "examples": examples, "model": model}
    if len(given := [k for k, v in {**ways, "folds": folds}.items() if v is not None]) > 1:
        raise ParameterError(f"{given[0]} and {given[1]} do not go together; choose one")
    if (summary or only is not None) and (score or folds):
        raise ParameterError("summary and only go with neither score nor folds")
    collocates = seeds_of(seeds) if seeds else None
    if examples is not None:
        model = train_senses(
            examples, word, method=method or "svm", label=label, cql=cql, seed=seed
        )
    elif model is not None:
        if method is not None:
            raise ParameterError("a model has its method already")
        model = model if isinstance(model, SenseModel) else load_senses(model)

    def result(query: str | None) -> pl.DataFrame:
        uses = _sampled(Uses.of(corpus, query, label, cql=cql), sample, seed)
        if score and isinstance(model, SenseModel):
            uses = uses[uses.labelled(label)]
            uses = uses[np.flatnonzero(fair_to_score(model.fingerprints, uses.wording(), "line"))]
        cues = Cues.of(uses)
        if isinstance(model, SenseModel):
            found = _applied(model, uses, cues)
        elif collocates is not None:
            found = bootstrap(uses, cues, collocates, method, seed)
        elif clusters is None and (folds or method or uses.known.count() or label != "sense"):
            found = _held_out(uses, cues, label, method or "svm", folds, seed, not (score or folds))
        elif method is not None:
            raise ParameterError("method is for learning from labels or seeds, not for clusters")
        else:
            found = induce(cues, clusters, seed)
        if score or folds:
            if not isinstance(model, SenseModel):
                uses.labelled(label)  # which refuses lines that have no senses to compare with
            return _scores(uses, found)
        return sense_table(uses, cues, found, summary, context, fields)

    fields = as_list(by)
    if word is None and isinstance(model, SenseModel):
        table = result(_query_for(model))
    elif word is not None or len(words := words_in(corpus)) < 2:
        table = result(word)
    else:
        if nameless := words_of_lines(corpus).null_count():
            log.warning("Left out %s with an empty field word.", counted(nameless, "line"))
        fields = [name for name in fields if name.lower() != "word"]
        with quiet():
            tables = [result(own).insert_column(0, pl.lit(own).alias("word")) for own in words]
        table = pl.concat(tables, how="diagonal_relaxed")
    return table if only is None else _of_sense(table, str(only))


def train_senses(
    examples: Any,
    word: str | None = None,
    *,
    method: str = "svm",
    label: str = "sense",
    cql: bool = False,
    seed: int = 0,
) -> SenseModel:
    """Learn a word's senses from labelled lines.

    Args:
        examples: What `meaning.read_examples` takes or gives; or any corpus, or table of texts,
            whose documents have the word and a field with its sense.
        word, method, label, cql: As for `senses`.
    """
    corpus = examples if isinstance(examples, Corpus) else _read_labelled(examples)
    if word is None and len(words := words_in(corpus)) > 1:
        raise ParameterError(f"the examples are of several words; give one of {listed(words, 10)}")
    try:
        uses = Uses.of(corpus, word, label, cql=cql)
    except InputError as error:
        raise InputError(str(error).replace("the corpus does", "the examples do")) from None
    uses = uses[uses.labelled(label)]
    log.info(
        "Learning %s from %s.", counted(uses.known.n_unique(), "sense"), counted(len(uses), "line")
    )
    families = families_of(uses, _FOLDS).numbers
    model = learned(Cues.of(uses), uses.known, uses.forms(), method, seed, families=families)
    return replace(model, fingerprints=Fingerprints.of(uses.wording()))


def _read_labelled(source: Any) -> Corpus:
    if isinstance(source, str | os.PathLike):
        return examples_in(source) or read(source)
    return read_examples(source)


def _of_sense(table: pl.DataFrame, sense: str) -> pl.DataFrame:
    names = table["sense"].cast(pl.String)
    if not (is_own := names.str.to_lowercase() == sense.strip().lower()).any():
        found = listed(names.unique(maintain_order=True).to_list(), 10)
        raise InputError(f"no line has the sense {sense!r}; they have {found}")
    return table.filter(is_own)


def _query_for(model: SenseModel) -> str:
    if any(" " in form for form in model.forms):
        raise ParameterError(f"give the phrase to look for, such as {model.forms[0]!r}")
    return "|".join(map(escaped, model.forms[:100]))


def _sampled(uses: Uses, sample: int | None, seed: int) -> Uses:
    if sample is None or sample >= len(uses):
        return uses
    return uses[np.sort(np.random.default_rng(seed).choice(len(uses), sample, replace=False))]


def _applied(model: SenseModel, uses: Uses, cues: Cues) -> Decisions:
    if not set(forms := uses.forms()) & set(model.forms):
        raise InputError(f"the model is of {listed(model.forms)}, and not of {listed(forms)}")
    return model.decide(cues)


def _held_out(
    uses: Uses, cues: Cues, label: str, method: str, folds: int | None, seed: int, calibrate: bool
) -> Decisions:
    """The uses in one document, or in copies of it, are in one fold: each would give the other's
    sense away."""
    rows = uses.labelled(label)
    if rows.size < (folds or 2):
        raise InputError(
            f"{counted(rows.size, 'labelled line')} cannot make {folds} folds; label more"
        )
    families, n_sources, is_by_stretch = families_of(uses[rows], folds or _FOLDS)
    parts = grouped_folds(uses.known.gather(rows), families, folds or _FOLDS, seed=seed)
    if not parts:
        raise InputError("the labelled lines are all copies of one, so none can be held out")
    if is_by_stretch and folds and n_sources > 1 and TARGET in uses.corpus.layers:
        raise InputError(
            "no sense is in two documents that differ, so a test would only tell the documents "
            "apart; label lines of each sense from several"
        )
    if is_by_stretch:
        log.warning(
            "The lines are from too few documents to hold one out, so stretches of them are. That "
            "tells about more lines of these texts, and not about other texts."
        )
    if len(parts) < (folds or 0):
        log.warning("Made %s folds, as the lines have no more distinct sources.", len(parts))
    parts = [(rows[train], rows[test]) for train, test in parts]
    family_of = np.zeros(len(uses), np.int64)
    family_of[rows] = families
    if rows.size < len(uses):
        parts.append((rows, np.flatnonzero(~uses.is_labelled)))
    found = []
    with progress("Learning the senses", len(parts)) as advance:
        for train, test in parts:
            known = uses.known.gather(train)
            kin = family_of[train] if calibrate else None
            model = learned(cues[train], known, [""], method, seed, families=kin)
            found.append(model.decide(cues[test]))
            advance(1)
    order = np.argsort(np.concatenate([test for _, test in parts]))
    predicted, chances, reasons = zip(*found, strict=True)
    decisions = Decisions(
        pl.concat(predicted).gather(order),
        np.concatenate(chances)[order],
        pl.concat(reasons).gather(order),
    )
    right = int((decisions.senses == uses.known).sum())
    log.info(
        "Held out in turn, %s of %s get their sense.", f"{right:,}", counted(rows.size, "line")
    )
    return decisions


def _scores(uses: Uses, found: Decisions) -> pl.DataFrame:
    """Named senses can be right or wrong; numbered ones can only agree."""
    rows = np.flatnonzero(uses.is_labelled)
    ours, known = found.senses.gather(rows), uses.known.gather(rows)
    if ours.dtype != pl.String:
        return groups.agreement(ours, known)
    ours, known = plain(ours), plain(known)
    if not ours.is_in(known.implode()).any():
        log.warning("No sense is named as a known one, so only their agreement is given.")
        return groups.agreement(ours, known)
    each = [(ours == sense, known == sense) for sense in known.unique().sort()]
    values = {
        "accuracy": (ours == known).mean(),
        "macro_f1": np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in each]),
        "commonest_sense": max(b.sum() for _, b in each) / rows.size,
    }
    return score_table((name, value, rows.size) for name, value in values.items())
