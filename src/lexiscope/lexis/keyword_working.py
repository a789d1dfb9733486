"""The steps of the default test of keyness, with one term's numbers in."""

import numpy as np

from lexiscope.formulas.document_keyness import (
    FAR_LONGER,
    LEAST_WEIGHT,
    LENGTH_POWER,
    LEVEL,
    MOST_WEIGHT,
    SHORTNESS_DISCOUNT,
    DocumentTest,
)
from lexiscope.formulas.explanation import Explanation
from lexiscope.formulas.quasi_poisson import PRIOR_DF


def explain_document_test(steps: Explanation, test: DocumentTest, row: int, score: float) -> None:
    _rate_test(steps, test, row)
    _permutation_test(steps, test, row)
    _combination(steps, test, row)
    _adjustment(steps, test, row)
    [low], [high] = test.interval(np.array([row]))
    stretched = f", stretched to 0 as p is over {LEVEL}" if test.p[row] > LEVEL else ""
    steps.step("low", f"the least log ratio that the rate test accepts at 5%{stretched}", low)
    steps.step("high", "the greatest", high)
    formula = "(the point nearest 0 from {low} to {high}) × (1 − {DP})"
    steps.step("score", formula, score, low, high, 1 - test.contrast.spread_of(row))


def _rate_test(steps: Explanation, test: DocumentTest, row: int) -> None:
    rates, target, reference = test.rates, test.contrast.target, test.contrast.reference
    phi = [side[row] for side in test.contrast.clumpings]
    formula = "the count's variance between the target's documents, over that of independent tokens"
    steps.step("φ₁", formula, phi[0])
    steps.step("φ₂", "the same in the reference", phi[1])
    (a, b), share = (side[row] for side in rates.counts), rates.share[row]
    steps.step("a", "max({O}, ½) / {φ₁}", a, target.counts[row], phi[0])
    steps.step("b", "max({O₂₁}, ½) / {φ₂}", b, reference.counts[row], phi[1])
    formula = "({R₁} / {φ₁}) / ({R₁} / {φ₁} + {R₂} / {φ₂})"
    steps.step("π", formula, share, target.total, phi[0], reference.total, phi[1])
    formula = "2 × ({a} × ln({a} / ({π} × {n})) + {b} × ln({b} / ((1 − {π}) × {n})))"
    steps.step("n", "{a} + {b}", a + b, a, b)
    steps.step("G²", formula, rates.statistic[row], a=a, b=b, π=share, n=a + b)
    formula = (
        f"{PRIOR_DF} + 1 / ((1 − {{π}})² / ({{documents₁}} − 1) + {{π}}² / ({{documents₂}} − 1))"
    )
    steps.step("ν", formula, rates.df[row], share, target.parts, reference.parts)
    formula = "P(χ² ≥ ({ν} − ½) × ln(1 + {G²} / {ν}))"
    if (test.contrast.log_ratio[row] > 0) != test.contrast.is_positive[row]:
        formula = "1, as the log ratio is not on the side that has more"
    steps.step("rate p", formula, rates.p[row], rates.df[row], rates.statistic[row])


def _permutation_test(steps: Explanation, test: DocumentTest, row: int) -> None:
    target, p = test.contrast.target.parts, test.permutation_p[row]
    if not test.is_permuted[row]:
        formula = (
            "at least this, from how many documents have the term; it is not worked out, "
            f"as p is over {LEVEL} in any case"
        )
        steps.step("permutation p", formula, p)
        return
    [overdispersion], [z], _ = test.permuted(np.array([row]))
    formula = "the squared coefficient of variation of the term's rate between all the documents"
    steps.step("CV²", formula, overdispersion)
    formula = (
        "Σ (count − expected) / √(expected × (1 + CV² × expected)) over the target's documents, "
        "in standard deviations"
    )
    steps.step("z", formula, z)
    documents = target + test.contrast.reference.parts
    formula = (
        f"twice the share of the ways to pick {target:,} of the {documents:,} documents "
        "that give a z this far out"
    )
    if (z > 0) != test.contrast.is_positive[row]:
        formula = "1, as z and the log ratio point in opposite directions"
    steps.step("permutation p", formula, p)


def _combination(steps: Explanation, test: DocumentTest, row: int) -> None:
    by_rate, by_permutation, ratio = (
        test.rates.p[row],
        test.permutation_p[row],
        test.length_ratio[row],
    )
    check = "{rate p}"
    if by_rate <= LEVEL:
        formula = (
            "how many times longer the texts are on the side with more of it, "
            f"or 1/{SHORTNESS_DISCOUNT} of how many times shorter; at least 1"
        )
        steps.step("L", formula, ratio)
        check = "2 × {rate p}"
        if ratio < FAR_LONGER:
            check = f"min({check}, {{permutation p}} × {{L}}^{LENGTH_POWER})"
    steps.step("p", f"max({{permutation p}}, {check})", test.p[row], by_permutation, by_rate, ratio)


def _adjustment(steps: Explanation, test: DocumentTest, row: int) -> None:
    p, weight, adjusted = test.p[row], test.weights[row], test.adjusted
    counts = test.contrast.target.counts[row], test.contrast.reference.counts[row]
    steps.step("w", f"min(max({{O}} + {{O₂₁}}, {LEAST_WEIGHT}), {MOST_WEIGHT})", weight, *counts)
    formula = f"Σ w over those of the {test.p.size:,} terms that could have so small a p / w"
    steps.step("m", formula, adjusted.family[row])
    rank = float(np.count_nonzero(test.p / test.weights <= p / weight))
    formula = "({p} / {w}) × {m} / {rank}, or the least of that for any later rank; from p to 1"
    steps.step("p adjusted", formula, adjusted.p_values[row], p, weight, adjusted.family[row], rank)
