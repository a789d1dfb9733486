"""The exceptions that Lexiscope raises on purpose, and the checks of parameters."""

from collections.abc import Iterable


class LexiscopeError(Exception):
    """Root of our exceptions. The message names the cause and the remedy."""


class InputError(LexiscopeError):
    """A file or text cannot be read, written or analysed (exit status 1)."""


class ParameterError(LexiscopeError, ValueError):
    """An option or parameter is wrong (exit status 2)."""


def require_at_least(minimum: float, **parameters: float | None) -> None:
    """Refuse any of the parameters that is given and is below `minimum`."""
    for name, value in parameters.items():
        if value is not None and not value >= minimum:
            raise ParameterError(f"{name} must be at least {minimum}, got {value}")


def require_within(least: float, most: float, **parameters: float | None) -> None:
    """Refuse any of the parameters that is given and is not from `least` to `most`."""
    for name, value in parameters.items():
        if value is not None and not least <= value <= most:
            raise ParameterError(f"{name} must be from {least:,} to {most:,}, got {value}")


def require_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not one of `choices`, and list them."""
    choices = list(choices)
    if value not in choices:
        raise ParameterError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
