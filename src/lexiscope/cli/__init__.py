"""The command line: parse a request, call one library function, show the result.

Modules here import nothing heavy at their top, so that `--help` is instant.
"""

from lexiscope.cli.app import main

__all__ = ["main"]
