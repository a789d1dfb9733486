"""Cache models: a word or a pair that a document has used is likely to come again.

    p(w | h) = Σ αᵈ over the earlier places with h w  /  Σ αᵈ over the earlier places with h

where d is how far back the place is, and h is nothing or the word before. Unknown words and
sentence starts are not remembered. Clarkson and Robinson (1997), "Language model adaptation using
mixtures and an exponentially decaying cache".
"""

import math

import numpy as np

from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.vocabulary import START, UNKNOWN
from lexiscope.runtime.arrays import Floats, Ids, Mask, Positions
from lexiscope.runtime.kernels import kernel

CACHES = ((False, 50.0), (False, 1000.0), (True, 1000.0))
"""For each cache: whether it looks at the word before, and the distance at which αᵈ is 1/e."""

_LEAST_WEIGHT = 1e-12


@kernel
def _recall(
    keys: Positions,
    stored: Mask,
    documents: Positions,
    span: float,
    weights: Floats,
    last_seen: Positions,
    recalled: Floats,
) -> None:
    for document in range(documents.size - 1):
        for i in range(documents[document], documents[document + 1]):
            key, weight = keys[i], 0.0
            if last_seen[key] >= documents[document]:
                weight = weights[key] * math.exp((last_seen[key] - i) / span)
            recalled[i] = weight
            weights[key], last_seen[key] = weight + stored[i], i


def _remembered(ids: Ids) -> Mask:
    return (ids != START) & (ids != UNKNOWN)


def _weights(keys: Positions, text: MarkedText, span: float) -> Floats:
    """At each place, the decayed count of its key so far in the document."""
    size, recalled = int(keys.max(initial=0)) + 1, np.empty(keys.size)
    documents = text.sentence_offsets[text.document_sentences]
    _recall(
        keys, _remembered(text.ids), documents, span, np.zeros(size), np.full(size, -1), recalled
    )
    return recalled


def cache_probabilities(text: MarkedText) -> Floats:
    """A row per cache, with the probability of each id; NaN where it has nothing to go by."""
    ids = text.ids.astype(np.int64)
    before = np.append(START, ids)[:-1]
    pairs = np.unique(before << 32 | ids, return_inverse=True)[1]
    rows = []
    for conditional, span in CACHES:
        total = _weights(before * conditional, text, span)
        total[total < _LEAST_WEIGHT] = np.nan
        rows.append(_weights(pairs if conditional else ids, text, span) / total)
    return np.array(rows)


def cache_distributions(history: Ids, n_words: int) -> Floats:
    """A row per cache, with the probability of each word after a history, or NaN."""
    rows, remembered = [], _remembered(history)
    for conditional, span in CACHES:
        places = np.flatnonzero(
            remembered & (np.append(START, history[:-1]) == history[-1])
            if conditional
            else remembered
        )
        weights = np.exp((places - history.size) / span)
        total = weights.sum() if weights.sum() >= _LEAST_WEIGHT else np.nan
        rows.append(np.bincount(history[places], weights, n_words) / total)
    return np.array(rows)
