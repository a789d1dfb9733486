"""Universal Dependencies' arcs as the relations that a dictionary would name."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import head_positions
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.corpus.views import view
from lexiscope.errors import InputError
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import (
    Counts,
    Integers,
    Mask,
    Positions,
    blocks,
    containing,
    offsets_of,
    ranges,
    run_offsets,
)
from lexiscope.runtime.spill import computed
from lexiscope.runtime.threads import run_all

NOUNS = ["NOUN", "PROPN"]
_RELATION, _BASE = pl.col("deprel"), pl.col("base")
_IS_NOMINAL = ~pl.col("upos").is_in(["ADJ", "ADV", "VERB"])
IS_ACTIVE = (_BASE == "nsubj") & (_RELATION != "nsubj:pass")
IS_OBJECT = _IS_NOMINAL & ((_BASE == "obj") | (_RELATION == "nsubj:pass"))
IS_SUBJECT = (
    _IS_NOMINAL & (IS_ACTIVE | (_RELATION == "obl:agent")) & (pl.col("head_upos") == "VERB")
)
IS_PARTICLE = _RELATION == "compound:prt"
_TOKENS_AT_ONCE = 1 << 17
_lexemes_of = WeakKeyDictionary[Corpus, tuple[Layer, Counts]]()


def lexemes(corpus: Corpus) -> tuple[Layer, Counts]:
    """Each word's lemma in lower case, and how often each occurs. All parts of a compound such as
    well-known have the whole, which counts once."""
    if corpus not in _lexemes_of:
        _lexemes_of[corpus] = _lexemes(corpus)
    return _lexemes_of[corpus]


def _compounds(corpus: Corpus) -> Spans:
    """Words with hyphens and no spaces between them."""
    words, spacing = corpus.layers["word"], corpus.spacing
    hyphens = words.vocabulary.is_in(["-", "‐", "‑"]).arg_true().to_numpy()
    at = np.flatnonzero(np.isin(words.ids[1:-1], hyphens.astype(words.ids.dtype), kind="sort")) + 1
    touches = (spacing.vocabulary == "").to_numpy()
    at = at[touches[spacing.ids[at]] & touches[spacing.ids[at + 1]]]
    at = at[words.is_word[words.ids[at - 1]] & words.is_word[words.ids[at + 1]]]
    joined = Spans(at - 1, at + 1).union()  # a word short, so that neighbours stay apart
    return Spans(joined.starts, joined.stops + 1)


def _lexemes(corpus: Corpus) -> tuple[Layer, Counts]:
    lemmas, tags, words = map(corpus.layer, ("lemma", "upos", "word"))
    term_of_type, terms = lemmas.folding(case_sensitive=False)
    compounds = _compounds(corpus)
    lasts, parts = compounds.stops - 1, compounds.positions()
    is_noun = tags.vocabulary.is_in(NOUNS).gather(tags.ids[lasts])
    ends = terms.gather(term_of_type[lemmas.ids[lasts]])  # door-mats is door-mat
    ends = ends.zip_with(is_noun, words.spellings(words.ids[lasts]))
    wholes = (passages(corpus, compounds.starts, lasts) + ends).str.to_lowercase()
    id_of, spellings = Folding.of(pl.concat([terms, wholes]))
    id_of_type, own = id_of[term_of_type], id_of[terms.len() :]
    ids = computed(corpus.n_tokens, np.int32, lambda part: id_of_type.take(lemmas.ids[part]))
    counts = np.bincount(id_of_type, lemmas.type_counts(), spellings.len()).astype(np.int64)
    np.subtract.at(counts, ids[parts], 1)
    np.add.at(counts, own, 1)
    ids[parts] = np.repeat(own, compounds.stops - compounds.starts)
    return Layer(ids, spellings), counts


def sentences_with(corpus: Corpus, tokens: Positions) -> tuple[Corpus, Positions]:
    """Those that have any of some tokens, and where their tokens are in the corpus."""
    bounds = corpus.sentence_offsets
    chosen = np.zeros(bounds.size - 1, np.bool_)
    chosen[containing(bounds, tokens)] = True
    part = view(corpus, np.arange(corpus.n_documents), chosen)
    return part, ranges(bounds[:-1][chosen], bounds[1:][chosen])


class _Kinds(NamedTuple):
    """Masks of the types of `deprel`, and last of `upos`."""

    case: Mask
    case_or_fixed: Mask
    of_clause: Mask
    adposition: Mask


@annotating
def arcs(corpus: Corpus, around: Positions | None = None) -> pl.DataFrame:
    """A row for each arc: the `position` of the dependent, its `head`, `deprel` and that one's
    `base`, `upos` and `head_upos`, and the positions of its `preposition` and of any `rest`, as in
    out of. A verb that is joined to another has an arc to that one's subject, if it has none of its
    own. With `around`, only the arcs to and from those tokens are sure to be there."""
    _, relations, tags = map(corpus.layer, ("head", "deprel", "upos"))
    names, bounds = relations.vocabulary, corpus.sentence_offsets
    bases = names.str.replace(":.*", "")
    if corpus.n_tokens > 100 and not bases.is_in(["nsubj", "obj", "amod", "nmod", "case"]).any():
        raise InputError("the corpus's relations are not those of Universal Dependencies")
    masks = (
        bases == "case",
        bases.is_in(["case", "fixed"]),
        bases.is_in(["nsubj", "conj"]) | (names == "aux:pass"),
        tags.vocabulary == "ADP",
    )
    kinds, sentences = _Kinds(*(mask.to_numpy() for mask in masks)), np.arange(bounds.size - 1)
    if around is not None:
        sentences = containing(bounds, around)
        sentences = sentences[run_offsets(sentences)[:-1]]
    spans = Spans(bounds[sentences], bounds[sentences + 1])
    found = run_all(
        lambda block: _arcs_in(corpus, spans[slice(*block)], around, kinds),
        blocks(offsets_of(spans.stops - spans.starts), _TOKENS_AT_ONCE) or [(0, 0)],
        "Finding relations",
    )
    position, head, preposition, rest = map(np.concatenate, zip(*found, strict=True))

    def labels(values: pl.Series, ids: Integers) -> pl.Series:
        return values.cast(pl.Categorical).gather(ids)

    table = pl.DataFrame(
        {
            "position": position,
            "head": head,
            "deprel": labels(names, own := relations.ids.take(position)),
            "base": labels(bases, own),
            "upos": labels(tags.vocabulary, tags.ids.take(position)),
            "head_upos": labels(tags.vocabulary, tags.ids.take(head)),
            "preposition": preposition,
            "rest": rest,
        }
    )
    marks = (pl.when(pl.col(name) >= 0).then(name) for name in ("preposition", "rest"))
    return with_shared_subjects(table.with_columns(marks, shared=False))


def _arcs_in(
    corpus: Corpus, sentences: Spans, around: Positions | None, kinds: _Kinds
) -> list[Positions]:
    """Dependents, their heads, their prepositions and the rests of those; -1 for none."""
    places, layer = sentences.positions(), corpus.layers["head"]
    part = {"head": Layer(layer.ids.take(places), layer.vocabulary)}
    edges = offsets_of(sentences.stops - sentences.starts)
    heads = head_positions(replace(corpus, layers=part, sentence_offsets=edges))
    relations, kept = corpus.layers["deprel"].ids.take(places), heads >= 0
    if around is not None and places.size:
        own = around[slice(*np.searchsorted(around, [places[0], places[-1] + 1]))]
        kept &= _near(np.searchsorted(places, own), heads, kinds.of_clause.take(relations))
    tags = corpus.layers["upos"].ids

    def adpositions(some: Positions) -> Positions:
        return some[kinds.adposition[tags[places[some]]] & (heads[some] >= 0)]

    cases = np.flatnonzero(kinds.case.take(relations))
    cases = adpositions(cases[kept[heads[cases]]])[::-1]  # so that a word's first is set last
    seconds = cases[cases + 1 < places.size] + 1
    seconds = adpositions(seconds[kinds.case_or_fixed[relations[seconds]]])
    at = np.flatnonzero(kept)
    prepositions, rests = np.full((2, at.size), -1)
    rows = np.searchsorted(at, heads[cases])
    prepositions[rows] = places[cases]
    rests[rows] = np.where(np.isin(cases + 1, seconds), places[cases] + 1, -1)
    return [places[at], places[heads[at]], prepositions, rests]


def _near(nodes: Positions, heads: Positions, of_clause: Mask) -> Mask:
    """Some tokens, their dependents, and what tells whether a verb shares its subject with them."""
    near = np.zeros(heads.size + 2, np.bool_)  # two more, for heads that are the root or unknown
    near[nodes] = True
    near[:-2] |= near.take(heads)
    near[heads[nodes]] = True
    others = np.flatnonzero(of_clause)
    for _ in range(2):
        near[others] |= near[heads[others]]
    return near[:-2]


def with_shared_subjects(table: pl.DataFrame) -> pl.DataFrame:
    """With a `shared` arc from each verb that lacks a subject to that of the verb it is joined
    to."""
    subjects, passives = table.filter(base="nsubj"), table.filter(_RELATION == "aux:pass")
    verbs = table.filter(base="conj", upos="VERB", head_upos="VERB").select("head", verb="position")
    verbs = verbs.join(pl.concat([subjects, passives]), left_on="verb", right_on="head", how="anti")
    shared = (
        subjects.filter(IS_ACTIVE).join(verbs, on="head").with_columns(head="verb", shared=True)
    )
    return pl.concat([table, shared.drop("verb")])
