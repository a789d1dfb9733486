"""Relations between named entities, by the words between them."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.runtime.arrays import containing
from lexiscope.runtime.notes import listed
from lexiscope.tagging.chunks.tables import labelled_spans, span_table
from lexiscope.text.expressions import Expression
from lexiscope.text.normalizing import normalized, normalized_word


@annotating
def relations(
    corpus: Corpus,
    pattern: str,
    *,
    subject: str | None = None,
    object: str | None = None,
    window: int = 10,
    layer: str = "entity",
) -> pl.DataFrame:
    """Neighbouring entities in a sentence, where the text between them has a match of a regular
    expression, in any case.

    Args:
        subject: The label of the first entity; `object` is that of the second. By default, any.
        window: The most tokens between them.

    Returns:
        `document`, `subject`, the text between as the `relation`, `object`, their labels, and the
        `sentence`.
    """
    require_at_least(0, window=window)
    corpus.layer(layer)  # which has English text annotated
    found, bounds = labelled_spans(corpus, layer), corpus.sentence_offsets
    starts, stops, labels = found.starts, found.stops, span_table(found)["label"]
    sentences = containing(bounds, starts)
    fits = (sentences[:-1] == sentences[1:]) & (starts[1:] - stops[:-1] <= window)
    for wanted, side in ((subject, slice(-1)), (object, slice(1, None))):
        if wanted is not None:
            if wanted.lower() not in map(str.lower, found.names):
                raise ParameterError(f"there is no label {wanted}, only {listed(found.names, 20)}")
            fits &= (labels.str.to_lowercase() == wanted.lower()).to_numpy()[side]
    first = np.flatnonzero(fits)
    between = passages(corpus, stops[first], starts[first + 1]).str.strip_chars()
    expression = Expression(normalized_word(pattern, case_sensitive=True), "si")
    kept = expression.matches(normalized(between, case_sensitive=True))
    first, sentences = first[kept], sentences[first[kept]]
    texts = {
        "subject": passages(corpus, starts[first], stops[first]),
        "relation": between.filter(kept),
        "object": passages(corpus, starts[first + 1], stops[first + 1]),
        "subject_label": labels.gather(first),
        "object_label": labels.gather(first + 1),
        "sentence": passages(corpus, bounds[sentences], bounds[sentences + 1]),
    }
    documents = containing(corpus.document_offsets, starts[first])
    return pl.DataFrame({"document": corpus.documents["document"].gather(documents), **texts})
