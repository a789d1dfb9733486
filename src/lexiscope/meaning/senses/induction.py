"""Senses without labelled lines: grown from a few collocates, or found by clustering."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lexiscope.errors import InputError, ParameterError, require_within
from lexiscope.learn.classifiers import softmax
from lexiscope.learn.rows import unit_rows
from lexiscope.meaning import groups
from lexiscope.meaning.reduction import truncated_svd
from lexiscope.meaning.senses.cues import KINDS, NEAR_STEMS, NEAR_WORDS, Cues
from lexiscope.meaning.senses.model import Decisions, evidence, learned
from lexiscope.meaning.senses.uses import Uses
from lexiscope.query.searching import search
from lexiscope.runtime.arrays import Floats, Positions
from lexiscope.runtime.notes import counted, listed, log, progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Seeds = str | Iterable[str] | Mapping[str, str | Iterable[str]]

FEWEST_USES, MOST_SENSES, SEED_REACH = 10, 100, 10
_DIMENSIONS, _USUAL_SENSES = 15, 6
_ROUNDS, _EVIDENCE, _SMOOTHING = 15, 1.5, 0.08
_TEMPERATURE = 6
"""Naive Bayes counts cues that go together as if each were news, and so is far too sure. Dividing
its scores by this made it about as sure as it was right, with seeds on Senseval's tuning half."""
_SHARES_TAKEN = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8)


def _shared(cues: Cues) -> tuple[Cues, "csr_array"]:
    """The cues that two uses or more have, less the endings, which group uses by their grammar."""
    is_ending = np.array([kind.spelling == "ending" for kind in KINDS])[cues.kinds]
    is_kept = (cues.uses_with() > 1) & ~is_ending
    return cues.only(is_kept), cues.weighted(cues.rarities())[:, is_kept]


def _refined(weighted: "csr_array", start: Floats, fixed: Positions) -> tuple[Floats, Floats]:
    """Expectation maximisation of a naive Bayes mixture, from a row of shares for each use; those
    of the rows `fixed` stay. Gives the new shares, and each cue's contrast for each sense.

    A use is judged by the counts of the others alone. With its own in, its rare cues would hold it
    where it started.
    """
    weighted = weighted * np.float32(_EVIDENCE)
    shares, sizes = start.astype(np.float32), np.diff(weighted.indptr)
    filled, scores = np.flatnonzero(sizes), np.zeros(start.shape)
    columns, values = weighted.indices.astype(np.intp), weighted.data
    with progress("Sorting the lines", _ROUNDS) as advance:
        for _ in range(_ROUNDS):
            counts = (weighted.T @ shares + np.float32(_SMOOTHING)).T.copy()
            for sense, own in enumerate(counts):
                others = own.take(columns) - values * np.repeat(shares[:, sense], sizes)
                logs = np.log(np.maximum(others, _SMOOTHING) / own.sum()) * values
                scores[filled, sense] = np.add.reduceat(logs, weighted.indptr[filled])
            odds = scores + np.log(shares.mean(axis=0) + 1e-9)
            shares = softmax(odds).astype(np.float32)
            shares[fixed] = start[fixed]
            advance(1)
    logs = np.log(counts / counts.sum(axis=1, keepdims=True)).T
    chances = softmax(odds / _TEMPERATURE)
    chances[fixed] = start[fixed]
    return chances, logs - logs.mean(axis=1, keepdims=True)


