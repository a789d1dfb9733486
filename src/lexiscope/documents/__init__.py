"""Whole documents: who wrote them, what class they are of, and what they are about."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
