"""Vectors and models are kept while their corpus lives, so a second question need not wait."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from lexiscope.corpus.corpus import Corpus

Made = TypeVar("Made")

_MOST_KEPT = 8
_kept = WeakKeyDictionary[Corpus, dict[Hashable, Any]]()
_lock = threading.Lock()


def kept(corpus: Corpus, make: Callable[[], Made], *name: Hashable, **settings: Any) -> Made:
    """What `make` gives, for the last few names and settings. It must not refer to the corpus."""
    key = (*name, *((k, _frozen(value)) for k, value in sorted(settings.items())))
    with _lock:
        found = _kept.setdefault(corpus, {}).pop(key, None)
    found = make() if found is None else found
    with _lock:
        own = _kept[corpus]
        own[key] = found
        while len(own) > _MOST_KEPT:
            del own[next(iter(own))]
    return found


def _frozen(value: Any) -> Hashable:
    return tuple(value) if isinstance(value, list) else value
