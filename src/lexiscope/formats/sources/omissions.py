"""The record of what reading left out, so that nothing goes missing unsaid."""

from collections import defaultdict
from typing import Any

from lexiscope.errors import InputError
from lexiscope.runtime.notes import counted, listed, log

_MOST_FAILURES = 20


class Omissions:
    def __init__(self, *, stop: bool = False) -> None:
        self._files: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        self._stop = stop
        self.failures: dict[str, InputError] = {}

    def skip(self, name: str, reason: str, *, minor: bool = False) -> None:
        """Record a file that was not read. A `minor` one is no text that a user would miss."""
        self.note(name, f"Skipped {{}} ({reason})", minor=minor)

    def note(self, name: str, message: str, *, minor: bool = False) -> None:
        """Record something about a file; `{}` in the message stands for the number of files."""
        self._files[message, minor][name] = None

    def fail(self, label: str, error: InputError) -> None:
        """Record a file that is damaged or malformed; or stop, if that is what was asked for."""
        if self._stop:
            raise error
        self.failures.setdefault(label, error)

    def as_json(self) -> dict[str, Any]:
        return {
            "files": [[*kind, list(names)] for kind, names in self._files.items()],
            "failures": {label: str(error) for label, error in self.failures.items()},
        }

    def take_in(self, other: dict[str, Any]) -> None:
        """Add what another record's `as_json` has."""
        for message, minor, names in other["files"]:
            self._files[message, minor].update(dict.fromkeys(names))
        self.failures.update({label: InputError(why) for label, why in other["failures"].items()})

    def _notes(self) -> list[tuple[str, bool]]:
        notes = [
            (f"{message.replace('{}', counted(len(names), 'file'))}: {listed(list(names))}", minor)
            for (message, minor), names in self._files.items()
        ]
        if self.failures:
            causes = [f"\n  {error}" for error in self.failures.values()]
            heading = (
                f"Skipped {counted(len(causes), 'bad file')} (--on-error stop would stop there):"
            )
            rest = f"\n  and {len(causes) - _MOST_FAILURES:,} more" * (len(causes) > _MOST_FAILURES)
            notes.append((heading + "".join(causes[:_MOST_FAILURES]) + rest, False))
        return notes

    def notes(self) -> tuple[str, ...]:
        """A note for each kind of omission."""
        return tuple(note for note, _ in self._notes())

    def tell(self) -> None:
        for note, minor in self._notes():
            (log.info if minor else log.warning)("%s", note)
