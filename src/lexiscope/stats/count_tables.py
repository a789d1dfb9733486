"""A table of counts, from one that is laid out as such or from a row for each case."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError
from lexiscope.formats.tables.figures import Figures, is_sequence
from lexiscope.formats.tables.totals import adds_up, is_total
from lexiscope.runtime.arrays import Floats
from lexiscope.runtime.notes import listed, log
from lexiscope.stats.labels import (
    GROUPING,
    IDENTIFIER,
    ITEM,
    SCALE,
    complete,
    is_coded,
    labels_of,
    may_number_rows,
)
from lexiscope.stats.result import by_cell

_MOST_CELLS = 1_000_000
_AMOUNT = re.compile(r"(?i)n|counts?|freq(uency)?|observed|weight|p|prob(ability)?")
_OUTCOME = re.compile(
    r"(?i)yes|no|maybe|true|false|(in)?correct|success(es)?|failures?|hits?|priors?|likelihoods?"
)
_SURE_LABEL = re.compile(r"(?i)(.*[ _-])?id|nr\.?|no\.|#|index|year|decade|column1|unnamed: 0")


class Counts(NamedTuple):
    rows: list[str]
    columns: list[str]
    cells: Floats


def tallied(table: pl.DataFrame, weights: pl.Series | None = None) -> Counts:
    """How often each pair of labels is in two columns."""
    named = [labels_of(own).alias(name) for own, name in zip(table, "ab", strict=True)]
    whole = complete(pl.DataFrame(named).with_columns(weight=1.0 if weights is None else weights))
    rows, columns = (whole[name].unique(maintain_order=True) for name in "ab")
    if rows.len() * columns.len() > _MOST_CELLS or (whole["weight"] < 0).any():
        raise InputError("the table has a count below 0, or over a million cells")
    cells = np.zeros((rows.len(), columns.len()))
    places = (
        whole[own.name].cast(pl.Enum(own)).to_physical().to_numpy() for own in (rows, columns)
    )
    np.add.at(cells, tuple(places), whole["weight"].to_numpy())
    return Counts(rows.to_list(), columns.to_list(), cells)


def _has_amounts(name: str) -> bool:
    return bool(_AMOUNT.fullmatch(name) or _OUTCOME.fullmatch(name))


def _amounts(figures: Figures, name: str, whole: bool) -> pl.Series:
    if whole and name in figures.percentages and name.lower() != "expected":
        raise InputError(
            f"{figures.label}: the column {name} has percentages; the test needs the counts "
            "behind them"
        )
    return figures.numbers(name)


def _cases(figures: Figures, names: list[str], by: str | None, whole: bool) -> Counts | None:
    """The tally, if two of the columns are categories, in words or in codes."""
    table = figures.table
    texts = [name for name in names if name not in figures.numeric or name == by]
    others = [name for name in names if name not in texts]
    if len(texts) < 2 and (figures.has_header or table.height > 9):
        codes = [name for name in others if not _has_amounts(name) and is_coded(table[name])]
        pair = [name for name in names if name in texts or name in codes]
        rest = [name for name in others if name not in codes]
        if (
            len(pair) == 2
            and not any(table[name].is_unique().all() for name in texts)
            and all(
                _AMOUNT.fullmatch(name)
                or (IDENTIFIER.fullmatch(name) and table[name].is_unique().all())
                for name in rest
            )
        ):
            texts, others = pair, rest
    if len(texts) != 2 or len(names) > 3:
        return None
    weights = [_amounts(figures, name, whole) for name in others if not IDENTIFIER.fullmatch(name)]
    if weights and table[texts[1]].is_unique().all():
        return None
    if coded := [name for name in texts if name in figures.numeric and name != by]:
        log.warning("Took the numbers in %s as categories, and tallied the rows.", listed(coded))
    return tallied(pl.DataFrame(map(figures.labels, texts)), next(iter(weights), None))


def _has_a_label_name(name: str) -> bool:
    return any(own.fullmatch(name) for own in (IDENTIFIER, GROUPING, ITEM, SCALE))


def _signs_of_labels(column: pl.Series, others: list[str]) -> int:
    """How many of its name, its steps and its neighbours suggest that a column has labels.

    One is not enough: `treatment` and `subject` head counts too, and counts can be 10, 20, 30.
    """
    steps = np.diff(column.to_numpy())
    is_even = bool(steps.size > 1 and steps[0] != 0 and not np.ptp(steps))
    is_named = _has_a_label_name(column.name) or len(column.name) == 1 < min(map(len, others))
    is_regular = is_even or is_sequence(column.to_numpy())
    return is_named + is_regular + all(map(_OUTCOME.fullmatch, others))


def _are_labels(figures: Figures) -> bool | None:
    """Whether the numbers in the first column name the rows, or None if that is in doubt."""
    table, first = figures.table, figures.table.to_series()
    name, others, values = first.name, table.columns[1:], first.to_numpy()
    is_numbering = values.size > 2 and is_sequence(values)
    if not figures.has_header:
        return None if is_numbering and name in figures.written else False
    if _has_amounts(name):
        return None if is_numbering and name.lower() in ("n", "no") else False
    if not figures.labels(name).is_unique().all():
        return None if _has_a_label_name(name) else False
    if name in figures.faults or (values < 0).any() or _SURE_LABEL.fullmatch(name):
        return True
    if _AMOUNT.fullmatch(others[0]) and [own.lower() for own in others[1:]] in ([], ["expected"]):
        return True
    if (values % 1 > 0).any():
        return not (table.drop(name).to_numpy() % 1 > 0).any()
    if signs := _signs_of_labels(first, others):
        return True if signs > 1 and table.shape != (2, 2) else None
    is_ordered = (np.diff(values) > 0).all() or (np.diff(values) < 0).all()
    is_plain = not is_ordered and (table.width == 2 or name not in figures.written)
    return False if is_plain or table.height == 1 or table.shape == (2, 2) else None


def _refuse_labels_among_counts(figures: Figures, names: list[str]) -> None:
    for name in names if figures.has_header else ():
        others = [other for other in names if other != name]
        is_numbering = figures.table.height > 3 and may_number_rows(
            figures.table[name], is_first=False
        )
        if not _has_amounts(name) and (
            is_numbering
            or _SURE_LABEL.fullmatch(name)
            or _signs_of_labels(figures.table[name], others) > 1
        ):
            raise InputError(
                f"{figures.label}: the column {name} may be labels or counts; give "
                f"--by {name} or --column {','.join(names)}"
            )


def _numbers_name_rows(figures: Figures, chosen: list[str]) -> bool:
    """Whether the first column of a table that is all numbers has the rows' labels."""
    names = figures.table.columns
    if len(names) == 1 or chosen == names[:1]:
        return False
    if (verdict := _are_labels(figures)) is not None:
        return verdict
    if chosen:
        return names[0] not in chosen
    raise InputError(
        f"{figures.label}: the column {names[0]} may be the rows' labels or counts; give "
        f"--by {names[0]} or --column {','.join(names)}"
    )


