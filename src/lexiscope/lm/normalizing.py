"""Back-off weights that make each context total 1, after its n-grams have been mixed or pruned."""

import numpy as np

from lexiscope.lm.trie import BackoffTrie
from lexiscope.runtime.arrays import Floats, run_sums

LEAST_MASS = 1e-7
"""Below this, what is left of a total of 1 is lost in the rounding of its terms."""


def left_over(probabilities: Floats, families: np.ndarray) -> Floats:
    """For each context, 1 less the sum over its n-grams."""
    return np.maximum(1 - run_sums(probabilities, families), LEAST_MASS)


def normalize(ngrams: BackoffTrie) -> None:
    """Set backoff(h) = (1 - Σ p(w | h)) / (1 - Σ p(w | h less its first word)), in place.

    Both sums are over the words that follow h in the trie. The orders go upwards, since each
    relies on the weights below it.
    """
    trie = ngrams.trie
    for n in range(2, trie.order + 1):
        families = trie.families(n)
        own = left_over(10 ** ngrams.probabilities[trie.level(n)].astype(np.float64), families)
        ngrams.backoffs[trie.level(n - 1)] = np.log10(
            own / left_over(ngrams.lower_order(n), families)
        )
