"""Commands that code, decode and correct."""

from pathlib import Path
from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import log

_file = click.argument("source", metavar="FILE")
_format = o.option(
    "--format",
    type=click.Choice(["table", "csv", "tsv", "json", "jsonl"], case_sensitive=False),
    help="Of the table.",
    section=o.WRITING,
)


@command(
    _file,
    o.option("--method", metavar="NAME", default="arithmetic", help="arithmetic or huffman."),
    o.option("--model", metavar="MODEL", help="Drive the coding by this language model."),
    o.flag("--codes", "Only give the Huffman code of the file's bytes."),
    o.target("The compressed file, or -; by default FILE.lxz."),
    _format,
    example="compress novel.txt -o novel.lxz\ncompress novel.txt --codes",
)
def compress(
    source: str, output: str | None, format: str | None, codes: bool, **options: Any
) -> None:
    """Compress any file."""
    if codes:
        Output(format, output).show(ls.coding.byte_code(source), whole=True)
        return
    output = output or ("-" if source == "-" else _unused(f"{source}.lxz"))
    table = ls.compress(source, output, **options)
    if output != "-":
        Output(format).show(table)
        log.info("Wrote %s.", output)


def _unused(path: str) -> str:
    if Path(path).exists():
        raise ls.InputError(f"{path} is there already; name the file to write with -o")
    return path


@command(
    _file,
    o.option("--model", metavar="MODEL", help="The language model that it was compressed with."),
    o.target("The file to write, or -; by default FILE without .lxz."),
    example="decompress novel.lxz -o novel.txt",
)
def decompress(source: str, output: str | None, model: str | None) -> None:
    """Get a compressed file back."""
    output = output or (_unused(source.removesuffix(".lxz")) if source.endswith(".lxz") else "-")
    ls.decompress(source, output, model=model)
    if output != "-":
        log.info("Wrote %s.", output)


_reference = o.option(
    "--reference", metavar="SOURCE", multiple=True, help="Well-spelt text in the language."
)


def _read(reference: tuple[str, ...]) -> "ls.Corpus | None":
    return ls.read(reference) if reference else None


@command(
    o.source,
    _reference,
    o.option("--model", metavar="MODEL", help="A language model, in its place."),
    o.option("--words", metavar="FILE", help="The words to know, as a frequency list."),
    o.option("--errors", metavar="FILE", help="Misspellings and their corrections, to learn from."),
    o.real("--error-rate", 0.005, "The share of words that you expect to be wrong."),
    o.option("--real-words/--no-real-words", default=True, help="Doubt words that exist, too."),
    o.flag("--unknown", "List all unknown words, also those that seem right."),
    o.number("--context", 5, "Tokens on each side.", minimum=0),
    o.flag("--rewrite", "Give the corrected text, not a table."),
    o.reading,
    o.table,
    example="spell essay.txt --reference novels/\n"
    "spell essay.txt --reference novels/ --rewrite -o corrected.txt",
)
def spell(
    source: tuple[str, ...],
    read_options: dict[str, Any],
    reference: tuple[str, ...],
    rewrite: bool,
    format: str | None,
    output: str | None,
    top: int | None,
    **options: Any,
) -> None:
    """Find misspellings, also of real words in their context."""
    from lexiscope.spelling.speller import check_error_rate

    check_error_rate(options["error_rate"])
    if not rewrite:
        (out := Output(format, output, top)).check()
        out.show(ls.spell(ls.read(source, **read_options), _read(reference), **options))
        return
    encoding = read_options.pop("encoding")
    if len(source) > 1 or format or any(own and own != "skip" for own in read_options.values()):
        raise ls.ParameterError(
            "--rewrite takes one file of plain text, and of the options for reading only --encoding"
        )
    learning = {name: options[name] for name in ("model", "words", "errors")}
    judging = {name: options[name] for name in ("error_rate", "real_words")}
    speller = ls.spelling.Speller(_read(reference), **learning)
    ls.spelling.rewrite(speller, source[0], output or "-", encoding=encoding, **judging)
    if output not in (None, "-"):
        log.info("Wrote %s.", output)


@command(
    _file,
    _reference,
    o.option("--model", metavar="MODEL", help="A language model of characters, in its place."),
    o.number("--restarts", 16, "Searches from a random key, up to 1,000."),
    o.seed,
    o.flag("--key", "Give the key as a table, not the text."),
    o.target("By default standard output."),
    _format,
    example="decipher secret.txt --reference novels/",
)
def decipher(
    source: str,
    reference: tuple[str, ...],
    key: bool,
    format: str | None,
    output: str | None,
    **options: Any,
) -> None:
    """Solve a substitution cipher."""
    from lexiscope.formats.targets import writing_bytes
    from lexiscope.formats.word_lists import text_of

    found = ls.decipher(text_of(source), _read(reference), **options)
    log.info("The model gives it %.2f bits a letter.", found.bits_per_letter)
    if key or format:
        Output(format, output).show(found.key, whole=True)
    elif output in (None, "-"):
        Output().show_lines(found.text.removesuffix("\n").split("\n"))
    else:
        with writing_bytes(str(output)) as file:
            file.write(found.text.encode())
        log.info("Wrote %s.", output)


COMMANDS = [spell, compress, decompress, decipher]
