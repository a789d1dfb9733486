"""A result's working: the tables, the formula and the numbers that went into it."""

import re
from dataclasses import dataclass, field
from html import escape

import polars as pl

from lexiscope.formulas.association import MEASURES, Contingency
from lexiscope.runtime.arrays import Floats

_PLACE = re.compile(r"\{([^{}]+)\}")
_MOST_TERMS = 12


def number(value: float) -> str:
    """Six digits, or four decimals if that is more: enough to redo a sum of cells by hand."""
    if not 100 <= abs(value) < 1e15:
        return f"{value:.6g}"
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def _filled(formula: str, terms: dict[str, float | str]) -> str:
    return formula.format(**{k: v if isinstance(v, str) else number(v) for k, v in terms.items()})


@dataclass
class Explanation:
    """Print it, or show it in a notebook; `to_frame()` has the steps as a table."""

    title: str
    tables: list[list[list[str]]] = field(default_factory=list)
    """Each is rows of cells, with the headings first."""
    steps: list[tuple[str, str, str, float]] = field(default_factory=list)
    """Each quantity's name, its formula, the same with the numbers in, and its value."""

    def step(
        self, name: str, formula: str, value: float, *numbers: float, **terms: float | str
    ) -> None:
        """The formula's `{places}` take the `numbers` in order, or the `terms` by name."""
        terms |= zip(dict.fromkeys(_PLACE.findall(formula)), numbers, strict=False)
        in_words = formula.format(**{key: key for key in terms})
        self.steps.append((name, in_words, _filled(formula, terms), float(value)))

    def sum_step(self, name: str, formula: str, value: float, **columns: Floats) -> None:
        """A sum of the formula over some columns, of which the first few terms are shown."""
        rows = list(zip(*(own.flat[: _MOST_TERMS + 1] for own in columns.values()), strict=True))
        terms = [
            _filled(formula, dict(zip(columns, row, strict=True)))
            if row[0] or not re.search("ln|log", formula)
            else "0"
            for row in rows[:_MOST_TERMS]
        ]
        in_words = "Σ " + formula.format(**{key: key for key in columns})
        working = " + ".join(terms + ["…"] * (len(rows) > _MOST_TERMS))
        self.steps.append((name, in_words, working, float(value)))

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame(
            self.steps, schema=["quantity", "formula", "working", "value"], orient="row"
        )

    def __str__(self) -> str:
        lines = [self.title]
        for rows in self.tables:
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines.append("")
            for name, *cells in rows:
                lines.append(
                    "  ".join(
                        [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=False)]
                    )
                )
        for name, *forms, value in self.steps:
            first, *rest = dict.fromkeys([*forms, number(value)])
            lines += ["", f"{name} = {first}", *(f"{' ' * len(name)} = {form}" for form in rest)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def explain_table(
    title: str, table: Contingency, row: int, sides: list[tuple[str, str]]
) -> Explanation:
    """One table of a batch. `sides` names having and lacking the word at each place."""
    explanation, half = Explanation(title), len(table.cells) // 2
    if len(sides) <= (MEASURES["log-likelihood"].most_words or 0):
        names = [
            ", ".join(side[not has] for side, has in zip(sides[:-1], cell, strict=False))
            for cell in table.cells[::2]
        ]
        for heading, counts in (("Observed", table.observed), ("Expected", table.expected)):
            cells = counts[:, row].reshape(half, 2)
            rows = [
                [name, *map(number, (*own, own.sum()))]
                for name, own in zip(names, cells, strict=True)
            ]
            totals = ["total", *map(number, (*cells.sum(axis=0), table.n[row]))]
            explanation.tables.append([[heading, *sides[-1], "total"], *rows, totals])
    labels = ["R₁", "C₁"] if len(sides) == 2 else [f"M{k}" for k in range(1, len(sides) + 1)]
    margins = {label: margin[row] for label, margin in zip(labels, table.margins, strict=True)}
    formula = "{N} × " + " × ".join(f"({{{label}}} / {{N}})" for label in labels)
    explanation.step("E", formula, table.e11[row], N=table.n[row], **margins)
    return explanation


def explain_measure(
    explanation: Explanation, name: str, table: Contingency, row: int, score: float
) -> None:
    formula = MEASURES[name].formula
    if "Σ" in formula:
        front, each = formula.split("Σ")
        cells = zip(table.observed[:, row], table.expected[:, row], strict=True)
        terms = (
            each.format(O=number(o), E=number(e)) if e and (o or "ln" not in each) else "0"
            for o, e in cells
        )
        sign = "−" if score < 0 else ""
        working = f"{sign}{front[2:]}({' + '.join(terms)})"
        explanation.steps.append(
            (name, formula.format(O="O", E="E").replace("Σ", "Σ "), working, float(score))
        )
        return
    values: dict[str, float | str] = {"O": table.o11[row], "E": table.e11[row], "N": table.n[row]}
    values |= {"k": len(table.margins), "m": table.n.size, "f": table.word_counts[row]}
    values["margins"] = f"({' + '.join(number(margin[row]) for margin in table.margins)})"
    if len(table.margins) == 2:
        values |= {
            key: term[row] for key, term in zip(("O", "R₁", "O₂₁", "R₂"), table.rows, strict=True)
        }
        values["C₁"] = table.margins[1][row]
    explanation.step(name, formula, score, **values)
