"""Grammars and their parsers, dependency trees, and drawings of both kinds of tree."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.parsing.attachment import attach as attach
    from lexiscope.parsing.dependency.graphs import Graph as Graph
    from lexiscope.parsing.dependency.tracing import trace as trace
    from lexiscope.parsing.drawing import draw as draw
    from lexiscope.parsing.grammars.forest import Forest as Forest
    from lexiscope.parsing.grammars.grammar import Grammar as Grammar
    from lexiscope.parsing.grammars.induction import train_grammar as train_grammar
    from lexiscope.parsing.grammars.reading import grammar as grammar
    from lexiscope.parsing.parse_tables import parse as parse
    from lexiscope.parsing.parse_tables import steps as steps
    from lexiscope.parsing.tree import Tree as Tree
    from lexiscope.parsing.tree import trees as trees

_HOMES = {
    "attachment": ["attach"],
    "dependency.graphs": ["Graph"],
    "dependency.tracing": ["trace"],
    "drawing": ["draw"],
    "grammars.forest": ["Forest"],
    "grammars.grammar": ["Grammar"],
    "grammars.induction": ["train_grammar"],
    "grammars.reading": ["grammar"],
    "parse_tables": ["parse", "steps"],
    "tree": ["Tree", "trees"],
}
lazy.export(__name__, _HOMES)
