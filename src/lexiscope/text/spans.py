"""Labelled spans of tokens, to and from the tagging schemes IOB1, IOB2 and BIOES."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lexiscope.runtime.arrays import Integers, Mask, Positions, ranges

SCHEMES = ("iob2", "iob1", "bioes")
PREFIXES = "BIES"
_PREFIX_OF = {"B": "B", "I": "I", "E": "E", "L": "E", "S": "S", "U": "S", "O": "O"}


class LabelledSpans(NamedTuple):
    starts: Positions
    stops: Positions
    labels: Integers
    """An index into `names` for each span."""
    names: list[str]


def is_span_tag(tag: str) -> bool:
    return tag in ("O", "_") or (tag[:1] in "BIESLU" and tag[1:2] in ("", "-", "_") and tag != "")


def spans_of(ids: Integers, tags: Sequence[str], sentence_starts: Positions) -> LabelledSpans:
    """The spans that some tags mark, in any of the schemes.

    As in the `conlleval` script, an `I-` after `O` or after another label opens a span.
    """
    prefixes = np.array([_PREFIX_OF.get(tag[:1], "O") for tag in tags], dtype="U1")
    names = sorted({tag[2:] for tag, prefix in zip(tags, prefixes, strict=True) if prefix != "O"})
    label_of = {name: k for k, name in enumerate(names)}
    labels = np.array(
        [-1 if p == "O" else label_of[t[2:]] for t, p in zip(tags, prefixes, strict=True)],
        dtype=np.int64,
    )[ids]
    breaks = np.ones(ids.size + 1, dtype=np.bool_)
    breaks[1:-1] = (labels[1:] != labels[:-1]) | np.isin(prefixes, ["B", "S"])[ids[1:]]
    breaks[1:-1] |= np.isin(prefixes, ["E", "S"])[ids[:-1]]
    breaks[sentence_starts] = True
    inside: Mask = labels >= 0
    starts = np.flatnonzero(breaks[:-1] & inside)
    return LabelledSpans(starts, np.flatnonzero(breaks[1:] & inside) + 1, labels[starts], names)


def tags_of(
    spans: LabelledSpans, size: int, scheme: str, sentence_starts: Positions
) -> tuple[Integers, list[str]]:
    """The tag of each token, as an index into a list of tags.

    >>> spans = LabelledSpans(np.array([0, 2]), np.array([2, 3]), np.array([0, 0]), ["NP"])
    >>> for scheme in SCHEMES:
    ...     ids, tags = tags_of(spans, 4, scheme, np.array([0]))
    ...     print(*(tags[k] for k in ids))
    B-NP I-NP B-NP O
    I-NP I-NP B-NP O
    B-NP E-NP S-NP O
    """
    starts, stops, labels, names = spans
    first = 1 + len(PREFIXES) * labels
    ids = np.zeros(size, dtype=np.int64)
    ids[ranges(starts, stops)] = np.repeat(first + 1, stops - starts)
    begins = np.ones(starts.size, dtype=np.bool_)
    if scheme == "iob1":
        begins[1:] = (starts[1:] == stops[:-1]) & (labels[1:] == labels[:-1])
        begins &= ~np.isin(starts, sentence_starts) & (np.arange(starts.size) > 0)
    ids[starts[begins]] = first[begins]
    if scheme == "bioes":
        ids[stops - 1] = first + np.where(stops - starts == 1, 3, 2)
    return ids, ["O", *(f"{prefix}-{name}".rstrip("-") for name in names for prefix in PREFIXES)]
