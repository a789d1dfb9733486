"""PDF with a text layer."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from lexiscope.errors import InputError
from lexiscope.formats.markup.hyphenation import HYPHEN, rejoined
from lexiscope.formats.markup.pdf_flow import LONG_WORD, running_text
from lexiscope.formats.markup.pdf_lines import Line, PageText
from lexiscope.formats.markup.running_heads import furniture_of
from lexiscope.formats.markup.walking import note_left_out
from lexiscope.formats.sources.decoding import NotText
from lexiscope.formats.sources.opened import Document, Opened

_LINE_END_HYPHEN = re.compile(r"[-‐\ufffe\xad¬](?<=\w.)\n(?=\w)")
_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff1f]"
_IDEOGRAPHIC_LINE_END = re.compile(f"\n(?<=[^\n]{{15}}{_UNSPACED}\n)(?={_UNSPACED})")
_UNREADABLE = re.compile("[\0\1\3-\10\13-\37\x7f-\x9f\ue000-\uf8ff\ufffd\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_TEX_LIGATURES = str.maketrans(
    dict(zip("\13\14\15\16\17\33\34\35\36\37", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True))
)
"""Where TeX's two usual encodings, OT1 and T1, have them."""
_ADOBE_VARIANTS = re.compile("[\uf721-\uf7ff]")
"""Small capitals and old-style figures, at Latin-1's places in the private area."""
_ANNOTATIONS = {
    pdfium.FPDF_ANNOT_TEXT: "comments",
    pdfium.FPDF_ANNOT_FREETEXT: "comments",
    pdfium.FPDF_ANNOT_WIDGET: "what is typed into forms",
}
_FEW_LETTERS = 100
_MOSTLY = 0.7


def read_pdf(file: Opened) -> Iterator[Document]:
    try:
        with closing(pypdfium2.PdfDocument(file.stream.read())) as pdf:
            pages = [_lines(page, file) for page in pdf]
            facts = {name.lower(): _fact(pdf, name) for name in ("Title", "Author")}
            if not any(pages):
                raise NotText(file.label, "a scan with no text layer; run OCR on it first")
            has_text = list(map(bool, pages))
            pages = _without_furniture(_readable(pages, file), file)
            if any(_is_scan(pdf, k, lines, has_text[k]) for k, lines in enumerate(pages)):
                file.note("Some pages have no text, and may be scans, in {}")
    except pypdfium2.PdfiumError as error:
        cause = "it is damaged, or no PDF"
        cause = "it is copy-protected" if "security" in str(error).lower() else cause
        cause = "it has a password" if "password" in str(error).lower() else cause
        raise InputError(f"cannot read {file.label}: {cause}") from None
    text = running_text(pages)
    yield Document([_whole_words(text, file).encode()], facts=facts)


def _fact(pdf: Any, name: str) -> str:
    try:
        return pdf.get_metadata_value(name).strip()
    except UnicodeError:
        return ""


def _lines(page: Any, file: Opened) -> list[Line]:
    with closing(page):
        for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
            annotation = pdfium.FPDFPage_GetAnnot(page, number)
            if what := _ANNOTATIONS.get(pdfium.FPDFAnnot_GetSubtype(annotation)):
                note_left_out(file, what)
            pdfium.FPDFPage_CloseAnnot(annotation)
        lines = (text := PageText(page)).lines()
    if text.has_text_beyond:
        note_left_out(file, "text beyond the edge of the page")
    return lines


def _readable(pages: list[list[Line]], file: Opened) -> list[list[Line]]:
    """A font with no map to Unicode gives its own codes. In TeX's, those are nearly ASCII."""
    every = [line for lines in pages for line in lines]
    unmapped = " ".join(line.text for line in every if line.unmapped > _MOSTLY)
    if _is_like_words(unmapped):
        file.note("Guessed the letters of fonts that have no map to Unicode in {}")
        return [list(map(_with_tex_ligatures, lines)) for lines in pages]
    mapped = " ".join(line.text for line in every if line.unmapped <= _MOSTLY)
    if len(mapped) < 0.1 * len(unmapped):
        raise NotText(file.label, "in fonts that have no map to Unicode; run OCR on it first")
    known = set(LONG_WORD.findall(mapped.lower())) if unmapped else set()
    garbled = {line for line in every if line.unmapped > _MOSTLY and not _has_words(line, known)}
    if garbled:
        message = "Left out text in fonts that have no map to Unicode in {}"
        file.note(message, minor=sum(len(line.text) for line in garbled) < _FEW_LETTERS)
    if sum(0 < line.unmapped <= _MOSTLY for line in every) > 0.05 * len(every):
        file.note("Some words may be garbled, as their fonts have no map to Unicode, in {}")
    if not unmapped:
        return pages
    return [[line for line in lines if line not in garbled] for lines in pages]


def _has_words(line: Line, known: set[str]) -> bool:
    """Its font's codes are letters after all, as they spell words that the other fonts have."""
    size = sum(len(word) for word in LONG_WORD.findall(line.text.lower()) if word in known)
    return size > 0.3 * len(line.text)


def _with_tex_ligatures(line: Line) -> Line:
    return line._replace(text=line.text.translate(_TEX_LIGATURES)) if line.unmapped else line


def _is_like_words(text: str) -> bool:
    """Most of its letters are in words of the Latin alphabet, with a vowel and a usual case."""
    words = re.findall(
        r"(?<![^\s(\"'`-])(?:[A-Z]?[a-z\13-\17\33-\37]{1,20})(?![^\s.,;:!?)'\"\ufffe-])", text
    )
    size = sum(len(word) for word in words if re.search("[aeiouy]", word))
    return size > 0.5 * sum(len(part) for part in text.split() if not part.isdigit())


def _without_furniture(pages: list[list[Line]], file: Opened) -> list[list[Line]]:
    if furniture := furniture_of(pages):
        note_left_out(file, "running heads and the numbers of pages and lines")
    return [
        [line for k, line in enumerate(lines) if (page, k) not in furniture]
        for page, lines in enumerate(pages)
    ]


def _is_scan(pdf: Any, number: int, body: list[Line], has_text: bool) -> bool:
    """It has shapes and no text, or a picture that fills it and no more text than a stamp."""
    if sum(len(line.text) for line in body) > _FEW_LETTERS:
        return False
    with closing(pdf[number]) as page:
        width, height = page.get_size()
        if not has_text:
            return pdfium.FPDFPage_CountObjects(page) > 0
        bounds = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
        return any(
            (right - left) * (top - foot) > 0.7 * width * height
            for left, foot, right, top in bounds
        )


def _whole_words(text: str, file: Opened) -> str:
    text = _ADOBE_VARIANTS.sub(lambda found: chr(ord(found[0]) - 0xF700), text)
    if places := [found.start() for found in _UNREADABLE.finditer(text)]:
        in_words = sum((text[k - 1 : k] + text[k + 1 : k + 2]).isalpha() for k in places)
        file.note("Left out signs that have no map to Unicode in {}", minor=in_words < 20)
        text = _UNREADABLE.sub(" ", text)
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = _LINE_END_HYPHEN.sub(HYPHEN, text).replace("\ufffe", "-").replace("\xad", "-")
    return rejoined(_IDEOGRAPHIC_LINE_END.sub("", text))
