"""The classroom taggers: each gives the commonest tag of a context, or passes to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.learn.features import compiled, feature, features
from lexiscope.query.strings import matching, spellings_of
from lexiscope.runtime.arrays import Ids, Keys, Positions
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.spelling import ATTRIBUTES, spellings
from lexiscope.tagging.tagger import Labeller

CONTEXTS: dict[str, str] = {
    "trigram": "word@0 label@-1 label@-2",
    "bigram": "word@0 label@-1",
    "lookup": "word@0",
    "affix": "suffix3@0",
    "regex": "rule@0",
    "default": "",
}


@kernel
def _label(
    keys: Keys, tags: Ids, templates: Positions, attributes: Keys, bounds: Positions, out: Ids
) -> None:
    for sentence in range(bounds.size - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for at in range(start, stop):
            for k in range(len(templates)):
                key = feature(templates, k, attributes, out, at, start, stop)
                place = np.searchsorted(keys, key)
                if place < keys.size and keys[place] == key:
                    out[at] = tags[place]
                    break


def _attributes(words: Layer, patterns: Sequence[str]) -> Keys:
    """Each type's spelling, then the number from 1 of the first pattern that it fits."""
    rules = np.zeros(words.vocabulary.len(), dtype=np.uint64)
    for number, pattern in reversed(list(enumerate(patterns, 1))):
        rules[matching(spellings_of(words), pattern)] = number
    return np.column_stack([spellings(words), rules])


def _templates(chain: Sequence[str]) -> Positions:
    return compiled([CONTEXTS[name] for name in chain], [*ATTRIBUTES, "rule"])


@dataclass(frozen=True)
class BackoffTagger:
    chain: Sequence[str]
    patterns: Sequence[str]
    keys: Keys
    tags: Ids

    @classmethod
    def train(
        cls, corpus: Corpus, gold: Ids, chain: Sequence[str], rules: Mapping[str, int]
    ) -> "BackoffTagger":
        words, templates = corpus.layers["word"], _templates(chain)
        attributes = _attributes(words, list(rules)).take(words.ids, 0)
        tables = []
        for k, name in enumerate(chain):
            seen, tags, bounds = attributes, gold, corpus.sentence_offsets
            if name == "regex":  # a rule's tag is given, so each is its own one example
                seen = np.zeros((len(rules), attributes.shape[1]), dtype=np.uint64)
                seen[:, -1] = np.arange(1, len(rules) + 1)
                tags, bounds = np.array(list(rules.values()), np.int32), np.array([0, len(rules)])
            table = pl.DataFrame({"key": features(templates, k, seen, tags, bounds), "tag": tags})
            has_context = seen[:, ATTRIBUTES.index("suffix3")] != 0 if name == "affix" else True
            tables.append(table.filter((tags >= 0) & has_context))
        # Of two tags as common, the one that came first wins.
        counts = pl.concat(tables).group_by("key", "tag", maintain_order=True).len()
        best = counts.sort("key", "len", descending=[False, True], maintain_order=True)
        best = best.unique("key", keep="first", maintain_order=True)
        return cls(chain, list(rules), best["key"].to_numpy(), best["tag"].to_numpy())

    def labeller(self, corpus: Corpus) -> Labeller:
        words = corpus.layers["word"]
        types, templates = _attributes(words, self.patterns), _templates(self.chain)

        def label(tokens: slice, bounds: Positions) -> Ids:
            ids = words.ids[tokens]
            out = np.zeros(ids.size, dtype=np.int32)
            _label(self.keys, self.tags, templates, types.take(ids, 0), bounds, out)
            return out

        return label

    def parts(self) -> Mapping[str, Part]:
        patterns = pl.DataFrame({"pattern": self.patterns}, {"pattern": pl.String})
        return {"contexts": pl.DataFrame({"key": self.keys, "tag": self.tags}), "rules": patterns}

    @classmethod
    def load(cls, stored: Store, chain: Sequence[str]) -> "BackoffTagger":
        keys, tags = (column.to_numpy() for column in stored.table("contexts"))
        return cls(chain, stored.table("rules")["pattern"].to_list(), keys, tags)
