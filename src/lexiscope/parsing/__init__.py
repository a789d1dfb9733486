"""Grammars and their parsers, dependency trees, and drawings of both kinds of tree."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.parsing.dependency.tracing import trace as trace

_HOMES = {
    "dependency.tracing": ["trace"],
}
lazy.export(__name__, _HOMES)
