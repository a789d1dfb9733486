"""Lists of words that users give: by a language's name, as a file, or as strings."""

import os
import re
from collections.abc import Iterable
from typing import TypeAlias

from lexiscope.errors import InputError
from lexiscope.runtime.files import PathLike
from lexiscope.text.stopwords import stop_languages, stop_list

StopWords: TypeAlias = PathLike | Iterable[str] | None


def stop_words(given: StopWords) -> list[str]:
    """The words of a stop list, given as a language, a file or the words themselves."""
    if given is None:
        return []
    if not isinstance(given, str | os.PathLike):
        return list(given)
    languages = stop_languages()
    if isinstance(given, str) and given.lower() in languages:
        return stop_list(languages[given.lower()])
    if not os.path.isfile(given):
        raise InputError(
            f"the stop list {os.fspath(given)!r} is neither a file nor one of "
            + ", ".join(sorted(set(languages.values())))
        )
    return read_words(given)


def term_list(given: PathLike | Iterable[str]) -> list[str]:
    """Words or phrases: as strings, in one string with commas between, or a line each in a file."""
    if not isinstance(given, str | os.PathLike):
        terms = list(given)
    elif os.path.isfile(given) and (not isinstance(given, str) or re.search(r"[./\\]", given)):
        terms = re.split(r"[\r\n]+", text_of(given))
    else:
        terms = os.fspath(given).split(",")
    return list(dict.fromkeys(filter(None, (term.strip() for term in terms))))


def read_words(path: PathLike) -> list[str]:
    """The words in a file, between line ends, spaces or commas. `# ` and `|` start a comment."""
    return re.findall(r'[^\s,;"]+', re.sub(r"(#\s|\|)[^\r\n]*", "", text_of(path)))


def read_tokens(path: PathLike) -> list[str]:
    """The tokens in a file, between ASCII spaces, tabs and line ends, exactly as they are."""
    return re.findall(r"[^ \t\r\n\x00]+", text_of(path))


def text_of(path: PathLike, encoding: str | None = None) -> str:
    from lexiscope.formats.sources.decoding import read_text
    from lexiscope.formats.sources.streams import open_bytes

    with open_bytes(path) as stream:
        return read_text(stream, os.fspath(path), encoding)
