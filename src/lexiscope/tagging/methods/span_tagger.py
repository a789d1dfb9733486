"""Trained finders of chunks and of named entities. They learn in BIOES, and give IOB2."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError
from lexiscope.learn import perceptron, structured
from lexiscope.learn.features import compiled
from lexiscope.runtime.arrays import Ids, Keys, Learned, Mask, Positions
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.methods.word_options import WordOptions
from lexiscope.tagging.spelling import ATTRIBUTES, spellings
from lexiscope.tagging.tagger import Labeller
from lexiscope.text.spans import PREFIXES, LabelledSpans, tags_of

# Stored weights depend on these and their order: a change needs a new format version.
_OF_WORDS = [
    "",
    *(f"{name}@0" for name in ATTRIBUTES),
    *(f"{name}@{k}" for name in ("lower", "shape") for k in (-2, -1, 1, 2)),
    *("suffix3@-1", "suffix3@1", "lower@-1 lower@0", "lower@0 lower@1"),
    *("lower@-2 lower@-1", "lower@1 lower@2", "lower@-1 shape@0", "shape@0 lower@1"),
    *("shape@-1 shape@0", "shape@0 shape@1", "shape@-1 shape@0 shape@1"),
    *(f"options@{k} shape@{k}" for k in (-1, 0, 1)),
    *("options@-1 options@0 shape@0", "options@0 options@1 shape@0"),
]
_OF_TAGS = [
    *(f"tag@{k}" for k in range(-2, 3)),
    *(f"tag@{k} tag@{k + 1}" for k in range(-2, 2)),
    *(f"tag@{k} tag@{k + 1} tag@{k + 2}" for k in range(-2, 1)),
    *("lower@0 tag@0", "lower@0 tag@-1", "lower@0 tag@1", "lower@-1 tag@0", "lower@1 tag@0"),
]


def _templates(tag_layer: str | None) -> Positions:
    return compiled(_OF_WORDS + _OF_TAGS * bool(tag_layer), [*ATTRIBUTES, "options", "tag"])


def _tags(corpus: Corpus, tag_layer: str | None, tokens: slice) -> list[Keys]:
    layers = [corpus.layer(tag_layer)] if tag_layer else []
    return [spellings(tags)[tags.ids[tokens], ATTRIBUTES.index("word")] for tags in layers]


def _allowed(n_kinds: int) -> Mask:
    """Which BIOES labels may follow which; the last is the edge of the sentence."""
    prefixes = np.array(["O", *PREFIXES * n_kinds, "O"])
    kinds = (np.arange(prefixes.size) - 1) // len(PREFIXES)
    is_open, continues = np.isin(prefixes, ["B", "I"])[:, None], np.isin(prefixes, ["I", "E"])
    return np.where(is_open, continues & (kinds[:, None] == kinds), ~continues)


def iob2_tags(kinds: list[str]) -> pl.Series:
    return pl.Series(["O", *(f"{prefix}-{kind}".rstrip("-") for kind in kinds for prefix in "BI")])


@dataclass(frozen=True)
class SpanTagger:
    weights: Learned
    n_kinds: int
    tag_layer: str | None
    options: WordOptions

    @classmethod
    def train(
        cls, corpus: Corpus, spans: LabelledSpans, tag_layer: str | None, epochs: int, seed: int
    ) -> "SpanTagger":
        bounds, n_kinds = corpus.sentence_offsets, len(spans.names)
        gold = tags_of(spans, corpus.n_tokens, "bioes", bounds)[0].astype(np.int32)
        words, allowed = corpus.layers["word"], _allowed(n_kinds)
        options, of_tokens = WordOptions.train(corpus, gold, len(allowed))
        columns = [spellings(words).take(words.ids, 0), of_tokens]
        attributes = np.column_stack([*columns, *_tags(corpus, tag_layer, slice(None))])
        templates = _templates(tag_layer)
        weights = structured.learn(templates, attributes, allowed, gold, bounds, epochs, seed)
        return cls(weights, n_kinds, tag_layer, options)

    def labeller(self, corpus: Corpus) -> Labeller:
        if self.tag_layer and self.tag_layer not in corpus.layer_names:
            raise InputError(
                f"the chunker needs {self.tag_layer} tags; annotate with a tagger first"
            )
        templates, allowed = _templates(self.tag_layer), _allowed(self.n_kinds)
        as_iob2 = [0, *(2 * k + 1 + (p in "IE") for k in range(self.n_kinds) for p in PREFIXES)]
        words = corpus.layers["word"]
        types = self.options.after_spellings(words)

        def label(tokens: slice, bounds: Positions) -> Ids:
            attributes = np.column_stack(
                [types.take(words.ids[tokens], 0), *_tags(corpus, self.tag_layer, tokens)]
            )
            found = structured.label(self.weights, templates, attributes, allowed, bounds)
            return np.array(as_iob2, np.int32)[found]

        return label

    def parts(self) -> Mapping[str, Part]:
        return {**perceptron.as_parts(self.weights), **self.options._asdict()}

    @classmethod
    def load(cls, stored: Store, n_kinds: int) -> "SpanTagger":
        weights = perceptron.stored_weights(stored, len(_allowed(n_kinds)))
        return cls(weights, n_kinds, stored.facts.get("tag_layer"), WordOptions.load(stored))
