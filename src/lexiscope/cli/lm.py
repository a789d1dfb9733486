"""Commands on n-gram language models."""

from pathlib import Path
from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.memory import spare_memory
from lexiscope.runtime.notes import log

_model = click.argument("model")
_prepare = o.several(
    "--prepare",
    "STEP,...",
    "What was done to the model's text, and is to be done to this: lower, upper, split or "
    "no-punctuation. Or as-is, to score a text that does not fit.",
)
_new_model = o.target("A name ending in .arpa or .arpa.gz, or a folder.", "MODEL", required=True)
_tokens = o.together(
    o.option(
        "--unit", type=click.Choice(["words", "characters"]), default="words", help="Of what."
    ),
    o.layer,
    o.flag("--fold-case", "Lower-case all text, in training and in scoring."),
)
_test = o.option("--test", metavar="SOURCE", help="By default a part of SOURCE is held out.")


def _check_target(output: str) -> None:
    from lexiscope.lm.loading import check_target

    check_target(output)


def _save(model: "ls.lm.LanguageModel", output: str) -> None:
    model.save(output)
    sizes = ", ".join(f"{size:,}" for size in model.info()["ngrams"])
    log.info("Wrote %s. Its n-grams by order: %s.", output, sizes)


@command(
    o.source,
    _new_model,
    o.number("--order", 5, "The longest n-grams."),
    o.option(
        "--smoothing",
        type=o.Registered("lexiscope.lm.smoothing:SMOOTHINGS"),
        default="modified-kneser-ney",
        help="One of {names}.",
    ),
    o.several("--prune", "N,N,...", "For each order, drop n-grams with this count or less.", int),
    o.number("--min-count", 1, "Count rarer words as <unk>."),
    o.number("--max-vocabulary", None, "Count all but the N commonest words as <unk>."),
    o.option("--vocabulary", metavar="FILE", help="Know exactly the words in this file."),
    o.real("--gamma", None, "What lidstone adds to each count; 0.1 by default."),
    o.real("--discount", None, "For kneser-ney and absolute-discounting; by default estimated."),
    o.option("--dev", metavar="SOURCE", help="Text to tune on; by default a part of SOURCE."),
    o.flag("--cache", "Mix in a model of the words met so far in the document."),
    o.number("--classes", None, "Mix in a model over N word classes.", minimum=2),
    _tokens,
    o.flag("--drop-punctuation", "Leave out punctuation, in training and in scoring."),
    o.memory,
    o.reading,
    example="lm train novels/ -o novels.lm\nlm train lines.txt --input-format tokens -o lines.arpa",
)
def train(source: list[str], output: str, read_options: dict[str, Any], **options: Any) -> None:
    """Train a model.

    With --input-format tokens and the other defaults, it is the model that KenLM's lmplz makes.
    """
    spare_memory()
    from lexiscope.lm.model import NO_ARPA, is_arpa

    if is_arpa(output) and (options["cache"] or options["classes"]):
        raise ls.ParameterError(NO_ARPA)
    _check_target(output)
    options["dev"] = o.read_second(options["dev"], read_options)
    _save(ls.lm.train([Path(path) for path in source], **options, **read_options), output)


@command(_model, o.source, _prepare, o.reading, o.table, example="lm eval novels.lm test.txt")
def eval_(
    model: str, source: list[str], prepare: list[str], out: Output, read_options: dict[str, Any]
) -> None:
    """Give a model's perplexity on a text, with and without unknown words."""
    opened = ls.lm.load(model, prepare=prepare)
    out.show(opened.evaluate(opened.read(source, **read_options)))


@command(
    _model,
    o.source,
    o.option(
        "--per",
        type=click.Choice(["document", "sentence", "token"]),
        default="sentence",
        help="What a row is.",
    ),
    _prepare,
    o.reading,
    o.table,
    example="lm score novels.lm test.txt --per token",
)
def score(
    model: str,
    source: list[str],
    per: str,
    prepare: list[str],
    out: Output,
    read_options: dict[str, Any],
) -> None:
    """Score each document, sentence or token."""
    opened = ls.lm.load(model, prepare=prepare)
    out.show(opened.score(opened.read(source, **read_options), per=per))


@command(
    _model,
    click.argument("context", default=""),
    o.option("--prefix", default="", metavar="LETTERS", help="Complete a word that starts so."),
    _prepare,
    o.table,
    example='lm predict novels.lm "I do not" --prefix th',
)
def predict(model: str, context: str, prefix: str, prepare: list[str], out: Output) -> None:
    """List the ten likeliest next words, or as many as --top says."""
    top = 10 if out.top is None else out.top
    out.show(ls.lm.load(model, prepare=prepare).predict(context, prefix=prefix, top=top))


@command(
    _model,
    click.argument("prompt", default=""),
    o.number("--count", 1, "How many sentences."),
    o.number("--max-tokens", 200, "Stop a sentence after this many."),
    o.real("--temperature", 1.0, "Below 1 is safer, above 1 is wilder; 0 is the likeliest word."),
    o.number("--top-k", None, "Draw only among the N likeliest words."),
    o.seed,
    o.table,
    example='lm generate novels.lm "It was" --count 5 --seed 1',
)
def generate(model: str, out: Output, **options: Any) -> None:
    """Draw sentences from a model."""
    table = ls.lm.load(model).generate(**options)
    if out.format is None and not out.to_file:
        out.show_lines(table["text"])
    else:
        out.show(table)


@command(
    _model,
    click.argument("alternatives", nargs=-1, required=True, metavar="SENTENCE..."),
    _prepare,
    o.table,
    example='lm rank novels.lm "He went to sea." "He went too see."',
)
def rank(model: str, alternatives: list[str], prepare: list[str], out: Output) -> None:
    """Put alternative sentences in order, the likeliest first."""
    out.show(ls.lm.load(model, prepare=prepare).rank(alternatives))


