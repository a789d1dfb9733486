"""Commands that align sentences and words, and the options of all that take pairs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import counted, log

if TYPE_CHECKING:
    import polars as pl

encoding = o.option(
    "--encoding", metavar="NAME", help="The files' encoding; by default it is detected."
)
language_pair = o.several("--languages", "A,B", "The two of a TMX file, or a table's two columns.")
_files = click.argument("pairs", nargs=-1, required=True, metavar="FILE [TARGET]")
pair_files = o.together(_files, language_pair, encoding)
tokenize = o.flag(
    "--tokenize", "Cut running text into tokens; by default they stand between spaces."
)
_target_output = o.option(
    "--target-output",
    metavar="FILE",
    help="Write the targets here, and the sources to -o.",
    section=o.WRITING,
)
_gold_from = o.number(
    "--gold-from", None, "The gold's first word: 1 if no link has a 0.", minimum=0
)


def table_or(lines: str) -> o.Decorator:
    formats = click.Choice(["table", "csv", "tsv", "json", "jsonl"], case_sensitive=False)
    return o.together(
        o.option("--format", type=formats, help="Give a table in this format.", section=o.WRITING),
        o.target(f"Write {lines}; or a table, to .csv, .tsv, .json, .jsonl, .parquet or .xlsx."),
    )


def wants_table(out: Output) -> bool:
    from lexiscope.formats.parallel.writing import is_table

    return bool(out.format) or is_table(out.output or "")


def checked(out: Output, *, scored: bool = False) -> Output:
    """Where a result of lines or a table goes. If scores are printed, `--format` is theirs."""
    from lexiscope.formats.parallel.writing import check_outputs

    check_outputs(out.output)
    out = replace(out, format=None) if scored else out
    (out if wants_table(out) else Output(plot=out.plot)).check()
    return out


def give(table: "pl.DataFrame", lines: "pl.Series", out: Output) -> None:
    """The result as a table, or as plain lines."""
    from lexiscope.formats.parallel.writing import write_lines

    if wants_table(out):
        out.show(table, whole=out.top is None)
    elif out.to_file:
        write_lines(lines, str(out.output))
        log.info("Wrote %s to %s.", counted(lines.len(), "line"), out.output)
    else:
        out.show_lines(lines)


def _keep_inputs(target_output: str | None, inputs: Sequence[str]) -> None:
    if target_output and Path(target_output).resolve() in [Path(own).resolve() for own in inputs]:
        raise ls.ParameterError(f"{target_output} is also an input; write to another file")


@command(
    click.argument("source", metavar="A"),
    click.argument("target", metavar="B"),
    o.option(
        "--method",
        default="lexical",
        metavar="NAME",
        help="lexical, or length for Gale and Church's alone.",
    ),
    o.option(
        "--unit",
        metavar="NAME",
        help="lines, or sentences for running text; by default as they look.",
    ),
    o.real("--min-probability", None, "Give only the beads with two sides that are this likely."),
    o.option("--gold", metavar="FILE", help="Print scores against beads such as [3, 4]:[3]."),
    o.several("--languages", "A,B", "Their codes, for TMX; by default from names like book.de."),
    encoding,
    table_or("TMX to .tmx, [3, 4]:[3] to .beads, or else `source ||| target` lines"),
    _target_output,
    o.number("--top", None, "Rows of a table to give; 0 is all.", minimum=0, section=o.WRITING),
    o.plot,
    example="align sentences novel.de.txt novel.fr.txt -o novel.tmx\n"
    "align sentences a.txt b.txt --min-probability 0.9 -o pairs.de --target-output pairs.fr",
)
def sentences(
    source: str,
    target: str,
    gold: str | None,
    languages: Sequence[str],
    format: str | None,
    output: str | None,
    target_output: str | None,
    top: int | None,
    plot: str | None,
    **options: Any,
) -> None:
    """Pair the sentences of a text and its translation."""
    from lexiscope.formats.parallel.reading import ending_of, endings, two_languages
    from lexiscope.formats.parallel.writing import check_outputs
    from lexiscope.translation.scoring import bead_lines

    if target_output and not output:
        raise ls.ParameterError("--target-output needs -o for the sources")
    _keep_inputs(target_output, (source, target))
    check_outputs(output, target_output)
    out = checked(Output(format, output, top, plot), scored=bool(gold))
    languages = two_languages(languages) or endings(source, target)
    beads = ls.translation.align_sentences(source, target, **options)
    if out.to_file or not gold:
        if output is None:
            out.show(beads)
        elif not target_output and (wants_table(out) or ending_of(output) == "beads"):
            give(beads, bead_lines(beads), out)
        else:
            ls.translation.write_pairs(
                beads, output, target_output=target_output, languages=languages
            )
    if gold:
        Output(format).show(ls.translation.score_beads(beads, gold))
    out.draw(lambda plots: plots.beads(beads))


@command(
    pair_files,
    o.option(
        "--method",
        type=o.Registered("lexiscope.translation.words.methods:METHODS"),
        default="fertility",
        help="One of {names}.",
    ),
    o.option(
        "--symmetrize",
        type=o.Registered("lexiscope.translation.words.methods:SYMMETRIZATIONS"),
        help="One of {names}; by default the method's best.",
    ),
    o.real("--threshold", 0.5, "The least probability of a link, for posterior."),
    o.number("--iterations", None, "Rounds of EM for the method's last model."),
    o.option("--train", metavar="FILE", help="More pairs to learn from, which get no lines."),
    o.option("--model", metavar="MODEL", help="Align by this stored model, and learn nothing."),
    o.option("--save", metavar="MODEL", help="Store the model in this folder."),
    tokenize,
    o.flag("--case-sensitive", "Take tokens exactly as they are written."),
    o.flag("--count-repeats", "In ibm1 and ibm2, count a sentence's repeated word each time."),
    o.number("--max-length", 500, "A pair with more tokens on a side gets an empty line."),
    o.option("--gold", metavar="FILE", help="Print scores against these links; ipj is possible."),
    _gold_from,
    o.number("--pair", 1, "The pair to draw with --plot, from 1."),
    table_or("a line of i-j links for each pair"),
    o.plot,
    example="align words pairs.txt -o pairs.links\n"
    "align words book.en book.fr --pair 12 --plot links.svg",
)
def words(
    pairs: Sequence[str],
    gold: str | None,
    gold_from: int | None,
    pair: int,
    format: str | None,
    output: str | None,
    plot: str | None,
    **options: Any,
) -> None:
    """Link the words of each pair.

    FILE has `source ||| target` lines, or is TMX or a table; or it has the sources, and TARGET the
    targets. Each pair gets a line of `i-j` links, counted from 0.
    """
    out = checked(Output(format, output, plot=plot), scored=bool(gold))
    table = ls.translation.align_words(pairs, **options)
    if out.to_file or not gold:
        give(table, table["links"], out)
    if gold:
        Output(format).show(ls.translation.score_links(table, gold, gold_from=gold_from))
    out.draw(lambda plots: plots.links(table, pair, gold=gold, gold_from=gold_from))


@command(
    click.argument("links", metavar="LINKS"),
    click.argument("gold", metavar="GOLD"),
    _gold_from,
    o.table,
    example="align score pairs.links pairs.gold",
)
def score(out: Output, **options: Any) -> None:
    """The alignment error rate of any tool's links."""
    out.show(ls.translation.score_links(**options))


@command(
    click.argument("model", metavar="MODEL"),
    o.option("--word", metavar="WORD", help="Only this word's translations."),
    o.flag("--reverse", "Translate the target's words."),
    o.real("--min-probability", 0.001, "Leave out less likely rows."),
    o.flag("--rounds", "Give the perplexity in each round of EM instead."),
    o.table,
    example="align probabilities pairs.model --word house",
)
def probabilities(model: str, rounds: bool, out: Output, **options: Any) -> None:
    """A stored model's probabilities of translation."""
    aligner = ls.translation.load_aligner(model)
    out.show(
        aligner.rounds() if rounds else aligner.probabilities(top=out.rows, **options), whole=True
    )


@command(
    pair_files,
    o.target("TMX to .tmx, a table, or else `source ||| target` lines.", required=True),
    _target_output,
    example="align convert memory.tmx -o memory.en --target-output memory.fr\n"
    "align convert book.en book.fr -o book.tmx",
)
def convert(pairs: Sequence[str], target_output: str | None, **options: Any) -> None:
    """Parallel text from one form to another."""
    _keep_inputs(target_output, pairs)
    ls.translation.write_pairs(pairs, target_output=target_output, **options)