def induce(cues: Cues, clusters: int | None, seed: int) -> Decisions:
    """Senses numbered from 1 by falling size. k-means on the words around each use, in a few latent
    dimensions, gives a first grouping, which all the cues then refine."""
    size = cues.strengths.shape[0]
    if size < FEWEST_USES:
        raise InputError(
            f"the word is too rare: it has {counted(size, 'line')}, and senses need "
            f"{FEWEST_USES} or more; give more text"
        )
    require_within(2, MOST_SENSES, clusters=clusters)
    cues, weighted = _shared(cues)
    of_kind = np.zeros(len(KINDS), np.float32)
    of_kind[[NEAR_WORDS, NEAR_STEMS]] = 0.5, 1
    around = (weighted * of_kind[cues.kinds]).tocsr()[:, of_kind[cues.kinds] > 0]
    if not around.nnz:
        raise InputError("the word's lines have no words in common, so they cannot be grouped")
    vectors = truncated_svd(unit_rows(around), max(_DIMENSIONS, 2 * (clusters or 0)), seed).places()
    most = min(_USUAL_SENSES, size // 5)
    first = groups.find_clusters(vectors, clusters, "k-means", seed, noun="line", most=most)
    start = np.eye(first.max() + 1)[first]
    shares, contrasts = _refined(weighted, start, first[:0])
    if np.unique(shares.argmax(axis=1)).size < start.shape[1]:
        # With few lines a sense can drain away, so each keeps its most central lines.
        closeness = groups.closeness(vectors, first)
        middles = np.array([np.median(closeness[first == k]) for k in range(start.shape[1])])
        shares, contrasts = _refined(weighted, start, np.flatnonzero(closeness >= middles[first]))
    chosen = shares.argmax(axis=1)
    reasons = evidence(weighted, contrasts, chosen, cues)
    return Decisions(pl.Series(groups.by_size(chosen) + 1), shares.max(axis=1), reasons)


def seeds_of(given: Seeds) -> dict[str, list[str]]:
    """Each sense's collocates. One without a name is called after its first.

    >>> seeds_of(["money=loan, rate*", "river; hill"])
    {'money': ['loan', 'rate*'], 'river': ['river'], 'hill': ['hill']}
    """
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = ";".join([given] if isinstance(given, str) else given).split(";")
        pairs = [text.rpartition("=")[::2] for text in texts if text.strip()]
    seeds: dict[str, list[str]] = {}
    for name, own in pairs:
        words = list(filter(None, map(str.strip, own.split(",") if isinstance(own, str) else own)))
        if not words:
            raise ParameterError(f"the sense {name!r} has no seeds; write NAME=WORD,WORD")
        seeds.setdefault(str(name).strip() or words[0], []).extend(words)
    if not 2 <= len(seeds) <= MOST_SENSES:
        raise ParameterError(
            "give seeds for each of two senses or more, as in --seeds money=loan,cash "
            "--seeds river=water,boat"
        )
    return seeds


def _seeded(uses: Uses, seeds: dict[str, list[str]]) -> tuple[Positions, pl.Series]:
    """The sense of each use that has the seeds of just one near it, or else -1; and such a seed."""
    near = uses.widened(SEED_REACH)
    has, idle = np.zeros((len(uses), len(seeds)), np.bool_), []
    reasons = pl.repeat(None, len(uses), dtype=pl.String, eager=True)
    for sense, words in enumerate(seeds.values()):
        for word in words:
            found = near.around(search(uses.corpus, word))
            has[:, sense] |= found
            reasons.scatter(np.flatnonzero(found), word)
            idle += [word] * (not found.any())
    has &= has.sum(axis=1, keepdims=True) == 1
    for name, count in zip(seeds, has.sum(axis=0), strict=True):
        if not count:
            raise InputError(
                f"no line has a seed of {name!r} within {SEED_REACH} tokens of the word, and none "
                "of another sense; `collocations --node` shows what stands near it"
            )
    if idle:
        log.warning("Never near the word: %s.", listed(idle))
    starts = (f"{n:,} as {name}" for name, n in zip(seeds, has.sum(axis=0), strict=True))
    log.info("Of %s, the seeds label %s.", counted(len(uses), "line"), ", ".join(starts))
    given = np.where(has.any(axis=1), has.argmax(axis=1), -1)
    return given, reasons.scatter(np.flatnonzero(given < 0), None)


def bootstrap(
    uses: Uses, cues: Cues, seeds: dict[str, list[str]], method: str | None, seed: int
) -> Decisions:
    """From the lines that have a seed to all the rest.

    By default and for naive Bayes, that is expectation maximisation (Nigam et al. 2000). Any other
    classifier learns again and again from a growing share of the lines, those that it is surest
    of, as in Yarowsky (1995), "Unsupervised word sense disambiguation rivaling supervised methods".
    """
    names, (given, sown) = pl.Series(list(seeds)), _seeded(uses, seeds)
    fixed = np.flatnonzero(given >= 0)
    if method is None or method == "naive-bayes":
        cues, weighted = _shared(cues)
        start = np.eye(names.len() + 1)[given][:, :-1]
        shares, contrasts = _refined(weighted, start, fixed)
        chosen = shares.argmax(axis=1)
        reasons = sown.fill_null(evidence(weighted, contrasts, chosen, cues))
        return Decisions(names.gather(chosen), shares.max(axis=1), reasons)
    rows, senses = fixed, names.gather(given[fixed])
    for share in (*_SHARES_TAKEN, 1):
        model = learned(cues[rows], senses, [""], method, seed)
        found = model.decide(cues)
        found.senses.scatter(fixed, names.gather(given[fixed]))
        found.probabilities[fixed] = 1
        lines = pl.DataFrame({"sense": found.senses, "sure": found.probabilities})
        place = pl.col("sure").rank("ordinal", descending=True) / pl.len()
        is_taken = lines.select(place.over("sense") <= share).to_series().to_numpy()
        rows = np.flatnonzero(is_taken | (given >= 0))
        senses = found.senses.gather(rows)
    return found._replace(evidence=sown.fill_null(found.evidence))
