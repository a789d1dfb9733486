"""What every tagger can do, however it chooses its tags."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.learn.fingerprints import Fingerprints, parts_of
from lexiscope.learn.scores import Score, score_table
from lexiscope.runtime import store
from lexiscope.runtime.arrays import Ids, Integers, Positions, blocks, narrowest
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.threads import run_all
from lexiscope.tagging.layers import in_tags_of

KIND = store.Kind("tagger", 1, "train it again")
_TOKENS_AT_ONCE = 1 << 13

Labeller = Callable[[slice, Positions], Ids]
"""From some sentences' tokens, and their offsets from the first, to their tags' ids."""


class Method(Protocol):
    def labeller(self, corpus: Corpus) -> Labeller: ...

    def parts(self) -> Mapping[str, store.Part]: ...


def tag_ids_of(method: Method, corpus: Corpus, n_tags: int) -> Integers:
    labeller, bounds = method.labeller(corpus), corpus.sentence_offsets
    ids = np.zeros(corpus.n_tokens, dtype=narrowest(n_tags))

    def tag_block(block: tuple[int, int]) -> None:
        own = bounds[block[0] : block[1] + 1]
        ids[own[0] : own[-1]] = labeller(slice(own[0], own[-1]), own - own[0])

    run_all(tag_block, blocks(bounds, _TOKENS_AT_ONCE), "Tagging")
    return ids


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    """A trained tagger, chunker or finder of entities. Get one from
    `lexiscope.tagging.train` or `lexiscope.tagging.load`."""

    settings: Mapping[str, Any]
    """How it was trained; `layer` is the layer that it fills, or several as `upos+xpos`."""
    tags: pl.Series
    known_words: pl.Series
    method: Method
    fingerprints: Fingerprints | None = None

    def __repr__(self) -> str:
        own = self.settings
        return f"<Tagger: {own['method']}, {self.tags.len()} {own['layer']} tags>"

    @property
    def layers(self) -> list[str]:
        return self.settings["layer"].split("+")

    def values(self, layer: str) -> pl.Series:
        """What each tag is in one of the layers."""
        if len(self.layers) == 1:
            return self.tags
        return self.tags.str.split("\t").list.get(self.layers.index(layer))

    def tag(self, corpus: Corpus) -> Corpus:
        """The corpus with this tagger's layer added or replaced; tokens and sentences stay."""
        given = corpus
        if tags := self.settings.get("given_tags"):
            given = in_tags_of(corpus, self.settings["tag_layer"], pl.Series(tags), "chunker")
        return self.with_tags(corpus, tag_ids_of(self.method, given, self.tags.len()))

    def with_tags(self, corpus: Corpus, ids: Integers) -> Corpus:
        added = {name: Layer(ids, self.tags) for name in self.layers}
        if len(added) > 1:
            added = {name: layer.respelt(self.values(name)) for name, layer in added.items()}
        return replace(corpus, layers={**corpus.layers, **added})

    def evaluate(self, gold: Corpus) -> pl.DataFrame:
        """As `lexiscope.evaluate`."""
        from lexiscope.tagging.evaluation import comparable, tagger_scores, unseen_scores

        def scores(part: Corpus) -> list[Score]:
            return tagger_scores(self, self.layers[0], part, self.tag(part))

        gold = comparable(gold, [self])
        return score_table([*scores(gold), *unseen_scores(gold, [self], scores)])

    def save(self, path: PathLike) -> None:
        """Store the tagger in a folder."""
        store.save(path, KIND, self.settings, self.parts())

    def parts(self) -> dict[str, store.Part]:
        lists = {"tags": self.tags.to_frame("tag"), "words": self.known_words.to_frame("word")}
        return {**lists, **self.method.parts(), **parts_of(self.fingerprints)}
