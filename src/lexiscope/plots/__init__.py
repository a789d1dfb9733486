"""Results as Altair charts, for notebooks, files and the report.

Each function takes the table that the analysis of the same name gives, unless it says otherwise.
`save` writes a chart to a file.
"""

from lexiscope.plots.association import hits, keywords, network, offsets
from lexiscope.plots.documents import *
from lexiscope.plots.meaning import *
from lexiscope.plots.passages import *
from lexiscope.plots.translation import *
from lexiscope.plots.lexis import (
    collocations,
    concordance,
    dispersion,
    frequencies,
    growth,
    lengths,
    spectrum,
    zipf,
)
from lexiscope.plots.lm import adjusted_counts, compare
from lexiscope.plots.output import save
from lexiscope.plots.sketches import sketch
from lexiscope.plots.stats import divergence, entropy, result
from lexiscope.plots.tagging import confusion

__all__ = [
    "adjusted_counts",
    "collocations",
    "compare",
    "concordance",
    "confusion",
    "dispersion",
    "divergence",
    "entropy",
    "frequencies",
    "growth",
    "hits",
    "keywords",
    "lengths",
    "network",
    "offsets",
    "result",
    "save",
    "sketch",
    "spectrum",
    "zipf",
]
