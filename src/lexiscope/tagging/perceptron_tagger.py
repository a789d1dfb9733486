"""The default tagger: a perceptron over spellings, neighbours and the tags that words can have."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.learn import perceptron
from lexiscope.learn.features import compiled
from lexiscope.runtime.arrays import Ids, Keys, Weights
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.spelling import ATTRIBUTES, spellings
from lexiscope.tagging.tagger import Labeller, looked_up

# Stored weights depend on these and their order: a change needs a new format version.
_TEMPLATES = compiled(
    [
        "",
        *(f"{name}@0" for name in ATTRIBUTES),
        *(f"{name}@{k}" for name in ("lower", "options") for k in (-2, -1, 1, 2)),
        *("options@0", "suffix3@-1", "suffix3@1", "suffix2@1"),
        *("label@-1", "label@-2 label@-1", "label@-1 lower@0", "label@-1 suffix2@0"),
        *("lower@-1 lower@0", "lower@0 lower@1", "lower@0 options@1", "options@0 options@1"),
        *("label@-1 options@0", "label@-1 options@1", "label@-1 options@0 options@1"),
        *("options@1 options@2", "lower@0 options@1 options@2", "label@-2 label@-1 lower@0"),
        *("shape@-1 shape@0", "shape@0 shape@1", "shape@-1 shape@0 shape@1", "shape@0 options@0"),
    ],
    [*ATTRIBUTES, "options"],
)
_FOLDS, _LEAST_SHARE = 10, 0.1


def _options(terms: Ids, tags: Ids, n_terms: int, n_tags: int) -> Keys:
    """For each term, a hash of the set of tags that it has often enough; 0 if it has none."""
    pairs, counts = np.unique(terms.astype(np.int64) * n_tags + tags, return_counts=True)
    term, tag = np.divmod(pairs, n_tags)
    usual = counts >= _LEAST_SHARE * np.bincount(terms, minlength=n_terms)[term]
    codes = np.random.default_rng(0).integers(1, 1 << 63, n_tags, dtype=np.uint64)
    options = np.zeros(n_terms, dtype=np.uint64)
    np.add.at(options, term[usual], codes[tag[usual]])
    return options


@dataclass(frozen=True)
class PerceptronTagger:
    weights: Weights
    n_tags: int
    terms: Keys
    options: Keys

    @classmethod
    def train(
        cls, corpus: Corpus, gold: Ids, n_tags: int, epochs: int, seed: int
    ) -> "PerceptronTagger":
        words = corpus.layers["word"]
        spelt = spellings(words)
        terms, term_of_type = np.unique(spelt[:, 0], return_inverse=True)
        ids, tagged = term_of_type.astype(np.int32)[words.ids], gold >= 0
        attributes = np.column_stack([spelt, np.zeros(len(spelt), np.uint64)]).take(words.ids, 0)
        # A token's options come from the rest of the corpus, so that they are as fallible as on
        # new text.
        folds = np.arange(gold.size) * _FOLDS // gold.size
        for fold in range(_FOLDS):
            inside, rest = folds == fold, (folds != fold) & tagged
            attributes[inside, -1] = _options(ids[rest], gold[rest], terms.size, n_tags)[
                ids[inside]
            ]
        bounds = corpus.sentence_offsets
        weights = perceptron.learn(n_tags, _TEMPLATES, attributes, gold, bounds, epochs, seed)
        options = _options(ids[tagged], gold[tagged], terms.size, n_tags)
        return cls(weights, n_tags, terms[options != 0], options[options != 0])

    def labeller(self, words: Layer) -> Labeller:
        spelt = spellings(words)
        types = np.column_stack([spelt, looked_up(self.terms, self.options, spelt[:, 0], 0)])
        return lambda ids, bounds: perceptron.label(
            self.weights, self.n_tags, _TEMPLATES, types.take(ids, 0), bounds
        )

    def parts(self) -> Mapping[str, Part]:
        places = np.flatnonzero(self.weights).astype(np.uint32)
        sparse = {"places": places, "weights": self.weights[places]}
        size = np.array([self.weights.size])
        return {**sparse, "size": size, "terms": self.terms, "options": self.options}

    @classmethod
    def load(cls, stored: Store, n_tags: int) -> "PerceptronTagger":
        size, places = int(stored.array("size")[0]), stored.array("places")
        hashed = size - perceptron.padded(n_tags)
        if not 0 < hashed <= 1 << perceptron.MOST_BITS or places.max(initial=0) >= size:
            raise stored.damaged("its weights do not fit its tags")
        weights = np.zeros(size, dtype=np.float32)
        weights[places] = stored.array("weights")
        return cls(weights, n_tags, stored.array("terms"), stored.array("options"))
