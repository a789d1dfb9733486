"""Opening does not read a store's large files, so damage there shows only when work trips on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lexiscope.errors import LexiscopeError

checks_put_off: ContextVar[list[Callable[[], None]] | None] = ContextVar("checks", default=None)


@contextmanager
def suspecting_damage() -> Iterator[None]:
    """If work fails in a way that nothing foresaw, make the checks, which name any changed file."""
    token = checks_put_off.set(checks := list[Callable[[], None]]())
    try:
        yield
    except Exception as error:
        for check in () if isinstance(error, LexiscopeError | OSError | MemoryError) else checks:
            check()
        raise
    finally:
        checks_put_off.reset(token)
