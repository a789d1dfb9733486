"""Spelling correction by the noisy channel."""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.spelling.checking import rewrite as rewrite
    from lexiscope.spelling.speller import Speller as Speller

_HOMES = {
    "checking": ["rewrite"],
    "speller": ["Speller"],
}
lazy.export(__name__, _HOMES)
