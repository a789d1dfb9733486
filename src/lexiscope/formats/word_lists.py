"""Lists of words that users give: by a language's name, as a file, or as strings."""

import os
import re
from collections.abc import Iterable

from lexiscope.errors import InputError
from lexiscope.formats.options import TABLES, format_by_ending
from lexiscope.formats.texts_or_paths import refuse_file_names
from lexiscope.runtime.files import PathLike
from lexiscope.text.stopwords import stop_languages, stop_list

type StopWords = PathLike | Iterable[str] | None

_HEADING = re.compile(r"(?i)(stop[ _-]?)?(word|term|token|lemma|phrase|keyword)s?|x")


def stop_words(given: StopWords) -> list[str]:
    """The words of a stop list, given as a language, a file or the words themselves."""
    if given is None:
        return []
    if not isinstance(given, str | os.PathLike):
        refuse_file_names(given, whole=False, as_files="give its name alone, not in a list")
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
        terms = _in_table(given) if _is_table(given) else re.split(r"[\r\n]+", text_of(given))
    else:
        terms = os.fspath(given).split(",")
    return list(dict.fromkeys(filter(None, (term.strip() for term in terms))))


def read_words(path: PathLike) -> list[str]:
    """The words in a file, between line ends, spaces or commas. `# ` and `|` start a comment."""
    if _is_table(path):
        return [word for cell in _in_table(path) for word in cell.split()]
    return re.findall(r'[^\s,;"]+', re.sub(r"(#\s|\|)[^\r\n]*", "", text_of(path)))


def _is_table(path: PathLike) -> bool:
    return format_by_ending(os.fspath(path)) in TABLES


def _in_table(path: PathLike) -> list[str]:
    """The column under a heading such as `word`, or else every cell, less any ranks and counts."""
    from lexiscope.formats.tables.grids import Grid, is_figure, tell_title
    from lexiscope.formats.tables.reading import read_cells

    if not isinstance(grid := read_cells(path), Grid):
        rows = [grid.columns, *([str(cell or "") for cell in row] for row in grid.rows())]
        grid = Grid(os.fspath(path), rows, [])
        rows[0] = (
            rows[0] if any(map(_HEADING.fullmatch, rows[0])) else ["word"] * (len(rows[0]) < 2)
        )
    rows = [[cell.strip() for cell in row] for row in grid.rows]
    for top, row in enumerate(rows[:5] if len(rows) > 1 else []):
        places = [k for k, cell in enumerate(row) if _HEADING.fullmatch(cell)]
        # Further down, only below a title of several words is `word` no word of the list.
        if places and all(" " in " ".join(above).strip() for above in rows[:top]):
            tell_title(grid, top)
            grid.tell(f"Took the column under {row[places[0]]!r} as the list in {{}}")
            return [cell for below in rows[top + 1 :] for cell in below[places[0] :][:1] if cell]
    has_counts = len(rows) > 1 and all(len(row) > 1 and any(map(is_figure, row)) for row in rows)
    return [cell for row in rows for cell in row if cell and not (has_counts and is_figure(cell))]


def read_tokens(path: PathLike) -> list[str]:
    """The tokens in a file, between ASCII spaces, tabs and line ends, exactly as they are."""
    return re.findall(r"[^ \t\r\n\x00]+", text_of(path))


def text_of(path: PathLike, encoding: str | None = None) -> str:
    from lexiscope.formats.sources.decoding import read_text
    from lexiscope.formats.sources.streams import open_bytes

    with open_bytes(path) as stream:
        return read_text(stream, os.fspath(path), encoding)
