"""N-gram language models: training, scoring, prediction, and the ARPA format.

>>> import lexiscope as ls
>>> model = ls.lm.train(ls.from_texts(["red fox", "red hen"]), order=2)
>>> model.evaluate(["red owl"]).select("tokens", "unknown").row(0)
(3, 1)
"""

from typing import TYPE_CHECKING

from lexiscope.runtime import lazy

if TYPE_CHECKING:
    from lexiscope.lm.adjusted import adjusted_counts as adjusted_counts
    from lexiscope.lm.comparison import compare as compare
    from lexiscope.lm.filtering import filter as filter
    from lexiscope.lm.loading import convert as convert
    from lexiscope.lm.loading import load as load
    from lexiscope.lm.mixing import mix as mix
    from lexiscope.lm.model import LanguageModel as LanguageModel
    from lexiscope.lm.ngram_model import NgramModel as NgramModel
    from lexiscope.lm.pruning import prune as prune
    from lexiscope.lm.training import train as train

_HOMES = {
    "adjusted": ["adjusted_counts"],
    "comparison": ["compare"],
    "filtering": ["filter"],
    "loading": ["convert", "load"],
    "mixing": ["mix"],
    "model": ["LanguageModel"],
    "ngram_model": ["NgramModel"],
    "pruning": ["prune"],
    "training": ["train"],
}
lazy.export(__name__, _HOMES)
