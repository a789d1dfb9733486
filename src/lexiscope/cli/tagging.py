"""Commands for taggers, chunks and entities."""

from typing import Any

import click

import lexiscope as ls
from lexiscope.cli import options as o
from lexiscope.cli.options import command
from lexiscope.cli.output import Output
from lexiscope.runtime.notes import log

new_model = o.target("The folder to store it in.", "MODEL", required=True)


def check_target(output: str) -> None:
    from lexiscope.runtime.store import check_target
    from lexiscope.tagging.tagger import KIND

    check_target(output, KIND)


def _save(model: "ls.tagging.Tagger", output: str) -> None:
    model.save(output)
    log.info("Wrote %s, with %d %s tags.", output, model.tags.len(), model.settings["layer"])


@command(
    o.source,
    new_model,
    o.option(
        "--method",
        metavar="NAME,...",
        default="perceptron",
        help="perceptron, maxent, hmm, baum-welch, brill, or a back-off chain of trigram, bigram, "
        "lookup, affix, regex and default.",
    ),
    o.option("--layer", metavar="NAME", help="The tags to learn; by default upos, or else xpos."),
    o.option("--rules", metavar="REGEX=TAG", multiple=True, help="For regex; repeat it for more."),
    o.option("--dictionary", metavar="SOURCE", help="For baum-welch: words with their tags."),
    o.number("--max-rules", 500, "For brill."),
    o.number("--epochs", 8, "Passes over the corpus, for perceptron, maxent and baum-welch."),
    o.seed,
    o.reading,
    example="train tagger treebank.conllu -o upos.tagger\n"
    "train tagger brown/ --method bigram,lookup,regex --rules '.*ing=vbg' -o bigram.tagger",
)
def tagger(corpus: "ls.Corpus", output: str, rules: tuple[str, ...], **options: Any) -> None:
    """Train a part-of-speech tagger."""
    check_target(output)
    tag_of: dict[str, str] = {}
    for rule in rules:
        pattern, _, tag = map(str.strip, rule.rpartition("="))
        if not pattern or not tag:
            raise ls.ParameterError(f"a rule is REGEX=TAG, as in '.*ing=VBG'; got {rule!r}")
        tag_of.setdefault(pattern, tag)
    if options["dictionary"] is not None:
        options["dictionary"] = ls.read(options["dictionary"])
    _save(ls.tagging.train(corpus, rules=tag_of, **options), output)


def _of_spans(layer: str) -> o.Decorator:
    return o.together(
        o.source,
        new_model,
        o.option("--layer", metavar="NAME", default=layer, help="The IOB tags to learn."),
        o.number("--epochs", 12, "Passes over the corpus."),
        o.seed,
        o.reading,
    )


@command(_of_spans("chunk"), example="train chunker train.iob -o my.chunker")
def chunker(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Train a chunker."""
    check_target(output)
    _save(ls.tagging.train_chunker(corpus, **options), output)


@command(_of_spans("entity"), example="train entities train.iob -o my.entities")
def entities(corpus: "ls.Corpus", output: str, **options: Any) -> None:
    """Train a finder of named entities."""
    check_target(output)
    _save(ls.tagging.train_entities(corpus, **options), output)


@command(
    o.source,
    o.option("--layer", metavar="NAME", help="By default entity, or else chunk."),
    o.number("--context", 8, "Tokens on each side.", minimum=0),
    o.reading,
    o.table,
    example="spans news.iob -o entities.csv",
)
def spans(corpus: "ls.Corpus", out: Output, **options: Any) -> None:
    """List the entities or chunks of a corpus, or those that rules find in English."""
    out.show(ls.tagging.spans(corpus, **options))


@command(click.argument("model"), o.table, example="tagger rules brill.tagger --top 10")
def rules(model: str, out: Output) -> None:
    """List a Brill tagger's rules."""
    out.show(ls.tagging.rules(ls.tagging.load(model)))


@command(
    click.argument("model"),
    o.source,
    o.reading,
    o.table,
    example="tagger probabilities hmm.tagger a.txt",
)
def probabilities(model: str, corpus: "ls.Corpus", out: Output) -> None:
    """Give an HMM's probability of each tag of each token."""
    out.show(ls.tagging.probabilities(ls.tagging.load(model), corpus))


@command(
    click.argument("model"),
    o.target("The text form; .isyms and .osyms go beside it.", required=True),
    o.option("--corpus", "text", metavar="SOURCE", help="Accept this text's words too."),
    example="tagger transducer hmm.tagger -o hmm.fst.txt",
)
def transducer(model: str, output: str, text: str | None) -> None:
    """Write an HMM as a weighted transducer for OpenFst."""
    corpus = None if text is None else ls.read(text)
    ls.tagging.transducer(ls.tagging.load(model), output, corpus=corpus)
    log.info("Wrote %s.", output)


@command(
    o.source,
    o.option("--grammar", metavar="RULES|FILE", required=True, help="Tag patterns, a rule a line."),
    o.option("--layer", metavar="NAME", help="The tags to go by; by default those the rules fit."),
    o.target("As for convert: .iob has the outermost chunks, and .mrg all.", required=True),
    o.reading,
    example="chunk tagged.conllu --grammar 'NP: {<DT>?<JJ>*<NN.*>+}' -o chunks.iob",
)
def chunk(corpus: "ls.Corpus", grammar: str, layer: str | None, output: str) -> None:
    """Chunk a corpus by rules over its tags."""
    from lexiscope.formats.word_lists import text_of

    rules = grammar if "<" in grammar else text_of(grammar)
    ls.convert(ls.tagging.chunk(corpus, rules, layer=layer), output)
    log.info("Wrote %s.", output)


@command(
    o.source,
    click.argument("pattern"),
    o.option("--model", metavar="MODEL", help="Find the entities with this first."),
    o.option("--subject", metavar="LABEL", help="The kind of the first entity."),
    o.option("--object", metavar="LABEL", help="The kind of the second."),
    o.number("--window", 10, "The most tokens between them.", minimum=0),
    o.option("--layer", metavar="NAME", default="entity", help="The layer of entities."),
    o.reading,
    o.table,
    example=r"relations news/ '\bin\b' --model my.entities --subject ORG --object LOC",
)
def relations(corpus: "ls.Corpus", out: Output, model: str | None, **options: Any) -> None:
    """Find pairs of entities by a regular expression for the words between them."""
    out.show(ls.tagging.relations(ls.annotate(corpus, model) if model else corpus, **options))


inspection = o.group(
    "tagger",
    "Look inside a tagger.",
    [rules, probabilities, transducer],
    "tagger rules brill.tagger",
)
TRAINING = [tagger, chunker, entities]
COMMANDS = [chunk, spans, relations, inspection]
