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
from lexiscope.errors import InputError, require_at_least, require_choice
from lexiscope.formulas.association import Contingency, log_dice
from lexiscope.lexis.concordance import lines_of
from lexiscope.parsing.dependency.arcs import (
    IS_ACTIVE,
    IS_OBJECT,
    IS_PARTICLE,
    IS_SUBJECT,
    NOUNS,
    arcs,
    lexemes,
    sentences_with,
)
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Counts, Positions, containing
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.text.normalizing import normalized_word
from lexiscope.text.tagsets import UD_TAGS

_BASE, _DEPREL, _HEAD = pl.col("base"), pl.col("deprel"), pl.col("head_upos")
_HAS_PREPOSITION = (
    _BASE.is_in(["nmod", "obl"]) & pl.col("preposition").is_not_null() & (_DEPREL != "obl:agent")
)
_RELATIONS = [  # what the dependent is to its head, the reverse, and the arcs; {} is a preposition
    ("object", "object of", IS_OBJECT),
    ("subject", "subject of", IS_SUBJECT),
    ("modifier", "modifies", _BASE.is_in(["amod", "advmod"]) | (_DEPREL == "compound")),
    ("said of", "is", IS_ACTIVE & (_HEAD == "ADJ")),
    ("particle", "particle of", IS_PARTICLE),
    ("and/or", "and/or", (_BASE == "conj") & (pl.col("upos") == _HEAD)),
    ("~ {} …", "… {} ~", _HAS_PREPOSITION),
]
_ROW = ["order", "relation", "term"]
_OPEN_CLASSES = [*NOUNS, "VERB", "ADJ", "ADV"]
_TAG_ALIASES = {"N": "NOUN", "V": "VERB", "ADJECTIVE": "ADJ", "ADVERB": "ADV"}
_USUAL_SHARE = 0.05
_MOST_PHRASES, _EXAMPLE_CONTEXT = 5, 4


class Word(NamedTuple):
    lemma: str
    tag: str
    positions: Positions


def _word(corpus: Corpus, layer: Layer, lemma: str, tag: str | None) -> Word:
    """With no tag, the word in its commonest class; an open one, if that is at all usual."""
    spelt, tags = normalized_word(lemma.strip(), case_sensitive=False), corpus.layer("upos")
    own = layer.vocabulary.index_of(spelt)
    at = np.zeros(0, np.int64) if own is None else np.flatnonzero(layer.ids == own)
    if not at.size:
        log.warning("The corpus does not have the lemma %r%s.", lemma, _hint(corpus, layer, spelt))
        return Word(spelt, tag or "", at)
    ids, names = tags.ids.take(at), tags.vocabulary.to_list()
    counts = dict(zip(names, np.bincount(ids, minlength=len(names)).tolist(), strict=True))
    ranked = sorted(names, key=lambda name: (-counts[name], name))
    usual = [name for name in ranked if counts[name] >= _USUAL_SHARE * at.size]
    tag = tag or next((name for name in usual if name in _OPEN_CLASSES), ranked[0])
    at = at[(tags.vocabulary == tag).to_numpy().take(ids)]
    others = listed([f"{name} ({counts[name]:,})" for name in usual if name != tag])
    (log.info if at.size else log.warning)(
        "%s as %s: %s%s.", spelt, tag, counted(at.size, "hit"), others and f"; --pos gives {others}"
    )
    return Word(spelt, tag, at)


def _hint(corpus: Corpus, layer: Layer, form: str) -> str:
    words = corpus.layers["word"]
    at = np.flatnonzero(np.isin(words.ids, words.types_of(form, case_sensitive=False)))
    if not at.size:
        return ""
    return f"; that is a form of {layer.vocabulary[int(np.bincount(layer.ids[at]).argmax())]}"


def _arcs_around(corpus: Corpus, nodes: Positions) -> pl.DataFrame:
    """Of a corpus without trees, only the sentences that have these tokens are parsed."""
    if "head" in corpus.layer_names:
        return arcs(corpus, nodes)
    part, places = sentences_with(corpus, nodes)
    table = arcs(part, np.searchsorted(places, nodes))
    positions = ("position", "head", "preposition", "rest")
    return table.with_columns(pl.Series(name, places).gather(table[name]) for name in positions)


def relation_pairs(corpus: Corpus, layer: Layer, word: Word) -> pl.DataFrame:
    """Each `relation` of the word at `node` to its `partner`, which is the `term` and has that
    `id` in the layer; `order` is the relation's place in a sketch."""
    table, is_node = _arcs_around(corpus, word.positions), np.zeros(corpus.n_tokens, np.bool_)
    is_node[word.positions] = True
    as_head, as_dependent = (
        table.filter(is_node[table[end].to_numpy()]) for end in ("head", "position")
    )

    def ids_at(name: str) -> pl.Expr:
        return pl.lit(pl.Series(layer.ids)).gather(pl.col(name))

    def term_at(name: str) -> pl.Expr:
        return pl.lit(layer.vocabulary).gather(ids_at(name))

    marker = pl.concat_str(
        term_at("preposition"), term_at("rest"), separator=" ", ignore_nulls=True
    )

    def rows(own: pl.LazyFrame, node: str, partner: str, name: str, order: int) -> pl.LazyFrame:
        return own.select(
            node=node,
            partner=partner,
            id=ids_at(partner),
            term=marker if partner == "preposition" else term_at(partner),
            relation=pl.format(name, marker) if "{}" in name else pl.lit(name),
            order=order,
        )

    with_phrase = as_head.lazy().filter(_HAS_PREPOSITION)
    parts = [rows(with_phrase, "head", "preposition", "preposition", 2 * len(_RELATIONS) - 3)]
    for k, (forwards, backwards, holds) in enumerate(_RELATIONS):
        for own, name, node, partner, tag in (
            (as_head, forwards, "head", "position", "upos"),
            (as_dependent, backwards, "position", "head", "head_upos"),
        ):
            is_open = pl.col(tag).is_in(_OPEN_CLASSES) | (name == "particle")
            parts.append(rows(own.lazy().filter(holds, is_open), node, partner, name, 2 * k))
    is_itself = (pl.col("term") == word.lemma) & (
        (pl.col("relation") == "and/or") | ("-" in word.lemma)
    )
    return pl.concat(parts).filter(~is_itself).collect()


