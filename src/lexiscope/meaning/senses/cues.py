"""What tells a word's senses apart: its neighbours in their places, and the words further off.

No tags are needed, so any language serves. A word's first letters stand in for its stem, and its
last for its inflection. The kinds of cue are part of a stored model's format.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Folding
from lexiscope.corpus.terms import Terms
from lexiscope.learn.rows import inverse_frequency, rows_with, with_values
from lexiscope.meaning.senses.uses import Uses
from lexiscope.runtime.arrays import Floats, Integers, Mask, Positions, offsets_of
from lexiscope.text.normalizing import is_word

if TYPE_CHECKING:
    from scipy.sparse import csr_array

REACH = 50
_DECAY, _STEM_LETTERS, _ENDING_LETTERS, _BEYOND = 0.7, 4, 2, "¶"


class Kind(NamedTuple):
    pattern: str
    """How it is shown; ~ is the word itself."""
    spelling: str
    places: tuple[int, ...]
    weight: float
    is_bag: bool = False
    """Whether each word in its places is a cue, and not the sequence of them."""


_AROUND = (*range(-REACH, 0), *range(1, REACH + 1))
KINDS = [
    Kind("{}", "word", _AROUND, 1, is_bag=True),
    Kind("{}*", "stem", _AROUND, 1, is_bag=True),
    Kind("{}* … ~", "stem", (-4, -3, -2, -1), 0.4, is_bag=True),
    Kind("~ … {}*", "stem", (1, 2, 3, 4), 0.4, is_bag=True),
    Kind("[{}]", "word", (0,), 0.25),
    Kind("{} _ ~", "word", (-2,), 0.25),
    Kind("{} ~", "word", (-1,), 0.25),
    Kind("~ {}", "word", (1,), 0.25),
    Kind("~ _ {}", "word", (2,), 0.25),
    Kind("{} {} ~", "word", (-2, -1), 0.2),
    Kind("{} ~ {}", "word", (-1, 1), 0.2),
    Kind("~ {} {}", "word", (1, 2), 0.2),
    Kind("{} [{}]", "word", (-1, 0), 0.2),
    Kind("[{}] {}", "word", (0, 1), 0.2),
    Kind("*{} _ ~", "ending", (-2,), 0.15),
    Kind("*{} ~", "ending", (-1,), 0.15),
    Kind("~ *{}", "ending", (1,), 0.15),
    Kind("~ _ *{}", "ending", (2,), 0.15),
]
NEAR_WORDS, NEAR_STEMS, WORD_BEFORE, WORD_AFTER = 0, 1, 6, 7
_IS_BAG = np.array([kind.is_bag for kind in KINDS])
_WEIGHTS = np.array([kind.weight for kind in KINDS])


@dataclass(frozen=True)
class Cues:
    strengths: "csr_array"
    """A row per use. A word in a bag has √Σ distance^−0.7; any other cue has 1."""
    names: pl.DataFrame
    """Each column's `kind` and `cue`."""

    @classmethod
    def of(cls, uses: Uses) -> "Cues":
        from scipy.sparse import hstack

        uses.check_size()
        matrices, names = zip(*_by_kind(*_surroundings(uses)), strict=True)
        kinds = np.repeat(np.arange(len(KINDS), dtype=np.uint8), [own.len() for own in names])
        return cls(hstack(matrices, "csr"), pl.DataFrame({"kind": kinds, "cue": pl.concat(names)}))

    def __getitem__(self, rows: Integers) -> "Cues":
        return Cues(self.strengths[rows], self.names)

    @property
    def kinds(self) -> Integers:
        return self.names["kind"].to_numpy()

    def uses_with(self) -> Positions:
        return rows_with(self.strengths)

    def rarities(self) -> Floats:
        """Inverse document frequency, with a use as a document, for the cues of bags; else 1."""
        return np.where(_IS_BAG[self.kinds], inverse_frequency(self.strengths), 1)

    def only(self, columns: Mask) -> "Cues":
        return Cues(self.strengths[:, columns], self.names.filter(columns))

    def under(self, names: pl.DataFrame) -> "Cues":
        """With these columns in place of its own; other cues are left out."""
        from scipy.sparse import csr_array

        places = names.select("kind", "cue").with_row_index().unique(["kind", "cue"], keep="first")
        found = self.names.join(places, on=["kind", "cue"], how="left", maintain_order="left")
        columns = found["index"].cast(pl.Int32).fill_null(-1).to_numpy()[self.strengths.indices]
        is_known, own = columns >= 0, self.strengths
        cells = own.data[is_known], columns[is_known], offsets_of(is_known)[own.indptr]
        return Cues(csr_array(cells, shape=(own.shape[0], names.height)), names)

    def weighted(self, rarities: Floats) -> "csr_array":
        """Each bag of a use is scaled to the length that is its kind's weight."""
        own = self.strengths
        values, kinds = own.data * rarities[own.indices], self.kinds[own.indices]
        bags = np.repeat(np.arange(own.shape[0]) * len(KINDS), np.diff(own.indptr)) + kinds
        lengths = np.sqrt(np.bincount(bags, values**2))  # any other kind has one cue, of 1
        return with_values(own, (values * _WEIGHTS[kinds] / lengths[bags]).astype(np.float32))

    def are_whole_words(self) -> Mask:
        return np.array([kind.spelling == "word" for kind in KINDS])[self.kinds]


