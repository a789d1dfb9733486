"""Strings that were given as text, but look like the names of files.

Some functions take a string as a path and others as text, so a user will mix them up. Such a string
is refused, and never read: text from elsewhere must not be able to name a file.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lexiscope.errors import ParameterError

_LOOKED_AT = 50
_LONGEST_PATH = 1024
_ENDING = re.compile(r"[^./\\]\.\w+\Z")
_TEXT_FILE = re.compile(r"(?i)(?!\w+://)\S+\.(txt|gz|bz2|xz|zst|zip|jsonl|csv|tsv|parquet|conllu)")


def listed_out(given: Any) -> Any:
    """An iterator or a set as a list, which can be looked at and then used; else as it is."""
    return list(given) if isinstance(given, Iterator | set | frozenset) else given


def are_paths(given: Any) -> bool:
    """Whether this is a `Path`, or a list of them."""
    first = given[0] if isinstance(given, list | tuple) and given else given
    return isinstance(first, os.PathLike)


def refuse_file_names(
    given: Any,
    *,
    whole: bool = True,
    as_files: str = "give {path}",
    as_text: str = "give polars.Series({texts})",
) -> None:
    """Stop if a string, or a list of strings, may well be meant as files. A column never is.

    Args:
        whole: The strings are all the text for one result, so a lone word is unlikely. If not,
            they may be any few of a million, and `data` is a text whatever the folder holds.
        as_files, as_text: How to say each, for the message.
    """
    strings = [given] if isinstance(given, str) else given
    if not isinstance(strings, list | tuple) or not strings:
        return
    names, first = 0, strings[:_LOOKED_AT]
    for string in first:
        if not isinstance(string, str) or len(string) > _LONGEST_PATH or "\n" in string:
            return
        if _is_name(string, whole):
            names += 1
        elif " " in string:
            return
    if 2 * names <= len(first):  # most, as one name in a list may be mistyped
        return
    if isinstance(given, str):
        what, path, texts = repr(given), f"pathlib.Path({given!r})", repr([given])
    else:
        what = f"each string in the list, such as {first[0]!r},"
        path, texts = "[pathlib.Path(name) for name in names]", "texts"
    raise ParameterError(
        f"{what} could be the name of a file, or the text itself. For what is in the file, "
        f"{as_files.format(path=path)}; for the text, {as_text.format(texts=texts)}"
    )


def refuse_file_name(text: str, as_file: str = "give {path}.read_text()") -> None:
    """`refuse_file_names` for a function that takes only one string."""
    refuse_file_names(text, whole=False, as_files=as_file, as_text="end it with a line break")


def _is_name(string: str, whole: bool) -> bool:
    if not any(map(str.isalnum, string)):
        return False
    if whole:
        return bool(_TEXT_FILE.fullmatch(string)) or os.path.exists(os.path.expanduser(string))  # noqa: PTH110, PTH111
    path = Path(string)
    is_shaped = _ENDING.search(string) or (len(path.parts) > 1 and not path.is_absolute())
    return bool(is_shaped) and os.path.isfile(string)
