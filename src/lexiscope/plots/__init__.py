"""Results as Altair charts, for notebooks, files and the report.

Each function takes the table that the analysis of the same name gives, unless it says otherwise.
`save` writes a chart to a file.
"""

from lexiscope.plots.association import hits, keywords, network, offsets
from lexiscope.plots.authorship import attribute
from lexiscope.plots.documents import classify, topics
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
from lexiscope.plots.meaning import cluster, senses, similar
from lexiscope.plots.output import save
from lexiscope.plots.passages import segments
from lexiscope.plots.sketches import sketch
from lexiscope.plots.stats import divergence, entropy, result
from lexiscope.plots.tagging import confusion
from lexiscope.plots.translation import beads, dictionary, links

__all__ = [
    "adjusted_counts",
    "attribute",
    "beads",
    "classify",
    "cluster",
    "collocations",
    "compare",
    "concordance",
    "confusion",
    "dictionary",
    "dispersion",
    "divergence",
    "entropy",
    "frequencies",
    "growth",
    "hits",
    "keywords",
    "lengths",
    "links",
    "network",
    "offsets",
    "result",
    "save",
    "segments",
    "senses",
    "similar",
    "sketch",
    "spectrum",
    "topics",
    "zipf",
]
