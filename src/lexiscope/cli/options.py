"""The options that commands share, and the decorator that makes a command of a function."""

import logging
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import wraps
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import click
from click.core import ParameterSource

import lexiscope as ls
from lexiscope.cli.output import TERMINAL_ROWS, Output
from lexiscope.runtime.damage import suspecting_damage
from lexiscope.runtime.files import as_path
from lexiscope.runtime.memory import budget, spare_memory
from lexiscope.runtime.notes import log
from lexiscope.runtime.provenance import one_command

type Function = Callable[..., Any]
type Decorator = Callable[[Function], Function]


class Registered(click.ParamType):  # type: ignore[type-arg]
    """A name in one of the library's registries, which is loaded only to list it in the help."""

    name = "name"

    def __init__(self, registry: str) -> None:
        self.registry = registry

    def names(self) -> Iterable[str]:
        return resolve_name(self.registry)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value  # the library checks it


class _Option(click.Option):
    """An option that knows which part of a command it is for, and where the help lists it."""

    def __init__(self, *arguments: Any, section: str = "Options", **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        if record and isinstance(self.type, Registered):
            return record[0], record[1].replace("{names}", ", ".join(self.type.names()))
        return record


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section in ("Options", DATA, READING, WRITING):
            options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
            chosen = [p for p in options if getattr(p, "section", WRITING) == section]
            if records := [record for p in chosen if (record := p.get_help_record(ctx))]:
                with formatter.section(section):
                    formatter.write_dl(records)


DATA, READING, WRITING = "Data", "Reading", "Output"
_TARGETS = "output", "plot", "network"
"""The options that name a file to write."""


def option(*names: str, help: str, **settings: Any) -> Decorator:
    return click.option(*names, cls=_Option, help=help, show_default=True, **settings)


def flag(name: str, help: str, **settings: Any) -> Decorator:
    return option(name, is_flag=True, help=help, **settings)


def number(name: str, default: int | None, help: str, minimum: int = 1, **more: Any) -> Decorator:
    def check(_context: click.Context, _option: click.Parameter, value: int | None) -> int | None:
        if value is not None and not minimum <= value < 2**62:
            raise click.BadParameter(
                f"it must be {minimum} or more, and within reason; got {value}"
            )
        return value

    return option(name, type=int, default=default, metavar="N", callback=check, help=help, **more)


def several(
    name: str, metavar: str, help: str, each: Callable[[str], Any] = str, **settings: Any
) -> Decorator:
    """An option that takes values with commas between them, and may be repeated."""

    def parse(_context: click.Context, _option: click.Parameter, lists: Any) -> tuple[Any, ...]:
        parts = (
            part.strip()
            for text in lists
            for part in re.split("," if each is str else "[, ]", text)
        )
        try:
            return tuple(map(each, filter(None, parts)))
        except ValueError:
            raise click.BadParameter(
                "it must be numbers with commas between, as in 1,2,3"
            ) from None

    return option(name, multiple=True, metavar=metavar, callback=parse, help=help, **settings)


def real(name: str, default: float | None, help: str) -> Decorator:
    def check(
        _context: click.Context, _option: click.Parameter, value: float | None
    ) -> float | None:
        if value != value:
            raise click.BadParameter("it must be a number")
        return value

    return option(name, type=float, default=default, metavar="X", callback=check, help=help)


def target(help: str, metavar: str = "FILE", **settings: Any) -> Decorator:
    return option("-o", "--output", metavar=metavar, help=help, section=WRITING, **settings)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one, listed in this order."""

    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _reading(*names: str, help: str, **settings: Any) -> Decorator:
    return option(*names, help=help, section=READING, **settings)


source = click.argument("source", nargs=-1, required=True, metavar="SOURCE...")
reading = together(
    _reading(
        "--input-format",
        type=Registered("lexiscope.formats.options:INPUT_FORMATS"),
        help="By default by each file's ending. One of {names}.",
    ),
    _reading("--include", metavar="GLOB", multiple=True, help="Read only files of this name."),
    _reading("--split", metavar="REGEX", help="Start a new document at each matching line."),
    _reading("--encoding", metavar="NAME", help="The files' encoding; by default it is detected."),
    _reading(
        "--keep-boilerplate", is_flag=True, help="Keep Project Gutenberg's header and licence."
    ),
    _reading("--tokenizer", metavar="MODULE:FUNCTION", help="Your own tokenizer."),
    _reading("--token-pattern", metavar="REGEX", help="Take its matches as the tokens."),
    _reading("--text-column", metavar="NAME", help="The texts' column in a table, if not obvious."),
    _reading("--columns", metavar="A,B,...", default="", help="The layers in iob or vrt columns."),
    _reading(
        "--on-error",
        type=click.Choice(["skip", "stop"]),
        default="skip",
        help="What to do at a damaged file among others.",
    ),
    _reading("--metadata", metavar="FILE", help="A table with a row of fields for each document."),
    _reading(
        "--name-pattern", metavar="PATTERN", help="Fields in file names: {year}-{author}.txt."
    ),
    _reading(
        "--where",
        metavar="FIELD=VALUE",
        multiple=True,
        help="Keep these documents. Also a,b or 1800..1850, and != < <= > >=.",
    ),
)
table = together(
    option(
        "--format",
        type=click.Choice(["table", "csv", "tsv", "json", "jsonl"], case_sensitive=False),
        help="By default a table in a terminal, and TSV in a pipe.",
        section=WRITING,
    ),
    option(
        "-o",
        "--output",
        metavar="FILE",
        help="Write .csv, .tsv, .json, .jsonl, .parquet or .xlsx.",
        section=WRITING,
    ),
    number(
        "--top",
        None,
        f"Rows to give; 0 is all. By default {TERMINAL_ROWS} in a terminal, and otherwise all.",
        minimum=0,
        section=WRITING,
    ),
)
plot = option("--plot", metavar="FILE", help="Draw .svg, .png, .pdf or .html.", section=WRITING)
layer = option("--layer", default="word", metavar="NAME", help="The layer of tokens to use.")
case_sensitive = flag("--case-sensitive", "Keep upper and lower case apart.")
punctuation = flag("--punctuation", "Take punctuation and symbols as words too.")
terms = together(layer, case_sensitive, punctuation)
stopwords = option("--stopwords", metavar="LANGUAGE|FILE", help="A stop list, such as english.")
by = several("--by", "FIELD", "Give a result for each value of these fields.")
seed = number("--seed", 0, "The seed of the random choices.", minimum=0)
memory = option(
    "--memory", metavar="SIZE", help="Use at most this, such as 2G, and the disk for the rest."
)
scheduler = option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
analysis = together(by, reading, table, plot)
_quiet = option(
    "-q", "--quiet", is_flag=True, help="No progress, settings or commentary.", section=WRITING
)


def command(*parameters: Decorator, example: str) -> Callable[[Function], click.Command]:
    """Make a command of a function that takes its options by name.

    In place of the options concerned, the function may take `corpus` (SOURCE, read with the
    reading options), `read_options` (those options alone) and `out` (an `Output`).
    """

    def make(function: Function) -> click.Command:
        wanted = signature(function).parameters

        @wraps(function)
        def invoke(quiet: bool, **given: Any) -> None:
            if quiet:
                log.setLevel(logging.WARNING)
            context = click.get_current_context()
            settings = _settings_line(context)
            targets = [as_path(path) for name in _TARGETS if (path := given.get(name))]
            if given.get("memory"):
                spare_memory()
            read_options = {name: given.pop(name) for name in _names_in(context, READING)}
            if "read_options" in wanted:
                given["read_options"] = read_options
            with budget(given.get("memory")), suspecting_damage(), one_command(targets):
                if "out" in wanted:
                    names = [field.name for field in fields(Output) if field.name in given]
                    given["out"] = Output(**{name: given.pop(name) for name in names})
                    given["out"].check()
                if "corpus" in wanted:
                    given["corpus"] = ls.read(given.pop("source"), **read_options)
                function(**given)
            log.info("%s", settings)

        lines = "".join(f"\n  lexiscope {line}" for line in example.split("\n"))
        name = function.__name__.rstrip("_").replace("_", "-")
        make_command = click.command(name, cls=_Command, epilog=f"\b\nExample:{lines}")
        return make_command(together(*parameters, _quiet)(invoke))

    return make


def read_second(source: str | None, read_options: dict[str, Any]) -> "ls.Corpus | None":
    """A further text, such as a reference, cut into tokens as SOURCE is."""
    from lexiscope.formats.reading import is_stored

    if source is None:
        return None
    alike = (
        "input_format",
        "keep_boilerplate",
        "tokenizer",
        "token_pattern",
        "text_column",
        "columns",
        "on_error",
    )
    return ls.read(source, **{name: read_options[name] for name in alike if not is_stored(source)})


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet


def group(name: str, help: str, commands: list[click.Command], example: str) -> click.Group:
    return _Group(name, commands, help=help, epilog=f"\b\nExample:\n  lexiscope {example}")


def _names_in(context: click.Context, section: str) -> list[str]:
    return [str(p.name) for p in context.command.params if getattr(p, "section", "") == section]


def _settings_line(context: click.Context) -> str:
    """Everything that the numbers depend on, for a paper's footnote."""
    shown = []
    # A model given in place of training has settings of its own, which need not be the defaults.
    by_model = "model" in _names_in(context, "Options") and context.params["model"]
    for name in (
        _names_in(context, "Options") + _names_in(context, DATA) + _names_in(context, READING)
    ):
        value = context.params[name]
        is_unset = (
            value in (None, (), "") or value is False or (name, value) == ("on_error", "skip")
        )
        if by_model and context.get_parameter_source(name) is ParameterSource.DEFAULT:
            continue
        if name in ("case_sensitive", "punctuation") or not is_unset:
            text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
            text = text.lower() if isinstance(value, bool) else shlex.quote(text)
            shown.append(f"{name.replace('_', '-')}={text}")
    name = context.command_path.removeprefix("lexiscope ")
    return " ".join([f"Settings: lexiscope {ls.__version__} {name}", *shown])