def _scored(pairs: pl.DataFrame, frequency: int, frequencies: Counts) -> pl.DataFrame:
    """logDice = 14 + log₂(2 f(word, relation, term) / (f(word) + f(term)))."""
    table = pairs.group_by(*_ROW).agg(pl.col("id").min(), count=pl.len().cast(pl.Int64))
    count, ids = table["count"].to_numpy(), table["id"].to_numpy()
    margins = np.maximum(frequency, count), np.maximum(frequencies[ids], count)
    score = log_dice(Contingency.of(count, *margins, sum(margins)))
    return table.with_columns(score=score, total=pl.col("count").sum().over("relation"))


def _with_examples(corpus: Corpus, table: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """With each row's `documents`, and its `example`: the first of those whose two words are at
    their median distance."""
    pairs = pairs.filter(pl.col("id").is_in(table["id"].implode()))
    pairs = pairs.join(table, on=_ROW, how="semi").sort("node", "partner")
    gap = (pl.col("node") - pl.col("partner")).abs()
    documents = containing(corpus.document_offsets, pairs["node"].to_numpy())
    found = (
        pairs.with_columns(document=documents)
        .group_by(*_ROW)
        .agg(
            pl.col("node", "partner").get((gap - gap.quantile(0.5, "lower")).abs().arg_min()),
            documents=pl.col("document").n_unique().cast(pl.Int64),
        )
    )
    spans, bounds = _spans(found), corpus.sentence_offsets
    sentences = containing(bounds, spans.starts)
    starts = np.maximum(spans.starts - _EXAMPLE_CONTEXT, bounds[sentences])
    stops = np.minimum(spans.stops + _EXAMPLE_CONTEXT, bounds[sentences + 1])
    found = found.select(*_ROW, "documents", example=passages(corpus, starts, stops))
    return table.join(found, on=_ROW, how="left", maintain_order="left")


def _spans(pairs: pl.DataFrame) -> Spans:
    ends = pairs.select("node", "partner").to_numpy()
    return Spans(ends.min(axis=1), ends.max(axis=1) + 1)


def _in_order(table: pl.DataFrame, by: str) -> pl.DataFrame:
    """Relations as they are listed, and of those with prepositions only the most frequent."""
    table = table.with_columns(total=pl.col("total").max().over("relation"))
    table = table.sort("order", -pl.col("total"), "relation", -pl.col(by), "term")
    return table.filter(pl.col("relation").rle_id().over("order") < _MOST_PHRASES)


def _tag_named(pos: str | None) -> str | None:
    if pos is None:
        return None
    tag = _TAG_ALIASES.get(pos.upper(), pos.upper())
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
        pos: Its class, such as `VERB`; by default its commonest, or rather an open class than a
            closed one: *have* is taken as a verb, not as an auxiliary.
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
    pairs, place = relation_pairs(corpus, layer, word), pl.int_range(pl.len()).over("relation")
    table = _scored(pairs, word.positions.size, frequencies)
    if versus is None:
        table = _in_order(table.filter(pl.col("count") >= min_count), "score").filter(place < most)
        table = _with_examples(corpus, table, pairs)
        return table.select("relation", "term", "count", "score", "documents", "example")
    rival = _word(corpus, layer, versus, word.tag or None)
    rival_pairs = relation_pairs(corpus, layer, rival)
    other = _scored(rival_pairs, rival.positions.size, frequencies)
    other = other.rename({name: f"versus_{name}" for name in ("count", "score", "total")})
    table = table.join(other, on=[*_ROW, "id"], how="full", coalesce=True).with_columns(
        pl.col("count", "versus_count").fill_null(0),
        difference=pl.col("score").fill_null(0) - pl.col("versus_score").fill_null(0),
        total=pl.sum_horizontal("total", "versus_total"),
    )
    table = table.filter(pl.max_horizontal("count", "versus_count") >= min_count)
    is_end = (place < most) | (pl.int_range(pl.len()).reverse().over("relation") < most)
    table = _in_order(table, "difference").filter(is_end)
    ours, theirs = (_with_examples(corpus, table, own)["example"] for own in (pairs, rival_pairs))
    return table.select(
        *("relation", "term", "count", "versus_count", "score", "versus_score", "difference"),
        pos=pl.lit(word.tag),
        example=ours.zip_with(table["difference"] >= 0, theirs),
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
    return lines_of(corpus, _spans(found.sort("node", "partner")), context)
