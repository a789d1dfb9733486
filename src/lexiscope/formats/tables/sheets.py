"""The sheets of a workbook (xlsx, xls or ods) as cells of text."""

import datetime
import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from typing import Any

from lexiscope.errors import InputError
from lexiscope.formats.sources.streams import checked_package, reading_errors
from lexiscope.formats.tables.grids import Grid, Note, excerpt, noting
from lexiscope.runtime.notes import counted, listed

MOST_CELLS = 100_000_000
"""From the first filled cell to the last. Calamine holds the empty ones too, and stops here."""
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
"""The name of the one stream in an xlsx file that has a password."""
_DAY_ZERO = datetime.datetime(1899, 12, 30)


def sheet_grids(data: bytes, label: str, note: Note | None = None) -> list[Grid]:
    """Each sheet that is shown and is not empty. A formula gives the value that was saved."""
    import python_calamine as calamine

    note, grids, hidden = note or noting(label), [], []
    has_merges = _look_inside(data, label, note) if data[:2] == b"PK" else True
    try:
        with reading_errors(label):
            book = _workbook(data)
        for about in book.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            if about.visible != calamine.SheetVisibleEnum.Visible:
                hidden.append(about.name)
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
            if sheet.height:
                merges = sheet.merged_cell_ranges if has_merges else []
                grids.append(_grid(data, sheet, merges, Grid(label, [], [], "", note, sheet.name)))
    except calamine.CalamineError as error:
        if isinstance(error, calamine.PasswordError) or _ENCRYPTED in data:
            raise InputError(f"cannot read {label}: it has a password; save it without") from error
        if "limit exceeded" in str(error):
            raise InputError(
                f"cannot read {label}: a sheet spans over {MOST_CELLS:,} cells; if that is for a "
                "stray cell far from the table, delete it (Ctrl+End goes there)"
            ) from error
        raise InputError(f"cannot read {label}: it is damaged, or no spreadsheet") from error
    if hidden:
        note(f"Left out the hidden {sheets_named(hidden)} of {{}}")
    if not (grids := [grid for grid in grids if grid.rows]):
        raise InputError(f"{label} is an empty table")
    return grids


def _repacked(data: bytes, without: str = "") -> io.BytesIO:
    with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(new := io.BytesIO(), "w") as to:
        for part in dict.fromkeys(book.namelist()):
            if part != without:
                to.writestr(part, book.read(part))
    new.seek(0)
    return new


def _workbook(data: bytes) -> Any:
    import python_calamine as calamine

    try:
        return calamine.load_workbook(io.BytesIO(data))
    except calamine.CalamineError:
        if data[:2] != b"PK":
            raise
        # Calamine refuses a zip whose two records of a part's time differ, as in .NET's exports.
        return calamine.load_workbook(_repacked(data))


def sheets_named(names: list[Any]) -> str:
    return f"sheet{'s' * (len(names) > 1)} {listed(list(map(excerpt, names)), 12)}"


def _look_inside(data: bytes, label: str, note: Note) -> bool:
    """Whether any cells are merged, which takes Calamine a second pass to find out.

    A formula that a script wrote has no value, and Calamine does not tell it from an empty cell.
    """
    has_merges, uncalculated = False, 0
    with reading_errors(label), zipfile.ZipFile(io.BytesIO(checked_package(data, label))) as book:
        for part in book.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", part):
                xml = book.read(part)
                has_merges |= b"mergeCell " in xml
                uncalculated += sum(
                    b't="str"' not in xml[xml.rfind(b"<c ", 0, found.start()) : found.start()]
                    for found in _UNCALCULATED.finditer(xml)
                )
    if uncalculated:
        note(
            f"Read {counted(uncalculated, 'formula')} with no saved value as empty "
            "(a spreadsheet program saves the values) in {}"
        )
    return has_merges


def _serials(data: bytes, name: str) -> list[list[Any]] | None:
    """An xlsx sheet read without its styles, so that its dates are numbers of days."""
    import python_calamine as calamine

    if data[:2] != b"PK" or b"xl/styles.xml" not in data:
        return None
    book = calamine.load_workbook(_repacked(data, without="xl/styles.xml"))
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python()


def _grid(data: bytes, sheet: Any, merges: list[Any], grid: Grid) -> Grid:
    from python_calamine import CellError

    (first_row, first_column), errors = sheet.start, []
    times: list[tuple[int, int, list[str]]] = []
    for place, values in enumerate(sheet.to_python(preserve_errors=True)):
        if values.count("") == len(values):
            continue
        for column, value in enumerate(values):
            if (kind := type(value)) is str:
                continue
            if kind is float:  # with the 15 digits that a spreadsheet shows; the rest is rounding
                values[column] = str(int(value)) if value.is_integer() else f"{value:.15g}"
                continue
            if kind is datetime.time:
                times.append((place, column, values))
            elif kind is CellError:
                errors.append(f"{value.value} in row {first_row + place + 1:,}")
            values[column] = "" if kind is CellError else str(value).lower()
        if any(map(str.strip, values)):
            grid.rows.append(values)
            grid.lines.append(first_row + place + 1)
    # LibreOffice counts days before 1900 below zero, and Calamine keeps only their time of day.
    if times and (serials := _serials(data, sheet.name)):
        for place, column, values in times:
            if isinstance(days := serials[place][column], float) and -693_000 < days < 0:
                moment = _DAY_ZERO + datetime.timedelta(seconds=round(days * 86_400))
                values[column] = str(moment).removesuffix(" 00:00:00")
    elif data[:2] != b"PK" and any(values[k] == "00:00:00" for _, k, values in times):
        grid.tell("Read any date before 1900 as 00:00:00 (xlsx keeps such dates) in {}")
    if errors:
        grid.tell(f"Read {counted(len(errors), 'error')} ({listed(errors, 2)}) as empty in {{}}")
    merged = []
    for (top, left), (bottom, _) in merges:
        start, column = bisect_left(grid.lines, top + 1), left - first_column
        if grid.lines[start : start + 1] == [top + 1] and 0 <= column < sheet.width:
            for row in range(start + 1, bisect_right(grid.lines, bottom + 1)):
                grid.rows[row][column] = grid.rows[start][column]
                merged.append((row, column))
    if merged:
        grid.tell("Gave the value of merged cells to each of their rows in {}")
    return grid._replace(merged=merged)
