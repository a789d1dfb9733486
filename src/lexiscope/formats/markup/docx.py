"""Word documents, in both the transitional and the strict form of Office Open XML."""

import io
from collections.abc import Iterator

from lxml import etree

from lexiscope.errors import InputError
from lexiscope.formats.markup import prose
from lexiscope.formats.markup.html import Page
from lexiscope.formats.markup.packages import Package, dublin_core, resolved
from lexiscope.formats.markup.prose import Event, Role, text_of
from lexiscope.formats.markup.walking import Element, name_of, note_left_out, roles_by_name
from lexiscope.formats.sources.decoding import read_text
from lexiscope.formats.sources.opened import Document, Opened

_OLE = b"\xd0\xcf\x11\xe0"
_ROLES = roles_by_name(
    {
        prose.BLOCK: "p tc",
        prose.SPACED: "tab ptab oMath num den e sub sup fName",
        prose.LINE_BREAK: "br cr",
        prose.ASIDE: "txbxContent",
        prose.MARKER: "footnoteReference endnoteReference",
        prose.SKIPPED: "del moveFrom rt pPr rPr tblPr tblGrid trPr tcPr sectPr sdtPr spPr binData",
    }
)
_LEFT_OUT = {"del": "deleted text", "moveFrom": "deleted text", "rt": "ruby readings"}
_UNREAD_PARTS = {
    "header": "headers and footers",
    "footer": "headers and footers",
    "comments": "comments",
    "chart": "charts, diagrams and embedded objects",
    "diagramData": "charts, diagrams and embedded objects",
    "oleObject": "charts, diagrams and embedded objects",
    "package": "charts, diagrams and embedded objects",
}
_SYMBOL_FONT = str.maketrans(
    "ABCDEFGHIKLMNOPQRSTUWXYZabcdefghiklmnopqrstuwxyzVjJ",
    "ΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖαβχδεφγηικλμνοπθρστυωξψζςϕϑ",
)
_OFF = ("0", "false", "off")

_Format = dict[str, str]
"""The properties of a run that bear on its text, by the names of their elements."""


