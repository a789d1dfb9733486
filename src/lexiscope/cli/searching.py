"""Commands on queries, collocations and keywords."""

from typing import TYPE_CHECKING, Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output

if TYPE_CHECKING:
    import polars as pl

_cql = o.flag("--cql", "The query is in CQL, as in CQP and Sketch Engine.")
_query = o.together(
    click.argument("query"),
    _cql,
    o.option(
        "--strategy",
        type=click.Choice(["longest", "shortest", "standard", "traditional", "all"]),
        default="longest",
        help="Which hits to keep where repetition allows several.",
    ),
)
_behind_a_row = o.together(
    o.option(
        "--lines", metavar="TERM", help="Give the concordance behind a row.", section=o.WRITING
    ),
    o.option(
        "--explain",
        metavar="[TERM]",
        is_flag=False,
        flag_value="",
        help="Give a row's tables and formula, with the numbers in; by default the first row's.",
        section=o.WRITING,
    ),
)
_SCREEN_COLUMNS = [
    "term",
    "key",
    "count",
    "reference_count",
    "documents",
    "log_ratio",
    "low",
    "high",
    "p_adjusted",
]


@command(
    o.source,
    _query,
    o.number("--context", 8, "Tokens on each side.", minimum=0),
    o.option("--sort", metavar="KEYS", help="left, right, match, or places such as L1,R2."),
    o.number("--sample", None, "Give N hits, drawn at random."),
    o.seed,
    o.terms,
    o.analysis,
    example='kwic novels/ "knock* ... door|window" --sort right\n'
    'kwic brown/ --cql \'[tag="jj.*"]+ "men|women"\' --plot hits.svg',
)
def kwic(corpus: "ls.Corpus", out: Output, query: str, **options: Any) -> None:
    """Show each hit of a query in its context.

    In a plain QUERY, * is any letters and ? is one, a|b is either, ... is a gap of up to four
    tokens, {go} is a lemma and run_NOUN has a tag. --plot draws where the hits are.
    """
    table = ls.concordance(corpus, query, top=out.rows, **options)
    matching = {
        k: options[k] for k in ("cql", "strategy", "layer", "case_sensitive", "punctuation")
    }
    out.draw(lambda plots: plots.concordance(corpus, query, **matching))
    out.show(table, whole=True)


@command(
    o.source,
    _query,
    o.option(
        "--forms", metavar="LAYER", help="Break the hits down by word, lemma, xpos and so on."
    ),
    o.terms,
    o.analysis,
    example=(
        'hits novels/ "as * as" --forms word\nhits speeches.lsx "free*" '
        "--by year/10 --plot trend.svg"
    ),
)
def hits(corpus: "ls.Corpus", out: Output, query: str, **options: Any) -> None:
    """Count a query's hits: by form, or by group with intervals."""
    table = ls.hits(corpus, query, top=out.rows, **options)
    out.draw(lambda plots: plots.hits(table, title=query))
    out.show(table, whole=True)


@command(
    o.source,
    _query,
    o.flag("--summary", "Give the mean, median, mode and spread."),
    o.terms,
    o.analysis,
    example="dispersion novels/ whale --summary",
)
def dispersion(corpus: "ls.Corpus", out: Output, summary: bool, **options: Any) -> None:
    """Count a query's hits in each document, with z-scores."""
    out.draw(lambda plots: plots.dispersion(ls.dispersion(corpus, **options)))
    out.show(ls.dispersion(corpus, summary=summary, **options))


