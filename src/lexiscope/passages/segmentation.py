"""Where the topic of a text changes."""

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.passages.content import ENGLISH, Sentences, content_terms, language_of
from lexiscope.runtime.arrays import Floats, Ids, Mask, Positions, blocks, containing, run_offsets
from lexiscope.runtime.notes import counted, listed, log
from lexiscope.runtime.threads import run_all

_LEAST_SENTENCES, _LEAST_WORDS = 6, 20
_LONG_PARAGRAPH = 25
_LONGEST_HEADING = 12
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
            "opening": sentences.texts(_openings(sentences, edges)),
        }
    )
    return table.with_columns(text=corpus.texts(bounds).str.strip_chars()) if text else table


def _openings(sentences: Sentences, edges: Positions) -> Positions:
    """Each segment's first sentence that has a word, and is not just a rule or a row of stars."""
    worded = np.flatnonzero(sentences.corpus.count_words(sentences.offsets))
    found = np.append(worded, edges[-1])[worded.searchsorted(edges[:-1])]
    return np.where(found < edges[1:], found, edges[:-1])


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


def _words_by_sentence(terms: Terms, offsets: Positions) -> tuple[Ids, Positions]:
    """Each sentence's distinct content words: to repeat one within a sentence is only grammar."""
    ids, numbers = terms.at(slice(offsets[0], offsets[-1])), np.arange(offsets.size) << 32
    keys = np.sort((np.repeat(numbers[:-1], np.diff(offsets)) | ids)[ids != MASKED])
    keys = keys[run_offsets(keys)[:-1]]
    return keys.astype(np.int32), keys.searchsorted(numbers)


def _cuts(
    sentences: Sentences, terms: Terms, segments: int | None, penalty: float, seed: int
) -> tuple[Positions, Floats]:
    """The first sentence of every segment, and the strength of its cut; NaN opens a document."""
    from lexiscope.passages.cohesion import Cohesion

    sizes, names = np.diff(sentences.firsts), sentences.corpus.documents["document"]
    may_open, is_short = _may_open(sentences), sizes < _LEAST_SENTENCES

    def cut(document: int) -> tuple[Positions, Floats]:
        first, last = sentences.firsts[document : document + 2]
        if not is_short[document]:
            words, offsets = _words_by_sentence(terms, sentences.offsets[first : last + 1])
            is_short[document] = words.size < _LEAST_WORDS
        if is_short[document]:
            return np.array([first]), np.array([np.nan])
        units = np.r_[0, 1 + np.flatnonzero(may_open[first + 1 : last]), last - first]
        if segments is not None and segments >= units.size:
            units = np.arange(last - first + 1)
            if segments >= units.size:
                raise InputError(
                    f"{names[document]} has {last - first:,} sentences, too few for "
                    f"{segments:,} segments"
                )
        model = Cohesion(words, offsets, units)
        cuts = model.best(penalty) if segments is None else model.best_of_size(segments)
        if segments is None and cuts.size > 2 and model.is_chance(cuts, penalty, seed):
            cuts = cuts[[0, -1]]
        return first + units[cuts[:-1]], np.append(np.nan, model.gains(cuts))

    batches = blocks(sentences.corpus.document_offsets, BLOCK_TOKENS // 4)
    done = run_all(lambda own: [cut(k) for k in range(*own) if sizes[k]], batches, "Segmenting")
    need = f"{_LEAST_SENTENCES} sentences and {_LEAST_WORDS} content words"
    if is_short.all():
        raise InputError(
            f"the text is too short to segment: that takes {need} in a document, and the longest "
            f"has {counted(int(sizes.max(initial=0)), 'sentence')}"
        )
    if short := names.filter(is_short).to_list():
        log.warning(
            "Left whole, as it takes %s to cut: %s (%s).",
            *(need, counted(len(short), "document"), listed(short, 3)),
        )
    starts, strengths = zip(*(own for batch in done for own in batch), strict=True)
    whole = sum(own.size == 1 for own in starts) - np.count_nonzero(is_short & (sizes > 0))
    if whole and segments is None:
        log.info(
            "No change of topic beyond chance in %s; --segments forces cuts.",
            counted(int(whole), "document"),
        )
    return np.concatenate(starts), np.concatenate(strengths)


def _keywords(terms: Terms, bounds: Positions, documents: Positions, most: int) -> pl.Series:
    """The words that most exceed their rate in the document, by count × ln²(count / expected), each
    in its commonest spelling. In an uncut document they are the commonest words."""
    words, lengths, firsts = terms.layer, np.diff(bounds), run_offsets(documents)
    is_fit = words.vocabulary.str.contains(r"\p{L}").to_numpy() & (terms.term_of_type != MASKED)
    parts = np.maximum(np.bincount(documents, lengths)[documents] / lengths, 1.01)

    def of_documents(block: tuple[int, int]) -> pl.DataFrame:
        first, last = firsts[list(block)]
        types = words.ids[bounds[first] : bounds[last]]
        kept = is_fit.take(types)
        segments, types = np.repeat(np.arange(first, last), lengths[first:last])[kept], types[kept]
        keys = segments << 32 | terms.term_of_type.take(types)
        cells, counts = np.unique(keys, return_counts=True)
        owners = cells >> 32
        same = np.unique(documents[owners] << 32 | cells & 2**32 - 1, return_inverse=True)[1]
        lifts = np.log(parts[owners] * counts / np.bincount(same, counts)[same])
        order = np.lexsort((-counts * lifts * np.abs(lifts), owners))
        best = cells[order[np.arange(order.size) - owners.searchsorted(owners) < most]]
        tokens = pl.DataFrame({"key": keys, "segment": segments, "type": types})
        tokens = tokens.join(pl.DataFrame({"key": best}).with_row_index("place"), on="key")
        spelt = tokens.group_by("place", "segment", "type").len()
        spelt = spelt.with_columns(word=words.spellings(spelt["type"].to_numpy()))
        spelt = spelt.sort("place", "len", "word", descending=[False, True, True])
        return spelt.filter(pl.col("place").is_first_distinct())

    found = pl.concat(run_all(of_documents, blocks(bounds[firsts], BLOCK_TOKENS), "Describing"))
    found = found.group_by("segment").agg(pl.col("word").str.join(", "))
    return pl.repeat("", lengths.size, eager=True).scatter(found["segment"], found["word"])
