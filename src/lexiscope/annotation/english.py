"""The English pipeline that comes with the package. `docs/english.md` is its card."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lexiscope.annotation.entity_rules import entity_layer
from lexiscope.annotation.language import IS_ENGLISH, foreign_documents
from lexiscope.annotation.pipeline import TREE_LAYERS, Pipeline, stored_pipeline
from lexiscope.corpus.corpus import ANNOTATED_LAYERS, Corpus
from lexiscope.corpus.layer import NO_VALUE, Folding, Layer
from lexiscope.errors import require_choice
from lexiscope.runtime.arrays import Mask, narrowest, run_sums
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.tagging.layers import TAG_LAYERS
from lexiscope.tagging.training import opened
from lexiscope.tagging.words.splitting import is_running_text

NAME = "english"
FOLDER = Path(__file__).with_name("english_pipeline")
_OUR_TAGS = "english_tags"
"""The setting of a corpus whose `upos` is from this model."""

_annotated: WeakKeyDictionary[Corpus, Corpus] = WeakKeyDictionary()


@cache
def pipeline(*layers: str) -> Pipeline:
    """All of it, or the stages that some layers need."""
    with opened(FOLDER) as stored:
        model = stored_pipeline(stored, layers)
    return replace(model, lemmatizer=model.lemmatizer and model.lemmatizer.knowing(_irregular()))


def _irregular() -> pl.DataFrame:
    """Forms that no rule gives, for the treebank has only the commonest of them."""
    lines = FOLDER.with_name("irregular.txt").read_text("utf-8").splitlines()
    rows = [
        (form, tag, lemma)
        for tags, _, entries in (line.partition(": ") for line in lines)
        for lemma, *forms in map(str.split, entries.split(", "))
        for form in forms
        for tag in tags.split()
    ]
    return pl.DataFrame(rows, ["word", "tags", "lemma"], orient="row")


def _blanked(layer: Layer, tokens: Mask) -> Layer:
    id_of, values = Folding.of(pl.concat([layer.vocabulary, pl.Series([NO_VALUE])]))
    ids = np.where(tokens, id_of[-1], id_of.take(layer.ids))
    return Layer(ids.astype(narrowest(values.len())), values)


def _foreign(corpus: Corpus, model: Pipeline) -> Mask:
    """The documents to leave blank. They are judged once: a part of one, or its words once they
    are split, might be judged otherwise."""
    if corpus.settings.get(_OUR_TAGS) and (tags := corpus.layers.get("upos")):
        is_blank = (tags.vocabulary == NO_VALUE).to_numpy().take(tags.ids)
        return run_sums(is_blank, corpus.document_offsets) > 0
    foreign = foreign_documents(corpus, model.taggers[0].known_words)
    if names := corpus.documents["document"].filter(foreign).to_list():
        documents = counted(len(names), "document")
        log.warning("Not annotated, being not English: %s (%s).", documents, listed(names, 3))
    return foreign


def annotated(corpus: Corpus, layers: Collection[str] = ()) -> Corpus:
    for name in layers:
        require_choice("layer", name, [name for name in ANNOTATED_LAYERS if name != "coarse"])
    learned = sorted({"upos" if name == "entity" else name for name in layers})
    model = pipeline(*learned)
    foreign = _foreign(corpus, model)
    result = model.tag(corpus, learned)
    added = {name: result.layers[name] for name in layers or model.layers if name != "entity"}
    if "entity" in layers:
        added["entity"] = entity_layer(result)
    if foreign.any():
        tokens = np.repeat(foreign, np.diff(result.document_offsets))
        added = {name: _blanked(layer, tokens) for name, layer in added.items()}
    source = result if is_running_text(corpus) else corpus
    kept = {name: source.layers[name] for name in corpus.layers}
    marks = {IS_ENGLISH: True, **({_OUR_TAGS: True} if "upos" in added else {})}
    return replace(result, layers={**kept, **added}, settings={**result.settings, **marks})


def with_layer(corpus: Corpus, name: str) -> Corpus:
    """A corpus that has a layer, kept for the next time. What it had already stays."""
    if name in corpus.layer_names:
        return corpus
    latest = _annotated.get(corpus, corpus)
    if name not in latest.layer_names:
        tags = () if "coarse" in latest.layer_names else TAG_LAYERS
        names = TREE_LAYERS if name in TREE_LAYERS else [name]
        wanted = [own for own in (*tags, *names) if own not in (*latest.layer_names, "coarse")]
        latest = _annotated[corpus] = annotated(latest, wanted)
        if not corpus.settings.get(IS_ENGLISH):
            log.info("Annotated with the English model; `annotate` stores that, to save the time.")
    return latest
