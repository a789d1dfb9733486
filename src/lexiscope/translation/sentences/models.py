"""What a bead costs: by length alone, and then by all that a first alignment teaches."""

from math import lgamma

import numpy as np
import polars as pl

from lexiscope.corpus.layer import Folding
from lexiscope.errors import InputError
from lexiscope.runtime.arrays import Floats, Positions
from lexiscope.runtime.notes import log
from lexiscope.translation.bitext import Bitext
from lexiscope.translation.sentences import clues
from lexiscope.translation.sentences.beads import (
    MOST_IN_BEAD,
    Band,
    Evidence,
    Model,
    Path,
    best_path,
)

GALE_CHURCH = {
    (1, 1): 0.89,
    (1, 0): 0.0099,
    (0, 1): 0.0099,
    (2, 1): 0.089,
    (1, 2): 0.089,
    (2, 2): 0.011,
}
_LARGER = {(3, 1): 0.03, (3, 2): 0.01, (4, 1): 0.008, (3, 3): 0.003, (5, 1): 0.003}
_FIRST_MARGIN, _LATER_MARGIN = 20, 8
_LATER_PASSES = 2
_TAIL, _MEDIAN_SQUARE = 4.0, 0.55
"""The degrees of freedom of the t that lengths differ by, and the median of its square."""
_FIRST_VARIANCE, _PRIORS_WEIGHT, _JOINS_WEIGHT = 3.0, 200.0, 5.0
_MOST_COSTS = 120_000_000


