"""Whether text is plainly not English, by how many of its words the English model knows."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Mask, run_sums

IS_ENGLISH = "is_english"
"""The setting of a corpus that has passed, so that no small part of it is refused later."""
_COMMONEST = 100
# The shares of words that the model does not know, knows, and has among its commonest.
_IN_OTHERS, _IN_ENGLISH, _IN_ODD_ENGLISH = np.array([[68, 28, 4], [20, 35, 45], [40, 30, 30]])
_CORPUS_ODDS, _DOCUMENT_ODDS = 30, 300
"""How much likelier the words must be in another language. One document among English ones gets
more benefit of the doubt, and is set beside English as odd as a dictionary's."""
_OTHER_SCRIPT = 8
"""A word in another script counts as so many unknown ones."""


def foreign_documents(corpus: Corpus, known_words: pl.Series) -> Mask:
    """Those that are not English, given the model's words, the commonest first. It is an error if
    they are most of the corpus."""
    words, known = corpus.layers["word"], known_words.str.to_lowercase()
    term_of_type, terms = words.folding(case_sensitive=False)
    stems = terms.str.replace(r"(n't|'[a-z]{1,2})$", "").str.replace(r"^.*-", "")
    grades = sum(stems.is_in(some.implode()).to_numpy() * 1 for some in (known, known[:_COMMONEST]))
    weights = terms.str.contains(r"^\p{L}[\p{L}\p{M}'-]+$").to_numpy() * 1
    weights[terms.str.contains(r"[\p{L}--\p{Latin}--\p{Common}]").to_numpy()] = _OTHER_SCRIPT
    usual, odd = (
        (np.log(_IN_OTHERS / shares)[grades] * weights).astype(np.float32)[term_of_type]
        for shares in (_IN_ENGLISH, _IN_ODD_ENGLISH)
    )
    foreign = run_sums(odd.take(words.ids), corpus.document_offsets) > np.log(_DOCUMENT_ODDS)
    is_most = corpus.document_words[foreign].sum() > corpus.document_words.sum() / 2
    is_refused = is_most or usual @ words.type_counts() > np.log(_CORPUS_ODDS)
    if is_refused and not corpus.settings.get(IS_ENGLISH):
        raise InputError(
            "the text is not English, judging by its words, and only English is built in; "
            "`train pipeline` makes a model for `annotate --model` from a treebank of any language"
        )
    return foreign
