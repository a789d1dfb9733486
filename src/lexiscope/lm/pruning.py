"""Making a trained model smaller, by dropping the n-grams that it would miss least."""

import numpy as np

from lexiscope.errors import ParameterError, require_at_least
from lexiscope.lm.loading import as_ngram_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.normalizing import left_over, normalize
from lexiscope.lm.trie import BackoffTrie
from lexiscope.lm.vocabulary import END, START
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import log, progress


def prune(
    model: LanguageModel | PathLike, *, threshold: float | None = None, size: int | None = None
) -> NgramModel:
    """Drop the n-grams whose loss changes the model least, by relative entropy.

    Unigrams always stay, and so do the context and the suffix of any n-gram that stays, which
    KenLM relies on. Stolcke (1998), "Entropy-based pruning of backoff language models".

    Args:
        threshold: Drop an n-gram if that raises the model's own perplexity by less than this
            share, such as 1e-7.
        size: Or keep at most this many n-grams in all.
    """
    if (threshold is None) == (size is None):
        raise ParameterError("give either a threshold or a size")
    require_at_least(0, threshold=threshold)
    model = as_ngram_model(model, "pruned")
    n_words = model.vocabulary.size
    if size is not None and size < n_words:
        raise ParameterError(f"size must be at least the model's {n_words:,} words, which all stay")
    worth = _worth(model.ngrams)
    if size is None:
        keep = worth >= np.log1p(threshold or 0)
    elif size < worth.size:
        keep = worth > np.partition(worth, -size - 1)[-size - 1]
    else:
        keep = np.ones(worth.size, dtype=np.bool_)
    ngrams = model.ngrams.subset(keep)
    normalize(ngrams)
    log.info("Kept %s of %s n-grams.", f"{keep.sum():,}", f"{keep.size:,}")
    settings = {**model.settings, "entropy_pruning": {"threshold": threshold, "size": size}}
    return NgramModel(ngrams, model.vocabulary, model.preparation, settings)


def _worth(ngrams: BackoffTrie) -> Floats:
    """For each node, the most relative entropy that it or an n-gram that needs it stands for."""
    trie = ngrams.trie
    worth = np.full(trie.levels[-1], np.inf)
    chances = 10 ** ngrams.probabilities[trie.level(1)].astype(np.float64)
    chances[START] = chances[END]
    with progress("Pruning", 2 * trie.order) as advance:
        for n in range(2, trie.order + 1):
            own = 10 ** ngrams.probabilities[trie.level(n)].astype(np.float64)
            chances = np.repeat(chances, np.diff(trie.families(n)))
            worth[trie.level(n)] = chances * _divergence(
                own, ngrams.lower_order(n), trie.families(n)
            )
            chances *= own
            advance(1)
        for n in range(trie.order, 2, -1):
            own = worth[trie.level(n)].copy()
            np.maximum.at(worth, trie.parents(n), own)
            for which, rows in trie.ngrams(n):
                suffixes = trie.locate(rows[:, 1:])
                np.maximum.at(worth, suffixes[suffixes >= 0], own[which][suffixes >= 0])
            advance(1)
    return worth


def _divergence(own: Floats, lower: Floats, families: np.ndarray) -> Floats:
    """D(p ‖ p') within its context h if each n-gram h w alone were dropped, in nats.

        D = p(w|h) ln(p(w|h) / (α' p(w|h'))) + L ln(α / α')

    L is the probability of the words that back off, α = L / L' the back-off weight with L' their
    probability after the shorter context h', and α' = (L + p(w|h)) / (L' + p(w|h')).
    """
    sizes = np.diff(families)
    left, lower_left = (np.repeat(left_over(p, families), sizes) for p in (own, lower))
    own, lower = np.maximum(own, 1e-300), np.maximum(lower, 1e-300)
    new_weight = (left + own) / (lower_left + lower)
    divergence = own * (np.log(own / lower) - np.log(new_weight))
    return np.maximum(divergence + left * np.log(left / lower_left / new_weight), 0)
