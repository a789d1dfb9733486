"""Packages that import their names on first use, so that a command pays only for what it needs."""

import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any


def export(package: str, homes: Mapping[str, Sequence[str]], packages: Sequence[str] = ()) -> None:
    """Give a package the names in `homes`, which is by module, and its own `packages`."""
    namespace = vars(sys.modules[package])
    home_of = {name: home for home, names in homes.items() for name in names}
    public = sorted([*home_of, *packages])

    def find(name: str) -> Any:
        if name in packages:
            return import_module(f"{package}.{name}")
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(f"{package}.{home_of[name]}"), name)
        return namespace[name]

    namespace.update(__all__=public, __dir__=lambda: public, __getattr__=find)
