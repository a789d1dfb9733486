"""Part-of-speech taggers, chunkers and finders of entities, for any language and tagset."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
