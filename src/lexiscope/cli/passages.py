"""Commands that summarise, segment and answer questions."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.annotation import train
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.cli.tagging import new_model
from lexiscope.runtime.notes import counted, log

if TYPE_CHECKING:
    import polars as pl

_WIDEST = 100

_language = o.option(
    "--language", metavar="NAME", help="For stems and stop words, or none. By default the text's."
)
_classifier = o.option("--model", metavar="MODEL", help="What `train questions` stored.")
_label = o.option("--label", metavar="FIELD", help="In a table, the column of the classes.")
_question = click.argument("question")


def _wrapped(text: str, indent: str = "") -> list[str]:
    width = min(shutil.get_terminal_size().columns, _WIDEST) if sys.stdout.isatty() else _WIDEST
    return textwrap.wrap(text, max(width, 20), initial_indent=indent, subsequent_indent=indent)


def _show_prose(out: Output, table: "pl.DataFrame", lines: Iterator[str]) -> None:
    """A table would cut the sentences short, so a person gets them as paragraphs."""
    if out.for_reading:
        out.show_lines(lines)
    else:
        out.show(table, whole=True)


def _first_rows(out: Output, table: "pl.DataFrame") -> "pl.DataFrame":
    from lexiscope.runtime.ranking import row_limit

    return table.head(row_limit(out.top, table.height, "rows"))


def _summary_lines(table: "pl.DataFrame", several: bool) -> Iterator[str]:
    fields = table.columns[: table.columns.index("sentence")]
    fields = fields if several else fields[:-1]
    last = None
    for row in table.iter_rows(named=True):
        heading = ", ".join(str(row[name]) for name in fields)
        if heading and heading != last:
            yield from [""] * (last is not None) + [heading]
        last, sentence = heading, row["sentence"]
        if row["linked"]:
            spread = f", in {row['documents']:,} documents" * (row["documents"] > 1)
            sentence += f" [linked to {counted(row['linked'], 'other')}{spread}]"
        first, *rest = _wrapped(sentence, "  ")
        yield from (f"•{first[1:]}", *rest)


@command(
    o.source,
    o.number("--sentences", None, "The most to take; by default 5, or a third of a short text."),
    o.number("--words", None, "The most words to take."),
    o.option("--query", metavar="WORDS", help="Summarise what the text says of this."),
    o.option(
        "--method",
        type=o.Registered("lexiscope.passages.summaries:METHODS"),
        default="lexrank",
        help="One of {names}.",
    ),
    o.option("--model", metavar="MODEL", help="Rank by what `train summarizer` stored."),
    o.real("--diversity", 0.3, "From 0 to 1: how far to avoid what has been said."),
    o.flag("--links", "List the sentences that say the same as the summary's."),
    _language,
    o.by,
    o.reading,
    o.table,
    example="summarize reviews/ --query battery --sentences 3\nsummarize speeches/ --by document",
)
def summarize(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Pick the sentences that best stand for one document or many."""
    table = ls.summarize(corpus, **options)
    if options["links"]:
        out.show(table)
    else:
        table = _first_rows(out, table)
        _show_prose(out, table, _summary_lines(table, corpus.n_documents > 1))


