"""The record of what reading left out, so that nothing goes missing unsaid."""

from collections import defaultdict

from lexiscope.runtime.notes import counted, listed, log


class Omissions:
    def __init__(self) -> None:
        self._files: dict[tuple[str, bool], list[str]] = defaultdict(list)

    def skip(self, name: str, reason: str, *, minor: bool = False) -> None:
        """Record a file that was not read. A `minor` one is no text that a user would miss."""
        self._files[f"Skipped {{}} ({reason})", minor].append(name)

    def note(self, name: str, message: str) -> None:
        """Record something about a file; `{}` in the message stands for the number of files."""
        self._files[message, False].append(name)

    def notes(self) -> tuple[str, ...]:
        """A line for each kind of omission."""
        return tuple(
            f"{message.replace('{}', counted(len(names), 'file'))}: {listed(names)}"
            for (message, _), names in self._files.items()
        )

    def tell(self) -> None:
        for (_, minor), note in zip(self._files, self.notes(), strict=True):
            (log.info if minor else log.warning)("%s", note)
