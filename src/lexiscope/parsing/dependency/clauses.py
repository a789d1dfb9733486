"""Who does what to whom: the subjects and objects of verbs, through coordination and negation."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.parsing.dependency.arcs import (
    IS_OBJECT,
    IS_PARTICLE,
    IS_SUBJECT,
    NOUNS,
    arcs,
    lexemes,
    sentences_with,
    with_shared_subjects,
)
from lexiscope.runtime.arrays import containing
from lexiscope.text.normalizing import normalized_word

_BASE, _TERM, _POSITION, _HEAD = map(pl.col, ("base", "term", "position", "head"))
_DENIALS = {
    "advmod": ["not", "never", "neither", "nor", "no", "ne", "nicht", "non", "не"],
    "det": ["no", "neither", "kein", "aucun"],
    "cc": ["not", "neither", "nor"],
}
_ONLY = ["only", "just", "merely", "nur", "seulement", "solo", "только"]
_DEEPEST = 20
"""The longest chain of conjuncts that is followed, for a file's heads may form a cycle."""


def _having(table: pl.DataFrame, *conditions: pl.Expr) -> pl.Expr:
    """Whether the word at `position` has such a dependent."""
    return _POSITION.is_in(table.filter(*conditions)["head"].implode())


def _verbs_rejoined(table: pl.DataFrame) -> pl.DataFrame:
    """A verb that is parsed as joined to an object is joined to that object's verb."""
    objects = table.filter(base="obj", head_upos="VERB")
    verb = _HEAD.replace_strict(objects["position"], objects["head"], default=None)
    is_stray = (_BASE == "conj") & (pl.col("upos") == "VERB") & verb.is_not_null()
    return table.with_columns(
        head=pl.when(is_stray).then(verb).otherwise(_HEAD),
        head_upos=pl.when(is_stray).then(pl.lit("VERB", pl.Categorical)).otherwise("head_upos"),
    )


def _objects_rejoined(table: pl.DataFrame) -> pl.DataFrame:
    """In "ate the bread but not the soup", a noun that is parsed as joined to the verb is joined to
    its object."""
    objects = table.filter(base="obj", head_upos="VERB").unique("head", keep="last")
    own = _HEAD.replace_strict(objects["head"], objects["position"], default=None)
    is_contrast = _having(table, _BASE == "cc", _TERM.is_in(["but", "nor"]))
    is_stray = (_BASE == "conj") & pl.col("upos").is_in(NOUNS) & is_contrast & (own < _POSITION)
    return table.with_columns(head=pl.when(is_stray).then(own).otherwise(_HEAD))


def _conjuncts(table: pl.DataFrame) -> pl.DataFrame:
    """Each conjunct that is no clause of its own, with the `first` of its series and the `link`
    that joins it, which in "a, b or c" is "or" for both."""
    is_clause = _having(table, _BASE.is_in(["nsubj", "csubj", "expl", "aux", "cop", "orphan"]))
    found = table.filter(_BASE == "conj", ~is_clause).with_columns(first=_HEAD)
    for _ in range(_DEEPEST):
        firsts = found["first"].replace(found["position"], found["head"])
        if firsts.equals(found["first"]):
            break
        found = found.with_columns(firsts)
    links = table.filter(base="cc").group_by(position="head").agg(link=_TERM.first())
    found = found.join(links, on="position", how="left").sort("position")
    return found.with_columns(pl.col("link").backward_fill().over("first").fill_null(""))


def _denied(table: pl.DataFrame, conjuncts: pl.DataFrame) -> pl.Series:
    """The positions of the words that are negated."""
    denies = pl.any_horizontal((k == _BASE) & _TERM.is_in(own) for k, own in _DENIALS.items())
    is_limited = (_POSITION + 1).is_in(table.filter(_TERM.is_in(_ONLY))["position"].implode())
    denials = table.filter(denies, ~(is_limited & (_BASE != "det")))
    no_longer = table.filter(
        _BASE == "advmod", _TERM.is_in(["long", "longer"]), _having(denials, _TERM == "no")
    )
    own = pl.concat([denials["head"], no_longer["head"]]).implode()
    alternatives = conjuncts.filter(pl.col("link").is_in(["or", "nor"]))
    reached = alternatives.filter(pl.col("first").is_in(own) | _HEAD.is_in(own))
    return pl.concat([own.explode().drop_nulls(), reached["position"]])


