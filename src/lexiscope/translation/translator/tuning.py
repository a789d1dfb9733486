"""Weights that give the best BLEU on dev text, by minimum risk (Smith and Eisner 2006).

Each round translates the dev text and adds the n-best lists to a pool. A sentence's translations
have probabilities in proportion to exp(weights · features), so BLEU's counts have expectations, and
BLEU of those is a smooth function of the weights.
"""

import numpy as np

from lexiscope.runtime.arrays import Floats, Ids, Positions, run_offsets
from lexiscope.runtime.kernels import kernel
from lexiscope.runtime.notes import progress
from lexiscope.translation.bitext import Side
from lexiscope.translation.translator.decoding import FIRST_WEIGHTS, Decoder, Hypotheses

_ORDER, _PATHS, _BEAM = 4, 100, 60
_ROUNDS, _SHARPNESS, _PULL = 3, 5.0, 0.1


@kernel
def _bleu_counts(
    words: Ids,
    offsets: Positions,
    sentences: Positions,
    references: Ids,
    reference_offsets: Positions,
    used: Ids,
    counts: Floats,
) -> None:
    """For each translation: its matching n-grams and all its n-grams for each n, and the length
    of its reference. Bit n of `used` says that the reference's n-gram there has been matched."""
    for row in range(sentences.size):
        own = words[offsets[row] : offsets[row + 1]]
        other = references[
            reference_offsets[sentences[row]] : reference_offsets[sentences[row] + 1]
        ]
        for j in range(other.size):
            used[j] = 0
        for i in range(own.size):
            matched = 0
            for j in range(other.size):
                n = 0
                while n < min(_ORDER, own.size - i, other.size - j) and own[i + n] == other[j + n]:
                    if not (matched | used[j]) >> n & 1:
                        matched, used[j] = matched | 1 << n, used[j] | 1 << n
                        counts[row, n] += 1
                    n += 1
        for n in range(_ORDER):
            counts[row, _ORDER + n] = max(own.size - n, 0)
        counts[row, 2 * _ORDER] = other.size


def bleu_counts(found: Hypotheses, references: Side) -> Floats:
    tokens, counts = found.tokens, np.zeros((found.sentences.size, 2 * _ORDER + 1))
    numbers = range(references.words.len())
    ids = tokens.words.replace_strict(references.words, numbers, default=-1).to_numpy()
    _bleu_counts(
        *(ids.astype(np.int32).take(tokens.ids), tokens.offsets, found.sentences),
        *(references.ids, references.offsets, np.empty(references.lengths.max(), np.int32), counts),
    )
    return counts


def log_bleu(counts: Floats) -> tuple[float, Floats]:
    """Of a text's summed counts, with its gradient.

    ln BLEU = mean of ln(matchesₙ / n-gramsₙ) + min(0, 1 - reference length / length)
    """
    matches, grams, wanted = counts[:_ORDER] + 1e-3, counts[_ORDER:-1] + 1e-3, counts[-1]
    gradient = np.concatenate([1 / matches, -1 / grams, [0]]) / _ORDER
    gradient[_ORDER] += (grams[0] < wanted) * wanted / grams[0] ** 2
    return float(np.log(matches / grams).mean() + min(0, 1 - wanted / grams[0])), gradient


def _least_risk(pool: Floats, weights: Floats) -> Floats:
    """Each row of the pool has a sentence, features and counts; it is sorted by sentence."""
    from scipy.optimize import minimize

    offsets = run_offsets(pool[:, 0])
    starts, sizes = offsets[:-1], np.diff(offsets)
    features, counts = (
        np.ascontiguousarray(own) for own in np.split(pool[:, 1:], [weights.size], axis=1)
    )
    is_free = np.array([name != "unknown" for name in FIRST_WEIGHTS])

    def loss(trial: Floats) -> tuple[float, Floats]:
        scores = _SHARPNESS * np.einsum("ij,j->i", features, trial)
        shares = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        shares /= np.repeat(np.add.reduceat(shares, starts), sizes)
        value, slopes = log_bleu(np.einsum("i,ij->j", shares, counts))
        gains = np.einsum("ij,j->i", counts, slopes)
        gains -= np.repeat(np.add.reduceat(shares * gains, starts), sizes)
        gradient = _SHARPNESS * np.einsum("i,ij->j", shares * gains, features)
        # The pool says nothing of weights far from those that it was found with.
        step = trial - weights
        return _PULL * float(step @ step) - value, (2 * _PULL * step - gradient) * is_free

    return minimize(loss, weights, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x


def tuned(decoder: Decoder, references: Side, limit: int) -> tuple[dict[str, float], float, float]:
    """The best weights that a round has used; and BLEU at first and with those, from 0 to 1."""
    weights, pool, tried = np.array(list(FIRST_WEIGHTS.values())), [], []
    with progress("Tuning", _ROUNDS + 1) as advance:
        for remaining in range(_ROUNDS, -1, -1):
            named = dict(zip(FIRST_WEIGHTS, weights.round(6).tolist(), strict=True))
            found = decoder.decode(named, _BEAM, limit, _PATHS if remaining else 1)
            counts = bleu_counts(found, references)
            value = log_bleu(counts[run_offsets(found.sentences)[:-1]].sum(axis=0))[0]
            tried.append((float(np.exp(value)), named))
            if remaining:
                pool.append(np.column_stack([found.sentences, found.features.round(3), counts]))
                rows = np.concatenate(pool)
                marks = np.einsum("ij,j->i", rows[:, 1:], np.sqrt(np.arange(2, rows.shape[1] + 1)))
                order = np.lexsort((marks, rows[:, 0]))
                pool = [rows[order[run_offsets(marks[order] + 1e6 * rows[order, 0])[:-1]]]]
                weights = _least_risk(pool[0], weights)
            advance(1)
    best, named = max(tried, key=lambda own: own[0])
    return named, tried[0][0], best
