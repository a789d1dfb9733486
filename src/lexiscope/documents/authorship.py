"""Who wrote a text, judging by its frequent words."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.terms import Terms
from lexiscope.corpus.views import view
from lexiscope.counts.matrix import count_matrix, with_columns_of
from lexiscope.documents.candidates import PRONOUNS, Case
from lexiscope.documents.labels import families_of, labels_of, usable
from lexiscope.documents.styles import METHODS, distances_between
from lexiscope.errors import (
    InputError,
    ParameterError,
    require_at_least,
    require_choice,
    require_within,
)
from lexiscope.formats.word_lists import StopWords, stop_words
from lexiscope.learn.dendrograms import dendrogram_table
from lexiscope.learn.scores import Score, score_table
from lexiscope.lexis.overview import originals_of
from lexiscope.runtime.arrays import Positions, containing
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.ranking import row_limit

SHOWN = ("documents", "accuracy", "distances", "words", "rolling", "tree")

_ONE_BY_ONE, _ONE_BY_ONE_IN_PASSING = 300, 100
_MOST_STRANGERS, _MOST_LEAVES, _MOST_WINDOWS = 8, 2000, 2000
_SHORT = 500
_STEPS_IN_WINDOW = 5


@annotating
def attribute(
    corpus: Corpus,
    *,
    label: str,
    unknown: str | None = None,
    show: str = "documents",
    group: str | None = None,
    document: str | None = None,
    method: str = "adjusted",
    closed: bool = False,
    words: int = 3000,
    culling: float | None = None,
    window: int | None = None,
    n: int = 1,
    keep_pronouns: bool = False,
    stopwords: StopWords = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    top: int | None = None,
) -> pl.DataFrame:
    """Attribute documents to the nearest of the known authors, or to none of them.

    Args:
        label: The field that names the authors.
        unknown: Its value for the documents in question; those with no value are in question too.
            If none is, each document is left out in turn and attributed by the rest.
        show: The table to give, as below.
        group: A field, such as the title, whose documents are left out together, as near-duplicates
            are. By default the parts of a file are, if it was read with `split`.
        document: The one for `words` and `rolling`; `*` stands for any letters.
        method: `adjusted`, `cosine`, `burrows` or `cross-entropy`.
        closed: The author is surely one of the known, so never answer `none`.
        words: How many of the most frequent words to use, at most.
        culling: The share of the known documents that must have a word. By default 0.3, or less
            if that leaves under 150 words.
        window: Words in each stretch, for `rolling`; by default 5,000 or a quarter of the text.
        keep_pronouns: Count English personal pronouns too.
        n, stopwords, layer, case_sensitive, punctuation: As for `frequencies`.

    Returns:
        For `documents`: `document`, `predicted`, its `likeness` to the `nearest` author, which is
        1 for a typical known document and gives `none` below what is `needed`, that author's
        `distance`, the `runner_up`, and the `margin` between them. For `accuracy`: `metric`,
        `value`, `items`. For `distances`: a column for each author. For `words`: each `term`, the
        author it `favours`, its part of the margin as `weight`, and rates per million. For
        `rolling`: each window's `start` and `stop` in words, and a column for each author. For
        `tree`: the branches of Ward's dendrogram.
    """
    require_choice("table", show, SHOWN)
    require_choice("method", method, METHODS)
    require_at_least(2, words=words)
    require_at_least(1, n=n)
    require_at_least(10, window=window)
    require_within(0, 1, culling=culling)
    if document is not None and show not in ("words", "rolling"):
        raise ParameterError("document goes with --show words or --show rolling")
    labels = labels_of(corpus, label, unknown)
    known = usable(corpus, _without_copies(corpus, labels), label, "authors")
    terms = Terms.of(
        corpus,
        layer=layer,
        case_sensitive=case_sensitive,
        punctuation=punctuation,
        stopwords=stop_words(stopwords) + ([] if keep_pronouns or n > 1 else PRONOUNS.split()),
    )
    case = Case.of(
        terms, n, labels, known, families_of(corpus, labels, group), method, words, culling
    )
    asked = labels.is_null().arg_true().to_numpy().astype(np.int64)
    if show == "tree":
        return _tree(corpus, case, labels)
    if show == "accuracy":
        table = score_table(_accuracy(case, closed))
    elif show == "documents":
        table = _verdicts(corpus, case, asked, closed)
    elif show == "distances":
        table = _distances(corpus, case, asked if asked.size else case.known)
    else:
        chosen = _one_document(corpus, document, asked, show)
        is_kin = case.families == case.families[chosen]
        same = np.flatnonzero(is_kin) if labels[chosen] else np.array([chosen])
        case = case.without(same)
        part = view(corpus, np.array([chosen]))
        own = replace(terms, corpus=part, layer=part.layer(layer))
        table = _words(case, chosen) if show == "words" else _rolling(case, own, n, window)
    return table.head(row_limit(top, table.height, "rows"))


def _without_copies(corpus: Corpus, labels: pl.Series) -> pl.Series:
    """A known text counts once, or its copy would give it away when it is left out. One that is
    under two authors counts for neither."""
    names = corpus.documents["document"]
    table = pl.DataFrame({"text": originals_of(corpus).fill_null(names), "label": labels})
    is_known = pl.col("label").is_not_null()
    is_contested = pl.col("label").drop_nulls().n_unique().over("text") > 1
    is_copy = ~pl.struct("text", "label").is_first_distinct() & ~is_contested
    for rule, reason in (
        (is_copy, "with the same words as an earlier one"),
        (is_contested, "whose words are also under another author"),
    ):
        if (rows := table.select(is_known & rule).to_series().arg_true()).len():
            log.warning(
                "Left out %s %s: %s.",
                *(counted(rows.len(), "known document"), reason, listed(names[rows].to_list())),
            )
    return table.select(pl.when(~is_copy & ~is_contested).then("label")).to_series()


def _left_out(case: Case) -> pl.DataFrame:
    folds = case.folds(_ONE_BY_ONE)
    if len(folds) < case.n_families:
        log.info("Over %s documents are left out in 20 folds, not one by one.", _ONE_BY_ONE)
    if (held_out := case.held_out(folds)) is None:
        raise InputError(
            "no document can be left out, as only one author would remain; give more texts, or "
            "name those in question with --unknown"
        )
    return held_out


def _verdicts(corpus: Corpus, case: Case, asked: Positions, closed: bool) -> pl.DataFrame:
    names, sizes = corpus.documents["document"], corpus.document_words
    if asked.size:
        held_out = case.held_out(case.folds(_ONE_BY_ONE_IN_PASSING))
        table = case.measured(asked[sizes[asked] > 0])
    else:
        table = held_out = _left_out(case)
    rows = asked if asked.size else case.known
    if (short := rows[sizes[rows] < _SHORT]).size:
        log.warning(
            "Style says little in under %s words, as in %s.",
            *(_SHORT, listed(names.gather(short).to_list())),
        )
    judged = case.judged(table, held_out, closed=closed)
    if judged["needed"].has_nulls() and not closed:
        log.warning(
            "The answer cannot be 'none' here: that takes authors with several documents each, "
            "which resemble one another."
        )
    if held_out is not None and (tried := held_out.drop_nulls("own_pull")).height:
        right = tried.filter(nearest=pl.col("actual")).height
        log.info(
            "Of %s left out in turn, %s came nearest to their own author.",
            *(counted(tried.height, "known document"), f"{right:,}"),
        )
    listing = pl.DataFrame({"row": rows, "document": names.gather(rows), "words": sizes[rows]})
    table = listing.join(judged, on="row", how="left", maintain_order="left")
    return table.select(
        *("document", "predicted", *["actual"] * (not asked.size), "likeness", "needed"),
        *("nearest", "distance", "runner_up", "margin", "words"),
    )


def _accuracy(case: Case, closed: bool) -> Iterable[Score]:
    held_out = _left_out(case)
    table = case.judged(held_out, held_out, closed=closed)
    tried = table.drop_nulls("own_pull")
    is_stranger = table["own_pull"].is_null()
    outcomes = {
        "accuracy": (table["predicted"] == table["actual"]) | (is_stranger & table["is_far"]),
        "nearest_accuracy": tried["nearest"] == tried["actual"],
    }
    if table["needed"].count():
        outcomes["wrongly_none"] = tried["is_far"]
        outcomes["strangers_none"] = _strangers_refused(case)
    for (author,), own in tried.sort("actual").group_by("actual", maintain_order=True):
        outcomes[f"accuracy_{author}"] = own["predicted"] == own["actual"]
    return [(name, own.mean(), own.len()) for name, own in outcomes.items() if own.len()]


def _strangers_refused(case: Case) -> pl.Series:
    """For the documents of a few authors, whether each gets `none` when its author is unknown."""
    refused = [pl.Series(dtype=pl.Boolean)]
    for author in range(0, case.authors.len(), -(-case.authors.len() // _MOST_STRANGERS)):
        own = np.flatnonzero(case.author_of == author)
        if (rest := case.without(own)).has_rivals:
            held_out = rest.held_out(rest.folds(_ONE_BY_ONE_IN_PASSING // 2))
            refused.append(rest.judged(rest.measured(own), held_out, closed=False)["is_far"])
    return pl.concat(refused)


def _by_author(first: pl.DataFrame, case: Case, values: np.ndarray, who: Positions) -> pl.DataFrame:
    """A table with a column added for each author."""
    names = (name + " (author)" * (name in first) for name in case.authors.gather(who))
    return first.with_columns(map(pl.Series, names, values.T, strict=True))


def _distances(corpus: Corpus, case: Case, rows: Positions) -> pl.DataFrame:
    rows = rows[corpus.document_words[rows] > 0]
    distances = np.full((corpus.n_documents, case.authors.len()), np.nan)
    for group in case.folds(_ONE_BY_ONE) if (case.author_of[rows] >= 0).any() else [rows]:
        if (rest := case.without(group)).has_rivals:
            styles = rest.styles()
            found = styles.distances(case.rates[group], case.method)
            distances[np.ix_(group, styles.authors)] = found
    names = corpus.documents.select("document")[rows]
    return _by_author(names, case, distances[rows], np.arange(case.authors.len())).fill_nan(None)


def _one_document(corpus: Corpus, name: str | None, asked: Positions, show: str) -> int:
    names = corpus.documents["document"]
    if name is not None:
        named = corpus.where(document=name).documents["document"]
        asked = names.is_in(named.implode()).arg_true().to_numpy()
    if asked.size != 1:
        choices = listed((names.gather(asked) if asked.size else names).to_list())
        raise ParameterError(f"--show {show} is for one document; give --document one of {choices}")
    if not corpus.document_words[asked[0]]:
        raise InputError(f"{names[int(asked[0])]} has no words")
    return int(asked[0])


def _words(case: Case, document: int) -> pl.DataFrame:
    styles, rates = case.styles(), case.rates[document]
    pair = np.argsort(styles.distances(rates[None], case.method)[0], kind="stable")[:2]
    weights = styles.evidence(rates, case.method, *pair)
    table = pl.DataFrame(
        {
            "term": case.terms.gather(styles.columns),
            "favours": case.authors.gather(styles.authors[pair[(weights < 0) * 1]]),
            "weight": weights,
            "per_million": 1e6 * rates[styles.columns].astype(np.float64),
        }
    )
    table = _by_author(table, case, 1e6 * styles.profiles[pair].T, styles.authors[pair])
    return table.sort(pl.col("weight").abs(), descending=True, maintain_order=True)


def _rolling(case: Case, terms: Terms, n: int, window: int | None) -> pl.DataFrame:
    """Eder (2016), "Rolling stylometry". Windows overlap by four fifths."""
    word = terms.corpus.layers["word"]
    places = np.flatnonzero(word.is_word.take(word.ids))
    window = window or min(5000, max(places.size // 4, 10))
    if window > places.size:
        raise InputError(f"the document has only {places.size:,} words; lower --window")
    step = max(window // _STEPS_IN_WINDOW, -(-places.size // _MOST_WINDOWS))
    starts = np.unique(np.append(np.arange(0, places.size - window, step), places.size - window))
    edges = np.unique(np.concatenate([starts, starts + window]))
    offsets = np.concatenate([[0], places[edges[1:-1]], [terms.corpus.n_tokens]])
    counts, grams = count_matrix(terms, n, offsets)
    so_far = np.zeros((edges.size, case.terms.len()), dtype=np.int32)
    np.cumsum(with_columns_of(case.terms, counts, terms.spell(grams)).toarray(), 0, out=so_far[1:])
    inside = so_far[containing(edges, starts + window)] - so_far[containing(edges, starts)]
    styles = case.styles()
    distances = styles.distances(inside / window, case.method)
    nearest = case.authors.gather(styles.authors[distances.argmin(axis=1)])
    table = pl.DataFrame({"start": starts, "stop": starts + window, "nearest": nearest})
    return _by_author(table, case, distances, styles.authors)


def _tree(corpus: Corpus, case: Case, labels: pl.Series) -> pl.DataFrame:
    """A row for each `node`: first the documents from the top down, then each merger."""
    from scipy.cluster.hierarchy import linkage

    rows = np.flatnonzero(corpus.document_words)
    if rows.size > _MOST_LEAVES:
        raise InputError(f"a tree holds up to {_MOST_LEAVES:,} documents; choose some with --where")
    between = distances_between(case.rates[rows], case.method, case.words, case.culling)
    leaves = pl.DataFrame({"document": corpus.documents["document"], "label": labels})
    return dendrogram_table(linkage(between, "ward"), leaves[rows])
