"""Word sketches: a word's typical partners in each grammatical relation.

Kilgarriff, Rychlý, Smrž and Tugwell (2004), "The Sketch Engine".
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.layer import Layer
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.corpus.views import view
from lexiscope.errors import InputError, require_at_least, require_choice
from lexiscope.formulas.association import Contingency, log_dice
from lexiscope.lexis.concordance import lines_of
from lexiscope.parsing.dependency.arcs import NOUNS, arcs, lexemes
from lexiscope.parsing.dependency.clauses import clause_arcs
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Counts, Positions, containing, ranges
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.text.normalizing import normalized_word
from lexiscope.text.tagsets import UD_TAGS

_BASE, _DEPREL, _HEAD = pl.col("base"), pl.col("deprel"), pl.col("head_upos")
_IS_NOMINAL = ~pl.col("upos").is_in(["ADJ", "ADV", "VERB"])
_IS_ACTIVE = (_BASE == "nsubj") & (_DEPREL != "nsubj:pass")
_RELATIONS = [  # what the dependent is to its head, the reverse, and the arcs; {} is a preposition
    ("object", "object of", _IS_NOMINAL & ((_BASE == "obj") | (_DEPREL == "nsubj:pass"))),
    (
        "subject",
        "subject of",
        _IS_NOMINAL & (_IS_ACTIVE | (_DEPREL == "obl:agent")) & (_HEAD == "VERB"),
    ),
    ("modifier", "modifies", _BASE.is_in(["amod", "advmod"]) | (_DEPREL == "compound")),
    ("said of", "is", _IS_ACTIVE & (_HEAD == "ADJ")),
    ("particle", "particle of", _DEPREL == "compound:prt"),
    ("and/or", "and/or", (_BASE == "conj") & (pl.col("upos") == _HEAD)),
    (
        "~ {} …",
        "… {} ~",
        _BASE.is_in(["nmod", "obl"])
        & pl.col("preposition").is_not_null()
        & (_DEPREL != "obl:agent"),
    ),
]
_PREPOSITION = "preposition"
_OPEN_CLASSES = [*NOUNS, "VERB", "ADJ", "ADV"]
_MOST_PHRASES, _EXAMPLE_CONTEXT = 5, 4


class Word(NamedTuple):
    lemma: str
    tag: str
    positions: Positions


def _word(corpus: Corpus, layer: Layer, lemma: str, tag: str | None) -> Word:
    """With no tag, the word in its commonest class."""
    spelt, tags = normalized_word(lemma.strip(), case_sensitive=False), corpus.layer("upos")
    at = (
        np.flatnonzero(layer.ids == own)
        if (own := layer.vocabulary.index_of(spelt)) is not None
        else np.zeros(0, int)
    )
    if not at.size:
        term_of_type, terms = corpus.layers["word"].folding(case_sensitive=False)
        forms = corpus.layers["word"].find((terms == spelt).to_numpy()[term_of_type])
        hint = (
            f"; that is a form of {layer.vocabulary[int(np.bincount(layer.ids[forms]).argmax())]}"
            if forms.size
            else ""
        )
        log.warning("The corpus does not have the lemma %r%s.", lemma, hint)
        return Word(spelt, tag or "", at)
    own_tags = tags.vocabulary.gather(tags.ids[at])
    counts = (
        own_tags.alias("tag").value_counts().sort("count", "tag", descending=[True, False]).rows()
    )
    tag = tag or counts[0][0]
    others = [f"{name} ({n:,})" for name, n in counts if name != tag and n >= at.size / 20]
    at = at[(own_tags == tag).to_numpy()]
    log.info(
        "%s as %s: %s%s.",
        spelt,
        tag,
        counted(at.size, "hit"),
        f"; --pos gives {listed(others)}" * bool(others),
    )
    return Word(spelt, tag, at)


def relation_pairs(corpus: Corpus, layer: Layer, word: Word) -> pl.DataFrame:
    """Each `relation` of the word at `node` to its `partner`, which is the `term`. Only the
    sentences that have the word are parsed."""
    bounds = corpus.sentence_offsets
    chosen = np.zeros(bounds.size - 1, np.bool_)
    chosen[containing(bounds, word.positions)] = True
    places = pl.Series(ranges(bounds[:-1][chosen], bounds[1:][chosen]))
    table = arcs(view(corpus, np.arange(corpus.n_documents), chosen))
    table = table.with_columns(
        places.gather(table[name]).alias(name)
        for name in ("position", "head", "preposition", "rest")
    )

    def terms(positions: pl.Series) -> pl.Series:
        return layer.vocabulary.gather(layer.ids[positions.fill_null(0).to_numpy()])

    rest = pl.when(pl.col("rest").is_not_null()).then(terms(table["rest"]))
    table = table.with_columns(
        marker=pl.concat_str(terms(table["preposition"]), rest, separator=" ", ignore_nulls=True)
    )
    nodes = pl.Series(word.positions).implode()
    as_head, as_dependent = (table.filter(pl.col(end).is_in(nodes)) for end in ("head", "position"))
    parts = [
        as_head.filter(_RELATIONS[-1][2]).select(
            node="head",
            partner="preposition",
            term="marker",
            relation=pl.lit(_PREPOSITION),
            order=len(_RELATIONS) * 2 - 3,
        )
    ]
    for k, (forwards, backwards, holds) in enumerate(_RELATIONS):
        for own, name, node, partner, tag in (
            (as_head, forwards, "head", "position", "upos"),
            (as_dependent, backwards, "position", "head", "head_upos"),
        ):
            relation = pl.format(name, "marker") if "{}" in name else pl.lit(name)
            is_open = pl.col(tag).is_in(_OPEN_CLASSES) | (name == "particle")
            parts.append(
                own.filter(holds, is_open).select(
                    node=node, partner=partner, relation=relation, order=2 * k
                )
            )
    pairs = pl.concat(parts, how="diagonal")
    term, partners = pl.col("term"), pairs["partner"]
    pairs = pairs.with_columns(term.fill_null(terms(partners)), id=layer.ids[partners.to_numpy()])
    is_itself = (term == word.lemma) & ((pl.col("relation") == "and/or") | ("-" in word.lemma))
    return pairs.filter(~is_itself).sort("node", "partner", "relation")


def _scored(corpus: Corpus, layer: Layer, word: Word, frequencies: Counts) -> pl.DataFrame:
    """logDice = 14 + log₂(2 f(word, relation, term) / (f(word) + f(term))). The example
    is the first of those whose two words are at their median distance."""
    pairs, frequency = relation_pairs(corpus, layer, word), word.positions.size
    gap = (pl.col("node") - pl.col("partner")).abs()
    typical = (gap - gap.quantile(0.5, "lower")).abs().arg_min()
    table = pairs.with_columns(
        document=containing(corpus.document_offsets, pairs["node"].to_numpy())
    )
    table = table.group_by("order", "relation", "term", "id").agg(
        pl.col("node", "partner").get(typical),
        count=pl.len().cast(pl.Int64),
        documents=pl.col("document").n_unique().cast(pl.Int64),
    )
    table = table.with_columns(total=pl.col("count").sum().over("relation"))
    count, ids, node, partner = (
        table[name].to_numpy() for name in ("count", "id", "node", "partner")
    )
    score = log_dice(
        Contingency.of(
            count,
            np.maximum(frequency, count),
            np.maximum(frequencies[ids], count),
            3 * corpus.n_tokens,
        )
    )
    bounds, sentences = corpus.sentence_offsets, containing(corpus.sentence_offsets, node)
    starts = np.maximum(np.minimum(node, partner) - _EXAMPLE_CONTEXT, bounds[sentences])
    stops = np.minimum(np.maximum(node, partner) + 1 + _EXAMPLE_CONTEXT, bounds[sentences + 1])
    return table.with_columns(score=score, example=passages(corpus, starts, stops))


def _in_order(table: pl.DataFrame, by: str) -> pl.DataFrame:
    """Relations as they are listed, and of those with prepositions only the most frequent."""
    table = table.with_columns(total=pl.col("total").max().over("relation"))
    table = table.sort("order", -pl.col("total"), "relation", -pl.col(by), "term")
    return table.filter(pl.col("relation").rle_id().over("order") < _MOST_PHRASES)


def _tag_named(pos: str | None) -> str | None:
    if pos is None:
        return None
    tag = {"N": "NOUN", "V": "VERB", "ADJECTIVE": "ADJ", "ADVERB": "ADV"}.get(
        pos.upper(), pos.upper()
    )
    require_choice("pos", tag, sorted(UD_TAGS))
    return tag


@by_group
def sketch(
    corpus: Corpus,
    lemma: str,
    *,
    versus: str | None = None,
    pos: str | None = None,
    per_relation: int = 6,
    min_count: int = 2,
    by: Fields = (),
) -> pl.DataFrame:
    """A word's typical objects, subjects, modifiers and prepositions, ranked by logDice.

    Args:
        versus: A second lemma, to set beside the first.
        pos: Its class, such as `VERB`; by default its commonest.
        per_relation: The rows of each relation, or with `versus` at each end of it; 0 is all.

    Returns:
        `relation`, `term`, `count`, `score`, in how many `documents`, and an `example`. With
        `versus`, `versus_count`, `versus_score` and the `difference` of the scores, in which a word
        that never has the term counts as 0, and the `pos` in which both words are taken.
    """
    require_at_least(0, per_relation=per_relation)
    require_at_least(1, min_count=min_count)
    (layer, frequencies), most = lexemes(corpus), per_relation or corpus.n_tokens
    word = _word(corpus, layer, lemma, _tag_named(pos))
    table, place = (
        _scored(corpus, layer, word, frequencies),
        pl.int_range(pl.len()).over("relation"),
    )
    if versus is None:
        table = _in_order(table.filter(pl.col("count") >= min_count), "score").filter(place < most)
        return table.select("relation", "term", "count", "score", "documents", "example")
    other = _scored(corpus, layer, _word(corpus, layer, versus, word.tag or None), frequencies)
    other = other.select(
        "order",
        "relation",
        "term",
        **{f"versus_{name}": name for name in ("count", "score", "total", "example")},
    )
    table = table.join(
        other, on=["order", "relation", "term"], how="full", coalesce=True
    ).with_columns(
        pl.col("count", "versus_count").fill_null(0),
        difference=pl.col("score").fill_null(0) - pl.col("versus_score").fill_null(0),
        total=pl.sum_horizontal("total", "versus_total"),
        example=pl.when(pl.col("score").fill_null(0) >= pl.col("versus_score").fill_null(0))
        .then("example")
        .otherwise("versus_example"),
    )
    table = _in_order(
        table.filter(pl.max_horizontal("count", "versus_count") >= min_count), "difference"
    )
    table = table.filter(
        (place < most) | (place >= pl.len().over("relation").cast(pl.Int64) - most)
    )
    return table.select(
        "relation",
        "term",
        "count",
        "versus_count",
        "score",
        "versus_score",
        "difference",
        pl.lit(word.tag).alias("pos"),
        "example",
    )


@annotating
def sketch_lines(
    corpus: Corpus,
    lemma: str,
    relation: str,
    term: str,
    *,
    pos: str | None = None,
    context: int = 8,
) -> pl.DataFrame:
    """The concordance behind a row of `sketch`: as many lines as its count."""
    require_at_least(0, context=context)
    layer, _ = lexemes(corpus)
    pairs = relation_pairs(corpus, layer, _word(corpus, layer, lemma, _tag_named(pos)))
    found = pairs.filter(
        relation=relation.replace("...", "…"), term=normalized_word(term, case_sensitive=False)
    )
    if found.is_empty():
        raise InputError(f"the sketch of {lemma} has no row for {term} as {relation!r}")
    ends = found.select("node", "partner").to_numpy()
    return lines_of(corpus, Spans(ends.min(axis=1), ends.max(axis=1) + 1), context)


@annotating
def triples(corpus: Corpus, *, verb: str | None = None) -> pl.DataFrame:
    """Each verb that has a subject and an object. A passive with an agent is turned round, and
    each of several subjects or objects has its row.

    Returns:
        `document`; the lemmas of the `subject`, the `verb` with any particle, and the `object`;
        whether it is `negated` or `passive`; and the `sentence`.
    """
    layer, _ = lexemes(corpus)
    corpus.layer("head")
    table = clause_arcs(arcs(corpus), layer)
    objects = table.filter(_RELATIONS[0][2]).select(
        "head", "negated", "head_negated", object="term", passive=_DEPREL == "nsubj:pass"
    )
    subjects = table.filter(_RELATIONS[1][2]).select(
        "head", "negated", "head_negated", subject="term"
    )
    found = subjects.join(objects, on="head", suffix="_object")
    particles = (
        table.filter(_DEPREL == "compound:prt")
        .group_by("head")
        .agg(particle=pl.col("term").first())
    )
    found = found.join(particles, on="head", how="left").sort("head", "subject", "object")
    at, bounds = found["head"].to_numpy(), corpus.sentence_offsets
    sentences = containing(bounds, at)
    found = found.with_columns(lemma=layer.vocabulary.gather(layer.ids[at])).with_columns(
        document=corpus.documents["document"].gather(containing(corpus.document_offsets, at)),
        verb=pl.concat_str("lemma", "particle", separator=" ", ignore_nulls=True),
        negated=pl.any_horizontal("negated", "negated_object")
        | pl.all_horizontal("head_negated", "head_negated_object"),
        sentence=passages(corpus, bounds[sentences], bounds[sentences + 1]),
    )
    if verb is not None:
        found = found.filter(
            pl.any_horizontal(
                pl.col("lemma", "verb") == normalized_word(verb, case_sensitive=False)
            )
        )
    return found.select("document", "subject", "verb", "object", "negated", "passive", "sentence")
