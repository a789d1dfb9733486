"""Questions to a corpus that is already in memory."""

import nltk

import lexiscope as ls
from benchmarks import inputs
from benchmarks.harness import race, versus


def nltk_bigrams(words):
    finder = nltk.BigramCollocationFinder.from_words(words)
    finder.apply_freq_filter(5)
    return finder.score_ngrams(nltk.BigramAssocMeasures.likelihood_ratio)


def words():
    corpus = ls.read(inputs.gcide())
    tokens = corpus.layers["word"].values()
    folded = tokens.str.to_lowercase().to_list()
    ours, theirs = race(
        lambda: ls.collocations(corpus, measure="log-likelihood", punctuation=True),
        lambda: nltk_bigrams(folded),
    )
    yield versus("GCIDE: all bigrams by log-likelihood", ours, "NLTK", theirs, 30)

    index = nltk.ConcordanceIndex(tokens.to_list(), key=str.lower)
    lines = ls.concordance(corpus, "water").height
    assert lines == len(index.find_concordance("water"))
    ours, theirs = race(
        lambda: ls.concordance(corpus, "water"), lambda: index.find_concordance("water"), runs=30
    )
    yield versus(f"GCIDE: the {lines:,} lines of *water*", ours, "NLTK, index built", theirs, 10)


TABLES = {"words": words}
