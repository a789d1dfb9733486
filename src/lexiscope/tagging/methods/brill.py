"""Brill's tagger: each word's likeliest tag, then rules that correct it by its context."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.learn.features import LABEL, compiled
from lexiscope.learn.transformations import Rule, Text, learn, matches
from lexiscope.runtime.arrays import Ids, Keys, Positions
from lexiscope.runtime.notes import progress
from lexiscope.runtime.store import Part, Store
from lexiscope.tagging.methods.lexicon import Lexicon
from lexiscope.tagging.spelling import ATTRIBUTES, spellings
from lexiscope.tagging.tagger import Labeller

# Stored rules name these by number: add only at the end.
CONDITIONS = [
    *(f"label@{k}" for k in (-1, 1, -2, 2, -3, 3)),
    *(f"lower@{k}" for k in (0, -1, 1, -2, 2)),
    *("label@-2 label@-1", "label@1 label@2", "label@-1 label@1"),
    *(f"lower@0 label@{k}" for k in (-1, 1, -2, 2)),
    *("lower@-1 lower@0", "lower@0 lower@1", "lower@-1 label@-1", "lower@1 label@1"),
    *("lower@-1 label@1", "label@-1 lower@1"),
]
_TEMPLATES = compiled([f"label@0 {condition}" for condition in CONDITIONS], ["lower"])
_PLACES = {0: "the {}", -1: "the previous {}", 1: "the next {}"}
_LEAST_GAIN = 2
_SCHEMA = pl.Schema(
    {**dict.fromkeys(Rule._fields, pl.Int32), "key": pl.UInt64, "when": pl.String, "gain": pl.Int64}
)


def _lower(words: Layer) -> Keys:
    return spellings(words)[:, [ATTRIBUTES.index("lower")]]


def _in_words(rule: Rule, text: Text, at: int, words: Layer, tags: pl.Series) -> str:
    clauses = []
    for part in CONDITIONS[rule.template].split():
        name, offset = part.split("@")[0], int(part.split("@")[1])
        place = _PLACES.get(offset, f"the {{}} {abs(offset)} {'before' if offset < 0 else 'after'}")
        if not text.starts[at] <= at + offset < text.stops[at]:
            value = "outside the sentence"
        elif name == LABEL:
            value = tags[int(text.labels[at + offset])]
        else:
            value = f'"{words.vocabulary[int(words.ids[at + offset])].lower()}"'
        clauses.append(f"{place.format('tag' if name == LABEL else 'word')} is {value}")
    return " and ".join(clauses)


@dataclass(frozen=True)
class BrillTagger:
    lexicon: Lexicon
    rules: pl.DataFrame

    @classmethod
    def train(cls, corpus: Corpus, gold: Ids, tags: pl.Series, max_rules: int) -> "BrillTagger":
        words = corpus.layers["word"]
        lexicon = Lexicon.train(words, gold, tags.len())
        # Words seen once stand in for the unknown words of new text.
        first = lexicon.likeliest(lexicon.entries(words, as_unknown=words.type_counts() == 1))
        text = Text.of(
            _TEMPLATES, _lower(words)[words.ids], first[words.ids], corpus.sentence_offsets
        )
        rows = []
        with progress("Learning rules", max_rules) as advance:
            for rule, gain, at in islice(learn(text, gold, _LEAST_GAIN), max_rules):
                rows.append((*rule, _in_words(rule, text, at, words, tags), gain))
                advance(1)
        return cls(lexicon, pl.DataFrame(rows, _SCHEMA, orient="row"))

    def labeller(self, corpus: Corpus) -> Labeller:
        words = corpus.layers["word"]
        first, lower = self.lexicon.likeliest(self.lexicon.entries(words)), _lower(words)
        rules = [Rule(*row) for row in self.rules.select(Rule._fields).rows()]

        def label(tokens: slice, bounds: Positions) -> Ids:
            ids = words.ids[tokens]
            text = Text.of(_TEMPLATES, lower.take(ids, 0), first.take(ids), bounds)
            for rule in rules:
                text.labels[matches(text, rule)] = rule.new
            return text.labels

        return label

    def parts(self) -> Mapping[str, Part]:
        return {**self.lexicon.parts(), "rules": self.rules}

    @classmethod
    def load(cls, stored: Store) -> "BrillTagger":
        return cls(Lexicon.load(stored), stored.table("rules"))
