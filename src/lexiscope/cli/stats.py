"""The `stats` commands."""

from collections.abc import Callable
from os.path import isdir
from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output

_explain = o.flag("--explain", "Show the working.", section=o.WRITING)
_level = o.real("--level", 0.95, "Of the intervals.")
_alternative = o.option(
    "--alternative",
    metavar="SIDE",
    default="two-sided",
    help="two-sided; or that the first is less or greater.",
)
_paired = o.flag("--paired", "Compare two columns row by row.")
_mu = o.real("--mu", None, "The value to test against; for a difference 0 by default.")
_of_table = o.together(
    o.several("--column", "NAME,...", "The columns to use; of a corpus, fields.", section=o.DATA),
    o.option(
        "--by", metavar="NAME", help="The column or field that gives the groups.", section=o.DATA
    ),
    o.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row has names, if that is not plain.",
        section=o.DATA,
    ),
    o.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, likewise.",
        section=o.DATA,
    ),
)
_of_corpus = o.together(
    o.option(
        "--query",
        metavar="QUERY",
        help="Read a corpus, and take each document's rate of this.",
        section=o.DATA,
    ),
    o.flag("--cql", "The query is in CQL.", section=o.DATA),
    o.option(
        "--measure",
        metavar="NAME",
        help="Or its sentence-length, word-length or words.",
        section=o.DATA,
    ),
    o.reading,
)
_TABLE = o.together(click.argument("source", nargs=-1, metavar="TABLE"), _of_table)
_EITHER = o.together(
    click.argument("source", nargs=-1, metavar="TABLE|SOURCE..."), _of_table, _of_corpus
)


def _data(
    name: str, source: tuple[str, ...], read_options: dict[str, Any], options: dict[str, Any]
) -> Any:
    if options.get("query") is not None or options.get("measure") is not None:
        return ls.read(source, **read_options)
    given = [key for key, value in read_options.items() if value and value != "skip"]
    if given or len(source) > 1 or any(map(isdir, source)):
        raise ls.ParameterError(
            "a table is one file, with no options for reading; for a "
            "corpus give --query or --measure"
        )
    if not source and name not in ("t", "likelihood-ratio"):
        raise ls.ParameterError("give a table")
    return source[0] if source else None


def _stats(name: str, summary: str, *parameters: o.Decorator, example: str) -> click.Command:
    """A command for the function of this name, which gives a `Result`."""

    def run(out: Output, explain: bool, read_options: dict[str, Any], **options: Any) -> None:
        function: Callable[..., ls.stats.Result] = getattr(ls.stats, name.replace("-", "_"))
        data = (
            [_data(name, options.pop("source"), read_options, options)]
            if "source" in options
            else []
        )
        result = function(*data, **options)
        out.draw(lambda plots: plots.result(result))
        if explain:
            out.explain(result.explanation)
        elif out.for_reading and result.table.height == 1:
            out.show_lines(repr(result).split("\n"))
        else:
            out.show(result.table)

    run.__name__, run.__doc__ = name, summary
    examples = "\n".join(f"stats {name} {line}" for line in example.split("\n"))
    made = command(*parameters, o.table, o.plot, _explain, example=examples)(run)
    if any(isinstance(own, click.Argument) and own.type is click.FLOAT for own in made.params):
        made.context_settings["ignore_unknown_options"] = True  # -1.96 is a number
    return made


def _resampling(default: int) -> o.Decorator:
    return o.together(o.number("--resamples", default, "How many."), o.seed, _level)


