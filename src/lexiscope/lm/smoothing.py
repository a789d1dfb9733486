"""The smoothings. Each gives, for an order, a `Rule`: the terms of the formula in `estimation`.

Chen and Goodman (1998), "An empirical study of smoothing techniques for language modeling", defines
nearly all of them, in the same notation: c is an n-gram's count, S the total count of its context,
T the distinct words after that context, and V the size of the vocabulary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from lexiscope.errors import require_choice
from lexiscope.formulas import good_turing
from lexiscope.runtime.arrays import Counts, Floats, Integers, count_ids

if TYPE_CHECKING:
    from lexiscope.lm.held_out import HeldOut

_BLOCK = 1 << 20
_LEAST_KEPT = 0.01
"""What a seen n-gram keeps of its count, whatever an estimate says."""


@dataclass(frozen=True)
class Rule:
    discounts: ArrayLike = (0,)
    """D by count, from 0; the last serves for all higher counts."""
    weights: ArrayLike = (1,)
    """λ by the context's total count, likewise."""
    per_type: float = 0
    added: float = 0
    backs_off: bool = False


@dataclass(frozen=True)
class Tuning:
    """What a smoothing may know besides an order's counts."""

    n_words: int
    held_out: "HeldOut"
    gamma: float | None = None
    discount: float | None = None


@dataclass(frozen=True)
class Smoothing:
    rule: Callable[[Tuning, int, Integers], Rule | None]
    """From an order and its counts; None if they are too few to estimate from."""
    counts: Literal["raw", "continuation", "longest"] = "raw"
    """Below the top order: the counts, the number of words seen before each n-gram, or none."""
    fallback: Rule = Rule((0, 0.5))
    takes: str | None = None
    """The option that tunes it."""
    is_distribution: bool = True


def spectrum_of(counts: Integers, most: int | None = None) -> Counts:
    """How many n-grams have each count, as far as `most`."""
    if most is None:
        return count_ids(counts, int(counts.max(initial=0)) + 1)
    parts = [counts[start : start + _BLOCK] for start in range(0, counts.size, _BLOCK)]
    sizes = (sum(np.count_nonzero(part == r) for part in parts) for r in range(1, most + 1))
    return np.array([0, *sizes])


def _uniform(*_: object) -> Rule:
    """p = 1 / V."""
    return Rule(weights=(0,))


def _maximum_likelihood(*_: object) -> Rule:
    """p = c / S. An unseen context is shortened until it has been seen."""
    return Rule()


def _additive(gamma: float) -> Callable[[Tuning, int, Integers], Rule]:
    """p = (c + γ) / (S + γ V): Laplace's law for γ = 1, Jeffreys-Perks for ½, else Lidstone's."""
    return lambda tuning, *_: Rule(added=(tuning.gamma or gamma) * tuning.n_words)


def _witten_bell(*_: object) -> Rule:
    """p = (c + T p_lower) / (S + T). Witten and Bell (1991), "The zero-frequency problem"."""
    return Rule(per_type=1)


def _jelinek_mercer(tuning: Tuning, n: int, _counts: Integers) -> Rule:
    """p = λ c / S + (1 - λ) p_lower, with a λ for each order and each doubling of S, by EM."""
    return Rule(weights=tuning.held_out.interpolation_weights[n - 1])


def _one_discount(tuning: Tuning, _n: int, counts: Integers) -> Rule | None:
    """p = (c - D) / S + (D T / S) p_lower.

    With the words seen before an n-gram as its count, this is Kneser and Ney (1995), "Improved
    backing-off for m-gram language modeling".
    """
    discount = tuning.discount or good_turing.absolute_discount(spectrum_of(counts, 2))
    return None if discount is None else Rule((0, discount))


def _three_discounts(_tuning: Tuning, _n: int, counts: Integers) -> Rule | None:
    """Kneser-Ney with a discount each for the counts 1, 2, and 3 or more."""
    discounts = good_turing.three_discounts(spectrum_of(counts, 4))
    return None if discounts is None else Rule((0, *discounts))


def _backing_off(adjusted: Floats | None) -> Rule | None:
    """p = r* / S for a seen n-gram, and what is left goes to the unseen by the lower order."""
    if adjusted is None:
        return None
    r = np.arange(adjusted.size)
    return Rule(r - np.minimum(np.maximum(adjusted, _LEAST_KEPT), r), backs_off=True)


def _good_turing(_tuning: Tuning, _n: int, counts: Integers) -> Rule | None:
    return _backing_off(good_turing.simple_good_turing(spectrum_of(counts)))


def _katz(_tuning: Tuning, _n: int, counts: Integers) -> Rule | None:
    return _backing_off(good_turing.katz(spectrum_of(counts, 6)))


def _held_out(tuning: Tuning, n: int, _counts: Integers) -> Rule | None:
    return _backing_off(tuning.held_out.one_way[n - 1].reliable_estimates())


def _deleted(tuning: Tuning, n: int, _counts: Integers) -> Rule | None:
    return _backing_off(tuning.held_out.both_ways[n - 1].reliable_estimates())


_HALF_BACKING_OFF = Rule((0, 0.5), backs_off=True)
DEFAULT_SMOOTHING = "modified-kneser-ney"
SMOOTHINGS = {
    DEFAULT_SMOOTHING: Smoothing(_three_discounts, "continuation", Rule((0, 0.5, 1, 1.5))),
    "kneser-ney": Smoothing(_one_discount, "continuation", takes="discount"),
    "absolute-discounting": Smoothing(_one_discount, takes="discount"),
    "jelinek-mercer": Smoothing(_jelinek_mercer, takes="dev"),
    "witten-bell": Smoothing(_witten_bell),
    "katz": Smoothing(_katz, fallback=_HALF_BACKING_OFF),
    "good-turing": Smoothing(_good_turing, fallback=_HALF_BACKING_OFF),
    "held-out": Smoothing(_held_out, fallback=_HALF_BACKING_OFF, takes="dev"),
    "deleted-estimation": Smoothing(_deleted, fallback=_HALF_BACKING_OFF),
    "lidstone": Smoothing(_additive(0.1), "longest", takes="gamma"),
    "jeffreys-perks": Smoothing(_additive(0.5), "longest"),
    "laplace": Smoothing(_additive(1), "longest"),
    "maximum-likelihood": Smoothing(_maximum_likelihood),
    "uniform": Smoothing(_uniform),
    "stupid-backoff": Smoothing(_maximum_likelihood, is_distribution=False),
}
_ALIASES = {
    "mkn": DEFAULT_SMOOTHING,
    "kn": "kneser-ney",
    "mle": "maximum-likelihood",
    "add-one": "laplace",
    "simple-good-turing": "good-turing",
    "absolute": "absolute-discounting",
    "deleted": "deleted-estimation",
    "stupid-back-off": "stupid-backoff",
}


def smoothing_name(name: str) -> str:
    """The registered name for a name as users type it."""
    plain = name.strip().lower().replace("_", "-").replace(" ", "-")
    plain = _ALIASES.get(plain, plain)
    require_choice("smoothing", plain, SMOOTHINGS)
    return plain
