"""A sentence's dependencies, drawn in characters and as SVG."""

import unicodedata
from dataclasses import dataclass
from itertools import accumulate

from rich.cells import cell_len

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import ROOT, head_positions
from lexiscope.corpus.on_demand import annotating
from lexiscope.parsing import svg
from lexiscope.parsing.tree_drawing import JOINTS
from lexiscope.tagging.layers import TAG_LAYERS, filled_layers

_STEP, _MARGIN, _SMALL = 24, 12, 11


@dataclass(frozen=True, repr=False)
class Graph:
    """The `words` of a sentence with their `tags`, `heads` (from 0, and -1 for the root) and
    `relations`. It prints as a drawing, and a notebook shows it as SVG."""

    words: list[str]
    tags: list[str]
    heads: list[int]
    relations: list[str]

    def _arcs(self) -> list[tuple[int, int, int]]:
        """Each head and dependent, with a level above all the arcs that lie within or across."""
        pairs = [(head, k) for k, head in enumerate(self.heads) if 0 <= head != k]
        heights, arcs = [0] * len(self.words), []
        for head, dependent in sorted(pairs, key=lambda pair: abs(pair[0] - pair[1])):
            low, high = sorted((head, dependent))
            level = max(heights[low:high]) + 1
            heights[low:high] = [level] * (high - low)
            arcs.append((head, dependent, level))
        return arcs

    def draw(self) -> str:
        """A word a line, with arrows from the heads."""
        arcs = self._arcs()
        width = 2 * max((level for *_, level in arcs), default=0) + 1
        cells = [[[False] * 4 for _ in range(width)] for _ in self.words]
        for head, dependent, level in arcs:
            (low, high), column = sorted((head, dependent)), width - 1 - 2 * level
            for row in range(low, high):
                cells[row][column][1] = cells[row + 1][column][0] = True
            for row, k in ((row, k) for row in (low, high) for k in range(column, width - 1)):
                cells[row][k][3] = cells[row][k + 1][2] = True
        lines = [
            "".join(JOINTS[tuple(cell)] for cell in row[:-1]) + ("▶" if head >= 0 else "●")
            for row, head in zip(cells, self.heads, strict=True)
        ]
        for values in (self.words, self.tags, self.relations):
            texts = list(map(svg.visible, values))
            room = max(map(cell_len, texts))
            lines = [
                f"{a} {b}{' ' * (room - cell_len(b) + 1)}"
                for a, b in zip(lines, texts, strict=True)
            ]
        return "\n".join(line.rstrip() for line in lines)

    __repr__ = draw

    def svg(self) -> str:
        """Arcs over the words, which run from the right in a script that does."""
        arcs = self._arcs()
        widths = [
            max(svg.width_of(word), svg.width_of(tag, _SMALL)) + 16
            for word, tag in zip(self.words, self.tags, strict=True)
        ]
        for head, dependent, _ in (arc for arc in arcs if abs(arc[0] - arc[1]) == 1):
            room = (widths[head] + widths[dependent]) / 2
            lacking = max(svg.width_of(self.relations[dependent], _SMALL) + 14 - room, 0)
            widths[head] += lacking
            widths[dependent] += lacking
        total = sum(widths) + 2 * _MARGIN
        xs = [_MARGIN + end - own / 2 for end, own in zip(accumulate(widths), widths, strict=True)]
        kinds = [unicodedata.bidirectional(word[:1] or " ") for word in self.words]
        if kinds.count("R") + kinds.count("AL") > kinds.count("L"):
            xs = [total - x for x in xs]
        base = _MARGIN + _SMALL + _STEP * (1 + max((level for *_, level in arcs), default=0))
        parts = []
        for head, dependent, level in arcs:
            way = 1 if xs[dependent] > xs[head] else -1
            start, end, top = xs[head] + 6 * way, xs[dependent], base - level * _STEP
            bends = f"V{top + 6}q0 -6 {6 * way} -6H{end - 6 * way:.1f}q{6 * way} 0 {6 * way} 6"
            parts.append(svg.path(f"M{start:.1f} {base}{bends}V{base}"))
            parts.append(
                svg.label(self.relations[dependent], (start + end) / 2, top - 4, svg.ACCENT, _SMALL)
            )
        for x, word, tag, head, relation in zip(
            xs, self.words, self.tags, self.heads, self.relations, strict=True
        ):
            if head == ROOT:
                parts += [
                    svg.path(f"M{x:.1f} {_MARGIN + _SMALL + 4}V{base}"),
                    svg.label(relation, x, _MARGIN + _SMALL, svg.ACCENT, _SMALL),
                ]
            if head >= ROOT:
                parts.append(svg.path(f"M{x:.1f} {base}l-2.5 -6h5z", fill=svg.FAINT))
            parts += [
                svg.label(word, x, base + 17),
                svg.label(tag, x, base + 33, svg.FAINT, _SMALL),
            ]
        return svg.document(parts, total, base + 33 + _MARGIN)

    _repr_svg_ = svg


@annotating
def graph_of(sentence: Corpus) -> Graph:
    heads = head_positions(sentence).tolist()
    words, relations, *tags = (
        sentence.layer(name).values().to_list()
        for name in ("word", "deprel", *filled_layers(sentence, *TAG_LAYERS))
    )
    return Graph(words, tags[0] if tags else [""] * len(words), heads, relations)
