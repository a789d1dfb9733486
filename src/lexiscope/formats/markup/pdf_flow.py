"""How the text of a PDF runs on from line to line, and where its paragraphs end."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np

from lexiscope.formats.markup.pdf_lines import Line

LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_HYPHENS = "-‐\ufffe\xad¬"
_BROKEN_WORD = re.compile(rf"([^\W\d_]{{2,30}})[{_HYPHENS}]$")


def running_text(pages: list[list[Line]]) -> str:
    """The lines, with a blank one where white space parts two paragraphs."""
    lines = [line for page in pages for line in page]
    texts = _with_rests_moved_up(lines)
    for k in _paragraph_ends(lines, set(accumulate(map(len, pages)))):
        texts[k] += "\n"
    return "\n".join(texts)


def _paragraph_ends(lines: list[Line], page_starts: set[int]) -> Iterator[int]:
    """A false end would cut a sentence in two, so the words must allow it as well as the gap."""
    steps = -np.diff([line.height for line in lines])
    if not (steps > 0).any():
        return
    usual = np.median(steps[steps > 0])
    down = np.pad(np.where(steps > usual / 2, steps, np.inf), 1, constant_values=np.inf)
    is_wide = steps > 1.3 * np.maximum(usual, np.minimum(down[:-2], down[2:]))
    short_pages = [k - 1 for k in page_starts if 0 < k < len(lines) and lines[k - 1].height > 0.4]
    full = 0.8 * np.percentile([len(line.text) for line in lines], 75)
    for k in {*np.flatnonzero(is_wide).tolist(), *short_pages}:
        text, following = lines[k].text, lines[k + 1].text
        if following[0].islower() or text[-1] in f",;{_HYPHENS}":
            continue
        if text[-1] in ".?!。" or len(text) < full:
            yield k


def _with_rests_moved_up(lines: list[Line]) -> list[str]:
    """Footnotes or a figure may stand between the halves of a word that ends a page or a column."""
    texts = [line.text for line in lines]
    known: set[str] = set()
    for k, (text, following) in enumerate(pairwise(texts)):
        if text[-1] not in _HYPHENS or following[0].islower():
            continue
        if not (start := _BROKEN_WORD.search(text)):
            continue
        known = known or set(LONG_WORD.findall(" ".join(set(" ".join(texts).split())).lower()))
        later = range(k + 1, min(k + 60, len(lines)))
        top = next((j for j in later if lines[j].height > lines[j - 1].height + 0.2), len(lines))
        for j in range(max(top, k + 2), min(top + 3, len(lines))):
            first, _, others = texts[j].partition(" ")
            rest = re.split(r"\W", first)[0]
            if others and rest.islower() and (start[1] + rest).lower() in known:
                texts[k], texts[j] = texts[k][:-1] + first, others
                break
    return texts
