"""The default tagger: a perceptron over spellings, neighbours and the tags that words can have."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.learn import perceptron
from lexiscope.learn.features import compiled
from lexiscope.runtime.arrays import Ids, Learned
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.methods.word_options import WordOptions
from lexiscope.tagging.spelling import ATTRIBUTES, spellings
from lexiscope.tagging.tagger import Labeller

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


@dataclass(frozen=True)
class PerceptronTagger:
    weights: Learned
    n_tags: int
    options: WordOptions

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        gold: Ids,
        n_tags: int,
        epochs: int,
        seed: int,
        *,
        logistic: bool = False,
    ) -> "PerceptronTagger":
        words, bounds = corpus.layers["word"], corpus.sentence_offsets
        options, of_tokens = WordOptions.train(corpus, gold, n_tags)
        attributes = np.column_stack([spellings(words).take(words.ids, 0), of_tokens])
        weights = perceptron.learn(
            n_tags, _TEMPLATES, attributes, gold, bounds, epochs, seed, logistic=logistic
        )
        return cls(weights, n_tags, options)

    def labeller(self, corpus: Corpus) -> Labeller:
        words = corpus.layers["word"]
        types = self.options.after_spellings(words)
        return lambda tokens, bounds: perceptron.label(
            self.weights, self.n_tags, _TEMPLATES, types.take(words.ids[tokens], 0), bounds
        )

    def parts(self) -> Mapping[str, Part]:
        return {**perceptron.as_parts(self.weights), **self.options._asdict()}

    @classmethod
    def load(cls, stored: Store, n_tags: int) -> "PerceptronTagger":
        return cls(perceptron.stored_weights(stored, n_tags), n_tags, WordOptions.load(stored))
