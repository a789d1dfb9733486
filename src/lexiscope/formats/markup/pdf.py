"""PDF with a text layer."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from lexiscope.errors import InputError
from lexiscope.formats.sources.decoding import NotText
from lexiscope.formats.sources.opened import Document, Opened
from lexiscope.formats.tables.json_lines import well_formed

_SOFT = "\ufffe"
"""What PDFium puts for a hyphen at the end of a line."""
_BROKEN = re.compile(rf"\b(\w+)(?:[{_SOFT}\x02\xad]\n?|[-‐]\n)(?=([^\W\d]\w*))")
_PAGE_NUMBER = re.compile(rf"\A\s*\d{{1,4}}[ \t]*\n|(?:\n|(?<={_SOFT}))[ \t]*\d{{1,4}}\s*\Z")


def read_pdf(file: Opened) -> Iterator[Document]:
    try:
        with closing(pypdfium2.PdfDocument(file.stream.read())) as pdf:
            pages = [page.get_textpage().get_text_range().replace("\r\n", "\n") for page in pdf]
            facts = {
                name.lower(): pdf.get_metadata_value(name).strip() for name in ("Title", "Author")
            }
    except pypdfium2.PdfiumError as error:
        cause = (
            "it has a password" if "password" in str(error).lower() else "it is damaged, or no PDF"
        )
        raise InputError(f"cannot read {file.label}: {cause}") from None
    empty = sum(not page.strip() for page in pages)
    if empty == len(pages):
        raise NotText(file.label, "a scan with no text layer; run OCR on it first")
    if empty:
        file.note("Some pages have no text, and may be scans, in {}")
    if sum(bool(_PAGE_NUMBER.search(page)) for page in pages) > max(len(pages) // 2, 1):
        pages = [_PAGE_NUMBER.sub("", page, count=1) for page in pages]
        file.note("Left out the page numbers of {}", minor=True)
    yield Document([well_formed(rejoined("\n".join(pages))).encode()], facts=facts)


def rejoined(text: str) -> str:
    """Text with the words that a line end broke made whole.

    The hyphen stays before a capital, or if the text writes that word only with one elsewhere.

    >>> rejoined("a well-\\nknown con-\\ntent, so well-known, in Anglo-\\nSaxon")
    'a well-known content, so well-known, in Anglo-Saxon'
    """
    words = set(re.findall(r"\w+(?:-\w+)*", text.lower()))

    def whole(found: re.Match[str]) -> str:
        left, right = found.groups()
        compound = f"{left}-{right}".lower() in words and (left + right).lower() not in words
        return left + "-" * (
            compound or left[-1].isdigit() or (right[0].isupper() and left[-1].islower())
        )

    return _BROKEN.sub(whole, text).replace(_SOFT, "-")
