"""Commands that train pipelines, annotate with any model, and score it."""

from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli import parsing, tagging
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.cli.tagging import check_target, new_model
from lexiscope.runtime.notes import log


def _save(model: "ls.annotation.Pipeline", output: str) -> None:
    model.save(output)
    log.info("Wrote %s, which gives %s.", output, ", ".join(model.layers))


@command(
    o.source,
    new_model,
    o.option(
        "--words", metavar="SOURCE", multiple=True, help="Plain text, to tell which lemmas exist."
    ),
    o.number("--epochs", 8, "Passes over the corpus; the parser makes twice as many."),
    o.seed,
    o.reading,
    example="train pipeline treebank.conllu -o my.pipeline",
)
def pipeline(corpus: "ls.Corpus", output: str, words: tuple[str, ...], **options: Any) -> None:
    """Learn words, tags, features, lemmas and trees from a treebank."""
    check_target(output)
    plain = ls.read(words) if words else None
    _save(ls.annotation.train_pipeline(corpus, words=plain, **options), output)


@command(
    o.source,
    new_model,
    o.option(
        "--method", metavar="NAME", default="shift-reduce", help="shift-reduce, mst or cascade."
    ),
    o.flag("--untyped", "Learn only the heads."),
    o.number("--beam", 4, "For shift-reduce: how many analyses to keep at each step."),
    o.number("--epochs", 16, "Passes over the corpus."),
    o.seed,
    o.reading,
    example="train parser treebank.conllu --method mst -o my.parser",
)
def parser(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Train a dependency parser, with its taggers."""
    check_target(output)
    _save(ls.annotation.train_parser(corpus, **options), output)


@command(
    o.source,
    o.option("--model", metavar="MODEL", help="What `train` stored; by default the English one."),
    o.several("--layers", "NAME,...", "Only these, such as lemma,upos; for English also entity."),
    o.target("As for convert: .conllu, .iob, .vrt and so on; or .lsx to store it.", required=True),
    o.scheduler,
    o.reading,
    example="annotate novels/ -o novels.lsx\n"
    "annotate romans/ --model french.pipeline -o romans.conllu",
)
def annotate(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Add tags, lemmas and trees to a corpus."""
    from lexiscope.formats.converting import output_format_of

    named = "conllu" if output == "-" else None
    output_format_of(output, named)  # a wrong name is refused before the long work
    ls.convert(ls.annotate(corpus, **options), output, output_format=named)
    log.info("Wrote %s.", output)


@command(
    click.argument("model"),
    click.argument("source", nargs=-1, required=True, metavar="GOLD..."),
    o.flag("--raw", "Start from the treebank's text, not its tokens."),
    o.option("--against", metavar="MODEL", help="Test the difference from this model."),
    o.flag("--confusion", "Give the confusion matrix, a row for each cell."),
    o.flag("--errors", "Give the commonest errors."),
    o.option(
        "--layer",
        metavar="NAME",
        help="For these three and --plot; by default the first that GOLD has.",
    ),
    o.reading,
    o.table,
    o.plot,
    example="evaluate upos.tagger dev.conllu --errors --plot confusion.svg\n"
    "evaluate english dev.conllu --raw",
)
def evaluate(
    model: str, corpus: "ls.Corpus", out: Output, confusion: bool, errors: bool, **options: Any
) -> None:
    """Score a model or a grammar on an annotated corpus. --plot draws the confusion matrix."""
    if not (confusion or errors or out.plot):
        out.show(ls.evaluate(model, corpus, **options))
        return
    from lexiscope.annotation.evaluation import Trial

    if options["raw"] or (options["against"] and (confusion or errors)):
        raise ls.ParameterError(
            "--against and --raw go with neither --confusion nor --errors, nor --raw with --plot"
        )
    trial = Trial(model, corpus, options["layer"], options["against"])
    if confusion or errors:
        out.show(trial.confusion(errors=errors, top=out.rows), whole=True)
    else:
        out.show(trial.scores())
    out.draw(lambda plots: plots.confusion(trial.confusion()))


train = o.group(
    "train",
    "Train a model.",
    [pipeline, parser, parsing.grammar, *tagging.TRAINING],
    "train pipeline treebank.conllu -o my.pipeline",
)
COMMANDS = [annotate, train, evaluate]
