"""HTML and Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from lexiscope.errors import InputError
from lexiscope.formats.markup.walking import Element, Role, line_of, name_of, parse_html, text_of
from lexiscope.formats.sources.opened import Document, Opened

_NAMES = {
    Role.SKIPPED: "head script style noscript template svg iframe object select rt rp",
    Role.BLOCK: "address article aside blockquote body caption dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p section summary "
    "table td th tr ul",
    Role.SPACED: "button img input label",
    Role.LINE_BREAK: "br",
    Role.PREFORMATTED: "pre textarea",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_FRONT_MATTER = re.compile(
    r"---[ \t]*\r?\n([\w-]+:.*?)\r?\n(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL
)
_MOST_NESTING = 100


def html_role(element: Element) -> Role:
    return _ROLES.get(name_of(element), Role.INLINE)


def read_html(file: Opened) -> Iterator[Document]:
    root = parse_html(file.utf8(), file.label)
    facts = {"title": line_of(root.find("head/title")), "language": root.get("lang")}
    for meta in root.iterfind("head/meta"):
        if (name := meta.get("name", "").lower().removeprefix("dc.")) in ("author", "date"):
            facts[name] = meta.get("content", "").strip()
    yield Document([text_of(root, html_role).encode()], facts=facts)


def read_markdown(file: Opened) -> Iterator[Document]:
    from markdown_it import MarkdownIt

    text, facts = file.utf8().decode(), {}
    if found := _FRONT_MATTER.match(text):
        text, facts = text[found.end() :], _front_matter(found[1], file.label)
    parser = MarkdownIt("commonmark", {"maxNesting": _MOST_NESTING}).enable(
        ["table", "strikethrough"]
    )
    tokens = parser.parse(text)
    if deep := next(
        (token for token in tokens if token.level >= _MOST_NESTING - 1 and token.map), None
    ):
        line = (deep.map or [0])[0] + 1 + (found[0].count("\n") if found else 0)
        raise InputError(
            f"{file.label}, line {line:,}: it is nested more than {_MOST_NESTING} deep"
        )
    root = parse_html(parser.renderer.render(tokens, parser.options, {}).encode(), file.label)
    yield Document([text_of(root, html_role).encode()], facts=facts)


def _front_matter(text: str, label: str) -> dict[str, Any]:
    import yaml

    try:
        facts = yaml.load(text, yaml.BaseLoader)  # every value is a string, and no tag is run
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise InputError(f"{label}, line {line}: the front matter is not valid YAML") from None
    return {
        name: value if isinstance(value, str) else ", ".join(v for v in value if isinstance(v, str))
        for name, value in (facts.items() if isinstance(facts, dict) else ())
        if name != "document"
    }
