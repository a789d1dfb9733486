"""Tags for untagged text, from a dictionary of the tags that each word can have.

Merialdo (1994), "Tagging English text with a probabilistic model".
"""

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.corpus.layer import Layer
from lexiscope.errors import InputError
from lexiscope.learn.trellis import Lattice, Transitions, forward_backward, viterbi
from lexiscope.query.strings import spellings_of
from lexiscope.runtime.arrays import Ids, Mask, blocks, offsets_of
from lexiscope.runtime.notes import counted, log, progress
from lexiscope.tagging.methods.hmm import chained

MOST_TAGS = 200
_TOKENS_AT_ONCE = 1 << 12
_NEVER_ZERO = 1e-6


def allowed_tags(words: Layer, listed: Layer, tags: Ids, n_tags: int) -> Mask:
    """For each type, the tags of its spelling among the `listed` words; all if it has none."""
    if n_tags > MOST_TAGS:
        raise InputError(f"baum-welch takes {MOST_TAGS} tags at most, and there are {n_tags}")
    table = np.zeros((listed.vocabulary.len() + 1, n_tags), dtype=np.bool_)
    rows = {word: k for k, word in enumerate(spellings_of(listed))}
    row_of_type = np.array([rows[word] for word in spellings_of(listed)])
    table[row_of_type[listed.ids[tags >= 0]], tags[tags >= 0]] = True
    allowed = table[[rows.get(word, -1) for word in spellings_of(words)]]
    missing = np.count_nonzero(allowed, axis=1) == 0
    if tokens := int(words.type_counts()[missing].sum()):
        log.info("Not in the dictionary, so free to take any tag: %s.", counted(tokens, "token"))
    return allowed | missing[:, None]


def baum_welch(corpus: Corpus, allowed: Mask, rounds: int, seed: int) -> tuple[Ids, list[float]]:
    """The Viterbi tags of a trigram model after some rounds of EM, and the log-likelihood before
    each round."""
    words, bounds, n = corpus.layers["word"], corpus.sentence_offsets, allowed.shape[1] + 1
    types, tags = np.nonzero(allowed)
    sizes = np.append(allowed.sum(axis=1), 1)
    starts, labels = offsets_of(sizes), np.append(tags, n - 1).astype(np.int32)
    chains = [
        chained(words.ids[bounds[first] : bounds[last]], bounds[first : last + 1], sizes.size - 1)
        for first, last in blocks(bounds, _TOKENS_AT_ONCE)
    ]
    # Each word's tags start nearly alike; were they exactly so, EM could not tell them apart.
    uneven = np.random.default_rng(seed).uniform(0.9, 1.1, types.size)
    emitted = np.append(words.type_counts()[types] / sizes[types] * uneven, 1)
    moved, rows = np.ones((n * n, n)), np.arange(n * n, dtype=np.int32).reshape(n, n)

    def model() -> tuple[list[Lattice], Transitions]:
        counts, table = emitted + _NEVER_ZERO, moved + _NEVER_ZERO
        table[rows[:-1, -1]] = np.eye(n)[-1]
        emissions = counts / np.bincount(labels, counts)[labels]
        lattices = [Lattice(starts[chain], sizes[chain], labels, emissions) for chain, _ in chains]
        return lattices, Transitions(rows, table / table.sum(axis=1, keepdims=True))

    likelihoods = [0.0] * rounds
    with progress("Training", rounds * len(chains)) as advance:
        for k in range(rounds):
            lattices, moves = model()
            emitted[:], moved[:] = 0, 0
            for lattice in lattices:
                posteriors, likelihood = forward_backward(lattice, moves, moved)
                np.add.at(emitted, lattice.places(), posteriors)
                likelihoods[k] += likelihood
                advance(1)
    lattices, moves = model()
    found = [viterbi(own, moves)[places] for own, (_, places) in zip(lattices, chains, strict=True)]
    return np.concatenate(found), likelihoods
