"""Commands for grammars, trees and word sketches."""

from functools import partial
from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import log

_grammar = click.argument("grammar")
_sentence = o.number("--sentence", 1, "Which one, from 1.")


@command(
    o.source,
    click.argument("lemma"),
    o.option("--versus", metavar="LEMMA", help="Set this word beside it."),
    o.option(
        "--pos", metavar="TAG", help="Its class, such as VERB; by default its commonest open one."
    ),
    o.number("--per-relation", 6, "Rows of each relation; 0 is all.", minimum=0),
    o.number("--min-count", 2, "Leave out rarer pairs."),
    o.option("--lines", metavar="RELATION=TERM", help="Give the concordance behind this row."),
    o.analysis,
    example="sketch novels/ door --plot door.svg\nsketch speeches/ strong --versus powerful\n"
    "sketch novels/ door --lines 'object of=open'",
)
def sketch(corpus: "ls.Corpus", lemma: str, out: Output, lines: str | None, **options: Any) -> None:
    """Give a word's typical objects, subjects, modifiers and prepositions."""
    if lines is not None:
        relation, is_pair, term = lines.partition("=")
        if not is_pair or options["versus"] or options["by"] or out.plot:
            raise ls.ParameterError(
                "--lines takes RELATION=TERM, and none of --versus, --by and --plot"
            )
        out.show(ls.sketch_lines(corpus, lemma, relation.strip(), term.strip(), pos=options["pos"]))
        return
    table = ls.sketch(corpus, lemma, **options)
    title = f"{lemma} (blue) and {options['versus']} (orange)" if options["versus"] else lemma
    out.draw(lambda plots: plots.sketch(table, title=title))
    out.show(table, whole=out.top is None)


@command(
    o.source,
    o.option("--verb", metavar="LEMMA", help="Only this verb's."),
    o.reading,
    o.table,
    example="triples novels/ --verb marry -o triples.csv",
)
def triples(corpus: "ls.Corpus", out: Output, verb: str | None) -> None:
    """List subjects, verbs and objects."""
    out.show(ls.triples(corpus, verb=verb))


def _show(drawing: "ls.parsing.Tree | ls.parsing.Graph", out: Output) -> None:
    if out.plot is None:
        out.show_lines(drawing.draw().split("\n"))
    out.draw(lambda _: drawing)


@command(
    o.source,
    _sentence,
    o.reading,
    o.plot,
    example="draw treebank.conllu --sentence 7 --plot tree.svg",
)
def draw(corpus: "ls.Corpus", out: Output, sentence: int) -> None:
    """Draw a sentence's tree or dependencies."""
    _show(ls.parsing.draw(corpus, sentence=sentence), out)


@command(o.source, _sentence, o.reading, o.table, example="trace story.txt --sentence 2")
def trace(corpus: "ls.Corpus", out: Output, sentence: int) -> None:
    """Show a shift-reduce parse step by step."""
    out.show(ls.parsing.trace(corpus, sentence=sentence), whole=out.top is None)


@command(
    _grammar,
    o.source,
    o.option("--method", metavar="NAME", help="earley, the default; cky, top-down or bottom-up."),
    o.flag("--count", "Only count each sentence's parses."),
    o.number(
        "--best", None, "The most trees of a sentence: by default 10, or 1 for a learned grammar."
    ),
    o.flag("--draw", "Draw the trees in characters; --plot draws the first."),
    o.flag("--explain", "For one sentence, give the chart, or the steps of top-down or bottom-up."),
    o.reading,
    o.table,
    o.plot,
    example="parse toy.cfg sentences.txt --draw\nparse atis.cfg sentences.txt --count --method cky",
)
def parse(
    grammar: str,
    source: tuple[str, ...],
    read_options: dict[str, Any],
    out: Output,
    draw: bool,
    explain: bool,
    **options: Any,
) -> None:
    """Parse with a grammar in NLTK's notation, a sentence a line."""
    from lexiscope.parsing import parse_tables

    if options["count"] + draw + explain > 1:
        raise ls.ParameterError("choose one of --count, --draw and --explain")
    if draw and (out.to_file or out.format not in (None, "table")):
        raise ls.ParameterError("--draw gives no table for -o or --format; --plot draws in a file")
    rules, method = ls.parsing.grammar(grammar), options["method"]
    corpus = parse_tables.read_for(rules, source, **read_options)
    trees = partial(parse_tables.parsed_trees, rules, corpus, method, options["best"])
    if out.plot is not None:
        if (first := next(trees(), None)) is None:
            raise ls.InputError("no sentence has a parse, so there is nothing to draw")
        out.draw(lambda _: first[1])
    if explain:
        out.show(parse_tables.working(rules, corpus, method, out.top), whole=out.top is None)
    elif draw:
        for heading, tree in trees():
            out.show_lines([heading, *tree.draw().split("\n"), ""])
    else:
        out.show(ls.parsing.parse(rules, corpus, **options))


@command(
    _grammar,
    o.flag("--back", "Write the new symbols of a normal form out again."),
    o.target("By default standard output.", default="-"),
    example="grammar normal-form toy.pcfg -o normal.pcfg",
)
def normal_form(grammar: str, back: bool, output: str) -> None:
    """Convert to Chomsky normal form, keeping the probabilities."""
    rules = ls.parsing.grammar(grammar)
    (rules.from_normal_form() if back else rules.normal_form()).save(output)


@command(
    _grammar,
    o.number("--sentences", 10, "How many."),
    o.number("--max-words", 30, "The longest that one may be."),
    o.seed,
    example="grammar generate toy.pcfg --sentences 5 --seed 1",
)
def generate(grammar: str, **options: Any) -> None:
    """Write random sentences of a grammar."""
    Output().show_lines(ls.parsing.grammar(grammar).generate(**options))


@command(
    o.source,
    o.target("The text file to write it to.", required=True),
    o.number("--parents", 1, "How many ancestors a phrase's symbol records.", minimum=0),
    o.number("--siblings", 1, "How many earlier children a long rule remembers.", minimum=0),
    o.reading,
    example="train grammar treebank.mrg -o english.pcfg",
)
def grammar(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Learn a probabilistic grammar from bracketed trees."""
    learned = ls.parsing.train_grammar(corpus, **options)
    learned.save(output)
    log.info("Wrote %s, with %s rules.", output, f"{len(learned.rules):,}")


@command(
    click.argument("training"),
    click.argument("cases"),
    o.option("--method", metavar="NAME", default="backed-off", help="backed-off or association."),
    o.flag("--score", "Give only the accuracy."),
    o.table,
    example="attach training.txt new.txt",
)
def attach(out: Output, **options: Any) -> None:
    """Attach prepositional phrases to the verb or the noun.

    Both files have a case a row: verb, noun, preposition, noun, and V or N where it is known.
    """
    out.show(ls.parsing.attach(**options))


_grammars = o.group(
    "grammar",
    "Convert a grammar, or generate from it.",
    [normal_form, generate],
    "grammar generate toy.cfg",
)
COMMANDS = [sketch, triples, draw, trace, parse, _grammars, attach]