class WordText:
    """Walks WordprocessingML. Only `<w:t>` holds text; the rest is layout and measurements."""

    def __init__(self, file: Opened, root: Element, styles: Element | None) -> None:
        self._file, self._w = file, root.tag.rpartition("}")[0] + "}"
        self._value = self._w + "val"
        self._properties = [self._w + name for name in ("vanish", "vertAlign", "rStyle")]
        self._styles = {} if styles is None else self._style_formats(styles)
        self._paragraph_formats: list[_Format] = []
        self._fields: list[bool] = []  # for each open field, whether this is still its code
        self._own_mark = self._runs_on = False
        self.cited: set[tuple[str, str]] = set()
        self.embedded: dict[str, str] = {}

    def _format(self, properties: Element | None) -> _Format:
        if properties is None:
            return {}
        found = properties.iterchildren(*self._properties)
        return {name_of(element): element.get(self._value, "on") for element in found}

    def _style_formats(self, styles: Element) -> dict[str, _Format]:
        """Those of the styles that hide or raise text, themselves or through their bases."""
        formats, bases = {}, {}
        for style in styles.iterchildren(self._w + "style"):
            name = style.get(self._w + "styleId")
            for child in style.iterchildren(self._w + "rPr", self._w + "basedOn"):
                if name_of(child) == "rPr":
                    formats[name] = self._format(child)
                else:
                    bases[name] = child.get(self._value)
        inherited = {}
        for name in formats.keys() | bases.keys():
            merged, base = formats.get(name, {}), name
            for _ in range(20):  # bases may form a loop
                if (base := bases.get(base)) is None:
                    break
                merged = formats.get(base, {}) | merged
            if merged:
                inherited[name] = merged
        return inherited

    def _run_role(self, run: Element) -> Role:
        direct = self._format(next(run.iterchildren(self._w + "rPr"), None))
        inherited = self._paragraph_formats[-1] if self._paragraph_formats else {}
        if not direct and not inherited:
            return prose.INLINE
        properties = inherited | self._styles.get(direct.get("rStyle", ""), {}) | direct
        if properties.get("vanish", "off") not in _OFF:
            for field in run.iterchildren(self._w + "fldChar"):
                self._follow_field(field)
            if _has_text(run):
                note_left_out(self._file, "hidden text")
            return prose.SKIPPED
        return prose.SUPERSCRIPT if properties.get("vertAlign") == "superscript" else prose.INLINE

    def _open_paragraph(self, paragraph: Element) -> Role:
        """A paragraph runs on into the next if it is a drop capital, or its end was deleted."""
        style: _Format = {}
        runs_on = False
        for child in next(paragraph.iterchildren(self._w + "pPr"), ()):
            if (name := name_of(child)) == "pStyle":
                style = self._styles.get(child.get(self._value), {})
            elif name == "framePr":
                runs_on |= child.get(self._w + "dropCap", "none") != "none"
            elif name == "rPr":
                runs_on |= any(name_of(change) in ("del", "moveFrom") for change in child)
        self._paragraph_formats.append(style)
        if not runs_on and not self._runs_on:
            return prose.BLOCK
        role = Role(
            "" if self._runs_on else prose.BLOCK.before, "" if runs_on else prose.BLOCK.after
        )
        self._runs_on = runs_on
        return role

    def _follow_field(self, mark: Element) -> None:
        if (kind := mark.get(self._w + "fldCharType")) == "begin":
            self._fields.append(True)
        elif self._fields:
            self._fields[-1:] = [False] if kind == "separate" else []

    def _symbol(self, symbol: Element) -> str:
        """The font Symbol has the Greek letters in the Latin ones' places. Others are pictures."""
        try:
            sign = chr(int(symbol.get(self._w + "char", ""), 16))
        except ValueError, OverflowError:
            return " "
        if symbol.get(self._w + "font") == "Symbol" and ord(sign) & 0xFF in _SYMBOL_FONT:
            return chr(ord(sign) & 0xFF).translate(_SYMBOL_FONT)
        if sign > "\xff" and sign.isprintable():
            return sign
        note_left_out(self._file, "the signs of symbol fonts")
        return " "

    def _other(self, element: Element, name: str) -> tuple[Role, str | None]:
        """The role and text of an element that is neither a paragraph, a run nor a run's text."""
        role = _ROLES.get(name, prose.INLINE)
        if name in _LEFT_OUT:
            for field in element.iter(self._w + "fldChar"):
                self._follow_field(field)
            if _has_text(element):
                note_left_out(self._file, _LEFT_OUT[name])
        elif name == "fldChar":
            self._follow_field(element)
        elif name == "noBreakHyphen":
            return role, "-"
        elif name == "sym":
            return role, self._symbol(element)
        elif role is prose.MARKER:
            self.cited.add((name.removesuffix("Reference"), element.get(self._w + "id")))
            self._own_mark = element.get(self._w + "customMarkFollows", "0") not in _OFF
        elif name in ("Choice", "Fallback"):  # the same thing, written for new programs and old
            choices = element.getparent()
            if element is not next(filter(_has_text, choices), None):
                return prose.SKIPPED, None
        elif name == "sdt" and element.find("{*}sdtPr/{*}showingPlcHdr") is not None:
            note_left_out(self._file, "the prompts of empty form fields")
            return prose.MARKER, None
        elif name == "altChunk":
            return prose.BLOCK, "".join(self.embedded.get(key, "") for key in element.values())
        return role, None

    def events(self, root: Element) -> Iterator[Event]:
        walk = etree.iterwalk(root, events=("start", "end"))
        roles: list[tuple[str, Role]] = []
        text: str | None
        for event, element in walk:
            if event == "end":
                name, role = roles.pop()
                if name == "p":
                    self._paragraph_formats.pop()
                    if self._fields and self._fields[-1]:  # a broken field must not hide the rest
                        self._fields.pop()
                if role.after:
                    yield element, role, False, None
                continue
            if (name := name_of(element)) == "t":
                role, text = prose.INLINE, element.text
                if self._own_mark or True in self._fields:
                    text, self._own_mark = None, False
            elif name == "r":
                role, text = self._run_role(element), None
            elif name == "p":
                role, text = self._open_paragraph(element), None
            else:
                role, text = self._other(element, name)
            roles.append((name, role))
            if role.skipped:
                walk.skip_subtree()
            if text or role.before:
                yield element, role, True, text


