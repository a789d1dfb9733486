"""The reader and the writer of parallel text, under the package's own name."""

from lexiscope.formats.parallel.reading import read_pairs
from lexiscope.formats.parallel.writing import write_pairs

__all__ = ["read_pairs", "write_pairs"]
