"""Finding a PDF's running heads, running feet and page numbers.

A row of text is a candidate if it lies near the head or foot of its page, with no other text beyond
it, and stands apart from the body. The candidates at one height are furniture if most of them recur
on other pages or carry a number that goes up with the pages. So a head that names its chapter is
found even where the chapter is one page long, and the first line of the body is never taken.
"""

import re
from collections import Counter, defaultdict
from itertools import count, pairwise
from statistics import median
from typing import NamedTuple

from lexiscope.formats.markup.pdf_lines import Line

_MARGINS = (0.2, 0.08)
"""Shares of the page's height. The narrower is tried if the wider would leave the pages empty."""
_SAME_HEIGHT = 0.004
_MOST_ROWS = 4
_LONG_RUN = 6
_NUMBER = re.compile(r"(?<![\w.,/:])\d{1,4}(?!\w|[.,:]\d)|^[ivxlc]{1,7}\b|\b[ivxlc]{1,7}$")
_BARE_NUMBER = re.compile(r"\W{0,3}(\d{1,4}|[ivxlc]{1,7})\W{0,3}")
_DIVISION = re.compile(
    r"(?i)(chap|kapitel|cap[ií]t|глава|part|book|act|scene|sonnet|psalm|lesson"
    r"|article|section|table|fig)\S* \S+"
)
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}

Place = tuple[int, int]
"""The number of a page, and of a line on it."""


class _Row(NamedTuple):
    page: int
    lines: list[int]
    text: str
    height: float
    apart: bool


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    values = [_ROMAN[letter] for letter in number]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))


def _rows(lines: list[Line]) -> list[list[int]]:
    """A page's lines in groups of one height, from the foot up."""
    rows: list[list[int]] = []
    for k in sorted(range(len(lines)), key=lambda k: lines[k].height):
        if rows and lines[k].height - lines[rows[-1][0]].height < _SAME_HEIGHT:
            rows[-1].append(k)
        else:
            rows.append([k])
    return rows


def _edges(pages: list[list[Line]], margin: float) -> list[list[_Row]]:
    """For the foot and the head of each page, its outermost rows from the edge inwards."""
    all_rows = [_rows(lines) for lines in pages]
    heights = [
        [lines[row[0]].height for row in rows] for lines, rows in zip(pages, all_rows, strict=True)
    ]
    steps = [b - a for page in heights for a, b in pairwise(page)]
    gap = min(1.4 * median(steps), 0.035) if steps else 0
    edges = []
    for page, (lines, rows) in enumerate(zip(pages, all_rows, strict=True)):
        for order in (range(len(rows)), range(len(rows))[::-1]):
            edge = []
            for depth, k in enumerate(order[:_MOST_ROWS]):
                height = heights[page][k]
                text = " ".join(" ".join(lines[j].text for j in sorted(rows[k])).split())
                is_number = not depth and bool(_BARE_NUMBER.fullmatch(text))
                if (height if order.step > 0 else 1 - height) > margin and not is_number:
                    break
                inner = heights[page][order[depth + 1]] if depth + 1 < len(rows) else 9
                edge.append(
                    _Row(page, rows[k], text, height, is_number or abs(inner - height) > gap)
                )
            edges.append(_up_to_a_gap(edge))
    return edges


def _up_to_a_gap(edge: list[_Row]) -> list[_Row]:
    return edge[: max((depth + 1 for depth, row in enumerate(edge) if row.apart), default=0)]


def _recurring(rows: list[_Row], n_pages: int) -> list[bool]:
    """Whether each of the rows at one height is like another on a page near it."""
    least = 2 if n_pages <= 6 else 3
    signs: list[list[tuple[object, int]]] = []  # what it may share, and with how many pages
    pages_with = defaultdict(set)
    for row in rows:
        signs.append([(row.text, least)] if re.search(r"[^\W\d]", row.text) else [])
        for number in () if _DIVISION.fullmatch(row.text) else _NUMBER.finditer(row.text):
            offset = _value(number[0]) - row.page
            before, after = row.text[: number.start()], row.text[number.end() :]
            signs[-1].append(((offset, before, after), least))
            if _BARE_NUMBER.fullmatch(row.text):
                signs[-1].append((offset, least))
            elif row.height > 0.5 and (not after or (not before and after[0] == " ")):
                # Sections and footnotes have numbers too, which can keep step for a few pages.
                signs[-1].append((offset, _LONG_RUN))
        for sign, _ in signs[-1]:
            pages_with[sign].add(row.page)
    return [
        any(
            len(pages_with[sign]) >= needed
            and any(row.page + step in pages_with[sign] for step in (-2, -1, 1, 2))
            for sign, needed in row_signs
        )
        for row, row_signs in zip(rows, signs, strict=True)
    ]


