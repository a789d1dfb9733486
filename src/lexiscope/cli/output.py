"""Where a command's result goes, and in what form."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lexiscope.errors import ParameterError
from lexiscope.runtime.notes import counted, log, quiet

if TYPE_CHECKING:
    import polars as pl

    from lexiscope.formulas.explanation import Explanation

TERMINAL_ROWS = 25


@dataclass(frozen=True)
class Output:
    format: str | None = None
    output: str | None = None
    top: int | None = None
    plot: str | None = None

    def check(self) -> None:
        """Refuse targets that cannot be written, before the work and not after it."""
        if self.to_file:
            from lexiscope.formats.tables.writing import table_format

            if self.format == "table":
                raise ParameterError("--format table is for the screen; with -o use csv or xlsx")
            table_format(str(self.output), self.format)
        if self.plot is not None:
            from lexiscope.plots.output import check_plot_path

            check_plot_path(self.plot)

    @property
    def to_file(self) -> bool:
        return self.output not in (None, "-")

    @property
    def rows(self) -> int:
        """How many rows to give; 0 is all."""
        if self.top is not None:
            return self.top
        return TERMINAL_ROWS if sys.stdout.isatty() and not self.to_file else 0

    def show(self, table: "pl.DataFrame", *, whole: bool = False) -> None:
        """Print or write a table; `whole` if the analysis has applied `rows` already."""
        from lexiscope.formats.tables.writing import write_table
        from lexiscope.runtime.ranking import row_limit

        table = table if whole else table.head(row_limit(self.rows, table.height, "rows"))
        if self.to_file:
            write_table(table, str(self.output), format=self.format)
            log.info("Wrote %s to %s.", counted(table.height, "row"), self.output)
        else:
            _print(table, self.format or ("table" if sys.stdout.isatty() else "tsv"))

    @property
    def for_reading(self) -> bool:
        """Whether a person, not a program, gets the table."""
        return self.format == "table" or (
            not self.format and not self.to_file and sys.stdout.isatty()
        )

    def explain(self, explanation: "Explanation") -> None:
        """As text to read, or as a table of its steps if a format or a file was asked for."""
        if self.to_file or self.format not in (None, "table"):
            self.show(explanation.to_frame(), whole=True)
        else:
            self.show_lines(str(explanation).split("\n"))

    def show_lines(self, lines: Iterable[str]) -> None:
        """Running text, which a table would cut short."""
        from lexiscope.cli.console import printable

        for line in lines:
            sys.stdout.buffer.write(
                f"{printable(line) if sys.stdout.isatty() else line}\n".encode()
            )

    def draw(self, make_chart: Callable[[Any], Any]) -> None:
        """If a plot was asked for, save what `make_chart` makes with the `plots` package."""
        if self.plot is not None:
            from lexiscope import plots
            from lexiscope.plots.style import NothingToDraw

            try:
                with quiet():
                    plots.save(make_chart(plots), self.plot)
                log.info("Wrote %s.", self.plot)
            except NothingToDraw as error:  # no hits is an answer, not a failure
                log.warning("Did not write %s: %s.", self.plot, error)


def _print(table: "pl.DataFrame", format: str) -> None:
    from lexiscope.formats.tables.writing import pieces_of

    on_screen = sys.stdout.isatty()
    if format == "table":
        from lexiscope.cli.terminal_table import table_lines

        width = shutil.get_terminal_size().columns if on_screen else None
        for line in table_lines(table, width, colour=on_screen and not os.environ.get("NO_COLOR")):
            sys.stdout.buffer.write(f"{line}\n".encode())
        return
    from lexiscope.cli.console import printable

    for piece in pieces_of(table, format):
        if on_screen:
            fields = piece.decode().split("\t")
            piece = "\t".join(printable(field, keep_lines=True) for field in fields).encode()
        sys.stdout.buffer.write(piece)
