"""Libraries that few users need, and that come with an extra."""

from importlib import import_module
from types import ModuleType

from lexiscope.errors import LexiscopeError


def from_extra(extra: str, module: str) -> ModuleType:
    """Import a module, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise LexiscopeError(
            f'this needs {module}, which comes with the extra `{extra}`: pip install ".[{extra}]" '
            "in Lexiscope's folder"
        ) from error