def by_length(sentences: tuple[pl.Series, pl.Series]) -> Path:
    """Gale and Church (1993), "A Program for Aligning Sentences in Bilingual Corpora"."""
    sides = [Evidence.of_lengths(own) for own in _sizes(sentences, None)]
    line = np.array([[0, 0], [sentences[0].len(), sentences[1].len()]])
    margin = max(5 * _FIRST_MARGIN, abs(line[1, 0] - line[1, 1]) // 4)
    return _searched(Model(sides[0], sides[1], GALE_CHURCH), line, margin)


def by_words(sentences: tuple[pl.Series, pl.Series], texts: Bitext) -> Path:
    """A pass with lengths and cognates, and more with what the pass before found, as in Moore
    (2002). A bead's cost is -ln of how much likelier it is as a translation than by chance."""
    vocabularies = clues.Vocabularies(texts.folded())
    partners = vocabularies.partners()
    end = [own.len() for own in sentences]
    line = np.vstack([[0, 0], clues.anchors(partners)[1:], end])
    steps = np.diff(line, axis=0)
    margins = _FIRST_MARGIN + np.abs(steps[:, 0] - steps[:, 1]) + steps.min(axis=1) // 20
    path = _searched(_model(sentences, partners, None), line, margins)
    for _ in range(_LATER_PASSES):
        model = _model(sentences, vocabularies.partners(path), path)
        path = _searched(model, path.cells, _LATER_MARGIN)
    return path


def _searched(model: Model, line: Positions, margins: Positions | int) -> Path:
    """Widen the band until the path keeps clear of its edges."""
    most, band = _MOST_COSTS // len(model.priors), Band.around(line, margins)
    while band.offsets[-1] > most:
        if np.max(margins := margins // 2) < 2:
            raise InputError("the texts are too long to align at once; align them in parts")
        band = Band.around(line, margins)
    for doubling in range(1, 40):
        path = best_path(model, band)
        if not band.pinches(path.cells):
            break
        band = Band.around(path.cells, _FIRST_MARGIN << doubling)
        if band.offsets[-1] > most:
            log.warning("The texts differ by more than can be searched; align them in parts.")
            break
    return path


def _one_to_one(path: Path) -> Positions:
    """The sentences of the likely 1-1 beads."""
    return path.cells[:-1][
        (np.diff(path.cells, axis=0) == 1).all(axis=1) & (path.probabilities > 0.5)
    ]


def _sizes(sentences: tuple[pl.Series, pl.Series], path: Path | None) -> list[Floats]:
    """The characters before each sentence, with the terser language's scaled up to the other's."""
    lengths = [own.str.len_chars().to_numpy().clip(1).astype(np.float64) for own in sentences]
    totals = np.array([own.sum() for own in lengths])
    # Lengths may differ because a part is missing; then the mean sentence is the better guide.
    means = totals / [own.size for own in lengths]
    totals = min(totals, means, key=lambda own: own.max() / own.min())
    if path is not None and len(pairs := _one_to_one(path)) >= 10:
        totals = np.array([own[pairs[:, side]].sum() for side, own in enumerate(lengths)])
    return [
        np.append(0, np.cumsum(own)) * totals.max() / totals[k] for k, own in enumerate(lengths)
    ]


def _model(
    sentences: tuple[pl.Series, pl.Series], partners: clues.Partners, path: Path | None
) -> Model:
    sizes, priors, variance = _sizes(sentences, path), {**GALE_CHURCH, (1, 1): 0.7}, _FIRST_VARIANCE
    if path is not None:
        priors |= {shape: p for own, p in _LARGER.items() for shape in (own, own[::-1])}
        steps = np.diff(path.cells, axis=0)
        priors = {
            shape: (_PRIORS_WEIGHT * p + (steps == shape).all(axis=1).sum())
            / (_PRIORS_WEIGHT + len(steps))
            for shape, p in priors.items()
        }
        if len(pairs := _one_to_one(path)) >= 20:
            source, target = (np.diff(own)[pairs[:, side]] for side, own in enumerate(sizes))
            squares = 2 * (source - target) ** 2 / (source + target)
            variance = max(float(np.median(squares)) / _MEDIAN_SQUARE, 0.5)
    reliability, counts, sides = clues.reliabilities(partners, sizes, path), partners.counts, []
    for side, (own, p) in enumerate(zip(partners.sides, reliability, strict=True)):
        # With r = x / (1 + x) the chance of meeting a partner that is expected x times, meeting it
        # is 1 - p + p / r times as likely in a translation, and missing it 1 - p times.
        odds, n = p / (1 - p), sentences[side].len()
        gains = np.column_stack([1 + odds, odds * sizes[1 - side][-1] / counts[1 - side].clip(1)])
        misses = own @ np.log1p(odds) / 2
        joins = np.zeros(n) if path is None else _join_costs(sentences[side], path.cells[:, side])
        spans = _span_costs(sizes[side], misses, joins)
        sides.append(Evidence(sizes[side], spans, own.indices, own.indptr, gains))
    return Model(sides[0], sides[1], priors, variance, _TAIL)


def _join_costs(sentences: pl.Series, stops: Positions) -> Floats:
    """For each sentence, -ln of how much likelier its last sign and the next one's first are
    inside a bead than between two. A break at a colon is often one text's alone."""
    last = sentences.str.tail(1).str.replace(r"\w", "a")
    first = sentences.str.head(1).str.replace(r"\p{Ll}", "a").str.replace(r"[^a]", "A")
    kind, kinds = Folding.of(last + first.shift(-1, fill_value="A"))
    is_inside = np.bincount(stops)[1:] == 0
    share = (is_inside.sum() + 1) / (kind.size + 2)
    own = (np.bincount(kind, is_inside, kinds.len()) + _JOINS_WEIGHT * share) / (
        np.bincount(kind) + _JOINS_WEIGHT
    )
    return (np.log(share / (1 - share)) - np.log(own / (1 - own)))[kind]


def _span_costs(sizes: Floats, misses: Floats, joins: Floats) -> Floats:
    """See `Evidence.spans`. By chance, the length of n sentences has a gamma distribution."""
    spans, lengths = np.zeros((sizes.size, MOST_IN_BEAD + 1)), np.diff(sizes)
    mean, shape = lengths.mean(), float(np.clip(lengths.mean() ** 2 / (lengths.var() + 1), 1, 3))
    missed, joined = np.append(0, np.cumsum(misses)), np.append(0, np.cumsum(joins))
    for n in range(1, min(MOST_IN_BEAD, lengths.size) + 1):
        scaled = (sizes[n:] - sizes[:-n]) * shape / mean
        by_chance = (
            (n * shape - 1) * np.log(scaled) - scaled - lgamma(n * shape) + np.log(shape / mean)
        )
        spans[n:, n] = (
            by_chance.clip(-12) / 2 + missed[n:] - missed[:-n] + joined[n - 1 : -1] - joined[:-n]
        )
    return spans
