"""The `lexiscope` command: its list of commands, and how it ends."""

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from lexiscope import __version__
from lexiscope.cli import (
    annotation,
    channel,
    corpora,
    documents,
    lexis,
    lm,
    meaning,
    parsing,
    passages,
    searching,
    stats,
    tagging,
    translation,
)
from lexiscope.cli.console import printable, talking
from lexiscope.errors import LexiscopeError, ParameterError
from lexiscope.runtime.provenance import watching_standard_output

BAD_INPUT, BAD_USAGE, INTERRUPTED = 1, 2, 130

_SECTIONS: dict[str, Sequence[click.Command]] = {
    "Start here": [corpora.demo, corpora.report, corpora.serve],
    "Corpora": [
        corpora.info,
        corpora.index,
        corpora.tokenize,
        corpora.convert,
        corpora.split,
        corpora.verify,
    ],
    "Word lists": lexis.COMMANDS,
    "Searching and comparing": searching.COMMANDS,
    "Statistics": [stats.stats],
    "Language models": [lm.lm, *channel.COMMANDS],
    "Tags and entities": [*annotation.COMMANDS, *tagging.COMMANDS],
    "Syntax": parsing.COMMANDS,
    "Documents and meanings": [*documents.COMMANDS, *meaning.COMMANDS, *passages.COMMANDS],
    "Parallel texts": translation.COMMANDS,
}


class _Sections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<12}", c.get_short_help_str(80)) for c in commands])


@click.group(
    cls=_Sections,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  lexiscope report novels/ -o report.html",
)
@click.version_option(__version__, message="lexiscope %(version)s")
def lexiscope() -> None:
    """The statistics of language.

    SOURCE is a file, a folder, a glob, a zip or tar archive, a stored corpus, or - for standard
    input. `lexiscope COMMAND --help` tells more.
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command and give its exit status."""
    try:
        with talking(), lexiscope.make_context("lexiscope", list(arguments)) as context:
            lexiscope.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (LexiscopeError, OSError) as error:
        if _is_closed_pipe(error):  # the reader has seen enough, as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG)
        message = "cannot write the result: " * is_full + str(error)
        click.echo(f"Error: {printable(message, keep_lines=True)}", err=True)
        return BAD_USAGE if isinstance(error, ParameterError) else BAD_INPUT
    except MemoryError:
        click.echo("Error: out of memory; work on a part of the input", err=True)
        return BAD_INPUT
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EPIPE, errno.EINVAL) and not sys.stdout.isatty()
    return isinstance(error, BrokenPipeError)


def main() -> NoReturn:
    # A command is short, and the collector would spend a tenth of it on the libraries' imports.
    gc.set_threshold(500_000, 50, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):  # help is UTF-8 as results are, also on Windows
        sys.stdout.reconfigure(encoding="utf-8")
    with watching_standard_output():
        status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
