"""A dependency parser, whichever way it finds its heads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import ROOT, head_layer, head_positions, sentence_starts
from lexiscope.corpus.layer import NO_VALUE, Folding, Layer
from lexiscope.corpus.views import view
from lexiscope.errors import InputError
from lexiscope.learn import perceptron
from lexiscope.parsing.dependency import cascade, relations, shift_reduce, spanning_tree
from lexiscope.parsing.dependency.shapes import are_trees, projective
from lexiscope.parsing.dependency.tokens import describer
from lexiscope.runtime.arrays import (
    Ids,
    Keys,
    Learned,
    Positions,
    blocks,
    merged_offsets,
    narrowest,
)
from lexiscope.runtime.notes import counted, log
from lexiscope.runtime.store import Part, Store
from lexiscope.runtime.threads import run_all
from lexiscope.tagging.layers import tag_ids, used_values
from lexiscope.tagging.training import MOST_TAGS

METHODS = ("shift-reduce", "mst", "cascade")
MOST_BEAM = 64
LONGEST = 250
"""Tokens in a sentence that is learned from, and in a piece that `mst` or `cascade` parses."""
_TOKENS_AT_ONCE = 1 << 13
_UNTYPED = "dep"
_KINDS = {
    name: kind
    for kind, names in enumerate(
        ("nsubj csubj expl", "obj iobj ccomp xcomp", "case mark", "conj cc", "aux cop", "punct"), 1
    )
    for name in names.split()
}
"""The relations that `shift-reduce` tells apart as it goes, to learn what a head has already."""


def learnable(corpus: Corpus) -> Corpus:
    """The sentences of a treebank that are trees, and not too long."""
    bounds, lengths = corpus.sentence_offsets, np.diff(corpus.sentence_offsets)
    is_tree = are_trees(head_positions(corpus), bounds)
    kept = is_tree & (lengths <= LONGEST)
    if not kept.any():
        raise InputError(f"no sentence is a tree with one root and at most {LONGEST} words")
    for left, cause in (
        (~is_tree & (lengths > 0), "no tree with one root"),
        (is_tree & ~kept, f"over {LONGEST} words"),
    ):
        if (numbers := np.flatnonzero(left) + 1).size:
            many = counted(numbers.size, "sentence")
            log.warning(
                "Not learned from: %s with %s; the first is number %d.", many, cause, numbers[0]
            )
    return view(corpus, np.arange(corpus.n_documents), kept)


@dataclass(frozen=True, eq=False)
class Parser:
    settings: Mapping[str, Any]
    weights: Learned
    names: pl.Series
    """The relations, and last that of a root."""
    naming: Learned

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        tag_layers: list[str],
        method: str,
        *,
        typed: bool,
        beam: int,
        epochs: int,
        seed: int,
    ) -> "Parser":
        """On a `learnable` corpus, whose tags should be as fallible as they will be in use."""
        tokens, bounds = describer(corpus, tag_layers)(slice(None)), corpus.sentence_offsets
        heads = head_positions(corpus)
        names, gold = _relations(corpus, heads, typed)
        lifted = heads if method == "mst" else projective(heads, bounds)
        if crossing := np.count_nonzero(lifted != heads):
            log.info("Lifted %s that cross others.", counted(int(crossing), "arc"))
        if method == "mst":
            weights = spanning_tree.learn(tokens, heads, bounds, epochs, seed)
        elif method == "cascade":
            weights = cascade.learn(tokens, lifted, bounds, epochs, seed)
        else:
            kinds = np.array([_KINDS.get(name.partition(":")[0], 0) for name in names], np.int32)
            weights = shift_reduce.learn(tokens, lifted, kinds[gold], bounds, beam, epochs, seed)
        naming = relations.learn(tokens, heads, gold, names.len() - 1, bounds, seed)
        settings = {"method": method, "tags": tag_layers, "typed": typed, "beam": beam}
        return cls({**settings, "epochs": epochs, "seed": seed}, weights, names, naming)

    def parse(self, corpus: Corpus) -> Corpus:
        """A tagged corpus with the layers `head` and `deprel` added or replaced."""
        describe, bounds = describer(corpus, self.settings["tags"]), corpus.sentence_offsets
        place_of_name, names = Folding.of(self.names)
        heads = np.empty(corpus.n_tokens, np.int64)
        ids = np.empty(corpus.n_tokens, narrowest(names.len()))

        def parse_block(block: tuple[int, int]) -> None:
            own = np.unique(bounds[block[0] : block[1] + 1])
            part, edges = slice(own[0], own[-1]), own - own[0]
            found = self._heads(tokens := describe(part), edges)
            named = relations.name(self.naming, self.names.len() - 1, tokens, found, edges)
            ids[part] = place_of_name[np.where(found == ROOT, -1, named)]
            heads[part] = np.where(found == ROOT, ROOT, found + own[0])

        run_all(parse_block, blocks(bounds, _TOKENS_AT_ONCE), "Parsing")
        added = {"head": head_layer(heads, bounds), "deprel": Layer(ids, names)}
        return replace(corpus, layers={**corpus.layers, **added})

    def _heads(self, tokens: Keys, bounds: Positions) -> Positions:
        if self.settings["method"] == "shift-reduce":
            return shift_reduce.parse(self.weights, tokens, bounds, self.settings["beam"])
        starts = sentence_starts(bounds)
        pieces = merged_offsets(
            bounds, np.flatnonzero((np.arange(starts.size) - starts) % LONGEST == 0)
        )
        parse = spanning_tree.parse if self.settings["method"] == "mst" else cascade.parse
        heads = parse(self.weights, tokens, pieces)
        roots = np.flatnonzero(heads == ROOT)
        firsts = roots[np.searchsorted(roots, starts[roots])]
        heads[roots] = np.where(roots == firsts, ROOT, firsts)
        return heads

    def parts(self) -> dict[str, Part]:
        naming = {f"naming.{k}": part for k, part in perceptron.as_parts(self.naming).items()}
        return {**perceptron.as_parts(self.weights), **naming, "names": self.names.to_frame("name")}

    @classmethod
    def load(cls, stored: Store) -> "Parser":
        names, settings = stored.table("names")["name"], stored.facts
        is_known = settings["method"] in METHODS and 1 <= settings["beam"] <= MOST_BEAM
        if not is_known or names.len() < 2:
            raise stored.damaged("its parser's settings cannot be understood")
        naming = perceptron.stored_weights(stored.within("naming.", {}), names.len() - 1)
        return cls(settings, perceptron.stored_weights(stored, 1), names, naming)


def _relations(corpus: Corpus, heads: Positions, typed: bool) -> tuple[pl.Series, Ids]:
    """The names, and each token's place among them; -1 for a root or where it has none."""
    is_root = heads == ROOT
    if not typed or "deprel" not in corpus.layer_names:
        return pl.Series([_UNTYPED, "root"]), -is_root.astype(np.int32)
    layer = corpus.layers["deprel"]
    names = used_values(Layer(layer.ids[~is_root], layer.vocabulary))
    names = names.filter(names != NO_VALUE).sort()
    if names.len() > MOST_TAGS:
        raise InputError(f"deprel has {names.len():,} values, and a parser takes {MOST_TAGS:,}")
    root = layer.vocabulary[int(np.bincount(layer.ids[is_root]).argmax())]
    gold = np.where(is_root, -1, tag_ids(layer, names)).astype(np.int32)
    return pl.Series([*(names.to_list() or [_UNTYPED]), root]), gold
