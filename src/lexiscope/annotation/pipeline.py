"""Words, tags, features, lemmas and trees from one treebank, as one model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.stretches import in_stretches
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.parsing.dependency.parser import METHODS, MOST_BEAM, Parser, learnable
from lexiscope.runtime import store
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.threads import run_all
from lexiscope.tagging.layers import TAG_LAYERS, default_layer, filled_layers, joint_layer, tag_ids
from lexiscope.tagging.methods.perceptron_tagger import PerceptronTagger
from lexiscope.tagging.methods.word_options import token_folds
from lexiscope.tagging.tagger import KIND, Tagger, tag_ids_of
from lexiscope.tagging.training import PIPELINE, stored_tagger, train
from lexiscope.tagging.words.lemmas import Lemmatizer
from lexiscope.tagging.words.splitting import Splitter, is_running_text

TREE_LAYERS = ("head", "deprel")
_MOST_JOINT_TAGS = 200
_FOLDS, _LEAST_TO_FOLD = 5, 1000


@dataclass(frozen=True, eq=False, repr=False)
class Pipeline:
    """All that `lexiscope.annotate` needs. Get one from `lexiscope.annotation.train_pipeline` or
    `load`."""

    taggers: list[Tagger]
    splitter: Splitter | None = None
    lemmatizer: Lemmatizer | None = None
    parser: Parser | None = None

    def __repr__(self) -> str:
        return f"<Pipeline: {', '.join(self.layers)}>"

    @property
    def layers(self) -> list[str]:
        later = ["lemma"] * bool(self.lemmatizer) + [*TREE_LAYERS] * bool(self.parser)
        return _layers_of(self.taggers) + later

    def tag(self, corpus: Corpus, layers: Collection[str] = ()) -> Corpus:
        """As `lexiscope.annotate`."""
        for name in layers:
            require_choice("layer", name, self.layers)
        return in_stretches(corpus, partial(self._tag, {*layers} or {*self.layers}))

    def _tag(self, wanted: set[str], corpus: Corpus) -> Corpus:
        if self.splitter and is_running_text(corpus):
            corpus = self.splitter.split(corpus)
        needed = wanted | {*TAG_LAYERS} if wanted & {"lemma", *TREE_LAYERS} else wanted
        tagged = corpus
        for tagger in self.taggers:
            tagged = tagger.tag(tagged) if needed & {*tagger.layers} else tagged
        if self.parser and wanted & {*TREE_LAYERS}:
            tagged = self.parser.parse(tagged)
        made = dict(tagged.layers)
        if self.lemmatizer and "lemma" in wanted:
            made["lemma"] = self.lemmatizer.layer(tagged)
        added = {name: made[name] for name in self.layers if name in wanted}
        return replace(corpus, layers={**corpus.layers, **added})

    def evaluate(self, gold: Corpus) -> pl.DataFrame:
        """As `lexiscope.evaluate`."""
        from lexiscope.annotation.evaluation import evaluate

        return evaluate(self, gold)

    def save(self, path: PathLike) -> None:
        """Store the pipeline in a folder."""
        stages: dict[str, Tagger | Splitter | Lemmatizer | Parser | None] = {
            **{tagger.settings["layer"]: tagger for tagger in self.taggers},
            "words": self.splitter,
            "lemma": self.lemmatizer,
            "head": self.parser,
        }
        parts = {
            f"{prefix}.{name}": part
            for prefix, stage in stages.items()
            for name, part in (stage.parts() if stage else {}).items()
        }
        facts = {
            "method": PIPELINE,
            "taggers": [tagger.settings for tagger in self.taggers],
            "splits": bool(self.splitter),
            "lemmas_by": self.lemmatizer and self.lemmatizer.tag_layers,
            "parser": self.parser and self.parser.settings,
        }
        store.save(path, KIND, facts, parts)


def stored_pipeline(stored: store.Store, layers: Collection[str] = ()) -> Pipeline:
    """With `layers`, only the stages that those need."""
    facts, wanted = stored.facts, {*layers} or {"feats", "lemma", "head"}
    kept = [own for own in facts["taggers"] if own["layer"] != "feats" or "feats" in wanted]
    by = "lemma" in wanted and facts["lemmas_by"]
    parser = wanted & {*TREE_LAYERS} and facts["parser"]
    return Pipeline(
        [stored_tagger(stored.within(f"{own['layer']}.", own)) for own in kept],
        Splitter.load(stored.within("words.", {})) if facts["splits"] else None,
        Lemmatizer.load(stored.within("lemma.", {}), by) if by else None,
        Parser.load(stored.within("head.", parser)) if parser else None,
    )


def train_pipeline(
    corpus: Corpus, *, words: Corpus | None = None, epochs: int = 8, seed: int = 0
) -> Pipeline:
    """Learn how a treebank splits words, and whichever of `upos`, `xpos`, `feats`, `lemma`, `head`
    and `deprel` it has. The parser makes twice as many passes as the taggers' `epochs`.

    Args:
        words: Plain text in the language. Its words tell which lemmas exist: smile, and not smil.
    """
    taggers, lemmatizer, parser = _taggers(corpus, [*TAG_LAYERS, "feats"], epochs, seed), None, None
    own = [tagger for tagger in taggers if tagger.layers != ["feats"]]
    if filled_layers(corpus, "lemma"):
        lemmatizer = Lemmatizer.train(corpus, _layers_of(own), words)
    if filled_layers(corpus, "head"):
        parser = _parser(
            corpus, own, method=METHODS[0], typed=True, beam=4, epochs=2 * epochs, seed=seed
        )
    return Pipeline(taggers, Splitter.train(corpus, seed), lemmatizer, parser)


def train_parser(
    corpus: Corpus,
    *,
    method: str = "shift-reduce",
    untyped: bool = False,
    beam: int = 4,
    epochs: int = 16,
    seed: int = 0,
) -> Pipeline:
    """Train a dependency parser on a treebank, with the taggers that it needs.

    Args:
        method: `shift-reduce`, `mst` or `cascade`.
        untyped: Learn only the heads; every relation but the root's is `dep`.
        beam: How many analyses `shift-reduce` keeps at each step.
    """
    require_choice("method", method, METHODS)
    require_at_least(1, epochs=epochs, beam=beam)
    if beam > MOST_BEAM:
        raise ParameterError(f"beam must be at most {MOST_BEAM}, got {beam}")
    if not filled_layers(corpus, "head"):
        raise InputError("the corpus has no heads to learn from; a parser needs a CoNLL-U treebank")
    taggers = _taggers(corpus, TAG_LAYERS, 8, seed)
    parser = _parser(
        corpus, taggers, method=method, typed=not untyped, beam=beam, epochs=epochs, seed=seed
    )
    return Pipeline(taggers, Splitter.train(corpus, seed), None, parser)


def _layers_of(taggers: list[Tagger]) -> list[str]:
    return [name for tagger in taggers for name in tagger.layers]


def _taggers(corpus: Corpus, layers: Sequence[str], epochs: int, seed: int) -> list[Tagger]:
    default_layer(corpus)  # which refuses a corpus without tags
    names = filled_layers(corpus, *layers)
    both = "+".join(TAG_LAYERS)
    if {*TAG_LAYERS} <= {*names} and joint_layer(corpus, both).vocabulary.len() <= _MOST_JOINT_TAGS:
        names[:2] = [both]
    return run_all(
        lambda name: train(corpus, layer=name, epochs=epochs, seed=seed), names, "Training taggers"
    )


def _parser(corpus: Corpus, taggers: list[Tagger], **settings: Any) -> Parser:
    corpus = learnable(corpus)
    for tagger in taggers:
        corpus = _as_on_new_text(corpus, tagger)
    return Parser.train(corpus, _layers_of(taggers), **settings)


def _as_on_new_text(corpus: Corpus, tagger: Tagger) -> Corpus:
    """With the tags that each fifth of a corpus gets from a tagger of the rest. A parser that
    learned from the right tags would trust a tagger's too far."""
    own, n_tags = tagger.settings, tagger.tags.len()
    if corpus.n_tokens < _LEAST_TO_FOLD:
        return tagger.tag(corpus)
    gold = tag_ids(joint_layer(corpus, own["layer"]), tagger.tags)
    folds = token_folds(corpus, _FOLDS)

    def tag_fold(fold: int) -> np.ndarray:
        hidden = np.where(folds == fold, np.int32(-1), gold)
        other = PerceptronTagger.train(corpus, hidden, n_tags, own["epochs"], own["seed"])
        return tag_ids_of(other, corpus, n_tags)[folds == fold]

    found = run_all(tag_fold, range(_FOLDS), "Tagging the treebank")
    tags = np.empty(gold.size, found[0].dtype)
    tags[np.argsort(folds, kind="stable")] = np.concatenate(found)
    return tagger.with_tags(corpus, tags)
