"""The scores of Zeman et al. (2018), "CoNLL 2018 shared task: multilingual parsing from raw text to
Universal Dependencies". Punctuation counts, and a relation's subtype does not."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.heads import ROOT, head_positions
from lexiscope.corpus.layer import NO_VALUE
from lexiscope.corpus.passages import passages
from lexiscope.formats.reading import from_texts
from lexiscope.learn.scores import Score
from lexiscope.query.spans import Spans
from lexiscope.runtime.arrays import Positions, containing
from lexiscope.tagging.words.character_spans import character_spans

_UNIVERSAL_FEATURES = (
    "Abbr|Animacy|Aspect|Case|Definite|Degree|Evident|Foreign|Gender|Mood|Number|NumType|Person|"
    "Polarity|Polite|Poss|PronType|Reflex|Tense|VerbForm|Voice"
)


def running_text(treebank: Corpus) -> Corpus:
    """Its text read anew, with documents and paragraphs marked but not sentences."""
    bounds = np.unique(treebank.sentence_offsets)
    gaps = pl.repeat(" ", bounds.size - 1, eager=True)
    if comments := treebank.verbatim.get("conllu_before"):
        opens = comments.vocabulary.str.contains("# newpar").gather(comments.ids[bounds[:-1]])
        gaps = gaps.scatter(opens.arg_true(), "\n\n")
    sentences = gaps + passages(treebank, bounds[:-1], bounds[1:])
    table = pl.DataFrame(
        {"text": sentences, "document": containing(treebank.document_offsets, bounds[:-1])}
    )
    return from_texts(
        table.group_by("document", maintain_order=True).agg(pl.col("text").str.join(""))["text"]
    )


def _equal(one: Spans, other: Spans) -> tuple[Positions, Positions]:
    scale = int(max(one.stops.max(initial=0), other.stops.max(initial=0))) + 1
    keys = (spans.starts * scale + spans.stops for spans in (one, other))
    return np.intersect1d(*keys, return_indices=True)[1:]  # type: ignore[call-overload]


def _aligned(gold: Corpus, predicted: Corpus, both: list[Spans]) -> Positions:
    """For each predicted word, the gold one with its characters, or -1. Around multiword tokens
    the words are matched by their spelling."""
    match = np.full(predicted.n_tokens, -1)
    wanted, found = _equal(*both)
    match[found] = wanted
    several = Spans.joined([spans[1:][np.diff(spans.starts) == 0] for spans in both]).distinct()
    regions = Spans(several.starts, several.stops - 1).union()
    words = [c.layers["word"].values().str.to_lowercase().to_list() for c in (gold, predicted)]
    for start, last in zip(regions.starts.tolist(), regions.stops.tolist(), strict=True):
        a, b = (
            slice(np.searchsorted(s.starts, start), np.searchsorted(s.stops, last + 1, "right"))
            for s in both
        )
        match[b] = -1
        for i, j, size in SequenceMatcher(None, words[0][a], words[1][b]).get_matching_blocks():
            match[b.start + j : b.start + j + size] = a.start + i + np.arange(size)
    return match


def _values(corpus: Corpus, name: str, positions: Positions) -> pl.Series:
    layer = corpus.layer(name)
    values = layer.vocabulary
    if name == "feats":
        values = (
            values.str.extract_all(rf"\b({_UNIVERSAL_FEATURES})=[^|]*").list.sort().list.join("|")
        )
    elif name == "deprel":
        values = values.str.replace(":.*", "")
    return values.gather(layer.ids[positions])


def treebank_scores(
    gold: Corpus, predicted: Corpus, layers: Collection[str], *, raw: bool
) -> Iterator[Score]:
    """Each is twice the right words over the gold and predicted ones: on gold tokens, accuracy."""
    match = np.arange(gold.n_tokens)

    def score(name: str, right: int | np.integer) -> Score:
        return name, 2 * int(right) / max(gold.n_tokens + predicted.n_tokens, 1), gold.n_tokens

    if raw:
        both = character_spans(gold, predicted)
        match = _aligned(gold, predicted, both)
        edges = [np.unique(corpus.sentence_offsets) for corpus in (gold, predicted)]
        yield score("words", np.count_nonzero(match >= 0))
        one, other = (
            Spans(s.starts[e[:-1]], s.stops[e[1:] - 1]) for s, e in zip(both, edges, strict=True)
        )
        yield "sentences", 2 * _equal(one, other)[0].size / max(len(one) + len(other), 1), len(one)
    found = np.flatnonzero(match >= 0)
    attached = np.zeros(found.size, np.bool_)
    for name in (name for name in layers if name in gold.layer_names):
        if name == "head":
            ours, theirs = head_positions(predicted)[found], head_positions(gold)[match[found]]
            attached = np.where(
                ours == ROOT, theirs == ROOT, (match[ours] == theirs) & (theirs >= 0)
            )
            yield score("uas", np.count_nonzero(attached))
            continue
        wanted = _values(gold, name, match[found])
        right = (wanted == _values(predicted, name, found)).to_numpy()
        if name == "lemma":
            right, name = right | (wanted == NO_VALUE).to_numpy(), "lemmas"
        elif name == "deprel":
            right, name = right & attached, "las"
        yield score(name, np.count_nonzero(right))
