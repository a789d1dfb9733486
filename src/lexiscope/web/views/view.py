"""What the workbench needs to know of a function, to show it as a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

import lexiscope as ls
from lexiscope.web.links import Link, Values
from lexiscope.web.parameters import Parameter as P


@dataclass(frozen=True)
class View:
    name: str
    title: str
    function: str
    """Its name in `lexiscope`, with any package, or after `model.` in a language model."""
    command: str | None
    about: str
    parameters: Sequence[P] = ()
    fixed: Values | None = None
    links: Callable[[Values, Values], Mapping[str, Link]] = lambda _row, _values: {}
    """For a row, where its cells lead; `""` is for all other numbers."""
    chart: Callable[[ls.Corpus, pl.DataFrame, Values], Any] | None = None
    has_chart: Callable[[pl.DataFrame, Values], bool] = lambda _table, _values: True
    layout: str = "table"
    tab: str | None = None
    """The view under which it stands, if it is not in the menu itself."""
    hidden_columns: Sequence[str] = ()
    applies: Callable[[ls.Corpus], bool] = lambda _corpus: True
    """Whether a corpus has it in its menu."""