def _surroundings(uses: Uses) -> tuple[Positions, pl.Series]:
    """A row for each use, of the words from `REACH` before it to as many after, and their
    spellings. A match of several words is represented by its last."""
    corpus, hits, near = uses.corpus, uses.hits, uses.widened(REACH)
    terms, steps = Terms.of(corpus, punctuation=True), np.arange(-REACH, REACH + 1)
    places = np.where(steps < 0, hits.starts[:, None], hits.stops[:, None] - 1) + steps
    ids = terms.at(places.clip(0, corpus.n_tokens - 1).ravel()).reshape(places.shape)
    ids[(places < near.starts[:, None]) | (places >= near.stops[:, None])] = terms.size
    used, rows = _renumbered(ids, terms.size + 1)
    return rows, pl.concat([terms.vocabulary, pl.Series([_BEYOND])]).gather(used)


def _renumbered(ids: Integers, size: int) -> tuple[Positions, Positions]:
    is_used = np.bincount(ids.ravel(), minlength=size) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[ids]


def _by_kind(ids: Positions, words: pl.Series) -> Iterator[tuple["csr_array", pl.Series]]:
    from scipy.sparse import csr_array

    counts_in_bags = (is_word(words) & words.str.contains(r"\p{L}")).to_numpy()
    spellings = {
        "word": Folding.of(words),
        "stem": Folding.of(words.str.head(_STEM_LETTERS)),
        "ending": Folding.of(words.str.tail(_ENDING_LETTERS).str.replace_all(r"\d", "0")),
    }
    for kind in KINDS:
        (spelling_of, spelt), places = spellings[kind.spelling], np.array(kind.places)
        own = ids[:, REACH + places]
        if kind.is_bag:
            is_cue = counts_in_bags[own]
            used, columns = _renumbered(spelling_of[own[is_cue]], spelt.len())
            values = np.broadcast_to(np.abs(places) ** -_DECAY, own.shape)[is_cue]
            starts, parts = offsets_of(is_cue.sum(axis=1)), [used]
        else:
            shape = (spelt.len(),) * places.size
            keys = np.ravel_multi_index(tuple(spelling_of[own].T), shape)
            used, columns = np.unique(keys, return_inverse=True)
            values, starts = np.ones(len(ids)), np.arange(len(ids) + 1)
            parts = list(np.unravel_index(used, shape))
        cells = values.astype(np.float32), columns.astype(np.int32), starts.astype(np.int32)
        matrix = csr_array(cells, shape=(len(ids), used.size))
        matrix.sum_duplicates()
        texts = pl.DataFrame({str(k): spelt.gather(part) for k, part in enumerate(parts)})
        yield matrix.sqrt(), texts.select(pl.format(kind.pattern, *texts.columns)).to_series()
