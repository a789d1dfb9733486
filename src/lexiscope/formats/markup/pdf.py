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
_FEW_LETTERS = 200


def read_pdf(file: Opened) -> Iterator[Document]:
    try:
        with closing(pypdfium2.PdfDocument(file.stream.read())) as pdf:
            pages = [_lines(page, file) for page in pdf]
            facts = {name.lower(): _fact(pdf, name) for name in ("Title", "Author")}
            if not any(pages):
                raise NotText(file.label, "a scan with no text layer; run OCR on it first")
            pages = _without_furniture(_readable(pages, file), file)
            if any(_is_scan(pdf, number, lines) for number, lines in enumerate(pages)):
                file.note("Some pages have no text, and may be scans, in {}")
            if pdf.get_formtype():
                note_left_out(file, "what is typed into forms")
    except pypdfium2.PdfiumError as error:
        cause = "it is damaged, or no PDF"
        cause = "it is copy-protected" if "security" in str(error).lower() else cause
        cause = "it has a password" if "password" in str(error).lower() else cause
        raise InputError(f"cannot read {file.label}: {cause}") from None
    text = "\n".join(line.text for lines in pages for line in lines)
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
            if pdfium.FPDFAnnot_GetSubtype(annotation) in (
                pdfium.FPDF_ANNOT_TEXT,
                pdfium.FPDF_ANNOT_FREETEXT,
            ):
                note_left_out(file, "comments")
            pdfium.FPDFPage_CloseAnnot(annotation)
        lines = PageText(page).lines()
    shown = [line for line in lines if -0.02 < line.height < 1.02]
    if len(shown) < len(lines):
        note_left_out(file, "text beyond the edge of the page")
    return shown


def _readable(pages: list[list[Line]], file: Opened) -> list[list[Line]]:
    """A font with no map to Unicode gives its own codes. In TeX's, those are nearly ASCII."""
    unmapped = " ".join(line.text for lines in pages for line in lines if line.unmapped)
    if not unmapped:
        return pages
    if _is_like_words(unmapped):
        file.note("Guessed the letters of fonts that have no map to Unicode in {}")
        return [
            [
                line._replace(text=line.text.translate(_TEX_LIGATURES)) if line.unmapped else line
                for line in lines
            ]
            for lines in pages
        ]
    kept = [[line for line in lines if not line.unmapped] for lines in pages]
    if sum(len(line.text) for lines in kept for line in lines) < 0.1 * len(unmapped):
        raise NotText(file.label, "in fonts that have no map to Unicode; run OCR on it first")
    file.note(
        "Left out text in fonts that have no map to Unicode in {}",
        minor=len(unmapped) < _FEW_LETTERS,
    )
    return kept


def _is_like_words(text: str) -> bool:
    """Most of its letters are in words of the Latin alphabet, with a vowel and a usual case."""
    words = re.findall(
        r"(?<![^\s(\"'`-])(?:[A-Z]?[a-z\13-\17\33-\37]{1,20})(?![^\s.,;:!?)'\"\ufffe-])", text
    )
    size = sum(len(word) for word in words if re.search("[aeiouy]", word))
    return size > 0.5 * len(text.replace(" ", ""))


def _without_furniture(pages: list[list[Line]], file: Opened) -> list[list[Line]]:
    if furniture := furniture_of(pages):
        note_left_out(file, "running heads and page numbers")
    return [
        [line for k, line in enumerate(lines) if (page, k) not in furniture]
        for page, lines in enumerate(pages)
    ]


def _is_scan(pdf: Any, number: int, lines: list[Line]) -> bool:
    """It has shapes and no text, or a picture that fills it and no more text than a stamp."""
    if sum(len(line.text) for line in lines) > _FEW_LETTERS:
        return False
    with closing(pdf[number]) as page:
        width, height = page.get_size()
        for shape in page.get_objects():
            if shape.type in (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH):
                left, bottom, right, top = shape.get_bounds()
                if (
                    shape.type == pdfium.FPDF_PAGEOBJ_IMAGE
                    and (right - left) * (top - bottom) > 0.7 * width * height
                ):
                    return True
                if not lines and min(right - left, top - bottom) > 3:  # more than a rule
                    return True
    return False


def _whole_words(text: str, file: Opened) -> str:
    if _UNREADABLE.search(text):
        note_left_out(file, "signs that have no place in Unicode")
        text = _UNREADABLE.sub(" ", text)
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = _LINE_END_HYPHEN.sub(HYPHEN, text).replace("\ufffe", "-").replace("\xad", "-")
    return rejoined(_IDEOGRAPHIC_LINE_END.sub("", text))
