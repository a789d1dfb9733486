"""Where the rows of a table of documents start and end, and whether the first is a header."""

import re
from statistics import median

import polars as pl

from lexiscope.corpus.fields import column_named
from lexiscope.formats.tables.columns import is_text_heading
from lexiscope.formats.tables.field_types import MISSING
from lexiscope.formats.tables.grids import (
    SAMPLE_ROWS,
    Grid,
    as_table,
    excerpt,
    has_row_index,
    header_row,
    is_figure,
    tell_title,
)
from lexiscope.formats.tables.surveys import with_one_header
from lexiscope.formats.tables.totals import TOTAL
from lexiscope.runtime.notes import counted

_FIELD_HEADING = re.compile(
    r"(?i)(.*[ _.-])?(id|no|label|class|category|date|year|author|title|name|source|sentiment|"
    r"rating|score|genre|speaker|file|url|question|word|term)|"
    r"(customer|user|student|survey|open|your) (comment|review|response|answer|feedback)s?"
)
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?|total)\s*:|(exported|generated|downloaded) |[#*†] ")
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,3}|[^\s\u3040-\u30ff\u4e00-\u9fff]+")
_MOST_TITLES, _MOST_FOOTNOTES = 5, 20


def _words(cell: str) -> int:
    return len(_WORD.findall(cell[:1000]))


def _top(rows: list[list[str]], text_column: str | None) -> int:
    """A title does not differ by its shape from a row that has only a text."""
    top = header_row(rows)
    lone = [[cell.strip() for cell in row if cell.strip()] for row in rows[:SAMPLE_ROWS]]
    if all(len(cells) == 1 for cells in lone):
        named = (k for k, (cell,) in enumerate(lone[:_MOST_TITLES]) if cell.lower() == "text")
        return next(named, 0)
    if _names_a_column(rows[top], text_column):
        return top
    named = (k for k in reversed(range(top)) if _names_a_column(rows[k], text_column))
    top = next((k for k in named if len(rows[k]) >= len(rows[top]) or lone[k][1:]), top)
    # Where many cells are empty, the first full row may come long after the first document.
    sparse = [k for k in range(top) if lone[k][1:] and len(rows[k]) == len(rows[top])]
    if len(sparse) > 2 and _has_header(rows[top : top + SAMPLE_ROWS], text_column) is False:
        return sparse[0]
    return top


def _names_a_column(row: list[str], text_column: str | None) -> bool:
    cells = [cell.strip() for cell in row]
    is_given = text_column is not None and column_named(text_column, cells) is not None
    return is_given or any(map(is_text_heading, cells))


def _is_name(cell: str) -> bool:
    """Whether a cell above numbers is neither one of them nor a mark for a missing one."""
    is_mark = cell.lower() in MISSING or not cell.strip("*.-–—")
    return not (is_mark or is_figure(cell))


def _has_header(rows: list[list[str]], text_column: str | None) -> bool | None:
    """Whether the first row is unlike the rest, or None if it seems so but may be a text."""
    first, rest = [cell.strip() for cell in rows[0]], [row for row in rows[1:] if row != rows[0]]
    columns = [
        (cell, [row[k].strip() for row in rest if row[k:] and row[k].strip()])
        for k, cell in enumerate(first)
    ]
    columns = [(cell, below) for cell, below in columns if cell and below]
    has_a_text = any(_words(cell) > 2 and not cell.endswith(("?", ":")) for cell in first)
    has_a_label = any(cell in below for cell, below in columns)
    if has_row_index(rows) or (
        _names_a_column(first, text_column) and not (has_a_text and has_a_label)
    ):
        return True
    figures = [cell for cell, below in columns if 10 * sum(map(is_figure, below)) > 8 * len(below)]
    names = {cell for cell in figures if _is_name(cell)}
    if len(names) == 1 and any(map(is_figure, figures)):  # perhaps only `unknown` among numbers
        return False if has_a_label else None
    if names:
        return True if len(names) > 1 or max(map(_words, first)) <= 4 else None
    if figures or has_a_label:
        # pandas numbers the columns of a frame that has no names.
        return [cell for cell in first if cell] == list(map(str, range(len(columns))))
    if any(_FIELD_HEADING.fullmatch(cell) and _words(cell) <= 3 for cell in first):
        return True
    if not columns:
        return all(_words(cell) <= 1 for cell in first)
    cell, below = max(columns, key=lambda column: sum(map(_words, column[1])))
    if cell.endswith(("?", ":")):  # a survey's question, unless the texts are questions too
        return None if 4 * sum(text.endswith(cell[-1]) for text in below) < len(below) else False
    is_brief = _words(cell) <= 3 and cell[-1] not in ".!。…"
    # In a column of labels, a document would most likely have one that recurs below.
    if is_brief and any(3 * len(set(labels)) <= len(labels) for _, labels in columns):
        return None
    is_short = is_brief and (len(columns) > 1 or _words(cell) <= 1)
    return None if is_short and median(map(_words, below)) > _words(cell) else False


def document_table(grid: Grid, text_column: str | None) -> pl.DataFrame:
    """The table in a grid. A title, a repeated header and each guess are noted."""
    if not grid.rows:
        return as_table(grid)
    if (grid := with_one_header(grid)).is_headed:
        return as_table(grid)
    tell_title(grid, top := _top(grid.rows, text_column))
    header = grid.rows[top]
    has_header = _has_header(grid.rows[top : top + 20 * SAMPLE_ROWS], text_column)
    if has_header is None:
        grid.tell(f"Took the first row ({excerpt(*header)}) as the header in {{}}")
    elif not has_header:
        grid.tell("Found no header in {}, so its columns are column1, column2 and so on")
    table = as_table(grid, header=has_header is not False, top=top)
    if has_header and table.width > 1 and (repeats := grid.rows.count(header) - 1):
        grid.tell(f"Left out {counted(repeats, 'repeat')} of the header in {{}}")
        table = table.filter(pl.Series([row != header for row in grid.rows[top + 1 :]]))
    return table


def without_footnotes(table: pl.DataFrame, text: str, grid: Grid) -> pl.DataFrame:
    """Less the last rows, if they are totals, notes or stray cells."""
    end, place = table.height, table.columns.index(text)
    while table.width > 1 and end > max(table.height - _MOST_FOOTNOTES, 1):
        row = table.row(end - 1)
        first, *others = [cell for cell in row if cell] or [""]
        if row[place] is None:
            column = table[:, row.index(first or None)]
            is_stray = column.count() == 1 or _words(first) > 2 + _words(column[0] or "")
            is_total = TOTAL.fullmatch(first.partition(" ")[0])
            is_footnote = is_total or (not others and (is_stray or _FOOTNOTE.match(first)))
        elif others:
            is_footnote = TOTAL.fullmatch(first) and all(map(is_figure, others))
        else:
            is_footnote = place == 0 and first[0].isalpha() and _FOOTNOTE.match(first)
        if not is_footnote:
            break
        end -= 1
    if end < table.height:
        first = excerpt(*filter(None, table.row(end)))
        grid.tell(
            f"Left out {counted(table.height - end, 'row')} ({first}) below the table in {{}}"
        )
        table = table.head(end).select(
            c.head(end) for c in table if c[:end].count() or c.name == text
        )
    return table
