"""How well a topic's leading words go together."""

import numpy as np

from lexiscope.documents.topic_text import Bags
from lexiscope.runtime.arrays import Floats, Mask, Positions


def coherence(bags: Bags, leading: Positions, n_words: int) -> tuple[Floats, Mask]:
    """For each row of words, the mean NPMI of its pairs, and which of the words occur at all.

        NPMI(a, b) = ln(P(a, b) / (P(a) P(b))) / −ln P(a, b)

    P is the share of the passages that have the words. It is −1 for words that never meet and 1
    for words that are never apart. A word that is absent is in no pair, and with no pair the mean
    is NaN. Bouma (2009); Lau, Newman and Baldwin (2014).
    """
    from scipy.sparse import csr_array

    wanted, places = np.unique(leading, return_inverse=True)
    column_of = np.full(n_words, -1, dtype=np.int32)
    column_of[wanted] = np.arange(wanted.size)
    columns = column_of.take(bags.words)
    kept = np.flatnonzero(columns >= 0)
    cells = np.ones(kept.size, np.float32), columns[kept], np.searchsorted(kept, bags.offsets)
    presence = csr_array(cells, shape=(bags.lengths.size, wanted.size)).tocsc()
    presence.sum_duplicates()
    presence.data[:] = 1
    passages = max(np.count_nonzero(bags.lengths), 1)
    first, second = np.triu_indices(leading.shape[1], 1)
    means, occurs = np.full(len(leading), np.nan), np.diff(presence.indptr)[places] > 0
    for topic, own in enumerate(places):
        part = presence[:, own]
        shares = (part.T @ part).toarray().astype(np.float64) / passages
        both, apart = shares[first, second], shares[first, first] * shares[second, second]
        scores, meet = np.where(both > 0, 1.0, -1.0), (both > 0) & (both < 1)
        scores[meet] = np.log(both[meet] / apart[meet]) / -np.log(both[meet])
        if apart.any():
            means[topic] = scores[apart > 0].mean()
    return means, occurs