def _furniture(pages: list[list[Line]], margin: float) -> set[Place]:
    edges = _edges(pages, margin)
    bands: list[list[_Row]] = []
    for row in sorted((row for edge in edges for row in edge), key=lambda row: row.height):
        if not bands or row.height - bands[-1][0].height > 2 * _SAME_HEIGHT:
            bands.append([])
        bands[-1].append(row)
    # How many pages have any text at each height, to tell a margin from the body's first line.
    filled = Counter(
        step for lines in pages for step in {round(line.height / _SAME_HEIGHT) for line in lines}
    )
    found = set()
    for band in bands:
        recurs = _recurring(band, len(pages))
        is_margin = sum(recurs) > 0.6 * max(
            len(band), filled[round(band[len(band) // 2].height / _SAME_HEIGHT)]
        )
        for row, is_like in zip(band, recurs, strict=True):
            if (is_margin and (is_like or _is_like_a_head(row, band))) or (
                is_like and _BARE_NUMBER.fullmatch(row.text)
            ):
                found.add((row.page, row.lines[0]))
    furniture = _wandering_numbers(edges, len(pages))
    for edge in edges:
        depth = next(
            (k for k, row in enumerate(edge) if (row.page, row.lines[0]) not in found), None
        )
        furniture.update(
            (row.page, line) for row in _up_to_a_gap(edge[:depth]) for line in row.lines
        )
    return furniture


def _is_like_a_head(row: _Row, band: list[_Row]) -> bool:
    """A first page may have its title where the others have their head."""
    return row.page > 0 and len(band) >= 5 and len(row.lines) <= 3


def _wandering_numbers(edges: list[list[_Row]], n_pages: int) -> set[Place]:
    """In a scan, page numbers are not all at one height."""
    rows = [edge[0] for edge in edges if edge and _BARE_NUMBER.fullmatch(edge[0].text)]
    recurs = _recurring(rows, n_pages)
    return {(row.page, row.lines[0]) for row, is_like in zip(rows, recurs, strict=True) if is_like}


def _stamps(pages: list[list[Line]]) -> set[Place]:
    """A watermark, or a publisher's notice along the edge of most pages."""
    places = defaultdict(set)
    for page, lines in enumerate(pages):
        for k, line in enumerate(lines):
            if line.is_stamp:
                places[re.sub(r"\d+", "", line.text)].add((page, k))
    return {
        place for like in places.values() if len(like) > max(len(pages) / 2, 1) for place in like
    }


def _constant_edges(pages: list[list[Line]]) -> set[Place]:
    """A head that is set close to the body shows itself by being the same on very many pages."""
    places = defaultdict(set)
    for page, lines in enumerate(pages):
        heights = [line.height for line in lines]
        for outermost in (min, max) if len(lines) > 2 else ():
            line = lines[k := heights.index(outermost(heights))]
            if not 0.1 < line.height < 0.9 and any(map(str.isalpha, line.text)):
                places[line.text, outermost].add((page, k))
    least = max(_LONG_RUN, 0.4 * len(pages))
    return {place for like in places.values() if len(like) >= least for place in like}


def _line_numbers(pages: list[list[Line]]) -> set[Place]:
    """Proofs and transcripts count the lines of each page in its margin."""
    runs = []
    for page, lines in enumerate(pages):
        texts = [line.text for line in lines]
        if "1" in texts and "10" in texts:
            start = texts.index("10") - 9
            length = next(k for k in count() if texts[start + k : start + k + 1] != [str(k + 1)])
            if length >= 10:
                runs.append({(page, start + k) for k in range(length)})
    return set().union(*runs) if len(runs) > max(len(pages) / 2, 1) else set()


def furniture_of(pages: list[list[Line]]) -> set[Place]:
    for margin in _MARGINS:
        found = _furniture(pages, margin)
        sizes = Counter(page for page, _ in found)
        if 2 * sum(sizes[page] == len(lines) > 0 for page, lines in enumerate(pages)) <= sum(
            map(bool, pages)
        ):
            return found | _stamps(pages) | _constant_edges(pages) | _line_numbers(pages)
    return set()
