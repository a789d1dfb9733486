"""Making a tagger from a tagged corpus, or from its stored form."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.corpus.shingles import Wording
from lexiscope.errors import InputError, ParameterError, require_at_least, require_choice
from lexiscope.learn.fingerprints import Fingerprints
from lexiscope.query.labels import likeliest_first, spelt_as
from lexiscope.query.strings import matching, spellings_of
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.store import Store, is_store
from lexiscope.tagging.chunks.tables import labelled_spans
from lexiscope.tagging.layers import (
    TAG_LAYERS,
    default_layer,
    filled_layers,
    is_value,
    joint_layer,
    tag_ids,
    used_values,
)
from lexiscope.tagging.methods.backoff import CONTEXTS, BackoffTagger
from lexiscope.tagging.methods.baum_welch import allowed_tags, baum_welch
from lexiscope.tagging.methods.brill import BrillTagger
from lexiscope.tagging.methods.hmm import HiddenMarkovTagger
from lexiscope.tagging.methods.perceptron_tagger import PerceptronTagger
from lexiscope.tagging.methods.span_tagger import SpanTagger, iob2_tags
from lexiscope.tagging.tagger import KIND, Method, Tagger
from lexiscope.text.tagsets import tagset_of

_LINEAR = ("perceptron", "maxent")
_WHOLE = (*_LINEAR, "hmm", "baum-welch", "brill")
METHODS = (*_WHOLE, *CONTEXTS)
MOST_TAGS, MOST_KINDS = 5000, 100
_MOST_COUNTED_TAGS = 1000
SPANS, PIPELINE = "spans", "pipeline"


def train(
    corpus: Corpus,
    *,
    method: str = "perceptron",
    layer: str | None = None,
    rules: Mapping[str, str] | None = None,
    dictionary: Corpus | None = None,
    max_rules: int = 500,
    epochs: int = 8,
    seed: int = 0,
) -> Tagger:
    """Train a tagger on a tagged corpus. Tokens whose tag is `_` are context only.

    Args:
        method: `perceptron`, `maxent`, `hmm`, `baum-welch`, `brill`, or a back-off chain such as
            `bigram,lookup` of `trigram`, `bigram`, `lookup`, `affix`, `regex` and `default`.
        layer: The tags to learn; by default `upos`, or else `xpos`. With `upos+xpos` one tagger
            gives both, and they agree.
        rules: For `regex`: regular expressions for whole words, in order, each with its tag,
            which may be in another case than the corpus's.
        dictionary: For `baum-welch`, whose corpus needs no tags: a tagged corpus, from which it
            takes only the tags that each word can have.
        max_rules: The most rules that `brill` learns.
        epochs: Passes over the corpus, for `perceptron`, `maxent` and `baum-welch`.
    """
    require_at_least(1, epochs=epochs, max_rules=max_rules)
    require_at_least(0, seed=seed)
    chain, rules = _chain(method), rules or {}
    if bool(rules) != ("regex" in chain):
        raise ParameterError("rules and the method regex go together")
    if (dictionary is not None) != (chain == ["baum-welch"]):
        raise ParameterError("a dictionary and the method baum-welch go together")
    if not corpus.n_tokens:
        raise InputError("the corpus has no tokens")
    tagged, words = corpus if dictionary is None else dictionary, corpus.layers["word"]
    layer = layer or default_layer(tagged)
    if "word" in layer.split("+"):
        raise ParameterError("the layer to learn cannot be the words themselves")
    given = joint_layer(tagged, layer)
    rules = _in_corpus_tags(rules, used_values(given), words) if rules else rules
    tags = pl.concat([used_values(given), pl.Series(list(rules.values()), dtype=pl.String)])
    tags = tags.filter(is_value(tags, layer)).unique().sort()
    gold = tag_ids(given, tags)
    if not (gold >= 0).any():
        raise InputError(f"no token has a value in the layer {layer}")
    if tags.len() > (most := _MOST_COUNTED_TAGS if chain[0] in ("hmm", "brill") else MOST_TAGS):
        raise InputError(f"{layer} has {tags.len():,} values, and {chain[0]} takes {most:,}")
    if untagged := np.count_nonzero(gold < 0):
        log.warning("Not learned from: %s with no %s.", counted(int(untagged), "token"), layer)
    if dictionary is not None:
        allowed = allowed_tags(words, dictionary.layers["word"], gold, tags.len())
        gold, likelihoods = baum_welch(corpus, allowed, epochs, seed)
        log.info("Log-likelihood by round: %s.", "; ".join(f"{x:,.0f}" for x in likelihoods))
    learned: Method
    if chain[0] in _LINEAR:
        learned = PerceptronTagger.train(
            corpus, gold, tags.len(), epochs, seed, logistic=chain == ["maxent"]
        )
    elif chain == ["brill"]:
        learned = BrillTagger.train(corpus, gold, tags, max_rules)
    elif chain[0] in _WHOLE:
        learned = HiddenMarkovTagger.train(corpus, gold, tags.len())
    else:
        numbered = {pattern: tags.to_list().index(tag) for pattern, tag in rules.items()}
        learned = BackoffTagger.train(corpus, gold, chain, numbered)
    settings = {"method": ",".join(chain), "layer": layer, "epochs": epochs, "seed": seed}
    return Tagger(settings, tags, _known_words(corpus), learned, _sentences_in(corpus))


def _in_corpus_tags(rules: Mapping[str, str], tags: pl.Series, words: Layer) -> dict[str, str]:
    """Rules with their tags spelt as the corpus has them. A new tag is for new words: on those that
    the corpus has, it could only be wrong."""
    spelt = dict(zip(rules, spelt_as(pl.Series(list(rules.values())), tags), strict=True))
    for pattern, tag in spelt.items():
        if tag in tags:
            if tag != rules[pattern]:
                log.info("Took the tag %s to be the corpus's %s.", rules[pattern], tag)
        elif readings := tags.filter(tags.str.to_lowercase() == tag.lower()).to_list():
            raise ParameterError(
                f"the tag {tag} may be {' or '.join(readings)}; write one of those"
            )
        else:
            fitted = np.count_nonzero(
                matching(spellings_of(words), pattern) & (words.type_counts() > 0)
            )
            if fitted > (0 if tagset_of(tags.to_list()) else 1):
                raise ParameterError(
                    f"the rule {pattern}={tag} would be wrong on every word of the corpus that it "
                    f"fits, as none has that tag; there are "
                    f"{listed(likeliest_first(tag, tags), 25)}"
                )
            log.warning("The tag %s is not in the corpus, so only its rule gives it.", tag)
    return spelt


def _sentences_in(corpus: Corpus) -> Fingerprints:
    return Fingerprints.exact(Wording.of(corpus, corpus.sentence_offsets))


def train_chunker(
    corpus: Corpus, *, layer: str = "chunk", epochs: int = 12, seed: int = 0
) -> Tagger:
    """Train a chunker on a layer of IOB tags. It uses the corpus's part-of-speech tags, if there
    are any, and then needs such tags on what it chunks."""
    helpers = (name for name in filled_layers(corpus, *TAG_LAYERS) if name != layer)
    return _span_tagger(corpus, layer, next(helpers, None), epochs, seed)


def train_entities(
    corpus: Corpus, *, layer: str = "entity", epochs: int = 12, seed: int = 0
) -> Tagger:
    """Train a finder of named entities on a layer of IOB tags. It needs only words."""
    return _span_tagger(corpus, layer, None, epochs, seed)


def _span_tagger(
    corpus: Corpus, layer: str, helped_by: str | None, epochs: int, seed: int
) -> Tagger:
    require_at_least(1, epochs=epochs)
    require_at_least(0, seed=seed)
    spans = labelled_spans(corpus, layer)
    if not spans.starts.size:
        raise InputError(f"the layer {layer} marks no spans to learn from")
    if len(spans.names) > MOST_KINDS:
        raise InputError(
            f"{layer} has {len(spans.names):,} kinds of span; the most is {MOST_KINDS}"
        )
    settings: dict[str, Any] = {"method": SPANS, "layer": layer, "tag_layer": helped_by}
    if helped_by:
        settings["given_tags"] = sorted(used_values(corpus.layer(helped_by)))
    learned = SpanTagger.train(corpus, spans, helped_by, epochs, seed)
    return Tagger(
        {**settings, "epochs": epochs, "seed": seed},
        iob2_tags(spans.names),
        _known_words(corpus),
        learned,
        _sentences_in(corpus),
    )


def _known_words(corpus: Corpus) -> pl.Series:
    """The commonest first."""
    words = corpus.layers["word"]
    order = np.argsort(-words.type_counts(), kind="stable")
    return spellings_of(words).gather(order[: np.count_nonzero(words.type_counts())])


@contextmanager
def opened(path: PathLike) -> Iterator[Store]:
    if not is_store(path):
        raise InputError(f"{path} is not a stored tagger; `lexiscope train` makes one")
    stored = Store(path, KIND)
    try:
        yield stored
    except KeyError, TypeError, ParameterError:
        raise stored.damaged("its settings cannot be understood") from None


def load(path: PathLike) -> Tagger:
    """Open a stored tagger, chunker or finder of entities."""
    with opened(path) as stored:
        if stored.facts["method"] == PIPELINE:
            raise InputError(f"{path} is a pipeline, and this needs one tagger")
        return stored_tagger(stored)


def stored_tagger(stored: Store) -> Tagger:
    name = stored.facts["method"]
    if not isinstance(name, str) or not isinstance(stored.facts["layer"], str):
        raise stored.damaged("its settings cannot be understood")
    chain = [name] if name == SPANS else _chain(name)
    tags = stored.table("tags")["tag"]
    method: Method
    if chain[0] in _LINEAR:
        method = PerceptronTagger.load(stored, tags.len())
    elif chain == [SPANS]:
        method = SpanTagger.load(stored, tags.len() // 2)
    elif chain == ["brill"]:
        method = BrillTagger.load(stored)
    elif chain[0] in _WHOLE:
        method = HiddenMarkovTagger.load(stored)
    else:
        method = BackoffTagger.load(stored, chain)
    return Tagger(
        stored.facts, tags, stored.table("words")["word"], method, Fingerprints.from_store(stored)
    )


def _chain(method: str) -> list[str]:
    chain = [name.strip().lower() for name in method.split(",")]
    for name in chain:
        require_choice("method", name, METHODS)
    if not (whole := [name for name in chain if name in _WHOLE]):
        return list(dict.fromkeys([*chain, "default"]))
    if len(chain) > 1:
        raise ParameterError(f"{whole[0]} tags every word, so it cannot be part of a chain")
    return chain
