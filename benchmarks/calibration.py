"""How often a keyword test finds something where there is nothing: random splits of Brown."""

import numpy as np

import lexiscope as ls
from benchmarks import inputs
from lexiscope.corpus.views import view

SPLITS, SEED, SHORT_WORDS = 200, 2027, 500


def shortened(text):
    """The text up to its 500th word; punctuation does not count."""
    tokens = text.split()
    words = np.cumsum([any(map(str.isalnum, token)) for token in tokens])
    return " ".join(tokens[: np.searchsorted(words, SHORT_WORDS) + 1])


def calibration():
    texts = inputs.brown_documents()
    corpus = ls.from_texts([*texts, *map(shortened, texts)], input_format="tokens")
    rng = np.random.default_rng(SEED)
    for name, size, shift in (
        ("250 against 250", 250, 0),
        ("29 against 471", 29, 0),
        (f"250 cut to {SHORT_WORDS} words against 250", 250, len(texts)),
    ):
        found = {"documents": [], "log-likelihood": []}
        for _ in range(SPLITS):
            order = rng.permutation(len(texts))
            sides = view(corpus, np.sort(order[:size]) + shift), view(corpus, np.sort(order[size:]))
            for measure, counts in found.items():
                counts.append(ls.keywords(*sides, measure=measure)["key"].count())
        ours, older = map(np.array, found.values())
        yield {
            "Texts": name,
            "Default: splits with any keyword": f"{np.mean(ours > 0):.1%}",
            "Log-likelihood: the same": f"{np.mean(older > 0):.1%}",
            "Log-likelihood: median keywords": f"{np.median(older):,.0f}",
        }


TABLES = {"calibration": calibration}
