"""Markdown: CommonMark with tables and footnotes, and front matter as fields."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from lexiscope.errors import InputError
from lexiscope.formats.markup.html import END_OPTIONAL, VOID, Page
from lexiscope.formats.markup.walking import note_left_out
from lexiscope.formats.sources.opened import Document, Opened

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?P<yaml>(?:[ \t]*(?:#[^\n]*)?\n)*[\w-]+:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
    r"|\+\+\+[ \t]*\n(?P<toml>.*?)\n\+\+\+[ \t]*(?:\n|\Z)",
    re.DOTALL,
)
_OPENING = re.compile(r"<(!--|\?|[a-zA-Z][\w-]*)([^<>]{0,2000}>)?")
_CLOSING = re.compile(r"</([a-zA-Z][\w-]*)|-->|\?>")
_SWALLOWING = re.compile(
    "script|style|title|textarea|template|select|iframe|object|video|audio|canvas|svg|math|xmp"
    "|no(script|embed|frames)|plaintext|datalist|dialog|head|desc|metadata|xml|annotation|r[tp]"
)
"""Elements that hide what follows them, or keep it from being read as markup."""
_ENDLESS = (VOID | END_OPTIONAL | {"div", "center"}) - {"rt", "rp"}
_HEADING_ATTRIBUTES = re.compile(r"\{(?:[#.][^{}]*|-)\}$")
_TEMPLATE_TAG = re.compile(r"\{(?:%[^{}]*%|\{[<%][^{}]*[%>]\}|: ?[.#][^{}]*)\}")
"""Jekyll's `{% include x %}`, Hugo's `{{< x >}}` and kramdown's `{: .x}`."""
_CAPTION = re.compile(r"""\b(?:caption|title) ?= ?(["'])(.*?)(?<!\\)\1""", re.DOTALL)
_MOST_NESTING = 100


def _is_prose(source: str, start: int, closed: set[str], *, inline: bool) -> bool:
    """Whether what looks like a tag is only mentioned, as in `the <script> tag`."""
    if not (tag := _OPENING.match(source, start)):
        return False
    name, rest = tag[1].lower(), tag[2] or ""
    if name in ("!--", "?"):
        return not inline and ("-->" if name == "!--" else "?>") not in closed
    if rest.endswith("/>") or name in _ENDLESS:
        return False
    if inline and _SWALLOWING.fullmatch(name):
        return f"</{name}" not in source[start:].lower()
    return name not in closed and ("=" not in rest or bool(_SWALLOWING.fullmatch(name)))


def _parser(text: str, file: Opened) -> MarkdownIt:
    closed = {(found[1] or found[0]).lower() for found in _CLOSING.finditer(text)}

    def html_block(state: rules_block.StateBlock, line: int, stop: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        return not _is_prose(state.src, start, closed, inline=False) and rules_block.html_block(
            state, line, stop, silent
        )

    def html_inline(state: rules_inline.StateInline, silent: bool) -> bool:
        return (
            state.src[state.pos] == "<"
            and not _is_prose(state.src, state.pos, closed, inline=True)
            and rules_inline.html_inline(state, silent)
        )

    def template_tag(state: rules_inline.StateInline, silent: bool) -> bool:
        if found := _TEMPLATE_TAG.match(state.src, state.pos, state.posMax):
            note_left_out(file, "the tags of site generators")
            state.pos = found.end()
            captions = (caption[2] for caption in _CAPTION.finditer(found[0]))
            state.pending += "" if silent else f" {' '.join(captions)} "
        return bool(found)

    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_NESTING})
    parser.enable(["table", "strikethrough"])
    if "[^" in text:
        parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.block.ruler.at(
        "html_block", html_block, {"alt": ["paragraph", "reference", "blockquote"]}
    )
    parser.inline.ruler.at("html_inline", html_inline)
    if _TEMPLATE_TAG.search(text):
        parser.inline.ruler.push("template_tag", template_tag)
    parser.core.ruler.before("inline", "whole_text", lambda state: _adjust(state.tokens, text))
    for rule in ("footnote_reference_open", "footnote_reference_close"):
        parser.add_render_rule(rule, lambda *_: "")
    return parser


def _adjust(tokens: list[Token], text: str) -> None:
    """Drop a heading's `{#id}`, and keep the cells that a row has beyond its table's header."""
    from markdown_it.rules_block.table import escapedSplit

    lines, row, cells = text.split("\n"), 0, 0
    for k, token in enumerate(tokens):
        if token.type == "heading_open":
            tokens[k + 1].content = _HEADING_ATTRIBUTES.sub("", tokens[k + 1].content)
        elif token.type == "tr_open" and token.map:
            row, cells = token.map[0], 0
        elif token.type == "td_open":
            cells += 1
        elif token.type == "tr_close" and cells:
            written = escapedSplit(lines[row].lstrip(" \t>").removeprefix("|"))
            if any(cell.strip() for cell in written[cells:]):
                tokens[k - 2].content = " ".join(written[cells - 1 :]).strip()


def read_markdown(file: Opened) -> Iterator[Document]:
    text, facts = file.utf8().decode().replace("\r\n", "\n").replace("\r", "\n"), {}
    if found := _FRONT_MATTER.match(text, len(text) - len(text.lstrip())):
        facts = _front_matter(found, file.label)
        text = "\n" * text.count("\n", 0, found.end()) + text[found.end() :]
    parser = _parser(text, file)
    environment: dict[str, Any] = {}
    tokens = parser.parse(text, environment)
    for token in tokens:
        if token.level >= _MOST_NESTING - 1 and token.map:
            raise InputError(
                f"{file.label}, line {token.map[0] + 1:,}: it is nested more than "
                f"{_MOST_NESTING} deep"
            )
    html = parser.renderer.render(tokens, parser.options, environment)
    yield Document([Page(html.encode(), file, file.label).text().encode()], facts=facts)


def _front_matter(found: re.Match[str], label: str) -> dict[str, Any]:
    import yaml

    try:
        if found["yaml"]:
            # Every value is a string, and no tag is run.
            facts = yaml.load(found["yaml"], yaml.BaseLoader)
        else:
            facts = tomllib.loads(found["toml"])
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        language = "YAML" if found["yaml"] else "TOML"
        raise InputError(
            f"{label}, line {line}: the front matter is not valid {language}"
        ) from None
    return {
        name: ", ".join(v for v in value if isinstance(v, str))
        if isinstance(value, list | dict)
        else str(value)
        for name, value in (facts.items() if isinstance(facts, dict) else ())
        if name != "document"
    }
