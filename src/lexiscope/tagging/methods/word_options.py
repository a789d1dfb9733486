"""The set of labels that each word had in training, as one more attribute of a token."""

from typing import NamedTuple

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.duplicates import same_words
from lexiscope.corpus.layer import Layer
from lexiscope.corpus.shingles import Wording
from lexiscope.runtime.arrays import Ids, Keys, Positions, offsets_of
from lexiscope.runtime.store import Store
from lexiscope.tagging.spelling import ATTRIBUTES, places_among, spellings

_FOLDS, _LEAST_SHARE = 10, 0.1
_HARMLESS_REPEATS = 0.2
"""Of the tokens. CoNLL-2002 Spanish repeats 8%, and gains nothing if copies share a fold."""
_LOWER = ATTRIBUTES.index("lower")


def token_folds(corpus: Corpus, n_folds: int) -> Positions:
    """Each token's fold, for jackknifing: equal stretches of the corpus. Where many sentences
    recur, each goes with its first copy, or hardly a word would be new to its fold."""
    bounds = corpus.sentence_offsets
    folds = np.arange(corpus.n_tokens) * n_folds // corpus.n_tokens
    firsts, lengths = same_words(Wording.of(corpus, bounds)), np.diff(bounds)
    if lengths[firsts != np.arange(firsts.size)].sum() <= _HARMLESS_REPEATS * corpus.n_tokens:
        return folds
    before = offsets_of(lengths * (firsts == np.arange(firsts.size)))
    return np.repeat(before[firsts] * n_folds // before[-1], lengths)


def _hashed_sets(terms: Ids, labels: Ids, n_terms: int, n_labels: int) -> Keys:
    """For each term, a hash of the set of labels that it has often enough; 0 if it has none."""
    pairs, counts = np.unique(terms.astype(np.int64) * n_labels + labels, return_counts=True)
    term, label = np.divmod(pairs, n_labels)
    usual = counts >= _LEAST_SHARE * np.bincount(terms, minlength=n_terms)[term]
    codes = np.random.default_rng(0).integers(1, 1 << 63, n_labels, dtype=np.uint64)
    options = np.zeros(n_terms, dtype=np.uint64)
    np.add.at(options, term[usual], codes[label[usual]])
    return options


class WordOptions(NamedTuple):
    terms: Keys
    options: Keys

    @classmethod
    def train(cls, corpus: Corpus, gold: Ids, n_labels: int) -> tuple["WordOptions", Keys]:
        """With each training token's options. These come from the rest of the corpus, so that they
        are as fallible as on new text."""
        words = corpus.layers["word"]
        terms, term_of_type = np.unique(spellings(words)[:, _LOWER], return_inverse=True)
        ids, known = term_of_type.astype(np.int32)[words.ids], gold >= 0
        folds = token_folds(corpus, _FOLDS)
        of_tokens = np.zeros(gold.size, np.uint64)
        for fold in range(_FOLDS):
            inside, rest = folds == fold, (folds != fold) & known
            of_terms = _hashed_sets(ids[rest], gold[rest], terms.size, n_labels)
            of_tokens[inside] = of_terms[ids[inside]]
        options = _hashed_sets(ids[known], gold[known], terms.size, n_labels)
        return cls(terms[options != 0], options[options != 0]), of_tokens

    def after_spellings(self, words: Layer) -> Keys:
        """Each type's `ATTRIBUTES`, then its options."""
        spelt = spellings(words)
        places = places_among(self.terms, spelt[:, _LOWER])
        return np.column_stack([spelt, np.append(self.options, np.uint64(0))[places]])

    @classmethod
    def load(cls, stored: Store) -> "WordOptions":
        return cls(*map(stored.array, cls._fields))
