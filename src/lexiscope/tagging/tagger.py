"""What every tagger can do, however it chooses its tags."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Ids, Keys, Positions, blocks, narrowest
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.threads import run_all

KIND = store.Kind("tagger", 1, "train it again", checked_bytes=1 << 62)
_TOKENS_AT_ONCE = 1 << 13

Labeller = Callable[[slice, Positions], Ids]
"""From some sentences' tokens, and their offsets from the first, to their tags' ids."""


class Method(Protocol):
    def labeller(self, corpus: Corpus) -> Labeller: ...

    def parts(self) -> Mapping[str, store.Part]: ...


def looked_up(keys: Keys, values: Any, wanted: Keys, missing: int) -> Any:
    """The value of each wanted key among some ascending ones."""
    places = np.searchsorted(keys, wanted)
    found = np.append(keys, np.uint64(0))[places] == wanted
    return np.append(values, values.dtype.type(missing))[np.where(found, places, -1)]


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    """A trained tagger, chunker or finder of entities. Get one from
    `lexiscope.tagging.train` or `lexiscope.tagging.load`."""

    settings: Mapping[str, Any]
    """How it was trained; `layer` is the layer that it fills."""
    tags: pl.Series
    known_words: pl.Series
    method: Method

    def __repr__(self) -> str:
        return (
            f"<Tagger: {self.settings['method']}, {self.tags.len()} {self.settings['layer']} tags>"
        )

    def tag(self, corpus: Corpus) -> Corpus:
        """The corpus with this tagger's layer added or replaced; tokens and sentences stay."""
        labeller, bounds = self.method.labeller(corpus), corpus.sentence_offsets
        ids = np.zeros(corpus.n_tokens, dtype=narrowest(self.tags.len()))

        def tag_block(block: tuple[int, int]) -> None:
            own = bounds[block[0] : block[1] + 1]
            ids[own[0] : own[-1]] = labeller(slice(own[0], own[-1]), own - own[0])

        run_all(tag_block, blocks(bounds, _TOKENS_AT_ONCE), "Tagging")
        layers = {**corpus.layers, self.settings["layer"]: Layer(ids, self.tags)}
        return replace(corpus, layers=layers)

    def evaluate(self, gold: Corpus) -> pl.DataFrame:
        """As `lexiscope.evaluate`."""
        from lexiscope.tagging.evaluation import evaluate

        return evaluate(self, gold)

    def save(self, path: PathLike) -> None:
        """Store the tagger in a folder."""
        store.save(path, KIND, self.settings, self.parts())

    def parts(self) -> dict[str, store.Part]:
        lists = {"tags": self.tags.to_frame("tag"), "words": self.known_words.to_frame("word")}
        return {**lists, **self.method.parts()}
