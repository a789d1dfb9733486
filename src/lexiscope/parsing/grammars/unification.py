"""Feature structures, and their unification.

A node in use is a list of one thing: None for a variable, a string for an atom, a dict of nodes, or
the node that it has been unified with. `Frozen` is several nodes with all that they share, in one
form for all that are alike, so that it can be a key.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lexiscope.errors import InputError
from lexiscope.parsing.grammars.rules import Word, written

type Node = list[Any]
TYPE, SLASH, PLUS, MINUS = "*", "/", "+", "-"
MAX_NODES = 500
_PLAIN = re.compile(r"(?!(?:True|False)$)\w[\w-]*")


class Frozen(NamedTuple):
    roots: tuple[int | str, ...]
    nodes: tuple[tuple[tuple[str, int | str], ...] | None, ...]
    """A value is an atom, or the number of a node."""

    def thawed(self) -> list[Node]:
        nodes: list[Node] = [[None] for _ in self.nodes]
        for node, own in zip(nodes, self.nodes, strict=True):
            if own is not None:
                node[0] = {name: nodes[v] if isinstance(v, int) else [v] for name, v in own}
        return [nodes[root] if isinstance(root, int) else [root] for root in self.roots]

    def atoms(self, k: int) -> dict[str, str]:
        """The plain values of one root, by which most failures show at once."""
        root = self.roots[k]
        if isinstance(root, str):
            return {TYPE: f"'{root}"}
        return {name: v for name, v in self.nodes[root] or () if isinstance(v, str)}

    def text(self, value: int | str, within: tuple[int, ...] = ()) -> str:
        """As a grammar has it, with no spaces."""
        if isinstance(value, str):
            is_plain = value in (PLUS, MINUS) or _PLAIN.fullmatch(value)
            return value if is_plain else written(Word(value))
        if (own := self.nodes[value]) is None or value in within or len(within) > 20:
            return f"?{value}"
        parts = {name: self.text(v, (*within, value)) for name, v in own}
        kind, slash = parts.pop(TYPE, "").strip("'"), parts.pop(SLASH, MINUS)
        shown = ",".join(
            v + name if v in (PLUS, MINUS) else f"{name}={v}" for name, v in parts.items()
        )
        return kind + f"[{shown}]" * bool(shown or not kind) + f"/{slash}" * (slash != MINUS)


def _followed(node: Node) -> Node:
    while isinstance(node[0], list):
        node = node[0]
    return node


def frozen(roots: Sequence[Node]) -> Frozen:
    numbers: dict[int, int] = {}
    queue: list[Node] = []

    def value(node: Node) -> int | str:
        if isinstance((node := _followed(node))[0], str):
            return node[0]
        if id(node) not in numbers:
            numbers[id(node)] = len(queue)
            queue.append(node)
        return numbers[id(node)]

    tops = tuple(map(value, roots))
    nodes = tuple(
        None if own is None else tuple((name, value(own[name])) for name in sorted(own))
        for (own,) in queue  # which grows meanwhile
    )
    if len(nodes) > MAX_NODES:
        raise InputError(f"a rule makes features grow without end, past {MAX_NODES} parts")
    return Frozen(tops, nodes)


def unify(one: Node, other: Node) -> bool:
    """Make two nodes one. Both are spoilt if they conflict."""
    pairs: list[tuple[Any, Any]] = [(one, other)]
    while pairs:
        a, b = map(_followed, pairs.pop())
        if a is b:
            continue
        if b[0] is None:
            a, b = b, a
        if isinstance(a[0], dict) and isinstance(b[0], dict):
            pairs += [(node, b[0].setdefault(name, node)) for name, node in a[0].items()]
        elif a[0] is not None and a[0] != b[0]:
            return False
        a[0] = b
    return True
