"""What a model keeps of its training texts, so that it is not scored on them unawares."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.duplicates import AMPLE_SHARED, LEAST_SHARED, Copies, one_word_keys
from lexiscope.corpus.shingles import Wording
from lexiscope.runtime.arrays import Keys, Mask, run_offsets
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.store import Part, Store
from lexiscope.runtime.threads import run_all

USUAL_REPEATS = 0.05
"""Formulas such as "Thank you" recur in any language, and the published test sets keep them. Up to
this share of a test's words, sentences that training had are therefore scored with the rest."""

_SKETCH, _LONGEST_EDITED = 16, 9
_HALF = np.uint64(32)
_SCHEMA = {"text": pl.UInt32, "hash": pl.UInt32}


@dataclass(frozen=True, eq=False)
class Fingerprints:
    whole: Keys
    """The hash of each text; with sketches, also those of short texts less any one word."""
    sketches: pl.DataFrame | None = None
    """The 16 least hashes of each `text`'s shingles that are not common: a fair sample of them, as
    in Broder (1997)."""
    width: int = 0

    @classmethod
    def exact(cls, wording: Wording) -> "Fingerprints":
        """These know a text again only if it has the same words."""
        return cls(_distinct(wording.whole()))

    @classmethod
    def of(cls, wording: Wording, copies: Copies | None = None) -> "Fingerprints":
        """These know near-duplicates too, but not other texts that fill in the same form."""
        copies, whole = copies or Copies.among(wording), wording.whole()
        texts, width = wording[copies.distinct[~copies.is_formulaic]], copies.width
        common = pl.Series(copies.common >> _HALF)
        is_rare = ~pl.col("hash").is_in(common.cast(pl.UInt32).implode())
        is_least = pl.col("text").ne_missing(pl.col("text").shift(_SKETCH))

        def sketched(block: np.ndarray) -> pl.DataFrame:
            return _shingle_table(texts, block, width).filter(is_rare).filter(is_least)

        sketches = pl.concat(run_all(sketched, texts.blocks(), "Finding copies"))
        edited = one_word_keys(texts[np.flatnonzero(texts.lengths <= _LONGEST_EDITED)])[0]
        return cls(_distinct(np.concatenate([whole, edited])), sketches, width)

    def seen(self, wording: Wording) -> Mask:
        """Which of some texts the model was trained on."""
        known = pl.Series(self.whole).implode()
        is_seen = pl.Series(wording.whole()).is_in(known).to_numpy() & (wording.lengths > 0)
        if self.sketches is not None:
            keys, texts = one_word_keys(wording)
            is_seen[texts[pl.Series(keys).is_in(known).to_numpy()]] = True
            is_seen[self._overlapping(self.sketches, wording)] = True
        return is_seen

    def _overlapping(self, sketches: pl.DataFrame, wording: Wording) -> np.ndarray:
        """The texts that have half of a training text's sample, or half of whose own sample, up
        to the same hash, is in it."""
        parts = [_shingle_table(wording, block, self.width) for block in wording.blocks()]
        shingles = pl.concat(parts).rename({"text": "tested"})
        limits = sketches.group_by("text").agg(size=pl.len(), limit=pl.max("hash"))
        pairs = shingles.join(sketches, on="hash").group_by("tested", "text").agg(hits=pl.len())
        pairs = pairs.filter(pl.col("hits") >= LEAST_SHARED).join(limits, on="text")
        tested, hits, size, limit = (
            pairs[name].to_numpy().astype(np.uint64) for name in ("tested", "hits", "size", "limit")
        )
        order = (
            shingles["tested"].to_numpy().astype(np.uint64) << _HALF | shingles["hash"].to_numpy()
        )
        first = order.searchsorted(tested << _HALF)
        sample = order.searchsorted(tested << _HALF | limit, side="right") - first
        # As among near-duplicates, the longer the containing text, the more it must share.
        needed = np.log2(wording.lengths[tested]).clip(LEAST_SHARED, AMPLE_SHARED)
        contains = (2 * hits >= size) & (hits >= needed)
        return tested[contains | ((2 * hits >= sample) & (hits >= np.log2(size)))]

    def parts(self) -> dict[str, Part]:
        """For `store.save`."""
        parts: dict[str, Part] = {"fingerprints": self.whole}
        if self.sketches is not None:
            parts |= {"sketches": self.sketches, "shingle_width": np.array([self.width])}
        return parts

    @classmethod
    def from_store(cls, stored: Store) -> "Fingerprints | None":
        """A model need not have any."""
        if "fingerprints" not in stored:
            return None
        whole, sketches, width = stored.array("fingerprints"), None, [0]
        if "sketches" in stored:
            sketches, width = stored.table("sketches"), stored.array("shingle_width").tolist()
        is_sound = sketches is None or (sketches.schema == _SCHEMA and width[0] in range(1, 100))
        if (whole.dtype.name, whole.ndim) != ("uint64", 1) or not is_sound:
            raise stored.damaged("its fingerprints cannot be understood")
        return cls(whole, sketches, width[0])


def parts_of(fingerprints: Fingerprints | None) -> dict[str, Part]:
    return {} if fingerprints is None else fingerprints.parts()


def unseen_in(
    fingerprints: Fingerprints | None, wording: Wording, noun: str, tolerated: float = 0
) -> Mask:
    """The texts of a test that training did not have. Where it had them all, the model's fit to
    its training texts is plainly what is asked for, and none is set apart."""
    everything, lengths = np.ones(len(wording), np.bool_), wording.lengths
    if fingerprints is None:
        return everything
    is_seen = fingerprints.seen(wording)
    if lengths[is_seen].sum() <= tolerated * lengths.sum():
        return everything
    if is_seen[lengths > 0].all():
        log.warning(
            "The model was trained on every %s here, so this is its fit to its training data, and "
            "no test. `split` sets texts aside for one.",
            noun,
        )
        return everything
    return ~is_seen


def fair_to_score(
    fingerprints: Fingerprints | None, wording: Wording, noun: str, tolerated: float = 0
) -> Mask:
    """`unseen_in`, for a score that leaves the others out."""
    is_unseen = unseen_in(fingerprints, wording, noun, tolerated)
    if not is_unseen.all():
        log.warning(
            "Not scored: %s of %s, as the model was trained on them or on near copies.",
            *(f"{np.count_nonzero(~is_unseen):,}", counted(is_unseen.size, noun)),
        )
    return is_unseen


def tell_of_unseen(is_unseen: Mask, noun: str, scores: dict[str, float]) -> None:
    """For scores that a standard scorer defines, and that are therefore given both ways."""
    log.warning(
        "The training data has %s of these %s, which flatters the scores. For new text, go by %s.",
        *(f"{np.count_nonzero(~is_unseen):,}", counted(is_unseen.size, noun)),
        listed([f"{name} ({value:.3g})" for name, value in scores.items()], 8),
    )


def _distinct(keys: Keys) -> Keys:
    keys = np.sort(keys)
    return keys[run_offsets(keys)[:-1]]


def _shingle_table(wording: Wording, texts: np.ndarray, width: int) -> pl.DataFrame:
    """Each `text` with the upper half of each distinct `hash` of its shingles, in order."""
    part = wording[texts]
    owners = np.repeat(texts.astype(np.uint64), part.shingle_counts(width))
    keys = _distinct(owners << _HALF | part.shingles(width)[0] >> _HALF)
    columns = (keys >> _HALF).astype(np.uint32), keys.astype(np.uint32)
    return pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)))
