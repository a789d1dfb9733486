"""Commands on authorship, classes of documents and topics."""

from functools import partial
from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output

_unknown = o.option(
    "--unknown", metavar="VALUE", help="The label of the documents in question, if they have one."
)
_stem = o.option("--stem", metavar="LANGUAGE", help="Count Snowball stems.")
_results = o.together(o.reading, o.table, o.plot)


def _choice(name: str, choices: str, default: str | None, help: str) -> o.Decorator:
    kind = click.Choice(choices.split(), case_sensitive=False)
    return o.option(name, type=kind, default=default, help=help)


def _models(what: str) -> o.Decorator:
    return o.together(
        o.option("--save", metavar="MODEL", help=f"Store the {what} as this folder."),
        o.option("--model", metavar="MODEL", help=f"Use a stored {what}, and train none."),
    )


@command(
    o.source,
    o.option("--label", metavar="FIELD", required=True, help="The field that names the authors."),
    _unknown,
    _choice("--show", "documents accuracy distances words rolling tree", "documents", "The table."),
    o.option("--group", metavar="FIELD", help="Leave out documents with one value of it together."),
    o.option("--document", metavar="NAME", help="The one for --show words and --show rolling."),
    _choice("--method", "adjusted cosine burrows cross-entropy", "adjusted", "The distance."),
    o.flag("--closed", "The author is surely one of the known: never answer none."),
    o.number("--words", 3000, "The most frequent words to use, at most.", minimum=2),
    o.real("--culling", None, "The share of the documents that must have a word; by default 0.3."),
    o.number("--window", None, "Words in each stretch, for --show rolling.", minimum=10),
    o.number("--n", 1, "Words in each term."),
    o.flag("--keep-pronouns", "Count English personal pronouns too."),
    o.stopwords,
    o.terms,
    _results,
    example="attribute papers/ --metadata authors.csv --label author --unknown disputed\n"
    "attribute novels/ --name-pattern '{author}_{title}' --label author --plot tree.svg",
)
def attribute(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Tell who wrote a text, by its frequent words.

    Documents with no label, or the --unknown one, go to the nearest author or to none. If there
    are no such documents, each is left out in turn. --plot draws the words, the rolling distances,
    or else a dendrogram.
    """
    table = ls.attribute(corpus, **options)
    is_drawn = options["show"] in ("words", "rolling", "tree")
    tree = partial(ls.attribute, corpus, **{**options, "show": "tree"})
    out.draw(lambda plots: plots.attribute(table if is_drawn else tree()))
    out.show(table)


@command(
    o.source,
    o.option("--label", metavar="FIELD", help="The field of the classes."),
    _unknown,
    _choice(
        "--show",
        "metrics predictions confusion features",
        None,
        "The table; by default metrics, or predictions with --unknown or without --label.",
    ),
    o.number("--folds", 5, "Of the cross-validation.", minimum=2),
    o.option("--group", metavar="FIELD", help="Keep documents with one value of it in one fold."),
    _models("classifier"),
    _choice(
        "--method",
        "svm maximum-entropy naive-bayes",
        None,
        "By default svm, and naive-bayes for characters.",
    ),
    o.flag("--characters", "Look at runs of characters, as for telling languages apart."),
    o.number("--n", None, "The longest n-gram; by default 2 words or 4 characters."),
    o.number("--min-documents", None, "Leave out features that fewer have; by default 2 or 1."),
    o.real("--regularization", None, "More trusts rare features less."),
    o.flag("--balanced", "Give each class the same say, however few its documents."),
    o.stopwords,
    _stem,
    o.terms,
    o.seed,
    _results,
    example="classify reviews/ --label folder --folds 5 --save reviews.classifier\n"
    "classify new/ --model reviews.classifier -o predictions.csv",
)
def classify(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """Sort documents into known classes, such as sentiments or languages.

    With --label it cross-validates; with --unknown or --model it predicts. --plot draws the
    telling features, the probabilities of predictions, or else the confusion matrix.
    """
    from lexiscope.documents.classification import metrics_of, usual_table

    show = options.pop("show") or usual_table(options["label"], options["unknown"])
    is_features, of_cells = show == "features", show == "metrics" and out.plot is not None
    top = out.top if is_features else None
    table = ls.classify(corpus, show="confusion" if of_cells else show, top=top, **options)
    out.draw(lambda plots: plots.classify(table))
    out.show(metrics_of(table) if of_cells else table, whole=is_features)


@command(
    o.source,
    o.number("--topics", None, "How many; by default 20, or fewer in a small corpus.", minimum=2),
    _choice("--show", "topics words documents passages", "topics", "The table."),
    o.several("--by", "FIELD", "Give the topics' shares for each value of these fields."),
    o.number("--topic", None, "Give only this one."),
    o.number("--words", 10, "Words to give for each topic."),
    o.number("--passages", 3, "Typical passages to give for each topic."),
    o.real("--relevance", 0.6, "1 ranks words by probability; less favours a topic's own words."),
    o.option("--reference", metavar="SOURCE", help="Measure coherence in these texts."),
    _models("topic model"),
    o.number("--sweeps", 500, "Passes of the sampler through the corpus."),
    o.number("--passage-words", 200, "The length of a passage; 0 is whole documents.", minimum=0),
    o.number("--min-count", None, "Leave out rarer words; by default 5, less in a small corpus."),
    o.option("--stopwords", metavar="LANGUAGE|FILE", help="More words to leave out."),
    o.flag("--keep-function-words", "And numbers and single letters."),
    o.real("--alpha", None, "Each topic's prior in a passage; by default 5 / topics, up to 0.25."),
    o.real("--beta", 0.01, "The prior of each word in a topic."),
    o.flag("--fixed-priors", "Do not fit the two to the corpus."),
    _stem,
    o.layer,
    o.case_sensitive,
    o.seed,
    _results,
    example="topics speeches/ --topics 30 --save speeches.topics\n"
    "topics speeches/ --metadata years.csv --by year/10 --plot topics.svg",
)
def topics(corpus: "ls.Corpus", out: Output, read_options: dict[str, Any], **options: Any) -> None:
    """Find the topics of a corpus, by latent Dirichlet allocation.

    Long documents are cut into passages, and function words are left out.
    """
    options["reference"] = o.read_second(options["reference"], read_options)
    if out.plot and options["show"] == "passages":
        raise ls.ParameterError("passages have no plot; draw the topics, words or documents")
    table = ls.topics(corpus, **options)
    out.draw(lambda plots: plots.topics(table))
    if options["show"] == "passages" and out.for_reading:
        from textwrap import wrap

        for row in table.head(out.top or table.height).iter_rows(named=True):
            heading = "Topic {topic}: {share:.0%} of this, in {document}".format(**row)
            out.show_lines([heading, *(f"  {line}" for line in wrap(row["text"], 94)), ""])
    else:
        out.show(table)


COMMANDS = [attribute, classify, topics]
