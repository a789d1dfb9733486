"""Commands that read, store and describe a corpus."""

from pathlib import Path
from typing import Any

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
    o.reading,
    example="report novels/ -o report.html",
)
def report(source: list[str], output: str, read_options: dict[str, Any], **options: Any) -> None:
    """Write a report on a corpus, as one HTML file."""
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise ls.ParameterError(f"a report is HTML, so its name must end in .html; got {output}")
    check_writable(Path(output))
    written = ls.report(ls.read(source, **read_options), output, **options)
    log.info("Wrote %s; open it in a browser.", written)


@command(
    o.source,
    o.flag("--per-document", "A row for each document."),
    o.case_sensitive,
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
    o.reading,
    example="index novels/ -o novels.lsx",
)
def index(source: list[str], output: str, read_options: dict[str, Any]) -> None:
    """Store a corpus, so that every later command opens it at once."""
    corpus = ls.index(source, output, **read_options)
    sizes = counted(corpus.n_documents, "document"), counted(corpus.n_tokens, "token")
    log.info("Stored %s and %s in %s.", *sizes, output)


@command(o.source, o.reading, o.table, example="tokenize novels/ -o tokens.csv")
def tokenize(corpus: "ls.Corpus", out: Output) -> None:
    """List the tokens, with their sentences and offsets."""
    out.show(ls.tokenize(corpus, top=out.rows))
