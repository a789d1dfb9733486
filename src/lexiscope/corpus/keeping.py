"""Keeping what has been worked out: while its corpus lives, or while going through its groups."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary

from lexiscope.corpus.corpus import Corpus

_MOST_KEPT, _MOST_SHARED = 8, 64
_kept = WeakKeyDictionary[Corpus, dict[Hashable, Any]]()
_lock = threading.Lock()
_of_groups: ContextVar[dict[Hashable, Any] | None] = ContextVar("of_groups", default=None)


def kept[Made](corpus: Corpus, make: Callable[[], Made], *name: Hashable, **settings: Any) -> Made:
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


@contextmanager
def sharing() -> Iterator[None]:
    """Within this block, `for_all_groups` works each thing out once."""
    outer = _of_groups.get()
    token = _of_groups.set({} if outer is None else outer)
    try:
        yield
    finally:
        _of_groups.reset(token)


def for_all_groups[Made](vocabulary: object, key: Hashable, make: Callable[[], Made]) -> Made:
    """What follows from a vocabulary, which all the groups of a corpus share. The result must not
    be changed."""
    if (found := _of_groups.get()) is None:
        return make()
    if (key := (id(vocabulary), key)) not in found:
        if len(found) >= _MOST_SHARED:
            found.clear()
        found[key] = make(), vocabulary  # alive, so that its id is not used again
    return found[key][0]
