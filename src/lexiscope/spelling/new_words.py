"""How likely a word is to be right though the reference lacks it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.formats.reading import from_texts
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.training import train
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.notes import quiet

_MOST_WORDS, _ENDINGS, _LEAST_STEM = 200_000, 8, 3
_BY_ENDING = 0.2
"""The share of new words that are a known one with another ending."""


@dataclass(frozen=True)
class NewWords:
    letters: LanguageModel
    endings: list[str]
    stems: pl.Series

    @classmethod
    def of(cls, terms: pl.Series) -> "NewWords":
        """The endings are those that most often make one known word of another."""
        with quiet():
            lines = from_texts(
                [terms.head(_MOST_WORDS).str.join("\n").item()], input_format="tokens"
            )
            letters = train(lines, order=4, unit="characters")
        added = pl.concat(
            terms.filter(terms.str.head(-k).is_in(terms.implode())).str.tail(k) for k in (1, 2, 3)
        )
        counts = added.value_counts().sort("count", terms.name, descending=True)
        endings = counts.filter(pl.col("count") > 9)[terms.name].head(_ENDINGS).to_list()
        stems = pl.concat([terms, *(terms.str.strip_suffix(ending) for ending in endings)]).unique()
        return cls(letters, endings, stems.filter(stems.str.len_chars() > _LEAST_STEM))

    def chances(self, terms: pl.Series) -> Floats:
        """Of each spelling, among new words."""
        scores = self.letters.score(terms, per="document")["log10_probability"]
        spelt = 10 ** scores.to_numpy().astype(float)
        stems = (terms.str.strip_suffix(ending) for ending in ("", *self.endings))
        is_form = np.any([own.is_in(self.stems.implode()) for own in stems], axis=0)
        return spelt + is_form * _BY_ENDING / max(self.stems.len() * len(self.endings), 1)
