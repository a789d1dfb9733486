"""What a page's style sheets say of each element: whether it is shown, and as a block or not."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_NOISE = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
"""To a browser, the brackets of a CDATA section that XML has not taken away enclose no rules."""
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|vertical-align|float|position)\s*:\s*([\w-]+)\s*(!\s*important)?"
)
_MATTERS = re.compile("display|visibility|super|float|absolute")
_SIZE = re.compile(r"\((?:(min|max)-)?(?:device-)?(width|height)(:|[<>]=?)(\d*\.?\d+)(px|r?em)?\)")
_SCREEN = {"width": 1280, "height": 720}
"""In pixels. Pages hide on a telephone much that they show on a desk, and the other way round."""
_TRUE_OF_SCREEN = {"all", "screen", "(orientation:landscape)", "(hover:hover)", "(pointer:fine)"}
_NAMES = re.compile(r"[.#][\w-]++(?!\0)")
_ESCAPE = re.compile(r"\\(?:[\da-f]{1,6} ?|.)")
"""As in the class `md\\:block`. A NUL stands for it, so that its sign is not taken for syntax."""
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
    return _DECLARATION.findall(text) if _MATTERS.search(text) else []


def is_for_screen(queries: str) -> bool:
    """Whether a list of media queries matches a computer's screen.

    >>> is_for_screen("print, screen and (min-width: 40em)"), is_for_screen("(width < 600px)")
    (True, False)
    """
    for query in queries.lower().split(","):
        terms = [term.replace(" ", "") for term in re.findall(r"\([^()]*\)|[\w-]+", query)]
        conditions = (term for term in terms if term not in ("only", "not", "and"))
        if all(map(_is_true_of_screen, conditions)) != (terms[:1] == ["not"]):
            return True
    return False


def _is_true_of_screen(condition: str) -> bool:
    if not (found := _SIZE.fullmatch(condition)):
        return condition in _TRUE_OF_SCREEN
    bound, side, sign, number, unit = found.groups("px")
    excess = _SCREEN[side] - float(number) * (1 if unit == "px" else 16)
    if not excess:
        return sign not in "<>"
    return excess > 0 if bound == "min" or ">" in sign else excess < 0


@lru_cache(256)
def _applies(at_rule: str) -> bool:
    found = re.match(r"\s*@(media|layer|supports(?! not))", at_rule)
    return found is not None and (found[1] != "media" or is_for_screen(at_rule[found.end() :]))


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations that hold on the screen."""
    parts = re.split(r"([{}])", _NOISE.sub("", sheet))
    preludes: list[tuple[str, bool]] = []
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        if brace == "{":
            holds = not preludes or (preludes[-1][1] and _applies(preludes[-1][0]))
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
                plain = _ARGUMENTS.sub("", _ESCAPE.sub("\0", selector))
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
    """The elements whose style bears on their text, with its values by the cascade."""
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
