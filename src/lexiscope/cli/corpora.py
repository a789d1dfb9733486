"""Commands that read, store and describe a corpus."""

from pathlib import Path
from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.files import check_writable
from lexiscope.runtime.notes import counted, log


@command(o.target("The report to write.", default="lexiscope-demo.html"), example="demo")
def demo(output: str) -> None:
    """Write a report on text that comes with Python."""
    log.info("Wrote %s; open it in a browser.", ls.demo(output))


@command(
    o.source,
    o.target("The report to write.", required=True),
    o.option("--title", metavar="TEXT", help="By default, the source's name."),
    o.number("--top", 25, "Rows in each list."),
    o.stopwords,
    o.several("--by", "FIELD", "Give keywords for each value of this field."),
    o.reading,
    example="report novels/ -o report.html",
)
def report(source: list[str], output: str, read_options: dict[str, Any], **options: Any) -> None:
    """Write a report on a corpus, as one HTML file."""
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise ls.ParameterError(f"a report is HTML, so its name must end in .html; got {output}")
    check_writable(output)
    written = ls.report(ls.read(source, **read_options), output, **options)
    log.info("Wrote %s; open it in a browser.", written)


@command(
    o.source,
    o.flag("--per-document", "A row for each document."),
    o.case_sensitive,
    o.by,
    o.reading,
    o.table,
    example="info novels/ --per-document",
)
def info(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Count documents, sentences, tokens, words and types."""
    out.show(ls.info(corpus, **options))


@command(
    o.source,
    o.target("The folder to store it in.", "DIR", required=True),
    o.flag("--append", "Add to the corpus that is there."),
    o.memory,
    o.scheduler,
    o.reading,
    example="index novels/ -o novels.lsx\nindex more/ -o novels.lsx --append",
)
def index(source: list[str], output: str, read_options: dict[str, Any], **options: Any) -> None:
    """Store a corpus, so that every later command opens it at once."""
    corpus = ls.index(source, output, **options, **read_options)
    sizes = counted(corpus.n_documents, "document"), counted(corpus.n_tokens, "token")
    log.info("Stored %s and %s in %s.", *sizes, output)


@command(click.argument("store"), o.table, example="verify novels.lsx")
def verify(store: str, out: Output) -> None:
    """Check every byte of a stored corpus or model."""
    out.show(ls.verify(store))


@command(o.source, o.reading, o.table, example="tokenize novels/ -o tokens.csv")
def tokenize(corpus: "ls.Corpus", out: Output) -> None:
    """List the tokens, with their sentences and offsets."""
    out.show(ls.tokenize(corpus, top=out.rows))


@command(
    o.source,
    o.target("The ending picks the format; - is standard output.", required=True),
    o.option(
        "--output-format",
        type=o.Registered("lexiscope.formats.targets:OUTPUT_FORMATS"),
        help="One of {names}.",
    ),
    o.option(
        "--scheme", type=click.Choice(["iob2", "iob1", "bioes"]), default="iob2", help="For iob."
    ),
    o.reading,
    example="convert treebank.conllu -o treebank.vrt\nconvert letters/ -o letters.jsonl",
)
def convert(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Write a corpus in another format."""
    ls.convert(corpus, output, **options)
    log.info("Wrote %s.", output)


@command(
    o.source,
    o.target("The folder for the stored parts.", "DIR", required=True),
    o.several(
        "--shares", "X,X,...", "Two make train and test, three add dev; 8,1,1 by default.", float
    ),
    o.several("--by", "FIELD", "Give each part its share of each value of these fields."),
    o.seed,
    o.reading,
    example="split reviews/ --by folder -o parts",
)
def split(corpus: "ls.Corpus", output: str, shares: list[float], **options: Any) -> None:
    """Deal the documents at random into train, dev and test corpora."""
    parts = corpus.split(shares, **options) if shares else corpus.split(**options)
    usual = {2: ["train", "test"], 3: ["train", "dev", "test"]}
    Path(output).mkdir(exist_ok=True)
    for name, part in zip(usual.get(len(parts)) or range(1, len(parts) + 1), parts, strict=True):
        part.save(target := Path(output, f"{name}.lsx"))
        log.info("Stored %s in %s.", counted(part.n_documents, "document"), target)


@command(
    click.argument("source", nargs=-1, metavar="[SOURCE]..."),
    o.number("--port", 8000, "0 takes any that is free.", minimum=0),
    o.option("--host", metavar="ADDRESS", default="127.0.0.1", help="Any other needs a token."),
    o.option("--token", metavar="SECRET", help="Or set LEXISCOPE_TOKEN.", section=o.WRITING),
    o.option(
        "--home", metavar="DIR", help="Where uploaded corpora are kept, if there is no SOURCE."
    ),
    o.real("--time-limit", 30, "Seconds for one request."),
    o.flag("--open", "Open it in the browser."),
    o.reading,
    example="serve novels/ --open\nserve",
)
def serve(source: tuple[str, ...], read_options: dict[str, Any], **options: Any) -> None:
    """Work on a corpus in the browser."""
    ls.serve(source or None, **options, **read_options)
