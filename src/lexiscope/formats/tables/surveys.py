"""The headers of several rows that survey programs write, made into one row."""

import re

from lexiscope.formats.tables.grids import Grid, excerpt
from lexiscope.runtime.notes import counted

_OPEN_ANSWER = "Open-Ended Response"
_WHOLE_ANSWER = ("Response", _OPEN_ANSWER)
_RESPONSE_ID = re.compile(r"R_[0-9A-Za-z]{11,17}")
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")


def with_one_header(grid: Grid) -> Grid:
    """Otherwise the wording of a question would be counted as someone's answer to it."""
    rows = grid.rows
    if len(rows) < 3:
        return grid
    if (end := _qualtrics_header(rows)) > 1:
        header = rows[0]
        grid.tell(
            f"Left out {counted(end - 1, 'row')} ({excerpt(*rows[1])}) that Qualtrics puts "
            "below the header in {}"
        )
    elif _is_survey_monkey(rows[0], rows[1]):
        header, end = _questions_and_options(rows[0], rows[1]), 2
        grid.tell("Joined the two rows of the header, of questions and options, in {}")
    else:
        return grid
    return grid._replace(
        rows=[header, *rows[end:]],
        lines=[grid.lines[end - 1], *grid.lines[end:]],
        merged=[(row - end + 1, column) for row, column in grid.merged if row >= end],
        is_headed=True,
    )


def _qualtrics_header(rows: list[list[str]]) -> int:
    """How many rows it has: the names, the questions, and in CSV their internal ids."""
    for k in (2, 1):
        if all(_IMPORT_ID.match(cell) for cell in rows[k] if cell):
            return k + 1
    for names in rows[:2]:
        for name, second, third in zip(names, rows[1], rows[2], strict=False):
            if name.lower() == "responseid" and _RESPONSE_ID.fullmatch(third):
                return 1 if _RESPONSE_ID.fullmatch(second) or not second else 2
    return 1


def _is_survey_monkey(questions: list[str], options: list[str]) -> bool:
    """One `Response` is not enough, as it may be the heading of a table under a title."""
    below = [option for question, option in zip(questions, options, strict=False) if question]
    has_ids = questions[0].replace(" ", "").lower() == "respondentid" and not options[0]
    return has_ids or _OPEN_ANSWER in below or below.count("Response") > 1


def _questions_and_options(questions: list[str], options: list[str]) -> list[str]:
    """A question stands only above the first of its options."""
    names, question = [], ""
    for k in range(max(len(questions), len(options))):
        above, option = ("".join(row[k : k + 1]).strip() for row in (questions, options))
        question = above or (question if option else "")
        parts = (question, "" if option in _WHOLE_ANSWER and above else option)
        names.append(" - ".join(filter(None, parts)))
    return names
