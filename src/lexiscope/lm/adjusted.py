"""The table of r against r*: what each estimator expects of an n-gram that was seen r times."""

import numpy as np
import polars as pl

from lexiscope.errors import require_within
from lexiscope.formulas import good_turing
from lexiscope.lm.comparison import training_and_test
from lexiscope.lm.counting import count_trie
from lexiscope.lm.held_out import MOST_COUNT, HeldOut, Recurrence
from lexiscope.lm.preparation import Texts
from lexiscope.lm.training import check_order
from lexiscope.runtime.arrays import Floats


def adjusted_counts(
    corpus: Texts,
    *,
    test: Texts | None = None,
    order: int = 2,
    max_count: int = 9,
    unit: str = "words",
    layer: str = "word",
    fold_case: bool = False,
) -> pl.DataFrame:
    """How often the n-grams seen r times should occur in as much text again, by each estimator.

    The layout is that of Church and Gale (1991), "A comparison of the enhanced Good-Turing and
    deleted estimation methods". Of B = Vⁿ possible n-grams, N tokens and T types were seen.

    Args:
        test: The further text. By default the corpus is cut in two.
        max_count: The last r, up to 20.

    Returns:
        `r`, the `types` with that count, and r* as `held_out` (what the test text has), and by
        `deleted` estimation within the training text, `turing`'s formula, Simple `good_turing`,
        `katz`, `absolute` discounting, `witten_bell`, r N / (N + T), `jeffreys_perks`,
        (r + ½) N / (N + ½ B), and `laplace`, (r + 1) N / (N + B). Null where there is too little
        text for one.
    """
    check_order(order)
    require_within(1, MOST_COUNT, max_count=max_count)
    choices = {"unit": unit, "layer": layer, "fold_case": fold_case}
    words, training, held_out = training_and_test(corpus, test, 2, **choices)
    counts = count_trie(training.ids, words.size, order).counts[-1]
    spectrum = np.bincount(counts, minlength=MOST_COUNT + 2)
    r = np.arange(max_count + 1)
    tokens, seen = float(counts.sum()), float(spectrum[1:].sum())
    possible = np.exp(min(order * np.log(words.size - 1), 700)).round()
    unseen = max(possible - seen, 1)
    types = np.append(unseen, spectrum[r[1:]])

    def found(recurrence: Recurrence, halves: int) -> Floats:
        return np.append(
            recurrence.occurrences[0] / (halves * unseen), recurrence.estimates()[r[1:]]
        )

    def with_the_rest(estimates: Floats | None) -> Floats:
        """Estimates from r = 1, discounted beyond their end as at it; the unseen get the rest."""
        if estimates is None:
            return np.full(r.size, np.nan)
        every = np.arange(1, spectrum.size)
        last = np.minimum(every, estimates.size - 1)
        adjusted = np.nan_to_num(estimates[last]) + every - last
        return np.append((tokens - adjusted @ spectrum[1:]) / unseen, adjusted[:max_count])

    parts = HeldOut(training, held_out, words.size, order)
    discount = good_turing.absolute_discount(spectrum)
    estimates = {
        "held_out": found(parts.one_way[-1], 1),
        "deleted": found(parts.both_ways[-1], 2),
        "turing": np.append(spectrum[1] / unseen, good_turing.turing(spectrum)[r[1:]]),
        "good_turing": with_the_rest(good_turing.simple_good_turing(spectrum)),
        "katz": with_the_rest(good_turing.katz(spectrum)),
        "absolute": with_the_rest(None if discount is None else np.array([0, 1 - discount])),
        "witten_bell": np.append(seen / unseen, r[1:]) * tokens / max(tokens + seen, 1),
        "jeffreys_perks": (r + 0.5) * tokens / (tokens + possible / 2),
        "laplace": (r + 1) * tokens / (tokens + possible),
    }
    return pl.DataFrame({"r": r, "types": types, **estimates}, nan_to_null=True)
