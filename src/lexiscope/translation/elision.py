"""`l'eau` as two words, so that a search for `eau` finds it and each part has its own links."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.errors import ParameterError
from lexiscope.runtime.arrays import offsets_of, ranges

_ELIDED, _VOWELS = r"(?:[cdjlmnst]|\w*qu|[dn]ell|[ds]?[au]ll|un)['’]", "aeiouhyœà-ü"
ELISION = rf"(?i)^({_ELIDED})([{_VOWELS}].*)"
"""An article or pronoun of French or Italian, and the word that it leans on."""
_IN_QUERY = re.compile(rf"(?i)(?<![\w'’-])(?:{_ELIDED}(?=[{_VOWELS}*?])|[*?]['’](?=[{_VOWELS}]))")
_STRING = r'"(?:[^"\\]|\\.)*"'
_CQL_PART = re.compile(rf'\[(?:{_STRING}|[^]"])*\]|{_STRING}(?:\s*%[cdl]+)?')
_ELIDING_TOKEN = re.compile(
    rf'(?i)(\[\s*(?:word|lc)\s*=\s*)?"({_ELIDED})([{_VOWELS}][^"|]*)"(\s*%[cdl]+)?(\s*\])?'
)
_GROUP_OR_WORD = re.compile(r"\([^()]*\|[^()]*\)|\S+")


def parted(corpus: Corpus) -> Corpus:
    """With each elided word a token. An annotated corpus keeps the tokens that its layers fit."""
    word, spacing = corpus.layers["word"], corpus.spacing
    if len(corpus.layers) > 1 or not word.vocabulary.str.contains(ELISION).any():
        return corpus
    parts = word.vocabulary.str.replace(ELISION, "$1\0$2").str.split("\0")
    starts, ids = offsets_of(parts.list.len().to_numpy()), word.ids.astype(np.int64)
    places = offsets_of(np.diff(starts)[ids])
    gaps = np.full(places[-1], spacing.n_types, np.int32)
    gaps[places[:-1]] = spacing.ids
    spellings = parts.explode(), pl.concat([spacing.vocabulary, pl.Series([""])])
    words, spaces = (
        Layer(own, spelt).respelt(spelt)
        for own, spelt in zip((ranges(starts[ids], starts[ids + 1]), gaps), spellings, strict=True)
    )
    return replace(
        corpus,
        layers={"word": words},
        spacing=spaces,
        sentence_offsets=places[corpus.sentence_offsets],
        verbatim={},
    )


def _parted_token(found: re.Match[str]) -> str:
    if not (parts := _ELIDING_TOKEN.fullmatch(found[0])):
        return found[0]
    before, elided, word, flags, after = parts.groups("")
    return f'({before}"{elided}"{flags}{after} {before}"{word}"{flags}{after})'


def parted_query(query: str, *, cql: bool) -> str:
    """A query for a corpus that is `parted`.

    >>> parted_query("de l'eau|vin", cql=False)
    "de (l' eau|vin)"
    >>> print(parted_query('''"de" "l'eau.*"%c''', cql=True))
    "de" ("l'"%c "eau.*"%c)
    """
    if cql:
        query = _CQL_PART.sub(_parted_token, query)
        if any(map(_IN_QUERY.search, re.findall(_STRING, query))):
            raise ParameterError('an elided word is a token here: write "l\'" "eau" for "l\'eau"')
        return query

    def apart(found: re.Match[str]) -> str:
        text, changes = _IN_QUERY.subn(r"\g<0> ", found[0])
        return f"({text})" if changes and "|" in text and text[0] != "(" else text

    return _GROUP_OR_WORD.sub(apart, query)
