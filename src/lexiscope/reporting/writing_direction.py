"""Which way a text runs, for HTML's `dir`."""

import unicodedata


def direction(text: str) -> str:
    """`rtl` if any letter is, since `dir="auto"` goes by the first alone."""
    return "rtl" if {"R", "AL"} & set(map(unicodedata.bidirectional, text)) else "ltr"
