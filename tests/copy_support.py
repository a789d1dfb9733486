"""Made-up texts, and the ways in which people copy them."""

import random
from itertools import accumulate

WORDS = [
    a + b + c
    for a in "bdfgklmnprstvz"
    for b in ("a", "e", "i", "o", "u", "ai", "ou")
    for c in ("n", "ld", "sk", "mp", "tta", "rro", "x", "ng")
]


def made_up_texts(seed, size, length):
    rng, weights = random.Random(seed), list(accumulate(1 / (k + 5) for k in range(len(WORDS))))
    return [" ".join(rng.choices(WORDS, cum_weights=weights, k=length)) for _ in range(size)]


def _changed(text, rng):
    words = text.split()
    for _ in range(max(len(words) // 20, 1)):
        words[rng.randrange(len(words))] = rng.choice(WORDS)
    return " ".join(words)


COPYINGS = {
    "prefix": lambda text, rng: f"RT @user{rng.randrange(999)}: {text}",
    "link": lambda text, rng: f"{text} https://example.org/{rng.randrange(10**6)}",
    "case": lambda text, rng: f"{text.upper()}!",
    "word": _changed,
    "truncated": lambda text, rng: text[: int(len(text) * rng.uniform(0.8, 0.95))] + "…",
    "quoted": lambda text, rng: f"{rng.choice(WORDS)} {rng.choice(WORDS)}:\n> “{text}”",
}
