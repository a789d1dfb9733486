"""Pipelines from a treebank, the one for English, and scores for any model that annotates."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
