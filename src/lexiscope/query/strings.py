"""Which entries of a vocabulary a query's string or regular expression stands for."""

from functools import lru_cache

import polars as pl

from lexiscope.corpus.keeping import for_all_groups
from lexiscope.corpus.layer import Layer
from lexiscope.runtime.arrays import Mask
from lexiscope.text.expressions import Expression
from lexiscope.text.normalizing import normalized, normalized_word

_SPECIAL = set(r"\.^$*+?()[]{}|")


def spellings_of(layer: Layer) -> pl.Series:
    return layer.derived("normalized", lambda: normalized(layer.vocabulary, case_sensitive=True))


def without_diacritics(strings: pl.Series) -> pl.Series:
    return strings.str.normalize("NFD").str.replace_all(r"\p{Mn}", "").str.normalize("NFC")


def matching(strings: pl.Series, pattern: str, flags: str = "") -> Mask:
    """Which strings match as a whole. The flags are CQP's: ignore `c`ase, `d`iacritics;
    `l`iteral."""
    return for_all_groups(strings, (pattern, flags), lambda: _matching(strings, pattern, flags))


def _matching(strings: pl.Series, pattern: str, flags: str) -> Mask:
    pattern = normalized_word(pattern, case_sensitive=True) if pattern else pattern
    if "d" in flags:
        strings, pattern = without_diacritics(strings), without_diacritics(pl.Series([pattern]))[0]
    if "l" in flags or not _SPECIAL & set(pattern):
        if "c" not in flags:
            return (strings == pattern).fill_null(False).to_numpy()
        pattern = pl.escape_regex(pattern)
    return _expression(pattern, "si" if "c" in flags else "s").matches(strings, whole=True)


@lru_cache(maxsize=256)
def _expression(pattern: str, flags: str) -> Expression:
    return Expression(pattern, flags)
