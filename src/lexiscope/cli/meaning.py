"""Commands on what is alike: documents, words, and the uses of one word."""

from collections.abc import Sequence
from os.path import isfile
from typing import TYPE_CHECKING, Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import log

if TYPE_CHECKING:
    import polars as pl

_sources_and_word = click.argument("source", nargs=-1, required=True, metavar="SOURCE... [WORD]")
_weighting = o.option(
    "--weighting",
    type=o.Registered("lexiscope.meaning.document_vectors:WEIGHTINGS"),
    default="tf-idf",
    help="Of documents' terms: {names}.",
)
_contexts = o.together(
    o.number("--window", None, "A word's contexts are within N tokens of it; by default 8."),
    o.flag("--relations", "Or they are its lemma's grammatical partners."),
    o.number("--min-count", 5, "Rarer words get no vector."),
)
_terms = o.together(
    o.stopwords,
    o.option("--stem", metavar="LANGUAGE", help="Take Snowball stems for words."),
    o.layer,
    o.case_sensitive,
    o.seed,
)


def _sources_then_word(arguments: Sequence[str], or_else: str) -> tuple[Sequence[str], str]:
    if len(arguments) < 2:
        raise click.UsageError(f"Give a WORD after SOURCE, or {or_else}.")
    return arguments[:-1], arguments[-1]


@command(
    _sources_and_word,
    o.option("--document", metavar="NAME", help="Find the documents that are like this one."),
    o.option("--text", metavar="TEXT", help="Find the documents that are like these words."),
    o.option("--versus", metavar="OTHER", help="List all that this word or document shares."),
    o.option("--pairs", metavar="FILE", help="Give the cosine of the two words in each row."),
    o.option("--ratings", metavar="FILE", help="Correlate those with the rating in each row."),
    o.number("--shared", 5, "Shared contexts or terms to name in a row.", minimum=0),
    o.number("--dimensions", None, "Compare in N dimensions of the SVD, as LSA does."),
    _contexts,
    _weighting,
    _terms,
    o.analysis,
    example="similar novels/ door\nsimilar novels/ door --versus gate --relations\n"
    "similar speeches/ --document 1941 --dimensions 50",
)
def similar(
    source: Sequence[str], read_options: dict[str, Any], out: Output, **options: Any
) -> None:
    """Find the words used like a word, or the documents like a document.

    The similarity is a cosine, and shared names the contexts or terms that add most to it. See also
    vectors, which writes the words' vectors to a file.
    """
    sources, word = source, None
    if all(options[name] is None for name in ("document", "text", "pairs", "ratings")):
        sources, word = _sources_then_word(source, "--document NAME")
    if out.plot and (options["by"] or options["pairs"] or options["ratings"]):
        raise click.UsageError("--plot goes with none of --by, --pairs and --ratings.")
    table = ls.similar(ls.read(sources, **read_options), word, top=out.rows, **options)
    subject = word or options["document"] or "the text"
    title = f"{subject} and {options['versus']}" if options["versus"] else f"Most like {subject}"
    out.draw(lambda plots: plots.similar(table, title=title))
    out.show(table, whole=True)


@command(
    o.source,
    o.target("word2vec's format: .txt or .vec as text, .bin in binary.", required=True),
    o.number("--dimensions", 300, "Numbers in a vector."),
    _contexts,
    _terms,
    o.reading,
    example="vectors novels/ -o novels.vec",
)
def vectors(source: list[str], read_options: dict[str, Any], output: str, **options: Any) -> None:
    """Write a vector for each word, in word2vec's format."""
    from lexiscope.meaning.word_vectors import check_vectors_path

    check_vectors_path(output)
    found = ls.meaning.vectors(ls.read(source, **read_options), **options)
    found.save(output)
    log.info("Wrote %s: %s words in %s dimensions.", output, *(f"{n:,}" for n in found.array.shape))


