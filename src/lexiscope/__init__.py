"""Lexiscope: the statistics of language.

Read texts once into a `Corpus`, then ask questions of it. Every table is a `polars.DataFrame`.

>>> import lexiscope as ls
>>> corpus = ls.from_texts(["The owl saw the cat.", "The cat left."])
>>> ls.frequencies(corpus, top=2).select("term", "count", "documents").rows()
[('the', 3, 2), ('cat', 2, 2)]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lexiscope import plots as plots
    from lexiscope.corpus.corpus import Corpus as Corpus
    from lexiscope.errors import InputError as InputError
    from lexiscope.errors import LexiscopeError as LexiscopeError
    from lexiscope.errors import ParameterError as ParameterError
    from lexiscope.formats.reading import from_texts as from_texts
    from lexiscope.formats.reading import index as index
    from lexiscope.formats.reading import read as read
    from lexiscope.formats.table_writing import write_table as write_table
    from lexiscope.lexis.collocations import collocations as collocations
    from lexiscope.lexis.concordance import concordance as concordance
    from lexiscope.lexis.dispersion import dispersion as dispersion
    from lexiscope.lexis.diversity import diversity as diversity
    from lexiscope.lexis.frequencies import frequencies as frequencies
    from lexiscope.lexis.frequencies import spectrum as spectrum
    from lexiscope.lexis.laws import growth as growth
    from lexiscope.lexis.laws import zipf as zipf
    from lexiscope.lexis.overview import info as info
    from lexiscope.lexis.overview import lengths as lengths
    from lexiscope.lexis.overview import tokenize as tokenize
    from lexiscope.reporting.demo import demo as demo
    from lexiscope.reporting.report import report as report

# Names are imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "corpus.corpus": ["Corpus"],
    "errors": ["InputError", "LexiscopeError", "ParameterError"],
    "formats.reading": ["from_texts", "index", "read"],
    "formats.table_writing": ["write_table"],
    "lexis.collocations": ["collocations"],
    "lexis.concordance": ["concordance"],
    "lexis.dispersion": ["dispersion"],
    "lexis.diversity": ["diversity"],
    "lexis.frequencies": ["frequencies", "spectrum"],
    "lexis.laws": ["growth", "zipf"],
    "lexis.overview": ["info", "lengths", "tokenize"],
    "reporting.demo": ["demo"],
    "reporting.report": ["report"],
}
_PACKAGES = ["plots"]
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted([*_HOME_OF, *_PACKAGES])


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return import_module(f"{__name__}.{name}")
        if name not in _HOME_OF:
            raise AttributeError(f"module 'lexiscope' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
        return globals()[name]
