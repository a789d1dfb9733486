"""What the formats with a token a line share: lines and fields, found by array operations."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lexiscope.corpus.builder import Column, Section
from lexiscope.formats.blocks.building import interned, listed_column
from lexiscope.runtime.arrays import Integers, Mask, Positions, containing
from lexiscope.text.blocks import TextBlock

_TAB, _NEWLINE, _RETURN, _SPACE = b"\t\n\r "
_BLANK_LINE = re.compile(rb"\n[ \t]*\r?\n|\r[ \t]*\r(?=[^\n])")
NO_GAP, SPACE, LINE_BREAK, PARAGRAPH_BREAK = range(4)
_GAPS = ("", " ", "\n", "\n\n")


class Lines(NamedTuple):
    """The lines of a block less their ends and last spaces. Margins and separators are blank."""

    block: TextBlock
    starts: Positions
    stops: Positions

    @classmethod
    def of(cls, block: TextBlock) -> "Lines":
        data = block.data
        is_end = data == _NEWLINE
        if (returns := np.flatnonzero(data == _RETURN)).size:
            is_end[returns[data[returns + 1] != _NEWLINE]] = True
        ends = np.flatnonzero(is_end[:-8])
        starts, stops = ends[:-1] + 1, ends[1:].copy()
        stops -= (data[stops - 1] == _RETURN) & (stops > starts)
        padded = np.flatnonzero(data[stops - 1] == _SPACE)
        while (padded := padded[stops[padded] > starts[padded]]).size:
            stops[padded] -= 1
            padded = padded[data[stops[padded] - 1] == _SPACE]
        for line in np.flatnonzero((data[starts] <= _SPACE) & (stops > starts)):
            if not data[starts[line] : stops[line]].tobytes().strip():
                stops[line] = starts[line]
        return cls(block, starts, stops)

    @property
    def blank(self) -> Mask:
        return self.starts == self.stops

    def begin_with(self, prefix: bytes) -> Mask:
        """Which lines start with a prefix of at most 16 bytes."""
        found = self.block.data[self.starts] == prefix[0]
        rows = np.flatnonzero(found)
        for k, byte in enumerate(prefix[1:], 1):
            rows = rows[self.block.data.take(self.starts[rows] + k, mode="clip") == byte]
        found[:] = False
        found[rows] = True
        return found

    def text(self, line: int | np.intp) -> str:
        return self.block.decode(self.starts[line], self.stops[line])

    def sections(
        self, openings: Positions, sentence_lines: Positions, facts: Iterable[dict[str, Any]]
    ) -> list[Section]:
        """The documents that some lines open, given the first line of each sentence."""
        sentences = np.searchsorted(sentence_lines, openings).tolist()
        pieces = containing(self.block.starts, self.starts[openings]).tolist()
        return list(map(Section, sentences, pieces, facts, strict=False))

    def piece_tokens(self, token_lines: Positions) -> Positions:
        """The first token of each piece."""
        return np.searchsorted(self.starts[token_lines], self.block.starts)

    def fields(self, lines: Positions, count: int, *, spaces: bool = False) -> "Fields":
        """Some lines cut at tabs, or at any `spaces`. The last field has all that is left."""
        data, starts, stops = self.block.data, self.starts[lines], self.stops[lines]
        if spaces:
            is_gap = (data == _SPACE) | (data == _TAB) | (data == _NEWLINE) | (data == _RETURN)
            edges = np.flatnonzero(is_gap[1:] != is_gap[:-1]) + 1
            lefts, rights = np.append(edges[::2], data.size), np.append(edges[1::2], data.size)
            first = np.searchsorted(lefts, starts)
            found = np.searchsorted(lefts, stops) - first
            places = first + np.arange(count)[:, None]
            field_starts = lefts.take(places, mode="clip")
            field_stops = rights.take(places, mode="clip")
            field_stops[-1] = rights[first + found - 1]
        else:
            tabs = np.append(np.flatnonzero(data == _TAB), data.size)
            first = np.searchsorted(tabs, starts)
            found = np.searchsorted(tabs, stops) - first + 1
            field_stops = tabs.take(first + np.arange(count)[:, None], mode="clip")
            field_starts = np.vstack([starts, field_stops[:-1] + 1])
            field_stops[-1] = stops
        left, right = (
            np.minimum(edge, stops).astype(np.int32) for edge in (field_starts, field_stops)
        )
        return Fields(self.block, left, right, found)


class Fields(NamedTuple):
    """A row of spans for each field; one that a line lacks is empty."""

    block: TextBlock
    starts: Integers
    stops: Integers
    found: Positions
    """How many fields each line has."""

    def column(self, field: int) -> Column:
        return interned(self.block, self.starts[field], self.stops[field], 6 if field < 3 else 100)


def spacing(gaps: Integers) -> Column:
    return listed_column(_GAPS, gaps)


def blank_line_cut(buffer: bytearray, start: int, stop: int) -> int | None:
    found = _BLANK_LINE.search(buffer, max(start, stop - 30_000), stop) or _BLANK_LINE.search(
        buffer, start, stop
    )
    return found.end() if found else None
