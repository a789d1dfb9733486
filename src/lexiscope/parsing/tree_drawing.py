"""A phrase-structure tree in characters and as SVG, with its words in a row at the foot."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from rich.cells import cell_len

from lexiscope.parsing import svg
from lexiscope.parsing.tree import Tree

_ROW, _MARGIN = 42, 12


@dataclass
class _Box:
    """A node with the room that its subtree takes. `x` is its centre from the room's left edge."""

    text: str
    width: float
    x: float
    level: int = 0
    children: list[tuple[float, "_Box"]] = field(default_factory=list)


def _placed(
    tree: Tree, measure: Callable[[str], float]
) -> list[tuple[_Box, float, list[tuple[float, int]]]]:
    """Each node, the root first, with its centre, and the centres and levels of its children."""

    def of_word(word: str) -> _Box:
        return _Box(word, measure(word), (measure(word) - 1) // 2)

    def of_phrase(phrase: Tree, boxes: list[_Box]) -> _Box:
        boxes, lefts = boxes or [of_word("ε")], [0.0]
        for box in boxes:
            lefts.append(lefts[-1] + box.width)
        x, own = (boxes[0].x + lefts[-2] + boxes[-1].x) // 2, measure(phrase.label)
        shift = max((own - 1) // 2 - x, 0)
        children = [(left + shift, box) for left, box in zip(lefts, boxes, strict=False)]
        width = max(lefts[-1] + shift, x + shift + own - (own - 1) // 2)
        return _Box(phrase.label, width, x + shift, 1 + max(box.level for box in boxes), children)

    nodes = [(0.0, tree.folded(of_word, of_phrase))]
    for left, box in nodes:  # which grow meanwhile
        nodes += [(left + own, child) for own, child in box.children]
    return [
        (box, left + box.x, [(left + own + c.x, c.level) for own, c in box.children])
        for left, box in nodes
    ]


def as_text(tree: Tree) -> str:
    nodes = _placed(tree, lambda text: cell_len(svg.visible(text)) + 1)
    rows: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for box, centre, children in nodes:
        x, text, row = int(centre), svg.visible(box.text), 2 * box.level
        rows[row][x - cell_len(text) // 2] = text
        ends = {int(own): level for own, level in children}
        for column in range(min(ends, default=0), max(ends, default=-1) + 1):
            sides = column == x, column in ends, column > min(ends), column < max(ends)
            rows[row - 1][column] = JOINTS[sides]
        for column, level in ends.items():
            for between in range(2 * level + 1, row - 1):
                rows[between][column] = "│"
    lines = []
    for row in sorted(rows, reverse=True):
        pieces, at = [], 0
        for column, text in sorted(rows[row].items()):
            pieces.append(" " * (column - at) + text)
            at = column + cell_len(text)
        lines.append("".join(pieces))
    return "\n".join(lines)


JOINTS = {  # by whether a line goes up, down, left and right
    tuple(bit == "1" for bit in f"{k:04b}"): joint for k, joint in enumerate(" ╶╴─╷┌┐┬╵└┘┴│├┤┼")
}


def as_svg(tree: Tree) -> str:
    nodes = _placed(tree, lambda text: svg.width_of(text) + 12)
    root, parts = nodes[0][0], []

    def y_of(level: int) -> float:
        return _MARGIN + svg.SIZE + (root.level - level) * _ROW

    for box, x, children in nodes:
        y = y_of(box.level)
        parts.append(svg.label(box.text, x + _MARGIN, y, svg.ACCENT if children else svg.INK))
        for below, level in children:  # straight down after one row, so as to cross nothing
            ends = y + _ROW - svg.SIZE, y_of(level) - svg.SIZE
            parts.append(svg.path(f"M{x + _MARGIN} {y + 5}L{below + _MARGIN} {ends[0]}V{ends[1]}"))
    return svg.document(parts, root.width + 2 * _MARGIN, y_of(0) + _MARGIN)