@command(
    o.source,
    o.number("--segments", None, "How many in each document; by default the text decides."),
    o.real("--penalty", 1.0, "What a cut costs: 2 gives fewer segments, and 0.5 more."),
    o.number("--keywords", 5, "Words to describe each segment by."),
    _language,
    o.flag("--text", "Add each segment's whole text."),
    o.seed,
    o.reading,
    o.table,
    o.plot,
    example="segment speech.txt --plot topics.svg\nsegment novel.txt --text -o parts.jsonl",
)
def segment(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Cut each document where its topic changes."""
    table = ls.segment(corpus, **options)
    out.draw(lambda plots: plots.segments(corpus, table, language=options["language"]))
    if out.for_reading:  # so that the keywords have room
        table = table.drop("position", "tokens", *["document"] * (corpus.n_documents == 1))
    out.show(table)


def _answer_lines(table: "pl.DataFrame") -> Iterator[str]:
    for k, row in enumerate(table.iter_rows(named=True)):
        yield from [""] * (k > 0) + _wrapped(row["answer"])
        if row["sentence"] is not None:
            yield from _wrapped(row["sentence"], "  ")
            place = f"{row['document']}, token {row['position']:,}"
            yield f"  ({place}; {row['class']}; score {row['score']:.2f})"


@command(
    o.source,
    _question,
    o.number("--answers", 1, "The most different answers to give."),
    o.number("--passages", 20, "The most passages to read."),
    o.real("--min-score", 0.05, "Under this, say not found; 0 gives any guess."),
    _classifier,
    o.reading,
    o.table,
    example='ask speeches/ "When was the treaty with Panama ratified?" --answers 3',
)
def ask(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Answer a question of fact from English texts.

    Read the sentence that comes with the answer: the words are matched, not understood.
    """
    table = _first_rows(out, ls.ask(corpus, **options))
    _show_prose(out, table, _answer_lines(table))


def _passage_lines(table: "pl.DataFrame") -> Iterator[str]:
    for row in table.iter_rows(named=True):
        yield from [""] * (row["rank"] > 1)
        yield f"{row['document']}, token {row['position']:,}; score {row['score']:.2f}"
        yield from _wrapped(row["passage"], "  ")


@command(
    o.source,
    _question,
    o.number("--passages", 5, "How many to give."),
    _language,
    o.reading,
    o.table,
    example='retrieve novels/ "whitewashing the fence" --passages 3',
)
def retrieve(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Find the passages that best match a question or any words, by BM25."""
    table = _first_rows(out, ls.passages.retrieve(corpus, **options))
    _show_prose(out, table, _passage_lines(table))


@command(
    o.source,
    _classifier,
    _label,
    o.flag("--score", "Give the accuracy on the labels."),
    o.reading,
    o.table,
    example="questions asked.txt\nquestions labelled.txt --model my.questions --score",
)
def questions(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Give the kind of answer that each question wants; a question a line."""
    out.show(ls.passages.questions(corpus, **options))


@command(
    o.source,
    new_model,
    _label,
    o.option(
        "--method",
        type=o.Registered("lexiscope.learn.classifiers:METHODS"),
        default="svm",
        help="One of {names}.",
    ),
    o.seed,
    o.reading,
    example="train questions labelled.txt -o my.questions",
)
def train_questions(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Train a question classifier on lines such as `NUM:date When did it end?`."""
    from lexiscope.passages.question_classes import KIND
    from lexiscope.runtime.store import check_target

    check_target(output, KIND)
    model = ls.passages.train_questions(corpus, **options)
    model.save(output)
    log.info("Wrote %s, with %d classes.", output, model.model.classes.size)


@command(
    o.source,
    new_model,
    o.option(
        "--summaries",
        metavar="FIELD|GLOB|SOURCE",
        required=True,
        help="A column of the table; the files of SOURCE that are summaries; or other files.",
    ),
    _language,
    o.several("--by", "FIELD", "Each group of documents is one text."),
    o.reading,
    example="train summarizer articles.csv --text-column body --summaries abstract -o my.ranker\n"
    "train summarizer texts/ --summaries summaries/ -o my.ranker",
)
def train_summarizer(
    corpus: "ls.Corpus", read_options: dict[str, Any], output: str, summaries: str, **options: Any
) -> None:
    """Train a ranker of sentences on texts with their summaries."""
    from lexiscope.corpus.fields import column_named
    from lexiscope.passages.ranker import KIND
    from lexiscope.runtime.store import check_target

    check_target(output, KIND)
    is_source = not column_named(summaries, corpus.documents.columns) and Path(summaries).exists()
    others = o.read_second(summaries, read_options) if is_source else None
    ls.passages.train_summarizer(corpus, others or summaries, **options).save(output)
    log.info("Wrote %s.", output)


for _name, _training in (("summarizer", train_summarizer), ("questions", train_questions)):
    _training.name = _name
    train.add_command(_training)

COMMANDS = [summarize, segment, ask, retrieve, questions]
