"""HTML: the text that a browser shows, less the marks of notes and pages."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
from lxml import etree
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from lexiscope.errors import InputError
from lexiscope.formats.markup import prose
from lexiscope.formats.markup.css import Style, is_for_screen, styles
from lexiscope.formats.markup.prose import Prose, Role
from lexiscope.formats.markup.walking import note_left_out, parse_xml, roles_by_name
from lexiscope.formats.sources.opened import Document, Opened

VOID = frozenset(
    re.findall(r"\w+", "area base br col embed hr img input link meta param source track wbr")
)
END_OPTIONAL = frozenset(
    re.findall(r"\w+", "a p li dd dt td th tr thead tbody tfoot option rb rt rp")
)
_ROLES = roles_by_name(
    {
        prose.SKIPPED: "head title script style template desc metadata rp annotation "
        "annotation-xml m:annotation m:annotation-xml epub:case xml",
        prose.BLOCK: "address article aside blockquote body caption center dd details dialog dir "
        "div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr "
        "legend li main menu nav ol p search section summary table td th tr ul",
        prose.SPACED: "button img input label svg text math mi mn mo mtext m:mi m:mn m:mo m:mtext",
        prose.LINE_BREAK: "br",
        prose.SUPERSCRIPT: "sup",
        prose.PREFORMATTED: "pre listing xmp plaintext",
    }
)
_MARKS = "the marks of notes and pages"
_LEFT_OUT = {
    "ruby readings": ("rt, rtc", prose.SKIPPED),
    "the choices and entries of forms": ("select, datalist, textarea", prose.MARKER),
    "what stands in for scripts, frames and media": (
        "noscript, iframe, object, video, audio, canvas, noembed, noframes",
        prose.MARKER,
    ),
}
_CANDIDATE_MARKS = r"[epub\:type], [role^=doc-], a[href*='#'], span[class*=page], span[class*=num]"
_MARK_KINDS = {"noteref", "backlink", "pagebreak"}
_MARK_CLASSES = re.compile(
    r"\b(?:page-?(?:num(?:ber)?|no)|l(?:ine)?-?num(?:ber)?|fnanchor|footnote-?(?:ref|back)\w*|headerlink)\b"
)
_NOTE_SIGN = re.compile(r"[*†‡↩↑]+\ufe0e?|\[(?:\d{1,3}|[a-zA-Z]|\*+|(?:note|nb) \d+)\]")
_NOTE_NUMBER = re.compile(r"[(\[]?(?:\d{1,4}|[a-z]|[ivx]+)[)\]]?")
_INITIAL = re.compile(r"\W{0,3}\w['’]?")
_LONGEST_MARK = 24
_BLOCK_DISPLAYS = {"block", "flex", "grid", "list-item", "table", "table-row", "table-cell"}
_EMPTY = rb"(\s[^<>]*|)/>"
_EMPTY_ELEMENT = re.compile(rb"<(?!(?:%s)[\s/])([\w:-]++)%s" % ("|".join(VOID).encode(), _EMPTY))
_EMPTY_RAW_TEXT = re.compile(rb"<(script|style|title|textarea|iframe)" + _EMPTY)
_NESTING_TAG = re.compile(
    rb"<(?!/?(?:%s)\b)([/a-z])" % "|".join(VOID | END_OPTIONAL).encode(), re.IGNORECASE
)
_MOST_NESTING = 10_000
_SHORT_PAGE = 500
"""Characters. A plea to turn scripts on, or a box that pops up, has fewer."""


def _with_end_tags(utf8: bytes, label: str, is_xhtml: bool) -> bytes:
    """XHTML respelt for an HTML parser, to which `<title/>` would hold the rest of the page."""
    is_xhtml = is_xhtml or utf8[:2000].lstrip().startswith(b"<?xml")
    if is_xhtml and (b"<!ENTITY" in utf8 or b"<![CDATA[" in utf8):
        with suppress(InputError):
            utf8 = etree.tostring(parse_xml(utf8, label, "utf-8"), encoding="utf-8")
    empty = _EMPTY_ELEMENT if is_xhtml or b"1999/xhtml" in utf8[:2000] else _EMPTY_RAW_TEXT
    return empty.sub(rb"<\1\2></\1>", utf8)


def _check_nesting(utf8: bytes, label: str) -> None:
    """HTML's rules for parsing take a time that grows with the square of the depth."""
    is_end = np.frombuffer(b"".join(_NESTING_TAG.findall(utf8)), np.uint8) == ord("/")
    balance = np.append(0, np.cumsum(np.where(is_end, -1, 1)))
    if (balance - np.minimum.accumulate(balance)).max() > _MOST_NESTING:
        raise InputError(f"cannot read {label}: it is nested more than {_MOST_NESTING:,} deep")


