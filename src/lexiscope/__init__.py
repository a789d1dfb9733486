"""Lexiscope: the statistics of language.

Read texts once into a `Corpus`, then ask questions of it. Every table is a `polars.DataFrame`.

>>> import lexiscope as ls
>>> corpus = ls.from_texts(["The owl saw the cat.", "The cat left."])
>>> ls.frequencies(corpus, top=2).select("term", "count", "documents").rows()
[('the', 3, 2), ('cat', 2, 2)]
"""

import lazy_loader

from lexiscope.runtime.forks import prepare_for_forks as _prepare_for_forks

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_prepare_for_forks()
