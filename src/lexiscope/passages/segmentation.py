"""Where the topic of a text changes."""

from itertools import pairwise

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.terms import Terms
from lexiscope.counts.ngrams import count_ngrams
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.passages.content import ENGLISH, Sentences, content_terms, language_of
from lexiscope.runtime.arrays import Floats, Ids, Mask, Positions, containing, offsets_of
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.threads import run_all

LEAST_SENTENCES, LEAST_WORDS = 6, 20
_LONG_PARAGRAPH = 25
_LONGEST_HEADING = 12
_BATCH = 64
_PRONOUNS = "i me my we us our you your he him his she her they them their"
"""They stand for what a passage is about, so they hold it together as nouns do."""


def segment(
    corpus: Corpus,
    *,
    segments: int | None = None,
    penalty: float = 1.0,
    keywords: int = 5,
    language: str | None = None,
    text: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """Cut each document where its vocabulary changes, and give a row for each segment.

    Cuts fall between paragraphs, and between sentences only inside a paragraph of over 25
    sentences or of more than half its document. A document stays whole unless it cuts better than
    its own sentences do in 19 random orders, which `seed` draws.

    Args:
        segments: How many to make of each document. By default the text decides.
        penalty: What a cut costs: 2 gives fewer segments, and 0.5 more.
        keywords: How many words to describe each segment by.
        language: For stems and stop words, or `none`. By default it is told from the text.
        text: Add each segment's whole `text`.

    Returns:
        `document`, `segment`, its first `sentence` (from 1), its length in `sentences`, its
        `position` in tokens from 0 and its length in `tokens`; the `strength` of the cut before
        it, which is the bits saved by coding the two segments apart; `keywords` and `opening`.
    """
    require_at_least(1, segments=segments, keywords=keywords)
    require_at_least(0, seed=seed)
    if not 0 <= penalty < np.inf:
        raise ParameterError(f"penalty must be a number from 0 up, got {penalty}")
    if segments is not None and penalty != 1:
        raise ParameterError("give segments or penalty, not both")
    sentences, tongue = Sentences.of(corpus), language_of(corpus, language)
    terms = content_terms(corpus, tongue, frozenset(_PRONOUNS.split() * (tongue == ENGLISH)))
    starts, strengths = _cuts(sentences, terms, segments, penalty, seed)
    edges, documents = np.append(starts, len(sentences)), containing(sentences.firsts, starts)
    places, bounds = sentences.places(starts), sentences.offsets[edges]
    table = pl.DataFrame(
        {
            "document": places["document"],
            "segment": np.arange(1, starts.size + 1) - np.searchsorted(documents, documents),
            "sentence": starts - sentences.firsts[documents] + 1,
            "sentences": np.diff(edges),
            "position": places["position"],
            "tokens": np.diff(bounds),
            "strength": pl.Series(strengths, nan_to_null=True),
            "keywords": _keywords(content_terms(corpus, tongue), bounds, documents, keywords),
            "opening": sentences.texts(starts),
        }
    )
    return table.with_columns(text=corpus._texts(bounds).str.strip_chars()) if text else table


def _may_open(sentences: Sentences) -> Mask:
    """Whether a segment may start at each sentence. A heading stays with what it heads."""
    opens, words = sentences.open_paragraphs(), sentences.corpus.layers["word"]
    firsts = np.flatnonzero(opens)
    sizes = np.diff(firsts, append=opens.size)
    whole = np.diff(sentences.firsts)[containing(sentences.firsts, firsts)]
    starts, stops = sentences.offsets[firsts], sentences.offsets[firsts + sizes]
    in_capitals = words.derived(
        "capitals", lambda: words.vocabulary.str.contains(r"^\p{Lu}{3,}$").to_numpy()
    )
    is_heading = (stops - starts <= _LONGEST_HEADING) & (
        words.is_word.take(words.ids.take(stops - 1)) | in_capitals.take(words.ids.take(starts))
    )
    opens[firsts[1:][is_heading[:-1] & ~is_heading[1:]]] = False
    inside = np.repeat((sizes > _LONG_PARAGRAPH) | (2 * sizes > whole), sizes)
    inside[firsts] = False
    return opens | inside


def _words_by_sentence(sentences: Sentences, terms: Terms) -> tuple[Ids, Positions]:
    """Each sentence's distinct content words: to repeat one within a sentence is only grammar."""
    grams = count_ngrams(terms, 1, sentences.offsets)
    offsets, parts, _ = grams.by_part
    keys = parts.astype(np.int64) << 32 | np.repeat(grams.columns[0], np.diff(offsets))
    keys.sort()
    return keys.astype(np.int32), offsets_of(np.bincount(parts, minlength=len(sentences)))


def _cuts(
    sentences: Sentences, terms: Terms, segments: int | None, penalty: float, seed: int
) -> tuple[Positions, Floats]:
    """The first sentence of every segment, and the strength of its cut; NaN opens a document."""
    words, offsets = _words_by_sentence(sentences, terms)
    sizes, names = np.diff(sentences.firsts), sentences.corpus.documents["document"]
    is_short = (sizes < LEAST_SENTENCES) | (np.diff(offsets[sentences.firsts]) < LEAST_WORDS)
    need = f"{LEAST_SENTENCES} sentences and {LEAST_WORDS} content words"
    if is_short.all():
        raise InputError(
            f"the text is too short to segment: that takes {need} in a document, and the longest "
            f"has {counted(int(sizes.max(initial=0)), 'sentence')}"
        )
    if is_short.any():
        short = names.filter(is_short).to_list()
        log.warning(
            "Left whole, as it takes %s to cut: %s (%s).",
            *(need, counted(len(short), "document"), listed(short, 3)),
        )
    from lexiscope.passages.cohesion import Cohesion

    may_open = _may_open(sentences)

    def cut(document: int) -> tuple[Positions, Floats]:
        first, last = sentences.firsts[document : document + 2]
        if is_short[document]:
            return np.array([first]), np.array([np.nan])
        units = first + np.r_[0, 1 + np.flatnonzero(may_open[first + 1 : last]), last - first]
        if segments is not None and segments >= units.size:
            units = np.arange(first, last + 1)
            if segments >= units.size:
                raise InputError(
                    f"{names[document]} has {last - first:,} sentences, too few for "
                    f"{segments:,} segments"
                )
        own = offsets[first : last + 1]
        model = Cohesion(words[own[0] : own[-1]], own - own[0], units - first)
        cuts = model.best(penalty) if segments is None else model.best_of_size(segments)
        if segments is None and cuts.size > 2 and model.is_chance(cuts, penalty, seed):
            cuts = cuts[[0, -1]]
        return units[cuts[:-1]], np.append(np.nan, model.gains(cuts))

    filled = np.flatnonzero(sizes).tolist()
    batches = [filled[a:b] for a, b in pairwise(range(0, len(filled) + _BATCH, _BATCH))]
    done = run_all(lambda batch: [cut(own) for own in batch], batches, "Segmenting")
    starts, strengths = zip(*(own for batch in done for own in batch), strict=True)
    whole = sum(own.size == 1 for own in starts) - np.count_nonzero(is_short[filled])
    if whole and segments is None:
        log.info(
            "No change of topic beyond chance in %s; --segments forces cuts.",
            counted(int(whole), "document"),
        )
    return np.concatenate(starts), np.concatenate(strengths)


def _keywords(terms: Terms, bounds: Positions, documents: Positions, most: int) -> pl.Series:
    """The words that most exceed their rate in the document, by count × ln²(count / expected), each
    in its commonest spelling. In an uncut document they are the commonest words."""
    ids, lengths = terms.at(slice(None)), np.diff(bounds)
    kept, words = np.flatnonzero(ids >= 0), terms.layer
    count, size = pl.col("count"), pl.col("size")
    share = np.maximum(np.bincount(documents, lengths)[documents] / lengths, 1.01)
    found = (
        pl.LazyFrame(
            {
                "segment": np.repeat(np.arange(lengths.size, dtype=np.uint32), lengths)[kept],
                "type": words.ids[kept].astype(np.uint32),
            }
        )
        .group_by("segment", "type")
        .len("count")
        .with_columns(
            term=pl.lit(pl.Series(terms.term_of_type)).gather("type"),
            word=pl.lit(words.vocabulary).gather("type"),
        )
        .sort("count", "word", descending=True)
        .group_by("segment", "term")
        .agg(count.sum(), pl.col("word").first())
        .with_columns(
            document=pl.lit(pl.Series(documents)).gather("segment"),
            size=pl.lit(pl.Series(share)).gather("segment"),
        )
        .with_columns(lift=(size * count / count.sum().over("document", "term")).log())
        .with_columns(score=count * pl.col("lift") * pl.col("lift").abs())
        .sort("score", "term", descending=[True, False])
        .group_by("segment")
        .agg(pl.col("word").head(most).str.join(", "))
        .collect()
    )
    empty = pl.repeat("", lengths.size, dtype=pl.String, eager=True)
    return empty.scatter(found["segment"], found["word"])
