"""A view's page: its form, its rows with their links, and its neighbours."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import polars as pl

from lexiscope.reporting.writing_direction import direction
from lexiscope.translation.elision import ELISION
from lexiscope.web.answers import Question
from lexiscope.web.links import Link
from lexiscope.web.views import VIEWS, View

PAGE_ROWS = {"text": 3000, "panels": 2000, "surprisal": 10_000, "working": 100}
USUAL_ROWS = 50
_UNSPACED = r"[\u2e80-\u9fff\uff00-\uffef]"
_CLINGS_TO_NEXT = re.compile(rf"[(\[“‘«¿¡]|{_UNSPACED}")
_CLINGS_TO_LAST = re.compile(rf"[.,)\]”]|['’]s\b|{_UNSPACED}")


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


def _gap(before: str, after: str) -> str:
    """What goes between the parts of a line, which come without the space around them.

    >>> [_gap(before, "eau") for before in ("de l'", "the dogs'", "")]
    ['', ' ', '']
    """
    if not (before and after) or _CLINGS_TO_NEXT.match(before[-1]) or _CLINGS_TO_LAST.match(after):
        return ""
    word = re.split(r"[^\w'’]", before[-20:])[-1]
    return "" if word.endswith(("'", "’")) and re.match(ELISION, word + after[0]) else " "


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("lexiscope.web")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(shown=_shown, worded=_worded, direction=direction)
    environment.globals.update(views=VIEWS, gap=_gap)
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
        at = link.values.get("at")
        place = {} if at is None else {"page": at // PAGE_ROWS["text"] + 1, "at": at}
        return self.to(link.view, {**carried, **link.values}, link.where, **place) + "#here" * bool(
            place
        )

    def cells(self, table: pl.DataFrame) -> list[dict[str, tuple[Any, str | None]]]:
        """Each cell's value, with where it leads."""
        own, rows = self.question, []
        numeric = {column.name for column in table if column.dtype.is_numeric()} - {"rank"}
        for row in table.iter_rows(named=True):
            links = {k: self.of_link(link) for k, link in own.view.links(row, own.values).items()}
            links = dict.fromkeys(numeric, links[""]) | links if "" in links else links
            rows.append({name: (value, links.get(name)) for name, value in row.items()})
        return rows
