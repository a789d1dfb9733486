"""The laws of Zipf and Mandelbrot (rank and frequency) and of Heaps (vocabulary growth)."""

from dataclasses import asdict

import numpy as np
import polars as pl

from lexiscope.corpus.corpus import BLOCK_TOKENS, Corpus
from lexiscope.corpus.fields import Fields
from lexiscope.corpus.grouping import by_group
from lexiscope.corpus.terms import MASKED, Terms
from lexiscope.errors import InputError, require_at_least
from lexiscope.formulas.power_laws import fit_growth, fit_ranks
from lexiscope.runtime.arrays import Counts, Positions
from lexiscope.runtime.notes import log
from lexiscope.runtime.ranking import by_falling_count, row_limit

_FEWEST_RANKS = 3
_FEWEST_RELIABLE_RANKS = 20


@by_group
def zipf(
    corpus: Corpus,
    *,
    fit: bool = False,
    min_count: int = 5,
    top: int | None = None,
    layer: str = "word",
    case_sensitive: bool = False,
    punctuation: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """Rank against frequency, with the counts that Zipf's and Mandelbrot's laws predict.

    Args:
        fit: Give the two fitted laws, count = constant / (rank + shift) ^ exponent, instead.
        min_count: Fit the words that occur this often, or all if fewer than 20 do. The ranks of
            rarer words are largely chance, and would bias the exponent.

    Returns:
        `rank`, `term`, `count`, `rank_times_count`, `zipf` and `mandelbrot`. With `fit`: `law`,
        `exponent`, `shift`, `constant`, `ranks`, `log_likelihood`, `aic`, `ks_distance` and
        `r_squared`.
    """
    require_at_least(1, min_count=min_count)
    terms = Terms.of(corpus, layer=layer, case_sensitive=case_sensitive, punctuation=punctuation)
    counts = terms.counts()
    order = by_falling_count(counts)[: np.count_nonzero(counts)]
    counts = counts[order]
    if counts.size < _FEWEST_RANKS:
        raise InputError(f"a law needs {_FEWEST_RANKS} distinct words, and there are {counts.size}")
    reliable = counts[counts >= min_count]
    fitted = reliable if reliable.size >= _FEWEST_RELIABLE_RANKS else counts
    laws = {"zipf": fit_ranks(fitted, shifted=False), "mandelbrot": fit_ranks(fitted, shifted=True)}
    if fit:
        rows = [{"law": name, **asdict(law)} for name, law in laws.items()]
        return pl.DataFrame(rows, schema_overrides={"r_squared": pl.Float64})
    log.info(
        "Zipf: exponent %.3f. Mandelbrot: exponent %.3f, shift %.2f. --fit gives more.",
        *(laws["zipf"].exponent, laws["mandelbrot"].exponent, laws["mandelbrot"].shift),
    )
    size = row_limit(top, counts.size, "ranks")
    ranks = np.arange(1, size + 1)
    return pl.DataFrame(
        {
            "rank": ranks,
            "term": terms.vocabulary.gather(order[:size]),
            "count": counts[:size],
            "rank_times_count": ranks * counts[:size],
            **{name: law.predict(ranks) for name, law in laws.items()},
        }
    )


@by_group
def growth(
    corpus: Corpus,
    *,
    fit: bool = False,
    points: int = 100,
    layer: str = "word",
    case_sensitive: bool = False,
    by: Fields = (),
) -> pl.DataFrame:
    """The size of the vocabulary as the corpus is read in order, with Heaps's law fitted to it.

    Args:
        fit: Give the fitted law, types = constant * words ^ exponent, instead.
        points: How many equal steps the curve has.

    Returns:
        `words`, `types`, `hapaxes` and `heaps`. With `fit`: `law`, `constant`, `exponent` and
        `r_squared`.
    """
    require_at_least(2, points=points)
    first, second, total = _first_two_places(
        Terms.of(corpus, layer=layer, case_sensitive=case_sensitive)
    )
    if total < 2:
        raise InputError(f"vocabulary growth needs 2 words, and there are {total}")
    words = np.linspace(0, total, min(points, total) + 1)[1:].round().astype(np.int64)
    types = np.searchsorted(np.sort(first), words)
    law = fit_growth(words, types)
    if fit:
        return pl.DataFrame(
            [{"law": "heaps", **asdict(law)}], schema_overrides={"r_squared": pl.Float64}
        )
    log.info("Heaps: types = %.2f x words ^ %.3f. --fit gives more.", law.constant, law.exponent)
    hapaxes: Counts = types - np.searchsorted(np.sort(second), words)
    return pl.DataFrame(
        {"words": words, "types": types, "hapaxes": hapaxes, "heaps": law.predict(words)}
    )


def _first_two_places(terms: Terms) -> tuple[Positions, Positions, int]:
    """After how many words each term first occurs and first recurs; and the number of words."""
    never = np.iinfo(np.int64).max
    first, second = np.full((2, terms.size), never)
    total = 0
    for start in range(0, terms.corpus.n_tokens, BLOCK_TOKENS):
        ids = terms.at(slice(start, start + BLOCK_TOKENS))
        ids = ids.compress(ids != MASKED)
        new = np.flatnonzero(second.take(ids) == never)
        np.minimum.at(first, ids[new], total + new)
        again = new[first[ids[new]] < total + new]
        np.minimum.at(second, ids[again], total + again)
        total += ids.size
    return first, second, total
