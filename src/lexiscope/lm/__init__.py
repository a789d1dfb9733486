"""N-gram language models: training, scoring, prediction, and the ARPA format.

>>> import lexiscope as ls
>>> model = ls.lm.train(ls.from_texts(["red fox", "red hen"]), order=2)
>>> model.evaluate(["red owl"]).select("tokens", "unknown").row(0)
(3, 1)
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