def _clause_arcs(table: pl.DataFrame, layer: Layer) -> pl.DataFrame:
    """Of the `arcs`, those of verbs, each with its `term`. A conjunct has the arc of the first of
    its series. `negated` is whether the word is denied, and `head_negated` whether its verb is
    denied of it: in "did not eat bread but soup", not of the soup."""
    table = table.sort("position", "head")
    table = _verbs_rejoined(table).with_columns(
        term=layer.spellings(layer.ids[table["position"].to_numpy()])
    )
    conjuncts = _conjuncts(_objects_rejoined(table.filter(~pl.col("shared"))))
    denied = _denied(table, conjuncts).implode()
    for _ in range(_DEEPEST):
        size, table = table.height, with_shared_subjects(table)
        if table.height == size:
            break
    table = table.filter(head_upos="VERB")
    further = conjuncts.join(
        table.filter(_BASE.is_in(["nsubj", "obj", "obl"])),
        left_on="first",
        right_on="position",
        suffix="_first",
    ).filter(pl.col("preposition").is_null() | pl.col("preposition_first").is_not_null())
    further = further.with_columns(
        pl.col(f"{name}_first").alias(name) for name in ("head", "head_upos", "deprel", "base")
    )
    table = pl.concat([table, further.select(*table.columns, "link")], how="diagonal")
    return table.with_columns(
        negated=_POSITION.is_in(denied),
        head_negated=_HEAD.is_in(denied) & pl.col("link").ne_missing("but"),
    )


@annotating
def triples(corpus: Corpus, *, verb: str | None = None) -> pl.DataFrame:
    """Each verb that has a subject and an object. A passive with an agent is turned round, and
    each of several subjects or objects has its row.

    Returns:
        `document`; the lemmas of the `subject`, the `verb` with any particle, and the `object`;
        whether it is `negated` or `passive`; and the `sentence`.
    """
    layer, _ = lexemes(corpus)
    if verb is None:
        corpus.layer("head")
        return _triples(corpus).drop("lemma")
    verb = normalized_word(verb.strip(), case_sensitive=False)
    is_wanted = layer.vocabulary.is_in([verb, verb.rpartition(" ")[0]]).to_numpy()
    part, _ = sentences_with(corpus, np.flatnonzero(is_wanted[layer.ids]))
    return _triples(part).filter(pl.any_horizontal(pl.col("lemma", "verb") == verb)).drop("lemma")


def _triples(corpus: Corpus) -> pl.DataFrame:
    layer, _ = lexemes(corpus)
    table, shared = _clause_arcs(arcs(corpus), layer), ("head", "negated", "head_negated")
    subjects = table.filter(IS_SUBJECT).select(*shared, subject="term")
    is_passive = pl.col("deprel") == "nsubj:pass"
    objects = table.filter(IS_OBJECT).select(*shared, object="term", passive=is_passive)
    particles = table.filter(IS_PARTICLE).group_by("head").agg(particle=_TERM.first())
    found = subjects.join(objects, on="head", suffix="_object").join(
        particles, on="head", how="left"
    )
    found = found.with_columns(
        negated=pl.any_horizontal("negated", "negated_object")
        | pl.all_horizontal("head_negated", "head_negated_object")
    ).sort("head", "subject", "object", "negated", "passive")
    at, bounds = found["head"].to_numpy(), corpus.sentence_offsets
    sentences = containing(bounds, at)
    return found.with_columns(lemma=layer.spellings(layer.ids[at])).select(
        corpus.documents["document"].gather(containing(corpus.document_offsets, at)),
        "subject",
        pl.concat_str("lemma", "particle", separator=" ", ignore_nulls=True).alias("verb"),
        *("object", "negated", "passive", "lemma"),
        sentence=passages(corpus, bounds[sentences], bounds[sentences + 1]),
    )
