"""Taking in the files of a new corpus."""

import re
import shutil
import tempfile
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from lexiscope.errors import InputError
from lexiscope.web.shelf import NotFound, Shelf

MOST_BYTES, MOST_FILES = 2 << 30, 20_000
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")


class TooLarge(InputError):
    pass


def file_name(given: str) -> str:
    """The bare name, whatever the browser gave, and one that every system allows. On Windows a
    colon would put the text in a hidden stream, and `aux.txt` is a device."""
    name = re.split(r"[/\\]", given)[-1]
    name = re.sub(r'[\0-\x1f<>:"|?*]', "_", name)[-100:].strip(". ")
    return "_" * bool(_DEVICE.match(name)) + name or "text.txt"


def _saved(upload: UploadFile, folder: Path) -> Path:
    """A second file of one name goes in a folder."""
    name = file_name(upload.filename or "")
    path, copy = folder / name, 1
    while path.exists():
        path = folder / f"copy {(copy := copy + 1)}" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def _start(shelf: Shelf, form: FormData) -> str:
    texts, tables = (
        [own for own in form.getlist(key) if isinstance(own, UploadFile) and own.filename]
        for key in ("files", "metadata")
    )
    if not texts:
        raise InputError("choose one file or more, or a zip archive of them")
    folder = Path(tempfile.mkdtemp(prefix="lexiscope-"))
    try:
        paths = [_saved(upload, folder / "texts") for upload in texts]
        metadata = _saved(tables[0], folder / "table") if tables else None
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    options = {
        key: str(form.get(key) or "").strip() or None for key in ("name_pattern", "text_column")
    }
    return shelf.add(
        str(form.get("name") or paths[0].name.split(".")[0]), folder, metadata=metadata, **options
    )


async def accept(request: Request, shelf: Shelf) -> str:
    """Gives the new corpus's name; it is then made in the background."""
    if shelf.home is None:
        raise NotFound("this server was started on one corpus, and takes no others")
    size = request.headers.get("content-length", "")
    if not size.isdecimal() or int(size) > MOST_BYTES or "transfer-encoding" in request.headers:
        raise TooLarge(
            f"an upload must state its size, of {MOST_BYTES >> 30} GB at most; for more, use "
            "`lexiscope index`"
        )
    async with request.form(max_files=MOST_FILES) as form:
        return await run_in_threadpool(_start, shelf, form)
