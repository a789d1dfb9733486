"""How varied the vocabulary of a corpus, or of each document, is."""

from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields, with_fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.terms import Terms
from lexiscope.errors import require_at_least
from lexiscope.lexis.overview import word_lengths
from lexiscope.runtime.arrays import offsets_of
from lexiscope.runtime.notes import progress

_COUNTS = ("words", "types", "hapaxes")
_MEASURES = ("ttr", "mattr", "mtld", "hdd", "yule_k", "word_length", "sentence_length")


@by_group
def diversity(
    corpus: Corpus,
    *,
    per_document: bool = False,
    window: int = 100,
    case_sensitive: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """Lexical diversity and mean lengths, of the corpus or with `per_document` of each document.

    Args:
        window: Words in the moving window of `mattr`.

    Returns:
        `words`, `types`, `hapaxes`; `ttr` (types / words, which falls as a text gets longer);
        `mattr`, `mtld`, `hdd` and `yule_k`, which do not; the mean `word_length` in characters
        and `sentence_length` in words. A measure is null where a text is too short for it.
    """
    from lexiscope.formulas import richness

    require_at_least(2, window=window)
    terms = Terms.of(corpus, case_sensitive=case_sensitive)
    sequence, characters = terms.sequence(), word_lengths(terms)
    sentence_words = corpus.count_words(corpus.sentence_offsets)
    edges = corpus.document_sentences if per_document else np.array([0, sentence_words.size])
    word_offsets = offsets_of(sentence_words)[edges].tolist()
    sentences = np.diff(offsets_of(sentence_words > 0)[edges]).tolist()
    recurrence = richness.Recurrence(terms.size)
    rows = []
    with progress("Measuring", len(sentences)) as advance:
        for (start, stop), n_sentences in zip(pairwise(word_offsets), sentences, strict=True):
            ids = sequence[start:stop]
            types, counts = np.unique(ids, return_counts=True)
            forward, backward = recurrence.distances(ids), recurrence.distances(ids[::-1])
            rows.append(
                (
                    ids.size,
                    types.size,
                    np.count_nonzero(counts == 1),
                    types.size / ids.size if ids.size else None,
                    richness.mattr(forward, window),
                    richness.mtld(forward, backward),
                    richness.hdd(counts),
                    richness.yule_k(counts),
                    (characters[types] * counts).sum() / ids.size if ids.size else None,
                    ids.size / n_sentences if ids.size else None,
                )
            )
            advance(1)
    schema = {**dict.fromkeys(_COUNTS, pl.Int64), **dict.fromkeys(_MEASURES, pl.Float64)}
    table = pl.DataFrame(rows, schema=schema, orient="row")
    return with_fields(corpus.documents, table) if per_document else table
