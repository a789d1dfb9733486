"""Which spellings are the same term. Everything here runs once per vocabulary entry."""

from functools import lru_cache

import polars as pl

from lexiscope.errors import require_choice

# Differences that a reader does not see, or that only the typesetter made.
_INVISIBLE = "\u00ad\u2060\ufeff\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_VARIANTS = {
    **dict.fromkeys(_INVISIBLE, ""),
    **{"’": "'", "‐": "-", "‑": "-"},
    **{"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"},
}
NO_WORD = r"[^\p{L}\p{N}]*|[:;]-?[DP]+"


# Strings made of these characters alone, as most words of most languages are, need no work.
_PLAIN = (
    r"\x00-\xac\xae-\u012f\u0131-\u02ff\u0388-\u0482\u048a-\u052f\u0386\u05d0-\u05ea\u0620-\u064a"
    r"\u1e00-\u1f70\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3"
)


def _unusual(strings: pl.Series) -> pl.Series:
    beyond_ascii = (strings.str.len_bytes() != strings.str.len_chars()).arg_true()
    return beyond_ascii.filter(strings.gather(beyond_ascii).str.contains(f"[^{_PLAIN}]"))


def composed(strings: pl.Series) -> pl.Series:
    """The strings in Unicode's form NFC; the same Series if they all are."""
    some = _unusual(strings)
    before = strings.gather(some)
    after = before.str.normalize("NFC")
    return strings if after.equals(before) else strings.clone().scatter(some, after)


def normalized(strings: pl.Series, *, case_sensitive: bool) -> pl.Series:
    """The term that each spelling counts as.

    >>> normalized(pl.Series(["Don’t", "cafe\\u0301", "İzmir"]), case_sensitive=False).to_list()
    ["don't", 'café', 'izmir']
    """
    if (some := _unusual(strings)).len():
        before = strings.gather(some)
        after = before.str.replace_many(_VARIANTS).str.normalize("NFC")
        after = after.zip_with(after != "", before)
        if not case_sensitive:  # lower-casing alone would leave an extra dot on this i
            after = after.str.replace_all("İ", "i", literal=True)
        strings = strings.clone().scatter(some, after)
    return strings if case_sensitive else strings.str.to_lowercase()


@lru_cache(maxsize=4096)
def normalized_word(text: str, *, case_sensitive: bool) -> str:
    """`normalized` for one word of a query."""
    return normalized(pl.Series([text]), case_sensitive=case_sensitive).item()


def unaccented(words: pl.Series) -> pl.Series:
    """Without the accents of Latin, Greek and Cyrillic. Other scripts' marks are vowels."""
    return words.str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "").str.normalize("NFC")


def is_word(strings: pl.Series) -> pl.Series:
    """Whether each token is a word: it has a letter or a digit, and is no face such as :D."""
    return ~strings.str.contains(f"^(?:{NO_WORD})$")


def stemmed(strings: pl.Series, language: str) -> pl.Series:
    """The Snowball stem of each string."""
    import snowballstemmer

    require_choice("stemmer", language.lower(), snowballstemmer.algorithms())
    stemmer = snowballstemmer.stemmer(language.lower())
    stemmer.maxCacheSize = 0  # no word comes twice
    stems = pl.Series(stemmer.stemWords(strings), dtype=pl.String)
    return stems.zip_with(stems != "", strings)
