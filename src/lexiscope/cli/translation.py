"""Commands that use aligned text: concordances, dictionaries, phrases and translation."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import lexiscope as ls
from lexiscope.cli import alignment
from lexiscope.cli import options as o
from lexiscope.cli.alignment import checked, give, pair_files, table_or, wants_table
from lexiscope.cli.annotation import train
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import counted, log

if TYPE_CHECKING:
    import polars as pl

_parallel = o.together(
    o.option("--target", metavar="FILE", help="The translations, a line for each of SOURCE."),
    alignment.language_pair,
    o.flag("--reverse", "Search the targets."),
    o.flag("--cql", "The query is in CQL."),
    o.option("--model", metavar="MODEL", help="Align by this stored model, and learn nothing."),
    o.reading,
    o.table,
)


def _corpus(
    source: Sequence[str], options: dict[str, Any], read_options: dict[str, Any]
) -> "ls.Corpus":
    """One file of pairs in any form; or whatever else `read` makes a parallel corpus of."""
    target, languages = options.pop("target"), options.pop("languages")
    given = {k for k, v in read_options.items() if v and v != "skip"} - {"encoding", "where"}
    if len(source) > 1 or given or (source[0] != "-" and not Path(source[0]).is_file()):
        if target or languages:
            raise ls.ParameterError("--target and --languages go with one file, read as it is")
        return ls.read(source, **read_options)
    pairs = (source[0], target) if target else source[0]
    corpus = ls.translation.parallel_corpus(
        pairs, languages=languages, encoding=read_options["encoding"]
    )
    return corpus.where(*read_options["where"]) if read_options["where"] else corpus


@command(
    o.source,
    click.argument("query"),
    o.option("--translation", metavar="WORDS", help="Only the hits that are rendered so."),
    o.number("--context", 30, "Tokens on each side.", minimum=0),
    o.option("--sort", metavar="KEY", help="translation, the commonest first, or match."),
    o.case_sensitive,
    _parallel,
    example='align concordance memory.tmx "of course" --sort translation',
)
def concordance(
    source: Sequence[str], read_options: dict[str, Any], out: Output, **options: Any
) -> None:
    """Hits beside their marked translations."""
    corpus = _corpus(source, options, read_options)
    lines = ls.translation.concordance(corpus, top=out.rows, **options)
    if out.for_reading:
        lines = _stacked(lines)
    out.show(lines, whole=True)


def _stacked(lines: "pl.DataFrame") -> "pl.DataFrame":
    """Each translation under its hit, which a screen has the room for."""
    import polars as pl

    names = ["left", "match", "right"]
    below = lines.select(
        pl.lit("").alias("document"), *(pl.col(f"other_{n}").alias(n) for n in names)
    )
    both = pl.concat([own.with_row_index() for own in (lines.select("document", *names), below)])
    return both.sort("index", maintain_order=True).drop("index")


@command(
    o.source,
    o.option("--query", metavar="QUERY", help="Only the renderings of its hits."),
    o.option(
        "--measure",
        type=o.Registered("lexiscope.formulas.association:MEASURES"),
        default="log-likelihood",
        help="One of {names}.",
    ),
    o.number("--min-count", None, "Leave out rarer rows; by default 2, or 1 with a query."),
    _parallel,
    o.plot,
    example="align dictionary memory.tmx -o glossary.xlsx\n"
    "align dictionary memory.tmx --query issue",
)
def dictionary(
    source: Sequence[str], read_options: dict[str, Any], out: Output, **options: Any
) -> None:
    """A bilingual dictionary, ranked by association."""
    corpus = _corpus(source, options, read_options)
    out.show(table := ls.translation.dictionary(corpus, **options))
    out.draw(lambda plots: plots.dictionary(table))


@command(
    pair_files,
    o.option("--links", metavar="FILE", help="The pairs' links; by default they are found."),
    o.number("--max-phrase", 7, "The most tokens in a phrase."),
    o.number("--min-count", 1, "Leave out rarer phrase pairs."),
    alignment.tokenize,
    table_or("Moses's format"),
    o.number("--top", None, "Rows to give; 0 is all.", minimum=0, section=o.WRITING),
    example="align phrases pairs.txt -o phrase-table.gz",
)
def phrases(
    pairs: Sequence[str], format: str | None, output: str | None, top: int | None, **options: Any
) -> None:
    """A phrase table in Moses's format."""
    out = checked(Output(format, output, top))
    table = ls.translation.phrase_table(pairs, top=out.rows, **options)
    if wants_table(out) or out.for_reading:
        out.show(table, whole=True)
        return
    ls.translation.write_moses(table, output or "-")
    if out.to_file:
        log.info("Wrote %s to %s.", counted(table.height, "phrase pair"), output)


@command(
    pair_files,
    o.option("--dev", metavar="FILE", help="Pairs to tune on; by default some are held out."),
    o.option("--lm", metavar="MODEL", help="A language model of the target language."),
    o.number("--order", 4, "Of the language model that is trained otherwise."),
    o.number("--max-phrase", 5, "The most tokens in a phrase."),
    o.number("--distortion-limit", 6, "The longest jump in the source.", minimum=0),
    o.flag("--no-tuning", "Keep the first weights."),
    o.target("The folder to store it in.", "MODEL", required=True),
    example="train translator pairs.txt -o en-fr",
)
def translator(pairs: Sequence[str], **options: Any) -> None:
    """A phrase-based translator, for study and for small domains."""
    model = ls.translation.train_translator(pairs, **options)
    log.info("Stored %s in %s.", counted(model.phrases.height, "phrase pair"), options["output"])


@command(
    click.argument("model", metavar="MODEL"),
    click.argument("source", metavar="FILE"),
    o.number("--n-best", 1, "Give a table of so many translations of each line."),
    o.number("--beam", 200, "Hypotheses to try for each number of words translated."),
    o.number("--distortion-limit", None, "The longest jump; by default the model's.", minimum=0),
    o.flag("--features", "Give a table with each feature's value."),
    o.option(
        "--reference",
        metavar="FILE",
        multiple=True,
        help="Print BLEU and chrF against these lines.",
    ),
    alignment.encoding,
    table_or("a line for each line"),
    example="translate en-fr news.en -o news.fr\ntranslate en-fr test.en --reference test.fr",
)
def translate(
    model: str,
    source: str,
    reference: Sequence[str],
    format: str | None,
    output: str | None,
    **options: Any,
) -> None:
    """Translate a sentence a line by a model from `train translator`."""
    out = checked(Output(format, output), scored=bool(reference))
    if (options["n_best"] > 1 or options["features"]) and not wants_table(out):
        out = Output("table" if out.for_reading else "tsv", output)
    from lexiscope.translation.translator.translating import source_lines

    translator = ls.translation.load_translator(model)
    lines = source_lines(Path(source), options.pop("encoding"))
    table = ls.translate(translator, lines, **options)
    if out.to_file or not reference:
        give(table, table["translation"], out)
    if reference:
        references = map(Path, reference)
        Output(format).show(
            ls.translation.score_translations(table, *references, model=translator, source=lines)
        )


train.add_command(translator)
align = o.group(
    "align",
    "Parallel texts: sentences, words, concordances, dictionaries and phrases.",
    [
        alignment.sentences,
        alignment.words,
        concordance,
        dictionary,
        phrases,
        alignment.score,
        alignment.probabilities,
        alignment.convert,
    ],
    "align sentences novel.de.txt novel.fr.txt -o novel.tmx",
)
COMMANDS = [align, translate]
