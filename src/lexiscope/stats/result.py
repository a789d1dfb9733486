"""What every test gives: a table, its working, and what to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lexiscope.errors import InputError, ParameterError, require_choice
from lexiscope.formulas.explanation import Explanation, number

ALTERNATIVES = ("two-sided", "less", "greater")


class Figure(NamedTuple):
    """`kind` names a chart in `plots.stats`, which says what columns it takes."""

    kind: str
    data: pl.DataFrame
    x: str = ""
    y: str = ""
    observed: float | None = None


@dataclass(frozen=True, repr=False)
class Result:
    """`table` is what the command gives, and `result["p_value"]` its first row's. `explanation` has
    the worked steps, and `lexiscope.plots.result` draws it."""

    table: pl.DataFrame
    explanation: Explanation
    figure: Figure | None = None

    @classmethod
    def of(
        cls,
        rows: Sequence[Mapping[str, Any]],
        explanation: Explanation,
        figure: Figure | None = None,
    ) -> "Result":
        plain = [
            {k: v.item() if isinstance(v, np.generic | np.ndarray) else v for k, v in row.items()}
            for row in rows
        ]
        table = pl.DataFrame(plain, infer_schema_length=None).cast({pl.Null: pl.Float64})
        return cls(table.fill_nan(None), explanation, figure)

    def __getitem__(self, column: str) -> Any:
        return self.table[column][0]

    def __repr__(self) -> str:
        if self.table.height != 1:
            return repr(self.table)
        row = {k: v for k, v in self.table.row(0, named=True).items() if v is not None}
        width = max(map(len, row))
        return "\n".join(
            f"{k:{width}}  {number(v) if isinstance(v, float) else v}" for k, v in row.items()
        )


def row_of_test(
    test: str,
    n: float,
    statistic: float | None,
    df: float | None,
    p_value: float,
    effect: tuple[Any, ...],
    estimate: tuple[Any, ...] | None = None,
) -> dict[str, Any]:
    """The columns that tests share. An estimate or an effect is a name, a value and two ends."""
    row = {
        "test": test,
        "n": int(n),
        "statistic": statistic,
        "df": None if df is None else float(df),
        "p_value": min(p_value, 1.0),
    }
    if estimate:
        row |= zip(("estimate_of", "estimate", "low", "high"), estimate, strict=True)
    row |= zip(("effect", "effect_size", "effect_low", "effect_high"), effect, strict=True)
    return row


def check_options(level: float = 0.95, alternative: str = ALTERNATIVES[0]) -> None:
    require_choice("alternative", alternative, ALTERNATIVES)
    if not 1e-6 <= level <= 1 - 1e-6:
        raise ParameterError(f"level must be between 0 and 1, as 0.95 is; got {level}")


def check_finite(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not abs(value) < 1e150:
            raise ParameterError(f"{name} must be a number within reason, got {value}")


def require_variation(name: str, values: np.ndarray) -> None:
    if np.ptp(values) <= 1e-12 * np.abs(values).max():
        raise InputError(
            f"every value of {name} is {number(values[0])}, so there is no variation to go by"
        )
    if np.ptp(values) < 1e-60:  # their squares and products would vanish
        raise InputError(f"the values of {name} differ too little; take their logarithms")


def grid(corner: str, rows: Sequence[str], columns: Sequence[str], cells: Any) -> list[list[str]]:
    """A table for an explanation, of its first 40 rows."""
    body = [[str(name), *map(number, own)] for name, own in zip(rows[:40], cells, strict=False)]
    return [[corner, *columns], *body, *[["…", *[""] * len(columns)]] * (len(rows) > 40)]


def by_cell(rows: list[str], columns: list[str], **values: np.ndarray) -> pl.DataFrame:
    """Tables of one shape as a row for each cell, with its `row` and `column`."""
    labels = {"row": np.repeat(rows, len(columns)), "column": columns * len(rows)}
    return pl.DataFrame(labels | {name: cells.ravel() for name, cells in values.items()})
