"""A view's page: its form, its rows with their links, and its neighbours."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import polars as pl

from lexiscope.reporting.report import direction
from lexiscope.web.answers import Question
from lexiscope.web.links import Link
from lexiscope.web.views import VIEWS, View

PAGE_ROWS = {"text": 3000, "panels": 2000, "surprisal": 10_000, "working": 100}
USUAL_ROWS = 50


def _shown(value: Any, column: str = "") -> str:
    if value is None or isinstance(value, bool | str):
        return "" if value is None else str(value)
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 0.1 or not value else f"{value:.2g}"
    return f"{value:,}" if isinstance(value, int) and "year" not in column.lower() else str(value)


def _worded(message: str, view: View) -> str:
    """With the form's own labels for the command's options."""
    labels = {f"--{own.name.replace('_', '-')}": f"“{own.label}”" for own in view.parameters}
    return re.sub(r"--[a-z][a-z-]*", lambda found: labels.get(found[0], found[0]), message)


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("lexiscope.web")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(shown=_shown, worded=_worded, direction=direction)
    environment.globals.update(views=VIEWS)
    return environment


@dataclass(frozen=True)
class Addresses:
    """The URLs that lead on from a question. Each holds all that brings its view back."""

    question: Question

    def to(
        self, view: str, values: Mapping[str, Any], where: Any = (), ending: str = "", **more: Any
    ) -> str:
        own = self.question
        given = {
            p.name: values[p.name]
            for p in VIEWS[view].parameters
            if values.get(p.name) not in (None, "", p.default)
        }
        pairs = [
            (k, "true" if v is True else v)
            for k, v in {**given, **more}.items()
            if v is not None and v is not False
        ]
        query = urlencode([*pairs, *(("where", each) for each in (*own.where, *where))])
        return f"/c/{quote(own.corpus)}/{view}{ending}{'?' * bool(query)}{query}"

    def here(self, ending: str = "", **more: Any) -> str:
        own = self.question
        return self.to(own.view.name, own.values, (), ending, **{"order": own.order, **more})

    def tab(self, view: str) -> str:
        """The query goes along to the views that take one."""
        values = self.question.values
        query = values.get("query") or values.get("node")
        return self.to(view, {"query": query, "node": query, "cql": values.get("cql")})

    def back(self) -> str:
        return self.to(
            self.question.view.tab or "overview", {**self.question.values, "context": None}
        )

    def of_link(self, link: Link) -> str:
        carried = {k: v for k, v in self.question.values.items() if k != "context"}
        if (at := link.values.get("at")) is None:
            return self.to(link.view, {**carried, **link.values}, link.where)
        return (
            self.to(link.view, {**carried, **link.values}, page=at // PAGE_ROWS["text"] + 1, at=at)
            + "#here"
        )

    def cells(self, table: pl.DataFrame) -> list[dict[str, tuple[Any, str | None]]]:
        """Each cell's value, with where it leads."""
        rows, numeric = [], {own.name for own in table if own.dtype.is_numeric()}
        for row in table.iter_rows(named=True):
            links = {
                name: self.of_link(link)
                for name, link in self.question.view.links(row, self.question.values).items()
            }
            rows.append(
                {
                    name: (
                        value,
                        links.get(
                            name, links.get("") if name in numeric and name != "rank" else None
                        ),
                    )
                    for name, value in row.items()
                }
            )
        return rows
