"""Dealing documents into train, dev and test, and which documents must stay together for that."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.duplicates import Copies, with_sources
from lexiscope.corpus.fields import field_named, unified
from lexiscope.corpus.keeping import kept
from lexiscope.corpus.shingles import Wording, first_with
from lexiscope.corpus.views import view
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.runtime.arrays import Counts, Positions
from lexiscope.runtime.notes import counted, log


def cut_files(corpus: Corpus) -> pl.Series:
    """For each document, the file that `--split` cut it from, or for a row of a table the
    `document` that it shares with others; null if it was not so made."""
    table = corpus.documents
    if "document_field" in table and not table["document_field"].dtype.is_nested():
        return table["document_field"].cast(pl.String)
    if not {"file", "heading"} <= {*table.columns}:
        return pl.repeat(None, table.height, dtype=pl.String, eager=True)
    is_part = pl.col("document").str.contains(r"#\d+( \(\d+\))*$")
    whole = pl.col("document").str.replace(r"#\d+(( \(\d+\))*)$", "${1}")
    return table.select(file=pl.when(is_part).then(whole)).to_series()


def copies_of(corpus: Corpus, classes: Positions) -> Copies:
    """Kept, as a classifier needs them for its folds and again for its fingerprints."""
    partition = first_with(pl.Series(classes)).tobytes()  # however the classes are numbered
    return kept(corpus, lambda: Copies.among(Wording.of(corpus), classes), "copies", partition)


def copies_among(corpus: Corpus, classes: Positions) -> Positions:
    """For each document, a number that it shares with its near-duplicates."""
    found = copies_of(corpus, classes)
    groups = found.groups
    if formulaic := int(found.is_formulaic.sum()):
        log.info("Took %s that follow a pattern to be distinct.", counted(formulaic, "text"))
    if copies := int(groups.size - 1 - groups.max(initial=-1)):
        log.info("Found %s, and kept each with its original.", counted(copies, "near-duplicate"))
    return groups


def split(corpus: Corpus, shares: Sequence[float], by: Sequence[str], seed: int) -> list[Corpus]:
    """The documents dealt at random into parts of these shares."""
    require_at_least(0, seed=seed)
    weights = np.array(shares, dtype=np.float64)
    if weights.size < 2 or not (np.isfinite(weights) & (weights > 0)).all():
        raise ParameterError("give two shares or more, each above 0, such as 8,1,1")
    if corpus.n_documents < weights.size:
        raise InputError(
            f"a split is by document, and {corpus.n_documents} are too few for {weights.size} "
            "parts; cut the texts into more with --split"
        )
    fields = [field_named(corpus, name) for name in by]
    if not set(fields) <= set(corpus.documents.columns):
        raise ParameterError("a split is by document, so it cannot be balanced by speaker")
    weights /= weights.sum()
    values = pl.DataFrame([unified(corpus.documents[field]) for field in fields])
    classes = first_with(values.to_struct()) if fields else np.zeros(corpus.n_documents, np.int64)
    groups = with_sources(
        copies_among(corpus, classes), _files_kept_whole(corpus, classes, weights)
    )
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    if firsts.size < weights.size:
        raise InputError(
            f"near-duplicates stay in one part, and that leaves {counted(firsts.size, 'group')} "
            f"of documents for {weights.size} parts; give more texts that differ"
        )
    order = np.random.default_rng(seed).permutation(firsts.size)
    if fields:
        keys = values[firsts[order]].select(pl.arg_sort_by(fields, maintain_order=True)).to_series()
        order = order[keys.to_numpy()]
    # Groups of like size are dealt together, so that the parts get their shares of documents too.
    part_of, dealt = np.empty(firsts.size, np.int64), np.zeros(weights.size, np.int64)
    bands = np.log2(sizes[order]).astype(np.int64)
    for band in np.unique(bands)[::-1]:
        members = order[bands == band]
        due = weights * (dealt.sum() + sizes[members].sum()) - dealt
        least = _still_owed(dealt, weights, int((bands < band).sum()))
        part_of[members] = _interleaved(_apportioned(members.size, due.clip(0), least))
        np.add.at(dealt, part_of[members], sizes[members])
    return [view(corpus, np.flatnonzero(part_of[groups] == k)) for k in range(weights.size)]


def _files_kept_whole(corpus: Corpus, classes: Positions, weights: np.ndarray) -> pl.Series:
    """The files that `--split` cut, if there are enough of them, in each class,
    for the smallest part to be due half of one."""
    files = cut_files(corpus)
    if not files.is_duplicated().any() or not files.count():
        return files
    table = pl.DataFrame(
        {"source": files.fill_null(corpus.documents["document"]), "class": classes}
    )
    fewest = table.select(pl.n_unique("source").over("class").min()).item()
    if fewest >= max(weights.size, 0.5 / weights.min() - 1e-9):
        log.info("The parts of each file stay together.")
        return files
    log.warning(
        "The files are too few to keep each whole, so their parts are dealt singly: a test on "
        "them tells about more of these files, and not about other texts."
    )
    return files.clear(files.len())


def _still_owed(dealt: Counts, weights: np.ndarray, later: int) -> Counts:
    """1 for each empty part that the groups yet to come are too few to fill; largest first."""
    empty = [k for k in np.argsort(-weights, kind="stable") if not dealt[k]]
    return np.isin(np.arange(dealt.size), empty[: max(len(empty) - later, 0)]).astype(np.int64)


def _apportioned(total: int, weights: np.ndarray, least: Counts) -> Counts:
    exact = weights / weights.sum() * total
    sizes = np.maximum(exact.round().astype(np.int64), least)
    while surplus := int(sizes.sum()) - total:
        excess = np.where(sizes > least, sizes - exact, -np.inf) if surplus > 0 else exact - sizes
        sizes[excess.argmax()] -= np.sign(surplus)
    return sizes


def _interleaved(sizes: Counts) -> Positions:
    """A part for each place in a row, such that each part's places are evenly spread."""
    places = np.concatenate([(np.arange(size) + 0.5) / max(size, 1) for size in sizes])
    return np.repeat(np.arange(sizes.size), sizes)[np.argsort(places, kind="stable")]
