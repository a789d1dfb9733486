"""A first report, from English text that comes with Python."""

from pathlib import Path

from lexiscope.formats.reading import from_texts
from lexiscope.reporting.report import report
from lexiscope.runtime.files import PathLike


def demo(output: PathLike = "lexiscope-demo.html") -> Path:
    """Write a report on the topics of Python's own `help()`. Nothing is downloaded."""
    from pydoc_data.topics import topics

    return report(from_texts(topics), output, title="The Python language reference")
