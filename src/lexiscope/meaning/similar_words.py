"""The thesaurus: a word's neighbours, and how far cosines agree with people's ratings."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.learn.rows import dense_row
from lexiscope.learn.scores import score_table
from lexiscope.meaning import neighbours
from lexiscope.meaning.contexts import Contexts
from lexiscope.runtime.arrays import Positions, Weights
from lexiscope.runtime.notes import counted, listed, log


@dataclass(frozen=True)
class Thesaurus:
    contexts: Contexts
    dense: Weights | None
    """The vectors to compare, if not the rows of contexts themselves."""

    def neighbours(self, word: str, shared: int, top: int | None) -> pl.DataFrame:
        contexts, row = self.contexts, self.contexts.row(word)
        query = dense_row(contexts.units, row)
        cosines = contexts.units @ query if self.dense is None else self.dense @ self.dense[row]
        log.info("%s: %s.", contexts.words[row], counted(int(contexts.counts[row]), "hit"))
        rows = neighbours.nearest(cosines, row, top, "words")
        common = neighbours.in_common(contexts.units, rows, query, contexts.labels, shared)
        return pl.DataFrame(
            {
                "term": contexts.words.gather(rows),
                "similarity": neighbours.cosine_column(cosines[rows]),
                "count": contexts.counts[rows],
                "shared": common,
            }
        )

    def cosines(self, first: Positions, second: Positions) -> Weights:
        rows = self.contexts.units if self.dense is None else self.dense
        return (rows[first] * rows[second]).sum(axis=1)

    def shared_contexts(self, word: str, versus: str) -> pl.DataFrame:
        rows = np.array([[self.contexts.row(own)] for own in (word, versus)])
        log.info("The cosine of %s and %s is %.3f.", word, versus, self.cosines(*rows)[0])
        return neighbours.overlap(
            self.contexts.weights, rows[0, 0], rows[1, 0], self.contexts.columns
        )

    def of_pairs(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The pairs with their `similarity`, which is empty where a word has no vector."""
        words = pl.concat([pairs["term"], pairs["versus"]])
        found = self.contexts.rows(words)
        first, second = found.reshape(2, -1)
        lacking = np.flatnonzero((first < 0) | (second < 0))
        if lacking.size:
            missing = words.filter(found < 0).unique(maintain_order=True).to_list()
            log.warning(
                "No cosine for %s, as these are absent or too rare: %s.",
                *(counted(lacking.size, "pair"), listed(missing)),
            )
        cosines = neighbours.cosine_column(self.cosines(first.clip(0), second.clip(0)))
        return pairs.with_columns(cosines.scatter(lacking, None))

    def against_ratings(self, pairs: pl.DataFrame) -> pl.DataFrame:
        if "rating" not in pairs:
            raise InputError("the pairs have no ratings; give a number after each two words")
        if unrated := pairs["rating"].null_count():
            log.warning("Left out %s without a rating.", counted(unrated, "pair"))
        both = self.of_pairs(pairs).drop_nulls()
        if both.height < 3 or min(both[name].n_unique() for name in ("rating", "similarity")) < 2:
            raise InputError(
                f"only {counted(both.height, 'pair')} of {pairs.height:,} can be compared, or "
                "their values are all alike; a correlation needs more"
            )
        correlations = [
            (name, both.select(pl.corr("rating", "similarity", method=name)).item(), both.height)
            for name in ("spearman", "pearson")
        ]
        return score_table([*correlations, ("coverage", both.height / pairs.height, pairs.height)])
