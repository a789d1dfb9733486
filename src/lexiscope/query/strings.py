"""Which entries of a vocabulary a query's string or regular expression stands for."""

import numpy as np
import polars as pl

from lexiscope.corpus.keeping import for_all_groups
from lexiscope.corpus.layer import Layer
from lexiscope.errors import InputError, ParameterError
from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.threads import run_all
from lexiscope.text.normalizing import normalized, normalized_word

_BACKTRACKING_SECONDS = 1.0
_AT_ONCE = 1 << 16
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
    options = "(?si)" if "c" in flags else "(?s)"
    try:
        pl.Series([""]).str.contains(pattern)  # alone, so that a stray bracket cannot escape
        whole = rf"{options}\A(?:{pattern})\z"

        def search(start: int) -> Mask:
            return strings.slice(start, _AT_ONCE).str.contains(whole).fill_null(False).to_numpy()

        return np.concatenate(run_all(search, range(0, strings.len() + 1, _AT_ONCE), "Searching"))
    except pl.exceptions.ComputeError:
        return _by_backtracking(strings, options, pattern)


def _by_backtracking(strings: pl.Series, options: str, pattern: str) -> Mask:
    """For what PCRE has and Polars's linear-time engine lacks: back-references and look-around."""
    import regex

    if regex.search(r"\{\d*,?\d{4}", pattern) or len(regex.findall(r"\{\d*,?\d{2,}", pattern)) > 2:
        raise ParameterError(f"the regular expression {pattern!r} repeats too much")
    try:
        fits = regex.compile(options + pattern).fullmatch
        found = [
            text is not None and bool(fits(text, timeout=_BACKTRACKING_SECONDS)) for text in strings
        ]
    except (regex.error, RecursionError) as error:
        raise ParameterError(
            f"{pattern!r} is not a valid regular expression: {getattr(error, 'msg', error)}"
        ) from None
    except TimeoutError:
        raise InputError(
            f"the regular expression {pattern!r} was stopped: it backtracks without end"
        ) from None
    return pl.Series(found, dtype=pl.Boolean).to_numpy()
