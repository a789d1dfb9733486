"""What a page's style sheets say of each element: whether it is shown, and as a block or not."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_NOISE = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[|\]\]>", re.DOTALL)
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|vertical-align)\s*:\s*([\w-]+)\s*(!\s*important)?"
)
_ALWAYS = re.compile(
    r"\s*@(?:media\s+(?:only\s+)?(?:(?:all|screen|print)\s*,\s*)*(?:all|screen)\b[^(]*$|layer|supports)"
)
_NAMES = re.compile(r"[.#][\w-]+")
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_MOST_COMPARISONS = 50_000_000
"""Rules times tags. Past this, which takes some seconds, the sheets are not applied."""

Style = dict[str, str]


class Rule(NamedTuple):
    precedence: tuple[bool, int, int, int]
    selector: str
    names: frozenset[str]
    """The classes and ids that a page must have for the rule to match."""
    property: str
    value: str


def _declared(declarations: str) -> list[tuple[str, str, str]]:
    text = declarations.lower()
    matters = "display" in text or "visibility" in text or "super" in text
    return _DECLARATION.findall(text) if matters else []


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations that hold on any screen, whatever its width."""
    parts = re.split(r"([{}])", _NOISE.sub("", sheet))
    preludes: list[tuple[str, bool]] = []
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        if brace == "{":
            holds = not preludes or (preludes[-1][1] and bool(_ALWAYS.match(preludes[-1][0])))
            preludes.append((text.rpartition(";")[2], holds))
        elif preludes:
            selectors, holds = preludes.pop()
            if holds and "@" not in selectors:
                yield selectors, text


@lru_cache(16)  # a book's pages share their sheets
def _rules(sheet: str) -> list[Rule]:
    rules = []
    for selectors, declarations in _blocks(sheet):
        for name, value, important in _declared(declarations):
            for selector in re.split(r",(?![^(]{0,200}\))", selectors):
                plain = _ARGUMENTS.sub("", selector)
                if "::" in plain or ":before" in plain or ":after" in plain:
                    continue
                classes = plain.count(".") + plain.count(":") + selector.count("[")
                types = len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", plain))
                precedence = bool(important), plain.count("#"), classes, types
                selector = selector.strip().replace("[epub|", r"[epub\:")
                rules.append(
                    Rule(precedence, selector, frozenset(_NAMES.findall(plain)), name, value)
                )
    return rules


def styles(
    page: LexborHTMLParser, sheets: Iterable[str], tags: int, on_excess: Callable[[], None]
) -> list[tuple[LexborNode, Style]]:
    """The elements that have `display`, `visibility` or `vertical-align` set, by the cascade."""
    rules = [rule for sheet in sheets for rule in _rules(sheet)]
    if len(rules) > 20:
        present = {f"#{node.id}" for node in page.css("[id]")}
        for classes in {node.attrs.get("class") or "" for node in page.css("[class]")}:
            present.update(f".{name}" for name in classes.split())
        rules = [rule for rule in rules if rule.names <= present]
    if len(rules) * tags > _MOST_COMPARISONS:
        rules = []
        on_excess()
    found: dict[int, tuple[LexborNode, Style]] = {}

    def apply(node: LexborNode, name: str, value: str) -> None:
        found.setdefault(node.mem_id, (node, {}))[1][name] = value

    for node in page.css("[hidden]:not([hidden=until-found]), dialog:not([open])"):
        apply(node, "display", "none")
    inline = [
        (node, *declaration)
        for node in page.css("[style]")
        for declaration in _declared(node.attrs.get("style") or "")
    ]
    rules.sort(key=lambda rule: rule.precedence)
    for important in (False, True):
        for rule in rules:
            if rule.precedence[0] == important:
                for node in _matches(page, rule.selector):
                    apply(node, rule.property, rule.value)
        for node, name, value, flag in inline:
            if bool(flag) == important:
                apply(node, name, value)
    return list(found.values())


def _matches(page: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return page.css(selector)
    except SelectolaxError:  # a browser, too, ignores a selector that it does not know
        return []