_counts = o.together(
    o.several("--expected", "A,B,...", "For one row or column: the shares to fit.", float),
    o.flag("--cells", "Give each cell's expected count and share."),
    o.flag("--asymptotic", "Take p from χ² even where expected counts are small."),
    _level,
)
_TESTS = [
    _stats(
        "describe",
        "Give means, quartiles, spread and skew.",
        _EITHER,
        _level,
        example="scores.csv\nnovels/ --measure sentence-length --by folder",
    ),
    _stats("z", "Give each value's z-score and percentile.", _EITHER, example="scores.csv"),
    _stats(
        "fit",
        "Fit a normal and a lognormal distribution.",
        _EITHER,
        example="times.csv --plot fit.svg",
    ),
    _stats(
        "normal",
        "Give the probabilities of a normal distribution.",
        click.argument("value", type=float, required=False),
        o.real("--mean", 0, "Its mean."),
        o.real("--sd", 1, "Its standard deviation."),
        o.real("--percentile", None, "Find the value at this one."),
        o.real("--up-to", None, "Give the share between VALUE and this."),
        example="144 --mean 93 --sd 82",
    ),
    _stats(
        "binomial",
        "Give binomial probabilities and the exact test.",
        click.argument("successes", type=int),
        click.argument("trials", type=int),
        o.real("--p", 0.5, "The chance of a success."),
        _alternative,
        _level,
        example="76 100 --p 0.5",
    ),
    _stats(
        "t",
        "Test one mean, or the difference of two.",
        _EITHER,
        _mu,
        _paired,
        o.flag("--pooled", "Take the variances to be equal."),
        *(
            o.several(f"--{name}", "A[,B]", "In place of the data.", float)
            for name in ("mean", "sd", "n")
        ),
        _alternative,
        _level,
        example=(
            "groups.csv\nspeeches.lsx --query freedom --by party\n--mean "
            "3.5 --sd 1.6 --n 100 --mu 2.5"
        ),
    ),
    _stats(
        "anova",
        "Test the means of several groups.",
        _EITHER,
        o.flag("--pooled", "Take the variances to be equal."),
        _level,
        example="groups.csv",
    ),
    _stats(
        "mann-whitney",
        "Compare groups by their ranks.",
        _EITHER,
        _paired,
        _alternative,
        _level,
        example="groups.csv",
    ),
    _stats(
        "permutation",
        "Test a difference by shuffling.",
        _EITHER,
        o.option("--statistic", metavar="NAME", default="mean", help="mean or median."),
        _paired,
        _mu,
        _alternative,
        _resampling(9999),
        example="groups.csv",
    ),
    _stats(
        "bootstrap",
        "Give an interval by redrawing the values.",
        _EITHER,
        o.option("--statistic", metavar="NAME", default="mean", help="mean, median or sd."),
        _paired,
        _resampling(9999),
        example="scores.csv --statistic median",
    ),
    _stats(
        "chi-square",
        "Test a table of counts, with row labels first.",
        _EITHER,
        o.flag("--yates", "With Yates's correction."),
        _counts,
        example="counts.csv --explain",
    ),
    _stats(
        "g", "Test a table of counts by log-likelihood.", _EITHER, _counts, example="counts.csv"
    ),
    _stats("fisher", "Test a table of counts exactly.", _EITHER, _level, example="counts.csv"),
    _stats(
        "correlate",
        "Correlate two columns.",
        _EITHER,
        o.option("--method", metavar="NAME", default="pearson", help="pearson or spearman."),
        _alternative,
        _level,
        example="pairs.csv --method spearman",
    ),
    _stats(
        "regress",
        "Fit the last column by a line through the others.",
        _EITHER,
        _level,
        example="pairs.csv\nspeeches.lsx --measure sentence-length --column year",
    ),
    _stats(
        "likelihood-ratio",
        "Weigh two hypotheses against each other.",
        _TABLE,
        o.number("--successes", None, "In place of a table.", minimum=0),
        o.number("--trials", None, "Likewise."),
        o.several("--p", "A,B", "The chance of a success under each.", float),
        o.real("--prior", 0.5, "Of the first."),
        example="--successes 8 --trials 10 --p 0.8,0.5",
    ),
    _stats(
        "power",
        "Give the sample size that an effect needs, or the power of one.",
        click.argument("effect", type=float),
        o.option(
            "--test",
            metavar="NAME",
            default="t",
            help="t or paired (EFFECT is d), proportions (h), correlation (r), chi-square (w).",
        ),
        o.number("--n", None, "Give the power of this."),
        o.real("--power", None, "By default 0.8."),
        o.real("--alpha", 0.05, "The significance level."),
        o.number("--df", 1, "For chi-square."),
        example="0.5 --power 0.9",
    ),
    _stats(
        "adjust",
        "Correct p-values for the number of tests.",
        _TABLE,
        o.option(
            "--method",
            metavar="NAME",
            default="holm",
            help="holm, bonferroni, benjamini-hochberg or benjamini-yekutieli.",
        ),
        o.real("--alpha", 0.05, "The significance level."),
        example="results.csv",
    ),
    _stats(
        "agreement",
        "Measure how far raters agree.",
        _TABLE,
        o.option(
            "--scale",
            metavar="NAME",
            default="nominal",
            help="nominal, ordinal, interval or ratio.",
        ),
        o.several("--order", "A,B,...", "The labels from low to high."),
        _resampling(999),
        example="ratings.csv --scale ordinal",
    ),
    _stats(
        "distribution",
        "Give joint, marginal and conditional probabilities.",
        _TABLE,
        example="counts.csv",
    ),
    _stats(
        "information",
        "Give a table's entropies, divergences and expectations.",
        _TABLE,
        example="counts.csv",
    ),
    _stats(
        "bayes", "Apply Bayes's rule to priors and likelihoods.", _TABLE, example="hypotheses.csv"
    ),
    _stats("huffman", "Give a Huffman code for some counts.", _TABLE, example="counts.csv"),
]


@command(
    o.source,
    o.option("--reference", metavar="SOURCE", help="The corpus to set it against."),
    o.option(
        "--target",
        metavar="FIELD=VALUE",
        multiple=True,
        help="Or set these documents against the rest.",
    ),
    o.flag("--summary", "Give only the whole divergence, beside that by chance."),
    o.seed,
    o.terms,
    o.reading,
    o.table,
    o.plot,
    example="stats divergence emma.txt --reference persuasion.txt --plot words.svg",
)
def divergence(
    corpus: "ls.Corpus",
    out: Output,
    reference: str | None,
    read_options: dict[str, Any],
    **options: Any,
) -> None:
    """Give the words that make two corpora diverge."""
    table = ls.stats.divergence(corpus, o.read_second(reference, read_options), **options)
    out.draw(lambda plots: plots.divergence(table))
    out.show(table)


@command(
    o.source,
    o.option("--test", metavar="SOURCE", help="By default a tenth is held out."),
    o.option("--unit", metavar="NAME", default="characters", help="characters or words."),
    o.number("--order", 6, "The highest."),
    o.layer,
    o.flag("--fold-case", "Lower-case all text."),
    o.seed,
    o.reading,
    o.table,
    o.plot,
    example="stats entropy novels/ --plot entropy.svg",
)
def entropy(
    corpus: "ls.Corpus", out: Output, test: str | None, read_options: dict[str, Any], **options: Any
) -> None:
    """Estimate a text's entropy rate, order by order."""
    table = ls.stats.entropy(corpus, test=o.read_second(test, read_options), **options)
    unit = options["unit"][:-1] if options["layer"] == "word" else "token"
    out.draw(lambda plots: plots.entropy(table, unit=unit))
    out.show(table)


stats = o.group(
    "stats",
    "Tests, distributions and information, from a table or a corpus.",
    [*_TESTS, divergence, entropy],
    "stats t groups.csv --explain",
)
