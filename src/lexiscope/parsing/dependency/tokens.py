"""What the parsers know of each token."""

from collections.abc import Callable, Sequence

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.runtime.arrays import Keys
from lexiscope.tagging import spelling

ATTRIBUTES = ["word", "ending", "class", "tag", "both", "pauses"]
"""`class` is the coarser of two tags, `tag` the two together and `both` those with the word.
`pauses` counts the marks of punctuation so far."""
WORD, ENDING, CLASS, TAG, _, PAUSES = range(len(ATTRIBUTES))


def class_bits(classes: Keys) -> Keys:
    """One of 64 bits for each class, so that a set of classes is a number."""
    return np.uint64(1) << (classes >> np.uint64(58))


def describer(corpus: Corpus, tag_layers: Sequence[str]) -> Callable[[slice], Keys]:
    """From some tokens to their `ATTRIBUTES`."""
    words, tags = corpus.layers["word"], [corpus.layer(name) for name in tag_layers]
    spelt, is_pause = spelling.spellings(words), ~words.is_word
    lower, suffix, shape, exact = map(
        spelling.ATTRIBUTES.index, ("lower", "suffix3", "shape", "word")
    )
    terms, endings = spelt[:, lower].copy(), spelt[:, suffix] + spelt[:, shape]
    codes = [spelling.spellings(layer)[:, exact].copy() for layer in tags]

    def describe(tokens: slice) -> Keys:
        ids = words.ids[tokens]
        coarse, fine = (codes[k].take(tags[k].ids[tokens]) for k in (0, -1))
        word, tag = terms.take(ids), coarse * np.uint64(3) + fine
        pauses = np.cumsum(is_pause.take(ids), dtype=np.uint64)
        return np.column_stack([word, endings.take(ids), coarse, tag, word + tag, pauses])

    return describe
