"""`senses`: a word's concordance lines, each with the sense in which it is used."""

import os
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, as_list, grouping_column
from lexiscope.corpus.on_demand import annotating
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.formats.reading import read
from lexiscope.learn.classifiers import stratified_folds
from lexiscope.lexis.concordance import lines_of
from lexiscope.meaning import groups
from lexiscope.meaning.examples import examples_in, read_examples
from lexiscope.meaning.sense_cues import NEAR_WORDS, WORD_AFTER, WORD_BEFORE, Cues
from lexiscope.meaning.sense_groups import Seeds, bootstrap, induce, seeds_of
from lexiscope.meaning.sense_model import METHODS, Decisions, SenseModel, learned, load_senses
from lexiscope.meaning.uses import Uses, words_in
from lexiscope.query.plain import escaped
from lexiscope.runtime.arrays import Positions
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log, progress, quiet

_FOLDS, _NAME_CUES, _SUMMARY_CUES = 5, 3, 8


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
    if summary and (score or folds):
        raise ParameterError("summary goes with neither score nor folds")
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
        cues = Cues.of(uses)
        if isinstance(model, SenseModel):
            found = _applied(model, uses, cues)
        elif collocates is not None:
            found = bootstrap(uses, cues, collocates, method, seed)
        elif clusters is None and (folds or method or uses.known.count()):
            found = _held_out(uses, cues, label, method or "svm", folds, seed, not (score or folds))
        elif method is not None:
            raise ParameterError("method is for learning from labels or seeds, not for clusters")
        else:
            found = induce(cues, clusters, seed)
        if score or folds:
            return _scores(uses, found, label)
        return _table(uses, cues, found, summary, context, as_list(by))

    if word is None and isinstance(model, SenseModel):
        return result(_query_for(model))
    if word is not None or len(words := words_in(corpus)) < 2:
        return result(word)
    with quiet():
        tables = [result(own).insert_column(0, pl.lit(own).alias("word")) for own in words]
    return pl.concat(tables, how="vertical_relaxed")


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
    return learned(Cues.of(uses), uses.known, uses.forms(), method, seed, calibrate=True)


def _read_labelled(source: Any) -> Corpus:
    if isinstance(source, str | os.PathLike):
        return examples_in(source) or read(source)
    return read_examples(source)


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
    """The uses in one document are in one fold, for they share their sense and their context."""
    rows = uses.labelled(label)
    _, firsts, document_of = np.unique(uses.documents[rows], return_index=True, return_inverse=True)
    dealt = stratified_folds(
        uses.known.gather(rows[firsts]), folds or min(_FOLDS, firsts.size), seed=seed
    )
    parts = [tuple(rows[np.isin(document_of, side)] for side in fold) for fold in dealt]
    if rows.size < len(uses):
        parts.append((rows, np.flatnonzero(~uses.is_labelled)))
    found = []
    with progress("Learning the senses", len(parts)) as advance:
        for train, test in parts:
            known = uses.known.gather(train)
            model = learned(cues[train], known, [""], method, seed, calibrate=calibrate)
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


def _scores(uses: Uses, found: Decisions, label: str) -> pl.DataFrame:
    """Named senses can be right or wrong; numbered ones can only agree."""
    rows = uses.labelled(label)
    ours, known = found.senses.gather(rows), uses.known.gather(rows)
    if ours.dtype != pl.String:
        return groups.agreement(ours, known)
    ours, known = ours.str.to_lowercase(), known.str.to_lowercase()
    if not ours.is_in(known.implode()).any():
        log.warning("No sense is named as a known one, so only their agreement is given.")
        return groups.agreement(ours, known)
    each = [(ours == sense, known == sense) for sense in known.unique().sort()]
    values = {
        "accuracy": (ours == known).mean(),
        "macro_f1": np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in each]),
        "commonest_sense": max(b.sum() for _, b in each) / rows.size,
    }
    return pl.DataFrame({"metric": list(values), "value": list(values.values())})


def _telling(cues: Cues, labels: Positions, most: int) -> pl.Series:
    """For each sense, the words near it or next to it that mark it out."""
    cues = cues.only(np.isin(cues.kinds, [NEAR_WORDS, WORD_BEFORE, WORD_AFTER]))
    words = cues.names["cue"].str.replace(r"^~ | ~$", "")
    is_near = cues.kinds == NEAR_WORDS
    is_unfit = groups.unfit_for_names(words, cues.uses_with() * is_near)
    # "~ of" says something, as "of" does not, and "~ rates" nothing that "rates" does not.
    is_shown = np.where(is_near, ~is_unfit, is_unfit & words.str.contains(r"\p{L}").to_numpy())
    weighted = cues.weighted(cues.rarities())
    found = groups.keywords_of(weighted, labels, cues.names["cue"], ~is_shown, most)
    return pl.Series([", ".join(own) for own in found])


def _table(
    uses: Uses, cues: Cues, found: Decisions, summary: bool, context: int, by: list[str]
) -> pl.DataFrame:
    corpus, are_numbers = uses.corpus, found.senses.dtype != pl.String
    labels = groups.by_size(found.senses.rank("dense").to_numpy().astype(np.int64))
    fields = [grouping_column(corpus, name) for name in by]
    if any(field.name not in corpus.documents for field in fields):
        raise ParameterError("by takes fields of whole documents here")
    lines = lines_of(corpus, uses.hits, context).with_columns(
        probability=found.probabilities.round(5), evidence=found.evidence
    )
    lines.insert_column(0, found.senses.alias("sense"))
    if summary or are_numbers:
        telling = _telling(cues, labels, _SUMMARY_CUES if summary else _NAME_CUES)
        lines.insert_column(1, telling.gather(labels).alias("cues" if summary else "sense_name"))
    if uses.known.count():
        lines = lines.with_columns(uses.known)
    taken = {*lines.columns, "lines", "share", "example"} - {"document"}
    fields = [own.alias(f"{own.name}_group") if own.name in taken else own for own in fields]
    names = list(dict.fromkeys(own.name for own in fields))
    lines = lines.with_columns(own.gather(uses.documents) for own in fields)
    lines = lines.select(*names, pl.exclude(names))[np.lexsort((-found.probabilities, labels))]
    if not summary:
        return lines
    table = lines.group_by(*names, "sense", maintain_order=True).agg(
        lines=pl.len().cast(pl.Int64),
        cues=pl.col("cues").first(),
        example=pl.concat_str("left", "match", "right", separator=" ").first().str.strip_chars(),
    )
    total = pl.col("lines").sum().over(names) if names else pl.col("lines").sum()
    table = table.insert_column(len(names) + 2, (pl.col("lines") / total).alias("share"))
    return table.sort(names, maintain_order=True, nulls_last=True) if names else table
