"""Tags as users name them in queries and patterns: in any layer of tags, with wildcards."""

import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.errors import InputError, ParameterError
from lexiscope.query.criteria import Types
from lexiscope.query.labels import likeliest_first
from lexiscope.query.strings import matching
from lexiscope.runtime.notes import listed
from lexiscope.text.tagsets import tagset_of, term_class

JUSTESON_KATZ = ("A N", "N N", "A A N", "A N N", "N A N", "N N N", "N P N")
"""Justeson and Katz (1995), "Technical terminology: some linguistic properties and an algorithm
for identification in text"."""


def _tag_layers(corpus: Corpus) -> list[Layer]:
    names = [name for name in ("xpos", "upos") if name in corpus.layer_names]
    return [corpus.layer(name) for name in names or ["xpos"]]


def tagged(corpus: Corpus, tag: str) -> Types:
    """The tokens with a tag such as `NNS`, `N*`, `JJ|RB` or `NOUN`, in the first layer that
    has it."""
    pattern = pl.escape_regex(tag)
    if len(tag) > 1 or tag == "*":
        pattern = pattern.replace(r"\*", ".*").replace(r"\?", ".").replace(r"\|", "|")
    layers = _tag_layers(corpus)
    for layer in [*layers, None]:
        try:
            layer = layer or corpus.layer("coarse")
        except InputError:
            break
        if (mask := matching(layer.vocabulary, pattern, "c")).any():
            return Types(layer, mask)
    known = listed(likeliest_first(tag, layers[0].vocabulary), 25)
    raise ParameterError(f"no token has the tag {tag}; there are {known}")


def tag_patterns(corpus: Corpus, patterns: str) -> list[list[Types]]:
    """The tags of each pattern in `ADJ NOUN,NOUN NOUN`, or of `justeson-katz`."""
    if patterns.lower().replace("_", "-") != "justeson-katz":
        found = [
            [tagged(corpus, tag) for tag in tags]
            for part in patterns.split(",")
            if (tags := part.split())
        ]
        if not found:
            raise ParameterError(
                'the pattern is empty; give tags such as "ADJ NOUN", or justeson-katz'
            )
        return found
    for layer in _tag_layers(corpus):
        if tagset := tagset_of(tags := layer.vocabulary.to_list()):
            classes = pl.Series([term_class(tag, tagset) for tag in tags], dtype=pl.String)
            kinds = {name: Types(layer, (classes == name).to_numpy()) for name in "ANP"}
            return [[kinds[name] for name in pattern.split()] for pattern in JUSTESON_KATZ]
    raise InputError(
        "justeson-katz needs Brown, Penn or UD tags; write the patterns in this corpus's own"
    )
