"""Reading rules whose symbols have features, such as `VP[NUM=?n, +AUX]/NP`."""

import re
from collections.abc import Iterator

from lexiscope.parsing.grammars.notation import QUOTED, Line, word_of
from lexiscope.parsing.grammars.unification import (
    MINUS,
    PLUS,
    SLASH,
    TYPE,
    Frozen,
    Node,
    frozen,
    unify,
)

_PART = re.compile(rf"->|{QUOTED}|\??\w(?:\w|-(?!>))*|#.*|\S")
_DEEPEST = 50
_TRUTHS = {"True": PLUS, "False": MINUS}


class _Reader:
    def __init__(self, line: Line) -> None:
        self.line, self.variables = line, dict[str, Node]()
        self.parts = [
            part for part in _PART.findall(line.text.replace("→", "->")) if part[0] != "#"
        ][::-1]

    def peek(self) -> str:
        return self.parts[-1] if self.parts else ""

    def takes(self, part: str) -> bool:
        return self.peek() == part and bool(self.parts.pop())

    def take(self, pattern: str, what: str) -> str:
        if self.peek() == "<":
            raise self.line.error("values in < > are logic, which is not taken")
        if not re.fullmatch(pattern, self.peek()):
            raise self.line.error(f"{what} should come before {self.peek() or 'the end'}")
        return self.parts.pop()

    def variable(self, name: str) -> Node:
        return self.variables.setdefault(name, [None])

    def category(self, depth: int = 0) -> Node:
        if depth > _DEEPEST:
            raise self.line.error(f"features may be nested {_DEEPEST} deep")
        own: dict[str, Node] = {}
        if self.peek() != "[":
            name = self.take(r"\??\w.*", "a symbol")
            own = {TYPE: self.variable(name) if name[0] == "?" else [name], SLASH: [MINUS]}
        if self.takes("["):
            while not self.takes("]"):
                sign = self.parts.pop() if self.peek() in (PLUS, MINUS) else ""
                name = self.take(r"\w.*", "a feature or ]")
                own[name] = [sign] if sign else self.value(depth)
                if self.peek() != "]":
                    self.take(",", "a comma or ]")
        if self.takes("/"):
            own[SLASH] = self.category(depth + 1)
        return [own]

    def tag(self) -> Node:
        """`(1)`, which names a value that several features share."""
        name, _ = self.take(r"\w+", "a number"), self.take(r"\)", "a )")
        return self.variable(name)

    def value(self, depth: int) -> Node:
        if self.take("=|->", "an =") == "->":
            self.take(r"\(", "a (")
            return self.tag()
        shared = self.tag() if self.takes("(") else [None]
        if self.peek() == "[" or self.parts[-2:-1] in (["["], ["/"]):
            node = self.category(depth + 1)
        elif (text := self.take(rf"\??\w.*|{QUOTED}", "a value"))[0] == "?":
            node = self.variable(text)
        else:
            node = [word_of(text).text if text[0] in "'\"" else _TRUTHS.get(text, text)]
        if not unify(shared, node):
            raise self.line.error("a shared value is given twice, in different ways")
        return node


def read_category(line: Line) -> Frozen:
    return frozen([_Reader(line).category()])


def read_feature_rules(line: Line) -> Iterator[Frozen]:
    """Each alternative as its left side and then its right; a word is an atom."""
    reader = _Reader(line)
    nodes = [reader.category()]
    reader.take("->", "an arrow")
    while True:
        if re.fullmatch(QUOTED, reader.peek()):
            nodes += [[word] for word in word_of(reader.parts.pop()) if word]
        elif reader.peek() not in ("", "|"):
            nodes.append(reader.category())
        else:
            yield frozen(nodes)
            del nodes[1:]
            if not reader.takes("|"):
                return
