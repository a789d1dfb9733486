"""Setting a tagger's tags beside the right ones."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.shingles import Wording
from lexiscope.corpus.views import view
from lexiscope.errors import InputError
from lexiscope.learn.fingerprints import USUAL_REPEATS, tell_of_unseen, unseen_in
from lexiscope.learn.scores import Score, precision_recall_f1
from lexiscope.query.strings import spellings_of
from lexiscope.runtime.notes import counted, log, quiet
from lexiscope.tagging.chunks.tables import labelled_spans, span_table
from lexiscope.tagging.layers import in_tags_of, is_value
from lexiscope.tagging.tagger import Tagger
from lexiscope.tagging.training import SPANS

_MAIN_SCORES = {
    *("precision", "recall", "f1", "accuracy", "upos", "xpos", "feats", "lemmas", "uas", "las"),
    *("accuracy_against", "difference", "p_value"),
}


def unseen_scores(
    gold: Corpus, taggers: Iterable[Tagger], score: Callable[[Corpus], Iterable[Score]]
) -> list[Score]:
    """The main scores again on the sentences that no tagger was trained on, if the others are many.
    The usual rows keep those, so as to agree with the shared tasks' scorers."""
    wording = Wording.of(gold, gold.sentence_offsets)
    is_unseen = np.ones(len(wording), np.bool_)
    for tagger in taggers:
        is_unseen &= unseen_in(tagger.fingerprints, wording, "sentence", USUAL_REPEATS)
    if is_unseen.all() or not wording.lengths[is_unseen].any():
        return []
    with quiet():
        scores = score(view(gold, np.arange(gold.n_documents), is_unseen))
    rows = [
        (f"{name}_unseen", value, items) for name, value, items in scores if name in _MAIN_SCORES
    ]
    tell_of_unseen(is_unseen, "sentence", {name: value for name, value, _ in rows})
    return rows


def comparable(gold: Corpus, taggers: Iterable[Tagger]) -> Corpus:
    """A gold corpus in the taggers' own tags, or a refusal if its tagset is another."""
    for tagger in taggers:
        for name in tagger.layers:
            gold = in_tags_of(gold, name, tagger.values(name), "model")
    return gold


def compared(gold: Corpus, predicted: Corpus, name: str) -> pl.DataFrame:
    """A row for each token that has a gold value in a layer."""
    if name not in gold.layer_names:
        raise InputError(f"the model gives {name}, which the gold corpus does not have")
    wanted, found = (corpus.layer(name).values() for corpus in (gold, predicted))
    table = pl.DataFrame({"word": gold.layers["word"].values(), "gold": wanted, "predicted": found})
    table = table.with_row_index("position").filter(is_value(wanted, name))
    if table.is_empty():
        raise InputError(f"no token of the gold corpus has a value in {name}")
    return table.with_columns(right=pl.col("gold") == pl.col("predicted"))


def _span_scores(gold: Corpus, predicted: Corpus, layer: str) -> Iterator[Score]:
    """A span is right if its ends and its label are, as in the CoNLL shared tasks."""
    wanted, found = (span_table(labelled_spans(corpus, layer)) for corpus in (gold, predicted))
    right = found.join(wanted, on=found.columns, how="semi")
    yield from precision_recall_f1(right.height, found.height, wanted.height)
    for label in sorted({*wanted["label"], *found["label"]} - {""}):
        a, b, both = (table.filter(label=label).height for table in (wanted, found, right))
        yield f"f1_{label}", 2 * both / (a + b), a


def tagger_scores(tagger: Tagger, name: str, gold: Corpus, predicted: Corpus) -> list[Score]:
    """In one of the tagger's layers."""
    table, words = compared(gold, predicted, name), gold.layers["word"]
    if untagged := gold.n_tokens - table.height:
        log.warning("Not scored: %s with no %s.", counted(untagged, "token"), name)
    known = spellings_of(words).is_in(tagger.known_words.implode())
    right, known = table["right"], known.gather(words.ids[table["position"].to_numpy()])
    parts = {"": right, "_known": right.filter(known), "_unknown": right.filter(~known)}
    rows = [(f"accuracy{which}", part.mean(), part.len()) for which, part in parts.items()]
    spans = _span_scores(gold, predicted, name) if tagger.settings["method"] == SPANS else ()
    return [*spans, *rows]
