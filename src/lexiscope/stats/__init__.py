"""Hypothesis tests, distributions and information, from a table or straight from a corpus.

`data` is a file of any kind of table, a frame, a dict of columns, a list of values or of rows, or a
`Corpus`. Every function that takes it also takes `column` (which to use), `by` (the groups),
`header` and `decimal`; and for a corpus, `query` with `cql`, or `measure`.
"""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.stats.chances import binomial as binomial
    from lexiscope.stats.chances import likelihood_ratio as likelihood_ratio
    from lexiscope.stats.chances import normal as normal
    from lexiscope.stats.contingency import chi_square as chi_square
    from lexiscope.stats.contingency import fisher as fisher
    from lexiscope.stats.contingency import g as g
    from lexiscope.stats.correlation import correlate as correlate
    from lexiscope.stats.correlation import regress as regress
    from lexiscope.stats.describing import describe as describe
    from lexiscope.stats.describing import fit as fit
    from lexiscope.stats.describing import z as z
    from lexiscope.stats.distributions import bayes as bayes
    from lexiscope.stats.distributions import distribution as distribution
    from lexiscope.stats.distributions import huffman as huffman
    from lexiscope.stats.distributions import information as information
    from lexiscope.stats.documents import by_document as by_document
    from lexiscope.stats.means import anova as anova
    from lexiscope.stats.means import t as t
    from lexiscope.stats.planning import adjust as adjust
    from lexiscope.stats.planning import power as power
    from lexiscope.stats.raters import agreement as agreement
    from lexiscope.stats.result import Result as Result
    from lexiscope.stats.text_information import divergence as divergence
    from lexiscope.stats.text_information import entropy as entropy
    from lexiscope.stats.without_assumptions import bootstrap as bootstrap
    from lexiscope.stats.without_assumptions import mann_whitney as mann_whitney
    from lexiscope.stats.without_assumptions import permutation as permutation

_HOMES = {
    "chances": ["binomial", "likelihood_ratio", "normal"],
    "contingency": ["chi_square", "fisher", "g"],
    "correlation": ["correlate", "regress"],
    "describing": ["describe", "fit", "z"],
    "distributions": ["bayes", "distribution", "huffman", "information"],
    "means": ["anova", "t"],
    "planning": ["adjust", "power"],
    "raters": ["agreement"],
    "result": ["Result"],
    "documents": ["by_document"],
    "text_information": ["divergence", "entropy"],
    "without_assumptions": ["bootstrap", "mann_whitney", "permutation"],
}
lazy.export(__name__, _HOMES)
