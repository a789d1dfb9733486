"""Counts of one layer given another: the tags of a word, or the words after it."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.terms import MASKED, Terms, types_among
from lexiscope.counts.ngrams import ngram_starts
from lexiscope.counts.tally import tally
from lexiscope.errors import ParameterError, require_at_least
from lexiscope.formats.word_lists import term_list
from lexiscope.formulas.dispersion import PartCounts
from lexiscope.runtime.arrays import Counts, Integers, run_offsets
from lexiscope.runtime.files import PathLike
from lexiscope.runtime.ranking import by_falling_count, row_limit
from lexiscope.runtime.threads import run_all


def _table(
    conditions: Terms, outcomes: Terms, distance: int
) -> tuple[Integers, Counts, PartCounts]:
    """The conditions that occur, their counts, and those of their outcomes `distance` tokens on."""
    bits = outcomes.size.bit_length()

    def pairs(start: int) -> Integers:
        ids, places = ngram_starts(conditions, 1 + distance, start, start + BLOCK_TOKENS)
        after = outcomes.at(start + places + distance)
        return (ids.take(places).astype(np.int64) << bits | after).compress(after != MASKED)

    keys = run_all(pairs, range(0, conditions.corpus.n_tokens + 1, BLOCK_TOKENS), "Counting")
    return tally(np.concatenate(keys), bits)


@by_group
def conditional(
    corpus: Corpus,
    *,
    layer: str = "word",
    given: str = "word",
    previous: bool = False,
    terms: PathLike | Iterable[str] | None = None,
    min_count: int = 1,
    top: int | None = None,
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """How often each value of `layer` occurs, given the value of the layer `given`.

    Args:
        previous: The condition is the token before, in the same sentence, not the same token.
        terms: Only these conditions.

    Returns:
        `given`, `term`, `count`, and `probability`: the share of the condition's tokens. The
        commonest conditions come first, each with its commonest terms first.
    """
    require_at_least(1, min_count=min_count)
    if layer == given and not previous:
        raise ParameterError(
            f"{layer} given itself says nothing; choose another layer, or previous"
        )
    conditions, outcomes = (
        Terms.of(corpus, layer=name, case_sensitive=case_sensitive, punctuation=punctuation)
        for name in (given, layer)
    )
    items, totals, cells = _table(conditions, outcomes, int(previous))
    rows = np.repeat(np.arange(items.size), np.diff(cells.offsets))
    order = by_falling_count(cells.counts)
    order = order[np.argsort(np.argsort(by_falling_count(totals))[rows[order]], kind="stable")]
    wanted = cells.counts >= min_count
    if terms is not None:
        chosen = types_among(conditions.layer, term_list(terms), case_sensitive=case_sensitive)
        wanted &= np.isin(items, conditions.term_of_type[chosen])[rows]
    order = order[wanted[order]]
    order = order[: row_limit(top, order.size, "rows")]
    return pl.DataFrame(
        {
            "given": conditions.vocabulary.gather(items[rows[order]]),
            "term": outcomes.vocabulary.gather(cells.parts[order]),
            "count": cells.counts[order],
            "probability": cells.counts[order] / totals[rows[order]],
        }
    )


@by_group
def ambiguity(
    corpus: Corpus,
    *,
    layer: str = "xpos",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """How many words have one tag, two tags and so on.

    Returns:
        `tags`, the `types` and `tokens` with that many, their `type_share` and `token_share`, and
        the commonest such word as an `example`.
    """
    words, tags = (
        Terms.of(corpus, layer=name, case_sensitive=case_sensitive, punctuation=punctuation)
        for name in ("word", layer)
    )
    items, totals, cells = _table(words, tags, 0)
    order = by_falling_count(totals)
    order = order[np.argsort(np.diff(cells.offsets)[order], kind="stable")]
    readings = np.diff(cells.offsets)[order]
    edges = run_offsets(readings)
    types, tokens = np.diff(edges), np.add.reduceat(totals[order], edges[:-1])
    return pl.DataFrame(
        {
            "tags": readings[edges[:-1]],
            "types": types,
            "tokens": tokens,
            "type_share": types / max(items.size, 1),
            "token_share": tokens / max(totals.sum(), 1),
            "example": words.vocabulary.gather(items[order[edges[:-1]]]),
        }
    )
