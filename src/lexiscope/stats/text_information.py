"""The information in texts: how far two corpora diverge, and a text's entropy rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import as_list
from lexiscope.corpus.layer import Folding
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.errors import InputError, require_at_least
from lexiscope.formulas import information as bits
from lexiscope.lexis.contrasting import target_and_reference
from lexiscope.runtime.arrays import Floats, containing
from lexiscope.runtime.notes import log
from lexiscope.runtime.ranking import row_limit

_SHUFFLES = 20


def _by_chance(
    sides: list[Corpus], terms: list[Terms], shared: list[np.ndarray], size: int, seed: int
) -> float:
    """The mean divergence when the units of sampling are dealt to the two sides at random."""
    from scipy.sparse import coo_array, vstack

    parts = []
    for corpus, own, place in zip(sides, terms, shared, strict=True):
        ids, units = own.at(slice(None)), corpus.sampling_units()
        at = np.flatnonzero(ids != MASKED)
        cells = containing(units, at).astype(np.int32), place[ids[at]]
        parts.append(
            coo_array((np.ones(at.size, np.float32), cells), (units.size - 1, size)).tocsr()
        )
    counts, rng = vstack(parts).T.astype(float), np.random.default_rng(seed)
    is_first, found = np.arange(counts.shape[1]) < parts[0].shape[0], []
    for _ in range(_SHUFFLES):
        one, other = counts @ (dealt := rng.permutation(is_first)), counts @ ~dealt
        if one.any() and other.any():
            found.append(bits.jensen_shannon_terms(one / one.sum(), other / other.sum()).sum())
    return float(np.mean(found)) if found else 0.0


@annotating
def divergence(
    corpus: Corpus,
    reference: Corpus | None = None,
    *,
    target: str | Sequence[str] = (),
    summary: bool = False,
    top: int | None = None,
    seed: int = 0,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
) -> pl.DataFrame:
    """The Jensen-Shannon divergence of two corpora's words, term by term, the greatest first.

    Args:
        target: Conditions, as for `Corpus.where`, on the documents to set against the rest.
        summary: Give one row: the whole `js_bits`; `chance_bits`, its mean when the documents are
            dealt to the two sides at random; each side's entropy; and the Kullback-Leibler
            divergence each way, with a half added to every count so that it is finite.

    Returns:
        `term`, `count`, `reference_count`, its `bits`, their `share` of the whole and the
        `cumulative` one, and which side it is `more_in`.
    """
    require_at_least(0, seed=seed)
    sides = list(target_and_reference(corpus, reference, as_list(target)))
    terms = [
        Terms.of(own, layer=layer, case_sensitive=case_sensitive, punctuation=punctuation)
        for own in sides
    ]
    place, vocabulary = Folding.of(pl.concat([own.vocabulary for own in terms]))
    shared = np.split(place, [terms[0].size])
    counts: Any = np.array(
        [
            np.bincount(ids, own.counts(), vocabulary.len())
            for ids, own in zip(shared, terms, strict=True)
        ]
    )
    for name, own in zip(("target", "reference"), counts, strict=True):
        if not own.any():
            raise InputError(f"the {name} has no words")
    counts, kept = counts[:, counts.any(axis=0)], counts.any(axis=0)
    (p, q), total = _shares(counts), bits.jensen_shannon_terms(*_shares(counts)).sum()
    if summary:
        a, b = _shares(counts + 0.5)
        row = {"js_bits": total, "chance_bits": _by_chance(sides, terms, shared, kept.size, seed)}
        row |= {"entropy_bits": bits.entropy(p), "reference_entropy_bits": bits.entropy(q)}
        row["kl_bits"] = bits.relative_terms(a, b).sum()
        row["kl_reversed_bits"] = bits.relative_terms(b, a).sum()
        return pl.DataFrame(row)
    log.info(
        "The divergence is %.4g bits, of at most 1; --summary tells how much of that is chance.",
        total,
    )
    table = pl.DataFrame(
        {
            "term": vocabulary.filter(kept),
            "count": counts[0].astype(np.int64),
            "reference_count": counts[1].astype(np.int64),
            "bits": bits.jensen_shannon_terms(p, q),
            "more_in": pl.Series(["reference", "", "target"]).gather(
                np.sign(p - q).astype(int) + 1
            ),
        }
    )
    share = pl.col("bits") / (total or 1)
    table = table.sort("bits", descending=True, maintain_order=True).select(
        pl.exclude("more_in"), share=share, cumulative=share.cum_sum(), more_in="more_in"
    )
    return table.head(row_limit(top, table.height, "terms"))


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=1, keepdims=True)


@annotating
def entropy(
    corpus: Corpus,
    *,
    test: Corpus | None = None,
    unit: str = "characters",
    order: int = 6,
    layer: str = "word",
    fold_case: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """An upper bound on a text's entropy rate: the cross-entropy of held-out text under a
    Kneser-Ney model of each order.

    Args:
        test: By default a tenth of the corpus is held out.
        unit: `characters` or `words`. A sentence's end counts as one, and those that training lacks
            are left out.

    Returns:
        `order`, `bits` for each unit with its 95% interval from `low` to `high`, `perplexity`, and
        the `unknown_rate`.
    """
    from lexiscope.lm.comparison import compare
    from lexiscope.lm.smoothing import DEFAULT_SMOOTHING
    from lexiscope.lm.training import check_order

    check_order(order)
    how: dict[str, Any] = {
        "unit": unit if layer == "word" else "words",
        "layer": layer,
        "fold_case": fold_case,
        "seed": seed,
    }
    table = compare(
        corpus, test=test, smoothing=DEFAULT_SMOOTHING, order=range(1, order + 1), **how
    ).sort("order")
    known = pl.col("perplexity_known")
    return table.select(
        "order",
        known.log(2).alias("bits"),
        pl.col("low", "high").log(2),
        known.alias("perplexity"),
        "unknown_rate",
    )
