"""A log-linear model of translation: its features, and sentences' best translations by it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.vocabulary import END, UNKNOWN
from lexiscope.runtime.arrays import Floats, Ids, Positions, blocks, offsets_of, run_sums
from lexiscope.runtime.threads import run_all
from lexiscope.text.normalizing import normalized
from lexiscope.translation.bitext import Side
from lexiscope.translation.translator import search
from lexiscope.translation.translator.phrases import SCORES

FIRST_WEIGHTS = {
    **dict.fromkeys(SCORES, 0.2),
    **{"rarity": -0.3, "phrases": 0.0, "words": 0.8, "unknown": -10.0},
    **{"language_model": 0.5, "distortion": -0.3},
}
"""The features. Probabilities are natural logarithms, and a phrase's rarity is 1 / its count."""
_LN_10 = np.log(10)


class Hypotheses(NamedTuple):
    """Translations by sentence, and then best first."""

    sentences: Positions
    scores: Floats
    features: Floats
    tokens: Side


def source_phrases(source: Side, longest: int) -> pl.DataFrame:
    """Every run of a sentence's words, in lower case: its `token`, `length` and `source`."""
    words = normalized(source.words, case_sensitive=False).gather(source.ids)
    room = np.repeat(source.offsets[1:], source.lengths) - np.arange(source.ids.size)
    runs, phrases = [], words
    for length in range(1, longest + 1):
        table = pl.DataFrame({"source": phrases}).with_row_index("token")
        runs.append(table.filter(room >= length).with_columns(length=length))
        phrases = phrases + " " + words.shift(-length, fill_value="")
    return pl.concat(runs)


class Decoder:
    """The options of some sentences, which can then be translated with any weights."""

    def __init__(self, phrases: pl.DataFrame, lm: NgramModel, source: Side, longest: int) -> None:
        self._sentences = source.offsets
        self._language = search.Language._make((*lm.ngrams.arrays, lm.order))
        runs = source_phrases(source, longest)
        known = phrases.filter(pl.col("source").is_in(runs["source"].unique().implode()))
        # A word with no translation of its own is passed through as it was written.
        lacks = (pl.col("length") == 1) & ~pl.col("source").is_in(known["source"].implode())
        written = source.words.gather(source.ids).gather(runs["token"])
        runs = runs.with_columns(source=pl.when(lacks).then(" " + written).otherwise("source"))
        passed = runs.filter(pl.col("source").str.starts_with(" ")).select("source").unique()
        passed = passed.with_columns(target=pl.col("source").str.slice(1))
        table = pl.concat([known, passed], how="diagonal").sort("source", "target")
        groups = table.with_row_index("first").group_by("source").agg(pl.min("first"), pl.len())
        token, length, first, size = (
            runs.join(groups, on="source").select("token", "length", "first", "len").to_numpy().T
        )
        self._spans = np.zeros((2, source.ids.size + 1, longest), np.int32)
        self._spans[:, token, length - 1] = first, first + size
        self._groups = table["source"].rle_id().to_numpy()
        words = table["target"].str.split(" ")
        lengths, tokens = words.list.len().to_numpy(), words.explode()
        self._targets = Side(np.arange(tokens.len(), dtype=np.int32), offsets_of(lengths), tokens)
        self._targets = self._targets.respelt(tokens)
        self._features = table.select(
            pl.col(SCORES).cast(pl.Float64).log().fill_null(0),
            rarity=(1 / pl.col("count")).fill_null(0),
            phrases=1.0,
            words=pl.Series(lengths),
            unknown=pl.col("count").is_null().cast(pl.Float64),
        ).to_numpy()
        ids = lm.vocabulary.ids(lm.preparation.spell(self._targets.words))
        self._lm_ids: Ids = np.where(ids <= END, np.int32(UNKNOWN), ids)
        offsets = self._targets.offsets
        apart = np.insert(self._lm_ids.take(self._targets.ids), offsets[:-1], UNKNOWN)
        log10 = np.delete(lm.ngrams.score(apart).log10, offsets[:-1] + np.arange(lengths.size))
        self._alone = run_sums(log10, offsets) * _LN_10

    def decode(self, weights: Mapping[str, float], beam: int, limit: int, paths: int) -> Hypotheses:
        """Up to `paths` for each sentence that has words. Several may have the same words."""
        *own, lm_weight, jump_weight = (float(weights[name]) for name in FIRST_WEIGHTS)
        scores = (self._features * own).sum(axis=1)
        estimates = scores + lm_weight * self._alone
        order = np.lexsort((-estimates, self._groups))
        targets = self._targets.select(order)
        options = search.Options(
            *(self._spans[0], self._spans[1], scores[order], estimates[order]),
            *(self._lm_ids.take(targets.ids), targets.offsets),
        )

        def work(block: tuple[int, int]) -> tuple[Floats, Ids]:
            edges = self._sentences[block[0] : block[1] + 1]
            longest = max(self._spans.shape[2], int(targets.lengths.max()))
            sizes = int(np.diff(edges).max()), beam, longest, limit, self._language.order, paths
            chosen = np.empty((edges[-1] - edges[0]) * paths, np.int32)
            found = np.empty(((edges.size - 1) * paths, 5))
            n_found, n_chosen = search.decode(
                *(options, edges, self._language, lm_weight * _LN_10, jump_weight),
                *(beam, limit, paths, search.Scratch.of(*sizes), chosen, found),
            )
            found[:n_found, 0] += block[0]
            return found[:n_found].copy(), chosen[:n_chosen].copy()

        parts = run_all(work, blocks(self._sentences, 1024), "Translating")
        found, chosen = map(np.concatenate, zip(*parts, strict=True))
        steps = offsets_of(found[:, 1].astype(np.int64))
        features = np.add.reduceat(self._features[order[chosen]], steps[:-1])
        words = targets.select(chosen)
        return Hypotheses(
            *(found[:, 0].astype(np.int64), found[:, 2]),
            np.column_stack([features, found[:, 3] * _LN_10, found[:, 4]]),
            words._replace(offsets=words.offsets[steps]),
        )