def _parsed(utf8: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(utf8, options=LexborDocumentOptions.WO_EVENTS, scripting=True)


class Page:
    """A parsed page. For a page of a book, `linked` gives the style sheet at an address."""

    def __init__(
        self, utf8: bytes, file: Opened, label: str, linked: Callable[[str], str] | None = None
    ) -> None:
        utf8 = _with_end_tags(utf8, label, is_xhtml=linked is not None)
        if (tags := utf8.count(b"<")) > _MOST_NESTING:
            _check_nesting(utf8, label)
        for start, end in (
            (b"<!--", b"->"),
            (b"<script", b"</"),
            (b"<style", b"</"),
            (b"<title", b"</"),
        ):
            if utf8.rfind(start) > utf8.rfind(end):
                file.note(f"Left out all after a {start.decode()} that is never closed in {{}}")
        self.tree = _parsed(utf8)
        if b"<noscript" in utf8 and self._is_only_in_noscript():
            self.tree = _parsed(re.sub(rb"(?<=<)(/?)noscript", rb"\1div", utf8))
        self._file = file
        self._roles: dict[int, tuple[LexborNode, Role]] = {}
        self._omissions: dict[int, tuple[LexborNode, str]] = {}
        sheets = [
            node.text()
            if node.tag == "style"
            else linked(node.attrs.get("href") or "")
            if linked
            else ""
            for node in self.tree.css("style, link[rel=stylesheet]")
            if is_for_screen(node.attrs.get("media") or "")
        ]
        too_many = partial(
            file.note, "Did not apply the many style rules, which may hide text, of {}"
        )
        styled = styles(self.tree, sheets, tags, too_many)
        _show_around_visible(styled)
        for node, style in styled:
            self._follow(node, style)
        for what, (selector, role) in _LEFT_OUT.items():
            for node in self.tree.css(selector):
                self.leave_out(node, what, role)
        for node in self.tree.css(".katex-mathml"):  # KaTeX writes each formula twice
            self._roles[node.mem_id] = node, prose.SKIPPED
        for node in self.tree.css(_CANDIDATE_MARKS):
            if self._is_mark(node):
                is_page = "page" in str(node.attributes.values()) and node.attrs.get("href") is None
                self.leave_out(node, _MARKS, prose.PAGE_MARKER if is_page else prose.MARKER)
        self._read_images()

    def leave_out(self, node: LexborNode, what: str, role: Role = prose.MARKER) -> None:
        self._roles[node.mem_id] = node, role
        self._omissions[node.mem_id] = node, what

    def _follow(self, node: LexborNode, style: Style) -> None:
        display, usual = style.get("display"), _ROLES.get(node.tag or "", prose.INLINE)
        if usual.skipped:
            return
        if display == "none" or style.get("visibility") in ("hidden", "collapse"):
            if self._is_whole_page(node):
                self._file.note("Read text that is hidden until a script runs in {}", minor=True)
            elif not _is_initial(node):
                self.leave_out(node, "hidden text", prose.SKIPPED)
        elif style.get("vertical-align") == "super" and usual is prose.INLINE:
            self._roles[node.mem_id] = node, prose.SUPERSCRIPT
        elif usual is prose.INLINE and _is_set_apart(style) and not _is_initial(node):
            # It is often a line of verse, or a word in the margin, and so no paragraph.
            self._roles[node.mem_id] = node, prose.SPACED
        if display in ("flex", "inline-flex", "grid"):
            for child in node.iter():
                if child.tag not in _ROLES and child.is_element_node:
                    self._roles.setdefault(child.mem_id, (child, prose.SPACED))

    def _is_only_in_noscript(self) -> bool:
        """A page that a script builds, as many forums are, has a copy for those who run none."""
        copies = (node.text() for node in self.tree.css("noscript"))
        size = sum(_paragraph_size(_parsed(copy.encode())) for copy in copies if "<p" in copy)
        return size > _SHORT_PAGE and size > 4 * _paragraph_size(self.tree)

    def _is_whole_page(self, node: LexborNode) -> bool:
        if node.tag in ("html", "body"):
            return True
        if node.tag not in ("div", "main", "article"):
            return False
        return (size := _paragraph_size(node)) > _SHORT_PAGE and size > 0.8 * self._size

    @cached_property
    def _size(self) -> int:
        return _paragraph_size(self.tree)

    def _is_mark(self, node: LexborNode) -> bool:
        attributes = node.attributes
        kinds = f"{attributes.get('epub:type')} {attributes.get('role')}".replace(
            "doc-", ""
        ).split()
        is_named = not _MARK_KINDS.isdisjoint(kinds) or _MARK_CLASSES.search(
            attributes.get("class") or ""
        )
        if not is_named and node.tag != "a":
            return False
        text = node.text().strip()
        if is_named:  # some books make a phrase of the text the link to its note
            return len(text) <= _LONGEST_MARK and (
                "noteref" not in kinds or not re.search(r"[^\W\divxIVX]{3}", text)
            )
        if _NOTE_SIGN.fullmatch(text):
            return True
        if not _NOTE_NUMBER.fullmatch(text):
            return False
        before = node.prev.text_content if node.prev else None
        return bool(before and before[-1].isalpha() and text.isdigit()) or any(
            near is not None
            and (near.tag == "sup" or prose.SUPERSCRIPT in self._roles.get(near.mem_id, ())[1:])
            for near in (node, node.parent, node.first_child)
        )

    def _read_images(self) -> None:
        for image in self.tree.css("img[alt]:not([alt=''])"):
            if len(alt := image.attrs.get("alt") or "") == 1 and alt.isupper():
                self._restore_initial(image, alt)
            else:
                self._omissions.setdefault(image.mem_id, (image, "the descriptions of images"))

    def _restore_initial(self, image: LexborNode, letter: str) -> None:
        """An ornamental capital is a picture, and the rest of its word is text."""
        holder = image.parent if image.next is None and image.parent else image
        after = holder.next
        rest = after.text() if after is not None and _ROLES.get(after.tag or "") is None else ""
        if rest[:1].isalpha() and not rest.startswith(letter):
            self._roles[image.mem_id] = image, Role(letter)

    def add_to(self, whole: Prose) -> None:
        """Each role's marks are written into the tree, whose text is then taken in one call."""
        if (body := self.tree.body) is None:
            return
        for node, what in self._omissions.values():
            if node.tag in ("img", "iframe") or _has_text(node):
                note_left_out(self._file, what)
        for link in body.css("a[href] + a[href]"):
            if _follows_link(link):
                link.insert_before(" ")
        roles = {
            node.mem_id: (node, _ROLES[node.tag]) for node in body.traverse() if node.tag in _ROLES
        }
        skipped: list[LexborNode] = []
        preformatted: set[int] = set()
        for key, (node, role) in (roles | self._roles).items():
            if role is prose.PREFORMATTED and key not in preformatted:
                preformatted.update(inner.mem_id for inner in node.traverse())
                _keep_lines(node)
            if role.before:
                node.insert_before(role.before)
            if role.after:
                node.insert_after(role.after)
            if role.skipped:
                skipped.append(node)
        for node in skipped:
            node.decompose(recursive=False)
        whole.take(prose.BLOCK, True, body.text())

    def text(self) -> str:
        self.add_to(whole := Prose())
        return whole.text()


def _keep_lines(node: LexborNode) -> None:
    for part in list(node.traverse(include_text=True)):
        if "\n" in (text := part.text_content or ""):
            part.replace_with(text.replace("\n", prose.LINE_BREAK.before))


def _has_text(node: LexborNode) -> bool:
    """Of a `<noscript>`, the content is markup that was not parsed."""
    text = node.text()
    return bool((re.sub("<[^<>]*>", "", text) if node.tag == "noscript" else text).strip())


def _show_around_visible(styled: list[tuple[LexborNode, Style]]) -> None:
    """Unlike `display`, `visibility` can be turned on again inside, and that text must not go."""
    around: set[int] = set()
    for node, style in styled:
        outer = node.parent if style.get("visibility") == "visible" else None
        while outer is not None and outer.mem_id not in around:
            around.add(outer.mem_id)
            outer = outer.parent
    for node, style in styled:
        if node.mem_id in around:
            style.pop("visibility", None)


def _paragraph_size(node: LexborNode | LexborHTMLParser) -> int:
    return sum(len(paragraph.text()) for paragraph in node.css("p"))


def _is_set_apart(style: Style) -> bool:
    return (
        style.get("display") in _BLOCK_DISPLAYS
        or style.get("float") in ("left", "right")
        or style.get("position") == "absolute"
    )


def _is_initial(node: LexborNode) -> bool:
    """Whether it is a drop capital, which styles set apart or hide behind a picture."""
    inner: LexborNode | None = node
    while inner is not None and inner.is_element_node and inner.last_child is not None:
        inner = inner.first_child if inner.last_child.prev is None else None
    if inner is None or not _INITIAL.fullmatch(letter := inner.text_content or ""):
        return False
    holder = node.parent if node.next is None and node.parent else node
    rest = holder.next.text()[:1] if holder.next is not None else ""
    return letter.isupper() and (rest.isalpha() or rest in ("'", "’"))


def _follows_link(link: LexborNode) -> bool:
    """Two links that touch are two items of a menu, which a style sheet elsewhere spaces."""
    before = link.prev
    address = before.attrs.get("href") if before is not None and before.tag == "a" else None
    return bool(address) and link.attrs.get("href") not in (None, address)


def read_html(file: Opened) -> Iterator[Document]:
    yield html_document(file.utf8(), file)


def html_document(utf8: bytes, file: Opened) -> Document:
    page = Page(utf8, file, file.label)
    title, root = page.tree.css_first("title:not(svg *)"), page.tree.root
    facts = {
        "title": title and " ".join(title.text().split()),
        "language": root and (root.attrs.get("lang") or root.attrs.get("xml:lang")),
    }
    for meta in page.tree.css("meta[name]"):
        name = (meta.attrs.get("name") or "").lower().removeprefix("dc.")
        if name in ("author", "creator", "date"):
            facts[name.replace("creator", "author")] = (meta.attrs.get("content") or "").strip()
    return Document([page.text().encode()], facts=facts)