@command(
    o.source,
    o.flag("--words", "Cluster words by their contexts, not documents by their words."),
    o.number("--clusters", None, "How many; by default it is chosen for you.", minimum=2),
    o.option(
        "--method",
        type=o.Registered("lexiscope.meaning.clustering:METHODS"),
        help="One of {names}. By default ward for up to 3,000 documents, else k-means.",
    ),
    o.flag("--summary", "A row for each cluster."),
    o.number("--only", None, "The members of cluster N alone."),
    o.flag("--tree", "Give the hierarchy, which --plot draws as a dendrogram."),
    o.option("--label", metavar="FIELD", help="Give the agreement with these known groups."),
    o.option(
        "--projection",
        type=click.Choice(["pca", "t-sne"], case_sensitive=False),
        default="pca",
        help="How the map is made.",
    ),
    o.number("--dimensions", None, "Of the SVD; by default 30, and 50 for words.", minimum=2),
    _weighting,
    o.number("--min-documents", 2, "Terms that fewer documents have do not shape the clusters."),
    o.option("--terms", metavar="A,B,...|FILE", help="Cluster these words."),
    o.number("--commonest", None, "Or N content words; by default 500, and 0 is all.", minimum=0),
    _contexts,
    _terms,
    o.reading,
    o.table,
    o.plot,
    example="cluster speeches/ --summary --plot map.svg\n"
    "cluster speeches/ --clusters 5 -o clusters.csv\n"
    "keywords speeches/ --metadata clusters.csv --by cluster\n"
    "cluster novels/ --words --summary",
)
def cluster(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Group the documents or the words, and map them.

    The table of documents serves as --metadata, so that --where and --by can take the field
    cluster. --plot draws the map, in the colours of --label if that is given. The method exchange
    gives the word classes that lm train --classes uses.
    """
    if out.plot and options["method"] == "exchange":
        raise click.UsageError("Word classes have no map; leave out --plot.")
    table = ls.cluster(corpus, **options)
    out.draw(lambda plots: _draw_clusters(plots, corpus, table, options))
    if out.for_reading and "silhouette" in table and not options["summary"]:
        log.info("--summary gives a row for each cluster.")
        table = table.drop("x", "y")
    out.show(table)


def _draw_clusters(
    plots: Any, corpus: "ls.Corpus", table: "pl.DataFrame", options: dict[str, Any]
) -> Any:
    """A summary and an agreement have no places, so the map takes the table of members."""
    from lexiscope.meaning.clustering import known_groups

    members: dict[str, Any] = {**options, "summary": False, "label": None}
    colour = None
    if options["label"] and not options["tree"]:
        known = known_groups(corpus, options["label"])
        members["clusters"] = options["clusters"] or known.drop_nulls().n_unique()
        colour = known.name + "_field" * (known.name in ("x", "y"))
        table = ls.cluster(corpus, **members).with_columns(known.alias(colour))
    elif options["summary"]:
        members["clusters"] = table.height
        table = ls.cluster(corpus, **members)
    return plots.cluster(table, colour=colour, projection=options["projection"])


@command(
    _sources_and_word,
    o.number("--clusters", None, "Find N senses; by default 2 to 6.", minimum=2),
    o.option(
        "--seeds",
        metavar="SENSE=WORD,...",
        multiple=True,
        help="Grow a sense from these collocates. Give it once for each sense.",
    ),
    o.option("--examples", metavar="FILE", help="Learn the senses from these labelled lines."),
    o.option("--model", metavar="DIR", help="Use a model that --save stored."),
    o.option("--save", metavar="DIR", help="Store the model of the labelled lines."),
    o.option(
        "--method",
        type=o.Registered("lexiscope.meaning.senses.model:METHODS"),
        help="One of {names}. By default svm, and naive-bayes with seeds.",
    ),
    o.option("--label", metavar="FIELD", default="sense", help="The column of known senses."),
    o.number("--folds", None, "Give the accuracy over N folds of labelled lines.", minimum=2),
    o.flag("--score", "Give the agreement with the known senses."),
    o.flag("--summary", "A row for each sense."),
    o.option("--only", metavar="SENSE", help="The lines of this sense alone."),
    o.flag("--rules", "List the model's cues, the weightiest first."),
    o.number("--context", 8, "Tokens to show on each side.", minimum=0),
    o.number("--sample", None, "Take N lines, drawn at random."),
    o.flag("--cql", "WORD is a query in CQL."),
    o.seed,
    o.several("--by", "FIELD", "Count the senses for each value of these fields."),
    o.reading,
    o.table,
    o.plot,
    example="senses novels/ bank --summary\n"
    "senses novels/ bank --seeds money=note,pounds --seeds river=water,boat\n"
    "senses novels/ bank --examples labelled.xlsx\n"
    "senses labelled.xlsx --folds 5 --save bank.senses",
)
def senses(
    source: list[str],
    read_options: dict[str, Any],
    out: Output,
    save: str | None,
    rules: bool,
    **options: Any,
) -> None:
    """Sort a word's concordance lines into senses.

    Senses are found by clustering, or grown from --seeds, or learned from labelled lines. Those are
    Senseval's XML, or a table with the columns left, match, right and sense, such as one from kwic
    with a column added. Give them as --examples, or as SOURCE to test on them and to fill in the
    missing senses. WORD is any query, such as "bank|banks"; lines and models know theirs.
    """
    from lexiscope.meaning.senses.model import SENSE_MODEL
    from lexiscope.runtime.store import check_target

    if save is not None:
        check_target(save, SENSE_MODEL)
    if (save or rules) and (options["seeds"] or options["clusters"]):
        raise click.UsageError("--save and --rules need labelled lines, not seeds or clusters.")
    if out.plot and (rules or options["folds"] or options["score"]):
        raise click.UsageError("--plot goes with none of --rules, --folds and --score.")
    corpus, word = _lines_and_word(source, read_options)
    if save or rules:
        if options["model"] is not None:
            model = ls.meaning.load_senses(options["model"])
        else:
            training = {name: options[name] for name in ("label", "cql", "seed")}
            training["method"] = options["method"] or "svm"
            model = ls.meaning.train_senses(options["examples"] or corpus, word, **training)
        if save:
            model.save(save)
            log.info("Wrote %s.", save)
        if rules:
            out.show(model.rules(0))
            return
        if options["examples"]:
            options |= {"model": model, "examples": None, "method": None}
    table = ls.senses(corpus, word, **options)
    out.draw(lambda plots: plots.senses(table, title=f"Senses of {word or 'the word'}"))
    if out.for_reading and "match" in table:
        table = _some_of_each(table, out.rows).drop("document", "position")
    out.show(table)


def _lines_and_word(
    arguments: Sequence[str], read_options: dict[str, Any]
) -> tuple["ls.Corpus", str | None]:
    """The last of several arguments is the word, unless it is a file of labelled lines too."""
    from lexiscope.meaning.senses.examples import examples_in

    has_word = len(arguments) > 1 and not ("." in arguments[-1] and isfile(arguments[-1]))
    sources, word = (arguments[:-1], arguments[-1]) if has_word else (arguments, None)
    if (lines := examples_in(sources, encoding=read_options["encoding"])) is None:
        return ls.read(sources, **read_options), word
    for name, value in read_options.items():
        if value and name not in ("encoding", "where", "on_error"):
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to labelled lines.")
    return lines.where(*read_options["where"]) if read_options["where"] else lines, word


def _some_of_each(lines: "pl.DataFrame", rows: int) -> "pl.DataFrame":
    """A screenful that has the first lines of every sense, and not those of the first alone."""
    import polars as pl

    if not 0 < rows < lines.height:
        return lines
    place = pl.int_range(pl.len()).over("sense")
    log.info("The surest of each sense's lines, of %s; --top 0 gives all.", f"{lines.height:,}")
    return (
        lines.with_columns(place=place)
        .filter(pl.col("place").rank("ordinal") <= rows)
        .drop("place")
    )


COMMANDS = [cluster, similar, vectors, senses]
