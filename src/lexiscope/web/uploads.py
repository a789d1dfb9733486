"""Taking in the files of a new corpus."""

import shutil
import tempfile
from pathlib import Path, PureWindowsPath

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from lexiscope.errors import InputError
from lexiscope.web.shelf import NotFound, Shelf

MOST_BYTES, MOST_FILES = 2 << 30, 20_000


class TooLarge(InputError):
    pass


def _saved(upload: UploadFile, folder: Path) -> Path:
    """Under its bare name, whatever the browser gave; a second of that name goes in a folder."""
    name = (
        PureWindowsPath((upload.filename or "").replace("\0", "")).name.lstrip(". ")[-100:]
        or "text.txt"
    )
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
