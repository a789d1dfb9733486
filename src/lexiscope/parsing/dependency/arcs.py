"""Universal Dependencies' arcs as the relations that a dictionary would name."""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import head_positions
from lexiscope.corpus.layer import Folding, Layer
from lexiscope.corpus.on_demand import annotating
from lexiscope.corpus.passages import passages
from lexiscope.errors import InputError
from lexiscope.query.spans import Spans

NOUNS = ["NOUN", "PROPN"]
_RELATION, _BASE = pl.col("deprel"), pl.col("deprel").str.replace(":.*", "")
_lexemes_of = WeakKeyDictionary[Corpus, tuple[Layer, np.ndarray]]()


def lexemes(corpus: Corpus) -> tuple[Layer, np.ndarray]:
    """Each word's lemma in lower case, and how often each occurs. All parts of a compound such as
    well-known have the whole, which counts once."""
    if corpus not in _lexemes_of:
        _lexemes_of[corpus] = _lexemes(corpus)
    return _lexemes_of[corpus]


def _lexemes(corpus: Corpus) -> tuple[Layer, np.ndarray]:
    lemmas, words, spacing = corpus.layer("lemma"), corpus.layers["word"], corpus.spacing
    term_of_type, terms = lemmas.folding(case_sensitive=False)
    at = (
        np.flatnonzero(words.vocabulary.is_in(["-", "‐", "‑"]).to_numpy().take(words.ids[1:-1])) + 1
    )
    touches = (spacing.vocabulary == "").to_numpy()
    at = at[
        touches[spacing.ids[at]]
        & touches[spacing.ids[at + 1]]
        & words.is_word[words.ids[at - 1]]
        & words.is_word[words.ids[at + 1]]
    ]
    wholes = Spans(at - 1, at + 1).union()
    starts, lasts = wholes.starts, wholes.stops
    is_plural = (
        corpus.layer("upos").vocabulary.is_in(NOUNS).gather(corpus.layers["upos"].ids[lasts])
    )
    ends = terms.gather(term_of_type[lemmas.ids[lasts]]).zip_with(
        is_plural, words.vocabulary.gather(words.ids[lasts])
    )
    id_of, spellings = Folding.of(
        pl.concat([terms, (passages(corpus, starts, lasts) + ends).str.to_lowercase()])
    )
    ids, own = id_of[term_of_type].take(lemmas.ids), id_of[terms.len() :]
    ids[Spans(starts, lasts + 1).positions()] = np.repeat(own, lasts + 1 - starts)
    counts = np.bincount(ids, minlength=spellings.len())
    np.subtract.at(counts, own, lasts - starts)
    return Layer(ids, spellings), counts


@annotating
def arcs(corpus: Corpus) -> pl.DataFrame:
    """A row for each arc: the `position` of the dependent, its `head`, `deprel`, `upos` and
    `head_upos`, and the positions of its `preposition` and of any `rest`, as in out of. A verb that
    is joined to another has an arc to that one's subject, if it has none of its own."""
    heads, tags = head_positions(corpus), corpus.layer("upos").values()
    table = pl.DataFrame(
        {
            "position": np.arange(heads.size),
            "head": heads,
            "deprel": corpus.layer("deprel").values(),
            "upos": tags,
        }
    )
    table = table.with_columns(head_upos=tags.gather(heads.clip(0))).filter(pl.col("head") >= 0)
    table = table.with_columns(base=_BASE)
    if (
        table.height > 100
        and not table["base"].is_in(["nsubj", "obj", "amod", "nmod", "case"]).any()
    ):
        raise InputError("the corpus's relations are not those of Universal Dependencies")
    cases = (
        table.filter(base="case", upos="ADP")
        .group_by("head")
        .agg(preposition=pl.col("position").min())
    )
    table = table.join(
        cases, left_on="position", right_on="head", how="left", maintain_order="left"
    )
    follows = (pl.col("upos") == "ADP") & pl.col("base").is_in(["case", "fixed"])
    seconds = table.filter(follows).select(preposition=pl.col("position") - 1, rest="position")
    table = table.join(seconds, on="preposition", how="left", maintain_order="left")
    return with_shared_subjects(table.with_columns(shared=False))


def with_shared_subjects(table: pl.DataFrame) -> pl.DataFrame:
    """With a `shared` arc from each verb that lacks a subject to that of the verb it is joined
    to."""
    subjects, passives = table.filter(base="nsubj"), table.filter(_RELATION == "aux:pass")
    verbs = table.filter(base="conj", upos="VERB", head_upos="VERB").select("head", verb="position")
    verbs = verbs.join(pl.concat([subjects, passives]), left_on="verb", right_on="head", how="anti")
    shared = (
        subjects.filter(_RELATION != "nsubj:pass")
        .join(verbs, on="head")
        .with_columns(head="verb", shared=True)
    )
    return pl.concat([table, shared.drop("verb")]).sort("position", "head")
