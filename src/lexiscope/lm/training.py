"""From a corpus to a model."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Folding
from lexiscope.errors import InputError, ParameterError, require_at_least, require_within
from lexiscope.formats.reading import Source, as_corpus
from lexiscope.formats.texts_or_paths import refuse_file_names
from lexiscope.formats.word_lists import read_tokens
from lexiscope.lm.counting import CountedTrie, count_trie
from lexiscope.lm.estimation import estimate
from lexiscope.lm.held_out import HeldOut
from lexiscope.lm.model import LanguageModel
from lexiscope.lm.ngram_model import NgramModel
from lexiscope.lm.preparation import Preparation, Texts, Tokens, checked_texts
from lexiscope.lm.sequence import MarkedText
from lexiscope.lm.smoothing import DEFAULT_SMOOTHING, SMOOTHINGS, Tuning, smoothing_name
from lexiscope.lm.trie import MAX_ORDER, BackoffTrie
from lexiscope.lm.vocabulary import MARKERS, UNKNOWN, Vocabulary
from lexiscope.runtime.arrays import count_ids
from lexiscope.runtime.cluster import with_resources
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.memory import Size, release_memory
from lexiscope.runtime.ranking import by_falling_count

type WordList = PathLike | Iterable[str]


@with_resources
def train(
    corpus: Corpus | Source | Iterable[str],
    *,
    order: int = 5,
    smoothing: str = DEFAULT_SMOOTHING,
    prune: int | Sequence[int] = (),
    min_count: int = 1,
    max_vocabulary: int | None = None,
    vocabulary: WordList | None = None,
    gamma: float | None = None,
    discount: float | None = None,
    dev: Texts | None = None,
    cache: bool = False,
    classes: int | None = None,
    unit: str = "words",
    layer: str = "word",
    fold_case: bool = False,
    drop_punctuation: bool = False,
    memory: Size | None = None,
    **read_options: Any,
) -> LanguageModel:
    """Train an n-gram model. With the defaults, its numbers are those of KenLM's `lmplz`.

    Args:
        corpus: A corpus; a path or a list of `Path`s, which are read with `read_options`; or a
            list of texts.
        order: The longest n-grams.
        smoothing: One of `lexiscope.lm.smoothing.SMOOTHINGS`.
        prune: Drop the n-grams that occur this often or less: a count for each order, of which
            the last serves for the rest, as in `lmplz --prune`.
        min_count: Count rarer words as the unknown word.
        max_vocabulary: Count all but this many commonest words as the unknown word.
        vocabulary: Know exactly these words: a file of them, or the words themselves.
        gamma: What `lidstone` adds to each count; 0.1 by default.
        discount: The D of `kneser-ney` and `absolute-discounting`; by default it is estimated.
        dev: Text to tune on, for `held-out`, `jelinek-mercer`, `cache` and `classes`. By default
            a part of the corpus is held out for that, and then counted too.
        cache: Mix in a model of the words met so far in the document.
        classes: Mix in a model over this many word classes, which are found by clustering.
        unit: `words` or `characters`.
        layer: The layer to model, such as `xpos`.
        fold_case: Lower-case all text, in training and in scoring.
        drop_punctuation: Leave out punctuation, likewise.
        memory: Use no more than this, such as `2G`, and the disk for the rest.
    """
    smoothing, prune = smoothing_name(smoothing), [prune] if isinstance(prune, int) else list(prune)
    check_order(order)
    _check_options(smoothing, order, prune, gamma, discount)
    is_adaptive = cache or classes is not None
    if dev is not None and not is_adaptive and SMOOTHINGS[smoothing].takes != "dev":
        raise ParameterError(f"{smoothing} is not tuned on dev text; leave that out")
    dev = checked_texts(dev)
    corpus = as_corpus(corpus, **read_options)
    preparation = Preparation.of(
        corpus, layer=layer, unit=unit, fold_case=fold_case, drop_punctuation=drop_punctuation
    )
    tokens = preparation.tokens(corpus)
    words, text = choose_vocabulary(tokens, preparation, min_count, max_vocabulary, vocabulary)
    del tokens, corpus
    release_memory()
    tuning_text = None if dev is None else preparation.marked(dev, words)
    if tuning_text is not None and not tuning_text.n_sentences:
        raise InputError("the dev text is empty")
    settings: dict[str, Any] = {
        "smoothing": smoothing,
        "prune": prune,
        "gamma": gamma,
        "discount": discount,
    }
    settings = {name: value for name, value in settings.items() if value}

    def fit(part: MarkedText) -> NgramModel:
        counted = count_trie(part.ids, words.size, order)
        ngrams, known = estimated(counted, words, part, tuning_text, **settings)
        return NgramModel(ngrams, known, preparation, settings)

    if not is_adaptive:
        return fit(text)
    from lexiscope.lm.adaptive import train_adaptive

    if prune[:1] > [0] or not SMOOTHINGS[smoothing].is_distribution:
        raise ParameterError(
            "a cache or classes go with neither stupid back-off nor pruned unigrams"
        )
    return train_adaptive(text, tuning_text, fit, cache=cache, classes=classes)


def estimated(
    counted: CountedTrie,
    words: Vocabulary,
    text: MarkedText,
    dev: MarkedText | None,
    smoothing: str,
    prune: Sequence[int] = (),
    **parameters: Any,
) -> tuple[BackoffTrie, Vocabulary]:
    """The smoothed and pruned n-grams of some counts, and the words that are left."""
    release_memory()
    held_out = HeldOut(text, dev, words.size, counted.trie.order)
    tuning = Tuning(words.size - 1, held_out, **parameters)
    ngrams, keep = estimate(counted, SMOOTHINGS[smoothing], tuning, prune)
    if keep is None:
        return ngrams, words
    kept = keep[: words.size]
    return ngrams.subset(keep), words if kept.all() else words.subset(kept)


def check_order(order: int) -> None:
    require_within(1, MAX_ORDER, order=order)


def _check_options(
    smoothing: str, order: int, prune: list[int], gamma: float | None, discount: float | None
) -> None:
    if len(prune) > order or prune != sorted(prune) or min(prune, default=0) < 0:
        raise ParameterError(
            f"prune takes up to {order} counts from 0 up, none lower than the one before, "
            "such as 0,1,2"
        )
    for name, value, most in (("gamma", gamma, 1e6), ("discount", discount, 1)):
        if value is not None and SMOOTHINGS[smoothing].takes != name:
            takers = " and ".join(key for key, known in SMOOTHINGS.items() if known.takes == name)
            raise ParameterError(f"{name} is for {takers}, not for {smoothing}")
        if value is not None and not 0 < value <= most:
            raise ParameterError(f"{name} must be above 0 and at most {most:,.0f}, got {value}")


def choose_vocabulary(
    tokens: Tokens,
    preparation: Preparation,
    min_count: int = 1,
    most: int | None = None,
    fixed: WordList | None = None,
) -> tuple[Vocabulary, MarkedText]:
    """The words to know, and the text in their ids. The commonest come first, which keeps the
    busiest nodes together in memory."""
    require_at_least(1, min_count=min_count, max_vocabulary=most)
    if tokens.types.size == 0:
        raise InputError("there are no tokens to train on")
    spellings, counts = tokens.spellings, count_ids(tokens.types, tokens.spellings.len())
    if fixed is not None:
        if min_count > 1 or most is not None:
            raise ParameterError(
                "a fixed vocabulary goes with neither min_count nor max_vocabulary"
            )
        refuse_file_names(fixed if isinstance(fixed, list) else (), whole=False)
        listed = read_tokens(fixed) if isinstance(fixed, str | os.PathLike) else list(fixed)
        given = pl.Series(
            [word for word in listed if word and word not in MARKERS], dtype=pl.String
        )
        if given.is_empty():
            raise InputError("the vocabulary has no words")
        given = preparation.spell(given)
        spellings, counts = pl.concat([spellings, given]), np.pad(counts, (0, given.len()))
    word_of_type, words = Folding.of(spellings)
    counts = np.bincount(word_of_type, counts, words.len()).astype(np.int64)
    wanted = counts >= min_count if fixed is None else words.is_in(given.implode()).to_numpy()
    order = by_falling_count(counts)
    order = order[(wanted & (words != MARKERS[0]).to_numpy())[order]]
    order = order[:most]
    ids = np.full(words.len(), UNKNOWN, dtype=np.int32)
    ids[order] = np.arange(order.size) + len(MARKERS)
    return Vocabulary(words.gather(order)), tokens.marked(ids.take(word_of_type))
