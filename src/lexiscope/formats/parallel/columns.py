"""Which columns of a table are the source and the target."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.parallel import TRANSLATION
from lexiscope.formats.tables.grids import Grid, as_table, header_row, tell_title
from lexiscope.runtime.notes import listed, log
from lexiscope.text.stopwords import stop_languages

SOURCES = ("source", "src", "original", "source text", "text")
_TARGETS = ("target", "tgt", "trg", TRANSLATION, "target text")
_ENGLISH = ("english", "anglais", "englisch", "inglés", "inglese", "inglês", "engels")
_REMARKS = re.compile(r"(?i)\b(comment|note|remark|context|author|title|url|file|id|key)s?\b")
_TAG = r"(?i)(x|[a-z]{2,3})([-_][a-z\d]{2,8})*"


def language_code(name: str) -> str:
    """`fr` for `French`, a code as it is, and nothing for any other name."""
    name = name.strip()
    codes = {full: code for code, full in stop_languages().items() if code != full}
    known = (codes | dict.fromkeys(_ENGLISH, "en")).get(name.lower())
    return known or (name.replace("_", "-") if re.fullmatch(_TAG, name) else "")


def two_columns(cells: Grid | pl.DataFrame, languages: Sequence[str], label: str) -> pl.DataFrame:
    if isinstance(cells, Grid):
        cells = _under_headings(cells, languages)
    if languages and all(name.isdecimal() and 0 < int(name) <= cells.width for name in languages):
        source, target = (cells[:, int(name) - 1] for name in languages)
        return pl.DataFrame({"source": source, "target": target})
    names = {name.strip().lower(): name for name in cells.columns}
    chosen = [_column_of(language, names) for language in languages]
    if not (chosen and all(chosen)):
        roles = (SOURCES, _TARGETS)
        chosen = [next((names[name] for name in side if name in names), "") for side in roles]
    if not all(chosen) or chosen[0] == chosen[1]:
        headed = [name for name in cells.columns if _is_heading(name, ()) and name.lower() != "id"]
        chosen = cells.columns if cells.width == 2 else headed
        is_doubtful = len(chosen) != 2 or _has_third_text(cells, chosen)
        if is_doubtful or (languages and (cells.width > 2 or len(headed) == 2)):
            raise InputError(
                f"cannot tell the source and the target among the columns of {label} "
                f"({listed(cells.columns, 12)}); name the two with --languages, or number them, "
                "as in --languages 1,2"
            )
        log.info("Took the column %s as the source, and %s as the target.", *chosen)
    return cells.select(chosen)


def _has_third_text(table: pl.DataFrame, sides: list[str]) -> bool:
    """Whether another column may be a translation too, in a language whose name is not known:
    its texts differ from row to row, and are about as long."""
    sample = table.head(1000)
    sizes = [sample[side].cast(pl.String).str.len_chars().sum() for side in sides]
    return any(
        column.dtype == pl.String
        and not _REMARKS.search(column.name)
        and 2 * column.n_unique() > sample.height
        and 2 * column.str.contains(r"\d").sum() < sample.height
        and min(sizes) < 2 * column.str.len_chars().sum()
        for column in sample
        if column.name not in sides
    )


def _column_of(language: str, names: dict[str, str]) -> str:
    code = language_code(language).lower()
    codes = {own: language_code(name).lower() for name, own in names.items()}
    alike = (own for own, other in codes.items() if code and code in (other, other.split("-")[0]))
    return names.get(language.lower()) or next(alike, "")


def _is_heading(cell: str, languages: Sequence[str]) -> bool:
    name = cell.strip().lower()
    known = (*SOURCES, *_TARGETS, *_ENGLISH, *stop_languages(), *map(str.lower, languages))
    return name in known or re.sub(r"[-_][a-z]{2,4}$", "", name) in known


def _under_headings(grid: Grid, languages: Sequence[str]) -> pl.DataFrame:
    filled = sorted({k for row in grid.rows for k, cell in enumerate(row) if cell.strip()})
    if len(filled) > 1:
        grid = grid._replace(rows=[[row[k] for k in filled if k < len(row)] for row in grid.rows])
    if not grid.rows:
        return as_table(grid)
    top, width = header_row(grid.rows), max(map(len, grid.rows))
    first = [cell.strip().lower() for cell in grid.rows[top]]
    is_short = all(len(cell.split()) <= 2 for cell in first)
    # English beside a word or two is a header, whatever the other language is.
    has_english = is_short and any(cell in (*_ENGLISH, "en", "en-us", "en-gb") for cell in first)
    is_numbered = bool(languages) and all(name.isdecimal() for name in languages)
    is_headed = has_english or sum(_is_heading(cell, languages) for cell in first) >= 2
    if is_headed or not (width == 2 or is_numbered):
        tell_title(grid, top)
        return _with_empty_rows(as_table(grid, top=top), grid, top + 1)
    if is_short and all(cell[:1].isupper() for cell in grid.rows[top]):
        row = " and ".join(grid.rows[top][:2])
        log.warning("Took %s as a pair; if they are headings, name them with --languages.", row)
    names = ["source", "target", *(f"column{k + 1}" for k in range(2, width))]
    rows = [[*row, *[""] * len(names)][: len(names)] for row in grid.rows]
    table = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")
    return _with_empty_rows(table, grid, 0)


def _with_empty_rows(table: pl.DataFrame, grid: Grid, first: int) -> pl.DataFrame:
    """A grid's rows from `first` on, with the empty ones back in their places, so that results are
    row for row with the file. A CSV file's `lines` also count the line ends inside its cells."""
    numbers = np.array([0, *grid.lines])
    if numbers[-1] - numbers[first] == table.height:
        return table
    if grid.separator:
        cells = pl.Series(["\t".join(row) for row in grid.rows[:-1]], dtype=pl.String)
        numbers[2:] -= cells.str.count_matches(r"\r\n?|\n").cum_sum().to_numpy()
    places = numbers[first + 1 :] - numbers[first] - 1
    rows = pl.repeat(None, int(places[-1]) + 1, dtype=pl.Int64, eager=True)
    return table.select(pl.all().gather(rows.scatter(places, np.arange(places.size))))