def _has_text(element: Element) -> bool:
    return any((text.text or "").strip() for text in element.iter("{*}t", "{*}delText"))


def _relations(package: Package, part: str) -> list[tuple[str, str, str]]:
    """The kind, id and path of each part that this one refers to."""
    folder, _, name = part.rpartition("/")
    if not package.find(path := f"{folder}/_rels/{name}.rels"):
        return []
    found = (
        (
            link.get("Type", "").rpartition("/")[2],
            link.get("Id"),
            resolved(part, link.get("Target", "")),
        )
        for link in package.xml(path)
        if link.get("TargetMode") != "External"
    )
    return [relation for relation in found if package.find(relation[2])]


def _document(package: Package, file: Opened, depth: int = 0) -> str:
    """The body, then the notes that it cites."""
    mains = (path for kind, _, path in _relations(package, "") if kind == "officeDocument")
    root = package.xml(main := next(mains, "word/document.xml"))
    if name_of(root) != "document":
        raise package.incomplete(f"it holds a {name_of(root)}")
    relations = _relations(package, main)
    paths = {kind: path for kind, _, path in relations}
    word = WordText(file, root, package.xml(paths["styles"]) if "styles" in paths else None)
    for kind, key, path in relations:
        if kind == "aFChunk":
            word.embedded[key] = _embedded(package, path, file, depth)
        elif kind in _UNREAD_PARTS and (
            kind in ("chart", "oleObject", "package") or _has_text(package.xml(path))
        ):
            note_left_out(file, _UNREAD_PARTS[kind])

    def events() -> Iterator[Event]:
        yield from word.events(root)
        for kind in ("footnote", "endnote"):
            for note in package.xml(paths[f"{kind}s"]) if f"{kind}s" in paths else ():
                keys = {(kind, value) for name, value in note.items() if name.endswith("}id")}
                if keys & word.cited:
                    yield from word.events(note)
                elif _has_text(note):
                    note_left_out(file, "notes that the text does not cite")

    return text_of(events())


def _embedded(package: Package, path: str, file: Opened, depth: int) -> str:
    """The text of another file that Word merges into the document on opening it."""
    data, label = package.read(path), f"{package.label}/{path}"
    if path.lower().endswith((".mht", ".mhtml")):  # as web applications export to Word
        import email.policy

        page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
        if page is not None and isinstance(content := page.get_payload(decode=True), bytes):
            data, path = content, "page.html"
    if data.startswith(b"PK") and depth == 0:
        text = _document(Package(data, label, "a Word document"), file, depth + 1)
    elif path.lower().endswith(".txt"):
        text = read_text(io.BytesIO(data), label).replace("\n", "\n\n")
    elif path.lower().endswith(("htm", "html")):
        text = Page(read_text(io.BytesIO(data), label).encode(), file, label).text()
    else:
        file.note("Left out a part in another format in {} (saving it again in Word merges that)")
        return ""
    return text.replace("\n\n", prose.BLOCK.after)


def read_docx(file: Opened) -> Iterator[Document]:
    """The body with its tables and text boxes, then the notes; tracked changes as if accepted."""
    data = file.stream.read()
    if data.startswith(_OLE):
        raise InputError(
            f"cannot read {file.label}: it has a password, or is in Word's older format; save it "
            "as DOCX with no password"
        )
    package = Package(data, file.label, "a Word document")
    properties = [path for kind, _, path in _relations(package, "") if kind == "core-properties"]
    facts = dublin_core(package.xml(properties[0])) if properties else {}
    yield Document([_document(package, file).encode()], facts=facts)
