"""The command and the Python that give a view's result."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from lexiscope.web.answers import MODEL_ORDER, Question
from lexiscope.web.shelf import Entry

_MODEL = "corpus.lm"


def _parts(entry: Entry, question: Question) -> tuple[list[Any], dict[str, Any], dict[str, Any]]:
    """The arguments, the options that are not the defaults, and those for reading."""
    own, values = question.view.parameters, question.values
    options = {
        p.name: values[p.name] for p in own if p.place != "first" and values[p.name] != p.default
    }
    where = [*entry.read_options.get("where", ()), *question.where]
    reading = {**entry.read_options, **({"where": where} if where else {})}
    return (
        [values[p.name] for p in own if p.place == "first"],
        options | dict(question.view.fixed or {}),
        reading,
    )


def _options(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            yield f"--{name.replace('_', '-')}"
            yield from [str(each)] * (each is not True)


def command_line(entry: Entry, question: Question) -> str | None:
    if question.view.command is None:
        return None
    (arguments, options, reading) = _parts(entry, question)
    (name, *flag) = question.view.command.split()
    if name == "lm":
        train = ["lexiscope", "lm", "train", *entry.source, *_options(reading)]
        train += ["--order", str(MODEL_ORDER), "-o", _MODEL]
        use, piped = ["lexiscope", name, *flag, _MODEL, *_options(options)], ""
        if flag == ["score"]:
            piped, arguments = f"echo {shlex.quote(arguments[0])} | ", ["-"]
        return f"{shlex.join(train)}\n{piped}{shlex.join([*use, *arguments])}"
    words = [name]
    if flag and not flag[0].startswith("-"):  # a command of a group
        words, flag = [name, *flag], []
    if flag:
        options.pop("context", None)
        row = "=".join(arguments[name == "sketch" :])
        arguments, flag = arguments[: name == "sketch"], [f"{flag[0]}={row}"]
    rest = [*flag, *_options(options), *_options(reading)]
    is_dashed = any(own.startswith("-") for own in arguments)
    ordered = (
        [*rest, "--", *entry.source, *arguments]
        if is_dashed
        else [*entry.source, *arguments, *rest]
    )
    return shlex.join(["lexiscope", *words, *ordered])


def python_lines(entry: Entry, question: Question) -> str:
    arguments, options, reading = _parts(entry, question)

    def call(function: str, *first: str, **named: Any) -> str:
        return f"{function}({', '.join([*first, *(f'{k}={v!r}' for k, v in named.items())])})"

    source = entry.source[0] if len(entry.source) == 1 else entry.source
    name = question.view.function
    lines = ["import lexiscope as ls", f"corpus = {call('ls.read', repr(source), **reading)}"]
    if name.startswith("model."):
        lines += [
            f"model = ls.lm.train(corpus, order={MODEL_ORDER})",
            call(name, *map(repr, arguments), **options),
        ]
    else:
        lines.append(call(f"ls.{name}", "corpus", *map(repr, arguments), **options))
    if order := question.order:
        lines[-1] += call(
            ".sort", repr(order.removeprefix("-")), descending=order[0] == "-", nulls_last=True
        )
    return "\n".join(lines)