def _row_labels(figures: Figures, chosen: list[str]) -> str | None:
    words = [name for name in figures.table.columns if name not in figures.numeric]
    if words:
        return words[0]
    first = figures.table.columns[0]
    if not _numbers_name_rows(figures, chosen):
        if figures.has_header and figures.table.width > 1 and not (chosen or _has_amounts(first)):
            log.info("Took the column %s as counts; --by makes it the rows' labels.", first)
        return None
    if not chosen or first in chosen:
        log.info("Took the column %s as the rows' labels.", first)
    return first


def _less_totals(counts: Counts, figures: Figures, has_labels: bool) -> Counts:
    """A row of totals that has a label went when the table was read."""
    rows, columns, cells = counts
    has_both = adds_up(cells[:-1, :-1], cells[-1, :-1]) and adds_up(cells.T[:-1], cells.T[-1])
    if has_both and not has_labels:
        log.warning("Left out the last row of %s, which has its totals.", figures.label)
        rows, cells = rows[:-1], cells[:-1]
    if has_both or (
        figures.has_header and is_total(columns[-1], cells.T[:-1], cells.T[-1], figures.label)
    ):
        log.warning("Left out the column %s of %s, its totals.", columns[-1], figures.label)
        columns, cells = columns[:-1], cells[:, :-1]
    return Counts(rows, columns, cells)


def counts_in(figures: Figures, chosen: list[str], by: str | None, *, whole: bool) -> Counts:
    """With `whole`, percentages are refused."""
    table = figures.table
    names = list(dict.fromkeys([*([by] if by else []), *(chosen or table.columns)]))
    if cases := _cases(figures, names, by, whole):
        return cases
    first = by or _row_labels(figures, chosen)
    if names == [first]:
        return tallied(pl.DataFrame({"label": figures.labels(names[0]), "": "count"}))
    names = [name for name in names if name != first]
    words = [name for name in names if name not in figures.numeric]
    if words == names and len(names) > 1 and not chosen:
        raise InputError(
            f"{figures.label} has no counts; choose two columns of categories with --column, "
            f"among {listed(table.columns, 20)}"
        )
    if words and words != names and not chosen:
        log.warning("Left out the text in %s of %s.", listed(words), figures.label)
        names = [name for name in names if name not in words]
    rows = (
        figures.labels(first).fill_null("").to_list()
        if first
        else [f"row{k + 1}" for k in range(table.height)]
    )
    counts = Counts(
        rows, names, pl.DataFrame(_amounts(figures, n, whole) for n in names).to_numpy()
    )
    if len(names) > 1 and not chosen:
        _refuse_labels_among_counts(figures, names)
        counts = _less_totals(counts, figures, first is not None)
    rows, names, cells = counts
    for row, place in np.argwhere(~(cells >= 0))[:1]:
        cause = "empty; write 0 for none" if np.isnan(cells[row, place]) else "below 0"
        raise InputError(f"{figures.label}: the cell of {rows[row]} and {names[place]} is {cause}")
    if by and len(set(rows)) < len(rows):
        return tallied(by_cell(rows, names), pl.Series(cells.ravel()))
    return counts
