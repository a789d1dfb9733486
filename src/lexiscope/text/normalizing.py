"""Which spellings are the same term. Everything here runs once per vocabulary entry."""

import polars as pl

from lexiscope.errors import require_choice

# Differences that a reader does not see, or that only the typesetter made.
_INVISIBLE = "\u00ad\u2060\ufeff\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_VARIANTS = {
    **dict.fromkeys(_INVISIBLE, ""),
    **{"’": "'", "‐": "-", "‑": "-"},
    **{"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"},
}


def _beyond_ascii(strings: pl.Series) -> pl.Series:
    return (strings.str.len_bytes() != strings.str.len_chars()).arg_true()


def composed(strings: pl.Series) -> pl.Series:
    """The strings in Unicode's form NFC; the same Series if they all are."""
    some = _beyond_ascii(strings)
    before = strings.gather(some)
    after = before.str.normalize("NFC")
    return strings if after.equals(before) else strings.clone().scatter(some, after)


def normalized(strings: pl.Series, *, case_sensitive: bool) -> pl.Series:
    """The term that each spelling counts as.

    >>> normalized(pl.Series(["Don’t", "cafe\\u0301", "İzmir"]), case_sensitive=False).to_list()
    ["don't", 'café', 'izmir']
    """
    if (some := _beyond_ascii(strings)).len():
        before = strings.gather(some)
        after = before.str.replace_many(_VARIANTS).str.normalize("NFC")
        after = after.zip_with(after != "", before)
        if not case_sensitive:  # lower-casing alone would leave an extra dot on this i
            after = after.str.replace_all("İ", "i", literal=True)
        strings = strings.clone().scatter(some, after)
    return strings if case_sensitive else strings.str.to_lowercase()


def is_word(strings: pl.Series) -> pl.Series:
    """Whether each token is a word: it has a letter or a digit, and is no face such as :D."""
    return ~strings.str.contains(r"^(?:[^\p{L}\p{N}]*|[:;]-?[DP]+)$")


def stemmed(strings: pl.Series, language: str) -> pl.Series:
    """The Snowball stem of each string."""
    import Stemmer

    require_choice("stemmer", language.lower(), Stemmer.algorithms())
    stems = pl.Series(Stemmer.Stemmer(language.lower(), 0).stemWords(strings), dtype=pl.String)
    return stems.zip_with(stems != "", strings)