@command(
    o.source,
    o.option("--node", metavar="QUERY", help="Give the words around this."),
    _cql,
    o.number("--window", None, "Tokens each side of the node (5); without one, of any pair."),
    o.number("--left", None, "Tokens before the node.", minimum=0),
    o.number("--right", None, "Tokens after the node.", minimum=0),
    o.number("--n", 2, "Words in a row.", minimum=2),
    o.option("--pattern", metavar="TAGS", help='Such as "ADJ NOUN,NOUN NOUN", or justeson-katz.'),
    o.option(
        "--measure",
        type=o.Registered("lexiscope.formulas.association:MEASURES"),
        help="One of {names}. By default salience, or log-dice with a node.",
    ),
    o.number("--min-count", 5, "Leave out rarer rows."),
    o.stopwords,
    o.terms,
    o.memory,
    o.scheduler,
    o.analysis,
    _behind_a_row,
    o.option(
        "--offsets", metavar="TERM", help="Count a collocate at each offset.", section=o.WRITING
    ),
    o.option(
        "--network",
        metavar="FILE",
        help="Draw the node's collocates, and theirs.",
        section=o.WRITING,
    ),
    example=(
        "collocations novels/ --n 3\ncollocations novels/ --node door "
        "--left 4 --right 0 --lines knock"
    ),
)
def collocations(
    corpus: "ls.Corpus",
    out: Output,
    lines: str | None,
    explain: str | None,
    offsets: str | None,
    network: str | None,
    **options: Any,
) -> None:
    """Rank words that go together: in a row, in a window, or around a node."""
    if (offsets or network) and options["node"] is None:
        raise ls.ParameterError("--offsets and --network need a --node")
    _no_plot_of_a_row(out, lines, explain)
    Output(plot=network).draw(lambda plots: plots.network(corpus, **options))
    if explain is not None:
        out.explain(ls.explain_collocation(corpus, explain or None, **options))
    elif lines is not None:
        out.show(ls.collocation_lines(corpus, lines, **options))
    elif offsets is not None:
        table = ls.offsets(corpus, offsets, **options)
        out.draw(lambda plots: plots.offsets(table, title=f"{offsets}, around {options['node']}"))
        out.show(table, whole=True)
    else:
        table = ls.collocations(corpus, top=out.rows, **options)
        out.draw(lambda plots: plots.collocations(table, measure=options["measure"] or "Score"))
        out.show(table, whole=True)


@command(
    o.source,
    o.option(
        "--target",
        metavar="FIELD=VALUE",
        multiple=True,
        help="The documents to set against the rest.",
    ),
    o.option("--reference", metavar="SOURCE", help="Another corpus, or a frequency list."),
    o.number("--n", 1, "Words in each term."),
    o.option(
        "--measure",
        type=o.Registered("lexiscope.lexis.keywords:KEYNESS"),
        default="documents",
        help="One of {names}.",
    ),
    o.real("--alpha", 0.05, "The false-discovery rate."),
    o.option(
        "--direction",
        type=click.Choice(["both", "positive", "negative"]),
        default="both",
        help="Commoner in the target, or rarer.",
    ),
    o.number("--min-count", 5, "Test the terms that occur this often on both sides together."),
    o.stopwords,
    o.terms,
    o.analysis,
    _behind_a_row,
    o.option(
        "--side",
        type=click.Choice(["target", "reference"]),
        help="Whose lines --lines gives; by default the target's.",
        section=o.WRITING,
    ),
    example="keywords speeches.lsx --target party=whig --plot keywords.svg\n"
    "keywords emma.txt --reference persuasion.txt",
)
def keywords(
    corpus: "ls.Corpus",
    out: Output,
    lines: str | None,
    explain: str | None,
    side: str | None,
    read_options: dict[str, Any],
    **options: Any,
) -> None:
    """Find the words that set some texts apart from others.

    The screen shows the leading keywords or, if there are none, the leading candidates. A file or a
    pipe gets every term and more columns.
    """
    from lexiscope.formats.tables.frequency_lists import is_frequency_list

    if side is not None and lines is None:
        raise ls.ParameterError("--side goes with --lines; --direction chooses among the keywords")
    if options["reference"] is not None and not is_frequency_list(options["reference"]):
        options["reference"] = o.read_second(options["reference"], read_options)
    _no_plot_of_a_row(out, lines, explain)
    if explain is not None:
        out.explain(ls.explain_keyword(corpus, explain or None, **options))
    elif lines is not None:
        out.show(ls.keyword_lines(corpus, lines, side=side or "target", **options))
    else:
        needs_all = out.for_reading or out.plot is not None
        table = ls.keywords(
            corpus, top=0 if needs_all and not options["by"] else out.rows, **options
        )
        out.draw(lambda plots: plots.keywords(table))
        out.show(_leading(table, out.rows) if out.for_reading else table, whole=bool(options["by"]))


def _no_plot_of_a_row(out: Output, lines: str | None, explain: str | None) -> None:
    if out.plot is not None and (lines, explain) != (None, None):
        raise ls.ParameterError("--lines and --explain have no plot; leave out --plot")


def _leading(table: "pl.DataFrame", rows: int) -> "pl.DataFrame":
    """The keywords, with room for some negative ones, or else the candidates, in the columns that
    fit a screen."""
    import polars as pl

    from lexiscope.lexis.candidates import keywords_or_candidates

    groups = table.columns[: table.get_column_index("term")]
    table = keywords_or_candidates(table).select(*groups, *_SCREEN_COLUMNS)
    if groups or not rows:
        return table
    is_negative = pl.col("key") == "negative"
    others, negative = table.filter(~is_negative), table.filter(is_negative)
    negative = negative.head(max(rows // 3, rows - others.height))
    return others.head(rows - negative.height).vstack(negative)


COMMANDS = [kwic, hits, dispersion, collocations, keywords]
