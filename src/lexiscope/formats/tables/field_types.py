"""Numbers and dates in columns of strings. A column changes only if all of it plainly is one."""

import re

import polars as pl

from lexiscope.runtime.notes import log

_ALWAYS_TEXT = ("document", "file", "folder", "heading", "title", "encoding")
MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?", "unknown", "n.d."]
_SHEET_ERRORS = ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
_WHOLE = r"(?:0|[1-9]\d{0,14})"
"""With a leading zero, or too long for a float, it is a code and not a number."""
_TIME = r"[T ]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm]|Z|UTC|[+-]\d\d:?\d\d)?$"
_PLAIN_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%b-%Y")


def typed(table: pl.DataFrame, notes: list[str] | None = None) -> pl.DataFrame:
    """The table with each column of numbers or dates as such.

    A column that nearly is one is named in `notes`, or without them in a warning.
    """
    strings = [c for c in table if c.dtype == pl.String and c.name.lower() not in _ALWAYS_TEXT]
    return table.with_columns(typed_column(column, notes) for column in strings)


def _tell(message: str, notes: list[str] | None) -> None:
    if notes is None:
        log.warning("%s.", message)
    else:
        notes.append(message)


def typed_column(column: pl.Series, notes: list[str] | None = None) -> pl.Series:
    if not column.head(1000).str.contains("[0-9]").any() and column.head(1000).count():
        return column
    distinct = column.drop_nulls().unique()
    values = distinct.str.strip_chars()
    if values.str.contains("[０-９]").any():
        values = values.str.normalize("NFKC")
    given = ~values.str.to_lowercase().is_in([*MISSING, *_SHEET_ERRORS])
    distinct, values = distinct.filter(given), values.filter(given)
    if values.is_empty():
        return column
    parsed = None
    if values.str.contains("[0-9]").all():
        parsed = as_numbers(values)
        if parsed is not None:
            _tell_thousands(values, column.name, notes)
        parsed = _as_dates(values, column.name, notes) if parsed is None else parsed
    if parsed is not None:
        return column.replace_strict(distinct, parsed, default=None)
    is_odd = ~values.str.contains(r"^[-+]?[0-9][0-9.,/-]*$")
    if is_odd.any() and 4 * is_odd.sum() <= values.len():
        odd = values.filter(is_odd).sort()[0][:40]
        _tell(f"Kept {column.name} as text, since {odd!r} is no number or date", notes)
    return column


def _tell_thousands(numbers: pl.Series, name: str, notes: list[str] | None) -> None:
    marked = numbers.filter(numbers.str.contains("[.,]"))
    if marked.len() and marked.str.contains(r"^[-+−]?[1-9][0-9]{0,2},[0-9]{3}$").all():
        _tell(f"Took the comma in {name}, as in {marked.sort()[0]}, as marking thousands", notes)


def as_numbers(values: pl.Series) -> pl.Series | None:
    """Numbers with a decimal point or comma, and perhaps grouped thousands; else None.

    `1,234` and `1.234` are read as in English unless another value shows that they cannot be.
    """
    values = values.str.replace("−", "-", literal=True)
    for group, point in (
        (",", "."),
        (".", ","),
        ("[ \u00a0\u202f']", "."),
        ("[ \u00a0\u202f']", ","),
    ):
        mark = re.escape(group) if len(group) == 1 else group
        digits = rf"(?:{_WHOLE}|[1-9]\d{{0,2}}(?:{mark}\d{{3}}){{1,4}})"
        number = rf"^[-+]?(?:{digits}(?:\{point}\d+)?|\{point}\d+)(?:[eE][-+]?\d\d?)?$".replace(
            r"\,", ","
        ).replace(r"\d", "[0-9]")
        if values.str.contains(number).all():
            plain = values.str.replace_all(mark, "").str.replace(point, ".", literal=True)
            return plain.cast(pl.Float64 if plain.str.contains("[.eE]").any() else pl.Int64)
    return None


def _as_dates(values: pl.Series, name: str, notes: list[str] | None) -> pl.Series | None:
    days = values.str.replace(_TIME, "").str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1")
    if not (days.str.contains(r"\b[0-9]{4}\b") & (days.str.len_bytes() <= 20)).all():
        return None

    def parsed(*formats: str) -> pl.Series:
        tries = (pl.lit(days).str.to_date(format, strict=False) for format in formats)
        plausible = (pl.when(day.dt.year() >= 1000).then(day) for day in tries)
        return pl.select(pl.coalesce(plausible)).to_series()

    day_first = parsed(*_PLAIN_DATES, "%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y")
    month_first = parsed(*_PLAIN_DATES, "%d.%m.%Y", "%m/%d/%Y", "%m-%d-%Y")
    readings = [dates for dates in (day_first, month_first) if not dates.has_nulls()]
    if len(readings) == 2 and not day_first.equals(month_first):
        example = values.filter(day_first != month_first).sort()[0]
        _tell(
            f"Kept {name} as text: {example} may be day or month first. Write dates as 1850-03-31",
            notes,
        )
        return None
    return readings[0] if readings else None
