"""The values of tags, relations and fields that a query names. Corpora differ in their case and in
their tagsets, so a name that fits nothing as it is written is given its one other reading."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import polars as pl

from lexiscope.runtime.arrays import Mask
from lexiscope.runtime.notes import listed
from lexiscope.text.tagsets import coarse_class, tagset_of

_SYNTAX = re.compile(r"\\[a-zA-Z]\{[^}]*\}|\\.|\[:\^?\w+:\]|\(\?[\w-]+|\[\^?(?:\w-\w)+\]")
"""The letters of a pattern that spell no label."""
_CLASSLESS = ("FW", "LS", "SYM", "UH")


class Absent(NamedTuple):
    """A value that a query names and the corpus lacks."""

    message: str
    is_foreign_tag: bool
    """Whether it is a tag that no text in the corpus's tagset would have."""


def in_any_case(values: pl.Series, fitting: Callable[[str], Mask], pattern: str) -> Mask:
    """What a pattern fits as it is written; or in any case, if that is nothing, or if the values
    are all in one case and the pattern is not. `fitting` takes CQP's flags."""
    exact = fitting("")
    if not exact.any():
        return fitting("c")
    letters = _SYNTAX.sub("", pattern)
    for recased in (str.lower, str.upper):
        if recased(letters) != letters and recased(every := values.str.join("").item()) == every:
            return fitting("c")
    return exact


def is_of_tagset(pattern: str, tags: pl.Series) -> bool:
    """Whether a pattern such as `MD|VB.*` names tags of the known tagset that these are in."""
    if (tagset := tagset_of(tags.to_list())) is None:
        return False
    names = pattern.replace(".*", "").upper().split("|")
    return all(name in _CLASSLESS or coarse_class(name, tagset) != "X" for name in names)


def lacking(noun: str, name: str, written: str, values: pl.Series) -> str:
    known = values.drop_nulls().unique(maintain_order=True).to_list()
    return (
        f'no {noun} has {name}="{written}"; there are {listed(likeliest_first(written, known), 25)}'
    )


def likeliest_first(written: str, values: Iterable[str]) -> list[str]:
    """Those that start as the written one does come first.

    >>> likeliest_first("VVG", ["nn", "vbg", "at"])
    ['vbg', 'nn', 'at']
    """
    return sorted(values, key=lambda value: value[:1].casefold() != written[:1].casefold())


def spelt_as(values: pl.Series, known: pl.Series) -> pl.Series:
    """Each value as it is among the known, if just one of those differs from it in case alone.

    >>> spelt_as(pl.Series(["NN", "at", "JJ"]), pl.Series(["nn", "at"])).to_list()
    ['nn', 'at', 'JJ']
    """
    exact, folded = {*known}, known.unique().str.to_lowercase()
    doubtful = {*folded.filter(folded.is_duplicated())}
    spellings = {value.lower(): value for value in exact if value.lower() not in doubtful}
    spelt = [value if value in exact else spellings.get(value.lower(), value) for value in values]
    return pl.Series(spelt, dtype=pl.String)
