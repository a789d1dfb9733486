"""Commands on word lists and the laws of vocabulary."""

from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import log

_n = o.number("--n", 1, "Words in each term.")
_terms = o.option("--terms", metavar="A,B,...|FILE", help="Only these words or phrases.")
_stem = o.option("--stem", metavar="LANGUAGE", help="Count Snowball stems.")
_fit = o.flag("--fit", "Give the fitted parameters and the goodness of fit.")


@command(
    o.source,
    _n,
    _terms,
    o.number("--min-count", 1, "Leave out rarer terms."),
    o.stopwords,
    _stem,
    o.number("--parts", None, "Measure dispersion over N equal parts, not documents.", minimum=2),
    o.terms,
    o.memory,
    o.scheduler,
    o.analysis,
    example="freq novels/ --stopwords english\nfreq novels/ --n 3 -o trigrams.csv\n"
    "freq brown/ --metadata genres.csv --by genre --terms can,could,may,might,must,will",
)
def freq(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """List words or n-grams by frequency, with their dispersion.

    dp is 0 for an even spread and juilland_d is 1. See also spectrum (frequency of frequencies),
    diversity, lengths, and dispersion (one word, document by document).
    """
    table = ls.frequencies(corpus, top=out.rows, **options)
    out.draw(lambda plots: plots.frequencies(table))
    if options["by"] and options["terms"] and out.for_reading:
        table = ls.crosstab(table)
    out.show(table, whole=True)


@command(o.source, _n, o.terms, o.analysis, example="spectrum novels/ --plot spectrum.svg")
def spectrum(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Count the words that occur once, twice and so on."""
    table = ls.spectrum(corpus, **options)
    out.draw(lambda plots: plots.spectrum(table))
    out.show(table)


@command(
    o.source,
    o.flag("--per-document", "A row for each document."),
    o.number("--window", 100, "Words in MATTR's moving window.", minimum=2),
    o.case_sensitive,
    o.by,
    o.reading,
    o.table,
    example="diversity novels/ --per-document",
)
def diversity(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Measure lexical diversity, in ways that allow for length."""
    out.show(ls.diversity(corpus, **options))


@command(
    o.source,
    o.option("--unit", type=click.Choice(["words", "sentences"]), default="words", help="Of what."),
    o.analysis,
    example="lengths novels/ --unit sentences --plot lengths.svg",
)
def lengths(corpus: "ls.Corpus", out: Output, unit: str, by: list[str]) -> None:
    """Count words by their characters, or sentences by their words."""
    table = ls.lengths(corpus, unit=unit, by=by)
    out.draw(lambda plots: plots.lengths(table, unit=unit))
    out.show(table)


@command(
    o.source,
    _fit,
    o.number("--min-count", 5, "Fit the words that occur this often."),
    o.terms,
    o.analysis,
    example="zipf novels/ --fit --plot zipf.svg",
)
def zipf(corpus: "ls.Corpus", out: Output, fit: bool, **options: Any) -> None:
    """Set rank against frequency, and fit Zipf's and Mandelbrot's laws.

    See also growth, for Heaps's law.
    """
    out.draw(lambda plots: plots.zipf(ls.zipf(corpus, **options)))
    out.show(ls.zipf(corpus, fit=fit, top=out.rows, **options), whole=True)


@command(
    o.source,
    _fit,
    o.number("--points", 100, "Steps in the curve.", minimum=2),
    o.layer,
    o.case_sensitive,
    o.analysis,
    example="growth novels/ --fit --plot growth.svg",
)
def growth(corpus: "ls.Corpus", out: Output, fit: bool, **options: Any) -> None:
    """Follow the growth of the vocabulary, and fit Heaps's law."""
    out.draw(lambda plots: plots.growth(ls.growth(corpus, **options)))
    out.show(ls.growth(corpus, fit=fit, **options))


@command(
    o.source,
    o.option("--given", default="word", metavar="LAYER", help="The layer of the condition."),
    o.flag("--previous", "The condition is the token before."),
    _terms,
    o.number("--min-count", 1, "Leave out rarer rows."),
    o.terms,
    o.by,
    o.reading,
    o.table,
    example=(
        "conditional brown/ --layer xpos --terms run,set\nconditional "
        "novels/ --previous --terms very"
    ),
)
def conditional(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Count the tags of each word, or the words after it."""
    out.show(ls.conditional(corpus, top=out.rows, **options), whole=True)


@command(
    o.source,
    o.option("--layer", default="xpos", metavar="NAME", help="The layer of tags."),
    o.case_sensitive,
    o.punctuation,
    o.by,
    o.reading,
    o.table,
    example="ambiguity brown/ --layer coarse",
)
def ambiguity(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Count the words that have one tag, two tags and so on."""
    out.show(ls.ambiguity(corpus, **options))


@command(
    o.source,
    o.target("An .npz file, which scipy.sparse.load_npz reads.", required=True),
    _n,
    o.number("--min-count", 1, "Leave out rarer terms."),
    o.number("--min-documents", 1, "Leave out terms that fewer documents have."),
    o.stopwords,
    _stem,
    o.terms,
    o.reading,
    example="matrix novels/ --min-documents 2 -o novels.npz",
)
def matrix(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Write the document-term matrix."""
    found = ls.matrix(corpus, **options)
    found.save(output)
    log.info("Wrote %s: %s documents by %s terms.", output, *(f"{n:,}" for n in found.counts.shape))


COMMANDS = [
    *(freq, spectrum, diversity, lengths, zipf, growth),
    *(conditional, ambiguity, matrix),
]
