"""The hits of a query."""

from dataclasses import dataclass

from lexiscope.runtime.arrays import Integers, Mask, Positions


@dataclass(frozen=True)
class Spans:
    """Ranges of tokens, each from a start up to but not including its stop."""

    starts: Positions
    stops: Positions

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, rows: Integers | Mask | slice) -> "Spans":
        return Spans(self.starts[rows], self.stops[rows])
