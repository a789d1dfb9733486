"""Several models mixed into one back-off model."""

from collections.abc import Sequence

import numpy as np

from lexiscope.errors import ParameterError
from lexiscope.formulas.mixture import mixture_weights
from lexiscope.lm.common_vocabulary import CommonVocabulary
from lexiscope.lm.loading import as_ngram_model
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.normalizing import normalize
from lexiscope.lm.preparation import Texts
from lexiscope.lm.trie import BackoffTrie, Trie
from lexiscope.lm.vocabulary import START, Vocabulary
from lexiscope.runtime.arrays import run_offsets
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.notes import log, progress


def mix(
    models: Sequence[LanguageModel | PathLike],
    *,
    dev: Texts | None = None,
    weights: Sequence[float] = (),
) -> NgramModel:
    """One model with the n-grams of all, each with the probability Σ λᵢ pᵢ(w | h).

    Back-off weights are then found anew, as in SRILM's `ngram -mix-lm`. The vocabulary is the
    union, and a model's probability of "unknown" is shared among the words that it lacks.

    Args:
        dev: Text like that to be scored; the weights λ are those that make it most likely.
        weights: The λ themselves, which are scaled to total 1. With neither, they are equal.

    The weights that were used are in the result's `settings["weights"]`.
    """
    if isinstance(models, str) or len(models) < 2:
        raise ParameterError("mixing takes two models or more")
    shares = np.array(weights if len(weights) else [1] * len(models), dtype=np.float64)
    if dev is not None and len(weights):
        raise ParameterError("give dev text or weights, not both")
    if shares.size != len(models) or not (np.isfinite(shares) & (shares > 0)).all():
        raise ParameterError(f"give a weight above 0 for each of the {len(models)} models")
    parts = [as_ngram_model(model, "mixed") for model in models]
    common = CommonVocabulary(parts)
    if dev is not None:
        text = common.marked(dev)
        shares = mixture_weights(
            np.array([10 ** member.log10(text)[text.ids != START] for member in common.members])
        )
    shares /= shares.sum()
    log.info("Weights: %s.", ", ".join(f"{share:.4f}" for share in shares))

    trie = _union(parts, common.words)
    mixed = np.zeros(trie.levels[-1], dtype=np.float32)
    with progress("Mixing", mixed.size) as advance:
        for n in range(1, trie.order + 1):
            for which, rows in trie.ngrams(n):
                for part, member, share in zip(parts, common.members, shares, strict=True):
                    own = part.ngrams.score_last(member.own_id.take(rows[:, -part.order :]))
                    mixed[trie.level(n)][which] += share * own * member.share.take(rows[:, -1])
                advance(len(rows))
    mixed[trie.words == START] = 0
    with np.errstate(divide="ignore"):
        ngrams = BackoffTrie(
            trie, np.log10(np.minimum(mixed, 1)), np.zeros(trie.levels[-2], np.float32)
        )
    normalize(ngrams)
    settings = {"smoothing": "mixture", "weights": shares.tolist()}
    return NgramModel(ngrams, common.words, common.preparation, settings)


def _union(models: Sequence[NgramModel], words: Vocabulary) -> Trie:
    """The trie of every n-gram that any of the models has."""
    union = Trie.of_unigrams(words.size)
    word_ids = [words.ids(model.vocabulary.words) for model in models]
    nodes = {k: ids.astype(np.int64) for k, ids in enumerate(word_ids)}  # in the union, by model
    for n in range(2, max(model.order for model in models) + 1):
        keys = {}
        for k, model in enumerate(models):
            if n <= model.order:
                trie = model.ngrams.trie
                contexts = np.repeat(nodes[k], np.diff(trie.families(n)))
                keys[k] = contexts * words.size + word_ids[k].take(trie.words[trie.level(n)])
        distinct = np.sort(np.concatenate(list(keys.values())))
        distinct = distinct[run_offsets(distinct)[:-1]]
        union = union.extended(distinct // words.size, (distinct % words.size).astype(np.int32))
        nodes = {k: union.find(*np.divmod(own, words.size)) for k, own in keys.items()}
    return union
