"""Zip files of markup, as DOCX and EPUB are."""

import io
import posixpath
import unicodedata
import zipfile
from urllib.parse import unquote

from lexiscope.errors import InputError
from lexiscope.formats.markup.walking import Element, line_of, parse_xml
from lexiscope.formats.sources.streams import checked_package


def _key(path: str) -> str:
    """Books are made on systems that mind neither case nor how an accent is composed."""
    return unicodedata.normalize("NFC", unquote(path).replace("\\", "/").lstrip("/")).casefold()


class Package:
    """`kind` says what the file should be, for the error if a part is missing."""

    def __init__(self, data: bytes, label: str, kind: str) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(checked_package(data, label)))
        self.label, self._kind = label, kind
        self._names = {name: name for name in self._zip.namelist()}
        for entry in self._zip.infolist():
            self._names.setdefault(_key(entry.filename), entry.filename)
            if not entry.flag_bits & 0x800:  # many tools write UTF-8 names and do not say so
                name = entry.filename.encode("cp437", "replace").decode(errors="replace")
                self._names.setdefault(_key(name), entry.filename)

    def find(self, path: str) -> str | None:
        """A part's name as the zip file has it."""
        return self._names.get(path) or self._names.get(_key(path))

    def read(self, path: str) -> bytes:
        if (name := self.find(path)) is None:
            raise self.incomplete(f"it has no {path}")
        try:
            return self._zip.read(name)
        except (ValueError, RuntimeError) as error:  # a password, or an unknown compression
            raise self.incomplete(str(error)) from None

    def xml(self, path: str) -> Element:
        return parse_xml(self.read(path), f"{self.label}/{path}")

    def incomplete(self, cause: str) -> InputError:
        return InputError(f"cannot read {self.label}: it is not {self._kind} ({cause})")


def resolved(base: str, address: str) -> str:
    """The path of the part that an address in the part `base` refers to."""
    path = posixpath.join(posixpath.dirname(base), unquote(address.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def dublin_core(root: Element) -> dict[str, str]:
    fields = {"title": "title", "author": "creator", "language": "language"}
    facts = {name: line_of(root.find(f".//{{*}}{element}")) for name, element in fields.items()}
    dates = (
        d for d in root.iter("{*}date") if not {"modification", "conversion"} & set(d.values())
    )
    return facts | {
        "date": line_of(
            min(dates, key=lambda d: "original-publication" not in d.values(), default=None)
        )
    }