@command(_model, o.table, example="lm info novels.lm")
def info(model: str, out: Output) -> None:
    """Count a model's n-grams, and tell how it was made."""
    opened = ls.lm.load(model)
    facts = {**opened.facts()["preparation"], **opened.settings}
    log.info("Made with: %s", " ".join(f"{name}={value}" for name, value in facts.items() if value))
    out.show(opened.info())


@command(
    o.source,
    _test,
    o.several("--smoothing", "S,S,...", "By default seven well-known ones."),
    o.several("--order", "N,N,...", "By default 1 to 4.", int),
    o.option(
        "--model",
        "--models",
        "models",
        multiple=True,
        metavar="MODEL",
        help="Test this trained model on SOURCE instead; give it once for each.",
    ),
    _prepare,
    _tokens,
    o.number("--resamples", 1000, "Draws for the bootstrap intervals.", minimum=2),
    o.seed,
    o.reading,
    o.table,
    o.plot,
    example="lm compare novels/ --order 2,3 --plot models.svg\n"
    "lm compare test.txt --model a.lm --model b.arpa",
)
def compare(source: list[str], out: Output, read_options: dict[str, Any], **options: Any) -> None:
    """Set smoothings and orders side by side on held-out text.

    See also adjusted-counts, for the table of r against r*.
    """
    if (prepare := options.pop("prepare")) and not options["models"]:
        raise ls.ParameterError("--prepare goes with --model")
    models = {name: ls.lm.load(name, prepare=prepare) for name in options["models"]}
    options["models"] = models
    read = next(iter(models.values())).read if models else ls.read
    options["test"] = o.read_second(options["test"], read_options)
    table = ls.lm.compare(read(source, **read_options), **options)
    out.draw(lambda plots: plots.compare(table))
    out.show(table)


@command(
    o.source,
    _test,
    o.number("--order", 2, "Words in each n-gram."),
    o.number("--max-count", 9, "The last r."),
    _tokens,
    o.reading,
    o.table,
    o.plot,
    example="lm adjusted-counts novels/ --order 2",
)
def adjusted_counts(
    source: list[str], out: Output, read_options: dict[str, Any], **options: Any
) -> None:
    """Give the table of r against r*, by each estimator."""
    options["test"] = o.read_second(options["test"], read_options)
    table = ls.lm.adjusted_counts(ls.read(source, **read_options), **options)
    out.draw(lambda plots: plots.adjusted_counts(table))
    out.show(table)


@command(
    click.argument("models", nargs=-1, required=True, metavar="MODEL..."),
    _new_model,
    o.option("--dev", metavar="SOURCE", help="Tune the weights on this text."),
    o.several("--weights", "X,X,...", "The weights themselves; by default they are equal.", float),
    _prepare,
    o.reading,
    example="lm mix news.arpa talk.arpa --dev dev.txt -o mixed.arpa",
)
def mix(
    models: list[str],
    output: str,
    dev: str | None,
    weights: list[float],
    prepare: list[str],
    read_options: dict[str, Any],
) -> None:
    """Mix several models into one."""
    _check_target(output)
    opened = [ls.lm.load(model, prepare=prepare) for model in models]
    text = None if dev is None else opened[0].read(dev, **read_options)
    _save(ls.lm.mix(opened, dev=text, weights=weights), output)


@command(
    _model,
    _new_model,
    o.real("--threshold", None, "Drop n-grams that change perplexity by less than this, as 1e-7."),
    o.number("--size", None, "Or keep at most N n-grams."),
    example="lm prune novels.lm --size 500000 -o small.arpa.gz",
)
def prune(model: str, output: str, **options: Any) -> None:
    """Make a model smaller, by relative entropy."""
    _check_target(output)
    _save(ls.lm.prune(model, **options), output)


@command(_model, _new_model, _prepare, example="lm convert model.arpa.gz -o model.lm")
def convert(model: str, output: str, prepare: list[str]) -> None:
    """Convert between ARPA and our own format, which opens at once."""
    ls.lm.convert(model, output, prepare=prepare)
    log.info("Wrote %s.", output)


@command(
    _model,
    click.argument("source"),
    o.target("In the same format as SOURCE.", default="-"),
    o.real("--min-perplexity", None, "Drop records below this."),
    o.real("--max-perplexity", None, "Drop records above this."),
    o.option("--against", metavar="MODEL", help="Score by cross-entropy less this model's."),
    o.real("--max-difference", None, "Drop records whose difference, in bits, is above this."),
    o.option("--text-column", metavar="NAME", help="The field with the text, if not obvious."),
    o.option("--field", metavar="NAME", help="The name for the score."),
    o.option(
        "--input-format", metavar="NAME", help="jsonl, parquet or lines; by default the ending."
    ),
    o.option("--encoding", metavar="NAME", help="By default it is detected."),
    _prepare,
    o.scheduler,
    example="lm filter wiki.lm crawl.jsonl.gz --max-perplexity 500 -o clean.jsonl.gz",
)
def filter_(**options: Any) -> None:
    """Add a perplexity to each record of JSONL, Parquet or lines, or sift by it."""
    ls.lm.filter(**options)


_COMMANDS = [train, eval_, score, predict, generate, rank, filter_, compare, adjusted_counts]
lm = o.group(
    "lm",
    "N-gram language models: train, score, predict, filter, mix, prune.",
    [*_COMMANDS, mix, prune, convert, info],
    example="lm train novels/ -o novels.lm",
)
